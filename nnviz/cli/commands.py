"""What each command does. Results go to standard output, and all else to standard error."""

import io
import json
import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from nnviz.cli import results
from nnviz.cli.output import print_exactly, print_markdown
from nnviz.cli.runs import changes, chosen_target, exit_status, name_files, run_from, save_run, train_with_progress
from nnviz.cli.web import render_web_page
from nnviz.core.errors import UserError
from nnviz.core.files import check_outputs, check_suffix
from nnviz.core.hand_problem import MOST_STEPS, UPDATES, Goal
from nnviz.core.matrices import MATRICES
from nnviz.core.page import PICTURES, asked_format
from nnviz.core.presenter import View
from nnviz.core.text import shown, tr
from nnviz.course import report as reports
from nnviz.course import worked
from nnviz.course.documents.blocks import Document
from nnviz.course.documents.markdown import markdown, save_markdown
from nnviz.course.lessons import Lesson, course
from nnviz.course.solution import worked_solution
from nnviz.course.sources import files_read, source_typed, study_named
from nnviz.course.why import check_has_why, whys_as_data, whys_of, with_whys
from nnviz.data.builtin import BUILTIN
from nnviz.data.source import checked_data, load_table, named_source
from nnviz.data.table import KINDS, ROLES
from nnviz.engine import export, own_networks
from nnviz.engine.data_files import files_of
from nnviz.engine.data_rows import encoded_rows, read_rows
from nnviz.engine.experiment import Experiment, kinds
from nnviz.engine.opening import open_run
from nnviz.engine.record import Record
from nnviz.engine.run import Run
from nnviz.session.pages import curves_along
from nnviz.studies.results import Results
from nnviz.studies.study import Study
from nnviz.studies.study_file import bundled
from nnviz.ui.app.launch import check_qt, launch


def _print_json(document: dict[str, Any]) -> None:
    print(json.dumps(document, allow_nan=False, default=lambda array: array.tolist()))


def window(options: Namespace) -> int:
    return launch(
        source_typed(options.source, lesson_first=True) if options.source else None,
        options.chosen_language,
        Path(options.source) if options.source and not own_networks.is_program(options.source) else None,
    )


def list_all(options: Namespace) -> int:
    found: dict[str, list[dict[str, Any]]] = {
        "models": [
            {
                "name": name,
                "title": tr(kind.title),
                "datasets": kind.datasets,
                "settings": [s.key for s in kind.settings],
            }
            for name, kind in kinds().items()
        ],
        "datasets": [
            {"name": name, "title": tr(entry.title), "credit": shown(entry.credit)} for name, entry in BUILTIN.items()
        ],
        "lessons": [{"name": name, "title": str(lesson.title)} for name, lesson in course().items()],
        "studies": [{"name": name, "title": str(study.title)} for name, study in bundled().items()],
    }
    for complaint in own_networks.survey()[1]:
        print(complaint, file=sys.stderr)
    if options.json:
        _print_json(found)
        return 0
    for key, heading in zip(found, (tr("Models"), tr("Data sets"), tr("Lessons"), tr("Studies")), strict=True):
        print(heading)
        for entry in found[key]:
            print(f"  {entry['name']:<23} {entry['title']}" + (f"  ({entry['credit']})" if entry.get("credit") else ""))
    print(tr("Networks of your own go in “{folder}”.", folder=str(own_networks.folder())))
    return 0


def data(options: Namespace) -> int:
    given = {key.removeprefix("data."): value for key, value in options.set}
    given |= {"target": chosen_target(options)} if options.target else {}
    source = checked_data(named_source(options.file) | given)
    if options.encoded and not options.out:
        raise UserError(tr("--encoded needs --out."))
    experiment = Experiment(options.encoded or "mlp", source)
    check_outputs([options.out], files_of(experiment))
    check_suffix(options.out, *export.TABLES)
    table = load_table(source)
    if options.encoded:
        export.write_table(encoded_rows(experiment.loaded().prepared(None).data), options.out)
    elif options.out:
        export.write_table(read_rows(table, source), options.out)
    for note in table.notes:
        print(note, file=sys.stderr)
    if options.json:
        columns = [{"name": shown(c.name), "role": c.role, "kind": c.kind} for c in table.columns]
        _print_json({"columns": columns, "rows": list(zip(*map(table.values, range(len(columns))), strict=True))})
        return 0
    print(tr("{rows} rows, {columns} columns", rows=len(table), columns=len(table.columns)))
    for place, (column, missing) in enumerate(zip(table.columns, np.isnan(table.cells).sum(0), strict=True)):
        gaps = [tr("{count} missing", count=missing)] if missing else []
        print(
            f"  {shown(column.name)}:",
            ", ".join([tr(ROLES[column.role]), tr(KINDS[column.kind]), *gaps]),
            f"({table.extent(place)})",
        )
    return 0


