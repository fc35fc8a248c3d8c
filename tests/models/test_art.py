from fractions import Fraction

import numpy as np
import pytest

from nnviz.core.edits import Act
from nnviz.core.errors import UserError
from nnviz.core.presenter import View
from nnviz.core.scene import Grid, Plate
from nnviz.course.lessons import course
from nnviz.engine.experiment import Experiment, kinds
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor
from nnviz.session.frame import frame_of
from tests import internal
from tests.models.looking import frame

CASES = {
    "learnt": {
        "data.inputs": [[0, 1, 1]],
        "vigilance": 0.3,
        "parameters": {"weights": [[1, 0, 0], [0, 0, 1], [1, 1, 1]]},
        "steps": (0,),
    },
    "full": {"data.name": "capitals", "data.shuffle": False, "max_categories": 3, "vigilance": 0.9, "steps": (2, 3)},
    "fuzzy": {"data.name": "iris", "vigilance": 0.8, "steps": (0, 12)},
    "slow": {"data.name": "arrivals", "learning_rate": 0.3, "steps": (3, 30)},
    "fuzzy-images": {"variant": "fuzzy", "steps": (3,)},
    "binarised": {"data.name": "watermelon-4.0", "variant": "art1", "data.shuffle": False, "steps": (0, 5, 10)},
}
FAUSETT = [[1, 1, 0, 0], [0, 0, 0, 1], [1, 0, 0, 0], [0, 0, 1, 1]]


def typed(inputs, **settings):
    return Run(Experiment("art", {"inputs": np.asarray(inputs).tolist()}, settings))


def phases(run):
    return [phase.name for phase in Cursor(run, 0).outline()]


@pytest.mark.parametrize(
    ("vigilance", "units", "third", "upward"),
    [(0.4, [1, 2, 1, 2], [1] * 4, [0.2] * 4), (0.7, [1, 2, 1, 3], [0, 0, 1, 1], [0, 0, 2 / 3, 2 / 3])],
)
def test_fausetts_example_comes_out_as_published(vigilance, units, third, upward):
    run = typed(FAUSETT, vigilance=vigilance, max_categories=3).train(1)
    assert (run.model.placed + 1).tolist() == units
    np.testing.assert_allclose(run.parameters["weights"], [[1, 0, 0, 0], [0, 0, 0, 1], third])
    np.testing.assert_allclose(run.parameters["bottom_up"], [[1, 0, 0, 0], [0, 0, 0, 1], upward])


def test_the_first_pattern_then_needs_a_fourth_unit():
    full, roomy = (typed(FAUSETT, vigilance=0.7, max_categories=most).train(1) for most in (3, 4))
    assert phases(full) == ["sample", "choose", "reset", "reset", "refuse"]
    assert full.predict(FAUSETT).tolist() == [0, 2, 1, 3]
    assert phases(roomy) == ["sample", "choose", "reset", "resonate", "found"]


@pytest.mark.parametrize("tenths", [3, 5, 7, 10])
def test_art1_equals_exact_arithmetic_on_sets(tenths):
    rows = np.random.default_rng(tenths).random((60, 10)) < 0.5
    rows[:, 0] = True
    templates, placed = [], []
    for on in (set(np.flatnonzero(row)) for row in rows):
        scores = [Fraction(2 * len(on & t), 1 + len(t)) for t in templates] + [Fraction(len(on), 11)]
        units = [*templates, set(range(10))]
        unit = max((j for j, t in enumerate(units) if 10 * len(on & t) >= tenths * len(on)), key=scores.__getitem__)
        templates[unit : unit + 1] = [on & units[unit]]
        placed.append(unit)
    assert typed(rows * 1, vigilance=tenths / 10).train(1).model.placed.tolist() == placed


@pytest.mark.parametrize("vigilance", [0.6, 0.85])
def test_a_fuzzy_box_just_holds_its_rows_and_keeps_within_the_vigilance(vigilance):
    run = internal.train("art", "iris", vigilance=vigilance, epochs=1)
    model = run.model
    for unit, weights in enumerate(model.weights[: model.count]):
        rows = model.inputs[model.placed == unit]
        np.testing.assert_allclose(weights, np.r_[rows.min(0), 1 - rows.max(0)], atol=1e-15)
        assert np.ptp(rows, axis=0).sum() <= 4 * (1 - vigilance) + 1e-9


def test_slow_learning_goes_part_of_the_way():
    run = typed([[0.2], [0.4]], learning_rate=0.5).train(1)
    np.testing.assert_allclose(run.model.weights[0], [0.2, 0.7])


