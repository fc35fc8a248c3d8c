"""Axes, keys and the order of marks."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF, QRectF

from nnviz.core.figures import Axis, Bars, Field, Group, Network, Path, Plot, Points, Scale
from nnviz.core.picks import Part
from nnviz.ui.export.pictures import image_of
from nnviz.ui.kit.theme import theme
from nnviz.ui.views.canvas.layout import place_groups
from nnviz.ui.views.plot import PlotView

UNIT = Axis("x", (0, 1))


@pytest.fixture
def shown(qtbot):
    def show(*marks, y=UNIT):
        qtbot.addWidget(view := PlotView())
        view.resize(300, 180)
        view.show()
        view.display(Plot(UNIT, y, marks), 2)
        return view

    return show


def numbering(view):
    return [text for _, text in view._levels]


def test_a_logarithmic_axis_writes_thousands_in_full(shown):
    assert numbering(shown(y=Axis("y", (99, 3000), log=True))) == ["100", "200", "500", "1000", "2000"]


def test_the_foot_of_a_logarithmic_axis_reads_zero_where_a_curve_is_zero(shown):
    views = (shown(Path(np.array([[0, start], [1, 50.0]])), y=Axis("y", (1, 1000), log=True)) for start in (0, 2))
    assert [numbering(view)[:2] for view in views] == [["0", "10"], ["1", "10"]]


def test_an_axis_of_zeros_has_no_negative_numbers(shown):
    assert numbering(shown(Points(np.zeros((1, 2))), y=Axis("y"))) == ["0", "0.5", "1"]


@pytest.mark.parametrize("ends", [(0, 6), (0.36, 0.99), (0.09, 0.158)])
def test_a_fitted_axis_has_three_numbers_and_room_for_whole_dots(shown, ends):
    xy = np.column_stack([[0.5, 0.5], ends])
    view = shown(Points(xy), y=Axis("y"))
    foot, top = view.to_pixels(xy)[:, 1]
    assert len(numbering(view)) >= 3 and min(top - view.area.top(), view.area.bottom() - foot) >= 5


def test_a_crowd_of_hollow_points_does_not_bury_a_solid_one(shown):
    middle = np.full(2, 0.5)
    view = shown(Points(middle[None], ink="accent"), Points(np.tile(middle, (3, 1)), style="hollow"))
    assert image_of(view).pixelColor(QPointF(*view.to_pixels(middle)).toPoint()) == theme().ink("accent")


def test_rings_and_hollow_points_have_different_keys(shown):
    ring, hollow = (image_of(shown(Points(np.empty((0, 2)), name="a", style=style))) for style in ("ring", "hollow"))
    assert ring != hollow


def test_two_labels_on_one_spot_are_both_written(shown):
    first, second = (image_of(shown(Points(np.full((2, 2), 0.5), labels=["a", other]))) for other in "bc")
    assert first != second


def colour_at(view, image, x, y):
    return image.pixelColor(QPointF(*view.to_pixels(np.array([x, y]))).toPoint())


@pytest.mark.parametrize("picture", [image_of, lambda view: view.grab().toImage()], ids=["exported", "on the screen"])
def test_each_of_many_points_has_its_own_colour_at_its_own_place(shown, picture):
    xy = np.array([(x, y) for x in np.linspace(0.1, 0.9, 8) for y in np.linspace(0.1, 0.9, 5)])
    colours = np.column_stack([*np.divmod(np.arange(len(xy)), 8), np.zeros(len(xy))]) / 7
    view = shown(Points(xy, colours=colours))
    image = picture(view)
    found = [colour_at(view, image, *point).getRgbF()[:3] for point in xy]
    np.testing.assert_allclose(found, colours, atol=0.01)


def test_a_fields_first_row_is_at_the_bottom(shown):
    view = shown(Field(np.array([[-1.0], [1.0]]), Scale(-1, 0, 1), "f"))
    low, high = (colour_at(view, image_of(view), 0.5, y) for y in (0.1, 0.9))
    assert low.red() > low.blue() and high.blue() > high.red()


def test_a_bar_reaches_from_zero_to_its_height_on_either_side(shown):
    view = shown(Bars(np.array([0.25, 0.75]), np.array([0.6, -0.6]), width=0.2), y=Axis("y", (-1, 1)))
    image, card = image_of(view), theme().ink("card")
    filled = [[colour_at(view, image, x, y) != card for y in (-0.7, -0.3, 0.3, 0.7)] for x in (0.25, 0.75)]
    assert filled == [[False, False, True, False], [False, True, False, False]]


def test_a_fault_in_a_mark_is_reported_and_does_not_leave_the_paint_event(qtbot, monkeypatch):
    faults = []
    monkeypatch.setattr("sys.excepthook", lambda _, error, __: faults.append(error))
    monkeypatch.setattr("nnviz.ui.views.marks.draw_points", lambda *_: 1 / 0)
    qtbot.addWidget(view := PlotView())
    view.display(Plot(Axis("x"), Axis("y"), (Points(np.eye(2)),)), 2)
    assert not view.grab().isNull()
    assert {type(fault) for fault in faults} == {ZeroDivisionError}


def test_a_network_of_grids_is_laid_out_in_a_narrow_view(qtbot):
    groups = tuple(Group(Part("unit", k), "", 9, column=k, layout="grid", shape=(3, 3)) for k in range(2))
    placed = place_groups(Network(groups, ()), QRectF(0, 0, 150, 200), 2)
    assert all(0 <= placed[group.part].box(unit).center().x() <= 150 for group in groups for unit in range(9))
