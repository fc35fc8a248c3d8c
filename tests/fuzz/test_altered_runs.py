"""A saved run whose state no run could have reached is refused as it opens, and every honest one is not."""

from dataclasses import replace

import numpy as np
import pytest

from nnviz.core.edits import Act
from nnviz.core.errors import UserError
from nnviz.engine import run_file
from nnviz.engine.experiment import Experiment
from nnviz.engine.opening import open_run
from nnviz.engine.run import Run
from nnviz.engine.stepper import Event
from tests.models.cases import every_case

IRIS = {"data.name": "iris"}
ALTERED = [
    ("lvq", {}, "labels", lambda labels: labels + 99),
    ("hopfield-tank", {}, "tags", lambda tags: tags[None]),
    ("hopfield-tank", {}, "tags", lambda tags: tags + 0.5),
    ("hopfield", {}, "rows", lambda rows: rows[:1]),
    ("hopfield", {}, "stored", lambda stored: stored + 99),
    ("art", {}, "count", lambda count: count + 99),
    ("svm", {}, "finished", lambda finished: finished + 99),
    ("boltzmann", {}, "visits", lambda _: np.ones(3, int)),
    ("hebb", {}, "weights", lambda weights: weights > 0),
    ("mlp", {}, "trail_count", lambda count: count + 999),
    ("mlp", {}, "trail_due", lambda _: np.array(-1)),
    ("dbn", IRIS | {"compare": True}, "baseline_weights", lambda weights: weights[:1]),
    ("dbn", IRIS | {"compare": True}, "baseline_row_order", lambda order: order + 999),
]


@pytest.mark.parametrize(("model", "settings", "name", "alter"), ALTERED)
def test_an_impossible_checkpoint_is_refused_though_it_is_not_the_one_shown(model, settings, name, alter, tmp_path):
    run = Run(Experiment(model).with_settings(settings))
    run.advance(2, rules=False)
    first, *later = (record := run.record()).checkpoints
    first = first._replace(state=first.state | {name: np.asarray(alter(first.state[name]))})
    run_file.write(replace(record, checkpoints=(first, *later)), tmp_path / "run.nnviz")
    with pytest.raises(UserError, match="is damaged"):
        open_run(tmp_path / "run.nnviz")


def test_an_edit_that_leaves_an_impossible_state_is_refused(tmp_path):
    run = Run(Experiment("hopfield-tank"))
    run.advance(2, rules=False)
    run_file.write(replace(run.record(), events=(Event(1, Act("add", [[0, 0], [1, 1]])),)), tmp_path / "run.nnviz")
    with pytest.raises(UserError, match="is damaged"):
        open_run(tmp_path / "run.nnviz")


@pytest.mark.slow
@every_case
def test_an_honest_run_opens_whatever_it_has_grown_into(case, tmp_path):
    run = case.run()
    for step in (1, 7, 40, *case.steps):
        run.advance(step, rules=False)
    run.save(tmp_path / "run.nnviz")
    assert open_run(tmp_path / "run.nnviz")[0].step == run.step


@pytest.mark.parametrize("model", ["madaline", "transformer"])
def test_an_input_that_would_overflow_only_in_a_formula_is_refused(model):
    data = {"inputs": [[1, 0], [0, 1e299]]} | ({"targets": [0, 1]} if model == "madaline" else {})
    with pytest.raises(UserError, match="too large to compute with"):
        Run(Experiment(model, data))


def test_lvq_with_every_prototype_in_one_class_can_be_scored():
    data = {"inputs": [[0, 0], [0, 1], [1, 1]], "targets": ["a", "a", "b"]}
    run = Run(Experiment("lvq", data, {"start_rows": [1, 2]}))
    assert run.model.decision_function(run.data.train.inputs).tolist() == [[1, -1]] * 3
