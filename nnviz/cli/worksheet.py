"""`nnviz worksheet`: problems and their key as PDF."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from nnviz.core.files import check_outputs, check_suffix
from nnviz.core.notation import DEFAULT_NOTATION, NOTATIONS
from nnviz.core.text import tr
from nnviz.course.templates import DEFAULT, templates_named
from nnviz.ui.app.launch import check_qt

_COUNT = 10


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "kinds", nargs="*", default=[DEFAULT], metavar="KIND|FILE",
        help=tr("kinds of problem, such as bp, perceptron, som or mixed, or your own templates; they take turns"),
    )  # fmt: skip
    parser.add_argument("--count", type=int, metavar="N", help=tr("how many problems"))
    parser.add_argument("--seed", type=int, default=0, metavar="N", help=tr("another set of problems"))
    parser.add_argument("--notation", choices=NOTATIONS, default=DEFAULT_NOTATION)
    parser.add_argument("--out", metavar="PDF", required=True)
    parser.add_argument("--key", metavar="PDF", help=tr("put the key in a file of its own"))
    parser.add_argument("--answers-only", action="store_true", help=tr("leave the working out of the key"))


def worksheet(options: Namespace) -> int:
    for name in (options.out, options.key):
        check_suffix(name, ".pdf")
    check_outputs([options.out, options.key], options.kinds)
    named = {name: templates_named(name) for name in options.kinds}
    templates = [template for name in options.kinds for template in named[name]]
    count = max(_COUNT, len(templates)) if options.count is None else options.count
    check_qt()
    from nnviz.ui.export.worksheet import save_worksheet
    from nnviz.ui.kit.application import headless

    headless()
    key = Path(options.key) if options.key else None
    save_worksheet(templates, count, options.seed, options.notation, Path(options.out), key, not options.answers_only)
    return 0
