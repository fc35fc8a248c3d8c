"""From the command line's options to a run, and training it at a terminal."""

import signal
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import Any

from nnviz.core.files import check_outputs, check_suffix, same_file
from nnviz.core.model import Stop
from nnviz.core.text import tr
from nnviz.data.reading import files_beside
from nnviz.data.source import named_source
from nnviz.engine import run_file, trimming
from nnviz.engine.data_files import check_embedding, files_in, files_of, outside, outside_note, unnamed, with_changes
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run, lasting
from nnviz.engine.summary import listed


def chosen_target(options: Namespace) -> str | list[str] | None:
    """Return what --target says, as `target` in [data] would say it."""
    return options.target[0] if options.target and len(options.target) == 1 else options.target


def changes(options: Namespace) -> dict[str, Any]:
    """Return the settings that the options change, with "data." before those of the data."""
    given = {f"data.{key}": value for key, value in named_source(options.data).items()} if options.data else {}
    plain = {"data.target": chosen_target(options), "epochs": options.epochs, "seed": options.seed}
    given |= dict(options.set) | {key: value for key, value in plain.items() if value is not None}
    return given


def new_run(
    experiment: Experiment, options: Namespace, *outputs: str | None, save: str | None, document: Path | None = None
) -> Run:
    """Start the experiment as the options change it, once it is sure that writing `outputs` and `save` is safe."""
    given, document = changes(options), document or Path(options.source)
    named = files_in(given)
    check_outputs([*outputs, save], [*named, options.source])
    check_suffix(save, run_file.SUFFIX)
    experiment = with_changes(experiment, given, document)
    if save:
        check_embedding(experiment, named, _option_naming)
    name_files(unnamed(files_of(experiment), named), document)
    for path in (beside for file in files_of(experiment) for beside in files_beside(file)):
        print(tr("Reading “{path}”.", path=str(path)), file=sys.stderr)
    run = Run(experiment)
    print_notes(run)
    return run


def print_notes(run: Run) -> None:
    for note in run.notes:
        print(note, file=sys.stderr)


def _option_naming(key: str, name: str) -> str:
    """Return the option that names a file for this key of [data]."""
    return f'--data "{name}"' if key == "file" else f'--set "data.{key}={name}"'


def name_files(paths: list[Path], document: Path) -> None:
    """Say which files a document has the program read."""
    for path in paths:
        found = outside([path], document.parent)
        if not any(same_file(path, each) for each in found):
            print(tr("Reading “{path}”.", path=str(path)), file=sys.stderr)
        for each in found:
            print(outside_note(each, document), file=sys.stderr)


def save_run(run: Run, options: Namespace) -> None:
    """Save the run where --save says, and say which columns it leaves out."""
    record = run.record()
    run_file.write(record, options.save, row_names=options.keep_row_names)
    names = trimming.row_names_column(record)
    if dropped := [name for name in trimming.left_out(record) if not (options.keep_row_names and name == names)]:
        print(tr("The saved run leaves out the unused columns {names}.", names=listed(dropped)), file=sys.stderr)
    if names in dropped:
        print(tr("To keep “{column}” as row names, add --keep-row-names.", column=names), file=sys.stderr)


@contextmanager
def _interruption() -> Iterator[Event]:
    """Make Ctrl-C set an event, so that training can stop between steps and leave the run whole."""
    asked = Event()
    former = signal.signal(signal.SIGINT, lambda *_: asked.set())
    try:
        yield asked
    finally:
        signal.signal(signal.SIGINT, former)


def train_with_progress(run: Run) -> None:
    """Train until a stop rule holds or Ctrl-C is pressed, with a progress bar if that takes long."""
    with _interruption() as asked:
        before_bar = lasting(1)
        run.advance(time_left=lambda: 0 if asked.is_set() else before_bar())
        if run.stopped:
            return
        from tqdm import tqdm

        with tqdm(total=run.rules["epochs"], initial=run.epochs, unit=tr("epoch"), disable=None, leave=False) as bar:
            while not run.stopped and not asked.is_set():
                run.advance(time_left=lasting(0.25), settle=False)
                bar.update(run.epochs - bar.n)
        run.settle()
        run.stopped = run.stopped or Stop.INTERRUPTED


def exit_status(run: Run) -> int:
    """Return the command's exit status, and say why if the run diverged."""
    if run.stopped is Stop.DIVERGED:
        print(run.why_stopped, file=sys.stderr)
        return 1
    return 130 if run.stopped is Stop.INTERRUPTED else 0
