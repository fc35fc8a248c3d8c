"""Dates in their many spellings."""

import re
from collections.abc import Sequence
from datetime import date, timedelta

import numpy as np

from nnviz.core.arrays import Array
from nnviz.data.reading.numerals import folded

_MONTHS = "january february march april may june july august september october november december"
_MONTH = {name[:length]: number for number, name in enumerate(_MONTHS.split(), 1) for length in (3, 4, 9)}
_DATE = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?(?:[-/.年] ?| )"
    r"(\d{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?(?:[-/.,月] ?| )(\d{1,4})[日号]?"
    r"(?:(?:t|,? )(\d{1,2}):(\d\d)(?::(\d\d)(?:\.\d+)?)? ?([ap]m)? ?(?:z|utc|[+-]\d\d:?\d\d)?)?"
)
_WEEKDAY = re.compile(r" ?\(?(星期|周)[一二三四五六日天]\)?")
_CHINESE_TIME = re.compile(r" ?([上下]午)? ?(\d\d?)[:时点](?:(\d\d?)[:分]?)?(?:(\d\d?)秒?)?$")
_CLOCK = re.compile(r"([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")
_VERSION = re.compile(r"(\d\.\d+|\d\d?\.\d)\.\d\d")  # a date with dots and a short year is padded: 01.02.10
_ISO = re.compile(r"\d{4}-\d\d(-\d\d( [\d:]+)?)?")
_YEAR, _NAME = r"(?P<year>(?:1[6-9]|2[01])\d\d)", rf"(?P<part>{'|'.join(_MONTH)})\.?"
# Each spelling of a part of a year, and how many such parts a year has.
_PERIODS = [
    (re.compile(spelling), count)
    for spelling, count in (
        (rf"{_YEAR} ?[-/.年m] ?(?P<part>\d\d?|[一二三四五六七八九十]+)(?: ?月份?)?", 12),
        (rf"(?P<part>\d\d?)[-/.]{_YEAR}", 12),
        (rf"{_NAME}[-/,]? ?'?(?P<year>\d\d|\d{{4}})", 12),
        (rf"(?P<year>\d\d|\d{{4}})[-/ ]?{_NAME}", 12),
        (r"(?P<year>\d\d)年(?P<part>\d\d?)月份?", 12),
        (rf"(?:fy ?)?{_YEAR}[-/.年 ]?q(?P<part>\d)", 4),
        (r"q(?P<part>\d)[-/ ]?'?(?P<year>\d\d|\d{4})", 4),
        (r"(?P<part>\d)q ?(?P<year>\d\d|\d{4})", 4),
        (rf"{_YEAR} ?年? ?第?(?P<part>[1-4一二三四])季度?", 4),
        (rf"{_YEAR}[-/年 ]?[w第](?P<part>\d\d?)周?", 53),
        (rf"{_YEAR} ?年度?(?P<part>)", 1),
    )
]
_DAYS = (  # with no year
    re.compile(rf"(?P<day>\d\d?)[- ]{_NAME}"),
    re.compile(rf"{_NAME}[- ](?P<day>\d\d?)"),
    re.compile(r"(?P<part>\d\d?)月(?P<day>\d\d?)[日号]"),
)
_PART = re.compile(r"[qwm第]?(\d{1,4}|[一二三四五六七八九十]+|[a-z]{3,9})\.? ?(?:年|月份?|季度?|周|日)?")
_CHINESE = {name: number for number, name in enumerate([*"一二三四五六七八九十", "十一", "十二"], 1)}
_EPOCH = date(1970, 1, 1)
_SPREADSHEET_EPOCH = date(1899, 12, 30)


