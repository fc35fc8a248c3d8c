"""Pictures of what a restricted Boltzmann machine has learnt."""

from dataclasses import dataclass
from functools import partial
from typing import Any
from zlib import crc32

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.edits import Look
from nnviz.core.figures import Axis, Button, Figure, Matrix, Path, Plot, Points, Quantity, Scale, Stack, Tiles
from nnviz.core.presenter import Presenter
from nnviz.core.text import tr
from nnviz.legacy.dense import with_ones
from nnviz.maths.binary import Units
from nnviz.models.rbm.diagram import ON_OFF
from nnviz.models.rbm.exact import Exact
from nnviz.models.rbm.rule import RBM, Update
from nnviz.models.rbm.working import Working
from nnviz.parts.panels.samples import padded_span, row_images

_MOST_FILTERS, _PAIRS, _CHAINS = 256, 6, 12
_FLIPPED = 0.1  # the share of pixels that one press of "Noise" flips


def _examples(look: Presenter[RBM], count: int) -> Array:
    rows = look.sample.test if len(look.sample.test) else look.sample.train
    places = np.linspace(0, len(rows) - 1, min(count, len(rows))).astype(int)
    # Taken evenly through the classes, so that few of the examples are alike.
    return look.model.visible(rows.inputs[np.argsort(rows.labels, kind="stable")[places]])


def filters(look: Presenter[RBM], focus: int | None) -> Figure:
    machine = look.model.machine
    images = row_images(look.data, machine.weights.T[:_MOST_FILTERS])
    note = tr("What turns each hidden unit on (blue) or off (orange).")
    if machine.hidden > _MOST_FILTERS:
        note = tr("The first {count} of {total} hidden units.", count=_MOST_FILTERS, total=machine.hidden)
    focus = focus if focus is not None and focus < len(images) else None
    return Tiles(images, Scale.signed(images), part="hidden", focus=focus, note=note)


def weights(look: Presenter[RBM], working: Working) -> Figure:
    values = look.model.machine.weights.copy()
    cells = Quantity(working.names.weight, values, part="weights", parameter="weights")
    names = [feature.name for feature in look.data.features]
    return Matrix(cells, Scale.signed(values), tr("visible unit"), tr("hidden unit"), row_names=names)


def reconstructions(look: Presenter[RBM]) -> Figure:
    given = _examples(look, 2 * _PAIRS if look.data.image else _PAIRS)
    rebuilt = look.model.machine.reconstruct(given)
    held = len(look.sample.test)
    note = tr("Held-out rows, sent up and back down.") if held else tr("Training rows, sent up and back down.")
    columns = min(len(given), _PAIRS) if look.data.image else 1
    starts = range(0, len(given) - columns + 1, columns)
    rows = np.concatenate([part[start : start + columns] for start in starts for part in (given, rebuilt)])
    names = [tr("Data"), tr("Rebuilt")] * len(starts)
    return Tiles(row_images(look.data, rows), ON_OFF, columns, row_names=names, note=note)


@dataclass
class _Chains:
    start: tuple[Any, ...]  # the options that they were started with
    moment: tuple[int, int]  # the tick and step at which they last moved
    rng: np.random.Generator
    visible: Units
    hidden: Units
    rounds: int = 0


def gibbs_chain(look: Presenter[RBM]) -> Figure:
    """Chains that run by themselves. They have their own random numbers, so watching cannot alter training."""
    machine, restarts = look.model.machine, look.view.options.get("chain_restarts", 0)
    restarts = abs(restarts) if isinstance(restarts, int) else 0  # a lesson's `look` can set it
    origin = look.chooser("chain_start", tr("Start"), {"data": tr("Data"), "noise": tr("Noise")})
    pace = look.chooser("chain_pace", tr("Rounds"), {1: "×1", 10: "×10"})
    start, moment = (restarts, origin.current), (look.view.tick, look.step)
    chains = look.scratch.get("chains")
    if chains is None or chains.start != start:
        rng = np.random.default_rng(restarts)
        first = _examples(look, _CHAINS)
        if origin.current == "noise":
            first = rng.integers(2, size=(_CHAINS, machine.visible))
        chains = look.scratch["chains"] = _Chains(start, moment, rng, *machine.layers(len(first)))
        chains.visible.state[...] = chains.visible.probability[...] = with_ones(first, machine.dtype)
    elif chains.moment != moment:
        for _ in range(pace.current):
            hidden = machine.up(chains.visible.state, chains.hidden).sample(chains.rng)
            machine.down(hidden, chains.visible).sample(chains.rng)
        chains.moment, chains.rounds = moment, chains.rounds + pace.current
    return Tiles(
        row_images(look.data, chains.visible.probability[:, :-1]),
        ON_OFF,
        note=tr("Visible probabilities at round {count}.", count=chains.rounds),
        choosers=(origin, pace),
        buttons=(Button(tr("Restart"), Look("chain_restarts", restarts + 1)),),
        moving=True,
    )


def repair(look: Presenter[RBM]) -> Figure:
    """Draw or damage a pattern, and see what the machine makes of it."""
    assert look.data.image
    examples = row_images(look.data, _examples(look, 30))
    drawn = look.view.options.get("pattern", ())
    pattern = np.array(drawn, float) if np.shape(drawn) == look.data.image else examples[len(examples) // 3]
    rebuilt = look.model.machine.reconstruct(look.model.visible(pattern.reshape(1, -1)))

    distances = np.square(examples - pattern).sum((1, 2))
    following = examples[(np.flatnonzero(distances == distances.min())[-1] + 1) % len(examples)]
    # Seeded by the pattern, so that the button stays the same from one frame to the next.
    order = np.random.default_rng(crc32(pattern.tobytes())).permutation(pattern.size).reshape(pattern.shape)
    noisy = np.where(order < _FLIPPED * pattern.size, 1 - pattern, pattern)
    offers = {tr("Next"): following, tr("Noise"): noisy, tr("Clear"): np.zeros_like(pattern)}
    pad = Tiles(pattern[None], ON_OFF, on_draw=partial(Look, "pattern"))
    return Stack(
        ((tr("Draw here"), pad), (tr("Reconstruction"), Tiles(row_images(look.data, rebuilt), ON_OFF))),
        columns=2,
        buttons=tuple(Button(label, Look("pattern", image.tolist())) for label, image in offers.items()),
        note=tr("The right button erases."),
    )


def against_exact(look: Presenter[RBM], working: Working) -> Figure:
    """This step's change of each weight, against what the true gradient would have asked of the same batch."""
    trainer, batch = working.trainer, working.batch
    across, up = tr("Δw by the exact gradient"), tr("Δw by sampling")
    if not look.passed(Update):
        return Plot(Axis(across, (-1, 1)), Axis(up, (-1, 1)), (), note=tr("Step on to the update to compare them."))
    exact = batch.rate * len(batch.rows) * Exact(look.before).gradient(batch.data[:, :-1])["weights"]
    free = ~trainer.frozen.get("weights", np.zeros(exact.shape, bool))
    xy = np.column_stack([exact[free], trainer.change["weights"][free]])
    span = padded_span(np.append(xy, 0))
    marks = Path(np.column_stack([span, span]), ink="muted", style="dashed"), Points(xy, ink="accent", style="small")
    return Plot(Axis(across, span), Axis(up, span), marks, note=tr("A dot for each weight; on the line, they agree."))
