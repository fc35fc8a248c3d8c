"""A run's stand-alone program reproduces it, step by step and to its end."""

import json
import re
import runpy
import subprocess
import sys
from copy import deepcopy
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from nnviz.cli import main
from nnviz.core.edits import Act, Assign, Retune
from nnviz.core.errors import UserError
from nnviz.core.program import Line
from nnviz.core.settings import Flag
from nnviz.core.text import in_language
from nnviz.course import lessons
from nnviz.course.programs.start import program_of, run_named_in
from nnviz.course.programs.writer import write_program
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from tests.models.looking import look

XOR = {"inputs": [[0, 0], [0, 1], [1, 0], [1, 1]], "targets": [[0], [1], [1], [0]]}
BIPOLAR_AND = {"inputs": [[1, 1], [1, -1], [-1, 1], [-1, -1]], "targets": [[1], [-1], [-1], [-1]]}
IMAGES = {
    "inputs": np.random.default_rng(0).random((6, 72)).tolist(),
    "targets": [["a"], ["b"], ["c"]] * 2,
    "image": [12, 6],
    "shuffle": True,
}
OPTIMISERS = ("momentum", "adagrad", "adadelta", "rmsprop", "adam", "adaptive")
PENALTIES = {"weight_decay": 0.01, "l1": 0.001, "l2_lambda": 0.99}
# For each network, its data and settings. The first case of each is in the quick suite.
CASES = {
    "mlp": [
        ("watermelon-3.0a", {}),
        ("watermelon-3.0", {"batch_size": "all"}),
        (XOR, {"hidden": [2], "batch_size": "all", "reduction": "mean", "optimiser": "momentum"}),
        (XOR, {"hidden": [], "target_error": 0.14}),
        (BIPOLAR_AND, {"activation": "bipolar-sigmoid", "slope": 2}),
        ("iris", {"hidden": [5, 4, 3], "activation": ["relu", "tanh", "linear"], "batch_size": 16}),
        ("iris", {"hidden": [4] * 9, "optimiser": "adam"}),
        ("iris", {"activation": "softmax", "output_activation": "softmax", "loss": "squared"}),
        ("moons", {"output_activation": "softmax", "squares": True, "products": True, "sines": True}),
        ("sine", {"batch_size": 7, "reduction": "sum", **PENALTIES}),
        ("digits", {"precision": "single", "epochs": 1}),
        *(("wine", {"optimiser": name, "batch_size": 50}) for name in OPTIMISERS),
        *(("xor", {"optimiser": name, **PENALTIES}) for name in OPTIMISERS),
    ],
    "lms": [("line", {}), ("blobs", {"batch_size": "all"}), ("and", {"optimiser": "momentum", "target_error": 0.3})],
    "logistic": [
        ("watermelon-3.0a", {}),
        ("iris", {"batch_size": 8, "loss": "squared"}),
        ("or", {"output_activation": "tanh", "slope": 0.5}),
    ],
    "perceptron": [
        ("and", {"start": "zero", "epochs": 20}),
        ("two-blobs", {}),
        ("xor", {"start": "zero", "at_zero": "silent"}),
        ("iris", {"start": "zero"}),
        ("moons", {"pocket": True}),
        ("iris", {"outputs": "plus-minus", "independent": True, "error": "difference"}),
        ("blobs", {"outputs": "plus-minus"}),
        (BIPOLAR_AND, {"outputs": "plus-minus", "start": "zero", "dead_zone": 0.2}),
        (XOR, {"outputs": "plus-minus", "start": "zero", "at_zero": "undecided"}),
    ],
    "rbf": [
        ("watermelon-3.0a", {"units": 4, "epochs": 9}),
        ("sine", {"centres": "sample", "optimiser": "sgd", "learn_widths": False}),
        ("iris", {"centres": "hand", "beta": 0.5, "optimiser": "adam", **PENALTIES}),
        ("moons", {"centres": "hand", "training": "least-squares"}),
        ("xor", {"training": "least-squares"}),
        ("wine", {"training": "least-squares", "weight_decay": 0.001, "epochs": 60}),
        ("bump", {"units": 1, "beta": 2, "epochs": 8}),
    ],
    "competitive": [
        ("watermelon-4.0", {}),
        ("blobs", {"conscience": True, "start": "corner", "competition": "direct", "halved_after": 0}),
        ("iris", {"normalise": True, "normalise_inputs": True, "similarity": "inner-product"}),
        ("iris", {"conscience": True, "similarity": "inner-product"}),
        ("wine", {"normalise": True, "start": "samples"}),
    ],
    "lvq": [("watermelon-3.0a", {}), ("iris", {"start": "random", "halved_after": 0}), ("moons", {})],
    "som": [
        ("watermelon-4.0", {"rows": 3, "columns": 4, "schedule": 2}),
        ("iris", {"lattice": "hexagonal", "neighbourhood": "bubble", "rate_decay": "halving", "schedule": 2}),
        ("colours", {"neighbourhood": "winner", "rate_decay": "constant", "start": "pca"}),
        ("iris", {"training": "batch", "lattice": "hexagonal", "schedule": 3}),
        ("watermelon-4.0", {"training": "batch", "rows": 12, "columns": 12, "radius": 0.3, "epochs": 1}),
        ("wine", {"training": "batch", "neighbourhood": "bubble"}),
    ],
    "hebb": [
        ("pavlov", {}),
        ("cloud", {"learning_rate": 0.001}),
        (BIPOLAR_AND, {"response": "target", "bias": True, "start": "zero"}),
        ("two-blobs", {"response": "target"}),
        ("iris", {"response": "target", "bias": True, "innate": 1, "decay": 0.1}),
        ("iris", {"response": "tanh", "slope": 2, "decay": 0.1, "bias": True}),
        (BIPOLAR_AND, {"response": "sign", "at_zero": "undecided", "start": "zero"}),
        (BIPOLAR_AND, {"response": "sign", "at_zero": "silent", "start": "zero"}),
    ],
    "oja": [("cloud", {"epochs": 1}), ("iris", {"rule": "oja", "centre": False, "halved_after": 100})],
    "hopfield": [
        ("two-patterns", {}),
        ("bold-letters", {"damage": 0.35}),
        ("random-patterns", {"update": "synchronous", "start": "random", "patterns": 12, "epochs": 25}),
        ("bold-letters", {"states": "binary", "external_input": True, "order": "index", "at_zero": "on"}),
        (BIPOLAR_AND, {"patterns": 2, "thresholds": [0.5, 0], "unit_order": [2, 1, 2], "at_zero": "off"}),
    ],
    "rbm": [
        ("bars-and-stripes", {}),
        ("digits", {"hidden": 8, "binarise": True, "batch_size": 100, "epochs": 1}),
        ("bars-and-stripes", {"gibbs_steps": 3, "reduction": "sum", "draws": [0.5] * 50}),
        ("bars-and-stripes", {"method": "pcd", "batch_size": 7}),
        ("iris", {"method": "pcd", "gibbs_steps": 2, "batch_size": "all"}),
        ("bars-and-stripes", {"batch_size": 1, "precision": "single"}),
    ],
    "elman": [
        ({"name": "temporal-xor", "size": 100}, {}),
        ("sunspots", {"rule": "elman", "optimiser": "sgd", "window": 1}),
        ("waves", {"activation": "sigmoid", "slope": 2, "hidden": 2, "first_context": [0.5, 0.1], "epochs": 1}),
        ("syllables", {"loss": "cross-entropy", "epochs": 1}),
        ("recall", {"epochs": 1}),
        ("contours", {"rule": "elman", "activation": "linear", "optimiser": "momentum", "epochs": 1}),
    ],
    "cnn": [
        (IMAGES, {"layers": "conv 2 3 same, max 2, dense 4", "precision": "double", "batch_size": 4, "shift": 1}),
        (IMAGES, {"layers": "conv 3 3 pad 2 stride 2, conv 2 2, mean 2 stride 1", "channels": 2, "halving": 1}),
        (IMAGES, {"layers": "max 2, conv 2 2, max 2 stride 1, dense 5, dense 3", "activation": "scaled-tanh"}),
        (IMAGES, {"layers": "dense 4", "optimiser": "sgd", "activation": "sigmoid", "weight_decay": 0.01}),
        ("digits", {"epochs": 1, "precision": "double"}),
    ],
}
EVERY_CASE = [
    pytest.param(model, data, settings, seed, id=f"{model}-{k}-{seed}", marks=[pytest.mark.slow] if k or seed else [])
    for model, cases in CASES.items()
    for k, (data, settings) in enumerate(cases)
    for seed in ((0, 7) if k else (0, 1, 2))
]
_REPORT = """
import json, runpy, sys
sys.modules["nnviz"] = None
program = runpy.run_path(sys.argv[1], run_name="__main__")
print(json.dumps({name: values.tolist() for name, values in program["weights"].items()}))
"""


