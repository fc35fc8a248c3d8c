"""The scenes of the Elman network, word2vec and the CNN show the rule's numbers, and stay within their bounds."""

import numpy as np
import pytest
from scipy.signal import correlate2d

from nnviz.core.picks import Pick
from nnviz.core.presenter import View
from nnviz.core.scene import Arrow, Disc, Gauge, Grid, Label, Scene
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor
from tests.course.runs import fresh, trained
from tests.models.looking import keyed, look

CASES = [
    ("elman", "temporal-xor", {"rule": "elman", "hidden": 1}),
    ("elman", "syllables", {"window": 14, "hidden": 200}),
    ("elman", "sunspots", {"window": 2, "activation": "relu"}),
    ("elman", "recall", {"rule": "elman"}),
    ("elman", "digits", {}),
    ("word2vec", "sentences", {"negatives": 0, "dimensions": 1}),
    ("word2vec", "kingdom", {"negatives": 20, "method": "cbow"}),
    ("word2vec", "alice", {"window": 20, "batch_size": 4, "method": "cbow"}),
    ("word2vec", "alice", {"window": 20, "batch_size": 4}),
    ("cnn", "digits", {"layers": "lenet-5", "batch_size": 2}),
    ("cnn", "digits", {"layers": ["dense 5"], "batch_size": 2}),
    ("cnn", "digits", {"layers": ["conv 2 3 pad 4 stride 2", "mean 2", *["conv 2 1"] * 9], "batch_size": 2}),
]


def start(model, data, **settings):
    return Run(Experiment(model, data={"name": data}, settings=settings))


def drawn(run, key, phase, **view):
    return look(run, phase, **view).panels()[key].draw()


@pytest.mark.parametrize(("model", "data", "settings"), CASES, ids=str)
def test_every_item_lies_in_the_scene_and_can_name_its_value(model, data, settings):
    run = start(model, data, **settings)
    run.advance(3)
    for phase in range(len(Cursor(run, 0).outline())):
        for canvas in ("folded", "unrolled") if model == "elman" else ("",):
            scene = Cursor(run, 0).presenter(View(options={"canvas": canvas}), phase).panels()[run.kind.stage].draw()
            assert isinstance(scene, Scene)
            for item in scene.items:
                if rect := getattr(item, "rect", None):
                    assert min(rect.x, rect.y) >= 0 and min(rect.width, rect.height) > 0
                    assert rect.x + rect.width <= scene.size[0] and rect.y + rect.height <= scene.size[1]
                if item.quantity:
                    assert str(item.quantity.symbol(*item.place(item.values.size - 1)))


def test_the_context_flies_from_the_hidden_layer_with_its_last_values():
    run = fresh("elman-1")
    run.advance(4)
    last = keyed(drawn(run, "time", 2), "hidden").values
    run = fresh("elman-1")
    run.advance(5)
    scene = drawn(run, "time", 1)
    assert keyed(scene, "context").origin == keyed(scene, "hidden").rect
    np.testing.assert_array_equal(keyed(scene, "context").values, last)


def test_the_tape_is_the_series_and_no_guess_comes_before_its_output():
    run = fresh("elman-1")
    run.advance(4)
    before, after = (drawn(run, "time", phase) for phase in (2, 3))
    bits = [int(item.values) for item in after.items if isinstance(item, Disc)]
    assert bits == run.data.train.inputs[:12, 0].tolist() and bits[2] == bits[0] ^ bits[1]
    guesses = [
        [it for it in scene.items if isinstance(it, Label) and it.point[1] == 56 and it.quantity]
        for scene in (before, after)
    ]
    assert list(map(len, guesses)) == [4, 5]
    assert guesses[1][-1].values == keyed(after, "output").values[0]


def test_the_error_bars_over_the_time_steps_agree_with_their_plot():
    run = fresh("elman-4")
    bars = [float(item.values) for item in drawn(run, "time", None).items if isinstance(item, Gauge)]
    np.testing.assert_allclose(bars, drawn(run, "fading", None).marks[0].heights)
    assert bars[0] < 0.001 and bars[-1] == 1