def train(options: Namespace) -> int:
    for table in (options.curves, options.weights):
        check_suffix(table, *export.TABLES)
    run = run_from(source_typed(options.source), options, options.curves, options.weights, save=options.save)
    export.check_fits(options.weights, sum(values.size for values in run.model.parameters.values()))
    curves_along(run, options.against)  # refuses, before training, an axis that the run lacks
    train_with_progress(run)
    if options.save:
        save_run(run, options)
    if options.curves:
        export.write_table(
            export.curve_rows(curves_along(run, options.against), against=options.against), options.curves
        )
    if options.weights:
        export.write_table(export.weight_rows(run.parameters), options.weights)
    if options.json:
        _print_json(results.as_data(run))
    else:
        print(results.as_text(run))
    return exit_status(run)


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
        _save_document(document, options.out)
    elif options.out:
        save_markdown(document, Path(options.out))
    elif not options.json:
        print_markdown(markdown(document))
    if options.json:
        steps = [worked.as_data(step) for step in solution]
        derived = {"why": whys_as_data(whys, view.decimals)} if options.why else {}
        _print_json({"steps": steps, "parameters": run.parameters} | derived | run.summary.as_data())
    return exit_status(run)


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
        _save_document(reports.study_report(_run_study(source, options), view), options.out)
        return 0
    if options.seeds is not None:
        raise UserError(tr("--seeds is for a study. One run takes --seed."))
    run = run_from(source, options, options.out, save=options.save)
    if options.epochs is not None or not isinstance(source, Record):
        train_with_progress(run)
    if options.save:
        save_run(run, options)
    _save_document(reports.run_report(run.record(), view), options.out)
    return exit_status(run)


def _save_document(document: Document, path: str) -> None:
    """Save a document for Word or as PDF. Qt draws its figures, with no display."""
    check_qt()
    from nnviz.ui.export.documents import save_document

    save_document(document, Path(path))


def _run_study(study: Study, options: Namespace) -> Results:
    """Run the study, once it is sure that writing --out harms nothing."""
    from nnviz.cli import studies

    check_outputs([options.out], [options.source, *files_read(study)])
    name_files(files_read(study), Path(options.source))
    return studies.run_with_progress(study if options.seeds is None else study.varied(seeds=options.seeds))


def predict(options: Namespace) -> int:
    check_outputs([options.out], [options.run, options.file])
    check_suffix(options.out, *export.TABLES)
    run, record = open_run(options.run)
    check_outputs([options.out], files_read(record))
    answers = run.prediction(options.file, {key.removeprefix("data."): value for key, value in options.set})
    for note in (results.heading(run), *run.summary.lines(), *answers.notes):
        print(note, file=sys.stderr)
    if answers.evaluation:
        print(answers.evaluation.tables()["scores"], file=sys.stderr)
    if options.out:
        export.write_table(export.prediction_rows(answers, options.out), options.out)
    else:
        export.print_csv(export.prediction_rows(answers), table := io.StringIO())
        print_exactly(table.getvalue())
    return 0


def study(options: Namespace) -> int:
    from nnviz.cli import studies
    from nnviz.studies.pages import study_page

    check_suffix(options.out, *export.TABLES, *PICTURES)
    size, dpi = asked_format(options.size, options.dpi)
    suffix = Path(options.out or "").suffix.lower()
    if suffix in PICTURES:
        check_qt()
    found = _run_study(study_named(options.source), options)
    if options.json:
        _print_json(studies.as_data(found))
    else:
        print(studies.as_text(found))
    if suffix in export.TABLES:
        export.write_table(found.rows(), options.out)
    elif options.out:
        from nnviz.ui.export.figures import save_page

        save_page(study_page(found).changed(options.title, size, dpi), Path(options.out))
    return 0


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
