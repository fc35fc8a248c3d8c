from pathlib import Path

import numpy as np
import pytest

from nnviz.core.errors import UserError
from nnviz.core.hand_problem import CONVERGENCE, OUTPUT, PASSES, Goal
from nnviz.core.presenter import View
from nnviz.course.documents.plain_text import plain_text
from nnviz.course.form_filling import fill
from nnviz.course.problem_form import INPUT, PARAMETER, SETTING, SIZE, TARGET, CellError, Place, ProblemForm
from nnviz.course.solution import worked_solution
from nnviz.course.typed_values import negated, number_in, rows_in
from nnviz.engine import experiment_file
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.models.catalogue import CATALOGUE

EXAMPLES = Path(__file__).parents[2] / "docs/examples/problems"
FIRST, INPUTS, ROWS = Place(INPUT, "", (0, 0)), Place(SIZE, "inputs"), Place(SIZE, "rows")
BP = "1 0 1 1  0.2 -0.3 0.4 0.1 -0.5 0.2  0.4 -0.2  -0.3 -0.2  -0.1  0.9"


def bp_form(notation="zhou"):
    form = ProblemForm("mlp", View(notation))
    fill(form, INPUTS, "3-2-1")
    return form


def solved(experiment):
    run = Run(experiment)
    document, _ = worked_solution(run, View(), experiment.goal)
    return run, plain_text(document).rpartition("\nAnswer\n")[2]


@pytest.mark.parametrize(
    "text, value",
    [("−0.5", -0.5), ("－０。５", -0.5), ("1/2", 0.5), ("-¾", -0.75), (" .5", 0.5), ("+1", 1), ("1½", 1.5)],
)
def test_a_number_is_read_as_people_write_it(text, value):
    assert number_in(text) == value and number_in(negated(text)) == -value


@pytest.mark.parametrize("text", ["", "1/0", "nan", "inf", "1e308/1e-308", "0,5", "1/2/3", "1_0", "0.5½", "½5"])
def test_other_texts_are_no_numbers(text):
    assert number_in(text) is None


@pytest.mark.parametrize(
    "text",
    ["1\t-2\r\n3\t1/2\r\n", "（1，−2），（3，1/2）", "[[1, -2], [3, 1 / 2]]", "1 -2; 3 ½", "a=1, b = -2\nw₁=3 → 1/2"],
)
def test_a_block_is_read_as_people_write_it(text):
    assert rows_in(text) == [["1", "-2"], ["3", "1/2"]]


def test_sixteen_numbers_make_a_bp_problem_whose_answer_is_the_chain_rule():
    form = bp_form()
    fill(form, FIRST, BP)
    assert len(form.layout().cells) == 16
    run, answer = solved(form.experiment())
    x, v, w = np.array([1, 0, 1]), np.array([[0.2, -0.3], [0.4, 0.1], [-0.5, 0.2]]), np.array([-0.3, -0.2])
    b = 1 / (1 + np.exp(-(x @ v - [0.4, -0.2])))
    y = 1 / (1 + np.exp(-(b @ w + 0.1)))
    g = y * (1 - y) * (1 - y)
    assert np.allclose(run.parameters["weights_1"], v + 0.9 * np.outer(x, b * (1 - b) * w * g))
    assert f"{-0.1 - 0.9 * g:.4f}".replace("-", "−") in answer
    form.find = OUTPUT
    assert f"{y:.4f}" in solved(form.experiment())[1]


def test_a_notation_decides_signs_and_rows_but_not_the_problem():
    zhou, modern = bp_form(), bp_form("modern")
    fill(zhou, FIRST, BP)
    fill(modern, FIRST, "1 0 1 1")
    fill(modern, Place(PARAMETER, "weights_1", (0, 0)), "0.2\t0.4\t-0.5\n-0.3\t0.1\t0.2")
    fill(modern, Place(PARAMETER, "bias_1", (0,)), "-0.4 0.2 -0.3 -0.2 0.1 0.9")
    expected = zhou.experiment()
    assert modern.experiment() == expected
    zhou.view = View("duda")
    assert zhou.experiment() == expected and zhou.texts[Place(PARAMETER, "bias_2", (0,))] == "0.1"


