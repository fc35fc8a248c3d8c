"""Prepares a table for a network that reads in order: one column as a series, or each row as a sequence."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.dataset import Clock, Dataset, Feature, Needs, Rows
from nnviz.core.errors import UserError
from nnviz.core.settings import Choice, Settings
from nnviz.core.text import Phrase, shown, tr
from nnviz.data.encoding import UNSEEN, Encoder, aligned, fit_scaling
from nnviz.data.preparation import Prepared, check_aside, prepare
from nnviz.data.reading.names import says
from nnviz.data.splitting import FEWEST_TO_SPLIT, later
from nnviz.data.table import ARRAYS, Column, Table

SEQUENCE = Choice(
    "sequence",
    Phrase("Time runs"),
    "auto",
    Phrase("For a recurrent network. Automatic is along the rows if the inputs are numbered, as t1, t2, t3 are."),
    options={"auto": Phrase("Automatic"), "column": Phrase("Down a column"), "row": Phrase("Along each row")},
)
_STEP, _YEAR = Phrase("time step"), Phrase("year")
_TIME = re.compile(r"year|month|week|day|date|time|timestamp|t|step|period|年|年份|月份|日期|时间")
_DATE = re.compile(r"\d{4}-\d\d(-\d\d( [\d:]+)?)?")  # as the reader writes them
_YEAR_SECONDS = 31_556_952


def prepare_ordered(
    table: Table,
    test: Table | None,
    options: Settings,
    needs: Needs,
    seed: int,
    held: Array | None = None,
    validation: float = 0,
) -> Prepared:
    if not _along_rows(table, options):
        return _series(table, test, options, needs, validation)
    # One weight serves every time step, so they share one scale, as an image's pixels do.
    inputs = [table.columns[place] for place in table.having("input")]
    numbers = table.image is None and all(column.categories is None for column in inputs)
    if numbers and not table.exact and options.get("scale", "auto") == "auto":
        options = {**options, "scale": needs.scale}
    needs = replace(needs, tasks=("classification", "regression"))
    made = prepare(
        replace(table, image=(len(inputs), 1)) if numbers else table, test, options, needs, seed, held, validation
    )
    if numbers:
        made = replace(made, table=replace(made.table, image=None), data=replace(made.data, image=None))
    if "name" in options:
        return made
    note = tr('Each row is a sequence, read from left to right. For a series, set “sequence” to "column".')
    return replace(made, notes=(*made.notes, note))


def _along_rows(table: Table, options: Settings) -> bool:
    if options.get("sequence", "auto") != "auto":
        return bool(options["sequence"] == "row")
    stems = [re.sub(r"[\d₀-₉]+", "#", column.name) for column in table.columns]
    inputs, targets = [stems[place] for place in table.having("input")], table.having("target")
    # Among shop1, shop2 and shop3, a target shop2 is one series of several.
    alike = any(stems[place] in inputs and table.columns[place].categories is None for place in targets)
    numbered = len(inputs) > 1 and len(set(inputs)) == 1 and not alike
    return bool(targets) and (numbered or table.exact or table.title == ARRAYS or bool(table.image))


def _chosen(table: Table, options: Settings) -> tuple[int, Column]:
    places = table.having("target") or table.having("input") or ([0] if len(table.columns) == 1 else [])
    if not places:
        raise UserError(tr("The table has no column to use as a series. Name one as the target."))
    column = replace(table.columns[places[-1]], role="input")
    # The reader takes a few whole numbers that repeat for classes. In a series they are counts.
    if len(column.categories or ()) > 2 and places[-1] not in map(table.find, options.get("as_category", ())):
        with suppress(ValueError):
            np.array(column.categories, dtype=float)
            column = replace(column, categories=None)
    return places[-1], column


def _times(table: Table, series: str) -> tuple[Column | None, Array]:
    """The column that dates the rows, if one does, and each row's time. Dates are counted in years."""
    for column, cells in zip(table.columns, table.cells.T, strict=True):
        if column.name == series or np.isnan(cells).any():
            continue
        if column.categories and all(map(_DATE.fullmatch, column.categories)):
            with suppress(ValueError):
                seconds = np.array(column.categories, "datetime64[s]").astype(float)
                return column, 1970 + seconds[cells.astype(int)] / _YEAR_SECONDS
        elif column.categories is None and says(_TIME, column.name):
            gaps = np.diff(cells)
            if (gaps > 0).all() or (gaps < 0).all():  # months that go round and round tell no order
                return column, cells.astype(float)
    return None, np.arange(len(table)) + 1.0


