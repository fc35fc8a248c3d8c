import re
from dataclasses import replace
from functools import cache
from math import exp
from pathlib import Path
from random import Random

import numpy as np
import pytest

from nnviz.core.errors import UserError
from nnviz.core.expression import Best, Sum, Var, within
from nnviz.core.markup import Node, plain
from nnviz.core.notation import NOTATIONS
from nnviz.core.resources import RESOURCES
from nnviz.course.problems import formulas_of
from nnviz.course.templates import bundled, read, suited_to, templates_named
from nnviz.course.wording import wording
from nnviz.course.worksheets import PROBLEMS, draw

# A template's own working is refused if it uses what is not given, and a batch has a test of its own.
ONE_SAMPLE_A_STEP = [name for name, each in bundled().items() if not each.working and name != "bp-accumulated"]


@cache
def drawn(kind, notation, count):
    return draw([bundled()[kind]], count, 7, notation).problems


def problems(kind, notation="zhou", count=2):
    return drawn(kind, notation, count)


def printed(entries):
    """By name, as they are read from the page."""
    numbers = (entry for entry in entries if not isinstance(entry.value, str))
    return {str(entry.symbol): float(plain(entry.shown).replace("−", "-")) for entry in numbers}


def givens(problem):
    return printed(entry for entries in problem.givens for entry in entries)


def papers(found):
    return [(problem.template.name, givens(problem), [printed(p.sample) for p in problem.parts]) for problem in found]


def agrees(part, expected):
    assert printed(part.blanks) == pytest.approx(expected, abs=5.0001e-5)


def sigmoid(z):
    return 1 / (1 + exp(-z))


# Solvable from the paper


def key(symbol):
    """Without the marks of time and sample, which say nothing where a step takes one sample."""
    return symbol.base, symbol.sub, re.sub(r"\[.\]|^[kpn]$", "", symbol.sup)


def operands(formula):
    """Each number that the formula reads, with a sum's index written out."""
    index = {
        id(var): part.index
        for part in within(formula.expression)
        if isinstance(part, Sum | Best)
        for var in within(part.term)
    }
    for var in within(formula.expression):
        if isinstance(var, Var):
            base, sub, sup = key(var.symbol)
            for term, value in enumerate(np.atleast_1d(var.value), 1):
                yield (base, sub.replace(index.get(id(var), "?"), str(term)), sup), value


def in_words(kind, name, known):
    """What the bundled questions state in their text."""
    base, sub, _ = name
    match kind, base:
        case "som", "u":
            return known["c", "", ""] if sub == "c" else int(sub)
        case ("som", "v") | ("art", "t"):
            return 1
        case "art", "b":
            return 0.2
        case "art", "|I|":
            return sum(known["I", i, ""] for i in "1234")
        case "madaline", "K":
            return 1
        case "hopfield", "w":
            return known.get(("w", sub[::-1], ""), 0)
    raise AssertionError(f"{name} is not on the paper")


@pytest.mark.parametrize("notation", NOTATIONS)
@pytest.mark.parametrize("kind", ONE_SAMPLE_A_STEP)
def test_every_operand_in_the_key_is_printed_or_found_earlier(kind, notation):
    for problem in problems(kind, notation):
        known, checked = {key(entry.symbol): entry.value for entries in problem.givens for entry in entries}, 0
        for part in problem.parts:
            known |= {key(entry.symbol): entry.value for entry in part.sample}
            for phase in part.working.phases:
                updated = {}
                for formula in phase.formulas:
                    for name, value in operands(formula):
                        if name[0] == "|t|":  # the ones in the template that this phase makes
                            expected = sum(f.value for f in phase.formulas if f.result.symbol.base == "t")
                        else:
                            seen = known | updated if kind == "art" else known
                            expected = seen[name] if name in seen else in_words(kind, name, known)
                        assert value == pytest.approx(expected, abs=1e-12), (name, str(formula.result.symbol))
                        checked += 1
                    base, sub, sup = key(formula.result.symbol)
                    (updated if formula.relation == "←" else known)[base.rstrip("′"), sub, sup] = formula.value
                known |= updated
            for blank in part.blanks:
                base, sub, sup = key(blank.symbol)
                assert blank.value == pytest.approx(known[base.rstrip("′"), sub, sup], abs=1e-12)
        assert checked > 10


# Against arithmetic of our own, from the printed givens


