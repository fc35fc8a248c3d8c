"""The parts of a document that say how a run is set up: its data, network, settings and parameters."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nnviz.core import numbers
from nnviz.core.edits import Retune
from nnviz.core.figures import Figure, Network, drawn_parameters
from nnviz.core.markup import Node, operator, row, word
from nnviz.core.notation import NOTATIONS
from nnviz.core.presenter import View
from nnviz.core.settings import Setting, as_shown
from nnviz.core.text import shown, tr
from nnviz.course.documents.blocks import (
    TEXT_WIDTH,
    Block,
    Paragraph,
    Piece,
    RichText,
    figure_blocks,
    sentences,
    tables,
)
from nnviz.data.notes import fact_of
from nnviz.data.preparation import PREPARATION, SCALE
from nnviz.data.sets.entry import NOISE, SIZE
from nnviz.data.splitting import FOLDS, SPLIT
from nnviz.data.table import KINDS, ROLES
from nnviz.engine.experiment import SEED
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor
from nnviz.session.frame import Detail, Frame, frame_of
from nnviz.session.parameter_names import parameter_titles

HAND_SIZED = 64  # parameters that are written out one by one
_MOST_COLUMNS = 30


class ParameterArray(NamedTuple):
    """An array of parameters, with the signs and the order of indices that the chosen notation gives it."""

    key: str
    title: str
    values: np.ndarray
    frame: Frame

    @property
    def is_transposed(self) -> bool:
        """Whether the notation writes the matrix with a row for each receiving unit, where it is held the other way."""
        drawn = drawn_parameters(self.frame.network).get(self.key)
        from_to = self.values.ndim == 2 and drawn is not None and not drawn.transposed
        return from_to and not NOTATIONS[self.frame.view.notation].source_first

    def symbol(self, at: tuple[int, ...]) -> Node:
        """Return an entry's symbol in the diagram, or else its place, counted from 1."""
        drawn = drawn_parameters(self.frame.network).get(self.key)
        order = -1 if drawn and drawn.transposed else 1
        if drawn and drawn.values.shape[::order] == self.values.shape:
            return drawn.symbol(*at[::order]).node
        return word(str([index + 1 for index in at or (0,)]))


def snapshot(run: Run, view: View, phase: int | None = None) -> Frame:
    """Return the run's frame without its panels, and with its parameters as they are now."""
    return replace(frame_of(Cursor(run, phase), view, Detail.NETWORK), parameters=run.parameters)


def parameter_arrays(frame: Frame) -> list[ParameterArray]:
    """Return the frame's arrays of parameters, less any that are empty."""
    drawn, arrays = drawn_parameters(frame.network), []
    for key, title in parameter_titles(frame).items():
        values = frame.parameters[key] * (drawn[key].sign if key in drawn else 1.0)
        if values.size:
            arrays.append(ParameterArray(key, title, values, frame))
    return arrays


def data_paragraphs(run: Run, in_study: bool = False) -> list[Block]:
    """Return what is learnt from what. The runs of a study may each split the rows differently, so it omits them."""
    *lines, rows = run.summary.lines()
    return [Paragraph(tr("Data: {name}", name=run.summary.title)), sentences(*lines, "" if in_study else rows)]


def data_blocks(run: Run, in_study: bool = False) -> list[Block]:
    """Return the data in words, with its credit and notes, and a table of its columns."""
    table, blocks = run.prepared.table, data_paragraphs(run, in_study)
    if table.credit:
        blocks.append(Paragraph(tr("Source: {credit}.", credit=table.credit)))
    blocks += [Paragraph(fact_of(note)) for note in (table.notes if in_study else run.notes)]
    places = [*table.having("target"), *([] if table.image or table.is_text else table.having("input"))]
    rows = []
    for place in sorted(places[:_MOST_COLUMNS]):
        column, missing = table.columns[place], int(np.isnan(table.cells[:, place]).sum())
        rows.append(
            [shown(column.name), tr(ROLES[column.role]), tr(KINDS[column.kind]), table.extent(place), str(missing)]
        )
    header = [tr("Column"), tr("Role"), tr("Kind"), tr("Values"), tr("Missing")]
    blocks += tables(tr("The columns that were used"), header, rows)
    if len(places) > _MOST_COLUMNS:
        note = tr("The table lists {shown} of the {count} columns.", shown=_MOST_COLUMNS, count=len(places))
        blocks.append(Paragraph(note, "note"))
    return blocks


def diagram(network: Figure, caption: str) -> list[Block]:
    is_low = isinstance(network, Network) and all(group.size <= 3 for group in network.groups)
    return figure_blocks(caption, network, (TEXT_WIDTH, 7.0 if is_low else 8.5))


