from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QLabel

from nnviz.core.edits import Assign, Retune
from nnviz.core.markup import latex
from nnviz.course.lessons import course
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.session.player import FLAT_OUT
from tests.calculator import assert_line_holds
from tools.driver import LEFT, PLAIN

CTRL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier
ENDLESS = Experiment("mlp", {"name": "spiral"}, {"epochs": 10**8})


def play_flat_out(app):
    app.window.transport.speed.setValue(FLAT_OUT)
    app.press("Space")


def test_the_arrows_walk_backpropagation_with_true_numbers(app):
    seen = []
    for _ in range(8):
        seen.append(app.window.formula.view.lines)
        for line in seen[-1]:
            assert_line_holds(latex(line.in_numbers))
        app.press("Right")
    assert (app.frame.position.step, app.frame.position.phase) == (1, 1)
    for lines in reversed(seen):
        app.press("Left")
        assert app.window.formula.view.lines == lines
    app.press("Right", CTRL)
    app.until(lambda: app.frame.position.done == 17)
    app.press("Left", SHIFT)
    assert app.frame.position.done == 16


def test_play_gets_every_melon_right_and_going_on_from_a_rewind_is_exact(app):
    play_flat_out(app)
    app.until(lambda: app.frame.ending)
    assert ("Correct", "17 / 17") in app.window.transport.readouts.pairs
    end, plot = app.frame, app.window.curves.plot
    np.testing.assert_equal(end.parameters, Run(course()["backprop"].pages[0].experiment).train().parameters)
    app.drag(plot, plot.area.center(), plot.area.center() - QPointF(40, 0))
    assert 0 < app.frame.position.done < end.position.done / 2
    app.press("Space")
    app.until(lambda: app.frame.ending)
    np.testing.assert_equal(app.frame.parameters, end.parameters)


def test_slow_motion_shows_every_phase_in_turn(app):
    shown = []
    app.session.trainer.painted.connect(lambda: shown.append((app.frame.position.step, app.frame.position.phase)))
    app.window.transport.speed.setValue(24)
    app.press("Space")
    app.until(lambda: app.frame.position.step == 1)
    assert list(dict.fromkeys(shown))[:7] == [(0, phase) for phase in range(7)]


def test_pointing_gives_a_value_and_clicking_its_arithmetic(app):
    point = app.weight("weights_2", (3, 0))
    assert f"{app.frame.parameters['weights_2'][3, 0]:.4f}".replace("-", "−") in app.canvas.hit(point).tip
    app.click(app.canvas, point)
    assert latex(app.frame.walkthrough.lines[0].name) == r"\Delta w_{41}"
    app.click(app.canvas, app.unit("unit_1", 2))
    assert latex(app.frame.walkthrough.lines[0].name) == r"\alpha_{3}"
    assert (app.frame.position.step, app.frame.position.phase) == (0, 0)


def test_clicking_a_point_presents_that_row(app):
    plot = app.window.states[0].view.views[0]
    app.click(plot, QPointF(*plot.to_pixels(np.array([0.245, 0.057]))))
    assert app.frame.walkthrough.sentence.startswith("Row 11 ")


def test_plus_and_minus_change_units_and_layers(app):
    app.click(app.canvas, app.canvas._painting.buttons[1][0].center())
    assert app.frame.setup.settings["hidden"] == [5]
    app.click(
        next(b for b in app.window.network.findChildren(QAbstractButton) if b.text() == "+ Layer" and b.isVisible())
    )
    assert app.frame.setup.settings["hidden"] == [5, 5]
    app.press("Z", CTRL, times=2)
    assert app.frame.setup.settings["hidden"] == [4]


def test_a_large_layer_is_a_block_that_opens_on_zoom_and_pans(start):
    app = start(Experiment("mlp", {"name": "mnist"}))
    assert app.canvas.placed["unit_1"].grid
    app.canvas.zoom_by(12)
    app.settle()
    top = app.unit("unit_1", 0).y()
    assert app.canvas.placed["unit_1"].grid is None
    app.drag(app.canvas, QPointF(5, 100), QPointF(5, 160))
    assert app.unit("unit_1", 0).y() == pytest.approx(top + 60)


