"""Two runs on one clock, without a window."""

import itertools
import json
import sys
import zipfile
from random import Random

import numpy as np
import pytest

from nnviz.core.edits import Assign, Retune
from nnviz.core.errors import UserError
from nnviz.core.presenter import View
from nnviz.course import lessons
from nnviz.engine import run_file
from nnviz.engine.experiment import Experiment
from nnviz.engine.opening import open_run
from nnviz.engine.run import Run
from nnviz.models.catalogue import CATALOGUE
from nnviz.session.difference import in_words, varied
from nnviz.session.player import FLAT_OUT
from nnviz.session.workspace import OWN, Workspace

SETTINGS = {"hidden": [4], "learning_rate": 0.5, "epochs": 30, "target_error": 0.1}
MELONS = Experiment("mlp", {"name": "watermelon-3.0a"}, SETTINGS)
CHANGES = [{"hidden": []}, {"learning_rate": 2}, {"batch_size": 5}, {"model": "rbf", "epochs": 50}, {"seed": 3}]
CHANGES += [{"data.name": "xor"}]


def paired(changes, experiment=MELONS):
    return Workspace(OWN, experiment, View(), changes)


def runs(workspace):
    return [cursor.run for cursor in workspace.player.playhead.cursors]


def play(workspace, speed=FLAT_OUT):
    workspace.player.set_speed(speed)
    workspace.player.play()
    while workspace.player.busy:
        workspace.player.tick()
        assert_on_one_clock(workspace)


def assert_on_one_clock(workspace):
    """Neither run is a whole step of its own behind the other, unless it has stopped."""
    for one, other in (runs(workspace), runs(workspace)[::-1]):
        behind = (one.step + 1) * other.model.steps_per_epoch <= other.step * one.model.steps_per_epoch
        assert one.stopped or not behind


def assert_as_alone(run):
    alone = Run(run.experiment)
    alone.advance(run.step, rules=False)
    np.testing.assert_equal(run.parameters, alone.parameters)


def state(workspace):
    cursors = workspace.player.playhead.cursors
    return [(each.run.step, each.phase, each.run.stopped, each.run.settings, each.run.parameters) for each in cursors]


def phases(workspace):
    return [side.position.titles[side.position.phase] for side in workspace.player.frame().sides]


@pytest.mark.parametrize("speed", [FLAT_OUT, 90])
@pytest.mark.parametrize("changes", CHANGES, ids=str)
def test_each_run_ends_as_it_does_alone(changes, speed):
    play(workspace := paired(changes), speed)
    for run, experiment in zip(runs(workspace), (MELONS, varied(MELONS, changes)), strict=True):
        alone = Run(run.experiment if "data.name" in changes else experiment).train()
        np.testing.assert_equal((run.step, run.stopped, run.parameters), (alone.step, alone.stopped, alone.parameters))
        np.testing.assert_equal(run.curves, alone.curves)


@pytest.mark.parametrize("changes", CHANGES, ids=str)
def test_any_moves_keep_one_clock_and_each_runs_numbers(changes):
    workspace, random = paired(changes), Random(str(changes))
    player = workspace.player
    for _ in range(120):
        stride = random.choice(("phase", "phase", "step", "epoch"))
        match random.randrange(8):
            case 0 | 1 | 2:
                player.playhead.forward(stride)
            case 3:
                player.back(stride)
            case 4:
                player.seek(random.randrange(600))
            case 5:
                workspace.follow(random.randrange(2))
            case 6:
                player.go_to_phase(random.randrange(7))
            case _:
                player.playhead.play(player.playhead.done + random.randrange(200))
        assert_on_one_clock(workspace)
        assert len(player.frame().sides) == 2
    for run in runs(workspace):
        assert_as_alone(run)


@pytest.mark.parametrize("model", [pytest.param(model, marks=pytest.mark.slow) for model in CATALOGUE])
def test_every_network_goes_beside_itself(model):
    workspace = paired({"seed": 1}, Experiment(model))
    for stride in ("phase", "phase", "step", "phase", "step"):
        workspace.player.forward(stride)
        assert len(workspace.player.frame().sides) == 2
    for run in runs(workspace):
        assert run.step >= 2
        assert_as_alone(run)


