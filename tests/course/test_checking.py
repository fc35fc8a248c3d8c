"""A student's program is checked against the rule: wrong ones are caught and explained, and right ones pass."""

import json
import re

import pytest

from nnviz.cli import main
from nnviz.course.checking.examiner import Allowance, examine
from nnviz.course.checking.process import check_program
from nnviz.course.checking.student import read_source
from nnviz.course.checking.verdict import working
from nnviz.course.programs.writer import write_program
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from tests.course.student_programs import RUNS, STYLES, anonymous, checked, with_slips, with_unusual_mistakes, written

EACH_RUN = [pytest.param(case, marks=[] if case in ("lms", "som") else [pytest.mark.slow]) for case in RUNS]
HIDDEN_TERM = "e = b * (1 - b) * (w @ g)"
# The opposite sign for the gradient terms, lists for arrays, and our names used for other things.
BY_HAND = """
def step(x, y, v, gamma, w, theta, eta):
    import math
    q = len(gamma)
    alpha = [sum(x[i] * v[i][h] for i in range(len(x))) - gamma[h] for h in range(q)]
    b = [1 / (1 + math.exp(-net)) for net in alpha]
    y_hat = [1 / (1 + math.exp(theta[0] - math.fsum(b[h] * w[h][0] for h in range(q))))]
    g = [(y_hat[0] - y[0]) * y_hat[0] * (1 - y_hat[0])]
    print("g is", g, "误差")
    e = [g[0] * w[h][0] * (b[h] - b[h] ** 2) for h in range(q)]
    for h in range(q):
        w[h][0] -= ETA * g[0] * b[h]
        gamma[h] += ETA * e[h]
        for i in range(len(x)):
            v[i][h] -= ETA * e[h] * x[i]
    theta[0] += ETA * g[0]
    return [v, gamma, w, theta]
"""


@pytest.fixture
def bp(tmp_path):
    return written("bp", tmp_path)


def line_of(text, source):
    return source[: source.rindex(text)].count("\n") + 1


@pytest.mark.parametrize("case", EACH_RUN)
def test_a_right_program_agrees_in_any_style_and_its_curve_is_ours(case, tmp_path):
    run, source = written(case, tmp_path)
    verdicts = [checked(style(source), run, tmp_path) for style in STYLES]
    run.train()
    for verdict in verdicts:
        assert verdict.agrees, verdict.sentences()
        ((key, curve),) = verdict.curves.items()
        assert curve[-1, 1] == pytest.approx(run.metrics[key], rel=1e-6, abs=1e-9)


@pytest.mark.parametrize("case", EACH_RUN)
def test_every_usual_slip_is_caught_and_none_is_given_a_false_name(case, tmp_path):
    run, source = written(case, tmp_path)
    slips = list(with_slips(source))[:: 3 if case in ("square", "elman", "cnn") else 1]
    verdicts = [(checked(wrong, run, tmp_path), names) for wrong, _, names in slips]
    assert all(not verdict.agrees and verdict.line for verdict, _ in verdicts)
    assert all(verdict.mistake in {None, *names} for verdict, names in verdicts)
    assert sum(bool(verdict.mistake) for verdict, _ in verdicts) > len(slips) / 2


@pytest.mark.slow
@pytest.mark.parametrize("case", ["bp", "lms", "som", "lvq", "rbm", "oja"])
def test_an_unusual_mistake_is_given_no_name(case, tmp_path):
    run, source = written(case, tmp_path)
    verdicts = [checked(wrong, run, tmp_path) for wrong, _ in with_unusual_mistakes(source)]
    assert not any(verdict.mistake for verdict in verdicts)
    assert sum(verdict.agrees for verdict in verdicts) < len(verdicts) / 5  # such as the cube of a 0 or a 1


