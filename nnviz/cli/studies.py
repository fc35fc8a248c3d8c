"""`nnviz study`: a study's progress, and its results as a table or as data."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from nnviz.cli.output import print_json
from nnviz.cli.runs import name_files
from nnviz.core.files import check_outputs, check_suffix
from nnviz.core.page import PICTURES, asked_format
from nnviz.core.text import text_width, tr
from nnviz.course.sources import files_read, study_named
from nnviz.engine import export
from nnviz.engine.summary import DataSummary
from nnviz.studies import table
from nnviz.studies.pages import study_page
from nnviz.studies.results import ArmSummary, Results
from nnviz.studies.running import run_study
from nnviz.studies.study import Study
from nnviz.ui.app.launch import check_qt


def run_with_progress(study: Study) -> Results:
    """Run the study, with a progress bar if it takes long."""
    shape = "{percentage:3.0f}%|{bar}| {elapsed}"
    with tqdm(total=1000, bar_format=shape, disable=None, leave=False, delay=0.25, miniters=0) as bar:
        return run_study(study, lambda share: bar.update(int(1000 * share) - bar.n))


def as_text(results: Results) -> str:
    """Return what `nnviz study` prints."""
    study, labels = results.study, ["", *(arm.label for arm in results.arms)]
    lines = [label + " " * (max(map(text_width, labels)) - text_width(label)) for label in labels]
    for column in table.columns(results):
        cells = [column.heading, *column.cells]
        width = max(map(text_width, cells)) + 2
        lines = [line + " " * (width - text_width(cell)) + cell for line, cell in zip(lines, cells, strict=True)]
    took = tr("The study took {seconds} s.", seconds=f"{results.seconds:.1f}")
    blocks = [[str(study.title), study.question_text], lines, [*table.notes(results, curves=False), took]]
    return "\n\n".join(filter(None, ("\n".join(filter(None, block)) for block in [*blocks, [study.finding_text]])))


def as_data(results: Results) -> dict[str, Any]:
    """Return what `nnviz study --json` prints."""

    def arm(summary: ArmSummary, learnt: DataSummary) -> dict[str, Any]:
        figures = ("runs", "epochs", "updates", "seconds", "seconds_alone", "converged", "diverged")
        each = ("seed", "fold", "epochs", "updates", "seconds", "together", "stopped", "metrics")
        band = summary.band(results.metric)
        return {
            "name": summary.label,
            "model": summary.arm.experiment.model,
            "value": summary.arm.value,
            **learnt.as_data(),
            **{key: getattr(summary, key) for key in figures},
            "metrics": {key: summary.median(key) for key in results.metrics if summary.finals(key)},
            "held_out": results.held_out(summary),
            "curve": band and band._asdict(),
            "outcomes": [{key: getattr(outcome, key) for key in each} for outcome in summary.outcomes],
        }

    study = results.study
    return {
        "name": study.name,
        "title": str(study.title),
        **results.summaries[0].as_data(),
        "notes": list(results.notes),
        "seeds": study.seeds,
        "folds": study.folds,
        "sweep": study.sweep or None,
        "metric": results.metric,
        "criterion": results.criterion or None,
        "best": results.best and results.best.label,
        "seconds": results.seconds,
        "arms": list(map(arm, results.arms, results.summaries)),
    }


def results_of(study: Study, options: Namespace) -> Results:
    """Run the study, once it is sure that writing --out harms nothing."""

    check_outputs([options.out], [options.source, *files_read(study)])
    name_files(files_read(study), Path(options.source))
    return run_with_progress(study if options.seeds is None else study.varied(seeds=options.seeds))


def study(options: Namespace) -> int:

    check_suffix(options.out, *export.TABLES, *PICTURES)
    size, dpi = asked_format(options.size, options.dpi)
    suffix = Path(options.out or "").suffix.lower()
    if suffix in PICTURES:
        check_qt()
    found = results_of(study_named(options.source), options)
    if options.json:
        print_json(as_data(found))
    else:
        print(as_text(found))
    if suffix in export.TABLES:
        export.write_table(found.rows(), options.out)
    elif options.out:
        from nnviz.ui.export.figures import save_page

        save_page(study_page(found).changed(options.title, size, dpi), Path(options.out))
    return 0
