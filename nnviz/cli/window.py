"""`nnviz` with no command: the window."""

from argparse import Namespace
from pathlib import Path

from nnviz.course.sources import source_typed
from nnviz.engine import own_networks
from nnviz.ui.app.launch import launch


def window(options: Namespace) -> int:
    return launch(
        source_typed(options.source, lesson_first=True) if options.source else None,
        options.chosen_language,
        Path(options.source) if options.source and not own_networks.is_program(options.source) else None,
    )
