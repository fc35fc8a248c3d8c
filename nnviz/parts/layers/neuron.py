"""What the linear and the sigmoid neuron share: their settings, and the direct solution beside the learnt one."""

from abc import abstractmethod
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from nnviz.core import numbers
from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset
from nnviz.core.figures import Figure, Mark, Path, Sheet, Stack
from nnviz.core.numbers import one_figure
from nnviz.core.presenter import Panel, listed_places
from nnviz.core.settings import EPOCHS, REDUCTION, TARGET_ERROR, Setting, Settings
from nnviz.core.text import Phrase, tr
from nnviz.parts.descent.settings import DESCENT, INITIALISATION, OPTIMISER, for_optimiser
from nnviz.parts.layers.features import FEATURES, Features
from nnviz.parts.layers.landscape import error_surface
from nnviz.parts.layers.network import LayeredNetwork
from nnviz.parts.layers.presenter import BackpropPresenter
from nnviz.parts.layers.settings import BATCH_SIZE, RATE
from nnviz.parts.panels.plane import Plane
from nnviz.parts.panels.supervised import curve_inputs, fitted_curve, inline, surface
from nnviz.parts.tables import curvature, epochs_for, even_batch, is_own_table

_MOST_WORK = 2e8  # rows × inputs × weights, for a direct solution
_BATCH_SIZE = replace(
    BATCH_SIZE,
    named={1: Phrase("Online"), "all": Phrase("Batch")},
    help=Phrase("Samples to an update: 1 is online, “all” is batch, and between is mini-batch."),
)


def neuron_settings(*own: Setting) -> tuple[Setting, ...]:
    """Return the settings of a single neuron, with its own among the first."""
    method, reach = INITIALISATION
    start = replace(method, default="zeros"), reach
    stops = replace(TARGET_ERROR, basic=True), EPOCHS
    return _BATCH_SIZE, RATE, *own, OPTIMISER, *stops, *start, *FEATURES, REDUCTION, *DESCENT


def suggest_neuron(data: Dataset, given: Settings, flatness: float, updates: int) -> dict[str, Any]:
    """Return a rate that is stable on this data, for an error `flatness` times less curved than a linear unit's."""
    features = Features(data, {setting.key: given.get(setting.key, setting.default) for setting in FEATURES})
    rows = len(data.train)
    in_batches = is_own_table(data) and "batch_size" not in given
    usual_batch = even_batch(rows, 256) if is_own_table(data) else 1
    batch = given.get("batch_size", usual_batch)
    size = rows if batch == "all" else min(batch, rows)
    with np.errstate(over="ignore"):
        if in_batches:
            rate = flatness * min(1 / curvature(features(data.train.inputs), size), 0.2)
            epochs = epochs_for(2000, rows, size, 10, 2000)
        else:
            lengths = np.square(features(data.train.thinned(2000).inputs)).sum(1) + 1
            # The mean squared length bounds the curvature. Small batches are noisy, and go slower.
            rate = flatness * min(min(0.03 * size, 1) / lengths.mean(), size / lengths.max())
            epochs = epochs_for(updates, rows, size, 10, 2000)
    reduction = given.get("reduction", "sum" if batch == "all" else "mean")
    rate /= size if reduction == "sum" else 1
    recipe = {"batch_size": usual_batch, "learning_rate": one_figure(rate), "reduction": reduction, "epochs": epochs}
    return for_optimiser(recipe, given)


class Neuron(LayeredNetwork):
    """One layer of units, whose best weights can also be found directly."""

    def design(self) -> tuple[Array, Array] | None:
        """Return the training rows as the unit reads them, and their targets, unless they are too many to solve for."""
        if len(self.fitted) * self.sizes[0] * self.weights.size > _MOST_WORK or self.sizes[0] > 500:
            return None
        return self._inputs[self.fitted], self._targets[self.fitted]

    @abstractmethod
    def solve(self, inputs: Array, targets: Array) -> Array | None:
        """Return the best weights by a direct method, outputs × (inputs + 1), if there are any."""


class NeuronPresenter(BackpropPresenter):
    model: Neuron
    method: Phrase  # of the direct solution

    def solution(self) -> Array | None:
        return self.cached(
            "solution", lambda: None if (found := self.model.design()) is None else self.model.solve(*found)
        )

    def panels(self) -> dict[str, Panel]:
        offered = super().panels()
        if "surface" in offered and self.data.classes and self.model.sizes[1] == 1:
            offered["surface"] = offered["surface"]._replace(draw=partial(self._boundary, 48))
        if "fit" in offered and len(self.data.features) == 1:
            offered["fit"] = offered["fit"]._replace(draw=self._fit)
        return offered | {"solution": Panel(tr("Solution"), self._compared)}

    def _solved(self, xy: Array, **options: Any) -> Mark:
        return Path(xy, name=tr(self.method), ink="text", **options)

    def _boundary(self, side: int) -> Figure:
        solution, is_linear = self.solution(), self.model.f[1].bounds is None
        if solution is None and not is_linear:
            return surface(self, side)
        plane = Plane(self)
        grid, marks = self.model.extended(plane.grid(side)), list[Mark]()
        # A linear unit with targets 0 and 1 changes its answer at a half; every other unit at 0.
        level = self.model.midpoint if is_linear else 0.0

        def boundary(weights: Array) -> Array:
            return plane.contours((grid @ weights).reshape(side, side), level)

        if is_linear:  # its colours change too gently to show where the answer does
            marks.append(
                Path(boundary(self.model.w[1][0]), name=tr("network"), ink="error", join="pairs", style="bold")
            )
        if solution is not None:
            marks.append(self._solved(boundary(solution[0]), join="pairs", style="thin"))
        return surface(self, side, *marks)

    def _fit(self) -> Figure:
        if (solution := self.solution()) is None:
            return fitted_curve(self)
        x = curve_inputs(self)
        outputs = self.model.f[1](self.model.extended(self.data.scaling.apply(x)) @ solution.T)
        y = self.data.target_scaling.undo(outputs)[:, 0]
        return fitted_curve(self, self._solved(np.column_stack([x, y]), style="dashed"))

    def _landscape(self) -> Figure:
        solution = self.solution()
        goal = None if solution is None else (tr(self.method), solution.ravel())
        return error_surface(self, self.names.parameter, (0, 1), goal, self.candidates())

    def unsolved(self) -> str:
        return tr("The table is too large to solve directly.")

    def _compared(self) -> Figure:
        if (solution := self.solution()) is None:
            return Stack((), note=self.unsolved())
        rows = []
        solved = self.model.views(solution.ravel())
        for name in self.model.layer_parts:
            best = solved[name]
            for index in listed_places(best.shape):
                symbol, sign = self.names.parameter(name, index)
                values = self.model.parameters[name][index], best[index]
                rows.append([inline(symbol), *(numbers.show(sign * value, self.view.decimals) for value in values)])
        return Sheet(["", tr("now"), tr(self.method)], rows, note=tr("Solved directly, with no penalty."))
