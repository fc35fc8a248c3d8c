"""The files that an experiment reads, and which of them lie outside a document's folder."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from nnviz.core.errors import UserError
from nnviz.core.files import opening, same_file
from nnviz.core.settings import Settings
from nnviz.core.text import Phrase, tr
from nnviz.data.reading import files_beside
from nnviz.engine.experiment import PATHS, Experiment, OutsideFile


def files_of(experiment: Experiment) -> list[Path]:
    """Return the files and folders that the experiment's [data] names. None of them is opened."""
    return paths_among(experiment.data.get(key) for key in PATHS)


def files_in(changes: Settings) -> list[Path]:
    """Return the files that the user's changes to an experiment name."""
    return paths_among(changes.get(f"data.{key}") for key in PATHS)


def paths_among(values: Iterable[object]) -> list[Path]:
    """Return those of the values that can be paths."""
    return [Path(value) for value in values if isinstance(value, str | os.PathLike)]


def unnamed(paths: Iterable[Path], named: Sequence[Path]) -> list[Path]:
    """Return the paths that are none of those that the user named."""
    return [path for path in paths if not any(same_file(path, other) for other in named)]


def outside(paths: Iterable[Path], folder: Path) -> list[Path]:
    """Return the paths that are not within the folder. A link that leaves it is given as the place it leads to."""
    folders = {Path(os.path.abspath(folder)), Path(os.path.realpath(folder))}  # noqa: PTH100
    found: dict[Path, None] = {}
    waiting, seen = [Path(os.path.abspath(path)) for path in paths], set()  # noqa: PTH100
    for path in waiting:
        # The spelling is judged first, since merely looking at a network path contacts its server.
        with opening(path):
            real = Path(os.path.realpath(path)) if any(map(path.is_relative_to, folders)) else path
            if not any(map(real.is_relative_to, folders)):
                found[real] = None
            elif real not in seen:
                seen.add(real)
                waiting += _ways_out(real) if real.is_dir() else files_beside(path)
    return list(found)


def with_changes(experiment: Experiment, changes: Settings, document: Path) -> Experiment:
    """Return a document's experiment with the user's changes. Naming its own file again keeps that file's options."""
    named = files_in(changes)
    own, asked = experiment.data.get("file"), changes.get("data.file")
    if isinstance(own, str) and isinstance(asked, str) and os.path.realpath(own) == os.path.realpath(asked):
        changes = {key: value for key, value in changes.items() if key != "data.file"}
    return named_by_document(experiment.with_settings(changes), document, named)


def named_by_document(experiment: Experiment, document: Path, named: Sequence[Path] = ()) -> Experiment:
    """Return the experiment with its `outside_files` noted. `named` are the files that the user named too."""
    found = []
    for key in PATHS:
        paths = unnamed(paths_among([experiment.data.get(key)]), named)
        found += [OutsideFile(key, path, document) for path in outside(paths, document.parent)]
    return replace(experiment, outside_files=tuple(found))


def check_embedding(experiment: Experiment, named: Sequence[Path], option: Callable[[str, str], str]) -> None:
    """Refuse to save the contents of an outside file that is not among those `named`.

    `option` says how to name it, given its key in [data] and that key's value.
    """
    message = Phrase(
        "“{document}” reads “{path}”, which is outside its folder, and the saved run would hold its contents. "
        "To allow that, name it too: {option}"
    )
    for key, path, document in experiment.outside_files:
        name = experiment.data[key]
        if unnamed([Path(name)], named):
            raise UserError(tr(message, document=document.name, path=str(path), option=option(key, name)))


def outside_note(path: Path, document: Path) -> str:
    """Return the sentence that names a file from outside the document's folder."""
    return tr("“{document}” reads “{path}”, which is outside its folder.", document=document.name, path=str(path))


def _ways_out(folder: Path) -> list[Path]:
    """Return the folder's links, and its folders, since a Windows junction looks like one of those."""
    return sorted(path for path in folder.iterdir() if path.is_symlink() or path.is_dir())
