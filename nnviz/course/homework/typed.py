"""A handed-in answer as a number that the quiz can mark. Nothing in it is ever run."""

import re
from unicodedata import normalize

from nnviz.core.numbers import half_width
from nnviz.course.marking import read_number

_LONGEST = 200
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺", "0123456789-+")
_SIGNS = str.maketrans({"⁄": "/", "÷": "/", "‐": "-", "负": "-", "\u200b": "", "\ufeff": ""})
_DIGITS = r"(?:\d+(?:[.,]\d*)?|[.,]\d+)"
# A unit is a short word. A sign that would multiply the number, such as π or 万, is none.
_UNIT = r"(?![ekmiπ]\b|pi\b|.*[十百千万亿或])[^\W\d_]{1,10}|°c?"
_ANSWER = re.compile(
    rf"(?:['‘’~]|大?约为?|about|approx\.?)? ?(?P<sign>[-+]?) ?(?P<number>{_DIGITS}(?:e[-+]?\d+| ?/ ?{_DIGITS})?)"
    rf"(?: ?[×x*·] ?10 ?\^ ?\(?(?P<power>[-+]?\d{{1,2}})\)?)? ?(?:(?P<percent>%)|percent(?P<word>)|{_UNIT})?[.,;…]*"
)
_DATE = re.compile(r"(?:(?:19|20)\d\d[-/年](?=\d+[-/月])|(?=\d+月))(\d\d?)[-/月](\d\d?)日?")


def number_in(typed: str) -> str | None:
    """Return the plain number in an answer such as “w ≈ −０,42”, “42%”, “3×10⁻²” or “12 个”."""
    text = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺]+", lambda raised: "^" + raised[0].translate(_RAISED), typed[:_LONGEST])
    text = re.sub("(?=[¼-¾⅐-⅞])", " ", text)  # 1½ is not 11/2
    text = half_width(normalize("NFKC", text)).translate(_SIGNS).casefold()
    result = " ".join(re.split("(?<![<>!])[=≈≐]", text)[-1].split())
    if len(typed) > _LONGEST or "|" in typed or not (found := _ANSWER.fullmatch(result)):
        return None
    if (number := read_number(found["sign"] + found["number"])) is None:
        return None
    is_percentage = found["percent"] or found["word"] is not None
    return str(number.scaleb(int(found["power"] or 0) - 2 * bool(is_percentage)))


def fractions_in(typed: str) -> list[str]:
    """Return the fractions that a spreadsheet may have turned into this date, as it turns 1/4 into 4 January."""
    if not (found := _DATE.fullmatch(typed.strip())):
        return []
    month, day = int(found[1]), int(found[2])
    return [f"{month}/{day}", f"{day}/{month}"] if month and day else []
