"""Asks for the value that the second of two runs has."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QWidget

from nnviz.core.errors import UserError
from nnviz.core.settings import Setting, Several, as_shown, named_values
from nnviz.core.text import Phrase, tr
from nnviz.ui.dialogs.base import Dialog, push_button
from nnviz.ui.kit.form import SettingField
from nnviz.ui.kit.widgets import hbox, label, vbox


class VersusDialog(Dialog):
    """Asks for B's value of a setting. `start` takes the value, and a function to tell whether it was refused."""

    def __init__(
        self, parent: QWidget, setting: Setting, now: Any, start: Callable[[Any, Callable[[Any], None]], object]
    ) -> None:
        super().__init__(parent, Phrase("Side by side"), 380, 150)
        self._start, self._now, self._refused = start, now, False
        question, self.field = label(wrap=True), SettingField(setting)
        message = Phrase("A keeps “{label}” at {value}. What should B have? Both runs start from the beginning.")
        question.setText(tr(message, label=setting.label, value=as_shown(setting, now)))
        offered = [*named_values(setting), []] if isinstance(setting, Several) else named_values(setting)
        self.field.display(next((value for value in offered if value != now), now))
        self.field.refused.connect(self._refuse)
        self.start = push_button(Phrase("Start"), self._submit)
        self.start.setDefault(True)
        buttons = hbox(None, push_button(Phrase("Cancel"), self.reject), self.start, gap=6)
        self.setLayout(vbox(question, self.field, self.error_label, None, buttons, margin=12, gap=8))

    def _refuse(self, error: UserError) -> None:
        self._refused = True
        self.show_error(error)

    def _submit(self) -> None:
        self.field.clearFocus()  # which takes what was typed
        refused, self._refused = self._refused, False
        if refused:
            return
        if self.field.setting.accept(self.field.shown) == self._now:
            self.show_error(UserError(tr("Give B a value that differs from A's.")))
        else:
            self._start(self.field.shown, self.answered)

    def answered(self, error: Exception | None) -> None:
        if error:
            self.show_error(error)
        else:
            self.accept()
