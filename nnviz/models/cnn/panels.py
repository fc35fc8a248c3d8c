"""Close-ups of a convolutional network: one kernel, one weight, one pooling window, and its answers."""

from dataclasses import replace
from typing import Any

import numpy as np

from nnviz.core import numbers
from nnviz.core.edits import Assign
from nnviz.core.figures import Button, Chooser, Figure, Matrix, Quantity, Scale, Sheet, Stack, Tiles
from nnviz.core.markup import Symbol
from nnviz.core.presenter import Presenter
from nnviz.core.text import shown, tr
from nnviz.models.cnn.diagram import scale_of, tiles, title
from nnviz.models.cnn.lenet import CODE_SHAPE
from nnviz.models.cnn.network import Convolutions
from nnviz.models.cnn.plan import Plan, receptive_field
from nnviz.models.cnn.rule import CNN
from nnviz.models.cnn.working import Cell, Shared, Working
from nnviz.parts.panels.samples import sample_note

JUDGED = 1000  # rows whose answers are shown; the curves use too few to hold many mistakes
_MISTAKES, _MOST_KERNELS, _MOST_CODES = 15, 512, 100


def waiting(note: str) -> Figure:
    return Stack((), note=note)


def layer_chooser(look: Presenter[Any], key: str, plans: list[Plan]) -> Chooser:
    return look.chooser(key, tr("Layer"), {plan.number: title(plan) for plan in plans})


def sliding(working: Working, layer: int, cell: Cell, tick: int | None) -> Figure:
    """With a `tick`, the kernel has moved on that far from the cell, and the map is filled as it goes."""
    plan, values = working.plan(layer), working.outputs(layer)[cell[0]].copy()
    scale = scale_of(values)
    if tick is not None:
        place = (cell[1] * plan.shape[2] + cell[2] + tick) % values.size
        cell = (cell[0], *divmod(place, plan.shape[2]))
        values.ravel()[place + 1 :] = 0
    kernels, patch = working.kernels(layer)[cell[0]], working.patch(layer, cell)
    read = np.flatnonzero(plan.reads[cell[0]])
    source = int(read[np.abs(kernels[read]).sum((1, 2)).argmax()])
    under = receptive_field(working.model.plans, layer, cell)[-2]._replace(maps=[0])
    products = kernels[source] * patch[source]
    result = Tiles(values[None], scale, boxes=((0, cell[1], cell[2], 1, 1),))
    figures = (
        (tr("Map {number} below", number=source + 1) if layer > 1 else tr("Image"),
         tiles(working.outputs(layer - 1)[[source]], region=under)),
        (tr("Kernel {number}", number=cell[0] + 1), tiles(kernels[[source]])),
        (tr("Products"), Tiles(products[None], Scale.signed(products if products.any() else np.ones(1)))),
        (tr("Feature map"), result),
    )  # fmt: skip
    fields = {"total": numbers.show(float(products.sum()), 2), "value": numbers.show(float(values[cell[1:]]), 2)}
    if len(read) == 1:
        note = tr("The products add up to {total}; the cell becomes {value}.", **fields)
    else:
        note = tr("These add up to {total}; with the other maps', the cell is {value}.", **fields)
    return Stack(figures, columns=2, note=note, moving=tick is not None)


def kernels(look: Presenter[CNN], shared: Shared) -> Figure:
    model = look.model
    chooser = layer_chooser(look, "kernels", [plan for plan in model.plans if plan.slides])
    plan = model.plans[chooser.current - 1]
    name, (maps, sources) = f"weights_{plan.number}", plan.kernel_shape[:2]
    images = (model.parameters[name] * plan.reads[..., None, None]).reshape(-1, *plan.window[:2])[:_MOST_KERNELS]
    here = shared.layer == plan.number and not shared.is_bias
    tile = shared.place[0] * sources + shared.place[1] if here else 0
    boxes = ((tile, shared.place[2], shared.place[3], 1, 1),) if here and tile < len(images) else ()
    note = tr("Click a weight to follow it. Each map has {count} in a row.", count=sources)
    if sources == 1:
        note = tr("Click a weight to follow it.")
    if maps * sources > len(images):
        note = tr("The first {count} of {total} kernels.", count=len(images), total=maps * sources)
    across = 0 if sources == 1 else sources * max(round((maps / sources) ** 0.5), 1)
    # Dark on one side and light on the other, with a sum of 0.
    edge = np.sign(np.linspace(-1, 1, plan.window.width)) * np.ones(plan.window[:2]) / plan.window.height
    tip = tr("Make kernel {number} find such edges.", number=tile + 1)
    buttons = tuple(
        Button(label, Assign(name, divmod(tile, sources), kernel.tolist()), tip)
        for label, kernel in ((tr("Edge |"), edge), (tr("Edge —"), edge.T))
    )
    figure = Tiles(images, Scale.signed(images), across, part=f"kernel_{plan.number}", boxes=boxes)
    return replace(figure, note=note, choosers=(chooser,), buttons=buttons)


