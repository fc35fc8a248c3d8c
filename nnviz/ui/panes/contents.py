"""The course's table of contents, with how far the learner has read."""

from collections.abc import Mapping

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPen
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from nnviz.core.text import Phrase, tr
from nnviz.course.contents import Contents
from nnviz.course.lessons import CHAPTERS, Lesson
from nnviz.studies.study import Study
from nnviz.ui.kit.theme import font, metrics, theme
from nnviz.ui.kit.widgets import ToolButton, hbox, label, translatable, vbox
from nnviz.ui.views.base import write

_PLACE, _SHARE = Qt.ItemDataRole.UserRole, Qt.ItemDataRole.UserRole + 1
_WRAPPED = Qt.TextFlag.TextWordWrap | Qt.AlignmentFlag.AlignVCenter
_INDENT = 24


class _Entries(QStyledItemDelegate):
    """A chapter's heading, or a title beside a ring that fills as its pages are read."""

    def __init__(self, view: QListWidget) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        heading, width = index.data(_PLACE) is None, self._view.viewport().width()
        room = QRectF(0, 0, width - _INDENT * (not heading), 200)
        return QSize(
            width, int(metrics(13, heading).boundingRect(room, _WRAPPED, index.data()).height()) + 9 + 6 * heading
        )

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        box, heading, colours = QRectF(option.rect), index.data(_PLACE) is None, theme()
        lit = not heading and bool(option.state & (QStyle.StateFlag.State_Selected | QStyle.StateFlag.State_MouseOver))
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(box, colours.ink("wash" if lit else "card"))
        painter.setFont(font(13, heading))
        painter.setPen(colours.ink("accent" if lit else "text"))
        painter.drawText(box.adjusted(_INDENT * (not heading), 6 * heading, 0, 0), _WRAPPED, index.data())
        if (share := index.data(_SHARE)) is not None:
            ring = QRectF(box.left() + 4, box.center().y() - 6.5, 13, 13)
            painter.setPen(QPen(colours.ink("accent" if share else "muted"), 1))
            painter.drawEllipse(ring)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colours.ink("accent"))
            painter.drawPie(ring, 90 * 16, -round(share * 360 * 16))
            if share == 1:
                write(painter, ring, "✓", 10, "card", bold=True)
        painter.restore()


class ContentsPane(QWidget):
    chosen = Signal(object)  # a lesson, or None for the user's own experiment
    study_chosen = Signal(object)
    shown = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.list = translatable(QListWidget(), accessibleName=Phrase("Course"))
        self.list.setItemDelegate(_Entries(self.list))
        self.list.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.list.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setMouseTracking(True)
        self.list.itemClicked.connect(self._choose)
        self.list.itemActivated.connect(self._choose)
        self.overview, self.progress = ToolButton(Phrase("Networks by task"), "boxed"), label(variant="small")
        self.practice = ToolButton(Phrase("Practice problems"), "boxed")
        self.setLayout(vbox(hbox(self.overview, None, self.progress), self.list, hbox(self.practice, None), gap=2))
        self.entries: list[Lesson | Study | None] = []

    def display(self, contents: Contents, current: Lesson | None, own: bool, read: Mapping[str, set[int]]) -> None:
        scrolled = self.list.verticalScrollBar().value()
        self.list.clear()
        self.entries, finished = [], 0
        for title, entries in contents.items():
            if entries or (own and title == CHAPTERS["own"]):
                QListWidgetItem(tr(title), self.list).setFlags(Qt.ItemFlag.NoItemFlags)
            for entry in entries:
                key, pages = (entry.key, len(entry.pages)) if isinstance(entry, Lesson) else (entry.name, 1)
                share = len(read.get(key, set()) & set(range(pages))) / pages
                self._add(str(entry.title), entry, entry is current).setData(_SHARE, share)
                finished += share == 1
        self.progress.setText(tr("{done} of {count} read", done=finished, count=len(self.entries)))
        if own:
            self._add(tr("Your own experiment"), None, current is None)
        self.list.doItemsLayout()
        self.list.verticalScrollBar().setValue(scrolled)

    def _add(self, title: str, entry: Lesson | Study | None, current: bool) -> QListWidgetItem:
        item = QListWidgetItem(title, self.list)
        item.setData(_PLACE, len(self.entries))
        self.entries.append(entry)
        if current:
            self.list.setCurrentItem(item)
        return item

    def showEvent(self, event: object) -> None:
        self.shown.emit()
        if item := self.list.currentItem():
            self.list.scrollToItem(item)

    def _choose(self, item: QListWidgetItem) -> None:
        if (place := item.data(_PLACE)) is not None:
            (self.study_chosen if isinstance(self.entries[place], Study) else self.chosen).emit(self.entries[place])
