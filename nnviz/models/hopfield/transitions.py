"""The diagram of all the states of a small network, and of the updates that lead from one to another."""

from dataclasses import replace

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.figures import Figure, Quantity
from nnviz.core.markup import Symbol
from nnviz.core.scene import Arrow, Item, Label, Plate, Rect, Scene
from nnviz.core.text import Instruction, tr
from nnviz.maths.binary import all_states
from nnviz.models.hopfield.attractors import TOLERANCE, energy, is_fixed, swept
from nnviz.models.hopfield.panels import drawn, state_name
from nnviz.models.hopfield.rule import Hopfield

MOST_UNITS = 4
_WIDTH, _HEIGHT = 360, 280


def attractors(model: Hopfield) -> list[str]:
    """Return the names of the states that no update changes."""
    states = model.law.states(all_states(model.size))
    return [state_name(model, state) for state in states[is_fixed(model.weights, states, model.law)]]


def moves(model: Hopfield) -> list[tuple[int, int, str]]:
    """Return each update that changes a state: the states' places in binary order, and the unit that flips."""
    states, values = model.law.states(all_states(model.size)), 2 ** np.arange(model.size)[::-1]
    flips = swept(model.weights, states, True, model.law) != states
    if model.synchronous:
        return [(k, k ^ int(flip @ values), "") for k, flip in enumerate(flips) if flip.any()]
    return [(k, k ^ int(values[unit]), str(unit + 1)) for k, unit in np.argwhere(flips).tolist()]


def diagram(model: Hopfield) -> Figure:
    """Draw the states in a column, from the highest energy to the lowest, with an arrow for each change."""
    states = model.law.states(all_states(model.size))
    heights, fixed = energy(model.weights, states, model.law), is_fixed(model.weights, states, model.law)
    rows, pitch = np.argsort(np.argsort(-heights, kind="stable")).tolist(), _HEIGHT / len(states)
    cards = [Rect.around((_WIDTH / 2, pitch * (row + 0.5)), 136, pitch * 0.82) for row in rows]
    items: list[Item] = []
    for start, end, unit in moves(model):
        here, reach = _same(states[start], model.units), rows[end] - rows[start]
        # Half of the arcs go on each side. Two units have a side each, so that no arcs meet at a card.
        right = unit == "2" if unit and model.size == 2 else rows[start] % 2 == 0
        (x, y), (_, y_end) = (card.right(2) if right else card.left(2) for card in (cards[start], cards[end]))
        inset = pitch / 6 if reach > 0 else -pitch / 6
        bend = (10 + 100 * abs(reach) / len(states)) * (1 if right == (reach > 0) else -1)
        arrow = Arrow(((x, y + inset), (x, y_end - inset)), unit, bend=bend, width=2.5 if len(states) <= 4 else 1.5)
        uphill = heights[end] > heights[start] + TOLERANCE
        items.append(replace(arrow, ink="alarm") if uphill else replace(arrow, focus=here))
    energies, size = Quantity(lambda _: Symbol("E"), heights), 15 if len(states) <= 8 else 12
    for k, (state, card) in enumerate(zip(states, cards, strict=True)):
        press, name, at_rest = drawn(state), state_name(model, state), bool(fixed[k])
        items += [
            Plate(card, ink="accent" if at_rest else "muted", focus=_same(state, model.units), press=press),
            Label(card.left(-8), name, size=size, ink="text", bold=at_rest, align=0, press=press),
            Label(card.right(-6), [Symbol("E"), " = "], quantity=energies, index=(k,), size=size - 1, align=1),
        ]
    note = tr("Blue states are attractors. An arrow's number is the unit that flips. Press a state to start there.")
    if model.synchronous:
        note = tr("Blue states are attractors. An arrow is one update of all the units. Press a state to start there.")
    return Scene(items, (_WIDTH, _HEIGHT), note=Instruction(note))


def _same(state: Array, other: Array) -> bool:
    return bool((state == other).all())
