"""Early stopping: the best weights so far."""

from nnviz.core.arrays import Array
from nnviz.core.model import Memory


class Best:
    memory: Memory = {"best_weights": "weights", "best_error": "error", "best_epoch": "epoch", "best_waited": "waited"}

    def __init__(self, weights: Array) -> None:
        self.weights = weights.copy()
        self.error = 0.0
        self.epoch = 0  # none yet
        self.waited = 0  # epochs since

    def consider(self, weights: Array, error: float, epoch: int) -> None:
        if self.epoch and not error < self.error:
            self.waited += 1
        else:
            self.weights[...] = weights
            self.error, self.epoch, self.waited = error, epoch, 0
