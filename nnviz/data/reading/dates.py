"""Dates in their many spellings."""

import re
from datetime import date, timedelta

_MONTHS = "january february march april may june july august september october november december"
_MONTH = {name[:length]: number for number, name in enumerate(_MONTHS.split(), 1) for length in (3, 4, 9)}
_DATE = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?(?:[-/.年] ?| )"
    r"(\d{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?(?:[-/.,月] ?| )(\d{1,4})[日号]?"
    r"(?:(?:t|,? )(\d{1,2}):(\d\d)(?::(\d\d)(?:\.\d+)?)? ?([ap]m)? ?(?:z|utc|[+-]\d\d:?\d\d)?)?"
)
EPOCH = date(1970, 1, 1)
_SPREADSHEET_EPOCH = date(1899, 12, 30)


def iso(text: str, day_first: bool) -> str | None:
    """A folded text as 2024-01-31, with the time of day unless that is midnight."""
    found = _DATE.fullmatch(text)
    if not found:
        return None
    first, second, third, hour, minute, seconds, half = found.groups()
    if first.isdecimal() and len(first) == 4:
        year, month, day = first, second, third
    elif first.isalpha() or not (day_first or second.isalpha() or "." in text[:3]):
        month, day, year = first, second, third
    else:
        day, month, year = first, second, third
    try:
        century = {4: 0, 2: 2000 if year < "69" else 1900}[len(year)]
        written = date(century + int(year), _MONTH.get(month) or int(month), int(day)).isoformat()
    except (KeyError, ValueError):
        return None
    hours = int(hour or 0) % 12 + 12 * (half == "pm") if half else int(hour or 0)
    clock = f" {hours:02}:{minute or '00'}:{seconds or '00'}"
    return written + clock.removesuffix(" 00:00:00")


def is_date(text: str) -> bool:
    return bool(iso(text, True) or iso(text, False))


def readings(texts: list[str]) -> list[list[str]]:
    """Each different way in which all these texts are dates: two, where day and month cannot be told apart."""
    found: list[list[str]] = []
    for day_first in (True, False):
        dates = [iso(text, day_first) or "" for text in texts]
        if all(dates) and dates not in found:
            found.append(dates)
    return found


def from_number(value: float) -> str | None:
    """20240131, or a spreadsheet's count of days."""
    if 10_000 <= value < 80_000:
        return (_SPREADSHEET_EPOCH + timedelta(int(value))).isoformat()
    digits = f"{value:.0f}"
    return iso(f"{digits[:4]}-{digits[4:6]}-{digits[6:]}", True) if len(digits) == 8 else None


def days(written: str) -> float:
    """Days since 1970, of a date as `iso` writes it."""
    day, _, clock = written.partition(" ")
    hours, minutes, seconds = map(int, (clock or "0:0:0").split(":"))
    return (date.fromisoformat(day) - EPOCH).days + (hours * 3600 + minutes * 60 + seconds) / 86_400
