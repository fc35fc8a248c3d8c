"""`nnviz train`: a run, trained, scored and saved."""

import atexit
import gc
from argparse import Namespace

from nnviz.cli import results
from nnviz.cli.output import print_json
from nnviz.cli.runs import exit_status, new_run, save_run, train_with_progress
from nnviz.core.arrays import Array
from nnviz.core.files import check_suffix
from nnviz.engine import export
from nnviz.engine.experiment import Experiment, model_named
from nnviz.engine.run import Run


def _run(options: Namespace) -> Run:
    outputs = options.curves, options.weights
    if model := model_named(options.source):
        return new_run(Experiment(model), options, *outputs, save=options.save)
    # Any other source may be a lesson or a study, and those take a while to import.
    from nnviz.cli.sources import run_from
    from nnviz.course.sources import source_typed

    return run_from(source_typed(options.source), options, *outputs, save=options.save)


def _curves(run: Run, against: str) -> dict[str, Array]:
    if against == "epochs":
        return run.curves
    from nnviz.session.pages import curves_along

    return curves_along(run, against)


def train(options: Namespace) -> int:
    # The search for garbage at exit would take a tenth of a small job's time.
    atexit.register(gc.freeze)
    for table in (options.curves, options.weights):
        check_suffix(table, *export.TABLES)
    run = _run(options)
    export.check_fits(options.weights, sum(values.size for values in run.model.parameters.values()))
    _curves(run, options.against)  # refuses, before training, an axis that the run lacks
    train_with_progress(run)
    if options.save:
        save_run(run, options)
    if options.curves:
        export.write_table(export.curve_rows(_curves(run, options.against), against=options.against), options.curves)
    if options.weights:
        export.write_table(export.weight_rows(run.parameters), options.weights)
    if options.json:
        print_json(results.as_data(run))
    else:
        print(results.as_text(run))
    return exit_status(run)
