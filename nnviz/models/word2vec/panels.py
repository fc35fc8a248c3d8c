"""Pictures of the word vectors."""

from dataclasses import replace

import numpy as np

from nnviz.core.figures import (
    Axis,
    Chooser,
    Figure,
    Ink,
    Mark,
    Matrix,
    Path,
    Plot,
    Points,
    Quantity,
    Scale,
    Sheet,
    Stack,
)
from nnviz.core.markup import Name
from nnviz.core.numbers import one_figure, show
from nnviz.core.presenter import Presenter
from nnviz.core.text import tr
from nnviz.maths.embedding import steady_plane, unit_rows
from nnviz.models.word2vec.rule import Word2Vec
from nnviz.models.word2vec.working import Working
from nnviz.parts.panels.samples import padded_span

Look = Presenter[Word2Vec]
_ON_MAP, _IN_MENU = 100, 1000
_FAMOUS = (("king", "man", "woman"), ("she", "her", "his"), ("国王", "男人", "女人"), ("父亲", "他", "她"))


def _page(look: Look) -> tuple[Chooser, range]:
    count = len(look.model.corpus.words)
    starts = range(0, min(count, 50 * _ON_MAP), _ON_MAP)
    chooser = look.chooser("words", tr("Commonest"), {k: f"{k + 1}–{min(k + _ON_MAP, count)}" for k in starts})
    return chooser, range(chooser.current, min(chooser.current + _ON_MAP, count))


def _menu(look: Look, key: str, label: str, default: int) -> Chooser:
    words = look.model.corpus.words
    options = look.cached("menu", lambda: dict(sorted(enumerate(words[:_IN_MENU]), key=lambda entry: entry[1])))
    return look.chooser(key, label, options if default in options else options | {default: words[default]}, default)


def _famous(look: Look) -> list[int]:
    """An analogy to begin with."""
    words = look.model.corpus.words

    def find() -> list[int]:
        known = next((trio for trio in _FAMOUS if set(trio) <= set(words)), None)
        return [words.index(word) for word in known] if known else [k % len(words) for k in range(3)]

    return look.cached("famous", find)


def _clicked(look: Look) -> int | None:
    page = _page(look)[1]
    return page[look.picked("word", len(page))[0]] if look.latest("word") else None


def word_map(look: Look, working: Working | None) -> Figure:
    corpus, (chooser, page) = look.model.corpus, _page(look)
    directions = look.model.directions(slice(page.start, page.stop))
    xy, names, counts = steady_plane(directions), corpus.words[page.start : page.stop], corpus.counts[page]
    marks: list[Mark] = [
        Points(
            xy, ink="accent", style="small", labels=names, part="word",
            describe=lambda k: tr("“{word}”, used {count} times", word=names[k], count=counts[k]),
        )
    ]  # fmt: skip
    clicked = _clicked(look)
    ringed = [clicked] if clicked is not None else working.sources.tolist() if working else []
    marks.append(Points(xy[[word - page.start for word in ringed if word in page]], style="ring"))
    return Plot(
        Axis("", padded_span(xy[:, 0], 0.1)),
        Axis("", padded_span(xy[:, 1], 0.1)),
        tuple(marks),
        note=tr("Training brings words that are used alike close together."),
        choosers=(chooser,) if len(chooser.options) > 1 else (),
    )


def _ranking(look: Look, a: int, b: int, c: int, count: int) -> Sheet:
    found, cosines = look.model.closest(look.model.directions(), a, b, c, count)
    words = look.model.corpus.words
    return Sheet((tr("word"), tr("cosine")), [(words[w], show(v, 2)) for w, v in zip(found, cosines, strict=True)])


def neighbours(look: Look) -> Figure:
    """The menu is keyed by the last click on the map, so that whichever was used last decides."""
    clicked = _clicked(look)
    chooser = _menu(look, f"near {clicked}", tr("Near"), _famous(look)[0] if clicked is None else clicked)
    return replace(_ranking(look, chooser.current, chooser.current, chooser.current, 8), choosers=(chooser,))


