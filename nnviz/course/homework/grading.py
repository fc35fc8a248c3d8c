"""Marks a class. A student whose work cannot be marked gets no mark at all, and the reason is listed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from nnviz.core.errors import UserError
from nnviz.core.progress import Progress
from nnviz.core.text import Phrase, tr
from nnviz.course.answers import AnswerKey
from nnviz.course.follow_through import judged
from nnviz.course.homework.answer_book import Submission
from nnviz.course.homework.collecting import Collection, Issue
from nnviz.course.homework.key import Assignment
from nnviz.course.homework.typed import fractions_in, number_in
from nnviz.course.marking import UNNAMED, read_number
from nnviz.data.reading.grid import excerpt

Verdict = Literal["right", "follows", "wrong", "blank", "unclear"]
VERDICTS: dict[Verdict, Phrase] = {
    "right": Phrase("Correct"),
    "follows": Phrase("Follow-through"),
    "wrong": Phrase("Incorrect"),
    "blank": Phrase("Not answered"),
    "unclear": Phrase("To check"),
}
STATUSES = {
    "marked": Phrase("Marked"),
    "check": Phrase("Marked, with something to check"),
    "missing": Phrase("Nothing was found"),
    "empty": Phrase("No answers"),
    "unreadable": Phrase("Unreadable"),
    "doubled": Phrase("Handed in more than once"),
}


class Marked(NamedTuple):
    """One answer."""

    typed: str
    verdict: Verdict
    comment: str = ""  # for a wrong answer, the usual mistake that gives it
    doubt: bool = False  # the teacher should look at it


class Result(NamedTuple):
    assignment: Assignment
    status: str
    where: str
    answers: list[Marked]  # none, unless the work was marked


@dataclass(frozen=True)
class ClassMarks:
    results: list[Result]
    issues: list[Issue]
    share: float  # of a mark, for an answer that follows from an earlier mistake

    def credit(self, answer: Marked) -> float:
        return {"right": 1, "follows": self.share}.get(answer.verdict, 0)

    def total(self, result: Result) -> float | None:
        return round(sum(map(self.credit, result.answers)), 6) if result.answers else None

    def mistakes(self) -> list[tuple[str, int, list[int]]]:
        """Return each named mistake, how many students made it and in which questions, the commonest first."""
        found: dict[str, list[tuple[int, int]]] = {}
        for student, result in enumerate(self.results):
            for question, answer in enumerate(result.answers, 1):
                if answer.verdict == "wrong" and answer.comment:
                    found.setdefault(answer.comment, []).append((student, question))
        counted = [(why, len(dict(made)), sorted({number for _, number in made})) for why, made in found.items()]
        return sorted(counted, key=lambda each: -each[1])


def _marked_problem(key: AnswerKey, typed: Sequence[str | None]) -> list[Marked]:
    marks: list[Marked] = []
    numbers = [number_in(text or "") for text in typed]
    given = {place: float(read_number(number) or 0) for place, number in enumerate(numbers) if number}
    if len(given) > 2 and len(set(given.values())) == 1:
        given = {}  # 0 follows from 0 in most formulas, but one number throughout is no working
    accepted: dict[int, float] = {}
    for place, (text, number) in enumerate(zip(typed, numbers, strict=True)):
        if text is None:
            marks.append(Marked("", "unclear", tr("The sheet has no place for this answer."), True))
        elif fractions := fractions_in(text):
            verdicts = {each: judged(key, place, each, accepted, given).verdict for each in fractions}
            fraction = next((each for each in fractions if verdicts[each] in ("right", "follows")), None)
            message = Phrase("The spreadsheet made it a date. It was probably typed as {fraction}.")
            comment = tr(message, fraction=fraction or " | ".join(verdicts))
            marks.append(Marked(text, verdicts[fraction] if fraction else "unclear", comment, True))
        elif not text:
            marks.append(Marked("", "blank"))
        elif number is None:
            marks.append(Marked(text, "unclear", tr("It cannot be read as one number."), True))
        else:
            verdict, comment = judged(key, place, number, accepted, given)
            comment = "" if verdict == "right" or comment == tr(UNNAMED) else comment
            marks.append(Marked(text, verdict, comment, verdict == "unclear"))
            if verdict == "right" and place in given:
                accepted[place] = given[place]
    return marks


def marked_answers(assignment: Assignment, answers: Mapping[int, str]) -> list[Marked]:
    marks: list[Marked] = []
    for key in assignment.keys:
        marks += _marked_problem(key, [answers.get(len(marks) + place + 1) for place in range(len(key.blanks))])
    return marks


def _content(submission: Submission) -> dict[int, object]:
    return {k: read_number(number_in(text) or "") or text for k, text in submission.answers.items() if text}


def _doubts(place: int, where: str, answers: list[Marked]) -> Iterator[Issue]:
    for number, answer in enumerate(answers, 1):
        if answer.doubt:
            yield Issue("answer", place, where, f"Q{number} “{excerpt(answer.typed)}” · {answer.comment}")


def _result(place: int, assignment: Assignment, handed: list[Submission], issues: list[Issue]) -> Result:
    """Mark one student, and add to `issues` whatever needs the teacher."""
    filled = [each for each in handed if _content(each)]
    issues += [Issue("empty", place, each.where, tr("It has no answers.")) for each in handed if each not in filled]
    own = {issue.kind for issue in issues if issue.paper == place}
    if not filled:
        status = next((kind for kind in ("unreadable", "empty") if kind in own), "missing")
        if status == "missing":
            issues.append(Issue("missing", place, "", tr("No answers of this student were found.")))
        return Result(assignment, status, "", [])
    if any(_content(each) != _content(filled[0]) for each in filled):
        message = Phrase("One of several different versions. It has {right} right and {follows} by follow-through.")
        for each in filled:
            verdicts = [answer.verdict for answer in marked_answers(assignment, each.answers)]
            what = tr(message, right=verdicts.count("right"), follows=verdicts.count("follows"))
            issues.append(Issue("doubled", place, each.where, f"{what} {tr('Keep one, and mark again.')}"))
        return Result(assignment, "doubled", "", [])
    first, *copies = filled
    same = tr("It has the same answers as “{file}”, which was marked.", file=first.where)
    issues += [Issue("doubled", place, each.where, same) for each in copies]
    answers = marked_answers(assignment, first.answers)
    issues += _doubts(place, first.where, answers)
    if all(answer.verdict in ("blank", "unclear") for answer in answers):
        return Result(assignment, "unreadable", first.where, [])
    if not any(answer.verdict == "right" for answer in answers):
        what = tr("No answer is right. Check that they are answers to this student's own paper.")
        issues.append(Issue("answer", place, first.where, what))
    needs_a_look = any(issue.paper == place for issue in issues)
    return Result(assignment, "check" if needs_a_look else "marked", first.where, answers)


def check_share(share: float) -> None:
    if not 0 <= share <= 1:
        raise UserError(tr("The credit for follow-through should be from 0 to 1."))


def mark_class(
    assignments: Sequence[Assignment],
    collection: Collection,
    share: float = 1,
    progress: Progress = lambda _: None,
) -> ClassMarks:
    results, issues = [], list(collection.issues)
    for place, (assignment, handed) in enumerate(zip(assignments, collection.submissions, strict=True)):
        progress(place / len(assignments))
        results.append(_result(place, assignment, handed, issues))
    sheets = [result.answers for result in results if result.answers]
    for number, answers in enumerate(zip(*sheets, strict=False) if len(sheets) > 1 else (), 1):
        if all(answer.verdict == "blank" for answer in answers):
            issues.append(Issue("answer", None, "", tr("Nobody answered Q{number}.", number=number)))
    return ClassMarks(results, sorted(issues, key=lambda each: -1 if each.paper is None else each.paper), share)
