from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw

from nnviz.core.edits import Retune
from nnviz.core.errors import UserError
from nnviz.core.picks import Pick
from nnviz.core.presenter import View
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.models.cnn.convolution import SlidingWindow
from nnviz.models.cnn.layers import receptive_field
from nnviz.models.cnn.lenet import SPARSE_TABLE, codes
from nnviz.session.cursor import Cursor
from nnviz.session.frame import frame_of
from tests import internal
from tests.models.cases import torch_numbers
from tests.models.looking import keyed

SMALL = {"data.name": "digits", "precision": "double", "batch_size": 3}
LENET_LIKE = "conv 6 3x3 pad 1, subsample 2, conv 16 3x3 sparse, dense 6, rbf"
CASES = {
    "dropout": {
        "data.name": "digits",
        "layers": "conv 1 3x3, max 3, dense 5",
        "dropout": 0.4,
        "batch_size": 3,
        "steps": (1,),
    },
    "forward": {
        "data.inputs": [[(3 * row + 5 * column) % 7 - 2 for column in range(5)] for row in range(8)],
        "channels": 2,
        "layers": "conv 2 3x3 pad 1, max 2 stride 1, conv 1 2x2 stride 2, dense 2",
        "steps": (0,),
    },
    "pooling-alone": {"data.inputs": [[1, 2, 0, 4], [5, 3, 7, 1]], "layers": "max 2", "steps": (0,)},
    "overlapping": {
        "data.inputs": [
            [[(k + 3 * row + column**2) % 7 / 7 for column in range(5)] for row in range(5)] for k in (0, 3)
        ],
        "data.targets": [0, 1],
        "layers": "conv 1 2x2, max 2 stride 1, mean 2 stride 1",
        "activation": "tanh",
        "steps": (1,),
    },
    "default": {"data.name": "digits", "steps": (1,)},
    "lenet-like": SMALL | {"layers": LENET_LIKE, "shift": 1, "optimiser": "sgd", "steps": (2,)},
    "odd-sizes": SMALL
    | {"layers": "conv 2 2x2, max 2, conv 3 2x2 pad 1 stride 2, mean 2", "batch_size": 1, "steps": (1,)},
}
STACKS = [
    "conv 3 3x3, max 2, dense 5",
    "conv 2 2x2, max 3, conv 3 2x2 pad 1",
    "conv 2 3x3 pad 2 stride 2, conv 3 2x2 stride 3",
    "max 2, conv 2 1x1, mean 2, dense 4, conv 3 3x3 same",
    "conv 2 2x2, subsample 2, rbf",
    LENET_LIKE,
    [],
]


def run_of(layers, **settings):
    return Run(Experiment("cnn").with_settings(SMALL | {"layers": layers} | settings))


def oblong_run(layers, **settings):
    """Random images that are not square, and weights with no pattern."""
    rng = np.random.default_rng(0)
    images, labels = rng.random((6, 8, 9)), list("abcabc")
    settings |= {"precision": "double", "batch_size": "all", "learning_rate": 0, "shift": 0}
    run = internal.train("cnn", (images, labels), layers=layers, epochs=0, **settings)
    run.model.weights += rng.normal(0, 0.1, run.model.weights.shape)
    return run


def look(run, phase=None, **view):
    return Cursor(run).presenter(View(**view), phase)


@pytest.mark.parametrize("layers", STACKS, ids=str)
@pytest.mark.parametrize("activation", ["relu", "scaled-tanh"])
def test_gradients_match_finite_differences(layers, activation):
    model = oblong_run(layers, activation=activation).model
    list(model.step(0))
    rng, rows = np.random.default_rng(1), model.data.train
    for name, values in model.parameters.items():
        for place in rng.permutation(values.size)[:6]:
            index, errors = np.unravel_index(place, values.shape), []
            for nudge in (1e-6, -2e-6):
                values[index] += nudge
                errors.append(model.score(rows)["loss"] * len(rows))
            values[index] += 1e-6
            found = -model.views(model.descent)[name][index]
            assert found == pytest.approx((errors[0] - errors[1]) / 2e-6, rel=1e-4, abs=1e-6), (name, index)


