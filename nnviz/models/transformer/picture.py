"""The Transformer's scenes: one sequence in a step, a prompt being continued, and the architecture."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.edits import SetOption
from nnviz.core.figures import Chooser, Figure, Ink, Quantity, Scale, Stack
from nnviz.core.markup import Node, Symbol, indexed, operator, plain
from nnviz.core.matrices import Block, Shown
from nnviz.core.model import Phase
from nnviz.core.picks import Part, Pick
from nnviz.core.presenter import Presenter
from nnviz.core.scene import SIZE, Arrow, Disc, Gauge, Grid, Item, Label, Plate, Point, Rect, Scene
from nnviz.core.text import Phrase, tr
from nnviz.models.transformer import layers, rule
from nnviz.models.transformer.equations import Equation, Equations
from nnviz.models.transformer.rule import Transformer, Written

_SPELT = {"\n": "¶", " ": "_", "\t": "→"}
_TOP, _HEIGHT = 46.0, 232.0  # of the rows of tokens
_KEYS, _QUERIES, _NEXT, _TRUE = 26.0, 150.0, 616.0, 658.0
_FAINTEST = 0.08  # less attention than this is drawn only for the token in question
_MOST_WRITTEN, _MOST_READ = 9, 16  # tokens in the picture of a prompt


def visible(character: str) -> str:
    """Return a character, or a mark for one that leaves no ink."""
    return _SPELT.get(character, character if character.isprintable() and character.strip() else "·")


def _link(start: Point, end: Point, share: float, focus: bool, **more: Any) -> Arrow:
    """Return a line that is as thick as the attention that it stands for."""
    width = 0.4 + (7 if focus else 3.5) * share
    return Arrow([start, end], ink="accent" if focus else "muted", width=width, heads=0, faint=not focus, **more)


def _box(rect: Rect, text: str, focus: bool = False, faint: bool = False, **more: Any) -> Iterator[Item]:
    """Yield a square with a character that fills it."""
    yield Disc(rect, square=True, focus=focus, faint=faint, **more)
    yield Label(rect.centre, text, size=max(int(rect.width * 0.65), 6), ink="text", bold=not faint, **more)


class StepPicture:
    """A row for each token: whom it attends to, the phase's matrices, and the token that it predicts."""

    def __init__(self, equations: Equations, names: Sequence[str], block: int, token: int) -> None:
        self.equations, self.model = equations, equations.model
        self.names, self.block, self.token = names, block, token
        self.pitch = min(_HEIGHT / len(names), 64)

    def y(self, place: int) -> float:
        return _TOP + (place + 0.5) * self.pitch

    def scene(self, equation: Equation, at: tuple[int, int]) -> Scene:
        items = [*self._attention(), *self._equation(equation, at), *self._predictions()]
        return Scene(items, legend={})

    def _token(self, x: float, place: int, text: str, **more: Any) -> Item:
        side = min(self.pitch - 1.5, 30)
        if side < 9:  # there is room only to mark it
            return Disc(Rect.around((x, self.y(place)), 14, self.pitch * 0.7), square=True, tip=text, **more)
        return Label((x, self.y(place)), text, size=int(min(side * 0.8, 17)), bold=True, **{"ink": "text", **more})

    def _attention(self) -> Iterator[Item]:
        equations, length = self.equations, len(self.names)
        yield Label((_KEYS, 34), tr("key"), size=11)
        yield Label((_QUERIES, 34), tr("query"), size=11)
        yield from self._heads()
        yield Plate(Rect(_QUERIES - 13, _TOP + self.token * self.pitch, 26, self.pitch), ink="accent")
        a = equations.matrix("a", self.block) if equations.has("a", self.block) else None
        for i in sorted(range(length), key=lambda i: i == self.token):
            for j in np.flatnonzero(equations.heads.mask[i] == 0).tolist():
                start, end, own = (_KEYS + 14, self.y(j)), (_QUERIES - 15, self.y(i)), i == self.token
                if a is None and own:
                    yield Arrow([start, end], width=1, heads=0, dashed=True, faint=True)
                elif a is not None and (own or a.values[i, j] >= _FAINTEST):
                    tip = f"{self.names[i]} ← {self.names[j]}: {a.values[i, j]:.0%}"
                    flow = own and isinstance(equations.presenter.phase, layers.Mix)
                    yield _link(start, end, a.values[i, j], own, tip=tip, pick=a.pick(i, j), flow=flow)
        for place, name in enumerate(self.names):
            yield self._token(_KEYS, place, name, pick=a and a.pick(self.token, place))
            yield self._token(_QUERIES, place, name, pick=self._row_pick(place))

    def _row_pick(self, place: int) -> Pick:
        """Return a click that turns to this token, and stays in the phase if that has a row for each."""
        own = self.equations.of(self.equations.presenter.phase)
        pick = own[0].result.pick(place, 0) if own else None
        return pick or Pick(Part("a", self.block), (place, 0, self.equations.head))

    def _heads(self) -> Iterator[Item]:
        count, title = self.equations.heads.number, tr("Head")
        if self.model.blocks > 1:
            title = tr("Block {number}, head", number=self.block)
        step = min(22, 84 / count)
        yield Label((172 - count * step, 12), title, size=12, align=1, width=168 - count * step)
        for head in range(count):
            rect = Rect.around((176 - (count - head - 0.5) * step, 12), step - 3)
            pick = Pick(Part("a", self.block), (self.token, 0, head))
            yield from _box(rect, str(head + 1), head == self.equations.head, pick=pick)

    def _equation(self, equation: Equation, at: tuple[int, int]) -> Iterator[Item]:
        pieces: list[Shown | Node] = [Shown(equation.result, at)]
        if equation.term:
            pieces += [operator(equation.relation), *equation.term.pieces(2, at)]
        blocks = [piece.block for piece in pieces if isinstance(piece, Shown)]
        signs = [_sign_width(piece) for piece in pieces if isinstance(piece, Node)]
        left, right = 184.0, SIZE[0] - 6 if self.model.forward_only else 590.0
        columns = [min(max(block.values.shape[1], 2), 20) for block in blocks]
        room = right - left - sum(signs) - 6 * len(blocks)
        cell = min(room / sum(columns), max(self.pitch, 20) * 1.3)
        x, widths = left + (room - cell * sum(columns)) / 2, iter(columns)
        middle = _TOP + self.pitch * len(self.names) / 2
        for piece in pieces:
            if isinstance(piece, Node):
                yield Label((x + _sign_width(piece) / 2, middle), piece, size=13, ink="text")
                x += _sign_width(piece)
                continue
            width, rows = cell * next(widths), len(piece.block.values)
            height = self.pitch * rows if rows == len(self.names) else min(max(cell, 7) * rows, 2 * (middle - _TOP))
            rect = Rect(x + 3, middle - height / 2, width, height)
            yield Label(rect.top(13), piece.block.symbol, size=14, ink="text")
            yield from self._grid(rect, piece)
            x += width + 6

    def _grid(self, rect: Rect, shown: Shown) -> Iterator[Item]:
        block, shape = shown.block, shown.block.values.shape
        is_masked = block.symbol.base == "A" and self.model.settings["mask"]
        yield Grid(
            rect,
            quantity=Quantity(block.entry, block.values, tint=block.tint),
            scale=Scale.signed(block.values),
            numbers=rect.width >= 26 * shape[1],
            blank=self.equations.heads.mask != 0 if is_masked else None,
            picks=partial(_cell_pick, block),
        )
        if shown.used:
            (row, rows), (column, columns) = (
                (0, count) if isinstance(used, slice) else (used, 1)
                for used, count in zip(shown.used, shape, strict=True)
            )
            yield Plate(rect.cell((shape[0], shape[1]), row, column, rows, columns), filled=False, focus=True)

    def _predictions(self) -> Iterator[Item]:
        if self.model.forward_only:
            return
        equations, words = self.equations, self.model.data.words
        yield Label((_NEXT + 21, 12), tr("Next token"), size=12)
        yield Label((_NEXT, 34), tr("guess"), size=11)
        yield Label((_TRUE, 34), tr("true"), size=11)
        y_hat = equations.matrix("y_hat", 0) if equations.has("y_hat", 0) else None
        for place, target in enumerate(equations.targets[equations.member].tolist()):
            if target >= 0:
                yield self._token(_TRUE, place, visible(words[target]))
            if target >= 0 and y_hat is not None:
                guess = int(y_hat.values[place].argmax())
                ink: Ink = "positive" if guess == target else "alarm"
                yield self._token(_NEXT, place, visible(words[guess]), ink=ink, pick=y_hat.pick(place, guess))
                if self.pitch > 10:
                    yield Label(((_NEXT + _TRUE) / 2, self.y(place)), "=" if guess == target else "≠", size=11, ink=ink)