def biases(look: Presenter[CNN], working: Working) -> Figure:
    chooser = layer_chooser(look, "biases", [plan for plan in look.model.plans if plan.learns])
    name, sign = f"bias_{chooser.current}", -1.0 if working.zhou else 1.0
    values = sign * look.model.parameters[name][:, None]

    def symbol(unit: int, _: int) -> Symbol:
        return working.name(Shared(chooser.current, (unit,)))

    cells = Quantity(symbol, values, part=name)
    return Matrix(cells, Scale.signed(values), tr("map or unit"), "", column_names=[""], choosers=(chooser,))


def shared_gradient(working: Working, shared: Shared) -> Figure:
    deltas, inputs = (factor[None, ..., working.member] for factor in working.factors(shared))
    products = deltas * inputs
    kernel = working.kernels(shared.layer)[shared.place[0], 0 if shared.is_bias else shared.place[1]]
    weight = replace(tiles(kernel[None]), boxes=() if shared.is_bias else ((0, *shared.place[2:], 1, 1),))  # type: ignore[arg-type]
    figures = (
        (tr("Its kernel"), weight),
        (tr("What it multiplied"), tiles(inputs)),
        (tr("Errors there"), tiles(deltas)),
        (tr("Products"), tiles(products)),
    )
    total = numbers.show(float(products.sum()), 4)
    return Stack(figures, 2, note=tr("The {count} products add up to {total}.", count=products.size, total=total))


def pooling(working: Working, layer: int, cell: Cell) -> Figure:
    """A pooling layer's map, and its errors, above those of the map that it reads."""
    under, own = (region._replace(maps=[0]) for region in receptive_field(working.model.plans, layer, cell)[-2:])
    one = [cell[0]]
    figures = (
        (tr("Before pooling"), tiles(working.outputs(layer - 1)[one], region=under)),
        (tr("Pooled"), tiles(working.outputs(layer)[one], region=own)),
        (tr("Errors sent back"), tiles(working.deltas(layer - 1)[one], region=under)),
        (tr("Errors arriving"), tiles(working.deltas(layer)[one], region=own)),
    )
    if working.plan(layer).spec.kind == "max":
        return Stack(figures, 2, note=tr("Only the largest cell of a window gets its error."))
    return Stack(figures, 2, note=tr("Every cell of a window gets a share of its error."))


def counts(model: Convolutions, chosen: int | None) -> Figure:
    rows = [
        [title(plan), "×".join(map(str, plan.shape if plan.shape[1:] != (1, 1) else plan.shape[:1]))]
        + [f"{count:,}" for count in (plan.trainable, plan.if_dense)]
        for plan in model.plans
    ]
    own, dense = sum(plan.trainable for plan in model.plans), sum(plan.if_dense for plan in model.plans)
    return Sheet(
        [tr("Layer"), tr("Cells"), tr("Parameters"), tr("If dense")],
        [*rows, [tr("Total"), "", f"{own:,}", f"{dense:,}"]],
        marked=(chosen - 1,) if chosen else (),
        part="layer",
        note=tr(
            "Fully connected, the same cells would need {times} times as many.", times=f"{dense / max(own, 1):.0f}"
        ),
    )


def mistakes(look: Presenter[CNN]) -> Figure:
    """The wrong answers that leave the true class least."""
    model, held = look.model, bool(len(look.data.test))
    every = look.chooser("mistakes", tr("Rows"), {most: f"≤ {most:,}" for most in (JUDGED, 10 * JUDGED)})
    given = look.data.test if held else look.data.train
    rows = look.cached(("mistakes", every.current), lambda: given.thinned(every.current))
    outputs = np.nan_to_num(model.predict(rows.inputs))
    wrong = np.flatnonzero(outputs.argmax(1) != rows.labels)
    worst = wrong[np.argsort(outputs[wrong, rows.labels[wrong]], kind="stable")][:_MISTAKES]
    fields = {"count": len(wrong), "total": len(rows)}
    if held:
        note = tr("{count} of {total} held-out images are wrong. True → answer.", **fields)
    else:
        note = tr("{count} of {total} training images are wrong. True → answer.", **fields)
    note = f"{note} {sample_note(rows, given)}".strip()
    if not len(worst):
        return Stack((), note=note, choosers=(every,))
    names = [shown(name) for name in look.data.classes]
    captions = [f"{names[rows.labels[row]]} → {names[outputs[row].argmax()]}" for row in worst]
    return replace(tiles(rows.inputs[worst].reshape(-1, *model.image)), captions=captions, note=note, choosers=(every,))


def codes(working: Working, reached: bool) -> Figure:
    model = working.model
    shape = CODE_SHAPE if model.codes.shape[1] == np.prod(CODE_SHAPE) else (1, -1)
    last = working.outputs(len(model.plans) - 1).ravel() * reached
    rows = np.vstack([model.codes[:_MOST_CODES], last])
    captions = [*map(shown, model.data.classes[:_MOST_CODES]), tr("now")]
    note = tr("The last hidden layer learns to draw its class's fixed code.")
    return Tiles(rows.reshape(len(rows), *shape), Scale.between(-1, 1), captions=captions, note=note)
