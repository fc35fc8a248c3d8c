"""Prepares a table for a network that reads in order: one column as a series, or each row as a sequence."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Clock, Dataset, Difference, Feature, Needs, Rows, Scaling
from nnviz.core.errors import UserError
from nnviz.core.settings import Choice, Settings
from nnviz.core.text import Phrase, shown, tr
from nnviz.data.differencing import chosen_difference, difference_note, is_stationary
from nnviz.data.encoding import UNSEEN, Encoder, aligned, fit_scaling, unseen_note
from nnviz.data.notes import Note
from nnviz.data.partition import check_aside
from nnviz.data.preparation import Prepared, prepare
from nnviz.data.splitting import Split, held_fraction, later
from nnviz.data.table import ARRAYS, Column, Role, Table
from nnviz.data.targets import class_codes, one_class
from nnviz.data.timing import Timing, timing_of

SEQUENCE = Choice(
    "sequence",
    Phrase("Time runs"),
    "auto",
    Phrase("For a recurrent network. Automatic is along the rows if the inputs are numbered, as t1, t2, t3 are."),
    options={
        "auto": Phrase("Automatic"),
        "column": Phrase("Down a column"),
        "row": Phrase("Along each row"),
        "steps": Phrase("A row for each time step"),
    },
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
    if options.get("sequence") == "steps":
        return _time_steps(table, test, options, needs, seed, validation)
    if table.exact and table.image and not table.having("target"):
        raise UserError(
            tr('For one sequence without targets, type a row for each time step, and set “sequence” to "steps".')
        )
    needs = replace(needs, forward_only=False)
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


def _time_steps(
    table: Table, test: Table | None, options: Settings, needs: Needs, seed: int, validation: float
) -> Prepared:
    """Prepare one sequence. Each row has the inputs of a time step, and perhaps its targets."""
    held_out = options.get("test_fraction") not in (None, "auto", 0) or "folds" in options or test is not None
    if held_out or validation or options.get("shuffle"):
        raise UserError(
            tr("The time steps of one sequence cannot be shuffled, or set aside for testing or validation.")
        )
    if table.image or np.isnan(table.cells[:, table.having("target")]).any():
        raise UserError(tr("Each time step needs a row of its own, and a target if any has one."))
    needs = replace(needs, tasks=("classification", "regression"))
    made = prepare(table, None, {**options, "test_fraction": 0, "shuffle": False}, needs, seed)
    note = Note(tr("Each row is one time step of a single sequence."), informs=True)
    return replace(made, data=replace(made.data, in_time=True), notes=(note, *made.notes))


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
    named = set(map(table.find, options.get("use", ())))
    inputs = [place for place in table.having("input") if place not in named] or table.having("input")
    places = table.having("target") or inputs or ([0] if len(table.columns) == 1 else [])
    if not places:
        raise UserError(tr("The table has no column to use as a series. Name one as the target."))
    if "target" not in options and places[-1] in (dating := saved.dating if saved else timing_of(table).places):
        places = [k for k in inputs if k not in dating and table.columns[k].categories is None] or places
    column = replace(table.columns[places[-1]], role="input")
    # The reader takes a few whole numbers that repeat for classes. In a series they are counts.
    if len(column.categories or ()) > 2 and places[-1] not in map(table.find, options.get("as_category", ())):
        with suppress(ValueError):
            np.array(column.categories, dtype=float)
            column = replace(column, categories=None)
    return places[-1], column


def _others(table: Table, options: Settings, series: int) -> list[int]:
    """Return the places of the columns that `use` makes inputs beside the series."""
    return sorted(set(map(table.find, options.get("use", ()))) - {series})


def with_ordered_roles(table: Table, options: Settings) -> Table:
    """Return the table with the roles that its columns have for a network that reads in order."""
    if options.get("sequence") == "steps":
        return table
    if _along_rows(table, options) or not (table.having("target") or table.having("input")):
        return table
    place, column = _chosen(table, options, None)
    table = replace(table, columns=(*table.columns[:place], column, *table.columns[place + 1 :]))
    return _with_only(table, _others(table, options, place)).with_roles({place: "target"})


def _with_only(table: Table, inputs: list[int]) -> Table:
    roles: dict[int, Role] = dict.fromkeys(range(len(table.columns)), "ignored")
    return table.with_roles(roles | dict.fromkeys(inputs, "input"))


def _timing(table: Table, series: Column, saved: Split | None = None) -> Timing:
    if saved is not None:
        return saved.timing(table)
    return timing_of(table, without=[place for place, column in enumerate(table.columns) if column.name == series.name])


def _test_timing(test: Table, table: Table, timing: Timing) -> Timing:
    """Return the times of a test file, by the columns that date the training rows."""
    places = [test.place(table.columns[place].name) for place in timing.places]
    return timing_of(test, only=[place for place in places if place is not None])


class Stretch(NamedTuple):
    """A series from its first value to its last, earliest first."""

    values: Array  # with no gaps
    rows: Array  # their places in the table
    time_name: str
    times: Array


def carried_forward(values: Array) -> Array:
    """Return the values with each blank replaced by the last one known, if there is any."""
    return values[np.maximum.accumulate(np.where(np.isnan(values), 0, np.arange(len(values))))]


def _in_order(table: Table, column: Column, timing: Timing, notes: list[str]) -> Stretch:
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
    values = carried_forward(np.where(known, values, np.nan))[kept]
    if timing.places and (not timing.dated or np.ptp(times) > 3):
        return Stretch(values, order[kept], _YEAR if timing.dated else dating, times[order][kept])
    return Stretch(values, order[kept], _STEP, np.arange(len(order))[kept] + 1.0)


def _coded(values: Array, classes: tuple[str, ...]) -> Array:
    """Return numbers as they are, two symbols as 0 and 1, and more one-hot."""
    return class_codes(values, len(classes)) if classes else values[:, None]


def _other_cells(table: Table, rows: Array, encoder: Encoder, notes: list[str]) -> Array:
    """Return these rows of the input columns that are not the series."""
    columns = encoder.columns[1:]
    cells = aligned(table, columns)[rows]
    for column, values in zip(columns, cells.T, strict=True):
        if column.categories and len(new := rows[values == UNSEEN]):
            notes.append(unseen_note(table, column, new))
        if count := int(np.isnan(values).sum()):
            message = Phrase("Blank cells of “{column}” that take the value before them: {count}")
            notes.append(tr(message, column=column.name, count=count))
    return cells


def _encoded(values: Array, others: Array, encoder: Encoder) -> Array:
    """Return the series and the other columns as time steps × features. No blank is filled from a later row."""
    own = _coded(np.nan_to_num(values), encoder.columns[0].categories or ()).astype(float)
    own[np.isnan(values)] = np.nan
    blocks = [own]
    for column, cells, fill in zip(encoder.columns[1:], others.T, encoder.fills[1:], strict=True):
        cells = np.nan_to_num(carried_forward(cells), nan=fill)[:, None]
        blocks.append(cells if column.categories is None else cells == np.arange(len(column.categories)))
    return np.hstack(blocks)


def _differenced(values: Array, features: tuple[Feature, ...]) -> Array:
    return np.column_stack([feature.difference.apply(each) for feature, each in zip(features, values.T, strict=True)])


def _features(values: Array, fitted: int, encoder: Encoder, options: Settings) -> tuple[Feature, ...]:
    """Return the inputs, each with the difference that suits its first `fitted` values."""
    column, others = encoder.columns[0], replace(encoder, columns=encoder.columns[1:]).features
    if classes := column.categories:
        features = [Feature(column.name, name) for name in (classes if len(classes) > 2 else [None])]
    else:
        positive = values[:, 0].min() > 1e-150 * abs(values[:, 0].max())  # so that the square of a ratio fits a float
        difference = chosen_difference(values[:fitted, 0], options, bool(positive))
        features = [Feature(column.name, difference=difference)]
    # Another column that drifts would leave its training range, so it goes in as changes.
    drifting = Difference(features[0].difference.lag or 1)
    for feature, each in zip(others, values[:fitted, len(features) :].T, strict=True):
        as_it_is = options.get("learn") == "values" or len(np.unique(each)) <= 2 or is_stationary(each)
        features.append(feature if as_it_is else feature._replace(difference=drifting))
    return tuple(features)


def _widest_spread(series: Array, difference: Difference) -> float:
    """Return a limit on the spread of the changes. Equal ones would get a spread of 1, which may dwarf the series."""
    width = np.ptp(series) / (series.min() if difference.ratio else 1)
    changes = difference.apply(series)[difference.lag :]
    return float(max(np.ptp(changes), 1e-6 * width)) or np.inf


def _inputs_note(table: Table, encoder: Encoder, options: Settings) -> list[str]:
    column, *others = encoder.columns
    if others:
        names = ", ".join(f"“{shown(each.name)}”" for each in others)
        message = Phrase("“{column}” is a series, predicted from its own past and from the past of {others}.")
        return [Note(tr(message, column=column.name, others=names), informs=True)]
    if len(table.columns) <= (2 if "name" in options else 1):
        return []
    message = Phrase("“{column}” is a series, predicted from its own past. The other columns are not inputs.")
    if table.exact:
        remedy = tr('If each row is the input of one time step, set “sequence” to "steps".')
        return [Note(tr(message, column=column.name), remedy, informs=True)]
    return [Note(tr(message, column=column.name), tr("List any in “use” to make them inputs."), informs=True)]


def _series(
    table: Table, test: Table | None, options: Settings, needs: Needs, validation: float, saved: Split | None
) -> Prepared:
    """Prepare a series. Row by row, the inputs are of one time step and the target is of the next."""
    if isinstance(options.get("target"), list) and len(table.having("target")) > 1:
        raise UserError(tr("A series is one column, so this network cannot take several targets. Name one."))
    if options.get("split") == "random":
        raise UserError(tr("A series cannot be split at random: the order of its rows matters."))
    place, column = _chosen(table, options, saved)
    classes, notes = column.categories or (), list(table.notes)
    timing = _timing(table, column, saved)
    series, places, time_name, times = _in_order(table, column, timing, notes)
    if len(classes) == 1:
        raise one_class(column.name)

    fraction = held_fraction(options, len(series), not table.exact, test is not None)
    held = later(len(series) - 1, fraction)
    trained = len(series) - len(held)  # values, of which the first is no row's target
    aside = later(trained - 1, validation)  # by time, as the held-out rows are
    if validation:
        check_aside(len(aside), trained - 1)
    fitted = trained - len(aside)

    used = _others(table, options, place)
    encoder = Encoder.fit(_with_only(table, used), places[:fitted], one_hot=True)
    encoder = Encoder((column, *encoder.columns), np.append(0, encoder.fills), True)
    notes += _inputs_note(table, encoder, options)
    others = _other_cells(table, places, encoder, notes)
    if test is not None:
        following = _in_order(test, column, _test_timing(test, table, timing), notes)
        series = np.append(series, following.values)
        others = np.vstack([others, _other_cells(test, following.rows, encoder, notes)])
        time_name, times = _STEP, np.arange(len(series)) + 1.0

    # Bundled and typed series are examples, which are learnt as they stand unless the user says otherwise.
    example = ("name" in options or table.exact) and not options.keys() & {"learn", "lag"}
    values = _encoded(series, others, encoder)
    features = _features(values, fitted, encoder, {"learn": "values"} if example else options)
    if not (classes or example or options.get("learn") == "values"):
        notes.append(difference_note(column.name, features[0].difference))
    first = max(feature.difference.lag for feature in features)  # the first time step that has all its inputs
    raw, own = _differenced(values, features)[first:], len(classes) if len(classes) > 2 else 1

    scale = options.get("scale", "auto")
    if (classes and not used) or (scale == "auto" and table.exact):
        scale = "none"
    elif scale == "auto":
        scale = needs.scale
    numeric = {each.name for each in encoder.columns if each.categories is None}
    scaling = fit_scaling(raw[: fitted - first], scale, np.array([each.column in numeric for each in features]))
    if features[0].difference.lag and scale != "none":
        scaling.spread[0] = min(scaling.spread[0], _widest_spread(series[:fitted], features[0].difference))
    scaled, labels = scaling.apply(raw), series.astype(int) if classes else np.full(len(series), -1)
    numbers = np.arange(first + 1, len(series)) + 1
    rows = Rows(scaled[:-1], raw[:-1], scaled[1:, :own], labels[first + 1 :], numbers)
    data = Dataset(
        name=options.get("name", ""),
        task="classification" if classes else "regression",
        train=rows.take(numbers <= trained),
        test=rows.take(numbers > trained),
        features=features,
        outputs=tuple(Feature(each.column, each.category) for each in features[:own]),
        classes=classes,
        scaling=scaling,
        target_scaling=Scaling(scaling.centre[:own], scaling.spread[:own]),
        shuffle=False,
        exact=table.exact and not classes,
        aside=aside + 2 if validation else None,
        clock=Clock(time_name, times[first + 1 :], values),
    )
    chosen = Split(held, by_time=True, dating=timing.places, newest_first=timing.newest_first)
    return Prepared(_with_only(table, [place, *used]), data, encoder, scale, False, chosen, tuple(notes))


class History(NamedTuple):
    """What leads up to new rows, with NaN where the series is blank."""

    values: Array  # of the series, in the table's units
    inputs: Array  # scaled, and ending at the same time step
    places: Array  # for each new row, the inputs before it, or −1
    notes: list[str]


def history(prepared: Prepared, table: Table) -> History:
    """Return what leads up to new rows.

    Rows that begin with a blank, or are dated after the run's own series, carry on from its end. Otherwise
    they start afresh.
    """
    data, encoder, notes = prepared.data, prepared.encoder, list[str]()
    column = encoder.columns[0]
    timing, own_timing = _timing(table, column), _timing(prepared.table, column, prepared.rows)
    order = timing.order
    series, others = aligned(table, (column,))[order, 0], _other_cells(table, order, encoder, notes)
    if data.classes and len(new := order[series == UNSEEN]):
        notes.append(unseen_note(table, column, new))
        series[series == UNSEEN] = np.nan
    if data.features[0].difference.ratio and (series <= 0).any():
        message = Phrase("The network learnt ratios, so “{column}” must be above 0. In row {row} it is not.")
        raise UserError(tr(message, column=column.name, row=order[series <= 0].min() + 1))
    own = _in_order(prepared.table, column, own_timing, [])
    own_end = own_timing.times[own.rows].max()
    if np.isnan(series[0]) or (timing.places and own_timing.places and timing.times.min() > own_end):
        notes.append(tr("These rows carry on from the end of “{title}”.", title=shown(prepared.table.title)))
        series = np.append(own.values, series)
        others = np.vstack([_other_cells(prepared.table, own.rows, encoder, []), others])
    inputs = data.scaling.apply(_differenced(_encoded(series, others, encoder), data.features))
    inputs[:, len(data.outputs) :] = np.nan_to_num(inputs[:, len(data.outputs) :])  # an unknown change is the usual one
    first = max(feature.difference.lag for feature in data.features)
    if len(series) > first and not np.isnan(series[: first + 1]).any():
        inputs = inputs[first:]  # the context starts where it would in training
    places = np.maximum(np.argsort(order) + len(inputs) - len(order) - 1, -1)
    return History(series, inputs, places, notes)
