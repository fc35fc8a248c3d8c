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
        menus["course"].add(Phrase("Next beat or page"), partial(self.click, 1), "PgDown")
        menus["course"].add(Phrase("Previous beat or page"), partial(self.click, -1), "PgUp")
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
        """Go on or back by a beat, and past the last one turn the page.

        A page with no script is gone through only while presenting: a step's phases, training, and what happened.
        """
        page, pane = self.session.latest_page, self.window.sidebar.lesson

        def go_on(moved: bool) -> None:
            if moved:
                return
            if self.session.latest_page is not page:  # an earlier press has turned it meanwhile
                self.click(direction)
            elif not (direction > 0 and (pane.reveal() or pane.advance_question())):
                self._turn_page(direction)

        if pane.click_question(direction):
            return
        if not (self.active or (page and page.content.script)):
            self._turn_page(direction)
        elif not (direction > 0 and self.window.quiz.reveal()):
            self.session.click(direction, go_on)

    def _turn_page(self, direction: int) -> None:
        page = self.session.latest_page
        if direction < 0 and page and page.number:
            self.session.open_lesson(page.lesson, page.number - 1, at_end=True)
        else:
            self.window.sidebar.lesson.turned.emit(direction)

    def _is_chosen(self, name: str) -> bool:
        return name in self.chosen
