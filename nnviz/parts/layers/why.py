"""Why backpropagation: the gradient of one weight or threshold on one sample, link by link."""

from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from operator import mul
from typing import NamedTuple

import numpy as np

from nnviz.core.expression import Expr, Sum, Var, lift
from nnviz.core.figures import Sheet
from nnviz.core.formula import Formula
from nnviz.core.markup import Index, Maths, Symbol, at, letters, operator, row
from nnviz.core.picks import WEIGHTS
from nnviz.core.presenter import Explanation, Presenter
from nnviz.core.text import Instruction, Phrase, tr
from nnviz.core.why import Reason, Rewritten, Why, link
from nnviz.maths.activations import ReLU, Softmax
from nnviz.parts.descent.phases import Sample, Update
from nnviz.parts.layers import derivation
from nnviz.parts.layers.derivation import cell, label
from nnviz.parts.layers.formulas import BackpropFormulas, parameter_at
from nnviz.parts.layers.network import LayeredNetwork
from nnviz.parts.why.descent import (
    DESCENT,
    copied,
    is_single_precision,
    through_sigmoid,
    through_softmax,
    update_reason,
)
from nnviz.parts.why.difference import Difference

_MOST_PATHS = 3  # side by side in the table


class Link(NamedTuple):
    at: int  # the phase that finds it
    formula: Formula
    sentence: Phrase


