"""A kind of problem is a TOML file: an experiment with gaps, the numbers that may fill them, and the question."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from math import isfinite
from os import PathLike
from pathlib import Path
from random import Random
from typing import Any

from nnviz.core.errors import UserError, unknown
from nnviz.core.limits import Limit
from nnviz.core.resources import RESOURCES
from nnviz.core.text import Phrase, tr
from nnviz.core.words import Words
from nnviz.engine import experiment_file
from nnviz.engine.experiment import Experiment

FORMAT = 1
DEFAULT = "bp"
STEPS = Limit(12, Phrase("steps in a problem"))
CHOICES = Limit(10_000, Phrase("numbers in a range"))
_LISTS = ("ask", "ask_at_end", "omit", "nonzero", "varied", "needs")
_VALUES: dict[str, Any] = {
    "order": int | float,
    "steps": int,
    "drawing": bool,
    "distinct_rows": bool,
    "experiment": dict,
    "draw": dict,
    "given": dict,
} | dict.fromkeys(_LISTS, list)


@dataclass(frozen=True, eq=False)
class Template:
    """Quantities are named by their letter alone: "w" stands for every wᵢⱼ."""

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

    @property
    def model(self) -> str:
        return self.experiment(Random(0)).model

    def experiment(self, rng: Random) -> Experiment:
        def filled(part: Any) -> Any:
            if isinstance(part, dict):
                return {key: filled(value) for key, value in part.items()}
            if isinstance(part, list):
                return [filled(value) for value in part]
            if not (isinstance(part, str) and part.startswith("$")):
                return part
            if part[1:] not in self.choices:
                raise unknown(tr("range"), part[1:], self.choices)
            choices = self.choices[part[1:]]
            return choices[int(rng.random() * len(choices))]  # only random() is the same in every Python

        experiment = experiment_file.parse(filled(self.outline), Path())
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
    names = value if key in _LISTS else value.values() if key == "given" else ()
    return all(isinstance(name, str) for name in names) and (key != "steps" or value >= 1)


def read(path: str | PathLike[str]) -> Template:
    document = experiment_file.read_toml(path)
    experiment_file.check_format(document.get("format", FORMAT), FORMAT)
    known = ("format", "title", "question", *_VALUES)
    for key, value in document.items():
        if key not in known:
            raise unknown(tr("key"), key, known)
        if key in _VALUES and not _fits(key, value):
            message = Phrase("“{key}” in this template has the wrong kind of value: {value}")
            raise UserError(tr(message, key=key, value=repr(value)[:40]))
    if not {"question", "experiment"} <= document.keys() or not (document.get("ask") or document.get("ask_at_end")):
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
        document["experiment"],
        {name: _choices(name, given) for name, given in document.get("draw", {}).items()},
        document.get("given", {}),
        **{key: document.get(key, []) for key in _LISTS},
    )
    template.experiment(Random(0))
    return template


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
