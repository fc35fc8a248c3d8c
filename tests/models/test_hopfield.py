from itertools import product

import numpy as np
import pytest

from nnviz.core.edits import Act
from nnviz.core.errors import UserError
from nnviz.core.picks import Pick
from nnviz.core.presenter import View
from nnviz.core.scene import Arrow
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.models.hopfield.attractors import is_fixed, recall_shares
from nnviz.session.cursor import Cursor
from tests import internal
from tests.models.cases import Case
from tests.models.looking import assert_survives_rewinding_and_saving, frame, press

ONE, TWO = np.array([[1, 1, 1, 1, -1, -1, -1, -1], [1, -1, 1, -1, 1, -1, 1, -1]])
SWINGING = [1, 1, -1, -1, 1, 1, -1, -1]
CHASING = {"data.inputs": [[1, 1], [-1, -1]], "patterns": 0, "order": "index", "first_state": [1, -1]}
CASES = {
    "binary": {
        "data.inputs": [[1, 1, 1, 0]],
        "first_state": [0, 0, 1, 0],
        "external_input": True,
        "thresholds": [0.5, 0, 2, 0],
        "unit_order": [1, 4, 3, 2, 1],
        "steps": (0, 1, 3),
    },
    "ties": {
        "data.inputs": [[0, 0, 0]],
        "patterns": 0,
        "update": "synchronous",
        "at_zero": "on",
        "thresholds": [0, 0.3, -1],
        "parameters": {"weights": [[0, 1, -1], [1, 0, 0.5], [-1, 0.5, 0]]},
        "steps": (0, 1),
    },
    "asymmetric": CHASING | {"parameters": {"weights": [[0, -1], [3, 0]]}, "steps": (0, 1)},
    "tiny": {"data.name": "two-patterns", "order": "index", "steps": (0, 2, 3)},
    "synchronous": {"data.name": "two-patterns", "update": "synchronous", "first_state": SWINGING},
    "empty": {"patterns": 0},
    "measurements": {"data.name": "iris", "start": "random", "steps": (0, 3)},
}


def stored(**settings):
    run = internal.train("hopfield", "two-patterns", epochs=0, **settings)
    run.advance(2, rules=False)
    return run


def test_a_network_at_rest_is_not_said_to_be_recalling():
    run = internal.train("hopfield", "two-patterns")
    assert run.stopped == "converged" and Cursor(run).presenter(View(), None).stage() == "Recall is over"


def test_storage_gives_the_reference_weights_and_fixed_points():
    weights = stored().parameters["weights"]
    assert weights[0].tolist() == [0, 0, 2, 0, 0, -2, 0, -2]
    states = np.array(list(product([-1, 1], repeat=8)))
    assert set(map(tuple, states[is_fixed(weights, states)])) == set(map(tuple, [ONE, TWO, -ONE, -TWO]))


def test_one_flipped_bit_is_restored_as_the_energy_falls_from_minus_12_to_minus_24():
    run = stored(first_state=[-1, *ONE[1:].tolist()], order="index")
    assert run.metrics["energy"] == -12
    assert next(run.model.step(2)).h.tolist() == [6]
    run.train(5)
    assert (run.stopped, run.step, run.metrics) == ("converged", 3, {"energy": -24, "distance": 0})


def test_synchronous_recall_swings_for_ever_where_asynchronous_recall_settles():
    run = stored(first_state=SWINGING, update="synchronous")
    for step in range(3, 8):
        run.advance(step, rules=False)
        assert (run.model.units == np.multiply(SWINGING, (-1) ** step)).all()
    assert run.train(30).stopped == "epochs"
    assert "two-cycle" in frame(run).network.note
    assert stored(first_state=SWINGING).train(30).stopped == "converged"


def test_a_field_of_zero_keeps_the_state():
    run = internal.train("hopfield", "two-patterns", patterns=0, first_state=SWINGING, epochs=0)
    run.advance(8, rules=False)
    assert run.model.units.tolist() == SWINGING


def test_the_energy_never_rises_in_asynchronous_recall():
    run, energies = internal.train("hopfield", "random-patterns", patterns=25, start="random", epochs=0), []
    for step in range(25, 225):
        run.advance(step, rules=False)
        energies.append(run.metrics["energy"])
    assert (np.diff(energies) <= 0).all()
    assert energies[-1] < energies[0]


@pytest.mark.parametrize(
    ("patterns", "unchanged", "close"),
    [(5, 1, 1), (10, 0.96, 0.99), (14, 0.81, 0.95), (20, 0.41, 0.68), (25, 0.16, 0.38), (30, 0.05, 0.17)],
)
def test_recall_declines_with_load_as_in_the_reference(patterns, unchanged, close):
    assert recall_shares(100, patterns, 500) == pytest.approx((unchanged, close), abs=0.08)


@pytest.mark.parametrize("data", ["bold-letters", "two-patterns", "random-patterns"])
def test_the_defaults_recall_the_cue_on_every_seed_tried(data):
    for seed in range(10):
        model = internal.train("hopfield", data, seed=seed).model
        assert (model.units == model.patterns[0]).all()


def test_random_rows_are_distinct_rows_of_the_table_that_follow_the_seed():
    first, again, other = (internal.train("hopfield", "random-patterns", random_rows=True, seed=n) for n in (1, 1, 2))
    rows = first.model.rows.tolist()
    assert len(set(rows)) == 8
    assert rows == again.model.rows.tolist() != other.model.rows.tolist()
    assert (first.model.patterns == 2 * first.data.train.inputs[rows] - 1).all()


