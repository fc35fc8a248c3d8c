"""A markup tree as Office Math (OMML), the equations that Word can edit."""

from collections.abc import Iterator, Sequence
from xml.sax.saxutils import escape

from nnviz.core.formula import Line
from nnviz.core.markup import Node, is_fenced, operator, row, terms
from nnviz.core.text import text_width
from nnviz.course.documents.blocks import printable

_LINE = 70  # letters that fit across a page
_ARITHMETIC = {"+", "−", "=", "×", "·", "<", ">", "≤", "≥", "≈", "≠"}
_ENDS_A_SUM = (_ARITHMETIC - {"×", "·"}) | {",", ";", "←"}
_LOOKALIKES = str.maketrans('"\\', "″∖")  # LibreOffice reads these two as markup, even within text
_FONT = '<w:rPr><w:rFonts w:ascii="Cambria Math" w:hAnsi="Cambria Math"/></w:rPr>'


def omml(node: Node) -> str:
    """Return an `m:oMath` element, for a parent that declares the prefixes m and w."""
    return _element("oMath", _sequence([node]))


def broken(line: Line) -> list[Node]:
    """Return a formula as lines that fit a page. They break before an equals sign if that is enough."""
    first, *rest = terms(line.whole)
    sides = [[first]]
    for term in rest:
        if term.children[0].text == "=" and (len(sides[0]) > 1 or line.relation != "="):
            sides.append([])
        sides[-1].append(term)
    lines: list[list[Node]] = [[]]
    for side in sides:
        for piece in [row(*side)] if _width(row(*side)) < _LINE else _opened(side):
            starts_long_side = piece is side[0] and len(side) > 1
            if lines[-1] and (starts_long_side or _width(row(*lines[-1], piece)) > _LINE):
                ends_in_sign = len(lines[-1]) > 1 and lines[-1][-1].tag == "mo"
                lines.append([lines[-1].pop()] if ends_in_sign else [])
            lines[-1].append(piece)
    return [row(*each) for each in lines]


def _opened(pieces: Sequence[Node]) -> Iterator[Node]:
    """Yield the pieces, with any that is wider than a page broken inside its brackets."""
    for piece in pieces:
        if _width(piece) < _LINE:
            yield piece
            continue
        for node in _flat([piece]):
            if is_fenced(node) and _width(node) > _LINE / 2:
                opening, inner, closing = node.children
                parts = [[term] for term in _opened(terms(inner))]
                parts[0].insert(0, opening)
                parts[-1].append(closing)
                yield from (row(*part) for part in parts)
            else:
                yield node


def _width(node: Node) -> float:
    """Return about how many letters wide the node is."""
    widths = [_width(child) for child in node.children]
    match node.tag:
        case "msub" | "msup" | "msubsup":
            return widths[0] + 0.7 * max(widths[1:])
        case "mfrac" | "munder":
            return max(widths) + 1
        case "mtable":
            return max(widths) + 2 * len(node.children[0].children)
        case "mo" if node.text in _ARITHMETIC:
            return 2.5
    return text_width(node.text) + sum(widths)


def _element(tag: str, *content: str) -> str:
    return f"<m:{tag}>{''.join(content)}</m:{tag}>"


def _value(tag: str, value: str) -> str:
    return f'<m:{tag} m:val="{value}"/>'


def _run(text: str, style: str = "") -> str:
    properties = _element("rPr", f"<m:{style}/>") if style else ""
    return _element(
        "r", properties, _FONT, f'<m:t xml:space="preserve">{escape(printable(text).translate(_LOOKALIKES))}</m:t>'
    )


def _flat(nodes: Sequence[Node]) -> list[Node]:
    """Return the nodes with each plain row replaced by its children."""
    flat = []
    for node in nodes:
        flat += _flat(node.children) if node.tag == "mrow" and not is_fenced(node) else [node]
    return flat


def _is_sum(node: Node) -> bool:
    return (node.children[0] if node.tag in ("munder", "msub", "msubsup") else node) == operator("∑")


def _sequence(nodes: Sequence[Node]) -> str:
    """Return nodes side by side. In Office Math a sum holds its term, which here runs to the next sign."""
    flat, parts, place = _flat(nodes), [], 0
    while place < len(flat):
        node, end = flat[place], place + 1
        if _is_sum(node):
            while end < len(flat) and not (flat[end].tag == "mo" and flat[end].text in _ENDS_A_SUM):
                end += 1
            parts.append(_sum(node, flat[place + 1 : end]))
        elif node.tag == "mo":
            # LibreOffice rejects a sign that lacks an operand, or that it does not know, unless it is literal.
            between = 0 < place < len(flat) - 1 and flat[place + 1].tag != "mo"
            parts.append(_run(node.text, "" if between and node.text in _ARITHMETIC else "lit"))
        else:
            if place and _is_word(node) and flat[place - 1].tag != "mo":
                parts.append(_run("\N{THIN SPACE}", "nor"))
            parts.append(_single(node))
        place = end
    return "".join(parts) or _run("\N{ZERO WIDTH SPACE}", "nor")


def _is_word(node: Node) -> bool:
    return node.tag == "mi" and len(node.text) > 1


def _sum(sign: Node, term: Sequence[Node]) -> str:
    limits = sign.children[1:]
    hidden = [_value(name, "1") for name in ("subHide", "supHide")[len(limits) :]]
    properties = _element(
        "naryPr", _value("chr", "∑"), _value("limLoc", "undOvr" if sign.tag == "munder" else "subSup"), *hidden
    )
    below, above = (*(_sequence([limit]) for limit in limits), "", "")[:2]
    return _element("nary", properties, _element("sub", below), _element("sup", above), _element("e", _sequence(term)))


def _single(node: Node) -> str:
    def holding(tag: str, *slots: str, properties: str = "") -> str:
        filled = (_element(slot, _sequence([child])) for slot, child in zip(slots, node.children, strict=True))
        return _element(tag, properties, *filled)

    match node.tag:
        case "mrow":
            opening, inner, closing = node.children
            brackets = _element("dPr", _value("begChr", opening.text), _value("endChr", closing.text))
            return _element("d", brackets, _element("e", _sequence([inner])))
        case "msub":
            return holding("sSub", "e", "sub")
        case "msup" if node.children[0].tag == "msub":
            return _single(Node("msubsup", "", (*node.children[0].children, node.children[1])))
        case "msup":
            return holding("sSup", "e", "sup")
        case "msubsup":
            return holding("sSubSup", "e", "sub", "sup")
        case "munder":
            return holding("limLow", "e", "lim")
        case "mfrac":
            return holding("f", "num", "den")
        case "mtable":
            lines = ([_element("e", _sequence(cell.children)) for cell in line.children] for line in node.children)
            return _element("m", *(_element("mr", *cells) for cells in lines))
        case "msqrt":
            return holding("rad", "e", properties=_element("radPr", _value("degHide", "1")) + _element("deg"))
        case "mi" if node.text == "ŷ":
            return _element("acc", _element("accPr", _value("chr", "\u0302")), _element("e", _run("y")))
    return _run(node.text, "nor" if node.tag == "mtext" or _is_word(node) else "")
