"""The stop rules, and the words for why a run stopped."""

import numpy as np

from nnviz.core.kind import Kind
from nnviz.core.model import Model, Stop
from nnviz.core.settings import EPOCHS, TARGET_ERROR, Settings
from nnviz.core.text import Phrase, tr

_REASONS = {
    Stop.EPOCHS: Phrase("Stopped at epoch {epochs}, as set."),
    Stop.TARGET_ERROR: Phrase("Reached the target error at epoch {epochs}."),
    Stop.EARLY_STOPPING: Phrase("Stopped early at epoch {epochs}: the validation error no longer fell."),
    Stop.CONVERGED: Phrase("Converged at epoch {epochs}."),
    Stop.INTERRUPTED: Phrase("Interrupted at epoch {epochs}."),
}
VERDICTS = (Stop.TARGET_ERROR, Stop.EARLY_STOPPING, Stop.CONVERGED)


def final_step(model: Model, rules: Settings) -> int:
    """Return the step at which the last epoch ends."""
    return int(rules[EPOCHS.key]) * model.steps_per_epoch


def can_stop_early(model: Model, rules: Settings) -> bool:
    """Return whether `verdict` is worth asking."""
    return model.can_finish or bool(rules.get(TARGET_ERROR.key))


def verdict(model: Model, rules: Settings) -> Stop | None:
    """Return why the model should stop before its last epoch, if it should. A stack stops when any member should."""
    target = rules.get(TARGET_ERROR.key)
    if target and np.count_nonzero(model.error() < target):
        return Stop.TARGET_ERROR
    own = model.verdict()
    return Stop(own) if own else None


def in_words(stop: Stop, model: Model, step: int) -> str:
    """Return the sentence for any stop but divergence."""
    return tr(_REASONS[stop], epochs=-(-step // model.steps_per_epoch))


def divergence_in_words(kind: Kind, model: Model, step: int, unscaled: bool) -> str:
    """Return the sentence for a run that diverged, with the likeliest cause."""
    cause = model.instability()
    if not cause and unscaled:
        cause = tr("The inputs are large and not scaled; scale them, or lower the learning rate.")
    if not cause and kind.rate_setting in model.settings:
        cause = tr("The learning rate, {rate}, is probably too large.", rate=f"{model.settings[kind.rate_setting]:g}")
    lead = tr("Training diverged, and stopped at its last finite state (step {step}).", step=step)
    return f"{lead} {cause or ''}".strip()
