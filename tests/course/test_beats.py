"""What a script means: each kind of beat, against a run that is moved by hand."""

import random
from pathlib import Path

import numpy as np
import pytest

from nnviz.core.edits import Assign, Retune
from nnviz.core.errors import UserError
from nnviz.core.picks import UNIT, Pick
from nnviz.core.presenter import View
from nnviz.core.text import in_language
from nnviz.course import lessons
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.session.frame import frame_of
from tests.course.playing import Lecture

XOR = "{ model = 'mlp', data.name = 'xor', settings = { hidden = [3], learning_rate = 2, epochs = 300 } }"
LONG = f"""
[[pages]]
experiment = {XOR}
then = "So."
start = "epoch 2"
beats = [
  {{ step = "Error", pick = "unit_1 2" }},
  {{ until = "train_loss < 0.12", panel = "weights", seconds = 0.3 }},
  {{ set = {{ learning_rate = 1 }}, until = "phase Update", times = 2, seconds = 0.1 }},
]
[[pages]]
beats = [{{ press = "+ Layer", until = "epoch 5", look = {{ rows = "train" }} }}, {{ reset = true, step = 2 }}, "stop"]
"""


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "mine.toml").write_text(text, "utf-8")
        return lessons.read(tmp_path / "mine.toml")

    return read


@pytest.fixture
def played(read):
    def played(beats, experiment=XOR):
        lecture = Lecture(read(f"[[pages]]\nexperiment = {experiment}\nbeats = [{beats}]"))
        list(lecture.beats())
        return lecture

    return played


def position(lecture):
    return frame_of(lecture.player.cursor, View()).position


def test_a_metric_is_passed_at_the_first_epoch_where_it_holds(played):
    lecture = played("'train_loss < 0.05'")
    run = Run(lecture.lesson.pages[0].experiment)
    while run.train(run.epochs + 1).metrics["train_loss"] >= 0.05:
        pass
    assert lecture.workspace.run.step == run.step > 4
    np.testing.assert_array_equal(lecture.workspace.run.parameters["weights_1"], run.parameters["weights_1"])


@pytest.mark.parametrize(
    ("beats", "step", "title"),
    [
        ("'epoch 3'", 11, "Update"),
        ("'epoch 3', 'step 2'", 1, "Update"),
        ("'stop', 'stop'", 2399, "Update"),
        ("{ step = 3 }", 0, "Error"),
        ("{ step = 'Error', times = 3 }", 2, "Error"),
        ("{ until = 'phase Error', times = 3 }", 2, "Error"),
        ("{ step = 'Update' }, { step = 'Update' }", 1, "Update"),
        ("{ until = 'step 5', step = 'hidden_gradient' }", 5, "Hidden gradient term"),
        ("{ step = 'Sample' }", 1, "Sample"),
    ],
)
def test_a_beat_ends_where_it_says(played, beats, step, title):
    at = position(played(beats))
    assert (at.step, at.titles[at.phase]) == (step, title)


@pytest.mark.parametrize("moment", ["stage", "stage Candidates race to be unit 1"])
@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_stage_is_reached_at_its_first_step_in_either_language(played, moment, language):
    with in_language(language):
        lecture = played(f"'{moment}'", "{ model = 'cascade-correlation' }")
    assert position(lecture).stage == "Candidates race to be unit 1"
    lecture.player.back("step")
    assert position(lecture).stage == "Training the output weights"


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("beat", ["{ press = '+ Layer', step = 'Update' }", "{ press = '+ 层', step = '更新' }"])
def test_names_serve_in_either_language(played, beat, language):
    with in_language(language):
        run = played(beat).workspace.run
    assert (len(run.settings["hidden"]), run.step) == (2, 1)


def test_a_beat_sets_weights_by_hand_which_are_no_unsaved_work(played):
    workspace = played("'epoch 1', { parameters = { bias_1 = [1, 2, 3] } }").workspace
    assert (workspace.run.step, workspace.run.parameters["bias_1"].tolist(), workspace.unsaved) == (4, [1, 2, 3], [])


@pytest.mark.parametrize("key", ["data.name", "'data.name'"])
def test_a_beat_changes_the_data_set(played, key):
    lecture = played(f"{{ set = {{ {key} = 'moons' }} }}")
    assert (lecture.workspace.run.experiment.data["name"], lecture.cue.fault) == ("moons", "")


def screens(lecture):
    found = {}
    for number in range(2):
        lecture.open(number)
        for _ in lecture.beats():
            found[number, lecture.cue.number] = lecture.screen()
    return found