def _written_out(array: ParameterArray, decimals: int) -> list[RichText]:
    """Return an array's entries under their symbols. One that is long, or has no symbols, is given row by row."""
    values = array.values
    if values.size > HAND_SIZED or array.symbol((0,) * values.ndim).tag == "mtext":
        lines = values.reshape(-1, values.shape[-1] if values.ndim else 1)
        texts = (
            ", ".join(numbers.show(value, decimals) for value in line)
            for line in (lines.T if array.is_transposed else lines)
        )
        return [(f"({text})" if values.size > 1 else text,) for text in texts]
    entries: list[Piece] = []
    for at, value in np.ndenumerate(values):
        entries += [",  ", row(array.symbol(at), operator("="), Node("mn", numbers.show(value, decimals)))]
    return [tuple(entries[1:])]


def parameter_table(frame: Frame, caption: str, most: int = HAND_SIZED) -> list[Block]:
    """Return every value of a hand-sized network, or the size and range of each array of a larger one."""
    arrays, decimals = parameter_arrays(frame), frame.view.decimals
    rows: list[list[RichText]] = []
    if sum(array.values.size for array in arrays) <= most:
        for array in arrays:
            rows += [[array.title if k == 0 else "", line] for k, line in enumerate(_written_out(array, decimals))]
        return tables(caption, [tr("Parameters"), tr("Values")], rows)
    for array in arrays:
        ends = (numbers.show(float(end), decimals) for end in (array.values.min(), array.values.max()))
        rows.append([array.title, " × ".join(map(str, array.values.shape)) or "1", *ends])
    return tables(caption, [tr("Parameters"), tr("Size"), tr("Smallest"), tr("Largest")], rows)


def settings_in_use(run: Run) -> Iterator[Setting]:
    """Yield the settings that apply to this run, less the further options that were left switched off."""
    for setting in run.kind.settings:
        value = run.settings[setting.key]
        is_off = value == setting.default and (value == [] or as_shown(setting, value) == tr("Off"))
        if setting.applies(run.settings, run.data) and (setting.basic or not is_off):
            yield setting


def settings_rows(run: Run) -> dict[str, str]:
    """Return each setting's label and its value now, and last the seed."""
    rows = {tr(setting.label): as_shown(setting, run.settings[setting.key]) for setting in settings_in_use(run)}
    return rows | {tr(SEED.label): str(run.experiment.seed)}


def data_rows(run: Run) -> dict[str, str]:
    """Return how the data was prepared, and each option that was given for it, as `settings_rows` does."""
    given = {**run.experiment.data, SCALE.key: run.prepared.scale, "shuffle": run.data.shuffle}
    options = () if run.summary.is_text else (*PREPARATION, SPLIT, FOLDS)
    return {tr(each.label): as_shown(each, given[each.key]) for each in (*options, SIZE, NOISE) if each.key in given}


def settings_table(caption: str, settings: Mapping[str, str]) -> list[Block]:
    """Return labels and values in two pairs of columns."""
    pairs = [list(pair) for pair in settings.items()]
    half = -(-len(pairs) // 2)
    rows = [left + right for left, right in zip(pairs[:half], [*pairs[half:], ["", ""]], strict=False)]
    return tables(caption, [tr("Setting"), tr("Value")] * 2, rows)


def settings_blocks(run: Run) -> list[Block]:
    """Return the settings, and all that was changed by hand."""
    blocks = settings_table(tr("The settings and the seed"), settings_rows(run) | data_rows(run))
    return blocks + [Paragraph(sentence, "note") for sentence in _changes(run)]


def _changes(run: Run) -> Iterator[str]:
    """Yield what the settings alone would not repeat."""
    declared, values = {setting.key: setting for setting in run.kind.settings}, dict(run.record().settings)
    events = [event for event in run.timeline.events if event.step <= run.step]
    if run.experiment.parameters:
        yield tr("Some of the initial parameters were given, and not drawn at random.")
    if edits := sum(event.by_hand for event in events):
        yield tr("Changes made by hand to the weights or the state of the network: {count}.", count=edits)
    for step, change in events:
        for key, value in change.settings.items() if isinstance(change, Retune) else ():
            old, new = as_shown(declared[key], values[key]), as_shown(declared[key], value)
            values[key] = value
            if step:
                yield tr(
                    "After step {step}, “{setting}” was changed from {old} to {new}.",
                    step=step,
                    setting=declared[key].label,
                    old=old,
                    new=new,
                )
