from nnviz.engine.diagnosis import diagnose, fixed
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run


def test_a_lower_rate_cures_divergence():
    run = Run(Experiment("mlp", {"name": "sine"}, {"learning_rate": 10, "epochs": 50})).train()
    found = diagnose(run)
    assert found.fault == "divergence"
    assert diagnose(Run(fixed(run, found.fix)).train()) is None
