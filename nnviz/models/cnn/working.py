"""The formulas and sentences of one step, for one image of its batch. Layers count from 0, the image."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Best, Expr, Sum, Var, call
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol
from nnviz.core.model import State
from nnviz.core.presenter import Explanation
from nnviz.core.text import shown, tr
from nnviz.legacy.descent import Weight
from nnviz.legacy.descent.outputs import shifted, softmax_saturated
from nnviz.models.cnn.convolution import Convolution, Subsampling
from nnviz.models.cnn.network import Batch, Convolutions
from nnviz.models.cnn.plan import Plan
from nnviz.parts.panels.samples import explain_sample

Cell = tuple[int, ...]  # map, row, column


class Shared(NamedTuple):
    """A weight by its place in its layer's `kernel_shape`, or a bias by its map alone."""

    layer: int
    place: tuple[int, ...]

    @property
    def is_bias(self) -> bool:
        return len(self.place) == 1


@dataclass
class Working:
    model: Convolutions
    batch: Batch
    member: int
    zhou: bool
    before: State

    def plan(self, layer: int) -> Plan:
        return self.model.plans[layer - 1]

    def outputs(self, layer: int) -> Array:
        return (self.batch.layers[layer - 1].outputs if layer else self.batch.images)[..., self.member]

    def deltas(self, layer: int) -> Array:
        return self.batch.layers[layer - 1].delta[..., self.member]

    def kernels(self, layer: int) -> Array:
        """As the step began, with 0 where a map is not read."""
        plan = self.plan(layer)
        kernels = plan.kernels(self.before[f"weights_{layer}"])
        return kernels if plan.pools else kernels * plan.reads[..., None, None]

    def patch(self, layer: int, cell: Cell) -> Array:
        """What a cell reads, as maps × height × width."""
        working, window = self.batch.layers[layer - 1], self.plan(layer).window
        if isinstance(working, Convolution):
            return working.patches[:, :, :, cell[1], cell[2], self.member]
        maps = window.views(working.inputs)[:, :, :, cell[1], cell[2], self.member]
        return maps[[cell[0]]] if self.plan(layer).pools else maps

    def readers(self, layer: int, cell: Cell) -> tuple[Array, Array, Array]:
        """The maps, rows and columns of the layer above that read a cell."""
        above = self.plan(layer + 1)
        starts = above.window.corner(np.arange(above.shape[1]), np.arange(above.shape[2]))  # type: ignore[arg-type]
        rows, columns = (
            np.flatnonzero((start <= at) & (at < start + size))
            for start, at, size in zip(starts, cell[1:], above.window, strict=False)
        )
        return np.flatnonzero(above.reads[:, cell[0]]), rows, columns

    # Symbols

    def _symbol(self, base: str, layer: int, cell: Cell | str) -> Symbol:
        flat = layer > 0 and self.plan(layer).shape[1:] == (1, 1)
        if isinstance(cell, str):
            return Symbol(base, cell, sup=f"({layer})" * (layer > 0))
        marks = [place + 1 for place in (cell[:1] if flat else cell if layer else cell[1:])]
        return Symbol(base, ",".join(map(str, marks)), sup=f"({layer})" * (layer > 0))

    def output(self, layer: int, cell: Cell | str, values: Array | None = None) -> Var:
        base = "x" if not layer else "y" if layer == len(self.model.plans) else "a"
        symbol = self._symbol("ŷ" if base == "y" and self.zhou else base, layer, cell)
        return Var(symbol, self.outputs(layer)[cell] if values is None else values.ravel())

    def delta(self, layer: int, cell: Cell | str, values: Array | None = None) -> Var:
        symbol = self._symbol("g" if self.zhou else "δ", layer, cell)
        return Var(symbol, self.deltas(layer)[cell] if values is None else values.ravel(), "error")

    def _weights(self, layer: int, index: str, values: Array) -> Var:
        return Var(Symbol("w", index, sup=f"({layer})"), values.ravel(), "weight")

    def name(self, shared: Shared) -> Symbol:
        layer, place = shared
        if shared.is_bias:
            return Symbol("θ" if self.zhou else "b", place[0] + 1, sup=f"({layer})")
        return Symbol("w", ",".join(str(k + 1) for k in self.plan(layer).index(place)), sup=f"({layer})")

    def _biased(self, total: Expr, layer: int, unit: int) -> Expr:
        bias, name = self.before[f"bias_{layer}"][unit], self.name(Shared(layer, (unit,)))
        return total - Var(name, -bias) if self.zhou else total + Var(name, bias)

    def _coefficient(self, layer: int, unit: int) -> Var:
        return Var(self.name(Shared(layer, (unit, 0, 0, 0))), self.before[f"weights_{layer}"][unit], "weight")

    def _nets(self, layer: int, cell: Cell | str) -> Var:
        nets = self.batch.layers[layer - 1].net[..., self.member]
        return Var(self._symbol("net", layer, cell), nets.ravel() if isinstance(cell, str) else nets[cell])

    def _shifted(self, cell: Cell | str) -> Expr:
        top = len(self.model.plans)
        return shifted(self._nets(top, cell), self._nets(top, "j").value)

    # Phases

    def sample(self, cell: Cell) -> Explanation:
        shift = self.batch.shifts[:, [self.member]]
        source, row = int(self.model.sources(shift)[cell[1], cell[2], 0]), int(self.batch.rows[self.member])
        plain = explain_sample(self.model.data, row, source, self.output(0, cell))
        if not shift.any():
            return plain
        ways = zip(shift[:, 0].tolist(), ("↑↓", "←→"), strict=True)
        moves = " ".join(f"{arrows[pixels > 0]}{abs(pixels)}" for pixels, arrows in ways if pixels)
        moved = tr("This time the image is shifted, in pixels: {moves}.", moves=moves)
        return Explanation(plain.formulas, f"{plain.sentence} {moved}")

    def forward(self, layer: int, cell: Cell) -> Explanation:
        plan, patch, out = self.plan(layer), self.patch(layer, cell), self.output(layer, cell)
        if not plan.pools:
            patch = patch[plan.reads[cell[0]]]
        inputs, fields = self.output(layer - 1, "k", patch), {"count": patch.size, "unit": cell[0] + 1}
        match plan.spec.kind:
            case "max":
                sentence = tr("The cell keeps the largest of the {count} values under it, wherever it lay.", **fields)
                return Explanation((Formula(out, Best("max", "k", inputs)),), sentence)
            case "mean":
                sentence = tr("The cell is the mean of the {count} values under it.", **fields)
                return Explanation((Formula(out, Sum("k", inputs) / patch.size),), sentence)
            case "rbf":
                distance = Sum("k", (inputs - self._weights(layer, "k", self.model.codes[cell[0]])) ** 2)
                sentence = tr("An output is the squared distance from its class's fixed code. The smallest wins.")
                return Explanation((Formula(out, distance),), sentence)
            case "subsample":
                total = self._coefficient(layer, cell[0]) * Sum("k", inputs)
                sentence = tr("The {count} values under the cell are added, and share map {unit}'s weight.", **fields)
            case _:
                total = Sum("k", self._weights(layer, "k", self.kernels(layer)[cell[0], plan.reads[cell[0]]]) * inputs)
                sentence = tr("Unit {unit} has a weight of its own for each of the {count} cells below it.", **fields)
        net = self._nets(layer, cell)
        squashed = self.model.activation.formula(net)
        if plan.slides:
            sentence = tr(
                "Kernel {unit} lies on one patch, and its {count} weights multiply the values under them. Every "
                "cell of this map uses the same weights, on a patch of its own.",
                **fields,
            )
        elif plan.spec.kind == "softmax":
            squashed = call("exp", self._shifted(cell)) / Sum("j", call("exp", self._shifted("j")), keep=cell[0])
            name = shown(self.model.data.classes[cell[0]])
            sentence = tr("Softmax turns the net inputs into probabilities. This one is for “{name}”.", name=name)
        return Explanation((Formula(net, self._biased(total, layer, cell[0])), Formula(out, squashed)), sentence)

    def error(self, cell: Cell) -> Explanation:
        top, true = len(self.model.plans), (int(self.batch.targets[:, self.member].argmax()), 0, 0)
        error = Var(Symbol("E" if self.zhou else "J"), self.batch.errors()[self.member], "error")
        target = Var(Symbol("y" if self.zhou else "t", cell[0] + 1), self.batch.targets[cell[0], self.member])
        name, delta = shown(self.model.data.classes[true[0]]), self.delta(top, cell)
        if self.model.radial:
            sentence = tr("The error is the distance from the code of the true class, “{name}”, alone.", name=name)
            return Explanation((Formula(error, self.output(top, true)), Formula(delta, -target)), sentence)
        loss: Expr = -call("ln", self.output(top, true))
        if softmax_saturated(self._nets(top, "j").value):
            loss = call("ln", Sum("j", call("exp", self._shifted("j")))) - self._shifted(true)
        sentence = tr(
            "The error grows as the probability given to the true class, “{name}”, shrinks. An output's "
            "gradient term is the target less the output.",
            name=name,
        )
        return Explanation((Formula(error, loss), Formula(delta, target - self.output(top, cell))), sentence)

    def _returned(self, layer: int, cell: Cell) -> tuple[Expr, str]:
        """What the layer above sends back to a cell."""
        above, number = self.plan(layer + 1), layer + 1
        maps, rows, columns = np.meshgrid(*self.readers(layer, cell), indexing="ij")
        deltas = self.delta(number, "k", self.deltas(number)[maps, rows, columns])
        if not maps.size:
            return Sum("k", deltas), tr("No window above covers this cell, so no error reaches it.")
        top, left = above.window.corner(rows, columns)  # type: ignore[arg-type]
        if above.spec.kind == "rbf":
            code = self.model.codes.reshape(-1, *above.source)[:, cell[0], cell[1], cell[2]]
            pull = 2 * Sum("k", deltas * (self.output(layer, cell) - self._weights(number, "k", code)))
            return pull, tr("The unit is pulled towards its own entry, 1 or −1, in the true class's code.")
        if not above.pools:
            weights = self._weights(number, "k", self.kernels(number)[maps, cell[0], cell[1] - top, cell[2] - left])
            sentence = tr(
                "The cell fed {count} cells above it. Each sends back its error, through the weight that joined them.",
                count=maps.size,
            )
            return Sum("k", weights * deltas), sentence
        reader = (cell[0], rows.item(), columns.item())
        delta, patch = self.delta(number, reader), self.patch(number, reader)[0]
        if above.spec.kind == "mean":
            return delta / patch.size, tr("A mean shares its error equally among the cells of its window.")
        if above.spec.kind == "subsample":
            sentence = tr("Every cell of the window gets the same error, through the map's one weight.")
            return self._coefficient(number, cell[0]) * delta, sentence
        if np.unravel_index(patch.argmax(), patch.shape) == (cell[1] - np.ravel(top)[0], cell[2] - np.ravel(left)[0]):
            sentence = tr("This cell was the largest in its window (s = 1), so it takes all of the window's error.")
            return Var(Symbol("s"), 1) * delta, sentence
        return Var(Symbol("s"), 0) * delta, tr("Another cell won this window (s = 0), so no error comes back here.")

    def backward(self, layer: int, cell: Cell) -> Explanation:
        returned, sentence = self._returned(layer, cell)
        chained = self.batch.layers[layer - 1].activation.chained(self.output(layer, cell), returned)
        return Explanation((Formula(self.delta(layer, cell), chained),), sentence)

    def factors(self, shared: Shared) -> tuple[Array, Array]:
        """rows × columns × batch: the errors of a weight's map, and what the weight multiplied there."""
        layer = self.batch.layers[shared.layer - 1]
        deltas = layer.delta[shared.place[0]].astype(float)
        if isinstance(layer, Subsampling) and not shared.is_bias:
            return deltas, layer.sums[shared.place[0]].copy()
        if isinstance(layer, Convolution) and not shared.is_bias:
            return deltas, layer.patches[shared.place[1:]] * self.plan(shared.layer).reads[shared.place[:2]]
        return deltas, np.ones_like(deltas)

    def _parts(self, shared: Shared) -> tuple[Array, Expr]:
        """Each image's −∂E/∂weight, and their sum."""
        parts = np.multiply(*self.factors(shared)).sum((0, 1))
        return parts, Sum("n", Var(Symbol("S", sup="[n]"), parts, "error"), keep=self.member)

    def _entry(self, shared: Shared) -> tuple[str, tuple[int, ...]]:
        if shared.is_bias:
            return f"bias_{shared.layer}", shared.place
        return f"weights_{shared.layer}", self.plan(shared.layer).index(shared.place)

    def gather(self, shared: Shared) -> Explanation:
        deltas, inputs = (factor[..., self.member] for factor in self.factors(shared))
        term: Expr = self.delta(shared.layer, "p", deltas)
        if not shared.is_bias:
            summed = self.plan(shared.layer).pools
            term *= Var(Symbol("u", "p"), inputs.ravel()) if summed else self.output(shared.layer - 1, "p", inputs)
        (name, index), (parts, total) = self._entry(shared), self._parts(shared)
        whole = Var(Symbol("S"), self.model.views(self.model.descent.direction)[name][index], "error")
        fields = {"count": deltas.size, "layer": shared.layer}
        if not (shared.is_bias or self.plan(shared.layer).pools or self.plan(shared.layer).reads[shared.place[:2]]):
            sentence = tr("The sparse table leaves these two maps unjoined, so this weight carries nothing.")
        elif deltas.size == 1:
            sentence = tr("This parameter of layer {layer} is used once in each image.", **fields)
        else:
            sentence = tr(
                "One parameter of layer {layer} was used at {count} positions p. What each asks of it is added up.",
                **fields,
            )
        if len(parts) == 1:
            return Explanation((Formula(whole, Sum("p", term)),), sentence)
        own = Formula(Var(Symbol("S", sup=f"[{self.member + 1}]"), parts[self.member], "error"), Sum("p", term))
        return Explanation((own, Formula(whole, total)), sentence + " " + tr("The second line adds up the batch."))

    def learner(self, shared: Shared) -> Weight:
        name, index = self._entry(shared)
        total = Var(Symbol("S"), self.model.views(self.model.descent.direction)[name][index], "error")
        threshold = shared.is_bias and self.zhou
        sign = -1.0 if threshold else 1.0
        return Weight(name, index, self.name(shared), total if threshold else -total, len(self.batch.rows), sign)
