"""One student's problems as they are handed out. A paper holds no answer, and nothing from which the key follows."""

import re
from typing import Any, NamedTuple

from nnviz.core.markup import Node, Symbol, Written, plain, word
from nnviz.core.text import LANGUAGES
from nnviz.course.problems import Problem, Sketch, Unit, given_rows, name_of
from nnviz.course.wording import Wording


class Student(NamedTuple):
    id: str
    name: str

    def __str__(self) -> str:
        return f"{self.id} {self.name}".strip()


class Statement(NamedTuple):
    """What one problem says and asks."""

    title: str
    question: Wording
    givens: list[list[Node]]
    blanks: list[tuple[str, Node]]  # the heading of its step, if there are several, and its name
    sketch: Sketch | None

    @classmethod
    def of(cls, problem: Problem) -> "Statement":
        several = len(problem.parts) > 1
        blanks = [(part.heading * several, name_of(entry)) for part in problem.parts for entry in part.blanks]
        return cls(str(problem.template.title), problem.question, given_rows(problem), blanks, problem.sketch)


class Paper(NamedTuple):
    """One student's problems, whose questions are numbered Q1, Q2… throughout."""

    student: Student
    code: str  # tells whose paper it is, whatever its file is called
    language: str
    statements: list[Statement]

    @property
    def blanks(self) -> list[tuple[str, Node]]:
        return [blank for statement in self.statements for blank in statement.blanks]


def _parted(node: Node) -> Node:
    children = list(map(_parted, node.children))
    if node.tag == "mrow":
        for place in range(len(children) - 1, 0, -1):
            if re.search(r"[_^]\w+$", plain(children[place - 1])) and re.match(r"\w", plain(children[place])):
                children.insert(place, word(" "))
    return node._replace(children=tuple(children))


def as_text(node: Node) -> str:
    """Return mathematics for a cell, with a space wherever an index would run into the next letter."""
    return plain(_parted(node))


def _stored_node(node: Node) -> list[Any]:
    return [node.tag, node.text, *map(_stored_node, node.children)]


def _node(stored: list[Any]) -> Node:
    tag, text, *children = stored
    node = Node(str(tag), str(text), tuple(map(_node, children)))
    plain(node)  # a missing child shows now, and not while the paper is being answered
    return node


def _stored_sketch(sketch: Sketch) -> dict[str, Any]:
    units = [
        [*key, unit.column, *(_stored_node(symbol.node) for symbol in (unit.name, *unit.notes))]
        for key, unit in sketch.units.items()
    ]
    return {"units": units, "links": [[*start, *end, _stored_node(name.node)] for start, end, name in sketch.links]}


def _sketch(stored: dict[str, Any]) -> Sketch:
    def symbol(node: list[Any]) -> Symbol:
        return Written(_node(node))

    units = {
        (part, place): Unit(int(column), symbol(name), tuple(map(symbol, notes)))
        for part, place, column, name, *notes in stored["units"]
    }
    return Sketch(units, [((a, i), (b, j), symbol(name)) for a, i, b, j, name in stored["links"]])


def stored_paper(paper: Paper) -> dict[str, Any]:
    """Return a paper as JSON's values."""
    statements = [
        {
            "title": each.title,
            "question": [part if isinstance(part, str) else _stored_node(part) for part in each.question],
            "givens": [list(map(_stored_node, nodes)) for nodes in each.givens],
            "blanks": [[heading, _stored_node(name)] for heading, name in each.blanks],
            "sketch": each.sketch and _stored_sketch(each.sketch),
        }
        for each in paper.statements
    ]
    return {**paper.student._asdict(), "code": paper.code, "language": paper.language, "problems": statements}


def restored_paper(stored: dict[str, Any]) -> Paper:
    statements = [
        Statement(
            str(each["title"]),
            tuple(part if isinstance(part, str) else _node(part) for part in each["question"]),
            [list(map(_node, nodes)) for nodes in each["givens"]],
            [(str(heading), _node(name)) for heading, name in each["blanks"]],
            each["sketch"] and _sketch(each["sketch"]),
        )
        for each in stored["problems"]
    ]
    if stored["language"] not in LANGUAGES:
        raise ValueError(stored["language"])
    student = Student(str(stored["id"]), str(stored["name"]))
    return Paper(student, str(stored["code"]), str(stored["language"]), statements)
