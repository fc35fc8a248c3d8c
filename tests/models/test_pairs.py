"""Every network on every bundled data set."""

import re
from math import isfinite

import numpy as np
import pytest

from nnviz.core.errors import UserError
from nnviz.data import builtin
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.models.catalogue import CATALOGUE
from tests import internal
from tests.models.looking import frame


def kinds_of(table, role):
    return [table.columns[place].kind for place in table.having(role)]


def classes(table):
    return len(table.columns[table.having("target")[0]].categories)


# Each reason for a refusal, and what must then be true of the table.
REASONS = {
    "has no target column": lambda table: not table.having("target"),
    "learns classes, but the target .* holds numbers": lambda table: kinds_of(table, "target") == ["number"],
    "cannot take several": lambda table: len(table.having("target")) > 1,
    "tells two classes apart": lambda table: classes(table) > 2,
    "is running text, and this network learns from a table": lambda table: table.is_text,
    "learns from running text": lambda table: not table.is_text,
    "reads a text by characters": lambda table: not table.is_lines,
    "was read by characters": lambda table: table.is_lines,
    "needs images": lambda table: not table.image,
    "Cities need two columns of numbers": lambda table: kinds_of(table, "input").count("number") != 2,
    "Too many cities": lambda table: len(table) > 30,
    "Too many units in a Boltzmann machine": lambda table: len(table.having("input")) > 90,
    "A series needs at least three values": lambda table: len(table) < 3,
}


@pytest.mark.slow
@pytest.mark.parametrize("model", CATALOGUE)
def test_each_bundled_set_is_learnt_drawn_and_saved_or_refused_for_a_true_reason(model, tmp_path):
    for name in builtin.BUILTIN:
        experiment = Experiment(model, {"name": name})
        try:
            run = Run(experiment)
        except UserError as error:
            holds = [holds for reason, holds in REASONS.items() if re.search(reason, str(error))]
            assert holds and holds[0](builtin.load(name, {})), (name, str(error))
            assert name not in experiment.kind.datasets
            continue
        run.advance(3, rules=False)
        shown = frame(run)
        assert (run.step, shown.panels.keys()) == (3, shown.offered.keys()), name
        assert run.metrics.keys() >= run.measured.keys() and all(map(isfinite, run.metrics.values())), name
        run.save(tmp_path / "run.nnviz")
        np.testing.assert_equal(internal.load(tmp_path / "run.nnviz").parameters, run.parameters)
