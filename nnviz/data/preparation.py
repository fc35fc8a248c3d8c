"""Splits, encodes and scales a table for one kind of network."""

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Needs, Rows, Scaling
from nnviz.core.errors import UserError
from nnviz.core.settings import Choice, Flag, Number, Settings
from nnviz.core.text import Phrase, tr
from nnviz.data.encoding import Encoder, fit_scaling
from nnviz.data.leakage import giveaway_notes, overlap_notes
from nnviz.data.notes import Note
from nnviz.data.ordinal import ORDER, order_notes, ordered
from nnviz.data.partition import Partition
from nnviz.data.splitting import Split, held_fraction
from nnviz.data.table import Table
from nnviz.data.targets import Targets, class_codes, one_class, one_hot_targets, suited, with_class_column
from nnviz.data.typed import as_one_image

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
        Phrase("Test share"),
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
        is_running_text = self.data.words and not self.data.separator
        return "time" if self.rows.by_time or self.data.clock or is_running_text else "random"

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
        """Return whether `test_fraction` took any rows."""
        return bool(len(self.held) if self.reserved is None else self.reserved)

    def inputs(self, table: Table) -> tuple[Array, list[str]]:
        """Return new rows after the training rows' own filling, encoding and scaling, with notes."""
        raw, notes = self.encoder.encode(table)
        return _scaled(raw, self.data.scaling, self.bounded), notes


def _scaled(raw: Array, scaling: Scaling, bounded: bool) -> Array:
    inputs = scaling.apply(raw)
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
    """Split, encode and scale a table. `saved` repeats an earlier split, which the seed alone would not promise."""
    notes = list(table.notes)
    if needs.forward_only and table.exact and not table.having("target"):
        needs = replace(needs, tasks=("unlabelled",))
        table = table if table.image or needs.ordered else as_one_image(table)
        notes.append(Note(tr("There are no targets, so the inputs only go forward. Nothing is learnt."), informs=True))
    table = suited(table, options, needs, notes)
    if block := one_hot_targets(table):
        if test is not None and (needs.supervised or all(test.place(column.name) is not None for column in block)):
            test = with_class_column(test, block)
        table = with_class_column(table, block)
    targets = Targets.of(table, options, needs)
    task, classes = targets.task, targets.classes
    answers, usable = targets.answers(table, needs.supervised, notes)
    labels = targets.labels(answers)
    if task == "classification" and needs.supervised and not table.exact and len(set(labels[usable])) < 2:
        raise one_class(targets.columns[0].name)

    wanted = needs.held_out or "folds" in options  # every network is to get the same folds
    fraction = held_fraction(options, len(usable), wanted and not (table.whole or table.exact), test is not None)
    partition = Partition(table, usable, labels, options, saved)
    chosen, training, taken = partition.divide(fraction, validation, seed)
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
    train_raw = raw[training]
    fitted_raw = train_raw if aside is None else raw[fitted]
    scale = _scale(table, fitted_raw, options, needs, notes)
    numeric = np.array([feature.category is None for feature in encoder.features])
    target_scaling = fit_scaling(answers[fitted], scale if task == "regression" else "none")
    scaling = fit_scaling(fitted_raw, scale, numeric, together=table.image is not None)

    def rows(raw: Array, answers: Array, index: Array) -> Rows:
        labels = targets.labels(answers[index])
        wanted = class_codes(labels, len(classes)) if targets.categorical else target_scaling.apply(answers[index])
        return Rows(_scaled(raw, scaling, needs.bounded), raw, wanted, labels, index + 1)

    train, held_out = rows(train_raw, answers, training), rows(raw[held], answers, held)
    if test is not None:
        test_raw, filled = encoder.encode(test)
        notes += filled
        test_answers, test_usable = targets.answers(test, needs.supervised, notes)
        held_out = rows(test_raw[test_usable], test_answers, test_usable)
        notes += overlap_notes(train.raw, held_out.raw)
    data = Dataset(
        name=options.get("name", ""),
        task=task,
        train=train,
        test=held_out,
        features=encoder.features,
        outputs=targets.outputs,
        classes=classes,
        scaling=scaling,
        target_scaling=target_scaling,
        shuffle=options.get("shuffle", not table.exact),
        exact=task != "unlabelled" and table.exact and not targets.categorical,
        typed=table.exact and "name" not in options,
        coded=targets.coded,
        image=table.image if table.image and np.prod(table.image) == raw.shape[1] else None,
        row_names=_row_names(table),
        aside=None if aside is None else aside + 1,
    )
    unanswered = np.flatnonzero(np.isnan(answers).any(1) & needs.supervised)
    return Prepared(table, data, encoder, scale, needs.bounded, chosen, tuple(notes), reserved, unanswered=unanswered)


def _row_names(table: Table) -> tuple[str, ...]:
    """Return the first column of text that is left out, where the rows are few enough to label."""
    named = [place for place in table.having("ignored") if table.columns[place].categories and len(table) <= 1000]
    return tuple(str(name or "") for name in table.values(named[0])) if named else ()


def _scale(table: Table, raw: Array, options: Settings, needs: Needs, notes: list[str]) -> str:
    scale = options.get("scale", "auto")
    if scale == "auto":
        scale = "unit" if table.image and needs.scale == "standard" else needs.scale
        if table.exact or (needs.bounded and np.isin(raw, (0, 1)).all()):
            scale = "none"  # rescaling would turn a column that is always 1 into one that is always 0
    if needs.bounded and scale != "unit" and (scale != "none" or raw.min() < 0 or raw.max() > 1):
        notes.append(tr("This network needs inputs from 0 to 1, so each column was rescaled to that range."))
        scale = "unit"
    return scale
