"""Scores and plots of predicted classes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.edits import SetOption
from nnviz.core.expression import Var
from nnviz.core.figures import Axis, Mark, Matrix, Path, Plot, Points, Quantity, Scale
from nnviz.core.markup import Name, Symbol
from nnviz.core.numbers import show
from nnviz.core.text import Phrase, shown, tr
from nnviz.evaluation.ranking import Ranking
from nnviz.evaluation.scores import (
    WORST_ROWS,
    Cell,
    Score,
    ScoreTable,
    Selection,
    Titled,
    beside_baseline,
    cell_text,
    with_part,
)

MEASURES = {
    "accuracy": Phrase("Accuracy"),
    "precision": Phrase("Macro precision"),
    "recall": Phrase("Macro recall"),
    "f1": Phrase("Macro F1"),
    "auc": "AUC",
}
THRESHOLD = "threshold"  # the key of the `SetOption` that a drag on a curve makes
_MOST_IN_MATRIX, _MOST_CURVES = 100, 10
_MOST_AREAS = 6  # a legend has no room for more
_UNIT = (-0.03, 1.03)
_ACCURACY = Phrase("The share of rows that are given their true class.")
_PRECISION = Phrase("Of the rows that are given this class, the share that truly belong to it.")
_RECALL = Phrase("Of the rows that truly belong to this class, the share that are given it.")
_F1 = Phrase("The harmonic mean of precision and recall. It is high only if both are.")
_MACRO = Phrase("The plain mean over the K classes for which this score is defined.")
_NEVER_GIVEN = Phrase("Precision is undefined for a class that is never predicted.")
_ABSENT = Phrase("Recall is undefined for a class that has no rows here.")
_NEITHER = Phrase("F1 is undefined for a class that has no rows here and is never predicted.")
_NO_SCORE = Phrase(
    "This network gives only its answers, with no continuous score, so there is no ROC curve, P-R curve or AUC."
)


def class_scores(true: Array, predicted: Array, count: int) -> list[dict[str, Score]]:
    """Return the precision, recall and F1 of each class."""
    hits = np.bincount(true[true == predicted], minlength=count)
    given, present = np.bincount(predicted, minlength=count), np.bincount(true, minlength=count)
    return [_one_class(*counts) for counts in zip(hits, given - hits, present - hits, strict=True)]


def _one_class(hits: int, false_alarms: int, misses: int) -> dict[str, Score]:
    tp, fp, fn = Var(Symbol("TP"), hits), Var(Symbol("FP"), false_alarms), Var(Symbol("FN"), misses)
    scores = {"precision": Score(None, _NEVER_GIVEN), "recall": Score(None, _ABSENT), "f1": Score(None, _NEITHER)}
    if hits + false_alarms:
        scores["precision"] = Score.of(Symbol("P"), tp / (tp + fp), _PRECISION)
    if hits + misses:
        scores["recall"] = Score.of(Symbol("R"), tp / (tp + fn), _RECALL)
    if hits + false_alarms + misses:
        scores["f1"] = Score.of(Symbol("F1"), 2 * tp / (2 * tp + fp + fn), _F1)
    return scores


def overall_scores(true: Array, predicted: Array, count: int) -> dict[str, Score]:
    """Return the accuracy, and the macro averages of precision, recall and F1."""
    right = Var(Symbol("m", "right"), np.count_nonzero(true == predicted))
    scores = {"accuracy": Score.of(Symbol("acc"), right / Var(Symbol("m"), len(true)), _ACCURACY)}
    classes = class_scores(true, predicted, count)
    for key, name in {"precision": "P", "recall": "R", "f1": "F1"}.items():
        scores[key] = Score.mean(name, [each[key] for each in classes], _MACRO)
    return scores


def _guessing_scores(true: Array, guesses: Array, count: int) -> dict[str, Score]:
    """Return the measures of a baseline, which ranks the rows that it gives a class above all others."""
    areas = [Ranking.of(true == k, 1.0 * (guesses == k)).auc() for k in range(count)]
    return overall_scores(true, guesses, count) | {"auc": areas[1] if count == 2 else Score.mean("AUC", areas, _MACRO)}


@dataclass(frozen=True)
class Decisions:
    """Some rows' true and predicted classes, and the baseline's."""

    numbers: Array
    true: Array
    predicted: Array
    baseline: Array
    count: int  # of classes
    values: Array | None  # continuous scores: a column for each class, or one for the second of two
    _rankings: dict[int, Ranking] = field(default_factory=dict, repr=False)

    def sign(self, label: int) -> int:
        """Return −1 if low scores speak for this class, and otherwise 1."""
        return -1 if self.values is not None and self.values.shape[1] == 1 and label == 0 else 1

    def support(self, label: int) -> Array:
        """Return how strongly each row's score speaks for a class."""
        assert self.values is not None
        return self.sign(label) * self.values[:, min(label, self.values.shape[1] - 1)]

    def ranking(self, label: int) -> Ranking:
        """Return the ranking of one class against the rest."""
        if label not in self._rankings:
            self._rankings[label] = Ranking.of(self.true == label, self.support(label))
        return self._rankings[label]

    def auc(self, label: int | None = None) -> Score:
        """Return the AUC of one class against the rest, or the mean over the classes."""
        if self.values is None:
            return Score(None, _NO_SCORE)
        if label is None and self.count > 2:
            return Score.mean("AUC", [self.auc(k) for k in range(self.count)], _MACRO)
        return self.ranking(1 if label is None else label).auc()

    def average_precision(self, label: int) -> Score:
        """Return the area under one class's P-R curve."""
        return Score(None, _NO_SCORE) if self.values is None else self.ranking(label).average_precision()

    def scores(self) -> dict[str, Score]:
        """Return the measures of the network's own answers."""
        return overall_scores(self.true, self.predicted, self.count) | {"auc": self.auc()}

    def baseline_scores(self) -> dict[str, Score]:
        """Return the same measures of the baseline."""
        return _guessing_scores(self.true, self.baseline, self.count)


