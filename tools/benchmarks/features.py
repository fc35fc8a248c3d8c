"""What people do with a run, a lesson or a class, on a small and a large input, in wall time.

A command's time is that of its whole process. Python's is the call alone, on a run that is already open.
"""

import os
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import nnviz
from tools.benchmarks import limits
from tools.benchmarks.inputs import clusters
from tools.benchmarks.workload import heading, line, spelt

TABLES, CLASSES = (clusters(211, 6, 3), clusters(40_009, 23, 5)), (9, 180)
LESSONS = ("hebb", "backprop", "transformer")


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
        row("the CNN on its defaults", "`mnist`", "train cnn", lambda: nnviz.train("cnn"))
