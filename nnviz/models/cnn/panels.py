"""A convolutional network's kernels, counts and answers."""

from dataclasses import replace
from typing import Any

import numpy as np

from nnviz.core.edits import Assign
from nnviz.core.figures import Button, Chooser, Figure, Matrix, Quantity, Scale, Sheet, Stack, Tiles
from nnviz.core.markup import Symbol
from nnviz.core.picks import BIAS, WEIGHTS, Part
from nnviz.core.presenter import Presenter
from nnviz.core.text import Instruction, shown, tr
from nnviz.models.cnn.close_ups import KERNEL, sparse_table
from nnviz.models.cnn.diagram import tiles, title
from nnviz.models.cnn.formulas import CNNFormulas, SharedWeight
from nnviz.models.cnn.layers import Layer
from nnviz.models.cnn.lenet import CODE_SHAPE
from nnviz.models.cnn.rule import CNN
from nnviz.parts.panels.samples import sample_note

LAYER = Part("layer")  # a row of the table of counts
JUDGED = 1000  # rows whose answers are shown; the curves use too few to hold many mistakes
_MISTAKES, _MOST_KERNELS, _MOST_CODES = 15, 512, 100


def layer_chooser(presenter: Presenter[Any], key: str, layers: list[Layer]) -> Chooser:
    return presenter.chooser(key, tr("Layer"), {layer.number: title(layer) for layer in layers})


def kernels(presenter: Presenter[CNN], formulas: CNNFormulas, shared: SharedWeight) -> Figure:
    """Draw a layer's kernels, with the weight in question outlined."""
    model = presenter.model
    chooser = layer_chooser(presenter, "kernels", [layer for layer in model.layers if layer.slides])
    layer = model.layers[chooser.current - 1]
    name, (maps, sources) = WEIGHTS.of(layer.number), layer.kernel_shape[:2]
    images = (model.parameters[name] * layer.reads[..., None, None]).reshape(-1, *layer.window.size)[:_MOST_KERNELS]
    here = shared.layer == layer.number and not shared.is_bias
    tile = shared.place[0] * sources + shared.place[1] if here else 0
    boxes = ((tile, shared.place[2], shared.place[3], 1, 1),) if here and tile < len(images) else ()
    note: str = Instruction(tr("Click a weight to follow it. Each map has {count} in a row.", count=sources))
    if sources == 1:
        note = Instruction(tr("Click a weight to follow it."))
    if maps * sources > len(images):
        note = tr("The first {count} of {total} kernels.", count=len(images), total=maps * sources)
    across = 0 if sources == 1 else sources * max(round((maps / sources) ** 0.5), 1)
    # Dark on one side and light on the other, with a sum of 0.
    edge = np.sign(np.linspace(-1, 1, layer.window.size[1])) * np.ones(layer.window.size) / layer.window.size[0]
    tip = tr("Make kernel {number} find such edges.", number=tile + 1)
    buttons = tuple(
        Button(label, Assign(name, divmod(tile, sources), kernel.tolist()), tip)
        for label, kernel in ((tr("Edge |"), edge), (tr("Edge —"), edge.T))
    )
    figure: Figure = Tiles(images, Scale.signed(images), across, part=KERNEL.of(layer.number), boxes=boxes)
    if not layer.reads.all():
        figure = sparse_table(formulas, layer.number, shared)
        note = tr("A column holds the kernels of one map. A dashed box is a map below that it does not read.")
    return replace(figure, note=note, choosers=(chooser,), buttons=buttons)


def biases(presenter: Presenter[CNN], formulas: CNNFormulas) -> Figure:
    """Draw a layer's biases or thresholds."""
    chooser = layer_chooser(presenter, "biases", [layer for layer in presenter.model.layers if layer.learns])
    name, sign = BIAS.of(chooser.current), presenter.notation.sign
    values = sign * presenter.model.parameters[name][:, None]

    def symbol(unit: int, _: int) -> Symbol:
        return formulas.name(SharedWeight(chooser.current, (unit,)))

    cells = Quantity(symbol, values, part=name)
    return Matrix(cells, Scale.signed(values), tr("map or unit"), "", column_names=[""], choosers=(chooser,))


def counts(model: CNN, chosen: int | None) -> Figure:
    """Tabulate each layer's parameters, against a fully connected layer's."""
    rows = [
        [title(layer), "×".join(map(str, layer.shape if layer.shape[1:] != (1, 1) else layer.shape[:1]))]
        + [f"{count:,}" for count in (layer.trainable, layer.if_dense)]
        for layer in model.layers
    ]
    own, dense = sum(layer.trainable for layer in model.layers), sum(layer.if_dense for layer in model.layers)
    return Sheet(
        [tr("Layer"), tr("Cells"), tr("Parameters"), tr("If dense")],
        [*rows, [tr("Total"), "", f"{own:,}", f"{dense:,}"]],
        marked=(chosen - 1,) if chosen else (),
        part=LAYER,
        note=tr("Fully connected, the same cells would need {times} times as many.", times=f"{dense / own:.0f}")
        if own
        else "",
    )


def mistakes(presenter: Presenter[CNN]) -> Figure:
    """Draw the wrong answers that give the true class least."""
    model, held = presenter.model, bool(len(presenter.data.test))
    every = presenter.chooser("mistakes", tr("Rows"), {most: f"≤ {most:,}" for most in (JUDGED, 10 * JUDGED)})
    given = presenter.data.test if held else presenter.data.train
    rows = presenter.cached(("mistakes", every.current), lambda: given.thinned(every.current))
    outputs = np.nan_to_num(model.predict(rows.inputs))
    wrong = np.flatnonzero(outputs.argmax(1) != rows.labels)
    worst = wrong[np.argsort(outputs[wrong, rows.labels[wrong]], kind="stable")][:_MISTAKES]
    fields = {"count": len(wrong), "total": len(rows)}
    if held:
        note = tr("{count} of {total} test images are wrong. True → answer.", **fields)
    else:
        note = tr("{count} of {total} training images are wrong. True → answer.", **fields)
    if len(worst) < len(wrong):
        note += " " + tr("These are the worst {count}.", count=len(worst))
    note = f"{note} {sample_note(rows, given)}".strip()
    if not len(worst):
        return Stack((), note=note, choosers=(every,))
    names = [shown(name) for name in presenter.data.classes]
    captions = [f"{names[rows.labels[row]]} → {names[outputs[row].argmax()]}" for row in worst]
    return replace(
        tiles(rows.inputs[worst].reshape(-1, model.channels * model.image[0], model.image[1])),
        captions=captions,
        note=note,
        choosers=(every,),
    )


def codes(formulas: CNNFormulas) -> Figure:
    """Draw each class's code, and what the last hidden layer makes of this image."""
    model = formulas.model
    shape = CODE_SHAPE if model.codes.shape[1] == np.prod(CODE_SHAPE) else (1, -1)
    last = formulas.outputs(model.depth - 1).ravel()
    rows = np.vstack([model.codes[:_MOST_CODES, :, 0], last])
    captions = [*map(shown, model.data.classes[:_MOST_CODES]), tr("now")]
    note = tr("The last hidden layer learns to draw its class's fixed code.")
    return Tiles(rows.reshape(len(rows), *shape), Scale.between(-1, 1), captions=captions, note=note)
