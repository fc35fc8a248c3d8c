"""The support vector machine in words, and as a network with one wide layer."""

from dataclasses import replace
from functools import cached_property, partial, reduce
from typing import NamedTuple, cast

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Rows
from nnviz.core.expression import Expr, Sum, Var, call
from nnviz.core.figures import Figure, Group, Links, Network, Plot, Quantity, Scale
from nnviz.core.formula import Formula
from nnviz.core.markup import Name, Symbol
from nnviz.core.model import Phase
from nnviz.core.numbers import show
from nnviz.core.picks import INPUT, OUTPUT, UNIT, WEIGHTS, Part, Pick
from nnviz.core.presenter import Explanation, Panel, PhaseInfo, Presenter, Subjects, View, each
from nnviz.core.scene import Label
from nnviz.core.text import tr
from nnviz.models.svm import panels, street
from nnviz.models.svm.machine import LEAST_CURVATURE, BinarySVM
from nnviz.models.svm.panels import POINT
from nnviz.models.svm.rule import SVM, Bias, Check, Choose, Solve, Update
from nnviz.parts.panels.bump_sum import Bump, bump_sum, heaviest, stated
from nnviz.parts.panels.groups import input_group
from nnviz.parts.panels.plane import Plane
from nnviz.parts.panels.samples import class_names, explain_sample, input_scale
from nnviz.parts.panels.supervised import supervised_panels

CENTRES = Part("centres")
_MOST_UNITS, _SIDE = 256, 16
_MOST_WEIGHTS = 6  # of w, written out
_MOST_BUMPS = 8  # a weight with a row's number on it needs a quarter of the width
_T_BEST = Symbol("t", sup="*")


class RowTerms(NamedTuple):
    """One row of a machine as the formulas write it."""

    number: int  # in the user's table, which is also its subscript
    x: Array
    y: Var
    r: Var
    old_alpha: Var
    alpha: Var


