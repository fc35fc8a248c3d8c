"""How well a continuous score ranks one class above the rest: the ROC and P-R curves, and their areas."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Sum, Var
from nnviz.core.markup import Symbol
from nnviz.core.text import Phrase
from nnviz.evaluation.scores import Score

_MOST_POINTS = 1000
_AUC = Phrase(
    "The area under the ROC curve. Of all pairs of a positive row and a negative row, it is the share in which "
    "the positive row scores higher. A tie counts as half."
)
_AP = Phrase("The area under the P-R curve: the precision at each threshold, weighted by the recall that it adds.")
_ONE_SIDED = Phrase("AUC is undefined for a class unless some rows are in it and some are not.")
_NO_POSITIVES = Phrase("Average precision is undefined for a class that has no rows here.")


@dataclass(frozen=True)
class Ranking:
    """The true and false positives at each distinct score, from the highest down."""

    thresholds: Array
    tp: Array
    fp: Array

    @classmethod
    def of(cls, positive: Array, scores: Array) -> Self:
        """Return the ranking of rows that are positive or not. Rows with equal scores pass a threshold together."""
        order = np.argsort(-scores)
        ranked = scores[order]
        last = np.flatnonzero(np.append(ranked[1:] != ranked[:-1], True))
        tp = np.cumsum(positive[order])[last]
        return cls(ranked[last], tp, last + 1 - tp)

    @property
    def two_sided(self) -> bool:
        """Whether there are both positive and negative rows."""
        return bool(self.tp[-1] and self.fp[-1])

    def auc(self) -> Score:
        """Return the area under the ROC curve, by counting pairs."""
        if not self.two_sided:
            return Score(None, _ONE_SIDED)
        positives, negatives = np.diff(self.tp, prepend=0), np.diff(self.fp, prepend=0)
        higher = Var(Symbol("n", "higher"), positives @ (self.fp[-1] - self.fp))
        tied = Var(Symbol("n", "tied"), positives @ negatives)
        pairs = Var(Symbol("m", sup="+"), self.tp[-1]) * Var(Symbol("m", sup="−"), self.fp[-1])
        return Score.of(Symbol("AUC"), (higher + 0.5 * tied) / pairs, _AUC)

    def average_precision(self) -> Score:
        """Return the area under the steps of the P-R curve."""
        if not self.tp[-1]:
            return Score(None, _NO_POSITIVES)
        recall, precision = self.precision_recall().T
        gain = np.diff(recall, prepend=0)
        terms = Var(Symbol("P", "t"), precision[gain > 0]) * Var(Symbol("ΔR", "t"), gain[gain > 0])
        return Score.of(Symbol("AP"), Sum("t", terms), _AP)

    def roc(self) -> Array:
        """Return the false and true positive rates at each threshold."""
        return np.column_stack([self.fp / self.fp[-1], self.tp / self.tp[-1]])

    def precision_recall(self) -> Array:
        """Return the recall and the precision at each threshold."""
        return np.column_stack([self.tp / self.tp[-1], self.tp / (self.tp + self.fp)])

    def roc_line(self) -> Array:
        """Return the ROC curve to draw, from the origin."""
        return np.vstack([[0, 0], _thinned(self.roc())])

    def precision_recall_line(self) -> Array:
        """Return the P-R curve to draw, as the steps whose area is the average precision."""
        recall, precision = _thinned(self.precision_recall()).T
        return np.column_stack([np.append(0, recall.repeat(2)[:-1]), precision.repeat(2)])


def _thinned(curve: Array) -> Array:
    """Return the points of a curve that lie far enough along it to be told apart."""
    if len(curve) <= _MOST_POINTS:
        return curve
    along = np.append(0, np.abs(np.diff(curve, axis=0)).sum(1).cumsum())
    after = np.searchsorted(along, np.linspace(0, along[-1], _MOST_POINTS))
    return curve[np.union1d(after, np.maximum(after - 1, 0))]
