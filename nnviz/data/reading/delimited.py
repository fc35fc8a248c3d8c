"""Cuts delimited or space-aligned text into rows of cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import islice

from nnviz.core import limits
from nnviz.core.errors import UserError
from nnviz.core.text import Phrase, tr
from nnviz.data.reading.grid import Rows
from nnviz.data.reading.numerals import folded, numeral

_SEPARATORS = "\t;；|,， "  # where two fit equally well, the later is the likelier to be part of a cell
_SAMPLE = 100  # lines
_QUOTED = re.compile(r'"[^"]*"')
_GAP = re.compile(r"\s{2,}")
_WORD = re.compile(r""""([^"]*)"(?!\S)|'([^']*)'(?!\S)|(\S+)""")


def read_rows(text: bytes, separator: str | None, decimal: str | None) -> tuple[Rows, str]:
    """Return the rows of UTF-8 text, and the separator that was given or found."""
    # What is plainly too long is refused now. The exact count comes later, without titles and blank lines.
    if (lines := text.count(b"\n")) > limits.TABLE_ROWS.most + _SAMPLE:
        blank = text.count(b"\n\n") if lines < 3 * limits.TABLE_ROWS.most else 0
        limits.TABLE_ROWS.check(lines - 1 - blank)
    if declared := re.match(rb'"?sep=([\t !#-~])"?[,;\t]*(?=\n)', text, re.I):
        separator, text = separator or declared[1].decode(), text[declared.end() :]
    sample = [line[:20_000].removesuffix("\n") for line in islice(filter(str.strip, _lines(text)), _SAMPLE)]
    sample = [line for line in sample if not line.startswith("#")] or sample
    separator = separator or _separator(sample, decimal)
    if separator == " ":
        return _spaced(_lines(text), sample), separator
    if separator in ",，" and b"," in text and not text.isascii() and "，".encode() in text:
        text = _with_one_comma(text, sample, separator)
    quote = _quote(text, sample, separator)
    if quote.encode() in text:
        return _quoted(text, separator, quote), separator
    rows = (line.removesuffix("\n").split(separator) if line != "\n" else [] for line in _lines(text))
    return enumerate(rows, 1), separator


def _lines(text: bytes) -> Iterator[str]:
    return map(bytes.decode, BytesIO(text))


def _quote(text: bytes, sample: list[str], separator: str) -> str:
    """Return the quotation mark, which is the single one only if most lines have a cell in those."""
    mark = re.escape(separator)
    single = [line for line in sample if "'" in line and re.search(f"(^|{mark}) *'[^']*' *($|{mark})", line)]
    return "'" if len(single) * 2 > len(sample) and b'"' not in text else '"'


def _agreement(sample: list[str], separator: str) -> tuple[int, int]:
    """Return how many lines have the commonest number of cells, and that number. One cell a line counts for nothing."""
    bare = _QUOTED.sub("q", "\n".join(sample)).split("\n")
    widths = Counter(len(line.split(None if separator == " " else separator)) for line in bare)
    if widths[1] * 3 > len(bare) * 2 or set(widths) <= {0, 1}:
        return 0, 1
    return max((count, width) for width, count in widths.items() if width > 1)


