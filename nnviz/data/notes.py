"""Notes on what was assumed about a table, or done to it."""

from typing import Self

from nnviz.core.text import language


class Note(str):
    """A fact, then how to change it in `[data]`. A plain `str` serves as a note of a change, with no remedy."""

    fact: str
    remedy: str
    informs: bool  # it tells of no change to the data

    def __new__(cls, fact: str, remedy: str = "", informs: bool = False) -> Self:
        gap = " " if remedy and language() == "en" else ""
        note = super().__new__(cls, fact + gap + remedy)
        note.fact, note.remedy, note.informs = fact, remedy, informs
        return note


def changes_data(note: str) -> bool:
    """Return whether the note tells of rows, columns or cells that were left out, filled or moved."""
    return not (isinstance(note, Note) and note.informs)


def fact_of(note: str) -> str:
    """Return the note without its remedy, which names options."""
    return note.fact if isinstance(note, Note) else note
