"""Presentation mode: full screen and magnified, driven by a clicker."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut

from nnviz.core.text import Phrase
from nnviz.ui.features import WindowFeature
from nnviz.ui.kit.menus import Menus

PANELS = {
    "sidebar": Phrase("Lesson"),
    "formula": Phrase("Formula"),
    "state 1": Phrase("State panel"),
    "curves": Phrase("Curves"),
}


class Presenting(WindowFeature):
    def set_up(self, menus: Menus) -> None:
        window = self.window
        for signal in (window.transport.leave.clicked, window.escaped):
            signal.connect(self.leave, Qt.ConnectionType.QueuedConnection)
        # A clicker's third key sends one of these.
        self._keys = [QShortcut(QKeySequence(key), window, self.session.toggle_playing, enabled=False) for key in "B."]
        menus["course"].add(Phrase("Next page"), partial(self.click, 1), "PgDown")
        menus["course"].add(Phrase("Previous page"), partial(self.click, -1), "PgUp")
        menus["present"].add(Phrase("Present"), self.toggle, "F5", "Shift+F5")
        panels = menus["present"].add_menu(Phrase("Panels to present"))
        for name, title in PANELS.items():
            panels.add_toggle(title, partial(self.choose, name), partial(self._is_chosen, name))
        window.transport.panels.setMenu(panels.menu)

    def shut_down(self, agreed: bool) -> None:
        self.leave()

    @property
    def active(self) -> bool:
        return self.window.magnifier is not None

    @property
    def chosen(self) -> list[str]:
        names = str(self.session.preferences.value("presenting", ",".join(PANELS))).split(",")
        return [name for name in PANELS if name in names]

    def choose(self, name: str) -> None:
        self.session.preferences.setValue("presenting", ",".join(set(self.chosen) ^ {name}))
        if self.active:
            self.window.present(self.chosen)

    def toggle(self) -> None:
        self.window.present(None if self.active else self.chosen)
        for key in self._keys:
            key.setEnabled(self.active)
        self.session.restart_clicker()

    def leave(self) -> None:
        if self.active:
            self.toggle()

    def click(self, direction: int) -> None:
        """Go on or back: through a step's phases, then training, then what happened, then the next page."""
        page = self.window.sidebar.lesson

        def go_on(moved: bool) -> None:
            if not moved and not (direction > 0 and page.reveal()):
                page.turned.emit(direction)

        if not self.active:
            page.turned.emit(direction)
        elif not (direction > 0 and self.window.quiz.reveal()):
            self.session.click(direction, go_on)

    def _is_chosen(self, name: str) -> bool:
        return name in self.chosen
