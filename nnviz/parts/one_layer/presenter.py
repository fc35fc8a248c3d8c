"""What the presenters of one-layer networks share. In their formulas, i is an input and j is a unit."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import product
from typing import Any, TypeVar

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Best, Expr, Sum, Var
from nnviz.core.figures import Group, Links, Quantity
from nnviz.core.formula import Formula
from nnviz.core.markup import Index, Symbol, at, indexed
from nnviz.core.model import Phase
from nnviz.core.notation import Notation
from nnviz.core.picks import INPUT, ROW, UNIT, WEIGHTS, Pick
from nnviz.core.presenter import Explanation, PhaseInfo, Presenter, Subjects, each, listed
from nnviz.core.text import Phrase, tr
from nnviz.parts.one_layer.network import OneLayer, Sample, learning_rate
from nnviz.parts.panels.groups import Resizers, input_group, resizers
from nnviz.parts.panels.prototypes import as_images
from nnviz.parts.panels.samples import explain_sample

M = TypeVar("M", bound=OneLayer)
P = TypeVar("P", bound=Phase)
_MOST_PICTURES = 64


def entry(letter: str, values: Array, index: Index, sup: str = "") -> Var:
    """Return one entry of a vector as a variable, or with a letter for `index`, the terms of a sum."""
    return Var(indexed(letter, index, sup=sup), values[at(index)])


def weight_symbol(notation: Notation, source: Index, target: Index, letter: str = "w") -> Symbol:
    """Return the symbol of the weight from `source` to `target`."""
    return indexed(letter, *notation.ends(source, target))


def winner_formula(c: int, scores: Var) -> Formula:
    """Return the formula that names c, the unit with the least score."""
    return Formula(Var(Symbol("c"), c + 1), Best("argmin", "j", scores))


def one_hot(place: int, size: int) -> Array:
    """Return a vector that is 1 at `place` and else 0."""
    return (np.arange(size) == place).astype(float)


def numbered(count: int) -> list[str]:
    """Return the names of this many units: "1", "2" and so on."""
    return [str(number) for number in range(1, count + 1)]


class OneLayerPresenter(Presenter[M]):
    """Describes the Sample phase. A network's own `describe` adds a row for each later phase."""

    def describe(self, phase: Phase) -> PhaseInfo:
        inputs = each(INPUT, len(self.x), most=16)
        return PhaseInfo(tr("Sample"), self.explain_sample, computes=[INPUT], uses=[ROW], subjects=inputs)

    def about_units(self, title: str, explain: Callable[[P], Explanation]) -> PhaseInfo:
        """Return the row of a phase that computes a number for each unit."""
        return PhaseInfo(title, explain, computes=[UNIT], uses=[INPUT, WEIGHTS], subjects=self.each_unit())

    def about_weights(self, title: str, explain: Callable[[P], Explanation]) -> PhaseInfo:
        """Return the row of a phase that computes a number for each weight that learns."""
        return PhaseInfo(title, explain, computes=[WEIGHTS], uses=[INPUT, UNIT], subjects=self.each_weight())

    def each_unit(self) -> Subjects:
        for j in sorted({*listed(len(self.model.weights), most=25), self.winner or 0}):
            yield (Pick(UNIT, (j,)),)

    def each_weight(self) -> Subjects:
        for j, i in product(self.learning_units(), listed(self.model.weights.shape[1], most=16)):
            yield (Pick(WEIGHTS, (i, j)),)

    def learning_units(self) -> Sequence[int]:
        """Return the units whose weights a worked solution updates."""
        return [self.winner or 0]

    # The step so far

    def batch(self) -> Sequence[int]:
        return self.earlier(Sample).rows.tolist()

    @cached_property
    def x(self) -> Array:
        """The sample being explained."""
        return self.earlier(Sample).x.copy()

    @property
    def winner(self) -> int | None:
        """The unit that won, where units compete and one has."""
        return None

    def say_rate(self) -> str:
        """Return the step's decayed learning rate, as a `stage`."""
        return tr("rate η = {rate}", rate=f"{learning_rate(self.model.settings, self.step):.3g}")

    # What a phase is about, given what has been clicked

    def unit(self) -> int:
        """Return the picked unit, or the one that a picked weight leads to, or else the default."""
        units, width = self.model.weights.shape
        pick = self.latest(UNIT, WEIGHTS)
        if pick is None:
            return self.default_unit()
        if pick.part == UNIT:
            return self.picked(UNIT, units)[0]
        return self.picked(WEIGHTS, width, units)[1]

    def default_unit(self) -> int:
        return self.winner or 0

    def feature(self) -> int:
        """Return the picked input, or the one that a picked weight comes from, or else the default."""
        if pick := self.latest(INPUT, WEIGHTS):
            return self.picked(pick.part, self.model.weights.shape[1])[0]
        return self.default_feature()

    def default_feature(self) -> int:
        """Return the first input, or an image's strongest pixel, since its first is a blank corner."""
        return int(self.x.argmax()) if self.data.image else 0

    # Formulas

    def setting(self, key: str, letter: str, *indices: int) -> Var:
        return Var(Symbol(letter, *indices), self.model.settings[key])

    def input(self, i: Index) -> Var:
        return entry("x", self.x, i)

    def weight(self, i: Index, j: Index, weights: Array | None = None, letter: str = "w") -> Var:
        """Return the weight from input i to unit j, as the step began unless `weights` are given."""
        if weights is None:
            weights = self.before[WEIGHTS]
        return Var(weight_symbol(self.notation, i, j, letter), weights[at(j), at(i)], "weight")

    def squared_distance(self, i: int, j: int) -> Expr:
        """Return the sum that measures unit j against the sample, with the term of input i written out."""
        return Sum("i", (self.input("i") - self.weight("i", j)) ** 2, keep=i)

    def rate_decay(self, eta: Var) -> tuple[Formula, ...]:
        """Return the formula of the learning rate, unless that is constant."""
        if not self.model.settings["halved_after"]:
            return ()
        slowing = 1 + Var(Symbol("t"), self.step) / self.setting("halved_after", "τ")
        return (Formula(eta, self.setting("learning_rate", "η", 0) / slowing),)

    def update(self, i: int, j: int, change: float, rule: Expr) -> tuple[Formula, ...]:
        """Return the formulas Δw = `rule` and w ← w + Δw."""
        delta = Var(weight_symbol(self.notation, i, j, "Δw"), change)
        new = self.weight(i, j, self.model.weights)
        return Formula(delta, rule), Formula(new, self.weight(i, j) + delta, "←")

    def explain_sample(self, phase: Any) -> Explanation:
        return self.explain_input(self.feature())

    def explain_input(self, i: int) -> Explanation:
        """Explain how input i comes from the table."""
        if not (batch := self.batch()):
            return Explanation((), tr("The inputs that you set by hand are presented in place of a row."))
        return explain_sample(self.data, batch[self.member], i, self.input(i))

    # The diagram

    def input_group(self) -> Group:
        return input_group(self.data, self.x, self.feature() if isinstance(self.phase, Sample) else None)

    def unit_group(self, title: str, **options: Any) -> Group:
        """Draw a column of units, each as its weights where those are images."""
        group = Group(UNIT, title, len(self.model.weights), column=1, **options)
        if not self.data.image or group.size > _MOST_PICTURES:
            return group
        pictures, scale = as_images(self.data, self.model.weights)
        return replace(group, pictures=pictures, picture_scale=scale)

    def resizers(self, key: str, most: int) -> Resizers:
        """Return the buttons of a group whose size is the setting `key`."""
        return resizers(self.model.settings[key], (1, most), key, (Phrase("Fewer units"), Phrase("More units")))

    def links(self, forward: bool = False, change: Array | None = None) -> Links:
        """Draw the weights at rest, carrying the sample forward, or changing by `change` (units × inputs)."""
        symbol, values = partial(weight_symbol, self.notation), self.model.weights.T.copy()
        links = Links(INPUT, UNIT, Quantity(symbol, values, part=WEIGHTS, parameter=WEIGHTS, transposed=True))
        if change is not None:
            return replace(links, flow="update", signal=change.T, focus=(self.feature(), self.unit()))
        if forward:
            return replace(links, flow="forward", signal=self.x[:, None])
        return links

    def winners_change(self, change: Array) -> Array:
        """Return the change of every unit's weights, given that of the winner's."""
        changes = np.zeros(self.model.weights.shape)
        changes[self.winner] = change
        return changes
