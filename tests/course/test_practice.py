from math import exp, floor, tanh
from random import Random

import pytest

from nnviz.core.markup import plain
from nnviz.core.presenter import View
from nnviz.course.answers import AnswerKey
from nnviz.course.marking import mark
from nnviz.course.misses import Misses
from nnviz.course.mistakes import usual_mistakes
from nnviz.course.practice import MIXED, Attempt, Practice
from nnviz.course.problems import formulas_of
from nnviz.course.templates import bundled
from nnviz.course.worked import worked_steps
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from tests.course.test_worksheets import givens, printed, problems, sigmoid


def opened(kind):
    """Return an attempt, its givens, its blanks' numbers by name, and their answers."""
    attempt = Attempt(problem := problems(kind)[0])
    blanks = list(enumerate(attempt.key.blanks))[::-1]
    numbers = {str(blank.entry.symbol): number for number, blank in blanks}
    key = {str(blank.entry.symbol): blank.entry.value for _, blank in blanks}
    return attempt, givens(problem) | printed(problem.parts[0].sample), numbers, key


# Marking


@pytest.mark.parametrize("kind", bundled())
def test_the_printed_key_is_marked_right(kind):
    attempt = Attempt(problems(kind)[0])
    for number, blank in enumerate(attempt.key.blanks):
        assert attempt.answer(number, plain(blank.entry.shown)).verdict == "right", str(blank.entry.symbol)
    assert attempt.finished and all(attempt.first_tries.values())


def test_a_changed_answer_is_followed_through_the_whole_of_bp():
    attempt, n, at, key = opened("bp")
    b = 0.123
    out = sigmoid(n["w_11"] * b + n["w_21"] * key["b_2"] - n["θ_1"])
    e = b * (1 - b) * n["w_11"] * out * (1 - out) * (n["y_1"] - out)
    followed = attempt.key.followed_through(at["v_11"], {at["b_1"]: b})
    assert followed.value == pytest.approx(n["v_11"] + n["η"] * e * n["x_1"])
    assert attempt.key.uses(at["e_1"]) == [at["b_1"], at["g_1"]]


def test_an_answer_that_follows_from_a_wrong_one_is_no_second_miss():
    attempt, n, at, key = opened("bp")
    assert attempt.answer(at["α_1"], "3").verdict == "wrong"
    marked = attempt.answer(at["b_1"], f"{sigmoid(3 - n['γ_1']):.4f}")
    assert marked.verdict == "unclear" and "method is right" in marked.comment
    assert attempt.first_tries == {at["α_1"]: False}
    assert attempt.answer(at["b_1"], f"{key['b_1']:.4f}").verdict == "right"


def test_an_answer_that_follows_from_accepted_rounding_is_right():
    for problem in problems("boltzmann", count=6):
        attempt, typed = Attempt(problem), {}
        for number in range(len(attempt.key.blanks)):
            typed[number] = round(attempt.key.followed_through(number, typed).value, 3)
            assert attempt.answer(number, f"{typed[number]:.3f}").verdict == "right"


def test_the_last_decimal_may_be_rounded_the_other_way_but_no_further():
    attempt, _, at, key = opened("bp")
    below = floor(key["v_11"] * 1e4) / 1e4
    verdicts = [attempt.answer(at["v_11"], f"{below + units / 1e4:.4f}").verdict for units in (4, 1, 0)]
    assert verdicts == ["wrong", "right", "right"]


def test_the_working_of_a_blank_has_the_lines_that_are_not_asked():
    attempt, _, at, _ = opened("bp")
    assert [plain(line.name) for line in attempt.reveal(at["v_11"])] == ["Δv_11", "v_11"]
    assert attempt.first_tries == {at["v_11"]: False}


# Usual mistakes, each made by hand here


def named(attempt, number, value):
    marked = attempt.answer(number, f"{value:.6f}")
    assert marked.verdict == "wrong"
    return marked.comment


def test_a_mistake_in_a_line_that_is_not_asked_is_named():
    attempt, n, at, key = opened("rbf")
    assert "learning rate" in named(attempt, at["w_11"], n["w_11"] + key["g_1"] * key["ρ_1"])


