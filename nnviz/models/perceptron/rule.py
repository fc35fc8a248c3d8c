"""The perceptron's error-correction rule."""

from collections.abc import Iterator
from dataclasses import dataclass

from nnviz.core.arrays import Array
from nnviz.core.model import Phase
from nnviz.models.perceptron.network import Separator
from nnviz.parts.threshold.network import Forward, Sample


@dataclass(slots=True)
class Compare(Phase):
    error: Array | None  # None where the row is right


@dataclass(slots=True)
class Update(Phase):
    change: Array | None


@dataclass(slots=True)
class Pocket(Phase):
    replaced: bool


class Perceptron(Separator):
    def step(self, number: int) -> Iterator[Phase]:
        row = self.batches.rows(number, self.rng).item()
        x, y = self.inputs[row], self.targets[row]
        yield Sample(row)

        net = self.net(x, self.weights)
        output = self.fire(net)
        yield Forward(1, net, output)

        error = self.miss(y, output) if output.tolist() != y.tolist() else None
        yield Compare(error)

        change = None
        if error is not None:
            change = self.correct(self.settings["learning_rate"] * error * x[:, None])
        yield Update(change)

        if self.pocket is not None:
            yield Pocket(error is not None and self.pocket_if_better())
