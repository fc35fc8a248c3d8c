"""The autoencoder's pictures: a row squeezed through the code, the space of codes, and what is rebuilt."""

from functools import partial
from math import ceil
from typing import Any

import numpy as np

from nnviz.core import numbers
from nnviz.core.arrays import Array
from nnviz.core.dataset import Rows
from nnviz.core.edits import SetOption
from nnviz.core.figures import Axis, Bars, Figure, Ink, Path, Plot, Points, Quantity, RichText, Scale, Stack, Tiles
from nnviz.core.picks import DELTA, TARGET, UNIT
from nnviz.core.presenter import Presenter
from nnviz.core.scene import Arrow, Disc, Grid, Item, Label, Plate, Rect, Scene
from nnviz.core.text import Instruction, tr
from nnviz.models.autoencoder.rule import Autoencoder
from nnviz.parts.descent.phases import Error, Forward, HiddenGradient, OutputGradient
from nnviz.parts.layers.presenter import BackpropPresenter
from nnviz.parts.panels.plane import row_points
from nnviz.parts.panels.samples import class_names, input_scale, padded_span, row_images
from nnviz.parts.panels.supervised import inline

_MIDDLE, _TALLEST, _SIDE = 128, 150, 116  # of the scene: the layers' axis, a layer's height, and an image's side
_LEFT, _RIGHT = 70, 610  # the centres of the input and the reconstruction
_MOST_DISCS, _ACROSS, _PLANE, _MOST_NAMED, _DENOISED = 3, 6, 7, 8, 4


def _folded(size: int) -> tuple[int, int]:
    """Return the rows and columns in which a layer is drawn."""
    columns = next((n for n in range(ceil((size / 8) ** 0.5), 13) if size % n == 0), 1) if size > 12 else 1
    return size // columns, columns


def _places(model: Autoencoder) -> list[Rect]:
    """Return each layer's place. The heights narrow towards the code."""
    end_rows = model.data.image or _folded(model.sizes[0])
    ends = [Rect.around((x, _MIDDLE), _SIDE if model.data.image else 64, _TALLEST) for x in (_LEFT, _RIGHT)]
    if model.data.image:
        ends = [rect.fitted(end_rows) for rect in ends]
    start, room = ends[0].right()[0], ends[1].x - ends[0].right()[0]
    widest, hidden = max(model.sizes), []
    for k in model.hidden:
        size, width = model.sizes[k], min(44, 0.6 * room / model.depth)
        height = min(width * size, _TALLEST) if size <= _MOST_DISCS else 50 + (ends[0].height - 50) * size / widest
        hidden.append(Rect.around((start + room * k / model.depth, _MIDDLE), width, height))
    return [ends[0], *hidden, ends[1]]


def bottleneck(presenter: BackpropPresenter, reached: int, back_to: int, focus: tuple[int, int] | None) -> Figure:
    """Draw the sample's way through the layers up to `reached`, and the gradient terms back to layer `back_to`."""
    model, formulas, member = presenter.model, presenter.formulas, presenter.member
    assert isinstance(model, Autoencoder)
    rects, phase, top = _places(model), presenter.phase, model.depth
    code, pixels = rects[model.code], input_scale(model.data, formulas.targets[:, member])
    items: list[Item] = [
        Plate(Rect(2, 22, code.x - 12, 204), tr("Encoder"), ink="positive"),
        Plate(Rect(code.right(10)[0], 22, 678 - code.right(10)[0], 204), tr("Decoder"), ink="negative"),
        Label((code.centre[0], 10), tr("Code layer"), ink="text", bold=True, size=14),
    ]
    returning = isinstance(phase, OutputGradient | HiddenGradient)
    for k in model.layers:
        a, b = rects[k - 1], rects[k]
        for y_a, y_b in ((a.y, b.y), (a.y + a.height, b.y + b.height)):
            items.append(Arrow([(a.right(3)[0], y_a), (b.x - 3, y_b)], heads=0, width=1.2))
        way, ink = [a.right(6), b.left(6)], _ink(returning and k > back_to, phase, k)
        active = k == back_to + 1 if returning else isinstance(phase, Forward) and phase.layer == k
        items.append(Arrow(way[::-1] if ink == "error" else way, ink=ink, flow=active))
    for k, rect in enumerate(rects):
        size, at_end = model.sizes[k], k in (0, top)
        values = formulas.outputs[k][:, member].copy()
        quantity = Quantity(partial(presenter.names.output, k), values, part=UNIT.of(k)) if k <= reached else None
        scale = pixels if at_end else Scale.signed(np.append(values, [1]))
        name = {0: tr("Input"), top: tr("Reconstruction")}.get(k)
        caption = Label((rect.centre[0], 214), f"{name} · {size}" if name else str(size), width=130)
        if returning and back_to == k and not at_end:
            values = formulas.shown_deltas(k)[:, member]
            quantity = Quantity(partial(presenter.names.delta, k), values, part=DELTA.of(k), tint="error")
            scale = Scale.signed(values)
            caption = Label((rect.centre[0], 214), tr("gradient terms"), ink="error", pill=True, size=11)
        marked = (focus[1],) if focus and focus[0] == k else ()
        if size <= _MOST_DISCS and not at_end:
            for unit in range(size):
                place = rect.cell((size, 1), unit, 0).fitted((1, 1))
                items.append(Disc(place, quantity=quantity, index=(unit,), scale=scale, focus=unit in marked))
        else:
            shape = model.data.image if at_end and model.data.image else _folded(size)
            items.append(Grid(rect, quantity=quantity, scale=scale, shape=shape, marked=marked))
        items.append(caption)
    return Scene(items + _comparison(presenter, rects[0], rects[-1], pixels), legend={tr("Input"): pixels})


