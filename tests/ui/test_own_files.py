"""The window reads no file unasked, writes over none of its inputs, and remembers the user's lessons."""

import sys
from zipfile import ZipFile

import pytest
from PySide6.QtWidgets import QDialogButtonBox, QLineEdit

from nnviz.core.edits import Assign, Retune
from nnviz.core.markup import latex
from nnviz.course.sources import source_named
from nnviz.engine import run_file
from tests import internal
from tests.ui.test_unsaved_work import keep, take_offer

TABLE = "name,a,b,kind\n" + "".join(f"person {k}x,{k / 7:.2f},{k * k % 5 / 2},{'yn'[k > 5]}\n" for k in range(12))
DOCUMENTS = {
    "experiment": 'model = "mlp"\n[data]\nfile = "{}"',
    "test file": 'model = "mlp"\n[data]\nfile = "inside.csv"\ntest_file = "{}"',
    "lesson": 'title = "Mine"\n[[pages]]\n[pages.experiment]\nmodel = "mlp"\ndata.file = "{}"',
    "study": '[experiment]\nmodel = "mlp"\ndata.file = "{}"',
}
opened_files = []
sys.addaudithook(lambda event, arguments: event == "open" and "diary" in str(arguments[0]) and opened_files.append(1))


@pytest.fixture
def document(tmp_path):
    def document(kind, table="../diary.csv"):
        (folder := tmp_path / "sent").mkdir(exist_ok=True)
        for path in (tmp_path / "diary.csv", folder / "inside.csv"):
            path.write_text(TABLE)
        (folder / "mine.toml").write_text(DOCUMENTS[kind].format(table))
        opened_files.clear()
        return folder / "mine.toml"

    return document


def open_path(app, path):
    app.documents.open_path(path, preview=False)
    app.settle()
    app.settle()


@pytest.mark.parametrize("kind", DOCUMENTS)
def test_a_file_outside_the_documents_folder_is_read_only_if_the_user_agrees(kind, app, answers, document, tmp_path):
    answers += ["Cancel", "Read them"]
    open_path(app, path := document(kind))
    assert str(tmp_path / "diary.csv") in answers.question
    assert not opened_files and not app.studies.dialog
    open_path(app, path)
    assert answers.asked == 2 and "diary.csv" in app.complaint
    assert app.studies.dialog if kind == "study" else opened_files


@pytest.mark.parametrize("kind", DOCUMENTS)
def test_a_document_named_on_the_command_line_asks_too(kind, start, answers, document):
    answers.append("Cancel")
    path = document(kind)
    app = start(source_named(str(path)), path=path)
    assert answers.asked == 1 and not opened_files and app.session.state.page.lesson.name == "backprop"


def test_a_file_inside_the_folder_is_named_without_a_question(app, answers, document):
    open_path(app, document("experiment", "inside.csv"))
    assert answers.asked == 0 and "inside.csv" in app.complaint


def test_a_lesson_of_ones_own_stays_in_the_course_until_it_is_removed(start, answers, document):
    def own(app):
        app.window.sidebar.turn_to("course")
        return [entry for entry in app.window.sidebar.course.entries if entry and str(entry.title) == "Mine"]

    answers += ["Read them", "Read them"]
    open_path(first := start(), document("lesson"))
    first.course.forget()
    first.window.close()
    opened_files.clear()
    (lesson,) = own(app := start())
    assert not opened_files
    app.session.open_lesson(lesson)
    app.settle()
    assert answers.asked == 2 and app.frame.setup.prepared.table.title.startswith("diary")
    app.course.remove_own_lesson()
    app.settle()
    assert not own(app) and not own(start())


def test_no_save_or_export_replaces_an_input_or_takes_another_suffix(app, answers, document):
    open_path(app, lesson := document("lesson", "inside.csv"))
    table, text = lesson.with_name("inside.csv"), lesson.read_text("utf-8")
    documents, export = app.documents, app.exports
    for save, path in ((export.save_curves, table), (export.save_weights, table), (documents.save_experiment, lesson)):
        answers += [path, "Cancel"]
        save()
        assert "would destroy the input" in answers.question
    answers += [table, "Choose another name…", lesson]
    export.save_curves()
    app.settle()
    assert (table.read_text("utf-8"), lesson.read_text("utf-8")) == (TABLE, text)
    assert lesson.with_name("mine.toml.csv").exists()


