"""Pictures of what a restricted Boltzmann machine has learnt."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any
from zlib import crc32

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.edits import SetOption
from nnviz.core.figures import Axis, Button, Figure, Path, Plot, Points, Quantity, Scale, Stack, Tiles
from nnviz.core.markup import Name
from nnviz.core.picks import HIDDEN, WEIGHTS
from nnviz.core.presenter import Presenter
from nnviz.core.scene import Arrow, Gauge, Grid, Item, Label, Plate, Rect, Scene
from nnviz.core.text import Instruction, tr
from nnviz.models.rbm.likelihood import Distribution
from nnviz.models.rbm.rule import RBM, Data, Machine, Update, draw, named
from nnviz.parts.panels.samples import padded_span, row_images

ON_OFF = Scale.upward(1)
_MOST_FILTERS, _PAIRS, _CHAINS = 256, 6, 12
MOST_BARS = 16  # training rows whose probabilities are drawn
_FLIPPED = 0.1  # the share of pixels that one press of "Add noise" flips


def _examples(presenter: Presenter[Any], count: int) -> Array:
    """Return the inputs of a few rows, taken evenly through the classes so that few are alike."""
    rows = presenter.sample.test if len(presenter.sample.test) else presenter.sample.train
    places = np.linspace(0, len(rows) - 1, min(count, len(rows))).astype(int)
    return rows.inputs[np.argsort(rows.labels, kind="stable")[places]]


def filters(presenter: Presenter[RBM], focus: int | None) -> Figure:
    machine = presenter.model.machine
    images = row_images(presenter.data, machine.weights.T[:_MOST_FILTERS])
    note = tr("What turns each hidden unit on (blue) or off (orange).")
    if machine.hidden > _MOST_FILTERS:
        note = tr("The first {count} of {total} hidden units.", count=_MOST_FILTERS, total=machine.hidden)
    focus = focus if focus is not None and focus < len(images) else None
    return Tiles(images, Scale.signed(images), part=HIDDEN, focus=focus, note=note)


def reconstructions(presenter: Presenter[RBM]) -> Figure:
    model, data = presenter.model, presenter.data
    given = model.visible(_examples(presenter, 2 * _PAIRS if data.image else _PAIRS))
    rebuilt = model.machine.reconstruct(given)
    held = len(presenter.sample.test)
    note = tr("Test rows, sent up and back down.") if held else tr("Training rows, sent up and back down.")
    columns = min(len(given), _PAIRS) if data.image else 1
    starts = range(0, len(given) - columns + 1, columns)
    rows = np.concatenate([part[start : start + columns] for start in starts for part in (given, rebuilt)])
    names = [tr("Data"), tr("Rebuilt")] * len(starts)
    return Tiles(row_images(data, rows), ON_OFF, columns, row_names=names, note=note)


@dataclass
class _Chains:
    start: tuple[int, str]  # the options that they were started with
    moment: tuple[int, int]  # the tick and step at which they last moved
    rng: np.random.Generator
    v: Array
    q: Array  # the probabilities that v was drawn with
    rounds: int = 0


def run_chains(
    presenter: Presenter[Any], machine: Machine, visible: Callable[[Array], Array], inputs: Callable[[Array], Array]
) -> Tiles:
    """Draw Gibbs chains that run by themselves. `visible` makes the machine's data of inputs; `inputs` undoes it.

    The chains have their own random numbers, so watching cannot alter training.
    """
    restarts = presenter.view.options.get("chain_restarts", 0)
    restarts = abs(restarts) if isinstance(restarts, int) else 0  # a lesson can set it to anything
    origin = presenter.chooser("chain_start", tr("Start"), {"data": tr("Data"), "noise": tr("Noise")})
    pace = presenter.chooser("chain_pace", tr("Rounds"), {1: "×1", 10: "×10"})
    start, moment = (restarts, origin.current), (presenter.view.tick, presenter.step)
    chains = presenter.scratch.get(("chains", machine))
    if chains is None or chains.start != start:
        rng = np.random.default_rng(restarts)
        v = visible(_examples(presenter, _CHAINS))
        if origin.current == "noise":
            v = rng.integers(2, size=(_CHAINS, machine.visible)).astype(float)
        chains = presenter.scratch["chains", machine] = _Chains(start, moment, rng, v=v, q=v)
    elif chains.moment != moment:
        for _ in range(pace.current):
            h, _ = draw(machine.up(chains.v), chains.rng)
            chains.q = machine.down(h)
            chains.v, _ = draw(chains.q, chains.rng)
        chains.moment, chains.rounds = moment, chains.rounds + pace.current
    return Tiles(
        row_images(presenter.data, inputs(chains.q)),
        ON_OFF,
        note=tr("Visible probabilities at round {count}.", count=chains.rounds),
        choosers=(origin, pace),
        buttons=(Button(tr("Restart"), SetOption("chain_restarts", restarts + 1)),),
        moving=True,
    )


def gibbs_chain(presenter: Presenter[RBM]) -> Figure:
    return run_chains(presenter, presenter.model.machine, presenter.model.visible, np.asarray)


def repair(presenter: Presenter[RBM]) -> Figure:
    """Draw a pattern that can be edited or damaged, beside what the machine makes of it."""
    model, data = presenter.model, presenter.data
    assert data.image
    examples = row_images(data, model.visible(_examples(presenter, 30)))
    drawn = presenter.view.options.get("pattern", ())
    pattern = np.array(drawn, float) if np.shape(drawn) == data.image else examples[0]
    rebuilt = model.machine.reconstruct(model.visible(pattern.reshape(1, -1)))

    distances = np.square(examples - pattern).sum((1, 2))
    following = examples[(np.flatnonzero(distances == distances.min())[-1] + 1) % len(examples)]
    # Seeded by the pattern, so that the button stays the same from one frame to the next.
    order = np.random.default_rng(crc32(pattern.tobytes())).permutation(pattern.size).reshape(pattern.shape)
    noisy = np.where(order < _FLIPPED * pattern.size, 1 - pattern, pattern)
    offers = {tr("Next"): following, tr("Add noise"): noisy, tr("Clear"): np.zeros_like(pattern)}
    pad = Tiles(pattern[None], ON_OFF, on_draw=partial(SetOption, "pattern"))
    return Stack(
        ((tr("Draw here"), pad), (tr("Reconstruction"), Tiles(row_images(data, rebuilt), ON_OFF))),
        columns=2,
        buttons=tuple(Button(label, SetOption("pattern", image.tolist())) for label, image in offers.items()),
        note=Instruction(tr("The right button erases.")),
    )


def probabilities(presenter: Presenter[RBM]) -> Figure:
    """Draw each different training picture under a bar of its exact probability."""
    model, machine = presenter.model, presenter.model.machine
    pictures, counts = np.unique(model.visible(presenter.data.train.inputs).astype(float), axis=0, return_counts=True)
    chances = Distribution(machine.weights, machine.visible_bias, machine.hidden_bias).probability(pictures)
    chance = Quantity(lambda _: Name("P(v)"), chances)
    shares, count = counts / counts.sum(), len(pictures)
    bars, top = Rect(14, 44, 430, 176), min(4.5 * shares.max(), 1)
    decimals = 2 if chances.max() >= 0.02 else 3
    items: list[Item] = []
    for k, image in enumerate(row_images(presenter.data, pictures)):
        column = bars.cell((1, count), 0, k)
        width = min(0.74 * column.width, 44)
        bar = Rect.around(column.centre, width, column.height)
        picture = Rect.around(column.bottom(32 + 56 * (k % 2)), 46)  # in two rows, so that each can be larger
        aim = f"{counts[k]}/{counts.sum()}" if k == count - 1 else ""
        pixels = Quantity(lambda *_: Name("v"), image)
        items += [
            Gauge(bar, span=(0, top), mark=shares[k], mark_text=aim, number=False, quantity=chance, index=(k,)),
            Label(column.top(10), quantity=chance, index=(k,), size=12, decimals=decimals, width=column.width),
            Arrow((column.bottom(2), picture.top(2)), width=1, heads=0),
            Plate(picture.grown(2), ink="error" if k == chances.argmin() else "muted", filled=False),
            Grid(picture, scale=ON_OFF, numbers=False, quantity=pixels),
        ]
    total = Quantity(lambda: Name("ΣP(v)"), np.array(chances.sum()))
    least = Label((14, 12), tr("The least probable:") + " ", size=16, ink="error", align=0, bold=True, decimals=4)
    items.append(replace(least, quantity=chance, index=(int(chances.argmin()),)))
    items.append(Label((470, 12), tr("All together:") + " ", size=13, align=1, quantity=total))
    note = tr("A bar is a picture's probability. The line across it is the picture's share of the data.")
    return Scene(items, (484, 334), legend={}, note=note)


def against_exact(presenter: Presenter[RBM]) -> Figure:
    """Plot this step's change of each weight against what the true gradient would have asked of the same batch."""
    machine, data, update = presenter.model.machine, presenter.passed(Data), presenter.passed(Update)
    across, up = tr("Δw by the exact gradient"), tr("Δw by sampling")
    if not (data and update):
        return Plot(Axis(across, (-1, 1)), Axis(up, (-1, 1)), (), note=tr("Step on to the update to compare them."))
    gradient = Distribution(*(presenter.before[name] for name in machine.parameters)).gradient(data.state[:, :-1])
    exact = gradient[WEIGHTS] * (machine.eta if machine.averaged else machine.eta * len(data.rows))
    free = ~machine.frozen.get(WEIGHTS, np.zeros(exact.shape, bool))
    xy = np.column_stack([exact[free], named(update.change)[WEIGHTS][free]])
    span = padded_span(np.append(xy, 0))
    marks = Path(np.column_stack([span, span]), ink="muted", style="dashed"), Points(xy, ink="accent", style="small")
    return Plot(Axis(across, span), Axis(up, span), marks, note=tr("A dot for each weight; on the line, they agree."))
