"""The rule as pseudocode beside its real source, with the current phase's lines lit in both."""

import keyword
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from nnviz.core.settings import Settings
from nnviz.core.text import Phrase, tr
from nnviz.course.algorithms import PseudocodeLine, Span, pseudocode
from nnviz.session.listing import Excerpt, Listing
from nnviz.ui.kit.typeset import italic
from nnviz.ui.kit.widgets import Hint, ToolButton, container, hbox, vbox
from nnviz.ui.panes.numbered import NumberedText, Row, TextRun

_TOKENS = re.compile(
    r'(?P<muted>#.*|"""[\s\S]*?"""|"(?:\\.|[^"\n])*"|' r"'(?:\\.|[^'\n])*')"
    rf"|\b(?:(?P<error>yield(?: from)?)|(?P<accent>{'|'.join(keyword.kwlist)}))\b|\w+|[\s\S]"
)  # fmt: skip
_LETTER = 0.62  # the width of one in the source, in ems
_CALLED_SHARE = 0.4  # of a tall pane's height, which the called functions may take even from a long rule
_TALL = 380  # pixels; in a lower pane the rule needs all the room
_LONG = 44  # letters of a formula's markup
_MOST_OWN_LINES, _LONGEST = 400, 300
_UNBROKEN = str.maketrans({" ": "\N{NO-BREAK SPACE}"} | {sign: sign + "\N{WORD JOINER}" for sign in "′/"})


@lru_cache(maxsize=256)
def _coloured(lines: tuple[str, ...], first: int) -> tuple[Row, ...]:
    rows: list[list[TextRun]] = [[]]
    for ink, tokens in groupby(_TOKENS.finditer("\n".join(lines)), lambda token: token.lastgroup or "text"):
        for k, text in enumerate("".join(token[0] for token in tokens).split("\n")):
            if k:
                rows.append([])
            rows[-1].append(TextRun(text, "mono", ink))
    return tuple(
        Row(number, tuple(pieces), hang=(len(line) - len(line.lstrip()) + 2) * _LETTER)
        for number, (line, pieces) in enumerate(zip(lines, rows, strict=True), first)
    )


def _source_rows(excerpts: Sequence[Excerpt], headed: bool) -> tuple[list[Row], list[int], int | None]:
    """Return the rows, the places of those that are lit, and the place of the one that yielded."""
    rows, lit, paused = list[Row](), list[int](), None
    for each in excerpts:
        gap = 0.7 if rows else 0.0
        if not each.lines:
            words = tr("The source of {function} cannot be read from {file}.", function=each.name, file=each.file)
            rows.append(Row(None, (TextRun(words, "text", "muted"),), gap=gap))
            continue
        if headed:
            heading = (
                TextRun(each.name, "bold", "muted"),
                TextRun(f"  {each.file.removeprefix('nnviz/')}", "text", "muted"),
            )
            rows.append(Row(None, heading, gap=gap))
        for row in _coloured(each.lines, each.first):
            if row.number in each.lit:
                lit.append(len(rows))
            if row.number == each.paused:
                paused = len(rows)
            rows.append(row._replace(gap=gap) if row.number == each.first and not headed else row)
    return rows, lit, paused


def _piece(span: Span) -> TextRun:
    if span.style in ("words", "keyword"):
        return TextRun(span.text, "bold" if span.style == "keyword" else "text")
    text = italic(span.text) if span.style == "variable" else span.text
    return TextRun(text, "slanted" if text == "ŷ" else "maths", level=span.level)


def pseudocode_row(number: int, line: PseudocodeLine, notation: str) -> Row:
    """Return a line as a row that breaks between formulas, and inside a long one before a term."""
    pieces: list[TextRun] = []
    spans = line.spans(notation)
    is_long = any(len(formula) > _LONG for formula in line.formula.split(";"))
    for piece, following in zip(map(_piece, spans), [*(span.text for span in spans[1:]), ""], strict=True):
        before = pieces[-1] if pieces and pieces[-1].face in ("maths", "slanted") else None
        if before and piece.face in ("maths", "slanted"):
            if not (before.text.endswith(";") or (is_long and following in ("+", "−"))):
                piece = piece._replace(text=piece.text.translate(_UNBROKEN))
            if piece[1:] == before[1:]:
                piece = piece._replace(text=pieces.pop().text + piece.text)
        pieces.append(piece)
    return Row(number, tuple(pieces), indent=line.depth, hang=0.5, clickable=bool(line.phases))


