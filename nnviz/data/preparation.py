"""Splits, encodes and scales a table for one kind of network."""

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Feature, Needs, Rows, Task
from nnviz.core.errors import UserError
from nnviz.core.settings import Choice, Flag, Number, Settings
from nnviz.core.text import Phrase, shown, tr
from nnviz.data.encoding import UNSEEN, Encoder, aligned, fit_scaling
from nnviz.data.leakage import giveaway_notes, overlap_notes
from nnviz.data.notes import Note
from nnviz.data.one_hot import bits, block_names, is_one_hot
from nnviz.data.ordinal import ORDER, order_notes, ordered
from nnviz.data.partition import Partition
from nnviz.data.splitting import FEWEST_TO_SPLIT, Split
from nnviz.data.table import ARRAYS, Column, Table, number_text

SCALE = Choice(
    "scale",
    Phrase("Scaling"),
    "auto",
    Phrase("How number columns are rescaled. It is fitted on the training rows alone."),
    options={
        "auto": Phrase("Automatic"),
        "standard": Phrase("Standardised"),
        "unit": Phrase("Scaled to 0…1"),
        "symmetric": Phrase("Scaled to −1…1"),
        "none": Phrase("Not scaled"),
    },
    synonyms={True: "standard", False: "none"},
)
PREPARATION = (
    SCALE,
    Number(
        "test_fraction",
        Phrase("Held out"),
        "auto",
        Phrase("The share of rows kept from training. Automatic is 0.2, or none for a very small set."),
        low=0,
        high=0.9,
        usual=(0, 0.1, 0.2, 0.3, 0.5),
        named={"auto": Phrase("Automatic")},
    ),
    Flag("shuffle", Phrase("Shuffle"), True, Phrase("Present the rows in a new order each epoch.")),
    Choice(
        "categories",
        Phrase("Categories"),
        "one-hot",
        Phrase("One input for each category, or one input that numbers them 0, 1, 2…"),
        options={"one-hot": Phrase("One-hot"), "ordinal": Phrase("Ordinal")},
    ),
    ORDER,
)


class Baseline(NamedTuple):
    """The accuracy of always guessing training's commonest class."""

    label: str
    train: float
    test: float | None


@dataclass(frozen=True)
class Prepared:
    table: Table
    data: Dataset
    encoder: Encoder
    scale: str
    bounded: bool
    rows: Split
    notes: tuple[str, ...]
    reserved: int | None = None  # under cross-validation, the test rows that are in no fold
    unanswered: Array = field(default_factory=lambda: np.empty(0, int))  # the table's rows whose target is blank

    @property
    def held(self) -> Array:
        return self.rows.held

    @property
    def split(self) -> Literal["random", "time", "file", "none"]:
        """Return how the test rows were chosen."""
        if not len(self.data.test):
            return "none"
        if not len(self.held):
            return "file"
        return "time" if self.rows.by_time or self.data.clock or self.data.words else "random"

    @property
    def baseline(self) -> Baseline | None:
        """Return the score to beat, if the rows have classes."""
        data = self.data
        fitted = data.train.labels[~np.isin(data.train.numbers, [] if data.aside is None else data.aside)]
        train, test = fitted[fitted >= 0], data.test.labels[data.test.labels >= 0]
        if not len(train):
            return None
        usual = int(np.bincount(train).argmax())
        tested = float(np.mean(test == usual)) if len(test) else None
        return Baseline(data.classes[usual], float(np.mean(train == usual)), tested)

    @property
    def tested(self) -> bool:
        """Whether `test_fraction` took any rows."""
        return bool(len(self.held) if self.reserved is None else self.reserved)

    def inputs(self, table: Table) -> tuple[Array, list[str]]:
        """New rows, through the training rows' own filling, encoding and scaling."""
        raw, notes = self.encoder.encode(table)
        return _scaled(raw, self.data, self.bounded), notes

    @property
    def summary(self) -> str:
        held, total = len(self.data.test), len(self.data.train) + len(self.data.test)
        rows = tr("{count} rows", count=total) if total != 1 else tr("1 row")
        split_note = [tr("{count} held out", count=held)] if held else []
        return " · ".join([rows, *split_note, tr(SCALE.options[self.scale])])


def _scaled(raw: Array, data: Dataset, bounded: bool) -> Array:
    inputs = data.scaling.apply(raw)
    return np.clip(inputs, 0, 1) if bounded else inputs


