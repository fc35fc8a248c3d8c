"""python -m tools.benchmarks.limits [NAME…]: each stated limit at half, just under and just over.

Each try is a process of its own, with memory and time capped. Its input is made beforehand, by another.
"""

import os
import struct
import subprocess
import sys
import zipfile
from functools import partial
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any, NamedTuple

import numpy as np
import tomli_w
from scipy.io import savemat

import nnviz
from nnviz.core.errors import UserError
from nnviz.core.hand_problem import MOST_STEPS, Goal
from nnviz.core.presenter import View
from nnviz.course import lessons, templates, worksheets
from nnviz.course.checking.table import check_numbers
from nnviz.course.homework.answer_book import answer_book
from nnviz.course.homework.key import write_key
from nnviz.course.homework.paper import Student
from nnviz.course.homework.results import mark_files
from nnviz.course.homework.roster import read_roster
from nnviz.course.homework.setting import assigned, draw_class
from nnviz.course.problem_form import ProblemForm
from nnviz.course.solution import worked_solution
from nnviz.engine.experiment import Experiment
from nnviz.engine.export import write_table
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor
from nnviz.studies.running import run_study
from nnviz.studies.study import Study
from tests.models.looking import frame

MEMORY, SECONDS = 8 * 2**30, 120


class Trial(NamedTuple):
    under: int
    use: Any  # takes the path and the size
    make: Any = None
    over: int = 0  # by default, one more


def csv(path, rows, columns, digits=3, classes=2):
    rng = np.random.default_rng(0)
    cells = rng.integers(10 ** (digits - 1), 10**digits, (min(rows, 997), columns - 1))
    lines = [",".join(map(str, row)) for row in cells.tolist()]
    with path.open("w") as file:
        file.write(",".join([*(f"v{k}" for k in range(columns - 1)), "class"]) + "\n")
        file.writelines(f"{lines[k % 997]},c{k % classes}\n" for k in range(rows))


def categories(path, rows):
    path.write_text("town,class\n" + "".join(f"t{k % 500},c{k % 2}\n" for k in range(rows)))


def words(path, count, length=4):
    path.write_text("".join(f"w{k * k % 991:0{length - 1}}{'.' * (k % 10 == 9)} " for k in range(count)))


def idx(path, count):
    pixels = np.random.default_rng(0).integers(256, size=(count, 25, 40), dtype=np.uint8)
    path.write_bytes(struct.pack(">4I", 0x0803, *pixels.shape) + pixels.tobytes())


def padded_run(path, megabytes):
    """No run that the other limits allow is this large, so it is made up with a spare array."""
    path = path.with_suffix(".nnviz")
    nnviz.train("mlp", "xor", epochs=1).save(path)
    with (
        zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("spare.npy", "w", force_zip64=True) as entry,
    ):
        np.lib.format.write_array(entry, np.zeros(megabytes * 10**6, np.uint8), version=(1, 0))


def start(model, data, **settings):
    """Two steps, and a frame with every panel."""
    run = Run(Experiment(model, {"file": str(data)} if isinstance(data, Path) else data, settings))
    Cursor(run).play(2, rules=False)
    frame(run)
    return run


def on_file(model, **settings):
    return lambda path, _: start(model, path, **settings)


def on_all_rows(model, **settings):
    """With no test rows, since the copies in these tables would make the split uneven."""
    return lambda path, _: start(model, {"file": str(path), "test_fraction": 0}, **settings)


def large_network(path, units):
    """With inputs 2 and outputs 1, it has u² + 5u + 1 parameters."""
    start("mlp", {"name": "xor"}, hidden=[units, units]).save(path.with_suffix(".nnviz"))
    nnviz.load(path.with_suffix(".nnviz"))


