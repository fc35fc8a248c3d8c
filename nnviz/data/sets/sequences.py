"""Series, symbol streams and texts."""

from dataclasses import replace
from functools import cache

from nnviz.core.resources import RESOURCES
from nnviz.core.text import Phrase
from nnviz.data.kingdom import kingdom
from nnviz.data.sets.entry import NOISE, SIZE, Builtin
from nnviz.data.table import Table
from nnviz.data.text import sentences, text_table

_SENTENCES = replace(
    SIZE, label=Phrase("Sentences"), default=2000, help=Phrase("How many sentences to make."), usual=(200, 2000, 10000)
)


@cache
def _alice() -> Table:
    return text_table(sentences((RESOURCES / "data" / "alice.txt").read_text("utf-8")))


SETS: dict[str, Builtin] = {
    "kingdom": Builtin(Phrase("Kings and kittens"), kingdom, (_SENTENCES, NOISE)),
    "alice": Builtin(Phrase("Alice in Wonderland"), _alice, credit="Lewis Carroll"),
}
