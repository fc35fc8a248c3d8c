"""The menus and their shortcuts."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtGui import QAction, QActionGroup, QKeySequence, QShortcut
from PySide6.QtWidgets import QMenu, QMessageBox

from nnviz.core.notation import NOTATIONS
from nnviz.core.text import LANGUAGES, Phrase, language, tr
from nnviz.session.desk import Desk, Showing
from nnviz.ui.exports import PARTS
from nnviz.ui.kit.preferences import DECIMALS
from nnviz.ui.kit.widgets import translatable
from nnviz.ui.panes.formula import copy_lines
from nnviz.ui.panes.sidebar import TABS
from nnviz.ui.presenting import PANELS

if TYPE_CHECKING:
    from nnviz.ui.controller import Controller

Key = QKeySequence.StandardKey


def _add(menu: QMenu, text: Phrase, act: Callable[[], object], *keys: Key | str) -> QAction:
    action = translatable(menu.addAction(""), text=text)
    action.setShortcuts(
        [
            each
            for key in keys
            for each in ([QKeySequence(key)] if isinstance(key, str) else QKeySequence.keyBindings(key))
        ]
    )
    action.triggered.connect(lambda: act())
    return action


def _ticked(menu: QMenu, action: QAction, holds: Callable[[], bool]) -> None:
    action.setCheckable(True)
    menu.aboutToShow.connect(lambda: action.setChecked(holds()))


def _submenu(parent: Any, title: Phrase) -> QMenu:
    menu = translatable(QMenu(parent), title=title)
    parent.addMenu(menu)
    return menu


def _choices(
    menu: QMenu, options: Mapping[Any, str], current: Callable[[], Any], choose: Callable[[Any], None]
) -> QMenu:
    group, actions = QActionGroup(menu), {}
    for key, name in options.items():
        action = actions[key] = menu.addAction(name, partial(choose, key))
        translatable(action, text=name if isinstance(name, Phrase) else None).setCheckable(True)
        group.addAction(action)
    menu.aboutToShow.connect(lambda: actions[current()].setChecked(True))
    return menu


class Menus:
    def __init__(self, controller: Controller) -> None:
        self.controller, self.window = controller, controller.window
        bar = self.window.menuBar()
        self._file(_submenu(bar, Phrase("&File")))
        self._edit(_submenu(bar, Phrase("&Edit")))
        self._run(_submenu(bar, Phrase("&Run")))
        self._course(_submenu(bar, Phrase("&Course")))
        self._view(_submenu(bar, Phrase("&View")))
        menu = _submenu(bar, Phrase("&Help"))
        _add(menu, Phrase("Mouse and keys"), self._help, Key.HelpContents)
        _add(menu, Phrase("About nnviz"), self._about).setMenuRole(QAction.MenuRole.AboutRole)
        # A presentation hides the menu bar, which would take its keys with it.
        self.window.addActions([action for action in bar.findChildren(QAction) if action.shortcuts()])

    def display(self, showing: Showing) -> None:
        self.undo.setEnabled(showing.can_undo)
        self.redo.setEnabled(showing.can_redo)

    def _file(self, menu: QMenu) -> None:
        documents, exports = self.controller.documents, self.controller.exports
        _add(menu, Phrase("&Open…"), documents.ask_open, Key.Open)
        _add(menu, Phrase("Open a folder of images…"), documents.ask_folder)
        _add(menu, Phrase("Hold out a second table…"), documents.ask_held_out)
        self.recent = _submenu(menu, Phrase("Open recent"))
        self.recent.aboutToShow.connect(self._list_recent)
        self.unsaved = _submenu(menu, Phrase("Unsaved runs"))
        self.unsaved.aboutToShow.connect(self._list_unsaved)
        menu.addSeparator()
        _add(menu, Phrase("&Save run"), documents.save, Key.Save)
        _add(menu, Phrase("Save run as…"), documents.save_as, "Ctrl+Shift+S")
        _add(menu, Phrase("Save experiment…"), documents.save_experiment)
        menu.addSeparator()
        _add(menu, Phrase("Predict new rows…"), self.controller.editors.predictions)
        export = _submenu(menu, Phrase("Export"))
        self.window.transport.export.setMenu(export)
        for title, act in (
            (Phrase("Save a picture of"), exports.save_picture),
            (Phrase("Copy a picture of"), exports.copy_picture),
        ):
            pictures = _submenu(export, title)
            actions = {part: _add(pictures, name, partial(act, part)) for part, name in PARTS.items()}
            pictures.aboutToShow.connect(partial(self._offer_parts, actions))
        export.addSeparator()
        _add(export, Phrase("This step as a GIF…"), partial(exports.save_animation, "step"))
        _add(export, Phrase("The whole training as a GIF…"), partial(exports.save_animation, "training"))
        _add(export, Phrase("Worked solution…"), exports.save_solution)
        export.addSeparator()
        _add(export, Phrase("Curves as CSV…"), exports.save_curves)
        _add(export, Phrase("Weights as CSV…"), exports.save_weights)
        menu.addSeparator()
        _add(menu, Phrase("&Quit"), self.window.close, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

    def _offer_parts(self, actions: Mapping[str, QAction]) -> None:
        for part, action in actions.items():
            action.setVisible(self.window.parts[part].isVisible())

    def _list_recent(self) -> None:
        self.recent.clear()
        for path in self.controller.preferences.recent:
            self.recent.addAction(path.replace("&", "&&"), partial(self.controller.documents.open_path, Path(path)))
        if self.recent.isEmpty():
            self.recent.addAction(tr("Nothing yet")).setEnabled(False)

    def _list_unsaved(self) -> None:
        unsaved = self.controller.unsaved
        self.unsaved.clear()
        for place, name in unsaved.names().items():
            action = self.unsaved.addAction(name.replace("&", "&&"), partial(unsaved.go_to, place))
            action.setCheckable(True)
            action.setChecked(place == self.controller.showing.place)
        if unsaved.offered:
            self.unsaved.addAction(tr("Recover the runs from before the crash"), unsaved.recover)
        if self.unsaved.isEmpty():
            self.unsaved.addAction(tr("Nothing yet")).setEnabled(False)

    def _edit(self, menu: QMenu) -> None:
        controller, formula = self.controller, self.window.formula
        self.undo = _add(menu, Phrase("&Undo"), partial(controller.send, Desk.undo), Key.Undo)
        self.redo = _add(menu, Phrase("&Redo"), partial(controller.send, Desk.redo), Key.Redo)
        menu.addSeparator()
        copies = QMenu(menu)
        _add(copies, Phrase("Copy formulas as LaTeX"), lambda: copy_lines(formula.view.lines, False), Key.Copy)
        _add(
            copies,
            Phrase("Copy formulas as MathML, for Word"),
            lambda: copy_lines(formula.view.lines, True),
            "Ctrl+Shift+C",
        )
        formula.copy.setMenu(copies)
        menu.addActions(copies.actions())
        _add(menu, Phrase("Paste a table"), controller.documents.paste, Key.Paste)
        menu.addSeparator()
        _add(menu, Phrase("Paint or type the data…"), controller.editors.rows, "Ctrl+D")
        _add(menu, Phrase("Weights and thresholds…"), controller.editors.parameters, "Ctrl+E")

    def _run(self, menu: QMenu) -> None:
        controller, speed = self.controller, self.window.transport.speed
        _add(menu, Phrase("Play or pause"), controller.toggle, "Space").setAutoRepeat(False)
        _add(menu, Phrase("Reset"), controller.reset, "R")
        menu.addSeparator()
        _add(menu, Phrase("Step forward"), partial(controller.step, 1), "Right")
        _add(menu, Phrase("Step back"), partial(controller.step, -1), "Left")
        _add(menu, Phrase("Forward a sample"), partial(controller.step, 1, "step"), "Shift+Right")
        _add(menu, Phrase("Back a sample"), partial(controller.step, -1, "step"), "Shift+Left")
        _add(menu, Phrase("Forward an epoch"), partial(controller.step, 1, "epoch"), "Ctrl+Right")
        _add(menu, Phrase("Back an epoch"), partial(controller.step, -1, "epoch"), "Ctrl+Left")
        _add(menu, Phrase("Go to the start"), partial(controller.seek, 0), "Home")
        _add(menu, Phrase("Go to the furthest step"), lambda: controller.seek(controller.frame.position.reached), "End")
        menu.addSeparator()
        _add(menu, Phrase("Faster"), lambda: speed.setValue(speed.value() + 12), "]")
        _add(menu, Phrase("Slower"), lambda: speed.setValue(speed.value() - 12), "[")

    def _course(self, menu: QMenu) -> None:
        controller, presenting = self.controller, self.controller.presenting
        _add(menu, Phrase("Next page"), partial(presenting.click, 1), "PgDown")
        _add(menu, Phrase("Previous page"), partial(presenting.click, -1), "PgUp")
        _add(menu, Phrase("Networks by task…"), controller.course.overview)
        _add(menu, Phrase("Forget my progress"), controller.course.forget)
        remove = _add(menu, Phrase("Remove this lesson from the list"), controller.course.remove_own_lesson)
        menu.aboutToShow.connect(lambda: remove.setVisible(controller.course.shows_own_lesson))
        menu.addSeparator()
        quiz = _add(menu, Phrase("Quiz"), controller.quizzing.toggle, "Q")
        _ticked(menu, quiz, lambda: controller.quizzing.quiz is not None)
        diagnoses = _add(menu, Phrase("Diagnose runs"), controller.advice.toggle)
        _ticked(menu, diagnoses, lambda: controller.preferences.diagnoses)
        menu.addSeparator()
        _add(menu, Phrase("Compare experiments…"), controller.studies.show, "Ctrl+K")
        _add(menu, Phrase("Print a worksheet…"), controller.exports.save_worksheet)
        menu.addSeparator()
        _add(menu, Phrase("Present"), presenting.toggle, "F5", "Shift+F5")
        panels = _submenu(menu, Phrase("Panels to present"))
        self.window.transport.panels.setMenu(panels)
        for name, title in PANELS.items():
            action = _add(panels, title, partial(presenting.choose, name))
            _ticked(panels, action, partial(lambda name: name in presenting.chosen, name))
        # A clicker's third key sends one of these.
        presenting.keys = [QShortcut(QKeySequence(key), self.window, controller.toggle, enabled=False) for key in "B."]

    def _view(self, menu: QMenu) -> None:
        controller, window = self.controller, self.window
        notations, decimals = _submenu(menu, Phrase("Notation")), _submenu(menu, Phrase("Decimals"))
        titles = {key: notation.title for key, notation in NOTATIONS.items()}
        _choices(notations, titles, lambda: controller.frame.view.notation, partial(controller.set_view, "notation"))
        places = {count: str(count) for count in DECIMALS}
        _choices(decimals, places, lambda: controller.frame.view.decimals, partial(controller.set_view, "decimals"))
        window.formula.notation.setMenu(notations)
        window.formula.decimals.setMenu(decimals)
        themes = {"system": Phrase("As the system"), "light": Phrase("Light"), "dark": Phrase("Dark")}
        _choices(
            _submenu(menu, Phrase("Theme")), themes, lambda: controller.preferences.theme_name, controller.set_theme
        )
        _choices(_submenu(menu, Phrase("Language")), LANGUAGES, language, controller.set_language)
        menu.addSeparator()
        for number, (name, title) in enumerate(TABS.items(), 1):
            _add(menu, title, partial(window.sidebar.go_to, name), f"Ctrl+{number}")
        menu.addSeparator()
        _add(menu, Phrase("Network or algorithm"), lambda: window.network.turn(not window.network.shows_code), "A")
        _add(menu, Phrase("Zoom in"), partial(self._zoom, 1.6), Key.ZoomIn, "Ctrl+=")
        _add(menu, Phrase("Zoom out"), partial(self._zoom, 1 / 1.6), Key.ZoomOut)
        _add(menu, Phrase("Fit the network"), partial(self._zoom, 0), "Ctrl+0")
        menu.addSeparator()
        for name in (name for name in window.docks if name in window.parts):
            dock = translatable(window.docks[name], windowTitle=PARTS.get(name, Phrase("Lesson and set-up")))
            menu.addAction(dock.toggleViewAction())
        handles = _add(menu, Phrase("Rearrange panels"), lambda: window.show_handles(handles.isChecked()))
        handles.setCheckable(True)
        _add(menu, Phrase("Reset the layout"), window.reset_layout)
        _add(
            menu,
            Phrase("Full screen"),
            lambda: window.showNormal() if window.isFullScreen() else window.showFullScreen(),
            Key.FullScreen,
        )

    def _zoom(self, factor: float) -> None:
        if canvas := self.window.network.canvas:
            canvas.zoom_by(factor)

    def _help(self) -> None:
        text = tr(
            "Space plays and pauses. ← and → step; with Shift by a sample, with Ctrl by an epoch.\n\n"
            "On the network: point for a value, click for its arithmetic, or choose with ↑ and ↓. Double-click or "
            "drag a weight to change it, and right-click to freeze it. The wheel zooms; a drag then pans.\n\n"
            "Click a point in a plot to go to its sample. Drag along a curve to go back in time."
        )
        QMessageBox.information(self.window, tr("Mouse and keys"), text)

    def _about(self) -> None:
        about = tr("The classic neural networks, stepped, rewound and read as formulas.")
        QMessageBox.about(self.window, tr("About nnviz"), f"nnviz {version('nnviz')}\n\n{about}")
