"""The perceptron and the support vector machine. scikit-learn's perceptron and SVC are compiled."""

from functools import cache, partial

from sklearn.linear_model import Perceptron
from sklearn.svm import SVC

from tools.benchmarks.workload import Timing, Workload, timed, train_run

PERCEPTRON = {"outputs": "plus-minus", "start": "zero", "pocket": False}


@cache
def untrained(model, data):
    return train_run(model, data, epochs=0)


def perceptron():
    before = 1 - train_run("perceptron", "breast-cancer", epochs=0, **PERCEPTRON).metrics["train_accuracy"]
    seconds, run = timed(lambda: train_run("perceptron", "breast-cancer", epochs=150, **PERCEPTRON))
    return Timing(seconds, run.step, before, 1 - run.metrics["train_accuracy"])


def sklearn_perceptron(start, epochs):
    rows = start.data.train
    seconds, peer = timed(lambda: Perceptron(eta0=0.1, max_iter=epochs, tol=None).fit(rows.inputs, rows.labels))
    return Timing(seconds, epochs * len(rows), 0.5, 1 - peer.score(rows.inputs, rows.labels))


def torch_perceptron(epochs=100):
    import torch

    rows = untrained("perceptron", "breast-cancer").data.train
    inputs = torch.nn.functional.pad(torch.tensor(rows.inputs), (0, 1), value=1)
    signed, weights = inputs * torch.tensor(2 * rows.targets - 1), torch.zeros_like(inputs[0])

    def work():
        for _ in range(epochs):
            for row in signed[torch.randperm(len(rows))]:
                if weights.dot(row).item() <= 0:
                    weights.add_(row, alpha=0.1)

    torch.manual_seed(0)
    seconds, _ = timed(work)
    return Timing(seconds, epochs * len(rows), 1 - rows.labels.mean(), (signed @ weights <= 0).double().mean().item())


def svm(data, fits):
    seconds, runs = timed(lambda: [train_run("svm", data) for _ in range(fits)])
    before = 1 - untrained("svm", data).metrics["train_accuracy"]
    return Timing(seconds, fits, before, 1 - runs[0].metrics["train_accuracy"])


def svc(start, fits):
    rows, peer = start.data.train, SVC(C=start.settings["C"], gamma=start.settings["gamma"])
    seconds, _ = timed(lambda: [peer.fit(rows.inputs, rows.labels) for _ in range(fits)])
    return Timing(seconds, fits, 1 - start.metrics["train_accuracy"], 1 - peer.score(rows.inputs, rows.labels))


def svc_on(data, fits):
    return svc(untrained("svm", data), fits)


WORKLOADS = [
    Workload(
        "perceptron, 30 inputs",
        "sample",
        perceptron,
        {
            "scikit-learn": lambda: sklearn_perceptron(untrained("perceptron", "breast-cancer"), 6000),
            "torch": torch_perceptron,
        },
    ),
    *(
        Workload(
            f"SVM, Gaussian, {data}",
            "fit",
            partial(svm, data, ours),
            {"scikit-learn": partial(svc_on, data, theirs)},
        )
        for data, ours, theirs in (("breast-cancer", 15, 80), ("digits", 2, 8))
    ),
]
