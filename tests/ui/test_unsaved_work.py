"""Nothing is lost to a crash, or to closing the window."""

import subprocess
import sys
from pathlib import Path
from threading import Event

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QToolButton

import nnviz
from nnviz.core.edits import Assign
from nnviz.core.files import replacing
from nnviz.engine.experiment import Experiment
from nnviz.ui.kit.jobs import Job
from tests import internal

EDIT_AND_WAIT = """
import sys
from PySide6.QtCore import QStandardPaths, QTimer
QStandardPaths.writableLocation = lambda _: sys.argv[1]
from nnviz.core.edits import Assign
from nnviz.ui.kit.application import application
from nnviz.ui.app.main import App
from nnviz.ui.features.recovery import Recovery
app = application("-platform", "offscreen")
window = App(None, "en")
window.session.edit(Assign("bias_2", (0,), float(sys.argv[2])))
folder = window.feature(Recovery).backups.folder
timer = QTimer(interval=50)
timer.timeout.connect(lambda: list(folder.glob("0.nnviz")) and print("kept", flush=True))
timer.start()
app.exec()
"""


def copies(tmp_path):
    return sorted(internal.load(path).parameters["bias_2"][0] for path in tmp_path.glob("data/recovery/*/[0-9]*.nnviz"))


def edit(app, value):
    app.session.edit(Assign("bias_2", (0,), value))
    app.settle()


def keep(app):
    app.settle()
    app.recovery.keep()
    app.settle()


def crash(app):
    keep(app)
    app.app.shut_down()
    app.recovery.backups._own_lock.unlock()


def take_offer(app, text):
    app.click(next(b for b in app.window.banner.findChildren(QToolButton) if b.text() == text and b.isVisible()))


def train_for(app, seconds):
    def train():
        app.workspace.player.cursor.forward("epoch")
        app.workspace.run.seconds += seconds

    app.send(train)
    app.settle()


def test_the_runs_of_two_killed_windows_both_come_back(start, tmp_path):
    command = [sys.executable, "-c", EDIT_AND_WAIT, str(tmp_path / "data")]
    root = Path(nnviz.__file__).parents[1]
    windows = [subprocess.Popen([*command, value], stdout=subprocess.PIPE, cwd=root) for value in ("0.25", "0.75")]
    try:
        assert all(window.stdout.readline().strip() == b"kept" for window in windows)
        assert not start().complaint  # their windows are still open
    finally:
        for window in windows:
            window.kill()
            window.communicate()
    app = start()
    assert "not saved: 2" in app.complaint
    take_offer(app, "Recover")
    keep(app)
    assert copies(tmp_path) == [0.25, 0.75]
    menu, seen = app.recovery.menu, []
    menu.aboutToShow.emit()
    for action in menu.actions():
        action.trigger()
        app.settle()
        seen += list(app.frame.parameters["bias_2"])
    assert sorted(seen) == [0.25, 0.75]


def test_a_copy_goes_only_once_it_is_saved_or_declined(start, answers, tmp_path):
    for value in (0.25, 0.75):
        edit(app := start(), value)
        crash(app)
        for lock in app.recovery.backups._locks.values():
            lock.unlock()
    assert start().window.close()  # the offer is not answered
    take_offer(app := start(), "Recover")
    answers.append(tmp_path / "saved.nnviz")
    app.documents.save()
    keep(app)
    assert sorted([*copies(tmp_path), *internal.load(tmp_path / "saved.nnviz").parameters["bias_2"]]) == [0.25, 0.75]
    crash(app)
    take_offer(start(), "Discard")
    assert copies(tmp_path) == []


def test_a_copy_that_cannot_be_read_stays_and_does_not_hold_back_the_others(start, tmp_path):
    edit(app := start(), 0.25)
    crash(app)
    (broken := app.recovery.backups.folder / "1.nnviz").write_text("broken")
    take_offer(app := start(), "Recover")
    keep(app)
    assert "could not be recovered: 1" in app.complaint and app.frame.parameters["bias_2"] == [0.25]
    assert app.window.close() and broken.exists()


