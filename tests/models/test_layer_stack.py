"""The stack of layers shows each residual link, and gradients that agree with finite differences."""

import numpy as np
import pytest

from nnviz.core.presenter import View
from nnviz.core.scene import Label
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor


def texts(hidden, residual):
    settings = {"hidden": hidden, "activation": "sigmoid", "residual": residual}
    run = Run(Experiment("mlp", {"name": "watermelon-3.0a"}, settings))
    scene = Cursor(run, 0).presenter(View(), 0).panels()["stack"].draw()
    return run, [item.text for item in scene.items if isinstance(item, Label)]


def test_only_a_layer_as_wide_as_the_one_below_has_a_residual_link():
    assert texts([3, 3, 2, 2], True)[1].count("+") == 2
    assert texts([3, 3, 2, 2], False)[1].count("+") == 0


@pytest.mark.parametrize("residual", [False, True])
def test_the_first_layers_number_is_the_size_of_its_gradient(residual):
    run, shown = texts([2, 2, 2], residual)
    model, slopes = run.model, []
    for name in ("weights_1", "bias_1"):
        values = model.parameters[name]
        for at in np.ndindex(values.shape):
            errors = []
            for nudge in (1e-5, -2e-5):
                values[at] += nudge
                errors.append(model.score(run.data.train)["loss"])
            values[at] += 1e-5
            slopes.append((errors[0] - errors[1]) / 2e-5)
    assert float(shown[shown.index("Layer 1") + 1]) == pytest.approx(np.sqrt(np.mean(np.square(slopes))), rel=0.05)
