"""The order in which categories are numbered, where one input stands for them all."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from nnviz.core.errors import UserError
from nnviz.core.settings import Text
from nnviz.core.text import Phrase, shown, spellings, tr
from nnviz.data.notes import Note
from nnviz.data.reading.dates import part_number
from nnviz.data.reading.numerals import folded
from nnviz.data.table import Column, Table, number_text

# Each scale runs from least to most. Words joined by a stroke have one rank.
_SCALES = (
    "none/no, very low/vlow/lowest, low/lo, lower/medium low, medium/med/mid/middle/moderate/normal/average, "
    "higher/upper/medium high, high/hi, very high/vhigh/highest, extreme/critical",
    "tiny/very small, small/little, medium/med/middle/normal, large/big, very large/extra large/huge",
    "xxs, xs, s, m, l, xl, xxl/2xl, xxxl/3xl",
    "terrible/very bad/very poor/worst, bad/poor/unacc/fail, below average, fair/ok/okay/acc/pass, "
    "average/medium/normal/neutral, above average, good, very good/vgood/great, excellent/premium, best/ideal",
    "strongly disagree, disagree, somewhat disagree, neutral/undecided, somewhat agree, agree, strongly agree",
    "very dissatisfied/very unsatisfied, dissatisfied/unsatisfied, neutral, satisfied, very satisfied",
    "never, rarely/seldom, occasionally, sometimes, often/frequently, usually, always",
    "none/no, weak/mild/light/slight/minor, moderate/medium/normal, strong/severe/heavy/major, critical/extreme",
    "freezing, cold, cool, mild/normal, warm, hot",
    "very short, short, medium/average, long/tall, very long",
    "slow/easy, medium/normal/moderate, fast/hard/difficult",
    "infant/baby, child, teen/teenager, young/youth, adult, middle aged/middle/middle age, old/senior/elderly",
    "beginner/novice/junior, intermediate/mid/middle, advanced/senior, expert",
    "none, primary/elementary, middle school, secondary/high school, college/associate, "
    "bachelor/bachelors/bachelor's/undergraduate, master/masters/master's, phd/doctorate/doctor",
    "freshman, sophomore, junior, senior",
    "i, ii, iii, iv, v, vi, vii, viii, ix, x",
    "negative, neutral, positive",
    "first/1st, second/2nd, third/3rd, fourth/4th, fifth/5th",
    "bronze, silver, gold, platinum, diamond",
    "monday/mon, tuesday/tue, wednesday/wed, thursday/thu, friday/fri, saturday/sat, sunday/sun",
    "spring/春/春季, summer/夏/夏季, autumn/fall/秋/秋季, winter/冬/冬季",
    "no/false/否/无/没有, yes/true/是/有",
    "无, 极低/很低/非常低, 低/矮, 较低/偏低/中低, 中/中等/一般/正常/适中, 较高/偏高/中高, 高, 很高/非常高, 极高",
    "无, 很小/很少/很短, 小/少/短/小型, 较小/较少/较短, 中/中等/一般/适中/中型, 较大/较多/较长, 大/多/长/大型, "
    "很大/很多/很长/特大",
    "很差/极差/非常差, 差/坏/不及格/不合格, 较差, 及格/合格, 中/中等/一般, 较好, 良/良好/好, 很好, 优/优秀/非常好",
    "非常不满意/很不满意/非常不同意, 不满意/不同意, 不太满意/不太同意, 一般/中立, 比较满意/比较同意, 满意/同意, "
    "很满意, 非常满意/非常同意",
    "从不, 很少, 偶尔, 有时, 经常, 总是",
    "无/正常, 弱/轻/轻度/轻微/慢/易/简单, 中/中度/中等/一般, 强/重/重度/快/难/困难, 严重",
    "寒冷/冷, 凉/凉爽, 适中/温和, 温/暖/温暖, 热/炎热",
    "儿童, 少年, 青年, 中年, 老年",
    "初级/低级, 中级, 高级",
    "小学, 初中, 高中/中专, 大专/专科, 本科/大学/学士, 硕士/研究生, 博士",
    "初一, 初二, 初三, 高一, 高二, 高三, 大一, 大二, 大三, 大四, 研一, 研二, 研三",
    "周一/星期一, 周二/星期二, 周三/星期三, 周四/星期四, 周五/星期五, 周六/星期六, 周日/星期日/星期天",
    "甲, 乙, 丙, 丁",
    "a, b, c, d, e, f, g",
)
_RANKS = [{word: rank for rank, words in enumerate(s.split(", ")) for word in words.split("/")} for s in _SCALES]
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?|[一二三四五六七八九十]+(?=[级等类期档线]|年级)")
_MULTIPLE = re.compile(r"(?:[-~至到]\d{1,3}(?:\.\d+)?)?(k(?![a-z])|千(?![克米])|万|亿)")  # as in 5k, or 1-2万
_MULTIPLES = {"k": 1e3, "千": 1e3, "万": 1e4, "亿": 1e8}
_BELOW, _ABOVE = re.compile("<|≤|under|below|less|以下|小于|不足"), re.compile(r">|≥|\+|over|above|more|以上|大于")
_MOST_NOTES, _MOST_LISTED = 20, 12

Orders = Sequence[str] | Sequence[Sequence[str]] | Mapping[str, Sequence[str]]


class Order(Text):
    """A list of categories, several such lists, or a table of them by column."""

    def accept(self, value: Any) -> Any:
        if isinstance(value, Mapping):
            lists = {str(name): self._list(each) for name, each in value.items()}
            return None if None in lists.values() else lists
        if isinstance(value, list | tuple) and value and all(isinstance(each, list | tuple) for each in value):
            several = list(map(self._list, value))
            return None if None in several else several
        return self._list(value)

    def _list(self, value: Any) -> list[str] | None:
        if isinstance(value, str):
            value = [part.strip() for part in re.split("[,，、<]", value) if part.strip()]
        if not isinstance(value, list | tuple) or not all(isinstance(each, str | int | float) for each in value):
            return None
        return [number_text(each) if isinstance(each, float) else str(each) for each in value]

    def expected(self) -> str:
        return tr("a list of categories from least to most, such as low, medium, high")


ORDER = Order(
    "order",
    Phrase("Order of categories"),
    "",
    Phrase("Ordinal categories from least to most, such as low, medium, high."),
    only_if=("categories", ("ordinal",)),
)


def ordered(table: Table, columns: tuple[Column, ...], given: Orders | None) -> tuple[Column, ...]:
    """Return the columns with their categories in the user's order, or else in the usual one."""
    chosen = _chosen(table, given) if given else {}
    result = []
    for column in columns:
        if column.categories:
            ranks = chosen.get(column.name) or _usual(table.columns[table.find(column.name)].categories or ())
            if ranks:
                column = replace(column, categories=tuple(sorted(column.categories, key=ranks.__getitem__)))
        result.append(column)
    return tuple(result)


