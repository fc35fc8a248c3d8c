import numpy as np
import pytest
from sklearn.decomposition import PCA

from nnviz.core.errors import UserError
from nnviz.core.presenter import View
from nnviz.course.lessons import course
from nnviz.engine.experiment import Experiment, kinds
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor
from nnviz.session.frame import frame_of
from tests import internal

CASES = {
    "uncentred": {"data.inputs": [[1, 2]], "centre": False, "components": 2, "steps": (1,)},
    "oja": {"rule": "oja", "data.name": "iris", "data.scale": "none", "components": 3},
    "images": {"data.name": "digits", "components": 7, "steps": (2,)},
    "one-unit": {"components": 1, "steps": (1,)},
}
IRIS = course()["oja"].pages[2].experiment
AXES = np.array([[0.361387, -0.084523, 0.856671, 0.358289], [0.656589, 0.730161, -0.173373, -0.075481]])


def test_the_exact_components_of_iris_are_the_published_ones():
    exact = Run(IRIS).model.exact
    np.testing.assert_allclose(exact.axes, AXES, atol=1e-6)
    np.testing.assert_allclose(exact.variances, [4.200053, 0.241053], atol=1e-6)


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 30))])
def test_sangers_rule_finds_them_at_length_one(seed):
    weights = Run(IRIS.with_settings({"seed": seed})).train().model.weights
    lengths = np.linalg.norm(weights, axis=1)
    np.testing.assert_allclose(lengths, 1, atol=0.01)
    assert (np.abs((weights * AXES).sum(1)) / lengths).min() >= 0.995


@pytest.mark.parametrize("rule", ["oja", "sanger"])
def test_an_epoch_equals_the_rule_written_unit_by_unit(rule):
    run = Run(IRIS.with_settings({"data.shuffle": False, "rule": rule, "components": 3}))
    w, rows = run.parameters["weights"], run.data.train.inputs
    for x in rows - rows.mean(0):
        y = w @ x
        earlier = [range(i + 1) if rule == "sanger" else [i] for i in range(3)]
        w = w + [0.005 * y[i] * (x - sum(y[k] * w[k] for k in earlier[i])) for i in range(3)]
    np.testing.assert_allclose(run.train(1).model.weights, w)


def test_outputs_and_least_error_agree_with_scikit_learn():
    run = Run(IRIS).train()
    rows = run.data.train.raw
    peer = PCA(2).fit(rows)
    scores = peer.transform(rows)
    assert np.abs(np.abs(run.predict(rows)) - np.abs(scores)).mean() < 0.05
    assert run.metrics["least_loss"] == pytest.approx(((rows - peer.inverse_transform(scores)) ** 2).sum(1).mean())


def test_a_dragged_tip_is_drawn_where_it_was_dropped_after_saving(tmp_path):
    def tips(run):
        return frame_of(Cursor(run, 0), View(panels=("axes",))).panels["axes"].marks[-1]

    run = internal.train("oja", "cloud", epochs=1)
    step = run.step
    run.apply(tips(run).on_drag(1, -0.5, 2.0))
    run.seek(0)
    run.save(tmp_path / "run.nnviz")
    reopened = internal.load(tmp_path / "run.nnviz")
    reopened.seek(step)
    np.testing.assert_allclose(tips(reopened).xy[1], (-0.5, 2))


def test_too_large_a_rate_stops_at_a_finite_state():
    run = internal.train("oja", "iris", learning_rate=100)
    assert "learning rate" in run.why_stopped
    assert np.isfinite(run.model.weights).all()


def test_more_units_than_components_are_refused():
    with pytest.raises(UserError, match="only 2 components"):
        internal.train("oja", "cloud", components=3)


@pytest.mark.parametrize("inputs", [[[1, 2, 3]], [[0.3], [0.3]], [[1], [2], [4]], [[1, 2, 3], [2, 4, 6]]])
def test_degenerate_tables_train_and_draw(inputs):
    run = Run(Experiment("oja", {"inputs": inputs}, {"epochs": 3})).train()
    assert run.stopped == "epochs"
    assert len(frame_of(Cursor(run), View(panels=("axes", "comparison", "outputs"))).panels) == 3


@pytest.mark.slow
@pytest.mark.parametrize("data", kinds()["oja"].datasets)
def test_each_offered_set_gives_up_its_components(data):
    assert internal.train("oja", data).metrics["worst_alignment"] >= 0.95
