"""Numbered lines of styled text, some of them lit. The numbers are painted, so a copy leaves them out."""

import unicodedata
from collections.abc import Collection, Sequence
from typing import NamedTuple

from PySide6.QtCore import QEvent, QMimeData, QRectF, Qt, Signal
from PySide6.QtGui import (
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextOption,
)
from PySide6.QtWidgets import QTextEdit

from nnviz.ui.kit.theme import font, metrics, theme
from nnviz.ui.views.base import write

_PLACES = QTextCharFormat.VerticalAlignment
_LEVELS = {-1: _PLACES.AlignSubScript, 0: _PLACES.AlignNormal, 1: _PLACES.AlignSuperScript}
_MARKS = {_PLACES.AlignSubScript: "_", _PLACES.AlignSuperScript: "^"}
MONO_FAMILIES = ["nnviz Mono", "nnviz Sans", "nnviz Chinese", "nnviz Math"]


class TextRun(NamedTuple):
    text: str
    face: str  # "text", "bold", "maths", "slanted" or "mono"
    ink: str = "text"
    level: int = 0


class Row(NamedTuple):
    number: int | None  # a heading has none
    pieces: tuple[TextRun, ...]
    indent: float = 0.0  # in ems
    hang: float = 0.0  # how much further in a long row carries on
    gap: float = 0.0  # above it
    clickable: bool = False


def _format(piece: TextRun, size: int) -> QTextCharFormat:
    maths = piece.face in ("maths", "slanted")
    made = QTextCharFormat()
    made.setFont(font(round(size * 1.16) if maths else size, piece.face == "bold", maths))
    if piece.face == "mono":
        made.setFontFamilies(MONO_FAMILIES)
    made.setFontItalic(piece.face == "slanted")
    made.setForeground(theme().ink(piece.ink))
    made.setVerticalAlignment(_LEVELS[piece.level])
    made.setSubScriptBaseline(20)
    made.setSuperScriptBaseline(36)
    return made


