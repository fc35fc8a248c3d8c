"""From bytes to text, and from delimited or space-aligned text to rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterable

from nnviz.core import limits
from nnviz.core.errors import UserError
from nnviz.core.text import Phrase, tr
from nnviz.data.reading.grid import Rows

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252"]
_SEPARATORS = "\t;；|,， "  # where two fit equally well, the later is the likelier to be part of a cell
_SAMPLE = 100
_OTHER_FORMAT = re.compile(r'\s*(%PDF|<\?xml|<!doctype|<html|<table|\{\\rtf|\[?\s*\{\s*"|\[\s*\[)', re.I)
_CONTROL = re.compile("[\x01-\x08\x0e-\x19\x1c-\x1f]")
_QUOTED = re.compile(r'"[^"]*"')
_WORD = re.compile(r""""([^"]*)"(?!\S)|'([^']*)'(?!\S)|(\S+)""")


def decode(raw: bytes, title: str, encoding: str | None) -> tuple[str, str]:
    import chardet

    encoding = encoding or chardet.detect(raw, include_encodings=_ENCODINGS, max_bytes=len(raw) or 1)["encoding"]
    try:
        text = raw.decode(encoding) if encoding else ""
    except (LookupError, ValueError):
        message = Phrase("“{title}” is not text in the encoding “{encoding}”. Set “encoding”, or save it as UTF-8.")
        raise UserError(tr(message, title=title, encoding=encoding)) from None
    text = text.replace("\0", "").lstrip("\ufeff").rstrip("\x1a")
    if not encoding or _OTHER_FORMAT.match(text[:200]) or len(_CONTROL.findall(text[:2000])) > 2:
        message = Phrase("“{title}” is not a table that nnviz reads: delimited text, xlsx, xls, ods or ARFF.")
        raise UserError(tr(message, title=title))
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text, encoding.lower()


def split(text: str, separator: str | None, decimal: str | None) -> tuple[Rows, str]:
    lines = text.split("\n", 3 * limits.TABLE_ROWS.most)
    if len(lines) > limits.TABLE_ROWS.most + _SAMPLE and '"' not in text:
        limits.TABLE_ROWS.check(sum(map(bool, lines)) + lines[-1].count("\n") - 1)
    if declared := re.fullmatch(r'"?sep=([^"])"?[,;\t]*', lines[0][:200], re.I):
        separator, lines[0] = separator or declared[1], ""
    sample = [line[:20_000] for line in lines[: 10 * _SAMPLE] if line.strip()][:_SAMPLE]
    sample = [line for line in sample if not line.startswith("#")] or sample
    separator = separator or _separator(sample, decimal)
    if separator == " ":
        return _spaced(lines, sample), separator
    if separator in ",，" and "，" in text and "," in text:
        lines = _with_either_comma(lines, separator, _agreement(sample, separator)[1])
    single = re.compile(f"(^|{re.escape(separator)}) *'[^']*' *($|{re.escape(separator)})")
    quote = "'" if sum(bool(single.search(line)) for line in sample) * 2 > len(sample) and '"' not in text else '"'
    if quote in text:
        return _quoted(lines, separator, quote), separator
    limits.TABLE_COLUMNS.check(
        max((line.rstrip(separator).count(separator) + 1 for line in lines[:_SAMPLE]), default=0)
    )
    return enumerate((line.split(separator) for line in lines), 1), separator


def _agreement(sample: list[str], separator: str) -> tuple[int, int]:
    """How many lines have the commonest number of cells, and that number. One cell a line counts for nothing."""
    bare = _QUOTED.sub("q", "\n".join(sample)).split("\n")
    widths = Counter(len(line.split(None if separator == " " else separator)) for line in bare)
    if widths[1] * 3 > len(bare) * 2 or set(widths) <= {0, 1}:
        return 0, 1
    return max((count, width) for width, count in widths.items() if width > 1)


def _separator(sample: list[str], decimal: str | None) -> str:
    if all(re.fullmatch(r"\s*-?\d+(,\d+)?\s*", line) for line in sample[1:]) and sample[1:]:
        one_name = re.fullmatch(r"[^\W\d][^,]*", sample[0])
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
    return max(fits, key=fits.__getitem__) if any(fits.values()) else ","


def _with_either_comma(lines: list[str], separator: str, width: int) -> list[str]:
    """A Chinese keyboard slips between the two commas."""
    other = ",，".replace(separator, "")
    both = max(
        width,
        Counter(line.count(",") + line.count("，") + 1 for line in lines[:_SAMPLE] if line).most_common(1)[0][0]
        if any(lines[:_SAMPLE])
        else 0,
    )
    first = next(line for line in lines if line.strip())
    width = both if first.count(",") + first.count("，") + 1 == both else width
    return [
        line.replace(other, separator) if '"' not in line and line.count(separator) + 1 < width else line
        for line in lines
    ]


def _quoted(lines: Iterable[str], separator: str, quote: str) -> Rows:
    padding = re.compile(f"(?<=[^{quote}{re.escape(separator)}]){quote} +(?={re.escape(separator)}|$)")
    ended = ((padding.sub(quote, line) if quote + " " in line else line) + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=separator, quotechar=quote, skipinitialspace=True, strict=True)
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except (csv.Error, ValueError):
        message = Phrase("Line {line} has a quotation mark that is not closed where its cell ends. Close or remove it.")
        raise UserError(tr(message, line=line)) from None


def _words(line: str) -> list[str]:
    return ["".join(parts) for parts in _WORD.findall(line)] if '"' in line or "'" in line else line.split()


def _spaced(lines: list[str], sample: list[str]) -> Rows:
    """Any run of spaces parts two cells, unless the table is ruled in columns whose cells hold spaces or gaps."""
    if len({len(_words(line)) for line in sample}) > 1:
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
        return re.split(r"\s{2,}", line.strip())  # a line that strays from the ruling
    return [line[start:end].strip() for start, end in zip(starts, [*starts[1:], None], strict=True)]
