"""From any source that the command line can name to a run."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from nnviz.cli.runs import changes, new_run, print_notes
from nnviz.core.edits import Retune
from nnviz.core.errors import UserError
from nnviz.core.files import check_outputs, check_suffix
from nnviz.core.text import tr
from nnviz.course.lessons import Lesson
from nnviz.course.sources import Source, files_read
from nnviz.engine import run_file
from nnviz.engine.data_files import files_in
from nnviz.engine.experiment import Experiment
from nnviz.engine.record import Record
from nnviz.engine.run import Run
from nnviz.studies.study import Study


def run_from(source: Source, options: Namespace, *outputs: str | None, save: str | None = None) -> Run:
    """Return the run that the options ask for, once it is sure that writing `outputs` and `save` harms nothing."""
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
        given = changes(options)
        check_outputs([*outputs, save], [*files_read(source), *files_in(given)])
        check_outputs(outputs, [options.source])
        check_suffix(save, run_file.SUFFIX)
        return _resumed(source, given)
    check_outputs([*outputs, save], files_read(source))
    document = source.document if isinstance(source, Lesson) else None
    return new_run(_experiment_of(source, options.page), options, *outputs, save=save, document=document)


def _resumed(record: Record, given: dict[str, Any]) -> Run:
    for key in given:
        if key == "seed" or key.startswith("data."):
            raise UserError(tr("“{key}” cannot change in the middle of a run.", key=key))
    run = Run(record)
    run.apply(Retune(given))
    print_notes(run)
    return run


def _experiment_of(source: Lesson | Experiment, page: int) -> Experiment:
    """Return the experiment, or that of a lesson's page after printing what is wrong with the lesson."""
    if isinstance(source, Experiment):
        return source
    for warning in source.warnings:
        print(warning, file=sys.stderr)
    if not 1 <= page <= len(source.pages):
        raise UserError(tr("This lesson has pages 1 to {count}.", count=len(source.pages)))
    return source.pages[page - 1].experiment