def test_the_lit_row_is_the_centre_words_vector_and_the_errors_point_to_their_targets():
    run = fresh("word2vec-1")
    scene = drawn(run, "example", 4)
    first = run.model.corpus.text[0]
    np.testing.assert_array_equal(keyed(scene, "h").values, run.parameters["input_vectors"][first])
    arrows = [item for item in scene.items if isinstance(item, Arrow) and item.quantity]
    assert [arrow.points[1][0] > arrow.points[0][0] for arrow in arrows] == [True] + [False] * 5


@pytest.mark.parametrize(("page", "question"), [("word2vec-1", "a neighbour?"), ("word2vec-5", "the centre word?")])
def test_each_method_asks_its_own_question_of_the_words(page, question):
    assert question in [item.text for item in drawn(fresh(page), "example", 3).items if isinstance(item, Label)]


def test_the_true_words_arrow_points_to_h_and_the_negatives_away():
    scene = drawn(fresh("word2vec-1"), "example", 5)
    arrows = [keyed(scene, ("link", unit, True)) for unit in range(6)]
    assert [arrow.points[1][0] < arrow.points[0][0] for arrow in arrows] == [True] + [False] * 5


def test_the_named_target_of_a_recall_is_its_first_letter():
    run = fresh("elman-2")
    for member in range(4):
        scene = drawn(run, "time", 0, picks=(Pick("member", (member,)),))
        first = next(item.text for item in scene.items if isinstance(item, Disc))
        assert f"target: {first}" in [item.text for item in scene.items if isinstance(item, Label)]


def test_the_close_ups_patch_is_of_the_map_in_front():
    run = start("cnn", "digits", layers=["conv 3 3x3", "conv 2 3x3"], batch_size=1)
    for front in range(3):
        scene = drawn(run, "layers", 2, picks=(Pick("cell_2", (0, 1, 1)), Pick("cell_1", (front, 1, 1))))
        texts = [item.text for item in scene.items if isinstance(item, Label)]
        assert f"map {front + 1}/3" in texts and f"patch of map {front + 1}" in texts


def test_a_lesson_can_spell_out_the_words_of_a_menu():
    menus = drawn(fresh("word2vec-2"), "analogy", 0, options={"a": "paris", "b": "no such word"}).choosers
    assert [menu.options[menu.current] for menu in menus] == ["paris", "man", "woman"]


def test_king_and_queen_share_neighbours_but_no_sentence():
    run = fresh("word2vec-1")
    words, sentences = np.array(run.data.words)[run.data.train.inputs[:, 0]], run.data.train.inputs[:, 1]
    king, queen = (sentences[words == word] for word in ("king", "queen"))
    assert not set(king) & set(queen)
    assert all({"rules", "land"} <= set(words[np.isin(sentences, own)]) for own in (king, queen))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("page", ["word2vec-1", "word2vec-5"])
def test_the_topics_are_named_on_the_map_only_once_their_words_have_gathered(page, seed):
    runs = fresh(page, seed=seed), trained(page, seed=seed)
    names = [[mark.text for mark in drawn(run, "map", 0).marks[2:]] for run in runs]
    assert names == [[], ["people", "animals", "places"]]


def test_the_sliding_kernels_map_is_its_correlation_with_the_image():
    run = start("cnn", "digits", layers=["conv 2 3x3"], batch_size=1)
    scene = drawn(run, "sliding", 1, picks=(Pick("cell_1", (1, 2, 3)),), options={"motion": "rest"})
    image, kernel, made, patch, _, products, cell = (item.values for item in scene.items if isinstance(item, Grid))
    np.testing.assert_allclose(made, np.maximum(correlate2d(image, kernel, "valid") + 0.01, 0), atol=1e-5)
    np.testing.assert_array_equal(patch, image[2:5, 3:6])
    np.testing.assert_allclose(products, patch * kernel)
    assert cell == made[2, 3]


def test_pooled_maps_are_drawn_smaller_and_the_bars_add_up_to_one():
    scene = drawn(start("cnn", "digits", layers=["conv 2 3x3", "max 2"], batch_size=1), "layers", 3)
    image, convolved, pooled = [item.rect.width for item in scene.items if isinstance(item, Grid)][:3]
    assert image > convolved > pooled
    assert sum(item.values for item in scene.items if isinstance(item, Gauge)) == pytest.approx(1)
