"""The student's file: its text, its lines, and its errors in plain words."""

import ast
import re
import traceback
import warnings
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from nnviz.core import limits
from nnviz.core.text import Phrase, tr
from nnviz.course.checking.calling import Result, numbers
from nnviz.course.checking.mistakes import assigned
from nnviz.course.checking.verdict import Verdict
from nnviz.course.programs.writer import TODO
from nnviz.data.reading.decoding import file_bytes

FILE = "<program>"  # names the student's code in a traceback, in ASCII whatever the path is
_FULL_WIDTH = re.compile("[（）［］【】，：；。＝＋－＊／“”‘’\N{IDEOGRAPHIC SPACE}]")
_ADVICE: dict[type[BaseException], Phrase] = {
    NameError: Phrase("A name is misspelt, or is used before it has a value."),
    IndexError: Phrase("An index is out of range, or there are too many. Python counts from 0."),
    ZeroDivisionError: Phrase("A number was divided by 0."),
    RecursionError: Phrase("A function calls itself without end."),
    MemoryError: Phrase("There is not enough memory."),
    ImportError: Phrase("The check runs in nnviz's own Python, which may lack this package. NumPy is always there."),
    EOFError: Phrase("The program waits for something to be typed, but nobody can type during a check."),
    SystemExit: Phrase("The program ends itself here, before the check is over."),
}


def read_source(path: Path) -> str:
    return decoded(file_bytes(path, limits.TABLE_BYTES))


def decoded(raw: bytes) -> str:
    """Return a file's text, as a program on an English or a Chinese system may have saved it."""
    if raw.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        text = raw.decode("utf-16", "replace")
    else:
        try:
            text = raw.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = raw.decode("gb18030", "replace")
    return re.sub(r"\r\n?", "\n", text)


def _refuse_input(*_: object) -> NoReturn:
    raise EOFError("input()")


class Student:
    def __init__(self, source: str, path: Path) -> None:
        """Parse the file, and execute nothing."""
        self.path = path
        with warnings.catch_warnings(action="ignore"):
            self.tree = ast.parse(source, FILE)
            self._code = compile(self.tree, FILE, "exec", dont_inherit=True)

    def load(self, module: ModuleType) -> None:
        """Execute the file in this module, as an import would."""
        vars(module).update(__file__=str(self.path), input=_refuse_input)
        exec(self._code, vars(module))

    def line_of_name(self, name: str) -> int | None:
        """Return the last line that defines a function or a constant."""
        lines = (each.lineno for each in self.tree.body if name in (getattr(each, "name", ""), *_changed_by(each)))
        return max(lines, default=None)

    def line_that_set(self, name: str, result: Result) -> int | None:
        """Return the line that last changed a variable in a call."""
        lines = (each.lineno for each in self._statements(result) if name in _changed_by(each))
        return max(lines, key=result.lines.__getitem__, default=None)

    def line_that_returned(self, result: Result, position: int | None = None) -> int | None:
        """Return the line that made the returned value at a position, or else the last that ran."""
        for statement in self._statements(result):
            if isinstance(statement, ast.Return) and statement.value:
                parts = statement.value.elts if isinstance(statement.value, ast.Tuple | ast.List) else [statement.value]
                names = assigned(parts[position]) if position is not None and position < len(parts) else []
                return (self.line_that_set(names[0], result) if names else None) or statement.lineno
        return max(result.lines, key=result.lines.__getitem__, default=None)

    def _statements(self, result: Result) -> list[ast.stmt]:
        return [each for each in ast.walk(self.tree) if isinstance(each, ast.stmt) and each.lineno in result.lines]

    def loop_around(self, stack: Sequence[int]) -> int | None:
        """Return the innermost `while` round any line of a stack, or else the stack's innermost line, its first."""
        loops = [each for each in ast.walk(self.tree) if isinstance(each, ast.While)]
        for line in stack:
            if around := [loop.lineno for loop in loops if loop.lineno <= line <= (loop.end_lineno or 0)]:
                return max(around)
        return next(iter(stack), None)

    def failure(self, error: BaseException) -> Verdict:
        """Return the verdict on an exception, with the shapes of the arrays in its line."""
        stack = [each for each in traceback.walk_tb(error.__traceback__) if each[0].f_code.co_filename == FILE]
        if len(stack) > 1 and stack[-1][0].f_code.co_name == TODO:
            return Verdict("blank", tr("Write this formula in place of todo(), and save the file."), line=stack[-2][1])
        notes = [tr(advice) for kind, advice in _ADVICE.items() if isinstance(error, kind)]
        if stack and isinstance(error, ValueError | IndexError):
            frame, line = stack[-1]
            if shapes := self._shapes(line, {**frame.f_globals, **frame.f_locals}):
                notes.append(tr("Shapes: {shapes}", shapes=shapes))
        message = f"{type(error).__name__}: {str(error).strip()[:250]}".removesuffix(": ")
        is_shape = isinstance(error, ValueError) and re.search("shape|dimension|broadcast", message)
        line_number = stack[-1][1] if stack else None
        return Verdict("shape" if is_shape else "exception", message, line=line_number, notes=tuple(notes))

    def _shapes(self, line: int, variables: dict[str, Any]) -> str:
        used = [each for each in ast.walk(self.tree) if isinstance(each, ast.Name) and each.lineno == line]
        arrays = {each.id: numbers(variables.get(each.id)) for each in sorted(used, key=lambda each: each.col_offset)}
        return ", ".join(f"{name} {array.shape}" for name, array in arrays.items() if array is not None and array.ndim)


def _changed_by(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.Assign(targets):
            return [name for target in targets for name in assigned(target)]
        case ast.AugAssign(target) | ast.AnnAssign(target) | ast.Expr(ast.Call(ast.Attribute(target, "append"))):
            return assigned(target)
    return []


def syntax_verdict(error: Exception, source: str) -> Verdict:
    """Return the verdict on a file that Python cannot parse."""
    line, notes = getattr(error, "lineno", None), []
    with suppress(IndexError):
        if line and (found := _FULL_WIDTH.search(source.split("\n")[line - 1].partition("#")[0])):
            notes.append(tr("“{sign}” is a Chinese punctuation mark. Type the English one.", sign=found[0]))
    if isinstance(error, IndentationError):
        notes.append(tr("The lines of one block must begin with the same number of spaces."))
    message = tr("Python cannot read the program: {reason}", reason=getattr(error, "msg", None) or str(error))
    return Verdict("syntax", message, line=line, notes=tuple(notes))
