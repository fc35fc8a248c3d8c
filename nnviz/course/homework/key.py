"""The teacher's key: every student's paper with its whole working, as JSON. Marking draws no problem again."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nnviz.core.errors import UserError
from nnviz.core.expression import Best, Binary, Call, Constant, Expr, Sum, Var
from nnviz.core.files import save_text
from nnviz.core.formula import Formula, Line, Mistake
from nnviz.core.limits import TABLE_BYTES
from nnviz.core.markup import Symbol, plain, word
from nnviz.core.text import Phrase, tr
from nnviz.course.answers import AnswerKey, Blank, Source, WorkedLine
from nnviz.course.homework.paper import Paper, as_text, restored_paper, stored_paper
from nnviz.course.problems import Entry
from nnviz.data.reading.decoding import file_bytes
from nnviz.engine.experiment_file import check_format

FORMAT = 1
SUFFIX = ".nnkey"
_NO_KEY = Phrase("“{name}” is damaged, or is not a class's key. A key's name ends in .nnkey.")


class Assignment(NamedTuple):
    """A paper, and a key for each of its problems."""

    paper: Paper
    keys: list[AnswerKey]


def _stored_var(operand: Var) -> list[Any]:
    symbol = operand.symbol
    return [symbol.base or str(symbol), symbol.sub, symbol.sup, operand.value.tolist(), operand.tint]


def _var(stored: list[Any]) -> Var:
    base, sub, sup, value, tint = stored
    return Var(Symbol(str(base), sub, sup=str(sup)), value, tint)


def _stored_expression(part: Expr, sources: Sequence[Source]) -> list[Any]:
    def stored(inner: Expr) -> list[Any]:
        return _stored_expression(inner, sources)

    match part:
        case Var():
            return ["var", _stored_var(part), sorted({(s.term, s.line) for s in sources if s.operand is part})]
        case Constant(value):
            return ["constant", value]
        case Binary(sign, left, right):
            return ["binary", sign, stored(left), stored(right)]
        case Call(name, arguments):
            return ["call", name, *map(stored, arguments)]
        case Sum(index, term):
            return ["sum", index, stored(term)]
        case Best(kind, index, term):
            return ["best", kind, index, stored(term)]
    raise UserError(tr("This network cannot be set as a problem."))


def _expression(stored: list[Any], sources: list[Source]) -> Expr:
    """Rebuild an expression, and add to `sources` the lines that its operands come from."""
    match stored:
        case ["var", given, links]:
            operand = _var(given)
            sources += [Source(operand, range(operand.value.size)[term], line) for term, line in links]
            return operand
        case ["constant", value]:
            return Constant(float(value))
        case ["binary", sign, left, right]:
            return Binary(sign, _expression(left, sources), _expression(right, sources))
        case ["call", name, *arguments]:
            return Call(name, tuple(_expression(each, sources) for each in arguments))
        case ["sum", index, term]:
            return Sum(index, _expression(term, sources))
        case ["best", kind, index, term]:
            return Best(kind, index, _expression(term, sources))
    raise ValueError(stored)


def _stored_line(line: WorkedLine) -> dict[str, Any]:
    formula, printed = line.formula, line.printed
    return {
        "result": _stored_var(formula.result),
        "relation": formula.relation,
        "expression": _stored_expression(formula.expression, line.sources),
        "mistakes": [[float(value), str(why)] for value, why in formula.mistakes],
        "printed": [as_text(node) for node in (printed.name, printed.symbols, printed.numbers, printed.result)],
    }


def _line(stored: Mapping[str, Any], place: int) -> WorkedLine:
    sources: list[Source] = []
    expression, relation = _expression(stored["expression"], sources), str(stored["relation"])
    with np.errstate(all="ignore"):
        float(expression.evaluate())  # damage shows now, and not while marking
    if not all(source.line in range(place) for source in sources):
        raise ValueError(place)
    mistakes = tuple(Mistake(float(value), Phrase(why)) for value, why in stored["mistakes"])
    name, *steps = (word(str(text)) for text in stored["printed"])
    formula = Formula(_var(stored["result"]), expression, relation, mistakes)
    return WorkedLine(formula, Line(name, relation, *steps), tuple(sources))


def _stored_key(key: AnswerKey) -> dict[str, Any]:
    blanks = [
        {"step": step, "answer": _stored_var(Var(entry.symbol, entry.value)), "shown": plain(entry.shown), "line": line}
        for step, entry, line in key.blanks
    ]
    return {"lines": list(map(_stored_line, key.lines)), "blanks": blanks}


def _key(stored: Mapping[str, Any]) -> AnswerKey:
    lines, blanks = tuple(_line(line, place) for place, line in enumerate(stored["lines"])), []
    for each in stored["blanks"]:
        answer, line = _var(each["answer"]), None if each["line"] is None else range(len(lines))[each["line"]]
        blanks.append(Blank(each["step"], Entry(answer.symbol, float(answer.value), word(each["shown"])), line))
    return AnswerKey(lines, tuple(blanks))


def write_key(assignments: Sequence[Assignment], secret: int, path: Path) -> None:
    papers = [stored_paper(paper) | {"keys": list(map(_stored_key, keys))} for paper, keys in assignments]
    document = {"format": FORMAT, "secret": f"{secret:x}", "papers": papers}
    save_text(json.dumps(document, ensure_ascii=False, separators=(",", ":")), path)


@contextmanager
def damage_reported(message: Phrase, name: str) -> Iterator[None]:
    """Turn whatever malformed JSON raises into one message."""
    try:
        yield
    except UserError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
        raise UserError(tr(message, name=name)) from None


def read_key(path: Path) -> list[Assignment]:
    raw = file_bytes(path, TABLE_BYTES)
    with damage_reported(_NO_KEY, path.name):
        document = json.loads(raw)
        check_format(document["format"], FORMAT)
        found = [Assignment(restored_paper(each), list(map(_key, each["keys"]))) for each in document["papers"]]
        if not found or not all(0 < len(p.blanks) == sum(len(key.blanks) for key in keys) for p, keys in found):
            raise ValueError(path)
        return found
