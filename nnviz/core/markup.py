"""Typeset mathematics as a small MathML tree, and its spellings as LaTeX, MathML and plain text."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple
from unicodedata import normalize
from xml.etree import ElementTree

# Colour says what kind of number it is, in formulas and on the canvas alike.
Tint = Literal["", "error", "positive", "negative"]
Index = int | str  # a place counted from 0, or the letter of a sum over all places


class Node(NamedTuple):
    tag: str  # mi, mn, mo, mtext, mrow, msub, msup, msubsup, munder, mfrac, msqrt, or mtable with its mtr and mtd
    text: str = ""
    children: tuple["Node", ...] = ()
    tint: Tint = ""


def row(*children: Node, tint: Tint = "") -> Node:
    return Node("mrow", "", children, tint)


def operator(text: str) -> Node:
    return Node("mo", text)


def word(text: str) -> Node:
    return Node("mtext", text)


def fenced(inner: Node, fences: str = "()") -> Node:
    return row(operator(fences[0]), inner, operator(fences[1]))


@lru_cache(4096)
def lowered_digits(text: str) -> str:
    """Return a text with its digits as subscripts, such as x₁₂."""
    return text.translate(str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"))


@lru_cache(4096)
def letters(text: str) -> Node:
    """Set a name such as "Δw", "net" or "(2)". Three Latin letters or more make an upright word."""
    tokens = re.findall(r"[A-Za-z]{3,}|\d+|\S", text)
    nodes = [Node("mn" if t.isdigit() else "mi" if t.isalpha() else "mo", t) for t in tokens]
    return nodes[0] if len(nodes) == 1 else row(*nodes)


class Symbol:
    """A name with indices: `Symbol("w", 3, "j", sup="(2)")`."""

    __slots__ = ("base", "sub", "sup")

    def __init__(self, base: str, *indices: int | str, sup: str = "") -> None:
        marks = [str(index) for index in indices]
        self.base, self.sup = base, sup
        self.sub = ("," if any(len(mark) > 1 for mark in marks) else "").join(marks)

    @property
    def node(self) -> Node:
        parts = tuple(letters(part) for part in (self.base, self.sub, self.sup) if part)
        tag = "sub" * bool(self.sub) + "sup" * bool(self.sup)
        return Node("m" + tag, "", parts) if tag else parts[0]

    def decorated(self, prefix: str = "", suffix: str = "", sup: str = "") -> "Symbol":
        """Return the symbol with more written round it, as Δw or w′."""
        result = Symbol(prefix + self.base + suffix, sup=self.sup + sup)
        result.sub = self.sub
        return result

    def __str__(self) -> str:
        return plain(self.node)


def mark(index: Index) -> Index:
    """Return an index as it is written, with places counted from 1."""
    return index if isinstance(index, str) else index + 1


def at(index: Index) -> int | slice:
    """Return an index as it picks from an array, where a letter takes every place."""
    return slice(None) if isinstance(index, str) else index


def indexed(base: str, *indices: Index, sup: str = "") -> Symbol:
    return Symbol(base, *map(mark, indices), sup=sup)


class Name(Symbol):
    """A column's name in a formula. It stays text, whatever is in it."""

    __slots__ = ()

    @property
    def node(self) -> Node:
        return word(self.base)


class Written(Symbol):
    """A name that is more than a letter with indices, such as a derivative."""

    __slots__ = ("_node",)

    def __init__(self, node: Node) -> None:
        super().__init__("")
        self._node = node

    @property
    def node(self) -> Node:
        return self._node


def derivative(of: Symbol, by: Symbol) -> Symbol:
    return Written(Node("mfrac", "", tuple(row(Node("mi", "∂"), part.node) for part in (of, by))))


class Maths(str):
    """Plain text that a table sets as mathematics."""

    node: Node

    def __new__(cls, node: Node) -> "Maths":
        text = super().__new__(cls, plain(node))
        text.node = node
        return text

    def __getnewargs__(self) -> tuple[Node]:  # type: ignore[override]
        return (self.node,)


_COMMANDS = dict(
    zip(
        "αβγδεζηθκλμνξπρστφχψωΔΘΛΣΦΩ×·∑∏∂∇≥≤≠≈←→⋯‖⟨⟩±∞∈∧∨⊙⋮⋱",
        "alpha beta gamma delta varepsilon zeta eta theta kappa lambda mu nu xi pi rho sigma tau varphi chi "  # noqa: SIM905
        "psi omega Delta Theta Lambda Sigma Phi Omega times cdot sum prod partial nabla ge le ne approx "
        "leftarrow rightarrow cdots Vert langle rangle pm infty in wedge vee odot vdots ddots".split(),
        strict=True,
    )
)
GLYPHS = {name: glyph for glyph, name in _COMMANDS.items()}  # by their names in LaTeX
_LATEX = {glyph: f"\\{name} " for glyph, name in _COMMANDS.items()} | {"−": "-", "′": "'", "ŷ": r"\hat{y}"}
_ESCAPES = {c: "\\" + c for c in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
}


