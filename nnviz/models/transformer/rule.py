"""A decoder-only Transformer that learns to predict the next character. Typed vectors only pass through attention."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.dataset import END, Dataset, Rows
from nnviz.core.errors import UserError
from nnviz.core.model import Phase, State
from nnviz.core.numbers import dtype_of
from nnviz.core.picks import Part
from nnviz.core.settings import Settings
from nnviz.core.text import Phrase, tr
from nnviz.maths.batches import chunks
from nnviz.maths.embedding import add_rows
from nnviz.models.transformer.layers import Attend, Back, Heads, attention, column_sums, softmax, transformer_block
from nnviz.parts.descent.model import GradientModel
from nnviz.parts.descent.phases import Update
from nnviz.parts.generators import result_of

WAVE_BASE = 10_000
_VECTORS = limits.Limit(128, Phrase("vectors in one sequence"))
_SCORED_VALUES = 400_000  # held at once while scoring


@dataclass(slots=True)
class Tokens(Phase):
    rows: Array  # places in the training data
    tokens: Array  # sequences × positions
    targets: Array  # the same, with −1 where the next token is not scored


@dataclass(slots=True)
class Embed(Phase):
    emb: Array


@dataclass(slots=True)
class Position(Phase):
    pos: Array  # of one sequence
    x: Array


@dataclass(slots=True)
class NextToken(Phase):
    z: Array
    y_hat: Array


@dataclass(slots=True)
class Loss(Phase):
    losses: Array  # of each scored token
    loss: float


@dataclass(slots=True)
class OutputBack(Phase):
    dz: Array
    do: Array


class Written(NamedTuple):
    """A token that the network wrote, and what it was chosen from."""

    token: int
    chances: Array
    attention: Array  # blocks × heads × the last tokens before it


def sinusoids(length: int, d: int) -> Array:
    """Return the paper's positions: sines in the even columns and cosines in the odd, of ever longer waves."""
    columns = np.arange(d)
    angles = np.arange(length)[:, None] / WAVE_BASE ** (columns // 2 * 2 / d)
    return np.where(columns % 2, np.cos(angles), np.sin(angles))


def cross_entropies(z: Array, targets: Array) -> Array:
    """Return −ln ŷ of each scored token's target. It is found from z, since ŷ may have rounded to 0."""
    z, targets = z[targets >= 0], targets[targets >= 0]
    rows = np.arange(len(z))
    z = z - z[rows, z.argmax(1), None]
    return np.log(column_sums(np.exp(z).T)) - z[rows, targets]


class Transformer(GradientModel):
    curve_rows = 200

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        self.forward_only = not data.words
        if self.forward_only:
            _VECTORS.check(len(data.train))
            (self.length, self.d), self.blocks, self.steps_per_epoch = data.train.inputs.shape, 1, 1
        else:
            self.length, self.d, self.blocks = data.train.inputs.shape[1], settings["width"], settings["blocks"]
            self.use_batches(settings["batch_size"])
        self.shapes = self._shapes()
        self.use_weights(np.zeros(self._checked_size(), dtype_of(settings["precision"])), self._views)
        self.w = self.by_block(self.parameters)
        self._gradient = np.zeros_like(self.weights)
        self._gradients = self.by_block(self._views(self._gradient))
        self._waves = sinusoids(self.length, self.d).astype(self.weights.dtype)
        self._mask_of_all = np.zeros((self.length, self.length), self.weights.dtype)
        if settings["mask"]:
            self._mask_of_all[np.triu_indices(self.length, 1)] = -np.inf
        self._initialise()

    def step(self, number: int) -> Iterator[Phase]:
        if self.forward_only:
            yield from attention(self.data.train.inputs, self.w[1], self.heads(self.length), 1)
            return

        rows = self.batches.rows(number, self.rng)
        tokens, targets = self.data.train.inputs[rows], self.data.train.targets[rows]
        yield Tokens(rows, tokens, targets)

        o, backs = yield from self.forward(tokens, self.w)
        w, gradient = self.w[0], self._gradients[0]
        z = o.dot(w["output"]) + w["output_bias"]
        y_hat = softmax(z)
        yield NextToken(z, y_hat)

        targets = targets.ravel()
        losses = cross_entropies(z, targets)
        yield Loss(losses, losses.mean())

        # dz = (ŷ − y) / m for the m scored tokens, where y is 1 for the true next token
        scored = targets >= 0
        dz = y_hat * scored[:, None]
        dz[scored, targets[scored]] -= 1
        dz /= len(losses)
        dx = dz.dot(w["output"].T)
        gradient["output"][...], gradient["output_bias"][...] = o.T.dot(dz), column_sums(dz)
        yield OutputBack(dz, dx)

        for block in range(self.blocks, 0, -1):
            dx = yield from backs[block](dx, self._gradients[block])

        gradient["embedding"][...] = 0
        add_rows(gradient["embedding"], tokens.ravel(), dx)
        if "position" in gradient:
            gradient["position"][...] = dx.reshape(len(rows), -1, self.d).sum(0)
        descent = -self._gradient
        change = self.rate(1) * descent if self.plain else self.optimise(descent, 1)
        self.weights += change
        yield Update(descent, change)

    def forward(self, tokens: Array, w: list[State]) -> Generator[Phase, None, tuple[Array, dict[int, Back]]]:
        """Take sequences through the blocks. Return the last block's output, and each block's way back."""
        emb = w[0]["embedding"][tokens]
        yield Embed(emb)

        pos = self.positions(w[0])[: tokens.shape[1]]
        x = (emb + pos).reshape(-1, self.d)
        yield Position(pos, x)

        heads, backs = self.heads(tokens.shape[1]), {}
        for block in range(1, self.blocks + 1):
            x, backs[block] = yield from transformer_block(x, w[block], heads, block)
        return x, backs

    def positions(self, w: State) -> Array:
        if self.settings["positions"] == "learnt":
            return w["position"]
        return self._waves if self.settings["positions"] == "sinusoidal" else np.zeros_like(self._waves)

    def heads(self, length: int) -> Heads:
        size = self.inner // self.settings["heads"]
        scale = size**-0.5 if self.settings["scaled"] else 1.0
        return Heads(self.settings["heads"], size, scale, self._mask_of_all[:length, :length])

    @property
    def measure_every(self) -> int:
        return min(self.steps_per_epoch, 128)

    # The parameters

    @property
    def inner(self) -> int:
        """The columns of Q, K and V, over all the heads."""
        return self.d if self.settings["attention_width"] == "auto" else self.settings["attention_width"]

    def _shapes(self) -> dict[Part, tuple[int, ...]]:
        d, inner, hidden, words = self.d, self.inner, self.settings["feed_forward"], len(self.data.words)
        if inner % self.settings["heads"]:
            message = Phrase("The {width} columns of Q, K and V cannot be shared equally among {heads} heads.")
            raise UserError(tr(message, width=inner, heads=self.settings["heads"]))
        own: dict[str, tuple[int, ...]] = dict.fromkeys(("query", "key", "value"), (d, inner))
        if self.forward_only:
            return {Part(name, 1): shape for name, shape in own.items()}
        own |= {"join": (inner, d), "gain1": (d,), "shift1": (d,), "expand": (d, hidden), "expand_bias": (hidden,)}
        own |= {"contract": (hidden, d), "contract_bias": (d,), "gain2": (d,), "shift2": (d,)}
        shapes: dict[Part, tuple[int, ...]] = {Part("embedding"): (words, d)}
        if self.settings["positions"] == "learnt":
            shapes[Part("position")] = self.length, d
        shapes |= {Part(name, block): shape for block in range(1, self.blocks + 1) for name, shape in own.items()}
        return shapes | {Part("output"): (d, words), Part("output_bias"): (words,)}

    @property
    def _values_a_sequence(self) -> int:
        block = 4 * self.inner + 4 * self.d + self.settings["feed_forward"] + 2 * self.settings["heads"] * self.length
        return self.length * (self.blocks * block + 2 * len(self.data.words))

    def _checked_size(self) -> int:
        limits.PARAMETERS.check(size := sum(map(prod, self.shapes.values())))
        limits.BATCH_VALUES.check(self._values_a_sequence * (1 if self.forward_only else self.batches.size))
        return size

    def _views(self, flat: Array) -> State:
        parts = np.split(flat, np.cumsum([prod(shape) for shape in self.shapes.values()])[:-1])
        return {name: part.reshape(shape) for (name, shape), part in zip(self.shapes.items(), parts, strict=True)}

    def by_block(self, named: State) -> list[State]:
        """Return the parameters outside the blocks, and then those of each block, by their kind."""
        return [{p.kind: named[p] for p in self.shapes if p.layer == block} for block in range(self.blocks + 1)]

    def _initialise(self) -> None:
        for name, shape in self.shapes.items():
            values = self.parameters[name]
            if self.forward_only:  # so that an exercise without weights has Q = K = V = X
                values[...] = np.eye(self.d, self.inner)
            elif name.kind in ("embedding", "position"):
                values[...] = self.rng.normal(0, 0.5, shape)
            elif len(shape) == 2:
                values[...] = self.rng.uniform(-1, 1, shape) / np.sqrt(shape[0])
            elif name.kind.startswith("gain"):
                values[...] = 1

    # Answers

    def logits(self, tokens: Array, w: list[State], seen: list[Phase] | None = None) -> Array:
        """Return z, with a row for each token of these sequences."""
        return result_of(self.forward(tokens, w), seen)[0].dot(w[0]["output"]) + w[0]["output_bias"]

    def predict(self, inputs: Array) -> Array:
        """Return the probabilities of the token after each sequence, or the attention's output for typed vectors."""
        if self.forward_only:
            _VECTORS.check(len(inputs))
            allowed = np.tri(len(inputs), dtype=bool) | (not self.settings["mask"])
            heads = self.heads(0)._replace(mask=np.where(allowed, 0, -np.inf))
            return result_of(attention(inputs, self.w[1], heads, 1))[0]
        length = inputs.shape[1]
        return softmax(self.logits(inputs, self.w)[length - 1 :: length])

    def score(self, rows: Rows) -> dict[str, float]:
        """Return the loss, and the accuracy on whole answers (in running text, characters) with no later token seen."""
        if self.forward_only:
            return {}
        losses, right = [], []
        for part in chunks(len(rows), _SCORED_VALUES // self._values_a_sequence):
            tokens, targets = rows.inputs[part], rows.targets[part]
            z = self.logits(tokens, self.w)
            losses.append(cross_entropies(z, targets.ravel()))
            guesses = z.argmax(1).reshape(targets.shape)
            if not self.settings["mask"]:
                for place in np.flatnonzero((targets >= 0).any(0)):
                    guesses[:, place] = self.predict(tokens[:, : place + 1]).argmax(1)
            hits = (guesses == targets) | (targets < 0)
            right.append(hits.all(1) if self.data.separator else hits.mean(1))
        return {"loss": np.concatenate(losses).mean(), "accuracy": np.concatenate(right).mean()}

    def answer(self, inputs: Array) -> dict[str, Array] | None:
        return {f"h{k}": column for k, column in enumerate(self.predict(inputs).T, 1)} if self.forward_only else None

    def read_prompt(self, prompt: str) -> tuple[list[int], str]:
        """Return a prompt's tokens, and a note if it is unlike those of training. It has none if it cannot be read."""
        words, separator, notes = self.data.words, self.data.separator, []
        if separator:
            prompt = prompt.partition(separator)[0].strip()
        if unknown := "".join(dict.fromkeys(character for character in prompt if character not in words)):
            notes.append(
                tr("These characters are not in the training text, and are skipped: “{some}”", some=unknown[:20])
            )
        tokens = [words.index(character) for character in prompt if character in words]
        if separator and tokens:
            lengths = (self.data.train.targets >= 0).argmax(1)
            if len(tokens) >= self.length:
                message = Phrase("The prompt has {count} characters, and this network has room for {most}.")
                return [], tr(message, count=len(tokens), most=self.length - 1)
            if len(tokens) not in lengths:
                notes.append(tr("No training prompt has this length, so do not trust the answer."))
            tokens.append(words.index(separator))
        return tokens, " ".join(notes)

    def write(self, prompt: list[int]) -> Iterator[Written]:
        """Continue a prompt one token at a time, to the end of its answer or for `continuation` tokens."""
        tokens, rng, temperature = list(prompt), np.random.default_rng(0), self.settings["temperature"]
        for _ in range(self.length + 1 - len(prompt) if self.data.separator else self.settings["continuation"]):
            seen: list[Phase] = []
            z = self.logits(np.array([tokens[-self.length :]]), self.w, seen)[-1].astype(float)
            tokens.append(int((z + temperature * rng.gumbel(size=len(z))).argmax()))  # a draw from softmax(z / T)
            looks = np.array([phase.a[0, :, -1] for phase in seen if isinstance(phase, Attend)])
            yield Written(tokens[-1], softmax(z), looks)
            if self.data.separator and self.data.words[tokens[-1]] == END:
                return

    def continuation(self, prompt: str) -> tuple[str, str]:
        tokens, note = self.read_prompt(prompt)
        text = "".join(self.data.words[each.token] for each in self.write(tokens)) if tokens else ""
        return text.removesuffix(END) if self.data.separator else text, note