@pytest.mark.parametrize(("kind", "outputs"), [("bp", "1"), ("bp-two-outputs", "12")])
def test_the_bp_key_follows_from_the_givens_in_zhous_notation(kind, outputs):
    for problem in problems(kind):
        (part,) = problem.parts
        n, found = givens(problem) | printed(part.sample), {}
        for h in "12":
            found[f"α_{h}"] = sum(n[f"v_{i}{h}"] * n[f"x_{i}"] for i in "12")
            found[f"b_{h}"] = sigmoid(found[f"α_{h}"] - n[f"γ_{h}"])
        for j in outputs:
            found[f"β_{j}"] = sum(n[f"w_{h}{j}"] * found[f"b_{h}"] for h in "12")
            out = found[f"ŷ_{j}"] = sigmoid(found[f"β_{j}"] - n[f"θ_{j}"])
            g = found[f"g_{j}"] = out * (1 - out) * (n[f"y_{j}"] - out)
            found[f"θ_{j}"] = n[f"θ_{j}"] - n["η"] * g
            found |= {f"w_{h}{j}": n[f"w_{h}{j}"] + n["η"] * g * found[f"b_{h}"] for h in "12"}
        for h in "12":
            b = found[f"b_{h}"]
            e = found[f"e_{h}"] = b * (1 - b) * sum(n[f"w_{h}{j}"] * found[f"g_{j}"] for j in outputs)
            found[f"γ_{h}"] = n[f"γ_{h}"] - n["η"] * e
            found |= {f"v_{i}{h}": n[f"v_{i}{h}"] + n["η"] * e * n[f"x_{i}"] for i in "12"}
            assert abs(e) >= 0.001
        agrees(part, found | {"E": sum((found[f"ŷ_{j}"] - n[f"y_{j}"]) ** 2 for j in outputs) / 2})


def test_dudas_new_weights_descend_the_error_that_the_question_defines():
    def error(n):
        y = [1] + [sigmoid(n[f"w_{j}0^(1)"] + sum(n[f"w_{j}{i}^(1)"] * n[f"x_{i}"] for i in "12")) for j in "12"]
        return sum((n[f"t_{k}"] - sigmoid(sum(n[f"w_{k}{j}^(2)"] * y[j] for j in range(3)))) ** 2 for k in "12") / 2

    for problem in problems("bp-two-outputs", "duda"):
        n = givens(problem) | printed(problem.parts[0].sample)
        new = printed(blank for blank in problem.parts[0].blanks if blank.new)
        assert len(new) == 12
        for name, value in new.items():
            slope = (error(n | {name: n[name] + 1e-6}) - error(n | {name: n[name] - 1e-6})) / 2e-6
            assert value == pytest.approx(n[name] - n["η"] * slope, abs=5.001e-5)


def test_the_perceptron_key_follows_from_the_givens_and_has_a_mistake_to_mend():
    for problem in problems("perceptron", count=5):
        n, errors = givens(problem), []
        for part in problem.parts:
            n |= printed(part.sample)
            total = n["w_11"] * n["x_1"] + n["w_21"] * n["x_2"]
            assert abs(total - n["θ_1"]) > 0.001
            errors.append(e := n["y_1"] - (total >= n["θ_1"]))
            new = {f"w_{i}1": n[f"w_{i}1"] + n["η"] * e * n[f"x_{i}"] for i in "12"} | {"θ_1": n["θ_1"] - n["η"] * e}
            agrees(part, {"β_1": total, "ŷ_1": n["y_1"] - e, "e_1": e} | new)
            n |= new
        assert any(errors)


def test_the_som_key_follows_from_the_givens_and_has_one_winner():
    for problem in problems("som", count=5):
        (part,) = problem.parts
        n = givens(problem) | printed(part.sample)
        far = {j: sum((n[f"x_{i}"] - n[f"w_{i}{j}"]) ** 2 for i in "12") for j in (1, 2, 3)}
        winner, second, _ = sorted(far, key=far.get)
        assert far[second] - far[winner] > 0.001
        found = {"c": winner}
        for j in far:
            pull = exp(-((j - winner) ** 2) / (2 * n["σ"] ** 2))
            found |= {f"d_{j}^2": far[j], f"h_{j}": pull}
            found |= {f"w_{i}{j}": n[f"w_{i}{j}"] + n["η"] * pull * (n[f"x_{i}"] - n[f"w_{i}{j}"]) for i in "12"}
        agrees(part, found)


# Drawing


@pytest.mark.parametrize("kind", ["perceptron", "competitive", "lvq", "som", "art"])
def test_the_blanks_are_the_same_whatever_the_answers(kind):
    found = problems(kind, count=5)
    assert len({str([[str(blank.symbol) for blank in part.blanks] for part in p.parts]) for p in found}) == 1


def test_a_problem_is_the_same_however_many_are_drawn():
    assert papers(problems("perceptron", count=5)[:2]) == papers(problems("perceptron"))


def test_the_winner_is_named_after_every_distance():
    names = [str(formula.result.symbol) for formula in formulas_of([problems("som")[0].parts[0].working])]
    assert names[:4] == ["d_1^2", "d_2^2", "d_3^2", "c"]


def test_notations_set_the_same_problem_and_a_threshold_is_minus_the_bias():
    for zhou, duda in zip(problems("bp"), problems("bp", "duda"), strict=True):
        assert zhou.experiment == duda.experiment
        assert givens(zhou)["θ_1"] == -givens(duda)["w_10^(2)"] != 0
        assert givens(zhou)["v_12"] == givens(duda)["w_21^(1)"]