def test_outputs_and_gradients_match_torch_where_pooling_has_ties():
    theirs = torch_numbers("cnn")
    images, labels = np.array(theirs["images"]), ["abc"[label] for label in theirs["labels"]]
    settings = {"precision": "double", "batch_size": "all", "learning_rate": 0, "shift": 0, "scale": "none"}
    given = {"layers": theirs["layers"], "parameters": theirs["parameters"], "epochs": 0}
    model = internal.train("cnn", (images, labels), **given, **settings).model
    list(model.step(0))
    np.testing.assert_allclose(model.predict(images.reshape(3, -1)), theirs["outputs"], rtol=0, atol=1e-12)
    for name, direction in model.views(model.descent).items():
        assert np.any(direction)
        np.testing.assert_allclose(-direction, theirs["gradients"][name], rtol=0, atol=1e-12)


def test_a_feature_map_is_scipys_cross_correlation():
    signal = pytest.importorskip("scipy.signal")
    model = oblong_run("conv 2 3x3").model
    sample, convolved, *_ = model.step(0)
    kernel, bias = model.parameters["weights_1"][1, 0], model.parameters["bias_1"][1]
    expected = signal.correlate2d(sample.images.reshape(8, 9, -1)[..., 2], kernel, "valid") + bias
    np.testing.assert_allclose(convolved.net.reshape(2, 6, 7, -1)[1, ..., 2], expected, atol=1e-12)


@pytest.mark.parametrize("seed", range(30))
def test_each_share_is_added_to_the_cell_that_its_patch_read(seed):
    rng = np.random.default_rng(seed)
    source = tuple(rng.integers(1, 6, 3).tolist())
    size = tuple(rng.integers(1, np.add(source[1:], 1)).tolist())
    window = SlidingWindow(source, size, stride=int(rng.integers(1, 4)), padding=int(rng.integers(3)))
    cells = np.arange(1.0, 2 * np.prod(source) + 1).reshape(source[0], -1)  # the padding reads as 0
    read = window.patches(cells)
    shares = rng.normal(size=read.shape)
    expected = np.bincount(read.astype(int).ravel(), shares.ravel(), cells.size + 1)[1:]
    np.testing.assert_allclose(window.add_up(shares).ravel(), expected, atol=1e-12)


@pytest.fixture(scope="module")
def lenet():
    return Run(Experiment("cnn", settings={"layers": "lenet-5"}))


def test_lenet_5_has_the_papers_shapes_and_counts(lenet):
    layers = lenet.model.layers
    shapes = [(6, 28, 28), (6, 14, 14), (16, 10, 10), (16, 5, 5), (120, 1, 1), (84, 1, 1), (10, 1, 1)]
    assert [layer.shape for layer in layers] == shapes
    assert [layer.trainable for layer in layers] == [156, 12, 1516, 32, 48120, 10164, 0]
    assert sum(layer.connections for layer in layers) == 340_908
    assert SPARSE_TABLE.sum(1).tolist() == [3] * 6 + [4] * 9 + [6]
    assert len(np.unique(SPARSE_TABLE, axis=0)) == 16
    assert look(lenet).panels()["counts"].draw().rows[-1][2] == "60,000"


def test_the_modern_lenet_has_61706_parameters():
    layers = "conv 6 5x5 same, max 2, conv 16 5x5, max 2, dense 120, dense 84"
    run = Run(Experiment("cnn", settings={"layers": layers}))
    assert sum(values.size for values in run.parameters.values()) == 61_706


def test_weights_missing_from_the_sparse_table_stay_zero():
    run = run_of(LENET_LIKE)
    run.advance(20)
    assert (run.parameters["weights_3"].any((2, 3)) == SPARSE_TABLE).all()


@pytest.mark.parametrize("classes", ["0123456789", "abcdef"])
def test_every_class_has_a_code_of_its_own(classes):
    rows = codes(tuple(classes), 84)
    assert set(rows.ravel()) == {-1, 1}
    assert len(np.unique(rows, axis=0)) == len(classes)


