"""A derivation as numbered lines, each a sentence above its mathematics."""

from dataclasses import dataclass, field

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QPainter, QResizeEvent, QWheelEvent

from nnviz.core.markup import Node, is_fenced, plain, row, terms
from nnviz.core.text import tr
from nnviz.core.why import Derivation
from nnviz.ui.kit.theme import font, metrics, theme
from nnviz.ui.kit.typeset import Box, typeset
from nnviz.ui.views.base import FigureView, Hit

_WRAP = Qt.TextFlag.TextWordWrap
_BAR = 8  # pixels kept for the scroll mark


def term_pieces(term: Node, size: int, width: float) -> list[Box]:
    """Return a term whole, or if it is too wide, broken between the terms within its brackets."""
    whole = typeset(term, size)
    if whole.width <= width or not any(map(is_fenced, term.children)):
        return [whole]
    opened = (part for child in term.children for part in (child.children if is_fenced(child) else (child,)))
    return [box for inner in terms(row(*opened, row())) for box in term_pieces(inner, size, width)]


def _rows(claim: Node, size: int, width: float) -> list[Box]:
    """Return a claim broken to this width: before an equals sign where that is enough, or else between terms."""
    sides: list[list[Node]] = []
    for term in terms(claim):
        if not sides or term.children[0].text == "=":
            sides.append([])
        sides[-1].append(term)
    rows = [Box()]
    for side in sides:
        whole = typeset(row(*side), size)
        pieces = [whole]
        if whole.width > width - size:
            pieces = [box for term in side for box in term_pieces(term, size, width - size)]
            if rows[-1].texts:  # or its first term would look like the answer
                rows.append(Box(width=size))
        for piece in pieces:
            if rows[-1].texts and rows[-1].width + piece.width > width:
                rows.append(Box(width=size))
            rows[-1].put(piece, rows[-1].width)
    return rows


@dataclass
class _Layout:
    """Everything that is drawn, from the top down."""

    width: float
    size: int  # of the words
    height: float = 0.0
    latest: float = 0.0  # the top of the last line
    tops: list[float] = field(default_factory=list)  # of all the lines
    texts: list[tuple[QRectF, str, str, bool]] = field(default_factory=list)  # with its ink, and whether it is bold
    boxes: list[tuple[QPointF, Box, float]] = field(default_factory=list)  # with its scale

    def add_text(self, text: str, left: float, ink: str, bold: bool = False) -> None:
        room = QRectF(left, self.height, self.width - left, 1e4)
        room.setHeight(metrics(self.size, bold).boundingRect(room, _WRAP, text).height() + 2)
        self.texts.append((room, text, ink, bold))
        self.height = room.bottom()

    def add_claim(self, claim: Node, left: float) -> None:
        for box in _rows(claim, self.size + 3, self.width - left):
            scale = min((self.width - left) / box.width, 1)
            self.boxes.append((QPointF(left, self.height + 2 + scale * box.ascent), box, scale))
            self.height += scale * box.height + 5


def _laid_out(figure: Derivation, width: float, size: int) -> _Layout:
    layout, margin = _Layout(width, size), 1.8 * size
    layout.add_text(figure.aim, 0, "text", bold=True)
    for number, line in enumerate(figure.lines, 1):
        layout.latest = layout.height = layout.height + 0.45 * size
        layout.tops.append(layout.latest)
        layout.texts.append((QRectF(2, layout.height, margin, 2 * size), str(number), "accent", True))
        layout.add_text(line.text, margin, "text")
        for claim in line.claims:
            layout.add_claim(claim, margin)
    layout.height += 0.3 * size
    if figure.complete:
        layout.add_text(figure.verdict, margin, "accent" if figure.holds else "alarm", bold=True)
    else:
        place = tr("Line {number} of {count}. Click for the next.", number=len(figure.lines), count=figure.count)
        layout.add_text(place, margin, "muted")
    return layout


class DerivationView(FigureView):
    """A click, or Down, reveals the next line, and Up hides the last. The wheel scrolls."""

    figure: Derivation

    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.page = _Layout(0, 12)
        self.top = 0.0  # how far it is scrolled

    def display(self, figure: Derivation, decimals: int) -> None:
        former = self.figure
        super().display(figure, decimals)
        self._arrange()
        # All the lines at once are read from the top, and a line that has just come is brought into view.
        if former is None or len(former.lines) != len(figure.lines):
            one_more = former is not None and len(figure.lines) == len(former.lines) + 1
            self._scroll_to(self.page.latest if one_more or not figure.complete else 0)
        said = (text for line in figure.lines for text in (line.text, *map(plain, line.claims)))
        self.setAccessibleDescription(" ".join([figure.aim, *said, figure.verdict * figure.complete]))

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.figure is not None:
            self._arrange()
            if not self.figure.complete:
                self._scroll_to(self.page.latest)

    def _arrange(self) -> None:
        size = 12 if self.figure.on_paper else min(max(self.width() // 42, 12), 18)
        self.page = _laid_out(self.figure, self.width() - _BAR, size)
        while self.figure.on_paper and self.page.height > self.height() and size > 4:
            size -= 1
            self.page = _laid_out(self.figure, self.width() - _BAR, size)
        self._scroll_to(self.top)

    def _scroll_to(self, top: float) -> None:
        excess = self.page.height - self.height()
        furthest = next((each for each in (0, *self.page.tops) if each >= excess), excess)  # it cuts no line in half
        self.top = max(min(top, furthest), 0)
        self.update()

    def paint(self, painter: QPainter) -> None:
        page, colours = self.page, theme()
        if page.height > self.height():
            share = self.height() / max(page.height, self.top + self.height())
            mark = QRectF(self.width() - 3, self.top * share, 3, self.height() * share)
            painter.fillRect(mark, colours.ink("muted", 0.5))
        painter.translate(0, -self.top)
        if not self.figure.complete:
            painter.fillRect(QRectF(0, page.latest - 2, page.width, page.height - page.latest + 2), colours.ink("wash"))
        for room, text, ink, bold in page.texts:
            painter.setFont(font(page.size, bold))
            painter.setPen(colours.ink(ink))
            painter.drawText(room, _WRAP, text)
        for place, box, scale in page.boxes:
            painter.save()
            painter.translate(place)
            painter.scale(scale, scale)
            box.draw(painter, 0, 0)
            painter.restore()

    def hit(self, point: QPointF) -> Hit | None:
        return None if self.figure.complete else Hit("", edit=self.figure.revealing(1))

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._scroll_to(self.top - event.angleDelta().y() / 2)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        move = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}.get(Qt.Key(event.key()))
        if move is None:
            super().keyPressEvent(event)
        elif self.figure.complete and (move > 0 or self.top > 0):
            self._scroll_to(self.top + move * self.height() / 3)
        else:
            self.edited.emit(self.figure.revealing(move), None)
