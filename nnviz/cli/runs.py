"""From the command line's options to a run, and training it at a terminal."""

import signal
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import Any

from nnviz.core.edits import Retune
from nnviz.core.errors import UserError
from nnviz.core.text import tr
from nnviz.course.lessons import Lesson
from nnviz.course.sources import Source
from nnviz.data.source import named_source
from nnviz.engine.record import Record
from nnviz.engine.run import Run, lasting
from nnviz.engine.studies.study import Study


def changes(options: Namespace) -> dict[str, Any]:
    given = {f"data.{key}": value for key, value in named_source(options.data).items()} if options.data else {}
    plain = {"data.target": options.target, "epochs": options.epochs, "seed": options.seed}
    given |= dict(options.set) | {key: value for key, value in plain.items() if value is not None}
    return given


def run_from(source: Source, options: Namespace) -> Run:
    if isinstance(source, Path):
        raise UserError(
            tr(
                "“{path}” is not an experiment (.toml) or a run (.nnviz). A table goes after --data.",
                path=str(source),
            )
        )
    if isinstance(source, Study):
        raise UserError(tr("“{name}” is a study. Run it with: nnviz study {name}", name=options.source))
    if isinstance(source, Record):
        run, given = Run(source), changes(options)
        for key in given:
            if key == "seed" or key.startswith("data."):
                raise UserError(tr("“{key}” cannot change in the middle of a run.", key=key))
        run.apply(Retune(given))
        return run
    if isinstance(source, Lesson):
        if not 1 <= options.page <= len(source.pages):
            raise UserError(tr("This lesson has pages 1 to {count}.", count=len(source.pages)))
        source = source.pages[options.page - 1].experiment
    run = Run(source.with_settings(changes(options)))
    for note in run.prepared.notes:
        print(note, file=sys.stderr)
    return run


@contextmanager
def _interruption() -> Iterator[Event]:
    """Ctrl-C asks training to stop between steps, so that the run is whole."""
    asked = Event()
    former = signal.signal(signal.SIGINT, lambda *_: asked.set())
    try:
        yield asked
    finally:
        signal.signal(signal.SIGINT, former)


def train_with_progress(run: Run) -> None:
    with _interruption() as asked:
        run.advance(time_left=lasting(0.25))
        if run.stopped:
            return
        from tqdm import tqdm

        with tqdm(total=run.rules["epochs"], initial=run.epochs, unit=tr("epoch"), disable=None, leave=False) as bar:
            while not run.stopped and not asked.is_set():
                run.advance(time_left=lasting(0.25))
                bar.update(run.epochs - bar.n)
        run.stopped = run.stopped or "interrupted"


def exit_status(run: Run) -> int:
    if run.stopped == "diverged":
        print(run.why_stopped, file=sys.stderr)
    return {"diverged": 1, "interrupted": 130}.get(run.stopped or "", 0)
