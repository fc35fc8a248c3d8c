"""Answers for new rows, through a run's own encoding and scaling."""

import warnings
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.errors import UserError
from nnviz.core.model import Model
from nnviz.core.settings import Settings
from nnviz.core.text import Phrase, shown, tr
from nnviz.data import characters, series, text
from nnviz.data.preparation import Prepared
from nnviz.data.reading import from_python, read_table
from nnviz.data.reading.options import reading_options
from nnviz.data.table import Table
from nnviz.engine.experiment import spelling
from nnviz.evaluation.evaluation import Evaluation

READING_KEYS = ("encoding", "sheet", "separator", "decimal", "header", "as_number", "transpose", "target_file")
_ON_OFF = (-1, 0, 1)
_FAR = 0.5  # of the width of the training range, past either end


@dataclass(frozen=True)
class Prediction:
    table: Table
    answers: dict[str, Array]  # the answer itself
    details: dict[str, Array]  # a classifier's outputs
    notes: list[str]
    outside: Array  # for each row, how it lies far outside the training range; empty text if it does not
    parts: Array | None = None  # where the rows are the training table's: whether each was trained on or held out
    evaluation: Evaluation | None = None  # where the rows come with their true targets

    def given(self, place: int, rows: slice = slice(None)) -> list[float | str | None]:
        """Return one column's cells, as they were written if they came from a file."""
        return self.table.written[place][rows].tolist() if self.table.written else self.table.values(place, rows)

    @property
    def results(self) -> dict[str, Array]:
        """Return the columns that follow the user's own. `outside` is one of them only if it marks a row."""
        marks = {tr("far outside the training range"): self.outside} if (self.outside != "").any() else {}
        return self.answers | self.details | self.part_column | marks

    @property
    def part_column(self) -> dict[str, Array]:
        """Return the column that marks the test rows of the training table, or nothing for other rows."""
        return {} if self.parts is None else {tr("set of rows"): self.parts}

    def main(self, warn: bool = False) -> Array:
        for note in self.notes if warn else ():
            warnings.warn(note, stacklevel=3)
        columns = list(self.answers.values())
        return columns[0] if len(columns) == 1 else np.column_stack(columns)


def _labels(classes: tuple[str, ...]) -> Array:
    """Return the class names. Those that were whole numbers come back as whole numbers."""
    names = [shown(name) for name in classes]
    if all(name.removeprefix("-").isdecimal() and len(name) < 18 and name == str(int(name)) for name in names):
        return np.array(list(map(int, names)))
    return np.array(names)


def _unmarked(count: int) -> Array:
    return np.full(count, "", dtype=object)


def _outside(raw: Array, prepared: Prepared, has_target: bool = True) -> Array:
    """Return, for each row of unscaled inputs, the one that lies farthest outside the training range, if far."""
    data, marks = prepared.data, _unmarked(len(raw))
    low, high = data.train.raw.min(0).astype(float), data.train.raw.max(0).astype(float)
    if data.image:  # a corner that was always blank still has the range of a pixel
        low, high = np.full_like(low, low.min()), np.full_like(high, high.max())
    columns = {column.name: column for column in prepared.encoder.columns}
    numeric = np.array([columns[feature.column].categories is None for feature in data.features])
    width = np.maximum(high - low, 1e-6 * np.maximum(np.abs(high), 1e-300))
    with np.errstate(all="ignore"):
        beyond = np.nan_to_num(np.maximum(low - raw, raw - high) / width) * numeric
    if not has_target and np.isin(data.train.raw, _ON_OFF).all():  # a damaged pattern is what a memory is for
        beyond[np.isin(raw, _ON_OFF)] = 0
    for row in np.flatnonzero(beyond.max(1) > _FAR):
        k = beyond[row].argmax()
        feature = data.features[k]
        percent = columns[feature.column].unit == "%" and not feature.difference.ratio
        value, least, most = (f"{100 * v:.6g}%" if percent else f"{v:.6g}" for v in (raw[row, k], low[k], high[k]))
        message = Phrase("“{column}” is {value}; training had {low} to {high}")
        marks[row] = tr(message, column=feature.name, value=value, low=least, high=most)
    return marks


def _outside_notes(outside: Array) -> list[str]:
    rows = np.flatnonzero(outside != "")
    message = Phrase(
        "Row {row} is far outside the training range, so do not trust its answer: {why} (rows like it: {count})."
    )
    return [tr(message, row=rows[0] + 1, why=outside[rows[0]], count=len(rows))] if len(rows) else []


def _look_up(model: Model, asked: Any, encoding: str | None) -> Prediction:
    """Answer words and analogies with what lies nearest, and the vector. One with no vector is left blank."""
    table, codes = text.queries(asked, model.data.words, encoding)
    answers = model.answer(codes) or {}
    vectors = np.ma.masked_invalid(model.predict(codes).astype(float))
    details = dict(list(answers.items())[1:]) | {f"v{k}": values for k, values in enumerate(vectors.T, 1)}
    notes = []
    if len(blank := np.flatnonzero(np.ma.getmaskarray(vectors)[:, 0])):
        message = Phrase("“{word}” has no vector: the text uses it too seldom, or never (rows like it: {count}).")
        notes.append(tr(message, word=table.values(0)[blank[0]], count=len(blank)))
    return Prediction(table, dict(list(answers.items())[:1]), details, notes, _unmarked(len(table)))


