"""Weight vectors drawn as arrows among the rows, beside the exact principal axes."""

from typing import Any

import numpy as np

from nnviz.core.edits import Assign
from nnviz.core.figures import Axis, Mark, Path, Plot, Points
from nnviz.core.markup import Symbol
from nnviz.core.picks import UNIT, WEIGHTS
from nnviz.core.text import tr
from nnviz.maths.principal import Principal
from nnviz.parts.one_layer.presenter import OneLayerPresenter
from nnviz.parts.panels.plane import describe_rows
from nnviz.parts.panels.supervised import inline

_MOST_ARROWS = 6
_TURN = np.linspace(0, 2 * np.pi, 73)


def directions(presenter: OneLayerPresenter[Any], exact: Principal, stretch: float = 1.0) -> Plot:
    """Draw the weight vectors about `exact.mean`, with a circle at the length `stretch`.

    The plot is in the network's own units, so that angles are true.
    """
    data, width = presenter.data, len(exact.mean)
    names = [*(feature.name for feature in data.features[:2]), tr("(one input only)")]
    basis = np.eye(2, width)
    if width > 2:
        basis = np.vstack([exact.axes, np.zeros(width)])[:2]
        names = [tr("principal component {number}", number=number) for number in (1, 2)]
    rows = presenter.cached("cloud rows", lambda: presenter.sample.train.thinned(300))
    cloud = presenter.cached("cloud", lambda: (rows.inputs - exact.mean) @ basis.T)
    radius = 2 * float(np.sqrt(exact.variances[0])) or 1.0
    reach = max(float(np.abs(cloud).max()), radius) * 1.1
    tips = presenter.model.weights[:_MOST_ARROWS] @ basis.T * (radius / stretch)
    axes = exact.axes[:2] @ basis.T * reach

    def dragged(unit: int, x: float, y: float) -> Assign:
        return Assign(WEIGHTS, (unit,), (np.array([x, y]) @ basis * stretch / radius).tolist())

    marks: list[Mark] = [
        Points(cloud, ink="muted", style="faint", describe=describe_rows(data, rows)),
        Path(radius * np.column_stack([np.cos(_TURN), np.sin(_TURN)]), ink="muted", style="faint"),
        Path(
            np.stack([-axes, axes], 1).reshape(-1, 2), name=tr("exact PCA"), ink="muted", join="pairs", style="dashed"
        ),
        Points(((presenter.x - exact.mean) @ basis.T)[None], style="ring"),
        *(Path(np.array([(0, 0), tip]), ink=unit, join="arrows") for unit, tip in enumerate(tips)),
        Points(
            tips,
            style="hollow",
            labels=[inline(Symbol("w", unit + 1)) for unit in range(len(tips))],
            part=UNIT,
            on_drag=dragged if width <= 2 else None,
        ),
    ]
    across, up = (Axis(name, (-reach, reach)) for name in names[:2])
    note = tr("Arrows have their own scale: the circle is {length}.", length=f"{stretch:g}")
    return Plot(across, up, tuple(marks), equal=True, note=note)
