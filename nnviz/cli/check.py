"""`nnviz check`: a student's program, or a table of its numbers, beside the rule."""

from argparse import Namespace
from pathlib import Path

from nnviz.cli.output import print_json
from nnviz.cli.runs import changes
from nnviz.cli.sources import run_from
from nnviz.core.errors import UserError
from nnviz.core.text import tr
from nnviz.course.checking.verdict import OUTCOMES, Verdict, working
from nnviz.course.programs.start import at_start, program_of, run_named_in
from nnviz.course.programs.writer import SUFFIX
from nnviz.course.sources import source_named
from nnviz.engine.run import Run

_MOST_SECONDS = 3600


def _run(options: Namespace) -> Run:
    """Return the run that the options name. A program names its run in comments, which are only read."""
    from nnviz.course.checking.student import read_source

    path = Path(options.source)
    if path.suffix.lower() != SUFFIX:
        return run_from(source_named(options.source), options)
    if changes(options):
        raise UserError(tr("A program names its own run, so it takes no options of training."))
    return run_named_in(read_source(path), path)


def _verdict(run: Run, options: Namespace) -> Verdict:
    from nnviz.course.checking.process import SECONDS, check_program
    from nnviz.course.checking.student import read_source
    from nnviz.course.checking.table import check_numbers

    path = Path(options.numbers or options.source)
    if path.suffix.lower() == SUFFIX:
        return check_program(read_source(path), path, run, options.seconds or SECONDS)
    if not options.numbers:
        raise UserError(tr("Give a program (.py), or an experiment and a table of numbers."))
    return check_numbers(run, path)


def check(options: Namespace) -> int:
    from nnviz.course.checking.starter import GUIDE, write_starter

    if options.seconds is not None and not 0 < options.seconds <= _MOST_SECONDS:
        raise UserError(tr("--seconds should be above 0, and at most {most}.", most=_MOST_SECONDS))
    if options.export and (options.numbers or options.json):
        raise UserError(tr("--export takes neither a table nor --json."))
    run = _run(options)
    if options.export:
        write_starter(run, Path(options.export))
        print(tr("Begin with “{path}”.", path=str(Path(options.export, GUIDE))))
        return 0
    program_of(run)  # refuses a run with changes that its start does not show
    verdict = _verdict(run := at_start(run), options)
    if options.json:
        print_json(verdict.as_data())
    else:
        print(tr(OUTCOMES[verdict.outcome]), *verdict.sentences(), sep="\n")
        shown = verdict.difference
        if shown and shown.quantity != "curve" and (lines := working(run, shown)):
            print(tr("nnviz's working, in which units are numbered from 1:"), *lines, sep="\n  ")
    return 0 if verdict.agrees else 1
