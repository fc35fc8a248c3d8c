"""A convolutional network as a stand-alone program."""

from functools import cached_property
from itertools import pairwise

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Rows
from nnviz.core.model import Phase
from nnviz.core.picks import BIAS, DELTA, WEIGHTS, Part, Pick
from nnviz.core.program import Call, Constant, Function, Index, Line, Observed, Picking, Step
from nnviz.core.text import Phrase, tr
from nnviz.maths.source import ActivationSource, definitions
from nnviz.models.cnn.close_ups import KERNEL
from nnviz.models.cnn.diagram import CELL
from nnviz.models.cnn.layers import Layer
from nnviz.models.cnn.rule import CNN, MOST_HALVINGS, Backward, Error, Forward, Sample
from nnviz.parts.descent.program import (
    DESCENT_CLAIMS,
    STEADY_OPTIMISERS,
    Descent,
    DescentProgram,
    Weight,
    dense_descents,
    hidden_term_hint,
    output_term,
)

_DENSE = ("dense", "softmax")
_SCORED_AT_ONCE = 100


def _weights(layer: Layer) -> tuple[Weight, Weight]:
    k = layer.number
    return Weight(f"w{k}", WEIGHTS.of(k)), Weight(f"theta{k}", BIAS.of(k), -1)


def _below(layer: Layer) -> str:
    return f"a{layer.number - 1}" if layer.number > 1 else "x"


def _moves(layer: Layer) -> str:
    return f"stride={layer.window.stride}, pad={layer.window.padding}"