class NumberedText(QTextEdit):
    clicked = Signal(int)

    def __init__(self, leading: float, chips: bool = True) -> None:
        super().__init__(readOnly=True, undoRedoEnabled=False)
        self.setStyleSheet("QTextEdit, QScrollBar::handle:disabled { border: none; background: transparent; }")
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)  # or lines would wrap anew as it came
        self.verticalScrollBar().rangeChanged.connect(self._offer_scrolling)
        self._offer_scrolling(0, 0)
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.document().setDocumentMargin(2)
        self.viewport().setMouseTracking(True)
        self.setMinimumSize(60, 20)
        self.rows: tuple[Row, ...] = ()
        self.lit: frozenset[int] = frozenset()
        self._leading, self._size, self._theme, self._gutter = leading, 0, theme(), 0.0
        self._chips = chips  # whether the number of a lit row is filled in
        self._focus: int | None = None

    def _offer_scrolling(self, low: int, high: int) -> None:
        self.verticalScrollBar().setEnabled(high > low)

    def display(self, rows: Sequence[Row], size: int, lit: Collection[int], focus: int | None = None) -> None:
        """Show the rows, with those at the places `lit` lit. If these do not all fit, `focus` is the one to see."""
        rewritten = (tuple(rows), size, theme()) != (self.rows, self._size, self._theme)
        if rewritten:
            self.rows, self._size, self._theme = tuple(rows), size, theme()
            self._write()
        if rewritten or (frozenset(lit), focus) != (self.lit, self._focus):
            self.lit, self._focus = frozenset(lit), focus
            self._reveal()
            self.viewport().update()

    def _write(self) -> None:
        size, widest = self._size, max((row.number or 0 for row in self.rows), default=0)
        self._gutter = metrics(size - 2, True).horizontalAdvance("0" * max(len(str(widest)), 2)) + 8
        self.clear()
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        for k, row in enumerate(self.rows):
            block = QTextBlockFormat()
            block.setLeftMargin((self._gutter + 5) * (row.number is not None) + (row.indent + row.hang) * size)
            block.setTextIndent(-row.hang * size)
            block.setTopMargin(row.gap * size)
            block.setLineHeight(round(self._leading * size), QTextBlockFormat.LineHeightTypes.FixedHeight.value)
            if k:
                cursor.insertBlock(block)
            else:
                cursor.setBlockFormat(block)
            for piece in row.pieces:
                cursor.insertText(piece.text, _format(piece, size))
        cursor.endEditBlock()

    def box(self, place: int) -> QRectF:
        """Return a row's place in the viewport."""
        document = self.document()
        box = document.documentLayout().blockBoundingRect(block := document.findBlockByNumber(place))
        if not block.layout().lineCount():  # it has never been shown, and Qt would crash on a line that is not there
            return QRectF()
        line = round(self._leading * self._size)
        # Qt puts the baseline of a line of fixed height four fifths of the way down it.
        top = box.top() + (first := block.layout().lineAt(0)).y() + first.ascent() - line / 2 - 0.33 * self._size
        height = line * block.layout().lineCount()
        return QRectF(0, round(top) - self.verticalScrollBar().value(), self.viewport().width(), height)

    def _reveal(self) -> None:
        """Scroll to the lit rows, and no further than it must."""
        self.document().documentLayout().documentSize()  # finishes the layout, which sets the scroll bar's range
        bar, height = self.verticalScrollBar(), self.viewport().height()
        if self._focus is None or not self.lit:
            return
        bottom = self.box(self._focus).bottom()
        near = [box for box in map(self.box, self.lit) if max(box.bottom(), bottom) - box.top() <= height]
        top = min((box.top() for box in near), default=self.box(self._focus).top())
        bottom = max((box.bottom() for box in near), default=bottom)
        margin = min(max(height - (bottom - top), 0) / 2, 2 * self._size)
        bar.setValue(bar.value() + round(min(max(bottom + margin - height, 0), top - margin)))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._reveal()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, line = theme(), round(self._leading * self._size)
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for k, row in enumerate(self.rows):
                box, lit = self.box(k), k in self.lit
                if row.number is None or not box.intersects(QRectF(event.rect())):
                    continue
                chip = QRectF(0, box.top() + 1, self._gutter, line - 2)
                if lit:
                    painter.setPen(Qt.PenStyle.NoPen)
                    for area, alpha in (
                        (box.adjusted(0, 0.5, 0, -0.5), 0.13 if self._chips else 0.08),
                        (chip, self._chips),
                    ):
                        painter.setBrush(colours.ink("error", alpha))
                        painter.drawRoundedRect(area, line / 2 - 1, line / 2 - 1)
                ink = "muted" if not lit else "card" if self._chips else "error"
                write(painter, chip, str(row.number), self._size - 2, ink, bold=lit)
        super().paintEvent(event)

    def _clickable(self, event: QMouseEvent) -> int | None:
        under = (k for k, row in enumerate(self.rows) if row.clickable and self.box(k).contains(event.position()))
        return next(under, None)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        pointing = self._clickable(event) is not None
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor if pointing else Qt.CursorShape.IBeamCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        place = self._clickable(event)
        if place is not None and event.button() == Qt.MouseButton.LeftButton and not self.textCursor().hasSelection():
            self.clicked.emit(place)

    def event(self, event: QEvent) -> bool:
        """Leave the window all its shortcuts, but for Copy while something is selected here."""
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            event.setAccepted(event.matches(QKeySequence.StandardKey.Copy) and self.textCursor().hasSelection())
            return True
        return super().event(event)

    def createMimeDataFromSelection(self) -> QMimeData:
        """Return plain text, with w_{hj} for a subscript and ordinary letters for the italic ones."""
        chosen, lines = self.textCursor(), []
        start, end = chosen.selectionStart(), chosen.selectionEnd()
        cursor, block = QTextCursor(chosen), self.document().findBlock(start)
        while block.isValid() and block.position() <= end:
            text = "  " * round(self.rows[block.blockNumber()].indent) * (block.position() >= start)
            for span in block.textFormats():
                first = block.position() + span.start
                cursor.setPosition(min(max(first, start), end))
                cursor.setPosition(max(min(first + span.length, end), start), QTextCursor.MoveMode.KeepAnchor)
                part, mark = cursor.selectedText(), _MARKS.get(span.format.verticalAlignment())
                text += f"{mark}{{{part}}}" if mark and part else part
            lines.append("".join(map(_ordinary, text)))
            block = block.next()
        data = QMimeData()
        data.setText("\n".join(lines))
        return data


def _ordinary(letter: str) -> str:
    styled = unicodedata.decomposition(letter).startswith(("<font>", "<noBreak>"))
    return unicodedata.normalize("NFKC", letter) if styled else letter.replace("\N{WORD JOINER}", "")
