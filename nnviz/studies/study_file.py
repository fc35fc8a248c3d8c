"""Studies as TOML that a teacher can type."""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

import tomli_w

from nnviz.core.errors import UserError, unknown
from nnviz.core.files import save_text
from nnviz.core.resources import RESOURCES
from nnviz.core.text import Phrase, tr
from nnviz.core.words import Words
from nnviz.data.source import SOURCES
from nnviz.engine import experiment_file
from nnviz.engine.experiment import PATHS, Experiment
from nnviz.studies.study import ARMS, Arm, Study, Sweep, naming_arm

FORMAT = 2  # its experiments are of format 2, and a swept file is relative to the study's folder
_TEXTS = ("title", "question", "finding")
_SECTION, _TABLES = Phrase("a section, headed [{key}]"), Phrase("a list of sections, each headed [[{key}]]")
# For each key: its type, the type of its items, and how to say so.
_VALUES: dict[str, tuple[Any, Any, Phrase]] = {
    "order": (int | float, None, Phrase("a number")),
    "seeds": (int, None, Phrase("a whole number")),
    "folds": (int, None, Phrase("a whole number")),
    "metric": (str, None, Phrase("text")),
    "columns": (list, str, Phrase("a list of names")),
    "experiment": (dict, None, _SECTION),
    "sweep": (dict, None, _SECTION),
    "arms": (list, dict, _TABLES),
    "claims": (list, dict, _TABLES),
}
_PLAIN = ("order", "seeds", "folds", "metric")
_FILE_KEYS = tuple(f"data.{key}" for key in PATHS)
_MERGED = ("data", "settings", "parameters")


def is_study(document: Mapping[str, Any]) -> bool:
    """Return whether a document is a study, and not a lesson or an experiment."""
    return "pages" not in document and any(key in document for key in ("experiment", "arms", "sweep"))


def parse(document: Mapping[str, Any], path: Path) -> Study:
    """Return the study that the document at `path` describes."""
    version = document.get("format", 1)  # the first format could leave its number out
    experiment_file.check_format(version, FORMAT)
    _check_keys(document)
    shared, arms = document.get("experiment", {}), document.get("arms", [])
    if not shared and not arms:
        raise UserError(tr("A study needs an [experiment], or [[arms]] that each name a model."))
    ARMS.check(len(arms))
    named = []
    for arm in arms or [{"name": str(shared.get("model", ""))}]:
        if "name" not in arm:
            raise UserError(tr('Each of the [[arms]] needs a name, such as: name = "small rate"'))
        name = Words.read("name", arm["name"])
        with naming_arm(name if arms else Words({})):
            own = {key: value for key, value in arm.items() if key != "name"}
            named.append((name, experiment_file.parse(_overridden(shared, own), path.parent)))
    fields = {key: document[key] for key in _PLAIN if key in document}
    fields |= {key: tuple(document.get(key, ())) for key in ("columns", "claims")}
    fields |= {key: Words.read(key, document[key]) for key in _TEXTS if key in document}
    fields.setdefault("title", path.stem)
    study = Study.of(named, sweep=_sweep(document["sweep"]) if "sweep" in document else None, name=path.stem, **fields)
    if study.sweep in _FILE_KEYS:
        swept = (_with_swept_file(arm, study.sweep, path.parent, version) for arm in study.arms)
        return replace(study, arms=tuple(swept))
    return study


def _with_swept_file(arm: Arm, key: str, folder: Path, version: int) -> Arm:
    """Return the arm with the absolute path of its swept file, which is relative to the study's folder.

    Format 1 took it from the working folder, so a file that is only there is still found.
    """
    file, former = experiment_file.path_from(folder, arm.value), experiment_file.path_from(Path(), arm.value)
    # An absolute path is the same in both, and is not looked at: it might contact a server.
    if version == 1 and file != former and not os.path.lexists(file) and os.path.lexists(former):
        file = former
    return replace(arm, experiment=arm.experiment.with_settings({key: file}))


