"""One machine's step of contrastive divergence in words and pictures, wherever its data comes from."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Expr, Sum, Var, holds, lift
from nnviz.core.figures import Group, Links, Matrix, Quantity, Scale
from nnviz.core.formula import Formula
from nnviz.core.frozen import is_frozen
from nnviz.core.markup import Index, Symbol, indexed
from nnviz.core.model import Phase
from nnviz.core.picks import HIDDEN, MEMBER, ROW, WEIGHTS, Part
from nnviz.core.presenter import Explanation, M, PhaseInfo, Presenter, Subjects, each, listed_entries
from nnviz.core.text import tr
from nnviz.maths.activations import Sigmoid
from nnviz.models.rbm.panels import ON_OFF
from nnviz.models.rbm.rule import (
    HIDDEN_BIAS,
    VISIBLE_BIAS,
    Data,
    Gibbs,
    HalfStep,
    Hidden,
    HiddenAgain,
    Machine,
    Reconstruction,
    Update,
    named,
)
from nnviz.parts.panels.samples import explain_sample

VISIBLE, DATA = Part("visible"), Part("data")
LONGEST_COLUMN = 16  # a longer image or hidden layer is drawn as a block
_BIASES = {VISIBLE: VISIBLE_BIAS, HIDDEN: HIDDEN_BIAS}
_PARAMETERS = WEIGHTS, VISIBLE_BIAS, HIDDEN_BIAS


def _layer(phase: HalfStep) -> Part:
    return VISIBLE if isinstance(phase, Reconstruction) else HIDDEN


class ContrastivePresenter(Presenter[M]):
    hidden_parts: tuple[Part, ...] = (HIDDEN, HIDDEN_BIAS)  # a click on one of these chooses a hidden unit

    @property
    @abstractmethod
    def machine(self) -> Machine:
        """The machine that learns in this step."""

    def key(self, part: Part) -> str:
        """Return the name that one of the machine's parameters has in the model."""
        return part

    def describe(self, phase: Phase) -> PhaseInfo:
        match phase:
            case Data():
                units = self._units(VISIBLE)
                return PhaseInfo(tr("Data"), self.explain_data, computes=[DATA], uses=[ROW, VISIBLE], subjects=units)
            case Hidden():
                return self._half_step(tr("Hidden layer"), HIDDEN)
            case Gibbs():
                return self._half_step(tr("Gibbs rounds"), HIDDEN)
            case Reconstruction():
                return self._half_step(tr("Reconstruction"), VISIBLE)
            case HiddenAgain():
                return self._half_step(tr("Hidden again"), HIDDEN)
        return PhaseInfo(tr("Update"), self._explain_update, computes=_PARAMETERS, subjects=self._entries())

    def _half_step(self, title: str, layer: Part) -> PhaseInfo:
        uses = WEIGHTS, _BIASES[layer]
        return PhaseInfo(title, self._explain_half_step, computes=[layer], uses=uses, subjects=self._units(layer))

    # The step so far

    @property
    def presented(self) -> Data:
        return self.earlier(Data)

    def batch(self) -> Sequence[int]:
        return self.presented.rows.tolist()

    @property
    def member(self) -> int:
        # A blank image would fill every formula with zeros.
        inked = self.presented.state[:, :-1].any(1)
        return self.picked(MEMBER, len(self.batch()), default=(int(inked.argmax()),))[0]

    def own(self, values: Array) -> Array:
        """Return the chosen sample's row, without the dummy unit."""
        return values[self.member, :-1].copy()

    def _source(self) -> Array:
        """Return the chosen sample's states that drive the current half-step."""
        if isinstance(self.phase, Gibbs):
            return self.own(self.phase.v)
        return self.own(self.previous.state)

    @property
    def previous(self) -> Data | HalfStep:
        """The phase before the current half-step."""
        previous = self.phases[-2]
        assert isinstance(previous, Data | HalfStep)
        return previous

    @property
    def resumes_chain(self) -> bool:
        """Whether the current phase is driven by the states that the last update left."""
        return isinstance(self.phase, Reconstruction) and self.machine.persistent and self.machine.k == 1

    def round_of(self, phase: HalfStep) -> int:
        if isinstance(phase, Hidden):
            return 0
        return self.machine.k - 1 if isinstance(phase, Gibbs) else self.machine.k

    # What a phase is about, given what has been clicked

    def _size(self, layer: Part) -> int:
        return self.machine.visible if layer == VISIBLE else self.machine.hidden

    def unit(self, layer: Part) -> tuple[int, int | None]:
        """Return the layer's unit in question, and the far end of a picked weight."""
        parts = (VISIBLE, DATA, VISIBLE_BIAS) if layer == VISIBLE else self.hidden_parts
        pick = self.latest(*parts, WEIGHTS)
        if pick and pick.part == WEIGHTS:
            i, j = self.picked(WEIGHTS, *self.machine.weights.shape)
            return (i, j) if layer == VISIBLE else (j, i)
        if pick:
            return self.picked(pick.part, self._size(layer))[0], None
        # An image's corner is always blank, and says little.
        return int(self.own(self.presented.state).argmax()) if layer == VISIBLE else 0, None

    def focus(self) -> tuple[int | None, int | None]:
        """Return the visible and the hidden unit that the formula is about. Both together mean their weight."""
        if isinstance(self.phase, Data):
            return self.unit(VISIBLE)[0], None
        if isinstance(self.phase, Reconstruction):
            return self.unit(VISIBLE)
        if isinstance(self.phase, HalfStep):
            j, i = self.unit(HIDDEN)
            return i, j
        pick = self.latest(*_PARAMETERS)
        if pick and pick.part == VISIBLE_BIAS:
            return self.picked(VISIBLE_BIAS, self.machine.visible)[0], None
        if pick and pick.part == HIDDEN_BIAS:
            return None, self.picked(HIDDEN_BIAS, self.machine.hidden)[0]
        return self.unit(VISIBLE)[0], self.unit(HIDDEN)[0]

    def _units(self, layer: Part) -> Subjects:
        for member, unit in product(each(MEMBER, len(self.batch()), most=20), each(layer, self._size(layer))):
            yield unit + member

    def _entries(self) -> Subjects:
        entries = listed_entries(self.machine.parameters, most=256)
        for entry, member in product(entries, each(MEMBER, len(self.batch()), most=20)):
            yield entry, *member

    # Symbols

    def at_round(self, letter: str, time: int, unit: Index) -> Symbol:
        """Return the symbol of a state or a probability, after `time` rounds of the chain."""
        if self.notation.primes and time in (0, self.machine.k):
            return indexed(letter + "′" if time else letter, unit)
        return indexed(letter, unit, sup=f"({time})")

    def weight(self, i: Index, j: Index, prefix: str = "", sample: str = "") -> Symbol:
        return indexed(prefix + "w", *self.notation.ends(i, j), sup=sample)

    def bias(self, layer: Part, unit: Index, prefix: str = "", sample: str = "") -> Symbol:
        """Return a bias's symbol, marked v or h where the two layers' biases have one letter."""
        visible, hidden = self.notation.added_biases
        letter, mark = (visible, "v") if layer == VISIBLE else (hidden, "h")
        return indexed(prefix + letter, unit, sup=mark + sample if visible == hidden else sample)

    # Formulas and sentences

    def given(self, unit: int) -> Var:
        """Return what the chosen sample puts on a visible unit."""
        return Var(self.at_round("v", 0, unit), self.presented.state[self.member, unit])

    def explain_data(self, phase: Data) -> Explanation:
        unit = self.unit(VISIBLE)[0]
        sample = explain_sample(self.data, self.batch()[self.member], unit, self.given(unit))
        if self.given(unit).value in (0, 1):
            return sample
        sentence = tr("{sample} A value between 0 and 1 stands for the chance of being on.", sample=sample.sentence)
        return Explanation(sample.formulas, sentence)

    def _explain_half_step(self, phase: HalfStep) -> Explanation:
        layer, time, w = _layer(phase), self.round_of(phase), self.machine.weights
        unit, partner = self.unit(layer)
        if layer == HIDDEN:
            index, chance, state, net = "i", "p", "h", self.notation.hidden.net
            weights, sender = Var(self.weight("i", unit), w[:, unit], "weight"), self.at_round("v", time, "i")
        else:
            index, chance, state, net = "j", "q", "v", self.notation.output.net
            weights = Var(self.weight(unit, "j"), w[unit], "weight")
            sender = Symbol("c", "j") if self.resumes_chain else self.at_round("h", time - 1, "j")
        weighted = Sum(index, weights * Var(sender, self._source()), keep=partner)
        bias = Var(self.bias(layer, unit), self.machine.parameters[_BIASES[layer]][unit])
        at = self.member, unit
        p = Var(self.at_round(chance, time, unit), phase.probability[at])
        if self.notation.thresholds:  # the net input comes before θ
            total = Var(indexed(net, unit), float(phase.net[at]) - bias.value)
            formulas = [Formula(total, weighted), Formula(p, Sigmoid().formula(total + bias))]
        else:
            total = Var(indexed(net, unit), phase.net[at])
            formulas = [Formula(total, weighted + bias), Formula(p, Sigmoid().formula(total))]
        if phase.r is None:
            outcome = tr("unit {unit} draws no state, as the update uses its probability", unit=unit + 1)
        else:
            drawn = Var(self.at_round(state, time, unit), phase.state[at])
            formulas.append(Formula(drawn, holds(p, ">", Var(Symbol("r"), phase.r[at]))))
            outcome = tr("unit {unit} is off, as its probability did not beat the random number r", unit=unit + 1)
            if drawn.value:
                outcome = tr("unit {unit} is on, as its probability beat the random number r", unit=unit + 1)
        return Explanation(tuple(formulas), self._say_half_step(outcome))

    def _say_half_step(self, outcome: str) -> str:
        match self.phase:
            case Hidden() if self.notation.thresholds:
                return tr(
                    "The data drives the hidden units, and θ is added, not subtracted: {outcome}.", outcome=outcome
                )
            case Hidden():
                return tr("The data drives the hidden units: {outcome}.", outcome=outcome)
            case Gibbs():
                return tr(
                    "The chain goes down and up without the data; after round {time} of {k}, hidden {outcome}.",
                    time=self.machine.k - 1,
                    k=self.machine.k,
                    outcome=outcome,
                )
            case Reconstruction() if self.resumes_chain:
                return tr(
                    "The persistent chain goes on from its own hidden states c, not from the data's: "
                    "visible {outcome}.",
                    outcome=outcome,
                )
            case Reconstruction():
                return tr("The same weights carry the hidden states back down: visible {outcome}.", outcome=outcome)
        return tr("The reconstruction drives the hidden units just as the data did: {outcome}.", outcome=outcome)

    def _correlation(self, time: int, v: Array, p: Array) -> tuple[Expr, Array]:
        """Return v p of the units in focus: the chosen sample's term, and every sample's value. A bias has one."""
        i, j = self.focus()
        factors = [(letter, x, unit) for letter, x, unit in (("v", v, i), ("p", p, j)) if unit is not None]
        terms = [Var(self.at_round(letter, time, unit), x[self.member, unit]) for letter, x, unit in factors]
        values = np.prod([x[:, unit] for _, x, unit in factors], 0, dtype=float)
        return terms[0] * terms[1] if len(terms) == 2 else terms[0], values

    def _explain_update(self, phase: Update) -> Explanation:
        machine, m = self.machine, len(self.batch())
        hidden, rebuilt, again = self.earlier(Hidden), self.earlier(Reconstruction), self.earlier(HiddenAgain)
        i, j = self.focus()
        index = tuple(unit for unit in (i, j) if unit is not None)
        if i is not None and j is not None:
            part, symbol = WEIGHTS, partial(self.weight, i, j)
        else:
            layer = VISIBLE if j is None else HIDDEN
            part, symbol = _BIASES[layer], partial(self.bias, layer, index[0])

        eta: Expr = Var(Symbol("η"), machine.eta)
        if machine.averaged and m > 1:
            eta /= Var(Symbol("m"), m)
        rate = machine.eta / m if machine.averaged else machine.eta
        positive, added = self._correlation(0, self.presented.state, hidden.probability)
        negative, taken = self._correlation(machine.k, rebuilt.state, again.probability)
        # Where the two sums cancel, what is left in their last bit is no change.
        moved, rounding = named(phase.change)[part][index], np.finfo(machine.dtype).eps * rate * (added + taken).sum()
        change = Var(symbol("Δ"), moved if abs(moved) > rounding else 0)
        old = Var(symbol(), self.before[self.key(part)][index], "weight")
        new = Formula(Var(symbol(), machine.parameters[part][index], "weight"), old + change, "←")
        if is_frozen(machine.frozen, part, index):
            return Explanation((Formula(change, lift(0)), new), tr("This parameter is frozen, so it keeps its value."))
        if m == 1:
            return Explanation((Formula(change, eta * (positive - negative)), new), self._say_update(part))

        shares = rate * (added - taken)
        own = Formula(Var(symbol("Δ", f"[{self.member + 1}]"), shares[self.member]), eta * (positive - negative))
        total = Formula(change, Sum("n", Var(symbol("Δ", "[n]"), shares), keep=self.member))
        sentence = tr(
            "{rule} The first line is the part of sample {member}; the second adds up all {count}.",
            rule=self._say_update(part),
            member=self.member + 1,
            count=m,
        )
        return Explanation((own, total, new), sentence)

    def _say_update(self, part: Part) -> str:
        if not self.machine.eta:
            return tr("The learning rate is 0, so nothing is learnt.")
        if part == WEIGHTS:
            return tr("A weight grows if its two units are on together more for the data than for the reconstruction.")
        return tr("A unit is made readier to turn on if it is on more for the data than for the reconstruction.")

    # Pictures

    def visible_inputs(self, column: int) -> Group:
        """Return the visible layer of a machine that reads the table itself."""
        size, image = self.machine.visible, self.data.image
        names = () if image else [feature.name for feature in self.data.features]
        group = Group(VISIBLE, tr("Visible"), size, column=column, shape=image, names=names)
        return replace(group, layout="grid") if image and size > LONGEST_COLUMN else group

    def filled(self, group: Group, layer: Part) -> Group:
        """Return the group as one of the machine's layers, with its latest states, probabilities and biases."""
        part, (i, j) = _BIASES[layer], self.focus()
        values = self.machine.parameters[part].copy()
        bias = Quantity(partial(self.bias, layer), values, part=part, parameter=self.key(part))
        latest, focus = self._latest_values(layer), i if layer == VISIBLE else j
        value = latest[0] if latest else None
        return replace(group, part=layer, value=value, notes=(*latest[1:], bias), scale=ON_OFF, focus=focus)

    def _latest_values(self, layer: Part) -> list[Quantity]:
        """Return a layer's latest states, if they were drawn, and its probabilities."""

        def shown(letter: str, time: int, values: Array, part: Part = layer) -> Quantity:
            return Quantity(partial(self.at_round, letter, time), self.own(values), part=part)

        if layer == HIDDEN and self.resumes_chain:
            return [Quantity(partial(indexed, "c"), self._source(), part=HIDDEN)]
        state, chance = ("v", "q") if layer == VISIBLE else ("h", "p")
        for phase in reversed(self.phases):
            if isinstance(phase, Gibbs) and layer == VISIBLE:
                return [shown(state, self.round_of(phase), phase.v), shown(chance, self.round_of(phase), phase.q)]
            if isinstance(phase, HalfStep) and _layer(phase) == layer:
                probability = shown(chance, self.round_of(phase), phase.probability)
                if phase.r is not None:
                    return [shown(state, self.round_of(phase), phase.state), probability]
                if not self.passed(Update):  # a finished step shows the last states that were drawn
                    return [probability]
        return [shown("v", 0, self.presented.state, DATA)] if layer == VISIBLE else []

    def weights(self) -> Quantity:
        """Return the weights as a quantity that can be picked and edited."""
        return Quantity(self.weight, self.machine.weights.copy(), part=WEIGHTS, parameter=self.key(WEIGHTS))

    def links(self) -> Links:
        weights, (i, j) = self.weights(), self.focus()
        focus = None if i is None or j is None else (i, j)
        links = Links(VISIBLE, HIDDEN, weights, symmetric=True, focus=focus, frozen=self.machine.frozen.get(WEIGHTS))
        if update := self.passed(Update):
            return replace(links, flow="update", signal=named(update.change)[WEIGHTS])
        if isinstance(self.phase, Reconstruction):
            return replace(links, flow="backward", signal=weights.values * self._source())
        if isinstance(self.phase, HalfStep):
            return replace(links, flow="forward", signal=weights.values * self._source()[:, None])
        return links

    def weight_matrix(self, names: Sequence[str]) -> Matrix:
        """Return the weights as a table, given the visible units' names."""
        cells = self.weights()
        return Matrix(cells, Scale.signed(cells.values), tr("visible unit"), tr("hidden unit"), row_names=names)
