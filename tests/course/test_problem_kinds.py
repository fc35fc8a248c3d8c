"""Every network has problems, each is worth setting, and the keys agree with the networks or with arithmetic here."""

from itertools import product
from math import exp, log, tanh
from pathlib import Path

import numpy as np
import pytest

from nnviz.core.errors import UserError
from nnviz.core.expression import Best, Binary, within
from nnviz.core.notation import NOTATIONS
from nnviz.core.presenter import View
from nnviz.course.answers import AnswerKey
from nnviz.course.marking import old_value
from nnviz.course.problems import formulas_of
from nnviz.course.templates import bundled, read
from nnviz.course.worked import worked_steps
from nnviz.course.worksheets import draw
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.models.catalogue import CATALOGUE
from tests.course.test_worksheets import agrees, givens, own, printed, problems, sigmoid


def papers(kind, count=6):
    """Yield each problem with its givens and its answers, by name."""
    for problem in problems(kind, count=count):
        yield problem, givens(problem), {str(b.symbol): b.value for part in problem.parts for b in part.blanks}


def array(numbers, letter, *shape, sup=""):
    places = product(*(range(1, size + 1) for size in shape))
    return np.reshape([numbers[f"{letter}_{''.join(map(str, at))}{sup}"] for at in places], shape)


def after(problem, steps=1):
    run = Run(problem.experiment)
    run.advance(steps, rules=False)
    return run


def test_every_bundled_network_has_a_problem():
    assert {template.model for template in bundled().values()} == set(CATALOGUE)


@pytest.mark.slow
@pytest.mark.parametrize("kind", bundled())
def test_problems_of_many_seeds_are_round_and_have_no_ties_and_something_changes(kind):
    found = [draw([bundled()[kind]], 1, seed).problems[0] for seed in range(40 if bundled()[kind].working else 8)]
    assert len({problem.numbers for problem in found}) > 0.7 * len(found)
    for problem in found:
        assert all(isinstance(number, str) or number == round(number, 2) for number in problem.numbers)
        assert problem.experiment is None or after(problem).step == 1
        formulas = formulas_of(part.working for part in problem.parts)
        answers = [blank.value for part in problem.parts for blank in part.blanks]
        assert 2 <= len(answers) <= 40 and len(set(answers)) > 1
        assert all(abs(answer) < 1e6 for answer in answers)
        changes = [abs(f.value - old_value(f)) for f in formulas if old_value(f) is not None]
        assert not changes or max(changes) > 0.001
        for part in (part for formula in formulas for part in within(formula.expression)):
            if isinstance(part, Best):
                terms = np.atleast_1d(part.term.evaluate())
                assert np.sum(abs(terms - (terms.min() if "min" in part.kind else terms.max())) < 1e-4) == 1
            elif isinstance(part, Binary) and part.sign in ">≥" and kind not in ("mp-neuron", "art"):
                assert abs(part.left.evaluate() - part.right.evaluate()) > 1e-4


@pytest.mark.slow
@pytest.mark.parametrize("notation", NOTATIONS)
def test_every_kind_fills_a_sheet_in_every_notation(notation):
    sheet = draw(list(bundled().values()), 2 * len(bundled()), 3, notation)
    for problem in sheet.problems:
        key = AnswerKey.of(problem)
        for number, blank in enumerate(key.blanks):
            assert key.formula(number).value == pytest.approx(blank.entry.value, abs=1e-11)


def test_accumulated_bp_descends_the_sum_of_the_errors():
    def error(n):
        total = 0
        for k in ("^([1])", "^([2])"):
            b = sigmoid(n["v_11"] * n[f"x_1{k}"] + n["v_21"] * n[f"x_2{k}"] - n["γ_1"])
            total += (sigmoid(n["w_11"] * b - n["θ_1"]) - n[f"y_1{k}"]) ** 2 / 2
        return total

    for problem in problems("bp-accumulated"):
        (part,) = problem.parts
        n, new = givens(problem) | printed(part.sample), printed(blank for blank in part.blanks if blank.new)
        assert len(new) == 5 and len(printed(part.blanks)) == len(part.blanks)
        for name, value in new.items():
            slope = (error(n | {name: n[name] + 1e-6}) - error(n | {name: n[name] - 1e-6})) / 2e-6
            assert value == pytest.approx(n[name] - n["η"] * slope, abs=5.001e-5)


def test_the_svm_key_is_what_smo_finds():
    for problem, n, key in papers("svm"):
        found = after(problem, 200).parameters
        assert found["alpha"][0] == pytest.approx([key["α"], key["α"], 0], abs=1e-6)
        w = (found["alpha"][0] * [1, -1, 1]) @ array(n, "x", 3, 2)
        assert [*w, *found["bias"], 2 / np.hypot(*w)] == pytest.approx(
            [key[k] for k in ("w_1", "w_2", "b", "γ")], abs=1e-5
        )


def test_the_maxnet_and_bam_keys_are_the_networks_steps():
    for problem, _, key in papers("hamming"):
        np.testing.assert_allclose(array(key, "c", 3), after(problem, 2).model.activities, atol=1e-12)
    for problem, _, key in papers("bam"):
        model = after(problem, 3).model
        assert (array(key, "w", 4, 2) == model.weights).all() and (array(key, "r", 2) == model.y).all()


