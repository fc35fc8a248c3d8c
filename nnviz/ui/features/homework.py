"""Answering a paper that was handed out, and marking a class."""

from pathlib import Path
from typing import TYPE_CHECKING

from nnviz.core.text import Phrase
from nnviz.ui.features import WindowFeature, bring_forward
from nnviz.ui.kit.menus import Menus

if TYPE_CHECKING:
    from nnviz.course.homework.answer_book import OpenPaper
    from nnviz.ui.dialogs.answering import AnswerDialog


class Homework(WindowFeature):
    def set_up(self, menus: Menus) -> None:
        menus["teaching"].add(Phrase("Mark homework…"), self.mark)
        self.session.homework_opened.connect(self._open)

    def mark(self, key: Path | None = None) -> None:
        from nnviz.ui.dialogs.marking import MarkingDialog

        MarkingDialog(self.window, key).show()

    def _open(self, opened: "OpenPaper | Path") -> None:
        from nnviz.ui.dialogs.answering import AnswerDialog

        if isinstance(opened, Path):
            self.mark(opened)
            return
        same = (each for each in self._papers() if each.path == opened.path)
        dialog = next(same, None) or AnswerDialog(self.window, opened)
        bring_forward(dialog)

    def _papers(self) -> "list[AnswerDialog]":
        from nnviz.ui.dialogs.answering import AnswerDialog

        return [dialog for dialog in self.window.findChildren(AnswerDialog) if dialog.isVisible()]

    def may_close(self) -> bool:
        return all(dialog.may_close() for dialog in self._papers())