def iso(text: str, day_first: bool) -> str | None:
    """Return a folded text as 2024-01-31, with the time of day unless that is midnight."""
    if not text.isascii():
        text = _CHINESE_TIME.sub(_western_time, _WEEKDAY.sub("", text))
    found = _DATE.fullmatch(text)
    if not found or _VERSION.fullmatch(text):
        return None
    first, second, third, hour, minute, seconds, half = found.groups()
    if first.isdecimal() and len(first) == 4:
        year, month, day = first, second, third
    elif first.isalpha() or not (day_first or second.isalpha() or "." in text[:3]):
        month, day, year = first, second, third
    else:
        day, month, year = first, second, third
    try:
        written = date(_full_year(year), _MONTH.get(month) or int(month), int(day)).isoformat()
    except (KeyError, ValueError):
        return None
    if (int(hour or 0), int(minute or 0), int(seconds or 0)) > (24, 0, 0) or max(minute or "", seconds or "") > "59":
        return None
    hours = int(hour or 0)
    if half:
        hours = hours % 12 + (12 if half == "pm" else 0)
    clock = f" {hours:02}:{minute or '00'}:{seconds or '00'}"
    return written + clock.removesuffix(" 00:00:00")


def _western_time(found: re.Match[str]) -> str:
    half, hour, minute, second = found.groups("")
    return f" {hour}:{minute:0>2}:{second:0>2}" + {"上午": "am", "下午": "pm", "": ""}[half]


def is_date(text: str) -> bool:
    return bool(iso(text, True) or iso(text, False))


def readings(texts: list[str]) -> list[list[str]]:
    """Return each different way in which all these texts are dates: two, where day and month cannot be told apart."""
    found: list[list[str]] = []
    for day_first in (True, False):
        dates = [iso(text, day_first) or "" for text in texts]
        if all(dates) and dates not in found:
            found.append(dates)
    return found


def iso_seconds(texts: Sequence[str]) -> Array | None:
    """Return the seconds since 1970, if all the texts are written as `iso` writes them."""
    try:
        return np.array(texts, "datetime64[s]").astype(float) if all(map(_ISO.fullmatch, texts)) else None
    except ValueError:
        return None


def part_number(text: str) -> int | None:
    """Return the number of a year, quarter, month or day that stands alone, such as “q3”, “dec” or “十二月”."""
    if not (found := _PART.fullmatch(text)):
        return None
    return int(found[1]) if found[1].isdecimal() else _MONTH.get(found[1]) or _CHINESE.get(found[1])


def period(text: str) -> float | None:
    """Return the start, in years, of a folded text such as “dec 2019”, “2019q4” or “2019年12月”."""
    for spelling, count in _PERIODS:
        if (found := spelling.fullmatch(text)) and 1 <= (part := part_number(found["part"] or "1") or 0) <= count:
            return _full_year(found["year"]) + (part - 1) / count
    return None


def share_of_year(text: str) -> float | None:
    """Return how far into its year a day lies that is written with no year, as “21-jan” or “1月21日”."""
    for spelling in _DAYS:
        if (found := spelling.fullmatch(text)) and 1 <= int(found["day"]) <= 31:
            return ((part_number(found["part"]) or 0) - 1 + (int(found["day"]) - 1) / 31) / 12
    return None


def share_of_day(text: str) -> float | None:
    """Return how far into its day a time such as “8:30” lies."""
    if not (found := _CLOCK.fullmatch(text)):
        return None
    hours, minutes, seconds = map(float, found.groups("0"))
    return (hours * 3600 + minutes * 60 + seconds) / 86_400


def are_periods(texts: Sequence[str]) -> bool:
    """Return whether nearly all the texts are months, quarters or weeks with their year, or days with none."""
    sample = [folded(text) for text in texts[:: len(texts) // 50 + 1]]
    return sum(period(text) is not None or share_of_year(text) is not None for text in sample) > 0.8 * len(sample)


def _full_year(year: str) -> int:
    return {4: 0, 2: 2000 if year < "69" else 1900}[len(year)] + int(year)


def from_number(value: float) -> str | None:
    """Return the date that 20240131, or a spreadsheet's count of days, stands for."""
    if 10_000 <= value < 80_000:
        return (_SPREADSHEET_EPOCH + timedelta(int(value))).isoformat()
    digits = f"{value:.0f}"
    return iso(f"{digits[:4]}-{digits[4:6]}-{digits[6:]}", True) if len(digits) == 8 else None


def days(written: str) -> float:
    """Return the days since 1970 of a date as `iso` writes it."""
    day, _, clock = written.partition(" ")
    hours, minutes, seconds = map(int, (clock or "0:0:0").split(":"))
    return (date.fromisoformat(day) - _EPOCH).days + (hours * 3600 + minutes * 60 + seconds) / 86_400
