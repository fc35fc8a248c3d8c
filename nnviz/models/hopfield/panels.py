"""Pictures of a Hopfield network's memories, weights and energy."""

from functools import partial
from typing import Literal

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.edits import Act
from nnviz.core.figures import (
    Annotation,
    Axis,
    Button,
    Figure,
    Mark,
    Matrix,
    Path,
    Plot,
    Points,
    Quantity,
    Scale,
    Stack,
    Tiles,
    Vector,
)
from nnviz.core.markup import indexed
from nnviz.core.picks import WEIGHTS, Part
from nnviz.core.presenter import Presenter
from nnviz.core.text import Instruction, shown, tr
from nnviz.maths.binary import all_states
from nnviz.models.hopfield.attractors import energy, is_fixed, recall_shares, settled, swept
from nnviz.models.hopfield.rule import Hopfield
from nnviz.parts.panels.samples import padded_span, row_images
from nnviz.parts.patterns import damage_button

MEMORY = Part("memory")
INK = Scale.upward(1, -1)
MOST_ENUMERATED = 10  # units
_MOST_TILES, _TRIALS = 40, 120

Rest = Literal["memory", "reversed", "spurious", "cycle"]


def name_of(model: Hopfield, pattern: int) -> str:
    row = model.rows[pattern]
    label = model.data.train.labels[row] if row >= 0 else -1
    return shown(model.data.classes[label]) if label >= 0 else str(pattern + 1)


def state_name(model: Hopfield, state: Array) -> str:
    """Return a state as 011, or as −++."""
    on, off = ("+", "−") if model.off else ("1", "0")
    return "".join(on if value > 0 else off for value in state)


def _rest(model: Hopfield, state: Array) -> Rest:
    """Return what kind of end a state that has settled is."""
    distances = model.distances(state)[: model.stored]
    if not is_fixed(model.weights, state, model.law):
        return "cycle"
    if 0 in distances:
        return "memory"
    return "reversed" if model.size in distances else "spurious"


def outcome(model: Hopfield) -> str:
    """Return how recall has ended, or nothing while it is under way."""
    state, weights, law = model.units, model.weights, model.law
    if model.stored < len(model.patterns):
        return ""
    if not is_fixed(weights, state, law):
        cycles = model.synchronous and (swept(weights, swept(weights, state, True, law), True, law) == state).all()
        return tr("A two-cycle: it never settles") if cycles else ""
    if not model.stored:
        return ""
    distances = model.distances(state)
    match _rest(model, state):
        case "memory":
            return tr("At rest in memory {name}", name=name_of(model, int(distances.argmin())))
        case "reversed":
            return tr("At rest in the reverse of memory {name}", name=name_of(model, int(distances.argmax())))
    return tr("At rest in a spurious state, never stored")


def drawn(image: Array) -> Act:
    """Return the act that sets the state to an image."""
    return Act("draw", np.where(np.ravel(image) > 0, 1, -1).tolist())


def pad(presenter: Presenter[Hopfield]) -> Figure:
    model = presenter.model
    figures = [
        (
            outcome(model) or tr("Draw here"),
            Tiles(row_images(presenter.data, np.where(model.units[None] > 0, 1.0, -1.0)), INK, on_draw=drawn),
        )
    ]
    note: str = Instruction(tr("The right button erases."))
    if len(model.patterns) and outcome(model) and _rest(model, model.units) == "reversed":
        distances = model.distances(model.units)
        memory = int(distances.argmax())
        title = tr("Memory {name}: opposite everywhere", name=name_of(model, memory))
        note = tr(
            "The state differs from {name} in all {size} units, and from the nearest memory, {nearest}, in {count}.",
            name=name_of(model, memory),
            size=model.size,
            nearest=name_of(model, int(distances.argmin())),
            count=int(distances.min()),
        )
        figures.append((title, Tiles(row_images(presenter.data, model.patterns[memory, None]), INK)))
    elif len(model.patterns):
        nearest = row_images(presenter.data, model.patterns[model.distances(model.units).argmin(), None])
        wrong = np.argwhere((nearest > 0) != (row_images(presenter.data, model.units[None]) > 0)).tolist()
        boxes = tuple((0, row, column, 1, 1) for _, row, column in wrong) if outcome(model) else ()
        if boxes:
            note = tr("The state differs from this memory in the outlined cells.")
        figures.append((tr("Nearest memory"), Tiles(nearest, INK, boxes=boxes)))
    buttons = (
        damage_button(),
        Button(tr("Clear"), drawn(np.zeros(model.size))),
        Button(tr("Store"), Act("store"), tr("The next step adds this pattern to the weights")),
    )
    return Stack(tuple(figures), columns=2 if presenter.data.image else 1, buttons=buttons, note=note)


def memories(presenter: Presenter[Hopfield]) -> Figure:
    model = presenter.model
    patterns = model.patterns[:_MOST_TILES]
    if not len(patterns):
        return Tiles(
            row_images(presenter.data, patterns),
            INK,
            note=Instruction(tr("Nothing is stored. Draw a pattern, and press Store.")),
        )
    (picked,) = presenter.picked(MEMORY, len(patterns))
    states = model.law.states(patterns)
    marks = np.where(is_fixed(model.weights, states, model.law_for(states)), "", "×")
    marks[model.stored :] = "…"
    buttons = [Button(tr("Cue"), Act("cue", picked), tr("Start from a damaged copy of the chosen pattern"))]
    if len(patterns) >= 3:
        buttons.append(Button(tr("Mix"), Act("mix"), tr("Start from the majority vote of the first three")))
    buttons.append(Button(tr("Forget all"), Act("forget")))
    note = tr("“×” marks an unstable one, “…” one not yet stored.")
    if len(model.patterns) > len(patterns):
        note = tr("The first {count} patterns; × is unstable.", count=len(patterns))
    return Tiles(
        row_images(presenter.data, patterns),
        INK,
        captions=[f"{name_of(model, k)} {mark}".strip() for k, mark in enumerate(marks)],
        part=MEMORY,
        focus=picked,
        buttons=tuple(buttons),
        note=note,
        crossed=tuple(np.flatnonzero(marks == "×").tolist()),
    )


