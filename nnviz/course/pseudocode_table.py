"""A rule's pseudocode as a numbered table, with its formulas as mathematics."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from nnviz.core.markup import Node, fenced, operator, row, word
from nnviz.course.algorithms import PseudocodeLine, Span
from nnviz.course.documents.blocks import Bold, Piece, TextTable

_INDENT = "\N{NO-BREAK SPACE}" * 5
_CLOSERS = {"(": ")", "[": "]"}
_SPACED = {"=", "←", ">", "≥", "+", "−", "×", ","}  # which are set with spaces of their own


def pseudocode_table(caption: str, lines: Sequence[PseudocodeLine], notation: str) -> TextTable:
    rows = [
        (str(number), (_INDENT * line.depth, *_pieces(line.spans(notation)))) for number, line in enumerate(lines, 1)
    ]
    return TextTable(caption, (), rows)


def _pieces(spans: Sequence[Span]) -> Iterator[Piece]:
    """Yield words as they are, and each formula as a tree. A semicolon ends a formula, so a line may break there."""

    def is_maths(span: Span) -> bool:
        return span.style in ("variable", "sign") and (span.text != ";" or span.level != 0)

    for maths, group in groupby(spans, is_maths):
        if maths:
            yield _tree(list(group))
            continue
        for span in group:
            if span.style == "keyword":
                yield Bold(span.text)
            else:
                yield ";  " if span.style == "sign" else span.text


def _tree(spans: Sequence[Span]) -> Node:
    """Return a formula's tree, with its brackets paired and each index on what comes before it."""
    nodes: list[Node] = []
    for level, group in groupby(spans, lambda span: span.level):
        if level == 0:
            for span in group:
                _append(nodes, span.text)
            continue
        script = _tree([span._replace(level=0) for span in group])
        base = nodes.pop() if nodes else row()
        if level > 0 and base.tag == "msub":
            nodes.append(Node("msubsup", "", (*base.children, script)))
        elif level < 0 and base.tag == "msup":
            nodes.append(Node("msubsup", "", (base.children[0], script, base.children[1])))
        else:
            nodes.append(Node("msub" if level < 0 else "msup", "", (base, script)))
    return row(*nodes)


def _append(nodes: list[Node], text: str) -> None:
    """Add a letter, word, digit or sign to a formula."""
    if text in (*_SPACED, *_CLOSERS.values()) and nodes and nodes[-1] == word(" "):
        nodes.pop()
    last = nodes[-1] if nodes else None
    opened = [place for place, node in enumerate(nodes) if node.tag == "mo" and node.text in _CLOSERS]
    if text == " ":
        if last and last.text not in _SPACED:
            nodes.append(word(" "))
    elif opened and text == _CLOSERS[nodes[opened[-1]].text]:
        nodes[opened[-1] :] = [fenced(row(*nodes[opened[-1] + 1 :]), nodes[opened[-1]].text + text)]
    elif text == "′" and last:
        nodes[-1] = row(last, operator(text))
    elif text.isdecimal() or text in (".", "½"):
        digits = nodes.pop().text if last and last.tag == "mn" else ""
        nodes.append(Node("mn", digits + text))
    else:
        nodes.append(Node("mi" if text.isalpha() else "mo", text))