@pytest.mark.parametrize("cell", [(0, 0, 0), (1, 1, 2), (1, 2, 1)])
def test_a_receptive_field_is_the_pixels_that_can_change_its_cell(cell):
    model = oblong_run("conv 2 2x2 pad 1, mean 2, conv 2 2x2", activation="tanh").model
    image, moved = model.data.train.inputs[0].reshape(8, 9).copy(), np.zeros((8, 9), bool)

    def value():
        return model.responses(image, {})[2].outputs.reshape(model.layers[2].shape)[cell]

    for pixel in np.ndindex(8, 9):
        before = value()
        image[pixel] += 0.5
        moved[pixel] = value() != before
    _, top, left, bottom, right = receptive_field(model.layers, 3, cell)[0]
    assert moved[top:bottom, left:right].all()
    assert moved.sum() == (bottom - top) * (right - left)


def test_clicking_a_cell_outlines_its_field_and_explains_it():
    run = run_of("conv 2 3x3, max 2")
    run.advance(2)
    frame = frame_of(Cursor(run), View(picks=(Pick("cell_2", (1, 2, 0)),), inspecting=True))
    image, convolved, pooled, _ = (figure.boxes for _, figure in frame.network.figures)
    assert (image, convolved, pooled) == (((0, 4, 0, 4, 4),), ((1, 4, 0, 2, 2),), ((1, 2, 0, 1, 1),))
    assert frame.position.titles[frame.walkthrough.phase] == "Pool 2"


def test_the_sliding_kernel_moves_a_cell_each_tick():
    run = run_of("conv 2 3x3")
    picks = (Pick("cell_1", (0, 0, 4)),)
    for tick, corner in enumerate([(0, 4), (0, 5), (1, 0)]):
        scene = look(run, 1, tick=tick, picks=picks).panels()["sliding"].draw()
        assert keyed(scene, "patch").rect == keyed(scene, "below").rect.cell((8, 8), *corner, 3, 3)


def test_the_shared_weights_products_add_up_to_its_gradient():
    run = run_of("conv 2 3x3, max 2", batch_size=1, optimiser="sgd", learning_rate=1, activation="tanh")
    before = run.parameters["weights_1"]
    run.advance(1)
    products = keyed(look(run, picks=(Pick("kernel_1", (1, 0, 2)),)).panels()["shared"].draw(), "Products").values
    assert products.sum() == pytest.approx((run.parameters["weights_1"] - before)[1, 0, 0, 2])


@pytest.mark.parametrize("layers", STACKS, ids=str)
def test_every_button_gives_a_stack_that_runs_and_every_panel_draws(layers):
    run = run_of(layers)
    run.advance(1)
    stale = (Pick("cell_1", (99, 99, 99)), Pick("kernel_1", (999, 9, 9)), Pick("delta_9", (0, 0, 0)))
    presenter = look(run, picks=stale)
    assert all(panel.draw() for panel in presenter.panels().values())
    for button in presenter.network().buttons:
        edited = Run(run.experiment.with_settings(button.edit.settings))
        edited.advance(1)
        assert edited.model.specs != run.model.specs


def test_an_edge_kernel_set_by_button_is_rewound_and_saved(tmp_path):
    run = run_of("conv 2 3x3")
    run.advance(3)
    run.apply(look(run, picks=(Pick("kernel_1", (1, 0, 0)),)).panels()["kernels"].draw().buttons[0].edit)
    run.apply(Retune({"frozen": ["weights_1[1]"]}))
    run.advance(6)
    run.save(tmp_path / "run.nnviz")
    reopened = internal.load(tmp_path / "run.nnviz")
    np.testing.assert_allclose(reopened.parameters["weights_1"][1, 0] * 3, [[-1, 0, 1]] * 3)
    reopened.seek(2)
    assert reopened.parameters["weights_1"][1, 0, :, 1].all()


