"""Series, symbol streams and texts."""

from dataclasses import replace
from functools import cache, partial

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.resources import RESOURCES
from nnviz.core.text import Phrase
from nnviz.data.sets.entry import NOISE, SIZE, Builtin, made, text_file
from nnviz.data.sets.kingdom import kingdom
from nnviz.data.sets.simple_sentences import simple_sentences
from nnviz.data.table import Column, Table
from nnviz.data.text import sentences, text_table

_SENTENCES = replace(
    SIZE, label=Phrase("Sentences"), default=2000, help=Phrase("How many sentences to make."), usual=(200, 2000, 10000)
)
_LENGTH = replace(SIZE, label=Phrase("Length"), default=6000, usual=(300, 1000, 6000, 30000))
_DELAY = replace(
    SIZE, label=Phrase("Delay"), default=8, help=Phrase("The time steps between the cue and the question."),
    low=1, high=100, usual=(2, 4, 8, 16, 32),
)  # fmt: skip
_RECALL_ROWS = 500


def _series(column: Column, values: Array) -> Table:
    return Table("", (Column(Phrase("time step")), column), np.column_stack([np.arange(len(values)) + 1.0, values]))


def _symbols(name: Phrase, letters: str, codes: Array, noise: float, rng: np.random.Generator) -> Table:
    """Return a stream of symbols. `noise` is the share that is swapped for a random one."""
    codes = np.where(rng.random(len(codes)) < noise, rng.integers(len(letters), size=len(codes)), codes)
    return _series(Column(name, "target", tuple(letters)), codes)


def temporal_xor(size: int, noise: float, rng: np.random.Generator) -> Table:
    """Make two random bits, then their XOR, again and again."""
    a, b = rng.integers(2, size=(2, -(-size // 3)))
    return _symbols(Phrase("bit"), "01", np.column_stack([a, b, a ^ b]).ravel()[:size], noise, rng)


def syllables(size: int, noise: float, rng: np.random.Generator) -> Table:
    """Make syllables. The consonant is random, and decides the vowel and how long it lasts."""
    letters = "bdgaiu"
    text = "".join(rng.choice(["ba", "dii", "guuu"], size))[:size]
    return _symbols(Phrase("letter"), letters, np.array(list(map(letters.index, text))), noise, rng)


def waves(size: int, noise: float, rng: np.random.Generator) -> Table:
    angles = np.arange(size) * 2 * np.pi / 20
    heights = np.sin(angles) + 0.5 * np.sin(2 * angles) + noise * rng.normal(size=size)
    return _series(Column(Phrase("height"), "target"), heights)


def recall(delay: int, noise: float, rng: np.random.Generator) -> Table:
    """Make rows whose answer is their first letter. `noise` is the share of later steps with a letter, not a blank."""
    letters = rng.integers(3, size=(_RECALL_ROWS, delay + 1))
    letters[:, 1:][rng.random((_RECALL_ROWS, delay)) >= noise] = 3
    columns = [Column(f"t{time + 1}", categories=("A", "B", "C", "·")) for time in range(delay + 1)]
    answer = Column(Phrase("first letter"), "target", ("A", "B", "C"))
    return Table("", (*columns, answer), np.column_stack([letters, letters[:, 0]]).astype(float))


def contours(size: int, noise: float, rng: np.random.Generator) -> Table:
    """Make contours, each shifted up or down at random, so that no one time step gives its class away."""
    ramp = np.linspace(-1, 1, 8)
    shapes, labels = np.array([ramp, -ramp, 1 - 2 * abs(ramp), 2 * abs(ramp) - 1]), np.arange(size) % 4
    values = shapes[labels] + rng.uniform(-1, 1, (size, 1)) + noise * rng.normal(size=(size, len(ramp)))
    answer = Column(Phrase("contour"), "target", (Phrase("rise"), Phrase("fall"), Phrase("peak"), Phrase("dip")))
    columns = (Column(f"t{time + 1}") for time in range(len(ramp)))
    return Table("", (*columns, answer), np.column_stack([values, labels]))


@cache
def _alice() -> Table:
    return text_table(sentences((RESOURCES / "data" / "alice.txt").read_text("utf-8")))


SETS: dict[str, Builtin] = {
    "temporal-xor": Builtin(Phrase("Temporal XOR"), temporal_xor, (_LENGTH, NOISE), credit="Elman"),
    "syllables": Builtin(Phrase("ba, dii, guuu"), syllables, (_LENGTH, NOISE), credit="Elman"),
    "sunspots": Builtin(
        Phrase("Sunspots"), partial(text_file, "sunspots", labelled=False), credit="National Geophysical Data Center"
    ),
    "waves": Builtin(Phrase("Two waves"), waves, (replace(_LENGTH, default=300), NOISE)),
    "recall": Builtin(Phrase("Delayed recall"), recall, (_DELAY, replace(NOISE, default=1.0))),
    "contours": made(Phrase("Rise, fall, peak, dip"), contours, 300, 0.2),
    "sentences": Builtin(Phrase("Simple sentences"), simple_sentences, (_SENTENCES, NOISE)),
    "kingdom": Builtin(Phrase("Kings and kittens"), kingdom, (_SENTENCES, NOISE)),
    "alice": Builtin(Phrase("Alice in Wonderland"), _alice, credit="Lewis Carroll"),
}
