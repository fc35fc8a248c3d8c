"""Writes a document as Markdown, with formulas in LaTeX and a network's diagram in Mermaid."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from nnviz.core.figures import Figure, Network, Stack
from nnviz.core.files import save_text
from nnviz.core.markup import latex
from nnviz.course.documents.blocks import (
    Document,
    Equation,
    Heading,
    Illustration,
    Paragraph,
    RichText,
    TextTable,
    pieces,
    printable,
)


def save_markdown(document: Document, path: Path) -> None:
    save_text(markdown(document), path)


def markdown(document: Document) -> str:
    parts = [f"# {_text(document.title)}", _text(document.subtitle)]
    for block, number in document.with_captions():
        match block:
            case Heading():
                parts.append(f"#{'#' * block.level} {_text(block.text)}")
            case Paragraph(style="label"):
                parts.append(f"**{_text(block.text)}**")
            case Paragraph():
                parts.append(_text(block.text))
            case Equation():
                parts.append(f"$$\n{printable(latex(block.line.whole))}\n$$")
            case TextTable():
                lines = [_row(block.header), "|" + "---|" * len(block.header), *map(_row, block.rows)]
                parts += [f"**{number}** {_text(block.caption)}", "\n".join(lines)]
            case Illustration():
                lines = ["```mermaid", "flowchart LR", *_flowchart(block.figure, block.caption), "```"]
                parts += ["\n".join(lines), f"**{number}** {_text(block.caption)}"]
    return "\n\n".join(filter(None, parts)) + "\n"


def _text(text: RichText) -> str:
    parts = (
        re.sub(r"([\\`*_{}\[\]<>$#|&~^!])", r"\\\1", piece)
        if isinstance(piece, str)
        else "$" + latex(piece).replace("|", r"\vert ") + "$"
        for piece in pieces(text)
    )
    return " ".join(printable("".join(parts)).split())


def _row(cells: Sequence[RichText]) -> str:
    return "| " + " | ".join(map(_text, cells)) + " |"


def _label(text: str) -> str:
    """Return a quoted label, in which each sign that Mermaid or HTML could act on is written as its number."""
    return '"' + re.sub(r"""["#$&*;<>\\`]""", lambda sign: f"#{ord(sign[0])};", printable(text) or " ") + '"'


def _flowchart(figure: Figure, caption: str) -> Iterator[str]:
    """Yield a box for each layer, and an arrow for each array of weights."""
    if not isinstance(figure, Network):
        titles = [title for title, _ in figure.figures] if isinstance(figure, Stack) else [caption]
        yield from (f"  n{place}[{_label(title)}]" for place, title in enumerate(titles))
        yield from (f"  n{one} ~~~ n{other}" for one, other in pairwise(range(len(titles))))
        return
    places = {group.part: place for place, group in enumerate(figure.groups)}
    for place, group in enumerate(figure.groups):
        yield f"  n{place}[{_label(f'{group.title} ({group.size})')}]"
    for links in figure.links:
        shape = " × ".join(map(str, links.weights.values.shape))
        arrow = "---" if links.symmetric else "-->"
        yield f"  n{places[links.source]} {arrow}|{_label(shape)}| n{places[links.target]}"