def test_the_worst_mistakes_are_wrong_answers():
    run = run_of("small")
    figure = look(run).panels()["mistakes"].draw()
    answers = run.model.classify(figure.images.reshape(len(figure.images), -1))
    assert [caption[-1] for caption in figure.captions] == list(map(str, answers))
    assert all(caption[0] != caption[-1] for caption in figure.captions)


@pytest.mark.parametrize("text", ["Conv 8 5×5，pool 2", ["conv8 5", "max 2x2"], "conv 8 5x5; max 2"])
def test_layers_may_be_spelt_in_several_ways(text):
    assert list(map(str, run_of(text).model.specs)) == ["conv 8 5x5", "max 2"]


@pytest.mark.parametrize(
    ("layers", "complaint"),
    [
        ("conv 8 9x9", "Layer 1, “conv 8 9x9”, does not fit the maps of 8 × 8"),
        ("convolve 8", "such as conv 8 5x5"),
        ("conv 0 3x3", "such as"),
        ("rbf, dense 4", "comes last"),
        ("conv 4 3x3 sparse", "6 maps to 16"),
        ("conv 1024 3x3 pad 30, dense 1024", "Too many parameters"),
    ],
)
def test_a_stack_that_cannot_be_built_is_refused(layers, complaint):
    with pytest.raises(UserError, match=complaint):
        run_of(layers)


def test_a_table_that_is_no_image_is_refused_and_a_square_of_pixels_is_taken():
    with pytest.raises(UserError, match="needs images"):
        internal.train("cnn", "iris")
    digits = run_of("small").data.train
    pair = digits.labels < 2
    run = internal.train("cnn", (digits.raw[pair], digits.labels[pair]), epochs=3)
    assert run.metrics["test_accuracy"] > 0.95
    assert look(run).panels()["draw"].draw().figures[0][1].images.shape == (1, 8, 8)


def test_the_rate_halves_on_schedule_and_rewinding_restores_it():
    run = run_of("conv 2 3x3", optimiser="sgd", learning_rate=0.1, halving=2, batch_size="all")
    for step, rate in ((2, 0.1), (3, 0.05), (5, 0.025), (1, 0.1)):
        run.advance(step, rules=False)
        run.seek(step)
        update = look(run).phase
        np.testing.assert_allclose(update.change, update.descent * rate / len(run.data.train))
    assert run.settings["learning_rate"] == 0.1


def test_early_stopping_reviews_each_epoch():
    run = run_of("conv 2 3x3", early_stopping=True, batch_size="all")
    run.advance(1)
    frame = frame_of(Cursor(run), View(panels=("shared", "pooling")))
    assert frame.position.titles[-1] == "Validate"
    assert frame.walkthrough.lines


def test_too_large_a_rate_stops_at_a_finite_state():
    run = run_of("conv 4 3x3, dense 8, rbf", optimiser="sgd", learning_rate=1000, weight_decay=0.1).train(1)
    assert run.stopped == "diverged"
    assert all(np.isfinite(values).all() for values in run.parameters.values())


def _arc(x, y, across, down, start, end):
    angles = np.radians(np.linspace(start, end, 20))
    return list(zip(x + across * np.cos(angles), y + down * np.sin(angles), strict=True))


STROKES = {
    "0": [_arc(0.5, 0.5, 0.33, 0.5, 0, 360)],
    "1": [[(0.55, 0), (0.45, 1)]],
    "2": [[*_arc(0.5, 0.25, 0.3, 0.25, 190, 400), (0.15, 1), (0.9, 1)]],
    "3": [_arc(0.45, 0.24, 0.3, 0.24, 210, 450), _arc(0.45, 0.74, 0.35, 0.26, 270, 510)],
    "4": [[(0.25, 0), (0.1, 0.6), (0.9, 0.6)], [(0.72, 0), (0.68, 1)]],
    "5": [[(0.85, 0), (0.28, 0), *_arc(0.45, 0.7, 0.35, 0.3, 230, 510)]],
    "6": [[(0.7, 0), (0.35, 0.3), *_arc(0.5, 0.73, 0.3, 0.27, 190, -170)]],
    "7": [[(0.1, 0), (0.85, 0), (0.4, 1)]],
    "8": [_arc(0.52, 0.23, 0.26, 0.23, 0, 360), _arc(0.48, 0.73, 0.3, 0.27, 0, 360)],
    "9": [[*_arc(0.48, 0.25, 0.28, 0.25, 0, 360), (0.62, 1)]],
}
# Size, left, top and the pen's width, in pixels of the pad.
HANDS = {
    "large": (24, 2, 2, 2.3),
    "thick": (21, 3, 3, 4.5),
    "off-centre": (16, 12, 1.5, 2.3),
    "small and thick": (13, 3, 3, 3.5),
    "small": (11, 2, 15, 2.3),
}


