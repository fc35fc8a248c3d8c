"""A sitting at one window: how often each move is made, and what the window is left holding."""

import gc
import threading
from collections import Counter

from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QApplication, QMenu

from nnviz.core.errors import UserError
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.session.difference import DATA, MODEL, matched
from tools.monkey import dialog_moves as dialogs
from tools.monkey import errands
from tools.monkey import window_moves as window

FIGURE_MOVES = (window.step, window.change_panel, window.click, window.drag, window.press_a_control)
OTHER_MOVES = (
    *(window.play, window.rewind, window.reset, window.turn_page, window.set_value, window.walk_the_canvas),
    *(window.change_a_setting, window.change_data, window.change_wording, window.undo_and_redo),
    *(window.save_and_reopen, dialogs.edit_weights, dialogs.edit_rows, dialogs.predict),
    *(window.press_a_button, window.quiz, window.use_the_clicker, window.change_stage, window.use_a_bookmark),
)
ERRANDS = (
    *(errands.evaluate, errands.work_a_problem, errands.practise, errands.run_a_study, errands.add_a_page),
    *(errands.print_a_worksheet, errands.set_and_mark_homework, errands.check_a_program, errands.write_a_document),
)
CHECKED = (window.undo_and_redo, window.save_and_reopen)  # they compare two frames, so the run must stand still
# The costlier a move, the rarer it is.
WEIGHTS = {
    **dict.fromkeys((window.step, window.click, window.rewind, window.use_the_clicker, dialogs.use_a_dialog), 80),
    **dict.fromkeys((window.drag, window.press_a_control, window.change_panel, window.walk_the_canvas), 40),
    **dict.fromkeys((window.play_or_pause, window.press_a_button, window.set_value, window.use_a_bookmark), 30),
    **dict.fromkeys((window.change_a_setting, window.undo_or_redo, window.change_stage, dialogs.use_a_menu), 20),
    **dict.fromkeys((window.answer_a_question, window.point, window.follow_the_other_run, dialogs.cancel_the_work), 20),
    **dict.fromkeys((window.reset, window.quiz, window.turn_page, dialogs.close_a_dialog), 8),
    **dict.fromkeys((window.change_model, window.change_data, window.take_any_data, window.open_a_lesson), 3),
    **dict.fromkeys((dialogs.use_a_buttons_menu, dialogs.use_a_context_menu), 8),
    **dict.fromkeys((dialogs.side_by_side, window.present, dialogs.drop), 3),
    **dict.fromkeys((window.change_wording, window.change_look, window.save_or_open, errands.export), 1),
    **dict.fromkeys((*CHECKED, dialogs.edit_weights, dialogs.edit_rows, dialogs.predict), 0.5),
    **dict.fromkeys(ERRANDS, 0.2),
}
_FROM_REST = (*CHECKED, *ERRANDS, dialogs.edit_weights, dialogs.edit_rows, dialogs.predict)
_HEARD, _SEEN = 0.12, 0.03  # the shares of moves after which events are handled, and after which a frame is awaited


def refuses(run, key, other):
    try:
        Run(run.as_experiment().with_settings({key: other.settings[key]}))
    except UserError:
        return True
    return False


def come_to_rest(monkey):
    """Close the dialogs, stop the work and pause the run."""
    while True:
        dialogs.cancel_the_work(monkey)
        monkey.session.pause()
        monkey.app.settle()
        if monkey.faults or not (left := dialogs.dialogs_of(monkey)):
            break
        left[-1].close()
    # A pair differs only in what was asked for, unless its runs have networks or data of their own.
    frame, pair = monkey.app.frame, monkey.app.workspace.player.pair
    if pair and frame.pair and not {MODEL, DATA} & set(pair.keys):
        a, b = (cursor.run for cursor in pair.cursors)
        for key in matched(b, a, pair.keys):  # or where the difference forces another, as a slope does the loss
            assert refuses(b, key, a) or refuses(a, key, b), frame.pair.difference


def wander(monkey, moves):
    """Make moves in any order, mostly without waiting, and often with the run left playing."""
    for move in monkey.random.choices(list(WEIGHTS), list(WEIGHTS.values()), k=moves):
        if move in _FROM_REST:
            monkey.make(come_to_rest, wait=False)
        monkey.make(move, wait=False)
        if (chance := monkey.random.random()) < _SEEN:
            monkey.app.catch_up()
        elif chance < _HEARD:
            QApplication.processEvents()
    monkey.make(come_to_rest)


def belongings(monkey):
    """Put the window back where it began, and count its objects by class and name."""
    app = monkey.app
    come_to_rest(monkey)
    app.checking.stop()
    app.window.show_handles(False)
    app.presenting.leave()
    if app.quiz.quiz:
        app.quiz.toggle()
    app.window.reset_layout()
    app.window.network.turn(False)
    app.session.open_run(Experiment("mlp"))
    app.settle()
    app.window.sidebar.turn_to("setup")
    if not app.window.sidebar.setup.more.isChecked():
        app.window.sidebar.setup.more.click()
    app.window.states[0].choose("surface")
    app.comparing.menu.aboutToShow.emit()
    app.settle()
    for banner in (app.window.banner, app.window.advice):
        banner.show_message("")
        banner.hide()
    app.until(lambda: not any(thread.name.endswith("(_run)") for thread in threading.enumerate()))
    assert app.frame.setup.experiment.model == "mlp"
    gc.collect()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    held = {*QApplication.allWidgets(), *app.window.findChildren(QObject), *app.app.findChildren(QObject)}
    kept = [getattr(feature, "dialog", None) for feature in app.app.features]  # one each, as it was left
    for dialog in filter(None, kept):
        held -= {dialog, *dialog.findChildren(QObject)}
    for menu in app.window.findChildren(QMenu):  # lists such as that of recent files grow, but repeat nothing
        held -= set({action.text(): action for action in menu.actions()}.values())
    return Counter((each.metaObject().className(), each.objectName(), type(each.parent()).__name__) for each in held)


def sitting(monkey, moves):
    """Wander through one window, and return the objects that this has left behind."""
    before = belongings(monkey)
    wander(monkey, moves)
    # Qt makes a few things for itself when they are first wanted, such as the tooltip's label.
    return {name: count for name, count in (belongings(monkey) - before).items() if count > 4}
