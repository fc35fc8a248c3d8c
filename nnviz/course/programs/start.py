"""The run that a program starts from: whether a program can express it, and how a program's file names it."""

import json
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from nnviz.core.edits import Retune
from nnviz.core.errors import UserError
from nnviz.core.program import Program
from nnviz.core.settings import EPOCHS, Setting, Settings
from nnviz.core.text import Phrase, tr
from nnviz.data.source import SOURCES
from nnviz.engine import experiment_file, run_file
from nnviz.engine.experiment import PATHS
from nnviz.engine.run import Run
from nnviz.models.catalogue import CATALOGUE

MARK = "# nnviz: "  # begins each line of the comment that names the run
_WIDTH, _MOST_CHARACTERS = 100, 4000


def program_of(run: Run) -> Program[Any]:
    """Return the program of a run, on a twin of its model at step 0, or refuse what it cannot express."""
    # A network of the user's own may be a bundled kind with another rule, which that kind's program would not follow.
    if run.kind.program is None or run.experiment.model not in CATALOGUE:
        raise UserError(tr("There is no program for the network “{name}”.", name=run.experiment.model))
    _check_events(run)
    twin = run.timeline.new_stepper()
    run.timeline.place(twin, 0)
    settings = {**twin.model.settings, **run.rules}
    if refused := [each for each in run.kind.settings if not _is_expressed(each, settings, run.kind.program)]:
        named = ", ".join(f"{each.key} = {json.dumps(settings[each.key], ensure_ascii=False)[:60]}" for each in refused)
        raise UserError(tr("A program cannot express these settings: {settings}.", settings=named))
    program = run.kind.program(twin.model, run.rules)
    if obstacle := program.obstacle():
        raise UserError(tr("A program cannot express {what}.", what=obstacle))
    return program


def _is_expressed(setting: Setting, settings: Settings, program: type[Program[Any]]) -> bool:
    value = settings[setting.key]
    if setting.key not in program.claims:
        return setting.key == EPOCHS.key or value == setting.default
    allowed = program.claims[setting.key]
    return allowed is None or all(each in allowed for each in (value if isinstance(value, list) else [value]))


def _check_events(run: Run) -> None:
    for step, change in run.timeline.events:
        if step:
            message = Phrase(
                "A program cannot express the change of “{name}” after step {step}. Reset the run, and make the "
                "change before the first step."
            )
            name = ", ".join(change.settings) if isinstance(change, Retune) else change.name
            raise UserError(tr(message, name=name, step=step))


def at_start(run: Run) -> Run:
    """Return a copy of the run at step 0, with none of its later steps."""
    record = run.record()
    first = (run.timeline.checkpoints.before(0),)
    curves = {key: curve[:1] for key, curve in record.curves.items()}
    past: dict[str, Any] = {"former": {}, "clock": record.clock[:0], "bookmarks": (), "seconds": 0.0}
    return Run(
        replace(record, checkpoints=first, curves=curves, step=0, reached=0, stopped=None, diverges_at=None, **past)
    )


def _fingerprint(program: Program[Any]) -> list[float]:
    """Return a few numbers that change with the data and the initial weights, but hardly with rounding."""
    values = np.concatenate([each.ravel() for each in (program.arrays() | program.weights()).values()])
    generator = zlib.crc32(repr(program.model.rng.bit_generator.state).encode())
    return [len(values), generator, float((np.abs(values) + values / 2) @ (2 + np.sin(np.arange(len(values)))))]


def _matches(run: Run, fingerprint: Any) -> bool:
    return bool(np.allclose(_fingerprint(program_of(run)), fingerprint, rtol=1e-9, atol=0))


def start_alike(run: Run, other: Run) -> bool:
    """Return whether another run, however far it has gone, takes the same steps as one that has a program."""
    if (other.experiment.model, other.settings) != (run.experiment.model, run.settings):
        return False
    try:
        return _matches(other, _fingerprint(program_of(run)))
    except UserError:
        return False


def description(run: Run) -> dict[str, Any] | None:
    """Return a short experiment that starts just as the run does and reads no file, if there is one."""
    experiment = run.as_experiment()
    if experiment.data.keys() & PATHS or not experiment.data.keys() & SOURCES:
        return None
    # What suits the data is written out, since a later version may suggest something else.
    suited = {s.key: run.settings[s.key] for s in run.kind.settings if run.settings[s.key] != s.default}
    document = experiment_file.document_of(replace(experiment, settings=suited | dict(experiment.settings), goal=None))
    if len(json.dumps(document)) > _MOST_CHARACTERS:
        return None
    again = Run(experiment_file.parse(document, Path()))
    return document if again.settings == run.settings and _matches(again, _fingerprint(program_of(run))) else None


def _checksum(source: str) -> int:
    return zlib.crc32("\n".join(line for line in source.splitlines() if not line.startswith(MARK)).encode())


def with_origin(source: str, program: Program[Any], origin: dict[str, Any] | str) -> str:
    """Return the source, ending in the comment that names its run by an experiment or by a file's name."""
    key = "run" if isinstance(origin, str) else "experiment"
    named = {key: origin, "fingerprint": _fingerprint(program), "checksum": _checksum(source)}
    text = json.dumps(named, separators=(",", ":")).replace(" ", r"\u0020")  # editors trim the ends of lines
    return source + "".join(f"{MARK}{text[start : start + _WIDTH]}\n" for start in range(0, len(text), _WIDTH))


def _origin_text(source: str) -> str:
    return "".join(line.strip().removeprefix(MARK) for line in source.splitlines() if line.strip().startswith(MARK))


def is_as_written(source: str) -> bool:
    """Return whether this is a program that nobody has edited since it was exported."""
    return _origin_text(source).endswith(f'"checksum":{_checksum(source)}}}')


def run_named_in(source: str, path: Path) -> Run:
    """Return the run, at step 0, that the program in this file was written for. Nothing in it is executed."""
    unnamed = Phrase(
        "“{path}” does not say which run it is for. Keep the “# nnviz:” lines at the end of the file as they were "
        "written."
    )
    try:
        origin = json.loads(_origin_text(source))
        fingerprint = np.array(origin["fingerprint"], float).reshape(3)
        if "run" in origin:
            run = at_start(Run(run_file.read(path.with_name(origin["run"]))))
        else:
            experiment = experiment_file.parse(origin["experiment"], path.parent)
            if experiment.data.keys() & PATHS or experiment.model not in CATALOGUE:
                raise ValueError
            run = Run(experiment)
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
        raise UserError(tr(unnamed, path=str(path))) from None
    if not _matches(run, fingerprint):
        message = Phrase(
            "“{path}” was written for other data or initial weights than its run now has. Export it again."
        )
        raise UserError(tr(message, path=str(path)))
    return run
