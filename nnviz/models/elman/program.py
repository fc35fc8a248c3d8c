"""The Elman network as a stand-alone program."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Rows
from nnviz.core.model import Phase
from nnviz.core.picks import DELTA, HIDDEN, MEMBER, OUTPUT, Part, Pick
from nnviz.core.program import Call, Constant, Function, Index, Line, Observed, Place, Step
from nnviz.core.text import tr
from nnviz.maths.activations import ACTIVATIONS
from nnviz.maths.source import ActivationSource, definitions
from nnviz.models.elman import rule
from nnviz.models.elman.diagram import CONTEXT
from nnviz.models.elman.rule import Copy, Elman, Hidden, HiddenGradient
from nnviz.parts.descent.phases import Sample
from nnviz.parts.descent.program import (
    DESCENT_CLAIMS,
    Descent,
    DescentProgram,
    Weight,
    dense_descents,
    output_hint,
    output_term,
)
from nnviz.parts.recurrent.diagram import OUTPUT_DELTA, at_time
from nnviz.parts.recurrent.model import LEAD_IN, OUTPUT_BIAS, OUTPUT_WEIGHTS, Output, OutputGradient

_V, _U = Weight("v", rule.INPUT_WEIGHTS), Weight("u", rule.CONTEXT_WEIGHTS)
_GAMMA = Weight("gamma", rule.HIDDEN_BIAS, -1)
_W, _THETA = Weight("w", OUTPUT_WEIGHTS), Weight("theta", OUTPUT_BIAS, -1)


class ElmanProgram(DescentProgram[Elman]):
    """Arrays over time are time × units for a series, and time × samples × units for a batch of sequences."""

    claims = {
        **DESCENT_CLAIMS,
        "rule": ("bptt", "elman"),
        "activation": ("tanh", "sigmoid", "bipolar-sigmoid", "relu", "linear"),
        "output_activation": ("auto", "linear", "sigmoid", "tanh", "softmax"),
        "loss": ("squared", "cross-entropy"),
        **dict.fromkeys(("hidden", "window", "slope", "batch_size", "first_context", "outputs")),
    }

    @property
    def layout(self) -> list[Weight]:
        return [_V, _U, _GAMMA, _W, _THETA]

    @cached_property
    def f(self) -> ActivationSource:
        name = self.settings["activation"]
        return ActivationSource(name if self.settings["slope"] == 1 else f"hidden_{name}", self.model.f)

    @cached_property
    def f_out(self) -> ActivationSource:
        name = next(name for name, kind in ACTIVATIONS.items() if type(self.model.f_out) is kind)
        return ActivationSource(name, self.model.f_out)

    def table(self, rows: Rows) -> dict[str, Array]:
        model, train = self.model, self.model.data.train
        if not model.series:
            return {"X": model.sequences(rows.inputs).transpose(2, 0, 1), "Y": rows.targets}
        start = rows.numbers[0] - train.numbers[0]
        past = np.concatenate([train.inputs, model.data.test.inputs])[max(start - LEAD_IN, 0) : start]
        return {"X": np.concatenate([past, rows.inputs]), "Y": rows.targets}

    def arrays(self) -> dict[str, Array]:
        return super().arrays() | {"FIRST_CONTEXT": self.model.start[:, 0]}

    def constants(self) -> list[Constant]:
        return [*super().constants(), self.batch_size(self.model.batches.size)]

    def functions(self) -> list[Function]:
        return [*definitions(self.f, self.f_out), *self.optimising(), self._step(), self._score(), self._train()]

    def _step(self) -> Function:
        series, answering = self.model.series, "b" if self.model.series else "b[-1]"
        body: list[str | Line] = [
            "T, m = len(x), len(y)",
            "c, alpha, b, back, e = np.zeros((5, *x.shape[:-1], len(gamma)))  # " + tr("time is the first axis"),
            "for t in range(T):",
            Line(
                "    c[t]",
                "b[t - 1] if t else context",
                tr("The context: the hidden outputs of the time before, or `context` at the first."),
            ),
            Line(
                "    alpha[t]", "x[t] @ v + c[t] @ u", tr("The net input: x[t] weighted by v, plus c[t] weighted by u.")
            ),
            Line("    b[t]", self.f.of("alpha[t] - gamma"), output_hint(self.f, "gamma")),
            Line(
                "beta",
                f"{answering} @ w",
                tr("Each unit's net input: {inputs}, weighted by {weights}.", inputs=answering, weights="w"),
            ),
            Line("y_hat", self.f_out.of("beta - theta"), output_hint(self.f_out, "theta")),
            "",
            output_term(self.f_out, self.model.squared),
            Line(
                "back" if series else "back[-1]", "g @ w.T", tr("What reaches each hidden unit: g sent back through w.")
            ),
            "for t in reversed(range(T)):",
            *self._hidden_term(),
        ]
        descents = dense_descents(_W, _THETA, answering, "g", True) + self._hidden_descents()
        about = tr("Learn from a batch of sequences, each with its target at the end, and return the new weights.")
        if series:
            about = tr("Learn from a window of the series. Return the new weights, and the context for the next.")
        update = self.update(descents, "m", also="b[-1]" if series else "")
        return Function("step", self.arguments("x", "y", "context"), about, body + update)

    def _hidden_term(self) -> list[Line]:
        if not self.model.through_time:
            hint = tr("The hidden gradient term: the activation's derivative times back[t]. Elman's rule stops there.")
            return [Line("    e[t]", self.f.chained("b[t]", "back[t]"), hint)]
        return [
            Line(
                "    later",
                "e[t + 1] @ u.T if t + 1 < T else 0",
                tr("What comes back from the next time: its e sent back through u, or 0 at the last time."),
            ),
            Line(
                "    e[t]",
                self.f.chained("b[t]", "back[t] + later"),
                tr("The hidden gradient term: the activation's derivative, times the sum of both."),
            ),
        ]

    def _hidden_descents(self) -> list[Descent]:
        (v, gamma), (u, _) = dense_descents(_V, _GAMMA, "x", "e", True), dense_descents(_U, _GAMMA, "c", "e", True)
        if self.model.series:
            return [v, u, gamma]
        return [
            v._replace(code="sum(x[t].T @ e[t] for t in range(T))", hint=tr("{hint} Add up all times.", hint=v.hint)),
            u._replace(code="sum(c[t].T @ e[t] for t in range(T))", hint=tr("{hint} Add up all times.", hint=u.hint)),
            gamma._replace(code="e.sum(axis=(0, 1))", hint=tr("{hint} Add up all times.", hint=gamma.hint)),
        ]

    def _score(self) -> Function:
        hidden = f"b = {self.f.of('x @ v + b @ u - gamma')}"
        lines = ["b = FIRST_CONTEXT", "for x in X.swapaxes(0, 1):", f"    {hidden}"]
        if self.model.series:
            lines = ["b, states = FIRST_CONTEXT, []", "for x in X:", f"    {hidden}", "    states.append(b)"]
            lines.append("b = np.array(states[-len(Y) :])  # " + tr("any earlier rows of X only fill the context"))
        return self.scoring(*lines, *self.metrics("b @ w - theta", self.f_out, self.model.squared))

    def _train(self) -> Function:
        before, loop = self.dealing(self.model.batches.shuffle, batched=True)
        if not self.model.series:
            call = self.stepping(*self.arguments("X[k].swapaxes(0, 1)", "Y[k]", "FIRST_CONTEXT"))
            return self.descending([*loop, f"    {call}"], before)
        call = f"{self.names}, context = step({', '.join(self.arguments('X[k]', 'Y[k]', 'context'))})"
        return self.descending(["context = FIRST_CONTEXT", *loop, f"    {call}"], before)

    def _over_time(
        self, step: Step, name: str, part: Part, found: Mapping[int, tuple[Phase, Array]], shift: Array | float = 0.0
    ) -> Observed:
        """Return a quantity of the hidden layer, given its phase and columns at each time. At any other it is 0."""
        last = max(found)
        values = np.zeros((last + 1, *found[last][1].T.shape))
        for t, (_, columns) in found.items():
            values[t] = columns.T + shift
        numbers = {t: step.number_of(phase) for t, (phase, _) in found.items()}

        def locate(index: Index) -> Place:
            t, *member, unit = index
            picks = Pick(at_time(part, t), (unit,)), *(Pick(MEMBER, (each,)) for each in member)
            return Place(numbers.get(t, numbers[last]), picks)

        return Observed(name, values[:, 0] if self.model.series else values, locate)

    def call(self, step: Step) -> Call:
        series, sample, hidden = self.model.series, step.one(Sample), step.all(Hidden)
        output, term = step.one(Output), step.one(OutputGradient)
        c = self._over_time(step, "c", CONTEXT, {each.time: (each, each.context) for each in step.all(Copy)})
        b = self._over_time(step, "b", HIDDEN, {each.time: (each, each.outputs) for each in hidden})
        nets = {each.time: (each, each.net) for each in hidden}
        found = [
            c,
            self._over_time(step, "alpha", HIDDEN, nets, step.before["gamma"]),
            b,
            step.observed("beta", output.net.T + step.before["theta"], output, OUTPUT, True),
            step.observed("y_hat", output.outputs.T, output, OUTPUT, True),
            step.observed("g", term.delta.T, term, OUTPUT_DELTA, True),
            self._over_time(step, "e", DELTA, {each.time: (each, each.delta) for each in step.all(HiddenGradient)}),
        ]
        x = sample.x[:, :, 0] if series else sample.x.swapaxes(1, 2)
        context = (c.value[0] if series else self.model.start[:, 0]).copy()
        carried = [step.observed("context", b.value[-1], hidden[-1], at_time(HIDDEN, len(hidden) - 1))] * series
        arguments = self.given(step, x=x, y=sample.y.T, context=context)
        return Call("step", arguments, found + self.changes(step), self.updated(step) + carried)
