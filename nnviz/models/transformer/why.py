"""Why a Transformer's weight moves as it does: the chain rule from the loss, back through each layer."""

from functools import partial

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Sum, Var
from nnviz.core.formula import Formula
from nnviz.core.markup import Index, Symbol, at, indexed
from nnviz.core.model import Phase
from nnviz.core.picks import Part
from nnviz.core.text import tr
from nnviz.core.why import Comparison, Reason, Why, link, var
from nnviz.models.transformer import layers, rule
from nnviz.models.transformer.equations import PARAMETERS, results_of
from nnviz.models.transformer.presenter import TransformerPresenter
from nnviz.parts.descent.phases import Update
from nnviz.parts.why.descent import DESCENT, copied, is_single_precision, through_softmax, update_reason, usual_reason
from nnviz.parts.why.difference import Difference


def derive(presenter: TransformerPresenter) -> Why:
    if presenter.model.forward_only:
        return _weighted_mean(presenter)
    model, equations, (name, index) = presenter.model, presenter.equations, presenter.weight()
    reasons = _from_the_loss(presenter)
    for phase in _way_back(presenter, name):
        if isinstance(phase, layers.AttendBack):
            reasons.append(_softmax_slopes(presenter, phase.block))
        reasons.append(usual_reason(presenter, phase))

    update, weight = presenter.earlier(Update), equations.weight(name, index)
    slope = link(equations.loss, weight.symbol, -model.views(update.descent)[name][index])
    text = tr("Every token of every sequence shares this parameter, so its gradient is a sum over all of them.")
    reasons += [Reason(text, Formula(slope, weight.gradient)), update_reason(presenter, update, weight)]

    batch, copy = presenter.earlier(rule.Tokens), model.views(copied(model, presenter.before))

    def loss() -> tuple[float, list[bytes]]:
        seen: list[Phase] = []
        z = model.logits(batch.tokens, model.by_block(copy), seen)
        active = [(each.f > 0).tobytes() for each in seen if isinstance(each, layers.FeedForward)]
        return float(rule.cross_entropies(z, batch.targets.ravel()).mean()), active

    difference = Difference.measure(copy[name], index, 1, loss, 1e-5)
    return difference.checking(tr(DESCENT), reasons, equations.loss, weight.symbol, slope, is_single_precision(model))


def _from_the_loss(presenter: TransformerPresenter) -> list[Reason]:
    equations, i, loss = presenter.equations, presenter.token, presenter.earlier(rule.Loss)
    reasons = [usual_reason(presenter, loss)]
    if (target := int(equations.targets[presenter.member, i])) < 0:
        return reasons

    def entry(letter: str, values: Array, column: Index) -> Var:
        return Var(indexed(letter, i, column), values[i, at(column)])

    y_hat, y = partial(entry, "ŷ", equations.matrix("y_hat", 0).values), partial(entry, "y", equations.wanted.values)
    return reasons + through_softmax(indexed("ℓ", i), indexed("z", i, target), y_hat, y, target)


def _way_back(presenter: TransformerPresenter, name: Part) -> list[Phase]:
    """Return the backward phases, as far as the gradient that a parameter's own is made of."""
    blocks, made = presenter.model.blocks, PARAMETERS[name.kind][-1]
    last = Part(made, 1 if made == "dx" else name.layer)
    if made == "do" and name.layer < blocks:
        last = Part("dx", name.layer + 1)
    phases = list(presenter.phases)
    first = next(place for place, phase in enumerate(phases) if isinstance(phase, rule.OutputBack))
    end = next(place for place, phase in enumerate(phases) if last in results_of(phase, blocks))
    return phases[first : end + 1]


def _softmax_slopes(presenter: TransformerPresenter, block: int) -> Reason:
    """Return the slope of an attention weight by its own score."""
    equations, i, j = presenter.equations, presenter.token, presenter.other(block)
    a, s = equations.matrix("a", block), equations.matrix("s", block)
    own = Var(a.entry(i, j), a.values[i, j])
    slope = link(own.symbol, s.entry(i, j), own.value * (1 - own.value))
    text = tr(
        "A softmax's output a has the slope a(1 − a) by its own score. Each other output a′ of the row has the slope "
        "−a a′ by that score. The next line adds up these paths."
    )
    return Reason(text, Formula(slope, own * (1 - own)))


def _weighted_mean(presenter: TransformerPresenter) -> Why:
    reasons = [usual_reason(presenter, phase) for phase in presenter.phases[1:]]
    a, i = presenter.equations.matrix("a", 1), presenter.token
    total = Var(Symbol("total"), np.sum(a.values[i]))
    row = Formula(total, Sum("m", Var(a.entry(i, "m"), a.values[i])))  # type: ignore[arg-type]
    text = tr("No weight is negative, and they add up to 1. So the output is a weighted mean of the values.")
    reasons.append(Reason(text, row, Comparison(total, "≈", var("1", 1))))
    return Why(
        tr("Nothing is learnt here. Attention looks values up by how well their keys match a query."), tuple(reasons)
    )
