"""Saved runs: a zip archive of one JSON document and plain arrays. Opening one never runs code."""

import json
import math
import zipfile
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array, are_places
from nnviz.core.edits import Act, Assign, Retune
from nnviz.core.errors import UserError
from nnviz.core.files import opening, replacing
from nnviz.core.hand_problem import Goal
from nnviz.core.model import Stop
from nnviz.core.settings import Settings, checked
from nnviz.core.text import Phrase, tr
from nnviz.data.source import checked_data
from nnviz.data.splitting import Split
from nnviz.data.stored import description_of, table_from
from nnviz.data.table import Table
from nnviz.engine.experiment import PATHS, SEED, Experiment
from nnviz.engine.experiment_file import check_format, document_of
from nnviz.engine.migration import FORMAT, migrate
from nnviz.engine.record import Bookmark, Pairing, Record
from nnviz.engine.stepper import HUGE, Checkpoint, Event
from nnviz.engine.trimming import trimmed

SUFFIX = ".nnviz"
_CHANGES = {"retune": Retune, "assign": Assign, "act": Act}
_ROWS = ("held", "aside", "spare")  # the parts of a split that are arrays
_OTHER = "other/"  # begins the names of the arrays of a run that is side by side with the saved one
_POSITION = ("step", "phase", "reached", "stopped", "diverges_at", "seconds")


def damaged(path: str | PathLike[str], error: Exception) -> UserError:
    """Return the error to show for a file that cannot be opened as a run."""
    if isinstance(error, UserError):
        return error
    message = Phrase("“{path}” is damaged, or is not a saved run ({reason}).")
    return UserError(tr(message, path=str(path), reason=str(error)[:120]))


def _is_curve(curve: Array) -> bool:
    return curve.shape[1:] == (2,) and curve.dtype == float and len(curve) > 0 and bool((np.abs(curve) < HUGE).all())


def _event(stored: dict[str, Any], experiment: Experiment) -> Event:
    step, change = stored.pop("step"), _CHANGES[stored.pop("kind")](**stored)
    if isinstance(change, Assign):
        return Event(step, replace(change, index=tuple(change.index)))
    if isinstance(change, Retune):
        return Event(step, Retune(checked(experiment.kind.settings, change.settings)))
    return Event(step, change)


def _split(stored: dict[str, Any], arrays: dict[str, Array], table: Table) -> Split:
    rows = {name: arrays[name] for name in _ROWS if name in arrays}
    if not all(each.ndim == 1 and each.dtype.kind == "i" and are_places(each, len(table)) for each in rows.values()):
        raise ValueError("split")
    dating = tuple(map(int, stored["dating"]))
    if not are_places(np.array(dating), len(table.columns)):
        raise ValueError("split")
    by_time, newest_first = bool(stored["by_time"]), bool(stored["newest_first"])
    return Split(rows["held"], rows.get("aside"), rows.get("spare"), by_time, dating, newest_first)


def _with_paths_from(folder: Path, data: Settings) -> dict[str, Any]:
    return {key: str(folder.absolute() / value) if key in PATHS else value for key, value in data.items()}


def _contents(record: Record, folder: Path, row_names: bool, complete: bool) -> tuple[dict[str, Any], dict[str, Array]]:
    """Return the document and the arrays that hold a run."""
    experiment, split = record.experiment, record.split._asdict()
    if complete:
        experiment = replace(experiment, data=_with_paths_from(Path(), experiment.data))
    else:
        experiment = trimmed(record, folder, row_names)
    tables = {"table": experiment.table, "test_table": experiment.test_table}
    arrays = {name: split[name] for name in _ROWS if split[name] is not None}
    arrays |= {name: table.cells for name, table in tables.items() if table is not None}
    arrays["clock"] = record.clock
    for group, curves in (("curves", record.curves), ("former", record.former)):
        arrays |= {f"{group}/{key}": curve for key, curve in curves.items()}
    for checkpoint in record.checkpoints:
        arrays |= {f"checkpoints/{checkpoint.step}/{name}": values for name, values in checkpoint.state.items()}
    kinds = {change: name for name, change in _CHANGES.items()}
    document = {
        "format": FORMAT,
        "experiment": document_of(experiment),
        "settings": dict(record.settings),
        "tables": {name: description_of(table) for name, table in tables.items() if table is not None},
        "split": {name: value for name, value in split.items() if name not in _ROWS},
        "events": [{"step": step, "kind": kinds[type(change)]} | asdict(change) for step, change in record.events],
        "bookmarks": [bookmark._asdict() for bookmark in record.bookmarks],
        "checkpoints": [{"step": checkpoint.step, "rng": checkpoint.rng} for checkpoint in record.checkpoints],
    } | {key: getattr(record, key) for key in _POSITION}
    if record.pairing:
        other, its_arrays = _contents(record.pairing.other, folder, row_names, complete)
        document["pairing"] = record.pairing._asdict() | {"other": other}
        arrays |= {_OTHER + name: values for name, values in its_arrays.items()}
    return document, arrays


