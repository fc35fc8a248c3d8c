from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import linprog, nnls
from sklearn.linear_model import Perceptron

from nnviz.core.edits import Assign, Retune
from nnviz.core.errors import UserError
from nnviz.core.figures import Vector
from nnviz.core.presenter import View
from nnviz.course.lessons import course
from nnviz.engine.experiment import Experiment, kinds
from nnviz.engine.run import Run
from nnviz.maths.margins import signed_rows, widest_margin
from nnviz.session.cursor import Cursor
from tests import internal
from tests.models.looking import assert_survives_rewinding_and_saving, draggable, look

TIED = {"data.inputs": [[1, 0], [0, 1], [1, 1], [2, 1]], "data.targets": ["a", "b", "c", "a"], "start": "zero"}
CASES = {
    "difference": {
        "data.inputs": [[3, 3], [4, 3], [1, 1]],
        "data.targets": [1, 1, -1],
        "error": "difference",
        "at_zero": "silent",
        "steps": (0, 2),
    },
    "dead-zone": {"data.name": "and", "dead_zone": 0.2, "start": "zero", "steps": (0, 9)},
    "dual": {"data.inputs": [[3, 3], [4, 3], [1, 1]], "data.targets": [1, 1, -1], "form": "dual", "steps": (1, 2)},
    "codes": {
        "data.inputs": [[1, 1], [2, -1], [-1, 2]],
        "data.targets": [[0, 0], [0, 1], [1, 1]],
        "at_zero": "silent",
        "steps": (1,),
    },
    "ties": {"data.name": "and", "start": "zero", "steps": (0, 3, 11, 14)},
    "signs": {"data.name": "xor", "outputs": "plus-minus", "start": "zero", "pocket": True, "steps": (0, 1, 6)},
    "classes": {"data.name": "iris", "outputs": "plus-minus", "frozen": ["bias_1"], "steps": (0, 1, 2)},
    "tied-classes": TIED | {"steps": (0, 2, 6, 9)},
    "one-input": {"data.name": "not"},
    "images": {"data.name": "digits", "steps": (1,)},
}


def li_hang(targets):
    return Run(Experiment("perceptron", {"inputs": [[3, 3], [4, 3], [1, 1]], "targets": targets}, {"learning_rate": 1}))


def corrections(run, steps):
    """The row from 1, and the weights and bias, at each mistake."""
    found = []
    for step in range(steps):
        run.advance(step + 1, rules=False)
        if run.model.counter.mistakes > len(found):
            found.append((step % len(run.data.train) + 1, tuple(run.model.weights[:, 0])))
    return found


def test_li_hangs_example_makes_his_seven_updates():
    rows, weights = zip(*corrections(li_hang([1, 1, -1]), 30), strict=True)
    assert rows == (1, 3, 3, 3, 1, 3, 3)
    assert weights == ((3, 3, 1), (2, 2, 0), (1, 1, -1), (0, 0, -2), (3, 3, -1), (2, 2, -2), (1, 1, -3))


def test_the_zero_one_rule_reaches_the_same_point_by_another_path():
    rows, weights = zip(*corrections(li_hang([1, 1, 0]), 30), strict=True)
    assert (rows, weights[-1]) == ((3, 1, 3, 3, 1, 3, 3), (1, 1, -3))
    assert li_hang([1, 1, 0]).train().stopped == "converged"


def test_the_lessons_first_page_ends_where_it_says():
    assert Run(course()["perceptron"].pages[0].experiment).train().model.weights[:, 0].tolist() == [1, 0, -1]


def test_the_bound_of_li_hangs_example_is_117():
    # The widest margin has w = (½, ½, −2) with ‖w‖² = 4.5, and R² = 4² + 3² + 1.
    metrics = li_hang([1, 1, -1]).train().metrics
    assert (metrics["mistakes"], metrics["bound"]) == (7, 117)


@pytest.mark.parametrize("gate", ["and", "or", "xor"])
def test_tenths_add_up_as_they_do_on_paper(gate):
    run = Run(Experiment("perceptron", {"name": gate}, {"start": "zero", "learning_rate": 0.1}))
    weights = np.array([Fraction(0)] * 3)
    for step in range(60):
        x, y = np.array([*map(int, run.data.train.inputs[step % 4]), 1]), int(run.data.train.labels[step % 4])
        weights += Fraction(1, 10) * (y - (weights @ x >= 0)) * x
        run.advance(step + 1, rules=False)
        np.testing.assert_allclose(run.model.weights[:, 0], weights.astype(float), rtol=1e-12)


