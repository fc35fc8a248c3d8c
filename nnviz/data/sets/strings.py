"""Texts that are read by characters."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, partial

import numpy as np

from nnviz.core.resources import RESOURCES
from nnviz.core.text import Phrase
from nnviz.data.characters import line_table
from nnviz.data.sets.entry import NOISE, SIZE, Builtin
from nnviz.data.table import Table

_LETTERS, _STRINGS = "abcdefgh", 2000
_CONTROLS = (
    replace(
        SIZE, label=Phrase("Length"), default=5, help=Phrase("Letters in a string."), low=2, high=20, usual=(3, 5, 8)
    ),
    replace(
        NOISE,
        label=Phrase("Shorter strings"),
        help=Phrase("The share of the strings that are drawn with fewer letters."),
        usual=(0, 0.5),
    ),
)


def strings(change: Callable[[str], Iterable[str]], size: int, shorter: float, rng: np.random.Generator) -> Table:
    """Make different strings of random letters, each with its answer, such as “cab→bac”."""
    lengths = np.where(rng.random(_STRINGS) < shorter, rng.integers(1, size, _STRINGS), size)
    drawn = rng.choice(list(_LETTERS), (_STRINGS, size)).tolist()
    prompts = dict.fromkeys("".join(letters[:length]) for letters, length in zip(drawn, lengths, strict=True))
    return line_table(f"{prompt}→{''.join(change(prompt))}" for prompt in prompts)


def times_table() -> Table:
    """Make the multiplication table as it is chanted in Chinese."""
    digits = ["", *"一二三四五六七八九"]

    def chant(a: int, b: int) -> str:
        tens, ones = divmod(a * b, 10)
        lead = "得" if not tens else "十" if tens == 1 and ones else digits[tens] + "十"
        return digits[a] + digits[b] + lead + digits[ones]

    return line_table(["".join("，".join(chant(a, b) for a in range(1, b + 1)) + "。" for b in range(1, 10))])


@cache
def _first_chapter() -> Table:
    chapter = (RESOURCES / "data" / "alice.txt").read_text("utf-8").partition("CHAPTER II.")[0]
    return line_table([" ".join(chapter.replace("*", "").lower().split())])


SETS: dict[str, Builtin] = {
    "reverse": Builtin(Phrase("Reverse a string"), partial(strings, reversed), _CONTROLS),
    "sort": Builtin(Phrase("Sort a string"), partial(strings, sorted), _CONTROLS),
    "times-table": Builtin(Phrase("Chinese times table"), times_table),
    "alice-letters": Builtin(Phrase("Alice, letter by letter"), _first_chapter, credit="Lewis Carroll"),
}
