"""`nnviz render`: the window, or one panel, as a picture."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from nnviz.cli.runs import exit_status, train_with_progress
from nnviz.cli.sources import run_from
from nnviz.cli.studies import study
from nnviz.cli.web import render_web_page
from nnviz.core.files import check_suffix
from nnviz.core.page import PICTURES
from nnviz.core.presenter import View
from nnviz.course.lessons import Lesson
from nnviz.course.sources import source_typed
from nnviz.engine.record import Record
from nnviz.studies.study import Study
from nnviz.ui.app.launch import check_qt


def render(options: Namespace) -> int:
    check_qt()
    from nnviz.session.workspace import paired_record
    from nnviz.ui.export.render import Picture, render_run

    if Path(options.out).suffix.lower() == ".html":
        return render_web_page(options)
    source = source_typed(options.source, lesson_first=not (options.data or options.set))
    if isinstance(source, Study):
        check_suffix(options.out, *PICTURES)
        return study(Namespace(**vars(options), seeds=None, json=False))
    asked = ("panel", "title", "size", "dpi", "theme", "against", "animate", "seconds")
    picture = Picture(path=Path(options.out), **{key: getattr(options, key) for key in asked})
    check_suffix(options.out, picture.path.suffix.lower())
    run = run_from(source, options, options.out)
    if options.epochs is not None or (picture.animated and options.animate == "training" and not run.step):
        train_with_progress(run)
    phase = source.phase if isinstance(source, Record) and source.step == run.step else None
    record = run.record(phase if options.phase is None else max(options.phase - 1, 0))
    lesson = (source, options.page - 1) if isinstance(source, Lesson) else None
    if isinstance(source, Record) and source.step == run.step:
        record = replace(record, pairing=source.pairing)
    elif lesson and (versus := lesson[0].pages[lesson[1]].versus):
        record = paired_record(record, versus)
    render_run(record, View(options.notation, options.decimals), lesson, picture)
    return exit_status(run)
