"""Practice on screen: one problem after another, marked an answer at a time, with the misses coming round again."""

from collections.abc import Callable
from datetime import date
from random import Random

from nnviz.core.formula import Line
from nnviz.core.text import Phrase, tr
from nnviz.course.answers import AnswerKey
from nnviz.course.follow_through import judged
from nnviz.course.marking import Mark, read_number
from nnviz.course.misses import Misses
from nnviz.course.problems import Problem
from nnviz.course.templates import Template, bundled
from nnviz.course.worksheets import draw
from nnviz.models.catalogue import CATALOGUE

MIXED = "mixed"
_FOLLOWS = Phrase("The method is right, but it starts from an earlier answer that is wrong. Correct that one first.")


def today() -> int:
    return date.today().toordinal()


def kinds() -> dict[str, Template]:
    """Return the bundled kinds of problem, network by network."""
    networks = list(CATALOGUE)
    return dict(sorted(bundled().items(), key=lambda each: networks.index(each[1].model)))


def kind_asking(model: str, letter: str) -> str | None:
    """Return the first of a network's kinds of problem that asks for this quantity."""
    own = (each for each in bundled().values() if each.model == model)
    return next((each.name for each in own if letter in (*each.ask, *each.ask_at_end)), None)


class Attempt:
    """One learner's work on one problem. Only the first try at a blank counts."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.key = problem, AnswerKey.of(problem)
        self.first_tries: dict[int, bool] = {}
        self.settled: set[int] = set()  # answered rightly, or shown
        self._answers: dict[int, float] = {}

    @property
    def finished(self) -> bool:
        return len(self.settled) == len(self.key.blanks)

    def letter(self, number: int) -> str:
        return self.key.blanks[number].entry.symbol.base

    def answer(self, number: int, text: str) -> Mark:
        marked = self._marked(number, text)
        if (typed := read_number(text)) is not None:
            self._answers[number] = float(typed)
        if marked.verdict != "unclear":
            self.first_tries.setdefault(number, marked.verdict == "right")
        if marked.verdict == "right":
            self.settled.add(number)
        return marked

    def _marked(self, number: int, text: str) -> Mark:
        accepted = {place: value for place, value in self._answers.items() if place in self.settled}
        verdict, comment = judged(self.key, number, text, accepted, self._answers)
        return Mark("unclear", tr(_FOLLOWS)) if verdict == "follows" else Mark(verdict, comment)

    def reveal(self, number: int) -> list[Line]:
        """Return a blank's working. Asking for it before the answer is found counts as a miss."""
        if number not in self.settled:
            self.first_tries.setdefault(number, False)
            self.settled.add(number)
            self._answers[number] = float(self.key.blanks[number].entry.value)
        return self.key.working(number)


class Practice:
    """Chooses the problems, and keeps the record of misses up to date."""

    def __init__(self, misses: Misses, rng: Random, clock: Callable[[], int] = today) -> None:
        self.misses, self._rng, self._clock = misses, rng, clock
        self.attempt: Attempt | None = None

    def due(self) -> dict[str, list[str]]:
        return {kind: letters for kind, letters in self.misses.due(self._clock()).items() if kind in bundled()}

    def next_kind(self, chosen: str) -> str:
        """Return the kind to set next. Among mixed ones, a kind with a miss is every other problem."""
        if chosen != MIXED:
            return chosen
        last = self.attempt.problem.template.name if self.attempt else None
        due = self.due()
        if due and last not in due:
            return next(iter(due))
        return self._rng.choice([kind for kind in bundled() if kind != last])

    def new_problem(self, kind: str, notation: str) -> Problem:
        """Return a fresh problem, which differs from the open one."""
        seed = self._rng.randrange(1_000_000_000)
        (problem,) = draw([bundled()[kind]], 1, seed, notation).problems
        if self.attempt and problem.numbers == self.attempt.problem.numbers:
            return draw([bundled()[kind]], 2, seed, notation).problems[1]
        return problem

    def start(self, problem: Problem) -> Attempt:
        self.attempt = Attempt(problem)
        return self.attempt

    def answer(self, number: int, text: str) -> Mark:
        assert self.attempt
        marked = self.attempt.answer(number, text)
        self._record(self.attempt, number)
        return marked

    def reveal(self, number: int) -> list[Line]:
        assert self.attempt
        lines = self.attempt.reveal(number)
        self._record(self.attempt, number)
        return lines

    def _record(self, attempt: Attempt, number: int) -> None:
        kind, letter, day = attempt.problem.template.name, attempt.letter(number), self._clock()
        tries = [attempt.first_tries.get(place) for place in range(len(attempt.key.blanks))]
        if tries[number] is False:
            self.misses.note_miss(kind, letter, day)
        elif all(tries):  # this also clears what was missed under another notation's letter
            for each in self.misses.due(day).get(kind, []):
                self.misses.note_pass(kind, each, day)
        elif all(right for place, right in enumerate(tries) if attempt.letter(place) == letter):
            self.misses.note_pass(kind, letter, day)