def prepare(
    table: Table,
    test: Table | None,
    options: Settings,
    needs: Needs,
    seed: int,
    saved: Split | None = None,
    validation: float = 0,
) -> Prepared:
    """`saved` repeats an earlier split, which the seed alone would not promise under another NumPy."""
    notes = list(table.notes)
    table = suited(table, options, needs, notes)
    if block := _one_hot_targets(table):
        if test is not None and (needs.supervised or all(test.place(column.name) is not None for column in block)):
            test = _with_one_class_column(test, block)
        table = _with_one_class_column(table, block)
    targets = tuple(table.columns[place] for place in table.having("target"))
    task, classes = _task(table, targets, options)
    if task not in needs.tasks and len(targets) > 1:
        raise UserError(tr(_SEVERAL, names=", ".join(shown(column.name) for column in targets[:20])))
    if task not in needs.tasks:
        raise UserError(tr(_MISFIT[task], column=targets[0].name if targets else ""))

    answers, usable = _answers(table, targets, needs, notes)
    labels = _labels(answers, targets, classes)
    if task == "classification" and needs.supervised and not table.exact and len(set(labels[usable])) < 2:
        message = Phrase("A classifier needs at least two classes, but every row of “{column}” is the same.")
        raise UserError(tr(message, column=targets[0].name))

    fraction = options.get("test_fraction", "auto")
    if fraction == "auto":
        small = len(usable) < FEWEST_TO_SPLIT
        wanted = needs.held_out or "folds" in options  # every network is to get the same folds
        fraction = 0.0 if small or table.whole or table.exact or test or not wanted else 0.2
    partition = Partition(table, usable, labels, options, saved)
    chosen, training, taken = partition.divide(fraction, validation, seed)
    if test is not None and taken:
        raise UserError(tr("Give either “test_file” or “test_fraction”, not both."))
    reserved = taken if "folds" in options else None
    if "folds" in options:
        if kept := len(test) if test else taken:
            notes.append(Note(tr("Test rows kept out of every fold: {count}", count=kept), informs=True))
        test = None
    held, aside = chosen.held, chosen.aside
    notes += partition.notes(chosen, training)
    if needs.supervised and partition.guessing:
        notes += giveaway_notes(table)
    fitted = training if aside is None else np.setdiff1d(training, aside, assume_unique=True)

    encoder = Encoder.fit(table, fitted, options.get("categories", "one-hot") == "one-hot")
    if not encoder.one_hot:
        encoder = encoder.with_columns(ordered(table, encoder.columns, options.get(ORDER.key)))
        notes += order_notes(encoder.columns)
    if not encoder.features:
        raise UserError(tr("The table has no column to use as an input."))
    raw, filled = encoder.encode(table)
    notes += filled
    scale = _scale(table, raw[fitted], options, needs, notes)
    numeric = np.array([feature.category is None for feature in encoder.features])
    coding = task == "classification" and targets[0].categories is not None
    scaled_targets = task == "regression" and scale != "none"
    target_scaling = fit_scaling(answers[fitted], scale if scaled_targets else "none")

    def rows(raw: Array, answers: Array, index: Array) -> Rows:
        raw, labels = raw[index], _labels(answers[index], targets, classes)
        wanted = _one_hot(labels, len(classes)) if coding else target_scaling.apply(answers[index])
        return Rows(_scaled(raw, data, needs.bounded), raw, wanted, labels, index + 1)

    nothing = Rows(*[np.empty(0)] * 5)
    data = Dataset(
        name=options.get("name", ""),
        task=task,
        train=nothing,
        test=nothing,
        features=encoder.features,
        outputs=_outputs(targets),
        classes=classes,
        scaling=fit_scaling(raw[fitted], scale, numeric, together=table.image is not None),
        target_scaling=target_scaling,
        shuffle=options.get("shuffle", not table.exact),
        exact=task != "unlabelled" and table.exact and not coding,
        image=table.image if table.image and np.prod(table.image) == raw.shape[1] else None,
        row_names=_row_names(table),
        aside=None if aside is None else aside + 1,
    )
    held_out = rows(raw, answers, held)
    if test is not None:
        test_raw, filled = encoder.encode(test)
        notes += filled
        held_out = rows(test_raw, *_answers(test, targets, needs, notes))
    data = replace(data, train=rows(raw, answers, training), test=held_out)
    if test is not None:
        notes += overlap_notes(data.train.raw, data.test.raw)
    unanswered = np.flatnonzero(np.isnan(answers).any(1) & needs.supervised)
    return Prepared(table, data, encoder, scale, needs.bounded, chosen, tuple(notes), reserved, unanswered=unanswered)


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
    """Whether a last column of numbers is a target depends on who is asking, unless the user has said."""
    if not len(table):
        raise UserError(tr("The table has no rows."))
    if table.is_text and "name" in options:
        raise UserError(tr("“{title}” is running text, and this network learns from a table.", title=table.title))
    if "target" in options or "name" in options or table.exact:
        return table
    inputs, targets = table.having("input"), table.having("target")
    if needs.supervised and not targets and len(inputs) > 1:
        fact = tr("The last column, “{column}”, is the target.", column=table.columns[inputs[-1]].name)
        notes.append(Note(fact, tr("Set “target” to choose another."), informs=True))
        return table.with_roles({inputs[-1]: "target"})
    if not needs.supervised and table.title != ARRAYS:
        return table.with_roles({k: "input" for k in targets if table.columns[k].categories is None})
    return table


