"""The words of a new page, and the lesson that it goes into."""

from collections.abc import Mapping

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QFormLayout, QLineEdit, QPlainTextEdit, QWidget

from nnviz.core.text import Phrase, tr
from nnviz.ui.dialogs.base import Dialog, push_button
from nnviz.ui.kit.widgets import Combo, hbox, label, vbox

NEW, OTHER = "new", "other"
_FIELDS = {
    "text": Phrase("What is set up"),
    "watch": Phrase("What to watch"),
    "try": Phrase("What to try"),
    "then": Phrase("What happened?"),
}
_HINT = Phrase(
    "The page opens on this experiment, at this moment, with these panels. "
    "You may write **bold**, $formulas$, and lists that start with “- ”."
)


class PageDialog(Dialog):
    submitted = Signal()

    def __init__(self, parent: QWidget, own: Mapping[str, str], current: str) -> None:
        """Offer the user's `own` lessons, which are titles by their paths."""
        super().__init__(parent, Phrase("Add this view as a page"), 520, 480)
        self.setWindowModality(Qt.WindowModality.WindowModal)
        self.lesson, self.title = Combo(), QLineEdit()
        options = {**own, NEW: tr("A new lesson…"), OTHER: tr("Another lesson of mine…")}
        self.lesson.set_options(options, current if current in own else NEW)
        self.fields = {key: QPlainTextEdit(tabChangesFocus=True) for key in _FIELDS}
        form = QFormLayout()
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        form.addRow(tr("Add to"), self.lesson)
        form.addRow(tr("The page's title"), self.title)
        for key, field in self.fields.items():
            field.setMinimumHeight(44)
            form.addRow(tr(_FIELDS[key]), field)
        self.add = push_button(Phrase("Add the page"), self.submitted.emit)
        self.add.setDefault(True)
        QShortcut(QKeySequence("Ctrl+Return"), self, self.add.click)
        buttons = hbox(None, push_button(Phrase("Cancel"), self.reject), self.add)
        self.setLayout(vbox(form, label(_HINT, "muted", wrap=True), self.error_label, buttons, margin=12, gap=8))
        self.title.setFocus()

    @property
    def words(self) -> dict[str, str]:
        texts = {"title": self.title.text()} | {key: field.toPlainText() for key, field in self.fields.items()}
        return {key: text.strip() for key, text in texts.items() if text.strip()}
