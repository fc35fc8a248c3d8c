"""Which of the table's columns matter: how much worse the score is when one is shuffled."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Rows
from nnviz.core.errors import UserError
from nnviz.core.expression import Sum, Var
from nnviz.core.figures import Axis, Path, Plot, Points
from nnviz.core.markup import Symbol
from nnviz.core.model import Model
from nnviz.core.progress import Progress
from nnviz.core.text import Phrase, shown, tr
from nnviz.evaluation.evaluation import true_values
from nnviz.evaluation.scores import Cell, Score, ScoreTable, Titled, with_part

REPEATS, MOST_ROWS = 5, 5000
_MOST_DRAWN = 10
_IMPORTANCE = Phrase(
    "How much worse the score is when this column is shuffled among the rows, averaged over R shuffles."
)


@dataclass(frozen=True, repr=False)
class Importance:
    """The permutation importance of each input column. The score is the accuracy, or else one target's RMSE."""

    columns: Sequence[str]
    intact: float
    shuffled: Array  # columns × repeats
    target: str | None  # None for classes
    part: str
    rows: int

    @property
    def _losses(self) -> Array:
        return self.intact - self.shuffled if self.target is None else self.shuffled - self.intact

    @property
    def values(self) -> dict[str, float]:
        """Each column's mean importance, the largest first."""
        return {shown(self.columns[k]): float(self._losses[k].mean()) for k in self._order()}

    def _order(self) -> list[int]:
        return np.argsort(-self._losses.mean(1), kind="stable").tolist()

    def _measure(self) -> str:
        return tr("fall in accuracy") if self.target is None else tr("rise in RMSE of {name}", name=self.target)

    def _score(self, column: int) -> Score:
        name = "acc" if self.target is None else "RMSE"
        intact, shuffled = Var(Symbol(name), self.intact), Var(Symbol(name, "r"), self.shuffled[column])
        loss = intact - shuffled if self.target is None else shuffled - intact
        return Score.of(Symbol("I"), Sum("r", loss) / Var(Symbol("R"), REPEATS), _IMPORTANCE)

    def table(self) -> ScoreTable:
        """Return a line for each column, the most important first."""
        spreads = self._losses.std(1, ddof=1).tolist()
        rows: list[list[Cell]] = [[shown(self.columns[k]), self._score(k), spreads[k]] for k in self._order()]
        message = Phrase(
            "Each column is shuffled {repeats} times, on {count} rows. "
            "Columns that say the same thing can each seem unimportant."
        )
        title, header = with_part(tr("Permutation importance"), self.part), [tr("column"), self._measure()]
        remark = tr(message, repeats=REPEATS, count=self.rows)
        return ScoreTable(title, [*header, tr("standard deviation")], rows, remark)

    def figure(self) -> Titled:
        """Return the most important columns from the top down, each as its mean and its standard deviation."""
        order = self._order()[:_MOST_DRAWN][::-1]
        y, means, spreads = np.arange(len(order)), self._losses[order].mean(1), self._losses[order].std(1, ddof=1)
        span, ends = (-0.6, len(order) - 0.4), np.column_stack([means - spreads, y, means + spreads, y])
        marks = (
            Path(np.column_stack([(0, 0), span]), ink="muted", style="dashed"),
            Path(ends.reshape(-1, 2), name="± " + tr("standard deviation"), join="pairs"),
            Points(np.column_stack([means, y]), name=tr("mean"), ink="accent"),
        )
        axis = Axis(tr("column"), span, ticks=[shown(self.columns[k]) for k in order])
        return Titled(with_part(tr("Permutation importance"), self.part), Plot(Axis(self._measure()), axis, marks))

    def __repr__(self) -> str:
        return str(self.table())


def permutation_importance(
    model: Model, rows: Rows, part: str, target: int = 0, progress: Progress | None = None
) -> Importance:
    """Shuffle each of the table's columns in turn. The inputs that encode one column move together."""
    data, rng = model.data, np.random.default_rng(0)
    if data.clock:
        raise UserError(tr("The rows of a series cannot be shuffled: their order matters."))
    rows = rows.thinned(MOST_ROWS)
    true, inputs = true_values(data, rows), rows.inputs.copy()

    def score() -> float:
        if data.classes:
            return float(np.mean(model.classify(inputs) == rows.labels))
        predicted = true_values(data, replace(rows, targets=model.predict(inputs).reshape(len(rows), -1)))
        return float(np.sqrt(np.mean(np.square(predicted - true)[:, target])))

    columns: dict[str, list[int]] = {}
    for place, feature in enumerate(data.features):
        columns.setdefault(feature.column, []).append(place)
    shuffled = np.empty((len(columns), REPEATS))
    with np.errstate(all="ignore"):
        intact = score()
        for k, places in enumerate(columns.values()):
            own = rows.inputs[:, places]
            for repeat in range(REPEATS):
                if progress:
                    progress((k + repeat / REPEATS) / len(columns))
                inputs[:, places] = own[rng.permutation(len(rows))]
                shuffled[k, repeat] = score()
            inputs[:, places] = own
    name = None if data.classes else data.outputs[target].column
    return Importance(list(columns), intact, shuffled, name, part, len(rows))
