"""The formulas of both stages, for one row."""

from dataclasses import dataclass
from functools import cached_property

from nnviz.core.arrays import Array
from nnviz.core.expression import Best, Expr, Sum, Var, call
from nnviz.core.formula import Formula
from nnviz.core.markup import Index, Symbol, at, mark
from nnviz.core.model import State
from nnviz.legacy.descent.readout import Feed, Readout, Units
from nnviz.models.cascade.network import Cascade


@dataclass
class Working:
    model: Cascade
    before: State
    zhou: bool
    member: int

    @property
    def units(self) -> int:
        """As the step began."""
        return int(self.before["units"])

    def _feeds(self, parts: tuple[str, str], letters: str, first: Array, second: Array) -> tuple[Feed, ...]:
        work, (signal, index) = self.model.work, "bh" if self.zhou else "yj"
        return (
            Feed(parts[0], letters[0], "x", "i", first, work.inputs),
            Feed(parts[1], letters[1], signal, index, second, work.hidden[: len(second)]),
        )

    @cached_property
    def readout(self) -> Readout:
        before, layer, parts = self.before, self.model.work.output, ("direct_weights", "output_weights")
        feeds = self._feeds(parts, "uw", *(before[part] for part in parts))
        letters = "ŷ" if self.zhou else "z", "θ"
        units = (
            self.zhou,
            self.member,
            feeds,
            before["output_bias"],
            layer.activation,
            layer.net,
            layer.outputs,
            letters,
        )
        return Readout(*units, layer, self.model.loss, self.model.work.targets)

    def hidden(self, unit: int) -> Units:
        """The layer as this unit sees it: only earlier units feed it."""
        before, model, parts = self.before, self.model, ("input_weights", "cascade_weights")
        feeds = self._feeds(parts, "va", before[parts[0]], before[parts[1]][:unit])
        letters = "b" if self.zhou else "y", "γ"
        nets, outputs = model.work.hidden_nets, model.work.hidden
        return Units(self.zhou, self.member, feeds, before["hidden_bias"], model.activation, nets, outputs, letters)

    @cached_property
    def pool(self) -> Units:
        model, weights, parts = self.model, self.before["candidate_weights"], ("pool_inputs", "pool_hidden")
        feeds = self._feeds(parts, "va", weights[: model.inputs], weights[model.inputs : model.inputs + self.units])
        biases = self.before["candidate_bias"]
        pool = model.pool
        return Units(self.zhou, self.member, feeds, biases, model.activation, pool.net, pool.outputs, ("V", "γ"))

    def input(self, feature: int) -> Var:
        return Var(Symbol("x", feature + 1), self.model.work.inputs[feature, self.member])

    def residual_symbol(self, output: Index, row: str = "") -> Symbol:
        return Symbol("R", mark(output), sup=row)

    def score_symbol(self, candidate: Index) -> Symbol:
        return Symbol("S", mark(candidate))

    @property
    def scores(self) -> Array:
        return self.model.race[max(self.model.raced - 1, 0)].copy()

    def residual(self, output: int) -> tuple[Formula, ...]:
        readout, k = self.readout, self.readout.row_letter
        misses = readout.targets[output] - readout.outputs[output]
        mean = Var(Symbol("M", output + 1), misses.mean(), "error")
        wanted = Var(Symbol(readout.target_symbol(output).base, output + 1, sup=k), readout.targets[output])
        given = Var(Symbol(readout.letters[0], output + 1, sup=k), readout.outputs[output])
        own = Var(self.residual_symbol(output), self.model.residuals[output, self.member], "error")
        return (
            Formula(mean, 1 / readout.count * Sum(k, wanted - given, keep=self.member)),
            Formula(own, readout.target(output) - readout.output(output) - mean),
        )

    def _covariance(self, candidate: int, output: Index) -> Var:
        return Var(Symbol("C", candidate + 1, mark(output)), self.model.covariances[candidate, at(output)])

    def _responses(self, candidate: int) -> Var:
        return Var(Symbol("V", candidate + 1, sup=self.readout.row_letter), self.model.pool.outputs[candidate])

    def correlate(self, candidate: int, output: int) -> tuple[Formula, ...]:
        k, j, responses = self.readout.row_letter, self.readout.unit_letter, self._responses(candidate)
        residuals = Var(self.residual_symbol(output, k), self.model.residuals[output], "error")
        centred = responses - Var(Symbol("V", candidate + 1, sup="mean"), responses.value.mean())
        score = Var(self.score_symbol(candidate), self.scores[candidate])
        return (
            Formula(self._covariance(candidate, output), Sum(k, centred * residuals, keep=self.member)),
            Formula(score, Sum(j, call("abs", self._covariance(candidate, j)), keep=output)),
        )

    def slope_symbol(self, candidate: int, row: str = "") -> Symbol:
        return Symbol("e" if self.zhou else "δ", candidate + 1, sup=row)

    def slope(self, candidate: int) -> Formula:
        """∂S/∂net on this row."""
        model, j = self.model, self.readout.unit_letter
        residuals = Var(self.residual_symbol(j), model.residuals[:, self.member], "error")
        signal = Sum(j, call("sgn", self._covariance(candidate, j)) * residuals)
        own = Var(self.slope_symbol(candidate), model.pool.delta[candidate, self.member], "error")
        return Formula(own, model.activation.chained(self.pool.output(candidate), signal))

    def gradient(self, candidate: int, feed: Feed | None, source: int) -> Expr:
        """∂(−S)/∂weight; with no feed, for the bias or threshold."""
        k = self.readout.row_letter
        term: Expr = Var(self.slope_symbol(candidate, k), self.model.pool.delta[candidate], "error")
        if feed:
            term *= Var(Symbol(feed.signal, source + 1, sup=k), feed.signals[source])
        total = Sum(k, term, keep=self.member)
        return total if self.zhou and not feed else -total

    def winner(self) -> Formula:
        best = Best("argmax", "c", Var(self.score_symbol("c"), self.scores))
        return Formula(Var(Symbol("c", sup="*"), self.scores.argmax() + 1), best)
