import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nnviz.core.edits import Assign, Retune
from nnviz.core.errors import UserError
from nnviz.core.picks import Pick
from nnviz.core.presenter import View
from nnviz.engine.checkpoints import Checkpoints
from nnviz.engine.experiment import Experiment
from nnviz.engine.history import next_point
from nnviz.engine.run import Run, lasting
from nnviz.engine.stepper import Checkpoint
from nnviz.session.cursor import Cursor
from nnviz.session.frame import Detail, frame_of
from tests import internal

MELONS = Experiment("mlp", settings={"hidden": [3]})
LINE = Experiment("mlp", {"inputs": [[0], [1], [2]], "targets": [[0], [1], [2]]}, {"learning_rate": 2, "epochs": 5000})


def trained(experiment, steps):
    run = Run(experiment)
    run.advance(steps, rules=False)
    return run


@settings(max_examples=15)
@given(
    st.lists(st.tuples(st.sampled_from(["forward", "back"]), st.sampled_from(["phase", "step", "epoch"])), max_size=25)
)
def test_any_walk_leaves_the_weights_of_a_straight_run(moves):
    cursor = Cursor(Run(MELONS))
    for direction, stride in moves:
        getattr(cursor, direction)(stride)
    np.testing.assert_equal(cursor.run.parameters, trained(MELONS, cursor.run.step).parameters)


def test_stepping_back_retraces_stepping_forward():
    cursor, visited = Cursor(Run(MELONS)), []
    for _ in range(20):
        visited.append((cursor.step, cursor.index))
        cursor.forward("phase")
    assert visited == [divmod(k, 7) for k in range(20)]
    for place in reversed(visited):
        cursor.back("phase")
        assert (cursor.step, cursor.index) == place


def test_a_change_of_rate_is_replayed_at_its_own_step():
    run = trained(MELONS, 40)
    run.apply(Retune({"learning_rate": 2}))
    run.advance(90)
    end = run.parameters
    run.timeline.checkpoints.kept[1:] = []
    run.seek(10)
    assert run.settings["learning_rate"] == 0.5
    run.advance(90)
    assert run.settings["learning_rate"] == 2
    np.testing.assert_equal(run.parameters, end)
    assert not np.array_equal(end["bias_1"], trained(MELONS, 90).parameters["bias_1"])


def test_an_edit_in_the_past_forks_the_run_and_keeps_the_old_curve():
    run = Run(MELONS).train(20)
    old = run.curves["train_loss"]
    run.seek(5 * 17)
    run.apply(Assign("weights_2", (0, 0), 3.0))
    assert (run.timeline.reached, run.parameters["weights_2"][0, 0]) == (85, 3.0)
    np.testing.assert_equal(run.timeline.former["train_loss"] / (17, 1), old)
    assert run.curves["train_loss"][-1].tolist() == [5, run.metrics["train_loss"]]


def test_a_refused_edit_changes_nothing():
    run = trained(MELONS, 9)
    for change in (Assign("bias_1", (), [1, 2]), Retune({"frozen": ["bias_9"]}), Retune({"hidden": [9]})):
        with pytest.raises(UserError):
            run.apply(change)
    run.advance(20)
    np.testing.assert_equal(run.parameters, trained(MELONS, 20).parameters)


def test_the_target_error_stops_the_first_epoch_that_meets_it():
    errors = Run(MELONS).train(120).curves["train_loss"]
    run = Run(MELONS.with_settings({"target_error": 0.05})).train()
    assert (run.stopped, run.epochs) == ("target_error", errors[errors[:, 1] < 0.05][0, 0])


def test_where_a_run_diverges_does_not_depend_on_how_it_was_paced():
    whole, sliced, stepped = Run(LINE).train(), Run(LINE), Cursor(Run(LINE))
    while not sliced.stopped:
        sliced.advance(time_left=lasting(0))
    while not stepped.run.stopped:
        stepped.forward("phase")
        assert all(np.isfinite(value) for value in frame_of(stepped, View(), Detail.PANELS).scores.metrics.values())
    assert whole.stopped == sliced.stopped == stepped.run.stopped == "diverged"
    assert whole.step == sliced.step == stepped.run.step
    assert frame_of(stepped, View(panels=("",))).ending.sentence == whole.why_stopped


def test_a_diverged_run_goes_on_once_rewound_and_slowed():
    run = Run(LINE).train()
    run.seek(0)
    run.apply(Retune({"learning_rate": 0.02}))
    assert run.train(300).stopped == "epochs"
    assert run.metrics["train_loss"] < 0.01


def test_checkpoints_keep_to_their_budget_and_cover_the_run():
    def at(step):
        return Checkpoint(step, {"w": np.zeros(1000)}, {})

    kept = Checkpoints([at(0)], budget=200 * at(0).size)
    for step in range(1, 20_001):
        kept.add(at(step))
    gaps = np.diff([checkpoint.step for checkpoint in kept.kept])
    assert len(kept.kept) <= 200
    assert kept.kept[0].step == 0
    assert gaps.max() < 20_000 / 50
    assert gaps[-3:].tolist() == [1, 1, 1]


def test_a_curve_has_few_points_however_long_the_run():
    step, count = 0, 0
    while step < 10**9:
        step, count = next_point(step, 1), count + 1
    assert count < 2000


def test_a_click_is_explained_by_the_phase_that_computes_it_without_moving():
    cursor = Cursor(Run(MELONS))
    frame = frame_of(cursor, View(picks=(Pick("unit_1", (2,)),), inspecting=True))
    assert (frame.position.phase, frame.walkthrough.phase, cursor.run.step) == (0, 1, 0)
    assert "Hidden unit 3" in frame.walkthrough.sentence


def test_prediction_uses_the_training_scale_and_the_users_units():
    x = np.array([[0.0], [10], [20], [30]])
    run = internal.train("mlp", (x, 1000.5 + 7 * x[:, 0]), hidden=[], epochs=500)
    assert [run.predict([row])[0] for row in x] == pytest.approx(run.predict(x).tolist(), abs=1e-9)
    assert run.predict(x) == pytest.approx([1000.5, 1070.5, 1140.5, 1210.5])
