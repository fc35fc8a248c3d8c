"""One problem: its givens are read off the network, and its blanks and key off the worked solution."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from nnviz.core import numbers
from nnviz.core.errors import UserError, unknown
from nnviz.core.expression import Var, numeral, within
from nnviz.core.figures import Group, Network, Quantity
from nnviz.core.formula import Formula
from nnviz.core.limits import Limit
from nnviz.core.markup import Name, Node, Symbol, operator, row, word
from nnviz.core.picks import MEMBER, Pick
from nnviz.core.presenter import View
from nnviz.core.text import Phrase, tr
from nnviz.course.templates import Template
from nnviz.course.wording import Wording, maths, wording
from nnviz.course.worked import WorkedPhase, WorkedStep, worked_steps
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor

DECIMALS = 4
UNITS = Limit(5, Phrase("units in a layer of a problem"))  # a longer sum is not printed in full
LAYERS = Limit(4, Phrase("layers in a problem"))
BATCH = Limit(4, Phrase("samples in a step of a problem"))
_PRESENTING = ("sample", "samples", "pattern")  # phases that only say what the paper gives


class Entry(NamedTuple):
    """A given, or the answer to a blank."""

    symbol: Symbol
    value: float | str
    shown: Node
    new: bool = False  # a parameter, after its update
    formula: Formula | None = None  # the line of the working that gives it


class Unit(NamedTuple):
    column: int
    name: Symbol
    notes: tuple[Symbol, ...]


class Sketch(NamedTuple):
    """The network in symbols. It holds no number, so it can give no answer away."""

    units: dict[tuple[str, int], Unit]
    links: list[tuple[tuple[str, int], tuple[str, int], Symbol]]


@dataclass(frozen=True)
class ProblemStep:
    """One step of a problem."""

    sample: tuple[Entry, ...]  # a batch's samples follow one another
    blanks: tuple[Entry, ...]
    working: WorkedStep

    @property
    def heading(self) -> str:
        return tr("Step {number}", number=self.working.number)


@dataclass(frozen=True)
class Problem:
    template: Template
    experiment: Experiment | None  # to open in the window
    question: Wording
    givens: tuple[tuple[Entry, ...], ...]  # a row for each array
    parts: tuple[ProblemStep, ...]
    sketch: Sketch | None

    @property
    def numbers(self) -> tuple[float | str, ...]:
        """All that is given, which tells one problem of a kind from another."""
        printed = [*self.givens, *(part.sample for part in self.parts)]
        return tuple(entry.value for entries in printed for entry in entries)


def name_of(entry: Entry) -> Node:
    return row(word(tr("new") + " " if entry.new else ""), entry.symbol.node, operator("="))


def given_rows(problem: Problem) -> list[list[Node]]:
    """Return the samples and the givens in rows, so that a matrix looks like one. An empty row parts two arrays."""

    def stated(entry: Entry) -> Node:
        return row(entry.symbol.node, operator("="), entry.shown)

    samples = [part for part in problem.parts if part.sample]
    rows: list[list[Node]] = []
    for part in samples:
        each = len(part.sample) // max(len(part.working.rows), 1)
        heading = [word(tr("Row {row}", row=part.working.number))] if len(samples) > 1 else []
        for first in range(0, len(part.sample), each):
            rows.append([*heading, *map(stated, part.sample[first : first + each])])
    letter = None
    arrays = [entries for entries in problem.givens if len(entries) > 1]
    singles = tuple(entries[0] for entries in problem.givens if len(entries) == 1)
    for entries in filter(None, [*arrays, singles]):
        if rows and entries[0].symbol.base != letter:
            rows.append([])
        letter = entries[0].symbol.base
        rows.append(list(map(stated, entries)))
    return rows


def formulas_of(steps: Iterable[WorkedStep]) -> list[Formula]:
    return [formula for step in steps for phase in step.phases for formula in phase.formulas]


def _operands(formula: Formula) -> list[str]:
    return [part.symbol.base for part in within(formula.expression) if isinstance(part, Var)]


def given_entry(symbol: Symbol, value: float) -> Entry:
    printed = numbers.to_place(numbers.decimal(value), -DECIMALS).normalize()
    if abs(float(printed) - value) > 1e-9:
        message = Phrase("{name} = {value} cannot be printed exactly. Give it a round value in the template.")
        raise UserError(tr(message, name=str(symbol), value=f"{value:.8g}"))
    return Entry(symbol, float(printed), numeral(printed).node)


def _entries(quantity: Quantity) -> tuple[Entry, ...]:
    return tuple(given_entry(quantity.symbol(*at), float(value)) for at, value in np.ndenumerate(quantity.values))


def _network(run: Run, view: View, phase: int | None) -> Network:
    network = Cursor(run, 0).presenter(view, phase).network()
    if not isinstance(network, Network):
        raise UserError(tr("This network cannot be set as a problem."))
    LAYERS.check(len(network.groups))
    UNITS.check(max(group.size for group in network.groups))
    return network


def _sample(run: Run, network: Network, step: WorkedStep, member: int) -> tuple[Entry, ...]:
    inputs, targets = network.groups[0].value, [note for note in network.groups[-1].notes if not note.parameter]
    if step.phases[0].name not in _PRESENTING or inputs is None:
        return ()
    entries = tuple(entry for quantity in (inputs, *targets) for entry in _entries(quantity))
    table = run.prepared.table
    for place in [] if targets else table.having("target"):
        label = str(table.values(place)[step.rows[member] - 1])
        entries += (Entry(Name(tr("Class")), label, word(label)),)
    return entries


def _of_member(entry: Entry, member: int) -> Entry:
    """Mark a quantity as that of one sample of a batch, as the working does where it needs to."""
    symbol = entry.symbol
    if isinstance(symbol, Name) or "[" in symbol.sup:
        return entry
    return entry._replace(symbol=Symbol(symbol.base, symbol.sub, sup=f"{symbol.sup}[{member + 1}]"))


def _samples(run: Run, networks: list[Network], step: WorkedStep) -> tuple[Entry, ...]:
    if len(networks) == 1:
        return _sample(run, networks[0], step, 0)
    each = (_sample(run, network, step, member) for member, network in enumerate(networks))
    return tuple(_of_member(entry, member) for member, sample in enumerate(each) for entry in sample)


def _constants(template: Template, run: Run, network: Network) -> Iterator[tuple[Entry, ...]]:
    for group in network.groups:
        into = [links.weights for links in network.links if links.target == group.part and links.weights.parameter]
        notes = [note for note in group.notes if note.parameter or group is not network.groups[-1]]
        yield from map(_entries, into + notes)
    rate = {"η": "learning_rate"} if "learning_rate" in run.settings else {}
    scalars = []
    for letter, key in (rate | dict(template.given)).items():
        numeric = [name for name, value in run.settings.items() if np.asarray(value).dtype.kind in "iuf"]
        if key not in numeric:
            raise unknown(tr("setting"), key, numeric)
        if np.ndim(value := run.settings[key]):
            yield tuple(given_entry(Symbol(letter, place), each) for place, each in enumerate(value, 1))
        else:
            scalars.append(given_entry(Symbol(letter), value))
    yield tuple(scalars)


def _sketch(first: Network, last: Network) -> Sketch:
    links = [each for each in first.links if each.weights.parameter]
    linked = {end for each in links for end in (each.source, each.target)}
    outputs = {group.part: group.value for group in last.groups}

    def unit(group: Group, place: int) -> Unit:
        output = outputs.get(group.part) if group.notes or not group.column else None
        notes = tuple(note.symbol(place) for note in group.notes if note.parameter)
        return Unit(group.column, output.symbol(place) if output else Symbol(str(place + 1)), notes)

    return Sketch(
        {(g.part, place): unit(g, place) for g in first.groups if g.part in linked for place in range(g.size)},
        [
            ((each.source, i), (each.target, j), each.weights.symbol(i, j))
            for each in links
            for i, j in np.ndindex(each.weights.values.shape)
        ],
    )


def _trimmed(step: WorkedStep, unwanted: set[str]) -> WorkedStep:
    """Return only the working that was asked for. A phase with no formula keeps its sentence."""
    phases: list[WorkedPhase] = []
    for phase in step.phases:
        kept = [k for k, formula in enumerate(phase.formulas) if formula.result.symbol.base not in unwanted]
        if phase.name not in _PRESENTING and (kept or not phase.lines):
            lines, members, formulas = (
                tuple(each[k] for k in kept) for each in (phase.lines, phase.members, phase.formulas)
            )
            phases.append(replace(phase, lines=lines, members=members, formulas=formulas))  # type: ignore[arg-type]
    return replace(step, phases=tuple(phases))


def _blanks(template: Template, givens: Sequence[Entry], steps: list[WorkedStep], end: int) -> Iterator[list[Entry]]:
    """Return a blank for every parameter, since one for the winner's alone would name the winner."""
    state = {str(entry.symbol): entry._replace(new=True) for entry in givens}
    for place, step in enumerate(steps):
        blanks = []
        for phase in step.phases:
            for (line, value), formula, member in zip(phase.lines, phase.formulas, phase.members, strict=True):
                entry = Entry(formula.result.symbol, value, line.result, formula.relation == "←", formula)
                if entry.new:
                    state[str(entry.symbol)] = entry
                elif entry.symbol.base in template.ask:
                    blanks.append(_of_member(entry, member) if len(step.rows) > 1 else entry)
        results = {entry.symbol.base for entry in blanks}
        for letter in [*template.ask, *(template.ask_at_end if place == end else ())]:
            blanks += [entry for entry in state.values() if entry.symbol.base == letter and letter not in results]
        yield blanks


