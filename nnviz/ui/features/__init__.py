"""What the window can do, one feature to a file. A feature talks to the session, and imports no other feature."""

from pathlib import Path

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QWidget

from nnviz.session.frame import Frame
from nnviz.ui.kit.menus import Menus
from nnviz.ui.panes.window import MainWindow
from nnviz.ui.session.session import Session


def bring_forward(window: QWidget) -> None:
    """Show a window over the others, even if it was minimised, and give it the keyboard."""
    window.setWindowState(window.windowState() & ~Qt.WindowState.WindowMinimized)
    window.show()
    window.raise_()
    window.activateWindow()


def menu_text(text: str) -> str:
    """Return the user's text for a menu, which would take an ampersand for the mark of a shortcut."""
    return text.replace("&", "&&")


class WindowFeature(QObject):
    """A feature connects its widgets and adds its menu items in `set_up`. The other methods are optional."""

    def __init__(self, session: Session, window: MainWindow, menus: Menus) -> None:
        super().__init__(session)
        self.session, self.window = session, window
        self.set_up(menus)

    def set_up(self, menus: Menus) -> None:
        raise NotImplementedError

    def filter_frame(self, frame: Frame) -> Frame:
        """Return the frame as the window should show it."""
        return frame

    def may_close(self) -> bool:
        """Return whether the window may close, asking the user if need be."""
        return True

    def files_in_progress(self) -> list[Path]:
        """Return the files that it is making, other than those of a `Job` that says what it writes."""
        return []

    def activities(self) -> list[str]:
        """Return a line for any other work that closing the window would stop."""
        return []

    def shut_down(self, agreed: bool) -> None:
        """End its work for good. If the user has `agreed`, every run has been saved or given up."""