def test_a_mixture_is_called_spurious_and_a_negative_reversed():
    assert "spurious" in frame(internal.train("hopfield", start="mixture", damage=0.05)).network.note
    assert "reverse of memory A" in frame(internal.train("hopfield", damage=0.8)).network.note


def test_a_new_row_is_answered_with_its_memory_in_the_users_own_values():
    rows = np.where(np.array([ONE, TWO]) > 0, 1, 0)
    run = internal.train("hopfield", rows)
    assert run.predict(np.array([[0, *rows[0, 1:]]])).tolist() == [rows[0].tolist()]


def test_measurements_are_cut_at_the_middle_of_their_range_and_the_window_says_so():
    run = internal.train("hopfield", np.array([[5.1, -3], [7.0, 2]]))
    assert run.model.patterns.tolist() == [[-1, -1], [1, 1]]
    assert "middle of the range" in frame(run).network.note
    assert run.predict(np.array([[6.9, 1.5]])).tolist() == [[7, 2]]


def test_a_column_that_varies_by_rounding_alone_is_constant():
    run = internal.train("hopfield", np.array([[0.3, 1e-12], [0.1 + 0.2, 3e-12]]))
    assert run.model.patterns.tolist() == [[-1, -1], [-1, 1]]


@pytest.mark.parametrize("rows", [np.array([[0.3]]), (np.eye(3), ["a"] * 3), np.full((4, 23), 7.0)])
def test_degenerate_tables_are_stored_and_drawn(rows):
    assert frame(internal.train("hopfield", rows)).panels


def test_a_drawing_can_be_stored_damaged_and_recalled(tmp_path):
    run, drawing = internal.train("hopfield"), np.where(np.tri(10), 1.0, -1.0)
    run.apply(press(frame(run).panels["memories"], "Forget all"))
    pad = frame(run).panels["pad"]
    for edit in (press(pad, "Clear"), pad.figures[0][1].on_draw(drawing), press(pad, "Store"), press(pad, "Damage")):
        run.apply(edit)
    assert run.metrics["distance"] == 20
    assert (run.train().model.units == drawing.ravel()).all()
    assert_survives_rewinding_and_saving(run, tmp_path)


def test_the_chosen_memory_or_a_mixture_can_be_cued():
    run = internal.train("hopfield")
    memories = frame(run, Pick("memory", (2,))).panels["memories"]
    run.apply(press(memories, "Cue"))
    assert run.train().model.distances(run.model.units)[2] == 0
    run.apply(press(memories, "Mix"))
    assert run.train().metrics["distance"] > 0


def test_pressing_a_unit_flips_it():
    run = stored().train(5)
    run.apply(frame(run).network.groups[0].on_press(3))
    assert (run.model.units != ONE).tolist() == [unit == 3 for unit in range(8)]


def test_unequal_weights_each_have_a_line_from_their_sender_and_a_click_explains_that_weight():
    run = Case("hopfield", CASES["asymmetric"] | {"update": "synchronous"}).run()
    (links,) = frame(run).network.links
    assert (links.source, links.target) == ("units", "fields")
    assert (links.weights.values[0, 1], links.weights.symbol(0, 1).sub) == (3, "21")
    presenter = Cursor(run).presenter(View(picks=(Pick(links.weights.part, (0, 1)),)), 0)
    (field,) = presenter.explain().formulas
    assert (field.result.symbol.sub, field.value) == ("2", 3)
    assert presenter.network().links[0].focus == (0, 1)


def test_each_state_on_the_landscape_has_its_energy_and_ends_where_it_says():
    run = stored(order="index")
    plot = frame(run).panels["landscape"]
    points = plot.marks[1]
    assert len(points.xy) == 256
    for state in range(0, 256, 15):
        run.apply(plot.on_press(*points.xy[state]))
        assert run.metrics["energy"] == points.xy[state, 1]
        end = "".join("+" if unit > 0 else "−" for unit in run.train(1000).model.units)
        assert points.describe(state).endswith(end)


def test_what_cannot_be_done_is_refused():
    with pytest.raises(UserError, match="limit is 1,024"):
        internal.train("hopfield", np.eye(2, 1025))
    with pytest.raises(UserError, match="each of the 100 units"):
        Run(Experiment("hopfield", settings={"first_state": [1, 0]}))
    with pytest.raises(UserError, match="three patterns"):
        stored().apply(Act("mix"))


def test_the_memories_that_do_not_hold_are_struck_out():
    run = Run(Experiment("hopfield", {"name": "random-patterns"}, {"patterns": 30})).train()
    patterns = run.model.patterns
    unstable = np.flatnonzero((patterns @ run.parameters["weights"] * patterns < 0).any(1))
    assert 0 < len(unstable) < 30 and frame(run).panels["memories"].crossed == tuple(unstable)


@pytest.mark.parametrize(("weights", "uphill"), [([[0, -1], [3, 0]], 2), ([[0, 1], [1, 0]], 0)])
def test_the_state_diagram_marks_the_flips_that_raise_the_energy(weights, uphill):
    run = Run(Experiment("hopfield", {"inputs": [[1, 1]]}, {"patterns": 0}, parameters={"weights": weights}))
    inks = [item.ink for item in frame(run).panels["transitions"].items if isinstance(item, Arrow)]
    assert len(inks) == 4 and inks.count("alarm") == uphill
