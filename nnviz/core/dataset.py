"""Data as a network sees it: encoded, scaled and split."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.text import shown, tr

Task = Literal["classification", "regression", "unlabelled"]
END = "\n"  # the character that ends a line, and so an answer


def from_bits(bits: Array) -> Array:
    """Return the number that each row of bits spells, with the highest bit first."""
    return bits @ 2 ** np.arange(bits.shape[-1])[::-1]


class Difference(NamedTuple):
    """Turns each value of a series into its change from, or ratio to, the value `lag` time steps before it."""

    lag: int = 0  # 0 leaves the values as they are
    ratio: bool = False

    def apply(self, values: Array) -> Array:
        """Return the changes or ratios. The first `lag` of them are NaN."""
        if not self.lag:
            return values
        earlier = np.full(values.shape, np.nan)
        earlier[self.lag :] = values[: -self.lag]
        return values / earlier if self.ratio else values - earlier

    def undo(self, changes: Array, earlier: Array) -> Array:
        if not self.lag:
            return changes
        return earlier * changes if self.ratio else earlier + changes

    def forecasts(self, values: Array, changes: Array) -> Array:
        """Return the value after each of the last `values`, given its change. A blank takes its own forecast."""
        if not self.lag:
            return changes
        known = np.concatenate([np.full(self.lag, np.nan), values, [np.nan]])
        forecasts = np.empty(len(changes))
        for k, time in enumerate(range(len(known) - len(changes), len(known))):
            forecasts[k] = self.undo(changes[k], known[time - self.lag])
            if np.isnan(known[time]):
                known[time] = forecasts[k]
        return forecasts


class Feature(NamedTuple):
    """One input or output of the network: a column, or one category of a column."""

    column: str
    category: str | None = None
    difference: Difference = Difference()  # for an input that comes from a series

    @property
    def name(self) -> str:
        if self.difference.ratio:
            return tr("{column} ratio", column=shown(self.column))
        if self.difference.lag:
            return f"Δ{shown(self.column)}"
        if self.category is None:
            return shown(self.column)
        return f"{shown(self.column)}: {shown(self.category)}"


class Scaling(NamedTuple):
    """scaled = (raw − centre) / spread, column by column."""

    centre: Array
    spread: Array

    def apply(self, raw: Array) -> Array:
        scaled = raw - self.centre
        scaled /= self.spread
        return scaled

    def undo(self, scaled: Array) -> Array:
        return scaled * self.spread + self.centre


@dataclass(frozen=True)
class Rows:
    inputs: Array  # rows × features, scaled
    raw: Array  # the same before scaling
    targets: Array  # rows × outputs: 0/1 for two classes, one-hot for more, scaled numbers, or no columns
    labels: Array  # each row's class, or −1
    numbers: Array  # each row's place in its table, from 1

    def __len__(self) -> int:
        return len(self.inputs)

    def take(self, index: Array | slice) -> "Rows":
        return Rows(*(part[index] for part in vars(self).values()))

    def thinned(self, most: int) -> "Rows":
        """Return at most `most` rows, the same ones every time."""
        if len(self) <= most:
            return self
        return self.take(np.sort(np.random.default_rng(0).choice(len(self), most, replace=False)))


class Clock(NamedTuple):
    """When each row of a series happened: the training rows, then the held-out ones."""

    name: str
    times: Array
    values: Array  # time steps × features, in the table's units, from the very first

    def before(self, rows: Rows, steps: int) -> Array:
        """Return the values this many time steps before the rows' targets."""
        return self.values[rows.numbers - 1 - steps]


@dataclass(frozen=True)
class Dataset:
    name: str  # a bundled set's key, or empty
    task: Task
    train: Rows
    test: Rows
    features: tuple[Feature, ...]
    outputs: tuple[Feature, ...]
    classes: tuple[str, ...]
    scaling: Scaling
    target_scaling: Scaling
    shuffle: bool
    exact: bool = False  # typed targets, to be used as they are
    typed: bool = False  # the rows were typed, whatever their targets are
    coded: bool = False  # each target column is one bit of the class, the highest first
    worked: bool = False  # its weights are given for the textbook's small network, so it gets that network's defaults
    row_names: tuple[str, ...] = ()  # by place in the table
    image: tuple[int, int] | None = None  # the inputs are pixels, height × width
    clock: Clock | None = None  # the rows are a series: each one's first inputs are the target of the one before
    in_time: bool = False  # the rows are the time steps of one sequence, each with its own inputs and targets
    words: tuple[str, ...] = ()  # the rows are a text: each holds a place in this list, and a sentence's number
    # Or the text is read by characters, and a row's inputs and targets are sequences of places in `words`.
    separator: str = ""  # then: the character between a prompt and its answer, or nothing for running text
    aside: Array | None = None  # the `numbers` of the training rows that are kept for validation

    @property
    def is_exercise(self) -> bool:
        """Whether the rows are a few typed ones, to be taken in order as a hand calculation takes them."""
        return self.typed and not self.shuffle and len(self.train) <= 20

    def thinned(self, most: int) -> Self:
        if self.clock:  # an unbroken stretch on either side of the split
            start = max(len(self.train) - most, 0)
            train, test = self.train.take(slice(start, None)), self.test.take(slice(most))
            times = self.clock.times[start : len(self.train) + most]
            return replace(self, train=train, test=test, clock=self.clock._replace(times=times))
        if self.in_time:
            return replace(self, train=self.train.take(slice(most)))
        return replace(self, train=self.train.thinned(most), test=self.test.thinned(most))

    def prompts(self, count: int) -> list[str]:
        """Return a few prompts for a text that is read by characters. Those with answers are unseen, if any are."""
        rows = self.test if self.separator and len(self.test) else self.train
        texts = ("".join(self.words[code] for code in row) for row in rows.inputs[:: -(-len(rows) // count)])
        if self.separator:
            return [text.partition(self.separator)[0] for text in texts]
        return [text.strip().partition(END)[0][:8] for text in texts]

    def in_units(self, rows: Rows, outputs: Array) -> Array:
        """Return the outputs for these rows in the table's units."""
        values = self.target_scaling.undo(outputs)
        if not self.clock:
            return values
        difference = self.features[0].difference
        return difference.undo(values, self.clock.before(rows, difference.lag)[:, :1])

    def classify(self, outputs: Array, midpoint: float = 0.5) -> Array:
        """Return the class that each row of outputs stands for."""
        if self.coded:
            return from_bits(outputs > midpoint)
        return (outputs[..., 0] >= midpoint).astype(int) if outputs.shape[-1] == 1 else outputs.argmax(-1)


@dataclass(frozen=True)
class Needs:
    """What a network asks of its data."""

    tasks: tuple[Task, ...] = ("classification", "regression", "unlabelled")
    scale: str = "standard"  # the default for data that is not typed
    bounded: bool = False  # the inputs must lie within 0 and 1, whatever the user's scaling
    held_out: bool = True  # rows are held out by default
    ordered: bool = False  # it reads sequences: one column in time order, or each row from left to right
    text: bool = False  # a file is running text, not a table
    context: int = 0  # that text is read by characters, this many at a time; typed numbers are then one sequence
    codes: bool = False  # several typed targets of 0/1 or ±1 may spell a class between them
    forward_only: bool = False  # typed rows may lack targets, and then only go forward through it
    pairs: bool = False  # it stores each row's inputs with its targets, and fits no function to them

    @property
    def supervised(self) -> bool:
        return "unlabelled" not in self.tasks
