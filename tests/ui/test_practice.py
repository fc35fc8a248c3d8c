from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from nnviz.engine.experiment import Experiment
from nnviz.ui.dialogs.practice import PracticeDialog


def practise(app):
    app.window.sidebar.course.practice.click()
    return app.dialog(PracticeDialog)


def enter(row, text):
    QTest.keyClicks(row.field, text)
    QTest.keyClick(row.field, Qt.Key.Key_Return)


def test_a_learner_is_marked_shown_the_working_and_reminded_after_a_restart(start):
    app = start(Experiment("svm"))
    dialog = practise(app)
    q, alpha = (blank.entry.value for blank in dialog.attempt.key.blanks[:2])
    enter(dialog.rows[0], f"{q:g}")
    assert dialog.focusWidget() is dialog.rows[1].field
    enter(dialog.rows[1], f"1/{q:g}")
    assert "Both multipliers" in dialog.rows[1].comment.text() and dialog.isVisible()
    dialog.rows[1].show_working.click()
    assert float(dialog.rows[1].field.text()) == round(alpha, 4) and dialog.rows[1].working.isVisible()

    dialog.canvas.click()
    app.settle()
    assert app.frame.setup.experiment.data["inputs"] == dialog.attempt.problem.experiment.data["inputs"]
    assert not dialog.isVisible() and app.window.banner.isVisible()
    assert practise(app) is dialog
    dialog.close()

    dialog = practise(start(Experiment("lms")))
    assert dialog.kind.value == "lms" and dialog.review.text() == "Review my mistakes (1)"
    dialog.review.click()
    assert [row.verdict.text() for row in dialog.rows[:2]] == ["", "Wrong before"]
    dialog.forget.click()
    assert not dialog.review.isVisible() and not app.session.preferences.value("misses")
