"""The choice of machine, the pair being optimised, and the multipliers."""

import numpy as np

from nnviz.core.figures import Axis, Chooser, Figure, Mark, Path, Plot, Points, Stack
from nnviz.core.picks import Part
from nnviz.core.presenter import Presenter
from nnviz.core.text import tr
from nnviz.models.svm.machine import BinarySVM
from nnviz.models.svm.rule import SVM, Check, Choose, Solve, Update
from nnviz.parts.panels.plane import class_points
from nnviz.parts.panels.samples import class_names, padded_span

POINT = Part("point")  # a row that is clicked to be sent through the network
MOST_POINTS = 600


def contest(presenter: Presenter[SVM], machine: BinarySVM) -> str:
    """Return a machine's name, which is that of its two classes."""
    first, second = (class_names(presenter.data)[label] for label in machine.classes)
    return tr("{first} against {second}", first=first, second=second)


def shown_machine(presenter: Presenter[SVM]) -> tuple[BinarySVM, tuple[Chooser, ...]]:
    """Return the machine in training or the one that the user has chosen, and the menu for choosing."""
    assert isinstance(presenter.phases[0], Choose | Check)
    machines, training = presenter.model.machines, presenter.phases[0].machine
    if len(machines) == 1:
        return training, ()
    options = {-1: tr("In training")} | {machine.number: contest(presenter, machine) for machine in machines}
    chooser = presenter.chooser("machine", tr("Machine"), options)
    return training if chooser.current < 0 else machines[chooser.current], (chooser,)


def pair_in(presenter: Presenter[SVM], machine: BinarySVM) -> list[int]:
    """Return the pair that is being optimised, if it belongs to this machine."""
    chosen = presenter.passed(Choose)
    return [chosen.i, chosen.j] if chosen and chosen.machine is machine else []


def _first_top(presenter: Presenter[SVM]) -> float:
    """Return where an axis of α ends while every multiplier is 0."""
    return 1.0 if presenter.model.hard else presenter.model.settings["C"]


def pair_box(presenter: Presenter[SVM]) -> Figure:
    """Draw the two multipliers, and the line along which they can move."""
    chosen, solved, updated = presenter.passed(Choose), presenter.passed(Solve), presenter.passed(Update)
    if chosen is None:
        return Stack((), note=tr("No pair is left to optimise."))
    machine, penalty, pair = chosen.machine, chosen.machine.C, [chosen.i, chosen.j]
    old, new = (state["alpha"].ravel()[machine.slots[pair]] for state in (presenter.before, presenter.model.parameters))
    way = machine.y[pair] * (1, -1)
    ahead, behind = (np.where(way == sign, penalty - old, old).min() for sign in (1, -1))
    ideal = old + way * min(solved.t_best if solved else 0, 1.5 * penalty)
    top = min(penalty, 2 * max(old.max(), ideal.max()) or _first_top(presenter))
    span = min(-0.08 * top, 1.1 * ideal.min()), max(1.08 * top, 1.05 * ideal.max())
    marks: list[Mark] = [
        Path(min(penalty, 100 * top) * np.array([[0.0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]), ink="muted", style="thin"),
        Path(old + np.outer([-min(behind, 2 * top), min(ahead, 2 * top)], way), name=tr("allowed")),
        Points(old[None], name=tr("before"), ink="muted"),
    ]
    if solved:
        marks.append(Points(ideal[None], name=tr("best"), ink="error", style="star"))
    if updated:
        marks += [Path(np.array([old, new]), ink="text", join="arrows"), Points(new[None], style="ring")]
    x, y = (Axis(tr("α of row {row}", row=row), span) for row in presenter.data.train.numbers[machine.rows[pair]])
    note = tr("The pair moves on a line, inside the box from 0 to C.")
    if presenter.model.hard:
        note = tr("The pair moves on a line, and neither may fall below 0.")
    return Plot(x, y, tuple(marks), equal=True, note=note)


def multipliers(presenter: Presenter[SVM]) -> Figure:
    """Draw the optimality conditions: α is 0 beyond the margin, C inside it, and anything between only on it."""
    model, (machine, choosers) = presenter.model, shown_machine(presenter)
    few = slice(None, None, -(-len(machine.rows) // MOST_POINTS))
    rows, alphas = presenter.data.train.take(machine.rows[few]), machine.alpha[few]
    reach = 1 - machine.y[few] * (machine.r[few] - model.bias[machine.number])
    (low, high), penalty = padded_span(np.append(reach, [0, 2])), machine.C
    top = min(penalty, 2 * alphas.max() or _first_top(presenter))
    ceiling = min(penalty, 100 * top)
    marks = (
        Path(np.array([[low, ceiling], [1, ceiling], [1, 0], [high, 0]]), name=tr("optimal"), ink="muted"),
        class_points(presenter.data, rows, np.column_stack([reach, alphas]), style="small"),
    )
    across = Axis(tr("label × f (1 is on the margin)"), (low, high))
    return Plot(across, Axis("α", (-0.08 * top, 1.08 * top)), marks, choosers=choosers)
