"""What the panels single out on the lesson pages that rely on them."""

import numpy as np
import pytest

from nnviz.core.figures import Axis, Plot, Points
from nnviz.core.presenter import View
from nnviz.course.lessons import course
from nnviz.engine.run import Run
from nnviz.parts.layers.blocks import Drop
from nnviz.session.cursor import Cursor
from nnviz.session.shared_axes import on_shared_axes


def cursor(lesson, page, steps=0):
    run = Run(course()[lesson].pages[page - 1].experiment)
    run.advance(steps, rules=False)
    return Cursor(run, steps)


def test_a_curve_through_targets_of_0_and_1_marks_the_rows_on_the_wrong_side():
    plot = cursor("exercise-1", 3, 399).presenter(View(), None).panels()["fit"].draw()
    (wrong,) = (mark for mark in plot.marks if isinstance(mark, Points) and mark.ink == "alarm")
    np.testing.assert_allclose(wrong.xy, [[4, 1], [5, 1]])
    assert plot.marks[-1].xy[:, 1].max() < plot.y.span[1]


def test_the_update_marks_the_two_slopes_that_should_agree():
    sheet = cursor("exercise-3", 3).presenter(View(), None).panels()["chain"].draw()
    product, difference = (sheet.rows[place] for place in sheet.marked)
    assert difference[0] == "finite difference"
    assert product[1] == difference[1]


def test_dropped_units_are_blank_and_named():
    presenter = cursor("deep-aids", 1).presenter(View(), 2)
    assert isinstance(presenter.phase, Drop)
    hidden, dropped = presenter.network().groups[1], (presenter.phase.r[:, 0] == 0).tolist()
    assert any(dropped)
    assert [name == "dropped" for name in hidden.names] == dropped
    assert [not picture.any() for picture in hidden.pictures] == dropped


def test_the_population_is_ranked_and_every_parent_is_counted():
    (_, above), (_, below) = cursor("beyond-descent", 6).presenter(View(), None).panels()["population"].draw().figures
    errors, (times, expected) = above.marks[0], below.marks
    assert (np.diff(errors.heights[errors.x.argsort()]) >= 0).all()
    assert times.heights.sum() == 2 * 29
    assert expected.xy[:, 1].sum() == pytest.approx(2 * 29)
    assert expected.xy[0, 1] == pytest.approx(2 * 29 * (1 - (29 / 30) ** 2))


def test_the_denoised_panel_shows_the_error_that_the_curve_has():
    presenter = cursor("autoencoder", 4).presenter(View(), 0)
    error = presenter.model.scores(presenter.data)["noisy_loss"]
    assert presenter.panels()["denoised"].draw().items[-1].text.endswith(f"{error:.2f}")


def test_the_trained_dropout_network_is_shown_with_some_units_dropped():
    kept = Cursor(cursor("deep-aids", 1, 26 * 240).run, 0).presenter(View(), 2).phase.r
    assert kept.any() and not kept.all()


@pytest.mark.parametrize(
    ("span", "shown"), [((0.44, 0.51), (0.44, 0.51)), ((0, 0.1), (0, 1.2)), ((0.3, 0.8), (0.3, 1.2))]
)
def test_only_a_close_up_that_would_be_flattened_keeps_its_own_scale(span, shown):
    own, other = (Plot(Axis("x"), Axis("y", ends), ()) for ends in (span, (0.4, 1.2)))
    assert on_shared_axes(own, other).y.span == shown
