"""Each phase's equations. One is written once, as matrices, and the formula of a single entry is read off it.

A row is a token, so a layer is XW in every notation. δ before a letter is the slope of the loss by that quantity.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Expr, Sum, Var, call, holds, lift
from nnviz.core.formula import Formula
from nnviz.core.markup import Index, Symbol, at, indexed
from nnviz.core.matrices import Applied, Block, MatrixEquation, Number, Operation, Term, number
from nnviz.core.model import Phase
from nnviz.core.picks import Part, Pick
from nnviz.core.presenter import Presenter
from nnviz.core.text import tr
from nnviz.models.transformer import layers, rule
from nnviz.models.transformer.layers import EPSILON, softmax
from nnviz.models.transformer.rule import WAVE_BASE, Transformer
from nnviz.parts.descent.formulas import Weight
from nnviz.parts.descent.outputs import shifted, softmax_saturated
from nnviz.parts.descent.phases import Update

SQUARE = ("s", "a", "ds", "da")  # queries × keys in each head. A pick is (query, key, head)
SHARED = ("q", "k", "v", "h", "dq", "dk", "dv", "dh")  # the heads share their columns
_SPELT = {"y_hat": "ŷ", "losses": "ℓ", "standard1": "r′", "standard2": "u′", "tokens": "I"}
# For each kind of parameter: its letter and its mark, then what it multiplies and the gradient of what it makes.
PARAMETERS = {
    "embedding": ("w", "emb", "tokens", "dx"),
    "position": ("pos", "", "places", "dx"),
    "query": ("w", "Q", "x", "dq"),
    "key": ("w", "K", "x", "dk"),
    "value": ("w", "V", "x", "dv"),
    "join": ("w", "O", "h", "dr"),
    "gain1": ("γ", "(1)", "standard1", "dn"),
    "shift1": ("β", "(1)", "", "dn"),
    "expand": ("w", "(1)", "n", "dnet"),
    "expand_bias": ("b", "(1)", "", "dnet"),
    "contract": ("w", "(2)", "f", "du"),
    "contract_bias": ("b", "(2)", "", "du"),
    "gain2": ("γ", "(2)", "standard2", "do"),
    "shift2": ("β", "(2)", "", "do"),
    "output": ("w", "Z", "o", "dz"),
    "output_bias": ("b", "Z", "", "dz"),
}
_RESULTS: dict[type, tuple[str, ...]] = {
    rule.Tokens: ("tokens",),
    rule.Embed: ("emb",),
    layers.Project: ("q", "k", "v"),
    layers.Score: ("s",),
    layers.Attend: ("a",),
    layers.Mix: ("h",),
    layers.Join: ("r",),
    layers.FeedForward: ("f", "u"),
    rule.NextToken: ("z", "y_hat"),
    rule.Loss: ("losses",),
    layers.FeedForwardBack: ("dnet", "dn"),
    layers.JoinBack: ("dh",),
    layers.MixBack: ("da", "dv"),
    layers.AttendBack: ("ds",),
    layers.ScoreBack: ("dq", "dk"),
    layers.ProjectBack: ("dx",),
}


def results_of(phase: Phase, blocks: int) -> list[Part]:
    """Return the matrices that a phase computes. Those outside the blocks are in block 0."""
    match phase:
        case rule.Position():
            return [Part("x", 1)]
        case layers.Normalise(block, which):
            return [Part("n" if which == 1 else "o", block)]
        case layers.NormaliseBack(block, which):
            return [Part("dr" if which == 1 else "du", block)]
        case rule.OutputBack():
            return [Part("dz", 0), Part("do", blocks)]
    return [Part(name, getattr(phase, "block", 0)) for name in _RESULTS.get(type(phase), ())]


def weight_symbol(name: Part, *index: Index) -> Symbol:
    letter, mark, *_ = PARAMETERS[name.kind]
    return indexed(letter, *index, sup=mark)


def _capital(letter: str) -> str:
    return letter.upper() if len(letter) == 1 and letter not in "ℓγβ" else letter


def _ones(rows: int, columns: int) -> Block:
    return Block(Symbol("1"), np.ones((rows, columns)), lambda *_: Symbol("1"))


@dataclass(frozen=True)
class _EntryByEntry(Applied):
    formula: Callable[[Expr], Expr]


def _var(block: Block, row: Index, column: Index) -> Var:
    return Var(block.entry(row, column), block.values[at(row), at(column)], "weight" if block.signed else block.tint)  # type: ignore[arg-type]


def entry(term: Term, row: Index, column: Index) -> Expr:
    """Return the arithmetic of one entry of a term."""
    match term:
        case Block():
            return _var(term, row, column)
        case Number():
            return term.expression
        case _EntryByEntry():
            return term.formula(entry(term.argument, row, column))
        case Operation("@", left, right):
            return Sum("m", entry(left, row, "m") * entry(right, "m", column))
    assert isinstance(term, Operation)
    a, b = entry(term.left, row, column), entry(term.right, row, column)
    return a + b if term.sign == "+" else a - b if term.sign == "−" else a * b


@dataclass(frozen=True)
class Equation:
    result: Block
    term: Term | None
    working: Callable[[int, int], list[Formula]] | None = None  # of an entry, where it cannot be read off the term
    note: str = ""
    relation: str = "="

    def formulas(self, row: int, column: int) -> list[Formula]:
        if self.working:
            return self.working(row, column)
        return [Formula(_var(self.result, row, column), entry(self.term, row, column))] if self.term else []

    @property
    def as_matrices(self) -> MatrixEquation:
        return MatrixEquation(self.result, self.term, self.relation, note=self.note)


class Equations:
    """The equations of one sequence of the batch, and of one head."""

    def __init__(self, presenter: Presenter[Transformer], head: int) -> None:
        self.presenter, self.model, self.head = presenter, presenter.model, head
        self.heads, self.member = self.model.heads(self.model.length), presenter.member
        self.loss = Symbol(presenter.notation.error)

    @cached_property
    def found(self) -> dict[str, Array]:
        """What the step has computed so far, for the whole batch, under the names of its parts."""
        found: dict[str, Array] = {}
        blocks = self.model.blocks
        for phase in self.presenter.phases:
            block, own = getattr(phase, "block", 0), results_of(phase, blocks)
            match phase:
                case rule.Tokens():
                    found[own[0]] = phase.tokens.reshape(-1, 1) == np.arange(len(self.model.data.words))
                case rule.Position():
                    found[own[0]] = phase.x
                case layers.Normalise():
                    found[own[0]], found[Part(f"standard{phase.which}", block)] = phase.out, phase.standard
                case layers.NormaliseBack():
                    found[own[0]] = phase.dsum
                case rule.Loss():
                    found[own[0]] = np.zeros((self.targets.size, 1))
                    found[own[0]][self.targets.ravel() >= 0, 0] = phase.losses
                case rule.OutputBack():
                    found[own[0]], found[own[1]] = phase.dz, phase.do
                case layers.ProjectBack():
                    found[own[0]] = found[Part("do", block - 1)] = phase.dx
                case _:
                    found |= {Part(each.name, block): getattr(phase, each.name) for each in fields(phase)}  # type: ignore[arg-type]
        return found

    @property
    def targets(self) -> Array:
        return self.presenter.earlier(rule.Tokens).targets

    def has(self, name: str, block: int) -> bool:
        return Part(name, block) in self.found

    def matrix(self, name: str, block: int, whole: bool = False) -> Block:
        """Return a matrix with a row for each token: the head's share of it, unless the `whole` is wanted."""
        part, head, length = Part(name, block), self.head, self.model.length
        values, first, mark = self.found[part], 0, f"({head + 1})" if self.heads.number > 1 else ""
        if name in SQUARE:
            values = values[self.member, head]
        else:
            values = values.reshape(-1, length, values.shape[-1])[self.member]
        if name in SHARED and not whole:
            first = head * self.heads.size
            values = values[:, first : first + self.heads.size]
        elif name not in SQUARE:
            mark = ""
        prefix, letter = ("δ", name[1:]) if name.startswith("d") else ("", _SPELT.get(name, name))
        # A gradient that arrives from the block above was computed there, as a block's input was below.
        if name == "do" and block < self.model.blocks:
            part = Part("dx", block + 1)
        elif name == "x" and block > 1:
            part = Part("o", block - 1)

        def symbol(row: Index, column: Index) -> Symbol:
            columns = () if name == "losses" else (column if isinstance(column, str) else column + first,)
            return indexed(prefix + letter, row, *columns, sup=mark if name in SQUARE else "")

        def pick(row: int, column: int) -> Pick | None:
            if name.startswith("standard"):
                return None
            return Pick(part, (row, column, head) if name in SQUARE else (row, column + first))

        return Block(
            Symbol(prefix + _capital(letter), sup=mark), values, symbol, pick=pick, tint="error" if prefix else ""
        )

    def weights(self, name: Part, values: Array | None = None, rows: int = 1) -> Block:
        """Return a parameter as the step began. A vector is a row, which may be repeated for each token."""
        values = self.presenter.before[name] if values is None else values
        own, axes = weight_symbol(name), values.ndim
        return Block(
            Symbol(_capital(own.base), sup=own.sup),
            values if axes == 2 else np.tile(values, (rows, 1)),
            lambda *index: weight_symbol(name, *index[-axes:]),
            pick=lambda *index: Pick(name, index[-axes:]),
            signed=True,
        )

    def _parameter(self, block: int, kind: str) -> Block:
        return self.weights(Part(kind, block or None), rows=self.model.length)

    def of(self, phase: Phase) -> list[Equation]:
        """Return an equation for each of `results_of` the phase."""
        block = getattr(phase, "block", 0)
        m, w = partial(self.matrix, block=block), partial(self._parameter, block)
        repeated = tr("A bias is repeated in every row.")
        match phase:
            case rule.Tokens():
                return [Equation(m("tokens"), None, note=tr("A row of I has a 1 in the column of its character."))]
            case rule.Embed():
                return [Equation(m("emb"), m("tokens") @ w("embedding"), self._looked_up)]
            case rule.Position():
                return [self._position(phase)]
            case layers.Project():
                made = {"q": "query", "k": "key", "v": "value"}
                return [Equation(m(name, whole=True), m("x") @ w(kind)) for name, kind in made.items()]
            case layers.Score():
                return [Equation(m("s"), self._scaled(m("q") @ m("k").T))]
            case layers.Attend():
                return [self._attend(m("a"), m("s"))]
            case layers.Mix():
                return [Equation(m("h"), m("a") @ m("v"))]
            case layers.Join():
                return [Equation(m("r"), m("x") + m("h", whole=True) @ w("join"))]
            case layers.Normalise():
                return [self._normalise(phase)]
            case layers.FeedForward():
                net = m("n") @ w("expand") + w("expand_bias")
                relu = _EntryByEntry("ReLU", lambda x: np.maximum(x, 0), net, lambda x: call("max", 0, x))
                total = m("n") + m("f") @ w("contract") + w("contract_bias")
                return [Equation(m("f"), relu, note=repeated), Equation(m("u"), total)]
            case rule.NextToken():
                z, y_hat = m("z"), m("y_hat")
                logits = self.matrix("o", self.model.blocks) @ w("output") + w("output_bias")
                chances = Equation(y_hat, Applied("softmax", softmax, z), partial(self._softmax, y_hat, z, None))
                return [Equation(z, logits, note=repeated), chances]
            case rule.Loss():
                logs = Applied("ln", lambda y: np.log(np.maximum(y, 1e-300)), m("y_hat"))
                total = -((self.wanted * logs) @ _ones(len(self.model.data.words), 1))
                return [Equation(m("losses"), total, partial(self._loss, phase))]
            case rule.OutputBack():
                y = self.wanted
                scored = Block(Symbol("C"), y.values.any(1, keepdims=True) + 0 * y.values, lambda i, _: indexed("c", i))
                return [
                    Equation(m("dz"), number(1 / self.count) * (scored * m("y_hat") - y)),
                    Equation(self.matrix("do", self.model.blocks), m("dz") @ w("output").T),
                ]
            case layers.NormaliseBack():
                return [self._normalise_back(phase)]
            case layers.FeedForwardBack():
                slope = _EntryByEntry("ReLU′", lambda f: (f > 0) * 1.0, m("f"), lambda f: holds(f, ">", 0))
                return [
                    Equation(m("dnet"), slope * (m("du") @ w("contract").T)),
                    Equation(m("dn"), m("du") + m("dnet") @ w("expand").T),
                ]
            case layers.JoinBack():
                return [Equation(m("dh", whole=True), m("dr") @ w("join").T)]
            case layers.MixBack():
                return [Equation(m("da"), m("dh") @ m("v").T), Equation(m("dv"), m("a").T @ m("dh"))]
            case layers.AttendBack():
                return [self._attend_back(m("ds"), m("a"), m("da"))]
            case layers.ScoreBack():
                return [
                    Equation(m("dq"), self._scaled(m("ds") @ m("k"))),
                    Equation(m("dk"), self._scaled(m("ds").T @ m("q"))),
                ]
            case layers.ProjectBack():
                total = m("dr")
                for name, kind in (("dq", "query"), ("dk", "key"), ("dv", "value")):
                    total += m(name, whole=True) @ w(kind).T
                return [Equation(m("dx"), total)]
        return []

    # The equations whose entries need their own working

    def _scaled(self, term: Term) -> Term:
        size = Var(Symbol("d", "k"), self.heads.size)
        return number(1 / call("sqrt", size)) * term if self.model.settings["scaled"] else term

    def _looked_up(self, row: int, column: int) -> list[Formula]:
        token = int(self.presenter.earlier(rule.Tokens).tokens[self.member, row])
        return [Formula(_var(self.matrix("emb", 0), row, column), _var(self._parameter(0, "embedding"), token, column))]

    def _position(self, phase: rule.Position) -> Equation:
        kind, x = self.model.settings["positions"], self.matrix("x", 1)
        pos = Block(Symbol("pos"), phase.pos, partial(indexed, "pos"))
        pos = self._parameter(0, "position") if kind == "learnt" else pos
        plain = Equation(x, self.matrix("emb", 0) + pos)

        def working(row: int, column: int) -> list[Formula]:
            power = Var(Symbol("2m"), column // 2 * 2) / Var(Symbol("d"), self.model.d)
            angle = (Var(Symbol("i"), row + 1) - 1) / lift(WAVE_BASE) ** power
            wave = Formula(_var(pos, row, column), call("cos" if column % 2 else "sin", angle))
            return [wave, *plain.formulas(row, column)]

        return replace(plain, working=working) if kind == "sinusoidal" else plain

    def _softmax(self, result: Block, scores: Block, mask: Array | None, row: int, column: int) -> list[Formula]:
        if mask is not None and mask[row, column]:
            return [Formula(_var(result, row, column), lift(0))]
        seen = scores.values[row] if mask is None else scores.values[row, mask[row] == 0]
        own, every = _var(scores, row, column), Var(scores.entry(row, "m"), seen)  # type: ignore[arg-type]
        total = Sum("m", call("exp", shifted(every, seen)), keep=column)
        return [Formula(_var(result, row, column), call("exp", shifted(own, seen)) / total)]

    def _attend(self, a: Block, s: Block) -> Equation:
        mask = self.heads.mask
        note = tr("The softmax of a row leaves out the later tokens, as if their scores were −∞.")
        term = Applied("softmax", lambda scores: softmax(scores + mask), s)
        return Equation(a, term, partial(self._softmax, a, s, mask), note if mask.any() else "")

    def _attend_back(self, ds: Block, a: Block, da: Block) -> Equation:
        def working(i: int, j: int) -> list[Formula]:
            mean = Sum("m", _var(a, i, "m") * _var(da, i, "m"))
            return [Formula(_var(ds, i, j), _var(a, i, j) * (_var(da, i, j) - mean))]

        return Equation(ds, a * (da - (a * da) @ _ones(*a.values.shape)), working)

    def _row_statistics(self, block: int, which: int) -> tuple[Array, Array]:
        """Return μ and σ of each token of the sequence."""
        phases = (each for each in self.presenter.phases if isinstance(each, layers.Normalise))
        phase = next(each for each in phases if (each.block, each.which) == (block, which))
        return phase.mean.reshape(-1, self.model.length)[self.member], phase.spread.reshape(-1, self.model.length)[
            self.member
        ]

    def _normalise(self, phase: layers.Normalise) -> Equation:
        block, which, d = phase.block, phase.which, Var(Symbol("d"), self.model.d)
        x, out = (self.matrix(name, block) for name in ("rn" if which == 1 else "uo"))
        gain, shift = self._parameter(block, f"gain{which}"), self._parameter(block, f"shift{which}")
        means, spreads = self._row_statistics(block, which)

        def working(i: int, j: int) -> list[Formula]:
            mean, spread = Var(indexed("μ", i), means[i]), Var(indexed("σ", i), spreads[i])
            variance = Sum("m", (_var(x, i, "m") - mean) ** 2) / d
            return [
                Formula(mean, Sum("m", _var(x, i, "m")) / d),
                Formula(spread, call("sqrt", variance + Var(Symbol("ε"), EPSILON))),
                Formula(_var(out, i, j), _var(gain, i, j) * ((_var(x, i, j) - mean) / spread) + _var(shift, i, j)),
            ]

        def standard(rows: Array) -> Array:
            return (rows - rows.mean(1, keepdims=True)) / np.sqrt(rows.var(1, keepdims=True) + EPSILON)

        note = tr(
            "norm takes each row's mean μ off it, and divides by its spread σ. γ and β are repeated in every row."
        )
        return Equation(out, gain * Applied("norm", standard, x) + shift, working, note)

    def _normalise_back(self, phase: layers.NormaliseBack) -> Equation:
        block, which, d = phase.block, phase.which, Var(Symbol("d"), self.model.d)
        dx, dout = (self.matrix(name, block) for name in (("dr", "dn") if which == 1 else ("du", "do")))
        gain, standard = self._parameter(block, f"gain{which}"), self.matrix(f"standard{which}", block)
        spreads = self._row_statistics(block, which)[1]

        def working(i: int, j: int) -> list[Formula]:
            pulls = entry(gain * dout, i, "m")
            along = _var(standard, i, j) * (Sum("m", pulls * _var(standard, i, "m")) / d)
            total = entry(gain * dout, i, j) - Sum("m", pulls) / d - along
            return [Formula(_var(dx, i, j), 1 / Var(indexed("σ", i), spreads[i]) * total)]

        def back(pulls: Array) -> Array:
            along = (pulls * standard.values).mean(1, keepdims=True)
            return (pulls - pulls.mean(1, keepdims=True) - standard.values * along) / spreads[:, None]

        note = tr("norm′ takes off each row's mean and its part along the normalised row, and divides by σ.")
        return Equation(dx, Applied("norm′", back, gain * dout), working, note)

    @property
    def wanted(self) -> Block:
        """Y, with a 1 for each true next token. A row that is not scored has none."""
        values = self.targets[self.member, :, None] == np.arange(len(self.model.data.words))
        return Block(Symbol("Y"), values, partial(indexed, "y"))

    @property
    def count(self) -> Var:
        return Var(Symbol("M"), (self.targets >= 0).sum())

    def _loss(self, phase: rule.Loss, row: int, _: int) -> list[Formula]:
        mean = Formula(Var(self.loss, phase.loss, "error"), Sum("m", Var(Symbol("ℓ", "m"), phase.losses)) / self.count)
        if (target := int(self.targets[self.member, row])) < 0:
            return [mean]
        z, own = self.matrix("z", 0), -call("ln", _var(self.matrix("y_hat", 0), row, target))
        if softmax_saturated(scores := z.values[row]):
            total = Sum("m", call("exp", shifted(_var(z, row, "m"), scores)))
            own = call("ln", total) - shifted(_var(z, row, target), scores)
        return [Formula(_var(self.matrix("losses", 0), row, 0), own), mean]

    # The update

    def _of_batch(self, name: str, block: int) -> Block:
        """Return a matrix with a row for each token of every sequence."""
        if name == "places":
            places = np.tile(np.eye(self.model.length), (len(self.targets), 1))
            return Block(Symbol("I"), places, partial(indexed, "I"))
        block = block or {"dx": 1, "o": self.model.blocks}.get(name, 0)
        return replace(self.matrix(name, block, whole=True), values=self.found[Part(name, block)], pick=lambda *_: None)

    def _gradient(self, name: Part) -> tuple[Term, Callable[..., Expr]]:
        """Return a parameter's gradient, and the arithmetic of one entry of it."""
        *_, source, made = PARAMETERS[name.kind]
        terms: Term = self._of_batch(made, name.layer)
        if self.presenter.before[name].ndim == 2:
            product = self._of_batch(source, name.layer).T @ terms
            return product, partial(entry, product)
        if source:
            terms = self._of_batch(source, name.layer) * terms
        return _ones(1, self.targets.size) @ terms, lambda column: Sum("m", entry(terms, "m", column))

    def weight(self, name: Part, index: tuple[int, ...]) -> Weight:
        return Weight(name, index, weight_symbol(name, *index), self._gradient(name)[1](*index))

    def update(self, phase: Update, name: Part) -> list[Equation]:
        def block(flat: Any) -> Block:
            return self.weights(name, self.model.views(flat)[name])

        note = tr("The gradient sums over every token of every sequence. The optimiser turns it into the change.")
        moved = self.weights(name) + block(phase.change).prefixed("Δ")
        return [
            Equation(
                replace(block(-phase.descent).prefixed("δ"), signed=False, tint="error"),
                self._gradient(name)[0],
                note=note,
            ),
            Equation(block(self.model.weights), moved, relation="←"),
        ]
