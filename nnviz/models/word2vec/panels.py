"""Pictures of the word vectors."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.figures import (
    Annotation,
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
    Vector,
)
from nnviz.core.markup import Name
from nnviz.core.numbers import one_figure, show
from nnviz.core.picks import Part
from nnviz.core.presenter import Presenter
from nnviz.core.text import Phrase, tr
from nnviz.maths.embedding import steady_plane, unit_rows
from nnviz.models.word2vec.rule import Word2Vec
from nnviz.parts.panels.samples import padded_span

WORD, CELL = Part("word"), Part("cell")
_ON_MAP, _IN_MENU = 100, 1000
_ONE_SPOT = 0.05  # on the map, which is about 2 across, words this near their middle hide each other
_ANALOGIES = (("king", "man", "woman"), ("she", "her", "his"), ("国王", "男人", "女人"), ("父亲", "他", "她"))
# The ink of a, b, c and the answer, and how many pixels below its point each is named.
_ANALOGY_NAMES: tuple[tuple[Ink, int], ...] = (("text", -24), ("text", 24), ("text", 24), ("accent", -30))
_TOPICS = {
    Phrase("people"): "king queen prince princess man woman boy girl father mother",
    Phrase("animals"): "dog puppy cat kitten cow calf sheep lamb",
    Phrase("places"): "france paris china beijing italy rome japan tokyo",
}


def _topics(presenter: Presenter[Word2Vec]) -> dict[int, int]:
    """Return the topic of each word that has one. Only the made-up texts have topics."""
    if presenter.data.name not in ("sentences", "kingdom"):
        return {}
    topics = {word: topic for topic, words in enumerate(_TOPICS.values()) for word in words.split()}
    return {number: topics[word] for number, word in enumerate(presenter.model.corpus.words) if word in topics}


def _page(presenter: Presenter[Word2Vec]) -> tuple[Chooser, list[int]]:
    """Return the menu of the map's pages, and the words on the chosen one."""
    count, topics = len(presenter.model.corpus.words), _topics(presenter)
    starts = range(0, min(count, 50 * _ON_MAP), _ON_MAP)
    options: dict[int | str, str] = {"topics": tr("Three topics")} if len(topics) > 2 else {}
    options |= {k: tr("Commonest {first}–{last}", first=k + 1, last=min(k + _ON_MAP, count)) for k in starts}
    chooser = presenter.chooser("words", tr("Words"), options)
    if chooser.current == "topics":
        return chooser, list(topics)
    return chooser, list(range(chooser.current, min(chooser.current + _ON_MAP, count)))


def _menu(presenter: Presenter[Word2Vec], key: str, label: str, default: int) -> Chooser:
    words = presenter.model.corpus.words
    options = presenter.cached("menu", lambda: dict(sorted(enumerate(words[:_IN_MENU]), key=lambda entry: entry[1])))
    chosen = presenter.view.options.get(key)
    current = chosen if chosen in options else _preset(presenter, key, default)
    return Chooser(key, label, options if current in options else options | {current: words[current]}, current)


def _preset(presenter: Presenter[Word2Vec], key: str, otherwise: int) -> int:
    """Return the word that a lesson has spelt out for a menu, if it has."""
    word, words = presenter.view.options.get(key), presenter.model.corpus.words
    return words.index(word) if isinstance(word, str) and word in words else otherwise


def _first_analogy(presenter: Presenter[Word2Vec]) -> list[int]:
    """Return the words of an analogy to begin with."""
    words = presenter.model.corpus.words

    def find() -> list[int]:
        known = next((trio for trio in _ANALOGIES if set(trio) <= set(words)), None)
        return [words.index(word) for word in known] if known else [k % len(words) for k in range(3)]

    return presenter.cached("famous", find)


def _clicked(presenter: Presenter[Word2Vec]) -> int | None:
    page = _page(presenter)[1]
    return page[presenter.picked(WORD, len(page))[0]] if presenter.latest(WORD) else None