def write(record: Record, path: str | PathLike[str], row_names: bool = False, complete: bool = False) -> None:
    """Save a run with only the columns that it uses. A `complete` copy, for this machine, leaves nothing out."""
    document, arrays = _contents(record, Path(path).parent, row_names, complete)
    limits.RUN_BYTES.check(sum(values.nbytes for values in arrays.values()))
    text = json.dumps(document, ensure_ascii=False, allow_nan=False, default=lambda value: value.tolist())
    with (
        replacing(path) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr("run.json", text.encode(errors="backslashreplace"))  # a file's name may not be valid text
        for name, values in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.lib.format.write_array(entry, values, version=(1, 0), allow_pickle=False)


def _array(archive: zipfile.ZipFile, name: str) -> Array:
    """Read an array, unless its header claims more than its entry holds."""
    with archive.open(name) as entry:
        np.lib.format.read_magic(entry)
        shape, _, dtype = np.lib.format.read_array_header_1_0(entry)
        if dtype.kind not in "biuf" or math.prod(shape) * dtype.itemsize > archive.getinfo(name).file_size:
            raise ValueError(name)
        entry.seek(0)
        return np.lib.format.read_array(entry, allow_pickle=False)


def read(path: str | PathLike[str]) -> Record:
    """Return the record that a saved run holds."""
    try:
        with opening(path), zipfile.ZipFile(path) as archive:
            limits.RUN_BYTES.check(sum(entry.file_size for entry in archive.infolist()))
            document = json.loads(archive.read("run.json"))
            check_format(document["format"], FORMAT)
            groups: dict[str, dict[str, Array]] = {}
            for name in archive.namelist():
                if name.endswith(".npy"):
                    group, _, key = name.removesuffix(".npy").rpartition("/")
                    groups.setdefault(group, {})[key] = _array(archive, name)
        migrate(document, groups)
        record = _record(document, groups, Path(path).parent)
        if "pairing" in document:
            record = replace(record, pairing=_pairing(document["pairing"], groups, record, Path(path).parent))
        return record
    except Exception as error:  # damage can surface from any of the decoders, as almost anything
        raise damaged(path, error) from None


def _pairing(stored: dict[str, Any], groups: dict[str, dict[str, Array]], record: Record, folder: Path) -> Pairing:
    own = {name[len(_OTHER) :]: arrays for name, arrays in groups.items() if f"{name}/".startswith(_OTHER)}
    other, keys = _record(stored["other"], own, folder), tuple(map(str, stored["keys"]))
    alike = other.experiment.model == record.experiment.model or "model" in keys
    same_files = all(other.experiment.data.get(key) == record.experiment.data.get(key) for key in PATHS)
    if stored["side"] not in (0, 1) or not (alike and (same_files or "data.name" in keys)):
        raise ValueError("pairing")
    return Pairing(other, keys, int(stored["side"]))


def _record(document: dict[str, Any], groups: dict[str, dict[str, Array]], folder: Path) -> Record:
    tables = {name: table_from(stored, groups[""][name]) for name, stored in document["tables"].items()}
    stored = document["experiment"]
    experiment = Experiment(
        stored["model"],
        _with_paths_from(folder, checked_data(stored.get("data", {}))),
        checked(Experiment(stored["model"]).kind.settings, stored.get("settings", {})),
        SEED.check(stored["seed"]),
        {name: np.array(values, float).tolist() for name, values in stored.get("parameters", {}).items()},
        tables["table"],
        tables.get("test_table"),
        goal=Goal.of(dict(stored["problem"])) if "problem" in stored else None,
    )
    split = _split(document["split"], groups[""], tables["table"])
    events = [_event(each, experiment) for each in document["events"]]
    checkpoints = tuple(
        Checkpoint(int(stored["step"]), groups[f"checkpoints/{stored['step']}"], stored["rng"])
        for stored in document["checkpoints"]
    )
    steps = [checkpoint.step for checkpoint in checkpoints]
    edited, reached = [event.step for event in events], document["reached"]
    if steps[0] != 0 or document["step"] not in steps:
        raise ValueError("timeline")
    if any([*each, reached] != sorted([*each, reached]) for each in (steps, edited)):
        raise ValueError("timeline")
    curves, former = groups.get("curves", {}), groups.get("former", {})
    if not all(checkpoint.is_finite() for checkpoint in checkpoints):
        raise ValueError("numbers")
    # A former run may have had epochs of another length, so its points need not fall on steps.
    on_steps = (are_places(curve[:, 0], HUGE) for curve in curves.values())
    if not (all(map(_is_curve, [*curves.values(), *former.values()])) and all(on_steps)):
        raise ValueError("curves")
    clock = groups[""].get("clock", np.empty((0, 2)))  # format 1 has none
    if clock.shape != (0, 2) and not (_is_curve(clock) and (np.diff(clock, axis=0) >= 0).all()):
        raise ValueError("clock")
    bookmarks = [Bookmark(**stored) for stored in document.get("bookmarks", ())]  # format 1 has none
    if not all(type(each.name) is str and 0 <= each.step <= reached for each in bookmarks):
        raise ValueError("bookmarks")
    whole = [document["step"], reached, 0 if document["phase"] is None else document["phase"], *edited]
    whole += [number for each in bookmarks for number in (each.step, 0 if each.phase is None else each.phase)]
    if not all(type(value) is int and value >= 0 for value in whole) or not math.isfinite(document["seconds"]):
        raise ValueError("position")
    if document["stopped"] not in (None, *Stop) or document["diverges_at"] not in (None, document["reached"]):
        raise ValueError("stopped")
    return Record(
        experiment=experiment,
        split=split,
        settings=checked(experiment.kind.settings, document["settings"]),
        events=tuple(events),
        checkpoints=checkpoints,
        curves=curves,
        former=former,
        step=document["step"],
        phase=document["phase"],
        reached=reached,
        stopped=document["stopped"] and Stop(document["stopped"]),
        diverges_at=document["diverges_at"],
        seconds=document["seconds"],
        clock=clock,
        bookmarks=tuple(sorted(bookmarks, key=lambda bookmark: bookmark.moment)),
    )
