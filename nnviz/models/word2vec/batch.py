"""The arithmetic of negative sampling, for many examples at once."""

import numpy as np

from nnviz.core.arrays import Array
from nnviz.legacy.activations import Sigmoid
from nnviz.models.word2vec.corpus import Examples


class Batch:
    """Examples come in groups that share their negatives, which makes those sums matrix products.

    The last group is filled up with zero vectors, which ask for no change. In `scores`, `outputs` and
    `errors`, column 0 is the true word and the rest are the negatives.
    """

    def __init__(self, examples: Examples, negatives: Array, sharing: int, vectors: Array) -> None:
        self.examples, self.negatives, self.sharing = examples, negatives, sharing
        self.inputs, self.targets = vectors
        self.count, self.room = len(examples.targets), len(negatives) * sharing

    def _grouped(self, rows: Array) -> Array:
        return rows.reshape(len(self.negatives), self.sharing, rows.shape[1])

    def project(self) -> None:
        sources, used = self.examples.sources, self.examples.used
        self.hidden = np.zeros((self.room, self.inputs.shape[1]), self.inputs.dtype)
        if sources.shape[1] == 1:
            self.inputs.take(sources[:, 0], 0, self.hidden[: self.count], "clip")
        else:
            shares = (used / used.sum(1, keepdims=True)).astype(self.inputs.dtype)
            np.matmul(shares[:, None], self.inputs.take(sources, 0), self.hidden[: self.count, None])

    def compare(self) -> None:
        self.true, self.false = self.targets.take(self.examples.targets, 0), self.targets.take(self.negatives, 0)
        self.scores = np.zeros((self.room, 1 + self.negatives.shape[1]), self.hidden.dtype)
        np.einsum("ij,ij->i", self.hidden[: self.count], self.true, out=self.scores[: self.count, 0])
        np.matmul(self._grouped(self.hidden), self.false.mT.copy(), self._grouped(self.scores)[..., 1:])
        self.outputs = Sigmoid(self.scores.dtype)(self.scores)

    def judge(self) -> None:
        self.errors = -self.outputs
        self.errors[:, 0] += 1

    def losses(self) -> Array:
        scores = self.scores[: self.count].astype(float)
        scores[:, 0] *= -1
        return (np.maximum(scores, 0) + np.log1p(np.exp(-np.abs(scores)))).sum(1)

    def changes(self, rate: float) -> tuple[tuple[Array, Array], ...]:
        """Words and what to add to their vectors: the sources, the true words, and the negatives."""
        examples, count = self.examples, self.count
        steps = self.errors * rate
        pull, push = steps[:count, 0], self._grouped(steps)[..., 1:]
        back = (push @ self.false).reshape(self.hidden.shape)[:count]
        back += np.einsum("i,ij->ij", pull, self.true)
        if examples.used.shape[1] > 1:
            sizes = examples.used.sum(1)
            back = (back / sizes[:, None].astype(back.dtype)).repeat(sizes, 0)
        return (
            (examples.sources[examples.used], back),
            (examples.targets, np.einsum("i,ij->ij", pull, self.hidden[:count])),
            (self.negatives.ravel(), (push.mT @ self._grouped(self.hidden)).reshape(-1, back.shape[1])),
        )
