"""The experiments that the contract runs on.

Every network is run with its defaults. Its own test module, `test_<name>.py`, may list more in `CASES`,
one for each variant of its rule: {"label": {"setting": value, "data.name": "iris"}}. A case's "steps" says
at which steps its phases are examined, where the first few would miss a stage. Its "parameters" are set by hand.
"""

import json
from importlib import import_module
from pathlib import Path

import pytest

from nnviz.engine.experiment import Experiment, model_names
from nnviz.engine.run import Run


def torch_numbers(subject):
    """Return the inputs and results that tools/torch_numbers.py stored."""
    return json.loads(Path(__file__).with_name("torch_numbers.json").read_text("utf-8"))[subject]


def cases_of(model):
    own = getattr(import_module(f"tests.models.test_{model.replace('-', '_')}"), "CASES", {})
    return {label: Case(model, given) for label, given in ({"default": {}} | own).items()}


class Case:
    def __init__(self, model, given):
        self.steps = given.get("steps", (0, 5))
        self.experiment = Experiment(model, parameters=given.get("parameters", {})).with_settings(
            {k: v for k, v in given.items() if k not in ("steps", "parameters")}
        )

    def run(self, steps=0):
        run = Run(self.experiment)
        run.advance(steps, rules=False)
        return run


def all_cases():
    """Return every case by name. Never call this on import: the modules that list the cases import this one."""
    return {f"{model}-{label}": case for model in model_names() for label, case in cases_of(model).items()}


def every_case(test):
    cases = all_cases()
    return pytest.mark.parametrize("case", list(cases.values()), ids=list(cases))(test)
