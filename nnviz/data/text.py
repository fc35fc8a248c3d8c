"""Running text, English or Chinese, as a table with a row for each word."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.errors import UserError
from nnviz.core.settings import Settings
from nnviz.core.text import Phrase, tr
from nnviz.data.encoding import Encoder, fit_scaling
from nnviz.data.notes import Note
from nnviz.data.preparation import Prepared
from nnviz.data.reading import READING
from nnviz.data.reading.decoding import file_bytes, to_utf8
from nnviz.data.splitting import Split, later
from nnviz.data.table import SENTENCE, WORD, Column, Table, coded

TEXT_BYTES = limits.Limit(20_000_000, Phrase("bytes in a text"))
TEXT_WORDS = limits.Limit(limits.TABLE_ROWS.most, Phrase("words"))

_HAN = "\u3400-\u9fff\U00020000-\U0003134f"
_HAN_RUN = re.compile(f"([{_HAN}]+)")
_HAN_GAP = re.compile(rf"[{_HAN}][\u3040-\u30ff]*[ \t]+(?=[{_HAN}\u3040-\u30ff])")  # kana too
_LONGEST_MEAN_WORD = 4.5  # characters; the clauses of Chinese prose are longer
_TAG = re.compile(r"(?<=\S)/[a-z]{1,5}(?!\S)")  # a part of speech, as in 北京/ns
_STOP = re.compile(r"[!?。।॥؟۔።։]|\.(?!\d)|\n\s*\n")
_ANALOGY = re.compile(r"\s*([^\s+−-]+)\s*[-−]\s*([^\s+−-]+)\s*\+\s*([^\s+−-]+)\s*")
_BETWEEN_QUERIES = re.compile(r"(?:[\s;，；、]|,(?!\d))+")


@cache
def _word_pattern() -> re.Pattern[str]:
    """Return the pattern of a word. Python's \\w lacks the vowel signs and accents that many scripts need."""
    marks = "".join(char for char in map(chr, range(0x300, 0x10000)) if unicodedata.category(char)[0] == "M")
    letters = rf"[^\W_]+(?:[{marks}]+[^\W_]*)*"
    return re.compile(rf"{letters}(?:(?:['_·\u200c\u200d]|(?<=\d)[.,](?=\d)){letters})*")


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower().replace("’", "'")


def _is_spaced(text: str) -> bool:
    """Return whether spaces already part the text's Chinese words."""
    runs = _HAN_RUN.findall(text)
    return sum(map(len, runs)) <= _LONGEST_MEAN_WORD * len(runs) and len(_HAN_GAP.findall(text)) * 3 >= len(runs)


def _segmented(text: str) -> Iterator[str]:
    """Yield the words of a text whose Chinese has no spaces."""
    try:
        import rjieba
    except ModuleNotFoundError:  # it has no wheel for Windows on Arm
        raise UserError(tr("This computer cannot cut Chinese text into words. Put spaces between the words.")) from None

    for place, part in enumerate(_HAN_RUN.split(text)):
        yield from rjieba.cut(part) if place % 2 else _word_pattern().findall(part)


def sentences(text: str) -> Iterator[Iterable[str]]:
    """Return each sentence's words. A line's end closes one only in a text with next to no full stops."""
    text = _plain(text)
    if len(_TAG.findall(text[:2000])) * 2 > len(text[:2000].split()):
        text = _TAG.sub("", text)
    spaced = _is_spaced(text)
    if len(_STOP.findall(text)) * 10 < text.count("\n"):
        text = text.replace("\n", "。")
    elif not spaced:
        text = re.sub(rf"(?<=[{_HAN}])\n(?=[{_HAN}])", "", text)
    return map(_word_pattern().findall if spaced else _segmented, _STOP.split(text))


def text_table(text: Iterable[Iterable[str]], title: str = "") -> Table:
    places: dict[str, int] = {}
    codes: list[int] = []
    lengths = []
    for sentence in text:
        start = len(codes)
        codes += (places.setdefault(word, len(places)) for word in sentence)
        TEXT_WORDS.check(len(codes))
        if len(codes) > start:
            lengths.append(len(codes) - start)
    cells = np.column_stack([codes, np.repeat(np.arange(len(lengths)) + 1, lengths)]).astype(np.float32)
    return Table(title, (Column(WORD, categories=tuple(places)), Column(SENTENCE)), cells, whole=True)


