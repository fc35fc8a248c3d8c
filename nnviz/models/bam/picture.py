"""The two layers on either side of their weights, above the stored pairs."""

from functools import partial

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.edits import Act
from nnviz.core.figures import Figure, Ink, Matrix, Prose, Quantity, Scale
from nnviz.core.markup import Symbol, indexed
from nnviz.core.presenter import Panel
from nnviz.core.scene import Arrow, Grid, Item, Label, Plate, Rect, Scene
from nnviz.core.text import tr
from nnviz.models.bam.presenter import BamPresenter, outcome
from nnviz.models.bam.rule import Bam, Field, Flip, Output, Pair, Store, energy
from nnviz.parts.patterns import damage_button, folded, pattern_grid

_LEFT, _MIDDLE, _RIGHT = Rect(8, 26, 180, 172), Rect(275, 52, 130, 120), Rect(492, 26, 180, 172)
_MOST_PAIRS, _MOST_OVERLAPS = 6, 30


def _shapes(model: Bam) -> tuple[tuple[int, int], tuple[int, int]]:
    return folded(len(model.x), model.data.image), folded(len(model.y))


def _scale(model: Bam, values: Array) -> Scale:
    """Return ink on paper for the states of a picture, and otherwise the colours of the signs."""
    if model.data.image and np.abs(values).min() == np.abs(values).max() == 1:
        return Scale.upward(1, -1)
    return Scale.signed(values) if values.any() else Scale(-1, 0, 1)


def _layer(presenter: BamPresenter, is_y: bool) -> list[Item]:
    """Return a layer's picture: its fields while they are being found, and otherwise its states."""
    model, phase, room = presenter.model, presenter.phase, _RIGHT if is_y else _LEFT
    quantity, title = presenter.layers()[is_y], tr("Layer y") if is_y else tr("Layer x")
    receives, storing = is_y == presenter.forward, presenter.passed(Pair) is not None
    if isinstance(phase, Field) and receives:
        quantity, title = Quantity(lambda k: indexed("h", k), phase.h, part=quantity.part), tr("Local field")
    marked = (
        (presenter.ends[is_y],)
        if isinstance(phase, Store) or (receives and isinstance(phase, Field | Flip | Output))
        else ()
    )
    is_cued = is_y == (not model.linear and model.settings["start"] == "y")
    flips = is_cued and not storing and not (receives and isinstance(phase, Field))
    scale, numbers = _scale(model, quantity.values), quantity.values.size <= 16
    grid = pattern_grid(room, _shapes(model)[is_y], quantity, scale=scale, numbers=numbers, marked=marked, flips=flips)
    return [Label(room.top(14), title, ink="text", bold=True), grid]


def _arrows(presenter: BamPresenter) -> list[Item]:
    phase = presenter.phase
    if presenter.passed(Pair):
        flow = isinstance(phase, Store)
        return [Arrow([(x, 112), (x + way * 72, 112)], ink="accent", flow=flow) for x, way in ((196, 1), (484, -1))]
    arrows: list[Item] = []
    for forward in (True,) if presenter.model.linear else (True, False):
        lit = forward == presenter.forward
        ends = [(196, 36), (484, 36)] if forward else [(484, 188), (196, 188)]
        flow = lit and isinstance(phase, Field | Output)
        arrows.append(Arrow(ends, ink="accent" if lit else "border", width=4, flow=flow))
    return arrows


def _memories(presenter: BamPresenter) -> list[Item]:
    model, pair = presenter.model, presenter.passed(Pair)
    xs = Quantity(lambda k, i: indexed("x", i, sup=f"({k + 1})"), model.pairs.x)
    ys = Quantity(lambda k, j: indexed("y", j, sup=f"({k + 1})"), model.pairs.y)
    count, found = len(model.pairs.x), model.verdict() and not model.linear
    first = max(pair.number - _MOST_PAIRS + 1, 0) if pair else 0
    shown, items = range(first, min(first + _MOST_PAIRS, count)), list[Item]()
    for place, k in enumerate(shown):
        card = Rect.around((340 + 112 * (place - (len(shown) - 1) / 2), 248), 106, 62)
        lit = pair.number == k if pair else bool(found and not model.distances()[k])
        items.append(Plate(card, ink="accent" if lit else None, dashed=k >= model.stored and not lit))
        for side, (quantity, shape) in enumerate(zip((xs, ys), _shapes(model), strict=True)):
            options = {"index": (k,), "numbers": False, "faint": k >= model.stored and not lit, "press": Act("cue", k)}
            room, tip = card.cell((1, 2), 0, side).grown(-4), tr("Click to start from a damaged copy")
            items.append(pattern_grid(room, shape, quantity, scale=_scale(model, quantity.values), tip=tip, **options))
    return items


def layers(presenter: BamPresenter) -> Figure:
    model, w = presenter.model, presenter.weights()
    i, j = presenter.ends
    marked = (i * len(model.y) + j,) if isinstance(presenter.phase, Store) else ()
    scale = Scale.signed(w.values) if w.values.any() else Scale(-1, 0, 1)
    items = [*_layer(presenter, False), *_layer(presenter, True), *_arrows(presenter), *_memories(presenter)]
    items += [Grid(_MIDDLE, quantity=w, scale=scale, marked=marked), Label((416, 66), Symbol("W"), size=16, align=0)]
    if not (model.linear or presenter.passed(Pair)):
        symbol = Symbol("E′" if presenter.passed(Flip) else "E")
        level = Quantity(lambda: symbol, np.array(energy(model.weights, model.x, model.y)))
        items.append(Label((340, 14), [tr("Energy"), " = "], quantity=level, size=15, ink="text", bold=True))
    notes = [outcome(model), "" if model.linear else model.pairs.bits.note()]
    if len(model.pairs.x) > _MOST_PAIRS:
        notes.append(tr("{count} of the {total} pairs are drawn.", count=_MOST_PAIRS, total=len(model.pairs.x)))
    legend: dict[str, Ink] = {tr("below 0"): "negative", tr("above 0"): "positive"}
    if model.data.image and not model.linear:
        legend[tr("a grey pixel is −1")] = "border"
    return Scene(items, note=" ".join(filter(None, notes)), buttons=(damage_button(),), legend=legend)


def overlaps(presenter: BamPresenter) -> Figure:
    """Tabulate the inner products of the stored patterns x, which are what disturbs recall."""
    x = presenter.model.pairs.x[:_MOST_OVERLAPS]
    if not len(x):
        return Prose([(tr("No pair is stored."), "muted")])
    cells, names = Quantity(lambda a, b: indexed("p", a, b), x @ x.T), [str(k + 1) for k in range(len(x))]
    note = tr("Inner products of the patterns x. Those off the diagonal cause cross-talk.")
    return Matrix(cells, Scale.signed(cells.values), tr("pair"), tr("pair"), names, names, note=note)


def weights(presenter: BamPresenter) -> Figure:
    cells, focus = presenter.weights(), presenter.ends if isinstance(presenter.phase, Store) else None
    return Matrix(cells, Scale.signed(cells.values), tr("Layer x"), tr("Layer y"), focus=focus)


class PicturedBam(BamPresenter):
    """The presenter, with these pictures as its panels."""

    def panels(self) -> dict[str, Panel]:
        return {
            "layers": Panel(tr("Two layers"), partial(layers, self)),
            "overlaps": Panel(tr("Overlaps"), partial(overlaps, self)),
            "weights": Panel(tr("Weights"), partial(weights, self)),
        }
