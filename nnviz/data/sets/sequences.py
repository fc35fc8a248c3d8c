"""Series, symbol streams and texts."""

from dataclasses import replace
from functools import cache, partial

from nnviz.core.resources import RESOURCES
from nnviz.core.text import Phrase
from nnviz.data import streams
from nnviz.data.kingdom import kingdom
from nnviz.data.sets.entry import NOISE, SIZE, Builtin, made, text_file
from nnviz.data.table import Table
from nnviz.data.text import sentences, text_table

_SENTENCES = replace(
    SIZE, label=Phrase("Sentences"), default=2000, help=Phrase("How many sentences to make."), usual=(200, 2000, 10000)
)
_LENGTH = replace(SIZE, label=Phrase("Length"), default=6000, usual=(300, 1000, 6000, 30000))
_DELAY = replace(
    SIZE, label=Phrase("Delay"), default=8, help=Phrase("The time steps between the cue and the question."),
    low=1, high=100, usual=(2, 4, 8, 16, 32),
)  # fmt: skip


@cache
def _alice() -> Table:
    return text_table(sentences((RESOURCES / "data" / "alice.txt").read_text("utf-8")))


SETS: dict[str, Builtin] = {
    "temporal-xor": Builtin(Phrase("Temporal XOR"), streams.temporal_xor, (_LENGTH, NOISE), credit="Elman"),
    "syllables": Builtin(Phrase("ba, dii, guuu"), streams.syllables, (_LENGTH, NOISE), credit="Elman"),
    "sunspots": Builtin(
        Phrase("Sunspots"), partial(text_file, "sunspots", labelled=False), credit="National Geophysical Data Center"
    ),
    "waves": Builtin(Phrase("Two waves"), streams.waves, (replace(_LENGTH, default=300), NOISE)),
    "recall": Builtin(Phrase("Delayed recall"), streams.recall, (_DELAY, replace(NOISE, default=1.0))),
    "contours": made(Phrase("Rise, fall, peak, dip"), streams.contours, 300, 0.2),
    "kingdom": Builtin(Phrase("Kings and kittens"), kingdom, (_SENTENCES, NOISE)),
    "alice": Builtin(Phrase("Alice in Wonderland"), _alice, credit="Lewis Carroll"),
}
