"""What is written on a figure can be read, and is true."""

from itertools import combinations

import numpy as np
import pytest

from nnviz.core.edits import Act
from nnviz.core.figures import Button, Group, Links, Matrix, Network, Quantity, Scale
from nnviz.core.markup import Symbol
from nnviz.ui.export.pictures import image_of
from nnviz.ui.kit.eliding import shortened
from nnviz.ui.views import cells
from nnviz.ui.views.canvas import captions
from nnviz.ui.views.canvas.captions import written
from nnviz.ui.views.canvas.view import NetworkView
from nnviz.ui.views.legend import Key

pytestmark = pytest.mark.usefixtures("qapp")


def quantity(*shape):
    return Quantity(lambda *at: Symbol("w"), np.random.default_rng(0).normal(size=shape))


def painted(groups, links=()):
    view = NetworkView()
    view.resize(660, 320)
    view.display(Network(tuple(groups), tuple(links)), 4)
    image_of(view)
    return view


@pytest.mark.parametrize("size", [3, 12, 64])
def test_no_label_lies_on_another_or_on_the_weight_picture(size):
    groups = [
        Group(part, part, size, column=k, value=quantity(size), notes=(quantity(size),), focus=size // 2)
        for k, part in enumerate("abc")
    ]
    links = [Links(*pair, quantity(size, size), flow="forward") for pair in ("ab", "bc", "ac", "bb")]
    view = painted(groups, links[: 2 if size > 12 else 4])
    boxes = [area.adjusted(1, 1, -1, -1) for area, *_ in view._painting.labels if area.height() < 20]
    boxes += [edges.matrix for edges in view.edges if edges.matrix]
    assert len(boxes) >= 6
    assert not any(one.intersects(other) for one, other in combinations(boxes, 2))


def test_the_weight_in_focus_is_drawn_once():
    weights = quantity(60, 60)
    focus = int(np.abs(weights.values[:, 5]).argmax()), 5
    groups = Group("a", "a", 60, column=0), Group("b", "b", 60, column=1, focus=5)
    view = painted(groups, [Links("a", "b", weights, focus=focus)])
    assert view.edges[0].ends.tolist().count(list(focus)) == 1


def test_groups_with_different_scales_have_a_key_each():
    scales = {"State": Scale(-1, 0, 1), "Field": Scale(-50, 0, 50)}
    groups = [
        Group(name, name, 4, column=k, value=quantity(4), scale=scale) for k, (name, scale) in enumerate(scales.items())
    ]
    assert {key.name: key.scale for key in painted(groups)._keys()} == scales


@pytest.mark.parametrize("width", range(330, 520, 20))
def test_a_matrixs_numbers_all_have_as_many_decimals(width, monkeypatch):
    texts, view = [], cells.MatrixView()
    monkeypatch.setattr(cells, "write", lambda painter, box, text, *args, **kwargs: texts.append(text))
    values = np.random.default_rng(0).uniform(0.08, 0.12, (10, 10))
    view.resize(width, 300)
    view.display(Matrix(Quantity(lambda *at: Symbol("V", *at), values), Scale.upward(1), "", ""), 4)
    image_of(view)
    numbers = [text for text in texts if "." in text]
    assert len(numbers) >= 100 and len(set(map(len, numbers))) == 1


def test_shortened_text_has_all_of_a_number_or_none_of_it():
    texts = {shortened("row −12.345 won", 11, False, room)[0] for room in range(10, 120)}
    assert "row …" in texts
    assert all("−12.345" in text for text in texts if "−" in text)


@pytest.mark.parametrize("width", [40, 80, 130])
def test_a_colour_scale_fits_a_narrow_column(width):
    assert Key("", scale=Scale(-0.000123, 0, 0.000123)).within(width).width <= width


@pytest.mark.parametrize(("value", "text"), [(1.5, "1.5"), (1.50001, "1.5000"), (100.0, "100"), (0.1 + 0.2, "0.3")])
def test_only_a_rounded_label_ends_in_noughts(value, text):
    assert written(value, 4) == text


def test_a_name_is_left_out_where_the_symbol_under_it_says_the_same(monkeypatch):
    names = []
    monkeypatch.setattr(captions, "write", lambda painter, area, text, *_, **__: names.append(text))
    inputs = Quantity(lambda unit: Symbol("x", unit + 1), np.ones(3))
    painted([Group("a", "a", 3, column=0, value=inputs, names=["x₁", "sugar", "x₁²"]), Group("b", "b", 1, column=1)])
    assert set(names) == {"sugar", "x₁²"}


@pytest.mark.parametrize("hidden", [2, 3, 4])
def test_no_link_runs_through_the_notes_under_a_small_hidden_layer(hidden):
    notes = quantity(hidden), quantity(hidden)
    groups = [
        Group("a", "a", 2, column=0, value=quantity(2)),
        Group("b", "b", hidden, column=1, notes=notes),
        Group("c", "c", 1, column=2, value=quantity(1)),
    ]
    view = painted(groups, [Links("a", "b", quantity(2, hidden)), Links("b", "c", quantity(hidden, 1))])
    areas = [area for area, shown, _ in view._painting.labels if any(shown is note for note in notes)]
    points = np.concatenate([edges.at(np.linspace(0, 1, 100)).reshape(-1, 2) for edges in view.edges])
    assert len(areas) == 2 * hidden
    assert not any(area.contains(x, y) for area in areas for x, y in points.tolist())


def test_the_buttons_of_a_deep_network_lie_apart():
    more = Button("+", Act("grow"))
    groups = [Group(str(k), "ab", 6, detail="6", column=k, value=quantity(6), fewer=more, more=more) for k in range(7)]
    areas = [area for area, _ in painted(groups)._painting.buttons]
    assert not any(one.intersects(other) for one, other in combinations(areas, 2))
