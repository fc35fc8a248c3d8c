"""The panels of Hebb's rule."""

from dataclasses import dataclass

import numpy as np

from nnviz.core.dataset import Dataset
from nnviz.core.edits import Act
from nnviz.core.figures import Axis, Bars, Button, Figure, Mark, Path, Plot, Points, Scale, Stack, Tiles
from nnviz.core.presenter import Panel
from nnviz.core.text import tr
from nnviz.models.hebb.rule import TRIALS_KEPT, Adapt, Hebb
from nnviz.parts.one_layer.directions import directions, exact_axes
from nnviz.parts.one_layer.presenter import LayerPresenter
from nnviz.parts.panels.samples import padded_span


def output_name(data: Dataset) -> str:
    return tr("saliva") if data.name == "pavlov" else "y"


@dataclass
class HebbPanels:
    look: LayerPresenter[Hebb]

    def offered(self) -> dict[str, Panel]:
        weights = {"weights": Panel(tr("Link strengths"), self.weights)}
        if self.look.model.switches:
            return {"trials": Panel(tr("Trials"), self.trials)} | weights
        direction = {"direction": Panel(tr("Direction"), self.direction)}
        return weights | direction if self.look.data.image else direction | weights

    def buttons(self) -> tuple[Button, ...]:
        if not self.look.model.switches:
            return ()
        names, tip = self._names(), tr("Every trial from now on has these stimuli.")
        choices = list(zip(names, np.eye(len(names)).tolist(), strict=True))
        if len(names) > 1:
            choices.append((tr("together"), [1.0] * len(names)))
        choices.append((tr("nothing"), [0.0] * len(names)))
        held = (Button(label, Act("hold", stimuli), tip) for label, stimuli in choices)
        return *held, Button(tr("follow the table"), Act("hold"))

    def _names(self) -> list[str]:
        return [feature.name for feature in self.look.data.features]

    def trials(self) -> Figure:
        model, names = self.look.model, self._names()
        done = self.look.step + isinstance(self.look.phase, Adapt)
        steps = np.arange(max(done - TRIALS_KEPT, 0), done)
        activity, weights = np.hsplit(model.trials[steps % TRIALS_KEPT], [len(names) + 1])
        first = max(done - TRIALS_KEPT, 0)
        across = Axis(tr("Trial"), (first, max(done + 1, min(model.steps_per_epoch, TRIALS_KEPT) + 1)))
        active = [steps[column != 0] + 1 for column in activity.T]
        events = tuple(
            Points(np.column_stack([when, np.full(len(when), len(names) - k)]), ink=k, style="small")
            for k, when in enumerate(active)
        )
        who = Axis("", (-0.6, len(names) + 0.6), ticks=[*names, output_name(model.data)][::-1])
        links: list[Mark] = [
            Path(np.column_stack([steps + 1, weights[:, k]]), name=names[k], ink=int(k))
            for k in np.flatnonzero(model.plastic)
        ]
        levels = [0.0, 1.0]
        if model.settings["response"] == "threshold":
            levels.append(threshold := model.settings["threshold"])
            line = np.column_stack([across.span or (), [threshold] * 2])
            links.append(Path(line, name=tr("Threshold θ"), ink="muted", style="dashed"))
        up = Axis(tr("weight"), padded_span(np.append(weights, levels), 0.05))
        return Stack((("", Plot(across._replace(name=""), who, events)), ("", Plot(across, up, tuple(links)))), 1)

    def weights(self) -> Figure:
        weights, shape = self.look.model.weights[0].copy(), self.look.data.image
        if shape:
            note = tr("Each unit's weights, laid out as the image is.")
            return Tiles(weights.reshape(1, *shape), Scale.signed(weights), note=note)
        bars = Bars(np.arange(len(weights)), weights, part="input")
        return Plot(Axis(tr("Input"), ticks=self._names()), Axis(tr("weight")), (bars,))

    def direction(self) -> Figure:
        """Hebb's rule does not centre its inputs, so the axes are those about the origin."""
        rows = self.look.sample.train.inputs
        exact = self.look.cached("axes", lambda: exact_axes(np.concatenate([rows, -rows]), 2))
        length = float(np.linalg.norm(self.look.model.weights))
        circle = 2.0 ** np.ceil(np.log2(max(length, 1)))
        return directions(self.look, exact, circle)