def test_kinds_take_turns_and_the_seed_decides():
    kinds = [bundled()["hebb"], bundled()["som"]]
    sheet = papers(draw(kinds, 3, 7).problems)
    assert sheet == papers([problems("hebb")[0], problems("som")[0], problems("hebb")[1]])
    assert papers(draw(kinds, 1, 8).problems) != sheet[:1]
    assert templates_named("mixed") == list(bundled().values())
    assert (suited_to("mlp"), suited_to("som"), suited_to("winnow")) == ("bp", "som", "bp")


@pytest.mark.parametrize("count", [0, PROBLEMS.most + 1])
def test_a_count_out_of_range_is_refused(count):
    with pytest.raises(UserError, match="problem"):
        draw([bundled()["bp"]], count, 0)


@pytest.mark.slow
def test_arts_few_patterns_fill_the_longest_sheet():
    assert len({str(paper) for paper in papers(draw([bundled()["art"]], PROBLEMS.most, 0).problems)}) == PROBLEMS.most


# Templates


def test_wording_chooses_a_notation_and_sets_its_mathematics():
    text = "A [[threshold $θ_1$ // bias $w_{10}^{(2)}$]] costs $5"
    spelt = ["".join(p if isinstance(p, str) else plain(p) for p in wording(text, notation)) for notation in NOTATIONS]
    assert spelt == ["A threshold θ_1 costs $5", "A bias w_10^(2) costs $5", "A bias w_10^(2) costs $5"]


@pytest.mark.parametrize("kind", bundled())
def test_both_languages_state_the_same_mathematics(kind):
    for notation in NOTATIONS:
        english, chinese = (wording(bundled()[kind].question.versions[code], notation) for code in ("en", "zh"))
        assert {p for p in english if isinstance(p, Node)} == {p for p in chinese if isinstance(p, Node)}
        assert not re.search(r"\$|\[\[|//", "".join(p for p in english + chinese if isinstance(p, str)))


def own(tmp_path, kind, *changes):
    text = (RESOURCES / "problems" / f"{kind}.toml").read_text("utf-8")
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        text, count = re.subn(old, new, text)
        assert count
    (tmp_path / "own.toml").write_text(text, "utf-8")
    return read(tmp_path / "own.toml")


def test_a_narrow_template_gives_each_of_its_problems_once_and_then_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr("nnviz.course.worksheets.MOST_TRIES", 12)
    fixed = "data.inputs = [[1, 2, 1], [1, 0, 1]]"
    template = own(tmp_path, "hebb", "data.inputs.*", fixed, "\nw = .*", "\nw = [0.5]")
    assert {givens(problem)["η"] for problem in draw([template], 3, 0).problems} == {0.1, 0.2, 0.5}
    with pytest.raises(UserError, match="only 3 different"):
        draw([template], 4, 0)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("steps = 1", "stepz = 1", "Did you mean “steps”"),
        ("steps = 1", "steps = 0", "wrong kind"),
        ("steps = 1", "steps = 13", "limit is 12"),
        ("\nask.*", "", "“ask”"),
        ("\nask(.*) = .*", r'\nask\1 = ["Q"]', "Nothing is asked"),
        ("\nrate = .*", "", "Unknown range “rate”"),
        ("\nrate = .*", "\nrate = { from = 1, to = 0, step = 1 }", "draw.rate"),
        ("\nrate = .*", "\nrate = { from = 0, to = 1, step = 1e-9 }", "limit is 10,000"),
        ("\nparameters.weights_1.*", "", "cannot be printed exactly"),
        ("data.inputs.*", 'data.name = "xor"', "typed data"),
        (r"hidden = \[2\]", 'hidden = [2], optimiser = "adam"', "paper does not give"),
        ("steps = 1", 'given = { k = "nothing" }', "Unknown setting"),
    ],
)
def test_a_faulty_template_is_refused(tmp_path, old, new, message):
    with pytest.raises(UserError, match=message):
        draw([own(tmp_path, "bp", old, new)], 1, 0)


def test_the_template_in_the_docs_sets_a_problem(tmp_path):
    page = (Path(__file__).parents[2] / "docs/en/reference/worksheets.md").read_text("utf-8")
    (tmp_path / "own.toml").write_text(page.partition("```toml")[2].partition("```")[0], "utf-8")
    (problem,) = draw([read(tmp_path / "own.toml")], 1, 0, "duda").problems
    assert [list(printed(part.blanks)) for part in problem.parts] == [["z_1"], ["z_1", "w_11", "w_12", "w_10"]]


def test_a_number_too_large_for_a_float_is_refused():
    template = replace(next(each for each in bundled().values() if each.working), numbers={"η": 10**400})
    with pytest.raises(UserError, match="wrong kind"):
        template.givens(Random(0))
