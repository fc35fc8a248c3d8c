"""The probe beside the exemplars and their activities, and the course of Maxnet's rounds."""

from functools import partial

import numpy as np

from nnviz.core.edits import Act
from nnviz.core.figures import Axis, Figure, Mark, Path, Plot, Points, Quantity, Scale
from nnviz.core.markup import indexed
from nnviz.core.picks import INPUT, UNIT, Pick
from nnviz.core.presenter import Panel
from nnviz.core.scene import Arrow, Gauge, Item, Label, Plate, Rect, Scene
from nnviz.core.text import tr
from nnviz.models.hamming.presenter import HammingPresenter, outcome
from nnviz.models.hamming.rule import Hamming, Inhibit, Match, Rectify, inhibited
from nnviz.parts.patterns import damage_button, folded, pattern_grid, pattern_name

_MOST_SHOWN, _MOST_ROUNDS = 8, 300
_INK = Scale.upward(1, -1)


def _name(model: Hamming, j: int) -> str:
    return str(j + 1) if model.alone else pattern_name(model.data, j)


def _shown(presenter: HammingPresenter) -> list[int]:
    """Return the units to draw: all of a few, or else the one in question and those that began strongest."""
    wanted = dict.fromkeys([presenter.unit, *np.argsort(-presenter.model.first, kind="stable").tolist()])
    return sorted(list(wanted)[:_MOST_SHOWN])


def _probe(presenter: HammingPresenter) -> list[Item]:
    model = presenter.model
    x = Quantity(partial(indexed, "x"), model.probe.copy(), part=INPUT)
    grid = pattern_grid(Rect(4, 26, 124, 124), folded(model.size, model.data.image), x, scale=_INK, flips=True)
    return [
        Label((66, 12), tr("Probe"), ink="text", bold=True),
        grid,
        Arrow([(132, 58), (158, 58)], flow=isinstance(presenter.phase, Match)),
        Label((66, 212), "Maxnet", ink="text", bold=True),
        Label((66, 232), tr("activity")),
    ]


def _exemplar(presenter: HammingPresenter, j: int, lane: Rect) -> list[Item]:
    model, x, side = presenter.model, lane.centre[0], min(lane.width - 12, 66)
    exemplars = Quantity(lambda j, i: indexed("e", i, j), model.exemplars)
    room, shape = Rect.around((x, 58), side, 66), folded(model.size, model.data.image)
    tip = tr("Click to start from a damaged copy")
    items: list[Item] = [
        pattern_grid(room, shape, exemplars, index=(j,), scale=_INK, numbers=False, press=Act("cue", j), tip=tip)
    ]
    if scores := presenter.scores():
        items.append(Label((x, 104), [indexed("s", j), " = "], quantity=scores, index=(j,), ink="text", decimals=0))
    return items


def contest(presenter: HammingPresenter) -> Figure:
    model, shown, phase = presenter.model, _shown(presenter), presenter.phase
    left, top = (20.0, 50) if model.alone else (160.0, 142)
    width = min((676 - left) / len(shown), 130)
    left += (676 - left - width * len(shown)) / 2
    items = [] if model.alone else _probe(presenter)
    now, span = presenter.activities(), (0, max(float(model.first.max()), 1e-9))
    won = bool(model.verdict()) and np.count_nonzero(model.activities > 0) == 1
    for place, j in enumerate(shown):
        lane = Rect(left + place * width, 1, width, 262)
        x, silent = lane.centre[0], model.matched and model.activities[j] <= 0
        if won and not silent:
            items.append(Plate(lane, ink="accent"))
        name = _name(model, j) if _name(model, j) == str(j + 1) else f"{j + 1} · {_name(model, j)}"
        items.append(Label((x, 13), name, width=width - 6, ink="text", faint=silent, pick=Pick(UNIT, (j,))))
        if not model.alone:
            items += _exemplar(presenter, j, lane)
        start = {Match: 0.0, Rectify: float(presenter.before["activities"][j])}.get(type(phase))
        bar, focus = Rect(x - 15, top, 30, 256 - top), now is not None and j == presenter.unit
        items.append(Gauge(bar, quantity=now, index=(j,), span=span, start=start, focus=focus))
    if isinstance(phase, Inhibit):
        items += _inhibition(presenter, shown, left + width / 2, width)
    notes = [outcome(model), model.bits.note() * (not model.alone)]
    if len(shown) < len(model.first):
        notes.append(tr("{count} of the {total} units are drawn.", count=len(shown), total=len(model.first)))
    buttons = () if model.alone else (damage_button(),)
    return Scene(items, note=" ".join(filter(None, notes)), buttons=buttons, legend={})


def _inhibition(presenter: HammingPresenter, shown: list[int], first: float, width: float) -> list[Item]:
    """Return an arrow from each active unit to the one in question."""
    end, a = first + width * shown.index(presenter.unit), presenter.model.activities
    arrows: list[Item] = []
    for place, j in enumerate(shown):
        if j != presenter.unit and a[j] > 0:
            start = first + width * place
            bend, thickness = 18 * np.sign(start - end), 1 + 2 * a[j] / a.max()
            arrows.append(Arrow([(start, 260), (end, 260)], ink="negative", bend=bend, width=thickness, flow=True))
    return arrows


def rounds(presenter: HammingPresenter) -> Figure:
    """Plot each unit's activity against the rounds so far."""
    model, history = presenter.model, [presenter.model.first.copy()]
    for _ in range(min(model.rounds, _MOST_ROUNDS)):
        history.append(np.maximum(inhibited(history[-1], model.settings["epsilon"]), 0))
    heights, marks = np.array(history), list[Mark]()
    for place, j in enumerate(_shown(presenter)):
        xy = np.column_stack([np.arange(len(heights)), heights[:, j]])
        marks += [Path(xy, name=_name(model, j), ink=place), Points(xy[-1:], ink=place, style="small")]
    last = max(len(heights) - 1, 5)
    across = Axis(tr("round"), (-0.03 * last, 1.03 * last), at=range(0, last + 1, -(-last // 6)))
    note = tr("The first {count} rounds.", count=_MOST_ROUNDS) if model.rounds > _MOST_ROUNDS else ""
    return Plot(across, Axis(tr("activity"), (0, 1.05 * heights.max() or 1)), tuple(marks), note=note)


class PicturedHamming(HammingPresenter):
    """The presenter, with these pictures as its panels."""

    def panels(self) -> dict[str, Panel]:
        return {
            "contest": Panel(tr("The contest"), partial(contest, self)),
            "rounds": Panel(tr("Round by round"), partial(rounds, self)),
        }
