"""Pictures of the whole stack: what each depth has learnt, and what pre-training was worth."""

from dataclasses import replace
from itertools import accumulate

import numpy as np

from nnviz.core.figures import Axis, Figure, Mark, Path, Plot, Points, Scale, Sheet, Stack, Tiles
from nnviz.core.presenter import Presenter
from nnviz.core.text import tr
from nnviz.models.dbn.pretraining import StoreyPresenter
from nnviz.models.dbn.rule import DBN
from nnviz.models.rbm.diagram import ON_OFF
from nnviz.models.rbm.panels import gibbs_chain
from nnviz.parts.panels.samples import row_images

_IN_A_ROW, _MOST_FEATURES = 6, 256


def _begun(look: Presenter[DBN]) -> int:
    """How many layers have started to learn."""
    storey = look.model.learning(look.step)
    return storey.number if storey else len(look.model.storeys)


def _layer_names(count: int) -> list[str]:
    return [tr("Layer {layer}", layer=layer) for layer in range(1, count + 1)]


def features(look: Presenter[DBN]) -> Figure:
    """A deeper unit is drawn as the features below it, weighted as it weights them."""
    model, names = look.model, _layer_names(_begun(look))
    weights = [storey.machine.weights for storey in model.storeys[: len(names)]]
    if not model.learning(look.step):
        weights = [model.parameters[f"weights_{storey.number}"] for storey in model.storeys]
    chooser = look.chooser("depth", tr("Depth"), {0: tr("every layer")} | dict(enumerate(names, 1)))
    across = min(_IN_A_ROW if look.data.image else 1, *model.settings["hidden"])
    patterns = [product.T for product in accumulate(weights[: chooser.current or None], np.matmul)]
    rows = patterns[-1][:_MOST_FEATURES] if chooser.current else np.concatenate([p[:across] for p in patterns])
    rows = np.nan_to_num(rows / np.abs(rows).max(1, keepdims=True))
    note = tr("Weights multiplied down to the inputs, scaled.")
    figure = Tiles(row_images(look.data, rows), Scale.between(-1, 1), note=note, choosers=(chooser,))
    return figure if chooser.current else replace(figure, columns=across, row_names=names)


def reconstructions(look: Presenter[DBN]) -> Figure:
    rows = look.sample.test if len(look.sample.test) else look.sample.train
    given = rows.thinned(_IN_A_ROW if look.data.image else 1).inputs
    storeys = look.model.storeys[: _begun(look)]
    rebuilt = [storey.as_inputs(storey.machine.reconstruct(storey.visible(given))) for storey in storeys]
    names = [tr("Data"), *_layer_names(len(storeys))]
    note = tr("Sent up the pre-trained stack to each layer, and back down.")
    return Tiles(
        row_images(look.data, np.concatenate([given, *rebuilt])), ON_OFF, len(given), row_names=names, note=note
    )


def samples(look: Presenter[DBN], top: StoreyPresenter) -> Figure:
    """A Gibbs chain runs in the top machine, and the layers below turn its states into inputs."""
    chains = gibbs_chain(top)
    assert isinstance(chains, Tiles)
    rows = top.model.as_inputs(chains.images.reshape(len(chains.images), -1))
    note = tr("A Gibbs chain in RBM {layer}, sent down to the inputs.", layer=top.model.number)
    return replace(chains, images=row_images(look.data, rows), note=note)


def stages(look: Presenter[DBN]) -> Figure:
    model, span = look.model, look.model.settings["pretrain_epochs"]
    storey, count = model.learning(look.step), len(model.storeys) if span else 0
    now = storey.number - 1 if storey else count
    names = [tr("RBM {layer}", layer=layer + 1) for layer in range(count)] + [tr("Fine-tuning")]
    epochs = [f"{layer * span + 1}–{(layer + 1) * span}" for layer in range(count)] + [f"{count * span + 1}–"]
    states = [tr("frozen") if storey else tr("finished")] * now + [tr("learning")] + [tr("waiting")] * (count - now)
    rows = list(zip(names, epochs, states, strict=True))
    return Sheet([tr("Stage"), tr("Epochs"), tr("State")], rows, (now,), note=tr("Only fine-tuning sees the targets."))


def gradients(look: Presenter[DBN], known: bool) -> Figure:
    """Each layer's gradient on this step's batch, in the pre-trained network and in its twin."""
    model, marks = look.model, list[Mark]()
    if not known:
        return Stack((), note=tr("The gradients appear at each update of the fine-tuning."))
    layers = np.arange(len(model.storeys) + 1)
    own = tr("pre-trained") if model.stage_steps else tr("network")
    for net, name, ink in ((model.net, own, "positive"), (model.twin, tr("random start"), "negative")):
        if net:
            parts = net.views(net.descent.direction)
            sizes = [np.sqrt(np.square(parts[f"weights_{layer + 1}"], dtype=float).mean()) for layer in layers]
            xy = np.column_stack([layers, np.maximum(np.nan_to_num(sizes) / len(look.batch()), 1e-12)])
            marks += [Path(xy, name=name, ink=ink), Points(xy, ink=ink)]  # type: ignore[arg-type]
    axes = Axis(tr("Layer"), ticks=[str(layer + 1) for layer in layers]), Axis(tr("gradient"), log=True)
    return Plot(*axes, tuple(marks), note=tr("Root mean square, on this batch."))
