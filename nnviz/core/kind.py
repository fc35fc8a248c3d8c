"""A kind of network: everything the catalogue, the engine and the window know about it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Needs
from nnviz.core.diagnosis import Check
from nnviz.core.hand_problem import HandProblem
from nnviz.core.matrices import MATRICES, MatrixEquation, matrix_panel
from nnviz.core.model import Model
from nnviz.core.notation import NOTATIONS
from nnviz.core.presenter import Panel, Presenter
from nnviz.core.program import Program
from nnviz.core.settings import Setting, Settings
from nnviz.core.text import Phrase
from nnviz.core.why import Why

TRAINING, HELD_OUT = Phrase("training"), Phrase("test set")
AGAINST = {"epochs": Phrase("Epochs"), "updates": Phrase("Updates"), "seconds": Phrase("Seconds")}  # a chart's time
Better = Literal["high", "low", "neither"]
_USUAL_DIRECTIONS: dict[str, Better] = {"loss": "low", "error_rate": "low", "accuracy": "high"}


@dataclass(frozen=True)
class Chart:
    """Metrics drawn against time. One that a run does not measure is left out."""

    title: Phrase
    series: Mapping[str, Phrase]  # metric → legend
    log: bool = False  # at first
    share: bool = False  # a fraction of the rows, from 0 to 1
    readout: Phrase | None = None  # shown in the transport under this name
    better: Better | None = None  # which values are good

    @classmethod
    def of(cls, score: str, title: Phrase, **options: Any) -> Self:
        """Return the chart of a key of `Model.score`, on the training and the held-out rows."""
        return cls(title, {f"train_{score}": TRAINING, f"test_{score}": HELD_OUT}, **options)


ERROR = Chart.of("loss", Phrase("Error"), log=True, readout=Phrase("Mean error"), better="low")
ACCURACY = Chart.of("accuracy", Phrase("Accuracy"), share=True, readout=Phrase("Correct"), better="high")


def _no_suggestions(data: Dataset, given: Settings) -> Settings:
    return {}


def _no_settings(parameters: Mapping[str, Array]) -> Settings:
    return {}


def _no_validation(settings: Settings) -> float:
    return 0


@dataclass(frozen=True, kw_only=True)
class Kind:
    title: Phrase
    summary: Phrase
    model: type[Model]
    presenter: type[Presenter[Any]]
    why: Callable[[Any], Why] | None = None  # derives the rule, given the presenter of a finished step
    matrices: Callable[[Any], Sequence[MatrixEquation]] | None = None  # writes a presenter's phase as matrices
    program: type[Program[Any]] | None = None  # writes the rule as a stand-alone program
    settings: tuple[Setting, ...]  # EPOCHS among them
    datasets: tuple[str, ...]  # those that suit it, the default first
    charts: tuple[Chart, ...]
    needs: Needs = field(default_factory=Needs)
    problem: HandProblem = field(default_factory=HandProblem)
    # Defaults that depend on the data, or on the settings that the user gave.
    suggest: Callable[[Dataset, Settings], Settings] = _no_suggestions
    # Sizes that follow from the parameters that the user gave, such as one unit for each row of weights.
    implied: Callable[[Mapping[str, Array]], Settings] = _no_settings
    variant_needs: Callable[[Settings], Needs] | None = None  # where a setting changes what it asks of its data
    validation: Callable[[Settings], float] = _no_validation  # the share of training rows that it sets aside
    checks: tuple[Check, ...] = ()  # for what can go wrong with a run, the most fundamental first
    # Which values are good, for the keys of `Model.score` whose chart does not say.
    directions: Mapping[str, Better] = field(default_factory=_USUAL_DIRECTIONS.copy)
    rate_setting: str = "learning_rate"  # the setting that is blamed when a run diverges, if the kind has it
    stage: str = ""  # the panel that takes the centre of the window, in place of the wiring diagram
    companion: str = ""  # for a network that does not learn: the panel that takes the curves' place
    forward_companion: str = ""  # the same, while its steps only go forward
    own_letters: bool = False  # its formulas are the same in every notation
    step_name: Phrase = field(default=Phrase("Sample"))
    epoch_name: Phrase = field(default=Phrase("Epoch"))

    def panels(self, presenter: Presenter[Any]) -> dict[str, Panel]:
        """Return the presenter's own panels, and then the matrix form of its phase."""
        if self.matrices is None:
            return presenter.panels()
        return presenter.panels() | {MATRICES: matrix_panel(presenter, self.matrices)}

    def notation_title(self, notation: str) -> Phrase:
        """Return the name of the notation that its formulas are in, when this one is chosen."""
        return Phrase("The network's own") if self.own_letters else NOTATIONS[notation].title

    def better(self, metric: str) -> Better | None:
        """Return which values of a metric are good, if its chart or `directions` declares that."""
        for chart in self.charts:
            if metric in chart.series and chart.better:
                return chart.better
        return self.directions.get(metric.partition("_")[2])
