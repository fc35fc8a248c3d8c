"""A kind of problem is a TOML file: an experiment with gaps, the numbers that may fill them, and the question.

A problem that is no step of training, such as a count of parameters, writes out its `numbers` and its `working`.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache
from math import isfinite
from os import PathLike
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import numpy as np

from nnviz.core.errors import UserError, unknown
from nnviz.core.limits import Limit
from nnviz.core.resources import RESOURCES
from nnviz.core.text import Phrase, tr
from nnviz.core.words import Words
from nnviz.course.equations import Quantities
from nnviz.engine import experiment_file
from nnviz.engine.experiment import Experiment

FORMAT = 2  # added a template's own numbers and working, arrays of draws, and conditions
DEFAULT = "bp"
STEPS = Limit(12, Phrase("steps in a problem"))
CHOICES = Limit(10_000, Phrase("numbers in a range"))
_LISTS = ("ask", "ask_at_end", "omit", "nonzero", "varied", "needs", "exact", "require")
_GAP = re.compile(r"\$(?P<range>.*?)(?:\[(?P<shape>[1-9](?:, ?[1-9])?)\])?", re.DOTALL)
_VALUES: dict[str, Any] = {
    "order": int | float,
    "steps": int,
    "drawing": bool,
    "distinct_rows": bool,
    "experiment": dict,
    "draw": dict,
    "given": dict,
    "model": str,
    "numbers": dict,
    "indices": dict,
    "letters": dict,
    "working": list,
} | dict.fromkeys(_LISTS, list)


class Section(NamedTuple):
    """A titled part of a template's own working."""

    title: Words
    equations: list[str]
    mistakes: list[tuple[str, Words]]  # a wrong equation, and what is wrong with it


@dataclass(frozen=True, eq=False)
class Template:
    """A kind of problem. Quantities are named by their letter alone: "w" stands for every wᵢⱼ."""

    name: str
    title: Words
    question: Words
    order: float
    steps: int
    drawing: bool
    distinct_rows: bool
    outline: Mapping[str, Any]  # the experiment, in which "$name" is a gap
    choices: Mapping[str, list[Any]]
    given: Mapping[str, str]  # letter → the setting that is printed under it
    ask: list[str]
    ask_at_end: list[str]
    omit: list[str]  # from the key
    nonzero: list[str]
    varied: list[str]
    needs: list[str]  # phases
    exact: list[str]  # results that must need no rounding
    require: list[str]  # comparisons that must hold
    model: str
    numbers: Mapping[str, Any]  # the givens of its own working, with gaps
    indices: Mapping[str, int]
    letters: Mapping[str, str]
    working: list[Section]  # none where the network's own steps are the working

    def _filled(self, part: Any, rng: Random, known: Quantities | None) -> Any:
        """Fill each gap: "$w" is drawn, "$w[2,3]" is an array of draws, and "=2*w" follows from the numbers."""
        if isinstance(part, dict):
            return {key: self._filled(value, rng, known) for key, value in part.items()}
        if isinstance(part, list):
            return [self._filled(value, rng, known) for value in part]
        if known and isinstance(part, str) and part.startswith("="):
            return np.round(known.evaluate(part[1:]), 12).tolist()
        if not (isinstance(part, str) and (gap := _GAP.fullmatch(part))):
            return part
        if gap["range"] not in self.choices:
            raise unknown(tr("range"), gap["range"], self.choices)
        if gap["shape"]:
            shape = tuple(map(int, gap["shape"].split(",")))
            return self._filled(np.full(shape, "$" + gap["range"]).tolist(), rng, known)
        choices = self.choices[gap["range"]]
        return choices[int(rng.random() * len(choices))]  # only random() is the same in every Python

    def givens(self, rng: Random) -> Quantities:
        """Draw the numbers of a template that has its own working."""
        known = Quantities(self.indices)
        for name, outline in self.numbers.items():
            filled = self._filled(outline, rng, known)
            try:
                known.give(name, np.array(filled, dtype=float))
            except (TypeError, ValueError, OverflowError):
                raise _wrong_kind(f"numbers.{name}", outline) from None
        return known

    def experiment(self, rng: Random, known: Quantities | None = None) -> Experiment:
        experiment = experiment_file.parse(self._filled(self.outline, rng, known), Path())
        if "inputs" not in experiment.data:
            raise UserError(tr("A problem needs typed data, such as: data.inputs = [[0, 1]]"))
        # A problem is worked on its typed rows alone, so a template has no file read.
        return experiment.with_data({"shuffle": False, "test_file": None})


