"""The session, and features that work alone."""

import threading

import numpy as np
import pytest

from nnviz.core.edits import Assign, Retune
from nnviz.course.lessons import course
from nnviz.engine import run_file, trimming
from nnviz.engine.experiment import Experiment
from nnviz.ui.app.main import FEATURES
from nnviz.ui.features.course import Course
from tests import internal
from tests.ui.test_own_files import TABLE, open_path, opened_files
from tests.ui.test_unsaved_work import copies, crash, edit, take_offer


@pytest.mark.parametrize("feature", FEATURES)
def test_a_feature_works_with_no_other(feature, start):
    app = start(features=[feature])
    before = app.frame.position.phase
    app.session.step(1)
    app.settle()
    assert app.frame.position.phase == before + 1 and not app.complaint


def test_a_page_is_announced_with_its_own_run_on_the_windows_thread(start):
    app, seen = start(features=[Course]), []
    app.session.changed.connect(lambda state: seen.append((state, threading.current_thread())))
    for name in ("som", "hopfield", "backprop"):
        app.session.open_lesson(course()[name])
        app.settle()
    assert {thread for _, thread in seen} == {threading.main_thread()}
    assert len({state.page for state, _ in seen}) >= 3
    assert all(state.page.content.experiment.model == state.frame.setup.experiment.model for state, _ in seen)


def test_an_edit_is_dropped_with_its_run_and_a_setting_only_with_its_network(start):
    app = start(Experiment("mlp", {"name": "xor"}), features=[])
    for change in (Retune({"hidden": [5]}), Assign("bias_1", (0,), 7.0), Retune({"learning_rate": 0.125})):
        app.session.edit(change)
    app.settle()
    assert app.frame.setup.settings["learning_rate"] == 0.125
    assert app.frame.parameters["bias_1"].shape == (5,) and app.frame.parameters["bias_1"][0] != 7
    app.session.open_run(Experiment("som"))
    app.session.edit(Retune({"hidden": [3]}))
    app.settle()
    assert app.frame.setup.experiment.model == "som" and not app.complaint


def test_saving_asks_once_before_it_drops_columns_that_the_opened_file_held(app, answers, tmp_path):
    rows = "".join(f"{k / 7:.2f},{k * k % 5 / 2},{'yn'[k > 5]}\n" for k in range(12))
    (table := tmp_path / "table.csv").write_text("a,spare,kind\n" + rows)
    record = internal.train("mlp", table, ignore=["spare"], epochs=1).record()
    run_file.write(record, path := tmp_path / "run.nnviz", complete=True)
    open_path(app, path)
    for answer, left in (("Cancel", ["spare"]), ("Save without them", [])):
        answers.append(answer)
        app.documents.save()
        app.settle()
        assert "spare" in answers.question and trimming.left_out(run_file.read(path)) == left
    app.documents.save()
    app.settle()
    assert answers.asked == 2
    np.testing.assert_equal(internal.load(path).parameters, app.frame.parameters)


def test_the_offer_to_recover_names_the_runs_and_asks_before_it_discards_several(start, answers, tmp_path):
    app = start()
    edit(app, 0.25)
    app.session.open_run(Experiment("mlp", {"name": "xor"}, {"hidden": [2]}))
    app.settle()
    edit(app, 0.75)
    crash(app)
    app = start()
    assert "XOR" in app.complaint and app.complaint.count("•") == 2
    answers.append("Cancel")
    take_offer(app, "Discard")
    assert "XOR" in answers.question and copies(tmp_path) == [0.25, 0.75]
    take_offer(app, "Discard")
    assert copies(tmp_path) == []


def test_a_lesson_with_a_misspelt_name_opens_and_says_so(app, tmp_path):
    (path := tmp_path / "mine.toml").write_text(
        'title = "Mine"\n[[pages]]\npanel = "surfase"\n[pages.experiment]\nmodel = "mlp"'
    )
    open_path(app, path)
    assert str(app.session.state.page.lesson.title) == "Mine" and "surfase" in app.complaint


def test_a_study_of_an_opened_run_trains_on_the_rows_that_the_run_holds(app, answers, tmp_path):
    (table := tmp_path / "diary.csv").write_text(TABLE)
    (folder := tmp_path / "sent").mkdir()
    run = internal.train("mlp", table, ignore=["name"], epochs=1)
    run_file.write(run.record(), folder / "run.nnviz", complete=True)
    opened_files.clear()
    open_path(app, folder / "run.nnviz")
    app.studies.open()
    dialog = app.studies.dialog
    dialog.composer.seeds.setText("2")
    dialog.composer.folds.setText("2")
    app.choose(dialog.composer.swept, "learning_rate")
    dialog.run()
    app.until(lambda: not dialog.job)
    (results,) = dialog.results.values()
    assert results.complete and all(
        arm.experiment.table is app.frame.setup.experiment.table for arm in results.study.arms
    )
    dialog.opened.emit(results.outcomes[0].experiment)
    app.settle()
    assert not opened_files and not answers.asked
    answers.append("Cancel")
    app.session.edit(Retune({"data.target": "a"}))
    app.settle()
    assert not opened_files and "diary.csv" in answers.question
