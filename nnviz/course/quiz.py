"""Quiz mode: holds back the next number of a frame until the learner has given it.

While a question is open, the canvas and a scene or plot on the stage are those of the phase before,
in which the answer has not been computed. The sentence, the later lines, the other panels and the metrics are left out.
"""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from nnviz.core.expression import MOST_TERMS, Best, Binary, Digits, Var, numeral, within
from nnviz.core.figures import Figure, Network, Quantity, is_plotted
from nnviz.core.formula import Formula, Line
from nnviz.core.markup import Node, operator, row, word
from nnviz.core.presenter import NETWORK
from nnviz.core.scene import Inset, Item, Scene
from nnviz.core.text import Phrase, tr
from nnviz.course.concealing import without_numbers
from nnviz.course.marking import Mark, mark, old_value
from nnviz.session.frame import Frame

HELP = {"name": Phrase("None"), "symbols": Phrase("Formula"), "numbers": Phrase("Numbers")}
_INVITATION = Phrase("Type this number into the quiz, rounded as you would on paper. Then the working is shown.")
_ASKED = word("?")._replace(tint="error")


def _givens(formula: Formula, decimals: int) -> tuple[Node, ...] | None:
    """Return the operands with enough digits to get the answer, or None if a sum has too many terms."""
    operands = [part for part in within(formula.expression) if isinstance(part, Var)]
    if any(operand.value.size > MOST_TERMS for operand in operands):
        return None
    choices = [Digits(decimals, extra) for extra in (0, 1, 2, 3, 4, 6, 8, 11)]
    near = 1e-3 * abs(formula.value - (old_value(formula) or 0))
    with np.errstate(all="ignore"):
        enough = (each for each in choices if abs(formula.expression.print(each).value - formula.value) <= near)
        digits = next(enough, choices[0])
    lines = []
    for operand in operands:
        values = [numeral(digits.round(value), operand.colour(value)).node for value in operand.value.ravel().tolist()]
        listed = [node for value in values for node in (operator(","), value)][1:]
        lines.append(row(operand.print(None).node, operator("="), *listed))
    return tuple(dict.fromkeys(lines))


def _pointing(earlier: Figure, now: Figure | None) -> Figure:
    """Return the earlier canvas, with the unit and links of the question lit."""
    if not (isinstance(earlier, Network) and isinstance(now, Network)):
        return earlier
    focus = {(group.part, group.size): group.focus for group in now.groups}
    lit = {(links.source, links.target, links.weights.values.shape): links for links in now.links}
    links = []
    for each in earlier.links:
        twin = lit.get((each.source, each.target, each.weights.values.shape))
        flow = twin.flow if twin and twin.flow != "update" else ""
        links.append(replace(each, focus=twin.focus if twin else None, flow=flow, signal=np.zeros(())))
    groups = tuple(replace(group, focus=focus.get((group.part, group.size))) for group in earlier.groups)
    return replace(earlier, groups=groups, links=tuple(links))


def _without_results(figure: Figure, results: list[Var]) -> Figure:
    """Return a canvas without these results. Some work a number out a phase ahead of its formula."""
    if not isinstance(figure, Network):
        return figure

    def is_safe(quantity: Quantity) -> bool:
        """Return whether a number gives nothing away. A whole one of another name may match by chance."""
        places = ((result, unit) for result in results for unit in np.flatnonzero(quantity.values == result.value))
        return all(not r.value % 1 and str(quantity.symbol(int(unit))) != str(r.symbol) for r, unit in places)

    groups = (
        replace(
            group,
            value=group.value if group.value and is_safe(group.value) else None,
            notes=tuple(filter(is_safe, group.notes)),
        )
        for group in figure.groups
    )
    return replace(figure, groups=tuple(groups))


def _scene(earlier: Scene, lit: set[Hashable], results: list[Var]) -> Scene:
    """Return the earlier scene at rest, without the answers, and with the items of these keys lit."""

    def reveals(item: Item, result: Var) -> bool:
        if item.quantity is None:
            return False
        matches = np.flatnonzero(item.values == result.value).tolist()
        if result.value % 1:
            return bool(matches)
        return any(str(item.quantity.symbol(*item.place(number))) == str(result.symbol) for number in matches)

    def hidden(item: Item) -> Item:
        if isinstance(item, Inset):
            return replace(item, figure=without_numbers(item.figure))
        quantity = None if any(reveals(item, result) for result in results) else item.quantity
        return replace(item, quantity=quantity, focus=item.key in lit)

    return replace(earlier, items=tuple(map(hidden, earlier.at_rest().items)))