def decoded(path: Path, encoding: str | None, known: Iterable[str] = ()) -> str:
    raw = file_bytes(path, TEXT_BYTES)
    try:
        return to_utf8(raw, path.name, encoding, known)[0].decode()
    except UserError:
        fact = tr("“{title}” cannot be read as plain text. Save it as UTF-8 text.", title=path.name)
        raise UserError(Note(fact, tr("Or set “encoding”."))) from None


def check_text_options(options: Settings) -> None:
    """Refuse the options that only a table has."""
    for key in ("targets", "columns", *(setting.key for setting in READING)):
        if key in options and not (key == "encoding" and "file" in options):
            raise UserError(tr("“{key}” does not apply to a text.", key=key))


def read_text(path: Path, options: Settings) -> Table:
    check_text_options(options)
    return text_table(sentences(decoded(path, options.get("encoding"))), path.name)


def is_typed_text(inputs: Any) -> bool:
    """Return whether `inputs` is a text, or a list of sentences."""
    return isinstance(inputs, str) or (isinstance(inputs, list) and all(isinstance(each, str) for each in inputs))


def typed_text(options: Settings) -> Table:
    """Return the text that is typed as `inputs`. A list is of sentences, or else of the words of one."""
    check_text_options(options)
    parts = [options["inputs"]] if isinstance(options["inputs"], str) else options["inputs"]
    found = [sentence for part in parts for sentence in map(list, sentences(part)) if sentence]
    if all(len(sentence) == 1 for sentence in found):
        found = [[word for (word,) in found]]
    return text_table(found, Phrase("Typed data"))


def prepare_text(table: Table, options: Settings) -> Prepared:
    """Prepare a text. Nothing is scaled or shuffled, and what is held out is its end."""
    if table.is_lines:
        raise UserError(tr("“{title}” was read by characters, and this network reads words.", title=table.title))
    if not table.is_text:
        raise UserError(tr("This network learns from running text. Give it a text file, not a table."))
    if not len(table):
        raise UserError(tr("“{title}” has no words in it.", title=table.title))
    if not (np.abs(table.cells) < 2**31).all():  # a blank fails too
        raise UserError(tr("Each row needs a word and the number of its sentence."))
    fraction = options.get("test_fraction", "auto")
    held = later(len(table), 0 if fraction == "auto" else fraction)
    count, codes = len(table), table.cells.astype(int)
    rows = Rows(codes, codes, np.empty((count, 0)), np.full(count, -1), np.arange(count) + 1)
    encoder = Encoder(table.columns, np.zeros(2), one_hot=False)
    data = Dataset(
        name=options.get("name", ""),
        task="unlabelled",
        train=rows.take(slice(count - len(held))),
        test=rows.take(held),
        features=encoder.features,
        outputs=(),
        classes=(),
        scaling=fit_scaling(codes, "none"),
        target_scaling=fit_scaling(rows.targets, "none"),
        shuffle=False,
        words=table.columns[0].categories or (),
    )
    return Prepared(table, data, encoder, "none", False, Split(held), table.notes)


def queries(asked: Any, words: Sequence[str], encoding: str | None = None) -> tuple[Table, Array]:
    """Read queries from a file's lines or a list: words to look up, or an analogy such as “king - man + woman”.

    Each row of the array holds the places in `words` of a, b and c in a − b + c; a word alone is a − a + a.
    """
    if isinstance(asked, PathLike) or (isinstance(asked, str) and (Path(asked).suffix or Path(asked).is_file())):
        asked = decoded(Path(asked), encoding, words).splitlines()
    known = set(words)
    found: list[tuple[str, ...]] = []
    for line in (_plain(str(line)).strip() for line in np.ravel(np.array(asked, dtype=object))):
        if analogy := _ANALOGY.fullmatch(line):
            found.append(analogy.groups())
            continue
        for query in filter(None, _BETWEEN_QUERIES.split(line)):
            inside = _word_pattern().findall(query)  # without the punctuation round it
            found.append((inside[0] if len(inside) == 1 and query not in known else query,) * 3)
    if not found:
        raise UserError(tr("There are no words to look up."))
    table = text_table([[a if a == b == c else f"{a} − {b} + {c}" for a, b, c in found]])
    codes = np.nan_to_num(coded([word for query in found for word in query], words), nan=-1)
    return Table("", table.columns[:1], table.cells[:, :1]), codes.astype(int).reshape(-1, 3)