def analogy(look: Look) -> Figure:
    """On the plane through the three words, where a − b + c is exactly the parallelogram's fourth corner."""
    labels = {"a": "", "b": "−", "c": "+"}
    menus = tuple(_menu(look, *entry, word) for entry, word in zip(labels.items(), _famous(look), strict=True))
    a, b, c = (menu.current for menu in menus)
    directions, words = look.model.directions(), look.model.corpus.words
    found, cosines = look.model.closest(directions, a, b, c, 3)
    shown = [a, b, c, *found.tolist()]
    offsets = directions[shown] - directions[b]
    axes, triangle = np.linalg.qr(offsets[[2, 0]].T)
    xy = offsets @ (axes * np.where(np.diag(triangle) < 0, -1, 1))
    xy = np.pad(xy, ((0, 0), (0, 2 - xy.shape[1])))
    corner, names = xy[0] + xy[2], [words[word] for word in shown]
    marks = (
        Path(np.array([xy[1], xy[0], xy[2], corner]), join="arrows"),
        Path(np.array([xy[1], xy[2], xy[0], corner]), join="pairs", ink="muted", style="dashed"),
        Points(corner[None], style="ring"),
        Points(xy[:3], labels=names[:3]),
        Points(xy[3:], labels=names[3:], ink="error"),
    )
    every = np.vstack([xy, corner])
    ranked = ", ".join(f"{word} {show(cosine, 2)}" for word, cosine in zip(names[3:], cosines, strict=True))
    spans = (Axis("", padded_span(values, 0.2)) for values in every.T)
    return Plot(next(spans), next(spans), marks, choosers=menus, note=f"≈ {ranked}" if ranked else "")


def pair(working: Working | None, judged: bool) -> Figure:
    """On the plane of h and the true word, with h along the first axis: a word's score is |h| times its x."""
    if working is None:
        return Stack((), note=tr("This step has no example."))
    words, h = working.model.corpus.words, working.v.mean(0)
    along = unit_rows(h)
    plane = np.column_stack([along, unit_rows(working.u[0] - (working.u[0] @ along) * along)])
    xy = np.vstack([h, working.u]) @ plane
    names = ["h" if len(working.sources) > 1 else words[working.sources[0]], *(words[w] for w in working.outputs)]
    marks: list[Mark] = [Path(np.array([[0, 0], xy[0]]), ink="muted", style="dashed")]
    ends, note = xy, ""
    if judged:
        moves = np.vstack(working.asked()) @ plane
        if longest := np.abs(moves).max():
            times = one_figure(0.3 * np.abs(xy).max() / longest)
            ends, note = xy + times * moves, tr("Arrows are this example's changes, × {times}.", times=show(times, 2))
    parts: tuple[tuple[slice, Ink, str], ...] = (
        (slice(1), "accent", tr("input")),
        (slice(1, 2), "error", tr("true word")),
        (slice(2, None), "muted", tr("negatives")),
    )
    for part, ink, name in parts[: len(xy)]:
        if note:
            marks.append(Path(np.stack([xy[part], ends[part]], 1).reshape(-1, 2), join="arrows", ink=ink))
        marks.append(Points(xy[part], labels=names[part], ink=ink, name=name))
    x, y = (padded_span(values, 0.15) for values in np.vstack([xy, ends, [0, 0]]).T)
    return Plot(Axis(tr("along h"), x), Axis("", y), tuple(marks), note=note)


def vectors(look: Look) -> Figure:
    options = {"input_vectors": tr("Input"), "output_vectors": tr("Output")}
    chooser = look.chooser("vectors", tr("Vectors"), options)
    values, names = look.model.parameters[chooser.current][:_ON_MAP].copy(), look.model.corpus.words[:_ON_MAP]
    cells = Quantity(lambda word, i: Name(f"{names[word]} {i + 1}"), values, part="cell", parameter=chooser.current)
    return Matrix(cells, Scale.signed(values), tr("word"), tr("Dimensions"), row_names=names, choosers=(chooser,))
