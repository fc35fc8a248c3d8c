"""A table of numbers is checked as programs in MATLAB and C save it, starting from the exported files."""

import numpy as np
import pytest
from scipy.io import savemat

from nnviz.cli import main
from nnviz.core.errors import UserError
from nnviz.course.checking.starter import write_starter
from nnviz.course.checking.table import check_numbers, first_calls
from nnviz.engine.export import write_table
from tests.course.student_programs import RUNS, written

WEIGHTS = ("v", "gamma", "w", "theta")


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bp")
    run, _ = written("bp", folder)
    write_starter(run, folder / "start")
    return run, folder / "start"


def trained(folder, mistake=None, steps=12, dtype=float):
    """Return each step's quantities, from a BP that knows only the exported files."""
    v, gamma, w, theta, xs, ys, etas = (
        np.loadtxt(folder / f"{name}.txt", dtype, ndmin=2) for name in (*WEIGHTS, "steps_x", "steps_y", "steps_eta")
    )
    history = []
    for x, y, eta in zip(xs[:steps, None], ys, etas, strict=False):
        b = 1 / (1 + np.exp(gamma - x @ v))
        y_hat = 1 / (1 + np.exp(theta - b @ w))
        g = y_hat * (1 - y_hat) * (y - y_hat) * (1.3 if mistake == "other" else 1)
        new = w + eta * b.T @ g
        e = g @ (new if mistake == "early_update" else w).T * (1 if mistake == "missing_slope" else b * (1 - b))
        v, gamma, w = v + eta * x.T @ e, gamma - eta * e, new
        theta = theta + eta * g * (1 if mistake == "threshold_sign" else -1)
        history.append({"b": b, "y_hat": y_hat, "g": g, "e": e, "v": v, "gamma": gamma, "w": w, "theta": theta})
    return history


def joined(values, form="%.8f", gap=","):
    return gap.join(form % value for value in np.ravel(values))


def each(history, first=1):
    return [(step, name, values) for step, row in enumerate(history, first) for name, values in row.items()]


def wide(history, heading):
    names = [heading(name, i + 1, j + 1) for name in WEIGHTS for i, j in np.ndindex(history[0][name].shape)]
    return [["step", *names], *([step, *flat(row)] for step, row in enumerate(history, 1))]


def flat(row):
    return [round(float(value), 8) for name in WEIGHTS for value in row[name].ravel()]


def diary(history):
    for _, name, values in each(history):
        power = -2 if name == "e" else 0
        yield f"\n{name} =\n" + "\n   1.0e-02 *\n" * bool(power)
        for block in range(0, values.shape[1], 2):
            yield f"  Columns {block + 1} through {block + 2}\n" * (values.shape[1] > 2)
            yield from (joined(row[block : block + 2] / 10**power, "%10.4f", "") for row in values)


TEXTS = {
    "template": lambda h: ["step,quantity,values", *(f"{t},{name},{joined(a)}" for t, name, a in each(h))],
    "by columns": lambda h: (f"{t}\t{name}\t{joined(a.T, '%g', chr(9))}" for t, name, a in each(h)),
    "from zero": lambda h: (f"step={t} {name}: {joined(a, '%e', ' ')}" for t, name, a in each(h, 0)),
    "chinese": lambda h: (f"第{t}步 {name}＝{joined(a, gap='，')}" for t, name, a in each(h)),
    "decimal commas": lambda h: (f"{t};{name};{joined(a, gap=';')}".replace(".", ",") for t, name, a in each(h)),
    "entries": lambda h: (f"{n}[{i}][{j}] = {a[i, j]:f}" for _, n, a in each(h) for i, j in np.ndindex(a.shape)),
    "wide": lambda h: (",".join(map(str, row)) for row in wide(h, "{}_{}_{}".format)),
    "wide with brackets": lambda h: (" ".join(map(str, row)) for row in wide(h, "{}({},{})".format)),
    "bare": lambda h: (joined(flat(row), "%.7e", "   ") for row in h),
    "diary": diary,
}


