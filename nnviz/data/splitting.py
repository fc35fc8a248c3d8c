"""Choosing the rows to hold out."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.errors import UserError
from nnviz.core.settings import Choice, Number, Settings
from nnviz.core.text import Phrase, tr
from nnviz.data.copies import first_rows
from nnviz.data.table import Table
from nnviz.data.timing import Timing, timing_of

FEWEST_TO_SPLIT = 50
FOLDS = Number(
    "folds",
    Phrase("Folds"),
    0,
    Phrase("For cross-validation: the training rows are cut into this many parts, and one takes the test set's place."),
    low=2,
    high=2000,
    whole=True,
    usual=(3, 5, 10),
)
SPLIT = Choice(
    "split",
    Phrase("Split"),
    "auto",
    Phrase("Whether the test rows are drawn at random or are the latest. Automatic is by time for dated rows."),
    options={"auto": Phrase("Automatic"), "random": Phrase("At random"), "time": Phrase("By time")},
)
COPIES = Choice(
    "copies",
    Phrase("Repeated rows"),
    "auto",
    Phrase("Whether copies of a row stay on one side of a split. Automatic is yes, unless the inputs have few values."),
    options={"auto": Phrase("Automatic"), "together": Phrase("Kept together"), "apart": Phrase("Split like any row")},
)
SPLITTING = (
    SPLIT,
    COPIES,
    FOLDS,
    Number(
        "fold", Phrase("Fold"), 1, Phrase("Which of the folds is the test set."), low=1, high=FOLDS.high, whole=True
    ),
    Number(
        "split_seed",
        Phrase("Seed of the split"),
        "auto",
        Phrase("Decides the test set and the folds. Automatic is the run's own seed."),
        low=0,
        high=2**53,
        whole=True,
        named={"auto": Phrase("Automatic")},
    ),
)


class Split(NamedTuple):
    """Where a run's rows went, by their places in the table. What is None is yet to be drawn, row by row."""

    held: Array  # the test rows
    aside: Array | None = None  # the validation rows
    spare: Array | None = None  # the rows that are in no fold, or in a later one than the test rows
    by_time: bool = False
    dating: tuple[int, ...] = ()  # the columns that put the rows in time order
    newest_first: bool = False

    def timing(self, table: Table) -> Timing:
        """Return the rows' times as they were when this split was made."""
        return timing_of(table, only=self.dating)._replace(newest_first=self.newest_first)