def test_the_weights_equal_scikit_learns():
    settings = {"outputs": "plus-minus", "start": "zero", "shuffle": False, "pocket": False, "epochs": 3}
    run = internal.train("perceptron", "breast-cancer", **settings)
    peer = Perceptron(eta0=0.1, max_iter=3, tol=None, shuffle=False).fit(run.data.train.inputs, run.data.train.labels)
    np.testing.assert_allclose(run.model.weights[:, 0], [*peer.coef_[0], *peer.intercept_], atol=1e-10)


def test_several_classes_learn_as_one_unit_does_on_keslers_points():
    run = Run(Experiment("perceptron", {"name": "wine", "shuffle": False}))
    weights, model = run.model.weights.copy(), run.model
    for x, label in zip(model.inputs, run.data.train.labels, strict=True):
        points = signed_rows(x[None], label[None], 3)
        if (leads := points @ weights.ravel()).min() < 0:
            weights += 0.1 * points[leads.argmin()].reshape(weights.shape)
    np.testing.assert_allclose(run.train(1).model.weights, weights, atol=1e-12)


@pytest.mark.parametrize("name", ["and", "xor", "two-blobs", "moons", "blobs", "wine", "watermelon-3.0"])
def test_the_margin_agrees_with_scipy(name):
    model = Run(Experiment("perceptron", {"name": name})).model
    points = signed_rows(model.inputs, model.data.train.labels, model.sizes[1])
    count, width = points.shape
    if linprog(np.zeros(width), -points, -np.ones(count), bounds=(None, None)).status:
        assert widest_margin(points).width == 0
        return
    # The shortest w with every w · z ≥ 1, by Lawson and Hanson's least-distance programming.
    matrix, wanted = np.vstack([points.T, np.ones(count)]), np.eye(width + 1)[-1]
    residual = matrix @ nnls(matrix, wanted)[0] - wanted
    assert widest_margin(points).width == pytest.approx(abs(residual[-1]) / np.linalg.norm(residual[:-1]), rel=1e-7)


@pytest.mark.parametrize("name", ["and", "two-blobs", "blobs"])
@pytest.mark.parametrize("outputs", ["zero-one", "plus-minus"])
def test_it_converges_within_the_bound_that_it_began_with(name, outputs):
    for seed, rate in enumerate((0.01, 0.1, 1)):
        run = internal.train("perceptron", name, outputs=outputs, seed=seed, learning_rate=rate)
        assert (run.stopped, run.metrics["train_accuracy"]) == ("converged", 1)
        assert run.metrics["mistakes"] <= run.metrics["bound"] == run.curves["bound"][0, 1]


def test_a_bad_start_breaks_the_zero_start_bound_but_not_its_own():
    run = internal.train("perceptron", "or", parameters={"weights_1": [[-9], [-9]], "bias_1": [9]})
    margin = run.model.margin
    assert (margin.radius / margin.width) ** 2 < run.metrics["mistakes"] <= run.metrics["bound"]


@pytest.mark.parametrize("change", [Assign("bias_1", (0,), 20.0), Retune({"learning_rate": 0.002})])
def test_the_bound_starts_afresh_after_a_change_by_hand(change):
    run = internal.train("perceptron", "and", epochs=2)
    old = run.metrics["bound"]
    run.apply(change)
    new = run.metrics["bound"]
    assert old < run.train(5000).metrics["mistakes"] <= run.metrics["bound"] == new


def test_xor_swings_for_ever_and_has_no_bound():
    run = internal.train("perceptron", "xor", start="zero")
    assert run.stopped == "epochs"
    assert "bound" not in run.metrics
    assert np.ptp(run.curves["train_accuracy"][-30:, 1]) > 0
    assert "No line" in look(run).panels()["bound"].draw().note


