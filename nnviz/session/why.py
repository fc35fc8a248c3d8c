"""The Why of the step at the cursor, and its panel."""

from dataclasses import replace

import numpy as np

from nnviz.core.edits import SetOption
from nnviz.core.figures import Button, Figure, Prose
from nnviz.core.formula import Formula
from nnviz.core.markup import Node
from nnviz.core.presenter import View
from nnviz.core.text import Phrase, tr
from nnviz.core.why import ALL, WHY, Claim, Derivation, PrintedReason, Why
from nnviz.session.cursor import Cursor

TITLE = Phrase("Why")
OVERFLOWS = Phrase("This step's numbers are too large to work with.")


def why_of(cursor: Cursor, view: View) -> Why | None:
    """Return the Why of the whole step, whichever phase is showing, or None if its numbers overflow."""
    derive, ahead = cursor.run.kind.why, cursor.ahead
    ahead.phase = cursor.phase
    phases = ahead.outline()
    assert derive is not None
    if len(phases) == 1:
        return None
    last = max(index for index, phase in enumerate(phases) if not phase.housekeeping)
    with np.errstate(all="ignore"):
        why = derive(ahead.presenter(view, last))
        return why if why.finite else None


def printed(claim: Claim, decimals: int) -> Node:
    return claim.line(decimals).whole if isinstance(claim, Formula) else claim.node(decimals)


def why_panel(cursor: Cursor, view: View) -> Figure:
    """Return as many lines of the Why as have been asked for: at first, one."""
    if (why := why_of(cursor, view)) is None:
        return Prose((), note=tr(OVERFLOWS))
    wanted = view.options.get(WHY, 1)
    reasons = why.reasons[: max(wanted, 1)] if isinstance(wanted, int) else why.reasons
    lines = (PrintedReason(each.text, tuple(printed(c, view.decimals) for c in each.claims)) for each in reasons)
    figure = Derivation(why.aim, tuple(lines), len(why.reasons), why.verdict, why.holds)
    if figure.complete:
        return replace(figure, buttons=(Button(tr("Line by line"), SetOption(WHY, 1)),))
    following = Button(tr("Next line"), figure.revealing(1), tr("Or click the lines, or press ↓"))
    return replace(figure, buttons=(following, Button(tr("All lines"), SetOption(WHY, ALL))))