def _spelt(node: Node) -> str:
    """Return a formula's tokens, each marked off so that a search cannot find the m in “min”."""
    return "".join(map(_spelt, node.children)) or f"<{node.text}>"


def check_solvable(problem: Problem) -> None:
    printed = [*problem.givens, *(part.sample for part in problem.parts)]
    known = {entry.symbol.base for entries in printed for entry in entries}
    stated = "".join(_spelt(part) for part in problem.question if isinstance(part, Node))
    for formula in formulas_of(part.working for part in problem.parts):
        for letter in _operands(formula):
            if letter not in known and _spelt(maths(letter)) not in stated:
                message = Phrase(
                    "The working uses {name}, which the paper does not give. "
                    "Add it to “given”, or say what ${name}$ is in the question."
                )
                raise UserError(tr(message, name=letter))
        known.add(formula.result.symbol.base)
    if not any(part.blanks for part in problem.parts):
        raise UserError(
            tr("Nothing is asked. The working has these quantities: {names}.", names=" ".join(sorted(known)))
        )


def problem_of(template: Template, experiment: Experiment, notation: str, worked: Sequence[WorkedStep] = ()) -> Problem:
    """Return an experiment as a problem. `worked` has its steps, if they have been worked in this notation already."""
    run, view = Run(experiment), View(notation, DECIMALS)
    coming = iter(worked or worked_steps(Run(experiment), view, template.steps))
    first = _network(run, view, 0)
    givens = tuple(_constants(template, run, first))
    sketch = _sketch(first, _network(run, view, None)) if template.drawing else None
    samples, steps = [], []
    for _ in range(template.steps):
        BATCH.check(count := len(Cursor(run, 0).presenter(view, 0).batch()))
        members = [replace(view, picks=(Pick(MEMBER, (member,)),)) for member in range(count)]
        networks = [_network(run, each, 0) for each in (members if count > 1 else [view])]
        step = next(coming, None)
        if step is None:
            raise UserError(tr("Each step of a problem has to stay finite."))
        run.advance(run.step + 1, rules=False)
        samples.append(_samples(run, networks, step))
        steps.append(_trimmed(step, {*template.omit, *template.given}))
    used = {letter for formula in formulas_of(steps) for letter in _operands(formula)}

    def needed(entries: Iterable[Entry]) -> tuple[Entry, ...]:
        return tuple(entry for entry in entries if entry.symbol.base in used or isinstance(entry.symbol, Name))

    givens = tuple(filter(None, map(needed, givens)))
    end = max((place for place, sample in enumerate(samples) if sample), default=len(steps) - 1)
    blanks = _blanks(template, [entry for entries in givens for entry in entries], steps, end)
    parts = tuple(map(ProblemStep, map(needed, samples), map(tuple, blanks), steps))
    question = wording(str(template.question), notation)
    problem = Problem(template, experiment, question, givens, parts, sketch if sketch and sketch.links else None)
    check_solvable(problem)
    return problem
