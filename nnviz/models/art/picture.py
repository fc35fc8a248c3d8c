"""The vigilance test as a picture: pattern ∧ template = overlap, above a shelf of the categories."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from math import ceil, sqrt

import numpy as np

from nnviz.core.figures import Ink, Quantity, Scale
from nnviz.core.markup import Symbol, indexed
from nnviz.core.picks import INPUT, UNIT, WEIGHTS, Pick
from nnviz.core.scene import Gauge, Grid, Item, Label, Plate, Rect, Scene
from nnviz.core.text import tr
from nnviz.models.art import panels
from nnviz.models.art.rule import ART, Choose, Found, Learn, Refuse, Reset, Resonate, Sample
from nnviz.parts.one_layer.presenter import OneLayerPresenter

_PATTERN, _TEMPLATE, _OVERLAP = (Rect(x, 24, 120, 120) for x in (6, 166, 326))
_MATCH = Rect(480, 76, 190, 26)
_SHELF = Rect(2, 174, 676, 108)
_PAGE = 9  # units on the shelf at once
_INK = Scale.upward(1)


class VigilancePicture:
    """Lays out the step so far, for the unit being tried."""

    def __init__(self, presenter: OneLayerPresenter[ART]) -> None:
        self.presenter, self.model, self.phase = presenter, presenter.model, presenter.phase
        self.pattern, self.choose = presenter.earlier(Sample).pattern, presenter.passed(Choose)
        self.reset = [int(j) for phase in presenter.phases if isinstance(phase, Reset) for j in phase.units]
        self.tried = presenter.unit() if isinstance(self.phase, Choose | Reset) else presenter.winner
        if isinstance(self.phase, Refuse):
            self.tried = self.reset[-1]
        self.tested = bool(self.reset or presenter.passed(Resonate))
        self.shape, self.letter = self._shape(), "w" if self.model.fuzzy else "t"
        self.names = [] if presenter.data.image else panels.pattern_names(self.model)
        self.now = panels.templates(presenter)
        first = (self.tried or 0) // _PAGE * _PAGE
        self.units = range(first, min(first + _PAGE, len(self.model.weights)))

    def _shape(self) -> tuple[int, int]:
        """Return the rows and columns of a pattern. Complements lie under their inputs."""
        inputs, layers = len(self.presenter.x), 2 if self.model.fuzzy else 1
        if image := self.presenter.data.image:
            return layers * image[0], image[1]
        columns = inputs if inputs <= 4 else ceil(sqrt(layers * inputs))
        return ceil(layers * inputs / columns), columns

    def scene(self) -> Scene:
        """Return the scene."""
        return Scene([*self._shelf(), *self._overlap(), *self._match()], legend={})

    def _grid(self, rect: Rect, values: Quantity | None) -> Grid:
        numbers = not self.presenter.data.image
        return Grid(
            rect.fitted(self.shape), scale=_INK, shape=self.shape, numbers=numbers, names=self.names, quantity=values
        )

    def _place(self, j: int) -> Rect:
        return Rect(_SHELF.x + 14 + 74 * (j - self.units.start), _SHELF.y + 28, 56, 56)

    def _overlap(self) -> Iterator[Item]:
        """Draw the pattern, the template as the step began, and what they share."""
        j, pick = self.tried, None if self.tried is None else Pick(UNIT, (self.tried,))
        title, template, overlap = tr("template"), self._grid(_TEMPLATE, None), None
        if j is not None:
            before = self.presenter.before[WEIGHTS]
            title = tr("template {unit}", unit=j + 1)
            template = replace(
                template,
                quantity=replace(self.now, values=before.T.copy()),
                index=np.s_[:, j],
                origin=self._place(j).fitted(self.shape) if self._newly_tried() else None,
            )
            if self.tested:
                overlap = Quantity(partial(indexed, f"(I∧{self.letter})"), np.minimum(self.pattern, before[j]))
        yield self._grid(_PATTERN, Quantity(partial(indexed, "I"), self.pattern, part=INPUT))
        yield template
        yield replace(self._grid(_OVERLAP, overlap), pick=pick)
        for rect, name in ((_PATTERN, tr("pattern")), (_TEMPLATE, title), (_OVERLAP, tr("overlap"))):
            yield Label(rect.top(13), name, size=15, ink="text", bold=True)
        yield Label(_PATTERN.right(20), "∧", size=30, ink="text", tip=tr("The lesser of the two, at each place."))
        yield Label(_TEMPLATE.right(20), "=", size=30, ink="text")
        yield self._size(_PATTERN, "|I|", self.pattern.sum(), pick)
        if overlap:
            yield self._size(_OVERLAP, f"|I∧{self.letter}|", overlap.values.sum(), pick)

    def _newly_tried(self) -> bool:
        """Return whether this phase takes its template from the shelf. The first test keeps the one chosen."""
        if isinstance(self.phase, Reset | Resonate):
            return isinstance(self.presenter.phases[-2], Reset)
        return isinstance(self.phase, Choose)

    def _size(self, rect: Rect, name: str, size: float, pick: Pick | None) -> Label:
        quantity = Quantity(lambda: Symbol(name), np.array(size))
        return Label(rect.bottom(13), [Symbol(name), " = "], size=14, ink="text", quantity=quantity, pick=pick)

    def _match(self) -> Iterator[Item]:
        """Draw the match against the vigilance, and the verdict."""
        rho, x = self.model.settings["vigilance"], _MATCH.centre[0]
        bar = Gauge(_MATCH, mark=rho, mark_text=f"ρ = {rho:g}", number=False, tip=tr("match"))
        title = tr("match")
        if not (self.tested and self.choose):
            yield Label((x, 11), title, size=15, ink="text", bold=True)
            yield bar
            yield Label((x, 130), tr("reset or resonance?"), size=15)
            return
        m = Quantity(partial(indexed, "m"), np.maximum(self.choose.m, 0), part=UNIT)
        verdict, ink = self._verdict()
        start = 0 if isinstance(self.phase, Reset | Resonate) else None
        yield Label(
            (x, 11),
            f"{title} ",
            size=15,
            focus=start is not None,
            ink="text",
            bold=True,
            quantity=m,
            index=(self.tried,),
            decimals=None,
        )
        yield replace(bar, quantity=m, index=(self.tried,), ink=ink, start=start)
        yield Label((x, 132), verdict, size=19, ink=ink, pill=True, width=170, pick=Pick(UNIT, (self.tried or 0,)))

    def _verdict(self) -> tuple[str, Ink]:
        match self.phase:
            case Reset():
                return tr("Too unlike: reset"), "negative"
            case Refuse():
                return tr("Turn away"), "negative"
            case Found():
                return tr("New category"), "positive"
        return tr("Resonance"), "positive"

    def _shelf(self) -> Iterator[Item]:
        """Draw the templates as they are now. The one that learns takes the overlap."""
        names, title = panels.unit_names(self.model), tr("Categories, each with its template")
        if len(self.units) < len(names):
            title += f" · {self.units.start + 1}–{self.units.stop} / {len(names)}"
        yield Plate(_SHELF, title)
        for j in self.units:
            place, pick = self._place(j), Pick(UNIT, (j,))
            learns = isinstance(self.phase, Learn) and j == self.tried
            yield replace(
                self._grid(place, self.now),
                index=np.s_[:, j],
                pick=None if learns else pick,
                focus=j == self.tried,
                faint=j in self.reset or (j == self.model.count and j != self.tried),
                origin=_OVERLAP.fitted(self.shape) if learns else None,
            )
            if isinstance(self.phase, Choose):
                T = Quantity(partial(indexed, "T"), self.phase.T, part=UNIT)
                yield Label(
                    place.bottom(13), [indexed("T", j), " "], ink="text", quantity=T, index=(j,), focus=j == self.tried
                )
            elif j in self.reset:
                yield Label(
                    place.bottom(13), tr("{unit}: reset", unit=names[j]), ink="negative", bold=True, width=72, pick=pick
                )
            else:
                yield Label(place.bottom(13), names[j], ink="text", width=72, pick=pick)