def _continue(model: Model, asked: Any, encoding: str | None) -> Prediction:
    """Answer prompts with what the network writes after each."""
    prompts = characters.read_prompts(asked, model.data.words, encoding)
    with np.errstate(all="ignore"):
        written, remarks = zip(*map(model.continuation, prompts), strict=True)
    first = {remark: remarks.index(remark) for remark in remarks if remark}
    notes = [tr("Prompt {number}: {note}", number=place + 1, note=remark) for remark, place in first.items()]
    answers = {tr("continuation"): np.array(written, object)}
    return Prediction(characters.line_table(prompts), answers, {}, notes[:10], _unmarked(len(prompts)))


def _forecast(model: Model, prepared: Prepared, table: Table) -> Prediction:
    """Forecast each row's value from the rows before it. Where a value is blank, its forecast stands in for it."""
    data, (known, inputs, places, notes) = prepared.data, series.history(prepared, table)
    name, difference = data.outputs[0].column, data.features[0].difference
    with np.errstate(all="ignore"):
        outputs = model.predict(inputs).astype(float)
        numbers = difference.forecasts(known, data.target_scaling.undo(outputs)[:, 0])
    if not np.isfinite(outputs).all() or np.isinf(numbers).any():
        raise UserError(tr("The series is too far from the training data to compute an answer."))
    values = _labels(data.classes)[data.classify(outputs)] if data.classes else numbers
    unanswered = (places < 0) | np.isnan(numbers[places])
    if difference.lag > 1 and unanswered.any():
        message = Phrase("Rows that get no prediction, since a season of {lag} time steps must come first: {count}")
        notes.append(tr(message, lag=difference.lag, count=int(unanswered.sum())))
    if not np.isnan(numbers[-1]):
        last = values[-1] if data.classes else f"{values[-1]:.6g}"
        notes.append(tr("After the last row, the next “{column}” is predicted to be {value}.", column=name, value=last))
    answers = np.ma.masked_array(values[places], unanswered)
    # An answer rests most on the inputs just before it. Where the series is blank, its forecast stood in for it.
    own = inputs[:, : len(data.outputs)]
    own[...] = np.where(np.isnan(own), np.vstack([own[:1], outputs[:-1]]), own)
    outside = np.where(unanswered, "", _outside(data.scaling.undo(inputs[places]), prepared))
    notes = [*table.notes, *notes, *_outside_notes(outside)]
    return Prediction(table, {tr("predicted {name}", name=name): answers}, {}, notes, outside)


def predict(
    model: Model, prepared: Prepared, rows: Any, options: Settings, reading: Settings | None = None
) -> Prediction:
    """Answer new rows. `options` is the run's [data]; `reading` says how these rows are written."""
    reading = reading or {}
    for key in reading:
        if key not in READING_KEYS:
            message = Phrase("“{key}” does not apply to new rows. These options do: {keys}.")
            raise UserError(tr(message, key=key, keys=", ".join(READING_KEYS)))
    reading = reading_options(reading)
    if prepared.data.words and prepared.table.is_lines:
        return _continue(model, rows, reading.get("encoding"))
    if prepared.data.words:
        return _look_up(model, rows, reading.get("encoding"))
    if isinstance(rows, str | PathLike):
        table = read_table(Path(rows), {**spelling(options), **reading}, like=prepared.table)
    else:
        table = rows if isinstance(rows, Table) else from_python(rows, options=reading, like=prepared.table)
    if prepared.data.clock:
        return _forecast(model, prepared, table)
    data, details = prepared.data, {}
    with np.errstate(all="ignore"):
        inputs, notes = prepared.inputs(table)
        answers = model.answer(inputs)
        outputs = model.predict(inputs).astype(float) if answers is None else np.column_stack(list(answers.values()))
    has_target = answers is None
    if outputs.dtype.kind == "f" and len(broken := np.flatnonzero(~np.isfinite(outputs).all(1))):
        raise UserError(tr("Row {row} is too far from the training data to compute an answer.", row=broken[0] + 1))
    if answers is None and data.classes:
        name = tr("predicted {name}", name=data.outputs[0].column)
        answers = {name: _labels(data.classes)[model.classify(inputs)]}
        names = data.classes[-outputs.shape[1] :]
        if data.coded:
            names = tuple(output.name for output in data.outputs)
            answers = {tr("predicted {name}", name=", ".join(names)): answers[name]}
        details = {tr("output for {name}", name=name): values for name, values in zip(names, outputs.T, strict=False)}
    elif answers is None:
        columns = zip(data.outputs, data.target_scaling.undo(outputs).T, strict=True)
        answers = {tr("predicted {name}", name=output.name): values for output, values in columns}
    outside = _outside(prepared.encoder.encode(table)[0], prepared, has_target)
    return Prediction(table, answers, details, [*table.notes, *notes, *_outside_notes(outside)], outside)
