"""What people do with a run, a lesson or a class, on a small and a large input, in wall time.

A command's time is that of its whole process. Python's is the call alone, on a run that is already open.
"""

import os
import subprocess
import sys
from contextlib import chdir
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import nnviz
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from tools.benchmarks import limits
from tools.benchmarks.inputs import clusters
from tools.benchmarks.workload import heading, line, spelt

TABLES, CLASSES = (clusters(211, 6, 3), clusters(40_009, 23, 5)), (9, 180)
LESSONS = ("hebb", "backprop", "transformer")
SEEDS = range(5)


def elapsed(work, *arguments):
    began = perf_counter()
    work(*arguments)
    return perf_counter() - began


def command(words):
    subprocess.run([sys.executable, "-m", "nnviz", *words.split()], capture_output=True, check=True)


def row(job, size, words=None, call=None):
    line(job, size, spelt(elapsed(command, words)) if words else "", spelt(elapsed(call)) if call else "")


def with_a_table(table):
    path, size = table.file(".").replace("table.csv"), table.title
    run = nnviz.train("mlp", path)
    run.save("run.nnviz")
    row("open a run and score the table", size, "predict run.nnviz table.csv --out a.csv", lambda: run.evaluate(path))
    row("input importance", size, call=run.importance)
    row("cross-validation, 5 folds", size, call=lambda: run.cross_validate(folds=5))
    for suffix in ("docx", "pdf"):
        name = f"report.{suffix}"
        row(f"report, {suffix}", size, f"report run.nnviz --out {name}", lambda name=name: nnviz.report(run, name))
    row("worked solution with Why and matrices", size, "steps run.nnviz --why --matrices --out steps.docx")
    row("write a program", size, "code mlp --data table.csv --out program.py")
    row("check that program", size, "check program.py")
    row("the run as a web page", size, "render run.nnviz --out run.html")


def with_a_class(students):
    size = f"{students} students"
    limits.roster(Path("roster.csv"), students)
    row("set homework", size, f"worksheet bp --roster roster.csv --out homework-{students}")
    limits.homework(Path(f"answers-{students}"), students)
    row("mark it", size, f"mark answers-{students}.nnkey answers-{students} --out marks-{students}.xlsx")


def epochs_to_read(seed):
    """The epochs after which the default CNN first reads 98% of the test digits, or infinity if it never does."""
    run = Run(Experiment("cnn", seed=seed))
    while not run.stopped:
        run.advance(run.step + run.model.steps_per_epoch)
        if run.model.score(run.data.test)["accuracy"] >= 0.98:
            return run.epochs
    return inf


def with_the_cnn():
    row("the CNN on its defaults", "`mnist`", "train cnn", lambda: nnviz.train("cnn"))
    needed = sorted((epochs_to_read(seed), seed) for seed in SEEDS)
    epochs, seed = needed[len(needed) // 2]
    job = "the same, to 98% on the median seed"
    size = "epochs: " + ", ".join(str(count) if count < inf else "never" for count, _ in needed)
    if epochs == inf:
        line(job, size, "never", "never")
    else:
        words = f"train cnn --seed {seed} --set epochs={epochs}"
        row(job, size, words, lambda: nnviz.train("cnn", seed=seed, epochs=epochs))


def report():
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed program has its bytecode
    heading("Job", "Input", "Command", "Python")
    with TemporaryDirectory() as folder, chdir(folder):
        for table in TABLES:
            with_a_table(table)
        for students in CLASSES:
            with_a_class(students)
        for lesson in LESSONS:
            row("a lesson as a web page", f"`{lesson}`", f"render {lesson} --out lesson.html")
        row("a study", "`exercise-5`", "study exercise-5", lambda: nnviz.study("exercise-5"))
        with_the_cnn()
