"""The command line. Each command has a module. Results go to standard output, and all else to standard error."""

import errno
import gc
import os
import sys
from collections.abc import Sequence

from threadpoolctl import threadpool_limits

from nnviz.cli.arguments import parse, run_command
from nnviz.cli.output import tolerate_encoding
from nnviz.core.errors import UserError


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    tolerate_encoding()
    gc.set_threshold(20_000)  # a long solution or a class's homework is millions of small objects, and little garbage
    os.environ.setdefault("VECLIB_MAXIMUM_THREADS", "1")  # threadpoolctl cannot limit macOS's Accelerate
    try:
        options = parse(sys.argv[1:] if arguments is None else arguments)
        # More threads slow small products, and would make the result depend on the number of cores.
        with threadpool_limits(1):
            return run_command(options)
    except UserError as error:
        print(f"nnviz: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        # The reader of a pipe, such as `more`, has ended. Windows reports that as an invalid argument.
        if not (isinstance(error, BrokenPipeError) or (sys.platform == "win32" and error.errno == errno.EINVAL)):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes it once more at its end
        return 0
