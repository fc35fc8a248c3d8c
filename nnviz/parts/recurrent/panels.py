"""Pictures of what a recurrent network predicts, remembers and learns from."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Rows
from nnviz.core.figures import Axis, Bars, Figure, Ink, Mark, Matrix, Path, Plot, Points, Prose, Scale, Sheet, Stack
from nnviz.core.numbers import show
from nnviz.core.picks import Part
from nnviz.core.presenter import Panel, Presenter
from nnviz.core.text import shown, tr
from nnviz.maths.embedding import steady_plane
from nnviz.parts.panels import supervised
from nnviz.parts.panels.samples import class_names, padded_span
from nnviz.parts.recurrent.formulas import RecurrentFormulas
from nnviz.parts.recurrent.model import Output

_SHOWN, _GIVEN, _PATHS = 120, 24, 24  # time steps drawn; those before a free run; sequences whose paths are drawn
_MOST_LISTED = 8  # numbers of a vector, in a table


def offered(
    presenter: Presenter[Any], formulas: RecurrentFormulas[Any], layers: Mapping[Part, str]
) -> dict[str, Panel]:
    """Return the panels that suit the data. `layers` names each matrix of weights."""
    data, panels = presenter.data, dict[str, Panel]()
    matrices = {"weights": Panel(tr("Weights"), partial(weights, presenter, formulas, layers))}
    if data.in_time or presenter.model.forward_only:
        panels["steps"] = Panel(tr("Time steps"), partial(time_steps, presenter, formulas))
    if presenter.model.forward_only:
        return matrices | panels
    if data.clock:
        if len(data.classes) == 2:
            panels["places"] = Panel(tr("Error by place"), partial(error_by_place, presenter))
        panels["forecast"] = Panel(tr("Forecast"), partial(guessed_symbols if data.classes else forecast, presenter))
        if len(data.test) or len(data.features) == len(data.outputs):  # other columns are known only in test rows
            panels["free"] = Panel(tr("Free run"), partial(free_run, presenter))
    panels["states"] = Panel(tr("Hidden paths"), partial(paths, presenter))
    panels["fading"] = Panel(tr("Error through time"), partial(fading, formulas))
    if data.classes:
        panels["confusion"] = Panel(tr("Confusion"), partial(supervised.confusion, presenter))
    elif not presenter.model.series:
        panels["fit"] = Panel(tr("Fit"), partial(supervised.predicted_against_true, presenter))
    return panels | matrices


def time_steps(presenter: Presenter[Any], formulas: RecurrentFormulas[Any]) -> Figure:
    """Tabulate the inputs, hidden states and outputs of the step's time steps, as far as they are known."""
    decimals = presenter.view.decimals
    known = formulas.length, formulas.known, formulas.length if presenter.passed(Output) else 0

    def vector(values: Array) -> str:
        rest = " …" if len(values) > _MOST_LISTED else ""
        return ", ".join(show(value, decimals) for value in values[:_MOST_LISTED, formulas.sequence]) + rest

    layers = list(zip((formulas.x, formulas.states, formulas.outputs), known, strict=True))
    rows = [
        [
            str(time + 1),
            *(vector(values[time]) if time < count and not presenter.view.quiz else "" for values, count in layers),
        ]
        for time in range(formulas.length)
    ]
    for row in rows[: formulas.length - formulas.answers]:  # a sequence that is answered only at its end
        row[-1] = ""
    return Sheet(["t", tr("Input"), tr("Hidden layer"), tr("Output")], rows)


def _unseen(presenter: Presenter[Any]) -> tuple[Rows, str]:
    """Return the held-out rows, or else the training rows, and their name."""
    if len(presenter.sample.test):
        return presenter.sample.test, tr("test set")
    return presenter.sample.train, tr("training")


def _times(presenter: Presenter[Any], rows: Rows) -> Array:
    assert presenter.data.clock
    return presenter.data.clock.times[rows.numbers - presenter.data.train.numbers[0]]


def _curve(times: Array, values: Array) -> Array:
    return np.column_stack([times, np.nan_to_num(values, posinf=0, neginf=0)])


