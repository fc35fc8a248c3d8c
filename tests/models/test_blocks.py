"""Dropout, batch normalisation and residual links."""

from itertools import product

import numpy as np
import pytest

from nnviz.core.errors import UserError
from nnviz.core.presenter import View
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.parts.descent.phases import Forward
from nnviz.parts.layers.blocks import Drop
from nnviz.session.forward_pass import ForwardPass
from nnviz.studies.running import run_study
from nnviz.studies.study import Study
from tests.course import controls
from tests.models.cases import torch_numbers

ALL = {"dropout": 0.25, "batch_norm": True, "residual": True}


def experiment(**settings):
    return Experiment("mlp", {"name": "iris"}).with_settings({"hidden": [4, 4, 4], **settings})


def outputs_of_a_step(model):
    return [phase for phase in model.step(1) if isinstance(phase, Forward)][-1]


def test_a_step_and_a_prediction_agree_with_torch():
    torch = torch_numbers("blocks")
    settings = {"hidden": [3, 3], "activation": "tanh", "output_activation": "linear", "batch_size": "all"}
    data = {"inputs": torch["inputs"], "targets": torch["targets"]}
    given = Experiment("mlp", data, parameters=torch["parameters"])
    model = Run(given.with_settings({**settings, **ALL, "learning_rate": 0})).model
    model.blocks.masks = lambda *_: {k: np.array(mask).T for k, mask in enumerate(torch["masks"], 1)}
    np.testing.assert_allclose(outputs_of_a_step(model).outputs.T, torch["outputs"], atol=1e-12)
    for name, descent in model.views(model.descent).items():
        np.testing.assert_allclose(-descent, torch["gradients"][name], atol=1e-11, err_msg=name)
    np.testing.assert_allclose(model.blocks.running, torch["running"], atol=1e-12)
    np.testing.assert_allclose(model.predict(np.array(torch["inputs"])), torch["predictions"], atol=1e-12)


@pytest.mark.parametrize(("dropout", "batch_norm", "residual"), list(product((0, 0.3), *[(False, True)] * 2))[1:])
def test_every_gradient_is_its_finite_difference(dropout, batch_norm, residual):
    chosen = {"dropout": dropout, "batch_norm": batch_norm, "residual": residual}
    model = Run(experiment(hidden=[2, 3, 3, 3], learning_rate=0, **chosen)).model
    start = np.random.default_rng(0).normal(0, 0.7, model.weights.size)

    def error(weights):
        model.weights[...], model.rng = weights, np.random.default_rng(1)
        return model.errors(outputs_of_a_step(model), model.batch(1)[2]).sum()

    slopes = [(error(start + nudge) - error(start - nudge)) / 2e-6 for nudge in 1e-6 * np.eye(len(start))]
    error(start)
    np.testing.assert_allclose(-model.descent, slopes, atol=1e-6)


def test_dropout_drops_its_share_in_training_and_nothing_in_prediction():
    dropping, plain = Run(experiment(dropout=0.3, hidden=[200], batch_size="all")), Run(experiment(hidden=[200]))
    rows = plain.data.train.inputs
    np.testing.assert_array_equal(dropping.model.predict(rows), plain.model.predict(rows))
    (drop,) = (phase for phase in dropping.model.step(0) if isinstance(phase, Drop))
    assert drop.r.mean() == pytest.approx(0.7, abs=0.01)


def test_a_rows_prediction_is_explained_without_dropout_and_whatever_rows_come_with_it():
    run = Run(experiment(**ALL))
    run.advance(40, rules=False)
    together = run.model.predict(run.data.test.inputs)
    np.testing.assert_allclose(run.model.predict(run.data.test.inputs[:1])[0], together[0])
    shown = ForwardPass(run, "test", 0)
    last = shown.frame(View())
    np.testing.assert_allclose(last.network.groups[-1].value.values, together[0])
    assert "running" in shown.frame(View(), 2).sentence
    assert all(shown.frame(View(), phase).lines for phase in range(last.phase))


def test_stacked_runs_end_as_they_would_alone():
    given = experiment(epochs=2, **ALL)
    assert Run(given).model.cohort_size >= 3
    for seed, outcome in enumerate(run_study(Study.of({"all": given}, seeds=3), cores=1).outcomes):
        alone = Run(given.with_settings({"seed": seed})).train()
        assert outcome.metrics["test_loss"] == pytest.approx(alone.metrics["test_loss"], rel=1e-8)


