"""The panels that any classifier or regressor has. They need only `predict` and `classify`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.edits import SetOption
from nnviz.core.figures import (
    Axis,
    Bars,
    Button,
    Field,
    Figure,
    Mark,
    Matrix,
    Path,
    Plot,
    Points,
    Quantity,
    Scale,
    Stack,
    Tiles,
)
from nnviz.core.markup import Name, Symbol, lowered_digits
from nnviz.core.picks import NO_PART, ROW
from nnviz.core.presenter import Panel, Presenter
from nnviz.core.text import Instruction, shown, tr
from nnviz.maths.drawing import match_examples
from nnviz.maths.principal import principal
from nnviz.parts.panels.plane import Plane, describe_rows, row_points
from nnviz.parts.panels.samples import class_names, counted, output_names, padded_span, row_places

_RAISED = str.maketrans("(0123456789)", "⁽⁰¹²³⁴⁵⁶⁷⁸⁹⁾")


def inline(symbol: Symbol) -> str:
    """Return a symbol with numbered indices, as text for an axis or a menu."""
    raised = symbol.sup.translate(_RAISED) if symbol.sup.strip("()").isdigit() else symbol.sup
    return symbol.base + lowered_digits(symbol.sub) + raised


def supervised_panels(presenter: Presenter[Any], cost: int) -> dict[str, Panel]:
    """Return the panels that suit the task. `cost`, the multiplications in one prediction, limits their detail."""
    data = presenter.data
    side = int(np.clip(np.sqrt(2e7 / cost), 24, 64 if cost < 100 else 48))
    if data.task == "regression":
        panels = {"fit": Panel(tr("Fitted curve"), partial(fitted_curve, presenter))}
        if len(data.features) > 1:
            panels = {"fit": Panel(tr("Fit"), partial(predicted_against_true, presenter))}
            panels["surface"] = Panel(tr("Surface"), partial(surface, presenter, side))
        return panels
    panels = {
        "surface": Panel(tr("Decision surface"), partial(surface, presenter, side)),
        "confusion": Panel(tr("Confusion"), partial(confusion, presenter)),
    }
    if data.image:
        panels = dict(reversed(panels.items())) | {"draw": Panel(tr("Draw"), partial(drawing_pad, presenter))}
    return panels


def field(presenter: Presenter[Any], plane: Plane, side: int) -> Field:
    """Return the network's answers over a plane, on side × side cells."""
    data, grid = presenter.data, plane.grid(side)
    outputs = np.nan_to_num(presenter.model.predict(grid).astype(float), posinf=0, neginf=0)
    name = output_names(data, outputs.shape[1])[0]
    if data.task == "regression":
        values = data.target_scaling.undo(outputs)[:, 0]
        wanted = data.target_scaling.undo(presenter.sample.train.targets)[:, 0]
        return Field(values.reshape(side, side), Scale.between(wanted.min(), wanted.max()), name)
    if outputs.shape[1] == 1:
        middle = presenter.model.midpoint
        return Field(outputs.reshape(side, side), Scale(2 * middle - 1, middle, 1), name)
    second, first = np.sort(outputs, axis=1)[:, -2:].T
    classes = data.classify(outputs).reshape(side, side)
    if data.coded:
        return Field(np.ones((side, side)), Scale.upward(1), tr("class"), classes, class_names(data))
    lead = tr("lead over the next class")
    return Field((first - second).reshape(side, side), Scale.upward(1), lead, classes, class_names(data))


def surface(presenter: Presenter[Any], side: int, *extra: Mark) -> Figure:
    """Draw the rows over the network's answers, and any extra marks on top."""
    plane = Plane(presenter)
    note = tr("A slice through the mean of the data. Rows lie off it, so one may show on another colour.")
    return plane.plot(field(presenter, plane, side), *plane.points(), *extra, note=note if plane.projected else "")


