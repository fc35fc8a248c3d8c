"""A map that has set before it was in order."""

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.diagnosis import Case, Diagnosis, Fix
from nnviz.core.picks import UNIT, Pick
from nnviz.core.text import Phrase, tr
from nnviz.models.som.rule import SOM
from nnviz.parts.checks.curves import latched

_TWISTED = 0.15  # of the net's area, face down


def _cross(one: Array, other: Array) -> Array:
    return one[..., 0] * other[..., 1] - one[..., 1] * other[..., 0]


def _face_down(model: SOM) -> tuple[str, Array] | None:
    """Describe a net in the plane whose cells do not all run the same way round, and return their corners."""
    net = model.weights.reshape(*model.grid.shape, 2)
    areas = _cross(net[1:, 1:] - net[:-1, :-1], net[1:, :-1] - net[:-1, 1:])
    if areas.sum() < 0:
        areas = -areas
    turned = areas < 0
    if not -areas[turned].sum() > _TWISTED * np.abs(areas).sum():
        return None
    rows, columns = np.nonzero(turned)
    corners = (rows * model.grid.columns + columns)[:, None] + (0, 1, model.grid.columns, model.grid.columns + 1)
    message = Phrase("The map is twisted: {count} of its {total} cells lie face down, folded over the rest.")
    return tr(message, count=len(rows), total=turned.size), np.unique(corners)


def _knots(model: SOM) -> tuple[str, Array] | None:
    """Describe a chain in the plane that crosses itself again and again, and return the units at the crossings."""
    starts, links = model.weights[:-1], np.diff(model.weights, axis=0)
    sides = _cross(links[:, None], model.weights - starts[:, None])
    straddles = sides[:, :-1] * sides[:, 1:] < 0
    pairs = np.argwhere(np.triu(straddles & straddles.T, 2))
    if len(pairs) < max(len(links) / 10, 2):
        return None
    return tr("The chain is tangled: it crosses itself {count} times.", count=len(pairs)), np.union1d(pairs, pairs + 1)


def _torn(case: Case[SOM]) -> tuple[str, Array] | None:
    """Describe a map that parts units that are alike. With more than two inputs, this is how disorder shows."""
    errors = case.values("train_topographic_error")
    if not latched(errors > 0.5, errors < 0.35):
        return None
    message = Phrase("The map is in disorder: for {share} of the rows, the two nearest units are not neighbours on it.")
    return tr(message, share=f"{case.now['train_topographic_error']:.0%}"), np.empty(0, int)


def twist(case: Case[SOM]) -> Diagnosis | None:
    """Report a map that has set before it was in order."""
    model, settings = case.model, case.settings
    now, chain = model.schedule(case.step), 1 in model.grid.shape
    # While the pull is wide, a twist still comes out by itself.
    if now.progress < 0.5 or now.neighbourhood.radius > max(max(model.grid.shape) / 6, 1) or not case.under_way:
        return None
    if model.weights.shape[1] == 2 and model.grid.size > 3:
        found = _knots(model) if chain else _face_down(model)
    else:
        found = None if chain else _torn(case)
    if not found:
        return None
    if settings["neighbourhood"] == "winner":
        fix = Fix.setting(tr("Move neighbours too"), {"neighbourhood": None, "radius": None}, fresh=True)
    elif settings["radius"] < case.usual("radius"):
        fix = Fix.setting(tr("Widen the radius"), {"radius": None}, fresh=True)
    elif settings["start"] != "pca" or case.by_hand:
        fix = Fix.setting(tr("Start in order"), {"start": "pca"}, fresh=True)
    else:
        return None
    units = tuple(Pick(UNIT, (unit,)) for unit in found[1].tolist())
    return Diagnosis(fault="twist", line=found[0], fix=fix, units=units, panel="lattice")
