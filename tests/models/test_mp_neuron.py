from itertools import product

import numpy as np
import pytest

from nnviz.core.edits import Act, Assign
from nnviz.core.errors import UserError
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from tests import internal
from tests.models.looking import assert_survives_rewinding_and_saving, draggable, look

CASES = {
    "xor": {"data.name": "xor"},
    "not": {"data.name": "not"},
    "deep": {"data.name": "watermelon-3.0", "hidden": [5, 2]},
    "plane": {"data.name": "moons", "hidden": [2]},
}
ROWS = list(product((0, 1), repeat=2))
TRUTH = {"and": lambda a, b: a & b, "or": lambda a, b: a | b, "not": lambda a, b: 1 - a, "xor": lambda a, b: a ^ b}


def answers(run):
    return run.model.predict(np.array(ROWS, dtype=float))[:, 0].tolist()


@pytest.mark.parametrize("gate", TRUTH)
def test_each_gate_opens_with_weights_that_compute_it(gate):
    run = internal.train("mp-neuron", gate)
    assert run.metrics["train_accuracy"] == 1
    assert ("weights_2" in run.parameters) == (gate == "xor")


def test_a_users_own_truth_table_is_recognised_in_any_order():
    run = Run(Experiment("mp-neuron", {"inputs": [[1, 1], [0, 0], [1, 0], [0, 1]], "targets": [0, 0, 1, 1]}))
    assert answers(run) == [0, 1, 1, 0]


@pytest.mark.parametrize("hidden", [[], [1], [2], [3, 2]])
def test_each_gate_button_wires_its_gate(hidden, tmp_path):
    run = internal.train("mp-neuron", "and", hidden=hidden)
    buttons = [button for button in look(run).network().buttons if isinstance(button.edit, Act)]
    assert [button.label for button in buttons] == ["AND", "OR", "NOT", "XOR"][: 3 + (hidden[:1] >= [2])]
    for button in buttons:
        run.apply(button.edit)
        assert answers(run) == [TRUTH[button.label.lower()](*row) for row in ROWS]
        assert button.label in look(run).panels()["truth"].draw().note
    run.advance(run.step + 3, rules=False)
    assert_survives_rewinding_and_saving(run, tmp_path)


def test_one_unit_cannot_be_wired_for_xor():
    with pytest.raises(UserError, match="too few"):
        internal.train("mp-neuron", "and").apply(Act("wire", "xor"))


def test_running_changes_no_weight():
    np.testing.assert_equal(*(internal.train("mp-neuron", "moons", epochs=n).parameters for n in (0, 2)))


def test_a_sum_that_equals_the_threshold_on_paper_fires():
    assert 0.7 + 0.1 < 0.8
    run = internal.train("mp-neuron", "and", parameters={"weights_1": [[0.7], [0.1]], "bias_1": [-0.8]})
    assert answers(run) == [0, 0, 0, 1]
    run.seek(3)
    firing = look(run, 1).explain().formulas[1]
    assert firing.value == firing.expression.evaluate() == 1


def test_the_line_and_the_truth_table_follow_a_weight():
    run = Run(Experiment("mp-neuron"))
    run.apply(Assign("weights_1", (0, 0), 2.0))
    panels = look(run).panels()
    (line,) = [mark for mark in panels["surface"].draw().marks if getattr(mark, "join", "") == "pairs"]
    np.testing.assert_allclose(line.xy @ [2, 1], 1.5)
    assert [row[2] for row in panels["truth"].draw().rows] == ["0", "0", "1", "1"]


def test_dragging_the_star_slides_the_line_from_and_to_or(tmp_path):
    run = Run(Experiment("mp-neuron"))
    run.apply(draggable(look(run).panels()["surface"].draw()).on_drag(0, 0.2, 0.3))
    assert run.parameters["bias_1"] == [-0.5]
    assert answers(run) == [0, 1, 1, 1]
    run.advance(run.step + 3, rules=False)
    assert_survives_rewinding_and_saving(run, tmp_path)


def test_zero_weights_draw_no_line():
    run = internal.train("mp-neuron", "and", parameters={"weights_1": [[0], [0]], "bias_1": [0]})
    assert len(draggable(look(run).panels()["surface"].draw()).xy) == 0


def test_three_classes_are_refused_with_a_way_out():
    with pytest.raises(UserError, match="perceptron"):
        internal.train("mp-neuron", "iris")
