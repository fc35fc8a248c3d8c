"""`nnviz code`: the run as a stand-alone program."""

import sys
from argparse import Namespace
from pathlib import Path

from nnviz.cli.sources import run_from
from nnviz.core.errors import UserError
from nnviz.core.files import opening
from nnviz.core.text import Phrase, tr
from nnviz.course.programs.start import is_as_written
from nnviz.course.programs.writer import companions_note, write_program
from nnviz.course.sources import source_typed


def code(options: Namespace) -> int:
    run = run_from(source_typed(options.source), options, options.out)
    path = Path(options.out)
    with opening(path):
        if path.is_file() and not is_as_written(path.read_text("utf-8", "replace")):
            message = Phrase("“{path}” holds work that would be lost. Choose another name, or delete it first.")
            raise UserError(tr(message, path=str(path)))
    written = write_program(run, path, options.blank, (options.source,))
    if len(written) > 1:
        print(companions_note(written), file=sys.stderr)
    return 0