def test_the_hopfield_tank_key_is_the_networks_step():
    for problem, _, key in papers("hopfield-tank"):
        assert after(problem).parameters["potentials"][0, 0] == pytest.approx(key["u′_11"], abs=1e-9)


def test_the_boltzmann_key_is_the_machines_exact_update():
    for problem, _, key in papers("boltzmann"):
        assert after(problem).parameters["weights"][0, 1] == pytest.approx(key["w"], abs=1e-9)


def test_a_boltzmann_units_gap_is_a_difference_of_energies():
    for _, n, key in papers("boltzmann-flip"):
        w = np.array([[0, n["w_12"], n["w_13"]], [0, 0, n["w_23"]], [0, 0, 0]])
        s, theta = array(n, "s", 3), array(n, "θ", 3)
        for i in (0, 1):
            off, on = (np.where(np.arange(3) == i, state, s) for state in (0, 1))
            weights = [exp((state @ w @ state + theta @ state) / n["T"]) for state in (off, on)]
            assert key[f"P_{i + 1}"] == pytest.approx(weights[1] / sum(weights))
            s[i] = key[f"P_{i + 1}"] > n[f"r_{i + 1}"]
            assert key[f"s′_{i + 1}"] == s[i]


def test_the_dbn_key_is_what_the_stack_passes_up_and_holds():
    for problem, n, key in papers("dbn"):
        run = Run(problem.experiment)
        assert run.model.up(array(n, "v", 3)[None], 2)[0] == pytest.approx(array(key, "q", 2))
        sizes = [sum(v.size for name, v in run.parameters.items() if ("rbm" in name) == side) for side in (True, False)]
        assert sizes == [key["N_1"], key["N_2"]]


def test_the_cascades_score_is_a_covariance():
    for _, n, key in papers("cascade-correlation"):
        error = array(n, "y", 4) - array(n, "ŷ", 4)
        scores = [abs(3 * np.cov(outputs, error)[0, 1]) for outputs in array(n, "V", 2, 4)]
        assert array(key, "S", 2) == pytest.approx(scores)
        assert key["c"] == np.argmax(scores) + 1


def test_the_cascades_second_unit_hears_the_first():
    for problem, n, _ in papers("cascade-output"):
        x = array(n, "x", 2)
        net = x @ array(n, "v", 2, 2) - array(n, "γ", 2)
        b = np.array([tanh(net[0]), tanh(net[1] + n["a"] * tanh(net[0]))])
        out = x @ array(n, "u", 2) + b @ array(n, "w", 2) - n["θ"]
        w = array(n, "w", 2) - n["η"] * (out - n["y"]) * b
        agrees(problem.parts[0], {"b_1": b[0], "b_2": b[1], "ŷ": out, "w_1": w[0], "w_2": w[1]})


def convolved(image, kernel):
    return (np.lib.stride_tricks.sliding_window_view(image, kernel.shape) * kernel).sum((2, 3))


def test_the_convolution_key_slides_the_kernel_and_relu_has_something_to_do():
    for _, n, key in papers("cnn"):
        z = convolved(array(n, "x", 3, 3), array(n, "K", 2, 2)) + n["b"]
        assert (array(key, "z", 2, 2) == z).all() and (array(key, "a", 2, 2) == z.clip(0)).all()
        assert z.min() < 0 < z.max() == key["p"]


def test_the_kernels_gradient_is_that_of_a_loss_with_these_deltas():
    for _, n, key in papers("cnn-gradient"):
        x, delta = array(n, "x", 3, 3), array(n, "δ", 2, 2)
        gradient = np.reshape([(convolved(x, unit.reshape(2, 2)) * delta).sum() for unit in np.eye(4)], (2, 2))
        assert array(key, "K", 2, 2) == pytest.approx(array(n, "K", 2, 2) - n["η"] * gradient)
        assert key["b"] == pytest.approx(n["b"] - n["η"] * delta.sum())


def test_the_sizes_are_counts_of_window_positions():
    for _, n, key in papers("cnn-sizes", 20):
        n = {name: int(value) for name, value in n.items()}
        side = len(range(0, n["n"] + 2 * n["p"] - n["k"] + 1, n["s"]))
        pooled = len(range(0, side - 1, 2))
        inputs = np.empty((n["F"], pooled, pooled)).size
        counts = np.empty((n["F"], n["C"], n["k"], n["k"])).size + n["F"], inputs * n["U"] + n["U"]
        assert list(key.values()) == [side, pooled, inputs, *counts]


def test_negative_sampling_descends_its_loss():
    def loss(n):
        s = array(n, "u", 2, 2) @ array(n, "v", 2)
        return -log(sigmoid(s[0])) - log(sigmoid(-s[1]))

    for _, n, key in papers("word2vec"):
        assert key["E"] == pytest.approx(loss(n))
        for name in ("v_1", "v_2", "u_11", "u_12", "u_21", "u_22"):
            slope = (loss(n | {name: n[name] + 1e-6}) - loss(n | {name: n[name] - 1e-6})) / 2e-6
            assert key[name] == pytest.approx(n[name] - n["η"] * slope, abs=1e-7)


