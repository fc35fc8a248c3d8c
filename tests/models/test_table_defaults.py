"""The supervised networks' defaults on a user's own table."""

import numpy as np
import pytest

import nnviz
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.parts.tables import curvature, even_batch
from tools.benchmarks import defaults


def settings_on(title, model, **given):
    table = defaults.experiment_on(title)
    return Run(Experiment(model, table.data, given, table=table.table)).settings


def test_the_last_batch_is_over_half_full():
    for rows in range(1, 3000):
        size = even_batch(rows, 32)
        assert min(rows, 16) <= size <= 32
        assert (rows % size or size) > size / 2


@pytest.mark.parametrize("seed", range(5))
def test_the_curvature_is_near_the_largest_eigenvalue(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(200, 12)) @ rng.normal(size=(12, 12))
    assert curvature(x, 10**9) - 1 == pytest.approx(np.linalg.eigvalsh(x.T @ x / 200)[-1], rel=0.2)
    assert curvature(0 * x, 10) == 1


def test_bundled_and_hand_sized_tables_keep_the_book_s_network():
    rng = np.random.default_rng(0)
    few = nnviz.train("mlp", (rng.normal(size=(17, 2)), rng.choice(["yes", "no"], 17)), epochs=1)
    assert few.model.settings["activation"] == "sigmoid"
    assert Run(Experiment("mlp", {"name": "iris"})).settings["hidden"] == [8]
    assert Run(Experiment("svm", {"name": "iris"})).settings["C"] == 10
    assert settings_on("iris", "svm")["C"] == 1


def test_the_defaults_give_way_to_the_user_s_settings():
    assert settings_on("spectra", "mlp")["initialisation"] == "normal"
    assert settings_on("spectra", "mlp", hidden=[8, 8, 8])["initialisation"] == "scaled"
    assert settings_on("spectra", "mlp", initialisation="uniform")["initial_range"] == 0.5
    assert settings_on("iris", "rbf")["training"] == "least-squares"
    assert settings_on("iris", "rbf", learning_rate=0.1)["training"] == "gradient"
    assert settings_on("iris", "rbf", early_stopping=True)["training"] == "gradient"


@pytest.mark.parametrize("model", ["mlp", "lms"])
@pytest.mark.parametrize("scale", ["standard", "none"])
def test_a_wild_row_does_not_make_training_diverge(model, scale):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 10))
    x[7] *= 300
    run = nnviz.train(model, (x, x.sum(1) + rng.normal(size=600)), scale=scale, test_fraction=0, epochs=40)
    assert run.metrics["train_loss"] < run.curves["train_loss"][0, 1] / 10


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("model", "title"),
    [
        *((model, "breast cancer") for model in defaults.PEERS),
        *(("mlp", title) for title in ("few numbers", "48 by 350", "five targets", "25 blobs")),
        ("lms", "48 by 350"),
    ],
)
def test_the_score_is_near_scikit_learn_s_on_most_seeds(model, title):
    ours, theirs = defaults.scores(model, title, 5).T
    assert np.median(ours - theirs) >= -defaults.MARGIN