def _check_keys(document: Mapping[str, Any]) -> None:
    known = ("format", *_TEXTS, *_VALUES)
    for key, value in document.items():
        if key not in known:
            raise unknown(tr("key"), key, known)
        if key in _VALUES:
            kind, item, expected = _VALUES[key]
            if not isinstance(value, kind) or (item and not all(isinstance(each, item) for each in value)):
                message = Phrase("“{key}” should be {expected}, not {value}.")
                raise UserError(tr(message, key=key, expected=tr(expected, key=key), value=repr(value)[:60]))


def _overridden(shared: Mapping[str, Any], own: Mapping[str, Any]) -> dict[str, Any]:
    """Return the shared experiment with an arm's own keys.

    Another model leaves the shared settings behind, and another source the shared options of the data.
    """
    kept = dict(shared)
    if "model" in shared and own.get("model", shared["model"]) != shared["model"]:
        kept.pop("settings", None)
        kept.pop("parameters", None)
    if all(isinstance(part.get("data"), dict) and part["data"].keys() & SOURCES for part in (shared, own)):
        del kept["data"]
    both = [key for key in _MERGED if isinstance(kept.get(key), dict) and isinstance(own.get(key), dict)]
    return kept | dict(own) | {key: kept[key] | own[key] for key in both}


def _sweep(table: Mapping[str, Any]) -> Sweep:
    # TOML reads data.noise as a table within the section.
    flat = {key: value for key, value in table.items() if not isinstance(value, dict)}
    for section, inner in table.items():
        if isinstance(inner, dict):
            flat |= {f"{section}.{key}".removeprefix("settings."): value for key, value in inner.items()}
    if len(flat) != 1:
        raise UserError(tr("[sweep] takes one setting and its values, such as: learning_rate = [0.1, 0.5]"))
    return next(iter(flat.items()))


def read(path: str | PathLike[str]) -> Study:
    return parse(experiment_file.read_toml(path), Path(path))


@cache
def bundled() -> dict[str, Study]:
    """Return the bundled studies, in teaching order."""
    studies = [read(path) for path in (RESOURCES / "studies").glob("*.toml")]
    return {study.name: study for study in sorted(studies, key=lambda study: (study.order, study.name))}


def write(study: Study, path: str | PathLike[str]) -> None:
    document: dict[str, Any] = {"format": FORMAT}
    document |= {key: _text(words) for key in _TEXTS if str(words := getattr(study, key))}
    document |= {key: value for key in (*_PLAIN, "columns", "claims") if (value := getattr(study, key))}
    series = [arm for arm in study.arms if arm.value == study.arms[0].value]
    arms = [_portable(arm.experiment, study.sweep, path) for arm in series]
    document["experiment"] = _take_shared(arms)
    if study.sweep:
        swept = study.arms[: len(study.arms) // len(series)]
        document["sweep"] = {study.sweep: [_swept_value(arm, study.sweep, path) for arm in swept]}
    document["arms"] = [
        {"name": _text(arm.name if study.sweep else arm.label), **{k: v for k, v in own.items() if v != {}}}
        for arm, own in zip(series, arms, strict=True)
    ]
    save_text(tomli_w.dumps(document, multiline_strings=True), path)


def _swept_value(arm: Arm, key: str, path: str | PathLike[str]) -> Any:
    """Return the arm's swept value as a study at `path` gives it."""
    if key in _FILE_KEYS:
        return experiment_file.name_in(path, arm.experiment.data[key.removeprefix("data.")])
    return arm.value


def _text(words: Words) -> Any:
    return words.versions["en"] if list(words.versions) == ["en"] else dict(words.versions)


def _portable(experiment: Experiment, swept: str, path: str | PathLike[str]) -> dict[str, Any]:
    document = experiment_file.portable(experiment, path)
    del document["format"]
    document.get("data" if swept.startswith("data.") else "settings", {}).pop(swept.removeprefix("data."), None)
    return {key: value for key, value in document.items() if value != {}}


def _take_shared(arms: list[dict[str, Any]]) -> dict[str, Any]:
    """Move out of the arms what they all have in common, and return it."""
    shared = {key: value for key, value in arms[0].items() if all(arm.get(key) == value for arm in arms)}
    for arm in arms:
        for key in shared:
            del arm[key]
    if all("settings" in arm for arm in arms):
        shared["settings"] = _take_shared([arm["settings"] for arm in arms])
    return shared