@pytest.mark.parametrize("seed", range(6))
def test_a_beat_shows_the_same_whatever_was_done_before_and_at_any_pace(read, seed):
    lesson, rng = read(LONG), random.Random(seed)
    expected, page = screens(Lecture(lesson)), rng.randrange(2)
    lecture = Lecture(lesson, page)
    workspace, player = lecture.workspace, lecture.player
    meddling = [
        lambda: player.forward("step"),
        lambda: player.seek(1),
        lambda: (player.play(), player.tick()),
        lambda: player.pick(Pick(UNIT.of(1), (0,))),
        lambda: workspace.edit(Retune({"epochs": 7})),
        lambda: workspace.edit(Retune({"seed": 5})),
        lambda: workspace.edit(Assign("bias_1", (0,), 3.0)),
        lambda: workspace.set_options({"rows": "test"}),
        workspace.undo,
        player.pause,
    ]
    for _ in range(25):
        if rng.random() < 0.5:
            rng.choice(meddling)()
        direction = rng.choice([1, 1, -1])
        if not lecture.performer.click(direction):
            lecture.open(page := 1 - page, at_end=direction < 0)
            continue
        for _ in range(rng.randrange(6)):
            player.tick()
        if not lecture.cue.finished and rng.random() < 0.3:
            rng.choice([*meddling[:3], *meddling[4:7], player.pause])()
            player.pause()
            lecture.performer.click(1)
        lecture.performer.finish()
        assert lecture.screen() == expected[page, lecture.cue.number]


def test_a_running_beat_is_shown_on_its_way_and_a_press_completes_it(read):
    lecture = Lecture(read(f"[[pages]]\nexperiment = {XOR}\nbeats = [{{ until = 'epoch 9', seconds = 600 }}, 'stop']"))
    lecture.performer.click(1)
    lecture.player.tick()
    assert 0 < lecture.workspace.run.step < 36 and lecture.player.busy
    lecture.press()
    assert (lecture.workspace.run.step, lecture.cue.number, lecture.player.busy) == (36, 1, False)


def test_the_learners_own_run_is_left_as_a_page_opens_and_undo_brings_it_back_after_a_beat(read):
    lecture = Lecture(read(f"[[pages]]\nexperiment = {XOR}\nbeats = ['epoch 1']"))
    workspace = lecture.workspace
    assert not workspace.snapshot().can_undo
    workspace.edit(Assign("bias_1", (0,), 3.0))
    lecture.open(0)
    assert workspace.run.parameters["bias_1"][0] == 3
    lecture.press()
    assert workspace.run.parameters["bias_1"][0] < 2
    workspace.undo()
    assert workspace.run.parameters["bias_1"][0] == 3 and workspace.unsaved


@pytest.mark.parametrize(
    ("beat", "fault"),
    [
        ("'epoch 301'", "stopped before “epoch 301”"),
        ("'train_los < 1'", "Did you mean “train_loss”"),
        ("{ step = 'Updat' }", "Did you mean “Update”"),
        ("{ press = '+ Layr' }", "Did you mean “+ Layer”"),
        ("{ parameters = { bias_1 = [1] } }", "should have shape 3"),
        ("{ set = { learning_rat = 1 } }", "Did you mean “learning_rate”"),
    ],
)
def test_a_beat_that_cannot_be_done_says_why_and_the_script_goes_on(played, beat, fault):
    assert fault in played(beat).cue.fault
    assert not played(f"{beat}, {{ step = 1 }}").cue.fault


@pytest.mark.parametrize(
    ("beat", "complaint"),
    [
        ("{ untl = 'stop' }", "Did you mean “until”"),
        ("'stpo'", "Did you mean “stop”"),
        ("3", "wrong kind"),
        ("{ set = { 'data.file' = '../marks.csv' } }", "cannot name a file"),
        ("{ set = { data.test_file = '../marks.csv' } }", "cannot name a file"),
        ("{ step = 0 }", "from 1 to"),
        ("{ seconds = nan }", "from 0 to"),
        ("{ pick = 'unit_1 0' }", "unit_1 2"),
        ("{ look = { rows = [] } }", "wrong kind"),
    ],
)
def test_a_mistake_in_a_beat_is_named_with_its_place(read, beat, complaint):
    with pytest.raises(UserError, match=f"Page 1: Beat 2: .*{complaint}"):
        read(f"[[pages]]\nexperiment = {XOR}\nbeats = ['stop', {beat}]")


@pytest.mark.parametrize("key", ["panel", "stage"])
def test_a_misspelt_panel_in_a_beat_is_a_warning(read, key):
    (warning,) = read(f"[[pages]]\nexperiment = {XOR}\nbeats = [{{ {key} = 'surfase' }}]").warnings
    assert "Did you mean “surface”" in warning


def test_a_lesson_of_format_1_opens_whole_and_has_no_script():
    lesson = lessons.read(Path(__file__).parent / "saved" / "format-1" / "stuck.toml")
    assert [(page.panel, page.stage, page.script) for page in lesson.pages] == [
        (panel, "", None) for panel in ("surface", "surface", "surface", "weights")
    ]
    settings = {"hidden": [2], "batch_size": "all", "learning_rate": 2, "target_error": 0.002, "epochs": 3000}
    expected = Run(Experiment("mlp", {"name": "xor"}, settings, seed=8)).train(5)
    assert Run(lesson.pages[0].experiment).train(5).metrics == expected.metrics
    assert not lesson.warnings
