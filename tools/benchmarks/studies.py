"""25 seeds of standard and of accumulated BP, against torch with a run axis.

Both sides train for a fifth of the 10,000 epochs that the exercise takes, on one core. nnviz's time is that of the
whole study: reading the data, the curves, and in the second row the run of each arm that is timed alone.
"""

from functools import partial

import numpy as np

from nnviz.engine.experiment import Experiment
from nnviz.studies.running import run_study
from nnviz.studies.study import Study
from tools.benchmarks.workload import Timing, Workload, timed, train_run

SEEDS, EPOCHS, RATE = 25, 2000, 0.1
SETTINGS = {"hidden": [10], "learning_rate": RATE, "epochs": EPOCHS}


def ours(timing_alone):
    melons = Experiment("mlp", {"name": "watermelon-3.0"}, SETTINGS)
    study = Study.of({str(size): melons.with_settings({"batch_size": size}) for size in (1, "all")}, seeds=SEEDS)
    seconds, results = timed(lambda: run_study(study, cores=1))
    seconds -= 0 if timing_alone else sum(arm.seconds_alone for arm in results.arms)
    first, last = np.max([run.curves["train_loss"][[0, -1], 1] for run in results.outcomes], 0)
    return Timing(seconds, EPOCHS, first, last)


def with_torch(epochs=EPOCHS // 10):
    """Its time for an epoch does not change, so fewer will do. The runs share one order of the rows."""
    import torch

    torch.set_num_threads(1)
    torch.manual_seed(0)
    starts = [train_run("mlp", "watermelon-3.0", seed=seed, **SETTINGS | {"epochs": 0}) for seed in range(SEEDS)]
    rows = starts[0].data.train
    inputs, targets = (torch.tensor(part).expand(SEEDS, -1, -1) for part in (rows.inputs, rows.targets))

    def train(size):
        stacked = (np.stack([np.atleast_2d(run.parameters[name]) for run in starts]) for name in starts[0].parameters)
        v, gamma, w, theta = parameters = [torch.tensor(values, requires_grad=True) for values in stacked]
        optimiser = torch.optim.SGD(parameters, RATE)

        def error(batch):
            outputs = torch.baddbmm(theta, torch.baddbmm(gamma, inputs[:, batch], v).sigmoid(), w).sigmoid()
            return 0.5 * (outputs - targets[:, batch]).square().sum()

        before = error(slice(None)).item()
        for _ in range(epochs):
            order = torch.randperm(len(rows)).tolist() if size == 1 else [0]
            for first in order:
                optimiser.zero_grad()
                error(slice(first, first + size)).backward()
                optimiser.step()
        return before, error(slice(None)).item()

    seconds, errors = timed(lambda: [train(size) for size in (1, len(rows))])
    return Timing(seconds, epochs, *np.max(errors, 0))


WORKLOADS = [
    Workload(name, "epoch", partial(ours, timing_alone), {"torch with a run axis": with_torch})
    for name, timing_alone in (("25 seeds of both kinds of BP", False), ("the same, and one of each timed alone", True))
]
