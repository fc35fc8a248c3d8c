"""From bytes to text, and from delimited or space-aligned text to rows."""

import csv
import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections import Counter
from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import islice

import numpy as np

from nnviz.core import limits
from nnviz.core.errors import UserError
from nnviz.core.text import Phrase, tr
from nnviz.data.notes import Note
from nnviz.data.reading.bulk import FEWEST_BYTES, Bulk
from nnviz.data.reading.grid import Rows
from nnviz.data.reading.numerals import folded, numeral

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252"]
_SEPARATORS = "\t;；|,， "  # where two fit equally well, the later is the likelier to be part of a cell
_SAMPLE = 100
_START, _LOOKED_AT = 2000, 200_000  # bytes
_NOT_ASCII = re.compile(rb"[A-Za-z]{0,12}+(?:[\x80-\xff][0-9@-~]?[A-Za-z]*+)++")  # GB18030 has ASCII second bytes
_OTHER_FORMAT = re.compile(rb'\s*(%PDF|<\?xml|<!doctype|<html|<table|\{\\rtf|\[?\s*\{\s*"|\[\s*\[|\[[-\d .]+,)', re.I)
_CONTROL = re.compile(b"[\x01-\x08\x0e-\x19\x1c-\x1f]")
_QUOTED = re.compile(r'"[^"]*"')
_GAP = re.compile(r"\s{2,}")
_WORD = re.compile(r""""([^"]*)"(?!\S)|'([^']*)'(?!\S)|(\S+)""")


def _telling_part(raw: bytes) -> bytes:
    """Return the different words that are not ASCII. A table's numbers and repeats would drown them."""
    if b"\0" in raw[:_START] or raw.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        return raw  # UTF-16 has no ASCII words
    if not (first := re.search(rb"[\x80-\xff]", raw)):
        return b""
    start = raw.rfind(b"\n", 0, first.start()) + 1
    end = raw.find(b"\n", first.start() + _LOOKED_AT)
    return b" ".join(dict.fromkeys(_NOT_ASCII.findall(raw, start, len(raw) if end < 0 else end)))


def to_utf8(raw: bytes, title: str, chosen: str | None) -> tuple[bytes, str]:
    """The text as UTF-8 with plain line ends, and the encoding that it came in."""
    import chardet

    encoding = chosen or chardet.detect(_telling_part(raw), include_encodings=_ENCODINGS)["encoding"]
    try:
        text = raw if encoding in (None, "utf-8") and not chosen else raw.decode(encoding or "").encode()
    except (LookupError, ValueError):
        raise wrong_encoding(title, encoding) from None
    text = (text.replace(b"\0", b"") if b"\0" in text else text).removeprefix(BOM_UTF8).rstrip(b"\x1a")
    if not encoding or _OTHER_FORMAT.match(text[:200]) or len(_CONTROL.findall(text[:_START])) > 2:
        message = Phrase("“{title}” is not a table that nnviz reads: delimited text, xlsx, xls, ods or ARFF.")
        raise UserError(tr(message, title=title))
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    # What is plainly too long is refused now. The exact count comes later, without titles and blank lines.
    if (lines := _line_count(text)) > limits.TABLE_ROWS.most + _SAMPLE:
        limits.TABLE_ROWS.check(lines - 1 - (text.count(b"\n\n") if lines < 3 * limits.TABLE_ROWS.most else 0))
    return text, encoding.lower()


def wrong_encoding(title: str, encoding: str | None) -> UserError:
    fact = tr("“{title}” is not text in the encoding “{encoding}”.", title=title, encoding=encoding)
    return UserError(Note(fact, tr("Set “encoding”, or save it as UTF-8.")))


def _line_count(text: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))


