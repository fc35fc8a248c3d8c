"""A run's checkpoints: dense near the cursor, thinner elsewhere, within a budget."""

from bisect import bisect_right
from collections.abc import Iterable
from operator import attrgetter

import numpy as np

from nnviz.core.limits import TIMELINE_BYTES
from nnviz.engine.stepper import Checkpoint

_FEWEST, _MOST = 6, 4096
_step = attrgetter("step")


class Checkpoints:
    """Checkpoints in the order of their steps, within a budget of bytes."""

    def __init__(self, kept: Iterable[Checkpoint], budget: int = TIMELINE_BYTES) -> None:
        self.kept = list(kept)
        self.budget = budget

    def before(self, step: int) -> Checkpoint:
        """Return the latest checkpoint at or before `step`."""
        return self.kept[bisect_right(self.kept, step, key=_step) - 1]

    def add(self, checkpoint: Checkpoint) -> None:
        """Add a checkpoint in place of any at its step, and thin the others if they outgrow the budget."""
        place = bisect_right(self.kept, checkpoint.step, key=_step)
        if place and self.kept[place - 1].step == checkpoint.step:
            self.kept[place - 1] = checkpoint
        else:
            self.kept.insert(place, checkpoint)
        room = min(self.budget // checkpoint.size, _MOST)
        if len(self.kept) > max(room, _FEWEST):
            self.kept = self.thinned(room * 7 // 8, checkpoint.step)

    def drop_after(self, step: int) -> None:
        del self.kept[bisect_right(self.kept, step, key=_step) :]

    def thinned(self, count: int, cursor: int) -> list[Checkpoint]:
        """Return `count` checkpoints: the ends, the cursor's two, and those that save the most replaying."""
        kept = self.kept
        while len(kept) > max(count, _FEWEST):
            steps = np.array([checkpoint.step for checkpoint in kept], dtype=float)
            distance = np.minimum(np.abs(steps[1:-1] - cursor), steps[-1] / 64)
            worth = (steps[2:] - steps[:-2]) / (1 + distance)
            worth[np.abs(steps[1:-1] - cursor + 0.5) < 1] = np.inf
            # Never two neighbours in one round: each one's worth counts on the other staying.
            dropped: set[int] = set()
            excess = min(len(kept) - max(count, _FEWEST), len(kept) // 4)
            for place in (np.argsort(worth, kind="stable") + 1).tolist():
                if len(dropped) < excess and not {place - 1, place + 1} & dropped:
                    dropped.add(place)
            kept = [checkpoint for place, checkpoint in enumerate(kept) if place not in dropped]
        return list(kept)
