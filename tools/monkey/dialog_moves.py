"""Moves in menus and dialogs. Most find their controls by looking, so a new item or dialog is tried unasked."""

from PySide6.QtCore import QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import QAction, QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDialog,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QProgressDialog,
    QTabBar,
    QToolButton,
    QWidget,
)
from shiboken6 import isValid

from nnviz.ui.dialogs.parameters import ParametersDialog
from nnviz.ui.dialogs.predictions import PredictionsDialog
from nnviz.ui.dialogs.rows import RowsDialog
from nnviz.ui.dialogs.versus import VersusDialog
from nnviz.ui.panes.formula import FormulaView
from nnviz.ui.views.base import FigureView
from tools.driver import LEFT, PLAIN
from tools.monkey.monkey import TYPED, visible
from tools.monkey.replies import NAMES

_CONTROLS = (QAbstractButton, QComboBox, QLineEdit, QPlainTextEdit, QTabBar, QAbstractItemView, FigureView)


def _submenus(menu):
    """Return the menu that each action opens. In PySide 6.9, `action.menu()` can leave the action deleted."""
    return {each.menuAction(): each for each in menu.findChildren(QMenu)}


def _items(menu):
    """Return what can be chosen in a menu and in those within it."""
    menu.aboutToShow.emit()
    offered = [each for each in menu.actions() if each.isVisible() and each.isEnabled() and not each.isSeparator()]
    submenus = _submenus(menu)
    return [item for each in offered for item in (_items(submenus[each]) if each in submenus else [each])]


def _choose_from(monkey, menu):
    if items := [each for each in _items(menu) if each.menuRole() != QAction.MenuRole.QuitRole]:
        item = monkey.choice(items)
        monkey.trail.append(item.text())
        item.trigger()


def _use(monkey, control):
    monkey.trail.append(f"{type(control).__name__} {control.accessibleName()}")
    if isinstance(control, QAbstractButton):
        monkey.trail.append(control.text())
        menu = control.menu() if hasattr(control, "menu") else None
        _choose_from(monkey, menu) if menu else control.click()
    elif isinstance(control, QComboBox):
        monkey.choose(control)
    elif isinstance(control, QTabBar):
        control.setCurrentIndex(monkey.random.randrange(max(control.count(), 1)))
    elif isinstance(control, QPlainTextEdit):
        control.setPlainText(monkey.choice(NAMES))
    elif isinstance(control, QLineEdit):
        monkey.trail.append(monkey.choice(TYPED))
        control.selectAll()
        QTest.keyClicks(control, monkey.trail[-1])
        QTest.keyClick(control, Qt.Key.Key_Tab if isinstance(control.parent(), QAbstractSpinBox) else Qt.Key.Key_Return)
    else:
        area = control.viewport() if isinstance(control, QAbstractItemView) else control
        point = QPoint(monkey.random.randint(1, area.width() + 1), monkey.random.randint(1, area.height() // 2 + 1))
        monkey.choice((QTest.mouseClick, QTest.mouseDClick))(area, LEFT, PLAIN, point)


def dialogs_of(monkey):
    """Return the open dialogs. That of the studies is no child of the window."""
    found = [each for each in visible(monkey.window, QDialog) if not isinstance(each, QProgressDialog)]
    studies = monkey.app.studies.dialog
    return [studies, *found] if studies and studies.isVisible() else found


def use_a_menu(monkey):
    """Choose any item of the menu bar but Quit."""
    bar = monkey.window.menuBar()
    _choose_from(monkey, _submenus(bar)[monkey.choice(bar.actions())])


def use_a_buttons_menu(monkey):
    if buttons := [each for each in visible(monkey.window, QToolButton) if each.menu()]:
        _use(monkey, monkey.choice(buttons))


def use_a_context_menu(monkey):
    """Try the formulas, or else several places in the figures, since few have a menu."""
    formulas = visible(monkey.window, FormulaView) if monkey.random.random() < 0.3 else []
    for view in formulas or [monkey.view() for _ in range(10)]:
        point = view.rect().center() if formulas else monkey.spot(view).toPoint()
        QApplication.sendEvent(view, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, view.mapToGlobal(point)))
        for menu in visible(view, QMenu):
            _choose_from(monkey, menu)
            menu.close()
            return


def drop(monkey):
    """Drop any file on the window, or a table as text."""
    data = QMimeData()
    if monkey.random.random() < 0.7:
        data.setUrls([QUrl.fromLocalFile(monkey.choice(sorted(monkey.folder.glob("*.*"))))])
    else:
        data.setText(monkey.choice([(monkey.folder / "table.csv").read_text("utf-8"), *NAMES]))
    monkey.window.dropped.emit(data)


def use_a_dialog(monkey):
    """Use any control of any open dialog. Its class is drawn first, or a form's cells would take every turn."""
    if dialogs := dialogs_of(monkey):
        dialog = monkey.choice(dialogs)
        controls = visible(dialog, QWidget)
        groups = [found for kind in _CONTROLS if (found := [each for each in controls if isinstance(each, kind)])]
        monkey.trail.append(type(dialog).__name__)
        if groups:
            _use(monkey, monkey.choice(monkey.choice([groups[0], *groups])))


def close_a_dialog(monkey):
    if dialogs := dialogs_of(monkey):
        monkey.choice(dialogs).close()


def cancel_the_work(monkey):
    for dialog in monkey.window.findChildren(QProgressDialog):
        dialog.canceled.emit()
    if studies := monkey.app.studies.dialog:
        studies.cancel()
    if (evaluation := monkey.app.evaluating.dialog) and evaluation.cancel.isVisible():
        evaluation.cancel.click()


def side_by_side(monkey):
    """Choose any item of the menu: one that starts a pair, or one that ends it."""
    _choose_from(monkey, monkey.app.comparing.menu)
    for dialog in visible(monkey.window, VersusDialog):
        if dialog.field.isEditable() and monkey.random.random() < 0.3:
            dialog.field.setEditText(monkey.choice(("0", "1", "2", "", "king")))
            QTest.keyClick(dialog.field.lineEdit(), Qt.Key.Key_Return)
        else:
            monkey.choose(dialog.field)
        if isValid(dialog):
            dialog.start.click()
        monkey.app.settle()
    for dialog in visible(monkey.window, VersusDialog):
        dialog.reject()


def edit_weights(monkey):
    monkey.app.editors.parameters()
    dialog = monkey.app.dialog(ParametersDialog)
    monkey.choose(dialog.names)
    monkey.type_into(dialog)
    if dialog.freeze.isVisible():
        dialog.freeze.click()
    dialog.accept()


def edit_rows(monkey):
    monkey.app.editors.rows()
    dialog = monkey.app.dialog(RowsDialog)
    if dialog.painting.isVisible():
        monkey.app.drag(dialog.painting, monkey.spot(dialog.painting), monkey.spot(dialog.painting))
    dialog.tabs.buttons["type"].click()
    button = monkey.choice([each for each in visible(dialog, QAbstractButton) if each.text()][:-1])
    monkey.trail.append(button.text())
    button.click()
    monkey.type_into(dialog)
    dialog.accept()


def predict(monkey):
    monkey.app.predictions.show()
    dialog = monkey.app.dialog(PredictionsDialog)
    assert dialog.prediction or dialog.error_label.text(), monkey.trail
    monkey.type_into(dialog)
    dialog.accept()