@dataclass
class ChainRule:
    """Derives the gradient of the weight from `source` to `unit`, or with no source of the unit's threshold."""

    presenter: Presenter[LayeredNetwork]
    formulas: BackpropFormulas[LayeredNetwork]
    layer: int
    source: int | None
    unit: int
    above: int  # the unit of the next layer whose path is written out

    def __post_init__(self) -> None:
        self.now = len(self.presenter.phases) - 1  # 0 presents the sample, and k sends it through layer k
        self.x, self.update = self.presenter.earlier(Sample).x, self.presenter.passed(Update)
        self.decimals = self.presenter.view.decimals
        self.names, self.model = self.formulas.names, self.formulas.model
        self.name, self.index = parameter_at(self.layer, self.source, self.unit)
        self.weight, self.sign = self.names.parameter(self.name, self.index)
        self.error = self.names.error(self.formulas.member + 1) if self.formulas.samples > 1 else self.names.error()
        self.hidden = self.layer < self.names.depth

    def _gradient_phase(self, layer: int) -> int:
        return 2 * self.names.depth + 2 - layer

    def _net(self, layer: int, unit: Index) -> Symbol:
        """Return a net input's symbol. Zhou's α leaves the threshold out, so its chain runs through α − γ."""
        net = self.names.net(layer, unit)
        return derivation.difference_symbol(net, self.weight) if self.sign < 0 and layer == self.layer else net

    def _pull(self, layer: int, unit: Index) -> Var:
        return link(self.error, self._net(layer, unit), -self.formulas.deltas[layer][at(unit), self.formulas.member])

    def _by_term(self, layer: int, unit: int) -> Expr:
        """Return the error's slope along a unit's net input, as the unit's gradient term or its negative."""
        return self.formulas.notation.gradient(self.formulas.delta(layer, unit))

    def _carried(self, unit: Index) -> Formula:
        weight, below = self.formulas.weight(self.layer + 1, self.unit, unit), self.names.output(self.layer, self.unit)
        return Formula(link(self._net(self.layer + 1, unit), below, weight.value), weight)

    def _slope(self, layer: int, unit: int) -> Link:
        activation, out = self.formulas.f[layer].of(unit), self.formulas.output(layer, unit)
        sentence = Phrase("A unit's output follows its net input by the slope of its activation.")
        if layer > self.layer:
            sentence = Phrase("The hidden unit reaches each output through a weight, and then that output's slope.")
        if isinstance(activation, ReLU) and self.formulas.nets[layer][unit, self.formulas.member] == 0:
            sentence = Phrase("This ReLU is exactly at its corner, where it has no slope. Training takes 0.")
        return Link(layer, derivation.slope(activation, out, self._net(layer, unit)), sentence)

    def _whole(self, layer: int, unit: int) -> Link | None:
        """Return the way from the error to a unit's net input as one link, where it is not a product."""
        formulas, top = self.formulas, layer == self.names.depth
        expression = self._by_term(layer, unit)
        if top and not formulas.squared:
            expression = formulas.output(layer, unit) - formulas.target(unit)
            sentence = Phrase("Cross-entropy cancels the output's slope, so those links are taken as one.")
        elif isinstance(formulas.f[layer], Softmax):
            sentence = Phrase("Softmax ties a layer's units together, so the links above it are taken as one.")
        elif not top and layer > self.layer:
            sentence = Phrase("The layers above have already summed their links, in each unit's gradient term.")
        else:
            return None
        return Link(self._gradient_phase(layer), Formula(self._pull(layer, unit), expression), sentence)

    def _from_error(self, layer: int, unit: int) -> list[Link]:
        """Return the links whose product leads from the error to this unit's net input."""
        if whole := self._whole(layer, unit):
            return [whole]
        formulas, out = self.formulas, self.formulas.output(layer, unit)
        if layer == self.names.depth:
            miss = formulas.outputs[layer][unit, formulas.member] - formulas.targets[unit, formulas.member]
            formula = Formula(link(self.error, out.symbol, miss), out - formulas.target(unit))
            first = Link(
                layer + 1,
                formula,
                Phrase("The square gives a 2, which cancels the ½ and leaves the output less the target."),
            )
        else:
            j = self.names.letter(self.names.depth)
            total = Sum(j, self._pull(layer + 1, j) * self._carried(j).result, keep=self.above)
            sentence = Phrase("The hidden unit reaches the error through every unit above it, so the paths add up.")
            returned = formulas.before[WEIGHTS.of(layer + 1)][unit] @ formulas.deltas[layer + 1][:, formulas.member]
            formula = Formula(link(self.error, out.symbol, -returned), total)
            first = Link(self._gradient_phase(layer + 1), formula, sentence)
        return [first, self._slope(layer, unit)]

    def _path(self, unit: int) -> list[Link]:
        """Return the links from the error to the hidden unit, through this unit of the layer above."""
        sentence = Phrase("The hidden unit reaches each unit above it through one weight.")
        return [*self._from_error(self.layer + 1, unit), Link(self.layer + 1, self._carried(unit), sentence)]

    @cached_property
    def _links(self) -> list[Link]:
        signal: Expr = lift(self.sign)
        carried = self.sign
        sentence = Phrase("A threshold is subtracted from the weighted sum, so this link is −1.")
        if self.source is not None:
            signal = self.formulas.output(self.layer - 1, self.source)
            carried = self.formulas.outputs[self.layer - 1][self.source, self.formulas.member]
            sentence = Phrase("The weight is in one term of its unit's sum, times the signal that it carries.")
        elif self.sign > 0:
            sentence = Phrase("A bias is added to the weighted sum, so this link is 1.")
        last = Formula(link(self._net(self.layer, self.unit), self.weight, carried), signal)
        return [*self._from_error(self.layer, self.unit), Link(self.layer - 1, last, sentence)]

    @property
    def _branches(self) -> bool:
        return self.hidden and len(self._links) == 3

    @cached_property
    def _product(self) -> Formula:
        gradient = self._pull(self.layer, self.unit).value * self._links[-1].formula.value
        return Formula(link(self.error, self.weight, gradient), _multiplied(self._links))

    @cached_property
    def _difference(self) -> Difference:
        formulas, model, member = self.formulas, self.model, [self.formulas.member]
        weights, x = copied(model, formulas.before), self.x[:, member].astype(float)

        def error() -> tuple[float, list[bool]]:
            layers = model.forward(x, weights)
            on = [switch for each in layers for switch in derivation.active_relus(model.f[each.layer], each.net)]
            return float(model.errors(layers[-1], formulas.targets[:, member])[0]), on

        return Difference.measure(model.views(weights)[self.name], self.index, self.sign, error)

    def why(self) -> Why:
        """Return every link in turn, from the error to the update."""
        formulas, (*upper, last) = self.formulas, self._links
        if formulas.squared:
            text = tr("The error of this sample is half the squared distance between its outputs and its targets.")
        else:
            text = tr("The error of this sample is its cross-entropy: minus the log-likelihood of its targets.")
        reasons = [Reason(text, formulas.error()[0])]
        if self._branches:
            reasons += self._reasons(self.layer + 1, self.above, self._path(self.above))
        reasons += self._reasons(self.layer, self.unit, upper)
        if len(upper) == 2:
            text = tr("The chain up to the net input gives the unit's gradient term, which all its weights share.")
            reasons.append(Reason(text, self._unit_gradient()))
        reasons += [
            Reason(tr(last.sentence), last.formula),
            Reason(tr("The chain rule multiplies the links."), self._product),
            self._step_down(),
        ]
        gradient, single = self._product.result, is_single_precision(self.model)
        return self._difference.checking(tr(DESCENT), reasons, self.error, self.weight, gradient, single)

    def _reasons(self, layer: int, unit: int, links: list[Link]) -> list[Reason]:
        """Return a line for each link from the error down through a unit, with cross-entropy's one written out."""
        formulas, reasons = self.formulas, [Reason(tr(each.sentence), each.formula) for each in links]
        if layer < self.names.depth or formulas.squared:
            return reasons
        net, output = self._net(layer, unit), partial(formulas.output, layer)
        if isinstance(formulas.f[layer], Softmax):
            return through_softmax(self.error, net, output, formulas.target, unit) + reasons[1:]
        return [through_sigmoid(self.error, net, output(unit), formulas.target(unit)), *reasons[1:]]

    def _step_down(self) -> Reason:
        assert self.update is not None
        if self.formulas.samples > 1 or derivation.why_not_plain(self.model, self.name, self.index):
            return update_reason(
                self.presenter, self.update, self.formulas.with_gradient(self.layer, self.source, self.unit)
            )
        text = tr("A step of size η against the gradient is the rule.")
        return Reason(text, self._plain_change(self.update))

    def explain(self) -> Explanation | None:
        """Return the links that this phase adds, if it adds any."""
        if self.update and self.now == self._gradient_phase(0):
            return self._explain_update(self.update)
        links = self._links
        if self._branches:
            *upper, carried = self._path(self.above)
            links = [carried, *upper, *links]
        found = [each for each in links if each.at == self.now]
        lines, sentence = [each.formula for each in found], found[-1].sentence if found else ""
        if self._branches and self.now == self._gradient_phase(self.layer + 1):
            if len(upper) > 1:
                product = Rewritten(self._by_term(self.layer + 1, self.above), _multiplied(upper))
                lines.insert(0, Formula(self._pull(self.layer + 1, self.above), product))
            else:
                sentence = upper[0].sentence
        if self.now == self._gradient_phase(self.layer):
            if not found:
                lines = [self._unit_gradient()]
                sentence = Phrase(
                    "Negated, the chain up to the net input is the unit's gradient term. One link is left."
                )
                if self.formulas.notation.derivatives:
                    sentence = Phrase("The chain up to the net input is the unit's gradient term δ. One link is left.")
            lines.append(self._product)
        return Explanation(tuple(lines), tr(sentence)) if lines else None

    def _unit_gradient(self) -> Formula:
        formulas, (first, second, _) = self.formulas, self._links
        if self.hidden:
            (usual,) = formulas.hidden_gradient(self.layer, self.unit, self.above)
        else:
            (usual,) = formulas.output_gradient(self.unit)
        chain = formulas.notation.gradient(first.formula.result) * second.formula.result
        return replace(usual, expression=Rewritten(usual.expression, chain))

    def _plain_change(self, phase: Update) -> Formula:
        """Return the book's update, as a step against the product of the links."""
        change, *_, step = self.formulas.update(phase, self.layer, self.source, self.unit)
        if not self.formulas.notation.derivatives:
            asked = -self.formulas.rate() * self._product.result
            change = replace(change, expression=Rewritten(asked, change.expression))
        elif self.formulas.samples == 1:
            change = step
        return change

    def _explain_update(self, phase: Update) -> Explanation:
        check, verdict = self._difference.formula(self.error, self.weight), self._verdict()
        if caveat := derivation.why_not_plain(self.model, self.name, self.index):
            return Explanation((self._product, check), f"{verdict} {caveat}")
        change = self._plain_change(phase)
        if self.formulas.samples > 1:
            return Explanation((change, check), f"{verdict} {tr('This is the part that one sample asks for.')}")
        if self._agrees:
            verdict = f"{tr('Its old value is nudged by ±ε in a copy.')} {verdict}"
        return Explanation((change, check), verdict)

    def _verdict(self) -> str:
        return derivation.say_check(self._difference, self._product.result, is_single_precision(self.model))

    @property
    def _agrees(self) -> bool:
        return self._difference.beside(self._product.result, is_single_precision(self.model)).holds

    def _paths_in_view(self) -> range:
        count = self.model.sizes[self.layer + 1]
        first = max(min(self.above, count - _MOST_PATHS), 0)
        return range(first, min(first + _MOST_PATHS, count))

    def sheet(self) -> Sheet:
        """Return a row for each link. Paths through the layer above stand side by side."""
        header, fine, update = ["", ""], self.decimals + 2, self._gradient_phase(0)
        lines: list[tuple[str, int, list[float], int]] = []  # the name, its phase, its values, their decimals
        j = self.names.letter(self.names.depth)
        if self._branches:
            units = self._paths_in_view()
            header = ["", *(Maths(row(letters(j), operator("="), letters(str(unit + 1)))) for unit in units)]
            for name, links in zip(self._path_names(j), zip(*map(self._path, units), strict=True), strict=True):
                lines.append((name, links[0].at, [each.formula.value for each in links], self.decimals))
        for place, each in enumerate(self._links):
            before = tr("sum") if self._branches and not place else ""
            lines.append((label(each.formula.result, before), each.at, [each.formula.value], self.decimals))
        change = Maths(row(letters("Δ"), self.weight.node))
        measured = self._difference.slope if self.now >= update else np.nan
        changed = self.model.views(self.update.change)[self.name][self.index] if self.update else np.nan
        lines += [
            (label(self._product.result, tr("product")), self._gradient_phase(self.layer), [self._product.value], fine),
            (tr("finite difference"), update, [measured], fine),
            (change, update, [self.sign * changed], fine),
        ]
        rows = [
            [
                name,
                *(cell(value, decimals, self.now >= phase) for value in values),
                *[""] * (len(header) - 1 - len(values)),
            ]
            for name, phase, values, decimals in lines
        ]
        marked = tuple(place for place, line in enumerate(lines) if line[1] == self.now)
        if self.now == update:
            marked = len(lines) - 3, len(lines) - 2  # the two slopes, which should agree
        return Sheet(header, rows, marked, note=self._note())

    def _path_names(self, j: str) -> list[Maths]:
        layer = self.layer + 1
        out, net = self.names.output(layer, j), self._net(layer, j)
        upper = [(self.error, net)] if self._whole(layer, self.above) else [(self.error, out), (out, net)]
        return [label(link(of, by, 0)) for of, by in (*upper, (net, self.names.output(self.layer, self.unit)))]

    def _note(self) -> str:
        notes = [derivation.why_not_plain(self.model, self.name, self.index)]
        if self._branches and (count := self.model.sizes[self.layer + 1]) > _MOST_PATHS:
            notes.append(tr("The sum has {count} paths.", count=count))
        if self.formulas.samples > 1:
            notes.append(tr("The links are one sample's; Δ is the batch's."))
        if self.model.weights.dtype == np.float32:
            notes.append(tr("Only the check is in double precision."))
        if self.now >= self._gradient_phase(0) and not self._agrees:
            notes.append(self._verdict())
        return " ".join(filter(None, notes)) or Instruction(tr("Click any weight or threshold to follow it."))


def _multiplied(links: list[Link]) -> Expr:
    factors: list[Expr] = [each.formula.result for each in links]
    return reduce(mul, factors)
