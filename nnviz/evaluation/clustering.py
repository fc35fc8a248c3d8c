"""The usual measures of a map or a clustering. Memory grows only in step with the rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Rows
from nnviz.core.expression import Sum, Var, call
from nnviz.core.markup import Symbol
from nnviz.core.model import Clusters
from nnviz.core.text import Phrase, tr
from nnviz.evaluation.scores import Score, ScoreTable, Selection, beside_baseline, worked
from nnviz.maths.distances import squared_lengths, totals_won

MEASURES = {
    "quantisation_error": Phrase("Quantisation error"),
    "topographic_error": Phrase("Topographic error"),
    "silhouette": Phrase("Silhouette coefficient"),
    "davies_bouldin": Phrase("Davies–Bouldin index"),
    "purity": Phrase("Purity"),
    "ari": "ARI",
    "nmi": "NMI",
}
SILHOUETTE_ROWS = 5000  # its time grows with the square of the rows
_BLOCK = 1_000_000  # distances held at once
_QUANTISATION = Phrase("The mean distance from a row to its winning unit, after scaling. Lower is better.")
_TOPOGRAPHIC = Phrase("The share of rows whose two nearest units are not neighbours on the map. Lower is better.")
_SILHOUETTE = Phrase(
    "For each row, a is its mean distance to its own cluster, and b to the nearest other one. "
    "A row that is alone in its cluster counts as 0. The score runs from −1 to 1, and higher is better."
)
_DAVIES_BOULDIN = Phrase(
    "For each cluster and the one most like it, their spreads s and s′ are set against the distance d "
    "between their centres. Lower is better."
)
_PURITY = Phrase("The share of rows that belong to the commonest class of their cluster. More clusters raise it.")
_ARI = Phrase(
    "The adjusted Rand index counts the pairs of rows that share both a cluster and a class, beyond the number E "
    "that chance would give. 1 is perfect, and 0 is chance."
)
_NMI = Phrase("The mutual information of clusters and classes, divided by the mean of their entropies. 1 is perfect.")
_NO_MAP = Phrase("The topographic error is undefined without a map of at least two units.")
_TOO_FEW = Phrase("Silhouette and Davies–Bouldin need at least two clusters, and fewer clusters than rows.")
_COINCIDE = Phrase("Davies–Bouldin is undefined where two clusters have the same centre.")
_TRIVIAL = Phrase("ARI and NMI are undefined where clusters and classes are both trivial, such as one group each.")


def _distances(rows: Array, others: Array) -> Array:
    squared = squared_lengths(rows)[:, None] - 2 * rows @ others.T + squared_lengths(others)
    return np.sqrt(np.maximum(squared, 0, out=squared), out=squared)


def _blocks(count: int) -> list[Array]:
    return np.array_split(np.arange(count), min(count * count // _BLOCK + 1, count))


def silhouette(inputs: Array, clusters: Array) -> Score:
    """Return the mean silhouette coefficient."""
    order = np.argsort(clusters, kind="stable")
    x = inputs[order] - inputs.mean(0, dtype=float)
    _, starts, own, sizes = np.unique(clusters[order], return_index=True, return_inverse=True, return_counts=True)
    if not 1 < len(sizes) < len(x):
        return Score(None, _TOO_FEW)
    within, between = np.empty(len(x)), np.empty(len(x))
    for block in _blocks(len(x)):
        distances, here = _distances(x[block], x), np.arange(len(block))
        distances[here, block] = 0
        totals = np.add.reduceat(distances, starts, axis=1)
        within[block] = totals[here, own[block]] / np.maximum(sizes[own[block]] - 1, 1)
        totals[here, own[block]] = np.inf
        between[block] = (totals / sizes).min(1)
    counts = (sizes[own] > 1) & (np.maximum(within, between) > 0)
    a, b = Var(Symbol("a", "i"), within[counts]), Var(Symbol("b", "i"), between[counts])
    return Score.of(Symbol("s"), Sum("i", (b - a) / call("max", a, b)) / Var(Symbol("m"), len(x)), _SILHOUETTE)


def davies_bouldin(inputs: Array, clusters: Array) -> Score:
    """Return the Davies–Bouldin index. A cluster's spread is its rows' mean distance to its centre."""
    _, own, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
    if not 1 < len(sizes) < len(inputs):
        return Score(None, _TOO_FEW)
    x = inputs - inputs.mean(0, dtype=float)
    centres = totals_won(x, own, len(sizes))[:, :-1] / sizes[:, None]
    spreads = np.bincount(own, np.sqrt(squared_lengths(x - centres[own]))) / sizes
    rivals = np.empty(len(sizes), int)
    for block in _blocks(len(sizes)):
        with np.errstate(all="ignore"):
            likeness = (spreads[block, None] + spreads) / _distances(centres[block], centres)
        likeness[np.arange(len(block)), block] = -1
        rivals[block] = likeness.argmax(1)
    apart = np.sqrt(squared_lengths(centres - centres[rivals]))
    if not apart.all():
        return Score(None, _COINCIDE)
    widths = Var(Symbol("s", "k"), spreads) + Var(Symbol("s′", "k"), spreads[rivals])
    mean = Sum("k", widths / Var(Symbol("d", "k"), apart)) / Var(Symbol("K"), len(sizes))
    return Score.of(Symbol("DBI"), mean, _DAVIES_BOULDIN)


def agreement(labels: Array, clusters: Array) -> dict[str, Score]:
    """Return the purity, ARI and NMI of clusters against true classes."""
    _, cluster, cluster_sizes = np.unique(clusters, return_inverse=True, return_counts=True)
    _, label, class_sizes = np.unique(labels, return_inverse=True, return_counts=True)
    cells, counts = np.unique(cluster * len(class_sizes) + label, return_counts=True)
    in_cluster, in_class = np.divmod(cells, len(class_sizes))
    commonest = np.zeros(len(cluster_sizes), int)
    np.maximum.at(commonest, in_cluster, counts)
    m, undefined = len(labels), Score(None, _TRIVIAL)
    purity = Sum("k", Var(Symbol("n", "k", sup="max"), commonest)) / Var(Symbol("m"), m)
    scores = {"purity": Score.of(Symbol("purity"), purity, _PURITY), "ari": undefined, "nmi": undefined}
    if len(cluster_sizes) == len(class_sizes) == 1:
        return scores

    if not len(cluster_sizes) == len(class_sizes) == m:
        groups = {"both": counts, "cluster": cluster_sizes, "class": class_sizes, "all": np.array([m])}
        both, a, b, pairs = (Var(Symbol("N", name), (n * (n - 1) // 2).sum()) for name, n in groups.items())
        chance = worked(Symbol("E"), a * b / pairs)
        scores["ari"] = Score.of(Symbol("ARI"), (both - chance.result) / ((a + b) / 2 - chance.result), _ARI, chance)

    joint = Var(Symbol("p", "k", "c"), counts / m)
    p_k, p_c = Var(Symbol("p", "k"), cluster_sizes[in_cluster] / m), Var(Symbol("p", "c"), class_sizes[in_class] / m)
    steps = [worked(Symbol("I"), Sum("k,c", joint * call("ln", joint / (p_k * p_c))))]
    for index, name, sizes in (("k", "cluster", cluster_sizes), ("c", "class", class_sizes)):
        p = Var(Symbol("p", index), sizes / m)
        steps.append(worked(Symbol("H", name), -Sum(index, p * call("ln", p))))
    information, h_cluster, h_class = (step.result for step in steps)
    return scores | {"nmi": Score.of(Symbol("NMI"), 2 * information / (h_cluster + h_class), _NMI, *steps)}


@dataclass(frozen=True)
class Grouping:
    """Some rows, and the cluster that each is in."""

    rows: Rows
    clusters: Clusters

    @cached_property
    def scores(self) -> dict[str, Score]:
        """The measures that apply. Rows that are in no cluster are left out."""
        inputs, labels, (winners, distances, adjacent) = self.rows.inputs, self.rows.labels, self.clusters
        m, scores = Var(Symbol("m"), len(winners)), {}
        if distances is not None:
            total = Sum("i", Var(Symbol("d", "i"), distances))
            scores["quantisation_error"] = Score.of(Symbol("QE"), total / m, _QUANTISATION)
        if adjacent is not None:
            apart = Var(Symbol("m", "apart"), np.count_nonzero(~adjacent))
            scores["topographic_error"] = Score.of(Symbol("TE"), apart / m, _TOPOGRAPHIC)
        placed = sample = np.flatnonzero(winners >= 0)
        if len(placed) > SILHOUETTE_ROWS:
            sample = np.random.default_rng(0).choice(placed, SILHOUETTE_ROWS, replace=False)
        scores["silhouette"] = silhouette(inputs[sample], winners[sample]) if len(placed) else Score(None, _TOO_FEW)
        scores["davies_bouldin"] = davies_bouldin(inputs[placed], winners[placed])
        if len(known := placed[labels[placed] >= 0]):
            scores |= agreement(labels[known], winners[known])
        return scores


@dataclass(frozen=True)
class Clustering:
    """The evaluation of a network that puts each row in a cluster."""

    parts: Mapping[str, Grouping]
    centre: Array  # of the training rows

    def table(self, chosen: Selection) -> ScoreTable:
        """Return the measures of each part, beside those of one cluster that holds every row."""
        rows, own = self.parts[chosen.part].rows, self.parts[chosen.part].scores
        lumped = Clusters(np.zeros(len(rows), int), np.sqrt(squared_lengths(rows.inputs - self.centre)))
        baseline = Grouping(rows, lumped).scores | {"topographic_error": Score(None, _NO_MAP)}
        unlabelled = dict.fromkeys(own, Score(None, Phrase("No row here has both a class and a cluster.")))
        scores = {key: unlabelled | part.scores for key, part in self.parts.items()}
        remarks = [tr("Each winning unit is a cluster. The baseline has one cluster, at the training rows' mean.")]
        if any(len(part.rows) > SILHOUETTE_ROWS for part in self.parts.values()):
            remarks.append(tr("The silhouette is measured on a sample of at most {count} rows.", count=SILHOUETTE_ROWS))
        if lost := sum(np.count_nonzero(part.clusters.winners < 0) for part in self.parts.values()):
            remarks.append(tr("Rows that are in no cluster, and are left out: {count}.", count=lost))
        names = {key: name for key, name in MEASURES.items() if key in own}
        return beside_baseline(
            tr("Clustering scores"), names, scores, baseline, part=chosen.part, remark=" ".join(remarks)
        )
