"""The experiments that the contract runs on.

Every network is run with its defaults. Its own test module, `test_<name>.py`, may list more in `CASES`,
one for each variant of its rule: {"label": {"setting": value, "data.name": "iris"}}. A case's "steps" says
at which steps its phases are examined, where the first few would miss a stage.
"""

from importlib import import_module

import pytest

from nnviz.engine.experiment import Experiment, model_names
from nnviz.engine.run import Run


def _cases():
    for model in model_names():
        own = getattr(import_module(f"tests.models.test_{model.replace('-', '_')}"), "CASES", {})
        for label, given in ({"default": {}} | own).items():
            yield pytest.param(Case(model, given), id=f"{model}-{label}")


class Case:
    def __init__(self, model, given):
        self.steps = given.get("steps", (0, 5))
        self.experiment = Experiment(model).with_settings({k: v for k, v in given.items() if k != "steps"})

    def run(self, steps=0):
        run = Run(self.experiment)
        run.advance(steps, rules=False)
        return run


every_case = pytest.mark.parametrize("case", list(_cases()))
