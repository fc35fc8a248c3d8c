"""Scores and plots of predicted numbers, in the table's units."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Sum, Var, call
from nnviz.core.figures import Axis, Bars, Path, Plot, Points
from nnviz.core.markup import Symbol
from nnviz.core.text import Phrase, shown, tr
from nnviz.evaluation.scores import (
    PARTS,
    WORST_ROWS,
    Cell,
    Score,
    ScoreTable,
    Selection,
    Titled,
    beside_baseline,
    with_part,
    worked,
)

MEASURES = {"rmse": "RMSE", "mae": "MAE", "mape": "MAPE (%)", "r2": "R²"}
_MOST_POINTS = 2000
_RMSE = Phrase("The root of the mean squared error, in the target's own units. Large errors count most.")
_MAE = Phrase("The mean size of an error, in the target's own units.")
_MAPE = Phrase("The mean size of an error, as a percentage of the true value.")
_R2 = Phrase("The share of the variance that is explained. 1 is perfect, and 0 is as good as these rows' own mean.")
_ZERO = Phrase("MAPE is undefined where a true value is 0.")
_CONSTANT = Phrase("R² is undefined where all the true values are the same.")
_AVERAGED = Phrase("The mean of this score over the targets.")


def regression_scores(true: Array, predicted: Array) -> dict[str, Score]:
    """Return RMSE, MAE, MAPE and R² for one target."""
    y, y_hat, m = Var(Symbol("y", "i"), true), Var(Symbol("ŷ", "i"), predicted), Var(Symbol("m"), len(true))
    squares = Sum("i", (y - y_hat) ** 2)
    scores = {
        "rmse": Score.of(Symbol("RMSE"), call("sqrt", squares / m), _RMSE),
        "mae": Score.of(Symbol("MAE"), Sum("i", call("abs", y - y_hat)) / m, _MAE),
        "mape": Score(None, _ZERO),
        "r2": Score(None, _CONSTANT),
    }
    if true.all():
        scores["mape"] = Score.of(Symbol("MAPE"), 100 / m * Sum("i", call("abs", (y - y_hat) / y)), _MAPE)
    if true.min() < true.max():
        mean = Var(Symbol("y", "mean"), true.mean())
        residual, total = worked(Symbol("SSE"), squares), worked(Symbol("SST"), Sum("i", (y - mean) ** 2))
        scores["r2"] = Score.of(Symbol("R", sup="2"), 1 - residual.result / total.result, _R2, residual, total)
    return scores


def _by_target(true: Array, predicted: Array) -> list[dict[str, Score]]:
    return [regression_scores(*pair) for pair in zip(true.T, predicted.T, strict=True)]


def _averaged(targets: Sequence[Mapping[str, Score]]) -> dict[str, Score]:
    """Return each measure's mean over the targets. It is undefined if it is so for any of them."""
    if len(targets) == 1:
        return dict(targets[0])
    means = {}
    for key, name in MEASURES.items():
        scores = [target[key] for target in targets]
        undefined = [score for score in scores if score.value is None]
        means[key] = undefined[0] if undefined else Score.mean(name.split()[0], scores, _AVERAGED)
    return means


@dataclass(frozen=True)
class Estimates:
    """Some rows' true and predicted values, and the baseline's, each rows × targets."""

    numbers: Array
    true: Array
    predicted: Array
    baseline: Array

    def scores(self) -> dict[str, Score]:
        """Return the measures, averaged over the targets."""
        return _averaged(_by_target(self.true, self.predicted))

    def baseline_scores(self) -> dict[str, Score]:
        """Return the same measures of the baseline."""
        return _averaged(_by_target(self.true, self.baseline))