def test_nothing_is_lost_by_a_size_a_mistake_or_a_block_that_does_not_fit():
    form = bp_form()
    fill(form, FIRST, BP)
    expected = form.experiment()
    for size in ("2-1-1", "3-4-4-2", "3-0-1", "3-900-1"):
        fill(form, INPUTS, size)
        if size in ("3-0-1", "3-900-1"):
            with pytest.raises(UserError):
                form.layout()
        else:
            form.layout()
    fill(form, INPUTS, "3-2-1")
    for text in ("1 2 3\n4 5 6", "1 " * 30):
        with pytest.raises(UserError):
            fill(form, Place(PARAMETER, "weights_1", (0, 0)), text)
    form.clear()
    form.clear()
    assert form.experiment() == expected
    for text in ("o.4", ""):
        fill(form, place := Place(PARAMETER, "weights_1", (1, 0)), text)
        with pytest.raises(CellError) as caught:
            form.experiment()
        assert caught.value.place == place and form.texts[place] == text


def test_a_pattern_is_spread_but_ten_stays_ten():
    hopfield, bp = ProblemForm("hopfield"), ProblemForm("mlp")
    fill(hopfield, FIRST, "11000\n+-+-+")
    assert hopfield.experiment().data["inputs"] == [[1, 1, 0, 0, 0], [1, -1, 1, -1, 1]]
    fill(bp, FIRST, "10")
    assert bp.texts == {FIRST: "10"}


def test_pasted_samples_bring_their_own_size_and_a_perceptron_converges():
    form = ProblemForm("perceptron", find=CONVERGENCE)
    fill(form, FIRST, "x1\tx2\tx3\ty\n0\t0\t1\t0\n0\t1\t1\t0\n1\t0\t1\t0\n1\t1\t1\t1\n")
    assert (form.texts[INPUTS], form.texts[ROWS]) == ("3", "4")
    run, answer = solved(form.experiment())
    assert "has converged" in answer and run.model.classify(run.data.train.inputs).tolist() == [0, 0, 0, 1]


@pytest.mark.slow
def test_a_rule_that_does_not_converge_says_so():
    data = {"inputs": [[0, 0], [0, 1], [1, 0], [1, 1]], "targets": [0, 1, 1, 0]}
    assert "has not converged" in solved(Experiment("perceptron", data, goal=Goal(CONVERGENCE)))[1]
    with pytest.raises(UserError, match="no end of its own"):
        solved(Experiment("mlp", data, goal=Goal(CONVERGENCE)))


def test_units_without_thresholds_never_gain_any():
    form = ProblemForm("lms", unbiased=True, find=PASSES)
    fill(form, FIRST, "1 2 3 0 0 1/2")
    run, _ = solved(form.experiment())
    assert run.parameters["weights_1"].ravel().tolist() == [1.5, 3] and not run.parameters["bias_1"].any()


def test_a_weight_that_is_typed_once_holds_both_ways():
    form = ProblemForm("hopfield", texts={INPUTS: "3", ROWS: "0", Place(SETTING, "first_state"): "+-+"})
    fill(form, Place(PARAMETER, "weights", (0, 2)), "2")
    assert form.experiment().parameters["weights"] == [[0, 0, 2], [0, 0, 0], [2, 0, 0]]


def test_a_saved_problem_keeps_what_it_asks(tmp_path):
    form = bp_form()
    fill(form, FIRST, BP)
    form.texts[Place(SIZE, "count")] = "3"
    experiment_file.write(form.experiment(), tmp_path / "a.toml")
    run, _ = solved(experiment_file.read(tmp_path / "a.toml"))
    assert run.step == 3


@pytest.mark.slow
@pytest.mark.parametrize("model", CATALOGUE)
def test_every_network_answers_all_that_its_form_offers(model):
    form, rng = ProblemForm(model), np.random.default_rng(1)
    for find in form.layout().finds:
        form.find = find
        for cell in form.layout().cells:
            section, _, at = cell.place
            if section in (INPUT, TARGET) and at:
                form.texts[cell.place] = str((at[0] + 1) >> at[1] & 1)
        for cell in form.layout().cells:
            if cell.place.section == PARAMETER and not cell.blank:
                form.texts[cell.place] = str(rng.integers(1, 9) / 10)
        assert solved(form.experiment())[1].strip()


