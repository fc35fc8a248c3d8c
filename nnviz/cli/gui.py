"""`nnviz-gui`: the window with no console behind it, so whatever has to be said is said in a box."""

import io
import os
import sys
import traceback
from collections.abc import Sequence
from contextlib import redirect_stdout, suppress

from nnviz.cli.arguments import WINDOW, parse, run_command
from nnviz.core.errors import UserError
from nnviz.core.text import tr
from nnviz.ui.app.launch import tell


def main(arguments: Sequence[str] | None = None) -> int:
    """Open the window, and return the exit status."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # as on Windows
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115
    usage, details = io.StringIO(), ""
    try:
        with redirect_stdout(usage):
            options = parse(sys.argv[1:] if arguments is None else arguments)
        if options.command != WINDOW:
            raise UserError(tr("nnviz-gui only opens the window. Give this command to nnviz, in a terminal."))
        return run_command(options)
    except SystemExit:  # after --help
        status, message = 0, usage.getvalue()
    except UserError as error:
        status, message = 2, str(error)
    except Exception as error:
        status, message = 1, tr("The window could not be opened ({reason}).", reason=repr(error)[:150])
        details = traceback.format_exc()
    print(details + message, file=sys.stderr if status else sys.stdout)
    with suppress(UserError):  # there is no screen for a box either
        tell(message, details, mistake=bool(status))
    return status
