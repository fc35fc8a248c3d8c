import pytest
from PySide6.QtCore import QEvent, QObject, QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from nnviz.course.problem_form import PARAMETER, Place
from nnviz.engine import experiment_file
from nnviz.engine.experiment import Experiment

NUMBERS = ["1", "0", "1", "1", "0.2", "-0.3", "0.4", "0.1", "-1/2", "0.2", "0.4", "-0.2", "-0.3", "-0.2", "-0.1", "0.9"]
CONTROL = Qt.KeyboardModifier.ControlModifier


class Clicks(QObject):
    """Counts presses of the mouse anywhere in the application."""

    def __init__(self):
        super().__init__()
        self.times = set()  # one press may be handed on to a widget's parents

    def eventFilter(self, target, event):
        if event.type() == QEvent.Type.MouseButtonPress:
            self.times.add(event.timestamp())
        return False


def keys(text):
    for letter in text:
        key = {"\t": Qt.Key.Key_Tab, "\n": Qt.Key.Key_Return}.get(letter, letter)
        QTest.keyClick(QApplication.focusWidget(), key)


def opened(app):
    app.click(app.hand_problems.link)
    dialog = app.hand_problems.dialog
    app.until(dialog.isActiveWindow)
    return dialog


def test_a_bp_problem_takes_its_sixteen_numbers_and_three_clicks(start):
    app = start(Experiment("hopfield"))
    clicks = Clicks()
    QApplication.instance().installEventFilter(clicks)
    dialog = opened(app)
    app.click(dialog.network)
    menu = dialog.network.view()
    entry = menu.model().index(dialog.network.values.index("mlp"), 0)
    place = menu.visualRect(entry).center()
    QTest.mouseMove(menu.viewport(), place)
    app.until(lambda: menu.currentIndex() == entry)  # a real pointer takes a moment to arrive
    QTest.mouseClick(menu.viewport(), Qt.MouseButton.LeftButton, pos=place)
    QApplication.instance().removeEventFilter(clicks)
    app.until(dialog.isActiveWindow)
    keys("3-2-1\t\t" + "\t".join(NUMBERS[:8]) + "\n" + "\n".join(NUMBERS[8:]) + "\n")
    app.until(lambda: dialog.solution)
    assert len(clicks.times) == 3 and dialog.answer.isVisible()

    app.click(dialog.buttons["copy"])
    assert "w_11 = −0.2608" in QApplication.clipboard().text().rpartition("Answer")[2]
    app.click(dialog.buttons["step"])
    assert app.frame.parameters["weights_1"].tolist() == [[0.2, -0.3], [0.4, 0.1], [-0.5, 0.2]]
    assert opened(app).field(Place(PARAMETER, "weights_1", (2, 0))).text() == "-1/2"


@pytest.mark.slow
def test_a_pasted_problem_with_a_mistake_is_mended_exported_saved_and_opened_again(start, answers, tmp_path):
    app = start(Experiment("mlp"))
    dialog = opened(app)
    keys("3-2-1\t\t")
    QApplication.clipboard().setText("，".join(NUMBERS).replace("0.1，-1/2", "o.1，−1/2"))
    app.press("V", CONTROL)
    app.click(dialog.solve_button)
    assert "“o.1”" in dialog.error_label.text() and QApplication.focusWidget().text() == "o.1"
    keys("0.1")
    answers += [tmp_path / "a.docx", tmp_path / "a.pdf", tmp_path / "a.toml"]
    for name, button in (("a.docx", "export"), ("a.pdf", "export"), ("a.toml", "save")):
        app.click(dialog.buttons[button])
        app.until((tmp_path / name).exists)
    saved = experiment_file.read(tmp_path / "a.toml")
    assert saved == dialog.form.experiment()
    assert opened(start(saved)).form.experiment().parameters == saved.parameters


@pytest.mark.slow
def test_a_weight_is_typed_onto_the_diagram(start):
    app = start(Experiment("mlp"))
    dialog = opened(app)
    canvas = dialog.diagram.views[0]
    app.until(lambda: canvas.edges)
    edges = next(edges for edges in canvas.edges if edges.links.weights.parameter == "weights_2")
    point = QPointF(*edges.at(0.5)[edges.ends.tolist().index([1, 0]), 0])
    app.click(canvas, point)
    field = dialog.field(Place(PARAMETER, "weights_2", (1, 0)))
    assert field.hasFocus()
    QTest.mouseDClick(canvas, Qt.MouseButton.LeftButton, pos=point.toPoint())
    app.type("-0.7")
    assert field.text() == "-0.7"


@pytest.mark.slow
def test_every_network_has_a_form_and_each_keeps_its_numbers(start):
    app = start(Experiment("mlp"))
    dialog = opened(app)
    keys("3-2-1\t\t" + "\t".join(NUMBERS))
    for model in (*dialog.network.values, "mlp"):
        app.choose(dialog.network, model)
        assert dialog.sheet.fields and not dialog.error_label.text()
    assert [dialog.field(cell.place).text() for cell in dialog.shown.cells] == NUMBERS
