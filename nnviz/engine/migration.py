"""Bringing a saved run of an earlier format up to date. Each change of format is one function here.

A function edits `run.json` as a dictionary, and the arrays by group and name: "" holds the tables and the split,
and "checkpoints/STEP" holds a network's state. It must not depend on rules that later versions may change.
"""

import re
from contextlib import suppress
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.data.reading.names import says
from nnviz.engine.experiment import Experiment
from nnviz.models.catalogue import CATALOGUE

Document = dict[str, Any]
Groups = dict[str, dict[str, Array]]

_STATE_HOLDERS = ("net", "trainer", "walker")
_STATE_WORDS = {"batches": "row", "descent": "optimiser", "progress": "stage", "twin": "baseline"}


def migrate(document: Document, groups: Groups) -> None:
    """Apply every change of format that came after the document's own."""
    for change in _CHANGES[document["format"] - 1 :]:
        change(document, groups)


def _from_format_1(document: Document, groups: Groups) -> None:
    """Write down what format 1 left to be worked out again on opening, as its release worked it out."""
    table = document["tables"]["table"]
    for each in document["tables"].values():
        percentages = [note for note in each["notes"] if "50%" in note]  # the only trace of a unit, in both languages
        for column in each["columns"]:
            column["unit"] = "%" if any(f"“{column['name']}”" in note for note in percentages) else ""
    # With no validation rows stored, they are drawn from the seed alone, as they were then.
    ordered = Experiment(document["experiment"]["model"]).kind.needs.ordered
    dating = _dating_in_format_1(table["columns"], groups[""]["table"]) if ordered else []
    document["split"] = {"by_time": False, "dating": dating, "newest_first": False}
    data = document["experiment"].get("data", {})
    if ordered and "name" not in data:  # a series was learnt as it stood
        document["experiment"]["data"] = data
        data["learn"] = "values"
    if ordered and any("context" in state for state in groups.values()):  # and from its own past alone
        data.pop("use", None)
    if data.get("categories") == "ordinal":
        inputs = [column for column in table["columns"] if column["role"] == "input" and column["categories"]]
        data["order"] = {_name(column["name"]): list(map(_name, column["categories"])) for column in inputs}
    targets = [k for k, column in enumerate(table["columns"]) if column["role"] == "target"]
    numbers = all(table["columns"][k]["categories"] is None for k in targets)
    if table["exact"] and numbers and np.isnan(groups[""]["table"][:, targets]).any():
        data["as_number"] = [_name(table["columns"][k]["name"]) for k in targets]  # a blank made 0 and 1 numbers
    model = document["experiment"]["model"]
    for group, state in groups.items():
        if group.startswith("checkpoints/"):
            names = {path: _state_name(path) for path in state} if model in CATALOGUE else _own_state_names(model)
            groups[group] = {names.get(path, path): values for path, values in state.items()}


def _own_state_names(model: str) -> dict[str, str]:
    """Return the name of each attribute that a user's own network saves, if its file has since given them names."""
    memory = Experiment(model).kind.model.memory
    return {path: name for name, path in memory.items()} if isinstance(memory, dict) else {}


def _state_name(path: str) -> str:
    """Return the name of a piece of state that format 1 saved under the path of its attribute."""
    return "_".join(_STATE_WORDS.get(word, word) for word in path.split(".") if word not in _STATE_HOLDERS)


def _name(stored: Any) -> str:
    return str(stored["phrase"] if isinstance(stored, dict) else stored)


def _dating_in_format_1(columns: list[dict[str, Any]], cells: Array) -> list[int]:
    """Return the column that put a series in order: the first with whole dates, or with times that rise or fall."""
    time = re.compile(r"year|month|week|day|date|time|timestamp|t|step|period|年|年份|月份|日期|时间")
    date = re.compile(r"\d{4}-\d\d(-\d\d( [\d:]+)?)?")
    targets, inputs = ([k for k, c in enumerate(columns) if c["role"] == role] for role in ("target", "input"))
    series = (targets or inputs or [0])[-1]
    for place, (column, values) in enumerate(zip(columns, cells.T, strict=True)):
        if place == series or np.isnan(values).any():
            continue
        if column["categories"] is None:
            gaps = np.diff(values)
            if says(time, _name(column["name"])) and ((gaps > 0).all() or (gaps < 0).all()):
                return [place]
        elif all(date.fullmatch(_name(text)) for text in column["categories"]):
            with suppress(ValueError):
                np.array(column["categories"], "datetime64[s]")
                return [place]
    return []


_CHANGES = (_from_format_1,)
FORMAT = len(_CHANGES) + 1