def _separator(sample: list[str], decimal: str | None) -> str:
    """Return the separator that parts the most lines alike."""
    if all(re.fullmatch(r"\s*-?\d+(,\d+)?\s*", line) for line in sample[1:]) and sample[1:]:
        one_name = re.fullmatch(r"[^\W\d][^, ]*( [^, ]+)?", sample[0].strip())
        if decimal == "," or one_name:
            return ";"  # one column, with decimal commas
    fits = {mark: _agreement(sample, mark)[0] for mark in _SEPARATORS}
    body = sample[len(sample) // 2 :]
    # Beside another separator, spaces part the cells only if that one is a decimal comma.
    if any(fits[mark] for mark in _SEPARATORS[:-1]):
        loose_comma = re.compile(r"(?<!\d),|,(?!\d)|,\d+[,.]|\.\d+,|:\d+,")
        if any(fits[mark] for mark in "\t;；|，") or any(map(loose_comma.search, body)):
            fits[" "] = fits[" "] if fits[" "] > fits["\t"] and not any(fits[mark] for mark in ";；|,，") else 0
    elif not any(re.search(r"\d|  ", line) for line in body) and fits[" "] < len(sample):
        fits[" "] = 0  # one column of words
    best = [mark for mark, fit in fits.items() if fit == max(fits.values()) > 0]
    return max(best, key=lambda mark: _number_share(body, mark)) if len(best) > 1 else [*best, ","][0]


def _number_share(lines: list[str], separator: str) -> float:
    cells = [cell for line in lines[:10] for cell in line.split(separator)[:50] if cell.strip()]
    return sum(numeral(folded(cell.strip('"'))) is not None for cell in cells) / max(len(cells), 1)


def _with_one_comma(text: bytes, sample: list[str], separator: str) -> bytes:
    """Return the text with one kind of comma. A Chinese keyboard slips between the two."""
    other = ",，".replace(separator, "")
    either = [line.count(",") + line.count("，") for line in sample]
    wanted = either[0] if len(set(either)) == 1 else _agreement(sample, separator)[1] - 1
    return "".join(
        line.replace(other, separator) if '"' not in line and line.count(separator) < wanted else line
        for line in _lines(text)
    ).encode()


def _quoted(text: bytes, separator: str, quote: str) -> Rows:
    """Yield each row that the csv module reads, with the line that it starts on."""
    mark = re.escape(separator)
    # The csv module allows spaces before a quoted cell, but not after it.
    padding = re.compile(f"((?:^|{mark}) *{quote}(?:[^{quote}]|{quote}{quote})*+{quote}) +(?={mark}|$)")
    lines = (padding.sub(r"\1", line) if quote + " " in line else line for line in _lines(text))
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    line = 1
    try:
        reader = csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=True, strict=True)
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except (csv.Error, ValueError):
        message = Phrase("Line {line} has a quotation mark that is not closed where its cell ends. Close or remove it.")
        raise UserError(tr(message, line=line)) from None


def _words(line: str) -> list[str]:
    return ["".join(parts) for parts in _WORD.findall(line)] if '"' in line or "'" in line else line.split()


def _spaced(lines: Iterable[str], sample: list[str]) -> Rows:
    """Return rows parted by runs of spaces, or by position where the table is ruled in columns."""
    if len({len(_words(line)) for line in sample}) > 1:
        if len(widths := {len(_GAP.split(line.strip())) for line in sample}) == 1 and widths != {1}:
            return enumerate((_GAP.split(line.strip()) for line in lines), 1)
        for skipped in range(min(4, len(sample) - 2)):
            if spans := _ruled(sample[skipped:]):
                return enumerate((_cut(line, spans) for line in lines), 1)
    return enumerate(map(_words, lines), 1)


def _ruled(sample: list[str]) -> list[int]:
    """Return where the columns start, if two or more spaces run down all these lines between them."""
    if len({len(_words(line)) for line in sample}) == 1 or any("\t" in line for line in sample):
        return []
    ink = [" "] * max(map(len, sample))
    for line in sample:
        for word in re.finditer(r"\S+", line):
            ink[word.start() : word.end()] = "x" * len(word[0])
    starts = [0, *(gap.end() - 1 for gap in re.finditer("(?<=x)  +(?=x)", "".join(ink)))]
    cells = [cell for line in sample[1:] for cell in _cut(line, starts)]
    crowded = any(re.search(r"[\d.] +[-\d.]+$", cell) or "  " in cell for cell in cells)
    return [] if crowded or len(starts) < 2 else starts


def _cut(line: str, starts: list[int]) -> list[str]:
    if any(line[start : start + 1].strip() for start in starts[1:]):
        return _GAP.split(line.strip())  # a line that strays from the ruling
    return [line[start:end].strip() for start, end in zip(starts, [*starts[1:], None], strict=True)]
