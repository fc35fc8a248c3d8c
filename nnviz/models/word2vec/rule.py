"""Skip-gram and CBOW with negative sampling."""

from collections.abc import Iterator
from dataclasses import dataclass

from nnviz.core.arrays import Array
from nnviz.core.model import Phase
from nnviz.maths.embedding import add_rows
from nnviz.models.word2vec.batch import Batch
from nnviz.models.word2vec.corpus import Examples
from nnviz.models.word2vec.vectors import WordVectors


@dataclass(slots=True)
class Window(Phase):
    examples: Examples


@dataclass(slots=True)
class Negatives(Phase):
    batch: Batch


class Project(Phase):
    __slots__ = ()


class Score(Phase):
    __slots__ = ()


class Error(Phase):
    __slots__ = ()


@dataclass(slots=True)
class Update(Phase):
    sources: tuple[Array, Array]  # words, and what was added to their vectors
    targets: tuple[Array, Array]
    negatives: tuple[Array, Array]


class Word2Vec(WordVectors):
    def step(self, number: int) -> Iterator[Phase]:
        examples = self.corpus.examples(*self.passage(number), self.rng)
        yield Window(examples)

        batch = self.with_negatives(examples, self.rng, self.settings["sharing"])
        yield Negatives(batch)

        batch.project()
        yield Project()

        batch.compare()
        yield Score()

        batch.judge()
        yield Error()

        # Every change is worked out from the old vectors before any is made.
        sources, targets, negatives = batch.changes(self.rate(number))
        add_rows(self.inputs, *sources)
        add_rows(self.outputs, *targets)
        add_rows(self.outputs, *negatives)
        yield Update(sources, targets, negatives)