@pytest.mark.parametrize(("answer", "kept"), [("Leave the names out", False), ("Keep the names", True)])
def test_row_names_are_saved_only_if_the_user_chooses(answer, kept, app, answers, document, tmp_path):
    open_path(app, document("experiment", "inside.csv"))
    answers += [tmp_path / "run.nnviz", answer]
    for _ in range(2):
        app.documents.save()
        app.settle()
    with ZipFile(tmp_path / "run.nnviz") as archive:
        saved = b"".join(map(archive.read, archive.namelist()))
    assert (b"person 3x" in saved, answers.asked) == (kept, 1)


def test_a_saved_run_whose_table_has_moved_changes_target_or_offers_to_find_it(app, answers, tmp_path):
    (table := tmp_path / "table.csv").write_text(TABLE)
    internal.train("mlp", table, ignore=["name", "b"], epochs=1).save(tmp_path / "run.nnviz")
    moved = table.rename(tmp_path / "moved.csv")
    open_path(app, tmp_path / "run.nnviz")
    app.session.edit(Retune({"data.target": "a"}))
    app.settle()
    assert app.frame.setup.prepared.data.task == "regression" and not app.complaint
    app.session.edit(Retune({"data.target": "b", "data.ignore": None}))
    app.settle()
    answers.append(moved)
    take_offer(app, "Find the file…")
    table = app.frame.setup.prepared.table
    assert [table.columns[place].name for place in table.having("target")] == ["b"] and not app.complaint


@pytest.mark.parametrize(("presses", "step"), [(0, 1), (3, 1), (6, 1), (7, 2), (13, 2)])
def test_the_worked_solution_begins_with_the_update_on_the_screen(presses, step, app, answers, tmp_path, monkeypatch):
    monkeypatch.setattr("nnviz.ui.features.exports.ask_integer", lambda *_: 1)
    app.press("Right", times=presses)
    answers.append(tmp_path / "solution.md")
    app.exports.save_solution()
    app.settle()
    text = (tmp_path / "solution.md").read_text("utf-8")
    assert app.frame.position.step + 1 == step and text.count("\n### Step") == 1 and f"\n### Step {step} " in text
    assert all(latex(line.whole) in text for line in app.frame.walkthrough.lines)


def test_qts_own_words_follow_the_language(start):
    def words():
        box, field = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel), QLineEdit()
        return box.buttons()[0].text(), field.createStandardContextMenu().actions()[0].text()[:2]

    app = start(language="zh")
    assert words() == ("取消", "撤消")
    app.appearance.set_language("en")
    assert words() == ("Cancel", "&U")
    app.appearance.set_language("zh")
    assert words() == ("取消", "撤消")


def test_the_weights_and_curves_are_exported_as_the_screen_shows_them(app, answers, tmp_path):
    app.session.edit(Assign("bias_2", (0,), 0.625))
    app.session.step(1, "epoch")
    app.until(lambda: app.frame.position.done == 17)
    app.click(app.window.curves.pin)
    app.session.reset()
    app.settle()
    answers += [tmp_path / "weights", tmp_path / "curves"]
    app.exports.save_weights()
    app.exports.save_curves()
    app.settle()
    assert "threshold_2,1,,-0.625," in (tmp_path / "weights.csv").read_text("utf-8")
    assert "train_loss (" in (tmp_path / "curves.csv").read_text("utf-8")


def test_a_crash_copy_holds_the_columns_that_a_save_leaves_out(app, document):
    open_path(app, document("experiment", "inside.csv"))
    app.session.edit(Assign("bias_2", (0,), 0.625))
    keep(app)
    (copy,) = app.recovery.backups.folder.glob("*.nnviz")
    assert internal.load(copy).experiment.table.values(0)[3] == "person 3x"


def test_a_saved_run_asks_before_it_reads_a_table_outside_its_folder_again(app, answers, document, tmp_path):
    path = document("experiment").with_name("run.nnviz")
    run_file.write(
        internal.train("mlp", tmp_path / "diary.csv", ignore=["name"], epochs=1).record(), path, complete=True
    )
    opened_files.clear()
    open_path(app, path)
    answers += ["Cancel", "Read them"]
    for task in ("classification", "regression"):
        assert not opened_files
        app.session.edit(Retune({"data.target": "a"}))
        app.settle()
        assert app.frame.setup.prepared.data.task == task
