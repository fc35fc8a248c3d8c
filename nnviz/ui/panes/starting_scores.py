"""What the curves' card shows until there is a curve: the scores that the run starts from."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from nnviz.core.text import tr
from nnviz.session.curves import SIDE_INKS, Score
from nnviz.session.frame import SIDES
from nnviz.ui.kit.theme import metrics, theme
from nnviz.ui.views.base import LEFT, RIGHT, write

_ROW = 44  # pixels for a score, with the gap under it
_FOOT = 18


class StartingScores(QWidget):
    """A row for each score, as many as fit. A share has a bar, and two runs have a number each."""

    def __init__(self) -> None:
        super().__init__()
        self.scores: list[Score] = []

    def display(self, scores: list[Score]) -> None:
        if scores != self.scores:
            self.scores = scores
            self.setAccessibleName(
                "; ".join(f"{score.name} {score.curve} {', '.join(score.texts)}" for score in scores)
            )
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        room = self.height() - _FOOT
        scores = self.scores[: max(room // _ROW, 1)]
        height = min(room / max(len(scores), 1), 1.7 * _ROW)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for place, score in enumerate(scores):
                self._paint_row(painter, QRectF(0, place * height + 4, self.width(), height - 6), score)
            foot = QRectF(0, room, self.width(), _FOOT)
            write(painter, foot, tr("Press Space, and the curves start from here."), align=LEFT)

    def _paint_row(self, painter: QPainter, box: QRectF, score: Score) -> None:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme().ink("page"))
        painter.drawRoundedRect(box, 7, 7)
        inner, paired = box.adjusted(10, 0, -10, -8 if score.shares else 0), len(score.texts) > 1
        texts = [f"{SIDES[side]}  {text}" for side, text in enumerate(score.texts)] if paired else score.texts
        height = inner.height() / len(texts)
        size = int(min(height * 0.75, 22, inner.width() / 12))
        words = inner.adjusted(0, 0, -max(map(metrics(size, True).horizontalAdvance, texts)) - 6, 0)
        write(painter, words.translated(0, -7 * bool(score.curve)), score.name, 13, "text", LEFT)
        write(painter, words.translated(0, 8), score.curve, align=LEFT)
        for side, text in enumerate(texts):
            ink = SIDE_INKS[side] if paired else "accent"
            cell = QRectF(inner.left(), inner.top() + side * height, inner.width(), height)
            write(painter, cell, text, size, theme().ink(ink), RIGHT, bold=True)
            if score.shares:
                thickness = 4 / len(score.texts)
                bar = QRectF(inner.left(), inner.bottom() + side * thickness, inner.width(), thickness)
                painter.fillRect(bar, theme().ink("border"))
                bar.setWidth(bar.width() * score.shares[side])
                painter.fillRect(bar, theme().ink(ink))
