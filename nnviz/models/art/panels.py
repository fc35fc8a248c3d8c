"""The panels of ART."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.edits import Act, Look
from nnviz.core.figures import (
    Axis,
    Bars,
    Button,
    Figure,
    Mark,
    Matrix,
    Path,
    Plot,
    Points,
    Quantity,
    Scale,
    Stack,
    Tiles,
)
from nnviz.core.presenter import Panel
from nnviz.core.text import tr
from nnviz.models.art.network import NONE
from nnviz.models.art.rule import ART, Choose
from nnviz.parts.one_layer.presenter import LayerPresenter
from nnviz.parts.one_layer.terms import weight_symbol
from nnviz.parts.panels import prototypes
from nnviz.parts.panels.plane import Plane, describe_rows
from nnviz.parts.panels.samples import sample_note

_MOST_TRIED = 12
_SWEEP_ROWS, _SWEEP_EPOCHS = 120, 3


@dataclass
class CategoryPanels:
    look: LayerPresenter[ART]

    def offered(self) -> dict[str, Panel]:
        data, templates = self.look.data, {"templates": Panel(tr("Templates"), self.template_panel)}
        panels = templates
        if self.look.model.fuzzy and not data.image:
            panels = {"boxes": Panel(tr("Boxes"), self.boxes)} | templates
        panels |= {
            "search": Panel(tr("Search"), self.search),
            "vigilance": Panel(tr("Vigilance"), self.vigilance),
            "recall": Panel(tr("Old rows"), self.recall),
        }
        return panels | ({"draw": Panel(tr("Draw"), self.pad)} if data.image else {})

    @property
    def numbers(self) -> list[str]:
        return [str(unit + 1) for unit in range(self.look.model.count)]

    def templates(self) -> Array:
        """As images. A fuzzy template is drawn by the middle of its box."""
        model, shape = self.look.model, self.look.data.image
        assert shape
        values = np.mean(self._corners(), axis=0) if model.fuzzy else model.weights.copy()
        return values.reshape(-1, *shape)

    def _corners(self) -> tuple[Array, Array]:
        low, complements = np.hsplit(self.look.model.weights, 2)
        return low, 1 - complements

    def template_panel(self) -> Figure:
        look, model = self.look, self.look.model
        names = [*self.numbers, tr("unused")][: len(model.weights)]
        if look.data.image:
            shared = tr("What all the patterns of a category have in common.")
            note = tr("The middle of each category's box.") if model.fuzzy else shared
            note = note if model.count else tr("An unused unit is all ones, so it matches anything.")
            return Tiles(self.templates(), Scale.upward(1), captions=names, part="unit", focus=look.winner, note=note)
        inputs = [feature.name for feature in look.data.features]
        inputs += [f"1 − {name}" for name in inputs] if model.fuzzy else []
        symbol = partial(weight_symbol, look.terms.zhou == model.fuzzy, letter="w" if model.fuzzy else "t")
        cells = Quantity(symbol, model.weights.T.copy(), part="weights")
        return Matrix(cells, Scale.upward(1), tr("Input"), tr("category"), inputs, names)

    def boxes(self) -> Figure:
        look, plane, names = self.look, Plane(self.look), self.numbers
        low, high = (plane.project(corner[: len(names)]) for corner in self._corners())
        marks: list[Mark] = list(prototypes.coloured_by(plane, look.model.winners, names))
        along_inputs = plane.key[1] >= 0
        for unit, ((left, bottom), (right, top)) in enumerate(zip(low, high, strict=True) if along_inputs else ()):
            outline = np.array([[left, left, right, right, left], [bottom, top, top, bottom, bottom]]).T
            marks.append(Path(outline, ink=unit, style="solid" if len(names) <= 20 else "thin"))
        if names:
            marks.append(Points((low + high) / 2, style="star", labels=names, part="unit"))
        if along_inputs:
            return plane.plot(*marks, note=tr("Each category is a box. Vigilance limits its width plus height."))
        return plane.plot(*marks, note=tr("Stars mark the categories. Choose two inputs to see their boxes."))

    def search(self) -> Figure:
        look, choose = self.look, self.look.passed(Choose)
        vigilance, up = look.model.settings["vigilance"], Axis(tr("match"), (0, 1.05))
        if choose is None:
            return Plot(Axis(tr("units, in order of choice"), (0, 1)), up, (), note=tr("Step on to the Choose phase."))
        matches = np.maximum(choose.matches[choose.order], 0)
        passed = choose.matches[choose.order] >= vigilance
        places = np.arange(min(len(matches), max(passed.argmax() + 1, _MOST_TRIED)))
        failed, fit = places[~passed[places]], places[passed[places]]
        names = [str(unit + 1) if unit < look.before["count"] else tr("unused") for unit in choose.order[places]]
        marks = (
            Bars(failed, matches[failed], name=tr("fails"), ink="negative"),
            Bars(fit, matches[fit], name=tr("passes"), ink="positive"),
            Path(np.array([[-0.5, vigilance], [len(places) - 0.5, vigilance]]), name="ρ", ink="text", style="dashed"),
        )
        across = Axis(tr("units, in order of choice"), ticks=names)
        return Plot(across, up, marks, note=tr("The first from the left to reach the line resonates."))

    def _sweep(self) -> Array:
        """The same rule run afresh at each vigilance."""
        model = self.look.model
        data = replace(model.data, train=model.data.train.thinned(_SWEEP_ROWS), shuffle=False)
        found = []
        for vigilance in np.arange(21) / 20:
            trial = ART(data, {**model.settings, "vigilance": vigilance}, np.random.default_rng(0))
            for number in range(_SWEEP_EPOCHS * len(data.train)):
                list(trial.step(number))
                if trial.verdict():
                    break
            found.append((vigilance, trial.count))
        return np.array(found)

    def vigilance(self) -> Figure:
        model, curve = self.look.model, self.look.cached("sweep", self._sweep)
        now = Points(np.array([[model.settings["vigilance"], model.count]]), name=tr("this run"), style="ring")
        note = tr(
            "Fresh runs on {count} rows in table order, for up to {epochs} epochs.",
            count=min(len(model.inputs), _SWEEP_ROWS),
            epochs=_SWEEP_EPOCHS,
        )
        marks = Path(curve), Points(curve, ink="accent", style="small"), now
        return Plot(Axis(tr("Vigilance ρ"), (-0.03, 1.03)), Axis(tr("Categories made")), marks, note=note)

    def recall(self) -> Figure:
        model = self.look.model
        rows = self.look.cached("recall rows", lambda: self.look.sample.train.thinned(200))
        now, then = model.winners(rows.inputs), model.placed_for(rows)
        kinds = (
            (tr("recalled"), "positive", "small", (then != NONE) & (now == then)),
            (tr("moved"), "negative", "solid", (then != NONE) & (now != then)),
            (tr("not learnt"), "muted", "hollow", then == NONE),
        )
        xy = np.column_stack([rows.numbers, now + 1])
        marks = tuple(
            Points(xy[which], name=name, ink=ink, style=style, describe=describe_rows(model.data, rows.take(which)))  # type: ignore[arg-type]
            for name, ink, style, which in kinds
        )
        up = Axis(tr("category"), (-0.5, model.count + 0.5), ticks=["–", *self.numbers] if model.count <= 10 else ())
        note = tr("The category that each row would call up now.") + " " + sample_note(rows, model.data.train)
        return Plot(Axis(tr("row")), up, marks, note=note.strip())

    def pad(self) -> Figure:
        look, shape = self.look, self.look.data.image
        assert shape
        drawn = look.view.options.get("drawing", ())
        ink = np.clip(drawn, 0, 1).astype(float) if np.shape(drawn) == shape else np.zeros(shape)
        unit = int(look.model.winners(ink.reshape(1, -1))[0])
        title = tr("No category matches") if unit == NONE else tr("Category {number}", number=unit + 1)
        template = np.zeros(shape) if unit == NONE else self.templates()[unit]
        return Stack(
            (
                (tr("Draw here"), Tiles(ink[None], Scale.upward(1), on_draw=partial(Look, "drawing"))),
                (title, Tiles(template[None], Scale.upward(1))),
            ),
            buttons=(
                Button(tr("Present it"), Act("present", ink.ravel().tolist()), tr("The next step takes this pattern.")),
                Button(tr("Clear"), Look("drawing", ())),
            ),
        )
