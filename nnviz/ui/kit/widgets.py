"""Small widgets that the panes share. Their own words are retranslated when the language changes."""

from collections.abc import Callable, Mapping
from functools import partial
from html import escape
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFrame,
    QLabel,
    QLayout,
    QScrollArea,
    QSizePolicy,
    QSpinBox,
    QToolButton,
    QWidget,
)

from nnviz.core.numbers import half_width
from nnviz.core.text import Phrase, tr
from nnviz.ui.kit.eliding import shortened
from nnviz.ui.kit.theme import font, metrics, theme

Translated = TypeVar("Translated", bound=QObject)
_WORDS = ("text", "title", "toolTip", "accessibleName", "windowTitle")


def translatable(target: Translated, **words: Phrase | None) -> Translated:
    """Set Qt properties, such as `text` and `toolTip`, and remember their English."""
    for name, phrase in words.items():
        if phrase is not None:
            target.setProperty(f"english {name}", str(phrase))
            target.setProperty(name, tr(phrase))
    return target


def retranslate(root: QObject) -> None:
    for target in (root, *root.findChildren(QObject)):
        for name in _WORDS:
            if english := target.property(f"english {name}"):
                target.setProperty(name, tr(english))


def tooltip(text: str) -> str:
    """Return plain text as the HTML that Qt reads a tooltip as."""
    return f"<span style='white-space:pre'>{escape(text)}</span>" if text else ""


def label(text: Phrase | None = None, variant: str = "", wrap: bool = False) -> QLabel:
    made = translatable(QLabel(), text=text)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setProperty("variant", variant)
    made.setWordWrap(wrap)
    return made


def set_or_hide(target: QLabel, text: str) -> None:
    if text != target.text():
        target.setText(text)
        target.setVisible(bool(text))


class ToolButton(QToolButton):
    """A button that Enter presses, since Space plays."""

    def __init__(
        self, text: Phrase | None, variant: str, act: Callable[[], object] | None = None, tip: Phrase | None = None
    ) -> None:
        super().__init__()
        translatable(self, text=text, toolTip=tip, accessibleName=None if text else tip)
        self.setProperty("variant", variant)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        if act is not None:
            self.clicked.connect(lambda: act())

    def set_text(self, text: str) -> "ToolButton":
        self.setText(text.replace("&", "&&"))
        return self

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if self.menu():
                self.showMenu()
            else:
                self.click()
        else:
            super().keyPressEvent(event)


class Combo(QComboBox):
    """A menu as narrow as its place, with a list as wide as its items. Scrolling past it changes nothing."""

    def __init__(self, letters: int = 6) -> None:
        super().__init__()
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(letters)
        self.setMaxVisibleItems(26)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.values: list[Any] = []

    def set_options(self, options: Mapping[Any, str], current: Any) -> None:
        if list(options) != self.values or list(options.values()) != [self.itemText(k) for k in range(self.count())]:
            self.values = list(options)
            self.clear()
            self.addItems(list(options.values()))
        self.setCurrentIndex(self.values.index(current) if current in self.values else -1)

    @property
    def value(self) -> Any:
        return self.values[self.currentIndex()]

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 28, 500))
        super().showPopup()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Leave a clicker's keys to the window."""
        if event.key() in (Qt.Key.Key_PageUp, Qt.Key.Key_PageDown):
            event.ignore()
        else:
            super().keyPressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class IntegerField(QSpinBox):
    """A field for a whole number, which may be typed in full-width digits."""

    def __init__(self, low: int = 0, high: int = 99, value: int = 0) -> None:
        super().__init__()
        self.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.setRange(low, high)
        self.setValue(value)

    def validate(self, text: str, position: int) -> Any:
        return super().validate(text if text.isascii() else half_width(text), position)


