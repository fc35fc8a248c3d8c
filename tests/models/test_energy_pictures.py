"""The pictures of the Boltzmann machine and the DBN show the numbers that their definitions give."""

from itertools import product

import numpy as np
import pytest
from scipy.special import expit

from nnviz.core.picks import Pick
from nnviz.core.presenter import View
from nnviz.core.scene import Gauge, Grid, Label
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor
from tests.course.runs import fresh
from tests.models.looking import keyed, look

CASES = [
    ("boltzmann", "even-parity", {"hidden": 0, "statistics": "exact"}),
    ("boltzmann", "even-parity", {"hidden": 8, "task": "sample", "temperature": 0.01}),
    ("boltzmann", "even-parity", {"hidden": 2, "links": "halves", "copies": 1}),
    ("boltzmann", "encoder-4-2-4", {}),
    ("boltzmann", "bars-and-stripes", {"hidden": 8, "task": "sample"}),
    ("boltzmann", "iris", {"hidden": 0}),
    ("dbn", "iris", {"hidden": [3] * 6, "batch_size": 200, "pretrain_epochs": 1}),
    ("dbn", "iris", {"hidden": [1], "pretrain_epochs": 0}),
    ("dbn", "digits", {"hidden": [9, 5], "method": "pcd", "gibbs_steps": 3, "batch_size": 500, "pretrain_epochs": 1}),
]


def start(model, data, **settings):
    return Run(Experiment(model, data={"name": data}, settings=settings))


def drawn(run, key, phase=0, **view):
    return look(run, phase, **view).panels()[key].draw()


def energy(run, s):
    w, bias = run.parameters["weights"], run.parameters["bias"]
    return -sum(w[i, j] * s[i] * s[j] for j in range(len(s)) for i in range(j)) - bias @ s


def numbers(scene, symbol):
    labels = [item for item in scene.items if isinstance(item, Label) and item.quantity]
    return [float(label.values) for label in labels if label.quantity.symbol(*label.place()).base == symbol]


@pytest.mark.parametrize(("model", "data", "settings"), CASES, ids=str)
def test_every_item_lies_in_the_scene_and_can_name_its_value(model, data, settings):
    run = start(model, data, **settings)
    for step in (0, 3, 7):
        run.advance(step)
        for phase in range(len(Cursor(run, 0).outline())):
            scene = Cursor(run, 0).presenter(View(), phase).panels()[run.kind.stage].draw()
            for item in scene.items:
                if rect := getattr(item, "rect", None):
                    assert min(rect.x, rect.y) >= 0 and min(rect.width, rect.height) > 0
                    assert rect.x + rect.width <= scene.size[0] and rect.y + rect.height <= scene.size[1]
                if item.quantity:
                    assert str(item.quantity.symbol(*item.place(item.values.size - 1)))


def test_the_ladder_descends_through_every_states_energy_and_the_draw_follows_from_two_rungs():
    run = fresh("boltzmann-1", temperature=2)
    for step in range(9):
        run.advance(step)
        scene, s = drawn(run, "machine", None), run.model.states[:, 0].copy()
        states = [item.values for item in scene.items if isinstance(item, Grid)]
        assert len({tuple(state) for state in states}) == 8
        assert numbers(scene, "E") == pytest.approx([energy(run, state) for state in states])
        assert numbers(scene, "E") == sorted(numbers(scene, "E"), reverse=True)
        factors = np.exp(-np.array(numbers(scene, "E")) / 2)
        marks = [item.mark for item in scene.items if isinstance(item, Gauge) and item.mark is not None]
        assert marks == pytest.approx(factors / factors.sum())
        off, on = (energy(run, np.where(np.arange(3) == step % 3, bit, s)) for bit in (0, 1))
        (p,), (r,) = numbers(scene, "P"), numbers(scene, "r")
        assert p == pytest.approx(expit((off - on) / 2))
        assert keyed(scene, ("unit", step % 3)).values == (p > r)


def test_the_cards_count_the_data_and_the_gap_is_the_change_of_the_weights():
    run = start("boltzmann", "even-parity", hidden=1, statistics="exact", learning_rate=0.5)
    scene, before = drawn(run, "machine", None), run.parameters["weights"].copy()
    rows, gap = run.data.train.raw, keyed(scene, "Δρ").values
    np.testing.assert_allclose(keyed(scene, "ρ+").values[:3, :3], rows.T @ rows / 4)
    np.testing.assert_allclose(keyed(scene, "ρ+").values - keyed(scene, "ρ−").values, gap)
    run.advance(1)
    np.testing.assert_allclose(np.triu(run.parameters["weights"] - before, 1), np.triu(0.5 * gap, 1), atol=1e-12)


def test_a_click_on_a_cell_of_the_gap_chooses_its_pair():
    run = start("boltzmann", "even-parity", hidden=1)
    gap = keyed(drawn(run, "machine", None), "Δρ")
    scene = drawn(run, "machine", None, picks=(Pick(gap.quantity.part, gap.place(9)),))
    assert [keyed(scene, ("unit", unit)).focus for unit in range(4)] == [False, True, True, False]


@pytest.mark.parametrize("temperature", [0.25, 1, 5])
def test_the_table_of_the_law_is_the_sum_over_every_state(temperature):
    run = fresh("boltzmann-2", temperature=temperature)
    scene, energies = drawn(run, "law"), np.array([energy(run, s) for s in product((0, 1), repeat=3)])
    factors = np.exp(-energies / temperature)
    assert numbers(scene, "E") == pytest.approx(energies)
    assert numbers(scene, "e") == pytest.approx(factors)
    assert numbers(scene, "Z") == pytest.approx([factors.sum()])
    assert numbers(scene, "P") == pytest.approx(factors / factors.sum())


def test_the_outputs_chance_is_the_conditional_of_the_joint_law():
    run = start("boltzmann", "even-parity", hidden=2, initial_spread=1, temperature=2)
    factors = np.exp([-energy(run, s) / 2 for s in product((0, 1), repeat=5)]).reshape(4, 2, 4).sum(2)
    bars, dots = drawn(run, "completion").marks
    np.testing.assert_allclose(dots.xy[:, 1], factors[:, 1] / factors.sum(1))
    assert bars.heights.tolist() == [0, 1, 1, 0]


def test_a_frozen_machines_output_is_the_data_of_the_one_above():
    run = start("dbn", "iris", hidden=[5, 3], pretrain_epochs=1)
    run.advance(run.model.stage_steps + 1)
    scene, weights = drawn(run, "stack", 1), run.parameters
    below = expit(keyed(scene, (1, 0)).values @ weights["rbm_1_weights"] + weights["rbm_1_hidden_bias"])
    np.testing.assert_allclose(keyed(scene, (1, 1)).values, below)
    np.testing.assert_allclose(keyed(scene, (2, 0)).values, below)
    feature = weights["rbm_1_weights"] @ weights["rbm_2_weights"][:, 0]
    np.testing.assert_allclose(keyed(scene, ("feature", 2, 0)).values, feature / np.abs(feature).max())


def test_a_cards_curve_ends_at_the_step_on_the_screen_after_a_rewind():
    run = start("dbn", "iris", hidden=[5, 3], pretrain_epochs=4).train(2)
    error = run.metrics["reconstruction_1"]
    run.train(8).seek(2 * run.model.steps_per_epoch)
    scene = drawn(run, "stack")
    assert keyed(scene, "reconstruction_1").values == pytest.approx(error)
    assert "reconstruction_2" not in {item.key for item in scene.items}
