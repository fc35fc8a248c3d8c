"""The way through the course: turning pages, and which have been read."""

from contextlib import suppress
from itertools import pairwise

from nnviz.core.errors import UserError
from nnviz.core.text import Phrase, tr
from nnviz.course import lessons
from nnviz.course.contents import contents
from nnviz.course.lessons import FIRST, Lesson, course
from nnviz.session.workspace import OWN
from nnviz.ui.features import WindowFeature
from nnviz.ui.kit.menus import Menus
from nnviz.ui.kit.preferences import Preferences
from nnviz.ui.session.state import OpenPage


def bookmarked_page(preferences: Preferences) -> OpenPage:
    """Return the page of the course that was open last, or else its first."""
    name, _, number = str(preferences.value("bookmark", "")).rpartition(" ")
    lesson = course().get(name)
    if lesson and number in map(str, range(len(lesson.pages))):
        return OpenPage(lesson, int(number))
    return OpenPage(lesson or course()[FIRST], 0)


class Course(WindowFeature):
    def set_up(self, menus: Menus) -> None:
        session, side = self.session, self.window.sidebar
        self._opened: dict[str, Lesson] = {}  # the user's own among them
        for path in session.preferences.own_lessons:
            with suppress(UserError):  # it stays on the list, since its drive may be plugged in again
                lesson = lessons.read(path)
                self._opened[lesson.key] = lesson
        side.lesson.turned.connect(self._turn_page)
        side.lesson.restarted.connect(session.restart_page)
        side.lesson.study_asked.connect(session.open_study)
        side.course.shown.connect(self._list)
        side.course.chosen.connect(self._choose)
        side.course.study_chosen.connect(session.open_study)
        side.course.overview.clicked.connect(self._overview)
        menus["course"].add(Phrase("Networks by task…"), self._overview)
        menus["course"].add(Phrase("Forget my progress"), self.forget)
        menu = menus["lesson"]
        menu.add(Phrase("This page's question"), self._toggle_question, "C")
        remove = menu.add(Phrase("Remove this lesson from the list"), self.remove_own_lesson)
        menu.menu.aboutToShow.connect(lambda: remove.setVisible(self._own_lesson is not None))
        session.watch(lambda state: state.page, self._show_page)
        session.watch(lambda state: (state.page, state.snapshot.cue, state.appearance), self._follow_script)
        session.watch(lambda state: (state.page, state.snapshot.has_own, state.study, state.appearance), self._list)

    @property
    def lessons(self) -> dict[str, Lesson]:
        """Return the bundled lessons and the user's own, by their keys."""
        return {**course(), **self._opened}

    @property
    def _own_lesson(self) -> Lesson | None:
        """Return the open lesson, if it is one of the user's own."""
        page = self.session.state.page
        return page.own_lesson if page else None

    def remove_own_lesson(self) -> None:
        """Take the open lesson off the list. Its file stays."""
        if lesson := self._own_lesson:
            preferences = self.session.preferences
            preferences.own_lessons = [path for path in preferences.own_lessons if path != lesson.key]
            self._opened.pop(lesson.key, None)
            page = bookmarked_page(preferences)
            self.session.open_lesson(page.lesson, page.number)

    def forget(self) -> None:
        for key in ("read", "bookmark"):
            self.session.preferences.remove(key)
        self._list()

    def _show_page(self) -> None:
        page, preferences = self.session.state.page, self.session.preferences
        if page is None:
            self.window.show_lesson(None)
            return
        lesson = self._opened[page.lesson.key] = page.lesson
        self.window.show_lesson(lesson, page.number)
        preferences.note_read(lesson.key, page.number)
        if course().get(lesson.name) is lesson:
            preferences.setValue("bookmark", f"{lesson.name} {page.number}")
        elif self._own_lesson:
            preferences.own_lessons += [lesson.key]

    def _follow_script(self) -> None:
        """Show the panels and the texts that go with the latest beat."""
        page, cue, window = self.session.state.page, self.session.state.snapshot.cue, self.window
        if not (page and cue and cue.script is page.content.script):
            return
        window.states[0].choose(cue.shown("panel"))
        window.put_on_stage(cue.shown("stage"))
        window.curves.show_metric(cue.shown("chart"))
        window.formula.fold(not (page.content.formulas or cue.calculating))
        window.sidebar.lesson.show_beat(cue.number, len(cue.script.beats), cue.changes)
        if cue.revealed:
            window.sidebar.lesson.reveal()
        else:
            window.sidebar.lesson.conceal()
        window.sidebar.lesson.follow(cue)
        if cue.fault:
            message = tr("Beat {number}: {message}", number=cue.number, message=cue.fault)
            self.session.reporter.report(UserError(message))

    def _toggle_question(self) -> None:
        page = self.session.state.page
        if page and page.content.questions:
            self.window.sidebar.turn_to("lesson")
            self.window.sidebar.lesson.next_question()
        elif page:
            self.session.reporter.inform(tr("This page has no question."))

    def _list(self) -> None:
        if not self.window.sidebar.course.isVisible():  # listing reads every lesson and study
            return
        state, read = self.session.state, self.session.preferences.read
        current = state.page.lesson if state.page else None
        self.window.sidebar.course.display(contents(self.lessons.values()), current, state.snapshot.has_own, read)

    def _choose(self, lesson: Lesson | None) -> None:
        if lesson is None:
            self.session.visit(OWN)
        elif not self.session.open_lesson(lesson):
            self._list()

    def _turn_page(self, by: int) -> None:
        page = self.session.latest_page
        if page is None:
            return
        if 0 <= page.number + by < len(page.lesson.pages):
            self.session.open_lesson(page.lesson, page.number + by)
        elif by > 0:
            self._go_on_from(page.lesson)

    def _go_on_from(self, lesson: Lesson) -> None:
        """Open the next lesson, or the contents if a study is next: its window is for the learner to ask for."""
        entries = [entry for chapter in contents(self.lessons.values()).values() for entry in chapter]
        if self.window.magnifier:  # a presentation passes over the studies
            entries = [entry for entry in entries if isinstance(entry, Lesson)]
        following = next((after for before, after in pairwise(entries) if before is lesson), None)
        if isinstance(following, Lesson):
            self._choose(following)
        else:
            self.window.sidebar.turn_to("course")

    def _overview(self) -> None:
        from nnviz.course.overview import lesson_on
        from nnviz.ui.dialogs.overview import OverviewDialog

        dialog = OverviewDialog(self.window)
        dialog.chosen.connect(lambda model: self._choose(lesson_on(model)))
        dialog.open()
