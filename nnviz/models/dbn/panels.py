"""Pictures of the whole stack: what each depth has learnt, and what pre-training was worth."""

from dataclasses import replace
from functools import partial
from itertools import accumulate

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.figures import Annotation, Axis, Figure, Ink, Mark, Path, Plot, Points, Scale, Sheet, Stack, Tiles
from nnviz.core.picks import WEIGHTS
from nnviz.core.presenter import Presenter
from nnviz.core.text import tr
from nnviz.models.dbn.rule import DBN, HandOver
from nnviz.models.mlp.rule import MLP
from nnviz.models.rbm.panels import ON_OFF, run_chains
from nnviz.parts.descent.phases import Update
from nnviz.parts.panels.samples import row_images

_IN_A_ROW, _MOST_FEATURES = 6, 256
_FEWEST_EPOCHS = 5  # on the axis of the race


def _begun(presenter: Presenter[DBN]) -> dict[int, str]:
    """Return the number and name of each layer that has started to learn."""
    top = presenter.model.learning(presenter.step) or len(presenter.model.machines)
    return {k: tr("Layer {layer}", layer=k) for k in range(1, top + 1)}


def features(presenter: Presenter[DBN]) -> Figure:
    """Draw each unit as the features below it, weighted as it weights them."""
    model, layers = presenter.model, _begun(presenter)
    if model.learning(presenter.step):
        weights = [model.machines[k].weights for k in layers]
    else:
        weights = [model.parameters[WEIGHTS.of(k)] for k in layers]
    chooser = presenter.chooser("depth", tr("Depth"), {0: tr("every layer")} | layers)
    across = min(_IN_A_ROW if presenter.data.image else 1, *model.settings["hidden"])
    patterns = [product.T for product in accumulate(weights[: chooser.current or None], np.matmul)]
    rows = patterns[-1][:_MOST_FEATURES] if chooser.current else np.concatenate([p[:across] for p in patterns])
    rows = np.nan_to_num(rows / np.abs(rows).max(1, keepdims=True))
    note = tr("Weights multiplied down to the inputs, scaled.")
    figure = Tiles(row_images(presenter.data, rows), Scale.between(-1, 1), note=note, choosers=(chooser,))
    return figure if chooser.current else replace(figure, columns=across, row_names=list(layers.values()))


def reconstructions(presenter: Presenter[DBN]) -> Figure:
    model, layers = presenter.model, _begun(presenter)
    rows = presenter.sample.test if len(presenter.sample.test) else presenter.sample.train
    given = rows.thinned(_IN_A_ROW if presenter.data.image else 1).inputs
    images = row_images(presenter.data, np.concatenate([given, *(model.down(model.up(given, k), k) for k in layers)]))
    note = tr("Sent up the pre-trained stack to each layer, and back down.")
    return Tiles(images, ON_OFF, len(given), row_names=[tr("Data"), *layers.values()], note=note)


def samples(presenter: Presenter[DBN]) -> Figure:
    """Draw Gibbs chains that run in the top machine, once the layers below have turned their states into inputs."""
    model, top = presenter.model, max(_begun(presenter))
    up, down = partial(model.up, layer=top - 1), partial(model.down, layer=top - 1)
    note = tr("A Gibbs chain in RBM {layer}, sent down to the inputs.", layer=top)
    return replace(run_chains(presenter, model.machines[top], up, down), note=note)


def stages(presenter: Presenter[DBN]) -> Figure:
    model, span = presenter.model, presenter.model.settings["pretrain_epochs"]
    layer, count = model.learning(presenter.step), len(model.machines) if span else 0
    now = layer - 1 if layer else count
    names = [tr("RBM {layer}", layer=k + 1) for k in range(count)] + [tr("Fine-tuning")]
    epochs = [f"{k * span + 1}–{(k + 1) * span}" for k in range(count)] + [f"{count * span + 1}–"]
    state = tr("finished") if isinstance(presenter.phase, HandOver) else tr("learning")
    states = [tr("frozen") if layer else tr("finished")] * now + [state] + [tr("waiting")] * (count - now)
    rows = list(zip(names, epochs, states, strict=True))
    return Sheet([tr("Stage"), tr("Epochs"), tr("State")], rows, (now,), note=tr("Only fine-tuning sees the targets."))


def race(presenter: Presenter[DBN]) -> Figure:
    """Plot the accuracy of the pre-trained network and of its twin, since fine-tuning began."""
    model, curves, held_out = presenter.model, presenter.curves(), len(presenter.sample.test) > 0
    begun, now = len(model.machines) * model.stage_steps, presenter.step + (presenter.passed(Update) is not None)
    assert model.twin
    rows = presenter.sample.test if held_out else model.net.fitting(presenter.sample.train)
    runners: tuple[tuple[MLP, str, str, Ink], ...] = (
        (model.net, "test_accuracy" if held_out else "train_accuracy", tr("pre-trained"), "positive"),
        (model.twin, "random_accuracy", tr("random start"), "negative"),
    )
    marks: list[Mark] = []
    for place, (net, metric, name, ink) in enumerate(runners if now >= begun else ()):
        past, accuracy = curves.get(metric, np.empty((0, 2))), float(net.score(rows)["accuracy"])
        points = np.vstack([past[(past[:, 0] >= begun) & (past[:, 0] < now)], (now, accuracy)])
        xy = (points - (begun, 0)) / (model.steps_per_epoch, 1)
        label = Annotation(xy[-1], f"{accuracy:.0%}", ink=ink, pill=True, offset=(0, 22 if place else -22))
        marks += [Path(xy, name=name, ink=ink, style="bold"), Points(xy[-1:], ink=ink), label]
    reach = 1.08 * max((now - begun) / model.steps_per_epoch, _FEWEST_EPOCHS)
    y = Axis(tr("Test accuracy") if held_out else tr("Accuracy"), (-0.05, 1.15), at=(0, 0.25, 0.5, 0.75, 1))
    return Plot(Axis(tr("epochs of fine-tuning"), (0, reach)), y, tuple(marks))


def gradients(presenter: Presenter[DBN]) -> Figure:
    """Plot each layer's gradient on this step's batch, in the pre-trained network and in its twin."""
    model, layers = presenter.model, presenter.model.net.layers
    if not (update := presenter.passed(Update)):
        return Stack((), note=tr("The gradients appear at each update of the fine-tuning."))

    def curve(descent: Array, name: str, ink: Ink) -> list[Mark]:
        parts = model.net.views(descent)
        sizes = np.sqrt([np.square(parts[WEIGHTS.of(k)], dtype=float).mean() for k in layers])
        xy = np.column_stack([range(len(layers)), np.maximum(np.nan_to_num(sizes) / len(presenter.batch()), 1e-12)])
        return [Path(xy, name=name, ink=ink), Points(xy, ink=ink)]

    marks = curve(update.descent, tr("pre-trained") if model.stage_steps else tr("network"), "positive")
    if model.twin:
        marks += curve(model.twin.descent, tr("random start"), "negative")
    axes = Axis(tr("Layer"), ticks=[str(k) for k in layers]), Axis(tr("gradient"), log=True)
    return Plot(*axes, tuple(marks), note=tr("Root mean square, on this batch."))
