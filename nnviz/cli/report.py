"""`nnviz report`: the report of a run or a study."""

from argparse import Namespace
from pathlib import Path

from nnviz.cli.runs import changes, exit_status, save_run, train_with_progress
from nnviz.cli.sources import run_from
from nnviz.core.errors import UserError
from nnviz.core.files import check_suffix
from nnviz.core.presenter import View
from nnviz.core.text import tr
from nnviz.course import report as reports
from nnviz.course.documents.blocks import Document
from nnviz.course.lessons import Lesson
from nnviz.course.sources import source_typed
from nnviz.engine.record import Record
from nnviz.studies.study import Study
from nnviz.studies.study_file import bundled
from nnviz.ui.app.launch import check_qt


def report(options: Namespace) -> int:
    """Write the report of a saved run as it stands, or train an experiment or run a study and write its report."""
    check_suffix(options.out, *reports.SUFFIXES)
    check_qt()
    source, view = source_typed(options.source), View(options.notation, options.decimals)
    if isinstance(source, Lesson) and options.source.lower() in bundled():
        source = bundled()[options.source.lower()]
    if isinstance(source, Study):
        if changes(options) or options.save:
            raise UserError(
                tr("A study has its own data and settings. Of the options of training, it takes only --seeds.")
            )
        from nnviz.cli.studies import results_of

        write_document(reports.study_report(results_of(source, options), view), options.out)
        return 0
    if options.seeds is not None:
        raise UserError(tr("--seeds is for a study. One run takes --seed."))
    run = run_from(source, options, options.out, save=options.save)
    if options.epochs is not None or not isinstance(source, Record):
        train_with_progress(run)
    if options.save:
        save_run(run, options)
    write_document(reports.run_report(run.record(), view), options.out)
    return exit_status(run)


def write_document(document: Document, path: str) -> None:
    """Save a document for Word or as PDF. Qt draws its figures, with no display."""
    check_qt()
    from nnviz.ui.export.documents import save_document

    save_document(document, Path(path))
