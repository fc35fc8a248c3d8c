"""A form made from declared settings."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from nnviz.core.errors import UserError
from nnviz.core.numbers import half_width
from nnviz.core.settings import (
    Choice,
    Flag,
    MenuSetting,
    Number,
    Setting,
    Settings,
    Several,
    Text,
    as_shown,
    from_text,
    named_values,
)
from nnviz.core.text import Phrase, tr
from nnviz.ui.kit.widgets import Combo, clear_layout, label, tooltip


def typed_value(setting: Setting, text: str) -> Any:
    """Return the value that a text stands for. It may be in the words of the form, or as a file has it."""
    text = text.strip()
    named = {name.casefold(): key for key, name in named_values(setting).items()}
    if text.casefold() in named:
        return named[text.casefold()]
    if isinstance(setting, Text | MenuSetting):
        return text
    if isinstance(setting, Several):
        if text.casefold() in ("", tr(setting.empty).casefold()):
            return []
        items = [typed_value(setting.item, part) for part in half_width(text).split(",")]
        if (
            len(items) > 1
            and isinstance(setting.item, Choice)
            and all(item in list(setting.item.options) for item in items)
        ):
            return items
    if isinstance(setting, Number) and setting.wording:
        before, _, after = tr(setting.wording).partition("{number}")
        text = text.removeprefix(before.strip()).removesuffix(after.strip())
    return from_text(text)


def _refusal(setting: Setting, text: str) -> UserError:
    """Return the error for a text that does not fit, in the words of the form and not of a file."""
    item = setting.item if isinstance(setting, Several) else setting
    expected = item.expected()
    if isinstance(item, Number):
        expected = replace(item, named={}).expected()
    elif type(item) is Choice:
        expected = tr("one of {names}", names=", ".join(named_values(item).values()))
    if isinstance(setting, Several):
        expected = tr("a list of at most {most}, each {item}", most=setting.most, item=expected)
    message = Phrase("“{key}” should be {expected}, not {value}.")
    return UserError(tr(message, key=setting.label, expected=expected, value=f"“{text[:60]}”"))


class SettingField(Combo):
    """A menu of the usual values. Where other values are allowed, they can be typed."""

    entered = Signal(object)
    refused = Signal(object)  # a UserError

    def __init__(self, setting: Setting) -> None:
        super().__init__(4)
        self.setting, self.options = setting, named_values(setting)
        self.shown: Any = None
        self.setAccessibleName(tr(setting.label))
        self.setProperty("variant", "field")
        self.setEditable(setting.typed if isinstance(setting, MenuSetting) else not isinstance(setting, Choice | Flag))
        self.setInsertPolicy(Combo.InsertPolicy.NoInsert)
        self.set_options(self.options, None)
        self.activated.connect(self._finish)
        if line := self.lineEdit():
            self.setCompleter(None)  # type: ignore[arg-type]
            line.editingFinished.connect(self._finish)

    def display(self, value: Any) -> None:
        line = self.lineEdit()
        if line and line.isModified() and self.hasFocus():
            return
        if self.currentText() != as_shown(self.setting, value) or value != self.shown:
            self.shown = value
            self.set_options(self.options, value)
            if line:
                line.setText(as_shown(self.setting, value))
                line.setCursorPosition(0)

    def _finish(self) -> None:
        text = self.currentText().strip()
        if line := self.lineEdit():
            line.setModified(False)
        if text != as_shown(self.setting, self.shown):
            value = typed_value(self.setting, text)
            if self.setting.accept(value) is None:
                self.display(self.shown)
                self.refused.emit(_refusal(self.setting, text))
            else:
                self.shown = value
                self.entered.emit(value)
        self.clearFocus()  # so that Space and the arrows work the transport again


class Form(QWidget):
    changed = Signal(str, object)
    refused = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.grid = QGridLayout(self)
        self.grid.setContentsMargins(0, 0, 0, 0)
        self.grid.setSpacing(5)
        self.grid.setColumnStretch(1, 1)
        self.fields: dict[str, tuple[QLabel, SettingField]] = {}
        self._built: object = None

    def display(self, declared: Sequence[Setting], values: Settings) -> None:
        built = [(setting, tr(setting.help)) for setting in declared]
        if built != self._built:
            self._built = built
            self._build(declared)
        for setting in declared:
            applies = setting.applies_beside(values)
            for widget in self.fields[setting.key]:
                widget.setVisible(applies)
            self.fields[setting.key][1].display(values.get(setting.key, setting.default))

    def _build(self, declared: Sequence[Setting]) -> None:
        for _, field in self.fields.values():
            field.blockSignals(True)
        clear_layout(self.grid)
        self.fields = {}
        for row, setting in enumerate(declared):
            name, field = label(setting.label, "muted", wrap=True), SettingField(setting)
            name.setFixedWidth(88)
            name.setBuddy(field)
            for column, widget in enumerate((name, field)):
                widget.setToolTip(tooltip(tr(setting.help)).replace("white-space:pre", ""))
                self.grid.addWidget(widget, row, column, Qt.AlignmentFlag.AlignVCenter)
            field.entered.connect(partial(self.changed.emit, setting.key))
            field.refused.connect(self.refused)
            self.fields[setting.key] = name, field