def test_loops_with_other_conventions_agree_and_their_own_mistake_is_still_found(bp, tmp_path):
    run, source = bp
    assert checked(source + BY_HAND, run, tmp_path).agrees
    wrong = source + BY_HAND.replace("gamma[h] +=", "gamma[h] -=")
    verdict = checked(wrong, run, tmp_path)
    assert (verdict.difference.quantity, verdict.mistake) == ("gamma", "threshold_sign")
    assert verdict.line == line_of("gamma[h] -=", wrong)


def test_a_mistake_is_traced_to_its_line_under_another_name(bp, tmp_path):
    run, source = bp
    verdict = checked(anonymous(source.replace(HIDDEN_TERM, "e = w @ g")), run, tmp_path)
    assert (verdict.difference.quantity, verdict.mistake, verdict.code) == ("e", "missing_slope", "my_e = w @ my_g")
    assert working(run, verdict.difference)[0].endswith(f"{abs(verdict.difference.expected):.6f}")


def test_rounding_may_break_a_tie_either_way(tmp_path):
    data = {"inputs": [[0.3, 0], [0.9, 0]]}
    run = Run(Experiment("competitive", data, {"units": 2, "epochs": 1}, parameters={"weights": [[0.1, 0.5], [0, 0]]}))
    write_program(run, tmp_path / "mine.py")
    source = (tmp_path / "mine.py").read_text("utf-8")
    for lean in ("[1e-16, 0]", "[0, 1e-16]"):
        assert checked(source.replace("c = d2.argmin()", f"c = (d2 + {lean}).argmin()"), run, tmp_path).agrees


def test_of_two_mistakes_the_first_is_named(bp, tmp_path):
    run, source = bp
    verdict = checked(source.replace(HIDDEN_TERM, "e = w @ g").replace("beta - theta", "beta + theta"), run, tmp_path)
    assert (verdict.difference.quantity, verdict.mistake) == ("y_hat", "threshold_sign")


@pytest.mark.parametrize(
    ("old", "new", "outcome", "words"),
    [
        (HIDDEN_TERM, "e = b * (1 - b", "syntax", "never closed"),
        (HIDDEN_TERM, "e = b * （1 - b)", "syntax", "Chinese punctuation"),
        (HIDDEN_TERM, "e = bb", "exception", "misspelt"),
        (HIDDEN_TERM, "e = input('e?')", "exception", "nobody can type"),
        (HIDDEN_TERM, "raise SystemExit", "exception", "ends itself"),
        (HIDDEN_TERM, "e = g @ w", "shape", "g (1,), w (3, 1)"),
        (HIDDEN_TERM, "e = np.log(-b)", "nan", "is nan"),
        ("delta_w = eta * np.outer(b, g)", "delta_w = eta * np.outer(g, b)", "shape", "transposed"),
        ("delta_w = eta * np.outer(b, g)", "delta_w = eta * b * g", "shape", "has the shape (3,)"),
        ("return v, gamma, w, theta", "return v, w, gamma, theta", "shape", "return v, gamma, w, theta"),
        ("return v, gamma, w, theta", "return v, gamma", "shape", "return v, gamma, w, theta"),
        ("step(x, y, v, gamma, w, theta, eta)", "step(x, y)", "exception", "needs a function"),
        ("step(X[k], Y[k]", "step(X[k], Y[0]", "differs", "another y"),
        ("for epoch in range(EPOCHS)", "while True", "timeout", "after the last epoch"),
    ],
)
def test_a_fault_gets_a_plain_message_with_its_line(bp, tmp_path, old, new, outcome, words):
    run, source = bp
    verdict = checked(source.replace(old, new, 1), run, tmp_path)
    assert (verdict.outcome, verdict.line) == (outcome, source[: source.index(old)].count("\n") + 1)
    assert words in json.loads(json.dumps(verdict.as_data(), allow_nan=False))["message"]