def _group_titles(xy: Array, classes: Array, names: Sequence[str]) -> Iterator[Mark]:
    """Yield the name of each topic whose words have gathered, just above or below them, towards the map's middle."""
    topics = np.unique(classes)
    middles = np.array([xy[classes == topic].mean(0) for topic in topics])
    nearest = topics[np.linalg.norm(xy[:, None] - middles, axis=2).argmin(1)]
    for topic, middle in zip(topics.tolist(), middles, strict=True):
        # A topic has gathered when the words that are nearest to its middle are its own, and all of them.
        if np.array_equal(nearest == topic, classes == topic):
            own, name = xy[classes == topic], names[topic]
            if np.linalg.norm(own - middle, axis=1).max() < _ONE_SPOT:
                name = tr("{topic}: {count} words in one spot", topic=name, count=len(own))
            edge, down = (own[:, 1].min(), 36) if middle[1] > 0 else (own[:, 1].max(), -36)
            yield Annotation(np.array([middle[0], edge]), name, ink=topic, size=13, pill=True, offset=(0, down))


def word_map(presenter: Presenter[Word2Vec], sources: list[int]) -> Figure:
    """Draw the words on a plane, with a ring round the clicked word or else the example's sources."""
    corpus, (chooser, page) = presenter.model.corpus, _page(presenter)
    xy, counts = steady_plane(presenter.model.directions(page)), corpus.counts[page]
    names, note = [corpus.words[word] for word in page], tr("Training brings words that are used alike close together.")
    words = Points(
        xy, ink="accent", style="small", labels=names, part=WORD,
        describe=lambda k: tr("“{word}”, used {count} times", word=names[k], count=counts[k]),
    )  # fmt: skip
    titles: list[Mark] = []
    if chooser.current == "topics":
        classes = np.array(list(_topics(presenter).values()))
        words = replace(words, style="solid", classes=classes, class_names=[tr(topic) for topic in _TOPICS])
        titles += _group_titles(xy, classes, words.class_names)
        note = tr("The network is never told these topics.")
    clicked = _clicked(presenter)
    ringed = sources if clicked is None else [clicked]
    return Plot(
        Axis("", padded_span(xy[:, 0], 0.1)),
        Axis("", padded_span(xy[:, 1], 0.1)),
        (words, Points(xy[[page.index(word) for word in ringed if word in page]], style="ring"), *titles),
        note=note,
        choosers=(chooser,) if len(chooser.options) > 1 else (),
    )


def neighbours(presenter: Presenter[Word2Vec]) -> Figure:
    """Draw a table of the words nearest to one."""
    clicked, model = _clicked(presenter), presenter.model
    # The menu is keyed by the last click on the map, so that whichever was used last decides.
    first = _preset(presenter, "near", _first_analogy(presenter)[0]) if clicked is None else clicked
    chooser = _menu(presenter, f"near {clicked}", tr("Near"), first)
    found, cosines = model.closest(model.directions(), chooser.current, chooser.current, chooser.current, 8)
    rows = [(model.corpus.words[word], show(cosine, 2)) for word, cosine in zip(found, cosines, strict=True)]
    heading = tr("nearest to “{word}”", word=model.corpus.words[chooser.current])
    return Sheet((heading, tr("cosine")), rows, choosers=(chooser,))


