"""The command line."""

import sys
from collections.abc import Sequence

from threadpoolctl import threadpool_limits

from nnviz.cli.arguments import parse
from nnviz.cli.output import tolerate_encoding
from nnviz.core.errors import UserError


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    tolerate_encoding()
    try:
        options = parse(sys.argv[1:] if arguments is None else arguments)
        # More threads slow small products, and would make the result depend on the number of cores.
        with threadpool_limits(1):
            return int(options.command(options))
    except UserError as error:
        print(f"nnviz: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return 0
