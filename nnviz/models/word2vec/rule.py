"""Skip-gram and CBOW with negative sampling."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.errors import UserError
from nnviz.core.model import Model, Phase, State
from nnviz.core.numbers import dtype_of
from nnviz.core.settings import Settings
from nnviz.core.text import tr
from nnviz.maths.embedding import add_rows, nearest, unit_rows
from nnviz.models.word2vec.batch import OutputVectors, share_out, source_mean
from nnviz.models.word2vec.corpus import Corpus, Examples

LAST_SHARE = 0.05  # of the first learning rate
_SCORED_VALUES = 4_000_000  # vector components held at once while scoring


@dataclass(slots=True)
class Window(Phase):
    examples: Examples


@dataclass(slots=True)
class Negatives(Phase):
    words: Array  # a row for each group of examples that shares them


@dataclass(slots=True)
class Project(Phase):
    h: Array  # examples × dimensions


@dataclass(slots=True)
class Score(Phase):
    s: Array  # examples × outputs: the true word, then the negatives
    y: Array


@dataclass(slots=True)
class Error(Phase):
    e: Array


@dataclass(slots=True)
class Update(Phase):
    """Holds words, and what was added to each one's vector. A word may come more than once."""

    sources: Array
    dv: Array
    outputs: Array
    du: Array


def losses(s: Array) -> Array:
    """Return each example's loss from its scores: −ln σ(s₀) − Σ ln σ(−sₖ)."""
    s = s.astype(float)
    s[..., 0] *= -1
    return (np.maximum(s, 0) + np.log1p(np.exp(-np.abs(s)))).sum(-1)


