"""Units that never win."""

import numpy as np

from nnviz.core.diagnosis import Case, Diagnosis, Fix
from nnviz.core.picks import Pick
from nnviz.core.text import Phrase, tr
from nnviz.models.competitive.rule import Competitive

_POINTS = 4  # of the curve: a unit may be left out for a while as the others spread
_MOST_WORK = 50_000_000
_AT_ONCE = 50_000  # values, few enough to stay in the processor's cache


def dead(case: Case[Competitive]) -> Diagnosis | None:
    model, rows, counts = case.model, case.sample.train, case.curves["train_dead_units"][-_POINTS:, 1]
    total = len(model.weights)
    if case.settings["conscience"] or total > len(rows) / 2 or len(counts) < _POINTS or not counts.all():
        return None
    # The curve is measured on a sample, and a unit that wins none of that may still win a row or two.
    inputs = model.inputs[: max(_MOST_WORK // (model.weights.size + 24 * total), len(rows))]
    parts = np.array_split(inputs, inputs.size // _AT_ONCE + 1)
    idle = np.setdiff1d(np.arange(total), np.concatenate([model.winners(part) for part in parts])).tolist()
    if not idle:
        return None
    message = Phrase("{count} of {total} units won none of the {rows} rows tried, and only a winner learns.")
    epochs = max(case.settings["epochs"], int(case.epochs) + case.usual("epochs"))
    return Diagnosis(
        fault="dead",
        line=tr(message, count=len(idle), total=total, rows=len(inputs)),
        fix=Fix.setting(tr("Add a conscience"), {"conscience": True, "epochs": epochs}, restart=False),
        units=tuple(Pick("unit", (unit,)) for unit in idle),
        panel="wins",
    )


CHECKS = (dead,)
