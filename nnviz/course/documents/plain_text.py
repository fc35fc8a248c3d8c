"""Writes a document as plain text, for pasting into a message or an editor."""

from nnviz.core.markup import plain
from nnviz.course.documents.blocks import Document, Equation, Heading, Paragraph, TextTable, as_plain


def plain_text(document: Document) -> str:
    lines = [document.title, document.subtitle]
    for block in document.blocks:
        match block:
            case Heading():
                lines += ["", block.text]
            case Paragraph():
                lines.append(as_plain(block.text))
            case Equation():
                lines.append(plain(block.line.whole))
            case TextTable():
                lines += [block.caption, *("\t".join(map(as_plain, row)) for row in (block.header, *block.rows))]
    return "\n".join(lines) + "\n"
