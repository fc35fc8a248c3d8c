"""Longer pieces of work, carried through to their end, which single moves would seldom reach."""

from functools import partial

from nnviz.course import templates
from nnviz.course.homework.setting import HomeworkFiles
from nnviz.studies import study_file
from nnviz.ui.dialogs.answering import AnswerDialog
from nnviz.ui.dialogs.marking import MarkingDialog
from nnviz.ui.dialogs.page import PageDialog
from nnviz.ui.dialogs.worksheet import WorksheetDialog
from tools.monkey.dialog_moves import use_a_dialog
from tools.monkey.monkey import TYPED, visible
from tools.monkey.replies import NAMES


def _potter(monkey, moves=4):
    for _ in range(moves):
        use_a_dialog(monkey)


def export(monkey):
    exports = monkey.app.exports
    pictures = [partial(act, "view") for act in (exports.save_picture, exports.copy_picture)]
    pictures += [partial(exports.copy_picture, part) for part in ("network", "formula", "curves", "state 1")]
    tables = [exports.save_curves, exports.save_data, exports.save_weights, monkey.app.documents.save_experiment]
    monkey.choice([*pictures, *tables])()


def write_a_document(monkey):
    exports = monkey.app.exports
    monkey.choice([exports.save_solution, exports.save_report, partial(exports.save_web_page, "run")])()
    monkey.app.until(lambda: not exports.files_in_progress())


def evaluate(monkey):
    monkey.app.evaluating.show()
    monkey.app.settle()
    _potter(monkey)


def work_a_problem(monkey):
    """Fill in every empty cell, so that there is a solution to show."""
    monkey.app.hand_problems.open()
    dialog = monkey.app.hand_problems.dialog
    monkey.choose(dialog.network)
    for place in list(dialog.sheet.fields):  # a cell may come or go as another is filled
        if (field := dialog.sheet.fields.get(place)) and not field.text():
            field.insert(monkey.choice(("1", "1", "0", "-1")))
            field.editingFinished.emit()
    dialog.solve_button.click()
    monkey.app.settle()
    _potter(monkey)


def practise(monkey):
    monkey.app.practice.open()
    dialog = monkey.app.practice.dialog
    monkey.choose(dialog.kind)
    _potter(monkey)
    if monkey.app.practice.dialog:
        dialog.check_all()


def run_a_study(monkey):
    """Run a study of the experiment on the screen, of one epoch and two seeds, or begin a bundled one."""
    if monkey.random.random() < 0.3:
        monkey.app.studies.open(monkey.choice(list(study_file.bundled())))
        monkey.app.studies.dialog.cancel()
        return
    path, model = monkey.replies.new_path(".toml"), monkey.app.frame.setup.experiment.model
    path.write_text(f'seeds = 2\nexperiment = {{ model = "{model}", settings.epochs = 1 }}\n')
    monkey.app.studies.open(str(path))
    monkey.app.studies.dialog.start.click()
    monkey.app.settle()
    _potter(monkey)


def _worksheet_dialog(monkey):
    monkey.app.exports.save_worksheet()
    dialog = monkey.app.dialog(WorksheetDialog)
    monkey.app.choose(dialog.kind, monkey.choice(list(templates.bundled())))
    dialog.count.setValue(1)
    return dialog


def print_a_worksheet(monkey):
    _worksheet_dialog(monkey).save()


def set_and_mark_homework(monkey):
    app, out = monkey.app, monkey.replies.new_path(".pdf")
    dialog, places = _worksheet_dialog(monkey), HomeworkFiles.named(out)
    monkey.replies += [monkey.folder / "roster.csv", out]
    dialog.open_roster()
    dialog.save()
    app.settle()
    app.documents.open_path(monkey.choice(sorted(places.folder.glob("*.xlsx"))))
    paper = app.dialog(AnswerDialog)
    for field in paper.fields:
        field.setText(monkey.choice(TYPED))
    assert paper.save() and paper.close(), monkey.trail
    app.documents.open_path(places.key)
    marking = app.dialog(MarkingDialog)
    marking.answers = [places.folder]
    marking.mark()
    app.settle()
    assert marking.out, (marking.error_label.text(), monkey.trail)


def check_a_program(monkey):
    """Export the run as a program, whole or blank, and check that file."""
    monkey.replies.append(path := monkey.replies.new_path(".py"))
    monkey.app.exports.save_program(blank=monkey.random.random() < 0.5)
    monkey.app.settle()
    if path.exists():
        monkey.app.checking.follow(path)
        monkey.app.settle()


def add_a_page(monkey):
    """Add the view to a lesson, and sometimes pack that lesson and open the packed file."""
    monkey.app.authoring.add_page()
    for dialog in visible(monkey.window, PageDialog)[-1:]:
        for field in dialog.fields.values():
            field.setPlainText(monkey.choice(NAMES))
        dialog.add.click()
        monkey.app.settle()
    if monkey.random.random() < 0.5:
        monkey.replies.append(path := monkey.replies.new_path(".nnlesson"))
        monkey.app.authoring.pack()
        monkey.app.settle()
        monkey.app.documents.open_path(path)
