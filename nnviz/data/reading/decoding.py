"""Turns a file's bytes into text."""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable
from pathlib import Path

from nnviz.core.errors import UserError
from nnviz.core.files import opening
from nnviz.core.limits import Limit
from nnviz.core.text import Phrase, tr
from nnviz.data.notes import Note

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252"]
_START, _SAMPLE = 2000, 200_000  # bytes
_NOT_ASCII = re.compile(rb"[A-Za-z]{0,12}+(?:[\x80-\xff][0-9@-~]?[A-Za-z]*+)++")  # GB18030 has ASCII second bytes
_UTF8_OR_GBK = re.compile(rb"(?:[\xc2-\xd7][\xa1-\xbf] ?){1,3}")  # a few letters in one, common characters in the other
_OTHER_FORMAT = re.compile(rb'\s*(%PDF|<\?xml|<!doctype|<html|<table|\{\\rtf|\[?\s*\{\s*"|\[\s*\[|\[[-\d .]+,)', re.I)
_CONTROL = re.compile(b"[\x01-\x08\x0e-\x19\x1c-\x1f]")


def file_bytes(path: Path, limit: Limit) -> bytes:
    """Return a file's bytes, unless there are too many."""
    with opening(path), path.open("rb") as file:
        limit.check(path.stat().st_size)
        raw = file.read(limit.most + 1)  # a pipe has no size
    limit.check(len(raw))
    return raw


def _sample(raw: bytes) -> bytes:
    """Return the different words that are not ASCII. A table's numbers and repeats would drown them."""
    if b"\0" in raw[:_START] or raw.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        return raw  # UTF-16 has no ASCII words
    if raw.isascii() or not (first := re.search(rb"[\x80-\xff]", raw)):
        return b""
    start = raw.rfind(b"\n", 0, first.start()) + 1
    end = raw.find(b"\n", first.start() + _SAMPLE)
    return b" ".join(dict.fromkeys(_NOT_ASCII.findall(raw, start, len(raw) if end < 0 else end)))


def _candidates(sample: bytes, known: Iterable[str]) -> list[str]:
    """Return the encodings to choose from: GBK alone, if in it every word of the sample is a known one."""
    words = set(_NOT_ASCII.findall(" ".join(known).encode("gb18030", "ignore")))
    if sample and words and words.issuperset(sample.split(b" ")):
        return ["gb18030"]
    return _ENCODINGS


def _guess(sample: bytes, known: Iterable[str]) -> str | None:
    if not sample:
        return "utf-8"
    import chardet

    candidates = _candidates(sample, known)
    return chardet.detect(sample, include_encodings=candidates, no_match_encoding=candidates[-1])["encoding"]


def to_utf8(raw: bytes, title: str, chosen: str | None, known: Iterable[str] = ()) -> tuple[bytes, str]:
    """Return the text as UTF-8 with plain line ends, and its encoding. `known` words are those of training."""
    encoding = chosen or _guess(_sample(raw), known)
    try:
        text = raw if not encoding or (encoding == "utf-8" and raw.isascii()) else raw.decode(encoding).encode()
    except (LookupError, ValueError):
        fact = tr("“{title}” is not text in the encoding “{encoding}”.", title=title, encoding=encoding)
        raise UserError(Note(fact, tr("Set “encoding”, or save it as UTF-8."))) from None
    text = text.replace(b"\0", b"").removeprefix(BOM_UTF8).rstrip(b"\x1a")
    if not encoding or _OTHER_FORMAT.match(text[:200]) or len(_CONTROL.findall(text[:_START])) > 2:
        message = Phrase("“{title}” is not a table that nnviz reads: text, a workbook, or MATLAB or NumPy arrays.")
        raise UserError(tr(message, title=title))
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return text, encoding.lower()


def encoding_notes(raw: bytes, encoding: str) -> list[str]:
    """Return a note that names a guessed encoding, where the guess may well be wrong."""
    sample, remedy = _sample(raw), tr("If it is Chinese, set “encoding” to gbk.")
    if sample and encoding == "windows-1252":
        return [Note(tr("The text was read as Western (Windows-1252)."), remedy)]
    if encoding == "gb18030" and re.search("[\ue000-\uf8ff]", sample.decode(encoding, "ignore")):  # not characters
        fact = tr("The text was read as GBK, but some of it is not GBK.")
        return [Note(fact, tr("If it is traditional Chinese, set “encoding” to big5."))]
    if encoding == "utf-8" and _UTF8_OR_GBK.fullmatch(sample) and sample.decode().replace(" ", "").isalpha():
        message = Phrase("The text was read as UTF-8, so it has “{letters}”. In GBK, that would be “{chinese}”.")
        return [Note(tr(message, letters=sample.decode(), chinese=sample.decode("gb18030")), remedy)]
    return []
