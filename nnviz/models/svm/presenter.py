"""The support vector machine in words, and as a network with one wide layer."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Var
from nnviz.core.figures import Figure, Group, Links, Network, Quantity, Scale
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol
from nnviz.core.model import Phase
from nnviz.core.picks import Pick
from nnviz.core.presenter import Explanation, Panel, Presenter
from nnviz.core.text import tr
from nnviz.models.svm import panels
from nnviz.models.svm.machine import FLATTEST
from nnviz.models.svm.rule import SVM, Bias, Check, Choose, Solve, Update
from nnviz.models.svm.working import Working
from nnviz.parts.panels.plane import Plane
from nnviz.parts.panels.samples import class_names, explain_sample, input_scale
from nnviz.parts.panels.supervised import supervised_panels

_MOST_UNITS, _SIDE = 256, 16
_NETWORK_PARTS = ("input", "unit", "centres", "weights", "output", "point")


class SVMPresenter(Presenter[SVM]):
    """The network answers one row: the one last clicked, or else the first of the pair."""

    @property
    def chosen(self) -> Choose | Check:
        assert isinstance(self.phases[0], Choose | Check)
        return self.phases[0]

    @cached_property
    def working(self) -> Working:
        """For the machine in training, or for the one that the user has asked to see."""
        return Working(self.model, panels.shown_machine(self)[0], self.before, self.view.notation == "zhou")

    @cached_property
    def pair(self) -> list[int]:
        """Among the shown machine's rows, if they are being optimised."""
        return panels.pair_in(self, self.working.machine)

    @cached_property
    def units(self) -> Array:
        """The support vectors that are drawn, and the pair that may be about to join them."""
        size = np.abs(self.working.machine.weights)
        size[self.pair or [int(size.argmax())]] = np.inf
        return np.sort(np.argsort(-size, kind="stable")[: min(np.count_nonzero(size), _MOST_UNITS)])

    @cached_property
    def row(self) -> int:
        usual = self.working.machine.rows[self.pair[0] if self.pair else self.units[0]]
        return self.picked("point", len(self.data.train), default=(int(usual),))[0]

    def title(self, phase: Phase) -> str:
        titles = {Choose: tr("Choose a pair"), Solve: tr("Best step"), Update: tr("Update"), Check: tr("Check")}
        return titles.get(type(phase)) or tr("Bias")

    def stage(self) -> str:
        machine, count = self.chosen.machine, len(self.model.machines)
        if count == 1:
            return ""
        contest = panels.contest(self, machine)
        return tr("Machine {number} of {count}: {contest}", number=machine.number + 1, count=count, contest=contest)

    def subjects(self) -> Iterable[tuple[Pick, ...]]:
        return [()]

    def explain(self) -> Explanation:
        if self.view.inspecting and self.view.picks and self.view.picks[0].part in _NETWORK_PARTS:
            return self._explain_answer(self.view.picks[0])
        working, i, j = replace(self.working, machine=self.chosen.machine), self.chosen.i, self.chosen.j
        solved = self.passed(Solve)
        match self.phase:
            case Choose():
                sentence = tr(
                    "Each row asks for the bias r that would put it on its margin. Of those whose weight can rise, "
                    "row {first} asks for the most, and row {second} is the partner with which it gains most.",
                    first=working.number(i),
                    second=working.number(j),
                )
                return Explanation(working.choose(i, j), sentence)
            case Solve() as solved:
                sentence = tr("With all other multipliers held, the dual objective is a parabola, and t* is its top.")
                if solved.curvature <= 2 * FLATTEST:
                    sentence = tr(
                        "The kernel cannot tell these two rows apart, so the dual objective is a straight line with no "
                        "top. Only the limits 0 and C stop the step."
                    )
                return Explanation(working.solve(i, j, solved), sentence)
            case Update(move) if solved:
                sentence = tr(
                    "Both multipliers take the whole step, in directions that keep the two classes in balance."
                )
                if move < solved.ideal:
                    sentence = tr("The step is cut short, because a multiplier must stay between 0 and C.")
                return Explanation(working.update(i, j, solved, move), sentence)
            case Bias() as phase:
                sentence = tr("The bias goes midway between the two rows that disagree most; δ is their disagreement.")
                if phase.gap < self.model.settings["tolerance"]:
                    sentence = tr("The rows now agree on the bias to within the tolerance: this machine is finished.")
                return Explanation(working.set_bias(phase), sentence)
        assert isinstance(self.phase, Check)
        sentence = tr("No pair disagrees by as much as the tolerance, so nothing is left to optimise.")
        return Explanation((working.gap(i, j, self.phase.gap),), sentence)

    def _focus(self) -> int | None:
        """The picked unit's place among those drawn."""
        pick = self.latest("unit", "weights", "centres")
        place = pick.at[-1 if pick.part == "centres" else 0] if pick and pick.at else None
        return place if place is not None and place < len(self.units) else None

    @cached_property
    def _signals(self) -> tuple[Array, Array, float]:
        """The row's inputs, the drawn units' outputs, and f."""
        inputs, machine = self.data.train.inputs[[self.row]], self.working.machine
        kernels = self.model.kernel(inputs, self.working.inputs(self.units))[0]
        return inputs[0], kernels, float(self.model.decision(machine, inputs)[0])

    def _explain_answer(self, pick: Pick) -> Explanation:
        working, (inputs, kernels, decision) = self.working, self._signals
        number, place = int(self.data.train.numbers[self.row]), self._focus()
        if pick.part == "input":
            feature = self.picked("input", len(inputs))[0]
            return explain_sample(self.data, self.row, feature, Var(Symbol("x", number, feature + 1), inputs[feature]))
        unit = None if place is None else int(self.units[place])
        total = Formula(Var(Symbol("f", number), decision), working.weighted_sum(inputs, number, unit) + working.bias)
        if unit is None or place is None or pick.part in ("output", "point"):
            sentence = tr(
                "The support vectors vote on row {row}, each by its likeness to it. With the bias added, the "
                "sign is this machine's answer.",
                row=number,
            )
            return Explanation((total,), sentence)
        sentence = tr(
            "This unit is row {unit}. Its output is its likeness to row {row}.", unit=working.number(unit), row=number
        )
        return Explanation((working.kernel_formula(unit, inputs, number, kernels[place]), total), sentence)

    def network(self) -> Figure:
        working, machine, units, data = self.working, self.working.machine, self.units, self.data
        (inputs, kernels, decision), centres = self._signals, working.inputs(units)
        numbers, row = data.train.numbers[machine.rows[units]].tolist(), int(data.train.numbers[self.row])
        kernel_letter, count = working.kernel_letter, int(np.count_nonzero(machine.weights))
        first = Group(
            "input",
            tr("Row {row}", row=row),
            len(inputs),
            column=0,
            shape=data.image,
            value=Quantity(lambda m: Symbol("x", row, m + 1), inputs, part="input"),
            scale=input_scale(data, inputs),
            names=[feature.name for feature in data.features],
        )
        hidden = Group(
            "unit",
            tr("Support vectors · {count}", count=count),
            len(units),
            column=1,
            value=Quantity(lambda s: Symbol(kernel_letter, numbers[s], row), kernels, part="unit"),
            scale=Scale.signed(kernels),
            focus=self._focus() if self.view.inspecting else None,
            marked=tuple(np.searchsorted(units, self.pair).tolist()),
        )
        last = Group(
            "output",
            tr("Output"),
            1,
            column=2,
            value=Quantity(lambda _: Symbol("f", row), np.array([decision]), part="output"),
            notes=(Quantity(lambda _: Symbol("b"), self.model.bias[[machine.number]], part="output"),),
            names=[class_names(data)[machine.classes[1]]],
        )
        if data.image:
            hidden = replace(
                hidden, pictures=centres.reshape(-1, *data.image), picture_scale=input_scale(data, centres)
            )
        elif len(inputs) == 2:
            grid = Plane(self).grid(_SIDE)
            bumps = Plane.pictures(self.model.kernel(centres, grid), _SIDE)
            hidden = replace(hidden, pictures=bumps, scale=Scale.signed(np.append(bumps, kernels)))
            last = replace(last, pictures=Plane.pictures(self.model.decision(machine, grid), _SIDE))

        weights = machine.weights[units, None]
        into = Links("input", "unit", Quantity(lambda m, s: Symbol("x", numbers[s], m + 1), centres.T, part="centres"))
        out = Links("unit", "output", Quantity(lambda s, _: Symbol("w", numbers[s]), weights, part="weights"))
        if isinstance(self.phase, Update) and self.pair:
            old = self.before["alpha"].ravel()[machine.slots[units]] * machine.y[units]
            out = replace(out, flow="update", signal=weights - old[:, None])
        note = (
            tr("The {count} with the largest multipliers are drawn.", count=_MOST_UNITS) if count > _MOST_UNITS else ""
        )
        return Network((first, hidden, last), (into, out), note=note, choosers=panels.shown_machine(self)[1])

    def panels(self) -> dict[str, Panel]:
        own = {
            "surface": Panel(tr("Margins"), partial(panels.margins, self)),
            "pair": Panel(tr("The pair"), partial(panels.pair_box, self)),
            "multipliers": Panel(tr("Multipliers"), partial(panels.multipliers, self)),
        }
        shared = {key: panel for key, panel in supervised_panels(self, 1).items() if key not in own}
        return shared | own if self.data.image else own | shared
