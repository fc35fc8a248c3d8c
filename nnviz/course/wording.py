"""A question's text: `$w_{ij}$` is mathematics, and `[[one // other]]` is Zhou's form and then Duda's."""

import re

from nnviz.core.markup import Node, row
from nnviz.core.notation import DUDA

Wording = tuple[str | Node, ...]

_SCRIPT = r"(\{[^{}]+\}|[^\s{}])"
_TOKEN = re.compile(rf"([A-Za-z]{{3,}}|ln|\d+(?:\.\d+)?|\S)(?:_{_SCRIPT})?(?:\^{_SCRIPT})?")


def maths(text: str) -> Node:
    nodes: list[Node] = []
    for base, sub, sup in _TOKEN.findall(text):
        negates = base == "−" and (not nodes or nodes[-1].text in ("=", "(", ","))
        node = Node("mn", base) if negates or base[0].isdigit() else Node("mi" if base.isalpha() else "mo", base)
        scripts = tuple(maths(script.strip("{}")) for script in (sub, sup) if script)
        nodes.append(Node("m" + "sub" * bool(sub) + "sup" * bool(sup), "", (node, *scripts)) if scripts else node)
    return nodes[0] if len(nodes) == 1 else row(*nodes)


def wording(text: str, notation: str) -> Wording:
    """Return a question's words and mathematics. A book that it has no form for gets the first."""
    side = 2 if notation == DUDA.key else 1
    text = re.sub(r"\[\[(.*?) ?// ?(.*?)\]\]", lambda choice: choice[side], " ".join(text.split()))
    return tuple(maths(part) if place % 2 else part for place, part in enumerate(re.split(r"\$([^$]+)\$", text)))