def test_a_run_that_lacks_a_phase_waits_for_the_next_that_they_share():
    workspace, seen = paired({"hidden": []}), []
    for _ in range(6):
        workspace.player.forward("phase")
        seen.append(phases(workspace))
    assert seen == [
        ["Hidden layer", "Sample"],
        ["Output", "Output"],
        ["Error", "Error"],
        ["Output gradient term", "Output gradient term"],
        ["Hidden gradient term", "Output gradient term"],
        ["Update", "Update"],
    ]
    workspace.player.back("phase")
    assert phases(workspace) == seen[-2]


def test_the_run_that_stops_first_waits_there_through_a_rewind():
    play(workspace := paired({"hidden": []}, MELONS.with_settings({"target_error": 0.05, "epochs": 300})))
    ended = state(workspace)
    assert [run.stopped for run in runs(workspace)] == ["target_error", "epochs"]
    assert workspace.player.frame().pair.waiting == (True, False)
    workspace.player.seek(0)
    assert [run.step for run in runs(workspace)] == [0, 0]
    workspace.player.seek(sys.maxsize)
    np.testing.assert_equal(state(workspace), ended)
    play(workspace)
    assert [(run.step, run.settings["epochs"]) for run in runs(workspace)] == [(ended[0][0], 600), (600 * 17, 600)]


def test_one_run_diverges_and_the_other_goes_on():
    line = Experiment("lms", {"inputs": [[1], [2], [3]], "targets": [[1], [2], [3]]}, {"epochs": 900})
    play(workspace := paired({"learning_rate": 50}, line.with_settings({"learning_rate": 0.01})))
    assert [run.stopped for run in runs(workspace)] == ["epochs", "diverged"]
    ended = state(workspace)
    workspace.follow(1)
    workspace.player.seek(0)
    workspace.player.seek(sys.maxsize)
    np.testing.assert_equal(state(workspace), ended)


def test_the_difference_is_named():
    pair = paired({"learning_rate": 2}).player.frame().pair
    assert pair.titles == ("A · Learning rate η: 0.5", "B · Learning rate η: 2")
    assert pair.difference == "The one difference: Learning rate η, 0.5 against 2."
    assert paired({"learning_rate": 2, "seed": 1}).player.frame().pair.difference.startswith("The differences: ")
    assert paired({"learning_rate": 0.5}).player.frame().pair.difference == "The two runs are now set alike."


def differing(workspace):
    a, b = runs(workspace)
    return {key: (a.settings[key], b.settings[key]) for key in a.settings if a.settings[key] != b.settings[key]}


def test_a_default_that_follows_the_difference_makes_no_second_one():
    plain, changes = Experiment("mlp", {"name": "moons"}), {"optimiser": "adam"}
    assert Run(plain).settings["learning_rate"] != Run(plain.with_settings(changes)).settings["learning_rate"]
    assert differing(paired(changes, plain)).keys() == {"optimiser"}


def test_a_setting_that_one_run_does_not_use_is_no_difference():
    workspace = paired({"batch_size": "all"})
    assert runs(workspace)[1].settings["reduction"] == "sum"  # as in the book's accumulated BP
    assert workspace.player.frame().pair.difference.startswith("The one difference: Updates")


def test_edits_keep_them_one_difference_apart():
    workspace = paired({"learning_rate": 2})
    workspace.player.playhead.play(20)
    for settings in ({"momentum": 0.3}, {"hidden": [3]}, {"seed": 4}, {"data.scale": "none"}):
        workspace.edit(Retune(settings))
        assert differing(workspace) == {"learning_rate": (0.5, 2)}
    assert {(run.settings["hidden"][0], run.experiment.seed, run.prepared.scale) for run in runs(workspace)} == {
        (3, 4, "none")
    }
    workspace.follow(1)
    workspace.edit(Retune({"learning_rate": 3}))
    workspace.edit(Assign("weights_1", (0, 0), 7.0))
    workspace.reset()
    assert [run.parameters["weights_1"][0, 0] for run in runs(workspace)] == [7, 7]
    workspace.change_data({"name": "xor"})
    assert differing(workspace) == {"learning_rate": (0.5, 3)}
    assert [run.experiment.data["name"] for run in runs(workspace)] == ["xor", "xor"]


