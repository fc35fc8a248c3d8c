import numpy as np
import pytest

from nnviz.core.edits import Act, Assign, Retune
from nnviz.core.errors import UserError
from nnviz.core.presenter import View
from nnviz.data import editing
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor
from nnviz.session.player import FLAT_OUT
from nnviz.session.workspace import OWN, Workspace


@pytest.fixture
def workspace():
    return Workspace("lesson", Experiment("mlp", settings={"hidden": [3]}), View())


def snapshot(workspace):
    run = workspace.run
    return run.step, run.settings, len(run.data.train), {name: v.tolist() for name, v in run.parameters.items()}


def test_undo_and_redo_cover_settings_weights_data_and_reset(workspace):
    edits = [
        lambda: workspace.edit(Retune({"learning_rate": 0.1})),
        lambda: workspace.edit(Assign("bias_1", (0,), 2.0)),
        lambda: workspace.edit(Retune({"hidden": [5]})),
        lambda: workspace.edit_rows(editing.with_row(workspace.run.prepared.table)),
        workspace.reset,
    ]
    before = []
    for edit in edits:
        workspace.player.cursor.forward("epoch")
        before.append(snapshot(workspace))
        edit()
    last = snapshot(workspace)
    for state in reversed(before):
        workspace.undo()
        assert snapshot(workspace) == state
    for _ in edits:
        workspace.redo()
    assert snapshot(workspace) == last


def test_a_drag_is_undone_in_one_go(workspace):
    start = snapshot(workspace)
    for value in (1.0, 2.0, 3.0):
        workspace.edit(Assign("bias_1", (0,), value), gesture=7)
    workspace.undo()
    assert snapshot(workspace) == start


def test_weights_set_by_hand_survive_reset_and_a_new_unit(workspace):
    workspace.edit(Assign("weights_1", (1, 2), 0.125))
    workspace.edit(Retune({"frozen": ["weights_1[1][2]", "bias_1[0]"]}))
    workspace.player.cursor.forward("epoch")
    workspace.reset()
    workspace.edit(Retune({"hidden": [4]}))
    assert workspace.run.parameters["weights_1"][1, 2] == 0.125
    workspace.edit(Retune({"hidden": [2]}))
    assert workspace.run.settings["frozen"] == ["bias_1[0]"]


def test_a_weight_typed_after_a_figures_button_survives_reset():
    workspace = Workspace(OWN, Experiment("mp-neuron"), View())
    workspace.edit(Act("wire", "or"))
    workspace.edit(Assign("weights_1", (0, 0), 7))
    workspace.reset()
    assert workspace.run.parameters["weights_1"][0, 0] == 7


def test_flat_out_a_diverging_run_shows_only_finite_numbers():
    experiment = Experiment("mlp", {"name": "line"}, {"learning_rate": 6, "hidden": [], "batch_size": 1})
    workspace = Workspace(OWN, experiment, View(panels=("",)))
    workspace.player.speed = FLAT_OUT
    workspace.player.play()
    while workspace.player.busy:
        workspace.player.tick(lambda: True)
        frame = workspace.snapshot(full=False).frame
        assert all(
            np.isfinite(values).all() for values in (*frame.scores.metrics.values(), *frame.scores.curves.values())
        )
    assert (frame.ending.reason, frame.playing, frame.hurried) == ("diverged", False, False)


def test_a_lessons_run_is_kept_while_another_is_open(workspace):
    workspace.player.cursor.forward("epoch")
    workspace.player.forward("phase")
    kept = snapshot(workspace), workspace.player.cursor.phase
    workspace.visit("other", Experiment("som"))
    workspace.change_data({"name": "iris"})
    assert (workspace.place, workspace.run.experiment.model) == (OWN, "som")
    workspace.visit("lesson")
    assert (snapshot(workspace), workspace.player.cursor.phase) == kept


def test_a_refused_change_loses_nothing(workspace):
    workspace.player.cursor.forward("epoch")
    before = snapshot(workspace)
    for change in (
        lambda: workspace.edit(Retune({"hidden": [9999, 9999]})),
        lambda: workspace.edit_rows(editing.empty_plane()),
    ):
        with pytest.raises(UserError):
            change()
    assert snapshot(workspace) == before
    assert not workspace.current.undo


def test_painting_keeps_the_network_as_it_was_set(workspace):
    table, settings = workspace.run.prepared.table, workspace.run.settings
    for x in np.linspace(0, 1, 60):
        table = editing.with_row(table, {0: x, 1: x, 2: 1})
    workspace.edit_rows(table)
    assert workspace.run.settings == settings
    assert workspace.snapshot().unsaved == {"lesson"}


def test_a_click_goes_to_a_rows_turn_unless_that_would_take_too_long(monkeypatch):
    cursor = Cursor(Run(Experiment("mlp", {"name": "watermelon-3.0a", "shuffle": False})))
    assert (cursor.go_to_row(5), cursor.step) == (0, 5)
    before = cursor.presenter(View(), 2).explain().formulas[0].value
    monkeypatch.setattr("nnviz.session.cursor._LONGEST_SEARCH", -1)
    with pytest.raises(UserError, match="too far ahead"):
        cursor.go_to_row(9)
    assert cursor.step == 5 and cursor.presenter(View(), 2).explain().formulas[0].value == before
