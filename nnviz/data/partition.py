"""Divides a table's rows into training, validation and test rows, so that no answer leaks between them."""

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.errors import UserError
from nnviz.core.settings import Settings
from nnviz.core.text import Phrase, tr
from nnviz.data.copies import groups_of, repeats_are_natural
from nnviz.data.notes import Note
from nnviz.data.splitting import AtRandom, ByTime, Split
from nnviz.data.table import Table
from nnviz.data.timing import Timing, in_date_order, timing_of


class Partition:
    """The rule that divides one table. With a `saved` split, nothing is guessed."""

    def __init__(self, table: Table, usable: Array, labels: Array, options: Settings, saved: Split | None) -> None:
        self.table, self.usable, self.options, self.saved = table, usable, options, saved
        # A bundled set is known to be neither dated nor copied, and typed rows are used as they stand.
        self.guessing = "name" not in options and not table.exact
        if saved is None:
            way = options.get("split", "auto")
            searched = None if self.guessing or way == "time" else ()  # the search is slow over an image's pixels
            self.timing = timing_of(table, without=table.having("target"), only=searched)
            self.by_time = way == "time" or (way == "auto" and self.guessing and in_date_order(table, self.timing))
        else:
            self.timing, self.by_time = saved.timing(table), saved.by_time
        self.groups, self.natural = self._copies(labels)
        copies = options.get("copies", "auto")
        together = saved is None and (copies == "together" or (copies == "auto" and not self.natural))
        groups = self.groups if together else np.arange(len(table))
        self.rule = ByTime(self.timing) if self.by_time else AtRandom(labels, groups)

    def _copies(self, labels: Array) -> tuple[Array, bool]:
        """Return each row's group of rows with equal inputs, and whether such repeats are natural here."""
        table, groups = self.table, np.arange(len(self.table))
        if not self.guessing and self.options.get("copies") != "together":
            return groups, False
        cells = table.cells if len(self.usable) == len(table) else table.cells[self.usable]
        inputs, answers = cells[:, table.having("input")], cells[:, table.having("target")]
        found = groups_of(inputs)
        if found.max() + 1 == len(found):
            return groups, False
        groups += len(table)
        groups[self.usable] = found
        classes = np.count_nonzero(np.bincount(labels[labels >= 0]))
        prototypes = found.max() + 1 < 2 * classes  # a class with one pattern has none to spare for a test
        return groups, bool(prototypes) or repeats_are_natural(inputs, answers, found)

    def divide(self, fraction: float, validation: float, seed: int) -> tuple[Split, Array, int]:
        """Return the split, its training rows, and how many rows `fraction` took."""
        options, saved = self.options, self.saved
        cut = seed if options.get("split_seed", "auto") == "auto" else options["split_seed"]
        held = self.rule.share(self.usable, fraction, np.random.default_rng([cut, 1]))
        taken, training = len(held), _without(self.usable, held)
        if saved is not None and saved.spare is not None:
            held, spare = saved.held, saved.spare
        else:
            if "folds" in options:
                rng = np.random.default_rng([cut, 4])
                held, training = self.rule.fold(training, options["folds"], options.get("fold", 1), rng)
            spare = _without(self.usable, np.append(training, held))
            held = held if saved is None else saved.held
        training = _without(self.usable, np.append(held, spare))
        aside = None
        if validation:
            aside = saved.aside if saved is not None else None
            if aside is None:
                aside = self.rule.share(training, validation, np.random.default_rng([seed, 3]))
            check_aside(len(aside), len(training))
        timing = self.timing if self.by_time else Timing((), np.empty(0))
        return Split(held, aside, spare, self.by_time, timing.places, timing.newest_first), training, taken

    def notes(self, rows: Split, training: Array) -> list[str]:
        """Return what the user should know of this split."""
        parts = [part for part in (rows.held, rows.aside) if part is not None and len(part)]
        if not parts:
            return []
        notes: list[str] = []
        column, guessed = self.timing.name(self.table), self.options.get("split", "auto") == "auto"
        if self.by_time and self.timing.places:
            fact = tr(
                "The network learns from the earlier rows by “{column}”, and is scored on later ones.", column=column
            )
            notes.append(
                Note(fact, tr('For a random split, set “split” to "random".') if guessed else "", informs=True)
            )
        elif self.timing.dated and guessed and self.guessing:
            fact = tr("The split is random, though “{column}” holds dates.", column=column)
            notes.append(Note(fact, tr('To test on the latest rows, set “split” to "time".'), informs=True))
        if count := len(self.usable) - np.count_nonzero(np.bincount(self.groups[self.usable])):
            divided = any(np.isin(self.groups[part], self.groups[_without(training, part)]).any() for part in parts)
            message, remedy = _TOGETHER, _TO_DIVIDE
            if divided:
                message, remedy = _NATURAL if self.natural else _DIVIDED, _TO_JOIN
            notes.append(Note(tr(message, count=count), "" if self.by_time else tr(remedy), informs=True))
        return notes


def _without(rows: Array, others: Array) -> Array:
    return rows[~np.isin(rows, others)]


def check_aside(aside: int, rows: int) -> None:
    if not 0 < aside < rows:
        message = Phrase(
            "There are too few rows to set any aside for early stopping: {count}. Add rows, or turn it off."
        )
        raise UserError(tr(message, count=rows))


_TOGETHER = Phrase("Rows that repeat another row's inputs: {count}. Copies of a row are on one side of the split.")
_NATURAL = Phrase(
    "Rows that repeat another row's inputs: {count}. The inputs have so few values that this is natural, "
    "so the same inputs are on both sides of the split."
)
_DIVIDED = Phrase(
    "Rows that repeat another row's inputs: {count}. Some are on both sides of the split, so the score may be too good."
)
_TO_JOIN = Phrase('To keep them on one side, set “copies” to "together".')
_TO_DIVIDE = Phrase('To split them like any row, set “copies” to "apart".')
