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
from nnviz.data import series, text
from nnviz.data.preparation import Prepared
from nnviz.data.reading import from_python, read_table
from nnviz.data.table import Table
from nnviz.engine.experiment import spelling


@dataclass(frozen=True)
class Prediction:
    table: Table
    answers: dict[str, Array]  # the answer itself
    details: dict[str, Array]  # a classifier's outputs
    notes: list[str]

    def main(self, warn: bool = False) -> Array:
        for note in self.notes if warn else ():
            warnings.warn(note, stacklevel=3)
        columns = list(self.answers.values())
        return columns[0] if len(columns) == 1 else np.column_stack(columns)


def _labels(classes: tuple[str, ...]) -> Array:
    """Labels that were whole numbers come back as whole numbers."""
    names = [shown(name) for name in classes]
    if all(name.removeprefix("-").isdecimal() and len(name) < 18 and name == str(int(name)) for name in names):
        return np.array(list(map(int, names)))
    return np.array(names)


def _look_up(model: Model, asked: Any) -> Prediction:
    """Words and analogies: what lies nearest to each, and its vector. One that has no vector is left blank."""
    table, codes = text.queries(asked, model.data.words)
    answers = model.answer(codes) or {}
    vectors = np.ma.masked_invalid(model.predict(codes).astype(float))
    details = dict(list(answers.items())[1:]) | {f"v{k}": values for k, values in enumerate(vectors.T, 1)}
    notes = []
    if len(blank := np.flatnonzero(np.ma.getmaskarray(vectors)[:, 0])):
        message = Phrase("“{word}” has no vector: the text uses it too seldom, or never (rows like it: {count}).")
        notes.append(tr(message, word=table.values(0)[blank[0]], count=len(blank)))
    return Prediction(table, dict(list(answers.items())[:1]), details, notes)


def _forecast(model: Model, prepared: Prepared, table: Table) -> Prediction:
    """Each row's value from the rows before it. Where a value is blank, its forecast stands in for it."""
    data, (inputs, places, notes) = prepared.data, series.history(prepared, table)
    with np.errstate(all="ignore"):
        outputs = model.predict(inputs).astype(float)
    if not np.isfinite(outputs).all():
        raise UserError(tr("The series is too far from the training data to compute an answer."))
    values = _labels(data.classes)[data.classify(outputs)] if data.classes else data.target_scaling.undo(outputs)[:, 0]
    name, last = data.outputs[0].column, values[-1] if data.classes else f"{values[-1]:.6g}"
    notes.append(tr("After the last row, the next “{column}” is predicted to be {value}.", column=name, value=last))
    answers = np.ma.masked_array(values[places], places < 0)
    return Prediction(table, {tr("predicted {name}", name=name): answers}, {}, [*table.notes, *notes])


def predict(model: Model, prepared: Prepared, rows: Any, options: Settings) -> Prediction:
    if prepared.data.words:
        return _look_up(model, rows)
    if isinstance(rows, str | PathLike):
        table = read_table(Path(rows), spelling(options), like=prepared.table)
    else:
        table = rows if isinstance(rows, Table) else from_python(rows, like=prepared.table)
    if prepared.data.clock:
        return _forecast(model, prepared, table)
    data, details = prepared.data, {}
    with np.errstate(all="ignore"):
        inputs, notes = prepared.inputs(table)
        answers = model.answer(inputs)
        outputs = model.predict(inputs).astype(float) if answers is None else np.column_stack(list(answers.values()))
    if outputs.dtype.kind == "f" and len(broken := np.flatnonzero(~np.isfinite(outputs).all(1))):
        raise UserError(tr("Row {row} is too far from the training data to compute an answer.", row=broken[0] + 1))
    if answers is None and data.classes:
        name = tr("predicted {name}", name=data.outputs[0].column)
        answers = {name: _labels(data.classes)[model.classify(inputs)]}
        names = data.classes[-outputs.shape[1] :]
        details = {tr("output for {name}", name=name): values for name, values in zip(names, outputs.T, strict=False)}
    elif answers is None:
        columns = zip(data.outputs, data.target_scaling.undo(outputs).T, strict=True)
        answers = {tr("predicted {name}", name=output.name): values for output, values in columns}
    return Prediction(table, answers, details, [*table.notes, *notes])
