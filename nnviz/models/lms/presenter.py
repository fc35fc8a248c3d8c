"""The least-mean-square rule in words and pictures."""

from functools import partial

import numpy as np

from nnviz.core.figures import Axis, Bars, Figure, Path, Plot, Stack
from nnviz.core.presenter import Panel
from nnviz.core.text import Phrase, tr
from nnviz.models.lms.picture import bowl_and_fit
from nnviz.models.lms.rule import LMS
from nnviz.parts.descent.formulas import say_linear_delta
from nnviz.parts.layers.neuron import NeuronPresenter
from nnviz.parts.search.presenter import SearchPresenter

_MOST_BARS = 60


class LMSPresenter(SearchPresenter, NeuronPresenter):
    model: LMS
    method = Phrase("least squares")

    def say_forward(self, layer: int, unit: int) -> str:
        if self.notation.thresholds:
            return tr(
                "A linear unit squashes nothing: its output is its net input less its threshold, so its error is a "
                "perfect bowl."
            )
        return tr("A linear unit squashes nothing: its output is its net input, so its error is a perfect bowl.")

    def say_output_gradient(self, unit: int) -> str:
        if self.notation.derivatives:
            return say_linear_delta()
        return tr("A linear unit's slope is 1, so its gradient term is simply the target less the output.")

    def panels(self) -> dict[str, Panel]:
        offered = super().panels()
        own = {
            "bowl": Panel(tr("Bowl and fit"), partial(bowl_and_fit, self)),
            "stability": Panel(tr("Stability"), self._stability),
        }
        return {"landscape": offered["landscape"]} | offered | own

    def _stability(self) -> Figure:
        """Draw what one update multiplies a distance by. Past −1, each overshoot is larger than the last."""
        model, rate = self.model, self.model.all_settings["learning_rate"]
        if not model.plain or model.frozen or 1 < model.batches.size < len(model.fitted):
            return Stack((), note=tr("For plain descent, online or batch, with no penalty and nothing frozen."))
        if model.steps_per_epoch > 1:
            rows = model.fitting(self.data.train).inputs  # the limit is set by the longest of them all
            curvatures = self.cached("lengths", lambda: np.sort(np.square(model.extended(rows)).sum(1))[::-1])
            across, ratio = tr("row, the longest first"), tr("residual after ÷ residual before")
            note = tr("Below η = {limit}, each update shrinks its own row's error.", limit=f"{2 / curvatures[0]:.4g}")
        elif model.curvatures is None:
            return Stack((), note=self.unsolved())
        else:
            curvatures = model.curvatures * (1 if model.averaged else len(model.fitted))
            across, ratio = tr("axis of the bowl, the steepest first"), tr("offset after ÷ offset before")
            note = tr("Batch descent diverges above η = {limit}.", limit=f"{model.batch_limit():.4g}")
        factors = 1 - rate * curvatures[:_MOST_BARS]
        x, right = np.arange(len(factors)), len(factors) - 0.5
        growing = factors < -1
        marks = (
            Bars(x[~growing], factors[~growing]),
            Bars(x[growing], factors[growing], ink="negative"),
            Path(np.array([[-0.5, -1], [right, -1]]), name=tr("limit"), ink="negative", style="dashed"),
        )
        up = Axis(ratio, (min(factors.min() * 1.1, -1.2), 1.1))
        return Plot(Axis(across, (-0.5, right), ticks=[str(k + 1) for k in x]), up, marks, note=note)