def test_early_stopping_goes_back_to_the_statistics_of_its_best_weights():
    model = Run(experiment(batch_norm=True, early_stopping=True, patience=2)).train().model
    assert model.out_of_patience
    assert model.error_on(model.validation) == pytest.approx(model.best.error)


@pytest.mark.parametrize(
    ("settings", "says"),
    [
        ({"batch_norm": True, "batch_size": 1}, "two samples"),
        ({"residual": True, "hidden": [3, 4]}, "same number"),
        ({"dropout": 0.5, "hidden": []}, "hidden layers"),
        ({"dropout": 0.5, "activation": "softmax"}, "without softmax"),
    ],
)
def test_a_network_that_cannot_have_them_is_refused(settings, says):
    with pytest.raises(UserError, match=says):
        Run(experiment(**settings))


@pytest.mark.parametrize("key", ALL)
def test_each_works_on_the_defaults(key):
    assert np.isfinite(Run(Experiment("mlp").with_settings({key: ALL[key], "epochs": 2})).train().metrics["train_loss"])


DEEP, SHALLOW = {"hidden": [16] * 6, "batch_size": 15}, {"hidden": [16], "batch_size": 2}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("page", "figure", "shared", "key", "helps"),
    [
        ("dropout", "test_loss", {"hidden": [128]}, "dropout", True),
        ("dropout", "test_loss", {"hidden": [8]}, "dropout", False),
        ("batch-normalisation", "test_loss", DEEP, "batch_norm", True),
        ("batch-normalisation", "test_loss", SHALLOW, "batch_norm", False),
        ("residual-links", "train_loss", {"activation": "tanh"}, "residual", True),
        ("residual-links", "train_loss", {"activation": "relu"}, "residual", False),
        ("deep-aids-1", "train_loss", {}, "dropout", False),
        ("deep-aids-2", "train_loss", {}, "batch_norm", True),
        ("deep-aids-3", "train_loss", {}, "residual", True),
    ],
)
def test_it_helps_or_harms_where_the_course_says_so_seed_by_seed(page, figure, shared, key, helps):
    values = (0.5, 0) if key == "dropout" else (True, False)
    with_it, without = (controls.figures(page, figure, 12, {**shared, key: value}) for value in values)
    assert controls.exceeds(without, with_it) if helps else controls.exceeds(with_it, without)


@pytest.mark.slow
def test_deep_relu_layers_with_residual_links_diverge_unless_they_are_normalised():
    for normalised in (False, True):
        ends = controls.outcomes(
            "residual-links", 12, {"activation": "relu", **ALL, "dropout": 0, "batch_norm": normalised}
        )
        assert {end.stopped == "diverged" for end in ends} == {not normalised}


def test_a_convolutional_networks_gradient_under_dropout_is_its_finite_difference():
    settings = {"layers": "conv 1 3x3, mean 3, dense 4, dense 3", "activation": "tanh", "precision": "double"}
    settings |= {"dropout": 0.3, "learning_rate": 0, "batch_size": 4}
    model = Run(Experiment("cnn", {"name": "digits"}).with_settings(settings)).model
    start = model.weights.copy()

    def error(weights):
        model.weights[...], model.rng = weights, np.random.default_rng(1)
        phases = {phase.name: phase for phase in model.step(1)}
        assert not phases["drop"].r.all()
        return model.errors(phases["error"].top, phases["error"].y).sum()

    slopes = [(error(start + nudge) - error(start - nudge)) / 2e-6 for nudge in 1e-6 * np.eye(len(start))]
    error(start)
    np.testing.assert_allclose(-model.descent, slopes, atol=1e-6)


@pytest.mark.parametrize(
    ("model", "settings"), [("cnn", {"layers": "conv 1 3x3, dense 9"}), ("dbn", {"hidden": [9], "pretrain_epochs": 0})]
)
def test_other_networks_explain_a_prediction_without_dropout(model, settings):
    run = Run(Experiment(model, {"name": "digits"}).with_settings({**settings, "dropout": 0.5}))
    titles = ForwardPass(run, "test", 0).frame(View()).titles
    assert len(titles) > 2
    assert not any("Dropout" in title for title in titles)
