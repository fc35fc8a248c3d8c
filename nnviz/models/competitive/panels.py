"""The panels of competitive learning."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.figures import Annotation, Axis, Bars, Figure, Mark, Path, Plot, Points, Quantity
from nnviz.core.markup import indexed
from nnviz.core.picks import UNIT, WEIGHTS, Part, Pick
from nnviz.core.scene import Arrow, Item, Label, Rect
from nnviz.core.text import Instruction, tr
from nnviz.models.competitive.rule import Adapt, Competitive, Conscience, Inhibit, Match, Measure
from nnviz.parts.one_layer.contest import LEFT, WIDTH, Contest
from nnviz.parts.one_layer.directions import UNIT_CIRCLE
from nnviz.parts.one_layer.presenter import OneLayerPresenter, numbered
from nnviz.parts.panels import prototypes
from nnviz.parts.panels.plane import Plane
from nnviz.parts.panels.samples import counted, padded_span

ROUND = Part("round")  # of inhibition
LATERAL = Part("lateral")  # an inhibiting link
_FOOT = 124  # of the bars


def _rows_won(presenter: OneLayerPresenter[Competitive]) -> tuple[Array, str]:
    """Return how many rows each unit wins, and a note if only a sample was counted."""
    model, sample, whole = presenter.model, presenter.sample.train, presenter.data.train
    winners, note = counted(presenter, "winners", sample, whole, lambda rows: model.clusters(rows.inputs).winners)
    return np.bincount(winners, minlength=len(model.weights)), note


def clusters(presenter: OneLayerPresenter[Competitive]) -> Figure:
    """Plot the units among the rows, with the cell that each wins."""
    weights, plane = presenter.model.weights, Plane(presenter)
    names = numbered(len(weights))
    model = presenter.model
    if model.normalised or presenter.data.is_exercise:  # the units may lie far from the rows
        reach = plane.project(np.vstack([weights, presenter.before[WEIGHTS]]))
        if model.normalised and not plane.projected and weights.shape[1] == 2:
            reach = plane.project(UNIT_CIRCLE)
        plane.spans = [
            padded_span(np.append(span, ends), 0.06) for span, ends in zip(plane.spans, reach.T, strict=True)
        ]
    if model.settings["start"] == "corner":  # which lies beyond the rows
        plane.spans = [padded_span(np.array(span), 0.06) for span in plane.spans]
    marks: list[Mark] = []
    # The largest inner product is the least distance only among vectors of one length.
    nearest_wins = not model.by_product or np.ptp(np.linalg.norm(weights, axis=1)) < 1e-9
    if not plane.projected and nearest_wins:
        marks += prototypes.cells(plane, weights, np.arange(len(weights)), names)
    if model.normalised and weights.shape[1] == 2:
        marks.append(Path(plane.project(UNIT_CIRCLE), ink="text", style="thin"))
    marks += prototypes.coloured_by(plane, presenter.model.winners, ())  # the units' numbers need no legend
    contest = Contest(presenter, np.arange(len(weights)))
    marks += contest.spokes(plane, _ranks(presenter), moved=presenter.passed(Adapt) is not None)
    if isinstance(presenter.phase, Adapt):
        marks += contest.move(plane, presenter.phase.eta)
    if len(dead := np.flatnonzero(_rows_won(presenter)[0] == 0)):
        xy = plane.project(weights[dead])
        marks.append(Points(xy, ink="muted", style="ghost", sizes=32 if len(weights) <= 20 else 18))
        corner = np.array([plane.spans[0][0], plane.spans[1][1]])
        marks.append(Annotation(corner, tr("dead: {count}", count=len(dead)), ink="muted", size=11, pill=True))
    marks += contest.units(plane, moving=isinstance(presenter.phase, Adapt))
    marks += contest.sample(plane)
    drag = Instruction(tr("Each unit owns the cell nearest to it. Drag one."))
    note = prototypes.cells_note(plane) if plane.projected else drag
    return plane.plot(*marks, note=note if nearest_wins else "")


def _ranks(presenter: OneLayerPresenter[Competitive]) -> Array | None:
    """Return the units' scores, with the sign under which the least wins, once the step has them."""
    if match := presenter.passed(Match):
        return -match.s
    measure = presenter.passed(Measure)
    return measure.s if measure else None


def shown_round(presenter: OneLayerPresenter[Competitive], phase: Inhibit) -> int:
    """Return the picked round, of which 0 is the start, or else the last."""
    return presenter.picked(ROUND, len(phase.rounds), default=(len(phase.rounds) - 1,))[0]


def scores(presenter: OneLayerPresenter[Competitive], phase: Measure | Match) -> Quantity:
    """Return each unit's squared distance or inner product, with any handicap."""
    if isinstance(phase, Match):
        return Quantity(partial(indexed, "s" if presenter.model.settings["conscience"] else "net"), phase.s, part=UNIT)
    symbol = partial(indexed, "s") if presenter.model.settings["conscience"] else partial(indexed, "d", sup="2")
    return Quantity(symbol, phase.s, part=UNIT)


def activities(phase: Inhibit, t: int) -> Quantity:
    """Return each unit's activity after round t."""
    return Quantity(partial(indexed, "a", sup=f"({t})"), np.array(phase.rounds[t]), part=UNIT)