def _ink(returning: bool, phase: object, k: int) -> Ink:
    if returning:
        return "error"
    return "accent" if isinstance(phase, Forward) and phase.layer == k else "muted"


def _comparison(presenter: BackpropPresenter, first: Rect, last: Rect, scale: Scale) -> list[Item]:
    """Draw the row as its own target, under the layers, and the error once it is known."""
    formulas, image = presenter.formulas, presenter.data.image
    target = Quantity(presenter.names.target, formulas.targets[:, presenter.member].copy(), part=TARGET)
    size = len(target.values)
    rect = Rect.around((250, 256), 50).fitted(image) if image else Rect.around((250, 256), min(44 * size, 176), 26)
    known = presenter.passed(Error) is not None
    items: list[Item] = [
        Arrow([(first.centre[0], 228), (first.centre[0], 256), rect.left(6)], dashed=True, width=1.5),
        Grid(rect, quantity=target, scale=scale, shape=image or (1, size)),
        Label((rect.right(10)[0], 242), tr("The target is the row itself"), align=0, width=200),
        Arrow(
            [rect.right(6), (last.centre[0], 256), (last.centre[0], 228)],
            ink="error" if known else "muted",
            dashed=not known,
            width=1.5,
            flow=isinstance(presenter.phase, Error),
        ),
    ]
    if known:
        result = formulas.error()[0].result
        error = Quantity(lambda *_: result.symbol, result.value.reshape(1), part=TARGET, tint="error")
        text: RichText = [result.symbol, " = "]
        items.append(Label((last.centre[0] - 70, 271), text, quantity=error, index=(0,), ink="error", decimals=None))
    return items


def _rows(presenter: Presenter[Any]) -> Rows:
    return presenter.cached("coded rows", lambda: presenter.sample.train.thinned(300))


def _dragged(_: int, x: float, y: float) -> SetOption:
    return _pressed(x, y)


def _pressed(x: float, y: float) -> SetOption:
    return SetOption("code", (x, y))


def _codes(presenter: Presenter[Any]) -> Array:
    return np.nan_to_num(presenter.model.encode(_rows(presenter).inputs).astype(float))


def code_space(presenter: BackpropPresenter) -> Figure:
    """Plot the rows by their codes, with a point to drag, beside what the decoder makes of that point."""
    model, data = presenter.model, presenter.data
    assert isinstance(model, Autoencoder)
    rows, codes = _rows(presenter), _codes(presenter)
    code, shown = codes.mean(0), min(codes.shape[1], 2)
    xy = codes[:, :2] if shown == 2 else np.column_stack([codes, rows.numbers])
    spans = [padded_span(values) for values in xy.T]
    point = presenter.view.options.get("code")
    labels = set(rows.labels.tolist()) if data.classes else set()
    groups = {label: name for label, name in enumerate(class_names(data)) if label in labels}
    chooser = presenter.chooser("code", tr("Star at class"), {"any": tr("Anywhere")} | groups)
    if not isinstance(point, tuple):
        point = np.median(xy[rows.labels == point], 0) if point in groups else xy.mean(0)
    point = np.clip(point, *np.transpose(spans))
    code[:shown] = point[:shown]
    names = [*(inline(presenter.names.output(model.code, unit)) for unit in range(shown)), tr("row")]
    marks = (
        row_points(presenter, rows, xy, ink="muted", style="small"),
        Points(point[None], ink="text", style="star", sizes=24, on_drag=_dragged),
    )
    plot = Plot(Axis(names[0], spans[0]), Axis(names[1], spans[1]), marks)
    decoded = np.nan_to_num(model.decode(code[None]))
    picture: Figure
    if data.image:
        picture = Tiles(row_images(data, decoded), input_scale(data, rows.inputs))
    else:
        ticks = model.features.names() if decoded.size <= _MOST_NAMED else ()
        height = Axis(tr("after scaling"), padded_span(np.r_[rows.inputs.ravel(), decoded[0], 0]))
        picture = Plot(Axis(tr("input"), ticks=ticks), height, (Bars(np.arange(decoded.size), decoded[0]),))
    note: str = Instruction(tr("Drag the star, and see what the decoder makes of that code."))
    if codes.shape[1] > 2:
        note = tr("The star sets the first two code units. The others stay at their means.")
    return Stack((("", plot), (tr("Decoded"), picture)), columns=2, note=note, choosers=(chooser,) if groups else ())