def test_higher_vigilance_makes_more_categories_as_the_panel_says():
    experiment = Experiment("art", {"name": "capitals", "shuffle": False}, {"epochs": 3})
    counts = [Run(experiment.with_settings({"vigilance": v})).train().model.count for v in (0.3, 0.7, 1)]
    assert counts[0] < counts[1] < counts[2]
    curve = frame_of(Cursor(Run(experiment)), View(panels=("vigilance",))).panels["vigilance"].marks[0].xy
    assert curve[[6, 14, 20], 1].tolist() == counts


def test_new_clusters_leave_old_categories_untouched():
    run = Run(Experiment("art", {"name": "arrivals"}))
    run.advance(60)
    old = run.parameters["weights"][:2]
    run.train()
    np.testing.assert_array_equal(run.model.weights[:2], old)
    assert (run.stopped, run.epochs, run.metrics["categories"]) == ("converged", 2, 4)
    assert run.curves["recalled"][:, 1].min() == 1


def test_the_lessons_third_letter_resets_the_unit_that_e_and_f_share():
    run = Run(course()["art"].pages[0].experiment)
    run.advance(2)
    assert run.model.placed[:2].tolist() == [0, 0]
    assert phases(run) == ["sample", "choose", "reset", "resonate", "found"]


def test_without_vigilance_the_fourth_cluster_takes_an_earlier_ones_unit():
    run = Run(course()["art"].pages[3].experiment)
    moved = []
    for cluster in np.split(run.data.train.inputs, 4):
        run.advance(run.step + len(cluster))
        moved.append(int(run.model.winners(cluster.mean(0)[None])[0]))
    assert sorted(moved[:3]) == [0, 1, 2]
    assert np.linalg.norm(run.parameters["weights"][moved[3]] - cluster.mean(0)) < 0.1


def test_a_blank_pattern_is_turned_away_even_at_no_vigilance():
    run = typed([[1, 1], [0, 0]], vigilance=0).train()
    assert run.predict([[1, 1], [0, 0]]).tolist() == [1, 0]
    assert "blank" in frame_of(Cursor(run), View()).walkthrough.sentence


def test_numbers_outside_the_unit_range_are_rescaled_and_binarising_is_announced():
    run = typed([[5.1, -3], [7, 2]], variant="art1")
    assert "rescaled" in run.prepared.notes[0]
    assert "0.5" in frame_of(Cursor(internal.train("art", "iris", variant="art1", epochs=0)), View()).position.stage


def test_a_drawing_founds_a_category_that_survives_rewinding_and_saving(tmp_path):
    run = internal.train("art", "capitals")
    count, step, ink = run.model.count, run.step, np.zeros((5, 5))
    ink[1::2] = 1
    pad = frame_of(Cursor(run), View(panels=("draw",))).panels["draw"].figures[0][1]
    look = pad.on_draw(ink)
    panel = frame_of(Cursor(run), View(panels=("draw",), options={look.key: look.value})).panels["draw"]
    assert panel.figures[1][0] == "No category matches"
    run.apply(panel.buttons[0].edit)
    assert "by hand" in frame_of(Cursor(run, 0), View()).walkthrough.sentence
    assert run.train().stopped == "converged"
    run.seek(1)
    run.save(tmp_path / "run.nnviz")
    reopened = internal.load(tmp_path / "run.nnviz")
    reopened.seek(step + 1)
    np.testing.assert_array_equal(reopened.model.weights[count], ink.ravel())
    assert frame_of(Cursor(reopened), View(panels=("search", "recall"))).position.titles[-1] == "New category"


def test_a_pattern_of_the_wrong_size_is_refused():
    with pytest.raises(UserError, match="4 numbers"):
        typed(FAUSETT).apply(Act("present", [1, 0]))


@pytest.mark.slow
@pytest.mark.parametrize("data", kinds()["art"].datasets)
def test_each_offered_set_converges_with_every_row_placed(data):
    run = internal.train("art", data)
    assert (run.stopped, run.metrics["train_unplaced"], run.metrics["recalled"]) == ("converged", 0, 1)


def test_each_image_is_drawn_once_on_the_card_of_the_category_that_took_it():
    run = Run(Experiment("art", {"name": "capitals", "shuffle": False}, {"vigilance": 0.3})).train()
    items = frame(run).panels["members"].items
    cards = [item.rect for item in items if isinstance(item, Plate)]
    drawn = sorted((item.index[0], item.rect.centre[1]) for item in items if isinstance(item, Grid) and not item.pick)
    found = [next(k for k, card in enumerate(cards) if card.y < y < card.y + card.height) for _, y in drawn]
    assert len(cards) == 3 and found == run.model.placed_for(run.model.data.train).tolist()
