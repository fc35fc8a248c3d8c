"""`nnviz code`: the run as a stand-alone program."""

import sys
from argparse import Namespace
from pathlib import Path

from nnviz.cli.runs import run_from
from nnviz.core.text import tr
from nnviz.course.programs.writer import write_program
from nnviz.course.sources import source_typed


def code(options: Namespace) -> int:
    run = run_from(source_typed(options.source), options, options.out)
    _, *beside = write_program(run, Path(options.out), options.blank, (options.source,))
    for path in beside:
        print(tr("Keep “{name}” in the same folder as the program.", name=path.name), file=sys.stderr)
    return 0
