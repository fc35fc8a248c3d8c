"""The centre pictures of the four single neurons, against their weights worked by hand."""

import numpy as np
import pytest

from nnviz.core.figures import Annotation, Field, Path, Points, Shade, Vector
from nnviz.core.picks import BIAS, Pick
from nnviz.core.scene import Disc, Gauge, Label
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from tests.models.looking import draggable, look

ROWS = {"inputs": [[2, 1], [-1, 2], [1, 2], [-2, -1]], "targets": [1, 0, 1, 0]}


def drawn(run, key, phase=0, **view):
    return look(run, phase, **view).panels()[key].draw()


def mark(plot, kind, **fields):
    marks = (each for each in plot.marks if isinstance(each, kind))
    return next(each for each in marks if all(getattr(each, name) == value for name, value in fields.items()))


@pytest.mark.parametrize(("notation", "threshold"), [("zhou", 1.5), ("duda", 0)])
@pytest.mark.parametrize(("row", "lit"), [(0, [0, 0]), (1, [0, 1]), (2, [1, 0]), (3, [1, 1])])
def test_the_cell_lights_its_inputs_and_fires_when_its_gauge_reaches_the_mark(notation, threshold, row, lit):
    run = Run(Experiment("mp-neuron", {"name": "and"}))
    run.advance(row, rules=False)
    items = drawn(run, "cell", 1, notation=notation).items
    gauge = next(item for item in items if isinstance(item, Gauge))
    assert (gauge.values - gauge.mark, gauge.mark) == (sum(lit) - 1.5, threshold)
    assert gauge.span[0] <= gauge.values <= gauge.span[1]
    assert [item.values for item in items if isinstance(item, Disc) and item.quantity and item.pick] == [*lit, all(lit)]
    assert ("fires" in [item.text for item in items if isinstance(item, Label)]) == all(lit)


def test_the_cell_shows_no_sum_and_no_output_before_they_are_computed():
    items = drawn(Run(Experiment("mp-neuron", {"name": "xor"})), "cell").items
    assert [item.values for item in items if isinstance(item, Gauge)] == [None] * 3
    assert not {"fires", "silent"} & {str(item.text) for item in items if isinstance(item, Label)}


def test_dragging_the_star_puts_the_line_through_the_pointer():
    run = Run(Experiment("mp-neuron", {"name": "or"}, parameters={"bias_1": [-1.5]}))
    plot = drawn(run, "line")
    assert mark(plot, Points, name="wrong").xy.tolist() == [[0, 1], [1, 0]]
    run.apply(draggable(plot).on_drag(0, 0.2, 0.3))
    assert run.parameters["bias_1"] == -0.5
    assert mark(drawn(run, "line"), Annotation).text == "All 4 right"


def test_the_correction_joins_the_old_weights_to_the_new_and_leaves_a_ghost():
    start = {"weights_1": [[-2], [1]], "bias_1": [0]}
    plot = drawn(Run(Experiment("perceptron", ROWS, {"learning_rate": 0.5}, parameters=start)), "correction", None)
    arrows = [each.xy.tolist() for each in plot.marks if isinstance(each, Vector)]
    assert arrows == [[[0, 0], [-2, 1]], [[-2, 1], [-1, 1.5]], [[0, 0], [-1, 1.5]]]
    assert mark(plot, Path, name="before").xy @ (-2, 1) == pytest.approx([0, 0], abs=1e-9)
    assert mark(plot, Path, key="line").xy @ (-1, 1.5) == pytest.approx([-0.5, -0.5])


@pytest.mark.parametrize("seed", range(6))
def test_a_row_is_ringed_exactly_when_it_lies_on_the_other_colour(seed):
    run = Run(Experiment("perceptron", {"name": "watermelon-3.0a"}, {"pocket": seed % 2 == 0}, seed=seed))
    run.advance(7 * seed, rules=False)
    plot, rows = drawn(run, "line", None), run.data.train
    corners = mark(plot, Shade, ink=1).xy
    is_blue = (rows.inputs - corners[0]) @ (corners[3] - corners[0]) > 0
    assert mark(plot, Points, name="wrong").places.tolist() == np.flatnonzero(is_blue != rows.labels).tolist()


def test_the_dot_in_the_bowl_is_the_line_and_each_residual_ends_on_it():
    run = Run(Experiment("lms", {"name": "line", "scale": "none"}, {"batch_size": "all"}))
    run.advance(2, rules=False)
    (_, bowl), (_, fit) = drawn(run, "bowl", None).figures
    ((w, theta),) = mark(bowl, Points, key="weights").xy
    residuals = mark(fit, Path, name="residual").xy
    (w_old, theta_old), _ = mark(bowl, Vector).xy
    for xy in (mark(fit, Path, key="line").xy, residuals[1::2]):
        assert xy[:, 1] == pytest.approx(w * xy[:, 0] - theta)
    ghost = mark(fit, Path, style="ghost").xy
    assert ghost[:, 1] == pytest.approx(w_old * ghost[:, 0] - theta_old)
    assert residuals[::2, 1] == pytest.approx(run.data.train.targets[:, 0])


def test_each_sample_sits_on_the_sigmoid_at_its_own_net_input():
    run = Run(Experiment("logistic", ROWS, parameters={"weights_1": [[1], [-1]], "bias_1": [0.5]}))
    plot, nets = drawn(run, "sigmoid", 2), np.array([1.5, -2.5, -0.5, -0.5])
    assert mark(plot, Points, key="samples").xy == pytest.approx(np.column_stack([nets, 1 / (1 + np.exp(-nets))]))
    assert mark(plot, Points, key="targets").xy[:, 1].tolist() == ROWS["targets"]
    assert mark(plot, Annotation).text == ["Cross-entropy = 0.20"]  # ln(1 + exp(−1.5))


def test_the_adalines_thick_line_is_where_its_output_is_zero():
    start = {"weights_1": [[1], [2]], "bias_1": [-1]}
    run = Run(Experiment("lms", {"name": "watermelon-3.0a", "scale": "none"}, parameters=start))
    line = mark(drawn(run, "surface"), Path, style="bold").xy
    assert len(line) and line @ (1, 2) == pytest.approx(1)


def test_the_bowls_colours_start_at_the_stars_error_however_far_the_path_strays():
    data = {"inputs": [[1], [2], [3]], "targets": [[2.5], [3.5], [4.5]]}
    run = Run(Experiment("lms", data, parameters={"weights_1": [[1e6]], "bias_1": [1e5]}))
    assert mark(drawn(run, "landscape"), Field).scale.low == pytest.approx(0, abs=1e-9)


def test_the_corner_names_the_bias_beside_the_threshold_only_once_that_is_clicked():
    run = Run(Experiment("perceptron", ROWS, parameters={"bias_1": [-3]}))
    views = {}, {"notation": "duda"}, {"picks": (Pick(BIAS.of(1), (0,)),)}
    texts = [mark(drawn(run, "line", **view), Annotation).text for view in views]
    assert texts == ["θ = 3", "w₀ = −3", "θ = 3,   w₀ = −3"]


def test_an_input_that_is_always_minus_one_is_called_a_dummy():
    rows = ROWS | {"inputs": [[*row, -1] for row in ROWS["inputs"]]}
    names = look(Run(Experiment("perceptron", rows))).network().groups[0].names
    assert [name == "dummy" for name in names] == [False, False, True]
