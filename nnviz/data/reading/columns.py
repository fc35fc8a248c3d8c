"""One column's cells as numbers, dates or categories."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.text import Phrase, spellings, tr
from nnviz.data.notes import Note
from nnviz.data.reading import dates, names
from nnviz.data.reading.grid import BREAK, Cells, distinct, excerpt, first
from nnviz.data.reading.numerals import MISSING, NO_NUMBER, Numeral, folded, marks_proved, numeral, plain_numbers
from nnviz.data.table import class_order, number_text

_LARGEST = 1e300
_FEW = 10
_SAMPLE = 200
_CODE = re.compile(r" *(0\d+|\d{16,}) *$")  # digits that a number would lose
_CASELESS = {"y", "n", "t", "f", "m", "no", "ok"}


@dataclass(frozen=True)
class Parsed:
    """A column's values: numbers, or places in `categories`, with NaN for a blank."""

    values: Array
    categories: tuple[str, ...] | None = None
    dated: bool = False
    problem: str | None = None  # stops the reading, unless the column is ignored
    notes: tuple[str, ...] = ()
    unit: str = ""  # written in the cells, as in "3 kg"

    @cached_property
    def present(self) -> Array:
        missing = np.isnan(self.values)
        return self.values[~missing] if missing.any() else self.values

    @cached_property
    def distinct(self) -> Array:
        return np.unique(self.present)

    @cached_property
    def whole(self) -> bool:
        return self.categories is None and bool((self.present == np.round(self.present)).all())

    def as_categories(self, classes: bool) -> "Parsed":
        """Return the values as categories. Classes have a fixed order; others keep the order in which they came."""
        if self.categories is None:
            texts = [number_text(value + 0.0) for value in self.distinct.tolist()]
            codes = np.searchsorted(self.distinct, self.values)
        elif classes:
            texts, codes = list(self.categories), np.nan_to_num(self.values, nan=len(self.categories)).astype(int)
        else:
            return self
        order = {name: place for place, name in enumerate(class_order(texts))}
        return replace(self, values=np.array([*map(order.get, texts), np.nan])[codes], categories=tuple(order))


