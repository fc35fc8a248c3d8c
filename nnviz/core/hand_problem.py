"""What a hand problem on a network gives, and what it may ask for."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self

from nnviz.core.arrays import Array
from nnviz.core.settings import Choice, Number, Setting, Settings, checked
from nnviz.core.text import Phrase

MOST_STEPS, MOST_PARAMETERS = 10_000, 700
OUTPUT, UPDATES, PASSES, CONVERGENCE = "output", "updates", "passes", "convergence"
FIND = Choice(
    "find",
    Phrase("To find"),
    UPDATES,
    Phrase("What the problem asks for."),
    options={
        OUTPUT: Phrase("The output, with no learning"),
        UPDATES: Phrase("The result after some steps"),
        PASSES: Phrase("The result after whole passes"),
        CONVERGENCE: Phrase("The result at convergence"),
    },
)
COUNT = Number(
    "count", Phrase("Steps or passes"), 1, Phrase("How many steps or passes."), low=1, high=MOST_STEPS, whole=True
)
# What every hand problem assumes, of a network that has such a setting.
_PLAIN = {"learning_rate": 0.1, "batch_size": 1, "optimiser": "sgd", "halved_after": 0, "precision": "double"}


class Goal(NamedTuple):
    """What is asked for. An experiment file has it as [problem]."""

    find: str = UPDATES
    times: int = 1  # steps or passes

    @classmethod
    def of(cls, section: Settings) -> Self:
        given = checked((FIND, COUNT), section)
        return cls(given.get(FIND.key, FIND.default), given.get(COUNT.key, COUNT.default))

    @property
    def is_counted(self) -> bool:
        return self.find in (UPDATES, PASSES)

    def as_section(self) -> dict[str, Any]:
        return {FIND.key: self.find} | ({COUNT.key: self.times} if self.is_counted else {})


@dataclass(frozen=True, kw_only=True)
class HandProblem:
    """How a network's hand problems are set. The defaults suit one that learns its parameters from rows.

    The form has a cell for each entry of the parameters. It leaves out any key here that the network lacks.
    """

    # The size that the form opens with.
    inputs: int = 2
    rows: int = 1
    outputs: int = 0  # target columns, where the user may choose how many; otherwise there is one, or none
    sizes: tuple[str, ...] = ()  # the settings that decide the rest
    inputs_name: Phrase = field(default=Phrase("Inputs"))
    rows_name: Phrase = field(default=Phrase("Samples"))
    rows_title: Phrase | None = None  # over the rows' cells, if it is not their name
    text: str = ""  # for a network that reads a sentence in place of rows: the one that the form opens with

    settings: Settings = field(default_factory=dict)  # what a hand problem assumes, unless it says otherwise
    givens: tuple[str, ...] = ("learning_rate",)  # the settings that are typed among the numbers
    choices: tuple[str, ...] = ()  # the settings in sight; the others are under "Variants"
    parameters: tuple[str, ...] | None = None  # those that a problem gives; None is all
    symmetric: tuple[str, ...] = ()  # parameters with no diagonal, in which a blank cell takes its mirror's value
    # What follows each row's inputs. None is "numbers" for a network that needs targets, and otherwise "none".
    # Those "to learn" are left out of the data when only the output is asked for.
    targets: Literal["numbers", "class", "to learn", "none"] | None = None
    binary: bool = False  # its rows are patterns, so 110 is three values
    rows_setting: str = ""  # the setting that counts the rows, which may then be none
    outputs_setting: str = ""  # the setting that counts the outputs
    data: Settings = field(default_factory=dict)  # further keys of [data]
    unit_names: Callable[[Any], Sequence[str]] = lambda _: ()  # given the model: a word for each row of its weights

    goal: Goal = field(default_factory=Goal)
    # The phases at which a forward pass is over. With none, the output alone cannot be asked for.
    after_output: tuple[str, ...] = ("error", "compare", "adapt", "update")
    lead_in: Callable[[Any], int] = lambda _: 0  # given the model: the steps before those that a problem counts
    results: Callable[[Any], Mapping[Phrase, Array | float]] = lambda _: {}  # given the model: more for the answer

    def assumed(self, declared: Iterable[Setting]) -> dict[str, Any]:
        """Return the settings that a hand problem has, unless it says otherwise."""
        usual = {**_PLAIN, **self.settings}
        return {setting.key: usual[setting.key] for setting in declared if setting.key in usual}
