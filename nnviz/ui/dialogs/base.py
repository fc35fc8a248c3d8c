"""What the dialogs share."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QPushButton, QWidget

from nnviz.core.errors import UserError
from nnviz.core.text import Phrase
from nnviz.data.notes import fact_of
from nnviz.ui.kit.widgets import label, set_or_hide, translatable


def push_button(text: Phrase, act: Callable[[], object]) -> QPushButton:
    button = translatable(QPushButton(), text=text)
    button.setAutoDefault(False)
    button.clicked.connect(lambda: act())
    return button


class Dialog(QDialog):
    """A dialog that leaves the window usable, and shows the user's mistakes in a line of its own."""

    def __init__(self, parent: QWidget, title: Phrase, width: int, height: int) -> None:
        super().__init__(parent)
        translatable(self, windowTitle=title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(min(width, parent.width() - 20), min(height, parent.height() - 40))
        self.error_label = label(variant="complaint", wrap=True)
        self.error_label.hide()

    def try_to(self, act: Callable[[], object]) -> bool:
        """Do something, and return whether it was done. A refusal is shown in the dialog."""
        self.show_error(None)
        try:
            act()
        except UserError as error:
            self.show_error(error)
            return False
        return True

    def answered(self, error: Exception | None) -> None:
        """Show why this dialog's last edit was refused, or nothing if it was made."""
        self.show_error(error)

    def show_error(self, error: Exception | None) -> None:
        if error is not None and not isinstance(error, UserError):
            raise error
        set_or_hide(self.error_label, fact_of(error.args[0]) if error else "")
