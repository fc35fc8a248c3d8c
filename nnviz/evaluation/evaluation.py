"""The evaluation of a network on all its rows. It holds no model, so it can cross threads."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.errors import UserError, unknown
from nnviz.core.kind import Better
from nnviz.core.model import Model
from nnviz.core.text import Phrase, shown, spellings, tr
from nnviz.evaluation.classification import Classification, Decisions
from nnviz.evaluation.clustering import Clustering, Grouping
from nnviz.evaluation.regression import Estimates, Regression
from nnviz.evaluation.scores import Score, ScoreTable, Selection, Titled, defined

_BETTER: dict[str, Better] = {"rmse": "low", "mae": "low", "r2": "high", "f1": "high", "auc": "high"}
# The scores that join a run's metrics, and which values of each are good.
METRICS = {f"{part}_{key}": better for part in ("train", "test") for key, better in _BETTER.items()}
ROW = Phrase("row")
_OUTPUT = Phrase("the network's output")
_MEAN = Phrase("The baseline always predicts the mean of the training rows.")
_COMMONEST = Phrase("The baseline always predicts “{commonest}”, the commonest class in training.")
SAME_AS_LAST = Phrase("The baseline predicts that each value is the same as the last.")


@dataclass(frozen=True, repr=False)
class Evaluation:
    """A network's scores and plots. `at` chooses the rows, the target, the positive class and the threshold."""

    supervised: Regression | Classification | None
    clustering: Clustering | None
    selection: Selection

    @property
    def parts(self) -> list[str]:
        """The sets of rows that were scored: some of "train", "validation" and "test", or "new"."""
        task = self.supervised or self.clustering
        return list(task.parts) if task else []

    def scores(self, part: str | None = None) -> dict[str, Score]:
        """Return the overall scores of the network's own answers on one part."""
        part = part or self.selection.part
        scores = self.supervised.parts[part].scores() if self.supervised else {}
        return scores | (self.clustering.parts[part].scores if self.clustering else {})

    @property
    def metrics(self) -> dict[str, float]:
        """Each overall score that is defined, under a name such as "test_rmse"."""
        return defined({f"{part}_{key}": score for part in self.parts for key, score in self.scores(part).items()})

    def tables(self) -> dict[str, ScoreTable]:
        """Return those that apply of "scores", "classes", "confusion", "worst" and "clusters"."""
        tables = self.supervised.tables(self.selection) if self.supervised else {}
        return tables | ({"clusters": self.clustering.table(self.selection)} if self.clustering else {})

    def figures(self) -> dict[str, Titled]:
        """Return those that apply of "fit", "residuals", "histogram", "confusion", "roc" and "pr"."""
        return self.supervised.figures(self.selection) if self.supervised else {}

    def at(
        self,
        part: str | None = None,
        *,
        target: str | None = None,
        positive: str | int | None = None,
        threshold: float | None = None,
    ) -> Self:
        """Return the evaluation of other rows or another target, or of one class at a threshold."""
        chosen, task = self.selection, self.supervised
        if part is not None:
            chosen = replace(chosen, part=self.parts[_place(tr("set of rows"), part, self.parts)])
        if target is not None:
            targets = task.targets if isinstance(task, Regression) else ()
            chosen = replace(chosen, target=_place(tr("target"), target, list(targets)))
        if positive is not None:
            classes = task.classes if isinstance(task, Classification) else ()
            chosen = replace(chosen, positive=_place(tr("class"), str(positive), list(classes)))
        if threshold is not None:
            if not isinstance(task, Classification) or not task.ranked:
                raise UserError(tr("A threshold needs a classifier with a continuous score."))
            if task.positive(chosen) is None:
                raise UserError(tr("With more than two classes, a threshold needs a positive class."))
            if not np.isfinite(threshold):
                raise UserError(tr("A threshold must be a finite number."))
            chosen = replace(chosen, threshold=float(threshold))
        return replace(self, selection=chosen)

    def __repr__(self) -> str:
        return "\n\n".join(str(table) for key, table in self.tables().items() if key != "worst")


def _place(what: str, name: str, names: list[str]) -> int:
    for place, each in enumerate(names):
        if name in spellings(each):
            return place
    raise unknown(what, name, [shown(each) for each in names])


def parts_of(model: Model) -> dict[str, Rows]:
    """Return the rows that the network learnt from, any that it kept for validation, and any test rows."""
    data = model.data
    fitted = model.fitting(data.train)
    aside = data.train.take(~np.isin(data.train.numbers, fitted.numbers))
    return {key: rows for key, rows in {"train": fitted, "validation": aside, "test": data.test}.items() if len(rows)}


def can_evaluate(model: Model, supervised: bool) -> bool:
    """Return whether a network learns a target or forms clusters."""
    with np.errstate(all="ignore"):
        return supervised or model.clusters(model.data.train.inputs[:1]) is not None


def evaluate(model: Model, supervised: bool, parts: dict[str, Rows] | None = None) -> Evaluation:
    """Evaluate a network on these rows, or else on each part of its own data."""
    if not can_evaluate(model, supervised):
        raise UserError(tr("This network neither predicts a target nor forms clusters, so it has no evaluation."))
    parts, clustering = parts or parts_of(model), None
    with np.errstate(all="ignore"):
        found = {key: model.clusters(rows.inputs) for key, rows in parts.items()}
        if groups := {key: Grouping(parts[key], clusters) for key, clusters in found.items() if clusters}:
            clustering = Clustering(groups, model.data.train.inputs.mean(0))
    task = predictions(model, parts) if supervised else None
    return Evaluation(task, clustering, Selection("test" if "test" in parts else next(iter(parts))))