def _choices(name: str, given: Any) -> list[Any]:
    if isinstance(given, list) and given:
        return given
    if isinstance(given, dict) and given.keys() == {"from", "to", "step"}:
        ends = given["from"], given["to"], given["step"]
        if all(type(end) in (int, float) and isfinite(end) for end in ends) and given["step"] > 0:
            low, high, step = (Decimal(str(end)) for end in ends)
            CHOICES.check(count := int((high - low) / step) + 1 if high >= low else 0)
            if values := [float(value) for k in range(count) if (value := low + k * step)]:
                return values
    message = Phrase("“{name}” should be a list of values, or a range such as {example}.")
    raise UserError(tr(message, name=f"draw.{name}", example="{ from = 0.1, to = 0.9, step = 0.1 }"))


def _fits(key: str, value: Any) -> bool:
    if not isinstance(value, _VALUES[key]):
        return False
    if key == "indices":
        return all(type(size) is int and size >= 1 for size in value.values())
    names = value if key in _LISTS else value.values() if key in ("given", "letters") else ()
    return all(isinstance(name, str) for name in names) and (key != "steps" or value >= 1)


def _wrong_kind(key: str, value: Any) -> UserError:
    message = Phrase("“{key}” in this template has the wrong kind of value: {value}")
    return UserError(tr(message, key=key, value=repr(value)[:40]))


def _mistake(given: Any) -> tuple[str, Words]:
    match given:
        case {"line": str(line), "why": why, **rest} if not rest:
            return line, Words.read("why", why)
    raise _wrong_kind("working.mistakes", given)


def _section(given: Any) -> Section:
    match {"title": "", "mistakes": []} | given if isinstance(given, dict) else None:
        case {"title": title, "lines": [*lines], "mistakes": [*mistakes], **rest} if not rest:
            if all(isinstance(line, str) for line in lines):
                return Section(Words.read("title", title), lines, list(map(_mistake, mistakes)))
    raise _wrong_kind("working", given)


def read(path: str | PathLike[str]) -> Template:
    document = experiment_file.read_toml(path)
    experiment_file.check_format(document.get("format", FORMAT), FORMAT)
    known = ("format", "title", "question", *_VALUES)
    for key, value in document.items():
        if key not in known:
            raise unknown(tr("key"), key, known)
        if key in _VALUES and not _fits(key, value):
            raise _wrong_kind(key, value)
    worked = "experiment" in document or document.get("working")
    if not ("question" in document and worked and (document.get("ask") or document.get("ask_at_end"))):
        raise UserError(tr("A template needs a “question”, an [experiment], and “ask” or “ask_at_end”."))
    STEPS.check(document.get("steps", 1))
    template = Template(
        Path(path).stem,
        Words.read("title", document.get("title", Path(path).stem)),
        Words.read("question", document["question"]),
        document.get("order", 0),
        document.get("steps", 1),
        document.get("drawing", True),
        document.get("distinct_rows", False),
        document.get("experiment", {}),
        {name: _choices(name, given) for name, given in document.get("draw", {}).items()},
        document.get("given", {}),
        **{key: document.get(key, []) for key in _LISTS},
        **{key: document.get(key, {}) for key in ("numbers", "indices", "letters")},
        model=document.get("model", ""),
        working=list(map(_section, document.get("working", []))),
    )
    if not template.outline:
        return template
    givens = template.givens(Random(0)) if template.working else None
    return replace(template, model=template.experiment(Random(0), givens).model)


@cache
def bundled() -> dict[str, Template]:
    """Return the bundled templates, in teaching order."""
    templates = [read(path) for path in (RESOURCES / "problems").glob("*.toml")]
    return {template.name: template for template in sorted(templates, key=lambda each: (each.order, each.name))}


def templates_named(name: str) -> list[Template]:
    """Return a bundled template or a file's, or for "mixed" every bundled one."""
    if name.lower().endswith(".toml"):
        return [read(name)]
    if name not in (*bundled(), "mixed"):
        raise unknown(tr("kind of problem"), name, (*bundled(), "mixed"))
    return [template for template in bundled().values() if name in (template.name, "mixed")]


def suited_to(model: str) -> str:
    return next((template.name for template in bundled().values() if template.model == model), DEFAULT)
