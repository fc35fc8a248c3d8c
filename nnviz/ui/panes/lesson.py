"""A lesson's page."""

from html import escape
from pathlib import Path
from re import sub

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLabel, QWidget

from nnviz.core.text import Phrase
from nnviz.core.words import Words
from nnviz.course.lessons import Lesson
from nnviz.engine.opening import is_experiment
from nnviz.ui.kit.widgets import ToolButton, container, hbox, label, scroll_area, set_or_hide, vbox

_MOST_DOTS = 12


def _rich(words: Words) -> str:
    """Return HTML with **bold**, *italic* and paragraphs. All else is text: a lesson cannot load or link."""
    text = sub(r"\*\*(.+?)\*\*", r"<b>\1</b>", escape(str(words)))
    return sub(r"\n\s*\n", "<br><br>", sub(r"\*(\S.*?)\*", r"<i>\1</i>", text))


def _paragraph() -> QLabel:
    paragraph = label(wrap=True)
    paragraph.setTextFormat(Qt.TextFormat.RichText)
    return paragraph


class LessonPane(QWidget):
    turned = Signal(int)
    restarted = Signal()
    revealed = Signal()
    study_asked = Signal(str)  # a bundled study, by its name
    file_asked = Signal(object)  # a study's file

    def __init__(self) -> None:
        super().__init__()
        self.lesson: Lesson | None = None
        self.page = 0
        self.where, self.title = label(variant="small", wrap=True), label(variant="heading", wrap=True)
        self.text, self.watch, self.attempt, self.then = (_paragraph() for _ in range(4))
        self.what_happened = ToolButton(Phrase("What happened?"), "link", self.reveal)
        self.study = ToolButton(Phrase("Compare many runs"), "link", self._ask_for_study)
        self.sections = {
            paragraph: container(vbox(label(heading, "section"), paragraph, margin=(8, 6, 6, 7), gap=2), "tip")
            for paragraph, heading in (
                (self.watch, Phrase("WATCH")),
                (self.attempt, Phrase("TRY")),
                (self.then, Phrase("WHAT HAPPENED")),
            )
        }
        heading = vbox(self.where, self.title, gap=1)
        self.area = scroll_area(
            container(
                vbox(
                    heading,
                    self.text,
                    *self.sections.values(),
                    hbox(self.what_happened, None),
                    hbox(self.study, None),
                    None,
                    gap=7,
                )
            )
        )
        self.previous = ToolButton(Phrase("‹ Back"), "boxed", lambda: self.turned.emit(-1))
        self.following = ToolButton(Phrase("Next ›"), "primary", lambda: self.turned.emit(1))
        again = ToolButton(
            Phrase("Start over"), "link", self.restarted.emit, Phrase("Set this page's experiment up again")
        )
        self.beat = label(wrap=True)  # how far the page's script has got
        self.beat.hide()
        self.setLayout(vbox(self.area, self.beat, hbox(self.previous, None, again, None, self.following, gap=0)))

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
        self.what_happened.setVisible(bool(str(page.then)))
        self.study.setVisible(bool(page.study))
        self.show_beat(0, 0, "")
        self.previous.setEnabled(number > 0)
        self.area.verticalScrollBar().setValue(0)

    def _ask_for_study(self) -> None:
        name = self.lesson.pages[self.page].study if self.lesson else ""
        if is_experiment(name):
            self.file_asked.emit(Path(name))
        elif name:
            self.study_asked.emit(name)

    def keeps_secret(self, fault: str) -> bool:
        """Return whether the page is about this fault, and has yet to say so."""
        return bool(self.lesson and fault in self.lesson.pages[self.page].reveals and not self.what_happened.isHidden())

    def show_beat(self, number: int, count: int, changes: str) -> None:
        """Show a dot for each beat once one has been played, and the settings that they have changed."""
        dots = "●" * number + "○" * (count - number) if count <= _MOST_DOTS else f"{number} / {count}"
        set_or_hide(self.beat, f"{dots}  {changes}" if number else "")

    def conceal(self) -> None:
        """Hide what happened again."""
        if not self.sections[self.then].isHidden():
            self.sections[self.then].hide()
            self.what_happened.show()
            self.revealed.emit()

    def reveal(self) -> bool:
        """Show what happened, and return whether that was still hidden."""
        if self.what_happened.isHidden():
            return False
        self.what_happened.hide()
        self.sections[self.then].show()
        self.area.widget().adjustSize()  # type: ignore[union-attr]
        self.area.ensureWidgetVisible(self.sections[self.then])
        self.revealed.emit()
        return True
