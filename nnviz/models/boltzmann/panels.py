"""Pictures of what a Boltzmann machine does, and of what it has learnt."""

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.edits import Act
from nnviz.core.figures import Axis, Bars, Button, Figure, Mark, Path, Plot, Points, Quantity, Scale, Tiles
from nnviz.core.markup import indexed
from nnviz.core.picks import BIAS, WEIGHTS, Part
from nnviz.core.presenter import Presenter
from nnviz.core.scene import Arrow, Grid, Item, Label, Rect, Scene
from nnviz.core.text import tr
from nnviz.models.boltzmann.distribution import energies, every_state, state_numbers
from nnviz.models.boltzmann.rule import Anneal, Boltzmann, Count, sigmoid

CORRELATIONS = Part("correlations")
_MOST_BARS, _MOST_PATTERNS, _MOST_INPUTS = 32, 16, 8
_UNDECIDED = 0.15  # a chance this close to a half is neither on nor off


def _bit_strings(states: Array) -> list[str]:
    return ["".join(row) for row in np.where(states, "1", "0")]


def correlations(presenter: Presenter[Boltzmann], pair: tuple[int, int]) -> Figure:
    """Draw the clamped and the free correlations, and their gap, with this pair of units outlined."""
    model = presenter.model
    images = np.zeros((3, model.size, model.size))
    counts = [phase.rho for phase in presenter.phases if isinstance(phase, Count)]
    for k, values in enumerate(counts):
        images[k] = values
    note = tr("Step on to count them.")
    if len(counts) == 2:
        images[2] = (counts[0] - counts[1]) * (model.present | np.eye(model.size, dtype=bool))
        note = tr("Learning is over when no gap is left.")
    return Tiles(
        images,
        Scale.signed(images if counts else np.ones(1)),
        captions=[tr("Clamped ρ+"), tr("Free ρ−"), tr("Gap")],
        part=CORRELATIONS,
        boxes=tuple((tile, *pair, 1, 1) for tile in range(3)),
        note=note,
    )


