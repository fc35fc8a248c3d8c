"""A question's text: `$w_{ij}$` is mathematics, and `[[a // b // c]]` is Zhou's form, Duda's and the modern one."""

import re
from unicodedata import normalize

from nnviz.core.markup import GLYPHS, Node, operator, row, word
from nnviz.core.notation import NOTATIONS

Wording = tuple[str | Node, ...]

_GROUP = r"\{[^{}]*\}"
for _ in range(5):  # groups nest so deep, and no deeper
    _GROUP = rf"\{{(?:[^{{}}]|{_GROUP})*\}}"
_SCRIPT = rf"(?:{_GROUP}|\\[A-Za-z]+|[^\s{{}}])"
_TOKEN = re.compile(
    rf"(?:\\frac *(?P<above>{_GROUP}) *(?P<below>{_GROUP})|\\(?P<command>sqrt|text|mathrm|hat|bar) *(?P<of>{_GROUP})"
    rf"|(?P<sign>\\[A-Za-z]+|\\.|[A-Za-z]{{3,}}|ln|\d+(?:\.\d+)?|\S)(?P<prime>')?)"
    rf"(?:\^(?P<early>{_SCRIPT})(?=_))?(?:_(?P<sub>{_SCRIPT}))?(?:\^(?P<sup>{_SCRIPT}))?"
)
_SIGNS = {f"\\{name}": glyph for name, glyph in GLYPHS.items()} | {
    "-": "−",
    "'": "′",
    "\\epsilon": "ε",
    "\\phi": "φ",
    "\\leq": "≤",
    "\\geq": "≥",
    "\\neq": "≠",
    "\\to": "→",
    "\\dots": "⋯",
    "\\|": "‖",
    "\\,": " ",
    "\\quad": "  ",
    "\\top": "T",
    "\\left": "",
    "\\right": "",
}
_ACCENTS = {"hat": "\N{COMBINING CIRCUMFLEX ACCENT}", "bar": "\N{COMBINING MACRON}"}


def _inside(group: str) -> str:
    return group[1:-1] if group.startswith("{") else group


def _base(token: re.Match[str], starts: bool) -> Node:
    """Return a token without its indices. A minus that `starts` an expression is a sign, and is set close."""
    if token["above"]:
        return Node("mfrac", "", (maths(_inside(token["above"])), maths(_inside(token["below"]))))
    if token["command"] == "sqrt":
        return Node("msqrt", "", (maths(_inside(token["of"])),))
    if token["command"] in _ACCENTS:
        return Node("mi", normalize("NFC", _inside(token["of"]) + _ACCENTS[token["command"]]))
    if token["command"]:
        return word(_inside(token["of"]))
    sign = _SIGNS.get(token["sign"], token["sign"].removeprefix("\\"))
    if (sign == "−" and starts) or sign[:1].isdigit():
        return Node("mn", sign)
    node = Node("mi" if sign.isalpha() else "mo", sign)
    return row(node, operator("′")) if token["prime"] else node


def maths(text: str) -> Node:
    """Read mathematics that is written in signs, or in the commonest commands of LaTeX."""
    nodes: list[Node] = []
    for token in _TOKEN.finditer(text):
        node = _base(token, starts=not nodes or nodes[-1].text in ("=", "(", ","))
        given = {"sub": token["sub"], "sup": token["early"] or token["sup"]}
        scripts = {place: maths(_inside(script)) for place, script in given.items() if script}
        nodes.append(Node("m" + "".join(scripts), "", (node, *scripts.values())) if scripts else node)
    return nodes[0] if len(nodes) == 1 else row(*nodes)


def in_notation(text: str, notation: str) -> str:
    """Return a text with one form of each choice. A notation with no form gets that of the one it is like."""

    def chosen(choice: re.Match[str]) -> str:
        forms = dict(zip(NOTATIONS, re.split(r" ?// ?", choice[1]), strict=False))
        return forms[notation if notation in forms else NOTATIONS[notation].like]

    return re.sub(r"\[\[(.*?//.*?)\]\]", chosen, " ".join(text.split()))


def wording(text: str, notation: str) -> Wording:
    """Return a question's words and mathematics."""
    text = in_notation(text, notation)
    return tuple(maths(part) if place % 2 else part for place, part in enumerate(re.split(r"\$([^$]+)\$", text)))
