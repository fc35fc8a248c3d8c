"""Skip-gram and CBOW, with negative sampling or the full softmax."""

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
from nnviz.core.text import Phrase, tr
from nnviz.maths.embedding import add_rows, nearest, unit_rows
from nnviz.models.word2vec.batch import OutputVectors, share_out, source_mean
from nnviz.models.word2vec.corpus import Corpus, Examples

LAST_SHARE = 0.05  # of the first learning rate
_SCORED_VALUES = 4_000_000  # vector components held at once while scoring
_SOFTMAX_WORDS = limits.Limit(500, Phrase("words under the full softmax"))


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


def softmax_losses(s: Array) -> Array:
    """Return each example's loss from the scores of all the words: −ln y₀."""
    return np.asarray(np.logaddexp.reduce(s.astype(float), -1) - s[..., 0])


def softmax(s: Array) -> Array:
    powers = np.exp(s - s.max(1, keepdims=True))
    return powers / powers.sum(1, keepdims=True)


class Word2Vec(Model):
    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        self.corpus = Corpus(data, settings)
        words, size = len(self.corpus.words), settings["dimensions"]
        self.stride = min(settings["batch_size"], len(data.train))
        if settings["first_centre"] > (len(data.train) if self.stride == 1 else 1):
            message = Phrase("“first_centre” needs one word a step, and a place from 1 to {count}.")
            raise UserError(tr(message, count=len(data.train)))
        self.use_given_draws()
        self.full = settings["output"] == "softmax"
        if self.full:
            _SOFTMAX_WORDS.check(words)
        self.wrong: int = words - 1 if self.full else settings["negatives"]  # wrong words to an example
        self.sharing: int = 1 if self.full else settings["sharing"]
        self._values_a_word = 2 * settings["window"] * (self.wrong + 2) * size
        limits.PARAMETERS.check(2 * words * size)
        limits.BATCH_VALUES.check(self.stride * self._values_a_word)
        self.steps_per_epoch = -(-len(data.train) // self.stride)
        self.vectors = np.zeros((2, words, size), dtype_of(settings["precision"]))
        self.inputs, self.outputs = self.vectors
        self.inputs[...] = rng.uniform(-0.5, 0.5, self.inputs.shape) / size
        self.outputs[...] = rng.uniform(-0.5, 0.5, self.inputs.shape) / size
        self.t = np.eye(1 + self.wrong, dtype=self.vectors.dtype)[0]  # 1 for the true word, then zeros
        self._scored: dict[tuple[int, int], tuple[Examples, Array]] = {}
        if not len(self._scored_examples(data.train)[0].targets):
            raise UserError(tr("No two words of this text that have vectors stand together in a sentence."))

    def step(self, number: int) -> Iterator[Phase]:
        # Arrays have a row for each example.
        start, stop = self.passage(number)
        examples = self.corpus.examples(start, stop, self.rng)
        yield Window(examples)

        if self.full:  # every word is scored
            negatives = self.other_words(examples.targets)
        else:
            negatives = self.draw_negatives(examples)
            yield Negatives(negatives)

        # h = Σ v_j / C
        h = source_mean(self.inputs, examples)
        yield Project(h)

        u = self.look_up(examples, negatives)
        s = u.dot(h)  # s_k = u_k · h
        y = softmax(s) if self.full else 1 / (1 + np.exp(-s))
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
        groups = -(-len(examples.targets) // self.sharing)
        return self.corpus.words_at(self.draws.replace(self.rng.random((groups, self.wrong))))

    def other_words(self, targets: Array) -> Array:
        """Return all the words but the true one, for each example."""
        words = np.arange(self.wrong)
        return words + (words >= targets[:, None])

    def look_up(self, examples: Examples, negatives: Array) -> OutputVectors:
        """Return the vectors u_k of each example."""
        return OutputVectors(self.outputs, examples.targets, negatives, self.sharing)

    @property
    def parameters(self) -> State:
        return {"input_vectors": self.inputs, "output_vectors": self.outputs}

    @property
    def measure_every(self) -> int:
        return min(self.steps_per_epoch, 128)

    def passage(self, number: int) -> tuple[int, int]:
        """Return where this step's part of the text starts and stops."""
        start = (number + self.settings["first_centre"] - 1) % self.steps_per_epoch * self.stride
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
            if self.full:
                negatives = self.other_words(examples.targets[chosen])
            else:
                negatives = self.corpus.negatives((len(chosen), self.wrong), rng)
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
        s = u.dot(source_mean(self.inputs, examples))
        return {"loss": (softmax_losses(s) if self.full else losses(s)).mean()}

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
