"""Every network with its picture, by task."""

from functools import partial

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QPen, QPixmap, QResizeEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from nnviz.core.text import Phrase, tr
from nnviz.course.overview import TASKS, picture
from nnviz.engine.experiment import Experiment
from nnviz.ui.dialogs.base import Dialog
from nnviz.ui.kit.theme import font, theme
from nnviz.ui.kit.widgets import ToolButton, container, hbox, label, scroll_area, tooltip, vbox

_TILE, _CAPTION, _HEADING = QSize(136, 122), 34, 124


class Tile(ToolButton):
    def __init__(self, model: str) -> None:
        super().__init__(None, "tile")
        kind = Experiment(model).kind
        self.model, self.title = model, tr(kind.title)
        self._picture = QPixmap(picture(model, theme().name))
        self.setFixedSize(_TILE)
        self.setAccessibleName(self.title)
        self.setToolTip(tooltip(tr(kind.summary)))

    def paintEvent(self, event: QPaintEvent) -> None:
        box, lit = QRectF(self.rect()).adjusted(1, 1, -1, -1), self.underMouse() or self.hasFocus()
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            painter.setPen(QPen(theme().ink("accent" if lit else "border"), 2 if lit else 1))
            painter.setBrush(theme().ink("card"))
            painter.drawRoundedRect(box, 8, 8)
            painter.drawPixmap(box.adjusted(7, 6, -7, -_CAPTION), self._picture, QRectF(self._picture.rect()))
            painter.setFont(font(12))
            painter.setPen(theme().ink("text"))
            caption = box.adjusted(2, box.height() - _CAPTION, -2, 0)
            painter.drawText(caption, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self.title)


class OverviewDialog(Dialog):
    chosen = Signal(str)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Phrase("The networks by task"), 1040, 1020)
        self.tiles = [[Tile(model) for model in task.models] for task in TASKS]
        self._grids, rows = [QGridLayout() for _ in TASKS], []
        for task, grid, tiles in zip(TASKS, self._grids, self.tiles, strict=True):
            grid.setSpacing(6)
            heading = container(
                vbox(label(task.title, "heading"), label(task.question, "muted", wrap=True), None, gap=2)
            )
            heading.setFixedWidth(_HEADING)
            rows.append(container(hbox(heading, grid, None, margin=8), "tip"))
            for tile in tiles:
                tile.clicked.connect(partial(self._choose, tile.model))
        lead = label(Phrase("Choose a network to open its lesson."), "muted")
        self.setLayout(vbox(lead, scroll_area(container(vbox(*rows, None))), margin=10))

    def _choose(self, model: str) -> None:
        self.chosen.emit(model)
        self.accept()

    def resizeEvent(self, event: QResizeEvent) -> None:
        columns = max((self.width() - _HEADING - 50) // (_TILE.width() + 6), 1)
        for grid, tiles in zip(self._grids, self.tiles, strict=True):
            for place, tile in enumerate(tiles):
                grid.addWidget(tile, *divmod(place, columns))
