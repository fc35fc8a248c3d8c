"""The left column: the lesson, the course and the set-up, a click apart."""

from PySide6.QtWidgets import QStackedWidget

from nnviz.core.text import Phrase
from nnviz.session.frame import Frame
from nnviz.ui.kit.widgets import Segments, vbox
from nnviz.ui.panes.cards import Card
from nnviz.ui.panes.contents import ContentsPane
from nnviz.ui.panes.lesson import LessonPane
from nnviz.ui.panes.setup import SetupPane

TABS = {"lesson": Phrase("Lesson"), "course": Phrase("Course"), "setup": Phrase("Set-up")}


class Sidebar(Card):
    def __init__(self) -> None:
        super().__init__()
        self.lesson, self.course, self.setup = LessonPane(), ContentsPane(), SetupPane()
        self.panes = {"lesson": self.lesson, "course": self.course, "setup": self.setup}
        self.tabs = Segments(TABS)
        self.stack = QStackedWidget()
        for pane in self.panes.values():
            self.stack.addWidget(pane)
        self.setLayout(vbox(self.tabs, self.stack, margin=10, gap=8))
        self.setMinimumWidth(236)
        self.tabs.chosen.connect(self.turn_to)
        self._frame: Frame | None = None

    def turn_to(self, name: str) -> None:
        self.tabs.choose(name)
        self.stack.setCurrentWidget(self.panes[name])
        self.refresh_setup()

    def refresh_setup(self) -> None:
        """Show the run's own settings in the form, in place of any change that did not go ahead."""
        if self._frame and self.tabs.current == "setup":
            self.setup.display(self._frame)

    def go_to(self, name: str) -> None:
        """Turn to a tab from the keyboard, and put the focus where its keys are wanted."""
        if not self.tabs.buttons[name].isHidden():
            self.turn_to(name)
            {"course": self.course.list, "setup": self.setup.model}.get(name, self.tabs.buttons[name]).setFocus()

    def display(self, frame: Frame) -> None:
        self._frame = frame
        if not frame.hurried:
            self.refresh_setup()
