"""The pictures of the one-layer networks show what the rules computed."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from nnviz.core.edits import Assign
from nnviz.core.figures import Vector
from nnviz.core.presenter import View
from nnviz.core.scene import Arrow, Gauge, Grid, Label, Plate
from nnviz.session.cursor import Cursor
from tests.course.runs import fresh, trained


def last_phases(run, steps):
    """Yield the presenter and the picture at the end of each of the first steps."""
    cursor = Cursor(run)
    for _ in range(steps):
        cursor.go_to_phase(len(cursor.outline()) - 1)
        presenter = cursor.presenter(View(), cursor.phase)
        yield presenter, presenter.panels()["step"].draw()
        cursor.forward("phase")


def of(scene, kind):
    return [item for item in scene.items if isinstance(item, kind)]


def words(scene):
    return [label.text for label in of(scene, Label)]


def test_lvq_shows_the_least_distances_and_lights_the_move_that_was_made():
    seen = set()
    for presenter, scene in last_phases(fresh("lvq-2"), 30):
        before, after = (cdist([presenter.x], w)[0] for w in (presenter.before["weights"], presenter.model.weights))
        assert sorted(float(bar.values) for bar in of(scene, Gauge)) == pytest.approx(np.sort(before)[:6])
        (card,) = (plate for plate in of(scene, Plate) if plate.focus)
        (arrow,) = (arrow for arrow in of(scene, Arrow) if arrow.focus)
        closer = after[before.argmin()] < before.min()
        assert ("pulled" in card.title) == (arrow.points[1][0] > arrow.points[0][0]) == closer
        seen.add(closer)
    assert seen == {True, False}


def test_the_winners_arrow_is_as_many_times_its_move_as_it_says():
    for presenter, scene in last_phases(fresh("competitive-2"), 3):
        (arrow,) = (mark for mark in scene.items[0].figure.marks if isinstance(mark, Vector))
        move = (presenter.model.weights - presenter.before["weights"]).sum(0) * presenter.data.scaling.spread
        assert arrow.xy[1] - arrow.xy[0] == pytest.approx(int(arrow.tip.split()[-1]) * move)


def test_arts_overlap_is_what_both_have_and_its_share_is_the_match():
    for _, scene in last_phases(fresh("art-1"), 24):
        pattern, template, overlap = (grid.values.astype(bool) for grid in of(scene, Grid)[-3:])
        (match,) = of(scene, Gauge)
        assert (overlap == pattern & template).all()
        assert match.values == pytest.approx(overlap.sum() / pattern.sum()) and match.values >= match.mark


def test_the_bells_link_flashes_when_it_gains_and_the_bars_are_its_weights():
    weights = [0]
    for presenter, scene in last_phases(fresh("hebb-1"), 40):
        weights.append(presenter.model.weights[0, 0])
        assert ("Both ends fire" in words(scene)) == (weights[-1] > weights[-2])
        assert [bar.values for bar in of(scene, Gauge) if bar.quantity] == weights[1:]
        assert words(scene).count("together") == words(scene).count("rest") == 1


def test_the_push_and_the_brake_add_up_to_the_change_and_the_brake_opposes_w():
    def direction(vector):
        return vector / np.linalg.norm(vector)

    for presenter, scene in last_phases(fresh("oja-1"), 3):
        arrows = {arrow.key: np.diff(arrow.points, axis=0)[0] * (1, -1) for arrow in of(scene, Arrow)}
        w = presenter.before["weights"][0]
        assert direction(arrows["brake"]) == pytest.approx(-direction(w))
        assert direction(arrows["Hebb's push"] + arrows["brake"]) == pytest.approx(
            direction(presenter.model.weights[0] - w)
        )


def test_the_planes_of_red_green_and_blue_add_up_to_the_colours():
    planes = Cursor(fresh("som-3")).presenter(View(), None).panels()["components"].draw()
    *channels, together = (plane.colours for _, plane in planes.figures)
    assert [channel.any(0).tolist() for channel in channels] == np.eye(3, dtype=bool).tolist()
    assert sum(channels) == pytest.approx(together)


def test_rebuilt_images_stay_within_their_legend():
    tiles = Cursor(fresh("oja-4")).presenter(View(), None).panels()["rebuilt"].draw()
    assert tiles.scale.low <= tiles.images.min() and tiles.images.max() <= tiles.scale.high


# The answers to the lessons' questions


def test_more_epochs_leave_the_dead_units_where_they_are():
    before, after = trained("competitive-3"), trained("competitive-3", epochs=60)
    dead = np.bincount(before.model.winners(before.data.train.inputs), minlength=6) == 0
    assert dead.any() and (before.model.weights[dead] == after.model.weights[dead]).all()


def test_only_the_winning_prototype_moves():
    for presenter, _ in last_phases(fresh("lvq-2"), 20):
        assert (presenter.model.weights != presenter.before["weights"]).any(1).sum() == 1


def test_a_template_never_gains_a_pixel():
    for presenter, _ in last_phases(fresh("art-1"), 24):
        before = presenter.before["weights"]
        assert (presenter.model.weights[: len(before)] <= before).all()


def test_hebbs_push_never_shortens_the_weight_vector():
    for presenter, _ in last_phases(fresh("hebb-4"), 30):
        assert np.linalg.norm(presenter.model.weights) >= np.linalg.norm(presenter.before["weights"])


@pytest.mark.parametrize("seed", range(10))
def test_a_small_step_shortens_a_weight_vector_of_length_two(seed):
    run = fresh("oja-1", seed=seed, learning_rate=1e-4)
    run.apply(Assign("weights", (0,), [2 * np.cos(seed), 2 * np.sin(seed)]))
    run.advance(1)
    assert np.linalg.norm(run.model.weights) < 2