@dataclass
class ColumnReader:
    """Reads one column. A cell's “code” is its place among the column's different cells."""

    name: str
    cells: Cells
    where: Callable[[int], str]
    mark: str | None  # the table's decimal mark
    mark_chosen: bool = False
    known: tuple[str, ...] = ()  # the categories of training
    notes: list[str] = field(default_factory=list)

    def read(self, kind: str | None, lenient: bool = False) -> Parsed:
        """Read the column. With no `kind`, the cells decide. If `lenient`, a cell that is no number is missing."""
        cells = self.cells
        if isinstance(cells, np.ndarray):
            parsed = self._finite(cells, lenient)
            return parsed.as_categories(False) if kind == "category" else parsed
        may_be_code = kind == "category" or (kind is None and names.says(names.ID, self.name))
        coded = may_be_code and any(map(_CODE.match, first(cells, 1000)))
        values = None if coded or self.known else plain_numbers(cells, self.mark)
        if values is not None and not (kind == "category" and np.isnan(values).any()):
            parsed = self._finite(values, lenient)
            if names.says(names.DATE, self.name) and kind != "category" and 0 < len(parsed.distinct) < 100_000:
                written = [dates.from_number(value) or "" for value in parsed.distinct.tolist()]
                if all(written):
                    return self._dated([*written, ""], np.searchsorted(parsed.distinct, values), kind)
            return parsed.as_categories(False) if kind == "category" else parsed
        if kind == "category" or coded:
            return self._categories()
        return self._dates(kind) or self._numbers(kind, lenient) or self._categories()

    @cached_property
    def _distinct(self) -> tuple[list[str], Array]:
        assert not isinstance(self.cells, np.ndarray)
        return distinct(self.cells)

    @cached_property
    def _folded(self) -> list[str]:
        return _each(folded, self._distinct[0])

    @cached_property
    def _sample(self) -> list[str]:
        codes = self._distinct[1]
        texts = (self._folded[code] for code in codes[:: max(len(codes) // _SAMPLE, 1)])
        return [text for text in texts if text not in NO_NUMBER] or [t for t in self._folded if t not in NO_NUMBER]

    def _at(self, message: Phrase, code: int, **fields: object) -> str:
        """Return a message about the first row that has this one of the different cells."""
        texts, codes = self._distinct
        where = self.where(int(np.argmax(codes == code)))
        fact = tr(message, where=where, value=excerpt(texts[code]), column=self.name, **fields)
        return Note(fact, tr(_REMEDIES[message])) if message in _REMEDIES else fact

    def _finite(self, values: Array, lenient: bool) -> Parsed:
        huge = np.abs(values) > _LARGEST
        if not huge.any():
            return Parsed(values, notes=tuple(self.notes))
        row = int(huge.argmax())
        value = str(values[row]) if isinstance(self.cells, np.ndarray) else excerpt(first(self.cells, row + 1)[row])
        fields = {"where": self.where(row), "value": value, "column": self.name}
        values = np.where(huge, np.nan, values)
        if lenient:
            return Parsed(values, notes=(*self.notes, tr(_DROPPED, count=int(huge.sum()), **fields)))
        return Parsed(values, problem=Note(tr(_INFINITE, **fields), tr(_REMEDIES[_INFINITE])))

    def _dates(self, kind: str | None) -> Parsed | None:
        """Return the column as dates, if most of its cells are."""
        if sum(map(dates.is_date, self._sample)) * 2 <= len(self._sample):
            return None
        present = [code for code, text in enumerate(self._folded) if text not in NO_NUMBER]
        texts = [self._folded[code] for code in present]
        found = [texts] if kind is None and _ISO.fullmatch(BREAK.join(texts) + BREAK) else dates.readings(texts)
        if len(found) == 1:
            written = dict(zip(present, found[0], strict=True))
            return self._dated([written.get(code, "") for code in range(len(self._folded))], self._distinct[1], kind)
        if found:
            unclear = (code for code, one, other in zip(present, *found, strict=True) if one != other)
        else:
            unclear = (code for code in present if not dates.is_date(self._folded[code]))
        problem = self._at(_UNCLEAR_DATE, next(unclear, present[0]))
        return replace(self._categories(), dated=True, problem=problem)

    def _dated(self, written: list[str], codes: Array, kind: str | None) -> Parsed:
        if kind == "number":
            note = tr("The dates in “{column}” are counted in days from 1970-01-01.", column=self.name)
            return Parsed(np.array([dates.days(text) if text else np.nan for text in written])[codes], notes=(note,))
        order = {text: place for place, text in enumerate(sorted(set(written) - {""}))}
        return Parsed(np.array([order.get(text, np.nan) for text in written], float)[codes], tuple(order), dated=True)

    def _numbers(self, kind: str | None, lenient: bool) -> Parsed | None:
        """Return the column as numbers that have units, separators or stray words, unless it holds categories."""
        if kind is None and sum(numeral(text) is not None for text in self._sample) * 2 < len(self._sample):
            return None
        codes = self._distinct[1]
        counts = np.bincount(codes)
        found = {code: numeral(text) for code, text in enumerate(self._folded) if text not in NO_NUMBER}
        numerals = {code: each for code, each in found.items() if each}
        words = [code for code in found if code not in numerals]
        if kind is None and not numerals and set(self._folded) - MISSING:
            return None
        proved = marks_proved(numerals.values())
        mark = self.mark
        if proved and not self.mark_chosen:
            mark = proved.pop() if len(proved) == 1 else None
        read = {code: each.value(mark) for code, each in numerals.items()}
        values = np.array([read.get(code) for code in range(len(counts))], dtype=float)
        problem = None
        if words and lenient:
            self.notes.append(self._at(_DROPPED, words[0], count=int(counts[words].sum())))
        elif words:
            known = values[~np.isnan(values)]
            grades = len(known) <= _FEW and (known == known.round()).all() and counts[words].min() > 1
            codes_with_letters = len(words) > _FEW and len(words) * 10 > len(found)
            if kind is None and (grades or codes_with_letters) and counts[words].sum() * 20 > len(codes):
                self.notes.append(self._at(_MIXED, words[0]))
                return None
            problem = self._at(_STRAY, words[0])
        if unclear := [code for code, value in read.items() if value is None]:
            problem = self._at(_UNCLEAR_MARK, unclear[0])
        if not lenient and (odd := _odd_unit(numerals, values)) is not None:
            problem = problem or self._at(_ODD_UNIT, odd)
        if problem:
            return replace(self._categories(), problem=problem)
        if any(each.unit == "%" for each in numerals.values()):
            self.notes.append(tr("The percentages in “{column}” are read as fractions: 50% is 0.5.", column=self.name))
        unit = next((each.unit for each in numerals.values() if each.unit), "")
        return replace(self._finite(values[codes], lenient), unit=unit)

    def _categories(self) -> Parsed:
        raw, codes = self._distinct
        texts, keys = _each(names.tidy, raw), self._folded
        gaps = MISSING - {folded(name) for name in self.known} - ({"-"} if "+" in keys else set())
        if len(texts) > 10 * _SAMPLE and len(texts) * 2 > len(codes) and not self.known:
            spelt = ["" if key in gaps else text for text, key in zip(texts, keys, strict=True)]  # names, not labels
        else:
            spelt = self._merged(texts, [key in gaps and text != "Na" for text, key in zip(texts, keys, strict=True)])
        order = dict.fromkeys(filter(None, spelt))
        places = dict(zip(order, range(len(order)), strict=True))
        values = np.array([places.get(text, np.nan) for text in spelt], dtype=float)[codes]
        return Parsed(values, tuple(order), notes=tuple(self.notes))

    def _merged(self, texts: list[str], missing: list[bool]) -> list[str]:
        """Return each text in the commonest of its spellings, or in training's."""
        counts = np.bincount(self._distinct[1]).tolist()
        keys = [_label_key(text, self.mark) for text in texts]
        usual = {_label_key(text, "."): name for name in self.known for text in spellings(name)}
        trained = set(usual)
        for code in sorted(
            range(len(texts)), key=lambda k: (-counts[k], texts[k].endswith("."), not texts[k].isascii())
        ):
            bare = keys[code][:1] == BREAK and not _CODE.match(texts[code])
            usual.setdefault(keys[code], keys[code][1:] if bare else texts[code])
        for code, (text, key) in enumerate(zip(texts, keys, strict=True)):
            if usual[key] != text and key[:1] != BREAK and key not in trained and not missing[code]:
                self.notes.append(self._at(_MERGED, code, usual=usual[key]))
                break
        return ["" if gap else usual[key] for key, gap in zip(keys, missing, strict=True)]


def _each(clean: Callable[[str], str], texts: list[str]) -> list[str]:
    """Apply `clean` to many texts in one call."""
    return clean(BREAK.join(texts)).replace(" " + BREAK, BREAK).replace(BREAK + " ", BREAK).split(BREAK)


def _label_key(text: str, mark: str | None) -> str:
    """Return a key that all spellings of one label share. A number's key is BREAK and its plain spelling."""
    key = folded(text)
    number = numeral(key) if len(key) < 16 or not key.isdigit() else None
    value = number.value(mark) if number and not number.unit and key[-1].isdigit() else None
    if value is not None and np.isfinite(value):
        return BREAK + number_text(value + 0.0)
    if len(text) <= 2 and text.isascii() and key not in _CASELESS:
        return text  # Aa and aa are two genotypes, and A and a two letters
    return key[:-1] if len(key) > 1 and key[-1] == "." else key


def _odd_unit(numerals: dict[int, Numeral], values: Array) -> int | None:
    """Return a cell whose unit makes it incomparable with the others."""
    unit = next((each.unit for each in numerals.values() if each.unit), "")
    for code, each in numerals.items():
        if each.unit != unit and (each.unit or (unit == "%" and abs(values[code]) > 1)):
            return code
    return None


_ISO = re.compile(
    r"(?:\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])(?: (?!00:00:00)(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d)?\0)++"
)
_STRAY = Phrase("{where}: “{value}” in column “{column}” is not a number.")
_INFINITE = Phrase("{where}: “{value}” in column “{column}” is infinite or too large.")
_UNCLEAR_MARK = Phrase("{where}: “{value}” in column “{column}” could have a decimal mark or a thousands separator.")
_REMEDIES = {
    _STRAY: Phrase(
        "Correct it, or list the column in “as_number” (such cells become missing), “as_category” or “ignore”."
    ),
    _INFINITE: Phrase("Correct it, or list the column in “as_number” (such cells become missing) or “ignore”."),
    _UNCLEAR_MARK: Phrase("Set “decimal” to point or comma."),
}
_UNCLEAR_DATE = Phrase("{where}: the date “{value}” in column “{column}” is unclear. Write dates as 2024-01-31.")
_ODD_UNIT = Phrase("{where}: “{value}” in column “{column}” has another unit than the cells round it. Use one unit.")
_DROPPED = Phrase("{where}: “{value}” in column “{column}” counts as missing (cells like it: {count}).")
_MIXED = Phrase("{where}: “{value}” is not a number, so column “{column}” is read as categories.")
_MERGED = Phrase("{where}: “{value}” in column “{column}” is read as “{usual}”.")
