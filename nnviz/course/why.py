"""The Why of a worked solution's steps, as a section of its document and as data."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from nnviz.core.errors import UserError
from nnviz.core.formula import Formula
from nnviz.core.markup import latex
from nnviz.core.presenter import View
from nnviz.core.text import tr
from nnviz.core.why import Why
from nnviz.course.documents.blocks import Block, Document, Equation, Heading, Paragraph
from nnviz.course.worked import WorkedStep
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor
from nnviz.session.why import printed, why_of

_MOST_KINDS = 4  # of step


def check_has_why(run: Run) -> None:
    if run.kind.why is None:
        raise UserError(tr("This network does not say why its rule is what it is."))


def whys_of(run: Run, steps: Sequence[WorkedStep], view: View) -> dict[int, Why]:
    """Return the Why of the first step of each kind, such as storing and recalling, by its number."""
    firsts: dict[tuple[str, ...], int] = {}
    for step in steps:
        firsts.setdefault(tuple(phase.name for phase in step.phases), step.number)
    copy, found = Run(run.record()), {}
    for number in list(firsts.values())[:_MOST_KINDS]:
        copy.seek(number - 1)
        if why := why_of(Cursor(copy, 0), view):
            found[number] = why
    return found


def _blocks(number: int, why: Why, decimals: int) -> Iterator[Block]:
    yield Heading(tr("Step {number}", number=number), 2)
    yield Paragraph(why.aim)
    for place, reason in enumerate(why.reasons, 1):
        yield Paragraph(f"({place}) {reason.text}", "note")
        for claim in reason.claims:
            yield Equation(claim.line(decimals)) if isinstance(claim, Formula) else Paragraph((claim.node(decimals),))
    yield Paragraph(why.verdict)


def with_whys(document: Document, whys: Mapping[int, Why], decimals: int) -> Document:
    """Return the document with a last section that derives its rule."""
    if not whys:
        return document
    blocks = (block for number, why in whys.items() for block in _blocks(number, why, decimals))
    return replace(document, blocks=(*document.blocks, Heading(tr("Why this rule")), *blocks))


def whys_as_data(whys: Mapping[int, Why], decimals: int) -> list[dict[str, Any]]:
    return [
        {
            "step": number,
            "aim": why.aim,
            "lines": [
                {"reason": reason.text, "claims": [latex(printed(claim, decimals)) for claim in reason.claims]}
                for reason in why.reasons
            ],
            "holds": why.holds,
        }
        for number, why in whys.items()
    ]
