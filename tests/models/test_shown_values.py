import pytest

from nnviz.core.markup import plain
from nnviz.core.picks import Pick
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from tests.models.looking import look


@pytest.mark.parametrize(("data", "centred"), [("digits", False), ("iris", True)])
def test_a_centre_is_spoken_of_only_where_the_formula_has_one(data, centred):
    explanation = look(Run(Experiment("mlp").with_settings({"data.name": data}))).explain()
    symbols = plain(explanation.formulas[0].line(4).symbols)
    assert "spread" in symbols
    assert ("centre" in symbols) == ("centre" in explanation.sentence) == centred


@pytest.mark.parametrize(("weight", "shown"), [(1.4e-15, 0), (3e-11, 3e-11)])
def test_a_boltzmann_weight_that_is_only_rounding_is_shown_as_zero(weight, shown):
    given = {"data.name": "even-parity", "hidden": 0, "statistics": "exact", "learning_rate": 1}
    presenter = look(Run(Experiment("boltzmann").with_settings(given)), None, picks=(Pick("weights", (0, 2)),))
    presenter.model.parameters["weights"][[0, 2], [2, 0]] = weight
    assert presenter.explain().formulas[-1].value == shown
    assert presenter.network().links[0].weights.values[0, 2] == shown


@pytest.mark.parametrize(("change", "shown"), [(-6.9e-18, 0), (3e-13, 3e-13)])
def test_an_rbm_change_that_is_only_rounding_is_shown_as_zero(change, shown):
    given = {"data.name": "bars-and-stripes", "learning_rate": 0.5, "batch_size": 14}
    presenter = look(Run(Experiment("rbm").with_settings(given)), None, picks=(Pick("weights", (6, 0)),))
    presenter.phase.change[6, 0] = change
    assert presenter.explain().formulas[-2].value == shown