def predictions(model: Model, parts: dict[str, Rows]) -> Regression | Classification:
    """Return a supervised network's answers for these rows, beside the truth and the baseline."""
    with np.errstate(all="ignore"):
        return _classification(model, parts) if model.data.classes else _regression(model, parts)


def final_keys(data: Dataset) -> list[str]:
    """Return those of METRICS that apply to this data."""
    scores = ("f1", "auc") if data.classes else ("rmse", "mae", "r2")
    return [f"{part}_{key}" for part in ("train", "test") if len(getattr(data, part)) for key in scores]


def final_metrics(model: Model) -> dict[str, float]:
    """Return those of METRICS that are defined, on a supervised network's training and test rows."""
    try:
        parts = predictions(model, {key: rows for key, rows in parts_of(model).items() if key != "validation"}).parts
    except UserError:  # it has overflowed
        return {}
    scores = {f"{part}_{key}": score for part, rows in parts.items() for key, score in rows.scores().items()}
    return {key: value for key, value in defined(scores).items() if key in METRICS}


def held_out_scores(model: Model) -> tuple[dict[str, float], dict[str, float]]:
    """Return a supervised network's defined scores on its test rows, and the baseline's."""
    rows = predictions(model, {"test": model.data.test}).parts["test"]
    return defined(rows.scores()), defined(rows.baseline_scores())


def _finite(values: Array) -> Array:
    if not np.isfinite(values).all():
        raise UserError(tr("The network's outputs have overflowed, so they cannot be scored."))
    return values


def true_values(data: Dataset, rows: Rows) -> Array:
    """Return the rows' targets in the table's units."""
    if data.clock:
        return data.clock.before(rows, 0)[:, : len(data.outputs)]
    scaling = data.target_scaling
    zero = scaling.apply(np.zeros(rows.targets.shape[1]))  # undoing the scaling would not give exactly 0
    return np.where(rows.targets == zero, 0.0, scaling.undo(rows.targets.astype(float)))


def _places_in_series(data: Dataset, rows: Rows) -> Array:
    return rows.numbers - data.train.numbers[0]


def _row_labels(data: Dataset, rows: Rows) -> Array:
    """Return each row's number in its table or, in a series, its time."""
    return data.clock.times[_places_in_series(data, rows)] if data.clock else rows.numbers


def _same_as_last(data: Dataset, rows: Rows) -> Array:
    """Return the value that comes before each of these rows of a series, in the table's units."""
    assert data.clock
    return data.clock.before(rows, 1)[:, : len(data.outputs)]


def _regression(model: Model, parts: dict[str, Rows]) -> Regression:
    data, estimates = model.data, {}
    mean = true_values(data, model.fitting(data.train)).mean(0)
    for key, rows in parts.items():
        predicted = _finite(data.in_units(rows, np.asarray(model.predict_rows(rows), float).reshape(len(rows), -1)))
        baseline = _same_as_last(data, rows) if data.clock else np.broadcast_to(mean, predicted.shape)
        estimates[key] = Estimates(_row_labels(data, rows), true_values(data, rows), predicted, baseline)
    targets = [output.column for output in data.outputs]
    return Regression(targets, estimates, SAME_AS_LAST if data.clock else _MEAN, data.clock.name if data.clock else ROW)


def _classification(model: Model, parts: dict[str, Rows]) -> Classification:
    data, decisions = model.data, {}
    commonest = int(np.bincount(model.fitting(data.train).labels).argmax())
    values = {key: _continuous(model, rows) for key, rows in parts.items()}
    ranked = model.decision_name or not all(np.isin(each, (-1, 0, 1)).all() for each in values.values())
    # A user's network may read its classes from outputs of another kind.
    widths = (1, 2) if len(data.classes) == 2 else (len(data.classes),)
    ranked = ranked and all(each.shape[1] in widths for each in values.values())
    for key, rows in parts.items():
        if data.clock:
            predicted, baseline = data.classify(values[key], model.midpoint), data.classify(_same_as_last(data, rows))
        else:
            predicted, baseline = model.classify(rows.inputs), np.full(len(rows), commonest)
        scores = values[key] if ranked else None
        decisions[key] = Decisions(_row_labels(data, rows), rows.labels, predicted, baseline, len(data.classes), scores)
    return Classification(
        classes=data.classes,
        parts=decisions,
        baseline=SAME_AS_LAST if data.clock else _COMMONEST,
        commonest=data.classes[commonest],
        row_name=data.clock.name if data.clock else ROW,
        score_name=model.decision_name or _OUTPUT,
        midpoint=0.0 if model.decision_name else model.midpoint,
    )


def _continuous(model: Model, rows: Rows) -> Array:
    """Return the best continuous score that a classifier has."""
    values = model.decision_function(rows.inputs) if model.decision_name else model.predict_rows(rows)
    return _finite(np.asarray(values, dtype=float).reshape(len(rows), -1))
