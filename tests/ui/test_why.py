"""The Why in the window."""

import pytest

from nnviz.core.why import WHY
from nnviz.ui.views.why import DerivationView


@pytest.mark.parametrize("presenting", [False, True])
def test_w_stages_the_why_and_a_click_reveals_a_line_that_is_in_view(app, presenting):
    app.window.resize(1280, 650)
    if presenting:
        app.press("F5")
    app.press("W")
    view = app.window.network.view.findChild(DerivationView)
    for count in range(2, view.figure.count + 1):
        app.click(view)
        assert len(view.figure.lines) == count
        assert view.top <= view.page.latest and view.page.height <= view.top + view.height()
    assert all(place.x() + scale * box.width <= view.width() for place, box, scale in view.page.boxes)
    assert view.figure.complete and "holds" in view.accessibleDescription()
    app.press("W")
    assert app.frame.staged != WHY


def test_a_click_on_a_weight_beside_the_why_derives_that_weight(app):
    app.press("W")
    view = app.window.network.view.findChild(DerivationView)
    app.session.edit(view.figure.revealing(99))
    app.settle()
    app.click(app.canvas, app.weight("weights_2", (2, 0)))
    assert "Δw_31" in view.accessibleDescription()
