"""`nnviz render … --out FILE.html`: a lesson, a run or the whole course as web pages."""

from argparse import Namespace
from pathlib import Path

from nnviz.cli.runs import changes, name_files, train_with_progress
from nnviz.cli.sources import run_from
from nnviz.core.errors import UserError
from nnviz.core.files import check_outputs, check_suffix
from nnviz.core.presenter import View
from nnviz.core.text import tr
from nnviz.course.lessons import Lesson
from nnviz.course.sources import files_read, source_typed
from nnviz.engine.data_files import files_of
from nnviz.engine.record import Record

COURSE = "course"


def render_web_page(options: Namespace) -> int:
    from tqdm import tqdm

    from nnviz.ui.export.web import writer
    from nnviz.ui.kit.application import headless

    path, view = Path(options.out), View(options.notation, options.decimals, stage=options.panel or "")
    check_suffix(path, ".html")
    whole = options.source.lower() == COURSE
    source = None if whole else source_typed(options.source, lesson_first=not changes(options))
    if source is None:
        if changes(options):
            raise UserError(tr("The course is recorded as it is written, so it takes no data or settings."))
        work = writer.write_course(view, path)
    elif isinstance(source, Lesson) and not changes(options):
        check_outputs([path], [options.source, *files_read(source)])
        name_files(list({file: None for page in source.pages for file in files_of(page.experiment)}), source.document)
        work = writer.write_lesson(source, view, path)
    else:
        run = run_from(source, options, options.out)
        if options.epochs is not None:
            train_with_progress(run)
        unchanged = isinstance(source, Record) and not changes(options)
        work = writer.write_run(source if isinstance(source, Record) and unchanged else run.record(), view, path)
    headless()
    for _ in tqdm(work, tr("Drawing…"), delay=2, leave=False, disable=None, bar_format="{desc} {elapsed}"):
        pass
    return 0