def test_long_training_is_kept_after_the_lesson_is_left_until_it_is_saved(app, answers, tmp_path):
    train_for(app, 1)
    assert not app.window.isWindowModified()
    train_for(app, 30)
    lesson = app.session.state.page.lesson
    app.session.open_lesson(app.course.lessons["stuck"])
    keep(app)
    assert len(copies(tmp_path)) == 1
    answers.append("Cancel")
    assert not app.window.close() and f"{lesson.title}, page 1" in answers.question
    app.session.open_lesson(lesson)
    app.settle()
    answers.append(tmp_path / "long.nnviz")
    app.documents.save()
    keep(app)
    assert copies(tmp_path) == [] and app.window.close() and answers.asked == 1


def test_only_the_training_since_a_run_was_opened_counts(start):
    run = internal.train("mlp", epochs=1)
    run.seconds = 600
    app = start(run.record())
    train_for(app, 1)
    assert not app.window.isWindowModified()
    train_for(app, 30)
    app.session.reset()
    app.settle()
    assert not app.window.isWindowModified()
    app.session.undo()
    app.settle()
    assert app.window.isWindowModified()


def test_playing_for_long_at_a_gentle_pace_counts_too(app):
    train_for(app, 0)
    app.send(lambda: setattr(app.workspace.player, "played", 30))
    app.session.open_lesson(app.course.lessons["stuck"])
    app.settle()
    assert len(app.session.state.snapshot.unsaved) == 1 and not app.window.isWindowModified()


def test_one_question_lists_every_unsaved_run_and_each_is_saved(app, answers, tmp_path):
    edit(app, 0.25)
    app.session.open_run(Experiment("mlp", app.frame.setup.experiment.data))
    app.settle()
    edit(app, 0.75)
    answers += ["Save each…", tmp_path / "a", tmp_path / "b"]
    assert app.window.close() and answers.asked == 1
    assert len({line for line in answers.question.splitlines() if line.startswith("•")}) == 2
    assert [internal.load(tmp_path / f"{name}.nnviz").parameters["bias_2"][0] for name in "ab"] == [0.25, 0.75]


@pytest.fixture
def export(app, tmp_path):
    """An export that goes on until the event is set."""
    may_end = Event()

    def write(progress):
        with replacing(tmp_path / "out" / "long.pdf") as draft:
            while not may_end.wait(0.005):
                progress(0.5)
            draft.write_text("whole")

    (tmp_path / "out").mkdir()
    app.session.reporter.job("Saving…", write, writes=tmp_path / "out" / "long.pdf")
    return may_end


def test_closing_can_wait_for_an_export(app, answers, export, tmp_path):
    answers += ["Cancel", "Close when the files are written"]
    assert not app.window.close() and "long.pdf" in answers.question
    assert not app.window.close()
    export.set()
    app.until(app.window.isHidden)
    assert (tmp_path / "out" / "long.pdf").read_text("utf-8") == "whole"


def test_closing_can_stop_an_export_and_leaves_no_part_of_it(app, answers, export, tmp_path):
    answers.append("Stop and close")
    assert app.window.close()
    assert not any(job.running for job in app.window.findChildren(Job)) and not any((tmp_path / "out").iterdir())


def test_the_window_stays_open_if_the_export_that_it_waited_for_fails(app, answers, export, tmp_path):
    answers.append("Close when the files are written")
    app.window.close()
    (tmp_path / "out").rename(tmp_path / "gone")
    export.set()
    app.until(lambda: "Cannot write" in app.complaint)
    QTest.qWait(250)
    assert app.window.isVisible()


def test_closing_waits_through_every_stage_of_an_animation(app, answers, tmp_path):
    answers += [tmp_path / "step.gif", "Close when the files are written"]
    app.exports.save_animation("step")
    app.until(lambda: app.exports.files_in_progress())
    assert not app.window.close()
    app.until(app.window.isHidden)
    assert (tmp_path / "step.gif").read_bytes().startswith(b"GIF")


def test_closing_asks_about_a_running_study(app, answers):
    app.session.open_study("exercise-5")
    answers.append("Cancel")
    assert not app.window.close() and "Running a study" in answers.question
    assert app.window.close()
