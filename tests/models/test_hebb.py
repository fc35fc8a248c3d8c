import numpy as np
import pytest

from nnviz.core.edits import Act
from nnviz.core.errors import UserError
from nnviz.core.presenter import View
from nnviz.engine.experiment import Experiment, kinds
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor
from nnviz.session.frame import frame_of
from tests import internal

CASES = {
    "targets": {"data.name": "iris", "response": "target", "steps": (1,)},
    "target": {
        "data.inputs": [[3, 3], [4, 3], [1, 1]],
        "data.targets": [1, 1, -1],
        "response": "target",
        "decay": 0.1,
        "steps": (2,),
    },
    "sign": {
        "data.inputs": [[3, 3], [4, 3], [1, 1]],
        "data.targets": [1, 1, -1],
        "response": "sign",
        "start": "zero",
        "bias": True,
        "steps": (0, 1),
    },
    "smooth": {
        "data.inputs": [[3, 3], [4, 3], [1, 1]],
        "data.targets": [1, 1, -1],
        "response": "bipolar-sigmoid",
        "slope": 2,
        "steps": (1,),
    },
    "paired": {"steps": (12, 25, 70)},
    "linear": {"data.name": "iris"},
    "images": {"data.name": "capitals", "decay": 0.1, "steps": (2,)},
}


def dog(**settings):
    return Run(Experiment("hebb", settings=settings))


def press(run, label):
    buttons = frame_of(Cursor(run), View()).network.buttons
    run.apply(next(button.edit for button in buttons if button.label == label))


def bell_works(run):
    return run.predict([[1, 0]]).tolist() == [1]


def test_the_bell_comes_to_work_alone_and_fades_in_the_rest():
    trials = dog().train().model.trials[:40]
    bell_alone = (trials[:, :2] == (1, 0)).all(1)
    assert trials[bell_alone, 2].tolist() == [0, 0, 0, 1, 1, 1, 0, 0]
    assert (trials[:, 4] == 1).all()


def test_six_pairings_by_hand_form_the_link_as_the_geometric_series_says():
    run = dog()
    press(run, "together")
    for pairings in range(1, 8):
        run.advance(pairings)
        assert run.model.weights[0, 0] == pytest.approx(2 * (1 - 0.95**pairings))
        assert bell_works(run) == (pairings >= 6)
    press(run, "bell")
    run.advance(40)
    formed = run.model.weights[0, 0]
    assert formed > 1.5
    press(run, "rest")
    run.advance(70, rules=False)
    assert run.model.weights[0, 0] == pytest.approx(formed * 0.95**30)
    assert not bell_works(run)


def test_clicking_an_input_switches_it_and_survives_rewinding_and_saving(tmp_path):
    run = dog()
    run.apply(frame_of(Cursor(run), View()).network.groups[0].on_press(1))
    run.advance(2)
    press(run, "follow the table")
    run.advance(3)
    run.seek(0)
    run.save(tmp_path / "run.nnviz")
    reopened = internal.load(tmp_path / "run.nnviz")
    reopened.seek(3)
    assert reopened.model.trials[:3, :2].tolist() == [[1, 1], [1, 1], [1, 0]]


def test_the_trials_panel_shows_the_latest_sixty_in_order():
    run = dog().train(3)
    curve = frame_of(Cursor(run), View(panels=("trials",))).panels["trials"].figures[1][1].marks[0].xy
    assert curve[:, 0].tolist() == list(range(61, 121))
    np.testing.assert_allclose(curve[:, 1], run.curves["weight_length"][61:, 1])


def test_a_linear_unit_equals_the_product_of_its_update_matrices():
    run = Run(Experiment("hebb", {"name": "iris", "shuffle": False}, {"learning_rate": 0.01, "decay": 0.02}))
    weights = run.parameters["weights"][0]
    for x in run.data.train.inputs:
        weights = (0.98 * np.eye(4) + 0.01 * np.outer(x, x)) @ weights
    np.testing.assert_allclose(run.train(1).model.weights[0], weights)


def test_unbounded_growth_stops_at_a_finite_state_and_names_its_cause():
    run = internal.train("hebb", "cloud", epochs=1000)
    assert run.stopped == "diverged"
    assert "no limit" in run.why_stopped
    assert frame_of(Cursor(run), View(panels=("direction",))).panels["direction"].marks


def test_bad_input_is_refused():
    with pytest.raises(UserError, match="no input 3"):
        dog(innate=3)
    with pytest.raises(UserError, match="2 numbers"):
        dog().apply(Act("hold", ["bell", 1]))


@pytest.mark.parametrize("data", kinds()["hebb"].datasets[1:])
def test_a_linear_unit_grows_along_the_first_axis_of_each_offered_set(data):
    run = internal.train("hebb", data)
    weights, first = run.model.weights[0], np.linalg.svd(run.data.train.inputs, full_matrices=False)[2][0]
    lengths = run.curves["weight_length"][:, 1]
    assert run.stopped == "epochs"
    assert lengths[-1] > 5 * lengths[0]
    assert abs(weights @ first) / lengths[-1] > 0.95
