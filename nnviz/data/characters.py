"""A text that is read by characters: lines of prompts with their answers, or else running text."""

import os
import unicodedata
from collections.abc import Iterable, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.dataset import END, Dataset, Rows
from nnviz.core.errors import UserError
from nnviz.core.settings import Settings
from nnviz.core.text import Phrase, tr
from nnviz.data.encoding import Encoder, fit_scaling
from nnviz.data.preparation import Prepared
from nnviz.data.splitting import Split
from nnviz.data.table import LINE, Column, Table
from nnviz.data.text import check_text_options, decoded

CHARACTERS = limits.Limit(1_000_000, Phrase("characters in a text"))
ALPHABET = limits.Limit(10_000, Phrase("different characters"))
SEQUENCE = limits.Limit(128, Phrase("characters in one sequence"))
PROMPTS = limits.Limit(1_000, Phrase("prompts"))
_SEPARATORS = "→", "\t", "="
_PASSAGES = 2_000  # a short text gives about this many, which overlap
_LEAST_TESTED_LINES, _LEAST_TESTED_TEXT = 50, 2_000  # with fewer lines or characters, there is no test set by default


def _lines(text: str) -> list[str]:
    return unicodedata.normalize("NFC", text).splitlines()


def line_table(lines: Iterable[str], title: str = "") -> Table:
    places: dict[str, int] = {}
    codes = [places.setdefault(line, len(places)) for line in lines]
    return Table(title, (Column(LINE, categories=tuple(places)),), np.array(codes, float).reshape(-1, 1), whole=True)


def read_lines(options: Settings) -> Table:
    """Return the lines of the file, or of the text that is typed as `inputs`."""
    check_text_options(options)
    if "file" in options:
        path = Path(options["file"])
        text, title = decoded(path, options.get("encoding")), path.name
    else:
        text = options["inputs"] if isinstance(options["inputs"], str) else END.join(options["inputs"])
        title = Phrase("Typed data")
    CHARACTERS.check(len(text))
    return line_table(_lines(text.strip()), title)


def _separator(lines: Sequence[str]) -> str:
    """Return the mark that parts every line into a prompt and an answer, or nothing for running text."""
    filled = [line.strip() for line in lines if line.strip()]
    marks = _SEPARATORS if len(filled) > 1 else _SEPARATORS[:1]
    return next((mark for mark in marks if all(line.count(mark) == 1 for line in filled)), "")


def _rows(inputs: Array, targets: Array, numbers: Array) -> Rows:
    return Rows(inputs, inputs, targets, np.full(len(inputs), -1), numbers)


def _examples(lines: dict[int, str], separator: str, code: dict[str, int]) -> Rows:
    """Return a row for each line, filled out with `END`. A target of −1 is not scored: the prompt is given."""
    SEQUENCE.check(longest := max(map(len, lines.values())))
    limits.ENCODED_VALUES.check(2 * longest * len(lines))
    inputs, targets = np.full((len(lines), longest), code[END]), np.full((len(lines), longest), -1)
    for row, line in enumerate(lines.values()):
        codes, start = [code[character] for character in line + END], line.index(separator)
        inputs[row, : len(line)], targets[row, start : len(line)] = codes[:-1], codes[start + 1 :]
    return _rows(inputs, targets, np.array(list(lines)) + 1)


def _test_lines(lines: dict[int, str], fraction: float) -> Array:
    """Return the places of the test lines. The choice looks random, and keeps the copies of a line together."""
    distinct = sorted(set(lines.values()), key=lambda line: sha256(line.encode(errors="replace")).digest())
    tested = set(distinct[: min(round(fraction * len(distinct)), len(distinct) - 1)])
    return np.array([place for place, line in lines.items() if line in tested], int)


def _passages(codes: Array, line_numbers: Array, length: int) -> Rows:
    """Return passages of a running text. Each character's target is the next one."""
    stride = min(max(len(codes) // _PASSAGES, 1), length)
    starts = np.arange(0, len(codes) - length, stride)
    places = starts[:, None] + np.arange(length)
    return _rows(codes[places], codes[places + 1], line_numbers[starts])


def prepare_characters(table: Table, options: Settings, context: int) -> Prepared:
    """Prepare a text as sequences of characters. Running text is cut into passages of `context` characters."""
    if not table.is_lines:
        raise UserError(
            tr("This network reads a text by characters. Open a text file for it, or choose one of its own.")
        )
    lines = [str(line or "") for line in table.values(0)]
    text = END.join(lines)
    CHARACTERS.check(len(text))
    if len(text.strip()) < 2:
        raise UserError(tr("“{title}” needs at least two characters.", title=table.title))
    fraction = options.get("test_fraction", "auto")
    if separator := _separator(lines):
        parts = {place: line.strip().split(separator) for place, line in enumerate(lines) if line.strip()}
        examples = {place: separator.join(map(str.strip, both)) for place, both in parts.items()}
        text = END.join(examples.values()) + END
    alphabet = sorted(set(text))
    ALPHABET.check(len(alphabet))
    code = {character: place for place, character in enumerate(alphabet)}
    if separator:
        usual = 0.2 if len(examples) >= _LEAST_TESTED_LINES else 0
        rows = _examples(examples, separator, code)
        held = _test_lines(examples, usual if fraction == "auto" else fraction)
        is_tested = np.isin(rows.numbers - 1, held)
        train, test = rows.take(~is_tested), rows.take(is_tested)
    else:
        usual = 0.1 if len(text) >= _LEAST_TESTED_TEXT else 0
        cut = max(len(text) - round((usual if fraction == "auto" else fraction) * len(text)), 2)
        codes, length = np.array([code[character] for character in text]), min(context, cut - 1)
        numbers = np.repeat(np.arange(len(lines)) + 1, [len(line) + 1 for line in lines])
        train, test = _passages(codes[:cut], numbers, length), _passages(codes[cut:], numbers[cut:], length)
        held = np.unique(test.numbers) - 1
    encoder = Encoder(table.columns, np.zeros(1), one_hot=False)
    data = Dataset(
        name=options.get("name", ""),
        task="unlabelled",
        train=train,
        test=test,
        features=encoder.features,
        outputs=(),
        classes=(),
        scaling=fit_scaling(train.inputs, "none"),
        target_scaling=fit_scaling(train.targets, "none"),
        shuffle=options.get("shuffle", True),
        words=tuple(alphabet),
        separator=separator,
    )
    return Prepared(table, data, encoder, "none", False, Split(held), table.notes)


def read_prompts(asked: Any, known: Sequence[str], encoding: str | None = None) -> list[str]:
    """Return the prompts in a file's lines, in a list, or in one text."""
    is_name = isinstance(asked, str) and (os.path.isfile(asked) or asked.lower().endswith((".txt", ".csv")))  # noqa: PTH113
    if is_name or isinstance(asked, os.PathLike):
        asked = _lines(decoded(Path(asked), encoding, known))
    prompts = [unicodedata.normalize("NFC", str(each)) for each in np.ravel(np.array(asked, dtype=object))]
    if not (prompts := [prompt for prompt in prompts if prompt.strip()]):
        raise UserError(tr("There is no prompt to continue."))
    PROMPTS.check(len(prompts))
    return prompts