def latex(node: Node) -> str:
    return re.sub(r" +(?=[ }_^)])", "", _latex(node)).strip()


def _latex(node: Node) -> str:
    parts = [_latex(child) for child in node.children]
    match node.tag:
        case "mrow" if is_fenced(node) and node.children[1].tag == "mtable":
            return rf"\begin{{bmatrix}}{parts[1]}\end{{bmatrix}}"
        case "mtable" | "mtr":
            return (r" \\ " if node.tag == "mtable" else " & ").join(parts)
        case "mtext" if node.text in ("⋯", "⋮", "⋱"):
            return _LATEX[node.text]
        case "mtext":
            name = node.text.rstrip("₀₁₂₃₄₅₆₇₈₉")  # LaTeX has no such characters
            lowered = normalize("NFKC", node.text[len(name) :])
            return r"\text{" + "".join(_ESCAPES.get(c, c) for c in name) + "}" + f"_{{{lowered}}}" * bool(lowered)
        case "mi" if len(node.text) > 1:
            return rf"\mathrm{{{node.text}}}"
        case "mo" if node.text in "=≈+−×<>≥≤←":
            return f" {_LATEX.get(node.text, node.text)} "
        case "mi" | "mn" | "mo":
            return "".join(_LATEX.get(c, c) for c in node.text)
        case "msub" | "msubsup":
            return f"{parts[0]}_{{{parts[1]}}}" + "".join(f"^{{{sup}}}" for sup in parts[2:])
        case "msup":
            scripted = node.children[0].tag in ("msup", "msubsup")
            return (f"{{{parts[0]}}}" if scripted else parts[0]) + f"^{{{parts[1]}}}"
        case "munder" if node.children[0].tag == "mo":
            return f"{parts[0]}_{{{parts[1]}}} "
        case "munder":
            return rf"\underset{{{parts[1]}}}{{{parts[0]}}}"
        case "mfrac":
            return rf"\frac{{{parts[0]}}}{{{parts[1]}}}"
        case "msqrt":
            return rf"\sqrt{{{parts[0]}}}"
    return "".join(parts)


def mathml(node: Node) -> str:
    def add(parent: ElementTree.Element, node: Node) -> None:
        element = ElementTree.SubElement(parent, node.tag)
        element.text = node.text or None
        for child in node.children:
            add(element, child)

    root = ElementTree.Element("math", xmlns="http://www.w3.org/1998/Math/MathML", display="block")
    add(root, node)
    return ElementTree.tostring(root, encoding="unicode")


@lru_cache(4096)
def plain(node: Node) -> str:
    """Return the mathematics as plain text, for screen readers and table cells."""
    parts = [plain(child) for child in node.children]
    match node.tag:
        case "mo" if node.text in "=≈+−×<>≥≤←":
            return f" {node.text} "
        case "msub" | "msubsup" | "munder":
            return f"{parts[0]}_{_held(parts[1])}" + "".join(f"^{_held(sup)}" for sup in parts[2:])
        case "msup":
            return f"{parts[0]}^{_held(parts[1])}"
        case "mfrac":
            return f"{_held(parts[0])}/{_held(parts[1])}"
        case "msqrt":
            return f"√{_held(parts[0])}"
        case "mtable" | "mtr":
            return ("; " if node.tag == "mtable" else ", ").join(parts)
    return node.text + "".join(parts)


def _held(text: str) -> str:
    """Return the text in brackets, unless it is one name or number, or has them."""
    return text if re.fullmatch(r"[\w.,]+|\([^()]*\)", text) else f"({text})"


def is_fenced(node: Node) -> bool:
    """Return whether the node is something between a pair of brackets."""
    return len(node.children) == 3 and node.children[0].text + node.children[2].text in ("()", "[]", "||")


def terms(node: Node) -> list[Node]:
    """Return the pieces of a long line between which it may be broken: before each + or − outside brackets."""

    def flat(node: Node) -> list[Node]:
        plain_row = node.tag == "mrow" and not node.tint and not is_fenced(node)
        return [leaf for child in node.children for leaf in flat(child)] if plain_row else [node]

    pieces: list[list[Node]] = [[]]
    for leaf in flat(node):
        if leaf.tag == "mo" and leaf.text in "+−=" and pieces[-1]:
            pieces.append([])
        pieces[-1].append(leaf)
    return [row(*piece) for piece in pieces]