def step(presenter: OneLayerPresenter[Competitive]) -> Figure:
    """Draw the units among the rows, their contest as bars, and the winner's move."""
    model, adapt = presenter.model, presenter.passed(Adapt)
    contest, winner = Contest(presenter, np.arange(len(model.weights))), presenter.winner
    units = contest.leaders(_ranks(presenter))
    items = _bars(presenter, partial(contest.bars, units=units, foot=_FOOT))
    if model.inhibits:
        items += _arcs(contest.places(len(units), _FOOT), isinstance(presenter.phase, Inhibit))
    items += contest.card(
        Rect(LEFT, 216, WIDTH, 66),
        tr("Only the winner moves"),
        ("muted" if winner is None else winner, "muted"),
        way=1,
        chosen=winner is not None,
        eta=adapt.eta if adapt else None,
    )
    return contest.scene(images(presenter) if presenter.data.image else clusters(presenter), items)


def _bars(presenter: OneLayerPresenter[Competitive], draw: Callable[..., list[Item]]) -> list[Item]:
    """Draw the bars of the numbers that this phase is about."""
    phase, measure = presenter.phase, presenter.passed(Measure)
    if isinstance(phase, Inhibit):
        t = shown_round(presenter, phase)
        title = tr("Activity after round {number}", number=t) if t else tr("Activity at the start")
        return draw(title, values=activities(phase, t), starts=np.array(phase.rounds[0]), high=max(phase.rounds[0]))
    if isinstance(phase, Conscience):
        shares = Quantity(partial(indexed, "p"), phase.p.copy(), part=UNIT)
        return draw(tr("Share p of the recent wins"), values=shares, starts=presenter.before["shares"])
    if presenter.model.by_product:
        match = presenter.passed(Match)
        title = tr("w · x − handicap") if presenter.model.settings["conscience"] else tr("Inner products")
        return draw(title, values=scores(presenter, match) if match else None)
    title = tr("Distance² + handicap") if presenter.model.settings["conscience"] else tr("Squared distance")
    starts = np.zeros(len(phase.s)) if isinstance(phase, Measure) else None
    return draw(title, values=scores(presenter, measure) if measure else None, starts=starts)


def _arcs(places: list[Rect], active: bool) -> Iterator[Item]:
    """Draw the inhibiting link between each pair of units."""
    pick = Pick(LATERAL, (0, 1))
    for one, other in combinations(places, 2):
        ends, bend = [one.bottom(5), other.bottom(5)], -8 - (other.x - one.x) / 11
        yield Arrow(ends, width=1.6, bend=bend, heads=0, flow=active, tip=tr("Inhibition"), pick=pick)
    if len(places) > 1:
        yield Label((LEFT + WIDTH / 2, 203), tr("each unit inhibits the others"), size=12, pick=pick)


def inhibition(presenter: OneLayerPresenter[Competitive]) -> Figure:
    """Plot each unit's activity, round by round."""
    if not (phase := presenter.passed(Inhibit)):
        note = tr("Step on to the Inhibit phase.")
        return Plot(Axis(tr("round"), (0, 5)), Axis(tr("activity"), (0, 1)), (), note=note)
    rounds = np.arange(len(phase.rounds))
    curves = np.array([np.column_stack([rounds, activity]) for activity in np.transpose(phase.rounds)])
    marks: list[Mark] = [Path(xy, ink=unit) for unit, xy in enumerate(curves)]
    marks.append(Points(curves[:, 0], classes=np.arange(len(curves)), labels=numbered(len(curves))))
    marks.append(Points(curves[phase.c], name=tr("winner"), ink=phase.c, part=ROUND))
    across = Axis(tr("round"), ticks=list(map(str, rounds)) if len(rounds) <= 10 else ())
    note = Instruction(tr("The weakest fall silent first. Click the winner's line to see a round."))
    return Plot(across, Axis(tr("activity"), (-0.05, 1.05)), tuple(marks), note=note)


def wins(presenter: OneLayerPresenter[Competitive]) -> Figure:
    """Draw a bar for the rows that each unit wins."""
    counts, sampled = _rows_won(presenter)
    bars = Bars(np.arange(len(counts)), counts, ink="muted", part=UNIT)
    fair = np.column_stack([(-0.5, len(counts) - 0.5), np.full(2, counts.mean())])
    line = Path(fair, name=tr("fair share"), ink="text", style="dashed")
    if presenter.model.settings["conscience"]:
        note = tr("A dead unit is nearest to no row, but the conscience can let it win and learn.")
    else:
        note = tr("A dead unit is nearest to no row, and does not learn while that is so.")
    units = np.arange(len(counts))
    tops = Points(np.column_stack([units, counts]), classes=units, sizes=14 if len(units) <= 20 else 6, part=UNIT)
    across = Axis(tr("Unit"), ticks=numbered(len(counts)))
    return Plot(across, Axis(tr("rows won")), (bars, line, tops), note=f"{note} {sampled}".strip())


def images(presenter: OneLayerPresenter[Competitive]) -> Figure:
    """Draw each unit's weights as an image."""
    counts, sampled = _rows_won(presenter)
    captions = [f"{unit} · {count}" for unit, count in enumerate(counts, 1)]
    tiles = prototypes.tiles(presenter.data, presenter.model.weights, captions, presenter.winner)
    note = tr("Each unit's weights as an image, with its number and the rows that it wins.")
    return replace(tiles, note=f"{note} {sampled}".strip())
