"""The Algorithm tab, used as a student would."""

from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QFont, QKeySequence, QRawFont
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from nnviz.core.notation import NOTATIONS
from nnviz.core.resources import RESOURCES
from nnviz.core.text import LANGUAGES, set_language
from nnviz.course.algorithms import every_line
from nnviz.engine.experiment import Experiment, model_names
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor
from nnviz.session.listing import listing_of
from nnviz.ui.kit.theme import DARK, LIGHT, painting_in
from nnviz.ui.panes.algorithm import AlgorithmPane, pseudocode_row
from nnviz.ui.panes.numbered import MONO_FAMILIES, NumberedText, Row, TextRun


@pytest.fixture
def pane(qtbot):
    made = AlgorithmPane()
    qtbot.addWidget(made)
    made.resize(660, 300)
    made.show()
    made.activateWindow()
    qtbot.waitUntil(made.isActiveWindow)
    return made


def show(pane, model="mlp", phase=0, notation="zhou"):
    run = Run(Experiment(model))
    listing = listing_of(Cursor(run, phase))
    pane.display(listing, run.settings, notation)
    return listing


def copied(text):
    text.selectAll()
    text.setFocus()
    QTest.keySequence(text, QKeySequence.StandardKey.Copy)
    return QApplication.clipboard().text()


def test_the_bundled_fonts_have_every_letter_of_the_pseudocode():
    fonts = [QRawFont(str(RESOURCES / "fonts" / name), 12) for name in ("sans.otf", "math.ttf", "chinese.otf")]
    letters = set()
    for language in LANGUAGES:
        set_language(language)
        lines = [line for model in model_names() for line in every_line(model)]
        rows = [pseudocode_row(1, line, notation) for line in lines for notation in NOTATIONS]
        letters |= {letter for row in rows for piece in row.pieces for letter in piece.text}
    assert len(letters) > 300
    letters.remove("\N{WORD JOINER}")
    assert [letter for letter in letters if not any(font.supportsCharacter(ord(letter)) for font in fonts)] == []


def test_the_source_is_monospaced():
    font = QRawFont.fromFont(QFont(MONO_FAMILIES))
    assert font.familyName() == "nnviz Mono"
    assert len({step.x() for step in font.advancesForGlyphIndexes(font.glyphIndexesForString("iW .η"))}) == 1


@pytest.mark.parametrize("size", [(660, 300), (1100, 620)])
@pytest.mark.parametrize("model", ["mlp", "boltzmann", "cascade-correlation", "svm"])
def test_the_line_that_yielded_and_the_pseudocode_for_it_are_in_view(pane, model, size):
    pane.resize(*size)
    cursor = Cursor(Run(Experiment(model)))
    for _ in range(10):
        listing = listing_of(cursor)
        pane.display(listing, cursor.run.settings, "zhou")
        QApplication.processEvents()
        (paused,) = (each.paused for each in listing.rule if each.paused)
        (place,) = (k for k in pane.source.lit if pane.source.rows[k].number == paused)
        for text, row in ((pane.source, place), (pane.pseudocode, min(pane.pseudocode.lit))):
            assert -2 <= text.box(row).top() < text.box(row).bottom() <= text.viewport().height() + 2
        cursor.forward("phase")


def test_clicking_a_line_chooses_its_phase(pane):
    listing, heard = show(pane), []
    pane.phase_chosen.connect(heard.append)
    for place in (1, 4):  # "repeat", which has no phase, and the output layer
        point = pane.pseudocode.box(place).center().toPoint()
        QTest.mouseClick(pane.pseudocode.viewport(), Qt.MouseButton.LeftButton, pos=point)
    assert heard == [2]
    assert listing.phases[1:3] == ("forward", "forward")


def test_the_window_keeps_its_keys_but_a_selection_is_copied(pane):
    listing, pressed = show(pane), []
    keys = ["Space", "Left", "Right", "Shift+Right", "Ctrl+Right", "Ctrl+C"]
    for key in keys:
        pane.addAction(action := QAction(pane))
        action.setShortcut(key)
        action.triggered.connect(lambda _=False, key=key: pressed.append(key))
    pane.source.setFocus()
    for key in keys:
        QTest.keySequence(pane.source, key)
    assert copied(pane.source) == "\n".join(listing.rule[0].lines)
    assert pressed == keys


def test_pseudocode_follows_the_notation_and_the_language_and_is_copied_as_plain_text(pane):
    show(pane)
    assert "\n    Δw_{hj} = ηg_{j}b_{h}; Δθ_{j} = −ηg_{j}\n" in copied(pane.pseudocode)
    set_language("zh")
    show(pane, notation="duda")
    assert "输出层：z_{k} = f(∑_{j} w_{kj}y_{j} + w_{k0})" in copied(pane.pseudocode)


def test_the_theme_is_followed(pane):
    for each in (DARK, LIGHT):
        with painting_in(each):
            show(pane)
        assert pane.source.document().firstBlock().textFormats()[0].format.foreground() == each.ink("accent")


def test_type_grows_with_the_room(pane):
    def line_height(text):
        return min(text.box(place).height() for place in range(len(text.rows)))  # a long row wraps

    show(pane)
    small = line_height(pane.source), line_height(pane.pseudocode)
    pane.resize(1100, 620)
    QApplication.processEvents()
    assert line_height(pane.source) > small[0]
    assert line_height(pane.pseudocode) > small[1]


def test_without_pseudocode_or_source_the_pane_says_what_it_can(pane):
    listing = show(pane)
    pane.display(replace(listing, model="own", rule=(replace(listing.rule[0], lines=()),), called=()), {}, "zhou")
    assert not pane.pseudocode.isVisible()
    assert pane.source.toPlainText().startswith("The source of MLP.step cannot be read")


def test_on_a_laptop_the_source_takes_the_state_panels_room_and_gives_it_back(app):
    panel = app.window.docks["state 1"]
    app.press("A")
    assert not panel.isVisible() and app.window.network.width() > 950
    app.press("A")
    assert panel.isVisible() and app.frame.panels


def test_lines_can_be_lit_before_they_have_ever_been_shown(qtbot):
    qtbot.addWidget(text := NumberedText(1.4))
    text.display([Row(k, (TextRun("w ← w + Δw", "text"),)) for k in (1, 2)], 12, {1}, 1)
    text.show()
    assert text.lit == {1} and text.box(1).top() >= text.box(0).bottom() > 0
