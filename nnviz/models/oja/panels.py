"""The panels of Oja's and Sanger's rules."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from nnviz.core.figures import Axis, Figure, Plot, Points, Scale, Sheet, Tiles
from nnviz.core.presenter import Panel
from nnviz.core.text import tr
from nnviz.models.oja.rule import Oja
from nnviz.parts.one_layer.directions import alignment, directions
from nnviz.parts.one_layer.presenter import LayerPresenter
from nnviz.parts.panels.plane import describe_rows
from nnviz.parts.panels.prototypes import as_images
from nnviz.parts.panels.samples import class_names

_ACROSS = 6


@dataclass
class ComponentPanels:
    look: LayerPresenter[Oja]

    def offered(self) -> dict[str, Panel]:
        pictures = {
            "components": Panel(tr("Component images"), self.components),
            "rebuilt": Panel(tr("Rebuilt"), self.rebuilt),
        }
        return (pictures if self.look.data.image else {}) | {
            "axes": Panel(tr("Axes"), partial(directions, self.look, self.look.model.exact)),
            "comparison": Panel(tr("Against PCA"), self.comparison),
            "outputs": Panel(tr("Projected rows"), self.outputs),
        }

    def components(self) -> Figure:
        model, shape = self.look.model, self.look.data.image
        assert shape
        starts = range(0, len(model.weights), _ACROSS)
        pages = {start: f"{start + 1}–{min(start + _ACROSS, len(model.weights))}" for start in starts}
        chooser = self.look.chooser("first unit", tr("Output units"), pages)
        learnt, exact = (part[chooser.current : chooser.current + _ACROSS] for part in (model.weights, model.goals))
        exact = exact * np.where((exact * learnt).sum(1) < 0, -1, 1)[:, None]  # an axis has no sign of its own
        images = np.concatenate([learnt, exact]).reshape(-1, *shape)
        return Tiles(
            images,
            Scale.signed(images),
            len(learnt),
            row_names=(tr("learnt"), "PCA"),
            choosers=(chooser,) if len(pages) > 1 else (),
            note=tr("Each unit's weights, above the exact component."),
        )

    def rebuilt(self) -> Figure:
        model, inputs = self.look.model, self.look.sample.train.inputs[:_ACROSS]
        images, _ = as_images(self.look.data, np.concatenate([inputs, model.rebuild(inputs, model.weights)]))
        scale = Scale.upward(images[: len(inputs)].max(), images[: len(inputs)].min())
        note = tr("Rows, above what the outputs alone can rebuild of them.")
        return Tiles(images, scale, len(inputs), row_names=(tr("row"), tr("Rebuilt")), note=note)

    def comparison(self) -> Figure:
        model, rows = self.look.model, self.look.sample.train
        columns = (
            np.linalg.norm(model.weights, axis=1),
            alignment(model.weights, model.goals),
            model.predict(rows.inputs).var(0),
            ((rows.inputs - model.mean) @ model.goals.T).var(0),
        )
        lines = [(str(unit), *(f"{v:.4g}" for v in line)) for unit, line in enumerate(zip(*columns, strict=True), 1)]
        header = tr("Unit"), "|w|", "|cos|", tr("variance"), "PCA"
        return Sheet(header, lines, part="unit", note=tr("|cos| is 1 when a unit lies along its principal axis."))

    def outputs(self) -> Figure:
        data = self.look.data
        rows = self.look.cached("cloud rows", lambda: self.look.sample.train.thinned(300))
        y = self.look.model.predict(rows.inputs)
        alone = y.shape[1] == 1
        points = Points(
            np.column_stack([y[:, 0], rows.numbers if alone else y[:, 1]]),
            ink="muted",
            classes=rows.labels if data.classes else None,
            class_names=class_names(data),
            style="small",
            describe=describe_rows(data, rows),
        )
        note = tr("The rows as the first units see them.")
        return Plot(Axis("y₁"), Axis(tr("row") if alone else "y₂"), (points,), note=note)