class CNNProgram(DescentProgram[CNN]):
    """Maps are images × maps × rows × columns, and a dense layer is images × units."""

    claims = {
        **DESCENT_CLAIMS,
        "optimiser": STEADY_OPTIMISERS,
        "activation": ("relu", "tanh", "sigmoid", "bipolar-sigmoid", "scaled-tanh", "linear"),
        "precision": ("double", "single"),
        **dict.fromkeys(("layers", "slope", "batch_size", "shift", "halving", "channels")),
    }

    def obstacle(self) -> str | None:
        after_dense = False
        for layer in self.model.layers:
            if layer.kind not in _DENSE and (
                layer.kind not in ("conv", "max", "mean") or layer.spec.sparse or after_dense
            ):
                return tr("layer {number}, “{layer}”", number=layer.number, layer=str(layer.spec))
            after_dense = layer.kind in _DENSE
        return None

    @cached_property
    def layout(self) -> list[Weight]:
        return [weight for layer in self.model.layers if layer.learns for weight in _weights(layer)]

    def f(self, layer: Layer) -> ActivationSource:
        name = "softmax" if layer.kind == "softmax" else self.settings["activation"]
        return ActivationSource(name, self.model.f[layer.number])

    def table(self, rows: Rows) -> dict[str, Array]:
        model = self.model
        images = rows.inputs.reshape(-1, model.channels, *model.image)
        return {"X": images, "Y": np.eye(len(model.data.classes))[rows.labels]}

    def constants(self) -> list[Constant]:
        shift = Constant("SHIFT", self.settings["shift"], tr("the most pixels by which a training image is moved"))
        halving = Constant("HALVING", self.settings["halving"], tr("epochs between halvings of the rate"))
        size = self.batch_size(self.model.batches.size)
        return [*super().constants(), size, *(each for each in (shift, halving) if each.value)]

    def functions(self) -> list[Function]:
        activations = definitions(*map(self.f, self.model.layers))
        return [*activations, *self._helpers(), *self.optimising(), self._step(), self._score(), self._train()]

    def _helpers(self) -> list[Function]:
        kinds = {layer.kind for layer in self.model.layers}
        patches = [
            "a = np.pad(a, [(0, 0), (0, 0), (pad, pad), (pad, pad)])",
            "windows = np.lib.stride_tricks.sliding_window_view(a, (side, side), axis=(2, 3))",
            "return windows[:, :, ::stride, ::stride]",
        ]
        add_up = [
            "rows, columns, side = shares.shape[2:5]",
            "total = np.zeros((*shape[:2], shape[2] + 2 * pad, shape[3] + 2 * pad))",
            "for u, v in np.ndindex(side, side):",
            "    total[:, :, u::stride, v::stride][:, :, :rows, :columns] += shares[..., u, v]",
            "return total[:, :, pad : pad + shape[2], pad : pad + shape[3]]",
        ]
        largest = [
            "flat = p.reshape(*p.shape[:4], -1)",
            "return (np.arange(flat.shape[-1]) == flat.argmax(axis=-1, keepdims=True)).reshape(p.shape)",
        ]
        shifted = [
            "down, across = rng.integers(-SHIFT, SHIFT + 1, (2, len(x)))",
            'padded = np.pad(x, [(0, 0), (0, 0), (SHIFT, SHIFT), (SHIFT, SHIFT)], mode="edge")',
            "moved = [np.roll(image, by, axis=(1, 2)) for image, by in zip(padded, zip(down, across))]",
            "return np.array(moved)[:, :, SHIFT:-SHIFT, SHIFT:-SHIFT]",
        ]
        found = []
        if kinds - set(_DENSE):
            about = tr("Return p[n, c, i, j, u, v]: place (u, v) of the window at (i, j), in map c of image n.")
            found.append(Function("patches", ["a", "side", "stride", "pad"], about, patches))
            about = tr("Undo `patches`: return maps of this shape, in which the shares of each cell are added up.")
            found.append(Function("add_up", ["shares", "shape", "stride", "pad"], about, add_up))
        if "max" in kinds:
            found.append(Function("largest", ["p"], tr("Mark the first largest value in each window."), largest))
        if self.settings["shift"]:
            found.append(
                Function("shifted", ["x", "rng"], tr("Move each image at random, repeating its edges."), shifted)
            )
        return found

    def _forward(self, layer: Layer) -> list[str | Line]:
        k, f, below = layer.number, self.f(layer), _below(layer)
        lines: list[str | Line] = []
        less = Phrase("{hint} Then subtract the threshold {threshold}.")
        output = Line(f"a{k}", f.of(f"z{k}"), tr("The output: the activation ({name}) of the net input.", name=f.name))
        if layer.kind in _DENSE:
            if self._flattens(layer):
                lines.append(f"flat = {below}.reshape(len(x), -1)")
            inputs = self._inputs(layer)
            hint = tr("Each unit's net input: {inputs}, weighted by {weights}.", inputs=inputs, weights=f"w{k}")
            net = f"{inputs} @ w{k} - theta{k}"
            return [*lines, Line(f"z{k}", net, tr(less, hint=hint, threshold=f"theta{k}")), output]
        lines.append(f"p{k} = patches({below}, side={layer.spec.side}, {_moves(layer)})")
        if layer.pools:
            hint = (
                tr("Pooling: the largest in each window.")
                if layer.kind == "max"
                else tr("Pooling: each window's mean.")
            )
            return [*lines, Line(f"a{k}", f"p{k}.{layer.kind}(axis=(4, 5))", hint)]
        hint = tr(
            "Convolution: for map k, each window times the kernel {weights}[k, c, u, v], summed.", weights=f"w{k}"
        )
        net = f'np.einsum("ncijuv,kcuv->nkij", p{k}, w{k}, optimize=True) - theta{k}[:, None, None]'
        return [*lines, Line(f"z{k}", net, tr(less, hint=hint, threshold=f"theta{k}")), output]

    def _flattens(self, layer: Layer) -> bool:
        return layer.number == 1 or self.model.layers[layer.number - 2].kind not in _DENSE

    def _inputs(self, layer: Layer) -> str:
        return "flat" if self._flattens(layer) else _below(layer)

    def _backward(self, below: Layer, layer: Layer) -> list[str | Line]:
        """Return the lines that find the gradient term of the layer below."""
        k, a, lines = layer.number, _below(layer), list[str | Line]()
        if layer.kind in _DENSE:
            back = f"(g{k} @ w{k}.T).reshape({a}.shape)" if self._flattens(layer) else f"g{k} @ w{k}.T"
            hint = hidden_term_hint(f"g{k}", f"w{k}")
            if below.pools:
                hint = tr(
                    "{term} sent back through {weights}. Pooling has no activation.", term=f"g{k}", weights=f"w{k}"
                )
            return [Line(f"g{k - 1}", self.f(below).chained(a, back), hint)]
        if layer.kind == "max":
            shares = f"largest(p{k}) * g{k}[..., None, None]"
            hint = tr("A cell's {term} all goes to the largest place in its window.", term=f"g{k}")
        elif layer.kind == "mean":
            shares = f"np.ones(p{k}.shape) * g{k}[..., None, None] / {layer.window.area}"
            hint = tr("A cell's {term} is shared equally among the places in its window.", term=f"g{k}")
        else:
            shares = f'np.einsum("nkij,kcuv->ncijuv", g{k}, w{k}, optimize=True)'
            hint = tr("Each place in a window gets {term} times its weight, summed over the maps k.", term=f"g{k}")
        lines += [Line("shares", shares, hint), f"back = add_up(shares, {a}.shape, {_moves(layer)})"]
        if below.pools:
            return [*lines, f"g{k - 1} = back"]
        hint = tr("The gradient term: the activation's derivative times `back`.")
        return [*lines, Line(f"g{k - 1}", self.f(below).chained(a, "back"), hint)]

    def _descents(self, layer: Layer) -> list[Descent]:
        k, dense = layer.number, layer.kind in _DENSE
        inputs = self._inputs(layer) if dense else f"p{k}"
        weights, threshold = dense_descents(*_weights(layer), inputs, f"g{k}", True)
        if dense:
            return [weights, threshold]
        everywhere = Phrase("{hint} Add up all positions.")
        hint = tr(
            "For a kernel's weight: {term} times the place of {inputs} that it read.", term=f"g{k}", inputs=inputs
        )
        return [
            Descent(
                weights.weight, f'np.einsum("nkij,ncijuv->kcuv", g{k}, p{k}, optimize=True)', tr(everywhere, hint=hint)
            ),
            Descent(threshold.weight, f"g{k}.sum(axis=(0, 2, 3))", tr(everywhere, hint=threshold.hint)),
        ]

    def _step(self) -> Function:
        layers, top = self.model.layers, self.model.depth
        body: list[str | Line] = ["m = len(x)", *(line for layer in layers for line in self._forward(layer))]
        term = output_term(self.f(layers[-1]), squared=False)
        body += ["", Line(f"g{top}", f"y - a{top}", term.hint)]
        body += [line for pair in reversed(list(pairwise(layers))) for line in self._backward(*pair)]
        descents = [descent for layer in reversed(layers) if layer.learns for descent in self._descents(layer)]
        about = tr("Learn from images x[n, c, i, j] with one-hot targets y, and return the new weights.")
        return Function("step", self.arguments("x", "y"), about, body + self.update(descents, "m"))

    def _score(self) -> Function:
        top = self.model.depth
        forward = [line for layer in self.model.layers for line in self._forward(layer)][:-1]
        return self.scoring(
            "nets = []",
            f"for x in np.array_split(X, len(X) // {_SCORED_AT_ONCE} + 1):",
            *(f"    {line.target} = {line.code}" if isinstance(line, Line) else f"    {line}" for line in forward),
            f"    nets.append(z{top})",
            *self.metrics("np.concatenate(nets)", self.f(self.model.layers[-1]), squared=False),
        )

    def _train(self) -> Function:
        before, loop = self.dealing(self.model.batches.shuffle, batched=True)
        if self.settings["halving"]:
            loop.insert(0, f"eta = ETA / 2 ** min(epoch // HALVING, {MOST_HALVINGS})")
        loop.append("    x = shifted(X[k], rng)" if self.settings["shift"] else "    x = X[k]")
        return self.descending([*loop, "    " + self.stepping(*self.arguments("x", "Y[k]"))], before)

    def picking(self, weight: Weight) -> Picking:
        layer = self.model.layers[weight.part.layer - 1]

        def pick(at: Index) -> Pick:
            unit, below, *place = at if layer.slides else (at[1], *map(int, np.unravel_index(at[0], layer.source)))
            return Pick(KERNEL.of(layer.number), (unit * layer.source[0] + below, *place))

        return weight.part if weight.part.kind == BIAS else pick

    def call(self, step: Step) -> Call:
        model, sample = self.model, step.one(Sample)

        def cells(name: str, layer: Layer, columns: Array, phase: Phase, part: Part) -> Observed:
            maps = np.moveaxis(columns.reshape(*layer.shape, -1), -1, 0).astype(float)
            values, k = maps[:, :, 0, 0] if layer.kind in _DENSE else maps, layer.number
            return step.observed(f"{name}{k}", values, phase, lambda at: Pick(part.of(k), (*at, 0, 0)[:3]), True)

        found = []
        for layer, phase in zip(model.layers, step.all(Forward), strict=True):
            if layer.learns:
                found.append(cells("z", layer, phase.net, phase, CELL))
            found.append(cells("a", layer, phase.outputs, phase, CELL))
        terms: list[Error | Backward] = [step.one(Error), *step.all(Backward)]
        found += [
            cells("g", layer, term.delta, term, DELTA) for layer, term in zip(model.layers[::-1], terms, strict=True)
        ]
        x = np.moveaxis(sample.images.reshape(model.channels, *model.image, -1), -1, 0).astype(float)
        arguments = self.given(step, x=x, y=sample.y.T.astype(float))
        return Call("step", arguments, found + self.changes(step), self.updated(step))
