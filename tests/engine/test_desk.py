import numpy as np
import pytest

from nnviz.core.edits import Act, Assign, Retune
from nnviz.core.errors import UserError
from nnviz.core.presenter import View
from nnviz.data import editing
from nnviz.engine.experiment import Experiment
from nnviz.session.desk import OWN, Desk
from nnviz.session.player import FLAT_OUT


@pytest.fixture
def desk():
    return Desk("lesson", Experiment("mlp", settings={"hidden": [3]}), View())


def snapshot(desk):
    run = desk.run
    return run.step, run.settings, len(run.data.train), {name: v.tolist() for name, v in run.parameters.items()}


def test_undo_and_redo_cover_settings_weights_data_and_reset(desk):
    edits = [
        lambda: desk.edit(Retune({"learning_rate": 0.1})),
        lambda: desk.edit(Assign("bias_1", (0,), 2.0)),
        lambda: desk.edit(Retune({"hidden": [5]})),
        lambda: desk.edit_rows(editing.with_row(desk.run.prepared.table)),
        desk.reset,
    ]
    before = []
    for edit in edits:
        desk.player.cursor.forward("epoch")
        before.append(snapshot(desk))
        edit()
    last = snapshot(desk)
    for state in reversed(before):
        desk.undo()
        assert snapshot(desk) == state
    for _ in edits:
        desk.redo()
    assert snapshot(desk) == last


def test_a_drag_is_undone_in_one_go(desk):
    start = snapshot(desk)
    for value in (1.0, 2.0, 3.0):
        desk.edit(Assign("bias_1", (0,), value), gesture=7)
    desk.undo()
    assert snapshot(desk) == start


def test_weights_set_by_hand_survive_reset_and_a_new_unit(desk):
    desk.edit(Assign("weights_1", (1, 2), 0.125))
    desk.edit(Retune({"frozen": ["weights_1[1][2]", "bias_1[0]"]}))
    desk.player.cursor.forward("epoch")
    desk.reset()
    desk.edit(Retune({"hidden": [4]}))
    assert desk.run.parameters["weights_1"][1, 2] == 0.125
    desk.edit(Retune({"hidden": [2]}))
    assert desk.run.settings["frozen"] == ["bias_1[0]"]


def test_a_weight_typed_after_a_figures_button_survives_reset():
    desk = Desk(OWN, Experiment("mp-neuron"), View())
    desk.edit(Act("wire", "or"))
    desk.edit(Assign("weights_1", (0, 0), 7))
    desk.reset()
    assert desk.run.parameters["weights_1"][0, 0] == 7


def test_flat_out_a_diverging_run_shows_only_finite_numbers():
    experiment = Experiment("mlp", {"name": "line"}, {"learning_rate": 6, "hidden": [], "batch_size": 1})
    desk = Desk(OWN, experiment, View(panels=("",)))
    desk.player.speed = FLAT_OUT
    desk.player.play()
    while desk.player.busy:
        desk.player.tick(lambda: True)
        frame = desk.showing(full=False).frame
        assert all(
            np.isfinite(values).all() for values in (*frame.scores.metrics.values(), *frame.scores.curves.values())
        )
    assert (frame.ending.reason, frame.playing, frame.hurried) == ("diverged", False, False)


def test_a_lessons_run_is_kept_while_another_is_open(desk):
    desk.player.cursor.forward("epoch")
    desk.player.forward("phase")
    kept = snapshot(desk), desk.player.cursor.phase
    desk.visit("other", Experiment("som"))
    desk.change_data({"name": "iris"})
    assert (desk.place, desk.run.experiment.model) == (OWN, "som")
    desk.visit("lesson")
    assert (snapshot(desk), desk.player.cursor.phase) == kept


def test_a_refused_change_loses_nothing(desk):
    desk.player.cursor.forward("epoch")
    before = snapshot(desk)
    for change in (lambda: desk.edit(Retune({"hidden": [9999, 9999]})), lambda: desk.edit_rows(editing.empty_plane())):
        with pytest.raises(UserError):
            change()
    assert snapshot(desk) == before
    assert not desk.work.undo


def test_painting_keeps_the_network_as_it_was_set(desk):
    table, settings = desk.run.prepared.table, desk.run.settings
    for x in np.linspace(0, 1, 60):
        table = editing.with_row(table, {0: x, 1: x, 2: 1})
    desk.edit_rows(table)
    assert desk.run.settings == settings
    assert desk.showing().unsaved == {"lesson"}