def saved(history, form, folder):
    if form == "mat":
        savemat(path := folder / "n.mat", {name: np.stack([row[name] for row in history], -1) for name in WEIGHTS})
    elif form == "xlsx":
        write_table(wide(history, "{}({},{})".format), path := folder / "n.xlsx")
    else:
        (path := folder / "n.txt").write_bytes("\r\n".join(TEXTS[form](history)).encode("gbk"))
    return path


@pytest.mark.parametrize("form", [*TEXTS, "mat", "xlsx"])
def test_each_form_of_table_agrees_when_right_and_is_explained_when_wrong(start, tmp_path, form):
    run, folder = start
    verdict = check_numbers(run, saved(trained(folder), form, tmp_path))
    assert (verdict.agrees, verdict.steps) == (True, 12), verdict.sentences()
    verdict = check_numbers(run, saved(trained(folder, "missing_slope"), form, tmp_path))
    assert (verdict.difference.step, verdict.mistake) == (0, "missing_slope")


@pytest.mark.parametrize("mistake", ["early_update", "threshold_sign", "other"])
def test_only_a_usual_mistake_is_named(start, tmp_path, mistake):
    run, folder = start
    verdict = check_numbers(run, saved(trained(folder, mistake), "bare", tmp_path))
    assert (verdict.agrees, verdict.mistake) == (False, None if mistake == "other" else mistake)


def test_single_precision_agrees(start, tmp_path):
    run, folder = start
    assert check_numbers(run, saved(trained(folder, steps=51, dtype=np.float32), "template", tmp_path)).agrees


@pytest.mark.parametrize(
    ("text", "outcome"),
    [("1,w,1,2", "shape"), ("1,theta,NaN", "nan"), ("1,theta,-1.#IND00", "nan"), ("1,g,0", "differs")],
)
def test_a_wrong_count_or_a_nan_is_told_with_its_line(start, tmp_path, text, outcome):
    (tmp_path / "n.csv").write_text(f"step,quantity,values\n{text}\n")
    verdict = check_numbers(start[0], tmp_path / "n.csv")
    assert (verdict.outcome, verdict.line) == (outcome, 2)


@pytest.mark.parametrize("text", ["", "1,loss,0.5", "1 2 3", "9999,theta,0.5", "a,b\n1,2,3"])
def test_a_table_with_nothing_to_compare_is_refused(start, tmp_path, text):
    (tmp_path / "n.csv").write_text(text)
    with pytest.raises(UserError):
        check_numbers(start[0], tmp_path / "n.csv")


def test_the_command_exports_once_and_checks_against_the_exported_run(start, tmp_path):
    folder = start[1]
    assert main(["check", str(folder / "start.nnviz"), "--export", str(folder)]) == 2
    assert main(["check", str(folder / "start.nnviz"), str(folder / "numbers.csv")]) == 2  # it is still empty
    for mistake, status in ((None, 0), ("early_update", 1)):
        table = saved(trained(folder, mistake), "template", tmp_path)
        assert main(["check", str(folder / "start.nnviz"), "--json", str(table)]) == status


@pytest.mark.slow
@pytest.mark.parametrize("case", RUNS)
def test_every_networks_template_agrees_when_filled_in(case, tmp_path):
    run, _ = written(case, tmp_path)
    write_starter(run, tmp_path / "start")
    path, calls = tmp_path / "start" / "numbers.csv", first_calls(run, 3)
    values = [each.value for call in calls for each in (*call.quantities, *call.returns)]
    heading, *lines = path.read_text().splitlines()
    path.write_text("\n".join([heading, *(line + joined(a, "%.6f") for line, a in zip(lines, values, strict=True))]))
    verdict = check_numbers(run, path)
    assert (verdict.agrees, verdict.steps) == (True, 3)
