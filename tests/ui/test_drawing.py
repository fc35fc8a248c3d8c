"""The contract's last clause: every figure of every network draws."""

from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF, QSize
from PySide6.QtGui import QRawFont
from PySide6.QtWidgets import QApplication

from nnviz.cli import main
from nnviz.core.figures import Axis, Matrix, Path, Plot, Quantity, Scale
from nnviz.core.markup import Symbol
from nnviz.core.presenter import View
from nnviz.core.resources import RESOURCES
from nnviz.session.cursor import Cursor
from nnviz.session.frame import Detail, frame_of
from nnviz.ui.export.pictures import image_of
from nnviz.ui.export.render import hidden_window
from nnviz.ui.kit.application import apply_theme
from nnviz.ui.kit.theme import LIGHT
from nnviz.ui.views.any import StackView
from nnviz.ui.views.base import FigureView
from tests.models.cases import every_case


def pixels(widget):
    image = image_of(widget)
    return np.frombuffer(image.constBits(), np.uint32).reshape(image.height(), -1).copy()


def answers_to_the_pointer(card):
    views = [view for view in card.findChildren(FigureView) if view.isVisible() and not isinstance(view, StackView)]
    grid = np.linspace(0.1, 0.9, 5)
    return [view.hit(QPointF(view.width() * x, view.height() * y)) for view in views for x in grid for y in grid]


@pytest.fixture(scope="module")
def window(qapp):
    apply_theme(LIGHT)
    window = hidden_window(QSize(1280, 650), None, 0)
    yield window
    window.deleteLater()


@every_case
def test_every_phase_and_panel_draws(case, window):
    cursor = Cursor(case.run(case.steps[-1]), 0)
    count = len(cursor.outline())
    for index in sorted({*range(min(count, 8)), count - 1}):
        cursor.go_to_phase(index)
        frame = frame_of(cursor, View())
        window.display(frame)
        QApplication.processEvents()
        assert len(np.unique(pixels(window.network.view)[::3, ::3])) > 4
        assert len(np.unique(pixels(window.formula.view)[::3, ::3])) > 4
    answers_to_the_pointer(window.network)
    for key in frame.offered:
        window.states[0].key = key
        window.states[0].display(frame_of(cursor, View(panels=(key,)), Detail.PANELS))
        QApplication.processEvents()
        assert len(np.unique(pixels(window.states[0])[30::2, ::2])) > 4, key
        answers_to_the_pointer(window.states[0])


def shown(figure):
    apply_theme(LIGHT)
    view = StackView()
    view.resize(300, 240)
    view.display(figure, 4)
    view.show()
    QApplication.processEvents()
    return view


def test_a_constant_matrix_is_one_colour_with_its_value_in_the_legend():
    view = shown(Matrix(Quantity(Symbol, np.full((30, 30), 2.5)), Scale.between(2.5, 2.5), "a", "b"))
    assert len(np.unique(pixels(view)[60:180, 80:260])) == 1
    assert view.views[0].keys()[0].ends == ("", "", "2.5")


def test_a_loss_of_zero_stays_visible_on_a_log_axis():
    view = shown(Plot(Axis("x"), Axis("y", log=True), (Path(np.array([[0, 0.0], [1, 0.0]]), ink="positive"),)))
    assert (pixels(view) == LIGHT.ink("positive").rgb()).sum() > 100


def test_the_bundled_fonts_have_every_character_that_we_show():
    fonts = [QRawFont(str(RESOURCES / "fonts" / name), 12) for name in ("sans.otf", "chinese.otf", "math.ttf")]
    used = {
        c
        for folder in ("translations", "lessons")
        for path in (RESOURCES / folder).rglob("*.toml")
        for c in path.read_text("utf-8")
    }
    assert {c for c in used - set("\n\t") if not any(font.supportsCharacter(ord(c)) for font in fonts)} == set()


def test_render_writes_each_format(tmp_path):
    for name in ("a.png", "a.svg", "a.pdf"):
        assert main(["render", "backprop", "--epochs", "5", "--size", "1280x650", "--out", str(tmp_path / name)]) == 0
    assert main(["render", "som", "--epochs", "1", "--panel", "curves", "--out", str(tmp_path / "a.gif")]) == 0
    assert Image.open(tmp_path / "a.png").size == (1280, 650)
    tags = [element.tag.rpartition("}")[2] for element in ElementTree.parse(tmp_path / "a.svg").iter()]
    assert tags.count("path") > 200 and "text" not in tags
    assert b"/FontFile" in (tmp_path / "a.pdf").read_bytes()
    assert Image.open(tmp_path / "a.gif").n_frames > 10
