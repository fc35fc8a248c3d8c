"""Each network's pseudocode, from `resources/algorithms/<model>.toml`.

A file is a list of `[[lines]]`, each with some of these keys:

    text.en, text.zh   words, with **keywords** and $symbols$
    formula            what follows the words
    duda               its form in another notation, under that notation's key, where it differs; `modern`
                       takes Duda's form unless it has its own
    depth              how far it is indented
    phases             the names of the phases that it stands for
    turn               "last" or "earlier", where a step has several phases of one name
    beside             a phase that the step must also have, where two stages use one name
    when, unless       settings, each with a value or a list of them: all must hold, or not all; or a list of such
    last               true ends the listing here, for a variant that replaces the rest of the rule
    include            a file in `parts/`, whose lines go here and take this line's depth, phases and conditions

In a formula, x_i and w_{hj} are subscripts, d^2 is a superscript, and a backslash begins an upright word.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from nnviz.core.notation import NOTATIONS
from nnviz.core.resources import RESOURCES
from nnviz.core.settings import Settings
from nnviz.core.words import Words
from nnviz.engine.experiment_file import read_toml

FOLDER = RESOURCES / "algorithms"
_WORDS = re.compile(r"\*\*(?P<keyword>.+?)\*\*|\$(?P<formula>.+?)\$|(?P<words>[^*$]+)")
_SYMBOLS = re.compile(r"(?P<mark>[_^])(?:\{(?P<group>.*?)\}|(?P<one>.))|\\(?P<name>[A-Za-z]+)|(?P<sign>.)")


class Span(NamedTuple):
    text: str
    style: Literal["words", "keyword", "variable", "sign"]
    level: int = 0  # −1 is a subscript, and 1 a superscript


@dataclass(frozen=True)
class PseudocodeLine:
    text: Words
    formula: str = ""
    forms: Mapping[str, str] = field(default_factory=dict)  # the formula in other notations, by key
    depth: int = 0
    phases: tuple[str, ...] = ()
    turn: str = ""
    beside: str = ""
    last: bool = False
    conditions: tuple[tuple[Settings, bool], ...] = ()  # settings, and whether they should hold

    def applies(self, settings: Settings) -> bool:
        return all(
            all(settings.get(key) in _listed(values) for key, values in asked.items()) == wanted
            for asked, wanted in self.conditions
        )

    def places(self, names: Sequence[str]) -> list[int]:
        """Return which of a step's phases it stands for."""
        found = [k for k, name in enumerate(names) if name in self.phases and self.beside in ("", *names)]
        return {"": found, "last": found[-1:], "earlier": found[:-1]}[self.turn]

    def spans(self, notation: str) -> list[Span]:
        """Return the line as styled pieces of text, in the current language."""
        spans: list[Span] = []
        for part in _WORDS.finditer(words := str(self.text)):
            if part["formula"]:
                spans += _symbols(part["formula"])
            else:
                spans.append(Span(part["keyword"], "keyword") if part["keyword"] else Span(part["words"], "words"))
        formula = self.forms.get(notation) or self.forms.get(NOTATIONS[notation].like, self.formula)
        if words and formula and not words.endswith("："):
            spans.append(Span(" ", "words"))
        return [*spans, *_symbols(formula)]


def _listed(values: Any) -> list[Any]:
    return values if isinstance(values, list) else [values]


def _symbols(formula: str, level: int = 0) -> Iterator[Span]:
    for part in _SYMBOLS.finditer(formula):
        if part["mark"]:
            yield from _symbols(part["group"] or part["one"], -1 if part["mark"] == "_" else 1)
        else:
            sign = part["sign"] or ""
            yield Span(part["name"] or sign, "variable" if sign.isalpha() else "sign", level)


def _read(path: Path, outer: PseudocodeLine) -> Iterator[PseudocodeLine]:
    for table in read_toml(path)["lines"]:
        given = dict(table)
        own = tuple((each, key == "when") for key in ("when", "unless") for each in _listed(given.pop(key, [])))
        part = given.pop("include", "")
        line = replace(
            outer,
            text=Words.read("text", given.pop("text", "")),
            depth=outer.depth + given.pop("depth", 0),
            phases=tuple(given.pop("phases", outer.phases)),
            forms={key: given.pop(key) for key in NOTATIONS if key in given},
            conditions=outer.conditions + own,
            **given,
        )
        yield from _read(FOLDER / "parts" / f"{part}.toml", line) if part else [line]


@cache
def every_line(model: str) -> tuple[PseudocodeLine, ...]:
    """Return the lines of all the variants of a rule. A network without a file has none."""
    path = FOLDER / f"{model}.toml"
    return tuple(_read(path, PseudocodeLine(Words({})))) if path.is_file() else ()


def pseudocode(model: str, settings: Settings) -> tuple[PseudocodeLine, ...]:
    lines = [line for line in every_line(model) if line.applies(settings)]
    return tuple(lines[: next((place for place, line in enumerate(lines, 1) if line.last), None)])
