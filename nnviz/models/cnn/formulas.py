"""The formulas and sentences of one step, for one image of its batch. Layers count from 0, the image."""

from typing import NamedTuple

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Best, Expr, Sum, Var, call
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol
from nnviz.core.picks import BIAS, WEIGHTS
from nnviz.core.presenter import Explanation, Presenter
from nnviz.core.text import shown, tr
from nnviz.maths.activations import Linear
from nnviz.models.cnn.layers import Layer
from nnviz.models.cnn.rule import CNN, Backward, Error, Forward, Sample, is_exercise
from nnviz.parts.descent.formulas import Weight
from nnviz.parts.descent.outputs import shifted, softmax_saturated
from nnviz.parts.layers.block_formulas import say_dropout, through_dropout
from nnviz.parts.layers.blocks import Drop
from nnviz.parts.panels.samples import explain_sample

Cell = tuple[int, ...]  # map, row, column
_MOST_PRODUCTS = 27  # that an exercise writes out in full


class SharedWeight(NamedTuple):
    """A weight by its place in its layer's `kernel_shape`, or a bias by its map alone."""

    layer: int
    place: tuple[int, ...]

    @property
    def is_bias(self) -> bool:
        return len(self.place) == 1


class CNNFormulas:
    """Reads the phases' arrays as maps, with zeros for what the step has yet to compute, and writes them out."""

    def __init__(self, presenter: Presenter[CNN], sample: Sample) -> None:
        self.model, self.before, self.member = presenter.model, presenter.before, presenter.member
        self.notation, self.batch = presenter.notation, sample
        self._found = {phase.layer: phase for phase in presenter.phases if isinstance(phase, Forward)}
        self.drops = {phase.layer: phase for phase in presenter.phases if isinstance(phase, Drop)}
        self._outputs = {0: sample.images} | {k: phase.outputs for k, phase in self._found.items()}
        self._outputs |= {k: phase.outputs for k, phase in self.drops.items()}
        self._deltas = {phase.layer: phase.delta for phase in presenter.phases if isinstance(phase, Backward)}
        if error := presenter.passed(Error):
            self._deltas[self.model.depth] = error.delta

    def layer(self, k: int) -> Layer:
        return self.model.layers[k - 1]

    def _maps(self, k: int, values: Array | None) -> Array:
        """Return a layer's array as maps × height × width × images."""
        shape = *(self.layer(k).shape if k else (self.model.channels, *self.model.image)), len(self.batch.rows)
        return np.zeros(shape) if values is None else values.reshape(shape)

    def batch_outputs(self, k: int) -> Array:
        return self._maps(k, self._outputs.get(k))

    def batch_deltas(self, k: int) -> Array:
        """Return a layer's gradient terms, with the notation's sign."""
        return self.notation.delta_sign * self._maps(k, self._deltas.get(k)) + 0.0

    def outputs(self, k: int) -> Array:
        return self.batch_outputs(k)[..., self.member]

    def deltas(self, k: int) -> Array:
        return self.batch_deltas(k)[..., self.member]

    def kernels(self, k: int) -> Array:
        """Return a layer's kernels as the step began, with 0 where a map is not read."""
        layer = self.layer(k)
        kernels = layer.kernels(self.before[WEIGHTS.of(k)])
        return kernels if layer.pools else kernels * layer.reads[..., None, None]

    def _patches(self, k: int) -> Array:
        """Return maps below × window rows × window columns × rows × columns × images."""
        window = self.layer(k).window
        return self._found[k].patches.reshape(window.source[0], *window.size, *window.positions, -1)

    def patch(self, k: int, cell: Cell) -> Array:
        """Return what a cell reads, as maps × height × width."""
        maps = self._patches(k)[..., cell[1], cell[2], self.member]
        return maps[[cell[0]]] if self.layer(k).pools else maps

    def readers(self, k: int, cell: Cell) -> tuple[Array, Array, Array]:
        """Return the maps, rows and columns of the layer above that read a cell."""
        above = self.layer(k + 1)
        starts = above.window.corner(np.arange(above.shape[1]), np.arange(above.shape[2]))
        rows, columns = (
            np.flatnonzero((start <= at) & (at < start + size))
            for start, at, size in zip(starts, cell[1:], above.window.size, strict=True)
        )
        return np.flatnonzero(above.reads[:, cell[0]]), rows, columns

    # Symbols

    def _symbol(self, base: str, k: int, cell: Cell | str) -> Symbol:
        number = f"({k})" if k else ""
        if isinstance(cell, str):
            return Symbol(base, cell, sup=number)
        if k == 0:
            cell = cell[1:] if self.model.channels == 1 else cell
        elif self.layer(k).shape[1:] == (1, 1):
            cell = cell[:1]
        return Symbol(base, ",".join(str(place + 1) for place in cell), sup=number)

    def output(self, k: int, cell: Cell | str, values: Array | None = None) -> Var:
        """Return a cell's output; or, given a letter and values, the outputs that a sum runs over."""
        base = "a" if k else "x"
        if k == self.model.depth and self.model.labelled:
            base = self.notation.prediction
        return Var(self._symbol(base, k, cell), self.outputs(k)[cell] if values is None else values.ravel())

    def activations(self, k: int) -> Array:
        """Return a layer's outputs before any dropout."""
        return self._maps(k, self._found[k].outputs)[..., self.member]

    def activated(self, k: int, cell: Cell) -> Var:
        if k not in self.model.dropping:
            return self.output(k, cell)
        return Var(self._symbol("o", k, cell), self.activations(k)[cell])

    def _through_dropout(self, k: int, cell: Cell, signal: Expr) -> Expr:
        r = Var(self._symbol("r", k, cell), self.drops[k].r[cell[0], self.member])
        return through_dropout(signal, r, self.model.p)

    def delta(self, k: int, cell: Cell | str, values: Array | None = None) -> Var:
        symbol = self._symbol(self.notation.output.delta, k, cell)
        return Var(symbol, self.deltas(k)[cell] if values is None else values.ravel(), "error")

    def _weights(self, k: int, index: str, values: Array) -> Var:
        return Var(Symbol(self.notation.output.weight, index, sup=f"({k})"), values.ravel(), "weight")

    def name(self, shared: SharedWeight) -> Symbol:
        """Return the symbol of a weight or a bias."""
        k, place = shared
        if shared.is_bias:
            return Symbol("θ" if self.notation.thresholds else "b", place[0] + 1, sup=f"({k})")
        return Symbol(
            self.notation.output.weight, ",".join(str(at + 1) for at in self.layer(k).index(place)), sup=f"({k})"
        )

    def _biased(self, total: Expr, k: int, unit: int) -> Expr:
        bias, name = self.before[BIAS.of(k)][unit], self.name(SharedWeight(k, (unit,)))
        return total - Var(name, -bias) if self.notation.thresholds else total + Var(name, bias)

    def _coefficient(self, k: int, unit: int) -> Var:
        return Var(self.name(SharedWeight(k, (unit, 0, 0, 0))), self.before[WEIGHTS.of(k)][unit], "weight")

    def _nets(self, k: int, cell: Cell | str) -> Var:
        nets = self._maps(k, self._found[k].net)[..., self.member]
        return Var(self._symbol(self.notation.net, k, cell), nets.ravel() if isinstance(cell, str) else nets[cell])

    def _shifted(self, cell: Cell | str) -> Expr:
        top = self.model.depth
        return shifted(self._nets(top, cell), self._nets(top, "j").value)

    # Phases

    def sample(self, cell: Cell) -> Explanation:
        """Explain one pixel of the image."""
        shift = self.batch.shifts[:, [self.member]]
        source, row = int(self.model.sources(shift)[*cell, 0]), int(self.batch.rows[self.member])
        plain = explain_sample(self.model.data, row, source, self.output(0, cell))
        if not shift.any():
            return plain
        ways = zip(shift[:, 0].tolist(), ("↑↓", "←→"), strict=True)
        moves = " ".join(f"{arrows[1] if pixels > 0 else arrows[0]}{abs(pixels)}" for pixels, arrows in ways if pixels)
        moved = tr("This time the image is shifted, in pixels: {moves}.", moves=moves)
        return Explanation(plain.formulas, f"{plain.sentence} {moved}")

    def forward(self, k: int, cell: Cell) -> Explanation:
        """Explain one cell's output."""
        layer, patch, out = self.layer(k), self.patch(k, cell), self.activated(k, cell)
        if not layer.pools:
            patch = patch[layer.reads[cell[0]]]
        inputs, fields = self.output(k - 1, "k", patch), {"count": patch.size, "unit": cell[0] + 1}
        whole = is_exercise(self.model.data) and patch.size <= _MOST_PRODUCTS
        match layer.kind:
            case "max":
                sentence = tr("The cell keeps the largest of the {count} values under it, wherever it lay.", **fields)
                return Explanation((Formula(out, Best("max", "k", inputs, whole=whole)),), sentence)
            case "mean":
                sentence = tr("The cell is the mean of the {count} values under it.", **fields)
                return Explanation((Formula(out, Sum("k", inputs, whole=whole) / patch.size),), sentence)
            case "rbf":
                distance = Sum("k", (inputs - self._weights(k, "k", self.model.codes[cell[0], :, 0])) ** 2)
                sentence = tr("An output is the squared distance from its class's fixed code. The smallest wins.")
                return Explanation((Formula(out, distance),), sentence)
            case "subsample":
                total = self._coefficient(k, cell[0]) * Sum("k", inputs, whole=whole)
                sentence = tr("The {count} values under the cell are added, and share map {unit}'s weight.", **fields)
            case _:
                weights = self._weights(k, "k", self.kernels(k)[cell[0], layer.reads[cell[0]]])
                total = Sum("k", weights * inputs, whole=whole)
                sentence = tr("Unit {unit} has a weight of its own for each of the {count} cells below it.", **fields)
        net = self._nets(k, cell)
        squashed = self.model.activation.formula(net)
        if layer.slides:
            sentence = tr(
                "Kernel {unit} lies on one patch, and its {count} weights multiply the values under them. Every "
                "cell of this map uses the same weights, on a patch of its own.",
                **fields,
            )
            if isinstance(self.model.activation, Linear):  # the sum is the output
                return Explanation((Formula(out, self._biased(total, k, cell[0])),), sentence)
        elif layer.kind == "softmax":
            squashed = call("exp", self._shifted(cell)) / Sum("j", call("exp", self._shifted("j")), keep=cell[0])
            name = shown(self.model.data.classes[cell[0]])
            sentence = tr("Softmax turns the net inputs into probabilities. This one is for “{name}”.", name=name)
        return Explanation((Formula(net, self._biased(total, k, cell[0])), Formula(out, squashed)), sentence)

    def drop(self, k: int, cell: Cell) -> Explanation:
        formula = Formula(self.output(k, cell), self._through_dropout(k, cell, self.activated(k, cell)))
        return Explanation((formula,), say_dropout(self.drops[k].r[:, self.member]))

    def error(self, phase: Error, cell: Cell) -> Explanation:
        """Explain the image's error, and one output's gradient term."""
        top, true = self.model.depth, (int(self.batch.y[:, self.member].argmax()), 0, 0)
        error = Var(Symbol(self.notation.error), self.model.errors(phase.top, phase.y)[self.member], "error")
        target = Var(Symbol(self.notation.target, cell[0] + 1), self.batch.y[cell[0], self.member])
        name, delta = shown(self.model.data.classes[true[0]]), self.delta(top, cell)
        if self.model.radial:
            sentence = tr("The error is the distance from the code of the true class, “{name}”, alone.", name=name)
            pull = target if self.notation.derivatives else -target
            return Explanation((Formula(error, self.output(top, true)), Formula(delta, pull)), sentence)
        loss: Expr = -call("ln", self.output(top, true))
        if softmax_saturated(self._nets(top, "j").value):
            loss = call("ln", Sum("j", call("exp", self._shifted("j")))) - self._shifted(true)
        sentence = tr(
            "The error grows as the probability given to the true class, “{name}”, shrinks. An output's "
            "gradient term is the target less the output.",
            name=name,
        )
        if self.notation.derivatives:
            sentence = tr(
                "The error grows as the probability given to the true class, “{name}”, shrinks. An output's "
                "δ is the output less the target.",
                name=name,
            )
        miss = self.notation.miss(self.output(top, cell), target)
        return Explanation((Formula(error, loss), Formula(delta, miss)), sentence)

    def _returned(self, k: int, cell: Cell) -> tuple[Expr, str]:
        """Return what the layer above sends back to a cell, and a sentence on it."""
        above, number = self.layer(k + 1), k + 1
        maps, rows, columns = np.meshgrid(*self.readers(k, cell), indexing="ij")
        deltas = self.delta(number, "k", self.deltas(number)[maps, rows, columns])
        if not maps.size:
            return Sum("k", deltas), tr("No window above covers this cell, so no error reaches it.")
        top, left = above.window.corner(rows, columns)
        if above.kind == "rbf":
            code = self.model.codes.reshape(-1, *above.source)[:, cell[0], cell[1], cell[2]]
            pull = 2 * Sum("k", deltas * (self.output(k, cell) - self._weights(number, "k", code)))
            return pull, tr("The unit is pulled towards its own entry, 1 or −1, in the true class's code.")
        if not above.pools:
            weights = self._weights(number, "k", self.kernels(number)[maps, cell[0], cell[1] - top, cell[2] - left])
            sentence = tr(
                "The cell fed {count} cells above it. Each sends back its error, through the weight that joined them.",
                count=maps.size,
            )
            return Sum("k", weights * deltas), sentence
        if maps.size > 1:
            return self._from_overlapping(number, cell, rows.ravel(), columns.ravel(), deltas)
        reader = (cell[0], rows.item(), columns.item())
        delta, patch = self.delta(number, reader), self.patch(number, reader)[0]
        if above.kind == "mean":
            return delta / patch.size, tr("A mean shares its error equally among the cells of its window.")
        if above.kind == "subsample":
            sentence = tr("Every cell of the window gets the same error, through the map's one weight.")
            return self._coefficient(number, cell[0]) * delta, sentence
        if np.unravel_index(patch.argmax(), patch.shape) == (cell[1] - np.ravel(top)[0], cell[2] - np.ravel(left)[0]):
            sentence = tr("This cell was the largest in its window (s = 1), so it takes all of the window's error.")
            return Var(Symbol("s"), 1) * delta, sentence
        return Var(Symbol("s"), 0) * delta, tr("Another cell won this window (s = 0), so no error comes back here.")

    def _from_overlapping(self, k: int, cell: Cell, rows: Array, columns: Array, deltas: Var) -> tuple[Expr, str]:
        """Return what several windows of pooling layer k send back to a cell that they all cover."""
        layer = self.layer(k)
        sentence = tr("The cell lies in {count} windows, and adds up its shares of their errors.", count=len(rows))
        if layer.kind == "mean":
            return Sum("k", deltas) / layer.window.area, sentence
        if layer.kind == "subsample":
            return self._coefficient(k, cell[0]) * Sum("k", deltas), sentence
        top, left = layer.window.corner(rows, columns)
        places = (cell[1] - top) * layer.window.size[1] + cell[2] - left
        largest = [self.patch(k, (cell[0], row, column)).argmax() for row, column in zip(rows, columns, strict=True)]
        sentence = tr(
            "The cell lies in {count} windows. It takes the error of each that it won (s = 1).", count=len(rows)
        )
        return Sum("k", Var(Symbol("s", "k"), places == largest) * deltas), sentence

    def backward(self, k: int, cell: Cell) -> Explanation:
        """Explain one cell's gradient term."""
        returned, sentence = self._returned(k, cell)
        if k in self.drops:
            returned = self._through_dropout(k, cell, returned)
        chained = self.model.f[k].chained(self.activated(k, cell), returned)
        return Explanation((Formula(self.delta(k, cell), chained),), sentence)

    def factors(self, shared: SharedWeight) -> tuple[Array, Array]:
        """Return the errors of a weight's map and what it multiplied there, as rows × columns × images."""
        k, place = shared
        deltas = self.batch_deltas(k)[place[0]].astype(float)
        if shared.is_bias:
            return deltas, np.ones_like(deltas)
        if self.layer(k).pools:
            return deltas, self._patches(k)[place[0]].sum((0, 1))
        return deltas, self._patches(k)[place[1:]] * self.layer(k).reads[place[:2]]

    def _parts(self, shared: SharedWeight) -> tuple[Array, Expr]:
        """Return each image's errors times what the weight multiplied, and their sum."""
        parts = np.multiply(*self.factors(shared)).sum((0, 1))
        return parts, Sum("n", Var(Symbol("S", sup="[n]"), parts, "error"), keep=self.member)

    def _entry(self, shared: SharedWeight) -> tuple[str, tuple[int, ...]]:
        """Return the parameter that holds a weight, and its index there."""
        if shared.is_bias:
            return BIAS.of(shared.layer), shared.place
        return WEIGHTS.of(shared.layer), self.layer(shared.layer).index(shared.place)

    def position_terms(self, shared: SharedWeight) -> Expr:
        """Return the gradient term at each position p of the image, times what the weight multiplied there."""
        deltas, inputs = (factor[..., self.member] for factor in self.factors(shared))
        term: Expr = self.delta(shared.layer, "p", deltas)
        if not shared.is_bias:
            summed = self.layer(shared.layer).pools
            term *= Var(Symbol("u", "p"), inputs.ravel()) if summed else self.output(shared.layer - 1, "p", inputs)
        return term

    def _batch_sum(self, descent: Array, shared: SharedWeight) -> Var:
        """Return S, the sum of those terms over the positions and the batch."""
        name, index = self._entry(shared)
        return Var(Symbol("S"), self.notation.delta_sign * self.model.views(descent)[name][index], "error")

    def gradient(self, descent: Array, shared: SharedWeight) -> Explanation:
        """Explain how one weight's gradient adds up."""
        term, whole = self.position_terms(shared), self._batch_sum(descent, shared)
        (parts, total), positions = self._parts(shared), self.deltas(shared.layer)[0].size
        fields = {"count": positions, "layer": shared.layer}
        if not (shared.is_bias or self.layer(shared.layer).pools or self.layer(shared.layer).reads[shared.place[:2]]):
            sentence = tr("The sparse table leaves these two maps unjoined, so this weight carries nothing.")
        elif positions == 1:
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

    def with_gradient(self, descent: Array, shared: SharedWeight) -> Weight:
        """Return a weight with its gradient, for `explain_update`."""
        name, index = self._entry(shared)
        total = self._batch_sum(descent, shared)
        sign = self.notation.sign if shared.is_bias else 1.0
        return Weight(name, index, self.name(shared), self.notation.gradient(total, sign), len(self.batch.rows), sign)
