"""Notes on what may make a test score too good, where it would be wrong to change the data."""

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.text import Phrase, tr
from nnviz.data.copies import row_hashes
from nnviz.data.notes import Note
from nnviz.data.table import HAND_SIZED, Table

_SAMPLE = 500  # rows
_MOST_NOTES = 5


def giveaway_notes(table: Table) -> list[str]:
    """Return a note on each input that gives a target's answer by itself, where there are other inputs."""
    inputs, cells = table.having("input"), table.cells[:: len(table) // _SAMPLE + 1]
    if len(inputs) < 2 or table.image:
        return []
    notes: list[str] = []
    for target in table.having("target")[:_MOST_NOTES]:
        for place in inputs:
            pairs = cells[:, [place, target]]
            values, answers = pairs[~np.isnan(pairs).any(1)].T
            if len(values) <= max(HAND_SIZED, len(cells) / 2):
                continue
            if table.columns[target].categories is not None:
                gives = _gives_class(values, answers)
            else:
                gives = table.columns[place].categories is None and _is_linear(values, answers)
            if gives:
                fact = tr(_GIVES, column=table.columns[place].name, target=table.columns[target].name)
                notes.append(Note(fact, tr("List it in “ignore” to leave it out.")))
    return notes[:_MOST_NOTES]


def _gives_class(values: Array, labels: Array) -> bool:
    """Return whether each value, or each stretch of whole numbers, has one class in nearly every row."""
    found, groups = np.unique(values, return_inverse=True)
    classes, labels = np.unique(labels, return_inverse=True)
    if len(found) * 2 > len(values):
        changes = np.count_nonzero(np.diff(labels[np.lexsort((-labels, values))]))
        whole = (found == found.round()).all()
        return bool(whole and 0 < changes == len(classes) - 1 < len(values) / 5)
    counts = np.zeros((len(found), len(classes)))
    np.add.at(counts, (groups, labels), 1)
    errors, baseline_errors = len(values) - counts.max(1).sum(), len(values) - counts.sum(0).max()
    return bool(baseline_errors >= 3 and errors <= baseline_errors / 20)


def _is_linear(values: Array, answers: Array) -> bool:
    """Return whether the answers are the values in another unit."""
    if min(len(np.unique(values)), len(np.unique(answers))) < 3:
        return False
    with np.errstate(all="ignore"):
        return bool(abs(np.corrcoef(values, answers)[0, 1]) > 0.9999)


def overlap_notes(train: Array, test: Array) -> list[str]:
    """Return a note if a test file repeats the inputs of training rows."""
    count = int(np.isin(row_hashes(test), row_hashes(train)).sum())
    return [tr(_OVERLAP, count=count, total=len(test))] if count else []


_GIVES = Phrase(
    "The input “{column}” alone gives “{target}” in nearly every row, so a high score says little about the others."
)
_OVERLAP = Phrase(
    "Rows of the test file that repeat a training row's inputs: {count} of {total}. The test score may be too good."
)
