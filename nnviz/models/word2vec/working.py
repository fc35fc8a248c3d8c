"""The formulas of one example of a step."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Sum, Var, call
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol
from nnviz.core.model import State
from nnviz.models.word2vec.batch import Batch
from nnviz.models.word2vec.corpus import NOISE_POWER
from nnviz.models.word2vec.rule import Update, Word2Vec


def input_symbol(source: int, component: int, prefix: str = "") -> Symbol:
    return Symbol(prefix + "v", source + 1, component + 1)


def output_symbol(output: int, component: int, prefix: str = "") -> Symbol:
    """Output 0 is the true word, and the negatives count from 1."""
    return Symbol(prefix + "u", output, component + 1)


def hidden_symbol(component: int) -> Symbol:
    return Symbol("h", component + 1)


@dataclass
class Working:
    model: Word2Vec
    batch: Batch
    member: int
    before: State
    step: int

    @cached_property
    def sources(self) -> Array:
        examples = self.batch.examples
        return examples.sources[self.member, examples.used[self.member]]

    @cached_property
    def outputs(self) -> Array:
        """The true word, then the negatives."""
        batch = self.batch
        return np.append(batch.examples.targets[self.member], batch.negatives[self.member // batch.sharing])

    @cached_property
    def v(self) -> Array:
        return self.before["input_vectors"][self.sources]

    @cached_property
    def u(self) -> Array:
        return self.before["output_vectors"][self.outputs]

    def asked(self) -> tuple[Array, Array]:
        """This example's own part in the step: the change of each of its sources, and those of its outputs."""
        steps = self.model.rate(self.step) * self.batch.errors[self.member].astype(float)
        return steps @ self.u / len(self.sources), np.outer(steps, self.batch.hidden[self.member])

    def chance(self, output: int) -> tuple[Formula, ...]:
        corpus, word = self.model.corpus, self.outputs[output]
        own, every = Var(Symbol("n"), corpus.counts[word]), Var(Symbol("n", "w"), corpus.counts)
        return (Formula(Var(Symbol("P"), corpus.noise[word]), own**NOISE_POWER / Sum("w", every**NOISE_POWER)),)

    def _hidden(self, component: int) -> Var:
        return Var(hidden_symbol(component), self.batch.hidden[self.member, component])

    def project(self, component: int) -> tuple[Formula, ...]:
        if not self.model.corpus.cbow:
            return (Formula(self._hidden(component), Var(input_symbol(0, component), self.v[0, component], "weight")),)
        total = Sum("j", Var(Symbol("v", "j", component + 1), self.v[:, component], "weight"))
        return (Formula(self._hidden(component), total / Var(Symbol("C"), len(self.sources))),)

    def _output(self, output: int) -> Var:
        return Var(Symbol("y", output), self.batch.outputs[self.member, output])

    def score(self, output: int, component: int | None) -> tuple[Formula, ...]:
        score = Var(Symbol("s", output), self.batch.scores[self.member, output])
        u, h = Var(Symbol("u", output, "i"), self.u[output], "weight"), self.batch.hidden[self.member]
        return (
            Formula(score, Sum("i", u * Var(Symbol("h", "i"), h), keep=component)),
            Formula(self._output(output), 1 / (1 + call("exp", -score))),
        )

    def _error(self, output: int) -> Var:
        return Var(Symbol("e", output), self.batch.errors[self.member, output], "error")

    def error(self, output: int) -> tuple[Formula, ...]:
        scores = self.batch.scores[self.member]
        loss = call("ln", 1 + call("exp", -Var(Symbol("s", 0), scores[0])))
        if len(scores) > 1:
            loss += Sum("k", call("ln", 1 + call("exp", Var(Symbol("s", "k"), scores[1:]))))
        return (
            Formula(self._error(output), Var(Symbol("t", output), output == 0) - self._output(output)),
            Formula(Var(Symbol("E"), self.batch.losses()[self.member], "error"), loss),
        )

    def _moved(self, symbol: Symbol, name: str, word: int, component: int, own: Var, asked: list[Array]) -> Formula:
        """`asked` holds every change that the step made to this number."""
        changes = np.concatenate(asked)
        total = Var(symbol, self.before[name][word, component], "weight") + own
        if len(changes) > 1 or (name == "output_vectors" and min(self.batch.sharing, self.batch.count) > 1):
            total += Var(Symbol("R"), changes.sum(dtype=float) - own.value)
        return Formula(Var(symbol, self.model.parameters[name][word, component], "weight"), total, "←")

    def update_input(self, phase: Update, source: int, component: int) -> tuple[Formula, ...]:
        word, (words, changes) = self.sources[source], phase.sources
        place = self.batch.examples.used[: self.member].sum() + source
        own = Var(input_symbol(source, component, "Δ"), changes[place, component])
        errors = Var(Symbol("e", "k"), self.batch.errors[self.member], "error")
        change = self._rate * Sum("k", errors * Var(Symbol("u", "k", component + 1), self.u[:, component], "weight"))
        if self.model.corpus.cbow:
            change /= Var(Symbol("C"), len(self.sources))
        asked = [changes[words == word, component]]
        moved = self._moved(input_symbol(source, component), "input_vectors", word, component, own, asked)
        return Formula(own, change), moved

    def update_output(self, phase: Update, output: int, component: int) -> tuple[Formula, ...]:
        word = self.outputs[output]
        own = Var(output_symbol(output, component, "Δ"), self.asked()[1][output, component])
        asked = [changes[words == word, component] for words, changes in (phase.targets, phase.negatives)]
        moved = self._moved(output_symbol(output, component), "output_vectors", word, component, own, asked)
        return Formula(own, self._rate * self._error(output) * self._hidden(component)), moved

    @property
    def _rate(self) -> Var:
        return Var(Symbol("η"), self.model.rate(self.step))