def test_cbow_takes_the_softmax_of_the_mean():
    for _, n, key in papers("word2vec-cbow"):
        y = np.exp(array(n, "u", 3, 2) @ array(n, "v", 3, 2)[::2].mean(0))
        assert [*array(key, "y", 3), key["E"]] == pytest.approx([*y / y.sum(), -log(y[1] / y.sum())])


def test_the_attention_template_gives_the_transformers_numbers():
    for _, n, key in papers("attention"):
        weights = {
            name: array(n, letter, 2, 2).tolist()
            for name, letter in zip(("query_1", "key_1", "value_1"), "abc", strict=True)
        }
        run = Run(Experiment("transformer", {"inputs": array(n, "x", 3, 2).tolist()}, parameters=weights))
        _, scored, attended, mixed = run.model.step(0)
        assert [*array(key, "s", 3), *array(key, "p", 3), *array(key, "h", 2)] == pytest.approx(
            [*scored.s[0, 0, 2], *attended.a[0, 0, 2], *mixed.h[2]]
        )


def test_the_manuals_template_with_its_own_working_sets_a_problem(tmp_path):
    page = (Path(__file__).parents[2] / "docs/en/reference/worksheets.md").read_text("utf-8")
    (tmp_path / "own.toml").write_text(page.split("```toml")[2].partition("```")[0], "utf-8")
    (problem,) = draw([read(tmp_path / "own.toml")], 1, 0).problems
    n = givens(problem)
    outputs = (array(n, "x", 3) @ array(n, "w", 3, 2) + array(n, "b", 2)).clip(0)
    agrees(problem.parts[0], {"a_1": outputs[0], "a_2": outputs[1]})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("α = 2 / q", "α = 2 / Q", "neither given nor worked out"),
        ("α = 2 / q", "α = 2 /", "cannot be read"),
        ("α = 2 / q", "α = open(1)", "cannot be read"),
        ("α = 2 / q", "α = x", "cannot be read"),
        ("α = 2 / q", "2 / q", "cannot be read"),
        ("α = 2 / q", "α = x[4,1]", "x_41"),
        ("α = 2 / q", "α = " + "q+" * 200 + "q", "limit is 200"),
        ("α = 2 / q", "α = 2 / 0", "only 0 different"),
        ("i = 2", "j = 2", "index i"),
        ("i = 2", "i = 1000", "limit is 81"),
        ("i = 2", "i = 0", "wrong kind"),
        (r'"\$x\[3,2\]"', '"three"', "numbers.x"),
        ("\nlines", "\nline", "working"),
        ("why.zh", "because.zh", "working.mistakes"),
    ],
)
def test_faulty_working_is_refused(tmp_path, monkeypatch, old, new, message):
    monkeypatch.setattr("nnviz.course.worksheets.MOST_TRIES", 3)
    with pytest.raises(UserError, match=message):
        draw([own(tmp_path, "svm", old, new)], 1, 0)


# The network that a problem opens on the canvas reaches the key's answers


def worked(problem, steps):
    return formulas_of(worked_steps(Run(problem.experiment), View(), steps))


@pytest.mark.parametrize(
    ("kind", "steps", "letters"),
    [
        ("rbm", 1, "p h q′ v′ p′ w"),
        ("boltzmann-flip", 2, "ΔE P s′"),
        ("cnn", 1, "z a p"),
        ("word2vec", 1, "s y E v u"),
        ("word2vec-cbow", 1, "h s y E"),
        ("delta-rule", 1, "o δ w θ"),
        ("hopfield-energy", 3, "h s′ E′"),
        ("elman-forward", 3, "h y"),
        ("cascade-first-stage", 1, "ŷ g u θ"),
    ],
)
@pytest.mark.parametrize("count", [1, pytest.param(20, marks=pytest.mark.slow)])
def test_the_networks_own_working_has_the_keys_answers(kind, steps, letters, count):
    for problem in problems(kind, count=count):
        results = np.array([formula.value for formula in worked(problem, steps)])
        asked = [blank for blank in problem.parts[0].blanks if blank.symbol.base in letters.split()]
        assert {blank.symbol.base for blank in asked} == set(letters.split())
        assert [str(blank.symbol) for blank in asked if abs(results - blank.value).min() > 1e-6] == []


def test_the_hebb_nets_key_is_the_networks_pass():
    for problem, _, key in papers("hebb-targets"):
        found = after(problem, 3).parameters
        assert [*found["weights"].ravel(), *found["bias"]] == [key[name] for name in ("w_1", "w_2", "w_3", "b")]


def test_the_dual_perceptrons_key_is_the_networks_pass():
    for problem, _, key in papers("perceptron-dual"):
        found = after(problem, 3).parameters
        assert [*found["alpha"].ravel(), *found["bias_1"]] == [key[name] for name in ("α_1", "α_2", "α_3", "b")]