def confusion(presenter: Presenter[Any]) -> Figure:
    """Draw the confusion matrix of the held-out rows or the training rows."""
    data = presenter.sample
    options = ({"test": tr("test set")} if len(data.test) else {}) | {"train": tr("training")}
    chooser = presenter.chooser("rows", tr("Rows"), options)
    rows, whole = getattr(data, chooser.current), getattr(presenter.data, chooser.current)
    if chooser.current == "train":
        rows, whole = presenter.model.fitting(rows), presenter.model.fitting(whole)
    count = len(data.classes)
    if count > 100:
        return Stack((), note=tr("Too many classes to draw."))

    def tally(rows: Rows) -> Array:
        return np.bincount(rows.labels * count + presenter.model.classify(rows.inputs), minlength=count * count)

    counts, note = counted(presenter, ("confusion", chooser.current), rows, whole, tally)
    names = [shown(name) for name in data.classes]
    mix_ups = counts * ~np.eye(count, dtype=bool).ravel()
    commonest = divmod(int(mix_ups.argmax()), count) if count > 3 and (mix_ups == mix_ups.max()).sum() == 1 else None
    if commonest and not note:
        note = tr(
            "The commonest mix-up: {true} taken for {answer}.", true=names[commonest[0]], answer=names[commonest[1]]
        )
    return Matrix(
        Quantity(lambda true, answer: Name(f"{names[true]} → {names[answer]}"), counts.reshape(count, count)),
        Scale.upward(counts.max()),
        tr("true class"),
        tr("predicted class"),
        names,
        names,
        commonest,
        choosers=(chooser,) if len(options) > 1 else (),
        note=note,
    )


def _curve_span(presenter: Presenter[Any]) -> tuple[float, float]:
    return padded_span(np.concatenate([presenter.sample.train.raw, presenter.sample.test.raw]), 0.08)


def curve_inputs(presenter: Presenter[Any]) -> Array:
    """Return the column of unscaled inputs that a fitted curve is drawn through."""
    return np.linspace(*_curve_span(presenter), 160)[:, None]


def fitted_curve(presenter: Presenter[Any], *extra: Mark) -> Figure:
    """Plot the network's answer against its one input, among the rows, in the table's units."""
    data = presenter.sample
    undo = data.target_scaling.undo
    x, x_span = curve_inputs(presenter), _curve_span(presenter)
    y_span = padded_span(np.concatenate([undo(rows.targets)[:, 0] for rows in (data.train, data.test)]), 0.2)
    y = np.nan_to_num(undo(presenter.model.predict(data.scaling.apply(x)))[:, :1])
    marks: list[Mark] = [
        Points(
            np.column_stack([rows.raw, undo(rows.targets)[:, :1]]),
            name=name,
            ink="muted",
            style="hollow" if rows is data.test else "small",
            describe=describe_rows(data, rows),
            part=ROW if rows is data.train else NO_PART,
            places=row_places(presenter, rows) if rows is data.train else None,
        )
        for name, rows in ((tr("training"), data.train), (tr("test set"), data.test))
        if len(rows)
    ]
    if batch := presenter.batch():
        now = presenter.data.train.take(np.array([batch[presenter.member]]))
        marks.append(Points(np.column_stack([now.raw, undo(now.targets)[:, :1]]), style="ring"))
    curve = Path(np.column_stack([x, y]), name=tr("network"))
    axes = Axis(data.features[0].name, x_span), Axis(data.outputs[0].name, y_span)
    if set(undo(data.train.targets)[:, 0].round(6)) == {0, 1}:
        axes = axes[0], axes[1]._replace(span=(y_span[0], max(y_span[1], 1.4)), at=(0, 0.5, 1))
        marks += _as_classes(presenter, x_span)
    return Plot(*axes, (*marks, *extra, curve))


def _as_classes(presenter: Presenter[Any], x_span: tuple[float, float]) -> list[Mark]:
    """Return the line at 0.5 that parts targets of 0 and 1, and the training rows answered on its wrong side."""
    rows, undo = presenter.sample.train, presenter.data.target_scaling.undo
    wanted, answers = undo(rows.targets)[:, 0], undo(presenter.model.predict(rows.inputs))[:, 0]
    wrong = np.column_stack([rows.raw, wanted])[(answers >= 0.5) != (wanted >= 0.5)]
    line = Path(np.column_stack([x_span, (0.5, 0.5)]), ink="text", style="dashed")
    return [line, Points(wrong, name=tr("wrong side of 0.5"), ink="alarm", sizes=12)] if len(wrong) else [line]