def _with_one_class_column(table: Table, targets: tuple[Column, ...]) -> Table:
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


def _one_hot_targets(table: Table) -> tuple[Column, ...]:
    """Return the targets, if they are several columns of categories with one 1 in each row."""
    places = table.having("target")
    if len(places) < 2 or any(table.columns[place].categories is None for place in places):
        return ()
    block = [bits(table.cells[:, place], table.columns[place].categories) for place in places]
    return tuple(table.columns[place] for place in places) if is_one_hot(block) else ()


def _row_names(table: Table) -> tuple[str, ...]:
    """From the first column of text that is left out, where the rows are few enough to label."""
    named = [place for place in table.having("ignored") if table.columns[place].categories and len(table) <= 1000]
    return tuple(str(name or "") for name in table.values(named[0])) if named else ()


def _task(table: Table, targets: tuple[Column, ...], options: Settings) -> tuple[Task, tuple[str, ...]]:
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


def _answers(table: Table, targets: tuple[Column, ...], needs: Needs, notes: list[str]) -> tuple[Array, Array]:
    """Each row's target cells, and the rows that can be used."""
    if not needs.supervised and any(table.place(column.name) is None for column in targets):
        return np.full((len(table), len(targets)), UNSEEN), np.arange(len(table))
    answers = aligned(table, targets)
    unusable = np.isnan(answers).any(1)
    if targets and targets[0].categories is not None:
        unusable |= answers[:, 0] == UNSEEN
        if not needs.supervised:
            return np.nan_to_num(answers, nan=UNSEEN), np.arange(len(table))
    if unusable.all():
        raise UserError(tr("No row has a usable value in the target “{column}”.", column=targets[0].name))
    if unusable.any():
        message = Phrase("Rows left out because their target is missing or unknown: {count}")
        notes.append(tr(message, count=int(unusable.sum())))
    return answers, np.flatnonzero(~unusable)


def _labels(answers: Array, targets: tuple[Column, ...], classes: tuple[str, ...]) -> Array:
    if not classes:
        return np.full(len(answers), -1)
    if targets[0].categories is not None:
        return np.nan_to_num(answers[:, 0], nan=UNSEEN).astype(int)
    labels = answers.argmax(1) if len(targets) > 1 else answers[:, 0] == 1
    return np.where(np.isnan(answers).any(1), -1, labels)


def _one_hot(labels: Array, classes: int) -> Array:
    return (labels[:, None] == (np.arange(classes) if classes != 2 else 1)).astype(float)


def _outputs(targets: tuple[Column, ...]) -> tuple[Feature, ...]:
    return tuple(
        Feature(column.name, category)
        for column in targets
        for category in (column.categories if column.categories and len(column.categories) != 2 else [None])
    )


def _scale(table: Table, raw: Array, options: Settings, needs: Needs, notes: list[str]) -> str:
    scale = options.get("scale", "auto")
    if scale == "auto":
        scale = "none" if table.exact else "unit" if table.image and needs.scale == "standard" else needs.scale
        if needs.bounded and np.isin(raw, (0, 1)).all():
            scale = "none"  # rescaling would turn a column that is always 1 into one that is always 0
    if needs.bounded and scale != "unit" and (scale != "none" or raw.min() < 0 or raw.max() > 1):
        notes.append(tr("This network needs inputs from 0 to 1, so each column was rescaled to that range."))
        scale = "unit"
    return scale
