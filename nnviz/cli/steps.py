"""`nnviz steps`: a worked solution of the next updates."""

from argparse import Namespace
from pathlib import Path

from nnviz.cli.output import print_json, print_markdown
from nnviz.cli.report import write_document
from nnviz.cli.runs import exit_status, save_run, train_with_progress
from nnviz.cli.sources import run_from
from nnviz.core.errors import UserError
from nnviz.core.files import check_suffix
from nnviz.core.hand_problem import MOST_STEPS, UPDATES, Goal
from nnviz.core.matrices import MATRICES
from nnviz.core.presenter import View
from nnviz.core.text import tr
from nnviz.course import report as reports
from nnviz.course import worked
from nnviz.course.documents.markdown import markdown, save_markdown
from nnviz.course.solution import worked_solution
from nnviz.course.sources import source_typed
from nnviz.course.why import check_has_why, whys_as_data, whys_of, with_whys
from nnviz.engine.run import Run


def _goal(run: Run, options: Namespace) -> Goal:
    """Return what the options ask for, or else what the experiment does. A count alone is of updates."""
    if options.find is None and options.count is None:
        return run.experiment.goal or Goal()
    goal = Goal(options.find or UPDATES, options.count or 1)
    if options.count is not None and not goal.is_counted:
        raise UserError(tr("--count goes with --find updates or --find passes."))
    return goal


def steps(options: Namespace) -> int:
    if options.count is not None and not 1 <= options.count <= MOST_STEPS:
        raise UserError(tr("--count should be from 1 to {most}.", most=MOST_STEPS))
    check_suffix(options.out, ".md", ".markdown", ".txt", ".pdf", ".docx")
    run = run_from(source_typed(options.source), options, options.out, save=options.save)
    if options.matrices and run.kind.matrices is None:
        raise UserError(tr("--matrices is for networks with fully connected layers, and this is not one."))
    view = View(options.notation, options.decimals, panels=(MATRICES,) if options.matrices else ())
    if options.why:
        check_has_why(run)
    if options.epochs is not None:
        train_with_progress(run)
    document, solution = worked_solution(run, view, _goal(run, options))
    whys = whys_of(run, solution, view) if options.why else {}
    document = with_whys(document, whys, view.decimals)
    if options.save:
        save_run(run, options)
    if options.out and Path(options.out).suffix.lower() in reports.SUFFIXES:
        write_document(document, options.out)
    elif options.out:
        save_markdown(document, Path(options.out))
    elif not options.json:
        print_markdown(markdown(document))
    if options.json:
        steps = [worked.as_data(step) for step in solution]
        derived = {"why": whys_as_data(whys, view.decimals)} if options.why else {}
        print_json({"steps": steps, "parameters": run.parameters} | derived | run.summary.as_data())
    return exit_status(run)
