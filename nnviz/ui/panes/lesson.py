"""A lesson's page, and the list of lessons."""

from collections.abc import Iterable
from html import escape
from re import sub

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLabel, QTreeWidget, QTreeWidgetItem, QWidget

from nnviz.core.text import Phrase, tr
from nnviz.core.words import Words
from nnviz.course.lessons import CHAPTERS, Lesson
from nnviz.ui.theme import font
from nnviz.ui.widgets import Button, across, down, holder, label, scrolling, tooltip, worded


def _rich(words: Words) -> str:
    """**bold**, *italic* and paragraphs. All else is text: a lesson cannot load or link to anything."""
    text = sub(r"\*\*(.+?)\*\*", r"<b>\1</b>", escape(str(words)))
    return sub(r"\n\s*\n", "<br><br>", sub(r"\*(\S.*?)\*", r"<i>\1</i>", text))


def _paragraph() -> QLabel:
    paragraph = label(wrap=True)
    paragraph.setTextFormat(Qt.TextFormat.RichText)
    return paragraph


class LessonPane(QWidget):
    turned = Signal(int)
    restarted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.lesson: Lesson | None = None
        self.page = 0
        self.where, self.title = label(look="small", wrap=True), label(look="heading", wrap=True)
        self.text, self.watch, self.attempt, self.then = (_paragraph() for _ in range(4))
        self.reveal = Button(Phrase("What happened?"), "link", self._reveal)
        self.sections = {
            paragraph: holder(down(label(heading, "section"), paragraph, margin=(8, 6, 6, 7), gap=2), "tip")
            for paragraph, heading in (
                (self.watch, Phrase("WATCH")),
                (self.attempt, Phrase("TRY")),
                (self.then, Phrase("WHAT HAPPENED")),
            )
        }
        heading = down(self.where, self.title, gap=1)
        self.area = scrolling(
            holder(down(heading, self.text, *self.sections.values(), across(self.reveal, None), None, gap=7))
        )
        self.previous = Button(Phrase("‹ Back"), "boxed", lambda: self.turned.emit(-1))
        self.following = Button(Phrase("Next ›"), "primary", lambda: self.turned.emit(1))
        again = Button(Phrase("Start over"), "link", self.restarted.emit, Phrase("Set this page's experiment up again"))
        self.setLayout(down(self.area, across(self.previous, None, again, None, self.following, gap=0)))

    def display(self, lesson: Lesson, number: int) -> None:
        self.lesson, self.page, page = lesson, number, lesson.pages[number]
        self.where.setText(f"{lesson.title} · {number + 1} / {len(lesson.pages)}")
        self.title.setText(str(page.title))
        self.text.setText(_rich(page.text))
        for (paragraph, section), words in zip(
            self.sections.items(), (page.watch, page.attempt, page.then), strict=True
        ):
            paragraph.setText(_rich(words))
            section.setVisible(bool(str(words)) and paragraph is not self.then)
        self.reveal.setVisible(bool(str(page.then)))
        self.previous.setEnabled(number > 0)
        self.area.verticalScrollBar().setValue(0)

    def _reveal(self) -> None:
        self.reveal.hide()
        self.sections[self.then].show()
        self.area.widget().adjustSize()  # type: ignore[union-attr]
        self.area.ensureWidgetVisible(self.sections[self.then])


class CoursePane(QTreeWidget):
    chosen = Signal(object)  # a lesson, or None for the user's own experiment

    def __init__(self) -> None:
        super().__init__()
        worded(self, accessibleName=Phrase("Course"))
        self.setHeaderHidden(True)
        self.setIndentation(8)
        self.setRootIsDecorated(False)
        self.setItemsExpandable(False)
        self.setWordWrap(True)
        self._lessons: list[Lesson | None] = []
        self.itemClicked.connect(self._choose)
        self.itemActivated.connect(self._choose)

    def display(self, lessons: Iterable[Lesson], current: Lesson | None, own: bool) -> None:
        self.clear()
        self._lessons = [*lessons, *([None] if own else [])]
        chapters: dict[str, QTreeWidgetItem] = {}
        for place, lesson in enumerate(self._lessons):
            if lesson is None:
                item = QTreeWidgetItem(self, [tr("Your own experiment")])
            else:
                if lesson.chapter not in chapters:
                    chapters[lesson.chapter] = QTreeWidgetItem(self, [tr(CHAPTERS[lesson.chapter])])
                    chapters[lesson.chapter].setFont(0, font(13, bold=True))
                    chapters[lesson.chapter].setFlags(Qt.ItemFlag.ItemIsEnabled)
                item = QTreeWidgetItem(chapters[lesson.chapter], [str(lesson.title)])
            item.setToolTip(0, tooltip(item.text(0)))
            item.setData(0, Qt.ItemDataRole.UserRole, place)
            if lesson is current:
                self.setCurrentItem(item)
        self.expandAll()

    def _choose(self, item: QTreeWidgetItem) -> None:
        if (place := item.data(0, Qt.ItemDataRole.UserRole)) is not None:
            self.chosen.emit(self._lessons[place])
