from itertools import permutations

import numpy as np
import pytest

from nnviz.core.errors import UserError
from nnviz.core.picks import Pick
from nnviz.models.hopfield_tank import tours
from nnviz.models.hopfield_tank.panels import names
from tests import internal
from tests.models.looking import assert_survives_rewinding_and_saving, frame, press

SHORTEST = 2.690671
CASES = {
    "original": {"energy": "original", "steps": (0, 40)},
    "settled": {"data.name": "random-cities", "data.size": 4, "steps": (300,)},
}


def train(data=None, **settings):
    return internal.train("hopfield-tank", data, **settings)


def lengths(starts, **settings):
    """Of the tours that are valid."""
    metrics = (train(seed=seed, **settings).metrics for seed in range(starts))
    return np.array([each["length"] for each in metrics if each["valid"]])


def test_the_shortest_tour_of_the_ten_cities_is_the_published_one():
    model = train(epochs=0).model
    tour = tours.shortest(model.cities)
    assert model.unit == 1
    assert model.length(tour) == pytest.approx(SHORTEST, abs=1e-6)
    spelt = "".join(names(model)[city] for city in tour)
    assert "ACBJIHGFED" in spelt * 2 + " " + spelt[::-1] * 2


@pytest.mark.parametrize("count", [3, 4, 7])
def test_the_shortest_tour_is_the_best_of_every_order(count):
    cities = np.random.default_rng(count).random((count, 2))
    distances, tour = tours.distances_between(cities), tours.shortest(cities)
    assert sorted(tour) == list(range(count))
    best = min(tours.length(distances, np.array([0, *rest])) for rest in permutations(range(1, count)))
    assert tours.length(distances, tour) == pytest.approx(best)


@pytest.mark.parametrize("energy", ["improved", "original"])
def test_the_slope_and_the_weights_follow_from_the_energy(energy):
    model, v = train(epochs=0, energy=energy).model, np.random.default_rng(0).random((10, 10))

    def gradient(v):
        nudges = 1e-2 * np.eye(100).reshape(100, 10, 10)
        rises = [sum(model.terms(v + d).values()) - sum(model.terms(v - d).values()) for d in nudges]
        return np.reshape(rises, (10, 10)) / 2e-2

    model.potentials[...] = u = 0.02 * np.arctanh(2 * v - 1)
    np.testing.assert_allclose(list(model.step(0))[2].du_dt, -u - gradient(v), rtol=1e-6)
    more = v.copy()
    more[3, 9] += 1
    np.testing.assert_allclose(model.weights(3, 9), gradient(v) - gradient(more), atol=1e-5)


@pytest.mark.parametrize("energy", ["improved", "original"])
def test_a_step_is_the_reference_equation(energy):
    run = train(epochs=0, energy=energy)
    u, cities = run.parameters["potentials"], run.model.cities
    assert np.abs(u + 0.01 * np.log(9)).max() <= 0.002
    v, d = (1 + np.tanh(u / 0.02)) / 2, np.linalg.norm(cities[:, None] - cities, axis=2)
    r, c, t = v.sum(1)[:, None], v.sum(0), d @ (np.roll(v, 1, 1) + np.roll(v, -1, 1))
    slope = -u - 500 * (r - 1) - 500 * (c - 1) - 50 * (1 - 2 * v) - 200 * t
    if energy == "original":
        slope = -u - 500 * (r - v) - 500 * (c - v) - 200 * (v.sum() - 15) - 500 * t
    run.advance(1, rules=False)
    np.testing.assert_allclose(run.parameters["potentials"], u + 1e-5 * slope)


@pytest.mark.slow
def test_the_defaults_give_valid_short_tours():
    found = lengths(100)
    assert len(found) >= 95
    assert found.mean() < 2.85
    assert 30 <= (found < SHORTEST + 1e-6).sum() <= 70


@pytest.mark.slow
def test_the_original_energy_seldom_gives_a_tour_and_nor_does_one_that_allows_indecision():
    assert 3 <= len(lengths(100, energy="original", epochs=20)) <= 35
    assert len(lengths(100, decision_weight=0, epochs=20)) <= 5


@pytest.mark.parametrize("count", [3, 4, 8, 16])
def test_other_maps_get_a_valid_tour(count):
    assert train("random-cities", size=count).metrics["valid"]


def test_an_invalid_tour_is_called_invalid_and_has_no_length():
    run = train(decision_weight=0)
    assert "length" not in run.metrics
    assert frame(run).network.figures[0][0].startswith("Invalid")
    assert not run.predict(run.model.cities).any()


def test_a_users_cities_keep_their_names_and_their_units(tmp_path):
    file = tmp_path / "towns.csv"
    file.write_text("town,east,north\n北京,0,0\n<b>B,3000,4000\nC,3000,0\nD,0,4000\n", "utf-8")
    run = train(file, target="town")
    assert names(run.model) == ["北京", "<b>B", "C", "D"]
    assert run.metrics["length"] == pytest.approx(14_000)
    assert sorted(run.predict(file)) == [1, 2, 3, 4]
    assert train(file, target="none").metrics["length"] == pytest.approx(14_000)


def test_cities_can_be_added_dragged_and_removed(tmp_path):
    run = train(epochs=1)
    network = frame(run, Pick("city", (1,))).network
    plot = network.figures[0][1]
    for edit in (plot.on_press(0.1, 0.5), plot.on_press(0.9, 0.9), plot.marks[-1].on_drag(0, 0.45, 0.6)):
        run.apply(edit)
        run.advance(run.step + 3, rules=False)
    run.apply(press(network, "Remove city B"))
    run.apply(press(network, "New start"))
    assert names(run.model) == [*"ACDEFGHIJ", "11", "12"]
    assert run.model.cities[0].tolist() == [0.45, 0.6]
    assert run.train(30).metrics["valid"]
    assert_survives_rewinding_and_saving(run, tmp_path)


def test_cities_all_in_one_place_are_drawn():
    assert frame(train(np.ones((3, 2)), epochs=10)).panels["shortest"].note


@pytest.mark.parametrize(
    ("rows", "complaint"), [(np.eye(2), "at least three"), (np.eye(3), "two columns"), (np.eye(31, 2), "limit is 30")]
)
def test_a_table_that_is_no_map_is_refused(rows, complaint):
    with pytest.raises(UserError, match=complaint):
        train(rows)