@dataclass(frozen=True)
class Classification:
    """The evaluation of a network that predicts classes.

    At a threshold, the positive class is set against the rest, which count as one class.
    """

    classes: Sequence[str]
    parts: Mapping[str, Decisions]
    baseline: Phrase  # a sentence on what it does, which may name the {commonest} class
    commonest: str
    row_name: str
    score_name: Phrase  # what the continuous score is
    midpoint: float  # the network's own threshold, where it has one output

    @property
    def ranked(self) -> bool:
        """Whether the network has a continuous score."""
        return all(part.values is not None for part in self.parts.values())

    def positive(self, chosen: Selection) -> int | None:
        """Return the class that is set against the rest, if one is."""
        return 1 if chosen.positive is None and len(self.classes) == 2 else chosen.positive

    def _merges(self, chosen: Selection) -> bool:
        return chosen.threshold is not None and len(self.classes) > 2

    def _names(self, chosen: Selection) -> list[str]:
        names = [shown(name) for name in self.classes]
        return [tr("the rest"), names[chosen.positive or 0]] if self._merges(chosen) else names

    def _labels(self, labels: Array, chosen: Selection) -> Array:
        return (labels == chosen.positive).astype(int) if self._merges(chosen) else labels

    def _answers(self, part: Decisions, chosen: Selection) -> tuple[Array, Array]:
        """Return the true and the predicted classes, as places in `_names`."""
        positive = self.positive(chosen)
        if chosen.threshold is None or positive is None:
            return part.true, part.predicted
        passes = part.support(positive) >= part.sign(positive) * chosen.threshold
        if self._merges(chosen):
            return self._labels(part.true, chosen), passes.astype(int)
        return part.true, np.where(passes, positive, 1 - positive)

    def _rule(self, chosen: Selection) -> str:
        """Return a sentence on the threshold, if one is set."""
        positive = self.positive(chosen)
        if chosen.threshold is None or positive is None:
            return ""
        sign = "≥" if self.parts[chosen.part].sign(positive) > 0 else "≤"
        message = Phrase("A row is given “{name}” if its score is {sign} {threshold}.")
        return tr(message, name=self.classes[positive], sign=sign, threshold=f"{chosen.threshold:.6g}")

    # Tables

    def tables(self, chosen: Selection) -> dict[str, ScoreTable]:
        """Return the overall scores, those of each class, the confusion matrix and the worst rows."""
        tables = {"scores": self._overall(chosen), "classes": self._by_class(chosen)}
        if len(names := self._names(chosen)) <= _MOST_IN_MATRIX:
            rows = [[name, *counts] for name, counts in zip(names, self.confusion(chosen).tolist(), strict=True)]
            title, corner = with_part(tr("Confusion matrix"), chosen.part), tr("true ↓ predicted →")
            tables["confusion"] = ScoreTable(title, [corner, *names], rows, self._rule(chosen))
        return tables | {"worst": self._worst(chosen)}

    def confusion(self, chosen: Selection) -> Array:
        """Return the counts of rows, true class × predicted class."""
        count = len(self._names(chosen))
        true, predicted = self._answers(self.parts[chosen.part], chosen)
        return np.bincount(true * count + predicted, minlength=count * count).reshape(count, count)

    def _overall(self, chosen: Selection) -> ScoreTable:
        count, label = len(self._names(chosen)), chosen.positive if self._merges(chosen) else None
        scores = {
            key: overall_scores(*self._answers(part, chosen), count) | {"auc": part.auc(label)}
            for key, part in self.parts.items()
        }
        part = self.parts[chosen.part]
        true, guesses = self._labels(part.true, chosen), self._labels(part.baseline, chosen)
        baseline = _guessing_scores(true, guesses, count)
        remarks = [self._rule(chosen), tr(self.baseline, commonest=self.commonest)]
        remarks.append(tr("A macro average leaves out any class whose score is undefined."))
        remark = " ".join(filter(None, remarks))
        return beside_baseline(tr("Scores"), MEASURES, scores, baseline, part=chosen.part, remark=remark)

    def _by_class(self, chosen: Selection) -> ScoreTable:
        part, names = self.parts[chosen.part], self._names(chosen)
        true, predicted = self._answers(part, chosen)
        sizes = np.bincount(true, minlength=len(names)).tolist()
        rows: list[list[Cell]] = []
        for k, scores in enumerate(class_scores(true, predicted, len(names))):
            if not self._merges(chosen):
                rows.append([names[k], sizes[k], *scores.values(), part.auc(k), part.average_precision(k)])
            elif k == 1 and (label := chosen.positive) is not None:
                rows.append([names[k], sizes[k], *scores.values(), part.auc(label), part.average_precision(label)])
        header = [tr("class"), tr("number of rows"), tr("precision"), tr("recall"), "F1", "AUC", "AP"]
        return ScoreTable(with_part(tr("Scores by class"), chosen.part), header, rows, self._rule(chosen))

    def _worst(self, chosen: Selection) -> ScoreTable:
        """List the rows that are answered wrongly, the surest first."""
        part, names = self.parts[chosen.part], self._names(chosen)
        true, predicted = self._answers(part, chosen)
        wrong = np.flatnonzero(true != predicted)
        header = [shown(self.row_name), tr("true class"), tr("predicted class")]
        margins = np.zeros(len(true))
        if part.values is not None:
            header.append(tr("margin of the mistake"))
            if chosen.threshold is not None or part.values.shape[1] == 1:
                column = part.values[:, min(self.positive(chosen) or 0, part.values.shape[1] - 1)]
                margins = np.abs(column - (self.midpoint if chosen.threshold is None else chosen.threshold))
            else:
                margins[wrong] = part.values[wrong, predicted[wrong]] - part.values[wrong, true[wrong]]
        places = wrong[np.argsort(-margins[wrong], kind="stable")[:WORST_ROWS]].tolist()
        rows = [[part.numbers.item(i), names[true[i]], names[predicted[i]], margins.item(i)] for i in places]
        remark = tr("Rows that are answered wrongly: {count} of {total}.", count=len(wrong), total=len(true))
        title = with_part(tr("Worst rows"), chosen.part)
        return ScoreTable(title, header, [row[: len(header)] for row in rows], remark, places)

    # Plots

    def figures(self, chosen: Selection) -> dict[str, Titled]:
        """Return the confusion matrix and, where they are defined, the ROC and P-R curves."""
        figures, names = {}, self._names(chosen)
        if len(names) <= _MOST_IN_MATRIX:
            counts = self.confusion(chosen)
            cells = Quantity(lambda true, answer: Name(f"{names[true]} → {names[answer]}"), counts)
            axes = tr("true class"), tr("predicted class")
            matrix = Matrix(cells, Scale.upward(counts.max()), *axes, names, names, note=self._rule(chosen))
            figures["confusion"] = Titled(with_part(tr("Confusion matrix"), chosen.part), matrix)
        if self.ranked and (labels := self._drawn(chosen)):
            figures["roc"] = Titled(with_part(tr("ROC curve"), chosen.part), self._roc(chosen, labels))
            figures["pr"] = Titled(with_part(tr("P-R curve"), chosen.part), self._precision_recall(chosen, labels))
        return figures

    def _drawn(self, chosen: Selection) -> list[int]:
        """Return the classes that get a curve: the positive one, or else those with the most rows."""
        part, positive = self.parts[chosen.part], self.positive(chosen)
        largest = np.argsort(-np.bincount(part.true), kind="stable")[:_MOST_CURVES]
        labels = sorted(largest.tolist()) if positive is None else [positive]
        return [label for label in labels if part.ranking(label).two_sided]

    def _curve(self, label: int, line: Array, area: str, curves: int) -> Path:
        name, alone = shown(self.classes[label]), curves == 1
        if curves <= _MOST_AREAS:
            name += f" ({area})"
        return Path(line, name=name, ink="accent" if alone else label, pattern=0 if alone else label)

    def _curve_note(self, labels: Sequence[int], chosen: Selection) -> str:
        note = tr("The score is {score}.", score=self.score_name)
        if self.positive(chosen) is None and len(self.classes) > _MOST_CURVES:
            note += " " + tr("The {count} largest classes are drawn.", count=len(labels))
        return note

    def _roc(self, chosen: Selection, labels: Sequence[int]) -> Plot:
        part = self.parts[chosen.part]
        marks: list[Mark] = [Path(np.array([[0.0, 0], [1, 1]]), name=tr("chance"), ink="muted", style="dashed")]
        for k in labels:
            marks.append(self._curve(k, part.ranking(k).roc_line(), f"AUC {cell_text(part.auc(k), 3)}", len(labels)))
        marks += self._handle(chosen, Ranking.roc)
        axes = Axis(tr("false positive rate"), _UNIT), Axis(tr("true positive rate"), _UNIT)
        return Plot(*axes, tuple(marks), note=self._curve_note(labels, chosen))

    def _precision_recall(self, chosen: Selection, labels: Sequence[int]) -> Plot:
        part, marks = self.parts[chosen.part], list[Mark]()
        if len(labels) == 1:
            share = np.mean(part.true == labels[0])
            marks.append(Path(np.array([[0, share], [1, share]]), name=tr("chance"), ink="muted", style="dashed"))
        for k in labels:
            area = f"AP {cell_text(part.average_precision(k), 3)}"
            marks.append(self._curve(k, part.ranking(k).precision_recall_line(), area, len(labels)))
        marks += self._handle(chosen, Ranking.precision_recall)
        axes = Axis(tr("recall"), _UNIT), Axis(tr("precision"), _UNIT)
        return Plot(*axes, tuple(marks), note=self._curve_note(labels, chosen))

    def _handle(self, chosen: Selection, curve: Callable[[Ranking], Array]) -> list[Mark]:
        """Return the point of a curve at which the answers are given. Dragging it sets the threshold."""
        part, positive = self.parts[chosen.part], self.positive(chosen)
        if positive is None:
            return []
        ranking = part.ranking(positive)
        given = self._answers(part, chosen)[1] == (1 if self._merges(chosen) else positive)
        tp = np.count_nonzero(given & (part.true == positive))
        here = Ranking(np.zeros(2), np.array([tp, ranking.tp[-1]]), np.array([given.sum() - tp, ranking.fp[-1]]))
        with np.errstate(invalid="ignore"):
            point = curve(here)[:1]
        if not np.isfinite(point).all():  # nothing is given the class, so there is no precision
            return []

        def drag(_: int, x: float, y: float) -> SetOption:
            nearest = np.square(curve(ranking) - (x, y)).sum(1).argmin()
            return SetOption(THRESHOLD, part.sign(positive) * _between(ranking.thresholds, int(nearest)))

        name = tr("as predicted")
        if chosen.threshold is not None:
            name = tr("threshold {value}", value=show(chosen.threshold, 4))
        return [Points(point, name=name, ink="error", style="star", on_drag=drag)]


def _between(thresholds: Array, place: int) -> float:
    """Return a short number that passes the scores down to this place, and no lower one."""
    high = float(thresholds[place])
    low = float(thresholds[place + 1]) if place + 1 < len(thresholds) else high - 0.01 * (abs(high) or 1)
    roundings = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(1, 17))
    return next((value for value in roundings if low < value <= high), high)