@dataclass(frozen=True)
class Regression:
    """The evaluation of a network that predicts numbers."""

    targets: Sequence[str]
    parts: Mapping[str, Estimates]
    baseline: Phrase  # a sentence on what it does
    row_name: str

    def tables(self, chosen: Selection) -> dict[str, ScoreTable]:
        """Return the scores of each target, and the worst rows."""
        rows = self.parts[chosen.part]
        scores = {key: self._listed(part.true, part.predicted) for key, part in self.parts.items()}
        names = dict(MEASURES)
        if len(self.targets) > 1:
            titles = [*map(shown, self.targets), tr("mean over the targets")]
            names = {f"{key} {k}": f"{name} · {title}" for k, title in enumerate(titles) for key, name in names.items()}
        baseline = self._listed(rows.true, rows.baseline)
        table = beside_baseline(tr("Scores"), names, scores, baseline, part=chosen.part, remark=tr(self.baseline))
        return {"scores": table, "worst": self._worst(chosen)}

    def _listed(self, true: Array, predicted: Array) -> dict[str, Score]:
        targets = _by_target(true, predicted)
        if len(targets) == 1:
            return targets[0]
        targets.append(_averaged(targets))
        return {f"{key} {k}": score for k, scores in enumerate(targets) for key, score in scores.items()}

    def _worst(self, chosen: Selection) -> ScoreTable:
        part = self.parts[chosen.part]
        true, predicted = part.true[:, chosen.target], part.predicted[:, chosen.target]
        places = np.argsort(-np.abs(true - predicted), kind="stable")[:WORST_ROWS].tolist()
        rows: list[list[Cell]] = [
            [part.numbers.item(i), true.item(i), predicted.item(i), true.item(i) - predicted.item(i)] for i in places
        ]
        header = [shown(self.row_name), *self._axis_names(chosen), tr("residual")]
        remark = tr("A residual is the true value minus the predicted value.")
        return ScoreTable(with_part(tr("Worst rows"), chosen.part), header, rows, remark, places)

    def _axis_names(self, chosen: Selection) -> tuple[str, str]:
        name = self.targets[chosen.target]
        return tr("true {name}", name=name), tr("predicted {name}", name=name)

    def figures(self, chosen: Selection) -> dict[str, Titled]:
        """Return the plots of one target: true against predicted, and the residuals."""
        part = self.parts[chosen.part]
        true, predicted = part.true[:, chosen.target], part.predicted[:, chosen.target]
        residuals = true - predicted
        drawn, note = _drawn(residuals)
        true_name, predicted_name = self._axis_names(chosen)
        row_name = shown(self.row_name)

        def points(x: Array, y: Array) -> Points:
            return Points(
                np.column_stack([x[drawn], y[drawn]]),
                name=tr(PARTS[chosen.part]),
                ink="accent",
                style="small" if len(drawn) > 60 else "solid",
                describe=lambda k: f"{row_name} {part.numbers[drawn[k]]:.10g}",
            )

        def perfect(x: Sequence[float], y: Sequence[float]) -> Path:
            return Path(np.column_stack([x, y]), name=tr("perfect"), ink="muted", style="dashed")

        ends = min(true.min(), predicted.min()), max(true.max(), predicted.max())
        fit = Plot(Axis(true_name), Axis(predicted_name), (perfect(ends, ends), points(true, predicted)), note=note)
        marks = perfect((predicted.min(), predicted.max()), (0, 0)), points(predicted, residuals)
        scatter = Plot(Axis(predicted_name), Axis(tr("residual")), marks, note=note)
        return {
            "fit": Titled(with_part(tr("True against predicted"), chosen.part), fit),
            "residuals": Titled(with_part(tr("Residuals"), chosen.part), scatter),
            "histogram": Titled(with_part(tr("Histogram of residuals"), chosen.part), _histogram(residuals)),
        }


def _drawn(residuals: Array) -> tuple[Array, str]:
    """Return the rows to draw, which always include the worst, and a note if they are not all."""
    if len(residuals) <= _MOST_POINTS:
        return np.arange(len(residuals)), ""
    sample = np.random.default_rng(0).choice(len(residuals), _MOST_POINTS, replace=False)
    drawn = np.union1d(sample, np.argsort(-np.abs(residuals))[:WORST_ROWS])
    note = tr("{count} of {total} rows are drawn, the worst among them.", count=len(drawn), total=len(residuals))
    return drawn, note


def _histogram(residuals: Array) -> Plot:
    reach = np.abs(residuals).max() or 1.0
    bins = 2 * int(np.clip(np.sqrt(len(residuals)) / 2, 2, 20)) + 1  # odd, so that one bar stands on 0
    counts, edges = np.histogram(residuals, bins, (-reach, reach))
    bars = Bars((edges[:-1] + edges[1:]) / 2, counts, width=0.9 * (edges[1] - edges[0]))
    return Plot(Axis(tr("residual")), Axis(tr("number of rows")), (bars,))