@dataclass(frozen=True)
class AtRandom:
    """Draws rows so that each class has its share, and each group stays whole."""

    labels: Array  # of every row of the table
    groups: Array

    def share(self, rows: Array, fraction: float, rng: np.random.Generator) -> Array:
        return rows[split(self.labels[rows], fraction, rng, self.groups[rows])]

    def fold(self, rows: Array, folds: int, fold: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Return the rows of one fold, and the rows that train for it."""
        held = fold_of(self.labels[rows], folds, fold, rng, self.groups[rows])
        return rows[held], np.delete(rows, held)


@dataclass(frozen=True)
class ByTime:
    """Takes the latest rows. Rows of one date stay together."""

    timing: Timing

    def share(self, rows: Array, fraction: float, rng: np.random.Generator) -> Array:
        rows, starts = self._in_order(rows)
        if not (count := len(later(len(rows), fraction))):
            return rows[:0]
        cut = len(rows) - count
        return np.sort(rows[starts[np.abs(starts - cut).argmin()] if len(starts) else cut :])

    def fold(self, rows: Array, folds: int, fold: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Return the rows of one fold, and all the rows before it. The earliest stretch only ever trains."""
        rows, starts = self._in_order(rows)
        if len(starts) < folds:
            message = Phrase("{count} different times are too few for {folds} folds in time order.")
            raise UserError(tr(message, count=len(starts) + 1, folds=folds))
        _check_fold(fold, folds)
        cuts = np.append(starts[np.arange(1, folds + 1) * (len(starts) + 1) // (folds + 1) - 1], len(rows))
        return np.sort(rows[cuts[fold - 1] : cuts[fold]]), np.sort(rows[: cuts[fold - 1]])

    def _in_order(self, rows: Array) -> tuple[Array, Array]:
        """Return the rows earliest first, and where each time after the first starts among them."""
        order = self.timing.order
        rows = order[np.isin(order, rows)]
        return rows, np.flatnonzero(np.diff(self.timing.times[rows])) + 1


def held_fraction(options: Settings, rows: int, wanted: bool, has_test_file: bool) -> float:
    """Return the share of rows to hold out. `wanted` says whether a table that is large enough is split by default."""
    fraction = options.get("test_fraction", "auto")
    if fraction == "auto":
        return 0.2 if wanted and rows >= FEWEST_TO_SPLIT and not has_test_file else 0.0
    if has_test_file and round(rows * fraction):
        raise UserError(tr("Give either “test_file” or “test_fraction”, not both."))
    return float(fraction)


def later(count: int, fraction: float) -> Array:
    """Return the held-out rows of something in time order: its end. Training keeps a row."""
    return np.arange(max(count - round(count * fraction), 1), count)


def split(labels: Array, fraction: float, rng: np.random.Generator, groups: Array | None = None) -> Array:
    """Return the test rows, in table order. Every class gives its share, and keeps a row. No group is divided."""
    labels, sizes, groups = _grouped(labels, groups)
    classes = np.unique(labels, return_inverse=True)[1]
    counts, members = np.bincount(classes, sizes).astype(int), np.bincount(classes)
    share = counts * fraction
    held = np.floor(share + 1e-9).astype(int)
    # The rows lost to rounding go to the classes that lost most.
    spare = np.flatnonzero(held < counts - 1)
    short = max(round(len(groups) * fraction) - held.sum(), 0)
    held[spare[np.argsort((held - share)[spare], kind="stable")[:short]]] += 1
    held = np.minimum(held, counts - 1)

    # A class gives groups until it is nearest to its share. A group far too large for that comes last.
    order = _by_class(2 * classes + (sizes > 2 * held[classes]), rng)
    before = np.cumsum(sizes[order]) - sizes[order] - np.repeat(np.cumsum(counts) - counts, members)
    out = before + sizes[order] / 2 <= np.repeat(held, members)
    last = np.cumsum(members) - 1
    out[last] = False
    if held.any() and not out.any() and len(offered := np.delete(np.arange(len(order)), last)):
        out[offered[sizes[order[offered]].argmin()]] = True
    return np.flatnonzero(np.isin(groups, order[out]))


def fold_of(labels: Array, folds: int, fold: int, rng: np.random.Generator, groups: Array | None = None) -> Array:
    """Return the rows of one fold, counting from 1. Groups are dealt like cards, a class at a time."""
    if folds > len(labels):
        raise UserError(tr("{rows} training rows are too few for {folds} folds.", rows=len(labels), folds=folds))
    labels, sizes, groups = _grouped(labels, groups)
    if folds > len(labels):
        message = Phrase("Without their copies, {rows} training rows are too few for {folds} folds.")
        raise UserError(tr(message, rows=len(labels), folds=folds))
    _check_fold(fold, folds)
    order = _by_class(labels * (sizes.max() + 1) - sizes, rng)  # the large groups first, so that the folds are even
    return np.flatnonzero(np.isin(groups, order[fold - 1 :: folds]))


def _check_fold(fold: int, folds: int) -> None:
    if fold > folds:
        raise UserError(tr("There is no fold {fold} among {folds}.", fold=fold, folds=folds))


def _grouped(labels: Array, groups: Array | None) -> tuple[Array, Array, Array]:
    """Return each group's label and size, and each row's group, numbered from 0."""
    groups = np.arange(len(labels)) if groups is None else np.unique(groups, return_inverse=True)[1]
    return labels[first_rows(groups)], np.bincount(groups), groups


def _by_class(labels: Array, rng: np.random.Generator) -> Array:
    order = rng.permutation(len(labels))
    return order[np.argsort(labels[order], kind="stable")]
