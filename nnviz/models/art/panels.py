"""The panels of ART, and the names and templates that they share with its diagram."""

from dataclasses import replace
from functools import partial

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.edits import Act, SetOption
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
    Shade,
    Stack,
    Tiles,
)
from nnviz.core.markup import Index, Symbol
from nnviz.core.notation import Notation
from nnviz.core.picks import UNIT, WEIGHTS, Pick
from nnviz.core.scene import Arrow, Grid, Item, Label, Plate, Rect, Scene
from nnviz.core.text import tr
from nnviz.models.art.rule import ART, NONE, Choose
from nnviz.parts.one_layer.presenter import OneLayerPresenter, numbered, weight_symbol
from nnviz.parts.panels import prototypes
from nnviz.parts.panels.plane import Plane, describe_rows
from nnviz.parts.panels.samples import sample_note

_MOST_TRIED = 12
_MOST_CARDS, _MOST_MEMBERS = 16, 60
_SWEEP_ROWS, _SWEEP_EPOCHS = 120, 3


def pattern_names(model: ART) -> list[str]:
    names = [feature.name for feature in model.data.features]
    return names + [f"1 − {name}" for name in names] if model.fuzzy else names


def unit_names(model: ART) -> list[str]:
    return [*numbered(model.count), tr("unused")][: len(model.weights)]


def template_symbol(notation: Notation, i: Index, j: Index) -> Symbol:
    """Return the symbol of an ART1 template's weight, which runs from unit j down to input i."""
    return weight_symbol(notation, j, i, "t")


def templates(presenter: OneLayerPresenter[ART]) -> Quantity:
    """Return the templates as inputs × units."""
    symbol = partial(weight_symbol if presenter.model.fuzzy else template_symbol, presenter.notation)
    return Quantity(symbol, presenter.model.weights.T.copy(), part=WEIGHTS)


def template_images(model: ART) -> Array:
    """Return the templates as images. A fuzzy one is drawn by the middle of its box."""
    assert model.data.image
    values = np.mean(_corners(model), axis=0) if model.fuzzy else model.weights.copy()
    return values.reshape(-1, *model.data.image)


def _corners(model: ART) -> tuple[Array, Array]:
    """Return the lowest and the highest corner of each fuzzy template's box."""
    low, complements = np.hsplit(model.weights, 2)
    return low, 1 - complements


def template_table(presenter: OneLayerPresenter[ART]) -> Figure:
    """Draw the templates as a matrix, or as images."""
    model, names, scale = presenter.model, unit_names(presenter.model), Scale.upward(1)
    if not presenter.data.image:
        return Matrix(templates(presenter), scale, tr("Input"), tr("category"), pattern_names(model), names)
    if not model.count:
        note = tr("An unused unit is all ones, so it matches anything.")
    elif model.fuzzy:
        note = tr("The middle of each category's box.")
    else:
        note = tr("What all the patterns of a category have in common.")
    return Tiles(template_images(model), scale, captions=names, part=UNIT, focus=presenter.winner, note=note)


