"""Whole processes, from a CSV file to a test score: `nnviz train` beside the script in `student.py`.

Both sides keep their defaults, and hold out the last fifth of the rows. MiniSom has no default map or length of
training, so it is given nnviz's. Each row of the report is three tables: the median time, and the mean score.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil

from tools.benchmarks.made_tables import clusters, linear
from tools.benchmarks.workload import heading, line, spelt

TABLES, INPUTS = 3, 20
SLOW_SVM = 20_000  # rows, past which one table is enough
SIZES = (50, 3000, 30_000, 50_000)
STUDENT = str(Path(__file__).with_name("student.py"))


def classes(rows):
    return clusters(rows, INPUTS, 8, flip_y=0.05, n_clusters_per_class=1 if rows < 1000 else 2)


def numbers(rows):
    x, y = linear(rows, INPUTS, 0.2)
    return x, y[:, 0]


JOBS = [  # the network, its tables, their sizes, and the score
    ("perceptron", classes, SIZES, "accuracy"),
    ("logistic", classes, SIZES, "accuracy"),
    ("lms", numbers, SIZES, "r2"),
    ("svm", classes, (50, 3000, 9000, 20_000, 50_000), "accuracy"),
    ("mlp", classes, SIZES, "accuracy"),
    ("mlp", numbers, SIZES, "r2"),
    ("som", classes, SIZES, "quantisation_error"),
]


def process(*arguments):
    """Return the processor time of a Python process, and what it printed."""
    before = psutil.Process().cpu_times()
    printed = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, check=True).stdout
    after = psutil.Process().cpu_times()
    return after.children_user + after.children_system - before.children_user - before.children_system, printed


def job(network, table, score):
    """Return nnviz's time, the script's time, and their two scores."""
    x, y = table
    with TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        pd.DataFrame(x).add_prefix("x").assign(target=y).round(4).to_csv(path, index=False)
        held_out = "--set", "data.split=time", "--set", "data.test_fraction=0.2"
        ours, printed = process("-m", "nnviz", "train", network, "--data", path, *held_out, "--json")
        run = json.loads(printed)
        sizes = (run["settings"]["rows"], run["epochs"]) if network == "som" else ()
        theirs, printed = process("-P", STUDENT, network, path, *sizes)
    return ours, theirs, run["metrics"][f"test_{score}"], float(printed)


def report(*networks):
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed program has its bytecode
    heading("Network", "Rows", "nnviz", "The script", "Ratio", "Score", "nnviz's", "The script's")
    for network, make, sizes, score in JOBS:
        for rows in sizes if network in networks or not networks else ():
            tables = 1 if network == "svm" and rows > SLOW_SVM else TABLES
            found = np.array([job(network, make(rows + k), score) for k in range(tables)])
            times, (ours, theirs) = np.median(found[:, :2], 0), found[:, 2:].mean(0)
            ratio = np.median(found[:, 1] / found[:, 0])
            scores = score, f"{ours:.3f}", f"{theirs:.3f}"
            line(network, f"{rows:,}", *map(spelt, times), f"{ratio:.2f}×", *scores)
