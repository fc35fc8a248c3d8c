"""What a run learns, and from what. The terminal, Python and the window all say it in these words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from nnviz.core.dataset import Needs
from nnviz.core.text import Phrase, language, shown, tr
from nnviz.data.preparation import Prepared

_MOST_LISTED = 12
_SPLITS = {
    "random": Phrase("{train} training rows, and {test} test rows chosen at random."),
    "time": Phrase("{train} training rows, and the latest {test} as test rows."),
    "file": Phrase("{train} training rows, and {test} test rows that were given separately."),
    "none": Phrase("Training rows: {train}. There is no test set."),
}


@dataclass(frozen=True)
class DataSummary:
    """The task, columns and rows of a run. Names are as the table has them, and are translated when shown."""

    title: str
    task: str  # "classification", "regression" or "unlabelled"
    inputs: tuple[str, ...]
    targets: tuple[str, ...]
    classes: tuple[str, ...]
    train_rows: int  # with any validation rows
    test_rows: int
    split: str  # "random", "time", "file" or "none"
    baseline: dict[str, float]  # by metric, such as "test_accuracy": always guessing the commonest class
    notes: tuple[str, ...]
    commonest: str = ""  # the commonest class of the training rows
    validation_rows: int = 0
    unlearnt: tuple[str, ...] = ()  # target columns that an unsupervised network does not learn from
    is_text: bool = False  # the rows are words
    by_characters: bool = False  # or they are sequences of characters
    image: tuple[int, int] | None = None  # the inputs are pixels, height × width
    pairs: bool = False  # the rows are stored as pairs of patterns

    @classmethod
    def of(cls, prepared: Prepared, needs: Needs) -> Self:
        data, table = prepared.data, prepared.table
        targets = tuple(dict.fromkeys(output.column for output in data.outputs))
        supervised = needs.supervised or needs.ordered
        classes = data.classes if supervised else ()
        baseline = prepared.baseline if classes else None
        scores = {"train_accuracy": baseline.train, "test_accuracy": baseline.test} if baseline else {}
        return cls(
            title=table.title,
            task=data.task if supervised else "unlabelled",
            inputs=tuple(table.columns[place].name for place in table.having("input")),
            targets=targets if supervised else (),
            classes=classes,
            train_rows=len(data.train),
            test_rows=len(data.test),
            split=prepared.split,
            baseline={key: score for key, score in scores.items() if score is not None},
            notes=prepared.notes,
            commonest=baseline.label if baseline else "",
            validation_rows=0 if data.aside is None else len(data.aside),
            unlearnt=() if supervised else targets,
            is_text=bool(data.words),
            by_characters=table.is_lines,
            image=data.image,
            pairs=needs.pairs,
        )

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def lines(self) -> list[str]:
        """Return the task, the inputs and the rows, as a line each."""
        if self.is_text:
            return [self.task_line(), self.rows_line()]
        return [self.task_line(), self.inputs_line(), self.rows_line()]

    def task_line(self) -> str:
        targets = listed(self.targets, 4)  # in Chinese the list cannot wrap, and would widen the side bar
        if self.by_characters:
            return tr("The network learns to predict each next character.")
        if self.pairs:
            return tr("Association: the network stores each input pattern with its {targets}.", targets=targets)
        if self.task == "classification":
            message = Phrase("Classification of {targets} into {count} classes: {classes}.")
            return tr(message, targets=targets, count=len(self.classes), classes=listed(self.classes))
        if self.task == "regression":
            return tr("Regression: the network predicts the value of {targets}.", targets=targets)
        if self.unlearnt:
            return tr("Unsupervised learning: the network does not learn from {names}.", names=listed(self.unlearnt))
        return tr("Unsupervised learning: there is no target.")

    def inputs_line(self) -> str:
        if self.image:
            return tr("Inputs: pictures of {height} × {width} pixels.", height=self.image[0], width=self.image[1])
        return tr("Input columns ({count}): {names}.", count=len(self.inputs), names=listed(self.inputs))

    def rows_line(self) -> str:
        if self.by_characters:
            return tr(
                "Sequences: {train} for training, and {test} for testing.", train=self.train_rows, test=self.test_rows
            )
        if self.is_text and not self.test_rows:
            return tr("Words for training: {train}. There is no test set.", train=self.train_rows)
        if self.is_text:
            message = Phrase("Words of the text: {train} for training, and {test} at its end for testing.")
            return tr(message, train=self.train_rows, test=self.test_rows)
        line = tr(_SPLITS[self.split], train=self.train_rows, test=self.test_rows)
        if not self.validation_rows:
            return line
        return line + " " + tr("Training rows kept for validation: {count}.", count=self.validation_rows)

    def baseline_text(self, metric: str, style: str = ".1%") -> str:
        """Return the words that stand beside an accuracy, or nothing for another metric."""
        if metric not in self.baseline:
            return ""
        return tr(
            "always guessing “{name}” scores {score}", name=self.commonest, score=f"{self.baseline[metric]:{style}}"
        )

    def as_data(self) -> dict[str, Any]:
        """Return the `data`, `notes` and `baseline` of a command's JSON."""
        names = {key: [shown(name) for name in getattr(self, key)] for key in ("inputs", "targets", "classes")}
        rows = {key: getattr(self, key) for key in ("train_rows", "test_rows", "split")}
        return {"data": {"task": self.task, **names, **rows}, "notes": list(self.notes), "baseline": self.baseline}


def listed(names: Sequence[str], most: int = _MOST_LISTED) -> str:
    """Return the first few names, each in quotation marks."""
    quoted = [f"“{shown(name)}”" for name in names[:most]]
    if len(names) > most:
        quoted.append("…")
    return ("、" if language() == "zh" else ", ").join(quoted)