def test_a_blank_file_is_led_from_one_formula_to_the_next(tmp_path):
    run, source = written("bp", tmp_path, blank=True)
    assert checked(source, run, tmp_path).code.startswith("alpha = todo()")
    verdict = checked(source.replace("alpha = todo()", "alpha = x @ v"), run, tmp_path)
    assert (verdict.outcome, verdict.code[:10], verdict.notes) == (
        "blank",
        "b = todo()",
        ("So far these agree: alpha.",),
    )
    wrong = source.replace("alpha = todo()", "alpha = x @ v").replace(" b = todo()", " b = sigmoid(alpha + gamma)")
    assert checked(wrong, run, tmp_path).mistake == "threshold_sign"


def test_another_rate_or_score_differs_but_other_epochs_do_not(bp, tmp_path):
    run, source = bp
    assert "ETA is 0.125 in your file" in checked(re.sub(r"ETA = \S+", "ETA = 0.125", source), run, tmp_path).notes[-1]
    assert checked(source.replace("sum(axis=1) / 2", "sum(axis=1)"), run, tmp_path).difference.quantity == "curve"
    assert len(checked(source.replace("EPOCHS = 3", "EPOCHS = 9"), run, tmp_path).curves["train_loss"]) == 10


def test_training_that_runs_out_of_time_still_agrees(bp, tmp_path):
    run, source = bp
    verdict = examine(source, tmp_path / "mine.py", run, Allowance(training=-1), lambda: None)
    assert verdict.agrees
    assert verdict.curves["train_loss"].tolist() == [[0, pytest.approx(run.metrics["train_loss"])]]


@pytest.mark.parametrize("encoding", ["gbk", "utf-8-sig", "utf-16"])
def test_a_file_is_read_as_windows_editors_save_it(tmp_path, encoding):
    (tmp_path / "a.py").write_bytes("# 连接权\r\nw = 1\r\n".encode(encoding))
    assert read_source(tmp_path / "a.py") == "# 连接权\nw = 1\n"


def test_the_command_runs_a_file_in_a_chinese_folder_without_pythonpath(tmp_path, capsys, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    (folder := tmp_path / "神经网络 作业").mkdir()
    _, source = written("bp", folder)
    (folder / "mine.py").write_bytes(source.replace(HIDDEN_TERM, "e = w @ g  # 隐层").encode("gb18030"))
    assert main(["check", str(folder / "mine.py"), "--json"]) == 1
    found = json.loads(capsys.readouterr().out)
    first = found["first_difference"]
    assert (found["agrees"], first["step"], first["quantity"], first["mistake"]) == (False, 1, "e", "missing_slope")
    assert 4 <= first["got"] / first["expected"] < 10  # the slope is at most ¼


def test_a_file_that_names_no_run_is_not_executed(tmp_path):
    (tmp_path / "a.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    assert main(["check", str(tmp_path / "a.py")]) == 2
    assert not (tmp_path / "ran").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("new", "outcome"),
    [
        ("while True: pass", "timeout"),
        ("while True: print('x' * 1000)", "timeout"),
        ("e = sum(range(10**12))", "timeout"),  # which never lets another thread of Python's run
        ("import sys; e = float(sys.stdin.readline())", "exception"),
    ],
)
def test_a_program_that_would_hang_is_ended_at_its_line(bp, tmp_path, new, outcome):
    run, source = bp
    verdict = check_program(source.replace(HIDDEN_TERM, new), tmp_path / "mine.py", run, seconds=1.5)
    assert (verdict.outcome, verdict.code) == (outcome, new)


@pytest.mark.slow
def test_cancelling_ends_the_process(bp, tmp_path):
    run, source = bp
    beat = tmp_path / "beat"

    def waiting():
        if beat.exists():
            raise KeyboardInterrupt

    endless = source.replace(HIDDEN_TERM, "while True: open('beat', 'w').close()")
    with pytest.raises(KeyboardInterrupt):
        check_program(endless, tmp_path / "mine.py", run, 600, waiting)
    beat.unlink()
    assert check_program(source, tmp_path / "mine.py", run).agrees
    assert not beat.exists()