def weights(presenter: Presenter[Hopfield], focus: tuple[int, int] | None) -> Figure:
    values = presenter.model.weights.copy()
    cells = Quantity(partial(indexed, "w"), values, part=WEIGHTS)
    note = tr("Storing adds blue where two units agree in a pattern.")
    if not len(presenter.model.patterns):
        note = tr("Row i holds the weights into unit i.")
    return Matrix(cells, Scale.signed(values), tr("unit i"), tr("unit j"), focus=focus, note=note)


def capacity(presenter: Presenter[Hopfield]) -> Figure:
    """Plot recall against load. It is measured on networks of its own, whatever this one holds."""
    units = min(max(presenter.model.size, 20), 100)
    counts = np.unique(np.round(np.array([0.03, 0.07, 0.1, 0.14, 0.17, 0.2, 0.25, 0.3, 0.35]) * units).astype(int))
    shares = np.array([recall_shares(units, count, _TRIALS) for count in counts.tolist()])
    load = presenter.model.stored / presenter.model.size
    stored = tr("{count} stored", count=presenter.model.stored)
    marks = (
        Path(np.column_stack([counts / units, shares[:, 0]]), name=tr("unchanged"), ink=0, style="bold"),
        Path(np.column_stack([counts / units, shares[:, 1]]), name=tr("95% right"), ink=1, style="bold"),
        Path(np.array([[load, 0], [load, 1]]), name=tr("this network"), ink="error", style="dashed"),
        Annotation(np.array([load, 0.5]), stored, ink="error", size=15, pill=True),
    )
    return Plot(
        Axis(tr("patterns per unit"), (0, max(0.36, load * 1.05))),
        Axis(tr("share recalled"), (0, 1.05)),
        marks,
        note=tr("Random patterns on {count} units.", count=units),
    )


def landscape(presenter: Presenter[Hopfield]) -> Figure:
    """Plot every state at its energy, in a valley with the others that end where it does."""
    model = presenter.model
    law = model.law
    states, values = law.states(all_states(model.size)), 2 ** np.arange(model.size)[::-1]
    following = (swept(model.weights, states, model.synchronous, law) > 0) @ values
    ends = (settled(model.weights, states, model.synchronous, law) > 0) @ values
    # All the cycles share one valley: there can be hundreds.
    basins = np.where(is_fixed(model.weights, states[ends], law), ends, len(states))
    heights, across, kinds, left = energy(model.weights, states, law), np.zeros(len(states)), np.zeros_like(ends), 0.0
    names = {
        "memory": tr("ends in a memory"),
        "reversed": tr("ends reversed"),
        "spurious": tr("ends spurious"),
        "cycle": tr("ends in a cycle"),
    }
    if not model.stored:  # the weights were given, so no attractor is a memory or spurious
        names = {"spurious": tr("ends in an attractor"), "cycle": names["cycle"]}
    for basin in np.unique(basins):
        members = np.flatnonzero(basins == basin)
        members = members[np.argsort(heights[members], kind="stable")]
        rank = np.arange(len(members))
        across[members] = left + len(members) / 2 + (rank + 1) // 2 * (-1) ** rank
        kinds[members] = list(names).index(_rest(model, states[ends[members[0]]]))
        left += len(members) + len(states) / 40
    xy = np.column_stack([across, heights])
    reach = np.maximum(np.ptp(xy, axis=0), 1)
    signs = [state_name(model, state) for state in states]

    def start_at(x: float, y: float) -> Act:
        return drawn(states[np.square((xy - (x, y)) / reach).sum(1).argmin()])

    now = (model.units > 0) @ values
    marks: list[Mark] = [
        Path(np.hstack([xy, xy[following]]).reshape(-1, 2), ink="muted", join="pairs", style="faint"),
        Points(
            xy,
            classes=kinds,
            class_names=list(names.values()),
            style="small",
            describe=lambda k: f"{signs[k]} → {signs[ends[k]]}",
        ),
        Points(xy[now, None], ink="error", style="ring", sizes=24),
    ]
    if following[now] != now and following[following[now]] == now:
        marks.append(Vector(xy[[now, following[now]]], heads=2))
    if ending := outcome(model):
        foot = np.array([across.mean(), heights.min()])
        marks.append(Annotation(foot, ending, ink="error", pill=True, offset=(0, 28)))
    order = Instruction(tr("Lines: one update. Press to start there."))
    if law.order:
        order = Instruction(tr("Lines: a sweep in the given order. Press to start there."))
    elif not model.synchronous:
        order = Instruction(tr("Lines: a sweep by number. Press to start there."))
    # The places along it mean nothing, so it has no numbers.
    unnumbered = Axis(tr("all {count} states, by basin", count=len(states)), padded_span(across, 0.06), ticks=[""])
    return Plot(
        unnumbered,
        Axis(tr("energy"), covers=(heights.min() - reach[1] / 6,)),
        tuple(marks),
        on_press=start_at,
        note=order,
    )