def study(runs, arms):
    quick = Experiment("mlp", {"name": "xor"}, {"epochs": 1})
    run_study(Study.of({str(arm): quick for arm in range(arms)}, seeds=runs // arms))


def arrays(path, rows, save):
    """A table of 100 columns, as a MATLAB or NumPy file."""
    inputs = np.random.default_rng(0).integers(256, size=(rows, 100), dtype=np.uint8)
    with path.open("wb") as file:
        save(file, {"X": inputs, "y": np.arange(rows)[:, None] % 2})


def libsvm(path, columns):
    path.write_text("".join(f"{k % 2} {k + 1}:0.5 {columns}:{k % 7}\n" for k in range(200)))


def tsplib(path, cities):
    lines = "".join(f"{k + 1} {k * 37 % 101} {k * k % 89}\n" for k in range(cities))
    path.write_text(f"NAME: tour\nDIMENSION: {cities}\nNODE_COORD_SECTION\n{lines}EOF\n")


def packed_lesson(path, files=2, megabytes=0):
    with zipfile.ZipFile(path.with_suffix(".nnlesson"), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("lesson.toml", "format = 2\n[[pages]]\nexperiment.model = 'mlp'\n")
        for number in range(files - 1):
            archive.writestr(f"{number}.png", bytes(megabytes * 10**6))


def open_packed(path, _):
    os.environ["XDG_DATA_HOME"] = str(path.parent)  # where it is unpacked
    lessons.read(path.with_suffix(".nnlesson"))


def roster(path, students):
    path.write_text("Student ID,Name\n" + "".join(f"{k + 1000},N{k}\n" for k in range(students)))


def homework(path, students):
    """A key, and a folder of answers to it. Ten problems go round, since drawing them has a limit of its own."""
    problems, _ = draw_class(templates.templates_named("bp"), 1, 10, 0, "zhou")
    class_ = [Student(str(k + 1000), f"N{k}") for k in range(students)]
    assignments = assigned(class_, [problems[k % 10] for k in range(students)], 0)
    write_key(assignments, 0, path.with_suffix(".nnkey"))
    path.mkdir()
    for paper, _ in assignments:
        answers = {k + 1: "0.5" for k in range(len(paper.blanks))}
        (path / f"{paper.student.id}.xlsx").write_bytes(answer_book(paper, answers))


def mark(path, _):
    mark_files(path.with_suffix(".nnkey"), [path], path.with_name("marks.xlsx"))


def handed_in(path, files):
    homework(path, 1)
    for number in range(files - 1):
        (path / f"{number}.txt").write_text("late")


def numbers(path, lines):
    """Past the limit, the further lines are not read."""
    path.write_text("".join(f"{k + 1},w,0.1234,0.2345,0.3456,0.4567\n" for k in range(lines)))


def check(path, _):
    check_numbers(Run(Experiment("mlp", {"name": "xor"}, {"hidden": [4]})), path)


def problem(_, count):
    worked_solution(Run(Experiment("mlp", {"name": "xor"})), View(), Goal.of({"count": count}))


def characters(path, count, different=50):
    path.write_text("".join(chr(0x4E00 + k % different) for k in range(count)), "utf-8")


def examples(path, length):
    path.write_text("".join(f"{k:0{length - 2}}={k % 7}\n" for k in range(200)))


def prompts(_, count):
    nnviz.train("transformer", "reverse", epochs=0).predict(["abc"] * count)


def drawings(path, size):
    """Past the limit, a file is left out."""
    path.mkdir()
    for name, pattern in (("T_0", "****\n" + ".*..\n" * 3), ("L_0", "*...\n" * 3 + "****\n")):
        (path / f"{name}.txt").write_text(pattern.ljust(size, "\n"))


def workbook(path, rows=2, columns=1, letters=1):
    write_table((["x" * letters] * columns for _ in range(rows)), path.with_suffix(".xlsx"), rows - 1)


def wide_roster(path, megabytes):
    lines = (f"{k + 1000},N{k},{'x' * (megabytes * 1000)}\n" for k in range(990))
    path.write_text("Student ID,Name,Notes\n" + "".join(lines))


def archive_of_answers(path, megabytes):
    """Past the limit, the archive is listed as unreadable."""
    homework(path, 1)
    with zipfile.ZipFile(path / "all.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number in range(megabytes):
            archive.writestr(f"{number}.jpg", bytes(10**6))


def draw_from(path, **template):
    document = {"question": "Find y, from $m$ samples.", "ask": ["y"]} | template
    path.write_text(tomli_w.dumps(document), "utf-8")
    worksheets.draw([templates.read(path)], 1, 0)


def bp_template(path, steps=1, choices=9, hidden=(2,), batch_size=1):
    data = {"inputs": "$x[5,2]", "targets": [[1], [0], [1], [0], [1]]}
    experiment = {"model": "mlp", "data": data, "settings": {"hidden": hidden, "batch_size": batch_size}}
    sizes, weights = [2, *hidden, 1], {}
    for k, (below, units) in enumerate(pairwise(sizes), 1):
        weights |= {f"weights_{k}": f"$x[{below},{units}]", f"bias_{k}": f"$x[{units}]"}
    draw = {"x": {"from": 1e-4, "to": choices / 10**4, "step": 1e-4}}
    draw_from(path, steps=steps, draw=draw, experiment=experiment | {"parameters": weights}, ask=["E"])


def equation(path, length=20, terms=2):
    line = "y=" + "sum(i, x[i])".ljust(length)
    draw_from(path, numbers={"x": [1] * terms}, indices={"i": terms}, working=[{"lines": [line]}])


def hand_problem(_, units):
    """With inputs 2 and outputs 1, it has 4u + 1 parameters."""
    data = {"inputs": [[0, 1]], "targets": [[1]]}
    ProblemForm.of(Experiment("mlp", data, {"hidden": [units]}), View()).layout()


def bits(rows, columns):
    return np.random.default_rng(0).choice([-1, 1], (rows, columns)).tolist()


def stored_patterns(_, count):
    start("hopfield", {"inputs": bits(count, 100)}, patterns=count)


def vocabulary(path, count):
    path.write_text("".join(f"w{k % count}{'.' * (k % 10 == 9)} " for k in range(10 * count)))


TRIALS = {
    "bytes": Trial(552_000, on_file("mlp"), partial(csv, columns=60, digits=5, classes=2), 561_000),
    "rows": Trial(1_000_000, on_file("mlp"), partial(csv, columns=5)),
    "columns": Trial(5000, on_file("mlp"), lambda path, columns: csv(path, 200, columns)),
    "values": Trial(100_000, on_file("mlp"), partial(csv, columns=500, digits=2), 100_300),
    "one-hot": Trial(100_000, on_all_rows("mlp"), categories),
    "pixels": Trial(50_000, on_file("competitive"), idx),
    "words": Trial(1_000_000, on_file("word2vec"), words),
    "text-bytes": Trial(947_000, on_file("word2vec"), partial(words, length=20), 948_000),
    "parameters": Trial(3159, large_network),
    "batch": Trial(
        29_900, on_file("mlp", hidden=[1249], batch_size="all"), lambda path, rows: csv(path, rows, 3), 30_100
    ),
    "map": Trial(200, lambda _, side: start("som", {"name": "colours"}, rows=side, columns=side)),
    "saved-run": Trial(1999, lambda path, _: nnviz.load(path.with_suffix(".nnviz")), padded_run),
    "svm-rows": Trial(50_000, on_all_rows("svm"), partial(csv, columns=5)),
    "svm-classes": Trial(30, on_file("svm"), lambda path, classes: csv(path, 600, 5, classes=classes)),
    "pocket-rows": Trial(20_000, on_all_rows("perceptron", pocket=True), partial(csv, columns=5)),
    "cities": Trial(30, on_file("hopfield-tank"), partial(csv, columns=3)),
    "hopfield-units": Trial(1024, on_file("hopfield"), lambda path, units: csv(path, 10, units + 1)),
    "boltzmann-units": Trial(100, on_file("boltzmann", hidden=2), lambda path, units: csv(path, 10, units - 1)),
    "study-runs": Trial(2000, lambda _, runs: study(runs, 1)),
    "study-arms": Trial(100, lambda _, arms: study(arms, arms)),
    "problems": Trial(200, lambda _, count: worksheets.draw(templates.templates_named("bp"), count, 0)),
    "matlab": Trial(495_000, on_file("mlp"), partial(arrays, save=savemat), 505_000),
    "numpy": Trial(500_000, on_file("mlp"), partial(arrays, save=lambda file, named: np.savez(file, **named)), 505_000),
    "libsvm": Trial(4999, on_file("mlp"), libsvm, 5001),
    "tsplib": Trial(30, on_file("hopfield-tank"), tsplib),
    "lesson-files": Trial(2000, open_packed, packed_lesson),
    "lesson-bytes": Trial(999, open_packed, lambda path, megabytes: packed_lesson(path, megabytes=megabytes)),
    "problem-steps": Trial(MOST_STEPS, problem),
    "students": Trial(1000, lambda path, _: read_roster(path), roster),
    "class-problems": Trial(1000, lambda _, size: draw_class(templates.templates_named("bp"), 5, size, 0, "zhou")),
    "marking": Trial(1000, mark, homework),
    "handed-in": Trial(5000, mark, handed_in),
    "numbers": Trial(200_000, check, numbers, 2_000_000),
    "characters": Trial(1_000_000, on_file("transformer"), characters),
    "alphabet": Trial(10_000, on_file("transformer"), lambda path, count: characters(path, 20_000, count)),
    "sequence": Trial(128, on_file("transformer"), examples),
    "prompts": Trial(1000, prompts),
    "vectors": Trial(128, lambda _, count: start("transformer", {"inputs": bits(count, 4)})),
    "pattern-bytes": Trial(100_000, on_file("mlp"), drawings),
    "xlsx-rows": Trial(1_048_576, workbook),
    "xlsx-columns": Trial(16_384, lambda path, columns: workbook(path, columns=columns)),
    "xlsx-cell": Trial(32_767, lambda path, letters: workbook(path, letters=letters)),
    "pca": Trial(2000, on_file("oja"), lambda path, inputs: csv(path, 2600, inputs + 1)),
    "roster-bytes": Trial(20, lambda path, _: read_roster(path), wide_roster),
    "archive-bytes": Trial(500, mark, archive_of_answers),
    "equation": Trial(200, equation),
    "terms": Trial(81, lambda path, terms: equation(path, terms=terms)),
    "hand-problem": Trial(174, hand_problem),
    "template-units": Trial(5, lambda path, units: bp_template(path, hidden=[units])),
    "template-layers": Trial(4, lambda path, layers: bp_template(path, hidden=[2] * (layers - 2))),
    "template-batch": Trial(4, lambda path, size: bp_template(path, batch_size=size)),
    "template-steps": Trial(12, bp_template),
    "template-range": Trial(10_000, lambda path, choices: bp_template(path, choices=choices)),
    "bam-units": Trial(1024, lambda _, units: start("bam", {"inputs": bits(4, units), "targets": bits(4, units)})),
    "exact-units": Trial(14, lambda _, n: start("boltzmann", {"inputs": bits(8, n - 4)}, hidden=4, statistics="exact")),
    "cnn-layers": Trial(12, lambda _, count: start("cnn", {"name": "digits"}, layers=["dense 8"] * count)),
    "hamming-inputs": Trial(4096, lambda _, inputs: start("hamming", {"inputs": bits(6, inputs)})),
    "hopfield-patterns": Trial(500, stored_patterns),
    "time-steps": Trial(1000, lambda _, n: start("lstm", {"inputs": [bits(n, 2)] * 2, "targets": [0, 1]})),
    "madaline": Trial(631_000, on_file("madaline", units=99), partial(csv, columns=3), 632_000),
    "dual-rows": Trial(2000, on_all_rows("perceptron", form="dual"), partial(csv, columns=5)),
    "softmax-words": Trial(500, on_file("word2vec", output="softmax"), vocabulary),
}


def child(role, name, size, path):
    import resource  # not on Windows, where the other benchmarks still run

    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))
    began, outcome = process_time(), "works"
    try:
        getattr(TRIALS[name], role)(Path(path), int(size))
    except UserError as error:
        outcome = str(error)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    print(f"{process_time() - began:.2f} s | {peak:,.0f} MB | {outcome}")


def main(names):
    print("| Limit | Size | Processor time | Peak memory | Outcome |\n|---|---|---|---|---|")
    for name in names or TRIALS:
        trial = TRIALS[name]
        for size in (trial.under // 2, trial.under, trial.over or trial.under + 1):
            with TemporaryDirectory() as folder:
                for role in ["make"] * bool(trial.make) + ["use"]:
                    command = [sys.executable, "-m", __spec__.name, "--child", role, name, str(size), f"{folder}/input"]
                    done = subprocess.run(command, capture_output=True, text=True)
            failure = f"| | **failed** ({done.returncode}) {done.stderr.strip()[-200:]}"
            print(f"| {name} | {size:,} | {failure if done.returncode else done.stdout.strip()} |", flush=True)


if __name__ == "__main__":
    child(*sys.argv[2:]) if sys.argv[1:2] == ["--child"] else main(sys.argv[1:])
