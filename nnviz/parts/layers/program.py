"""The program of fully connected layers, in Zhou's symbols. A single neuron is the case of one layer."""

from functools import cached_property
from typing import NamedTuple

from nnviz.core.arrays import Array
from nnviz.core.dataset import Rows
from nnviz.core.model import Phase
from nnviz.core.picks import BIAS, DELTA, UNIT, WEIGHTS, Part
from nnviz.core.program import Call, Constant, Function, Line, Observed, Step
from nnviz.core.text import tr
from nnviz.maths.source import ActivationSource, definitions
from nnviz.parts.descent.phases import Forward, HiddenGradient, OutputGradient, Sample
from nnviz.parts.descent.program import (
    DESCENT_CLAIMS,
    DescentProgram,
    Weight,
    dense_descents,
    hidden_term_hint,
    output_hint,
    output_term,
)
from nnviz.parts.layers.network import LayeredNetwork
from nnviz.parts.layers.units import hidden_activations

_ACTIVATIONS = ("sigmoid", "tanh", "bipolar-sigmoid", "relu", "linear", "softmax")


class _Layer(NamedTuple):
    """A layer's names in the program."""

    number: int
    inputs: str
    weights: str
    threshold: str
    net: str
    outputs: str
    term: str
    f: ActivationSource


class LayersProgram(DescentProgram[LayeredNetwork]):
    claims = {
        **DESCENT_CLAIMS,
        "activation": _ACTIVATIONS,
        "output_activation": _ACTIVATIONS,
        "loss": ("squared", "cross-entropy"),
        "precision": ("double", "single"),
        **dict.fromkeys(("batch_size", "hidden", "slope", "initialisation", "initial_range")),
        **dict.fromkeys(("squares", "products", "sines", "frequency")),
    }

    @cached_property
    def layers(self) -> list[_Layer]:
        """The book has letters for one hidden layer. Several take the layer's number after them."""
        model, found, inputs = self.model, [], "x"
        for k, name in enumerate(hidden_activations(self.settings), 1):
            names = (letter + (str(k) if model.depth > 2 else "") for letter in ("v", "gamma", "alpha", "b", "e"))
            v, gamma, alpha, b, e = names
            found.append(_Layer(k, inputs, v, gamma, alpha, b, e, ActivationSource(name, model.f[k])))
            inputs = b
        f = ActivationSource(self.settings["output_activation"], model.f[model.depth])
        return [*found, _Layer(model.depth, inputs, "w", "theta", "beta", "y_hat", "g", f)]

    @cached_property
    def layout(self) -> list[Weight]:
        return [weight for layer in self.layers for weight in _weights(layer)]

    @property
    def batched(self) -> bool:
        return self.model.batches.size > 1

    @property
    def in_batches(self) -> bool:
        """Whether an epoch has several batches of several rows."""
        return self.batched and self.model.steps_per_epoch > 1

    def table(self, rows: Rows) -> dict[str, Array]:
        return {"X": self.model.features(rows.inputs), "Y": self.model.targets(rows)}

    def constants(self) -> list[Constant]:
        size = self.batch_size(self.model.batches.size)
        return [*super().constants(), *([size] if self.in_batches else [])]

    def functions(self) -> list[Function]:
        activations = definitions(*(layer.f for layer in self.layers))
        return [*activations, *self.optimising(), self._step(), self._score(), self._train()]

    def _step(self) -> Function:
        top, body = self.layers[-1], list[str | Line](["m = len(x)"] if self.batched else [])
        for layer in self.layers:
            net = tr(
                "Each unit's net input: {inputs}, weighted by {weights}.", inputs=layer.inputs, weights=layer.weights
            )
            output = output_hint(layer.f, layer.threshold)
            body.append(Line(layer.net, f"{layer.inputs} @ {layer.weights}", net))
            body.append(Line(layer.outputs, layer.f.of(f"{layer.net} - {layer.threshold}"), output))
        body += ["", output_term(top.f, self.model.squared)]
        for layer, above in zip(self.layers[-2::-1], self.layers[::-1], strict=False):
            back = f"{above.term} @ {above.weights}.T" if self.batched else f"{above.weights} @ {above.term}"
            hint = hidden_term_hint(above.term, above.weights)
            body.append(Line(layer.term, layer.f.chained(layer.outputs, back), hint))
        descents = [
            descent
            for layer in reversed(self.layers)
            for descent in dense_descents(*_weights(layer), layer.inputs, layer.term, self.batched)
        ]
        about = tr("Learn from one sample x with target y, and return the new weights.")
        if self.batched:
            about = tr("Learn from a batch, with a row of x and of y for each sample, and return the new weights.")
        return Function("step", self.arguments("x", "y"), about, body + self.update(descents, "m" * self.batched))

    def _score(self) -> Function:
        lines, signal = [], "X"
        for layer in self.layers[:-1]:
            lines.append(f"b = {layer.f.of(f'{signal} @ {layer.weights} - {layer.threshold}')}")
            signal = "b"
        return self.scoring(*lines, *self.metrics(f"{signal} @ w - theta", self.layers[-1].f, self.model.squared))

    def _train(self) -> Function:
        if self.batched and not self.in_batches:
            return self.descending([self.stepping(*self.arguments("X", "Y"))])
        before, loop = self.dealing(self.model.batches.shuffle, self.batched)
        return self.descending([*loop, "    " + self.stepping(*self.arguments("X[k]", "Y[k]"))], before)

    def call(self, step: Step) -> Call:
        def rows(columns: Array) -> Array:
            return (columns.T if self.batched else columns[:, 0]).astype(float)

        def observed(name: str, value: Array, phase: Phase, part: Part) -> Observed:
            return step.observed(name, value, phase, part, self.batched)

        sample, found = step.one(Sample), []
        for layer in self.layers:
            phase, part = step.one(Forward, layer=layer.number), UNIT.of(layer.number)
            found.append(observed(layer.net, rows(phase.net) + step.before[layer.threshold], phase, part))
            found.append(observed(layer.outputs, rows(phase.outputs), phase, part))
        terms: list[OutputGradient | HiddenGradient] = [step.one(OutputGradient), *step.all(HiddenGradient)]
        for layer, term in zip(reversed(self.layers), terms, strict=True):
            found.append(observed(layer.term, rows(term.delta), term, DELTA.of(layer.number)))
        arguments = self.given(step, x=rows(sample.x[:-1]), y=rows(sample.y))
        return Call("step", arguments, found + self.changes(step), self.updated(step))


def _weights(layer: _Layer) -> tuple[Weight, Weight]:
    return Weight(layer.weights, WEIGHTS.of(layer.number)), Weight(layer.threshold, BIAS.of(layer.number), -1)