class Word2Vec(Model):
    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        self.corpus = Corpus(data, settings)
        words, size = len(self.corpus.words), settings["dimensions"]
        self.stride = min(settings["batch_size"], len(data.train))
        self._values_a_word = 2 * settings["window"] * (settings["negatives"] + 2) * size
        limits.PARAMETERS.check(2 * words * size)
        limits.BATCH_VALUES.check(self.stride * self._values_a_word)
        self.steps_per_epoch = -(-len(data.train) // self.stride)
        self.vectors = np.zeros((2, words, size), dtype_of(settings["precision"]))
        self.inputs, self.outputs = self.vectors
        self.inputs[...] = rng.uniform(-0.5, 0.5, self.inputs.shape) / size
        self.outputs[...] = rng.uniform(-0.5, 0.5, self.inputs.shape) / size
        self.t = np.eye(1 + settings["negatives"], dtype=self.vectors.dtype)[0]  # 1 for the true word, then zeros
        self._scored: dict[tuple[int, int], tuple[Examples, Array]] = {}
        if not len(self._scored_examples(data.train)[0].targets):
            raise UserError(tr("No two words of this text that have vectors stand together in a sentence."))

    def step(self, number: int) -> Iterator[Phase]:
        # Arrays have a row for each example.
        start, stop = self.passage(number)
        examples = self.corpus.examples(start, stop, self.rng)
        yield Window(examples)

        negatives = self.draw_negatives(examples)
        yield Negatives(negatives)

        # h = Σ v_j / C
        h = source_mean(self.inputs, examples)
        yield Project(h)

        u = self.look_up(examples, negatives)
        s = u.dot(h)  # s_k = u_k · h
        y = 1 / (1 + np.exp(-s))
        yield Score(s, y)

        e = self.t - y  # t is 1, 0, 0, …
        yield Error(e)

        # Δv = η Σ e_k u_k / C;  Δu_k = η e_k h
        eta = self.rate(number)
        dh = u.weighted_sum(eta * e)
        dv = share_out(dh, examples)
        du = u.outer(eta * e, h)
        words = examples.sources[examples.used]
        add_rows(self.inputs, words, dv)
        add_rows(self.outputs, u.words, du)
        yield Update(words, dv, u.words, du)

    def draw_negatives(self, examples: Examples) -> Array:
        """Draw wrong words for each group of examples."""
        groups = -(-len(examples.targets) // self.settings["sharing"])
        return self.corpus.negatives((groups, self.settings["negatives"]), self.rng)

    def look_up(self, examples: Examples, negatives: Array) -> OutputVectors:
        """Return the vectors u_k of each example."""
        return OutputVectors(self.outputs, examples.targets, negatives, self.settings["sharing"])

    @property
    def parameters(self) -> State:
        return {"input_vectors": self.inputs, "output_vectors": self.outputs}

    @property
    def measure_every(self) -> int:
        return min(self.steps_per_epoch, 128)

    def passage(self, number: int) -> tuple[int, int]:
        """Return where this step's part of the text starts and stops."""
        start = number % self.steps_per_epoch * self.stride
        return start, min(start + self.stride, len(self.data.train))

    def rate(self, number: int) -> float:
        """Return η, which falls steadily over the schedule."""
        steps = self.settings["schedule"] * self.steps_per_epoch
        left = 1 - number / steps if steps else 1
        return self.settings["learning_rate"] * max(left, LAST_SHARE)

    def _scored_examples(self, rows: Rows) -> tuple[Examples, Array]:
        """Return examples from all over these rows' part of the text, and negatives: the same ones every time."""
        key = int(rows.numbers[0]) - 1, int(rows.numbers[-1])
        if key not in self._scored:
            rng, words = np.random.default_rng(0), min(max(_SCORED_VALUES // self._values_a_word, 20), 2000)
            edges = np.linspace(*key, min(key[1] - key[0], 20) + 1).astype(int).tolist()
            found = [self.corpus.examples(a, min(b, a + words // 20), rng) for a, b in pairwise(edges)]
            examples = Examples(*map(np.concatenate, zip(*found, strict=True)))
            chosen = rng.permutation(len(examples.targets))[:1000]
            negatives = self.corpus.negatives((len(chosen), self.settings["negatives"]), rng)
            self._scored[key] = Examples(*(part[chosen] for part in examples)), negatives
        return self._scored[key]

    def measure(self, data: Dataset) -> dict[str, float]:
        """Measure on the model's own sample of the text, since a word is scored with its neighbours."""
        return super().measure(self.data)

    def score(self, rows: Rows) -> dict[str, float]:
        examples, negatives = self._scored_examples(rows)
        if not len(examples.targets):
            return {}
        u = OutputVectors(self.outputs, examples.targets, negatives, sharing=1)
        return {"loss": losses(u.dot(source_mean(self.inputs, examples))).mean()}

    def instability(self) -> str | None:
        if self.stride > 1:
            return tr("A step sums the changes of all its pairs; lower the learning rate or the words a step.")
        return None

    def directions(self, words: slice | list[int] = slice(None)) -> Array:
        """Return what words are compared by: each input vector less the mean of them all, at length 1."""
        return unit_rows(self.inputs[words] - self.inputs.mean(0))

    def predict(self, inputs: Array) -> Array:
        """Return the vector a − b + c for each row of three words, or NaN if one of them has no vector."""
        words = self.corpus.number[inputs]
        a, b, c = self.inputs[words.T]
        return np.where((words >= 0).all(1, keepdims=True), a - b + c, np.nan)

    def closest(self, directions: Array, a: int, b: int, c: int, count: int) -> tuple[Array, Array]:
        """Return the other words that are nearest to a − b + c, and their cosines."""
        return nearest(directions, directions[a] - directions[b] + directions[c], np.array([a, b, c]), count)

    def answer(self, inputs: Array) -> dict[str, Array]:
        asked, place = np.unique(self.corpus.number[inputs], axis=0, return_inverse=True)
        first, following = np.full((2, len(asked)), "", object)
        cosine, directions = np.full(len(asked), None), self.directions()
        for row in np.flatnonzero((asked >= 0).all(1)):
            a, b, c = asked[row]
            found, cosines = self.closest(directions, a, b, c, 5)
            if names := [self.corpus.words[word] for word in found]:
                first[row], following[row], cosine[row] = names[0], " ".join(names[1:]), float(cosines[0])
        columns = {tr("nearest word"): first, tr("cosine"): cosine, tr("next nearest"): following}
        return {name: values[place.ravel()] for name, values in columns.items()}