@pytest.mark.parametrize("changes", [{"hidden": []}, {"model": "rbf"}], ids=str)
def test_an_edit_that_only_one_could_take_changes_neither(changes):
    before = state(workspace := paired(changes))
    with pytest.raises(UserError, match="cannot both take"):
        workspace.edit(Assign("weights_1", (0, 0), 7.0))
    np.testing.assert_equal(state(workspace), before)
    assert not workspace.current.undo


def test_starting_and_ending_can_be_undone():
    workspace = Workspace(OWN, MELONS, View())
    workspace.player.playhead.play(40)
    alone = state(workspace)
    workspace.compare({"hidden": [2]})
    workspace.player.playhead.play(25)
    both = state(workspace)
    workspace.keep(1)
    np.testing.assert_equal(state(workspace), both[1:])
    for expected in (both, alone):
        workspace.undo()
        np.testing.assert_equal(state(workspace), expected)


@pytest.mark.parametrize("changes", CHANGES, ids=str)
def test_a_saved_pair_reopens_whole(changes, tmp_path):
    workspace = paired(changes)
    workspace.player.playhead.play(40)
    workspace.follow(1)
    workspace.player.forward("phase")
    run_file.write(workspace.record(), tmp_path / "pair.nnviz")
    record = open_run(tmp_path / "pair.nnviz")[1]
    opened = Workspace(OWN, record, View())
    np.testing.assert_equal(state(opened), state(workspace))
    assert opened.player.frame().pair.side == 1
    again = paired(changes)
    again.player.playhead.play(17)
    opened.follow(0)
    opened.player.seek(17)
    np.testing.assert_equal(state(again), state(opened))


def test_a_saved_pair_whose_other_run_is_damaged_is_refused(tmp_path):
    run_file.write(paired({"seed": 1}).record(), tmp_path / "good.nnviz")
    with zipfile.ZipFile(tmp_path / "good.nnviz") as good, zipfile.ZipFile(tmp_path / "bad.nnviz", "w") as bad:
        document = json.loads(good.read("run.json"))
        document["pairing"]["other"]["settings"]["hidden"] = [9]
        for name in good.namelist():
            bad.writestr(name, json.dumps(document) if name == "run.json" else good.read(name))
    with pytest.raises(UserError, match="damaged"):
        open_run(tmp_path / "bad.nnviz")


def lesson(tmp_path, *pages):
    first = {"experiment": {"model": "mlp"}} | pages[0]
    return lessons.parse({"format": 2, "pages": [first, *pages[1:]]}, tmp_path / "own.toml")


def test_pages_start_a_pair_carry_it_on_and_end_it(tmp_path):
    pages = lesson(tmp_path, {}, {"versus": {"data": {"name": "xor"}}}, {}, {"versus": {}}).pages
    assert [page.versus for page in pages] == [{}, {"data.name": "xor"}, {"data.name": "xor"}, {}]
    assert [a.experiment is b.experiment for a, b in itertools.pairwise(pages)] == [False, True, False]


@pytest.mark.parametrize(
    ("versus", "words"),
    [
        ({"hiden": []}, "hidden"),
        ({"learning_rate": "fast"}, "a number"),
        ({"model": "rfb"}, "rbf"),
        ({"model": 3}, "needs a model"),
        ({"data": {"name": "moon"}}, "moons"),
        ({"data": {"file": "x.csv"}}, "bundled"),
        ("rbf", "wrong kind"),
    ],
)
def test_a_mistake_in_versus_is_named(tmp_path, versus, words):
    with pytest.raises(UserError, match=words):
        lesson(tmp_path, {"versus": versus})


def test_a_bundled_pair_is_the_pair_that_its_claims_train():
    for each in lessons.course().values():
        for page in (page for page in each.pages if page.versus):
            second = runs(paired(page.versus, page.experiment))[1]
            assert second.settings == Run(varied(page.experiment, page.versus)).settings, (each.name, page.title)


@pytest.mark.parametrize(
    ("model", "key", "a", "b", "words"),
    [
        ("mlp", "hidden", [1], [4, 3], "Hidden layers, 1 unit against 4 + 3 units"),
        ("perceptron", "frozen", ["bias_1"], [], "Frozen, Thresholds (biases) against None"),
    ],
)
def test_a_difference_is_named_in_words_that_cannot_be_misread(model, key, a, b, words):
    runs = (Run(Experiment(model, settings={key: value})) for value in (a, b))
    assert words in in_words(*runs, [key])