def members(presenter: OneLayerPresenter[ART]) -> Figure:
    """Draw a card for each category, with its template and the images that it has taken."""
    model, shape, scale = presenter.model, presenter.data.image, Scale.upward(1)
    assert shape
    if not model.count:
        return template_table(presenter)
    rows = presenter.cached("member rows", lambda: presenter.sample.train.thinned(_MOST_MEMBERS))
    placed, count = model.placed_for(rows), min(model.count, _MOST_CARDS)
    images = Quantity(lambda *_: Symbol("I"), rows.inputs.astype(float))
    learnt = Quantity(lambda *_: Symbol("w" if model.fuzzy else "t"), template_images(model))
    columns = 1 if count <= 5 else 2
    layout = max(-(-count // columns), 3), columns
    items: list[Item] = []
    for unit in range(count):
        card, taken = Rect(0, 0, 484, 350).cell(layout, *divmod(unit, columns)).grown(-2), placed == unit
        side, pick = min(card.height - 10, 80), Pick(UNIT, (unit,))
        template = Rect.around(card.left(-26 - side / 2), side).fitted(shape)
        items += [
            Plate(card, ink="muted", filled=False, focus=unit == presenter.winner, pick=pick),
            Label(card.left(-13), str(unit + 1), size=14, ink="text", bold=True),
            Grid(template, scale=scale, numbers=False, quantity=learnt, index=(unit,), pick=pick),
        ]
        room = Rect(card.x + side + 40, card.y + 4, card.width - side - 44, card.height - 8)
        items.append(Arrow(((room.x - 7, room.y), (room.x - 7, room.y + room.height)), width=1, heads=0))
        places = _places(room, int(taken.sum()), 0.8 * side)
        for place, row in zip(places, np.flatnonzero(taken).tolist(), strict=True):
            items.append(
                Grid(place.fitted(shape), scale=scale, shape=shape, numbers=False, quantity=images, index=(row,))
            )
    notes = [tr("Each template, and the patterns that its category has taken."), sample_note(rows, model.data.train)]
    if count < model.count:
        notes.append(tr("The first {count} of {total} categories.", count=count, total=model.count))
    return Scene(items, (484, 350), legend={}, note=" ".join(filter(None, notes)))


def _places(room: Rect, count: int, largest: float) -> list[Rect]:
    """Return squares for so many images, in as many lines as make them largest."""
    if not count:
        return []
    pitches = {
        across: min(room.width / across, room.height / -(-count // across), largest) for across in range(count, 0, -1)
    }
    across = max(pitches, key=pitches.__getitem__)
    pitch, down = pitches[across], -(-count // across)
    block = Rect(room.x, room.centre[1] - down * pitch / 2, across * pitch, down * pitch)
    return [block.cell((down, across), *divmod(k, across)).grown(-0.09 * pitch) for k in range(count)]


def boxes(presenter: OneLayerPresenter[ART]) -> Figure:
    """Plot each fuzzy category's box among the rows."""
    model, plane, names = presenter.model, Plane(presenter), numbered(presenter.model.count)
    low, high = (plane.project(corner[: model.count]) for corner in _corners(model))
    marks: list[Mark] = list(prototypes.coloured_by(plane, model.winners, ()))
    if plane.key[1] >= 0:  # the axes are two of the inputs
        for unit, (left, bottom, right, top) in enumerate(np.hstack([low, high])):
            outline = np.array([[left, left, right, right, left], [bottom, top, top, bottom, bottom]]).T
            if model.count <= 20:
                marks.append(Shade(outline, ink=unit))
            marks.append(Path(outline, ink=unit, style="solid" if model.count <= 20 else "thin"))
        places = np.column_stack([low[:, 0], high[:, 1]])  # at a corner, where a number hides fewest rows
        note = tr("Each category is a box. Vigilance limits its width plus height.")
    else:
        places = (low + high) / 2
        note = tr("Numbers mark the categories. Choose two inputs to see their boxes.")
    if names:
        marks.append(
            Points(
                places, classes=np.arange(model.count), sizes=18 if model.count <= 20 else 10, labels=names, part=UNIT
            )
        )
    return plane.plot(*marks, note=note, widens=True)


def search(presenter: OneLayerPresenter[ART]) -> Figure:
    """Draw each unit's match against the vigilance, in the order in which they are tried."""
    rho, up = presenter.model.settings["vigilance"], Axis(tr("match"), (0, 1.05))
    if not (choose := presenter.passed(Choose)):
        return Plot(Axis(tr("units, in order of choice"), (0, 1)), up, (), note=tr("Step on to the Choose phase."))
    matches = choose.m[choose.order]
    passed = matches >= rho
    places = np.arange(min(len(matches), max(passed.argmax() + 1, _MOST_TRIED)))
    failed, fit = places[~passed[places]], places[passed[places]]
    names = [str(unit + 1) if unit < presenter.before["count"] else tr("unused") for unit in choose.order[places]]
    marks = (
        Bars(failed, np.maximum(matches[failed], 0), name=tr("fails"), ink="negative"),
        Bars(fit, matches[fit], name=tr("passes"), ink="positive"),
        Path(np.array([[-0.5, rho], [len(places) - 0.5, rho]]), name="ρ", ink="text", style="dashed"),
    )
    across = Axis(tr("units, in order of choice"), ticks=names)
    return Plot(across, up, marks, note=tr("The first from the left to reach the line resonates."))


def _sweep(model: ART) -> Array:
    """Run the rule afresh at each vigilance, and return pairs of that and the number of categories."""
    data = replace(model.data, train=model.data.train.thinned(_SWEEP_ROWS), shuffle=False)
    found = []
    for rho in np.arange(21) / 20:
        trial = ART(data, {**model.settings, "vigilance": rho}, np.random.default_rng(0))
        for number in range(_SWEEP_EPOCHS * len(data.train)):
            list(trial.step(number))
            if trial.verdict():
                break
        found.append((rho, trial.count))
    return np.array(found)


def vigilance(presenter: OneLayerPresenter[ART]) -> Figure:
    """Plot the number of categories against the vigilance."""
    model = presenter.model
    curve = presenter.cached("sweep", partial(_sweep, model))
    now = Points(np.array([[model.settings["vigilance"], model.count]]), name=tr("this run"), style="ring")
    note = tr(
        "Fresh runs on {count} rows in table order, for up to {epochs} epochs.",
        count=min(len(model.inputs), _SWEEP_ROWS),
        epochs=_SWEEP_EPOCHS,
    )
    marks = Path(curve), Points(curve, ink="accent", style="small"), now
    return Plot(Axis(tr("Vigilance ρ"), (-0.03, 1.03)), Axis(tr("Categories made")), marks, note=note)


def recall(presenter: OneLayerPresenter[ART]) -> Figure:
    """Plot the category that each row calls up now, and whether that is the one that took it."""
    model = presenter.model
    rows = presenter.cached("recall rows", lambda: presenter.sample.train.thinned(200))
    now, then = model.winners(rows.inputs), model.placed_for(rows)
    xy, learnt = np.column_stack([rows.numbers, now + 1]), then != NONE

    def points(which: Array) -> Points:
        return Points(xy[which], describe=describe_rows(model.data, rows.take(which)))

    marks = (
        replace(points(learnt & (now == then)), name=tr("recalled"), ink="positive", style="small"),
        replace(points(learnt & (now != then)), name=tr("moved"), ink="negative", style="solid"),
        replace(points(~learnt), name=tr("not learnt"), ink="muted", style="hollow"),
    )
    ticks = ["–", *numbered(model.count)] if model.count <= 10 else ()
    note = tr("The category that each row would call up now.") + " " + sample_note(rows, model.data.train)
    return Plot(Axis(tr("row")), Axis(tr("category"), (-0.5, model.count + 0.5), ticks=ticks), marks, note=note.strip())


def drawing_pad(presenter: OneLayerPresenter[ART]) -> Figure:
    """Offer a pad to draw on, beside the template that the drawing calls up."""
    model, shape = presenter.model, presenter.data.image
    assert shape
    drawn = presenter.view.options.get("drawing", ())
    ink = np.clip(drawn, 0, 1).astype(float) if np.shape(drawn) == shape else np.zeros(shape)
    unit = int(model.winners(ink.reshape(1, -1))[0])
    if unit == NONE:
        title, template = tr("No category matches"), np.zeros(shape)
    else:
        title, template = tr("Category {number}", number=unit + 1), template_images(model)[unit]
    return Stack(
        (
            (tr("Draw here"), Tiles(ink[None], Scale.upward(1), on_draw=partial(SetOption, "drawing"))),
            (title, Tiles(template[None], Scale.upward(1))),
        ),
        buttons=(
            Button(tr("Present it"), Act("present", ink.ravel().tolist()), tr("The next step takes this pattern.")),
            Button(tr("Clear"), SetOption("drawing", ())),
        ),
    )
