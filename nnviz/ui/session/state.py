"""The value that a session hands to the window's features."""

from collections.abc import Hashable
from dataclasses import dataclass

from nnviz.course import lessons
from nnviz.session.frame import Frame
from nnviz.session.workspace import Snapshot
from nnviz.studies.study import Study


@dataclass(frozen=True, eq=False)
class OpenPage:
    """One visit to a page of a lesson. Opening the same page again is another visit."""

    lesson: lessons.Lesson
    number: int

    @property
    def content(self) -> lessons.Page:
        return self.lesson.pages[self.number]

    @property
    def own_lesson(self) -> lessons.Lesson | None:
        """Return the lesson, if it is one of the user's own."""
        return None if self.lesson.key in lessons.course() else self.lesson

    @property
    def place(self) -> Hashable:
        """Return the place of the page's run in the workspace. Pages that share an experiment share a run."""
        return id(self.content.experiment)

    @property
    def ends_its_run(self) -> bool:
        """Return whether no later page carries on this one's run."""
        return not any(later.experiment is self.content.experiment for later in self.lesson.pages[self.number + 1 :])


@dataclass(frozen=True, eq=False)
class StudyRequest:
    """One request to see a study: itself, a bundled one's name, or a path."""

    study: Study | str


@dataclass(frozen=True)
class SessionState:
    """Everything that a feature may need to follow."""

    snapshot: Snapshot
    page: OpenPage | None  # None for work of the user's own
    speed: int
    study: StudyRequest | None  # the latest
    appearance: tuple[str, str]  # the language and the theme

    @property
    def frame(self) -> Frame:
        return self.snapshot.frame
