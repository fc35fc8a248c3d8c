"""The menu bar, in named sections that the features fill."""

import sys
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from nnviz.core.text import Phrase, tr
from nnviz.ui.kit.widgets import translatable

Key = QKeySequence.StandardKey
_MENUS = {
    Phrase("&File"): ("open", "save", "output", "quit"),
    Phrase("&Edit"): ("history", "clipboard", "editors"),
    Phrase("&Run"): ("run", "analysis"),
    Phrase("&Course"): ("course", "exercises", "teaching"),
    Phrase("&View"): ("centre", "view"),
    Phrase("&Help"): ("help",),
}


def with_key_names(text: str) -> str:
    """Return a text about keys as this system names them. Qt gives the work of Ctrl to ⌘ on macOS."""
    return text.replace("Ctrl", "⌘") if sys.platform == "darwin" else text


class MenuSection:
    """A stretch of a menu that ends at the action `end`, or else at the menu's end."""

    def __init__(self, window: QMainWindow, menu: QMenu, end: QAction | None = None) -> None:
        self.menu, self._window, self._end = menu, window, end
        self.actions: list[QAction] = []

    def insert(self, action: QAction) -> QAction:
        self.menu.insertAction(self._end, action)  # type: ignore[arg-type]
        self.actions.append(action)
        return action

    def add(self, text: Phrase, act: Callable[[], object], *keys: Key | str) -> QAction:
        action = self.insert(translatable(QAction(self.menu), text=text))
        action.triggered.connect(lambda: act())
        shortcuts = []
        for key in keys:
            shortcuts += [QKeySequence(key)] if isinstance(key, str) else QKeySequence.keyBindings(key)
        if shortcuts:
            action.setShortcuts(shortcuts)
            self._window.addAction(action)  # a presentation hides the menu bar, which would take its keys with it
        return action

    def add_toggle(self, text: Phrase, act: Callable[[], object], is_on: Callable[[], bool], *keys: str) -> None:
        action = self.add(text, act, *keys)
        action.setCheckable(True)
        self.menu.aboutToShow.connect(lambda: action.setChecked(is_on()))

    def add_separator(self) -> None:
        self.insert(QAction(self.menu)).setSeparator(True)

    def add_menu(self, title: Phrase) -> "MenuSection":
        menu = translatable(QMenu(self.menu), title=title)
        self.insert(menu.menuAction())
        return MenuSection(self._window, menu)

    def add_choice(
        self, title: Phrase, options: Mapping[Any, str], current: Callable[[], Any], choose: Callable[[Any], object]
    ) -> QMenu:
        """Add a submenu in which one of the options is ticked."""
        menu = self.add_menu(title).menu
        group, actions = QActionGroup(menu), {}
        for key, name in options.items():
            action = actions[key] = menu.addAction(name, partial(choose, key))
            translatable(action, text=name if isinstance(name, Phrase) else None).setCheckable(True)
            group.addAction(action)
        menu.aboutToShow.connect(lambda: actions[current()].setChecked(True))
        return menu

    def add_list(self, title: Phrase, fill: Callable[[QMenu], None]) -> QMenu:
        """Add a submenu that is filled anew each time it opens."""
        menu = self.add_menu(title).menu

        def refill() -> None:
            menu.clear()
            fill(menu)
            if menu.isEmpty():
                menu.addAction(tr("Nothing yet")).setEnabled(False)

        menu.aboutToShow.connect(refill)
        return menu


Menus = Mapping[str, MenuSection]


def build_menus(window: QMainWindow) -> Menus:
    """Give the window its empty menus, and return their sections by name."""
    window.menuBar().setNativeMenuBar(False)  # macOS's would take ⌘V and the arrows from the dialogs' tables
    sections = {}
    for title, names in _MENUS.items():
        menu = translatable(QMenu(window.menuBar()), title=title)
        window.menuBar().addMenu(menu)
        for name in names:
            sections[name] = MenuSection(window, menu, None if name == names[-1] else menu.addSeparator())
    sections["lesson"] = sections["course"].add_menu(Phrase("Lesson pages"))
    return sections
