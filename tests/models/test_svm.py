import tracemalloc

import numpy as np
import pytest
from sklearn.metrics import hinge_loss
from sklearn.svm import SVC

from nnviz.core.edits import Assign
from nnviz.core.errors import UserError
from nnviz.core.markup import latex
from nnviz.core.picks import Pick
from nnviz.engine.experiment import Experiment, kinds
from nnviz.engine.run import Run
from nnviz.maths.contours import contours
from tests import internal
from tests.calculator import assert_line_holds
from tests.models.looking import look

TWINS = {"data.inputs": [[1], [1], [2], [0]], "data.targets": [1, -1, 1, -1]}
CASES = {
    "hard": {"data.inputs": [[3, 3], [4, 3], [1, 1]], "data.targets": [1, 1, -1], "hard_margin": True, "steps": (0, 1)},
    "linear": {"data.name": "two-blobs", "C": 0.05, "steps": (0, 9, 200)},
    "polynomial": {"data.name": "iris", "kernel": "polynomial", "steps": (1, 40)},
    "equal-rows": TWINS | {"steps": (0, 1, 2)},
    "images": {"data.name": "digits", "steps": (3,)},
}
XOR = {"inputs": [[-1, -1], [-1, 1], [1, -1], [1, 1]], "targets": [-1, 1, 1, -1]}


def test_the_quadratic_kernel_solves_xor_with_every_multiplier_an_eighth():
    run = Run(Experiment("svm", XOR, {"kernel": "polynomial", "degree": 2, "C": 1e6, "tolerance": 1e-11})).train()
    inputs, anywhere = run.data.train.inputs, np.random.default_rng(0).uniform(-2, 2, (20, 2))
    np.testing.assert_array_equal(run.model.kernel(inputs, inputs), 1 + 8 * np.eye(4))
    np.testing.assert_allclose(run.parameters["alpha"], np.full((1, 4), 1 / 8), atol=1e-9, rtol=0)
    assert (run.parameters["bias"][0], run.metrics["dual"]) == pytest.approx((0, 1 / 4), abs=1e-9)
    np.testing.assert_allclose(run.model.predict(anywhere)[:, 0], -anywhere.prod(1), atol=1e-9, rtol=0)


def peer_of(run, tolerance):
    given = run.settings
    kernel = {"gaussian": "rbf", "polynomial": "poly"}.get(given["kernel"], "linear")
    shared = {key: given[key] for key in ("C", "gamma", "degree", "coef0")}
    peer = SVC(kernel=kernel, tol=tolerance, decision_function_shape="ovo", **shared)
    return peer.fit(run.data.train.inputs, run.data.train.labels)


def assert_agrees_with_svc(name, **settings):
    run = internal.train("svm", name, tolerance=1e-7, **settings)
    peer, inputs = peer_of(run, 1e-7), np.vstack([run.data.train.inputs, run.data.test.inputs])
    assert run.stopped == "converged"
    # With several classes, SVC's sign favours the earlier one. It keeps kernel values in single precision.
    theirs = peer.decision_function(inputs).reshape(len(inputs), -1) * (1 if len(peer.classes_) == 2 else -1)
    np.testing.assert_allclose(run.model.decisions(inputs), theirs, atol=1e-3)
    np.testing.assert_array_equal(run.model.support, np.sort(peer.support_))
    np.testing.assert_allclose(run.parameters["alpha"][:, peer.support_], np.abs(peer.dual_coef_), atol=2e-3)
    np.testing.assert_array_equal(run.model.classify(inputs), peer.predict(inputs))


@pytest.mark.parametrize("kernel", ["linear", "polynomial", "gaussian"])
@pytest.mark.parametrize("name", ["moons", "wine", "breast-cancer"])
def test_decisions_support_vectors_and_multipliers_agree_with_svc(name, kernel):
    assert_agrees_with_svc(name, kernel=kernel, C=1)


@pytest.mark.slow
@pytest.mark.parametrize("kernel", ["linear", "polynomial", "gaussian"])
def test_ten_classes_agree_with_svc(kernel):
    assert_agrees_with_svc("digits", kernel=kernel)


@pytest.mark.slow
@pytest.mark.parametrize("name", kinds()["svm"].datasets)
def test_each_offered_set_converges_with_each_kernel_and_is_learnt_by_default(name):
    for kernel in ("linear", "polynomial"):
        assert internal.train("svm", name, kernel=kernel).stopped == "converged"
    for seed in range(3):
        run = internal.train("svm", name, seed=seed)
        assert run.stopped == "converged"
        assert run.metrics["train_accuracy"] >= 0.97
        assert run.metrics.get("test_accuracy", 1) >= 0.9


def test_each_pair_raises_the_dual_and_keeps_the_constraints():
    run = Run(Experiment("svm", {"name": "watermelon-3.0a"}, {"C": 2}))
    rows, last = run.data.train, 0
    y, gram = 2 * rows.labels - 1, np.exp(-0.5 * np.square(rows.inputs[:, None] - rows.inputs).sum(-1))
    while not run.stopped:
        run.advance(run.step + 1)
        alpha = run.parameters["alpha"][0]
        dual = alpha.sum() - (alpha * y) @ gram @ (alpha * y) / 2
        assert last < dual == pytest.approx(run.metrics["dual"])
        assert dual <= run.metrics["primal"]
        assert 0 <= alpha.min() <= alpha.max() <= 2
        assert alpha @ y == pytest.approx(0, abs=1e-12)
        last = dual
    assert run.metrics["primal"] == pytest.approx(dual, rel=1e-3)
    assert run.metrics["train_loss"] == pytest.approx(hinge_loss(y, run.model.predict(rows.inputs)[:, 0]))


