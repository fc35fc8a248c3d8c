import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, Ridge

from nnviz.core.figures import Annotation, Field, Path, Points
from nnviz.core.presenter import View
from nnviz.course.lessons import course
from nnviz.engine.experiment import kinds
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor
from tests import internal

CASES = {
    "newton": {"optimiser": "newton", "steps": (0,)},
    "batch": {"data.name": "watermelon-3.0a", "batch_size": "all"},
    "classes": {"data.name": "blobs", "batch_size": 8, "optimiser": "momentum"},
}
WIENER = [0.863151, 4.352086, -1.444805]
BATCH = {"batch_size": "all", "reduction": "mean"}


def melons(**settings):
    return internal.train("lms", "watermelon-3.0a", scale="none", shuffle=False, **settings)


def panel(run, key):
    return Cursor(run).presenter(View("duda"), None).panels()[key].draw()


def test_batch_descent_reaches_the_wiener_solution():
    run = melons(**BATCH, learning_rate=1, epochs=2000)
    assert run.model.weights == pytest.approx(WIENER, abs=1e-6)
    assert run.measured == pytest.approx({"train_loss": 0.346554, "train_accuracy": 12 / 17}, abs=1e-6)
    assert [row[1:] for row in panel(run, "solution").rows] == [[w, w] for w in ("0.8632", "4.3521", "−1.4448")]


def test_one_online_pass_from_zero():
    assert melons(learning_rate=0.1, epochs=1).model.weights == pytest.approx(
        [-0.141996, 0.011278, -0.433674], abs=1e-6
    )


@pytest.mark.parametrize(("reduction", "rows"), [("mean", 1), ("sum", 17)])
def test_batch_descent_diverges_just_above_the_stated_rate(reduction, rows):
    below, above = (
        melons(batch_size="all", reduction=reduction, learning_rate=r / rows, epochs=20_000) for r in (1.49, 1.51)
    )
    assert below.model.batch_limit() * rows == pytest.approx(1.497232, abs=1e-6)
    assert below.model.weights == pytest.approx(WIENER, abs=1e-6)
    assert above.stopped == "diverged"
    assert f"is above {1.497232 / rows:.4g}" in above.why_stopped
    assert [len(panel(run, "stability").marks[1].x) for run in (below, above)] == [0, 1]


def test_an_online_update_multiplies_its_rows_miss_by_the_factor_shown():
    run = internal.train("lms", ([[3.0], [1.0]], [2.5, 1.5]), scale="none", shuffle=False, learning_rate=0.15, epochs=0)
    factor = panel(run, "stability").marks[0].heights[0]
    run.advance(1, rules=False)
    assert 2.5 - run.predict([[3.0]])[0] == pytest.approx(factor * 2.5)


def test_a_users_table_gets_scikit_learns_least_squares_and_ridge_fits():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(40, 3))
    y = x @ [2, -1, 0.5] + 3 + rng.normal(size=40)
    plain = internal.train("lms", (x * [1e4, 1, 0.01], y), **BATCH)
    assert plain.predict(x * [1e4, 1, 0.01]) == pytest.approx(LinearRegression().fit(x, y).predict(x))
    decayed = internal.train("lms", (x, y), **BATCH, scale="none", weight_decay=0.5)
    assert decayed.predict(x) == pytest.approx(Ridge(0.5 * 40).fit(x, y).predict(x))


def test_the_path_runs_from_zero_to_the_star_at_the_bottom_of_the_bowl():
    plot = panel(internal.train("lms", "line", **BATCH, epochs=100), "landscape")
    field, _, star, path, *_ = plot.marks
    assert (type(field), type(star), type(path)) == (Field, Points, Path)
    assert path.xy[0].tolist() == [0, 0]
    assert path.xy[-1] == pytest.approx(star.xy[0])
    lowest = np.unravel_index(field.values.argmin(), field.values.shape)[::-1]
    for axis, cell, value in zip((plot.x, plot.y), lowest, star.xy[0], strict=True):
        assert (value - axis.span[0]) / np.ptp(axis.span) * len(field.values) == pytest.approx(cell + 0.5, abs=0.51)


@pytest.mark.slow
@pytest.mark.parametrize("batch_size", [1, "all"])
@pytest.mark.parametrize("data", kinds()["lms"].datasets)
def test_the_defaults_come_close_to_least_squares_on_each_offered_set(data, batch_size):
    for seed in range(3):
        model = internal.train("lms", data, seed=seed, batch_size=batch_size).model
        reached = model.error()
        model.weights[...] = model.solve(*model.design()).ravel()
        assert reached < 1.25 * model.error()


@pytest.mark.parametrize(("notation", "subtracts"), [("zhou", True), ("duda", False)])
def test_the_output_s_sentence_names_a_threshold_only_where_its_formula_subtracts_one(notation, subtracts):
    presenter = Cursor(melons(epochs=1)).presenter(View(notation), None)
    assert ("net input less its threshold" in presenter.say_forward(1, 0)) == subtracts
    net, output = presenter.formulas.forward(1, 0, None)
    assert (net.value != pytest.approx(output.value)) == subtracts


def valley(steps, **settings):
    run = Run(course()["optimisers"].pages[0].experiment.with_settings(settings))
    run.advance(steps)
    return panel(run, "landscape")


def test_a_diverging_path_leaves_the_picture():
    plot = valley(200, learning_rate=0.18)
    assert np.abs([plot.x.span, plot.y.span]).max() <= 10
    assert [mark.text for mark in plot.marks if isinstance(mark, Annotation)] == ["The path has left the picture"]


def test_each_leg_of_adagrads_step_is_its_own_rate_times_its_gradient():
    marks = valley(1, optimiser="adagrad", learning_rate=1).marks
    assert [mark.text for mark in marks if isinstance(mark, Annotation)] == ["0.08726 × 11.46", "0.2857 × 3.5"]
