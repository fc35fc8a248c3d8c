import numpy as np
import pytest
from scipy.linalg import subspace_angles
from sklearn.decomposition import PCA

from nnviz.core.errors import UserError
from nnviz.core.presenter import View
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.models.autoencoder.rule import Corrupt
from nnviz.parts.descent.phases import Error
from nnviz.session.cursor import Cursor

CASES = {
    "linear": {"data.name": "cloud", "activation": "linear", "optimiser": "sgd", "batch_size": 1, "steps": (3,)},
    "denoising": {"data.name": "iris", "hidden": [3], "linear_code": False, "noise": 0.3, "steps": (2,)},
}


def run_of(data, **settings):
    return Run(Experiment("autoencoder", data).with_settings(settings))


def test_a_step_by_hand():
    # b = 0.5 + 2 × 0.25 = 1, so the outputs are (0.5, 1), and g = (0.5, 1). Then e = 0.5 × 0.5 + 1 × 1 = 1.25.
    given = {"weights_1": [[0.5], [0.25]], "bias_1": [0], "weights_2": [[0.5, 1]], "bias_2": [0, 0]}
    settings = {"activation": "linear", "optimiser": "sgd", "learning_rate": 0.1}
    run = Run(Experiment("autoencoder", {"inputs": [[1, 2]]}, parameters=given).with_settings(settings))
    run.advance(1, rules=False)
    np.testing.assert_allclose(run.parameters["weights_2"], [[0.55, 1.1]])
    np.testing.assert_allclose(run.parameters["weights_1"], [[0.625], [0.5]])


def test_the_gradient_from_noisy_inputs_to_clean_targets_is_its_finite_difference():
    model = run_of({"name": "iris"}, hidden=[3, 2, 3], noise=0.5, learning_rate=0).model
    start = model.weights.copy()

    def error(weights):
        model.weights[...], model.rng = weights, np.random.default_rng(1)
        phases = {type(phase): phase for phase in model.step(1)}
        noisy = phases[Corrupt]
        np.testing.assert_array_equal(noisy.y.T, model.data.train.inputs[noisy.rows])
        assert np.std(noisy.x[:-1] - noisy.y) == pytest.approx(0.5, abs=0.1)
        return np.square(phases[Error].error).sum() / 2

    slopes = [(error(start + nudge) - error(start - nudge)) / 2e-6 for nudge in 1e-6 * np.eye(len(start))]
    error(start)
    np.testing.assert_allclose(-model.descent, slopes, atol=1e-6)


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 10))])
def test_a_linear_one_finds_the_subspace_of_pca_and_of_sangers_rule(seed):
    data = {"name": "iris", "test_fraction": 0}
    run = run_of(data, activation="linear", seed=seed).train()
    x, decoder = run.data.train.inputs, run.parameters["weights_2"].T
    pca = PCA(2).fit(x)
    widest = subspace_angles(decoder, pca.components_.T).max()
    assert np.degrees(widest) < 2
    assert run.metrics["subspace"] == pytest.approx(np.cos(widest))
    least = np.square(pca.inverse_transform(pca.transform(x)) - x).sum(1).mean() / 2
    assert run.metrics["pca_loss"] == pytest.approx(least)
    assert least <= run.metrics["train_loss"] < 1.02 * least
    sanger = Run(Experiment("oja", data)).train().parameters["weights"]
    assert np.degrees(subspace_angles(decoder, sanger.T).max()) < 5


@pytest.mark.slow
@pytest.mark.parametrize("data", ["digits", "iris", "moons", "wine"])
def test_the_defaults_rebuild_better_than_pca(data):
    for seed in range(5):
        metrics = run_of({"name": data}, seed=seed).train().metrics
        assert metrics["train_loss"] < 0.85 * metrics["pca_loss"]


@pytest.mark.slow
def test_noise_in_training_helps_on_noisy_rows_and_costs_on_clean_ones():
    for seed in range(8):
        settings = {"hidden": [64], "activation": "relu", "linear_code": False, "test_noise": 0.3, "epochs": 30}
        plain, noisy = (run_of({"name": "digits"}, noise=s, seed=seed, **settings).train().metrics for s in (0, 0.3))
        assert noisy["noisy_loss"] < 0.7 * plain["noisy_loss"]
        assert noisy["test_loss"] > plain["test_loss"]


def test_dragging_the_star_to_a_rows_code_shows_that_rows_reconstruction():
    run = run_of({"name": "digits"}, epochs=1).train()
    (_, plot), _ = Cursor(run, 0).presenter(View(), 0).panels()["code"].draw().figures
    row = run.data.train.inputs[plot.marks[0].places[:1]]
    edit = plot.marks[1].on_drag(0, *plot.marks[0].xy[0])
    _, (_, tiles) = Cursor(run, 0).presenter(View(options={edit.key: edit.value}), 0).panels()["code"].draw().figures
    np.testing.assert_allclose(tiles.images.ravel(), run.model.predict(row)[0])


def test_choosing_a_class_puts_the_star_in_the_middle_of_its_codes():
    run = run_of({"name": "digits"}, epochs=1).train()
    (_, plot), _ = Cursor(run, 0).presenter(View(options={"code": 2}), 0).panels()["code"].draw().figures
    rows, star = plot.marks
    np.testing.assert_allclose(star.xy[0], np.median(rows.xy[rows.classes == 2], 0))


def test_answers_are_in_the_tables_units():
    run = run_of({"name": "iris"}, epochs=100).train()
    rows = run.data.test
    columns = np.column_stack(list(run.model.answer(rows.inputs).values()))
    assert np.abs(columns[:, 2:6] - rows.raw).mean() < 0.2
    assert columns[:, 6].mean() == pytest.approx(run.metrics["test_loss"])


def test_it_needs_a_code():
    with pytest.raises(UserError, match="hidden layer"):
        run_of({"name": "iris"}, hidden=[])