def codes(presenter: Presenter[Boltzmann]) -> Figure:
    """Draw each hidden unit's chance of being on, for each pattern of the data."""
    model = presenter.model
    patterns = presenter.cached("patterns", lambda: np.unique(model.bits.train[:1000], axis=0)[::-1][:_MOST_PATTERNS])
    visible = model.visible
    on, likeliest, _ = model.given(patterns)
    cells = Quantity(lambda _, unit: indexed("P", visible + unit), on)
    bits = Quantity(lambda _, unit: indexed("s", unit), patterns.astype(float))
    count = tr("Different codes: {count}, for {total} patterns.", count=len(set(likeliest)), total=len(patterns))
    undecided = on.size > 0 and bool((np.abs(on - 0.5) < _UNDECIDED).all())
    if undecided:
        count = tr("No code has formed yet: every chance is near 0.5.")
    groups, middle, width = [(110, 212, slice(0, visible), tr("pattern"))], 330, 140
    if model.settings["links"] == "halves" and visible > 1:  # the hidden units stand between the halves that they join
        halves = (54, slice(0, visible // 2)), (358, slice(visible // 2, visible))
        groups = [(x, 104, own, tr("units {first}–{last}", first=own.start + 1, last=own.stop)) for x, own in halves]
        middle, width = 206, 120
    items: list[Item] = [
        *(Label((x, 12), title, size=14, width=room) for x, room, _, title in groups),
        Label((middle, 12), tr("chance that a hidden unit is on"), size=14, width=220),
        Label((242, 320), count, size=16, ink="text", bold=True),
    ]
    for k, code in enumerate(likeliest):
        row = Rect(0, 28, 484, 274).cell((len(patterns), 1), k, 0)
        y, height = row.centre[1], 0.88 * row.height
        hidden = Rect.around((middle, y), width, height).fitted((1, on.shape[1]))
        for x, room, own, _ in groups:
            given = Rect.around((x, y), room, height).fitted((1, own.stop - own.start))
            ends = (given.right(6), hidden.left(6)) if x < middle else (given.left(6), hidden.right(6))
            items += [Grid(given, scale=Scale.upward(1), quantity=bits, index=(k, own)), Arrow(ends, heads=len(groups))]
        items.append(Grid(hidden, scale=Scale.upward(1), quantity=cells, index=(k,)))
        if not undecided and np.count_nonzero(np.equal(likeliest, code)) > 1:
            items.append(Label((448, y), tr("shared"), size=14, ink="alarm", bold=True))
    return Scene(items, (484, 334), legend={})


def completion(presenter: Presenter[Boltzmann]) -> Figure:
    """Plot the last visible unit's chance of being on when the others are clamped, beside its share in the data."""
    model, rows = presenter.model, presenter.model.bits.train
    inputs = presenter.cached("inputs", lambda: np.unique(rows[:1000, :-1], axis=0)[:_MOST_INPUTS])
    wanted = presenter.cached(
        "outputs", lambda: np.array([rows[(rows[:, :-1] == x).all(1), -1].mean() for x in inputs])
    )
    off, on = (model.given(np.insert(inputs, inputs.shape[1], bit, axis=1))[2] for bit in (0, 1))  # free energies
    x, names = np.arange(len(inputs)), _bit_strings(inputs)
    chances = np.column_stack([x, sigmoid((off - on) / model.temperature)])
    marks = Bars(x, wanted, name=tr("data"), ink=0), Points(chances, name=tr("machine"), describe=names.__getitem__)
    across = Axis(tr("clamped inputs"), (-0.6, len(x) - 0.4), ticks=names if len(names[0]) <= 4 else [""])
    note = tr("Unit {unit} is the output. Its chance is summed exactly over the hidden states.", unit=model.visible)
    return Plot(across, Axis(tr("chance of 1"), (-0.05, 1.05)), marks, note=note)


def distribution(presenter: Presenter[Boltzmann]) -> Figure:
    """Plot the distribution of all the units while the machine runs freely, and of the visible ones while it learns."""
    model, buttons = presenter.model, tuple[Button, ...]()
    exact, wanted, now = model.law()[0], None, None
    if model.settings["task"] == "sample":
        units, seen = model.size, model.seen()
        now = int(state_numbers(model.states[:, 0]))
        note = tr("States counted: {count}", count=0 if seen is None else int(model.visits.sum()))
        buttons = (Button(tr("Count afresh"), Act("recount")),)
    else:
        units, wanted, seen = model.visible, model.p_data, None
        exact, note = exact.reshape(len(wanted), -1).sum(1), tr("Learning brings the machine towards the data.")
    ranked = np.argsort(-(exact if wanted is None else wanted + 1e-9 * exact), kind="stable")
    states = np.sort(ranked[:_MOST_BARS])
    if wanted is not None and len(states) < len(exact):  # the data's states come first, so that their bars stay put
        states = states[np.argsort(wanted[states] == 0, kind="stable")]
    x = np.arange(len(states))
    marks: list[Mark] = []
    if wanted is not None:
        marks.append(Bars(x, wanted[states], name=tr("data"), ink=0))
    elif seen is not None:
        marks.append(Bars(x, seen[states], name=tr("seen"), ink=0))
    xy, names = np.column_stack([x, exact[states]]), _bit_strings(every_state(units)[states])
    marks.append(Points(xy, name=tr("Boltzmann's law"), describe=names.__getitem__))
    marks.append(Points(xy[states == now], ink="accent", style="ring"))
    across = tr("state") if len(states) == len(exact) else tr("the {count} commonest states", count=len(states))
    named = Axis(across, (-0.6, len(states) - 0.4), ticks=names if len(states) <= 8 else [""])
    return Plot(named, Axis(tr("probability")), tuple(marks), note=note, buttons=buttons)


def annealing(presenter: Presenter[Boltzmann]) -> Figure:
    """Plot the copies' mean energy after each sweep, clamped and free."""
    model, marks = presenter.model, list[Mark]()
    upper = np.triu(presenter.before[WEIGHTS] * model.present) + np.diag(presenter.before[BIAS])
    for phase in presenter.phases:
        if isinstance(phase, Anneal):
            mean = energies(upper, np.swapaxes(phase.trail, 1, 2)).mean(1)
            xy = np.column_stack([np.arange(len(mean)), mean])
            marks.append(Path(xy, name=tr("free") if phase.free else tr("clamped"), ink=int(phase.free)))
    hot, cool = (f"{temperature:.3g}" for temperature in model.temperatures[[0, -1]])
    note = tr("From a random start, cooling from {hot} to {cool}.", hot=hot, cool=cool)
    if hot == cool:
        note = tr("From a random start, at T = {cool} throughout.", cool=cool)
    return Plot(Axis(tr("sweeps"), (0, len(model.temperatures))), Axis(tr("mean energy")), tuple(marks), note=note)