def _sign_width(node: Node) -> float:
    return 34 if any(child.tag == "mfrac" for child in (node, *node.children)) else 7 + 7.0 * len(plain(node))


def _cell_pick(block: Block, cell: int) -> Pick | None:
    return block.pick(*divmod(cell, block.values.shape[1]))


def prompt_scene(presenter: Presenter[Transformer]) -> Figure:
    """Draw what the network writes after a typed prompt, and what it attends to for each character."""
    model, words = presenter.model, presenter.data.words
    examples = presenter.cached("prompts", lambda: presenter.data.prompts(5))
    prompt = str(presenter.view.options.get("prompt") or examples[0])
    typed = Chooser("prompt", tr("Prompt"), {each: each for each in (prompt, *examples)}, prompt, typed=True)
    heads = {"all": tr("All heads")}
    for block, head in np.ndindex(model.blocks, model.settings["heads"]):
        name = Phrase("Block {block}, head {number}") if model.blocks > 1 else Phrase("Head {number}")
        heads[f"{block + 1}.{head + 1}"] = tr(name, block=block + 1, number=head + 1)
    chosen = presenter.chooser("head", "", heads)
    tokens, note = model.read_prompt(prompt)
    if not tokens:
        return Stack((), note=note or tr("There is no prompt to continue."), choosers=(typed, chosen))

    written = list(islice(model.write(tokens), 60))
    if not presenter.data.separator:
        text = prompt + "".join(words[each.token] for each in written)
        note = f"{' '.join(text.split())}  {note}".strip()
    written = written[:_MOST_WRITTEN]
    picked = presenter.view.options.get("written", 0)
    picked = picked if picked in range(len(written)) else 0
    items = _prompt_items([visible(word) for word in words], tokens, written, picked, chosen.current)
    return Scene(list(items), (420.0, 236.0), legend={}, note=note, choosers=(typed, chosen))


