"""The map, the grid of units and the energy of a Hopfield–Tank network."""

from functools import partial

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.edits import Act
from nnviz.core.figures import Axis, Bars, Button, Figure, Mark, Matrix, Path, Plot, Points, Quantity, Scale
from nnviz.core.markup import indexed
from nnviz.core.picks import UNIT, Part
from nnviz.core.presenter import Presenter
from nnviz.core.text import Instruction, tr
from nnviz.models.hopfield_tank import tours
from nnviz.models.hopfield_tank.rule import HopfieldTank
from nnviz.models.hopfield_tank.settings import CITIES, FEWEST_CITIES, TERMS

CITY = Part("city")


def names(model: HopfieldTank) -> list[str]:
    return [tours.city_name(model.data, tag) for tag in model.tags.tolist()]


def outcome(model: HopfieldTank) -> str:
    if (tour := model.tour()) is not None:
        return tr("A valid tour of length {length}", length=f"{model.length(tour):.5g}")
    if not model.verdict():
        return tr("No valid tour yet")
    on = model.potentials > 0
    if len(wrong := np.flatnonzero(on.sum(1) != 1)):
        city, count = names(model)[wrong[0]], int(on[wrong[0]].sum())
        if count:
            return tr("Invalid: city {city} is visited {count} times", city=city, count=count)
        return tr("Invalid: city {city} has no position", city=city)
    return tr("Invalid: two cities share position {position}", position=int(on.sum(0).argmax()) + 1)


def grid(model: HopfieldTank, cells: Quantity, scale: Scale, focus: tuple[int, int], note: str = "") -> Figure:
    return Matrix(cells, scale, tr("city"), tr("position in the tour"), names(model), focus=focus, note=note)


def _axes(presenter: Presenter[HopfieldTank]) -> tuple[Axis, Axis]:
    """Return axes that take in the table's cities too, so that the map holds still during a drag."""
    model = presenter.model
    first = presenter.data.train.raw[:, model.columns]
    margin = 0.15 * (np.ptp(first, axis=0).max() or 1)
    low = np.minimum(first.min(0) - margin, model.cities.min(0) - margin / 4).tolist()
    high = np.maximum(first.max(0) + margin, model.cities.max(0) + margin / 4).tolist()
    across, up = (
        Axis(presenter.data.features[column].name, (low[k], high[k])) for k, column in enumerate(model.columns)
    )
    return across, up


def _closed(model: HopfieldTank, tour: Array) -> Array:
    return model.cities[np.append(tour, tour[0])]


def _roads(model: HopfieldTank) -> list[Mark]:
    if (tour := model.tour()) is not None:
        return [Path(_closed(model, tour))]
    v = model.outputs()
    strength = np.triu(v @ model.adjacent @ v.T, 1)

    def between(low: float, high: float) -> Array:
        return model.cities[np.argwhere((strength > low) & (strength <= high))].reshape(-1, 2)

    return [
        Path(between(0.15, 0.35), ink="muted", join="pairs", style="faint"),
        Path(between(0.35, 0.7), join="pairs", style="thin"),
        Path(between(0.7, np.inf), join="pairs"),
    ]


def _moved(city: int, x: float, y: float) -> Act:
    return Act("move", [int(city), float(x), float(y)])


def _added(x: float, y: float) -> Act:
    return Act("add", [float(x), float(y)])


def city_map(presenter: Presenter[HopfieldTank], city: int) -> Figure:
    model = presenter.model
    labels, count = names(model), len(model.cities)
    marks = (
        *_roads(model),
        Points(model.cities[[city]], ink="accent", style="ring"),
        Points(model.cities.copy(), labels=labels, describe=labels.__getitem__, part=CITY, on_drag=_moved),
    )
    buttons = [Button(tr("New start"), Act("restart"), tr("Search again from fresh noise"))]
    if count > FEWEST_CITIES:
        buttons.append(Button(tr("Remove city {city}", city=labels[city][:12]), Act("remove", city)))
    on_press = _added if count < CITIES.most else None
    note = Instruction(tr("Drag a city, or press to add one."))
    return Plot(*_axes(presenter), marks, equal=True, on_press=on_press, buttons=tuple(buttons), note=note)


def against_shortest(presenter: Presenter[HopfieldTank]) -> Figure:
    model = presenter.model
    marks: list[Mark] = []
    tour, best = model.tour(), None
    note = tr("The shortest tour is worked out for up to {count} cities.", count=tours.MOST_EXACT)
    if tour is not None:
        marks.append(Path(_closed(model, tour), name=tr("found: {length}", length=f"{model.length(tour):.5g}")))
    if len(model.cities) <= tours.MOST_EXACT:
        best = tours.shortest(model.cities)
        name = tr("shortest: {length}", length=f"{model.length(best):.5g}")
        marks.append(Path(_closed(model, best), name=name, ink="text", style="dashed"))
        note = outcome(model)
    if tour is not None and best is not None:
        excess = model.length(tour) / model.length(best) - 1 if model.length(best) else 0
        note = tr("The network found the shortest tour.")
        if excess > 1e-9:
            note = tr("The network's tour is {excess}% longer.", excess=f"{100 * excess:.3g}")
    marks.append(Points(model.cities.copy(), style="small", labels=names(model)))
    return Plot(*_axes(presenter), tuple(marks), equal=True, note=note)


def terms(presenter: Presenter[HopfieldTank]) -> Figure:
    values = presenter.model.terms(presenter.model.outputs())
    places, heights = np.arange(len(values)), np.array(list(values.values()))
    aim = np.array(list(values)) == "distance_energy"
    bars = (
        Bars(places[~aim], heights[~aim], name=tr("price of broken rules"), ink="negative"),
        Bars(places[aim], heights[aim], name=tr("price of distance")),
    )
    across = Axis("", ticks=[tr(TERMS[name]) for name in values])
    return Plot(across, Axis(tr("energy")), bars, note=tr("Distance is the aim; the rest enforce the rules."))


def weights(model: HopfieldTank, unit: tuple[int, int]) -> Figure:
    cells = Quantity(partial(indexed, "w", *unit), model.weights(*unit))
    return grid(model, cells, Scale.signed(cells.values), unit, tr("The outlined unit's weights. None is learnt."))


def potentials(model: HopfieldTank, unit: tuple[int, int]) -> Figure:
    cells = Quantity(partial(indexed, "u"), model.potentials.copy(), part=UNIT)
    return grid(model, cells, Scale.signed(cells.values), unit, tr("A unit above 0 counts as on."))