class OwnProgram(NamedTuple):
    """The student's file, which takes the place of the rule's source while it has a fault."""

    name: str
    lines: tuple[str, ...]
    faulty: int | None  # the number of a line

    def rows(self) -> tuple[Sequence[Row], list[int], int | None]:
        first = max((self.faulty or 0) - _MOST_OWN_LINES // 2, 0)
        rows = _coloured(tuple(line[:_LONGEST] for line in self.lines[first : first + _MOST_OWN_LINES]), first + 1)
        lit = [k for k, row in enumerate(rows) if row.number == self.faulty]
        return rows, lit, min(lit, default=None)


class AlgorithmPane(QWidget):
    phase_chosen = Signal(int)  # the next phase of this step that a clicked line stands for, if there is one

    def __init__(self) -> None:
        super().__init__()
        self.pseudocode = NumberedText(1.65)
        self.source = NumberedText(1.42)
        self.called = NumberedText(1.42, chips=False)
        self.title, self.file = Hint(Qt.AlignmentFlag.AlignLeft), Hint(Qt.AlignmentFlag.AlignLeft)
        self._left = container(vbox(self.title, self.pseudocode, gap=1))
        self._under = container(vbox(self.called, margin=(6, 3, 0, 3)), "tip")
        self._right = container(vbox(self.file, self.source, self._under, gap=2))
        columns = hbox(self._left, self._right, gap=6)
        for k, (side, share) in enumerate(((self._left, 46), (self._right, 54))):
            side.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            columns.setStretch(k, share)
        self.setLayout(columns)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.pseudocode.clicked.connect(self._choose)
        self.check = ToolButton(Phrase("Check my program"), "tab")  # its card places it
        self.own: OwnProgram | None = None
        self.lines: tuple[PseudocodeLine, ...] = ()
        self._shown: tuple[Listing, str] | None = None

    def display(self, listing: Listing, settings: Settings, notation: str) -> None:
        self.lines, self._shown = pseudocode(listing.model, settings), (listing, notation)
        self._draw()

    def show_own(self, own: OwnProgram | None) -> None:
        self.own = own
        self._draw()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._draw()

    def _draw(self) -> None:
        if self._shown is None:
            return
        listing, notation = self._shown
        size = min(max(round(min(self.width() / 70, self.height() / 30)), 12), 26)
        self._left.setVisible(bool(self.lines))
        self.title.set_text(tr("Pseudocode"))
        files = list(dict.fromkeys(each.file for each in listing.rule))
        self.file.set_text(next((each.file for each in listing.rule if each.paused), "".join(files[:1])))
        self.pseudocode.setAccessibleName(tr("Pseudocode"))
        self.source.setAccessibleName(tr("The rule's source"))
        self.called.setAccessibleName(tr("Functions that the lit lines call"))

        lit = [k for k, line in enumerate(self.lines) if listing.index in line.places(listing.phases)]
        rows = [pseudocode_row(k, line, notation) for k, line in enumerate(self.lines, 1)]
        self.pseudocode.display(rows, size, lit, min(lit, default=None))

        small = max(round(size * 0.78), 11)
        if self.own:
            self.file.set_text(self.own.name)
            self._under.hide()
            self._settle()
            own, lit, focus = self.own.rows()
            self.source.display(own, small, lit, focus)
            return
        self._settle()
        rows, lit, paused = _source_rows(listing.rule, headed=len(files) > 1)
        self.source.display(rows, small, lit, max(lit, default=None) if paused is None else paused)

        rows, lit, _ = _source_rows(listing.called, headed=True)
        self.called.display(rows, small, lit)
        self._under.setVisible(bool(rows))
        self._settle()
        wanted = self.called.document().size().height() + 8
        spare = self.height() - self.source.y() - self.source.document().size().height() - 4
        if self.height() >= _TALL:
            spare = max(spare, _CALLED_SHARE * self.height())
        self._under.setVisible(bool(rows) and spare >= min(wanted, 4 * small))
        self._under.setFixedHeight(round(max(min(wanted, spare), 0)))
        self._settle()

    def _settle(self) -> None:
        """Give the parts their sizes now, since wrapping and scrolling depend on them."""
        for part in (self, self._left, self._right, self._under):
            if layout := part.layout():
                layout.activate()

    def _choose(self, place: int) -> None:
        assert self._shown is not None
        line, listing = self.lines[place], self._shown[0]
        places = line.places(listing.phases)
        if places:
            self.phase_chosen.emit(next((k for k in places if k > listing.index), places[0]))