def test_the_pocket_holds_the_best_weights_met():
    start = {"weights_1": [[1], [-1]], "bias_1": [0]}
    plain, pocket = (
        Run(Experiment("perceptron", {"name": "watermelon-3.0a"}, {"pocket": on}, parameters=start))
        for on in (False, True)
    )
    plain.train(7), pocket.train(7)
    met = plain.curves["train_accuracy"][:, 1]
    np.testing.assert_array_equal(pocket.curves["train_accuracy"][:, 1], np.maximum.accumulate(met))
    assert met.min() < met.max()
    rows, kept = pocket.data.train, pocket.parameters
    assert np.mean((rows.inputs @ kept["pocket_weights"][:, 0] + kept["pocket_bias"] >= 0) == rows.labels) == met.max()


def test_a_frozen_bias_stays_and_voids_the_bound():
    run = internal.train("perceptron", "and", start="zero", frozen=["bias_1"], epochs=5)
    assert run.parameters["bias_1"] == [0]
    assert run.metrics["mistakes"] > 0
    assert "bound" not in run.metrics


def test_new_starts_end_on_different_lines_which_stay_in_view(tmp_path):
    run = internal.train("perceptron")
    for _ in range(3):
        run.apply(look(run).network().buttons[0].edit)
        assert run.train().stopped == "converged"
        assert run.metrics["mistakes"] <= run.metrics["bound"]
    (earlier,) = [m for m in look(run).panels()["surface"].draw().marks if m.name == "earlier results"]
    assert len(np.unique(earlier.xy, axis=0)) == 6
    run.advance(run.step + 3, rules=False)
    assert_survives_rewinding_and_saving(run, tmp_path)


def test_the_drawn_correction_joins_the_old_vector_to_the_new():
    run = li_hang([1, 1, -1])
    run.advance(2)
    arrows = {mark.name: mark.xy.tolist() for mark in look(run, None).panels()["vector"].draw().marks}
    assert (arrows["before"], arrows["Δw"], arrows["w"]) == ([[0, 0], [3, 3]], [[3, 3], [2, 2]], [[0, 0], [2, 2]])


def test_the_vectors_tip_can_be_dragged(tmp_path):
    run = Run(Experiment("perceptron"))
    run.apply(draggable(look(run).panels()["vector"].draw()).on_drag(0, 0.5, -2))
    assert run.parameters["weights_1"].tolist() == [[0.5], [-2]]
    run.advance(run.step + 3, rules=False)
    assert_survives_rewinding_and_saving(run, tmp_path)


def test_the_line_is_drawn_in_the_tables_own_units():
    rows = np.array([[10_000, 0.1], [30_000, 0.2], [20_000, 0.9], [45_000, 0.7]])
    run = internal.train("perceptron", (rows, ["a", "a", "b", "b"]))
    line = [mark for mark in look(run).panels()["surface"].draw().marks if getattr(mark, "join", "") == "pairs"][-1]
    nets = run.data.scaling.apply(line.xy) @ run.parameters["weights_1"] + run.parameters["bias_1"]
    np.testing.assert_allclose(nets, np.zeros((2, 1)), atol=1e-9)
    assert run.predict(rows).tolist() == ["a", "a", "b", "b"]


def test_the_pocket_refuses_too_many_rows():
    rows = np.random.default_rng(0).random((20_001, 1))
    with pytest.raises(UserError, match="20,000"):
        internal.train("perceptron", (rows, rows[:, 0] > 0.5), pocket=True, test_fraction=0)


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in kinds()["perceptron"].datasets if name != "xor"])
def test_each_offered_set_is_learnt_as_far_as_a_line_can(name):
    least = {"watermelon-3.0a": 0.8, "moons": 0.85}.get(name, 0.96)
    assert min(internal.train("perceptron", name, seed=seed).metrics["train_accuracy"] for seed in range(5)) >= least


def test_the_weight_vector_holds_still_at_a_row_that_is_right():
    run, tips = Run(course()["perceptron"].pages[0].experiment), []
    for step in (1, 2, 3):
        run.advance(step)
        marks = Cursor(run).presenter(View(), None).panels()["correction"].draw().marks
        tips += [mark.xy[1].tolist() for mark in marks if isinstance(mark, Vector) and mark.key == "w"]
    assert tips == [[-1, 1.5], [-0.5, 0.5], [-0.5, 0.5]]
