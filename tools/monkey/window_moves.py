"""Moves in the main window: playing, pointing, and changing the run."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QLineEdit

from nnviz.core.settings import Number, Several
from nnviz.data.builtin import BUILTIN
from nnviz.ui.features.presenting import PANELS
from nnviz.ui.kit.form import SettingField
from nnviz.ui.kit.theme import THEMES
from nnviz.ui.kit.widgets import ToolButton
from tools.driver import LEFT, PLAIN
from tools.monkey.monkey import TYPED, visible


def step(monkey):
    direction, stride = monkey.choice((1, 1, -1)), monkey.choice(("phase", "phase", "phase", "step", "epoch"))
    for _ in range(monkey.random.randint(1, 3)):
        monkey.session.step(direction, stride)


def play_or_pause(monkey):
    monkey.window.transport.speed.setValue(monkey.random.randint(0, 120))
    monkey.window.transport.buttons["play"].click()


def play(monkey):
    monkey.window.transport.speed.setValue(monkey.choice((30, 70, monkey.window.transport.speed.maximum())))
    monkey.session.toggle_playing()
    monkey.app.settle()
    if monkey.app.frame.playing:
        monkey.session.toggle_playing()


def rewind(monkey):
    monkey.session.seek(monkey.random.randint(0, monkey.app.frame.position.reached))


def reset(monkey):
    monkey.session.reset()


def turn_page(monkey):
    if page := monkey.session.state.page:
        monkey.session.open_lesson(page.lesson, monkey.random.randrange(len(page.lesson.pages)))


def change_panel(monkey):
    monkey.trail.append(monkey.choice(list(monkey.app.frame.offered)))
    monkey.choice(monkey.window.open_states or monkey.window.states).choose(monkey.trail[-1])


def change_stage(monkey):
    if monkey.random.random() < 0.3:
        monkey.window.toggle_stage(monkey.app.frame)
    else:
        monkey.trail.append(monkey.choice([*monkey.app.frame.offered, "curves", ""]))
        monkey.window.put_on_stage(monkey.trail[-1])


def use_a_bookmark(monkey):
    if monkey.random.random() < 0.6:
        monkey.session.go_to_next_bookmark(monkey.choice((1, -1)))
    else:
        monkey.choice((monkey.app.bookmarks.add, monkey.app.bookmarks.add, monkey.app.bookmarks.remove))()


def click(monkey):
    view = monkey.view()
    QTest.mouseClick(view, LEFT, PLAIN, monkey.spot(view).toPoint())


def drag(monkey):
    view = monkey.view()
    monkey.drag(view, monkey.spot(view))


def set_value(monkey):
    view = monkey.view()
    point = monkey.spot(view)
    QTest.mouseDClick(view, LEFT, PLAIN, point.toPoint())
    for field in visible(view, QLineEdit):
        QTest.keyClicks(field, monkey.choice(TYPED))
        QTest.keyClick(field, Qt.Key.Key_Return)


def walk_the_canvas(monkey):
    if canvas := monkey.app.canvas:
        QTest.keyClick(canvas, monkey.choice((Qt.Key.Key_Up, Qt.Key.Key_Down)))
        canvas.zoom_by(monkey.choice((0, 0, 0, 3)))
    if (member := monkey.window.formula.member).isVisible():
        member.setValue(monkey.random.randint(member.minimum(), member.maximum()))


def press_a_control(monkey):
    cards = [monkey.window.network, *monkey.window.open_states]
    controls = [
        each for card in cards for kind in (QAbstractButton, QComboBox) for each in visible(card.controls, kind)
    ]
    if controls and isinstance(control := monkey.choice(controls), QComboBox):
        monkey.choose(control)
    elif controls:
        monkey.trail.append(control.text())
        control.click()


def change_a_setting(monkey):
    setup = monkey.window.sidebar.setup
    monkey.window.sidebar.turn_to("setup")
    if not setup.more.isChecked():
        setup.more.click()
    QApplication.processEvents()
    if not (fields := visible(setup, SettingField)):
        return
    field = monkey.choice(fields)
    setting = field.setting.item if isinstance(field.setting, Several) else field.setting
    if isinstance(setting, Number) and monkey.random.random() < 0.5:
        text = str(monkey.choice((setting.low, setting.high) if monkey.extremes else (setting.low, "many")))
        monkey.trail.append(f"{field.setting.key}: {text}")
        field.setEditText(text)
        QTest.keyClick(field.lineEdit(), Qt.Key.Key_Return)
    else:
        monkey.choose(field)


def change_data(monkey):
    monkey.window.sidebar.turn_to("setup")
    monkey.choose(monkey.window.sidebar.setup.data)


def change_model(monkey):
    monkey.window.sidebar.turn_to("setup")
    monkey.choose(monkey.window.sidebar.setup.model)


def change_wording(monkey):
    if monkey.random.random() < 0.4:
        monkey.window.transport.language.click()
    else:
        monkey.choice(monkey.window.formula.notation.menu().actions()).trigger()


def change_look(monkey):
    match monkey.random.randrange(4):
        case 0:
            monkey.app.appearance.set_theme(monkey.choice(list(THEMES)))
        case 1:
            monkey.choice(monkey.window.formula.decimals.menu().actions()).trigger()
        case 2 if not monkey.window.magnifier:
            monkey.window.resize(monkey.random.randint(900, 1400), monkey.random.randint(560, 800))
        case _:
            monkey.choice(list(monkey.window.docks.values())[:-1]).toggleViewAction().trigger()


def open_a_lesson(monkey):
    lesson = monkey.choice([*monkey.app.course.lessons.values()])
    monkey.trail.append(lesson.name)
    monkey.session.open_lesson(lesson, monkey.random.randrange(len(lesson.pages)))


def take_any_data(monkey):
    monkey.trail.append(monkey.choice(list(BUILTIN)))
    monkey.session.choose_data(monkey.trail[-1])


def press_a_button(monkey):
    window = monkey.window
    cards = (window.curves, window.advice, window.network.verdict, window.quiz, window.sidebar.lesson)
    buttons = [each for card in cards for each in visible(card, ToolButton) if not each.menu()]
    button = monkey.choice(
        [*(each for each in buttons if each is not window.sidebar.lesson.study), *window.network.tabs]
    )
    monkey.trail.append(button.text())
    button.click()


def answer_a_question(monkey):
    pane = monkey.window.sidebar.lesson
    if choices := [choice for choice in pane.card.choices if choice.isVisible()]:
        QTest.mouseClick(monkey.choice(choices), LEFT)
    elif pane.question.isVisible():
        pane.question.click()


def quiz(monkey):
    if monkey.window.quiz.field.isVisible() and monkey.random.random() < 0.7:
        monkey.window.quiz.field.setText(monkey.choice(TYPED))
        QTest.keyClick(monkey.window.quiz.field, Qt.Key.Key_Return)
    else:
        monkey.app.quiz.toggle()


def follow_the_other_run(monkey):
    monkey.app.comparing.follow_other()


def present(monkey):
    presenting = monkey.app.presenting
    if not presenting.active or monkey.random.random() < 0.6:
        presenting.toggle()
    else:
        presenting.choose(monkey.choice(list(PANELS)))


def point(monkey):
    """Use the laser, the spotlight or the blank screen of a presentation."""
    if magnifier := monkey.window.magnifier:
        if monkey.random.random() < 0.2:
            magnifier.set_blank(True)
        else:
            magnifier.use(monkey.choice(("laser", "spotlight", "")))
        view = monkey.view()
        place = view.mapTo(magnifier.content, monkey.spot(view).toPoint())
        monkey.drag(magnifier.viewport(), QPointF(magnifier.mapFromScene(QPointF(place))))


def use_the_clicker(monkey):
    monkey.app.presenting.click(monkey.choice((1, 1, -1)))


def undo_or_redo(monkey):
    monkey.choice((monkey.app.editors.undo, monkey.app.editors.redo)).trigger()


def save_or_open(monkey):
    path = monkey.folder / "mid-run.nnviz"
    if path.exists() and monkey.random.random() < 0.5:
        monkey.app.documents.open_path(path)
    else:
        monkey.replies.append(path)
        monkey.app.documents.save_as()


def undo_and_redo(monkey):
    before = monkey.app.frame
    if monkey.session.state.snapshot.can_undo:
        monkey.app.editors.undo.trigger()
        monkey.app.settle()
        monkey.app.editors.redo.trigger()
        monkey.app.settle()
        _assert_back_at(monkey, before)


def save_and_reopen(monkey):
    before, path = monkey.app.frame, monkey.folder / "monkey.nnviz"
    monkey.replies.append(path)
    monkey.app.documents.save_as()
    monkey.app.settle()
    monkey.app.documents.open_path(path)
    monkey.app.settle()
    assert monkey.window.banner.topic != "mistake" or not monkey.app.complaint, (monkey.app.complaint, monkey.trail)
    _assert_back_at(monkey, before)


def _assert_back_at(monkey, before):
    if not (before.playing or monkey.faults):
        now = monkey.app.frame
        assert (now.position.step, now.position.phase) == (before.position.step, before.position.phase), monkey.trail
        assert now.setup.settings == before.setup.settings, monkey.trail
        weights = [[side.parameters for side in frame.sides] for frame in (now, before)]
        np.testing.assert_equal(*weights, str(monkey.trail))
