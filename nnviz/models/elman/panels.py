"""Pictures of what an Elman network predicts, remembers and learns from."""

from dataclasses import replace
from functools import partial

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Rows
from nnviz.core.figures import Axis, Bars, Figure, Ink, Mark, Matrix, Path, Plot, Points, Prose, Quantity, Scale
from nnviz.core.presenter import Panel, Presenter
from nnviz.core.text import shown, tr
from nnviz.maths.embedding import steady_plane
from nnviz.models.elman.rule import Elman, HiddenGradient
from nnviz.models.elman.working import Working
from nnviz.parts.panels import supervised
from nnviz.parts.panels.samples import class_names, padded_span

Look = Presenter[Elman]
_SHOWN, _GIVEN, _PATHS = 120, 24, 24  # time steps drawn; those before a free run; sequences whose paths are drawn


def offered(look: Look, working: Working) -> dict[str, Panel]:
    data, panels = look.data, dict[str, Panel]()
    if look.model.series:
        if len(data.classes) == 2:
            panels["places"] = Panel(tr("Error by place"), partial(error_by_place, look))
        panels["forecast"] = Panel(tr("Forecast"), partial(guessed_symbols if data.classes else forecast, look))
        panels["free"] = Panel(tr("Free run"), partial(free_run, look))
    panels["states"] = Panel(tr("Hidden paths"), partial(paths, look))
    panels["fading"] = Panel(tr("Error through time"), partial(fading, look, working))
    if data.classes:
        panels["confusion"] = Panel(tr("Confusion"), partial(supervised.confusion, look))
    elif not look.model.series:
        panels["fit"] = Panel(tr("Fit"), partial(supervised.predicted_against_true, look))
    return panels | {"weights": Panel(tr("Weights"), partial(weights, look, working))}


def _unseen(look: Look) -> tuple[Rows, str]:
    return (look.sample.test, tr("held out")) if len(look.sample.test) else (look.sample.train, tr("training"))


def _times(look: Look, rows: Rows) -> Array:
    assert look.data.clock
    return look.data.clock.times[rows.numbers - look.data.train.numbers[0]]


def _curve(look: Look, times: Array, scaled: Array) -> Array:
    return np.column_stack([times, np.nan_to_num(look.data.target_scaling.undo(scaled)[:, 0], posinf=0, neginf=0)])


def _over_time(look: Look, marks: list[Mark], truth: Array, note: str) -> Plot:
    assert look.data.clock
    y = Axis(look.data.outputs[0].name, padded_span(truth[:, 1], 0.15))
    actual = Path(truth, name=tr("actual"), ink="muted", style="thin")
    return Plot(Axis(shown(look.data.clock.name)), y, (actual, *marks), note=note)


