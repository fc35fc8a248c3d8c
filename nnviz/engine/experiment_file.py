"""Experiments as TOML that a teacher can type."""

import os
import re
import tomllib
import unicodedata
from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from nnviz.core.errors import UserError, unknown
from nnviz.core.files import opening, save_text
from nnviz.core.hand_problem import Goal
from nnviz.core.text import Phrase, shown, tr
from nnviz.data.preparation import Prepared
from nnviz.data.source import SOURCES
from nnviz.data.timing import timing_of
from nnviz.engine import own_networks
from nnviz.engine.experiment import PATHS, Experiment, FileNeeded
from nnviz.models.catalogue import CATALOGUE

FORMAT = 2  # added [problem], and further networks, settings and options of the data
_SECTIONS = ("data", "settings", "parameters", "problem")
_PLAIN = str.maketrans("“”‘’【】。、−", "\"\"''[].,-")
# A key that names files, and its text or list of texts.
_FILE_KEY = re.compile(r"""(\b(?:\w*file|model)["']?\s*=\s*)("[^"\n]+"|\[[^\]=]*\])""")
_ESCAPED = re.compile(r"(?:[^\\]|\\\\|\\u[0-9a-fA-F]{4}|\\U[0-9a-fA-F]{8})*")


def with_paths_escaped(text: str) -> str:
    r"""Return TOML in which a path that was pasted from Windows, such as "data\train.csv", means what it says."""

    def escaped(quoted: re.Match[str]) -> str:
        if quoted[0].startswith("'") or _ESCAPED.fullmatch(quoted[0]):
            return quoted[0]
        return quoted[0].replace("\\", "\\\\")

    return _FILE_KEY.sub(lambda found: found[1] + re.sub(r"""'[^'\n]*'|"[^"\n]*\"""", escaped, found[2]), text)


def read_toml(path: str | PathLike[str]) -> dict[str, Any]:
    """Return a TOML file's document, or raise an error that says what is wrong with it."""
    text = ""
    with opening(path), Path(path).open(encoding="utf-8-sig") as file:
        try:
            return tomllib.loads(text := with_paths_escaped(file.read()))
        except (ValueError, RecursionError) as error:
            reason = str(error) + _lookalike(text, str(error))
    raise UserError(tr("“{path}” is not valid TOML in UTF-8: {reason}", path=str(path), reason=reason))


def _lookalike(text: str, complaint: str) -> str:
    """Return a hint if the complaint is at a lookalike sign, such as a Chinese keyboard's comma."""
    if not (at := re.search(r"line (\d+), column (\d+)\)$", complaint)):
        return ""
    mark = text.split("\n")[int(at[1]) - 1][int(at[2]) - 1 :][:1]
    plain = unicodedata.normalize("NFKC", mark).translate(_PLAIN)
    if plain == mark or not plain.isascii():
        return ""
    message = Phrase("It has “{mark}” (U+{code}) there, in place of a plain “{plain}”.")
    return ". " + tr(message, mark=mark, code=f"{ord(mark):04X}", plain=plain)


def check_format(found: Any, newest: int) -> None:
    """Refuse a format number that is malformed, or newer than this version reads."""
    if not isinstance(found, int) or found < 1:
        raise UserError(tr("“format” should be a whole number, such as 1."))
    if found > newest:
        message = Phrase(
            "This file is from a newer nnviz (format {found}; this one reads up to {newest}). Upgrade to open it."
        )
        raise UserError(tr(message, found=found, newest=newest))


def path_from(folder: Path, name: str) -> str:
    """Return the absolute path of a file that a document in `folder` names."""
    return os.path.normpath(folder.absolute() / name.replace("\\", "/"))


def name_in(document: str | PathLike[str], file: str) -> str:
    """Return how a document names a file: relative to its own folder, unless the file is on another drive."""
    folder, path = Path(document).absolute().parent, Path(file).absolute()
    return Path(os.path.relpath(path, folder)).as_posix() if path.anchor == folder.anchor else str(path)


