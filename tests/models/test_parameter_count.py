"""The picture that counts a small network's weights and thresholds."""

from nnviz.core.picks import UNIT, Pick
from nnviz.core.scene import Arrow, Label
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from tests.models.looking import look


def iris(**settings):
    return Run(Experiment("mlp", {"name": "iris"}, settings))


def test_the_count_is_the_networks_size_and_a_clicked_unit_lights_its_links():
    run = iris(hidden=[6])
    items = look(run, picks=(Pick(UNIT.of(1), (5,)),)).panels()["count"].draw().items
    texts = {item.text for item in items if isinstance(item, Label)}
    assert {f"24 + 18 + 6 + 3 = {run.model.weights.size}", "This unit: 4 + 3 + 1 = 8"} <= texts
    inks = [item.ink for item in items if isinstance(item, Arrow)]
    assert (len(inks), inks.count("error")) == (42, 7)


def test_a_network_that_is_large_or_has_other_parameters_is_not_counted():
    assert "count" not in look(iris(hidden=[9])).panels()
    assert "count" not in look(iris(hidden=[4], batch_norm=True)).panels()
