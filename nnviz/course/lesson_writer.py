"""Writing a view of a run as a page, and adding a page to a lesson's file without disturbing what is there."""

import tomllib
from collections.abc import Iterator, Mapping, MutableMapping
from contextlib import suppress
from dataclasses import asdict, replace
from itertools import groupby
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import AoT

from nnviz.core.edits import Act, Assign, Retune
from nnviz.core.errors import UserError
from nnviz.core.files import opening, save_text
from nnviz.core.presenter import View
from nnviz.core.settings import EPOCHS
from nnviz.course import lessons
from nnviz.course.rich_text import upgraded
from nnviz.engine import experiment_file
from nnviz.engine.experiment import SEED, Experiment
from nnviz.engine.record import Record
from nnviz.engine.run import Run
from nnviz.session.difference import MODEL
from nnviz.session.script import SIDES, Beat

TEXTS = ("text", "watch", "try", "then")


def _experiment(record: Record, path: Path) -> dict[str, Any]:
    """Return the run's start, with any setting that would otherwise come out differently written out."""
    experiment = record.experiment
    if experiment.lost_file:
        experiment = replace(experiment, data=experiment_file.typed_data(experiment))
    document = experiment_file.portable(experiment, path)
    again = Run(experiment_file.parse(document, path.parent))
    settings = {key: value for key, value in record.settings.items() if value != again.settings[key]}
    epochs = -(-record.step // again.model.steps_per_epoch)
    if epochs > record.settings[EPOCHS.key]:  # it was stepped past its end
        settings[EPOCHS.key] = epochs
    document["settings"] = document.get("settings", {}) | settings
    return {key: value for key, value in document.items() if key != "format" and value != {}}


def _versus(record: Record, keys: tuple[str, ...]) -> dict[str, Any]:
    experiment: Experiment = record.experiment
    values = {**record.settings, SEED.key: experiment.seed, MODEL: experiment.model}
    values |= {f"data.{key}": value for key, value in experiment.data.items()}
    return {key: values[key] for key in keys if key in values} | (dict(experiment.settings) if MODEL in keys else {})


def _edit(change: Assign | Act) -> dict[str, Any]:
    if isinstance(change, Assign):
        return {"parameter": change.name, "at": [place + 1 for place in change.index], "value": change.value}
    return {"action": change.name} | ({} if change.detail is None else {"detail": asdict(change)["detail"]})


def _beats(record: Record, view: View) -> Iterator[dict[str, Any]]:
    """Yield beats that lead from the run's start, through the changes made on the way, to its moment."""
    done, events = 0, (event for event in record.events if event.step <= record.step)
    for (step, _), group in groupby(events, lambda event: (event.step, isinstance(event.change, Retune))):
        if step > done:
            yield {"until": f"step {(done := step)}"}
        changes = [event.change for event in group]
        yield from ({"set": dict(change.settings)} for change in changes if isinstance(change, Retune))
        if edits := [_edit(change) for change in changes if not isinstance(change, Retune)]:
            yield {"edits": edits}
    last: dict[str, Any] = {"until": f"step {record.step}"} if record.step else {}
    if record.phase is not None and (phases := record.phase + 1 if record.step else record.phase):
        last["step"] = phases
    if view.inspecting and view.picks:
        pick = " ".join([view.picks[0].part, *(str(place + 1) for place in view.picks[0].at)])
        with suppress(UserError):  # a script cannot name every part
            Beat.read({"pick": pick})
            last["pick"] = pick
    if last:
        yield last


def page_of(record: Record, view: View, path: Path) -> dict[str, Any]:
    """Return the keys of a page, for the lesson at `path`, that sets this run up at its moment."""
    page: dict[str, Any] = {}
    if look := {key: value for key, value in view.options.items() if isinstance(value, str | int | float)}:
        page["look"] = look
    beats, first = list(_beats(record, view)), record
    if pairing := record.pairing:
        first, second = (pairing.other, record) if pairing.side else (record, pairing.other)
        page["versus"] = _versus(second, pairing.keys)
        if pairing.side:
            beats.insert(0, {"follow": SIDES[1]})
    if beats:
        page["start"] = beats if len(beats) > 1 else beats[0]
    return page | {"experiment": _experiment(first, path)}


def _inline(value: Any) -> Any:
    """Return a value that is written on one line."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        table = tomlkit.inline_table()
        table.update({str(key): _inline(each) for key, each in value.items() if each is not None})
        return table
    if isinstance(value, list | tuple):
        array = tomlkit.array()
        array.extend(map(_inline, value))
        return array
    return value


def _section(page: Mapping[str, Any]) -> str:
    """Return a page as a teacher would type it."""

    def line(key: str, value: Any) -> str:
        item = _inline(value)
        if key == "start" and isinstance(value, list):
            item.multiline(True)
        return tomlkit.dumps({key: item})

    lines = ["\n[[pages]]\n", *(line(key, value) for key, value in page.items() if key != "experiment")]
    return "".join([*lines, "\n[pages.experiment]\n", *(line(*item) for item in page["experiment"].items())])


def _upgrade(table: MutableMapping[str, Any], keys: tuple[str, ...]) -> None:
    """Escape what a later format would take for a formula, a list or a picture."""
    for key in keys:
        if isinstance(value := table.get(key), MutableMapping):
            _upgrade(value, tuple(value))
        elif isinstance(value, str) and upgraded(value) != value:
            table[key] = upgraded(value)


def add_page(path: Path, page: Mapping[str, Any]) -> None:
    """Add a page at the end of a lesson, or begin a new one with it. A file with a mistake in it is left as it is."""
    text = tomlkit.dumps({"format": lessons.FORMAT, "title": path.stem})
    if path.exists():
        lessons.read(path)
        with opening(path):
            text = experiment_file.with_paths_escaped(path.read_bytes().decode("utf-8-sig"))
    newline = "\r\n" if "\r\n" in text else "\n"
    document: Any = tomlkit.parse(text.replace(newline, "\n").removesuffix("\n") + "\n")
    if document.get("format", 1) == 1:
        for earlier in document["pages"]:
            _upgrade(earlier, TEXTS)
        document["format"] = lessons.FORMAT
    if isinstance(document.get("pages", AoT([])), AoT):
        text = tomlkit.dumps(document) + _section(page)
    else:
        document["pages"].append(_inline(page))
        text = tomlkit.dumps(document)
    lessons.parse(tomllib.loads(text), path)
    save_text(text, path, newline)