def decoded_plane(presenter: Presenter[Any]) -> Figure:
    """Draw what the decoder makes of evenly spaced codes."""
    low, high = np.quantile(_codes(presenter), [0.03, 0.97], axis=0)
    across, up = np.linspace(low, high, _PLANE).T
    grid = np.stack(np.meshgrid(across, up[::-1]), -1).reshape(-1, 2)
    images = row_images(presenter.data, np.nan_to_num(presenter.model.decode(grid)))
    note = tr("Each picture is decoded from its place in the code space.")
    return Tiles(images, input_scale(presenter.data, _rows(presenter).inputs), _PLANE, note=note)


def rebuilt(presenter: Presenter[Any]) -> Figure:
    """Draw a few rows, held out if any are, above what the network and PCA rebuild of them."""
    model, sample = presenter.model, presenter.sample
    given = (sample.test if len(sample.test) else sample.train).thinned(_ACROSS).inputs
    scale, lines = input_scale(presenter.data, given), {tr("row"): given}
    if model.settings["test_noise"]:
        given = lines[tr("noisy")] = model.noisy(given)
    lines |= {tr("Rebuilt"): np.nan_to_num(model.predict(given)), "PCA": model.by_pca(given)}
    images = row_images(presenter.data, np.concatenate(list(lines.values()))).clip(scale.low, scale.high)
    note = tr("PCA keeps as many components as the code has units.")
    return Tiles(images, scale, len(given), row_names=tuple(lines), note=note)


def denoised(presenter: BackpropPresenter) -> Figure:
    """Draw a few rows, their noisy copies and what is rebuilt from those, above the error from noisy rows."""
    model, sample, image = presenter.model, presenter.sample, presenter.data.image
    assert isinstance(model, Autoencoder)
    assert image
    rows = sample.test if len(sample.test) else sample.train
    clean = rows.thinned(_DENOISED).inputs
    noisy, scale = model.noisy(clean), Scale.signed(clean)  # noise takes pixels below 0
    lines = (
        (tr("row"), clean, partial(presenter.names.target)),
        (tr("noisy"), noisy, partial(presenter.names.output, 0)),
        (tr("Rebuilt"), np.nan_to_num(model.predict(noisy)), partial(presenter.names.output, model.depth)),
    )
    items: list[Item] = [Plate(Rect(2, 198, 466, 138), ink="accent", filled=False)]
    for line, (name, values, symbol) in enumerate(lines):
        y = 48 + 100 * line
        items.append(Label((76, y), name, size=17, ink="text", align=1, bold=line == 2, width=70))
        for column, pixels in enumerate(values):
            place = Rect.around((130 + 96 * column, y), 88).fitted(image)
            quantity = Quantity(symbol, pixels)
            items.append(Grid(place, quantity=quantity, scale=scale, shape=image, numbers=False))
    error = tr("Error from noisy rows: {error}", error=numbers.show(model.noisy_loss(rows.inputs), 2))
    items.append(Label((235, 315), error, size=21, ink="text", bold=True, width=450))
    return Scene(items, (470, 338), note=tr("The error is the mean over {count} rows.", count=len(rows)))


def beside_pca(presenter: Presenter[Any]) -> Figure:
    """Plot rows, each joined to its reconstruction, with the first principal axis."""
    model, rows = presenter.model, presenter.cached("joined rows", lambda: presenter.sample.train.thinned(80))
    mean, axes, _ = model.exact
    names, flat = model.features.names(), model.sizes[0] == 2
    plane = np.zeros((2, len(mean)))
    plane[: len(axes)] = axes[:2]

    def seen(points: Array) -> Array:
        return np.nan_to_num(points if flat else (points - mean) @ plane.T).astype(float)

    if not flat:
        names = [tr("principal component {number}", number=number) for number in (1, 2)]
    given, made = seen(rows.inputs), seen(model.predict(rows.inputs))
    reach = np.abs((rows.inputs - mean) @ axes[0]).max()
    marks = (
        Path(np.stack([given, made], 1).reshape(-1, 2), ink="muted", join="pairs", style="faint"),
        Path(seen(mean + np.outer([-reach, reach], axes[0])), name="PCA", ink="text", style="dashed"),
        row_points(presenter, rows, given, ink="muted", style="hollow"),
        Points(made, name=tr("Reconstruction"), ink="accent", style="small", key="rebuilt"),
    )
    x, y = (Axis(name, padded_span(values)) for name, values in zip(names, given.T, strict=True))
    return Plot(x, y, marks, equal=True, note=tr("A line joins each row to its reconstruction."))
