"""The diagram of all the states of a small network, and of the updates that lead from one to another."""

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.figures import Figure, Quantity
from nnviz.core.markup import Symbol
from nnviz.core.scene import Arrow, Item, Label, Plate, Rect, Scene
from nnviz.core.text import Instruction, tr
from nnviz.maths.binary import all_states
from nnviz.models.hopfield.attractors import energy, is_fixed, swept
from nnviz.models.hopfield.panels import drawn, state_name
from nnviz.models.hopfield.rule import Hopfield

MOST_UNITS = 4
_WIDTH, _HEIGHT, _MIDDLE = 680, 304, 152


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
    """Draw the states in a row, from the highest energy to the lowest, with an arrow for each change."""
    states = model.law.states(all_states(model.size))
    heights, fixed = energy(model.weights, states, model.law), is_fixed(model.weights, states, model.law)
    columns = np.argsort(np.argsort(-heights, kind="stable")).tolist()
    slot = _WIDTH / len(states)
    cards = [Rect.around((slot * (column + 0.5), _MIDDLE), min(slot - 4, 74), 46) for column in columns]
    items: list[Item] = []
    for start, end, unit in moves(model):
        here, reach = _same(states[start], model.units), columns[end] - columns[start]
        above = columns[start] % 2 == 0  # half of the arcs on each side
        (x, y), (x_end, _) = (card.top(2) if above else card.bottom(2) for card in (cards[start], cards[end]))
        inset = np.sign(reach) * slot / 6
        bend = (14 + 100 * abs(reach) / len(states)) * (1 if above == (reach > 0) else -1)
        ends = (x + inset, y), (x_end - inset, y)
        items.append(Arrow(ends, unit, bend=bend, width=2 if here else 1.3, focus=here))
    energies, size = Quantity(lambda _: Symbol("E"), heights), 17 if len(states) <= 8 else 12
    for k, (state, card) in enumerate(zip(states, cards, strict=True)):
        press, (x, y) = drawn(state), card.centre
        items += [
            Plate(card, ink="accent" if fixed[k] else "muted", focus=_same(state, model.units), press=press),
            Label((x, y - 10), state_name(model, state), size=size, ink="text", bold=bool(fixed[k]), press=press),
            Label(
                (x, y + 12), [Symbol("E"), " = "] if len(states) <= 8 else "", quantity=energies, index=(k,), size=12
            ),
        ]
    note = tr("Bold states are attractors. An arrow's number is the unit that flips. Press a state to start there.")
    if model.synchronous:
        note = tr("Bold states are attractors. An arrow is one update of all the units. Press a state to start there.")
    return Scene(items, (_WIDTH, _HEIGHT), note=Instruction(note))


def _same(state: Array, other: Array) -> bool:
    return bool((state == other).all())
