"""Why a run stopped, in words."""

from nnviz.core.model import Model
from nnviz.core.text import Phrase, tr

_REASONS = {
    "epochs": Phrase("Stopped at epoch {epochs}, as set."),
    "target_error": Phrase("Reached the target error at epoch {epochs}."),
    "early_stopping": Phrase("Stopped early at epoch {epochs}: the validation error no longer fell."),
    "converged": Phrase("Converged at epoch {epochs}."),
    "interrupted": Phrase("Interrupted at epoch {epochs}."),
}


def in_words(stopped: str, model: Model, step: int, unscaled: bool) -> str:
    if stopped != "diverged":
        return tr(_REASONS[stopped], epochs=-(-step // model.steps_per_epoch))
    cause = model.instability()
    if not cause and unscaled:
        cause = tr("The inputs are large and not scaled; scale them, or lower the learning rate.")
    if not cause and "learning_rate" in model.settings:
        cause = tr("The learning rate, {rate}, is probably too large.", rate=f"{model.settings['learning_rate']:g}")
    lead = tr("Training diverged, and stopped at its last finite state (step {step}).", step=step)
    return f"{lead} {cause or ''}".strip()
