"""`nnviz predict`: a saved run's answers for new rows."""

import io
import sys
from argparse import Namespace

from nnviz.cli import results
from nnviz.cli.output import print_exactly
from nnviz.core.files import check_outputs, check_suffix
from nnviz.course.sources import files_read
from nnviz.engine import export
from nnviz.engine.opening import open_run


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
