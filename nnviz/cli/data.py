"""`nnviz data`: how a table is read."""

import sys
from argparse import Namespace

import numpy as np

from nnviz.cli.output import print_json
from nnviz.cli.runs import chosen_target
from nnviz.core.errors import UserError
from nnviz.core.files import check_outputs, check_suffix
from nnviz.core.text import shown, tr
from nnviz.data.source import checked_data, load_table, named_source
from nnviz.data.table import KINDS, ROLES
from nnviz.engine import export
from nnviz.engine.data_files import files_of
from nnviz.engine.data_rows import encoded_rows, read_rows
from nnviz.engine.experiment import Experiment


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
        print_json({"columns": columns, "rows": list(zip(*map(table.values, range(len(columns))), strict=True))})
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