def test_a_threshold_can_be_typed_and_a_weight_dragged_and_frozen(app):
    QTest.mouseDClick(app.canvas, LEFT, PLAIN, app.unit("unit_1", 1).toPoint())
    app.type("0.25")
    assert app.frame.parameters["bias_1"][1] == -0.25
    before, point = app.frame.parameters["weights_2"][0, 0], app.weight("weights_2", (0, 0))
    app.drag(app.canvas, point, point - QPointF(0, 20), point - QPointF(0, 50))
    dragged = app.frame.parameters["weights_2"]
    assert dragged[0, 0] == pytest.approx(before + 1, abs=0.03)
    app.canvas.freeze_toggled.emit("weights_2", (0, 0))
    app.press("Right", SHIFT)
    assert (app.frame.parameters["weights_2"] == dragged)[:, 0].tolist() == [True, False, False, False]


def test_the_rate_changes_mid_run_and_a_bad_one_is_refused(start):
    app = start(ENDLESS)
    play_flat_out(app)
    app.until(lambda: app.frame.position.done)
    field, done = app.window.sidebar.setup.basic.fields["learning_rate"][1], app.frame.position.done
    for text in ("0.02", "fast"):
        field.setFocus()
        field.lineEdit().selectAll()
        app.type(text)
        assert (app.frame.setup.settings["learning_rate"], field.currentText()) == (0.02, "0.02")
    assert "“Learning rate η” should be a number" in app.complaint
    assert app.frame.playing
    app.until(lambda: app.frame.position.done > done)


def test_pausing_flat_out_ends_on_a_frame_with_its_numbers(start):
    app = start(ENDLESS)
    play_flat_out(app)
    app.until(lambda: app.frame.hurried)
    QTest.keyClick(app.window, Qt.Key.Key_Space)
    app.until(lambda: not app.frame.racing)
    assert (app.frame.playing, app.window.formula.view.lines) == (False, app.frame.walkthrough.lines)
    assert app.frame.scores.metrics == app.session.trainer.ask(lambda: app.workspace.run.measured)


def test_switching_model_and_closing_mid_run_are_clean(start):
    app = start(ENDLESS)
    for model in ("som", "rbm", "mlp"):
        play_flat_out(app)
        assert app.frame.playing
        app.choose(app.window.sidebar.setup.model, model)
        assert (app.frame.setup.experiment.model, app.frame.position.done, app.frame.playing) == (model, 0, False)
    play_flat_out(app)
    assert app.window.close()
    assert app.session.trainer.isFinished()


def test_divergence_is_explained_and_reset_works(start):
    app = start(Experiment("mlp", {"name": "line"}, {"learning_rate": 1000}))
    play_flat_out(app)
    app.until(lambda: "learning rate, 1000" in app.advice_line)
    app.press("Right", times=3)
    app.press("R")
    assert (app.frame.position.done, app.advice_line) == (0, "")


def test_formulas_copy_as_latex_and_mathml_in_the_chosen_notation(app):
    app.appearance.set_view("notation", "duda")
    app.appearance.set_view("decimals", 6)
    app.press("Right")
    app.press("C", CTRL)
    assert (
        QApplication.clipboard()
        .text()
        .startswith(r"\mathrm{net}_{1}^{(1)} = \sum_{i} w_{1i}^{(1)}x_{i} + w_{10}^{(1)}")
    )
    app.press("C", CTRL | SHIFT)
    root = ElementTree.fromstring(QApplication.clipboard().text())
    assert root.tag == "{http://www.w3.org/1998/Math/MathML}math"
    assert len([*root.itertext()][-1].partition(".")[2]) == 6


def test_a_batch_says_how_it_is_combined_and_shows_any_samples_part(start):
    app = start(Experiment("mlp", settings={"batch_size": "all"}))
    assert app.window.network.hint.text == "Gradients of 17 samples are summed"
    app.window.formula.member.setValue(12)
    app.press("Right", SHIFT)
    assert latex(app.frame.walkthrough.lines[0].name) == r"\Delta w_{11}^{[12]}"


