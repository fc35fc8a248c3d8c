"""Scores the answers for new rows that come with their true targets."""

from dataclasses import replace
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Rows
from nnviz.core.errors import UserError
from nnviz.core.model import Model
from nnviz.core.text import Phrase, tr
from nnviz.data.encoding import aligned
from nnviz.data.preparation import Prepared
from nnviz.data.series import carried_forward
from nnviz.data.table import Column, Table
from nnviz.data.targets import Targets, class_codes, one_hot_targets, with_class_column
from nnviz.data.timing import timing_of
from nnviz.engine.prediction import Prediction
from nnviz.evaluation.evaluation import ROW, SAME_AS_LAST, Evaluation, parts_of, predictions, true_values
from nnviz.evaluation.regression import Estimates, Regression
from nnviz.evaluation.scores import PARTS, Selection


def scored(prediction: Prediction, model: Model, prepared: Prepared, source: Table) -> Prediction:
    """Return a supervised network's prediction with its scores, and the training table's rows marked by their part.

    `source` is the training table as it was read.
    """
    table, notes = prediction.table, list(prediction.notes)
    parts = {"new": np.arange(len(table))}
    if _is_training_table(table, prepared):
        own = {key: rows for key, rows in parts_of(model).items() if key != "test" or len(prepared.held)}
        parts, marks = {key: rows.numbers - 1 for key, rows in own.items()}, np.full(len(table), "", object)
        for key, places in parts.items():
            marks[places] = tr(PARTS[key])
        prediction = replace(prediction, parts=marks if len(parts) > 1 else None)
    try:
        if prepared.data.clock:
            evaluation = _of_series(prediction, prepared)
        else:
            evaluation = _of_rows(model, prepared, _with_classes(table, source), parts, notes)
    except UserError as error:  # the answers still stand
        return replace(prediction, notes=[*notes, tr("The rows are not scored: {reason}", reason=str(error))])
    return replace(prediction, evaluation=evaluation, notes=notes)


def with_targets(table: Table, targets: Any, prepared: Prepared) -> Table:
    """Return new rows with an array of their true targets, under the names of the training table's own."""
    names = list(dict.fromkeys(output.column for output in prepared.data.outputs))
    values = np.asarray(targets)
    values = values.reshape(len(values), -1) if values.ndim else values.reshape(1, 1)
    if values.shape != (len(table), len(names)):
        message = Phrase("y should have {rows} rows and {columns} columns, to match X and the run's targets.")
        raise UserError(tr(message, rows=len(table), columns=len(names)))
    columns, cells = list(table.columns), [table.cells]
    for name, column in zip(names, values.T, strict=True):
        if column.dtype.kind in "iuf":
            columns.append(Column(name, "target", None))
            cells.append(column)
        else:
            categories, codes = np.unique(column.astype(str), return_inverse=True)
            columns.append(Column(name, "target", tuple(categories.tolist())))
            cells.append(codes)
    return Table(table.title, tuple(columns), np.column_stack(cells), table.image)


def _is_training_table(table: Table, prepared: Prepared) -> bool:
    if prepared.data.clock or len(table) != len(prepared.table):
        return False
    columns = tuple(prepared.table.columns[place] for place in prepared.table.having("input"))
    return np.array_equal(aligned(table, columns), aligned(prepared.table, columns), equal_nan=True)


def _with_classes(table: Table, source: Table) -> Table:
    block = one_hot_targets(source)
    has_block = block and all(table.place(column.name) is not None for column in block)
    return with_class_column(table, block) if has_block else table


def _of_rows(
    model: Model, prepared: Prepared, table: Table, parts: dict[str, Array], notes: list[str]
) -> Evaluation | None:
    data, own = prepared.data, prepared.table
    targets = Targets(tuple(own.columns[place] for place in own.having("target")), data.task, data.classes, data.coded)
    places = [place for column in targets.columns if (place := table.place(column.name)) is not None]
    if len(places) < len(targets.columns) or np.isnan(table.cells[:, places]).any(1).all():
        return None
    answers, usable = targets.answers(table, True, [])
    if data.classes and not targets.categorical and len(places) == 1:  # typed classes, written as numbers
        usable = usable[np.isin(answers[usable, 0], np.array(data.classes, float))]
    if left_out := len(table) - len(usable):
        notes.append(
            tr("Rows that are not scored, because their target is missing or unknown: {count}", count=left_out)
        )
    labels, (inputs, _) = targets.labels(answers), prepared.inputs(table)
    wanted = class_codes(labels, len(data.classes)) if targets.categorical else data.target_scaling.apply(answers)
    rows = Rows(inputs, inputs, wanted, labels, np.arange(len(table)) + 1)
    chosen = {key: rows.take(kept) for key, places in parts.items() if len(kept := np.intersect1d(places, usable))}
    return Evaluation(predictions(model, chosen), None, Selection(list(chosen)[-1])) if chosen else None


def _of_series(prediction: Prediction, prepared: Prepared) -> Evaluation | None:
    """Score the forecasts of a series of numbers, wherever a row has both a forecast and a value."""
    data, table, column = prepared.data, prediction.table, prepared.encoder.columns[0]
    if data.classes:
        return None
    order = timing_of(table, without=[table.find(column.name)]).order
    true, predicted = aligned(table, (column,))[order, 0], np.ma.filled(prediction.main(), np.nan)[order]
    end = data.test.take(slice(len(prepared.held))) if len(prepared.held) else data.train
    last = carried_forward(np.append(true_values(data, end)[-1, 0], true[:-1]))
    if not (known := ~np.isnan(true + predicted)).any():
        return None
    estimates = Estimates(order[known] + 1, true[known, None], predicted[known, None], last[known, None])
    return Evaluation(Regression([column.name], {"new": estimates}, SAME_AS_LAST, ROW), None, Selection("new"))
