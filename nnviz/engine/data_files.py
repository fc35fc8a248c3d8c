"""The files that an experiment reads, and which of them lie outside a document's folder."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from nnviz.core.files import opening, same_file
from nnviz.core.text import tr
from nnviz.data.reading import files_beside
from nnviz.engine.experiment import PATHS, Experiment


def files_of(experiment: Experiment) -> list[Path]:
    """Return the files and folders that the experiment's [data] names. None of them is opened."""
    return [Path(name) for key in PATHS if isinstance(name := experiment.data.get(key), str)]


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


def outside_note(path: Path, document: Path) -> str:
    """Return the sentence that names a file from outside the document's folder."""
    return tr("“{document}” reads “{path}”, which is outside its folder.", document=document.name, path=str(path))


def _ways_out(folder: Path) -> list[Path]:
    """Return the folder's links, and its folders, since a Windows junction looks like one of those."""
    return sorted(path for path in folder.iterdir() if path.is_symlink() or path.is_dir())