def _canvas(earlier: Figure, now: Figure | None, open_formulas: tuple[Formula, ...]) -> Figure:
    results = [formula.result for formula in open_formulas if formula.relation == "="]
    chooses = any(isinstance(part, Best) for formula in open_formulas for part in within(formula.expression))
    if isinstance(earlier, Scene):
        lit = {item.key for item in now.items if item.focus} if isinstance(now, Scene) and not chooses else set()
        return _scene(earlier, lit - {None}, results)
    canvas = _without_results(earlier, results)
    if chooses and isinstance(canvas, Network):  # lighting a winner, or the leader so far, would name it
        return replace(canvas, groups=tuple(replace(group, focus=None, marked=()) for group in canvas.groups))
    return _pointing(canvas, now)


def _decides(formulas: tuple[Formula, ...]) -> bool:
    parts = (part for formula in formulas for part in within(formula.expression))
    return any(isinstance(part, Binary) and part.sign in ">≥" for part in parts)


def _worth_asking(formula: Formula, line: Line) -> bool:
    """Return False for a line that presents the data, copies a number, or chooses the best of one."""
    expression = formula.expression
    unopposed = isinstance(expression, Best) and np.size(expression.term.evaluate()) == 1
    return not (formula.given or unopposed or line.numbers.tag == "mn" or line.numbers_are_result)


@dataclass(frozen=True)
class Question:
    key: Hashable
    formula: Formula
    name: Node
    givens: tuple[Node, ...] | None


class Quiz:
    def __init__(self) -> None:
        self.help = "symbols"
        self.question: Question | None = None
        self.asked = self.right = 0  # at the first try
        self._tried: set[Hashable] = set()
        self._settled: set[Hashable] = set()
        self._decimals = 4

    def pose(self, frame: Frame) -> Frame:
        """Find the frame's first open question, and return the frame without its answer."""
        self.question, self._decimals = None, frame.view.decimals
        walkthrough, position = frame.walkthrough, frame.position
        if walkthrough is None or walkthrough.earlier is None or frame.racing:
            return frame
        for place, (formula, line) in enumerate(zip(walkthrough.formulas, walkthrough.lines, strict=True)):
            key = position.step, position.phase, line.name, formula.value
            if key in self._settled or not _worth_asking(formula, line):
                continue
            self.question = Question(key, formula, line.name, _givens(formula, self._decimals))
            lines = (*walkthrough.lines[:place], self._blank(line, self.question.givens is None))
            titles = position.titles
            if _decides(walkthrough.formulas[place:]):  # which phases follow, and this one's title, may tell
                titles = (*titles[: position.phase], "?", *["…"] * (len(titles) - position.phase - 1))
            unsettled, panels = walkthrough.formulas[place:], {}
            if isinstance(walkthrough.earlier_stage, Scene):
                panels[frame.staged] = _canvas(walkthrough.earlier_stage, frame.figure(frame.staged), unsettled)
            elif walkthrough.earlier_stage and is_plotted(walkthrough.earlier_stage):
                panels[frame.staged] = without_numbers(walkthrough.earlier_stage)
            return replace(
                frame,
                position=replace(position, titles=titles, stage=""),
                scores=replace(frame.scores, metrics={}),
                walkthrough=replace(walkthrough, formulas=(), lines=lines, sentence=tr(_INVITATION)),
                network=_canvas(walkthrough.earlier, frame.network, unsettled),
                panels=panels,
                staged=frame.staged if panels else NETWORK,
            )
        return frame

    def _blank(self, line: Line, long: bool) -> Line:
        if long or self.help == "numbers":
            return line._replace(result=_ASKED)
        symbols = row(line.symbols, operator("="), _ASKED) if self.help == "symbols" else _ASKED
        return line._replace(symbols=symbols, numbers=row(), result=row())

    def answer(self, text: str) -> Mark:
        assert self.question
        marked = mark(text, self.question.formula, self._decimals)
        if marked.verdict != "unclear":
            self._count(marked.verdict == "right")
        if marked.verdict == "right":
            self._settled.add(self.question.key)
        return marked

    def give_up(self) -> None:
        assert self.question
        self._count(False)
        self._settled.add(self.question.key)

    def _count(self, right: bool) -> None:
        assert self.question
        if self.question.key not in self._tried:
            self._tried.add(self.question.key)
            self.asked, self.right = self.asked + 1, self.right + right
