"""Reads the numbers that a program in any language has saved: named lines, a table, a MATLAB diary or arrays."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from math import prod
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.errors import UserError
from nnviz.core.numbers import half_width
from nnviz.core.program import Index
from nnviz.core.text import tr
from nnviz.course.checking.student import decoded
from nnviz.data.reading import workbook
from nnviz.data.reading.array_file import is_array_file, read_arrays
from nnviz.data.reading.decoding import file_bytes

MOST_LINES = 200_000
_NUMBER = r"[-+]?(?:1\.\#\w+|nan(?:\(\w*\))?(?!\w)|inf(?:inity)?(?!\w)|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)"
_NAME = r"[^\W\d]\w*(?:\(\d+(?:, ?\d+)*\)|(?:\[\d+(?:, ?\d+)*\])+)?"
_TOKEN = re.compile(rf"({_NUMBER})|({_NAME})", re.IGNORECASE)
_COMMENT = re.compile(r"(?<!1\.)#.*|%.*|//.*|^\s*>>.*")
_SCALE = re.compile(r"\s*1\.0+e([-+]\d+) \*\s*")
_BLOCK = re.compile(r"\s*(Columns? \d|列 \d|\d+ (至 \d+ )?列)")  # MATLAB prints a wide matrix in blocks
_SPELLINGS = {"α": "alpha", "β": "beta", "γ": "gamma", "θ": "theta", "η": "eta", "ρ": "rho", "δ": "delta", "ŷ": "yhat"}
_STEP, _EPOCH = ("step", "iter", "iteration", "update", "步", "步数", "迭代", "迭代次数"), ("epoch", "轮", "轮次")

Shapes = Mapping[str, Index]
Token = Decimal | str


class Cell(NamedTuple):
    """A number as it was written, which also tells how far it was rounded."""

    value: Decimal
    line: int | None


@dataclass
class Record:
    """One quantity at one step. It is either whole, as rows of cells, or single entries at their places."""

    name: str
    step: int
    rows: list[list[Cell]] = field(default_factory=list)
    entries: dict[Index, Cell] = field(default_factory=dict)

    @property
    def cells(self) -> list[Cell]:
        return [*(cell for row in self.rows for cell in row), *self.entries.values()]


@dataclass
class Numbers:
    records: list[Record]
    numbered: bool  # whether the file gives the steps' numbers
    unknown: list[str]


def _folded(name: str) -> str:
    name = unicodedata.normalize("NFKC", name).lower().replace("_", "")
    return "".join(_SPELLINGS.get(letter, letter) for letter in name)


def _tokens(line: str) -> list[Token]:
    def number(text: str) -> Decimal:
        return Decimal("NaN" if re.search(r"#|n|e[-+]?\d{4}", text.lower()) else text)

    return [name or number(digits) for digits, name in _TOKEN.findall(line)]


class _Reader:
    def __init__(self, shapes: Shapes, weights: Collection[str], per_epoch: int) -> None:
        self.shapes, self.weights, self.per_epoch = shapes, weights, per_epoch
        self.spellings = {_folded(name).replace("delta", "d"): name for name in shapes}
        self.spellings |= {_folded(name): name for name in shapes}
        self.records: list[Record] = []
        self.unknown: dict[str, None] = {}
        self.step: int | None = None
        self._latest: dict[str, Record] = {}

    def named(self, word: str) -> tuple[str, Index | None] | None:
        """Return the quantity that a word such as w, w(1,2), w[0][1], w_1_2 or b3 stands for, and its entry."""
        base, bracket, rest = re.split(r"([(\[]|$)", word, maxsplit=1)
        name, index = self.spellings.get(_folded(base)), tuple(map(int, re.findall(r"\d+", rest)))
        if name:
            return name, index if bracket else None
        for cut in range(len(base) - 1, 0, -1):
            name, rest = self.spellings.get(_folded(base[:cut])), unicodedata.normalize("NFKC", base[cut:])
            if name and not bracket and re.fullmatch(r"_?\d+(_\d+)*", rest):
                parts = rest.strip("_").split("_")
                parts = list(parts[0]) if len(parts) == 1 and len(parts[0]) == len(self.shapes[name]) > 1 else parts
                return name, tuple(map(int, parts))
        return None

    def record(self, name: str, index: Index | None) -> Record:
        """Return the record to add to. Without numbered steps, each repeat of a quantity is its next step."""
        last = self._latest.get(name)
        if (
            last
            and index is not None
            and not last.rows
            and index not in last.entries
            and self.step in (None, last.step)
        ):
            return last
        step = (last.step + 1 if last else 1) if self.step is None else self.step
        self.records.append(Record(name, step))
        self._latest[name] = self.records[-1]
        return self.records[-1]

    def add(self, word: str, cells: list[Cell]) -> Record | None:
        """Take a word and the numbers after it, and return the record that later lines may add to."""
        if _folded(word) in _STEP + _EPOCH and cells and cells[0].value.is_finite():
            self.step = int(cells[0].value) * (self.per_epoch if _folded(word) in _EPOCH else 1)
        elif not (found := self.named(word)):
            self.unknown |= {word: None} if cells else {}
        elif found[1] is None:
            record = self.record(*found)
            record.rows += [cells] if cells else []
            return record
        elif cells:
            self.record(*found).entries[found[1]] = cells[0]
        return None

    def counted(self, words: list[str]) -> list[str]:
        """Return a line's words, with its epoch left unread if it also has the step."""
        has_step = any(_folded(word) in _STEP for word in words)
        return ["" if has_step and _folded(word) in _EPOCH else word for word in words]

    def read_columns(self, header: list[str], rows: Iterable[tuple[int, list[Token]]]) -> None:
        """Read a row for each step. A heading without an index may stand over several columns."""
        header = self.counted(header)
        for line, tokens in rows:
            if len(tokens) != len(header):
                message = tr(
                    "Line {line} has {got} cells, but the heading has {expected}.",
                    line=line,
                    got=len(tokens),
                    expected=len(header),
                )
                raise UserError(message)
            cells: dict[str, list[Cell]] = {}
            for word, token in zip(header, tokens, strict=True):
                if isinstance(token, Decimal) and word:
                    cells.setdefault(word, []).append(Cell(token, line))
            for word in sorted(cells, key=lambda word: _folded(word) not in _STEP + _EPOCH):
                self.add(word, cells[word])

    def read_bare(self, rows: list[tuple[int, list[Token]]]) -> None:
        """Read a row of all the weights for each step, which may begin with the step's number."""
        header = [name for name in self.weights for _ in range(prod(self.shapes[name]))]
        if len(rows[0][1]) not in (len(header), len(header) + 1):
            message = tr(
                "The numbers have no names, so each line should hold all {count} numbers of {names}, in that order.",
                count=len(header),
                names=", ".join(self.weights),
            )
            raise UserError(message)
        self.read_columns(["step"] * (len(rows[0][1]) - len(header)) + header, rows)

    def read_lines(self, lines: Iterable[tuple[int, str]]) -> None:
        """Read names that are followed by their numbers, on the same line or on those below."""
        record, power, block_row = None, 0, None
        for line, text in lines:
            tokens = _tokens(text)
            if scale := _SCALE.fullmatch(text):
                power = int(scale[1])
            elif _BLOCK.match(text):
                block_row = 0
            elif any(isinstance(token, str) for token in tokens):
                record, power, block_row = self._read_named(tokens, line), 0, None
            elif record and tokens:
                cells = [Cell(token.scaleb(power), line) for token in tokens if isinstance(token, Decimal)]
                if block_row is not None and block_row < len(record.rows):
                    record.rows[block_row] += cells
                else:
                    record.rows.append(cells)
                block_row = None if block_row is None else block_row + 1

    def _read_named(self, tokens: list[Token], line: int) -> Record | None:
        groups: list[tuple[str, list[Cell]]] = [("step", [])]  # a number before any name is the step's
        for token in tokens:
            if isinstance(token, str):
                groups.append(("step" if token == "第" else token, []))
            else:
                groups[-1][1].append(Cell(token, line))
        groups = groups if groups[0][1] else groups[1:]
        words = self.counted([word for word, _ in groups])
        return [self.add(word, cells) for word, (_, cells) in zip(words, groups, strict=True) if word][-1]

    def read_text(self, lines: list[tuple[int, str]]) -> None:
        heading = _tokens(lines[0][1])
        words = [token for token in heading if isinstance(token, str)]
        bare = not any(isinstance(token, str) for _, text in lines[1:] for token in _tokens(text))
        if bare and not words:
            self.read_bare([(line, _tokens(text)) for line, text in lines])
        elif bare and len(words) == len(heading) > 1:
            self.read_columns(words, ((line, _row(text)) for line, text in lines[1:]))
        else:
            self.read_lines(lines)

    def read_array(self, word: str, array: Array) -> None:
        """Read one step's value, or a history that has the steps along its first axis or its last."""
        found = self.named(word.rpartition(".")[2])
        if not found or found[1] is not None or array.dtype.kind not in "biuf":
            self.unknown[word] = None
            return
        name, size = found[0], prod(self.shapes[found[0]])
        if array.size == size or array.size % size:
            history = array[None]
        else:
            history = array if len(array) * size == array.size else np.moveaxis(array, -1, 0)
        for values in history[: MOST_LINES // size + 1].astype(float):
            rows = values.reshape(len(values) if values.ndim else 1, -1).tolist()
            self.record(name, None).rows = [[Cell(Decimal(f"{value:.15e}"), None) for value in row] for row in rows]


def _row(text: str) -> list[Token]:
    """Return a row's cells, keeping the places of empty ones."""
    if not re.search(r"[,;]|\t\t", text):
        return _tokens(text)
    cells: list[Token] = [next(iter(_tokens(cell)), "") for cell in re.split(r"[,;\t]", text)]
    return cells[:-1] if text.rstrip().endswith((",", ";")) and len(_tokens(text)) == len(cells) - 1 else cells


def _lines(raw: bytes, title: str) -> Iterator[tuple[int, str]]:
    if workbook.is_workbook(raw):
        yield from ((line, ",".join(cells)) for line, cells in workbook.read_sheet(raw, title, None).rows)
        return
    for line, text in enumerate(decoded(raw).split("\n", MOST_LINES)[:MOST_LINES], 1):
        text = _COMMENT.sub("", half_width(text.replace("第", "第 ")))
        # Where semicolons part the cells, the comma is a decimal point.
        yield line, re.sub(r"(?<=\d),(?=\d)", ".", text) if ";" in text and not re.search(r"[.\[(]", text) else text


def read_numbers(path: Path, shapes: Shapes, weights: Collection[str], per_epoch: int) -> Numbers:
    """Return what a file says of the quantities that have these names and shapes."""
    raw, reader = file_bytes(path, limits.TABLE_BYTES), _Reader(shapes, weights, per_epoch)
    if is_array_file(raw):
        for name, array in read_arrays(raw, path.name).items():
            if array is not None:
                reader.read_array(name, array)
    elif lines := [(line, text) for line, text in _lines(raw, path.name) if _TOKEN.search(text)]:
        reader.read_text(lines)
    records = [record for record in reader.records if record.cells]
    if not records:
        message = tr(
            "“{title}” has no numbers under any of these names: {names}.", title=path.name, names=", ".join(shapes)
        )
        raise UserError(message)
    return Numbers(records, reader.step is not None, list(reader.unknown))
