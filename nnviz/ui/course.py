"""The way through the course: which page is open, and which have been read."""

from __future__ import annotations

from collections.abc import Hashable
from contextlib import suppress
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from nnviz.core.errors import UserError
from nnviz.course import lessons
from nnviz.course.contents import contents
from nnviz.course.lessons import FIRST, Lesson, course
from nnviz.course.overview import lesson_on
from nnviz.engine.opening import is_experiment
from nnviz.session.desk import OWN
from nnviz.session.player import SPEEDS
from nnviz.studies.study import Study
from nnviz.ui.dialogs.choosing import may_read
from nnviz.ui.dialogs.overview import OverviewDialog
from nnviz.ui.kit.preferences import Preferences

if TYPE_CHECKING:
    from nnviz.ui.controller import Controller


def place_of(lesson: Lesson, page: int) -> Hashable:
    """Pages that share an experiment share a run."""
    experiment = lesson.pages[page].experiment
    return id(lesson), next(k for k, each in enumerate(lesson.pages) if each.experiment is experiment)


def where_left(preferences: Preferences) -> tuple[Lesson, int]:
    name, _, page = str(preferences.value("bookmark", "")).rpartition(" ")
    lesson = course().get(name, course()[FIRST])
    return lesson, int(page) if name in course() and page in map(str, range(len(lesson.pages))) else 0


class Course(QObject):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.controller, self.side = controller, controller.window.sidebar
        self.lessons = {lesson.key: lesson for lesson in course().values()}
        for path in controller.preferences.own_lessons:
            with suppress(UserError):  # it stays on the list, since its drive may be plugged in again
                lesson = lessons.read(path)
                self.lessons[lesson.key] = lesson
        # Where each run was last seen. It holds a file's earlier readings too: the desk knows their runs by their `id`.
        self._pages: dict[Hashable, tuple[Lesson, int]] = {}
        self._heading_for: tuple[Lesson | None, int] | None = None  # asked of the trainer, and not yet answered
        self.side.lesson.turned.connect(self.turn_page)
        self.side.lesson.restarted.connect(self._restart_page)
        self.side.lesson.study_asked.connect(self._open_offered_study)
        self.side.course.chosen.connect(self.open)
        self.side.course.study_chosen.connect(self.open_study)
        self.side.course.overview.clicked.connect(self.overview)

    @property
    def lesson(self) -> Lesson | None:
        return self.side.lesson.lesson

    @property
    def ends_its_run(self) -> bool:
        """Whether a page is open, and the next does not carry on its run."""
        pages = self.lesson.pages[self.side.lesson.page :] if self.lesson else ()
        return bool(pages) and not any(later.experiment is pages[0].experiment for later in pages[1:])

    def page_at(self, place: Hashable) -> tuple[Lesson, int] | None:
        """Return the lesson and the page that a run on the desk belongs to."""
        return self._pages.get(place)

    def open(self, lesson: Lesson | None, page: int = 0) -> None:
        if lesson and not self._may_open(lesson):
            self.list_lessons()
            return
        place, experiment = (place_of(lesson, page), lesson.pages[page].experiment) if lesson else (OWN, None)
        self._heading_for = lesson, page
        self.controller.send(lambda desk: desk.visit(place, experiment), lambda _: self.enter(lesson, page))
        self.controller.trainer.send(lambda _: None, partial(self._arrive, self._heading_for), quiet=True)

    def _may_open(self, lesson: Lesson) -> bool:
        """Ask the first time that a lesson of the user's own would read from outside its folder."""
        if lesson.key in course() or any(lesson is seen for seen, _ in self._pages.values()):
            return True
        if not may_read(self.controller.window, lesson, Path(lesson.key)):
            return False
        self.controller.documents.came_from(Path(lesson.key), lesson)
        return True

    def _arrive(self, goal: object, _: None) -> None:
        if self._heading_for is goal:
            self._heading_for = None

    def _open_offered_study(self, name: str) -> None:
        if is_experiment(name):
            self.controller.documents.open_path(Path(name))
        else:
            self.open_study(name)

    def open_study(self, study: Study | str) -> None:
        self.controller.studies.open(study)
        self.controller.preferences.note_read(study if isinstance(study, str) else study.name, 0)
        self.list_lessons()

    def enter(self, lesson: Lesson | None, page: int) -> None:
        """Once the desk has the page's run in hand."""
        controller, afresh = self.controller, lesson is not self.lesson or page == 0
        controller.window.show_lesson(lesson, page)
        speed = lesson.pages[page].speed if lesson else ""
        if speed or afresh:
            controller.window.transport.speed.setValue(SPEEDS[speed or "medium"])
        if lesson:
            self._pages[place_of(lesson, page)] = lesson, page
            self.lessons[lesson.key] = lesson
            look = lesson.pages[page].look
            controller.trainer.send(lambda desk: desk.look(options={**desk.player.view.options, **look}))
            controller.preferences.note_read(lesson.key, page)
            if course().get(lesson.name) is lesson:
                controller.preferences.setValue("bookmark", f"{lesson.name} {page}")
            elif self.shows_own_lesson:
                controller.preferences.own_lessons += [lesson.key]
        self.list_lessons()
        controller.presenting.page_opened()
        controller.ask_for_panels()

    def list_lessons(self) -> None:
        own, read = self.controller.showing.has_own, self.controller.preferences.read
        self.side.course.display(contents(self.lessons.values()), self.lesson, own, read)

    @property
    def shows_own_lesson(self) -> bool:
        return self.lesson is not None and self.lesson.key not in course()

    def remove_own_lesson(self) -> None:
        """Take the open lesson off the list. Its file stays."""
        if self.lesson and self.shows_own_lesson:
            preferences, key = self.controller.preferences, self.lesson.key
            preferences.own_lessons = [path for path in preferences.own_lessons if path != key]
            self.lessons.pop(key, None)
            self.open(*where_left(preferences))

    def forget(self) -> None:
        for key in ("read", "bookmark"):
            self.controller.preferences.remove(key)
        self.list_lessons()

    def turn_page(self, by: int) -> None:
        lesson, page = self._heading_for or (self.lesson, self.side.lesson.page)
        page += by
        if lesson and 0 <= page < len(lesson.pages):
            self.open(lesson, page)
        elif lesson and by > 0:
            entries = [entry for chapter in contents(self.lessons.values()).values() for entry in chapter]
            if self.controller.presenting.active:
                entries = [entry for entry in entries if isinstance(entry, Lesson)]
            following = next((after for before, after in pairwise(entries) if before is lesson), None)
            # A study opens a window of its own, which is for the learner to ask for.
            self.open(following) if isinstance(following, Lesson) else self.side.turn_to("course")

    def _restart_page(self) -> None:
        if self.lesson and self.controller.unsaved.may_discard(self.controller.showing.place):
            experiment = self.lesson.pages[self.side.lesson.page].experiment
            self.controller.send(lambda desk: desk.restart(experiment))

    def overview(self) -> None:
        dialog = OverviewDialog(self.controller.window)
        dialog.chosen.connect(lambda model: self.open(lesson_on(model)))
        dialog.open()
