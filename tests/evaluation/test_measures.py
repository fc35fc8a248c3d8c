"""Each measure against scikit-learn, on seeded random cases that are full of ties."""

import tracemalloc

import numpy as np
import pytest
from sklearn import metrics

from nnviz.core.markup import plain
from nnviz.evaluation.classification import class_scores, overall_scores
from nnviz.evaluation.clustering import agreement, davies_bouldin, silhouette
from nnviz.evaluation.ranking import Ranking
from nnviz.evaluation.regression import regression_scores

seeds = pytest.mark.parametrize("seed", range(12))


def agrees(score, expected):
    if np.isnan(expected):
        assert score.value is None
        assert not score.formulas
    else:
        assert score.value == pytest.approx(expected, abs=1e-7)
        assert float(plain(score.formulas[-1].line(4).result).replace("−", "-")) == pytest.approx(expected, abs=1e-4)


@seeds
def test_regression(seed):
    true, predicted = np.random.default_rng(seed).normal(5, 3, (2, 2 + 9 * seed))
    scores = regression_scores(true, predicted)
    agrees(scores["rmse"], metrics.root_mean_squared_error(true, predicted))
    agrees(scores["mae"], metrics.mean_absolute_error(true, predicted))
    agrees(scores["mape"], 100 * metrics.mean_absolute_percentage_error(true, predicted))
    agrees(scores["r2"], metrics.r2_score(true, predicted))


def test_undefined_regression_scores_say_so():
    assert regression_scores(np.array([0.0, 1]), np.ones(2))["mape"].value is None
    assert regression_scores(np.full(3, 0.1), np.arange(3.0))["r2"].value is None
    assert regression_scores(np.array([1e200, 1]), np.ones(2))["rmse"].value is None


@seeds
def test_classes_with_some_absent_or_never_predicted(seed):
    true, predicted = np.random.default_rng(seed).integers(0, 5, (2, 3 + 2 * seed))
    options = {"labels": range(6), "zero_division": np.nan}
    by_class = metrics.precision_recall_fscore_support(true, predicted, **options)[:3]
    macro = metrics.precision_recall_fscore_support(true, predicted, average="macro", **options)[:3]
    overall = overall_scores(true, predicted, 6)
    for key, each, mean in zip(("precision", "recall", "f1"), by_class, macro, strict=True):
        agrees(overall[key], mean)
        for scores, expected in zip(class_scores(true, predicted, 6), each, strict=True):
            agrees(scores[key], expected)
    agrees(overall["f1"], metrics.f1_score(true, predicted, average="macro"))
    agrees(overall["accuracy"], metrics.accuracy_score(true, predicted))


@seeds
def test_curves_and_their_areas(seed):
    rng = np.random.default_rng(seed)
    positive = np.append([True, False], rng.random(40) < 0.4)
    values = np.round(rng.normal(size=42) + positive, seed % 3) * (seed > 0)
    ranking = Ranking.of(positive, values)
    agrees(ranking.auc(), metrics.roc_auc_score(positive, values))
    agrees(ranking.average_precision(), metrics.average_precision_score(positive, values))
    rates = np.column_stack(metrics.roc_curve(positive, values, drop_intermediate=False)[:2])
    assert ranking.roc_line() == pytest.approx(rates)
    precision, recall, _ = metrics.precision_recall_curve(positive, values)
    assert pytest.approx(np.array([recall[-2::-1], precision[-2::-1]])) == ranking.precision_recall().T


def test_a_long_curve_is_drawn_with_few_points_and_the_same_area():
    rng = np.random.default_rng(0)
    positive = rng.random(50_000) < 0.3
    ranking = Ranking.of(positive, rng.normal(size=50_000) + positive)
    assert len(ranking.roc_line()) < 2100
    assert metrics.auc(*ranking.roc_line().T) == pytest.approx(ranking.auc().value, abs=1e-4)


@seeds
def test_clusters(seed):
    rng = np.random.default_rng(seed)
    count = 1500 if seed == 0 else 30
    inputs = rng.normal(size=(count, 3)).round(1) + 1000 * (seed % 2)
    clusters, labels = 2 * rng.integers(0, 2 + seed, count), rng.integers(0, 3, count)
    agrees(silhouette(inputs, clusters), metrics.silhouette_score(inputs - inputs.mean(0), clusters))
    agrees(davies_bouldin(inputs, clusters), metrics.davies_bouldin_score(inputs - inputs.mean(0), clusters))
    scores = agreement(labels, clusters)
    agrees(scores["ari"], metrics.adjusted_rand_score(labels, clusters))
    agrees(scores["nmi"], metrics.normalized_mutual_info_score(labels, clusters))
    agrees(scores["purity"], metrics.cluster.contingency_matrix(labels, clusters).max(0).sum() / count)


def test_undefined_cluster_scores_say_so():
    inputs, one = np.array([[-1.0], [1], [-2], [2]]), np.zeros(4, int)
    assert silhouette(inputs, one).value is None
    assert davies_bouldin(inputs, np.array([0, 0, 1, 1])).value is None
    assert agreement(one, one)["nmi"].value is None


def test_cluster_scores_hold_no_square_of_distances():
    rng = np.random.default_rng(0)
    inputs, clusters = rng.normal(size=(4000, 2)), rng.integers(0, 3000, 4000)
    tracemalloc.start()
    silhouette(inputs, clusters), davies_bouldin(inputs, clusters), agreement(clusters[::-1], clusters)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4000 * 4000 * 8 / 3