def _looks(written: Written, head: str) -> Array:
    if head == "all":
        return np.asarray(written.attention.mean((0, 1)))
    block, number = map(int, head.split("."))
    return np.asarray(written.attention[block - 1, number - 1])


def _prompt_items(
    names: list[str], prompt: list[int], written: list[Written], picked: int, head: str
) -> Iterator[Item]:
    """A written character stands over the last token that it was predicted from."""
    read = [*prompt, *(each.token for each in written[:-1])]
    first = max(len(read) - _MOST_READ, 0)
    pitch = min(372 / (len(read) - first), 40)
    side, top, bottom = pitch - 3, 22.0, 142.0

    def x(place: int) -> float:
        return 46 + (place - first + 0.5) * pitch

    yield Label((42, top), tr("writes"), size=12, align=1, width=42)
    yield Label((42, bottom), tr("reads"), size=12, align=1, width=42)
    for k in sorted(range(len(written)), key=lambda k: k == picked):
        last, looks = len(prompt) - 1 + k, _looks(written[k], head)
        for place, share in enumerate(looks.tolist(), last + 1 - len(looks)):
            if place >= first and (k == picked or share >= _FAINTEST):
                tip = f"{names[written[k].token]} ← {names[read[place]]}: {share:.0%}"
                yield _link(
                    (x(place), bottom - side / 2 - 2), (x(last), top + side / 2 + 2), share, k == picked, tip=tip
                )
        box = Rect.around((x(last), top), side)
        tip = tr("Click to see what it attended to.")
        yield from _box(box, names[written[k].token], k == picked, tip=tip, press=SetOption("written", k))
    for place in range(first, len(read)):
        yield from _box(Rect.around((x(place), bottom), side), names[read[place]], faint=place >= len(prompt))

    chances = written[picked].chances
    quantity = Quantity(partial(indexed, "ŷ"), chances)
    yield Label((4, 184), tr("The likeliest next characters"), size=12, align=0)
    for rank, token in enumerate(np.argsort(-chances)[:3].tolist()):
        yield Label((14 + 140 * rank, 212), names[token], size=16, ink="text", bold=True)
        yield Gauge(Rect(28 + 140 * rank, 205, 70, 14), quantity=quantity, index=(token,), ink="accent")