def parse(document: Mapping[str, Any], folder: Path) -> Experiment:
    """Return the experiment that a document in `folder` describes."""
    check_format(document.get("format", FORMAT), FORMAT)
    known = ("format", "model", "seed", *_SECTIONS)
    for key in document:
        if key not in known:
            raise unknown(tr("key"), key, known)
    if not isinstance(document.get("model"), str):
        raise UserError(tr('An experiment needs a model, such as: model = "mlp"'))
    for section in _SECTIONS:
        if not isinstance(document.get(section, {}), dict):
            raise UserError(tr("“{key}” should be a section, headed [{key}].", key=section))
    data, settings, parameters, problem = (dict(document.get(section, {})) for section in _SECTIONS)
    for key in PATHS:
        if isinstance(data.get(key), str):
            data[key] = path_from(folder, data[key])
    model = document["model"].strip().lower()
    model = model if model in CATALOGUE or model in own_networks.names() else document["model"]
    seed = settings.pop("seed", document.get("seed", 0))
    return Experiment(model, data, settings, seed, parameters, goal=Goal.of(problem) if problem else None)


def read(path: str | PathLike[str]) -> Experiment:
    return parse(read_toml(path), Path(path).parent)


def document_of(experiment: Experiment) -> dict[str, Any]:
    """Return the experiment as a document, with its paths as they are."""
    parameters = {name: np.asarray(values).tolist() for name, values in experiment.parameters.items()}
    sections = {
        "data": dict(experiment.data),
        "settings": dict(experiment.settings),
        "parameters": parameters,
        "problem": experiment.goal.as_section() if experiment.goal else {},
    }
    head = {"format": FORMAT, "model": experiment.model, "seed": experiment.seed}
    return head | {name: section for name, section in sections.items() if section}


def portable(experiment: Experiment, path: str | PathLike[str]) -> dict[str, Any]:
    """Return the document for a file at `path`: with relative paths, and with any rows that have no file."""
    if experiment.lost_file:
        raise FileNeeded.at(experiment.lost_file)
    document = document_of(experiment)
    data = document.setdefault("data", {})
    if experiment.table is not None and not any(key in data for key in SOURCES):
        document["data"] = data = typed_data(experiment)
    data |= {key: name_in(path, data[key]) for key in PATHS if key in data}
    return document


def write(experiment: Experiment, path: str | PathLike[str]) -> None:
    save_text(tomli_w.dumps(portable(experiment, path)), path)


def _series_options(prepared: Prepared) -> dict[str, Any]:
    """Return the options that make typed rows this series again, with the columns beside it."""
    difference = prepared.data.features[0].difference
    options: dict[str, Any] = {"sequence": "column"}
    if difference.lag:
        options |= {"learn": "ratios" if difference.ratio else "changes", "lag": difference.lag}
    if others := prepared.encoder.columns[1:]:
        options["use"] = [shown(column.name) for column in others]
    return options


def typed_data(experiment: Experiment) -> dict[str, Any]:
    """Return [data] for rows that have no file (painted, pasted), with the preparation that they had."""
    prepared = experiment.prepared()
    table = prepared.table
    kept = ("categories", "test_file", "test_target_file", "folds", "fold", "split_seed", "order", "copies")
    data: dict[str, Any] = {key: experiment.data[key] for key in kept if key in experiment.data}
    data |= {"scale": prepared.scale, "shuffle": prepared.data.shuffle}
    if prepared.tested:
        fraction = experiment.data.get("test_fraction", "auto")
        data["test_fraction"] = 0.2 if fraction == "auto" else fraction
    # Nothing is guessed about typed rows, so what was guessed about these is written out.
    if prepared.rows.by_time:
        data["split"] = "time"
        dating = timing_of(table, only=prepared.rows.dating)._replace(newest_first=prepared.rows.newest_first)
        table = replace(table, cells=table.cells[dating.order])
    elif not np.array_equal(prepared.held, experiment.with_data({"copies": "apart"}).prepared().held):
        data["copies"] = "together"
    if prepared.data.in_time:
        data["sequence"] = "steps"
    elif prepared.data.clock:
        data |= _series_options(prepared)
    if prepared.data.image:
        data["image"] = list(prepared.data.image)
    inputs, targets = table.having("input"), table.having("target")
    data["columns"] = [shown(table.columns[place].name) for place in inputs + targets]
    for key, places in (("inputs", inputs), ("targets", targets)):
        if places:
            rows = zip(*(table.values(place) for place in places), strict=True)
            data[key] = [["" if cell is None else cell for cell in row] for row in rows]
    return data
