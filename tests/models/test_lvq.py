import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier

from nnviz.core.errors import UserError
from nnviz.core.figures import Field, Path, Points
from nnviz.core.presenter import View
from nnviz.course.lessons import course
from nnviz.engine.experiment import Experiment, kinds
from nnviz.engine.run import Run
from nnviz.maths.voronoi import borders
from nnviz.session.cursor import Cursor
from nnviz.session.frame import frame_of
from tests import internal

CASES = {
    "repelling": {"data.name": "iris", "start": "random", "halved_after": 0, "steps": (0, 1, 2)},
    "images": {"data.name": "digits", "per_class": 1, "steps": (2,)},
}
BOOK = course()["lvq"].pages[0].experiment


def cells(run):
    return frame_of(Cursor(run), View(panels=("cells",))).panels["cells"]


def test_the_books_step_gives_its_distances_and_moves_prototype_five_alone():
    run = Run(BOOK)
    before = run.parameters["weights"]
    assert run.model.labels.tolist() == [0, 1, 1, 0, 0]
    shown = Cursor(run).presenter(View(), 1).network().groups[1].value.values
    np.testing.assert_allclose(shown, [0.282676, 0.505606, 0.433853, 0.260192, 0.031765], atol=1e-6)
    run.advance(1)
    np.testing.assert_allclose(run.parameters["weights"], [*before[:4], (0.7222, 0.4465)])


def test_a_mismatched_label_pushes_the_books_prototype_away():
    run = Run(BOOK)
    run.model.labels[4] = 1
    assert [phase.name for phase in run.model.step(0)] == ["sample", "compete", "compare", "repel"]
    np.testing.assert_allclose(run.model.weights[4], (0.7278, 0.4435))


def test_training_equals_a_plain_loop():
    run = Run(Experiment("lvq", {"name": "iris", "shuffle": False}, {"start": "random", "epochs": 2}))
    weights, rows = run.parameters["weights"], run.data.train
    for t, (x, label) in enumerate(2 * list(zip(rows.inputs, rows.labels, strict=True))):
        c = cdist([x], weights).argmin()
        weights[c] += (1 if run.model.labels[c] == label else -1) * 0.1 / (1 + t / 500) * (x - weights[c])
    np.testing.assert_allclose(run.train().parameters["weights"], weights)


def test_answers_are_those_of_one_nearest_neighbour_among_the_prototypes():
    run = internal.train("lvq", "wine", epochs=3)
    peer = KNeighborsClassifier(1).fit(run.model.weights, run.model.labels)
    np.testing.assert_array_equal(run.model.classify(run.data.test.inputs), peer.predict(run.data.test.inputs))


def test_a_users_labels_come_back_even_from_a_class_of_one_row():
    data = {"inputs": [0, 1, 2, 10], "targets": ["low", "low", "low", "high"]}
    run = Run(Experiment("lvq", data, {"per_class": 2, "epochs": 3})).train()
    assert run.predict([[0.5], [9]]).tolist() == ["low", "high"]
    assert cells(run).marks


@pytest.mark.parametrize(
    ("data", "settings", "complaint"),
    [
        ({"inputs": [0, 1], "targets": [1, 1]}, {}, "two classes"),
        ({"name": "sine"}, {}, "learns classes"),
        ({"name": "watermelon-3.0a"}, {"start_rows": [1, 18]}, "Row 18"),
    ],
)
def test_unsuitable_input_is_refused_with_the_reason(data, settings, complaint):
    with pytest.raises(UserError, match=complaint):
        Run(Experiment("lvq", data, settings))


def test_drawn_cells_are_the_models_own_answers_and_borders_are_equidistant():
    run = internal.train("lvq", "moons", epochs=1)
    plot, scaled = cells(run), run.data.scaling.apply
    field, lines = (next(mark for mark in plot.marks if isinstance(mark, kind)) for kind in (Field, Path))
    x, y = (low + (high - low) * (np.arange(72) + 0.5) / 72 for low, high in (plot.x.span, plot.y.span))
    grid = np.stack(np.meshgrid(x, y), -1).reshape(-1, 2)
    np.testing.assert_array_equal(field.classes.ravel(), run.model.classify(scaled(grid)))
    distances = np.sort(cdist(scaled(lines.xy), run.model.weights))
    assert len(distances) >= 2 * 11
    np.testing.assert_allclose(distances[:, 0], distances[:, 1])


@pytest.mark.parametrize(
    ("sites", "length"),
    [
        ([[0.5, 0.5]], 0),
        ([[0.2, 0.5], [0.2, 0.5], [0.8, 0.5]], 1),
        ([[0.1, 0.5], [0.5, 0.5], [0.9, 0.5]], 2),
        ([[0.25, 0.25], [0.25, 0.75], [0.75, 0.25], [0.75, 0.75]], 2),
        ([[0, 0], [1, 1]], 2**0.5),
    ],
)
def test_borders_have_the_right_total_length(sites, length):
    sites = np.array(sites, dtype=float)
    ends = borders(-2 * sites, (sites**2).sum(1))
    assert np.linalg.norm(ends[::2] - ends[1::2], axis=1).sum() == pytest.approx(length)


def test_a_dragged_prototype_stays_there_through_rewinding_and_saving(tmp_path):
    run = internal.train("lvq", "moons", epochs=1)
    handle = next(mark for mark in cells(run).marks if isinstance(mark, Points) and mark.on_drag)
    run.apply(handle.on_drag(2, 0.3, -0.4))
    step = run.step
    run.seek(3)
    run.save(tmp_path / "run.nnviz")
    reopened = internal.load(tmp_path / "run.nnviz")
    reopened.seek(step)
    np.testing.assert_allclose(run.data.scaling.undo(reopened.parameters["weights"][2]), (0.3, -0.4))


@pytest.mark.slow
@pytest.mark.parametrize("data", kinds()["lvq"].datasets)
def test_each_offered_set_is_learnt(data):
    metrics = internal.train("lvq", data).metrics
    assert metrics.get("test_accuracy", metrics["train_accuracy"]) >= 0.85