def test_changing_lesson_keeps_its_run_and_never_asks(app, answers):
    app.canvas.edited.emit(app.canvas.hit(app.unit("unit_1", 0)).assigned(2.0), None)
    app.press("Right", times=9)
    kept = app.frame
    for lesson in ("som", "backprop"):
        app.session.open_lesson(course()[lesson])
        app.settle()
    assert (app.frame.position.step, app.frame.position.phase, app.frame.walkthrough.lines, answers.asked) == (
        kept.position.step,
        kept.position.phase,
        kept.walkthrough.lines,
        0,
    )


def test_language_theme_and_layout_are_switched_and_remembered(start):
    app = start()
    app.click(app.window.transport.language)
    app.appearance.set_theme("dark")
    app.window.docks["state 2"].toggleViewAction().trigger()
    app.settle()
    words = [
        w.text() for w in app.window.findChildren(QLabel) + app.window.findChildren(QAbstractButton) if w.isVisible()
    ]
    assert {word for word in words if word.isascii() and word.strip("×.0123456789")} == {"nnviz", "English"}
    app.window.close()
    again = start(language=None)
    assert (again.frame.position.titles[0], len(again.window.open_states)) == ("样本", 2)
    assert again.window.grab().toImage().pixelColor(3, 300).lightness() < 60
    again.window.reset_layout()
    assert len(again.window.open_states) == 1


def test_the_window_fits_a_projector_and_its_controls_have_names(app):
    app.window.resize(1024, 650)
    app.window.sidebar.turn_to("setup")
    app.settle()
    assert (app.window.width(), app.window.height()) == (1024, 650)
    assert all(
        button.text() or button.accessibleName()
        for button in app.window.findChildren(QAbstractButton)
        if button.isVisible()
    )
    assert all(combo.accessibleName() for combo in app.window.findChildren(QComboBox))


def test_a_fault_in_the_trainer_is_shown_and_the_work_survives(app):
    app.press("Right", SHIFT)
    app.send(lambda: 1 / 0)
    app.settle()
    assert "ZeroDivisionError" in app.complaint
    app.window.banner.show_message("")
    app.session.edit(Retune({"learning_rate": 1}))
    app.press("Right", SHIFT)
    assert app.frame.position.done == 2


def test_a_fault_in_a_panel_is_shown_with_details_and_the_rest_goes_on(app, monkeypatch):
    monkeypatch.setattr("nnviz.parts.layers.panels.weights", lambda *_: [][0])
    app.window.states[0].choose("weights")
    app.press("Right", SHIFT, times=2)
    assert app.frame.position.done == 2
    assert app.window.states[0].note.text() == "This panel could not be drawn."
    app.click(app.window.banner.offers.itemAt(0).widget())
    assert "IndexError" in QApplication.clipboard().text()
    app.window.states[0].choose("surface")
    app.settle()
    app.window.banner.show_message("")


def test_a_click_on_one_run_is_not_applied_to_the_next(app):
    app.session.open_run(Experiment("mlp", {"name": "xor"}))
    app.session.edit(Assign("bias_1", (0,), 7.0))
    app.settle()
    assert app.frame.setup.prepared.data.name == "xor"
    assert not app.frame.setup.edited


@pytest.mark.qt_no_exception_capture
def test_a_fault_in_painting_is_reported_once_and_stepping_goes_on(app, monkeypatch):
    said, say = [], app.window.banner.show_message
    with monkeypatch.context() as patch:
        patch.setattr("sys.excepthook", lambda _, error, __: app.session.reporter.report(error))
        patch.setattr(
            app.window.banner, "show_message", lambda *given, **more: (said.append(given), say(*given, **more))
        )
        patch.setattr("nnviz.ui.panes.formula.fitted", lambda *_: 1 / 0)
        app.press("Right")
        assert "ZeroDivisionError" in app.complaint
        assert (len(said), app.frame.position.phase) == (1, 1)
    app.window.banner.show_message("")


def test_a_clicked_unit_takes_the_outline_when_an_earlier_phase_explains_it(app):
    app.press("Right", times=3)
    hidden = app.frame.network.groups[1].part
    app.click(app.canvas, app.unit(hidden, 1))
    assert (app.frame.position.phase, app.frame.walkthrough.phase) == (3, 1)
    assert [group.focus for group in app.frame.network.groups] == [None, 1, None]