class SVMPresenter(Presenter[SVM]):
    """Explains a step of SMO. The network answers one row: the one last clicked, or else the first of the pair."""

    def describe(self, phase: Phase) -> PhaseInfo:
        match phase:
            case Choose():
                return PhaseInfo(tr("Choose a pair"), self._explain_choice)
            case Solve():
                return PhaseInfo(tr("Best step"), self._explain_best_step)
            case Update():
                return PhaseInfo(tr("Update"), self._explain_update)
            case Check():
                return PhaseInfo(tr("Check"), self._explain_check, subjects=self._each_weight())
        return PhaseInfo(tr("Bias"), self._explain_bias, subjects=self._each_weight())

    def explain(self) -> Explanation:
        """Explain the network's answer after a click on the network, since no phase computes that."""
        return self._explain_answer(self.view.picks[0].part) if self._answering else super().explain()

    @property
    def _answering(self) -> bool:
        parts = INPUT, CENTRES, UNIT, WEIGHTS, OUTPUT, POINT
        return self.view.inspecting and bool(self.view.picks) and self.view.picks[0].part in parts

    @property
    def chosen(self) -> Choose | Check:
        assert isinstance(self.phases[0], Choose | Check)
        return self.phases[0]

    def spare_row(self, row: Rows) -> int | None:
        """Return a row of the same class that is no support vector."""
        spare = np.setdiff1d(np.flatnonzero(self.data.train.labels == row.labels[0]), self.model.support)
        return int(spare[0]) if len(spare) else None

    def answer_view(self, row: int) -> View:
        """Show the machine that decides between the row's own class and the one that it is given."""
        train = self.data.train
        contest = {int(train.labels[row]), int(self.model.classify(train.inputs[[row]])[0])}
        numbers = (machine.number for machine in self.model.machines if contest <= set(machine.classes))
        return View(picks=(Pick(OUTPUT, (0,)), Pick(POINT, (row,))), options={"machine": next(numbers, -1)})

    def stage(self) -> str:
        machine, count = self.chosen.machine, len(self.model.machines)
        if count == 1:
            return ""
        contest = panels.contest(self, machine)
        return tr("Machine {number} of {count}: {contest}", number=machine.number + 1, count=count, contest=contest)

    # Terms of the formulas

    def _terms(self, machine: BinarySVM, k: int) -> RowTerms:
        number = int(self.data.train.numbers[machine.rows[k]])
        return RowTerms(
            number=number,
            x=self.data.train.inputs[machine.rows[k]],
            y=Var(Symbol(self.notation.label, number), machine.y[k]),
            r=Var(Symbol("r", number), machine.r[k]),
            old_alpha=Var(Symbol("α", number), self.before["alpha"].flat[machine.slots[k]]),
            alpha=Var(Symbol("α", number), machine.alpha[k]),
        )

    def _pair_terms(self, phase: Choose | Bias) -> tuple[RowTerms, RowTerms]:
        return self._terms(phase.machine, phase.i), self._terms(phase.machine, phase.j)

    def _kernel(self, one: int | str, other: int, value: float | Array) -> Var:
        return Var(Symbol(self.notation.kernel, one, other), value)

    def _kernel_formula(self, row: RowTerms, number: int, inputs: Array, value: float) -> Formula:
        x, z = Var(Symbol("x", row.number, "m"), row.x), Var(Symbol("x", number, "m"), inputs)
        return Formula(self._kernel(row.number, number, value), self.model.kernel.formula("m", x, z))

    def _weighted_sum(self, machine: BinarySVM, number: int, inputs: Array, keep: int | None = None) -> Expr:
        """Return Σ α y κ over the support vectors for one row, with the term of the machine's row `keep` shown."""
        support = np.flatnonzero(machine.alpha).tolist()
        kernels = self.model.kernel(inputs[None], self.data.train.inputs[machine.rows[support]])[0]
        alpha = Var(Symbol("α", "s"), machine.alpha[support])
        y = Var(Symbol(self.notation.label, "s"), machine.y[support])
        place = support.index(keep) if keep in support else None
        return Sum("s", alpha * y * self._kernel("s", number, kernels), keep=place)

    def _bias(self, machine: BinarySVM) -> Var:
        return Var(Symbol("b"), self.model.bias[machine.number])

    def _gap(self, phase: Bias) -> Formula:
        i, j = self._pair_terms(phase)
        return Formula(Var(Symbol("δ"), phase.gap), i.r - j.r)

    # The phases

    def _explain_choice(self, phase: Choose) -> Explanation:
        i, j = self._pair_terms(phase)
        sentence = tr(
            "Each row asks for the bias r that would put it on its margin. Of those whose weight can rise, "
            "row {first} asks for the most, and row {second} is the partner with which it gains most.",
            first=i.number,
            second=j.number,
        )
        formulas = (Formula(row.r, row.y - self._weighted_sum(phase.machine, row.number, row.x)) for row in (i, j))
        return Explanation(tuple(formulas), sentence)

    def _explain_best_step(self, phase: Solve) -> Explanation:
        i, j = self._pair_terms(self.chosen)
        k_ii, k_jj = self.model.kernel.diagonal(np.array([i.x, j.x]))
        k_ij, q = self._kernel_formula(i, j.number, j.x, phase.k_ij), Var(Symbol("q"), phase.q)
        curvature = self._kernel(i.number, i.number, k_ii) + self._kernel(j.number, j.number, k_jj) - 2 * k_ij.result
        sentence = tr("With all other multipliers held, the dual objective is a parabola, and t* is its top.")
        if phase.q <= 2 * LEAST_CURVATURE:
            curvature = call("max", curvature, LEAST_CURVATURE)
            sentence = tr(
                "The kernel cannot tell these two rows apart, so the dual objective is a straight line with no "
                "top. Only the limits 0 and C stop the step."
            )
        best = Formula(Var(_T_BEST, phase.t_best), (i.r - j.r) / q)
        return Explanation((k_ij, Formula(q, curvature), best), sentence)

    def _explain_update(self, phase: Update) -> Explanation:
        i, j = self._pair_terms(self.chosen)
        solved = self.earlier(Solve)
        penalty, t = Var(Symbol("C"), self.chosen.machine.C), Var(Symbol("t"), phase.t)
        room_i = penalty - i.old_alpha if i.y.value > 0 else i.old_alpha
        room_j = j.old_alpha if j.y.value > 0 else penalty - j.old_alpha
        best = Var(_T_BEST, solved.t_best)
        limited: Expr = call("min", best, call("min", room_i, room_j))
        falling = [row.old_alpha for row, way in ((i, -1), (j, 1)) if row.y.value == way]
        is_open = self.model.hard and max(i.alpha.value, j.alpha.value) < penalty.value
        if is_open:  # only a multiplier that falls has a limit
            limited = reduce(partial(call, "min"), falling, cast(Expr, best))
        formulas = (
            Formula(t, limited),
            Formula(i.alpha, i.old_alpha + i.y * t, "←"),
            Formula(j.alpha, j.old_alpha - j.y * t, "←"),
        )
        sentence = tr("Both multipliers take the whole step, in directions that keep the two classes in balance.")
        if phase.t < solved.t_best and is_open:
            sentence = tr("The step is cut short, because a multiplier cannot fall below 0.")
        elif phase.t < solved.t_best:
            sentence = tr("The step is cut short, because a multiplier must stay between 0 and C.")
        return Explanation(formulas, sentence)

    def _explain_check(self, phase: Check) -> Explanation:
        sentence = tr("No pair disagrees by as much as the tolerance, so nothing is left to optimise.")
        return self._with_answer(phase.machine, Explanation((self._gap(phase),), sentence))

    def _explain_bias(self, phase: Bias) -> Explanation:
        i, j = self._pair_terms(phase)
        sentence = tr("The bias goes midway between the two rows that disagree most; δ is their disagreement.")
        formulas = Formula(self._bias(phase.machine), (i.r + j.r) / 2), self._gap(phase)
        if phase.gap >= self.model.settings["tolerance"]:
            return Explanation(formulas, sentence)
        sentence = tr("The rows now agree on the bias to within the tolerance: this machine is finished.")
        return self._with_answer(phase.machine, Explanation(formulas, sentence))

    def _with_answer(self, machine: BinarySVM, explanation: Explanation) -> Explanation:
        """Add a finished machine's margin, and under the linear kernel its w."""
        if self.model.hard and machine.alpha.max() >= machine.C:
            sentence = tr("The multipliers have grown without limit: this kernel leaves no hard margin.")
            return replace(explanation, sentence=sentence)
        used = np.flatnonzero(machine.alpha)
        alpha, y = Var(Symbol("α", "s"), machine.alpha[used]), Var(Symbol(self.notation.label, "s"), machine.y[used])
        formulas = list(explanation.formulas)
        if self.model.linear:
            w = self.model.normal(machine)
            m = self.picked(INPUT, len(w))[0]
            x = Var(Symbol("x", "s", m + 1), self.data.train.inputs[machine.rows[used], m])
            formulas.append(Formula(Var(Symbol("w", m + 1), w[m]), Sum("s", alpha * y * x)))
            squared, squares = float(w @ w), Sum("m", Var(Symbol("w", "m"), w) ** 2)
        else:
            squared = self.model.squared_norm(machine)
            squares = Sum("s", alpha * y * (y - Var(Symbol("r", "s"), machine.r[used])))
        if squared < LEAST_CURVATURE:
            return explanation
        formulas.append(Formula(Var(Name(tr("margin")), 2 / np.sqrt(squared)), 2 / call("sqrt", squares)))
        sentence = tr("The support vectors give w, and the margin is 2 / ‖w‖ wide.")
        if self.model.linear and len(w) <= _MOST_WEIGHTS:
            sentence += " w = ({})".format(", ".join(show(entry, self.view.decimals) for entry in w))
        return Explanation(tuple(formulas), f"{explanation.sentence} {sentence}")

    def _each_weight(self) -> Subjects:
        width = len(self.data.features)
        return each(INPUT, width) if self.model.linear and width <= _MOST_WEIGHTS else ((),)

    # The network

    @cached_property
    def machine(self) -> BinarySVM:
        """The machine that is drawn, which need not be the one in training."""
        return panels.shown_machine(self)[0]

    @cached_property
    def pair(self) -> list[int]:
        return panels.pair_in(self, self.machine)

    @cached_property
    def units(self) -> Array:
        """The support vectors that are drawn, and the pair that may be about to join them."""
        size = self.machine.alpha.copy()
        size[self.pair or [int(size.argmax())]] = np.inf
        return np.sort(np.argsort(-size, kind="stable")[: min(np.count_nonzero(size), _MOST_UNITS)])

    @cached_property
    def row(self) -> int:
        usual = self.machine.rows[self.pair[0] if self.pair else self.units[0]]
        return self.picked(POINT, len(self.data.train), default=(int(usual),))[0]

    def _focus(self) -> int | None:
        """Return the picked unit's place among those drawn."""
        pick = self.latest(UNIT, WEIGHTS, CENTRES)
        if not pick or not pick.at:
            return None
        place = pick.at[-1] if pick.part == CENTRES else pick.at[0]
        return place if place < len(self.units) else None

    @cached_property
    def _signals(self) -> tuple[Array, Array, float]:
        """The row's inputs, the drawn units' outputs, and f."""
        inputs = self.data.train.inputs[[self.row]]
        kernels = self.model.kernel(inputs, self.data.train.inputs[self.machine.rows[self.units]])[0]
        return inputs[0], kernels, float(self.model.decision(self.machine, inputs)[0])

    def _explain_answer(self, part: Part) -> Explanation:
        inputs, kernels, decision = self._signals
        machine, number, place = self.machine, int(self.data.train.numbers[self.row]), self._focus()
        if part == INPUT:
            feature = self.picked(INPUT, len(inputs))[0]
            return explain_sample(self.data, self.row, feature, Var(Symbol("x", number, feature + 1), inputs[feature]))
        votes = self._weighted_sum(machine, number, inputs, keep=None if place is None else int(self.units[place]))
        total = Formula(Var(Symbol("f", number), decision), votes + self._bias(machine))
        if place is None or part in (OUTPUT, POINT):
            sentence = tr(
                "The support vectors vote on row {row}, each by its likeness to it. With the bias added, the "
                "sign is this machine's answer.",
                row=number,
            )
            return Explanation((total,), sentence)
        unit = self._terms(machine, self.units[place])
        sentence = tr("This unit is row {unit}. Its output is its likeness to row {row}.", unit=unit.number, row=number)
        return Explanation((self._kernel_formula(unit, number, inputs, kernels[place]), total), sentence)

    def network(self) -> Figure:
        machine, units, data = self.machine, self.units, self.data
        inputs, kernels, decision = self._signals
        centres, numbers = data.train.inputs[machine.rows[units]], data.train.numbers[machine.rows[units]].tolist()
        row, count = int(data.train.numbers[self.row]), int(np.count_nonzero(machine.alpha))
        kernel_letter, values = self.notation.kernel, Quantity(lambda m: Symbol("x", row, m + 1), inputs, part=INPUT)
        first = replace(input_group(data, inputs, None), title=tr("Row {row}", row=row), value=values)
        hidden = Group(
            UNIT,
            tr("Support vectors"),
            len(units),
            column=1,
            detail=str(count),
            value=Quantity(lambda s: Symbol(kernel_letter, numbers[s], row), kernels, part=UNIT),
            scale=Scale.signed(kernels),
            focus=self._focus() if self.view.inspecting else None,
            marked=tuple(np.searchsorted(units, self.pair).tolist()),
        )
        last = Group(
            OUTPUT,
            tr("Output"),
            1,
            column=2,
            value=Quantity(lambda _: Symbol("f", row), np.array([decision]), part=OUTPUT),
            notes=(Quantity(lambda _: Symbol("b"), self.model.bias[[machine.number]], part=OUTPUT),),
            names=[class_names(data)[machine.classes[int(decision > 0)]]],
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
        into = Links(INPUT, UNIT, Quantity(lambda m, s: Symbol("x", numbers[s], m + 1), centres.T, part=CENTRES))
        out = Links(UNIT, OUTPUT, Quantity(lambda s, _: Symbol("w", numbers[s]), weights, part=WEIGHTS))
        if isinstance(self.phase, Update) and self.pair:
            old = self.before["alpha"].ravel()[machine.slots[units]] * machine.y[units]
            out = replace(out, flow="update", signal=weights - old[:, None])
        note = ""
        if count > _MOST_UNITS:
            note = tr("The {count} with the largest multipliers are drawn.", count=_MOST_UNITS)
        choosers = panels.shown_machine(self)[1]
        return Network((first, hidden, last), (into, out), self._parameters(), note=note, choosers=choosers)

    def _parameters(self) -> tuple[Quantity, ...]:
        """Return the symbols of a lone machine's multipliers and bias."""
        if len(self.model.machines) > 1:
            return ()
        numbers = self.data.train.numbers.tolist()
        return (
            Quantity(lambda _, s: Symbol("α", numbers[s]), self.model.table.copy(), parameter="alpha"),
            Quantity(lambda _: Symbol("b"), self.model.bias.copy(), parameter="bias"),
        )

    def _margins(self) -> Plot:
        return street.margins(self, self.row if self._answering else None)

    def _votes(self) -> Figure:
        """Draw the margins beside the support vectors' weighted kernels, which add up to f."""
        machine, plane, (_, kernels, decision) = self.machine, Plane(self), self._signals
        rows, grid, focus = self.data.train.take(machine.rows[self.units]), plane.grid(32), self._focus()
        numbers, row = rows.numbers.tolist(), int(self.data.train.numbers[self.row])
        weights = Quantity(lambda s, _: Symbol("w", numbers[s]), machine.weights[self.units, None], part=WEIGHTS)
        likeness = Quantity(lambda s: Symbol(self.notation.kernel, numbers[s], row), kernels, part=UNIT)
        ranked = sorted(heaviest(weights.values[:, 0], focus), key=lambda s: (s != focus, -abs(weights.values[s, 0])))
        shown = sorted(ranked[:_MOST_BUMPS])
        pictures = Plane.pictures(weights.values[shown] * self.model.kernel(rows.inputs[shown], grid), 32)
        changed = self.pair if isinstance(self.phase, Update) and not self._answering else []
        bumps = [
            Bump(
                Label((0, 0), tr("Row {row}", row=numbers[s]), size=12),
                picture,
                Pick(UNIT, (s,)),
                [stated(weights, s, 0), stated(likeness, s)] if self._answering else [stated(weights, s, 0)],
                focus=(self._answering and s == focus) or self.units[s] in changed,
            )
            for s, picture in zip(shown, pictures, strict=True)
        ]
        results = [stated(Quantity(lambda _: Symbol("b"), self.model.bias[[machine.number]], part=OUTPUT), 0)]
        if self._answering:
            results.append(stated(Quantity(lambda _: Symbol("f", row), np.array([decision]), part=OUTPUT), 0))
        picture = Plane.pictures(self.model.decision(machine, grid), 32)[0]
        summing = self._answering and self.view.picks[0].part in (OUTPUT, POINT)
        total = Bump(Label((0, 0), tr("sum + bias")), picture, Pick(OUTPUT, (0,)), results, focus=summing)
        count = len(bumps) + int(np.count_nonzero(np.delete(machine.alpha, self.units[shown])))
        return bump_sum(self._margins(), plane, bumps, total, street.OUTPUT_SCALE, count=count)

    def panels(self) -> dict[str, Panel]:
        own = {
            "surface": Panel(tr("Margins"), self._margins),
            "votes": Panel(tr("Kernels add up"), self._votes),
            "pair": Panel(tr("The pair"), partial(panels.pair_box, self)),
            "multipliers": Panel(tr("Multipliers"), partial(panels.multipliers, self)),
        }
        shared = {key: panel for key, panel in supervised_panels(self, 1).items() if key not in own}
        return shared | own if self.data.image else own | shared