def _actual(presenter: Presenter[Any], *parts: Rows) -> Array:
    """Return the curve of the series itself over these rows."""
    clock = presenter.data.clock
    assert clock
    return np.vstack([_curve(_times(presenter, rows), clock.before(rows, 0)[:, 0]) for rows in parts])


def _over_time(presenter: Presenter[Any], marks: list[Mark], truth: Array, note: str) -> Plot:
    assert presenter.data.clock
    y = Axis(presenter.data.outputs[0].name, padded_span(truth[:, 1], 0.15))
    actual = Path(truth, name=tr("actual"), ink="muted")
    return Plot(Axis(shown(presenter.data.clock.name)), y, (actual, *marks), note=note)


def forecast(presenter: Presenter[Any]) -> Figure:
    """Draw the series, and each value's forecast from the true ones before it."""
    train, test = presenter.sample.train, presenter.sample.test.take(slice(_SHOWN * 2 // 3))
    train = train.take(slice(len(test) - _SHOWN, None))
    parts: tuple[tuple[Rows, str, Ink], ...] = ((train, tr("training"), "accent"), (test, tr("test set"), "negative"))
    marks: list[Mark] = []
    for rows, name, ink in parts:
        if len(rows):
            values = presenter.data.in_units(rows, presenter.model.predict_rows(rows))
            marks.append(Path(_curve(_times(presenter, rows), values), name=name, ink=ink, style="bold"))
    truth = _actual(presenter, train, test)
    return _over_time(presenter, marks, truth, tr("Each value is guessed from the true ones before it."))


def guessed_symbols(presenter: Presenter[Any]) -> Figure:
    """Write out the series, with the symbols that were guessed right in colour."""
    rows = _unseen(presenter)[0].take(slice(_SHOWN))
    right = presenter.data.classify(presenter.model.predict_rows(rows)) == rows.labels
    inks: list[Ink] = ["accent" if hit else "muted" for hit in right]
    words = [shown(presenter.data.classes[label]) for label in rows.labels]
    return Prose(list(zip(words, inks, strict=True)), note=tr("The coloured symbols were guessed right."))


def error_by_place(presenter: Presenter[Any]) -> Figure:
    """Draw the mean squared miss at each place of a period."""
    rows, name = _unseen(presenter)
    chooser = presenter.chooser("period", tr("Period"), {period: str(period) for period in range(2, 13)}, 3)
    places, squares = (
        (rows.numbers - 1) % chooser.current,
        ((presenter.model.predict_rows(rows) - rows.targets) ** 2).sum(1),
    )
    means = np.bincount(places, squares, chooser.current) / np.maximum(np.bincount(places, None, chooser.current), 1)
    x, level = np.arange(chooser.current), np.array([[-0.5, 0.25], [chooser.current - 0.5, 0.25]])
    return Plot(
        Axis(tr("place in the period"), ticks=[str(place + 1) for place in x]),
        Axis(tr("squared error"), (0, max(0.35, 1.05 * means.max()))),
        (Bars(x, means, name=name), Path(level, name=tr("always 0.5"), ink="muted", style="dashed")),
        choosers=(chooser,),
    )


def free_run(presenter: Presenter[Any]) -> Figure:
    """Draw what follows the training rows when the network's own outputs are its inputs."""
    model, data = presenter.model, presenter.data
    given = data.train.take(slice(-_GIVEN, None))
    ahead = data.test.take(slice(60))
    own, others = len(data.outputs), len(data.features) > len(data.outputs)
    future = ahead.inputs.copy() if others else np.empty((60, own))
    future[0, :own], future[1:, :own] = given.targets[-1], np.nan
    inputs = np.vstack([given.inputs, future])
    about_others = " " + tr("The other columns have their true values.") if others else ""
    if data.classes:
        rng, drawn = np.random.default_rng(0), []

        def draw(outputs: Array) -> Array:
            chances = np.cumsum(np.append(1 - outputs, outputs) if outputs.size == 1 else outputs)
            drawn.append(int(chances[:-1].searchsorted(rng.random() * chances[-1])))
            return model.symbols(np.array(drawn[-1:]))

        model.run_closed_loop(inputs, model.lead_in(given), draw)
        words: list[tuple[str, Ink]] = [(shown(data.classes[label]), "muted") for label in given.labels]
        words += [(shown(data.classes[label]), "accent") for label in drawn]
        return Prose(
            words, note=tr("Each coloured symbol is drawn by its output's chance, and fed back in.") + about_others
        )
    outputs = model.run_closed_loop(inputs, model.lead_in(given), model.likeliest)[len(given) :]
    known = np.append(_times(presenter, given), _times(presenter, ahead))
    pace = np.ptp(known) / (len(known) - 1) if len(known) > 1 else 1
    times = np.append(known[len(given) :], known[-1] + pace * np.arange(1, len(outputs) - len(ahead) + 1))
    assert data.clock
    values = np.append(data.clock.values[: given.numbers[-1], 0], np.full(len(outputs) - 1, np.nan))
    values = data.features[0].difference.forecasts(values, data.target_scaling.undo(outputs)[:, 0])
    path = Path(_curve(times, values), name=tr("network"), ink=0, style="bold")
    note = tr("Each output is fed back in as the next input.") + about_others
    return _over_time(presenter, [path], _actual(presenter, given, ahead), note)


def fading(formulas: RecurrentFormulas[Any]) -> Figure:
    """Draw one answer's error alone, followed back through this step's time steps."""
    length, shares = formulas.length, formulas.shares()
    note = tr("One answer's error, followed back.")
    return Plot(
        Axis(tr("time step"), ticks=[str(time + 1) for time in range(length)] if length <= 20 else ()),
        Axis(tr("relative size of the error"), (0, 1.05 * max(shares.max(), 1))),
        (Bars(np.arange(length) if length <= 20 else np.arange(1, length + 1), shares, ink="error"),),
        note=note if formulas.back_to < length else tr("The bars appear as the error flows back."),
    )


def paths(presenter: Presenter[Any]) -> Figure:
    """Draw the paths that the hidden state takes, in a plane."""
    model, data, rows = presenter.model, presenter.data, _unseen(presenter)[0]
    rows = rows.take(slice(_SHOWN)) if model.series else rows.thinned(_PATHS)
    parts = [b[:, : model.units].mT for b in model.passes(rows.inputs, model.lead_in(rows))]
    states = np.concatenate(parts, 0 if model.series else 1)  # time × sequences × units
    if not np.isfinite(states).all():
        return Stack((), note=tr("The numbers are too large to compute with. Scale the data, or use smaller weights."))
    flat = states.reshape(-1, states.shape[2])
    xy = (flat if flat.shape[1] == 2 else steady_plane(flat)).reshape(*states.shape[:2], 2)
    steps = np.stack([xy[:-1], xy[1:]], 2)
    ends = Points(xy[:, 0] if model.series else xy[-1], ink="accent", style="small" if model.series else "solid")
    marks: list[Mark] = [Path(steps.reshape(-1, 2), join="pairs", ink="muted", style="faint")]
    if data.classes:
        ends = replace(ends, classes=rows.labels.copy(), class_names=class_names(data))
    if data.classes and not model.series:
        marks = [
            Path(steps[:, rows.labels == label].reshape(-1, 2), join="pairs", ink=int(label), style="thin")
            for label in np.unique(rows.labels)
        ]
    note = tr("Each line is one sequence, and ends at its mark.")
    if model.series:
        note = tr("Each state is marked by the symbol that came next.") if data.classes and data.clock else ""
    names = [tr("Hidden unit {unit}", unit=k) if flat.shape[1] == 2 else tr("direction {k}", k=k) for k in (1, 2)]
    return Plot(Axis(names[0]), Axis(names[1]), (*marks, ends), note=note)


def weights(presenter: Presenter[Any], formulas: RecurrentFormulas[Any], options: Mapping[Part, str]) -> Figure:
    """Draw the chosen matrix of weights."""
    chooser = presenter.chooser("weights", tr("Layer"), options)
    name = next(part for part in options if part == chooser.current)
    cells = formulas.matrix(name)
    return Matrix(cells, Scale.signed(cells.values), tr("from"), tr("to"), choosers=(chooser,))
