"""Units of measurement, in cells and in headers. New rows must keep to those of training."""

import re
from dataclasses import replace

import numpy as np

from nnviz.core.errors import UserError
from nnviz.core.text import Phrase, tr
from nnviz.data.reading.grid import CellGrid
from nnviz.data.reading.numerals import MISSING, UNITS, folded
from nnviz.data.table import Table

_SYNONYMS = {
    **dict.fromkeys(("千克", "公斤"), "kg"),
    **dict.fromkeys(("元", "cny", "rmb"), "¥"),
    **dict.fromkeys(("千米", "公里"), "km"),
    **dict.fromkeys(("平米", "平方米"), "m2"),
    **{"毫米": "mm", "毫升": "ml", "小时": "h", "分钟": "min", "秒": "s"},
    **{"克": "g", "厘米": "cm", "米": "m", "lbs": "lb", "usd": "$", "eur": "€", "gbp": "£"},
}
_SHARES = ("%", "‰")  # these are read as fractions
_IN_HEADER = re.compile(rf"(.+?) ?[(\[] ?(.+?) ?[)\]]|(.+?)(?: in | ?[_/ ] ?)({UNITS})")
_LARGEST_FRACTION = 2  # a column whose median is larger does not hold fractions


def _usual(unit: str) -> str:
    return _SYNONYMS.get(unit, unit)


def split_header(name: str) -> tuple[str, str]:
    """Return the quantity and the unit of a header such as “weight (kg)”. The unit may be empty."""
    text = folded(name[:200])
    found = _IN_HEADER.fullmatch(text)
    return (found[1] or found[3], _usual(found[2] or found[4])) if found else (text, "")


def is_unit(text: str) -> bool:
    return bool(re.fullmatch(UNITS, text))


def with_unit_row(table: Table, grid: CellGrid) -> Table:
    """Return the table with the units that stand in a row under its header. They do not change the numbers."""
    texts = {(grid.names or [])[place]: folded(text).strip("()[] ") for place, text in grid.units.items()}
    found = {name: text for name, text in texts.items() if text not in MISSING and text not in _SHARES}
    columns = (replace(c, unit=c.unit or found[c.name]) if c.name in found else c for c in table.columns)
    return replace(table, columns=tuple(columns)) if found else table


def other_unit(column: str, unit: str, trained: str) -> UserError:
    message = Phrase("Column “{column}” is in {unit}, but in training it was in {trained}. Convert it to {trained}.")
    return UserError(tr(message, column=column, unit=unit, trained=trained))


def check_units(table: Table, like: Table) -> list[str]:
    """Refuse a column whose unit is unlike training's. Return notes on those where only one side names a unit."""
    notes = []
    trained_places = {column.name: place for place, column in enumerate(like.columns)}
    for place, column in enumerate(table.columns):
        if column.role == "ignored" or column.categories is not None:
            continue
        known = trained_places[column.name] if column.name in trained_places else like.place(column.name)
        if known is None or _usual(column.unit) == _usual(like.columns[known].unit):
            continue
        name, unit, in_cells = column.name, _usual(column.unit), _usual(like.columns[known].unit)
        in_header = split_header(name)[1]
        trained = in_cells or (in_header if is_unit(in_header) else "")
        new, old = (np.abs(cells[~np.isnan(cells)]) for cells in (table.cells[:, place], like.cells[:, known]))
        if not len(new) or not len(old):
            continue
        if unit and trained and unit != trained:
            raise other_unit(name, column.unit, like.columns[known].unit or trained)
        if in_cells in _SHARES and not (table.written and any(cell.endswith("%") for cell in table.written[place])):
            if new.max() > max(old.max(), 1):
                raise UserError(tr(_SIGN_MISSING, column=name, unit=in_cells, value=f"{new.max():g}"))
            notes.append(tr(_AS_FRACTIONS, column=name, unit=in_cells))
        elif unit in _SHARES:
            if trained or np.median(old) > _LARGEST_FRACTION:
                raise UserError(tr(_UNIT_ADDED, column=name, unit=unit))
        elif unit and not trained:
            if not old.min() / 2 <= np.median(new) <= old.max() * 2:
                raise UserError(tr(_UNIT_ADDED, column=name, unit=column.unit))
            notes.append(tr(_UNIT_ASSUMED, column=name, unit=column.unit))
    return notes


_SIGN_MISSING = Phrase("In training, column “{column}” was in {unit}, but here it has {value}. Write {value}{unit}.")
_AS_FRACTIONS = Phrase("In training, column “{column}” was in {unit}. Here it is read as fractions: 0.5 is a half.")
_UNIT_ADDED = Phrase(
    "Column “{column}” is in {unit}, but in training it held plain numbers. Write it as it was written in training."
)
_UNIT_ASSUMED = Phrase("Column “{column}” is in {unit}. Training named no unit, so it is taken to be the same.")
