"""`nnviz mark`: the marks and the feedback of a class."""

import sys
from argparse import Namespace
from pathlib import Path

from nnviz.cli.output import print_json
from nnviz.core.text import tr


def _expanded(name: str) -> list[Path]:
    """Return the files that a name such as *.xlsx stands for, since Windows leaves that to the program."""
    path = Path(name)
    return (sorted(path.parent.glob(path.name)) if "*" in path.name and "**" not in path.name else []) or [path]


def mark(options: Namespace) -> int:
    from nnviz.course.documents.blocks import printable
    from nnviz.course.homework import results

    answers, out = [path for name in options.answers for path in _expanded(name)], Path(options.out)
    marks = results.mark_files(Path(options.key), answers, out, options.follow_through)
    if options.json:
        print_json(results.as_data(marks))
        return 0
    print(results.summary(marks))
    for row in results.issue_rows(marks):
        print("  " + printable(" · ".join(filter(None, row))))
    for why, students, _ in marks.mistakes()[:3]:
        print(tr("Students: {count}", count=students) + f" · {why}")
    print(tr("The feedback is in “{folder}”.", folder=str(results.feedback_folder(out))), file=sys.stderr)
    return 0