def ask_integer(parent: QWidget, title: str, question: str, value: int, low: int, high: int) -> int | None:
    """Ask for a whole number. Return None if the user cancels."""
    dialog, field, asking = QDialog(parent), IntegerField(low, high, value), label(wrap=True)
    dialog.setWindowTitle(title)
    asking.setText(question)
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    dialog.setLayout(vbox(asking, field, buttons, margin=12, gap=8))
    field.selectAll()
    answer = field.value() if dialog.exec() else None
    dialog.deleteLater()
    return answer


class Segments(QFrame):
    """A row of buttons of which one is down. Tab reaches each of them, and Enter presses it."""

    chosen = Signal(str)

    def __init__(self, options: Mapping[Any, Phrase]) -> None:
        super().__init__()
        self.setObjectName("segments")
        self.buttons = {key: ToolButton(text, "segment") for key, text in options.items()}
        for key, button in self.buttons.items():
            button.clicked.connect(partial(self._clicked, key))
            button.setCheckable(True)
            button.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.setLayout(hbox(*self.buttons.values(), margin=1, gap=0))
        self.choose(next(iter(options)))

    def _clicked(self, key: str, _: bool = False) -> None:
        self.choose(key)
        self.chosen.emit(self.current)

    @property
    def current(self) -> Any:
        return next(key for key, button in self.buttons.items() if button.isChecked())

    def choose(self, key: str) -> None:
        # Not a QButtonGroup: its buttons are reached by the arrow keys alone, and those step the run.
        for each, button in self.buttons.items():
            button.setChecked(each == key)


class Hint(QWidget):
    """One line of small text that gives way when room is short, and never moves its neighbours."""

    def __init__(self, align: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignRight) -> None:
        super().__init__()
        self.text, self.ink, self.align = "", "muted", align
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(0, 18)

    def fits(self, text: str) -> bool:
        return metrics(11).horizontalAdvance(text) <= self.width()

    def set_text(self, text: str, ink: str = "muted") -> None:
        if (text, ink) != (self.text, self.ink):
            self.text, self.ink = text, ink
            self.setToolTip(tooltip(text))
            self.setAccessibleName(text)
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        size = next((size for size in (12, 11) if metrics(size).horizontalAdvance(self.text) <= self.width()), 0)
        if size or self.ink != "muted":
            with QPainter(self) as painter:
                painter.setFont(font(size or 11))
                painter.setPen(theme().ink(self.ink))
                text = shortened(self.text, size or 11, False, self.width())[0]
                painter.drawText(self.rect(), self.align | Qt.AlignmentFlag.AlignVCenter, text)


LayoutItem = QWidget | QLayout | int | None  # a number is a gap, and None stretches


def _box(
    direction: QBoxLayout.Direction, parts: tuple[LayoutItem, ...], margin: int | tuple[int, ...], gap: int
) -> QBoxLayout:
    layout = QBoxLayout(direction)
    layout.setContentsMargins(*((margin,) * 4 if isinstance(margin, int) else margin))
    layout.setSpacing(gap)
    for part in parts:
        if part is None:
            layout.addStretch()
        elif isinstance(part, int):
            layout.addSpacing(part)
        elif isinstance(part, QWidget):
            layout.addWidget(part)
        else:
            layout.addLayout(part)
    return layout


def hbox(*parts: LayoutItem, margin: int | tuple[int, ...] = 0, gap: int = 6) -> QBoxLayout:
    return _box(QBoxLayout.Direction.LeftToRight, parts, margin, gap)


def vbox(*parts: LayoutItem, margin: int | tuple[int, ...] = 0, gap: int = 6) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, parts, margin, gap)


def container(layout: QLayout, name: str = "") -> QFrame:
    frame = QFrame()
    frame.setObjectName(name)
    frame.setLayout(layout)
    return frame


def scroll_area(content: QWidget) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    return area


def clear_layout(layout: QLayout) -> None:
    while (item := layout.takeAt(0)) is not None:
        if (widget := item.widget()) is not None:
            widget.hide()
            widget.deleteLater()
