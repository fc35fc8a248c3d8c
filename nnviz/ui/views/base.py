"""What every view of a figure has in common: hover for a value, click for its arithmetic, edit by hand."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from html import escape
from itertools import count
from typing import Any

from PySide6.QtCore import QPointF, QRectF, Qt, QVariantAnimation, Signal
from PySide6.QtGui import QContextMenuEvent, QCursor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QLineEdit, QMenu, QSizePolicy, QToolTip, QWidget

from nnviz.core import numbers
from nnviz.core.edits import Assign, Edit
from nnviz.core.figures import Quantity
from nnviz.core.markup import Name, Symbol
from nnviz.core.picks import Pick
from nnviz.core.settings import from_text
from nnviz.core.text import tr
from nnviz.ui.kit.eliding import shortened
from nnviz.ui.kit.theme import font, metrics, theme

_gestures = count(1)
_exporting = False
LEFT, CENTRE, RIGHT = 0.0, 0.5, 1.0


@contextmanager
def exporting() -> Iterator[None]:
    """Make views paint afresh meanwhile, and not from a cached bitmap, so that vector formats get vectors."""
    global _exporting
    _exporting = True
    try:
        yield
    finally:
        _exporting = False


def is_exporting() -> bool:
    return _exporting


def eased(progress: float) -> float:
    """Return how far a moving thing has come. It slows down, and arrives before the animation ends."""
    return 1 - (1 - min(progress / 0.8, 1)) ** 2


def stated(symbol: Symbol, value: float, decimals: int) -> str:
    """Return a symbol and its value as HTML."""
    name = escape(symbol.base) if isinstance(symbol, Name) else f"<i>{escape(symbol.base)}</i>"
    return f"{name}<sub>{escape(symbol.sub)}</sub><sup>{escape(symbol.sup)}</sup> = {numbers.show(value, decimals)}"


@contextmanager
def painting(widget: QWidget) -> Iterator[QPainter]:
    """Paint a figure. A fault is reported from here, since PySide can crash if one leaves a paint event."""
    with QPainter(widget) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        try:
            yield painter
        except Exception as error:
            sys.excepthook(type(error), error, error.__traceback__)


def write(
    painter: QPainter,
    box: QRectF,
    text: str,
    size: int = 11,
    ink: Any = "muted",
    align: float = CENTRE,
    bold: bool = False,
) -> None:
    """Draw a text, shortened to fit its box."""
    painter.setFont(font(size, bold))
    painter.setPen(theme().ink(ink) if isinstance(ink, str) else ink)
    fitting, width, drop = shortened(text, size, bold, round(box.width()) + 1)
    painter.drawText(QPointF(box.left() + (box.width() - width) * align, box.center().y() + drop), fitting)


def short_number(value: float, decimals: int, width: float, size: int, bold: bool = False) -> str:
    """Return the number with as many of the decimals as fit, or nothing if too few do."""
    for places in range(decimals, min(decimals, 2) - 1, -1):
        text = numbers.show(value, places)
        if metrics(size, bold).horizontalAdvance(text) <= width:
            return text
    text = f"{value:.2f}".replace("-", "−")
    return text if metrics(size, bold).horizontalAdvance(text) <= width else ""


@dataclass(frozen=True)
class Hit:
    """What is under the pointer."""

    tip: str  # HTML
    pick: Pick | None = None
    edit: Edit | None = None  # a click makes it
    quantity: Quantity | None = None
    at: tuple[int, ...] = ()

    @classmethod
    def of(cls, quantity: Quantity, at: tuple[int, ...], decimals: int, heading: str = "") -> "Hit":
        tip = stated(quantity.symbol(*at), float(quantity.values[at]), decimals)
        pick = Pick(quantity.part, at) if quantity.part else None
        return cls(f"{escape(heading)}<br>{tip}" if heading else tip, pick, None, quantity, at)

    @property
    def settable(self) -> bool:
        return bool(self.quantity and self.quantity.parameter)

    @property
    def index(self) -> tuple[int, ...]:
        """Return the place in the parameter."""
        return self.at[::-1] if self.quantity and self.quantity.transposed else self.at

    def assigned(self, value: Any) -> Assign:
        assert self.quantity
        signed = self.quantity.sign * value + 0.0 if isinstance(value, int | float) else value
        return Assign(self.quantity.parameter, self.index, signed)


class FigureView(QWidget):
    picked = Signal(object)
    edited = Signal(object, object)  # an Edit, and the gesture that it is part of
    freeze_toggled = Signal(str, object)

    def __init__(self) -> None:
        super().__init__()
        self.figure: Any = None
        self.decimals = 4
        self.gesture = 0
        self._pressed: QPointF | None = None
        self._held: Hit | None = None
        self._dragged = False
        self.setMouseTracking(True)
        self.setMinimumSize(40, 40)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.racing = False
        self.progress = 1.0  # of the animation
        self.animation = QVariantAnimation(self)
        self.animation.setStartValue(0.0)
        self.animation.setEndValue(1.0)
        self.animation.setDuration(900)
        self.animation.valueChanged.connect(self.show_progress)

    def display(self, figure: Any, decimals: int) -> None:
        self.figure, self.decimals = figure, decimals
        self.update()

    def begin_motion(self) -> bool:
        """Prepare to show what the phase just displayed does, and return whether anything will move."""
        return False

    def show_progress(self, progress: float) -> None:
        """Show one moment of the animation, from 0 to 1."""
        self.progress = progress
        self.update()

    def animate(self) -> None:
        self.rest()
        if self.begin_motion():
            self.show_progress(0.0)
            self.animation.start()

    def rest(self) -> None:
        self.animation.stop()
        if self.progress < 1:
            self.show_progress(1.0)

    def forward_from(self, other: "FigureView") -> None:
        other.picked.connect(self.picked)
        other.edited.connect(self.edited)
        other.freeze_toggled.connect(self.freeze_toggled)

    def paint(self, painter: QPainter) -> None:
        """Draw the figure, in a view that paints itself."""

    def hit(self, point: QPointF) -> Hit | None:
        return None

    def press(self, point: QPointF, event: QMouseEvent) -> None:
        """Handle the start of a click or a drag."""

    def drag(self, start: QPointF, point: QPointF, held: Hit | None, event: QMouseEvent) -> None:
        """Change the weight that is being dragged up or down."""
        if held and held.quantity and held.settable:
            value = float(held.quantity.values[held.at]) + (start.y() - point.y()) / 50
            self.edited.emit(held.assigned(round(value, 2)), self.gesture)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.figure is not None:
            with painting(self) as painter:
                self.paint(painter)

    def _under(self, point: QPointF) -> Hit | None:
        return None if self.figure is None else self.hit(point)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.gesture, self._dragged = next(_gestures), False
        self._pressed, self._held = event.position(), self._under(event.position())
        if self.figure is not None:
            self.press(event.position(), event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        if self._pressed is not None and event.buttons():
            self._dragged |= (point - self._pressed).manhattanLength() > 4
            if self._dragged:
                self.drag(self._pressed, point, self._held, event)
            return
        self.hover(point)

    def hover(self, point: QPointF) -> None:
        hit = self._under(point)
        answers = hit and (hit.pick or hit.edit)
        self.setCursor(Qt.CursorShape.PointingHandCursor if answers else Qt.CursorShape.ArrowCursor)
        if hit and hit.tip:
            show_tip(self, point, f"<nobr>{hit.tip}</nobr>")
        else:
            QToolTip.hideText()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        hit, self._pressed, self._held = self._held, None, None
        if hit and not self._dragged and event.button() == Qt.MouseButton.LeftButton:
            if hit.pick:
                self.picked.emit(hit.pick)
            if hit.edit:
                self.edited.emit(hit.edit, None)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        hit = self._under(event.position())
        if hit and hit.settable:
            self.ask_value(hit, event.position())
        else:
            self.mousePressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        point = QPointF(event.pos())
        hit = self._under(point)
        if not (hit and hit.quantity and hit.settable):
            event.ignore()
            return
        name, menu = hit.quantity.parameter, QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction(tr("Set value…"), lambda: self.ask_value(hit, point))
        menu.addAction(tr("Freeze or free this one"), lambda: self.freeze_toggled.emit(name, hit.index))
        menu.addAction(tr("Freeze or free all like it in the layer"), lambda: self.freeze_toggled.emit(name, ()))
        menu.popup(event.globalPos())

    def ask_value(self, hit: Hit, point: QPointF) -> None:
        assert hit.quantity
        field = _Entry(f"{float(hit.quantity.values[hit.at]):.10g}", self)
        field.setAccessibleName(str(hit.quantity.symbol(*hit.at)))
        left = min(max(point.x() - 55, 0), self.width() - 110)
        field.setGeometry(int(left), int(min(max(point.y() - 13, 0), self.height() - 26)), 110, 26)

        def finish() -> None:
            if field.isModified():
                field.setModified(False)
                self.edited.emit(hit.assigned(from_text(field.text())), None)
            field.hide()
            field.deleteLater()

        field.editingFinished.connect(finish)
        field.show()
        field.selectAll()
        field.setFocus()


def show_tip(widget: QWidget, point: QPointF, html: str) -> None:
    """Show a tooltip. In a presentation the widget has no window on the screen, so the magnifier owns it."""
    proxy = widget.window().graphicsProxyWidget()
    owner = proxy.scene().views()[0].viewport() if proxy else widget
    QToolTip.showText(widget.mapToGlobal(point).toPoint(), html, owner)


def refresh_tip(content: QWidget) -> None:
    """Renew a tooltip that is showing, which would otherwise keep the last frame's number."""
    views = content.findChildren(FigureView) if QToolTip.isVisible() else []
    for view in [view for view in views if view.underMouse()][-1:]:  # the innermost
        view.hover(QPointF(view.mapFromGlobal(QCursor.pos())))


class _Entry(QLineEdit):
    """A field that goes when it loses the focus. Escape drops what was typed."""

    def keyPressEvent(self, event: Any) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.setModified(False)
            self.hide()
            self.deleteLater()
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: Any) -> None:
        super().focusOutEvent(event)
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            self.deleteLater()
