"""The Adalines' lines among the rows, beside their net inputs and the vote."""

from dataclasses import replace
from functools import partial

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.figures import Annotation, Figure, Mark, Path, Plot
from nnviz.core.markup import Symbol
from nnviz.core.picks import HIDDEN, Pick
from nnviz.core.presenter import Panel
from nnviz.core.scene import Arrow, Disc, Gauge, Inset, Item, Label, Plate, Rect, Scene
from nnviz.core.text import tr
from nnviz.models.madaline.presenter import MadalinePresenter, vote_name
from nnviz.models.madaline.rule import Adapt, Compare, Hidden, Vote
from nnviz.parts.panels.plane import Plane
from nnviz.parts.panels.supervised import field, supervised_panels

_MOST_SHOWN = 7
_OUTPUT, _TARGET = Rect.around((642, 128), 44), Rect.around((642, 228), 34)


def _shown(presenter: MadalinePresenter) -> list[int]:
    """Return the units to draw: all of a few, or else the one in question and those chosen first."""
    wanted = dict.fromkeys([presenter.unit, *presenter.chosen, *range(presenter.model.weights.shape[1])])
    return sorted(list(wanted)[:_MOST_SHOWN])


def lines(presenter: MadalinePresenter) -> Plot:
    """Plot each unit's line over the network's answers, with a ghost where a line has just moved from."""
    plane, adapt, w = Plane(presenter), presenter.passed(Adapt), presenter.model.weights
    grid, marks = plane.grid(24), list[Mark]()

    def line(weights: Array) -> Array:
        return plane.contours((grid @ weights[:-1] + weights[-1]).reshape(24, 24), 0)

    badges, gap = list[Array](), 0.12 * np.ptp(plane.spans, axis=1)
    for j in _shown(presenter):
        chosen = j in presenter.chosen
        if adapt and chosen and len(ghost := line(w[:, j] - adapt.change[:, j])):
            marks.append(Path(ghost, ink="text", join="pairs", style="dashed"))
        if len(xy := line(w[:, j])):
            marks.append(Path(xy, ink="error" if chosen else "text", join="pairs", style="bold" if chosen else "solid"))
            spots = xy[len(xy) // 6 :]
            badges.append(next((at for at in spots if all((abs(at - old) > gap).any() for old in badges)), spots[0]))
            marks.append(Annotation(badges[-1], str(j + 1), ink="error" if chosen else "muted", pill=True))
    note = tr("A slice through the mean of the data. Rows lie off it, so one may show on another colour.")
    answers = replace(field(presenter, plane, 96 if w.size < 100 else 48), name="ŷ")
    return plane.plot(answers, *marks, *plane.points(), note=note if plane.projected else "")


def _unit(presenter: MadalinePresenter, j: int, y: float, height: float) -> list[Item]:
    """Return one unit's row: its number, its net input, and its sign on the way to the vote."""
    hidden, chosen = presenter.passed(Hidden), j in presenter.chosen
    bar, disc = Rect(356, y - 7, 124, 14), Rect.around((548, y), min(height - 4, 34))
    items: list[Item] = [Plate(Rect(322, y - height / 2 + 1, 248, height - 2), ink="error")] if chosen else []
    items.append(Label((338, y), str(j + 1), ink="error" if chosen else "muted", bold=True, pick=Pick(HIDDEN, (j,))))
    items.append(Arrow([disc.right(7), _OUTPUT.left(3)], width=1.5, flow=isinstance(presenter.phase, Vote)))
    if not hidden:
        return [*items, Gauge(bar, span=(-1, 1), mark=0), Disc(disc)]
    reach, focus = max(float(np.abs(hidden.net).max()), 1.0), isinstance(presenter.phase, Hidden)
    gauge = Gauge(bar, quantity=presenter.nets(), index=(j,), span=(-reach, reach), mark=0, start=0 if focus else None)
    return [*items, gauge, Disc(disc, quantity=presenter.signs(), index=(j,), focus=focus and j == presenter.unit)]


def _verdict(presenter: MadalinePresenter) -> list[Item]:
    if not (compare := presenter.passed(Compare)):
        return []
    right = compare.t == presenter.earlier(Vote).y
    items: list[Item] = [Label((642, 180), "=" if right else "≠", size=24, ink="text" if right else "error", bold=True)]
    if presenter.chosen:
        against = np.sum(presenter.earlier(Hidden).fires != (compare.t > 0))
        text = tr("all of these must flip") if against == len(presenter.chosen) else tr("cheapest to flip")
        items.append(Label((446, 268), text, ink="error", pill=True))
    return items


def vote(presenter: MadalinePresenter) -> Figure:
    units, shown, plot = presenter.model.weights.shape[1], _shown(presenter), lines(presenter)
    height = min(220 / len(shown), 64)
    items: list[Item] = [
        Inset(Rect(0, 0, 312, 284), replace(plot, choosers=(), note="")),
        Label((418, 16), tr("net input, before adapting") if presenter.passed(Adapt) else tr("net input"), width=190),
        Label((548, 16), tr("sign")),
        Label(_OUTPUT.top(34), vote_name(presenter.model), width=76, ink="text", bold=True),
        Label(_OUTPUT.top(14), Symbol("ŷ")),
    ]
    for place, j in enumerate(shown):
        items += _unit(presenter, j, 140 + height * (place - (len(shown) - 1) / 2), height)
    items += [
        Disc(_OUTPUT, quantity=presenter.output(), index=(0,), focus=isinstance(presenter.phase, Vote)),
        Disc(_TARGET, quantity=presenter.targets(), index=(0,), square=True),
        Label(_TARGET.bottom(14), tr("target")),
        *_verdict(presenter),
    ]
    note = tr("{count} of the {total} units are drawn.", count=len(shown), total=units) if units > len(shown) else ""
    return Scene(items, note=note or plot.note, choosers=plot.choosers, legend={})


class PicturedMadaline(MadalinePresenter):
    """The presenter, with these pictures as its panels."""

    def panels(self) -> dict[str, Panel]:
        usual = supervised_panels(self, self.model.weights.size)
        own = {
            "vote": Panel(tr("Lines and vote"), partial(vote, self)),
            "surface": Panel(usual["surface"].title, partial(lines, self)),
        }
        return own | {"confusion": usual["confusion"]}