def _in_order(table: Table, column: Column, notes: list[str]) -> tuple[Array, Clock]:
    """The series with no gaps, earliest first."""
    dating, times = _times(table, column.name)
    order = np.argsort(times, kind="stable")
    if dating and (np.diff(times) < 0).any():
        notes.append(tr("The rows were put in order of “{column}”, earliest first.", column=dating.name))
    if dating and len(np.unique(times)) < len(times):
        notes.append(tr("Some rows share a “{column}”. They are all read as one series.", column=dating.name))
    values = aligned(table, (column,))[order, 0]
    known = ~np.isnan(values) & ((values != UNSEEN) | (column.categories is None))
    span = np.flatnonzero(known)
    if len(span) < 3:
        raise UserError(tr("A series needs at least three values, and “{column}” has fewer.", column=column.name))
    if gaps := int(span[-1] + 1 - span[0] - len(span)):
        notes.append(tr("Gaps in the series filled with the value before: {count}", count=gaps))
    kept = slice(span[0], span[-1] + 1)
    latest = np.maximum.accumulate(np.where(known, np.arange(len(values)), 0))
    if dating and (dating.categories is None or np.ptp(times) > 3):
        return values[latest[kept]], Clock(_YEAR if dating.categories else dating.name, times[order][kept])
    return values[latest[kept]], Clock(_STEP, np.arange(len(values))[kept] + 1.0)


def _coded(values: Array, classes: tuple[str, ...]) -> Array:
    """Numbers as they are, two symbols as 0 and 1, and more one-hot."""
    if len(classes) <= 2:
        return values[:, None]
    limits.ENCODED_VALUES.check(len(values) * len(classes))
    return (values[:, None] == np.arange(len(classes))).astype(float)


def _series(table: Table, test: Table | None, options: Settings, needs: Needs, validation: float) -> Prepared:
    """Row by row, the input is one value and the target is the next."""
    place, column = _chosen(table, options)
    classes, notes = column.categories or (), list(table.notes)
    if len(table.columns) > (2 if "name" in options else 1):
        message = Phrase("“{column}” is a series, predicted from its own past. The other columns are not inputs.")
        notes.append(tr(message, column=column.name))
    values, clock = _in_order(table, column, notes)
    if len(classes) == 1:
        message = Phrase("A classifier needs at least two classes, but every row of “{column}” is the same.")
        raise UserError(tr(message, column=column.name))

    fraction = options.get("test_fraction", "auto")
    if fraction == "auto":
        fraction = 0.0 if len(values) < FEWEST_TO_SPLIT or table.exact or test else 0.2
    held = later(len(values) - 1, fraction)
    trained = len(values) - 1 - len(held)
    aside = later(trained, validation)  # by time, as the held-out rows are
    if validation:
        check_aside(len(aside), trained)
    if test is not None:
        if len(held):
            raise UserError(tr("Give either “test_file” or “test_fraction”, not both."))
        values = np.append(values, _in_order(test, column, notes)[0])
        clock = Clock(_STEP, np.arange(len(values)) + 1.0)

    raw, scale = _coded(values, classes), options.get("scale", "auto")
    scale = "none" if classes else scale if scale != "auto" else "none" if table.exact else needs.scale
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
    return Prepared(table, data, Encoder((column,), np.zeros(1), True), scale, False, held, tuple(notes))


def history(prepared: Prepared, table: Table) -> tuple[Array, Array, list[str]]:
    """The scaled inputs that lead up to new rows, with NaN for a blank, and which output belongs to each row.

    Rows that begin with a blank, or are dated after the run's own series, carry on from its end. Otherwise
    they start afresh, and the first has no output (−1).
    """
    data, (column,), notes = prepared.data, prepared.encoder.columns, []
    (dating, times), (own_dating, own_times) = _times(table, column.name), _times(prepared.table, column.name)
    order = np.argsort(times, kind="stable")
    values = aligned(table, (column,))[order, 0]
    if data.classes and len(new := order[values == UNSEEN]):
        message = Phrase("Training never saw “{value}” in column “{column}” (rows like it: {count}).")
        value = table.values(table.find(column.name))[new[0]]
        notes.append(tr(message, value=value, column=column.name, count=len(new)))
        values[values == UNSEEN] = np.nan
    inputs = data.scaling.apply(_coded(values, data.classes))
    inputs[np.isnan(values)] = np.nan
    own_end = own_times[~np.isnan(aligned(prepared.table, (column,))[:, 0])].max()
    if np.isnan(values[0]) or (dating and own_dating and times.min() > own_end):
        notes.append(tr("These rows carry on from the end of “{title}”.", title=shown(prepared.table.title)))
        own = data.test.targets[: len(prepared.held)]  # a test file is no part of that table
        inputs = np.concatenate([data.train.inputs[:1], data.train.targets, own, inputs])
    return inputs, np.argsort(order) + len(inputs) - len(values) - 1, notes
