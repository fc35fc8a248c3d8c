"""Networks that users wrote, a file each.

Loading one runs its code, so they come only from where the user put them: their own folder, NNVIZ_NETWORKS,
and a file that they named themselves. A document gives a name, which is looked up among these and is never a path.
"""

import inspect
import os
import sys
import traceback
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from os import PathLike
from pathlib import Path
from threading import RLock
from types import ModuleType
from typing import Any, NamedTuple

from nnviz.core.errors import UserError, unknown
from nnviz.core.files import opening
from nnviz.core.kind import Better, Kind
from nnviz.core.model import Model
from nnviz.core.presenter import Presenter
from nnviz.core.settings import EPOCHS, checked, defaults
from nnviz.core.text import Phrase, tr
from nnviz.data.builtin import BUILTIN
from nnviz.models.catalogue import CATALOGUE

VARIABLE = "NNVIZ_NETWORKS"


class _Fault(NamedTuple):
    source: bytes  # it is tried again once this has changed
    line: int | None
    reason: Callable[[], str]  # worded when it is shown, since the language can change


_kinds: dict[str, Kind] = {}  # they stay, whatever becomes of their files, because runs are using them
_faults: dict[Path, _Fault] = {}
_lock = RLock()  # the window and the trainer may both be first to ask


def folder() -> Path:
    """Return the folder for the user's own networks."""
    from platformdirs import user_data_path

    return user_data_path("nnviz", appauthor=False) / "networks"


def is_program(path: str | PathLike[str]) -> bool:
    return Path(path).suffix.lower() == ".py"


def _listed() -> list[Path]:
    """Return the places in NNVIZ_NETWORKS. An empty entry is skipped, since it would mean the current folder."""
    return [Path(entry).absolute() for entry in os.environ.get(VARIABLE, "").split(os.pathsep) if entry]


def _files() -> dict[str, Path]:
    """Return the first file of each name."""
    found: dict[str, Path] = {}
    for place in (*_listed(), folder()):
        for path in [place] if is_program(place) else sorted(place.glob("[!._]*.py")):
            found.setdefault(path.stem, path)
    return found


def names() -> list[str]:
    """Return the networks' names. No file is run, so some may prove to be broken."""
    return [name for name in dict.fromkeys([*_files(), *_kinds]) if name.lower() not in CATALOGUE]


def kind_named(name: str) -> Kind:
    """Return the network of this name, loading its file the first time."""
    with _lock:
        if name not in _kinds:
            if not (path := _files().get(name)):
                message = Phrase("If it is someone's own network, put “{file}” in “{folder}”.")
                missing = unknown(tr("model"), name, [*CATALOGUE, *names()])
                advice = tr(message, file=name.removesuffix(".py") + ".py", folder=str(folder()))
                raise UserError(f"{missing} {advice}")
            _kinds[name] = _load(path)
        return _kinds[name]


def survey() -> tuple[dict[str, Kind], list[str]]:
    """Return the networks that work, and a message for each that does not."""
    working, complaints = {}, []
    for name in dict.fromkeys([*_files(), *_kinds]):
        try:
            working[name] = kind_named(name)
        except UserError as error:
            complaints.append(str(error))
    return working, complaints


def adopt(file: str | PathLike[str]) -> str:
    """Load a file that the user named, for this process and those that it starts. Return the network's name."""
    path = Path(file).absolute()
    if os.pathsep in str(path):
        raise UserError(tr("The path of a network's file cannot contain “{sign}”.", sign=os.pathsep))
    with _lock:
        _kinds[path.stem] = _load(path)
        os.environ[VARIABLE] = os.pathsep.join(map(str, dict.fromkeys([path, *_listed()])))
    return path.stem


def direction_by_name(metric: str) -> Better:
    """Return which values of a metric are good, for a user's network that does not declare it."""
    if metric.endswith(("accuracy", "likelihood")):
        return "high"
    return "low" if metric.endswith(("loss", "error", "error_rate")) else "neither"


def _load(path: Path) -> Kind:
    with opening(path):
        source = path.read_bytes()
    fault = _faults.get(path)
    if fault is None or fault.source != source:
        found = _run(path, source)
        if isinstance(found, Kind):
            return found
        fault = _faults[path] = found
    where = tr("“{path}”, line {line}", path=str(path), line=fault.line) if fault.line else f"“{path}”"
    raise UserError(tr("Cannot load the network in {where}: {reason}", where=where, reason=fault.reason()))


def _run(path: Path, source: bytes) -> Kind | _Fault:
    """Run a network's file, and return its KIND or what went wrong."""
    if path.stem.lower() in CATALOGUE:
        return _Fault(source, None, partial(tr, Phrase("A bundled network has this name. Rename the file.")))
    module = ModuleType(f"nnviz_network_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # dataclasses look for it there
    try:
        with redirect_stdout(sys.stderr):  # standard output is for results
            exec(compile(source, path, "exec"), vars(module))
        kind = vars(module).get("KIND")
        if isinstance(kind, Kind):
            _check(kind)
            return kind
    except (Exception, SystemExit) as error:
        lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_globals is vars(module)]
        text = str(error)
        if isinstance(error, SyntaxError) and not lines:
            lines, text = [error.lineno or 1], error.msg
        reason = text if isinstance(error, UserError) else f"{type(error).__name__}: {text}"
        return _Fault(source, lines[-1] if lines else _line_of_kind(source), partial(str, reason))
    return _Fault(source, _line_of_kind(source), partial(tr, Phrase("The file should end with KIND = Kind(…).")))


def _line_of_kind(source: bytes) -> int | None:
    return next((number for number, line in enumerate(source.splitlines(), 1) if line.startswith(b"KIND")), None)


def _lacking(given: Any) -> list[str]:
    """Return the methods that a model or presenter has to define, and has not."""
    silent = (
        issubclass(given, Presenter) and given.describe is Presenter.describe and given.explain is Presenter.explain
    )
    return sorted(given.__abstractmethods__) + (["explain"] if silent else [])


def _check(kind: Kind) -> None:
    """Refuse a KIND that lacks what the window relies on before the network has run."""
    for key, given, base in (("model", kind.model, Model), ("presenter", kind.presenter, Presenter)):
        if not (inspect.isclass(given) and issubclass(given, base)):
            raise UserError(tr("“{key}” should be a subclass of {base}.", key=key, base=base.__name__))
        if lacking := _lacking(given):
            raise UserError(tr("{name} has yet to define: {methods}.", name=given.__name__, methods=", ".join(lacking)))
    for key in ("settings", "datasets", "charts"):
        if not (isinstance(given := getattr(kind, key), tuple | list) and given):
            raise UserError(tr("“{key}” should be a list of at least one.", key=key))
    if not (isinstance(kind.title, str) and isinstance(kind.summary, str)):
        raise UserError(tr("“title” and “summary” should be text."))
    if EPOCHS.key not in checked(kind.settings, defaults(kind.settings)):
        raise UserError(tr("“settings” should include EPOCHS."))
    for name in kind.datasets:
        if name not in BUILTIN:
            raise unknown(tr("data set"), name, BUILTIN)