def drawn(digit, size, left, top, pen):
    sheet = Image.new("L", (280, 280))
    for stroke in STROKES[digit]:
        points = [(10 * (left + size * x), 10 * (top + size * y)) for x, y in stroke]
        ImageDraw.Draw(sheet).line(points, 255, round(10 * pen), joint="curve")
    return np.asarray(sheet.reduce(10)) / 255


@pytest.fixture(scope="module")
def trained():
    return internal.train("cnn")


@pytest.mark.slow
def test_the_defaults_reach_97_percent_on_held_out_mnist(trained):
    assert trained.metrics["test_accuracy"] >= 0.97


@pytest.mark.slow
@pytest.mark.parametrize("hand", HANDS)
def test_drawn_digits_are_recognised(trained, hand):
    presenter = look(trained)
    titles = [
        replace(presenter, view=View(options={"drawing": drawn(digit, *HANDS[hand])}))
        .panels()["draw"]
        .draw()
        .figures[1][0]
        for digit in STROKES
    ]
    assert titles == [f"Answer: {digit}" for digit in STROKES]


@pytest.mark.slow
def test_photographed_digits_are_recognised(trained, tmp_path):
    for digit in STROKES:
        grey = (220 - 170 * drawn(digit, *HANDS["off-centre"])).astype(np.uint8)
        Image.fromarray(grey).resize((300, 300), Image.Resampling.BICUBIC).save(tmp_path / f"{digit}.jpg")
    assert trained.prediction(tmp_path).main().tolist() == list(range(10))


def test_scores_follow_the_weights_and_not_a_changed_answer():
    run = oblong_run("conv 2 3x3")
    model, rows = run.model, run.data.train
    before = model.score(rows)
    model.predict(rows.inputs)[...] = 0
    assert model.score(rows) == before
    model.weights *= 2
    assert model.score(rows) != before
    np.testing.assert_array_equal(model.predict(rows.inputs), model.predict(rows.inputs.copy()))
    assert model.predict(rows.inputs[:0]).shape == (0, 3)


def test_the_enlarged_pooling_window_sends_its_error_to_its_largest_cell():
    run = run_of("conv 4 3x3, max 2")
    run.advance(3)
    items = look(run).panels()["pooling"].draw().items
    before, pooled, arriving, sent = (item.values for item in items if item.focus and item.quantity)
    assert pooled.item() == before.max() > 0
    assert np.flatnonzero(sent).tolist() == [before.argmax()]
    assert sent.sum() == pytest.approx(arriving.item())


def test_sparse_kernels_stand_in_a_column_for_each_map_and_a_row_for_each_map_below():
    run = run_of(LENET_LIKE)
    run.advance(1)
    items = look(run, options={"kernels": 3}).panels()["kernels"].draw().items
    boxes = sorted((item for item in items if hasattr(item, "rect")), key=lambda item: item.rect[:2])
    assert [box.quantity is not None for box in boxes] == run.model.layers[2].reads.ravel().tolist()


def test_the_pad_offers_one_example_after_another():
    run = run_of("conv 2 3x3")
    run.advance(1)
    first = look(run).panels()["draw"].draw().buttons[0].edit.value
    pad = look(run, options={"drawing": first}).panels()["draw"].draw()
    assert first.any()
    assert np.array_equal(pad.figures[0][1].images[0], first)
    assert not np.array_equal(pad.buttons[0].edit.value, first)
