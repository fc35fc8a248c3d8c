"""Each slip against the same mistake made by hand on Mazur's 2-2-2 net."""

from dataclasses import replace
from math import exp, log10

import pytest

from nnviz.core.picks import Pick
from nnviz.core.presenter import View
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor
from tests.models.test_mlp import MAZUR

HIDDEN, OUTPUT, ERROR, OUTPUT_GRADIENT, HIDDEN_GRADIENT, UPDATE = range(1, 7)
B1, Y1, Y2, G1, G2, E1 = 0.593269992, 0.751365070, 0.772928465, -0.138498562, 0.038098237, -0.008771355
ALPHA, NET = 0.15 * 0.05 + 0.20 * 0.10, 0.40 * B1 + 0.45 * 0.596884378 + 0.60
BACK = 0.40 * G1 + 0.50 * G2
V11, GAMMA1 = Pick("weights_1", (0, 0)), Pick("bias_1", (0,))


def sigmoid(net):
    return 1 / (1 + exp(-net))


def formulas(phase, notation="zhou", pick=V11, experiment=MAZUR):
    return Cursor(Run(experiment), 0).presenter(View(notation, picks=(pick,)), phase).explain().formulas


def assert_slips(formula, expected):
    assert len(formula.mistakes) == len(expected)
    for words, value in expected.items():
        (found,) = [slip.value for slip in formula.mistakes if words in slip.why]
        assert found == pytest.approx(value, abs=2e-9), words


def test_a_threshold_can_be_taken_early_left_out_or_added():
    received, output = formulas(HIDDEN)
    assert_slips(received, {"not part of this sum": ALPHA + 0.35})
    expected = {"left out": sigmoid(ALPHA), "added": sigmoid(ALPHA - 0.35), "exponent": sigmoid(-ALPHA - 0.35)}
    assert_slips(output, expected | {"net input": ALPHA + 0.35})


def test_a_bias_can_be_left_out_or_subtracted():
    received, output = formulas(OUTPUT, "duda")
    assert_slips(received, {"left out": NET - 0.6, "subtracted": NET - 1.2})
    assert_slips(output, {"net input": NET, "exponent": sigmoid(-NET)})


@pytest.mark.parametrize("notation", ["zhou", "duda"])
class TestInBothNotations:
    def test_the_error_can_lose_its_half(self, notation):
        assert_slips(formulas(ERROR, notation)[0], {"½": (Y1 - 0.01) ** 2 + (Y2 - 0.99) ** 2})

    def test_an_output_gradient_can_lose_its_sign_or_its_slope(self, notation):
        miss = 0.01 - Y1
        expected = {"sign": -Y1 * (1 - Y1) * miss, "left out": miss, "net input": NET * (1 - NET) * miss}
        assert_slips(formulas(OUTPUT_GRADIENT, notation)[0], expected)

    def test_a_hidden_gradient_can_lose_its_slope_or_use_updated_weights(self, notation):
        late = B1 * (1 - B1) * (0.358916480 * G1 + 0.511301270 * G2)
        expected = {"left out": BACK, "net input": 0.3775 * (1 - 0.3775) * BACK, "too soon": late}
        assert_slips(formulas(HIDDEN_GRADIENT, notation)[0], expected)

    def test_an_update_can_lose_its_sign_its_rate_or_its_signal(self, notation):
        change, new = formulas(UPDATE, notation)
        assert_slips(change, {"sign is": -0.5 * E1 * 0.05, "learning rate": E1 * 0.05, "carried": 0.5 * E1})
        assert_slips(new, {"subtracted": 0.15 - 0.5 * E1 * 0.05})


@pytest.mark.parametrize(("notation", "sign", "words"), [("zhou", -1, "threshold"), ("duda", 1, "minus of descent")])
def test_a_threshold_and_a_bias_slip_in_opposite_directions(notation, sign, words):
    change, new = formulas(UPDATE, notation, GAMMA1)
    assert_slips(change, {words: -sign * 0.5 * E1, "learning rate": sign * E1})
    assert_slips(new, {"subtracted": sign * (0.35 - 0.5 * E1)})


def test_cross_entropy_has_slips_of_its_own():
    experiment = MAZUR.with_settings({"loss": "cross-entropy"})
    common = -sum(t * log10(y) + (1 - t) * log10(1 - y) for t, y in [(0.01, Y1), (0.99, Y2)])
    assert_slips(formulas(ERROR, experiment=experiment)[0], {"base 10": common})
    assert_slips(formulas(OUTPUT_GRADIENT, experiment=experiment)[0], {"sign": Y1 - 0.01, "cancels": G1})


def test_a_mistake_that_gives_the_right_answer_is_no_slip():
    settings = {"frozen": ["weights_2"], "learning_rate": 1, "activation": "linear"}
    experiment = replace(MAZUR.with_settings(settings), parameters=MAZUR.parameters)
    assert not formulas(HIDDEN_GRADIENT, experiment=experiment)[0].mistakes
    assert not any("rate" in slip.why for slip in formulas(UPDATE, experiment=experiment)[0].mistakes)
