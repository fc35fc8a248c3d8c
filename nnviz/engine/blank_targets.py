"""Answers for the rows of the training table whose target is blank."""

from dataclasses import replace

from nnviz.core.text import Phrase, tr
from nnviz.data.table import Table
from nnviz.engine.prediction import Prediction
from nnviz.engine.run import Run

_MOST_WARNED = 20  # rows


def predict_blank_targets(run: Run) -> Prediction | None:
    """Return the prediction for the table's rows whose target is blank, if it has any."""
    table, rows = run.prepared.table, run.prepared.unanswered
    if not (len(rows) and run.kind.needs.supervised):
        return None
    found = run.prediction(Table(table.title, table.columns, table.cells[rows], table.image))
    # Its own notes would count these rows from 1, and repeat those of training.
    message = Phrase("Do not trust the answer for row {row}, which is far outside the training range: {why}.")
    far = [(row, why) for row, why in zip(rows + 1, found.outside, strict=True) if why]
    return replace(found, notes=[tr(message, row=row, why=why) for row, why in far[:_MOST_WARNED]])
