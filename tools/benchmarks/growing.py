"""The RBF network against torch and scikit-learn, from the same centres."""

from functools import cache

import numpy as np
import torch
from sklearn.cluster import KMeans
from sklearn.linear_model import LinearRegression
from sklearn.metrics.pairwise import rbf_kernel

from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from tools.benchmarks.workload import Timing, Workload, timed, train_run

GRADIENT = {"units": 10, "centres": "hand", "beta": 2, "learning_rate": 0.2}
SOLVED = {"units": 20, "beta": 2, "training": "least-squares"}
FITS = 30


@cache
def untrained(**settings):
    return train_run("rbf", "moons", epochs=0, **settings)


def descended():
    seconds, run = timed(lambda: train_run("rbf", "moons", epochs=5000, **GRADIENT))
    return Timing(seconds, run.step, untrained(**GRADIENT).metrics["train_loss"], run.metrics["train_loss"])


def torch_descended(start, epochs):
    torch.set_num_threads(1)
    inputs, targets = torch.tensor(start.data.train.inputs), torch.tensor(start.data.train.targets)
    centres, *learning = (torch.tensor(values, requires_grad=True) for values in start.parameters.values())
    log_beta, weights, bias = learning
    squared = torch.cdist(inputs, centres.detach()) ** 2
    optimiser = torch.optim.SGD(learning, lr=start.settings["learning_rate"], momentum=0.9)

    def error():
        return torch.nn.functional.mse_loss(torch.exp(-log_beta.exp() * squared) @ weights + bias, targets) / 2

    def train():
        for _ in range(epochs):
            optimiser.zero_grad()
            error().backward()
            optimiser.step()

    before = error().item()
    return Timing(timed(train)[0], epochs, before, error().item())


def solved():
    runs = [Run(Experiment("rbf", {"name": "moons"}, SOLVED)) for _ in range(FITS)]
    seconds, _ = timed(lambda: [run.train() for run in runs])
    return Timing(seconds, FITS, untrained(**SOLVED).metrics["train_loss"], runs[0].metrics["train_loss"])


def scikit_learn_solved():
    start = untrained(**SOLVED)
    rows = start.data.train

    def fit():
        clusters = KMeans(SOLVED["units"], init=start.parameters["centres"], n_init=1, tol=0).fit(rows.inputs)
        hidden = rbf_kernel(rows.inputs, clusters.cluster_centers_, gamma=SOLVED["beta"])
        return hidden, LinearRegression().fit(hidden, rows.targets)

    seconds, fits = timed(lambda: [fit() for _ in range(FITS)])
    hidden, line = fits[0]
    return Timing(seconds, FITS, start.metrics["train_loss"], np.mean((line.predict(hidden) - rows.targets) ** 2) / 2)


WORKLOADS = [
    Workload(
        "RBF 2-10-1, weights and widths by gradient",
        "epoch",
        descended,
        {"torch": lambda: torch_descended(untrained(**GRADIENT), 1500)},
    ),
    Workload("RBF 2-20-1, k-means and least squares", "fit", solved, {"scikit-learn": scikit_learn_solved}),
]
