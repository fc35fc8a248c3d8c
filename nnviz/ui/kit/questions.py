"""Questions that have to be answered before the window goes on."""

from collections.abc import Iterable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from nnviz.core.text import tr

Answer = QMessageBox.ButtonRole
YES, NO, DISCARD, CANCEL = Answer.AcceptRole, Answer.NoRole, Answer.DestructiveRole, Answer.RejectRole
_MOST_LISTED = 12


def ask(
    parent: QWidget | None, text: str, items: Iterable[str], answers: Mapping[Answer, str], default: Answer = YES
) -> Answer:
    """Show the text above a list of items, and return the answer. Cancel is always offered."""
    lines = [f"• {item}" for item in items]
    box = QMessageBox(QMessageBox.Icon.Question, "nnviz", "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    if len(lines) > _MOST_LISTED:
        box.setDetailedText("\n".join(lines))
        lines[_MOST_LISTED:] = [tr("and {count} more", count=len(lines) - _MOST_LISTED)]
    box.setText("\n".join([text, "", *lines]).strip())
    buttons = {role: box.addButton(name, role) for role, name in {**answers, CANCEL: tr("Cancel")}.items()}
    box.setDefaultButton(buttons.get(default, buttons[CANCEL]))
    box.setEscapeButton(buttons[CANCEL])
    box.exec()
    answer = next((role for role, button in buttons.items() if button is box.clickedButton()), CANCEL)
    box.deleteLater()
    return answer
