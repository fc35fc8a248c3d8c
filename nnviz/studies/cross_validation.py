"""k-fold cross-validation of one run's experiment, as a study of one arm."""

from collections.abc import Sequence
from dataclasses import dataclass

from nnviz.core.errors import UserError
from nnviz.core.expression import Sum, Var, call
from nnviz.core.markup import Symbol
from nnviz.core.progress import Progress
from nnviz.core.text import Phrase, shown, tr
from nnviz.data.splitting import FOLDS
from nnviz.engine.run import Run
from nnviz.evaluation import classification, regression
from nnviz.evaluation.scores import Cell, Score, ScoreTable, worked
from nnviz.studies.results import Outcome
from nnviz.studies.running import run_study
from nnviz.studies.study import Study, repeatable

_NAMES = regression.MEASURES | classification.MEASURES
_MEAN = Phrase("The mean over the K folds. Each is scored by a network that was trained on the other folds.")
_SPREAD = Phrase("The sample standard deviation over the K folds.")
_PARTIAL = Phrase("A mean over the folds is undefined if the score is undefined on any fold, or a fold diverged.")


def _mean_and_spread(values: Sequence[float | None]) -> tuple[Score, Score]:
    if None in values:
        return Score(None, _PARTIAL), Score(None, _PARTIAL)
    s, count = Var(Symbol("s", "k"), values), Var(Symbol("K"), len(values))
    mean = worked(Symbol("μ"), Sum("k", s) / count)
    spread = call("sqrt", Sum("k", (s - mean.result) ** 2) / (count - 1))
    return Score.of(Symbol("μ"), mean.expression, _MEAN), Score.of(Symbol("σ"), spread, _SPREAD)


@dataclass(frozen=True, repr=False)
class CrossValidation:
    """The scores of each fold's network on that fold's rows."""

    outcomes: Sequence[Outcome]
    measures: Sequence[str]
    several_targets: bool

    @property
    def scores(self) -> dict[str, list[float | None]]:
        """Each measure's value on each fold, or None where it is undefined."""
        return {key: [outcome.held_out.get(key) for outcome in self.outcomes] for key in self.measures}

    def table(self) -> ScoreTable:
        """Return each measure's mean and spread, beside the baseline's mean."""
        rows: list[list[Cell]] = []
        for key, values in self.scores.items():
            baseline, _ = _mean_and_spread([outcome.baseline.get(key) for outcome in self.outcomes])
            rows.append([shown(_NAMES[key]), *_mean_and_spread(values), baseline])
        remark = tr(
            "Each fold's network trains from the start, with this run's settings and stop rules. "
            "The folds are cut from the training rows, so the test rows are never used."
        )
        if self.several_targets:
            remark += " " + tr("The scores are averaged over the targets.")
        header = [tr("Quantity measured"), tr("mean"), "± " + tr("standard deviation"), tr("baseline")]
        return ScoreTable(tr("{count}-fold cross-validation", count=len(self.outcomes)), header, rows, remark)

    def __repr__(self) -> str:
        return str(self.table())


def cross_validate(run: Run, folds: int = 5, progress: Progress | None = None) -> CrossValidation:
    """Train the run's experiment again for each fold, and score it on that fold."""
    if not run.supervised:
        raise UserError(tr("This needs a network that predicts a target."))
    experiment = repeatable(run.as_experiment(), run.timeline.events)
    results = run_study(Study.of({"": experiment}, folds=FOLDS.check(folds)), progress)
    measures = classification.MEASURES if run.data.classes else regression.MEASURES
    return CrossValidation(results.outcomes, list(measures), not run.data.classes and len(run.data.outputs) > 1)