def run_of(model, data=None, settings=None, seed=0):
    data = {"name": data} if isinstance(data, str) else data or {}
    return Run(Experiment(model, data, {"epochs": 3, **(settings or {})}, seed))


def in_clean_process(path):
    """Return the numbers that a program prints, and its final weights. It cannot import nnviz."""
    done = subprocess.run([sys.executable, "-I", "-c", _REPORT, path], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    printed = {name: float(value) for name, value in re.findall(r"^(\w+) = (\S+)$", done.stdout, re.MULTILINE)}
    return printed, json.loads(done.stdout.splitlines()[-1])


def assert_close(got, expected, tolerance, name):
    assert np.shape(got) == np.shape(expected), name
    assert np.abs(got - expected).max() <= tolerance * max(np.abs(expected).max(), 1), name


def assert_reproduces(run, path):
    printed, weights = in_clean_process(path)
    trained = run.kind.program(run.train().model, run.rules)
    for name, values in trained.result().items():
        assert_close(np.array(weights[name]), values, min(100 * trained.tolerance, 1e-3), name)
    assert printed.pop("epochs") == -(-run.step // run.model.steps_per_epoch)
    assert printed
    assert printed == pytest.approx({key: run.metrics[key] for key in printed}, rel=1e-4, abs=1e-9)


def observe(function, arguments):
    """Return what a function returns, and its variables at that moment."""
    seen = {}

    def profile(frame, event, _):
        if event == "return" and frame.f_code is function.__code__:
            seen.update(frame.f_locals)

    sys.setprofile(profile)
    try:
        return function(*deepcopy(arguments).values()), seen
    finally:
        sys.setprofile(None)


def assert_each_quantity_agrees(path, steps):
    run = run_named_in(path.read_text("utf-8"), path)
    program, functions = program_of(run), runpy.run_path(str(path))
    for call in islice(program.calls(), min(steps, run.final_step)):
        function = functions[call.function]
        assert function.__code__.co_varnames[: function.__code__.co_argcount] == tuple(call.arguments)
        returned, seen = observe(function, call.arguments)
        returned = returned if len(call.returns) > 1 else [returned]
        found = [seen[each.name] for each in call.quantities] + list(returned)
        for each, got in zip([*call.quantities, *call.returns], found, strict=True):
            assert_close(got, each.value, program.tolerance, each.name)
            assert each.locate(tuple(size - 1 for size in each.value.shape)).phase >= 0


@pytest.mark.parametrize(("model", "data", "settings", "seed"), EVERY_CASE)
def test_a_program_reproduces_its_run(model, data, settings, seed, tmp_path):
    run, path = run_of(model, data, settings, seed), tmp_path / "program.py"
    with in_language("zh" if seed else "en"):
        write_program(run, path)
    assert_each_quantity_agrees(path, 20)
    assert_reproduces(run, path)


@pytest.mark.slow
@pytest.mark.parametrize("model", CASES)
def test_each_default_experiment_has_a_program(model, tmp_path):
    path = tmp_path / "program.py"
    assert main(["code", model, "--lang", "en", "--out", str(path)]) == 0
    assert_each_quantity_agrees(path, 4)


@pytest.mark.parametrize("model", CASES)
def test_a_blank_program_is_the_whole_one_without_its_formulas(model, tmp_path):
    run, whole, blank = run_of(model, *CASES[model][0]), tmp_path / "whole.py", tmp_path / "blank.py"
    write_program(run, whole)
    write_program(run, blank, blank=True)
    with pytest.raises(NotImplementedError):
        runpy.run_path(str(blank))["train"]()
    formulas = [line for function in program_of(run).functions() for line in function.body if isinstance(line, Line)]
    text = blank.read_text("utf-8")
    assert formulas[0].hint
    for line in formulas:
        assert line.hint in text
        assert f"{line.target.strip()} = todo()" in text
        text = text.replace("= todo()", f"= {line.code}", 1)
    blank.write_text(text, "utf-8")
    assert runpy.run_path(str(blank))["train"]()[1] == runpy.run_path(str(whole))["train"]()[1]


@pytest.mark.parametrize(
    ("model", "settings", "named"),
    [
        ("mlp", {"early_stopping": True}, "early_stopping = true"),
        ("mlp", {"frozen": ["bias_1"], "unit_activations": ["1.1=relu"]}, "unit_activations.*frozen"),
        ("perceptron", {"frozen": ["bias_1"]}, "frozen"),
        ("rbf", {"optimiser": "adaptive"}, 'optimiser = "adaptive"'),
        ("art", {}, "art"),
    ],
)
def test_what_a_program_cannot_express_is_refused_by_name(model, settings, named, tmp_path):
    with pytest.raises(UserError, match=named):
        write_program(run_of(model, None, settings), tmp_path / "program.py")
    assert not list(tmp_path.iterdir())


def test_a_layer_that_a_program_lacks_is_refused_by_name():
    with pytest.raises(UserError, match="subsample 2"):
        program_of(run_of("cnn", IMAGES, {"layers": "conv 2 3, subsample 2"}))


def test_a_setting_or_an_option_that_no_program_knows_is_refused():
    run = run_of("mlp")
    program_of(run)
    kind = run.kind
    run.kind = replace(kind, settings=(*kind.settings, Flag("new", kind.title, False, kind.title)))
    run.rules["new"] = True
    with pytest.raises(UserError, match="new = true"):
        program_of(run)
    run.kind, run.rules = kind, {**run.rules, "optimiser": "newer"}
    with pytest.raises(UserError, match="newer"):
        program_of(run)


@pytest.mark.parametrize(
    ("change", "named"), [(Retune({"learning_rate": 0.2}), "learning_rate"), (Assign("bias_1", (0,), 1), "bias_1")]
)
def test_a_change_is_expressed_before_the_first_step_and_refused_after_it(change, named, tmp_path):
    run, path = run_of("mlp"), tmp_path / "program.py"
    run.advance(5)
    run.apply(change)
    with pytest.raises(UserError, match=f"{named}” after step 5"):
        write_program(run, path)
    run = run_of("mlp")
    run.apply(change)
    run.advance(5)
    assert write_program(run, path) == [path]
    assert run.step == 5
    assert_each_quantity_agrees(path, 3)
    assert_reproduces(run, path)


def test_a_cue_that_was_drawn_by_hand_is_kept(tmp_path):
    run, path = run_of("hopfield", "two-patterns"), tmp_path / "program.py"
    run.apply(Act("draw", (-run.model.units).tolist()))
    write_program(run, path)
    assert (run_named_in(path.read_text("utf-8"), path).model.units == run.model.units).all()
    assert (runpy.run_path(str(path))["initial_weights"]()[1] == run.model.units).all()


@pytest.mark.parametrize("rows", [12, pytest.param(2000, marks=pytest.mark.slow)])
def test_an_own_table_travels_with_the_program_and_its_names_stay_text(rows, tmp_path, capsys):
    names = ['a"""\nprint(1/0)', "成绩\\", "# nnviz: x'", "y"]
    cells = np.random.default_rng(0).random((rows, 4))
    table, folder = tmp_path / "table.csv", tmp_path / "first"
    header = ",".join('"' + name.replace('"', '""') + '"' for name in names)
    np.savetxt(table, cells, delimiter=",", header=header, comments="", encoding="utf-8")
    folder.mkdir()
    options = ["--data", str(table), "--target", "y", "--epochs", "2", "--lang", "en"]
    assert main(["code", "mlp", *options, "--out", str(folder / "作业 1.py")]) == 0
    assert "作业 1-start.nnviz" in capsys.readouterr().err
    run = run_of("mlp", {"file": str(table), "target": "y"}, {"epochs": 2})
    table.unlink()
    path = folder.rename(tmp_path / "moved") / "作业 1.py"
    assert path.with_name("作业 1-data.npz").exists() == (rows > 1000)
    assert runpy.run_path(str(path))["FEATURES"] == [feature.name for feature in run.data.features]
    assert_each_quantity_agrees(path, 3)
    assert_reproduces(run, path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("# nnviz: ", "# ", "does not say"),
        ('"seed":0', '"seed":1', "other data"),
        ('"name"', '"file"', "does not say"),
        ('"fingerprint":[', '"fingerprint":[' + "9" * 400, "does not say"),
    ],
    ids=range(4),
)
def test_a_program_whose_last_lines_were_changed_is_not_taken_for_another_run(old, new, message, tmp_path):
    write_program(run_of("mlp"), path := tmp_path / "program.py")
    with pytest.raises(UserError, match=message):
        run_named_in(path.read_text("utf-8").replace(old, new), path)


def test_a_program_needs_the_suffix_py(tmp_path, capsys):
    assert main(["code", "mlp", "--lang", "en", "--out", str(tmp_path / "program.txt")]) == 2
    assert "should end in .py" in capsys.readouterr().err


def test_the_command_replaces_an_untouched_program_but_not_a_students_work(tmp_path, capsys):
    path = tmp_path / "program.py"
    command = ["code", "lms", "--blank", "--lang", "en", "--out", str(path)]
    assert main(command) == main(command) == 0
    path.write_text(work := path.read_text("utf-8").replace("= todo()", "= x @ w", 1), "utf-8")
    assert main(command) == 2
    assert "would be lost" in capsys.readouterr().err
    assert path.read_text("utf-8") == work


def test_the_lesson_quotes_the_numbers_of_the_programs_first_step(tmp_path):
    forward, backward, *_ = lessons.course()["program-it"].pages
    write_program(run := Run(backward.experiment), path := tmp_path / "program.py")
    _, seen = observe(runpy.run_path(str(path))["step"], next(program_of(run).calls()).arguments)
    assert forward.experiment == backward.experiment
    assert [round(seen[name].item(), 4) for name in ("y_hat", "g", "delta_theta")] == [0.4973, 0.1257, -0.0126]


@pytest.mark.parametrize("page", [0, 2])
def test_the_panel_of_arrays_shows_what_the_program_computes(page, tmp_path):
    write_program(run := Run(lessons.course()["program-it"].pages[page].experiment), path := tmp_path / "program.py")
    _, seen = observe(runpy.run_path(str(path))["step"], next(program_of(run).calls()).arguments)
    items = look(run, 5).panels()["arrays"].draw().items
    shown = {id(item.quantity): item.quantity.values for item in items if item.quantity}
    for name, values in zip(("alpha", "b", "beta", "y_hat", "g", "e"), list(shown.values())[1:], strict=True):
        np.testing.assert_allclose(values, seen[name], atol=1e-12, strict=True)
