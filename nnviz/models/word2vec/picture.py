"""One example as a picture: its sentence, its row of the table, and the words that it is compared with."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.figures import Ink, Network, Quantity, RichText, Scale
from nnviz.core.markup import Name, Symbol
from nnviz.core.picks import HIDDEN, OUTPUT, Part, Pick
from nnviz.core.presenter import Presenter
from nnviz.core.scene import Arrow, Gauge, Grid, Item, Label, Plate, Rect, Scene
from nnviz.core.text import tr
from nnviz.models.word2vec.rule import Error, Negatives, Project, Score, Update, Window, Word2Vec

SOURCE = Part("source")
_WORDS, _ROWS, _OUTPUTS = 11, 7, 6  # in view: of the sentence, of the table, and of the outputs
_TABLE, _H, _COMPARED = Rect(70, 104, 104, 196), Rect(204, 190, 104, 24), Rect(412, 104, 96, 196)
SIZE = 668, 304


class Chosen(NamedTuple):
    """The source j, component i and output k that the formulas are about."""

    j: int
    i: int
    k: int


def sentence_items(presenter: Presenter[Word2Vec]) -> Iterator[Item]:
    """Yield the words round the example, with the window on them."""
    corpus, examples, member = presenter.model.corpus, presenter.earlier(Window).examples, presenter.member
    centre = target = presenter.model.passage(presenter.step)[0]
    sources, used = [], set[int]()
    if len(examples.targets):
        centre, target = int(examples.centres[member]), int(examples.target_places[member])
        sources = examples.source_places[member, examples.used[member]].tolist()
        used = {*sources, *examples.target_places[examples.centres == centre].tolist()}
    middle = (centre + target) // 2 if abs(centre - target) < _WORDS else centre
    first = max(middle - _WORDS // 2 + int(centre + target) % 2, 0)
    near = range(first, min(first + _WORDS, len(presenter.data.train)))
    places = [place for place in near if corpus.sentences[place] == corpus.sentences[centre]]
    width = min(650 / len(places), 104)
    strip = Rect.around((SIZE[0] / 2, 26), width * len(places), 36)
    inside = [column for column, place in enumerate(places) if abs(place - centre) <= corpus.reach]
    window, grid = strip.cell((1, len(places)), 0, inside[0], columns=len(inside)).grown(4), (1, len(places))
    yield Plate(window, ink="muted", filled=False, focus=isinstance(presenter.phase, Window), key="window")
    for column, place in enumerate(places):
        rect, word = strip.cell(grid, 0, column).grown(-2), presenter.data.words[corpus.codes[place]]
        ink: Ink = "accent" if place in sources else "text"
        pick, role = None, ""
        if place in sources:
            pick, role = Pick(SOURCE, (sources.index(place),)), tr("input")
        elif used and place == target:
            pick, role = Pick(OUTPUT, (0,)), tr("true word")
        if pick:
            yield Plate(rect, ink=ink, pick=pick)
            yield Label(rect.bottom(17), role, ink=ink, width=width)
        yield Label(
            rect.centre, word, size=18, ink=ink, bold=bool(pick), faint=place not in used, pick=pick, width=width - 10
        )


class ExamplePicture:
    """Lays out the numbers of the example's wiring diagram, with a row for each word."""

    def __init__(self, presenter: Presenter[Word2Vec], diagram: Network, sources: Array, chosen: Chosen) -> None:
        self.presenter, self.phase, self.sources, self.chosen = presenter, presenter.phase, sources, chosen
        (_, self.hidden, self.outputs), (self.into, self.out) = diagram.groups, diagram.links
        self.rows = self._rows()
        self.learning = isinstance(self.phase, Update) and presenter.model.rate(presenter.step) > 0
        self.scale = Scale.signed(np.vstack([presenter.model.inputs[self.rows], self.out.weights.values.T]))

    def scene(self) -> Scene:
        """Return the scene."""
        items = [*sentence_items(self.presenter), *self._table(), *self._hidden(), *self._compared()]
        return Scene(items, SIZE, legend={tr("Vectors"): self.scale})

    def _rows(self) -> list[int]:
        """Return the words in view: the sources, and then those that lie nearest in the table."""
        own = int(self.sources[self.chosen.j])
        near = sorted(
            range(max(own - _ROWS, 0), min(own + _ROWS, len(self.presenter.model.inputs))),
            key=lambda word: abs(word - own),
        )
        return sorted(list(dict.fromkeys([own, *self.sources.tolist(), *near]))[:_ROWS])

    def _source(self, j: int, rect: Rect) -> Iterator[Item]:
        """Yield the lit row of a source."""
        word, focus = self.presenter.model.corpus.words[self.sources[j]], self.into.focus
        whole = Rect(2, rect.y - 2, rect.x + rect.width + 1, rect.height + 4)
        yield Plate(whole, ink="accent", pick=Pick(SOURCE, (j,)))
        yield Label(rect.left(5), word, size=14, ink="accent", bold=True, align=1, width=60, pick=Pick(SOURCE, (j,)))
        marked = (focus[1],) if focus and focus[0] == j else ()
        yield self._vector(rect, self.into.weights, index=(j,), marked=marked)

    def _table(self) -> Iterator[Item]:
        model, sources = self.presenter.model, self.sources.tolist()
        yield Label((90, 91), tr("table of word vectors"), size=14, width=176)
        for place, word in enumerate(self.rows):
            rect, name = _TABLE.cell((_ROWS, 1), place, 0).grown(-3), model.corpus.words[word]
            if word in sources:
                j = self.chosen.j if word == sources[self.chosen.j] else sources.index(word)
                yield from self._source(j, rect)
                ends, active = (rect.right(6), _H.left(3)), isinstance(self.phase, Project) or self.learning
                yield Arrow(ends[::-1] if self.learning else ends, focus=active, flow=active)
                continue
            row = Quantity(partial(_component, name), model.inputs[word].copy())
            yield Label(rect.left(5), name, align=1, width=60)
            yield self._vector(rect, row, faint=True)

    def _hidden(self) -> Iterator[Item]:
        looking, own = isinstance(self.phase, Project), self.rows.index(self.sources[self.chosen.j])
        title: RichText = [f"{tr('mean')} ", Symbol("h")] if len(self.sources) > 1 else Symbol("h")
        yield Label(_H.top(14), title, size=16, ink="text", focus=looking, key="title")
        yield self._vector(
            _H,
            self.hidden.value,
            marked=(self.chosen.i,) if looking else (),
            origin=_TABLE.cell((_ROWS, 1), own, 0) if looking else None,
            pick=None if self.hidden.value else Pick(HIDDEN, (0,)),
            key="h",
        )

    def _compared(self) -> Iterator[Item]:
        """Yield the true word and the negatives, each with its output vector and what the phase finds for it."""
        outputs, phase, k = self.outputs, self.phase, self.chosen.k
        if isinstance(phase, Negatives):
            k = k or 1
        title = tr("true word, and negatives") if outputs.size > 1 else tr("true word")
        full = self.presenter.model.full
        if full:
            title = tr("true word, and the others")
        yield Label((428, 91), title, size=14, width=180)
        if not self.learning:
            question = (
                tr("the centre word?") if self.presenter.model.settings["method"] == "cbow" else tr("a neighbour?")
            )
            heading: RichText = [f"{tr('error')} ", Symbol("e")] if outputs.notes else question
            if full and not outputs.notes:
                heading = tr("probability")
            yield Label((592, 91), heading, size=14, width=140)
        first, weight = k // _OUTPUTS * _OUTPUTS, self.out.focus
        for unit in range(first, min(first + _OUTPUTS, outputs.size)):
            rect = _COMPARED.cell((_OUTPUTS, 1), unit - first, 0).grown(-5)
            drawn, scoring = isinstance(phase, Negatives) and unit > 0, isinstance(phase, Score)
            yield Label(
                rect.left(5),
                outputs.names[unit],
                size=15,
                ink="muted" if unit else "text",
                bold=not unit,
                align=1,
                width=66,
                pick=Pick(OUTPUT, (unit,)),
                focus=drawn and unit == k,
                origin=_TABLE.centre if drawn else None,
            )
            marked = (weight[0],) if weight and weight[1] == unit else ()
            yield self._vector(rect, self.out.weights, index=np.s_[:, unit], marked=marked)
            ends = (_H.right(3)[0], _H.y + 2 + 4 * (unit - first)), (342, rect.centre[1])
            yield Arrow(
                ends[::-1] if self.learning and not unit else ends,
                ink=("negative" if unit else "positive") if self.learning else "muted",
                width=2,
                focus=scoring and unit == k,
                flow=scoring or self.learning,
                faint=not self.hidden.value,
                key=("link", unit, self.learning),
            )
            yield from self._outcome(Rect(520, rect.centre[1] - 9, 100, 18), unit, unit == k)

    def _outcome(self, bar: Rect, unit: int, chosen: bool) -> Iterator[Item]:
        """Yield how likely a word seems, then how far that is from its target, and then which way it is moved."""
        outputs, pick, scoring = self.outputs, Pick(OUTPUT, (unit,)), isinstance(self.phase, Score)
        if self.learning:
            text = tr("pushed from h") if unit else tr("pulled to h")
            ink: Ink = "negative" if unit else "positive"
            yield Label(bar.left(), text, ink=ink, pill=True, align=0, width=124, pick=pick)
            return
        gauge = Gauge(bar, quantity=outputs.value, index=(unit,), pick=pick, key=("y", unit))
        if not (outputs.notes and outputs.value):
            yield replace(gauge, start=0 if scoring else None, focus=scoring and chosen)
            return
        y, target, errors = bar.centre[1], float(unit == 0), outputs.notes[0]
        way = [(bar.x + bar.width * float(value), y) for value in (outputs.value.values[unit], target)]
        yield replace(gauge, number=False, mark=target, faint=True)
        yield Arrow(way, quantity=errors, index=(unit,), width=3.5)
        focus = chosen and isinstance(self.phase, Error)
        yield Label(bar.right(6), quantity=errors, index=(unit,), ink="text", align=0, focus=focus)

    def _vector(self, rect: Rect, quantity: Quantity | None, **options: Any) -> Grid:
        return Grid(rect, quantity=quantity, scale=self.scale, numbers=False, **options)


def _component(word: str, i: int) -> Symbol:
    return Name(f"{word} {i + 1}")