def test_an_rbf_units_mistakes_are_named():
    attempt, n, at, key = opened("rbf")
    assert "square root" in named(attempt, at["d_1^2"], key["d_1^2"] ** 0.5)
    assert "minus sign" in named(attempt, at["ρ_1"], exp(n["β_1"] * key["d_1^2"]))
    assert "threshold was left out" in named(attempt, at["ŷ_1"], key["ŷ_1"] + n["θ_1"])


def test_an_elman_units_mistakes_are_named():
    attempt, n, at, key = opened("elman")
    assert "threshold was added" in named(attempt, at["b_1^([1])"], tanh(n["v_11"] * n["x_1^([1])"] + n["γ_1"]))
    assert "slope" in named(attempt, at["e_1^([1])"], n["w_11"] * key["g_1"])


def test_an_rbms_mistakes_are_named():
    attempt, n, at, key = opened("rbm")
    assert "bias was left out" in named(attempt, at["p_1"], sigmoid(sum(n[f"w_{i}1"] * n[f"v_{i}"] for i in "123")))
    change = n["v_1"] * key["p_1"] - key["v′_1"] * key["p′_1"]
    assert "learning rate" in named(attempt, at["w_11"], n["w_11"] + change)


def test_a_templates_own_mistakes_are_named():
    attempt, n, at, _ = opened("cnn-sizes")
    assert "biases" in named(attempt, at["N_1"], n["F"] * n["C"] * n["k"] ** 2)


@pytest.mark.slow
@pytest.mark.parametrize(
    "model",
    ["lms", "logistic", "mlp", "rbf", "cascade-correlation", "boltzmann", "rbm", "dbn", "elman", "cnn", "word2vec"],
)
def test_the_quiz_names_mistakes_in_every_gradient_network_and_still_takes_the_right_answer(model):
    run = Run(problems("rbf")[0].experiment if model == "rbf" else Experiment(model))
    comments = set()
    for formula in formulas_of(worked_steps(run, View(), 1, 2)):
        assert mark(repr(formula.value), formula, 4).verdict == "right"
        comments |= {mark(f"{each.value:.10g}", formula, 10).comment for each in usual_mistakes(formula)}
    assert len(comments - {"Right.", "Not yet. Try again, or see the working."}) >= 4


# Misses


def test_a_miss_returns_after_one_three_and_seven_days_and_is_then_forgotten():
    misses, days = Misses(), []
    misses.note_miss("bp", "g", 100)
    for day in range(100, 130):
        misses = Misses(str(misses))
        days += [day] * bool(misses.due(day))
        misses.note_pass("bp", "g", day)
    assert days == [100, 101, 104, 111] and not misses


def test_a_damaged_record_keeps_its_good_lines():
    assert Misses("what\n0 5 bp g\n9 5 bp e\n1 x bp w").due(5) == {"bp": ["g"]}


def solve(practice, kind, miss=None):
    attempt = practice.start(practice.new_problem(kind, "zhou"))
    for number, blank in enumerate(attempt.key.blanks):
        if str(blank.entry.symbol) == miss:
            practice.answer(number, "-987")
        practice.answer(number, plain(blank.entry.shown))


def test_a_miss_comes_round_among_mixed_problems_until_it_is_answered_at_the_first_try():
    practice = Practice(Misses(), Random(0), lambda: 100)
    solve(practice, "svm", miss="w_2")
    assert practice.due() == {"svm": ["w"]} and practice.next_kind(MIXED) != "svm"
    solve(practice, "cnn")
    assert practice.next_kind(MIXED) == "svm"
    solve(practice, "svm", miss="b")
    assert practice.due() == {"svm": ["b"]}
    solve(practice, "svm")
    assert not practice.due() and practice.misses.due(101) == {"svm": ["w", "b"]}


def test_another_one_is_never_the_same_one_even_from_the_same_seed():
    practice = Practice(Misses(), rng := Random(0))
    first = practice.start(practice.new_problem("cnn-sizes", "zhou")).problem
    rng.seed(0)
    assert practice.new_problem("cnn-sizes", "zhou").numbers != first.numbers


def test_a_key_has_a_line_for_each_blank_that_changes():
    key = AnswerKey.of(problems("competitive")[0])
    kept = [number for number, blank in enumerate(key.blanks) if blank.line is None]
    assert all(key.blanks[number].entry.new and not key.working(number) for number in kept)
    assert len(kept) < len(key.blanks)
