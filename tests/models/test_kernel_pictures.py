"""The staircase, the street and the sum of bumps show true numbers, and their lessons' answers hold."""

from itertools import combinations, pairwise

import numpy as np
import pytest
from sklearn.svm import SVC

from nnviz.core.figures import Annotation, Points, Vector
from nnviz.core.notation import NOTATIONS
from nnviz.core.picks import BIAS, HIDDEN, OUTPUT, WEIGHTS, Pick
from nnviz.core.presenter import View
from nnviz.core.scene import SIZE, Disc, Grid, Inset, Label, Scene
from nnviz.course.lessons import course
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.models.svm.panels import POINT
from nnviz.session.cursor import Cursor


def page(lesson, number, **changes):
    return Run(course()[lesson].pages[number - 1].experiment.with_settings(changes))


def drawn(run, key, phase=None):
    return Cursor(run).presenter(View(), phase).panels()[key].draw()


def pictures(scene):
    return [item for item in scene.items if isinstance(item, Grid) and item.smooth]


def test_the_streets_width_and_rings_agree_with_scikit_learn():
    run = page("svm", 1).train()
    reference = SVC(kernel="linear", C=10, tol=1e-9).fit(run.data.train.inputs, run.data.train.labels)
    width, marks = 2 / np.linalg.norm(reference.coef_), drawn(run, "surface").marks
    arrow = next(mark for mark in marks if isinstance(mark, Vector))
    assert np.linalg.norm(arrow.xy[1] - arrow.xy[0]) == pytest.approx(width, abs=1e-4)
    assert next(mark for mark in marks if isinstance(mark, Annotation)).text.endswith(f"{width:.2f}")
    rings = next(mark for mark in marks if isinstance(mark, Points) and mark.style == "ring")
    by_alpha = reference.support_vectors_[np.abs(reference.dual_coef_[0]).argsort()]
    np.testing.assert_allclose(rings.xy[rings.sizes.argsort()], by_alpha, atol=1e-9)


@pytest.mark.parametrize(("lesson", "number", "key"), [("svm", 3, "votes"), ("rbf", 1, "bumps")])
def test_the_drawn_bumps_and_the_bias_make_the_drawn_sum(lesson, number, key):
    run = page(lesson, number).train()
    *bumps, total = (item.values for item in pictures(drawn(run, key)))
    assert len(bumps) == 4
    np.testing.assert_allclose(sum(bumps) + run.parameters["bias"][0], total, atol=1e-9)


@pytest.mark.parametrize("notation", NOTATIONS.values(), ids=list(NOTATIONS))
def test_the_sum_of_bumps_is_named_for_what_the_book_does_with_its_constant(notation):
    scene = Cursor(page("rbf", 1).train()).presenter(View(notation=notation.key), None).panels()["bumps"].draw()
    name = "sum − threshold" if notation.thresholds else "sum + bias"
    assert name in [item.text for item in scene.items if isinstance(item, Label)]


@pytest.mark.parametrize(("row", "name"), [(0, "y: 1"), (7, "y: -1")])
def test_the_machines_output_is_named_for_the_class_that_it_gives(row, name):
    presenter = Cursor(page("svm", 1).train()).presenter(View(picks=(Pick(POINT, (row,)),)), None)
    assert [each.replace("−", "-") for each in presenter.network().groups[-1].names] == [name]


def test_a_ring_keeps_its_size_while_its_multiplier_stays_at_c():
    run, largest = page("svm", 2), set()
    for step in (2, 6, 10):
        run.advance(step)
        marks = drawn(run, "surface").marks
        largest.add(next(mark for mark in marks if isinstance(mark, Points) and mark.style == "ring").sizes.max())
    assert len(largest) == 1


def test_the_staircase_has_every_weight_once_and_squares_the_frozen_ones():
    run = page("cascade-correlation", 1).train()
    weights = [item for item in drawn(run, "staircase").items if isinstance(item, Disc) and item.quantity]
    found = run.parameters
    frozen = [found["input_weights"], found["cascade_weights"][np.triu_indices(3, 1)], found["hidden_bias"]]
    free = [found["direct_weights"], found["output_weights"], found["output_bias"]]
    for square, expected in ((True, frozen), (False, free)):
        shown = [abs(item.values.item()) for item in weights if item.square == square]
        assert sorted(shown) == sorted(np.abs(np.concatenate(expected, axis=None)))


@pytest.mark.parametrize(
    ("model", "key", "settings"),
    [
        ("cascade-correlation", "staircase", {"stage_epochs": 1, "candidates": 11, "most_units": 16}),
        ("rbf", "bumps", {"units": 12}),
        ("svm", "votes", {}),
    ],
)
@pytest.mark.parametrize("data", ["two-spirals", "iris"])
def test_pictures_stay_inside_the_scene_and_apart(model, key, settings, data):
    run = Run(Experiment(model, {"name": data}, settings))
    for _ in range(34):
        run.advance(run.step + 1, rules=False)
        scene = drawn(run, key)
        assert isinstance(scene, Scene)
        rects = [item.rect for item in scene.items if isinstance(item, Inset)] + [i.rect for i in pictures(scene)]
        assert all(min(x, y) >= 0 and x + w <= SIZE[0] and y + h <= SIZE[1] for x, y, w, h in rects)
        for a, b in combinations(rects, 2):
            assert (np.abs(np.subtract(a.centre, b.centre)) >= np.add(a[2:], b[2:]) / 2).any()


def test_a_larger_c_never_widens_the_street():
    runs = (page("svm", 2, C=penalty, tolerance=1e-9).train() for penalty in (0.01, 0.1, 1, 10, 100))
    lengths = [np.linalg.norm(run.model.weights @ run.data.train.inputs) for run in runs]
    assert all(later >= earlier - 1e-6 for earlier, later in pairwise(lengths))


def test_each_pair_raises_the_dual_objective():
    assert (np.diff(page("svm", 6).train().curves["dual"][:, 1]) > 0).all()


def test_installing_a_unit_changes_no_answer():
    run = page("cascade-correlation", 1)
    while not run.model.units:
        before = run.model.predict(run.data.train.inputs)
        run.advance(run.step + 1)
    np.testing.assert_array_equal(run.model.predict(run.data.train.inputs), before)


def test_far_from_its_centres_an_rbf_network_answers_with_its_bias():
    run = page("rbf", 3).train()
    np.testing.assert_allclose(run.model.predict(np.array([[-50.0], [50.0]])), [run.parameters["bias"]] * 2)


def test_no_centre_is_nearer_to_both_ends_of_one_diagonal():
    centres = np.random.default_rng(0).normal(0.5, 2, (1000, 1, 2))
    distances = np.square(centres - [[0, 0], [1, 1], [0, 1], [1, 0]]).sum(-1)
    np.testing.assert_allclose(distances[:, :2].sum(1), distances[:, 2:].sum(1))


def test_an_output_beside_the_bumps_is_the_one_that_their_printed_numbers_give():
    run, checked = page("rbf", 1), 0
    run.advance(30)  # early in the second stage, where an update changes much
    for phase in range(6):
        printed = {}
        for item in drawn(run, "bumps", phase).items:
            if isinstance(item, Label) and item.quantity:
                printed.setdefault(item.quantity.part, []).append(item.quantity.values[item.index])
        if OUTPUT in printed:
            checked += 1
            assert printed[OUTPUT][0] == pytest.approx(np.dot(printed[WEIGHTS], printed[HIDDEN]) - printed[BIAS][0])
    assert checked == 3