def analogy(presenter: Presenter[Word2Vec]) -> Figure:
    """Draw an analogy on the plane through its three words, where a − b + c is a parallelogram's fourth corner."""
    labels = {"a": "", "b": "−", "c": "+"}
    menus = tuple(
        _menu(presenter, key, label, word)
        for (key, label), word in zip(labels.items(), _first_analogy(presenter), strict=True)
    )
    a, b, c = (menu.current for menu in menus)
    directions, words = presenter.model.directions(), presenter.model.corpus.words
    found, cosines = presenter.model.closest(directions, a, b, c, 3)
    shown = [a, b, c, *found.tolist()]
    offsets = directions[shown] - directions[b]
    axes, triangle = np.linalg.qr(offsets[[2, 0]].T)
    xy = offsets @ (axes * np.where(np.diag(triangle) < 0, -1, 1))
    xy = np.pad(xy, ((0, 0), (0, 2 - xy.shape[1])))
    corner, names = xy[0] + xy[2], [words[word] for word in shown]
    named = xy[:4].copy()
    if len(named) > 3 and np.linalg.norm(xy[3] - corner) < 0.3 * np.abs(corner).max():  # its name must clear the ring
        named[3, 1] = max(xy[3, 1], corner[1])
    marks: tuple[Mark, ...] = (
        Vector(xy[[1, 0]], ink="accent", width=4),
        Vector(np.array([xy[2], corner]), ink="accent", width=4),
        Path(np.array([xy[1], xy[2], xy[0], corner]), join="pairs", ink="muted", style="dashed"),
        Points(corner[None], style="ring"),
        Points(xy[4:], labels=names[4:], ink="muted"),
        Points(xy[:4], describe=names.__getitem__),
        *(
            Annotation(point, name, ink=ink, size=17, pill=True, offset=(0, down))
            for point, name, (ink, down) in zip(named, names, _ANALOGY_NAMES, strict=False)
        ),
    )
    every = np.vstack([xy, corner])
    ranked = ", ".join(f"{word} {show(cosine, 2)}" for word, cosine in zip(names[3:], cosines, strict=True))
    x, y = (Axis("", padded_span(values, 0.3)) for values in every.T)
    return Plot(x, y, marks, choosers=menus, note=f"≈ {ranked}" if ranked else "")


def pull_and_push(vectors: Array, names: list[str], changes: Array | None, others: str) -> Plot:
    """Draw h, the true word and the negatives on the plane of the first two. A word's score is |h| times its x."""
    h, true = vectors[:2]
    along = unit_rows(h)
    plane = np.column_stack([along, unit_rows(true - (true @ along) * along)])
    xy = vectors @ plane
    marks: list[Mark] = [Path(np.array([[0, 0], xy[0]]), ink="muted", style="dashed")]
    ends, note = xy, ""
    if changes is not None:
        moves = changes @ plane
        if longest := np.abs(moves).max():
            times = one_figure(0.3 * np.abs(xy).max() / longest)
            ends, note = xy + times * moves, tr("Arrows are this example's changes, × {times}.", times=show(times, 2))
    parts: tuple[tuple[slice, Ink, str], ...] = (
        (slice(1), "accent", tr("input")),
        (slice(1, 2), "text", tr("true word")),
        (slice(2, None), "muted", others),
    )
    for part, ink, name in parts[: len(xy)]:
        if note:
            marks.append(Path(np.stack([xy[part], ends[part]], 1).reshape(-1, 2), join="arrows", ink=ink))
        marks.append(Points(xy[part], labels=names[part], ink=ink, name=name))
    x, y = (padded_span(values, 0.15) for values in np.vstack([xy, ends, [0, 0]]).T)
    return Plot(Axis(tr("along h"), x), Axis("", y), tuple(marks), note=note)


def vector_table(presenter: Presenter[Word2Vec]) -> Figure:
    """Draw the commonest words' input or output vectors."""
    options = {"input_vectors": tr("Input"), "output_vectors": tr("Output")}
    chooser = presenter.chooser("vectors", tr("Vectors"), options)
    values, names = presenter.model.parameters[chooser.current][:_ON_MAP].copy(), presenter.model.corpus.words[:_ON_MAP]
    cells = Quantity(lambda word, i: Name(f"{names[word]} {i + 1}"), values, part=CELL, parameter=chooser.current)
    return Matrix(cells, Scale.signed(values), tr("word"), tr("Dimensions"), row_names=names, choosers=(chooser,))
