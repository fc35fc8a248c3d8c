"""Saving a lesson as one file, with its pictures, its studies and the columns that it uses of its tables."""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import tomli_w

from nnviz.core.errors import UserError
from nnviz.core.files import opening
from nnviz.core.text import Phrase, tr
from nnviz.course import lesson_archive, lessons
from nnviz.course.lessons import Lesson
from nnviz.data import stored
from nnviz.data.reading import READING
from nnviz.data.table import Table
from nnviz.engine import experiment_file, trimming
from nnviz.engine.experiment import PATHS, Experiment
from nnviz.engine.opening import is_experiment
from nnviz.engine.run import Run
from nnviz.session.difference import varied
from nnviz.studies import study_file
from nnviz.studies.study import Study

_READ_ALREADY = {*PATHS, *(setting.key for setting in READING)}  # the options that a stored table has taken in


def studies_of(lesson: Lesson) -> dict[str, Study]:
    """Return the studies that the lesson offers from files of their own, by their paths."""
    return {page.study: study_file.read(page.study) for page in lesson.pages if is_experiment(page.study)}


def _experiments(lesson: Lesson) -> Iterator[Experiment]:
    """Yield every experiment on rows of the user's own that the lesson's pages, scripts and studies can start."""
    found = [arm.experiment for study in studies_of(lesson).values() for arm in study.arms]
    for page in lesson.pages:
        found.append(experiment := page.experiment)
        if page.versus:
            found.append(varied(experiment, page.versus))
        for beat in page.script.up_to(len(page.script.beats)) if page.script else ():
            if any(key.startswith("data.") for key in beat.set):
                found.append(experiment := experiment.with_settings(beat.set))
    return (experiment for experiment in found if _has_own_rows(experiment))


def _has_own_rows(experiment: Experiment) -> bool:
    return bool(experiment.data.keys() & {"inputs", *PATHS})


def _rows_key(experiment: Experiment) -> str:
    return str(experiment.data.get("file") or experiment.data.get("inputs"))


class _Packer:
    """Writes the tables of a lesson's experiments into a folder, each once."""

    def __init__(self, lesson: Lesson, folder: Path) -> None:
        self._folder, self._tables = folder, list[Path]()
        self._used: defaultdict[str, set[str]] = defaultdict(set)
        self.left_out: dict[str, None] = {}
        for experiment in _experiments(lesson):
            self._used[_rows_key(experiment)] |= trimming.used_columns(Run(experiment).record())

    def packed(self, experiment: Experiment) -> Experiment:
        """Return the experiment, reading stored tables in place of its files."""
        if not _has_own_rows(experiment):
            return experiment
        record, used = Run(experiment).record(), self._used[_rows_key(experiment)]
        self.left_out |= dict.fromkeys(name for name in trimming.left_out(record) if name not in used)
        trimmed = trimming.without_unused(record, used)
        data = {key: value for key, value in trimmed.data.items() if key not in PATHS}
        if "file" in experiment.data and (table := trimmed.table) is not None:
            # A column that another page or beat uses is still ignored by name, so that a beat can bring it back.
            named = [name for name in data.get("ignore", ()) if table.columns[table.find(name)].name in used]
            data = {key: data[key] for key in data if key not in _READ_ALREADY} | ({"ignore": named} if named else {})
            data["file"] = self._store(table.with_options({"use": named}), experiment.data["file"])
        if trimmed.test_table is not None:
            data["test_file"] = self._store(trimmed.test_table, experiment.data.get("test_file", "test"))
        return replace(experiment, data=data)

    def _store(self, table: Table, source: str) -> str:
        path = self._folder / f"{Path(source).stem[:60]}-{len(self._tables) + 1}{stored.SUFFIX}"
        stored.write_stored(table, path)
        for earlier in self._tables:
            if earlier.stat().st_size == path.stat().st_size and earlier.read_bytes() == path.read_bytes():
                path.unlink()
                return str(earlier)
        self._tables.append(path)
        return str(path)


def _check_alike(lesson: Lesson, packed: Lesson) -> None:
    """Refuse a packed lesson in which any network would be given other numbers."""
    for before, after in zip(_experiments(lesson), _experiments(packed), strict=True):
        one, other = Run(before).data, Run(after).data
        pairs = ((one.train, other.train), (one.test, other.test))
        if not all(np.array_equal(a.inputs, b.inputs) and np.array_equal(a.targets, b.targets) for a, b in pairs):
            message = Phrase(
                "The lesson reads “{name}” in more than one way, which a packed lesson cannot repeat. "
                "Give each way a page or a variant of its own."
            )
            raise UserError(tr(message, name=Path(before.data.get("file", "")).name))


def write(lesson: Lesson, path: Path) -> list[str]:
    """Save the lesson as one file, and return the names of the columns that are left out."""
    document: dict[str, Any] = {"title": lesson.name} | experiment_file.read_toml(lesson.document)
    if lesson.stamps_now() != lesson.stamps:  # it may name files that the user has not agreed to
        raise UserError(tr("The lesson's file has changed since it was read. Open it again first."))
    with TemporaryDirectory() as name:
        folder = Path(name)
        packer, inner, studies = _Packer(lesson, folder), folder / lesson_archive.DOCUMENT, {}
        for number, (source, study) in enumerate(studies_of(lesson).items(), 1):
            studies[source] = f"{study.name}-{number}.toml"
            arms = tuple(replace(arm, experiment=packer.packed(arm.experiment)) for arm in study.arms)
            study_file.write(replace(study, arms=arms), folder / studies[source])
        for given, page in zip(document["pages"], lesson.pages, strict=True):
            if "experiment" in given and _has_own_rows(page.experiment):
                given["experiment"]["data"] = experiment_file.portable(packer.packed(page.experiment), inner)["data"]
            if page.study in studies:
                given["study"] = studies[page.study]
            for picture in page.pictures:
                copy = folder / experiment_file.name_in(lesson.document, str(picture))
                with opening(picture):
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(picture, copy)
        inner.write_text(tomli_w.dumps(document, multiline_strings=True), "utf-8")
        _check_alike(lesson, lessons.read(inner))
        lesson_archive.pack(folder, path)
    return list(packer.left_out)
