"""A form made from declared settings."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from nnviz.core.settings import Choice, Flag, Number, Setting, Settings, Several, Text, from_text
from nnviz.core.text import tr
from nnviz.ui.widgets import Combo, empty, label, tooltip


def _spelt(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_spelt, value)) if value else "[]"
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _options(setting: Setting) -> dict[Any, str]:
    match setting:
        case Choice():
            return {key: tr(name) for key, name in setting.options.items()}
        case Flag():
            return {True: tr("On"), False: tr("Off")}
        case Number():
            return {key: tr(name) for key, name in setting.named.items()} | {
                value: _spelt(value) for value in setting.usual if value not in setting.named
            }
        case Several(or_one=True):
            return _options(setting.item)
    return {}


def as_shown(setting: Setting, value: Any) -> str:
    return _spelt(value) if isinstance(value, list) else _options(setting).get(value, _spelt(value))


class Field(Combo):
    """A menu of the usual values. Where other values are allowed, they can be typed."""

    entered = Signal(object)

    def __init__(self, setting: Setting) -> None:
        super().__init__(4)
        self.setting, self.options = setting, _options(setting)
        self.shown: Any = None
        self.setAccessibleName(tr(setting.label))
        self.setProperty("look", "field")
        self.setEditable(not isinstance(setting, Choice | Flag))
        self.setInsertPolicy(Combo.InsertPolicy.NoInsert)
        self.offer(self.options, None)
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
            self.offer(self.options, value)
            if line:
                line.setText(as_shown(self.setting, value))
                line.setCursorPosition(0)

    def _finish(self) -> None:
        text = self.currentText().strip()
        if line := self.lineEdit():
            line.setModified(False)
        if text != as_shown(self.setting, self.shown):
            named = {name.casefold(): key for key, name in self.options.items()}
            value = text if isinstance(self.setting, Text) else named.get(text.casefold(), from_text(text or "[]"))
            self.shown = value
            self.entered.emit(value)
        self.clearFocus()  # so that Space and the arrows work the transport again


class Form(QWidget):
    changed = Signal(str, object)

    def __init__(self) -> None:
        super().__init__()
        self.grid = QGridLayout(self)
        self.grid.setContentsMargins(0, 0, 0, 0)
        self.grid.setSpacing(5)
        self.grid.setColumnStretch(1, 1)
        self.fields: dict[str, tuple[QLabel, Field]] = {}
        self._built: object = None

    def display(self, declared: Sequence[Setting], values: Settings) -> None:
        built = [(id(setting), tr(setting.help)) for setting in declared]
        if built != self._built:
            self._built = built
            self._build(declared)
        for setting in declared:
            applies = setting.only_if is None or values.get(setting.only_if[0]) in setting.only_if[1]
            for widget in self.fields[setting.key]:
                widget.setVisible(applies)
            self.fields[setting.key][1].display(values.get(setting.key, setting.default))

    def _build(self, declared: Sequence[Setting]) -> None:
        for _, field in self.fields.values():
            field.blockSignals(True)
        empty(self.grid)
        self.fields = {}
        for row, setting in enumerate(declared):
            name, field = label(setting.label, "muted", wrap=True), Field(setting)
            name.setFixedWidth(88)
            name.setBuddy(field)
            for column, widget in enumerate((name, field)):
                widget.setToolTip(tooltip(tr(setting.help)).replace("white-space:pre", ""))
                self.grid.addWidget(widget, row, column, Qt.AlignmentFlag.AlignVCenter)
            field.entered.connect(partial(self.changed.emit, setting.key))
            self.fields[setting.key] = name, field