_STAGES: tuple[tuple[Phrase, tuple[type, ...]], ...] = (
    (Phrase("Embedding"), (rule.Tokens, rule.Embed, rule.Position)),
    (Phrase("Q, K, V"), (layers.Project, layers.ProjectBack)),
    (
        Phrase("Attention"),
        (layers.Score, layers.Attend, layers.Mix, layers.MixBack, layers.AttendBack, layers.ScoreBack),
    ),
    (Phrase("Join and add"), (layers.Join, layers.JoinBack)),
    (Phrase("Layer norm"), ()),
    (Phrase("Feed-forward and add"), (layers.FeedForward, layers.FeedForwardBack)),
    (Phrase("Layer norm"), ()),
    (Phrase("Next token"), (rule.NextToken, rule.Loss, rule.OutputBack)),
)
_SIGNALS = "X", "Q, K, V", "H", "R", "N", "U", "O", "Ŷ"  # what each stage puts out


def architecture(model: Transformer, phase: Phase) -> Scene:
    """Draw the layers from the bottom up, with the one at work in violet."""
    current = next((place for place, (_, phases) in enumerate(_STAGES) if isinstance(phase, phases)), None)
    if isinstance(phase, layers.Normalise | layers.NormaliseBack):
        current = 2 + 2 * phase.which
    places = (1, 2) if model.forward_only else range(len(_STAGES))
    below = 0 if model.forward_only else 12  # room under the block for a residual link to branch off
    boxes = {place: Rect(100, 6 + 35 * k + below * (place == 0), 130, 22) for k, place in enumerate(reversed(places))}
    items: list[Item] = []

    def link(points: list[Point], into: int) -> Arrow:
        """Return an arrow into a stage, which turns round once the gradient has come back that far."""
        is_back = phase.name.endswith("_back") and current is not None and into >= current
        return Arrow(points[::-1], width=1.5, ink="error") if is_back else Arrow(points, width=1.5)

    if not model.forward_only:
        items.append(Plate(Rect(4, boxes[6].y - 6, 332, 219), dashed=True, filled=False))
        items.append(Label((330, boxes[6].y + 4), f"× {model.blocks}", align=1, bold=True))
        for start, end in ((1, 3), (5, 5)):
            (x, y), (_, to) = boxes[start].bottom(10), boxes[end].left()
            items.append(link([(x, y), (84, y), (84, to), boxes[end].left(1)], end))
            items.append(Label((80, (y + to) / 2), tr("residual link"), size=12, align=1, width=72))
    for place, box in boxes.items():
        items.append(Plate(box, focus=place == current, ink="accent" if place == current else None))
        items.append(Label(box.centre, tr(_STAGES[place][0]), ink="text", width=box.width - 4))
        items.append(Label(box.right(8), Symbol(_SIGNALS[place]), size=14, align=0))
        if place + 1 in boxes:
            items.append(link([box.top(), boxes[place + 1].bottom()], place + 1))
    return Scene(items, (340.0, 35.0 * len(boxes) + below), legend={})