class Delimited:
    """Text as rows of cells."""

    def __init__(self, text: bytes, separator: str | None, decimal: str | None) -> None:
        if declared := re.match(rb'"?sep=([\t !#-~])"?[,;\t]*(?=\n)', text, re.I):
            separator, text = separator or declared[1].decode(), text[declared.end() :]
        sample = [line[:20_000] for line in islice(filter(str.strip, _lines(text)), _SAMPLE)]
        self.sample = [line for line in sample if not line.startswith("#")] or sample
        self.separator = separator or _separator(self.sample, decimal)
        if self.separator in ",，" and b"\xef" in text and "，".encode() in text and b"," in text:
            text = _with_one_comma(text, self.sample, self.separator)
        mark = re.escape(self.separator)
        single = sum(bool(re.search(f"(^|{mark}) *'[^']*' *($|{mark})", line)) for line in self.sample)
        self.quote = "'" if single * 2 > len(self.sample) and b'"' not in text else '"'
        self.text = text

    def rows(self) -> Rows:
        if self.separator == " ":
            return _spaced(_lines(self.text), self.sample)
        if self.quote.encode() in self.text:
            return _quoted(_lines(self.text), self.separator, self.quote)
        return enumerate((line.split(self.separator) for line in _lines(self.text)), 1)

    def cells(self, number: int, line: str) -> list[str]:
        """One line on its own."""
        if self.quote in line:
            return next(_quoted([line], self.separator, self.quote, number))[1]
        return line.split(self.separator)

    def bulk(self) -> Bulk | None:
        if len(self.text) < FEWEST_BYTES or self.quote != '"' or self.separator == " " or not self.separator.isascii():
            return None
        bulk = Bulk(self.text, self.separator)
        return bulk if bulk.usable else None


def _lines(text: bytes) -> Iterator[str]:
    return (line.decode().removesuffix("\n") for line in BytesIO(text))


def _agreement(sample: list[str], separator: str) -> tuple[int, int]:
    """How many lines have the commonest number of cells, and that number. One cell a line counts for nothing."""
    bare = _QUOTED.sub("q", "\n".join(sample)).split("\n")
    widths = Counter(len(line.split(None if separator == " " else separator)) for line in bare)
    if widths[1] * 3 > len(bare) * 2 or set(widths) <= {0, 1}:
        return 0, 1
    return max((count, width) for width, count in widths.items() if width > 1)


def _separator(sample: list[str], decimal: str | None) -> str:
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
    """A Chinese keyboard slips between the two commas: a line that is short of one kind may use the other."""
    other = ",，".replace(separator, "")
    either = [line.count(",") + line.count("，") for line in sample]
    wanted = either[0] if len(set(either)) == 1 else _agreement(sample, separator)[1] - 1
    return "\n".join(
        line.replace(other, separator) if '"' not in line and line.count(separator) < wanted else line
        for line in _lines(text)
    ).encode()


def _quoted(lines: Iterable[str], separator: str, quote: str, first: int = 1) -> Rows:
    mark = re.escape(separator)
    padding = re.compile(f"((?:^|{mark}) *{quote}(?:[^{quote}]|{quote}{quote})*+{quote}) +(?={mark}|$)")
    ended = ((padding.sub(r"\1", line) if quote + " " in line else line) + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=separator, quotechar=quote, skipinitialspace=True, strict=True)
    line = first
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + first
    except (csv.Error, ValueError):
        message = Phrase("Line {line} has a quotation mark that is not closed where its cell ends. Close or remove it.")
        raise UserError(tr(message, line=line)) from None


def _words(line: str) -> list[str]:
    return ["".join(parts) for parts in _WORD.findall(line)] if '"' in line or "'" in line else line.split()


def _spaced(lines: Iterable[str], sample: list[str]) -> Rows:
    """Any run of spaces parts two cells, unless the table is ruled in columns whose cells hold spaces or gaps."""
    if len({len(_words(line)) for line in sample}) > 1:
        if len(widths := {len(_GAP.split(line.strip())) for line in sample}) == 1 and widths != {1}:
            return enumerate((_GAP.split(line.strip()) for line in lines), 1)
        for skipped in range(min(4, len(sample) - 2)):
            if spans := _ruled(sample[skipped:]):
                return enumerate((_cut(line, spans) for line in lines), 1)
    return enumerate(map(_words, lines), 1)


def _ruled(sample: list[str]) -> list[int]:
    """Where the columns start, if two or more spaces run down all these lines between them."""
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
