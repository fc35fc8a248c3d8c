"""The commands and their options."""

import gc
import locale
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from nnviz.core.errors import UserError
from nnviz.core.hand_problem import FIND
from nnviz.core.kind import AGAINST
from nnviz.core.notation import DEFAULT_NOTATION, NOTATIONS
from nnviz.core.settings import from_text
from nnviz.core.text import LANGUAGES, set_language, tr

WINDOW = "window.window"


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(tr("{message}. See: {program} --help", message=message, program=self.prog))


def _assignment(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise ValueError(text)
    return key.strip(), from_text(value)


_assignment.__name__ = "KEY=VALUE"  # argparse names a type that refuses


def _common() -> _Parser:
    common = _Parser(prog="nnviz", add_help=False, allow_abbrev=False)
    common.add_argument("--lang", choices=LANGUAGES, help="en | zh")
    return common


def commands() -> dict[str, _Parser]:
    """Return the parser of each command, with its help in the present language."""
    parsers: dict[str, _Parser] = {}

    def command(name: str, function: str, about: str, json: bool = True) -> _Parser:
        parser = parsers[name] = _Parser(prog=f"nnviz {name}", description=about, parents=[_common()])
        parser.set_defaults(command=function)
        if json:
            parser.add_argument("--json", action="store_true", help=tr("print one JSON object"))
        return parser

    def assignments(parser: _Parser, about: str) -> None:
        parser.add_argument("--set", type=_assignment, action="append", default=[], metavar="KEY=VALUE", help=about)

    def target(parser: _Parser) -> None:
        about = tr("the column to predict; repeat it for several")
        parser.add_argument("--target", action="append", metavar="COLUMN", help=about)
        assignments(parser, tr("a setting, or data.KEY for an option of the data"))

    def saving(parser: _Parser) -> None:
        parser.add_argument("--save", metavar="RUN", help=tr("save the run (.nnviz)"))
        parser.add_argument("--keep-row-names", action="store_true", help=tr("keep the row names in the saved run"))

    def experiment(parser: _Parser, source: str = "") -> _Parser:
        source = source or tr("a model or its file (.py), a lesson, an experiment file or a saved run")
        parser.add_argument("source", help=source)
        parser.add_argument("--data", metavar="NAME|FILE", help=tr("a bundled data set, or a table"))
        target(parser)
        parser.add_argument("--epochs", type=int, metavar="N", help=tr("epochs in all, counting any already done"))
        parser.add_argument("--seed", type=int, metavar="N", help=tr("another random start"))
        parser.add_argument("--page", type=int, default=1, metavar="N", help=tr("which page of a lesson"))
        return parser

    def symbols(parser: _Parser) -> None:
        about = tr("the notation of the formulas")
        parser.add_argument("--notation", choices=NOTATIONS, default=DEFAULT_NOTATION, help=about)

    def notation(parser: _Parser) -> None:
        symbols(parser)
        about = tr("how many decimals are shown")
        parser.add_argument("--decimals", type=int, choices=range(1, 13), default=4, metavar="N", help=about)

    def page(parser: _Parser) -> None:
        parser.add_argument("--title", help=tr("the figure's title"))
        parser.add_argument("--size", metavar="WxH", help=tr("such as 14x9cm, or 1280x720 in pixels"))
        parser.add_argument("--dpi", type=int, metavar="N", help=tr("the figure's resolution"))

    def against(parser: _Parser) -> None:
        parser.add_argument("--against", choices=AGAINST, default="epochs", help=tr("what the curves run against"))

    command("list", "listing.list_all", tr("List the models, data sets, lessons and studies."))

    parser = command("data", "data.data", tr("Show how a table is read."))
    parser.add_argument("file")
    target(parser)
    parser.add_argument("--out", metavar="FILE", help=tr("write the table as it was read") + " (.csv | .xlsx)")
    about = tr("write it encoded, scaled and split, as this network is given it")
    parser.add_argument("--encoded", nargs="?", const="mlp", metavar="MODEL", help=about)

    parser = experiment(command("train", "train.train", tr("Train a network, or go on with a saved run.")))
    saving(parser)
    parser.add_argument("--curves", metavar="FILE", help=tr("write the curves") + " (.csv | .xlsx)")
    against(parser)
    parser.add_argument("--weights", metavar="FILE", help=tr("write the parameters") + " (.csv | .xlsx)")

    parser = experiment(command("steps", "steps.steps", tr("Write a worked solution of the next updates.")))
    parser.add_argument("--count", type=int, metavar="N", help=tr("how many updates"))
    parser.add_argument("--find", choices=list(FIND.options), help=tr("what the problem asks for"))
    parser.add_argument("--matrices", action="store_true", help=tr("write each dense step as matrices too"))
    parser.add_argument("--why", action="store_true", help=tr("also derive the rule, and check it"))
    notation(parser)
    parser.add_argument("--out", metavar="FILE", help=".md | .pdf | .docx")
    saving(parser)

    about = tr("Write the report of a run or a study, for Word or as PDF.")
    parser = experiment(command("report", "report.report", about, json=False))
    parser.add_argument("--out", metavar="FILE", required=True, help=".docx | .pdf")
    parser.add_argument("--seeds", type=int, metavar="N", help=tr("how many seeds for each variant"))
    notation(parser)
    saving(parser)

    about = tr("Write a stand-alone NumPy program that reproduces a run.")
    parser = experiment(command("code", "code.code", about, json=False))
    parser.add_argument("--blank", action="store_true", help=tr("leave the formulas to be written, each with a hint"))
    parser.add_argument("--out", metavar="FILE", required=True, help=".py")

    about = tr("Compare your program (.py), or a table of its numbers, with nnviz step by step.")
    parser = experiment(command("check", "check.check", about), tr("your program, or the run that it should follow"))
    parser.add_argument("numbers", nargs="?", help=tr("the numbers that a program in any language has saved"))
    about = tr("write the data, the initial weights and a template of the table into a new folder")
    parser.add_argument("--export", metavar="FOLDER", help=about)
    parser.add_argument("--seconds", type=float, metavar="N", help=tr("the time limit of a step, and of training"))

    parser = command("predict", "predict.predict", tr("Answer for new rows with a saved run."), json=False)
    parser.add_argument("run")
    parser.add_argument("file")
    assignments(parser, tr("data.KEY for an option of reading the file, such as data.encoding"))
    parser.add_argument("--out", metavar="FILE", help=".csv | .xlsx")

    parser = command("study", "studies.study", tr("Compare experiments over many runs."))
    parser.add_argument("source", metavar="STUDY|FILE")
    parser.add_argument("--seeds", type=int, metavar="N", help=tr("how many seeds for each variant"))
    parser.add_argument("--out", metavar="FILE", help=".csv | .xlsx | .png | .svg | .pdf")
    page(parser)

    parser = experiment(command("render", "render.render", tr("Draw the window, or one panel, to a file."), json=False))
    parser.add_argument("--out", metavar="FILE", required=True, help=".png | .svg | .pdf | .gif | .html")
    parser.add_argument("--panel", help=tr("network, algorithm, formula, curves or a state panel's name"))
    parser.add_argument("--phase", type=int, metavar="N", help=tr("show this phase of the next step, from 1"))
    parser.add_argument("--animate", choices=("training", "step"), default="training", help=tr("what a GIF shows"))
    parser.add_argument("--theme", choices=("light", "dark"), default="light", help=tr("a screenshot's theme"))
    parser.add_argument("--seconds", type=float, metavar="N", help=tr("how long a GIF lasts"))
    page(parser)
    against(parser)
    notation(parser)

    about = tr("Print problems and their key as PDF.")
    parser = command("worksheet", "worksheet.worksheet", about, json=False)
    parser.add_argument(
        "kinds", nargs="*", metavar="KIND|FILE",
        help=tr("kinds of problem, such as bp, perceptron, som or mixed, or your own templates; they take turns"),
    )  # fmt: skip
    parser.add_argument("--count", type=int, metavar="N", help=tr("how many problems; with a roster, for each student"))
    parser.add_argument(
        "--seed", type=int, metavar="N", help=tr("print the same problems again; the key names its seed")
    )
    parser.add_argument("--roster", metavar="FILE", help=tr("give each student on this list their own problems"))
    symbols(parser)
    parser.add_argument(
        "--out", metavar="FILE", required=True, help=tr("a PDF; with a roster, a name for the homework")
    )
    parser.add_argument("--key", metavar="FILE", help=tr("put the key in a file of its own"))
    parser.add_argument("--answers-only", action="store_true", help=tr("leave the working out of the key"))

    parser = command("mark", "mark.mark", tr("Mark a class's homework, and write each student's feedback."))
    parser.add_argument("key", metavar="KEY", help=tr("the class's key (.nnkey)"))
    about = tr("students' workbooks, folders or zip archives of them, or a sheet with a row for each student")
    parser.add_argument("answers", nargs="+", metavar="ANSWERS", help=about)
    parser.add_argument("--out", metavar="FILE", required=True, help=".xlsx")
    about = tr("the credit, from 0 to 1, for an answer that follows from an earlier mistake")
    parser.add_argument("--follow-through", type=float, default=1, metavar="SHARE", help=about)

    return parsers


def parse(arguments: Sequence[str]) -> Namespace:
    """Set the language, and return the options whose `command` names a function in this package."""
    chosen, rest = _common().parse_known_args(arguments)
    system = (locale.getlocale()[0] or "").lower()
    set_language(chosen.lang or ("zh" if system.startswith(("zh", "chinese")) else "en"))

    parsers = commands()
    if rest and rest[0] in parsers:
        # Only the intermixed kind finds an optional file that comes after an option.
        parser = parsers[rest[0]]
        return (parser.parse_intermixed_args if rest[0] == "check" else parser.parse_args)(rest[1:])
    listing = "\n".join(f"  nnviz {name:<11}{parser.description}" for name, parser in parsers.items())
    about = tr("Open the window on a lesson, a table, an experiment or a saved run.")
    window = _Parser(
        prog="nnviz",
        description=about,
        epilog=listing,
        parents=[_common()],
        formatter_class=RawDescriptionHelpFormatter,
    )
    window.add_argument("source", nargs="?", metavar="LESSON|FILE")
    window.set_defaults(command=WINDOW, chosen_language=chosen.lang)
    return window.parse_args(rest)


def run_command(options: Namespace) -> int:
    """Import the chosen command's module, so that no command waits for another's, and return its exit status."""
    module, function = options.command.split(".")
    collecting = gc.isenabled()
    gc.disable()  # imports make many objects and no garbage
    try:
        command = getattr(import_module(f"nnviz.cli.{module}"), function)
    finally:
        if collecting:
            gc.enable()
    return int(command(options))