ANSWERS = {
    "art1-given-weights": "(0.6700, 0, 0, 0)\n\t(0, 0, 0, 1)",
    "attention": "3\t1.6728\t2.5093",
    "cbow": "0.2290\t0.0310\t0.6225\t0.1176",
    "cd-1": "1\t1\t1\t0",
    "competition-unit-vectors": "w_11 = 0.9822,  w_21 = 0.1881,  w_12 = −1,  w_22 = 0",
    "convolution": "4\t3\t4\n2\t2\t4\t3\n3\t2\t3\t4",
    "delta-rule": "w_11 = 0.9474,  w_21 = −0.9296,  w_31 = 0.0161",
    "hebb-and": "b = −2",
    "hebb-sign": "w_11 = 1,  w_21 = −3.5000,  w_31 = 4.5000,  w_41 = 0.5000",
    "hopfield-binary": "Final state\t(1, 1, 1, 0)",
    "hopfield-thresholds": "Final state\t(0, 1, 1)",
    "lvq-numbered-classes": "w_11 = 1.1000,  w_21 = 0.8900,  w_31 = −0.1000",
    "madaline-xor": "−0.7250",
    "maxnet": "(0, 0, 0, 0.4209)",
    "bam-two-pairs": "Layer y\t(1, 1, −1, −1)",
    "max-pooling": "6\t8\n2\t3\t4",
    "lstm-step": "1.2051\n2\t0.4625",
    "oja-uncentred": "w_11 = 0.7184,  w_21 = 0.7322",
    "perceptron-dead-zone": "w_11 = 4,  w_21 = 5",
    "perceptron-difference": "w_11 = 0.6000,  w_21 = −0.4000,  w_31 = 0.1000",
    "perceptron-dual": "α_1 = 2,  α_2 = 0,  α_3 = 5",
    "perceptron-two-outputs": "w_11 = −2,  w_12 = 0,  w_21 = 0,  w_22 = −2",
    "recurrent-step": "4\t4\n2\t12\t12\n3\t32\t32",
    "svm-hard-margin": "2.8284",
}


@pytest.mark.parametrize("name", ANSWERS)
def test_an_example_typed_into_an_empty_form_has_its_known_answer(name):
    example = experiment_file.read(EXAMPLES / f"{name}.toml")
    filled = ProblemForm.of(example, View())
    form = ProblemForm(example.model, chosen=filled.chosen, find=filled.find)
    for cell in (*filled.size_cells(), filled.count_cell(), *filled.layout().cells):
        fill(form, cell.place, filled.text(cell.place))
    assert ANSWERS[name] in solved(form.experiment())[1]
    assert ANSWERS[name] in solved(example)[1]
    one, other = Run(example), Run(form.experiment())
    for run in (one, other):
        run.advance(12, rules=False)
    assert one.parameters.keys() == other.parameters.keys()
    assert all(np.allclose(one.parameters[name], other.parameters[name], atol=1e-12) for name in one.parameters)
    assert one.measured == pytest.approx(other.measured)


@pytest.mark.parametrize(
    "text", [BP.replace("  ", "\n"), "\n".join(BP.split()), BP.replace("  ", "\t\n").replace(" ", "\t")]
)
def test_the_givens_may_be_pasted_on_lines_of_any_length(text):
    one, other = bp_form(), bp_form()
    fill(one, FIRST, BP)
    fill(other, FIRST, text)
    assert one.experiment() == other.experiment()


def test_the_output_is_not_worked_from_other_weights_than_the_given_ones():
    form = ProblemForm("rbf", chosen={"training": "least-squares"}, find=OUTPUT)
    fill(form, FIRST, "1 0  0 0 1 1  0.5 0.5")
    with pytest.raises(UserError, match="sets its weights"):
        solved(form.experiment())
