"""What a user does through a figure may outlast the network that it was done to."""

import pytest

from nnviz.core.edits import Act, Assign, Retune
from nnviz.core.errors import UserError
from nnviz.core.picks import Pick
from nnviz.core.presenter import View
from nnviz.engine.experiment import Experiment
from nnviz.session.workspace import OWN, Workspace
from tests import internal
from tests.models.looking import frame, look


@pytest.mark.parametrize(("hidden", "kept"), [([6], True), ([1], False)])
def test_weights_placed_on_the_error_surface_keep_their_meaning_in_a_new_shape(hidden, kept):
    workspace = Workspace(OWN, Experiment("mlp"), View())
    picks = Pick("weights_2", (3, 0)), Pick("weights_1", (1, 2))
    workspace.edit(look(workspace.run, picks=picks).panels()["landscape"].draw().on_press(7.0, 8.0))
    workspace.edit(Retune({"hidden": hidden}))
    found = {name: values for name, values in workspace.run.parameters.items() if abs(values).max() > 6}
    assert [found[name][at] for name, at in picks if found] == [7, 8] * kept


@pytest.mark.parametrize(
    ("model", "act"),
    [("hopfield", Act("cue", 99)), ("hopfield-tank", Act("move", [99, 0, 0])), ("hopfield-tank", Act("remove", 99))],
)
def test_a_pattern_or_city_that_has_gone_is_refused(model, act):
    with pytest.raises(UserError, match="no longer"):
        internal.train(model, epochs=0).apply(act)


def test_a_radial_unit_too_narrow_to_compute_is_still_explained():
    run = internal.train("rbf", epochs=100)
    run.apply(Assign("log_beta", (0,), 1e9))
    explained = [look(run, phase, picks=(Pick("log_beta", (0,)),)).explain() for phase in range(6)]
    assert [formula.line(4) for each in explained for formula in each.formulas]
    assert frame(run).panels
