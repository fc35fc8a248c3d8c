"""The training loop. A single run and a study's cohort of runs both go through it."""

from collections.abc import Callable

from nnviz.core.model import Stop
from nnviz.core.settings import Settings
from nnviz.engine import stopping
from nnviz.engine.history import next_point
from nnviz.engine.stepper import Stepper


def train_steps(
    stepper: Stepper, until: int, rules: Settings | None, *, last_point: int, add_point: Callable[[], bool]
) -> Stop | None:
    """Train up to step `until`, and return the reason if training must stop there or sooner.

    `add_point` is called at each point of the curves after step `last_point`. It measures the model, and returns
    whether its numbers are finite. With no `rules`, only divergence stops training.
    """
    model, every = stepper.model, stepper.model.measure_every
    if rules is not None and not stopping.can_stop_early(model, rules):
        rules = None  # the steps between two points then need no pause
    point = next_point(max(stepper.step, last_point), every)
    while stepper.step < until:
        check = until if rules is None else (stepper.step // every + 1) * every
        stepper.run_to(min(until, point, check))
        if stepper.step == point:
            if not add_point():
                return Stop.DIVERGED
            point = next_point(point, every)
        if rules is not None and stepper.step % every == 0 and (stop := stopping.verdict(model, rules)):
            return stop
    return None
