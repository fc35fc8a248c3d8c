"""Walks through the manual's tasks in the real window, and keeps its pictures.

python -m tools.manual_pictures [TASK…]
"""

import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from PIL import Image, ImageOps, ImageQt
from PySide6.QtCore import QStandardPaths, Qt
from PySide6.QtWidgets import QApplication

from nnviz.core.resources import RESOURCES
from nnviz.core.text import LANGUAGES, language
from nnviz.course.homework.key import read_key
from nnviz.course.manual import DOCS
from nnviz.ui.app.main import App
from nnviz.ui.dialogs.answering import AnswerDialog
from nnviz.ui.dialogs.marking import MarkingDialog
from nnviz.ui.dialogs.preview import Preview
from nnviz.ui.dialogs.worksheet import WorksheetDialog
from nnviz.ui.kit.application import application
from nnviz.ui.kit.theme import LIGHT
from tools.driver import Answers, Driver

CONTROL = Qt.KeyboardModifier.ControlModifier
GIVENS = "1 0 1 1 0.2 -0.3 0.4 0.1 -0.5 0.2 0.4 -0.2 -0.3 -0.2 -0.1 0.9"


def keep(widget, name):
    image = ImageOps.expand(ImageQt.fromqpixmap(widget.grab()).convert("RGB"), 2, LIGHT.muted)
    fewer = image.quantize(256, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
    fewer.save(DOCS / "pictures" / f"{name}-{language()}.png", optimize=True)


def train(app):
    app.session.race()
    app.until(lambda: app.frame.ending)
    app.settle()


def first_steps(app, answers):
    app.press("Right", times=3)
    keep(app.window, "forward")
    train(app)
    keep(app.window, "trained")


def hand_exercise(app, answers):
    app.press("T", CONTROL)
    dialog = app.hand_problems.dialog
    dialog.resize(1100, 600)
    app.until(dialog.isActiveWindow)
    app.type("3-2-1")
    app.press("Tab")
    QApplication.clipboard().setText(GIVENS)
    app.press("V", CONTROL)
    QApplication.clipboard().clear()
    keep(dialog, "givens")
    app.click(dialog.solve_button)
    app.until(lambda: dialog.solution)
    app.click(dialog.to_end)
    keep(dialog, "answer")


def program_bp(app, answers):
    answers.append(path := Path("bp.py").resolve())
    app.exports.save_program(False)
    app.until(path.exists)
    path.write_text(path.read_text("utf-8").replace("e = b * (1 - b) * (w @ g)", "e = w @ g"), "utf-8")
    app.checking.follow(path)
    app.until(lambda: app.checking.checked)
    app.settle()
    app.settle()
    keep(app.window, "check")


def data_to_report(app, answers):
    app.documents.open_path(RESOURCES / "data" / "wine.csv")
    preview = app.dialog(Preview)
    app.settle()
    keep(preview, "table")
    app.click(preview.use)
    train(app)
    app.press("L", CONTROL)
    app.until(lambda: not app.evaluating.timer.isActive())
    app.settle()
    keep(app.evaluating.dialog, "evaluation")
    answers.append(path := Path("report.docx").resolve())
    app.exports.save_report()
    app.until(path.exists)


def lecture(app, answers):
    lesson = app.session.state.page.lesson
    app.session.open_lesson(lesson, next(number for number, page in enumerate(lesson.pages) if page.questions), True)
    app.settle()
    app.press("F5")
    app.window.showNormal()
    app.window.resize(1280, 720)
    app.press("C")
    keep(app.window, "lecture")
    app.press("F5")


def homework(app, answers):
    Path("class.csv").write_text("Student ID\n001\n002\n003\n004\n")
    answers += [Path("class.csv").resolve(), Path("week-3.pdf").resolve()]
    app.exports.save_worksheet()
    setting = app.dialog(WorksheetDialog)
    setting.open_roster()
    app.settle()
    keep(setting, "setting")
    setting.save()
    app.settle()
    key, books = Path("week-3-key.nnkey").resolve(), sorted(Path("week-3").resolve().glob("*.xlsx"))
    for number, (book, paper) in enumerate(zip(books[:3], read_key(key), strict=False)):
        app.documents.open_path(book)
        answering = app.dialog(AnswerDialog)
        for place, (field, blank) in enumerate(zip(answering.fields, paper.keys[0].blanks, strict=True)):
            field.setText(f"{blank.entry.value * (-1 if place >= len(answering.fields) - number else 1):.5f}")
        answering.save()
        answering.close()
    app.homework.mark(key)
    marking = app.dialog(MarkingDialog)
    marking.answers = books[:3]
    answers.append(Path("marks.xlsx").resolve())
    marking.resize(960, 420)
    marking.mark()
    app.settle()
    marking.tabs.setCurrentIndex(0)
    app.settle()
    keep(marking, "marks")


TASKS = {task.__name__: task for task in (first_steps, hand_exercise, program_bp, data_to_report, lecture, homework)}


def main(names):
    application("-platform", "offscreen")
    answers = Answers()
    for name in names:
        for code in LANGUAGES:
            with tempfile.TemporaryDirectory() as folder, chdir(folder):
                QStandardPaths.writableLocation = lambda _, folder=folder: folder  # a first start, with no settings
                app = Driver(App(None, code))
                TASKS[name](app, answers)
                assert app.window.banner.topic != "fault", app.complaint
                app.app.shut_down(agreed=True)
                for window in QApplication.topLevelWidgets():
                    window.hide()


if __name__ == "__main__":
    main(sys.argv[1:] or TASKS)
