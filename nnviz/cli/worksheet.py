"""`nnviz worksheet`: problems and their key as PDF, or homework for a class."""

from argparse import Namespace
from pathlib import Path

from nnviz.core.errors import UserError
from nnviz.core.files import check_outputs, check_suffix
from nnviz.core.text import tr
from nnviz.course.templates import DEFAULT, Template, templates_named
from nnviz.course.worksheets import fresh_seed
from nnviz.ui.app.launch import check_qt

_COUNT = 10


def _homework(options: Namespace, templates: list[Template]) -> int:
    from nnviz.course.homework.setting import HomeworkFiles

    if options.seed is not None:
        raise UserError(tr("A class's problems come from a new secret, which cannot be guessed. Leave out --seed."))
    places = HomeworkFiles.named(Path(options.out), Path(options.key) if options.key else None)
    count = len(templates) if options.count is None else options.count
    check_qt()
    from nnviz.ui.export.homework import save_homework
    from nnviz.ui.kit.application import headless

    headless()
    notes = save_homework(templates, count, options.notation, Path(options.roster), places, not options.answers_only)
    print("\n".join(notes))
    return 0


def worksheet(options: Namespace) -> int:
    kinds = options.kinds or [DEFAULT]
    named = {name: templates_named(name) for name in kinds}
    templates = [template for name in kinds for template in named[name]]
    if options.roster:
        return _homework(options, templates)
    for name in (options.out, options.key):
        check_suffix(name, ".pdf")
    check_outputs([options.out, options.key], kinds)
    seed = fresh_seed() if options.seed is None else options.seed
    count = max(_COUNT, len(templates)) if options.count is None else options.count
    check_qt()
    from nnviz.ui.export.worksheet import save_worksheet
    from nnviz.ui.kit.application import headless

    headless()
    key = Path(options.key) if options.key else None
    save_worksheet(templates, count, seed, options.notation, Path(options.out), key, not options.answers_only)
    return 0
