"""Making lessons: adding a view as a page, reloading an edited file, and saving a lesson as one file."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from nnviz.core.errors import UserError
from nnviz.core.presenter import View
from nnviz.core.text import Phrase, tr
from nnviz.course import lesson_archive, lessons
from nnviz.course.lessons import Lesson
from nnviz.engine.opening import is_experiment
from nnviz.engine.record import Record
from nnviz.engine.summary import listed
from nnviz.session.player import SPEEDS
from nnviz.ui.dialogs.choosing import ask_open, may_read
from nnviz.ui.features import WindowFeature
from nnviz.ui.kit.jobs import Job
from nnviz.ui.kit.menus import Menus

if TYPE_CHECKING:
    from nnviz.ui.dialogs.page import PageDialog

_LOOK_EVERY = 500  # milliseconds between looks at the open lesson's files


class Authoring(WindowFeature):
    def set_up(self, menus: Menus) -> None:
        menus["lesson"].add(Phrase("Add this view as a page…"), self.add_page, "Ctrl+Shift+A")
        pack = menus["save"].add(Phrase("Save this lesson as one file…"), self.pack)
        menus["save"].menu.aboutToShow.connect(lambda: pack.setVisible(self._own_lesson is not None))
        self._last_key = ""  # of the lesson that a page was last added to
        self._tried: object = None  # the lesson and the stamps at the last attempt to reload it
        self._timer = QTimer(self, interval=_LOOK_EVERY)
        self._timer.timeout.connect(self.reload)
        self.session.watch(lambda state: state.page, self._watch_files)

    @property
    def _own_lesson(self) -> Lesson | None:
        page = self.session.latest_page
        return page.own_lesson if page else None

    def shut_down(self, agreed: bool) -> None:
        self._timer.stop()

    # Reloading

    def _watch_files(self) -> None:
        if self._own_lesson:
            self._timer.start()
        else:
            self._timer.stop()

    def reload(self) -> None:
        """Read the open lesson again if its files have changed. A mistake is named, and the last reading stays."""
        lesson, page = self._own_lesson, self.session.latest_page
        if not (lesson and page) or QApplication.activeModalWidget():
            return
        stamps = lesson.stamps_now()
        if stamps == lesson.stamps or (id(lesson), stamps) == self._tried:
            return
        self._tried = id(lesson), stamps
        try:
            edited = lessons.read(lesson.key, lesson)
        except UserError as error:
            message = Phrase("“{name}” was not reloaded. {message}")
            self.window.banner.show_message(tr(message, name=Path(lesson.key).name, message=str(error)), "reloading")
            return
        for topic in ("reloading", "reading"):
            self.window.banner.hide_topic(topic)
        self.session.open_lesson(edited, min(page.number, len(edited.pages) - 1))

    # Adding a page

    def add_page(self) -> None:
        from nnviz.ui.dialogs.page import PageDialog

        self.session.pause()
        record, frame, window = self.session.copy_run().record, self.session.frame, self.window
        if not self.session.inputs.may_read_again(run.experiment for run in record.runs):
            return
        shown = {
            "stage": frame.view.stage if frame.curves_staged else frame.staged,
            "panel": window.states[0].showing,
            "chart": window.curves.shown_metric,
            "formulas": not window.formula.folded,
            "speed": min(SPEEDS, key=lambda name: abs(SPEEDS[name] - self.session.state.speed)),
        }
        own = {path: Path(path).name for path in self.session.preferences.own_lessons if is_experiment(path)}
        dialog = PageDialog(window, own, self._own_lesson.key if self._own_lesson else self._last_key)
        dialog.submitted.connect(partial(self._write_page, dialog, record, frame.view, shown))
        dialog.open()

    def _ask_for_lesson(self, choice: str) -> Path | None:
        from nnviz.ui.dialogs.page import NEW, OTHER

        if choice == NEW:
            return self.session.inputs.ask_save(tr("lesson"), ".toml")
        if choice == OTHER:
            return ask_open(self.window, tr("Add to"), "TOML (*.toml)")
        return Path(choice) if choice else None

    def _write_page(self, dialog: "PageDialog", record: Record, view: View, shown: dict[str, Any]) -> None:
        from nnviz.course import lesson_writer

        words = dialog.words | shown
        if not (path := self._ask_for_lesson(dialog.lesson.value)):
            return
        former = self._own_lesson if self._own_lesson and self._own_lesson.key == str(path.resolve()) else None

        def write(_: object) -> Lesson:
            lesson_writer.add_page(path, words | lesson_writer.page_of(record, view, path))
            return lessons.read(path, former)

        def written(lesson: Lesson) -> None:
            dialog.accept()
            self._last_key = lesson.key
            self.session.open_lesson(lesson, len(lesson.pages) - 1)

        def refused(error: Exception) -> None:
            dialog.add.setEnabled(True)
            dialog.show_error(error)

        dialog.add.setEnabled(False)
        Job(dialog, tr("Saving…"), write, written, refused, writes=path)

    # One file

    def pack(self) -> None:
        """Save the open lesson as one file, and say which columns that leaves out."""
        from nnviz.course import lesson_packing

        self.reload()
        if not (lesson := self._own_lesson):
            return
        try:
            studies = lesson_packing.studies_of(lesson)
        except UserError as error:
            self.session.reporter.report(error)
            return
        if not all(may_read(self.window, study, Path(file)) for file, study in studies.items()):
            return

        def saved(left_out: Any) -> None:
            lines = [tr("The lesson is saved as one file.")]
            if left_out:
                lines.append(tr("It leaves out the unused columns {names}.", names=listed(left_out)))
            self.session.reporter.inform(" ".join(lines))

        if path := self.session.inputs.ask_save(lesson.name, lesson_archive.SUFFIX):
            self.session.reporter.job(tr("Saving…"), lambda _: lesson_packing.write(lesson, path), saved, writes=path)
