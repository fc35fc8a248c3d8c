"""python -m tools.keep_runs: saves a run of each network that has none yet, for later releases to open."""

import json
from pathlib import Path

import numpy as np

from nnviz.engine import run_file
from nnviz.engine.experiment import Experiment, model_names
from nnviz.engine.run import Run

SMALL = {
    "mlp": {"optimiser": "adam"},
    "rbm": {"data.name": "bars-and-stripes"},
    "dbn": {"data.name": "iris"},
    "autoencoder": {"data.name": "iris"},
    "cnn": {"data.name": "digits"},
}

if __name__ == "__main__":
    folder = Path(__file__).parents[1] / "tests" / "engine" / "saved" / f"format-{run_file.FORMAT}"
    folder.mkdir(parents=True, exist_ok=True)
    index = folder / "expected.json"
    expected = json.loads(index.read_text("utf-8")) if index.exists() else {}
    for model in [name for name in model_names() if name not in expected]:
        run = Run(Experiment(model).with_settings(SMALL.get(model, {})))
        run.advance(6, rules=False)
        run.timeline.checkpoints.kept[1:] = []
        run_file.write(run.record(phase=0), folder / f"{model}.nnviz")
        sums = {name: float(np.abs(values).sum()) for name, values in run.parameters.items()}
        expected[model] = {"step": run.step, "metrics": run.metrics, "sums": sums}
    index.write_text(json.dumps(expected, indent=1) + "\n")
