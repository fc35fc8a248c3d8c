"""A map's step in words and pictures."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import product

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.edits import Retune
from nnviz.core.expression import Sum, Var, call, holds, lift
from nnviz.core.figures import Button, Figure, Group, Links, Network, Quantity, Scale
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol, indexed
from nnviz.core.model import Phase
from nnviz.core.picks import MEMBER, UNIT, WEIGHTS, Pick
from nnviz.core.presenter import Explanation, Panel, PhaseInfo, Subjects, listed
from nnviz.core.text import Phrase, tr
from nnviz.maths.distances import squared_lengths
from nnviz.models.som import panels
from nnviz.models.som.rule import SOM, Adapt, Average, Compete, Cooperate, Scheduled
from nnviz.models.som.settings import LONGEST_SIDE
from nnviz.parts.one_layer.presenter import OneLayerPresenter, entry, winner_formula
from nnviz.parts.panels.prototypes import as_colours

_MOST_CHANGES = 100_000  # of a larger map's links, only those into the unit in focus are drawn


class SOMPresenter(OneLayerPresenter[SOM]):
    def describe(self, phase: Phase) -> PhaseInfo:
        match phase:
            case Adapt():
                return self.about_weights(tr("Adapt"), self._explain_adapt)
            case Average():
                return self.about_weights(tr("Adapt"), self._explain_average)
            case Compete():
                info = self.about_units(tr("Compete"), self._explain_compete)
            case Cooperate():
                info = PhaseInfo(tr("Cooperate"), self._explain_cooperate, computes=[UNIT], subjects=self.each_unit())
            case _:
                info = super().describe(phase)
        return replace(info, subjects=self._for_each_row(info.subjects))

    def _for_each_row(self, subjects: Subjects) -> Subjects:
        for member, picks in product(listed(len(self.batch()), most=20), subjects):
            yield (*picks, Pick(MEMBER, (member,)))

    def learning_units(self) -> Sequence[int]:
        return sorted({*listed(self.model.grid.size, most=25), self.winner or 0})

    def default_unit(self) -> int:
        """Return the winner, but a neighbour of it in cooperation, and the first unit while a quiz asks who wins."""
        grid, c = self.model.grid, self.winner or 0
        if isinstance(self.phase, Cooperate):
            return int((grid.squared_distance(np.arange(grid.size), c) == 1).argmax())
        return 0 if self.view.quiz and isinstance(self.phase, Compete) else c

    # The step so far. A batch step keeps no distances or pulls, so those of the row being explained are found here.

    def batch(self) -> Sequence[int]:
        return range(len(self.data.train)) if self.model.in_batch else super().batch()

    @cached_property
    def x(self) -> Array:
        return self.model.inputs[self.batch()[self.member]].copy()

    @property
    def winner(self) -> int | None:
        compete = self.passed(Compete)
        return int(compete.winners[self.member]) if compete else None

    @cached_property
    def d2(self) -> Array:
        d2 = self.earlier(Compete).d2
        return squared_lengths(self.x - self.before[WEIGHTS]) if d2 is None else d2

    @cached_property
    def h(self) -> Array:
        phase = self.earlier(Cooperate)
        return phase.neighbourhood.around(self.winner or 0) if phase.h is None else phase.h

    @property
    def now(self) -> Scheduled:
        return self.model.schedule(self.step)

    def stage(self) -> str:
        parts = []
        if radius := self.now.neighbourhood.radius:
            parts.append(tr("radius σ = {radius}", radius=f"{radius:.3g}"))
        if not self.model.in_batch:
            parts.append(tr("rate η = {rate}", rate=f"{self.now.eta:.3g}"))
        return " · ".join(parts)

    # Formulas and sentences

    def _explain_compete(self, phase: Compete) -> Explanation:
        i, j, c = self.feature(), self.unit(), self.winner or 0
        distance = Formula(entry("d", self.d2, j, sup="2"), self.squared_distance(i, j))
        if self.model.in_batch:
            sentence = Phrase("Every row finds the unit whose weights are nearest. For row {row} it is unit {unit}.")
        else:
            sentence = Phrase(
                "Each unit measures how far its weights are from row {row}. The nearest, unit {unit}, wins."
            )
        row = self.data.train.numbers[self.batch()[self.member]]
        return Explanation(
            (distance, winner_formula(c, entry("d", self.d2, "j", sup="2"))), tr(sentence, row=row, unit=c + 1)
        )

    def _explain_cooperate(self, phase: Cooperate) -> Explanation:
        grid, shape = self.model.grid, self.model.settings["neighbourhood"]
        j, c = self.unit(), self.winner or 0
        across = Var(indexed("u", j), grid.across[j] + 1) - Var(Symbol("u", "c"), grid.across[c] + 1)
        down = Var(indexed("v", j), grid.row[j] + 1) - Var(Symbol("v", "c"), grid.row[c] + 1)
        r2, h = Var(indexed("r", j, sup="2"), grid.squared_distance(j, c)), entry("h", self.h, j)
        on_grid = Formula(r2, across**2 + (lift(3) / 4 * down**2 if grid.hexagonal else down**2))
        if shape == "winner":
            sentence = tr("There is no neighbourhood: the pull h is 1 for the winner c and 0 for every other unit.")
            return Explanation((on_grid, Formula(h, holds(0, "≥", r2))), sentence)
        sigma = Var(Symbol("σ"), self.now.neighbourhood.radius)
        first, last = self.setting("radius", "σ", 0), self.setting("final_radius", "σ", 1)
        shrunk = Formula(sigma, first * (last / first) ** Var(Symbol("p"), self.now.progress))
        pull = call("exp", -(r2 / (2 * sigma**2))) if shape == "gaussian" else holds(sigma**2, "≥", r2)
        sentence = tr(
            "The pull h on unit {unit} depends on how far it is from the winner c on the grid (column u, "
            "row v), not in the data. The radius σ goes from σ₀ to σ₁ as the schedule's progress p goes "
            "from 0 to 1.",
            unit=j + 1,
        )
        return Explanation((shrunk, on_grid, Formula(h, pull)), sentence)

    def _explain_adapt(self, phase: Adapt) -> Explanation:
        i, j, now = self.feature(), self.unit(), self.now
        eta, eta_0 = Var(Symbol("η"), now.eta), self.setting("learning_rate", "η", 0)
        formulas = []
        if self.model.settings["rate_decay"] == "smooth":
            formulas.append(Formula(eta, eta_0 * self.setting("final_share", "ρ") ** Var(Symbol("p"), now.progress)))
        elif self.model.settings["rate_decay"] == "halving":
            formulas.append(Formula(eta, eta_0 * lift(0.5) ** Var(Symbol("t"), now.epochs)))
        rule = eta * entry("h", self.h, j) * (self.input(i) - self.weight(i, j))
        formulas += self.update(i, j, phase.change[j, i], rule)
        if not now.eta:
            sentence = Phrase("The learning rate is 0, so nothing is learnt.")
        elif not self.h[j]:
            sentence = Phrase("The pull h on unit {unit} is 0, so it stays where it is.")
        else:
            sentence = Phrase(
                "Unit {unit} moves towards the sample. The share of the way that it goes is the learning rate η times "
                "its pull h."
            )
        return Explanation(tuple(formulas), tr(sentence, unit=j + 1))

    def _explain_average(self, phase: Average) -> Explanation:
        i, j = self.feature(), self.unit()
        # Pulls are mutual: the pull of each row's winner on this unit is this unit's pull on that winner.
        pulls = self.earlier(Cooperate).neighbourhood.around(j).take(self.earlier(Compete).winners)
        h, x = Var(indexed("h", j, sup="[k]"), pulls), Var(indexed("x", i, sup="[k]"), self.model.inputs[:, i])
        S, H = Var(Symbol("S"), phase.S[j, i]), Var(Symbol("H"), phase.H[j, 0])
        new, total = self.weight(i, j, self.model.weights), Formula(H, Sum("k", h, keep=self.member))
        if not phase.H[j, 0]:
            sentence = tr("No row's winner pulls unit {unit}, so it stays put.", unit=j + 1)
            return Explanation((total, Formula(new, self.weight(i, j), "←")), sentence)
        sentence = tr(
            "Unit {unit} jumps to the mean of all the rows, each weighted by the pull h that its winner has on this "
            "unit. There is no learning rate.",
            unit=j + 1,
        )
        return Explanation((total, Formula(S, Sum("k", h * x, keep=self.member)), Formula(new, S / H, "←")), sentence)

    # The diagram

    def network(self) -> Figure:
        inputs = self.input_group()
        if (colour := as_colours(self.data, self.x)) is not None:
            inputs = replace(inputs, colours=np.diag(colour))
        return Network((inputs, self._map()), (self._links(),))

    def _map(self) -> Group:
        grid = self.model.grid
        group = Group(
            UNIT,
            tr("Map"),
            grid.size,
            detail=f"{grid.rows} × {grid.columns}",
            column=1,
            layout="grid",
            shape=grid.shape,
            hexagonal=grid.hexagonal,
            fewer=self._resizer(-1, "−", tr("Make the map smaller")),
            more=self._resizer(1, "+", tr("Make the map larger")),
        )
        if not isinstance(self.phase, Compete | Cooperate):  # there, the fill is the phase's own quantity
            group = replace(group, colours=as_colours(self.data, self.model.weights))
        if self.winner is None:
            return group
        if isinstance(self.phase, Compete):
            value, top = Quantity(partial(indexed, "d", sup="2"), self.d2, part=UNIT), self.d2.max()
        else:
            value, top = Quantity(partial(indexed, "h"), self.h, part=UNIT), 1
        return replace(group, value=value, scale=Scale.upward(top), focus=self.unit(), marked=(self.winner,))

    def _resizer(self, by: int, label: str, tip: str) -> Button | None:
        """Return a button that changes each side of the map by `by`. A chain stays a chain."""
        rows, columns = self.model.grid.shape
        sides = {"rows": rows, "columns": columns}
        if rows > 1:
            sides["rows"] += by
        if columns > 1 or rows == 1:
            sides["columns"] += by
        return Button(label, Retune(sides), tip) if all(1 <= n <= LONGEST_SIDE for n in sides.values()) else None

    def _links(self) -> Links:
        if not isinstance(self.phase, Adapt | Average):
            return self.links(forward=isinstance(self.phase, Compete))
        units = [self.unit()] if self.model.weights.size > _MOST_CHANGES else slice(None)
        return self.links(change=self.model.weights[units] - self.before[WEIGHTS][units])

    def panels(self) -> dict[str, Panel]:
        offered = {}
        if self.data.image:
            offered["prototypes"] = Panel(tr("Prototypes"), partial(panels.images, self))
        elif self.data.name == "colours":
            offered["prototypes"] = Panel(tr("Prototypes"), partial(panels.colours, self))
        offered["lattice"] = Panel(tr("Map in the data"), partial(panels.unfolding, self))
        offered["u-matrix"] = Panel(tr("U-matrix"), partial(panels.u_matrix, self))
        offered["hits"] = Panel(tr("Hits"), partial(panels.hits, self))
        offered["components"] = Panel(tr("Components"), partial(panels.components, self))
        return offered