def predicted_against_true(presenter: Presenter[Any]) -> Figure:
    """Plot the network's answer to each row against the row's target."""
    data = presenter.sample
    undo = data.target_scaling.undo
    chooser = presenter.chooser("output", tr("Output"), dict(enumerate(output.name for output in data.outputs[:100])))
    k, marks = chooser.current, list[Mark]()
    for name, rows in ((tr("training"), data.train), (tr("test set"), data.test)):
        if len(rows := rows.thinned(400)):
            xy = np.column_stack([undo(rows.targets)[:, k], undo(presenter.model.predict(rows.inputs))[:, k]])
            points = Points(xy, name=name, ink="positive", style="small", describe=describe_rows(data, rows))
            marks.append(replace(points, ink="negative", style="hollow") if marks else points)
    span = padded_span(undo(data.train.targets)[:, k])
    perfect = Path(np.column_stack([span, span]), name=tr("perfect"), ink="muted", style="dashed")
    axes = Axis(tr("true {name}", name=data.outputs[k].name), span), Axis(tr("the network's answer"))
    return Plot(*axes, (perfect, *marks), choosers=(chooser,) if len(data.outputs) > 1 else ())


def hidden_space(presenter: Presenter[Any], rows: Rows, outputs: Array, symbol: Callable[[int], Symbol]) -> Plot:
    """Plot some training rows as a layer sees them. `outputs` is rows × units, and `symbol` names a unit's output."""
    data, outputs, note = presenter.data, np.nan_to_num(outputs), ""
    names = [inline(symbol(unit)) for unit in range(min(outputs.shape[1], 2))]
    wanted = rows.labels if data.classes else data.target_scaling.undo(rows.targets)[:, 0]
    xy = outputs.copy()
    if outputs.shape[1] > 2:
        found = principal(outputs, 2)
        xy = np.zeros((len(rows), 2))
        xy[:, : len(found.axes)] = (outputs - found.mean) @ found.axes.T
        names = [tr("principal component {number}", number=number) for number in (1, 2)]
        note = tr("The outputs of {count} units, seen from their widest side.", count=outputs.shape[1])
    if outputs.shape[1] == 1 or not data.classes:
        xy, names = np.column_stack([xy[:, 0], wanted]), [names[0], shown(data.outputs[0].column)]
    points = row_points(presenter, rows, xy, ink="muted", style="small" if len(rows) > 40 else "solid")
    return Plot(Axis(names[0]), Axis(names[1]), (points,), note=note)


def _next_example(data: Dataset, ink: Array) -> Array:
    """Return the image after the one on the pad, from 0 to 1. It is of the test set, if there is one."""
    raw = (data.test if len(data.test) else data.train).thinned(20).raw
    images = ((raw - raw.min()) / (np.ptp(raw) or 1)).reshape(-1, *ink.shape)
    same = np.flatnonzero((images == ink).all((1, 2)))
    return images[(same[-1] + 1) % len(images) if len(same) else 0]


def drawing_pad(presenter: Presenter[Any]) -> Figure:
    """Return a pad to draw an image on, beside the network's answer to it."""
    data = presenter.data
    assert data.image
    drawn = presenter.view.options.get("drawing", ())
    ink = np.array(drawn) if np.shape(drawn) == data.image else np.zeros(data.image)
    raw = match_examples(ink, presenter.sample.train.raw.reshape(-1, *data.image))
    inputs = data.scaling.apply(raw.reshape(1, -1))
    outputs, answer = presenter.model.predict(inputs)[0], int(presenter.model.classify(inputs)[0])
    names = output_names(data, len(outputs))
    bars = Bars(np.arange(len(outputs)), outputs * ink.any())
    chart = Plot(
        Axis(tr("class"), ticks=names),
        Axis(tr("output"), (min(outputs.min(), 0), max(outputs.max(), 1))),
        (bars,),
    )
    title = tr("Answer: {name}", name=data.classes[answer]) if ink.any() else tr("No drawing yet")
    pad = Tiles(ink[None], Scale.upward(1), on_draw=partial(SetOption, "drawing"))
    return Stack(
        ((tr("Draw here"), pad), (title, chart)),
        buttons=(
            Button(tr("Example"), SetOption("drawing", _next_example(presenter.sample, ink))),
            Button(tr("Clear"), SetOption("drawing", ())),
        ),
        note=Instruction(tr("The drawing is centred and sized as the training images are. The right button erases.")),
    )