def forecast(look: Look) -> Figure:
    train, test = look.sample.train, look.sample.test.take(slice(_SHOWN * 2 // 3))
    train = train.take(slice(len(test) - _SHOWN, None))
    parts: tuple[tuple[Rows, str, Ink], ...] = ((train, tr("training"), "accent"), (test, tr("held out"), "negative"))
    marks: list[Mark] = [
        Path(_curve(look, _times(look, rows), look.model.outputs(rows)), name=name, ink=ink)
        for rows, name, ink in parts
        if len(rows)
    ]
    truth = np.vstack([_curve(look, _times(look, rows), rows.targets) for rows in (train, test)])
    return _over_time(look, marks, truth, tr("Each value is guessed from the true ones before it."))


def guessed_symbols(look: Look) -> Figure:
    rows = _unseen(look)[0].take(slice(_SHOWN))
    right = look.data.classify(look.model.outputs(rows)) == rows.labels
    inks: list[Ink] = ["accent" if hit else "muted" for hit in right]
    words = [shown(look.data.classes[label]) for label in rows.labels]
    return Prose(list(zip(words, inks, strict=True)), note=tr("The coloured symbols were guessed right."))


def error_by_place(look: Look) -> Figure:
    rows, name = _unseen(look)
    chooser = look.chooser("period", tr("Period"), {period: str(period) for period in range(2, 13)}, 3)
    places, squares = (rows.numbers - 1) % chooser.current, ((look.model.outputs(rows) - rows.targets) ** 2).sum(1)
    means = np.bincount(places, squares, chooser.current) / np.maximum(np.bincount(places, None, chooser.current), 1)
    x, level = np.arange(chooser.current), np.array([[-0.5, 0.25], [chooser.current - 0.5, 0.25]])
    return Plot(
        Axis(tr("place in the period"), ticks=[str(place + 1) for place in x]),
        Axis(tr("squared miss"), (0, max(0.35, 1.05 * means.max()))),
        (Bars(x, means, name=name), Path(level, name=tr("always 0.5"), ink="muted", style="dashed")),
        choosers=(chooser,),
    )


def free_run(look: Look) -> Figure:
    """From the end of the training rows, the network's own outputs are its inputs."""
    model, data = look.model, look.data
    given = data.train.take(slice(-_GIVEN, None))
    ahead = data.test.take(slice(60))
    inputs = np.vstack([given.inputs, given.targets[-1:], np.full((59, given.inputs.shape[1]), np.nan)])
    if data.classes:
        rng, drawn = np.random.default_rng(0), []

        def draw(outputs: Array) -> Array:
            chances = np.cumsum(np.append(1 - outputs, outputs) if outputs.size == 1 else outputs)
            drawn.append(int(chances[:-1].searchsorted(rng.random() * chances[-1])))
            return model.symbols(np.array(drawn[-1:]))

        model.run_on(inputs, model.lead_in(given), draw)
        words: list[tuple[str, Ink]] = [(shown(data.classes[label]), "muted") for label in given.labels]
        words += [(shown(data.classes[label]), "accent") for label in drawn]
        return Prose(words, note=tr("Each coloured symbol is drawn by its output's chance, and fed back in."))
    outputs = model.run_on(inputs, model.lead_in(given), model.likeliest)[len(given) :]
    known = np.append(_times(look, given), _times(look, ahead))
    pace = np.ptp(known) / (len(known) - 1) if len(known) > 1 else 1
    times = np.append(known[len(given) :], known[-1] + pace * np.arange(1, len(outputs) - len(ahead) + 1))
    own = Path(_curve(look, times, outputs), name=tr("network"))
    truth = _curve(look, known, np.vstack([given.targets, ahead.targets]))
    return _over_time(look, [own], truth, tr("Each output is fed back in as the next input."))


def fading(look: Look, working: Working) -> Figure:
    """One answer's error alone, followed back through this step's time steps."""
    net, model, end = working.net, look.model, working.answered_at
    back, sizes = look.passed(HiddenGradient), np.zeros(net.length)
    if back and back.time <= end:
        signal = net.from_output[end, working.lane]
        for time in range(end, back.time - 1 if model.through_time else end - 1, -1):
            delta = signal * net.slopes[time, working.lane]
            sizes[time], signal = np.linalg.norm(delta), look.before["context_weights"] @ delta
    shares = sizes / (sizes[end] or 1)
    note = tr("One answer's error, followed back.")
    return Plot(
        Axis(tr("time step"), ticks=[str(time + 1) for time in range(net.length)] if net.length <= 20 else ()),
        Axis(tr("share of the error"), (0, 1.05 * max(shares.max(), 1))),
        (Bars(np.arange(net.length) + (net.length > 20), shares, ink="error"),),
        note=note if back else tr("The bars appear as the error flows back."),
    )


def paths(look: Look) -> Figure:
    model, data, rows = look.model, look.data, _unseen(look)[0]
    rows = rows.take(slice(_SHOWN)) if model.series else rows.thinned(_PATHS)
    parts = [net.hidden.copy() for net in model.passes(rows.inputs, model.lead_in(rows))]
    states = np.concatenate(parts, 0 if model.series else 1)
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
        note = tr("Each state is marked by the symbol that came next.") if data.classes else ""
    names = [tr("Hidden unit {unit}", unit=k) if flat.shape[1] == 2 else tr("direction {k}", k=k) for k in (1, 2)]
    return Plot(Axis(names[0]), Axis(names[1]), (*marks, ends), note=note)


def weights(look: Look, working: Working) -> Figure:
    options = {"context_weights": tr("Context"), "weights_1": tr("Input"), "weights_2": tr("Output")}
    chooser = look.chooser("weights", tr("Layer"), options)
    name, values = chooser.current, look.model.parameters[chooser.current].copy()
    cells = Quantity(partial(working.symbol, name), values, part=name, parameter=name)
    return Matrix(cells, Scale.signed(values), tr("from"), tr("to"), choosers=(chooser,))