def test_equal_rows_with_opposite_labels_both_go_to_the_limit():
    run = Run(Experiment("svm").with_settings(TWINS)).train()
    assert run.stopped == "converged"
    assert run.parameters["alpha"][0, :2].tolist() == [10, 10]


def test_rows_far_from_the_origin_give_the_same_machine():
    rows = internal.train("svm", epochs=0).data.train
    near, far = (
        internal.train("svm", (rows.inputs + by, rows.labels == 1), scale="none", gamma=1, tolerance=1e-6)
        for by in (0, 1e7)
    )
    np.testing.assert_allclose(far.model.predict(rows.inputs + 1e7), near.model.predict(rows.inputs), atol=1e-4)


def test_the_drawn_margins_lie_where_f_is_one():
    run = internal.train("svm", "two-blobs")
    line, margins = [m for m in look(run).panels()["surface"].draw().marks if getattr(m, "join", "") == "pairs"]
    for mark, level in ((line, 0), (margins, 1)):
        assert len(mark.xy) == 2 + 2 * level
        np.testing.assert_allclose(np.abs(run.model.predict(run.data.scaling.apply(mark.xy))), level, atol=1e-9)


def test_a_contour_of_a_bowl_is_as_long_as_its_circle():
    ends = contours(np.hypot(*np.ogrid[-20:21, -25:26]), np.arange(51), np.arange(41), [10.3])
    assert np.hypot(*(ends[::2] - ends[1::2]).T).sum() == pytest.approx(2 * np.pi * 10.3, rel=2e-3)
    np.testing.assert_allclose(np.hypot(*(ends - (25, 20)).T), 10.3, atol=0.02)


@pytest.mark.parametrize("kernel", ["linear", "polynomial", "gaussian"])
@pytest.mark.parametrize(
    "pick", [Pick("unit", (1,)), Pick("centres", (0, 2)), Pick("output", (0,)), Pick("input", (1,))]
)
def test_a_click_on_the_network_gives_its_arithmetic(kernel, pick):
    run = internal.train("svm", "iris", kernel=kernel)
    presenter = look(run, picks=(pick, Pick("point", (7,))), inspecting=True, options={"machine": 1})
    for formula in presenter.explain().formulas:
        assert formula.expression.evaluate() == pytest.approx(formula.value)
        assert_line_holds(latex(formula.line(4).in_numbers))
    network = presenter.network()
    drawn = network.groups[1].value.values @ network.links[1].weights.values + network.groups[2].notes[0].values
    assert drawn[0] == pytest.approx(run.model.decisions(run.data.train.inputs[[7]])[0, 1])


def test_multipliers_cannot_be_set_by_hand():
    run = internal.train("svm", "xor")
    alpha = run.parameters["alpha"]
    with pytest.raises(UserError, match="by hand"):
        run.apply(Assign("alpha", (0, 0), 5.0))
    np.testing.assert_array_equal(run.parameters["alpha"], alpha)


def test_sizes_past_the_limits_are_refused():
    rows = np.random.default_rng(0).random((50_001, 2))
    with pytest.raises(UserError, match="50,000"):
        internal.train("svm", (rows, rows[:, 0] > 0.5), test_fraction=0)
    with pytest.raises(UserError, match="classes"):
        internal.train("svm", (rows[:62], [f"c{k % 31}" for k in range(62)]), test_fraction=0)
    with pytest.raises(UserError, match="too large"):
        internal.train(
            "svm", (rows[:9] * 1e9, rows[:9, 0] > 0.5), kernel="polynomial", degree=10, gamma=1, scale="none"
        )
    with pytest.raises(UserError, match="two classes"):
        Run(Experiment("svm", {"inputs": [[0], [1]], "targets": [1, 1]}))


@pytest.mark.slow
def test_a_large_table_needs_a_small_share_of_its_kernel_matrix():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(20_000, 2))
    tracemalloc.start()
    run = internal.train("svm", (rows, rows.prod(1) + rng.normal(0, 0.1, len(rows)) > 0), test_fraction=0, C=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert run.stopped == "converged"
    assert peak < 400e6  # the matrix would take 3,200 MB


def test_many_training_rows_are_answered_from_their_residuals_as_from_the_kernel():
    rows = np.random.default_rng(0).normal(size=(700, 3))
    run = internal.train("svm", (rows, rows.prod(1) > 0), test_fraction=0, epochs=150)
    inputs = run.data.train.inputs
    np.testing.assert_allclose(run.model.predict(inputs), run.model.predict(inputs.copy()), atol=1e-9)


def test_the_answers_for_the_test_rows_follow_training():
    rows = np.random.default_rng(0).normal(size=(90, 3))
    run = internal.train("svm", (rows, [f"c{k}" for k in rows.argmax(1)]), epochs=5)
    inputs = run.data.test.inputs
    early = run.model.decision_function(inputs)
    late = run.train(1000).model.decision_function(inputs)
    assert not np.allclose(early, late)
    np.testing.assert_array_equal(late, run.model.decision_function(inputs.copy()))
