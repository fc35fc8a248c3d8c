"""The word vectors and their answers: all of word2vec but its learning rule."""

from itertools import pairwise

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.errors import UserError
from nnviz.core.model import Model, State
from nnviz.core.numbers import dtype_of
from nnviz.core.settings import Settings
from nnviz.core.text import tr
from nnviz.maths.embedding import nearest, unit_rows
from nnviz.models.word2vec.batch import Batch
from nnviz.models.word2vec.corpus import Corpus, Examples

LAST_SHARE = 0.05  # of the first learning rate
_SCORED_VALUES = 4_000_000  # vector components held at once while scoring


class WordVectors(Model):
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
        self._tests: dict[tuple[int, int], Batch] = {}
        if not self._test(data.train).count:
            raise UserError(tr("No two words of this text that have vectors stand together in a sentence."))

    @property
    def parameters(self) -> State:
        return {"input_vectors": self.inputs, "output_vectors": self.outputs}

    @property
    def measure_every(self) -> int:
        return min(self.steps_per_epoch, 128)

    def passage(self, number: int) -> tuple[int, int]:
        start = number % self.steps_per_epoch * self.stride
        return start, min(start + self.stride, len(self.data.train))

    def progress(self, number: int) -> float:
        return number / (self.settings["schedule"] * self.steps_per_epoch) if self.settings["schedule"] else 0.0

    def rate(self, number: int) -> float:
        return self.settings["learning_rate"] * max(1 - self.progress(number), LAST_SHARE)

    def with_negatives(self, examples: Examples, rng: np.random.Generator, sharing: int) -> Batch:
        shape = -(-len(examples.targets) // sharing), self.settings["negatives"]
        return Batch(examples, self.corpus.negatives(shape, rng), sharing, self.vectors)

    def _test(self, rows: Rows) -> Batch:
        """Examples from all over these rows' part of the text, and negatives: the same ones every time."""
        key = int(rows.numbers[0]) - 1, int(rows.numbers[-1])
        if key not in self._tests:
            rng, words = np.random.default_rng(0), min(max(_SCORED_VALUES // self._values_a_word, 20), 2000)
            edges = np.linspace(*key, min(key[1] - key[0], 20) + 1).astype(int).tolist()
            found = [self.corpus.examples(a, min(b, a + words // 20), rng) for a, b in pairwise(edges)]
            examples = Examples(*map(np.concatenate, zip(*found, strict=True)))
            chosen = rng.permutation(len(examples.targets))[:1000]
            self._tests[key] = self.with_negatives(Examples(*(part[chosen] for part in examples)), rng, 1)
        return self._tests[key]

    def measure(self, data: Dataset) -> dict[str, float]:
        """A word is scored with its neighbours, so the model picks its own sample of the text."""
        return super().measure(self.data)

    def score(self, rows: Rows) -> dict[str, float]:
        batch = self._test(rows)
        batch.project()
        batch.compare()
        return {"loss": batch.losses().mean()} if batch.count else {}

    def instability(self) -> str | None:
        if self.stride > 1:
            return tr("A step sums the changes of all its pairs; lower the learning rate or the words a step.")
        return None

    def directions(self, words: slice = slice(None)) -> Array:
        """What words are compared by: each input vector less the mean of them all, at length 1."""
        return unit_rows(self.inputs[words] - self.inputs.mean(0))

    def predict(self, inputs: Array) -> Array:
        """For rows of three words, the vector a − b + c; NaN if one of them has none."""
        words = self.corpus.number[inputs]
        a, b, c = self.inputs[words.T]
        return np.where((words >= 0).all(1, keepdims=True), a - b + c, np.nan)

    def closest(self, directions: Array, a: int, b: int, c: int, count: int) -> tuple[Array, Array]:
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
