"""The sums of negative sampling, for many examples at once. Every array has a row for each example."""

import numpy as np

from nnviz.core.arrays import Array
from nnviz.models.word2vec.corpus import Examples


def source_mean(v: Array, examples: Examples) -> Array:
    """Return the mean of each example's source vectors."""
    sources, used = examples.sources, examples.used
    if sources.shape[1] == 1:
        return v.take(sources[:, 0], 0)
    shares = (used / used.sum(1, keepdims=True)).astype(v.dtype)
    return (shares[:, None] @ v.take(sources, 0))[:, 0]


def share_out(changes: Array, examples: Examples) -> Array:
    """Divide each change among the example's sources."""
    if examples.sources.shape[1] == 1:
        return changes
    counts = examples.used.sum(1)
    return (changes / counts[:, None].astype(changes.dtype)).repeat(counts, 0)


class OutputVectors:
    """A copy of the output vectors u_k of each example: its true word's for k = 0, and then its negatives'.

    Each group of `sharing` examples has one row of `negatives`, which makes their sums matrix products.
    """

    def __init__(self, table: Array, targets: Array, negatives: Array, sharing: int) -> None:
        self.sharing, self.count = sharing, len(targets)
        self.words = np.concatenate([targets, negatives.ravel()])
        self._true, self._false = table.take(targets, 0), table.take(negatives, 0)

    def dot(self, h: Array) -> Array:
        """Return u_k · h for each k."""
        groups, negatives, _ = self._false.shape
        s = np.empty((groups * self.sharing, 1 + negatives), h.dtype)
        np.einsum("ij,ij->i", h, self._true, out=s[: self.count, 0])
        np.matmul(self._grouped(h), self._false.mT.copy(), out=self._grouped(s)[..., 1:])
        return s[: self.count]

    def weighted_sum(self, e: Array) -> Array:
        """Return the sum of e_k u_k over k."""
        total = self._grouped(e)[..., 1:] @ self._false
        total = total.reshape(-1, self._true.shape[1])[: self.count]
        total += np.einsum("i,ij->ij", e[:, 0], self._true)
        return total

    def outer(self, e: Array, h: Array) -> Array:
        """Return e_k h for each of `words`."""
        products = np.empty((len(self.words), h.shape[1]), h.dtype)
        true, false = products[: self.count], products[self.count :].reshape(self._false.shape)
        np.einsum("i,ij->ij", e[:, 0], h, out=true)
        np.matmul(self._grouped(e)[..., 1:].mT, self._grouped(h), out=false)
        return products

    def _grouped(self, rows: Array) -> Array:
        """Return the rows group by group, with zeros to fill the last."""
        groups, width = len(self._false), rows.shape[1]
        if missing := groups * self.sharing - len(rows):
            rows = np.concatenate([rows, np.zeros((missing, width), rows.dtype)])
        return rows.reshape(groups, self.sharing, width)
