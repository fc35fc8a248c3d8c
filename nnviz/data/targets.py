"""What a network is to learn from a table: the target columns, the task, and each row's answer."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.dataset import Feature, Needs, Task, from_bits
from nnviz.core.errors import UserError
from nnviz.core.settings import Settings
from nnviz.core.text import Phrase, shown, tr
from nnviz.data.encoding import UNSEEN, aligned
from nnviz.data.notes import Note
from nnviz.data.one_hot import bits, block_names, is_one_hot
from nnviz.data.table import ARRAYS, Column, Table, number_text

_MOST_BITS = 8
_SEVERAL = Phrase(
    "This network learns one target of classes, so it cannot take several: {names}. "
    "Name one, or use a network that fits numbers, such as mlp."
)
_MISFIT = {
    "unlabelled": Phrase("This network learns from labelled rows, and the data has no target column."),
    "regression": Phrase("This network learns classes, but the target “{column}” holds numbers."),
    "classification": Phrase("This network fits numbers, but the target “{column}” holds classes."),
}


def suited(table: Table, options: Settings, needs: Needs, notes: list[str]) -> Table:
    """Return the table with the roles that suit this network: a last column of numbers may be a target or not."""
    if not len(table):
        raise UserError(tr("The table has no rows."))
    if table.is_text and "name" in options:
        raise UserError(tr("“{title}” is running text, and this network learns from a table.", title=table.title))
    if table.exact:
        return _typed(table, options, needs, notes)
    if "target" in options or "target_file" in options or "name" in options:
        return table
    inputs, targets = table.having("input"), table.having("target")
    if needs.supervised and not targets and len(inputs) > 1:
        fact = tr("The last column, “{column}”, is the target.", column=table.columns[inputs[-1]].name)
        notes.append(Note(fact, tr("Set “target” to choose another."), informs=True))
        return table.with_roles({inputs[-1]: "target"})
    if not needs.supervised and table.title != ARRAYS:
        return table.with_roles({k: "input" for k in targets if table.columns[k].categories is None})
    return table


def _typed(table: Table, options: Settings, needs: Needs, notes: list[str]) -> Table:
    """Return typed rows, with numbered classes as categories. Note targets that the network will not learn."""
    places = table.having("target")
    targets = tuple(table.columns[place] for place in places)
    if targets and not needs.supervised and "name" not in options:
        names = ", ".join(shown(column.name) for column in targets[:20])
        fact = tr("With these settings the network learns without targets, so it does not use {names}.", names=names)
        notes.append(Note(fact, informs=True))
    chosen = set(map(table.find, options.get("as_category", ())))
    if len(places) == 1 and "regression" not in needs.tasks and _task(table, targets, options)[0] == "regression":
        values = np.nan_to_num(table.cells[:, places[0]])
        if (values == values.round()).all() and places[0] not in map(table.find, options.get("as_number", ())):
            chosen.add(places[0])
    for place in chosen:
        table = _as_categories(table, place)
    return table


def _as_categories(table: Table, place: int) -> Table:
    """Return the table with each different number of a column as a category."""
    if table.columns[place].categories is not None:
        return table
    columns, cells = list(table.columns), table.cells.copy()
    known = ~np.isnan(cells[:, place])
    values, cells[known, place] = np.unique(cells[known, place], return_inverse=True)
    columns[place] = replace(columns[place], categories=tuple(map(number_text, values)))
    return replace(table, columns=tuple(columns), cells=cells)


def _are_bits(table: Table) -> bool:
    """Return whether the targets are a few typed columns of 0 and 1, or of −1 and 1."""
    cells = table.cells[:, table.having("target")]
    known = cells[~np.isnan(cells)]
    return table.exact and 1 < cells.shape[1] <= _MOST_BITS and any(np.isin(known, (low, 1)).all() for low in (0, -1))


def with_class_column(table: Table, targets: tuple[Column, ...]) -> Table:
    """Return the table with its one-hot `targets` set aside, and their classes in a new last column."""
    cells = aligned(table, targets)
    hot = np.column_stack(
        [bits(values, column.categories) == 1 for column, values in zip(targets, cells.T, strict=True)]
    )
    name, classes = block_names([column.name for column in targets], [column.name for column in table.columns])
    labels = np.where((hot.sum(1) == 1) & ~np.isnan(cells).any(1), hot.argmax(1), np.nan)
    table = table.with_roles({table.find(column.name): "ignored" for column in targets})
    columns = (*table.columns, Column(name, "target", classes))
    return replace(table, columns=columns, cells=np.column_stack([table.cells, labels]))


def one_hot_targets(table: Table) -> tuple[Column, ...]:
    """Return the targets, if they are several columns of categories with one 1 in each row."""
    places = table.having("target")
    if len(places) < 2 or any(table.columns[place].categories is None for place in places):
        return ()
    block = [bits(table.cells[:, place], table.columns[place].categories) for place in places]
    return tuple(table.columns[place] for place in places) if is_one_hot(block) else ()


def _task(table: Table, targets: tuple[Column, ...], options: Settings) -> tuple[Task, tuple[str, ...]]:
    """Return the task that these targets set, and its classes."""
    if not targets:
        return "unlabelled", ()
    if any(column.categories is not None for column in targets):
        if len(targets) > 1:
            raise UserError(tr("Several targets must all hold numbers; classes go in one column."))
        classes = targets[0].categories or ()
        limits.ENCODED_VALUES.check(len(table) * len(classes))
        return "classification", classes
    if table.exact and set(table.having("target")).isdisjoint(map(table.find, options.get("as_number", ()))):
        # Typed 0/1, ±1 or one-hot targets are classes too, though they are used as they stand.
        cells = table.cells[:, table.having("target")]
        cells = cells[~np.isnan(cells).any(1)]  # a row that is still being typed
        for low in (0, -1):
            if np.isin(cells, (low, 1)).all():
                if len(targets) == 1:
                    return "classification", (number_text(low), "1")
                if ((cells == 1).sum(1) == 1).all():
                    return "classification", tuple(column.name for column in targets)
    return "regression", ()


@dataclass(frozen=True)
class Targets:
    """A table's target columns, and the task that they set."""

    columns: tuple[Column, ...]
    task: Task
    classes: tuple[str, ...]
    coded: bool = False  # each column is one bit of the class

    @classmethod
    def of(cls, table: Table, options: Settings, needs: Needs) -> "Targets":
        """Return the table's targets, if the network can learn them."""
        columns = tuple(table.columns[place] for place in table.having("target"))
        task, classes = _task(table, columns, options)
        if task == "regression" and needs.codes and _are_bits(table):
            digits = "−+" if (table.cells[:, table.having("target")] < 0).any() else "01"
            return cls(columns, "classification", tuple(map("".join, product(digits, repeat=len(columns)))), coded=True)
        if task not in needs.tasks and len(columns) > 1:
            raise UserError(tr(_SEVERAL, names=", ".join(shown(column.name) for column in columns[:20])))
        if task not in needs.tasks:
            raise UserError(tr(_MISFIT[task], column=columns[0].name if columns else ""))
        return cls(columns, task, classes)

    @property
    def categorical(self) -> bool:
        """Return whether the target is one column of categories, and not numbers."""
        return bool(self.columns) and self.columns[0].categories is not None

    @property
    def outputs(self) -> tuple[Feature, ...]:
        """Return one output for each number or pair of classes, and otherwise one for each class."""
        if self.categorical and len(self.classes) != 2:
            return tuple(Feature(self.columns[0].name, name) for name in self.classes)
        return tuple(Feature(column.name, None) for column in self.columns)

    def answers(self, table: Table, supervised: bool, notes: list[str]) -> tuple[Array, Array]:
        """Return each row's target cells, and the rows that can be used."""
        if not supervised and any(table.place(column.name) is None for column in self.columns):
            return np.full((len(table), len(self.columns)), UNSEEN), np.arange(len(table))
        answers = aligned(table, self.columns)
        unusable = np.isnan(answers).any(1)
        if self.categorical:
            if not supervised:
                return np.nan_to_num(answers, nan=UNSEEN), np.arange(len(table))
            unusable |= answers[:, 0] == UNSEEN
        if unusable.all():
            raise UserError(tr("No row has a usable value in the target “{column}”.", column=self.columns[0].name))
        if unusable.any():
            message = Phrase("Rows left out because their target is missing or unknown: {count}")
            notes.append(tr(message, count=int(unusable.sum())))
        return answers, np.flatnonzero(~unusable)

    def labels(self, answers: Array) -> Array:
        """Return each row's class, or −1 if it has none."""
        if not self.classes:
            return np.full(len(answers), -1)
        if self.categorical:
            return np.nan_to_num(answers[:, 0], nan=UNSEEN).astype(int)
        labels = answers.argmax(1) if len(self.columns) > 1 else answers[:, 0] == 1
        if self.coded:
            labels = from_bits(answers == 1)
        return np.where(np.isnan(answers).any(1), -1, labels)


def class_codes(labels: Array, classes: int) -> Array:
    """Return two classes as one column of 0 and 1, and any other number of them one-hot."""
    limits.ENCODED_VALUES.check(len(labels) * classes)
    return (labels[:, None] == (np.arange(classes) if classes != 2 else 1)).astype(float)


def one_class(name: str) -> UserError:
    message = Phrase("A classifier needs at least two classes, but every row of “{column}” is the same.")
    return UserError(tr(message, column=name))
