"""The setting that stops a step after its forward pass, for exercises that ask only for the outputs."""

from collections.abc import Iterable
from dataclasses import replace

from nnviz.core.dataset import Dataset
from nnviz.core.errors import UserError
from nnviz.core.settings import Choice, Setting, Settings
from nnviz.core.text import Phrase, tr

TASK = Choice(
    "task",
    Phrase("Task"),
    "learn",
    Phrase("A step can stop after the forward pass. Typed inputs without targets can only go forward."),
    options={"learn": Phrase("Learn"), "forward": Phrase("Forward pass only")},
)


def while_learning(*settings: Setting) -> Iterable[Setting]:
    """Return these settings, hidden when nothing is learnt. One with a condition of its own keeps it."""
    return (each if each.only_if else replace(each, only_if=(TASK.key, ("learn",))) for each in settings)


def is_forward_only(data: Dataset, settings: Settings) -> bool:
    """Return whether a step ends after its forward pass."""
    if settings[TASK.key] == "learn" and data.task == "unlabelled":
        raise UserError(tr("Learning needs targets. Give some, or set “task” to “forward”."))
    return bool(settings[TASK.key] == "forward")
