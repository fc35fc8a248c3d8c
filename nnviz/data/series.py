"""Prepares a table for a network that reads in order: one column as a series, or each row as a sequence."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Clock, Dataset, Feature, Needs, Rows
from nnviz.core.errors import UserError
from nnviz.core.settings import Choice, Settings
from nnviz.core.text import Phrase, shown, tr
from nnviz.data.encoding import UNSEEN, Encoder, aligned, fit_scaling, unseen_note
from nnviz.data.notes import Note
from nnviz.data.partition import check_aside
from nnviz.data.preparation import Prepared, prepare
from nnviz.data.splitting import Split, held_fraction, later
from nnviz.data.table import ARRAYS, Column, Table
from nnviz.data.targets import class_codes, one_class
from nnviz.data.timing import Timing, timing_of

SEQUENCE = Choice(
    "sequence",
    Phrase("Time runs"),
    "auto",
    Phrase("For a recurrent network. Automatic is along the rows if the inputs are numbered, as t1, t2, t3 are."),
    options={"auto": Phrase("Automatic"), "column": Phrase("Down a column"), "row": Phrase("Along each row")},
)
_STEP, _YEAR = Phrase("time step"), Phrase("year")


def prepare_ordered(
    table: Table,
    test: Table | None,
    options: Settings,
    needs: Needs,
    seed: int,
    saved: Split | None = None,
    validation: float = 0,
) -> Prepared:
    """Prepare one column as a series, or each row as a sequence."""
    if not _along_rows(table, options):
        return _series(table, test, options, needs, validation, saved)
    # One weight serves every time step, so they share one scale, as an image's pixels do.
    inputs = [table.columns[place] for place in table.having("input")]
    numbers = table.image is None and all(column.categories is None for column in inputs)
    if numbers and not table.exact and options.get("scale", "auto") == "auto":
        options = {**options, "scale": needs.scale}
    needs = replace(needs, tasks=("classification", "regression"))
    made = prepare(
        replace(table, image=(len(inputs), 1)) if numbers else table, test, options, needs, seed, saved, validation
    )
    if numbers:
        made = replace(made, table=replace(made.table, image=None), data=replace(made.data, image=None))
    if "name" in options:
        return made
    fact = tr("Each row is a sequence, read from left to right.")
    remedy = tr('For a series, set “sequence” to "column".')
    return replace(made, notes=(*made.notes, Note(fact, remedy, informs=True)))


def _along_rows(table: Table, options: Settings) -> bool:
    if options.get("sequence", "auto") != "auto":
        return bool(options["sequence"] == "row")
    stems = [re.sub(r"[\d₀-₉]+", "#", column.name) for column in table.columns]
    inputs, targets = [stems[place] for place in table.having("input")], table.having("target")
    # Among shop1, shop2 and shop3, a target shop2 is one series of several.
    alike = any(stems[place] in inputs and table.columns[place].categories is None for place in targets)
    numbered = len(inputs) > 1 and len(set(inputs)) == 1 and not alike
    return bool(targets) and (numbered or table.exact or table.title == ARRAYS or bool(table.image))


def _chosen(table: Table, options: Settings, saved: Split | None) -> tuple[int, Column]:
    """Return the place of the series, and its column."""
    places = table.having("target") or table.having("input") or ([0] if len(table.columns) == 1 else [])
    if not places:
        raise UserError(tr("The table has no column to use as a series. Name one as the target."))
    if "target" not in options and places[-1] in (dating := saved.dating if saved else timing_of(table).places):
        places = [k for k in table.having("input") if k not in dating and table.columns[k].categories is None] or places
    column = replace(table.columns[places[-1]], role="input")
    # The reader takes a few whole numbers that repeat for classes. In a series they are counts.
    if len(column.categories or ()) > 2 and places[-1] not in map(table.find, options.get("as_category", ())):
        with suppress(ValueError):
            np.array(column.categories, dtype=float)
            column = replace(column, categories=None)
    return places[-1], column


def _timing(table: Table, series: Column, saved: Split | None = None) -> Timing:
    if saved is not None:
        return saved.timing(table)
    return timing_of(table, without=[place for place, column in enumerate(table.columns) if column.name == series.name])


def _test_timing(test: Table, table: Table, timing: Timing) -> Timing:
    """Return the times of a test file, by the columns that date the training rows."""
    places = [test.place(table.columns[place].name) for place in timing.places]
    return timing_of(test, only=[place for place in places if place is not None])


def _in_order(table: Table, column: Column, timing: Timing, notes: list[str]) -> tuple[Array, Clock]:
    """Return the series with no gaps, earliest first."""
    dating, times, order = timing.name(table), timing.times, timing.order
    if (np.diff(times) < 0).any():
        notes.append(tr("The rows were put in order of “{column}”, earliest first.", column=dating))
    if len(np.unique(times)) < len(times):
        fact = tr("Some rows share a “{column}”. They are all read as one series.", column=dating)
        notes.append(Note(fact, informs=True))
    if blank := int(np.isnan(table.cells[:, list(timing.places)]).any(1).sum()):
        message = Phrase("Rows with no “{column}”, placed by the rows round them: {count}")
        notes.append(tr(message, column=dating, count=blank))
    values = aligned(table, (column,))[order, 0]
    known = ~np.isnan(values) & ((values != UNSEEN) | (column.categories is None))
    span = np.flatnonzero(known)
    if len(span) < 3:
        raise UserError(tr("A series needs at least three values, and “{column}” has fewer.", column=column.name))
    if gaps := int(span[-1] + 1 - span[0] - len(span)):
        notes.append(tr("Gaps in the series filled with the value before: {count}", count=gaps))
    kept = slice(span[0], span[-1] + 1)
    latest = np.maximum.accumulate(np.where(known, np.arange(len(values)), 0))
    if timing.places and (not timing.dated or np.ptp(times) > 3):
        return values[latest[kept]], Clock(_YEAR if timing.dated else dating, times[order][kept])
    return values[latest[kept]], Clock(_STEP, np.arange(len(values))[kept] + 1.0)


def _coded(values: Array, classes: tuple[str, ...]) -> Array:
    """Return numbers as they are, two symbols as 0 and 1, and more one-hot."""
    return class_codes(values, len(classes)) if classes else values[:, None]


def _series(
    table: Table, test: Table | None, options: Settings, needs: Needs, validation: float, saved: Split | None
) -> Prepared:
    """Prepare a series. Row by row, the input is one value and the target is the next."""
    if isinstance(options.get("target"), list) and len(table.having("target")) > 1:
        raise UserError(tr("A series is one column, so this network cannot take several targets. Name one."))
    if options.get("split") == "random":
        raise UserError(tr("A series cannot be split at random: the order of its rows matters."))
    place, column = _chosen(table, options, saved)
    classes, notes = column.categories or (), list(table.notes)
    if len(table.columns) > (2 if "name" in options else 1):
        message = Phrase("“{column}” is a series, predicted from its own past. The other columns are not inputs.")
        notes.append(Note(tr(message, column=column.name), informs=True))
    timing = _timing(table, column, saved)
    values, clock = _in_order(table, column, timing, notes)
    if len(classes) == 1:
        raise one_class(column.name)

    fraction = held_fraction(options, len(values), not table.exact, test is not None)
    held = later(len(values) - 1, fraction)
    trained = len(values) - 1 - len(held)
    aside = later(trained, validation)  # by time, as the held-out rows are
    if validation:
        check_aside(len(aside), trained)
    if test is not None:
        values = np.append(values, _in_order(test, column, _test_timing(test, table, timing), notes)[0])
        clock = Clock(_STEP, np.arange(len(values)) + 1.0)

    raw, scale = _coded(values, classes), options.get("scale", "auto")
    if classes or (scale == "auto" and table.exact):
        scale = "none"
    elif scale == "auto":
        scale = needs.scale
    scaling = fit_scaling(raw[: trained + 1 - len(aside)], scale)
    scaled, labels = scaling.apply(raw), values.astype(int) if classes else np.full(len(values), -1)
    rows = Rows(scaled[:-1], raw[:-1], scaled[1:], labels[1:], np.arange(len(values) - 1) + 2)
    features = tuple(Feature(column.name, name) for name in (classes if len(classes) > 2 else [None]))
    data = Dataset(
        name=options.get("name", ""),
        task="classification" if classes else "regression",
        train=rows.take(slice(trained)),
        test=rows.take(slice(trained, None)),
        features=features,
        outputs=features,
        classes=classes,
        scaling=scaling,
        target_scaling=scaling,
        shuffle=False,
        aside=rows.numbers[aside] if validation else None,
        clock=clock._replace(times=clock.times[1:]),
    )
    table = table.with_roles({k: "input" if k == place else "ignored" for k in range(len(table.columns))})
    chosen = Split(held, by_time=True, dating=timing.places, newest_first=timing.newest_first)
    return Prepared(table, data, Encoder((column,), np.zeros(1), True), scale, False, chosen, tuple(notes))


def history(prepared: Prepared, table: Table) -> tuple[Array, Array, list[str]]:
    """Return the scaled inputs that lead up to new rows, with NaN for a blank, and which output belongs to each row.

    Rows that begin with a blank, or are dated after the run's own series, carry on from its end. Otherwise
    they start afresh, and the first has no output (−1).
    """
    data, (column,), notes = prepared.data, prepared.encoder.columns, []
    timing, own_timing = _timing(table, column), _timing(prepared.table, column, prepared.rows)
    order = timing.order
    values = aligned(table, (column,))[order, 0]
    if data.classes and len(new := order[values == UNSEEN]):
        notes.append(unseen_note(table, column, new))
        values[values == UNSEEN] = np.nan
    inputs = data.scaling.apply(_coded(values, data.classes))
    inputs[np.isnan(values)] = np.nan
    own_end = own_timing.times[~np.isnan(aligned(prepared.table, (column,))[:, 0])].max()
    if np.isnan(values[0]) or (timing.places and own_timing.places and timing.times.min() > own_end):
        notes.append(tr("These rows carry on from the end of “{title}”.", title=shown(prepared.table.title)))
        own = data.test.targets[: len(prepared.held)]  # a test file is no part of that table
        inputs = np.concatenate([data.train.inputs[:1], data.train.targets, own, inputs])
    return inputs, np.argsort(order) + len(inputs) - len(values) - 1, notes