def order_notes(columns: tuple[Column, ...]) -> list[str]:
    """Return a note for each column, which shows its order."""
    notes: list[str] = []
    for column in [column for column in columns if len(column.categories or ()) > 1][:_MOST_NOTES]:
        names = [shown(name) for name in column.categories or ()]
        order = " < ".join(names[:_MOST_LISTED] + ["…"] * (len(names) > _MOST_LISTED))
        fact = tr("“{column}” is numbered from 0 in this order: {order}.", column=column.name, order=order)
        notes.append(Note(fact, "" if notes else tr("Set “order” to change it."), informs=True))
    return notes


def _chosen(table: Table, given: Orders) -> dict[str, dict[str, Any]]:
    """Return the rank of each category, for each column that the user's lists apply to."""
    inputs = [table.columns[place] for place in table.having("input")]
    if isinstance(given, Mapping):
        lists = [([table.columns[table.find(name)]], order) for name, order in given.items()]
    else:
        lists = [(inputs, order) for order in ([list(map(str, given))] if isinstance(given[0], str) else given)]
    chosen: dict[str, dict[str, Any]] = {}
    for columns, order in lists:
        fitting = {column.name: ranks for column in columns if (ranks := _ranks(column.categories or (), order))}
        if order and not fitting:
            nearest = max(columns, key=lambda column: len(set(column.categories or ()) & set(order)))
            message = Phrase("“order” should list all the categories of a column. “{column}” has: {names}.")
            names = ", ".join(map(shown, (nearest.categories or ())[:_MOST_LISTED])) or tr("number")
            raise UserError(tr(message, column=nearest.name, names=names))
        chosen |= fitting
    return chosen


def _ranks(categories: tuple[str, ...], order: Sequence[str]) -> dict[str, Any]:
    """Return each category's place in the list, or nothing if the list lacks one."""
    places = {folded(name): place for place, name in enumerate(order)} | {name: k for k, name in enumerate(order)}
    ranks = {}
    for name in categories:
        found = [places[text] for text in (name, *map(folded, spellings(name))) if text in places]
        if not found:
            return {}
        ranks[name] = found[0]
    return ranks


def _number(text: str, found: re.Match[str]) -> float:
    """Return the value of the number that was found in a category."""
    if found[0].isalpha():
        return part_number(found[0]) or 0
    number = float(found[0])
    if text[: found.start()][-1:].isalnum():  # the sign is a hyphen
        number = abs(number)
    multiple = _MULTIPLE.match(text, found.end())
    if multiple and (number < 100 or multiple[0] == multiple[1]):  # in 5000-1万, it is the second number's alone
        number *= _MULTIPLES[multiple[1]]
    return number


def _usual(categories: tuple[str, ...]) -> dict[str, Any]:
    """Return each category's rank, if all are words of one scale, months, or hold a number as “18–25” does."""
    words = {name: " ".join(re.sub("[-_]", " ", folded(name)).split()) for name in categories}
    for scale in _RANKS:
        if all(word in scale for word in words.values()):
            return {name: scale[word] for name, word in words.items()}
    ranks = {}
    for name, text in zip(categories, map(folded, categories), strict=True):
        if found := _NUMBER.search(text):
            ranks[name] = _number(text, found), bool(_ABOVE.search(text)) - bool(_BELOW.search(text))
        elif month := part_number(text):
            ranks[name] = month, 0
        elif _ABOVE.fullmatch(text):
            ranks[name] = float("inf"), 0
        else:
            return {}
    return ranks
