"""The derivations by the chain rule, and the lessons that use them."""

import copy
from dataclasses import replace
from math import exp

import numpy as np
import pytest

from nnviz.core.markup import latex, plain
from nnviz.core.notation import NOTATIONS
from nnviz.core.picks import Pick
from nnviz.core.presenter import View
from nnviz.course.lessons import course
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.parts.search.network import METHODS
from nnviz.session.cursor import Cursor
from nnviz.session.frame import frame_of
from tests.calculator import assert_line_holds
from tests.models import test_elman, test_mlp
from tests.models.cases import Case

DERIVING = View(panels=("chain",), options={"formulas": "chain"})
CASES = {
    f"{model}-{label}": Case(model, given)
    for model, cases in {
        "mlp": test_mlp.CASES | {"default": {}},
        "elman": test_elman.CASES | {"relu": {"hidden": 2, "window": 8, "activation": "relu", "steps": (1,)}},
        "lms": {"default": {}},
    }.items()
    for label, given in cases.items()
    if not given.keys() & {"dropout", "batch_norm", "residual"}  # these have a Why, but no table
    if given.get("optimiser") not in METHODS
    if label != "time-steps"  # it only goes forward
}
THREE, NINE = ([page.experiment for page in course()[name].pages] for name in ("exercise-3", "exercise-9"))


def look(experiment, *picks, phase=None, step=0, notation="zhou"):
    run = Run(experiment)
    run.advance(step, rules=False)
    return Cursor(run, 0).presenter(replace(DERIVING, picks=picks, notation=notation, decimals=6), phase)


def table(presenter):
    """Each row's numbers by its name, with None for what is not yet known."""
    rows = presenter.panels()["chain"].draw().rows
    return {
        name: [None if cell == "?" else float(cell.replace("−", "-")) for cell in cells if cell]
        for name, *cells in rows
    }


def row(presenter, start):
    return next(values for name, values in table(presenter).items() if name.startswith(start))


def every_parameter(experiment):
    return [Pick(name, at) for name, values in Run(experiment).parameters.items() for at in np.ndindex(values.shape)]


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_every_line_of_a_derivation_gives_its_number_on_a_calculator(case):
    cursor, count = Cursor(case.run(case.steps[-1]), 0), 0
    parameters = cursor.run.parameters
    single = any(values.dtype == np.float32 for values in parameters.values())
    tolerance = {"rel": 1e-3, "abs": 2e-5} if single else {"rel": 1e-8, "abs": 1e-11}
    for index in range(len(cursor.outline())):
        presenter = cursor.presenter(DERIVING, index)
        before = presenter.model.state()
        for place, (name, values) in enumerate(parameters.items()):
            picks = Pick(name, tuple(size - 1 for size in values.shape)), Pick("member", (1,))
            view = replace(DERIVING, picks=picks, notation=list(NOTATIONS)[(place + len(case.steps)) % 3])
            with np.errstate(all="ignore"):
                each = replace(presenter, view=view)
                sheet, explanation = each.panels()["chain"].draw(), each.explain()
                assert explanation.sentence and {len(cells) for cells in sheet.rows} == {len(sheet.header)}
                for formula in explanation.formulas:
                    line, count = formula.line((2, 4, 6)[count % 3]), count + 1
                    assert formula.expression.evaluate() == pytest.approx(formula.value, **tolerance), plain(line.whole)
                    printed, last_place = assert_line_holds(latex(line.in_numbers))
                    assert abs(printed - formula.value) <= 0.500001 * last_place
        np.testing.assert_equal(presenter.model.state(), before)
    assert count


@pytest.mark.parametrize("notation", NOTATIONS)
@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_the_chain_rule_and_the_finite_difference_agree(case, notation):
    presenter = Cursor(case.run(case.steps[-1]), 0).presenter(DERIVING, None)
    for name, values in presenter.model.parameters.items():
        picks = Pick(name, tuple(size // 2 for size in values.shape)), Pick("member", (1,))
        with np.errstate(all="ignore"):
            *_, derived, measured, _ = table(replace(presenter, view=View(notation, 6, picks))).values()
        assert derived == pytest.approx(measured, rel=1e-4, abs=1e-6), name


def test_the_links_are_those_of_mazurs_example():
    found, y, b = table(look(test_mlp.MAZUR)), np.array([0.751365070, 0.772928465]), 0.593269992
    expected = [y - [0.01, 0.99], y * (1 - y), [0.4, 0.5], [0.036350306], [b * (1 - b)], [0.05]]
    expected += [[0.000438568], [0.000438568], [0.149780716 - 0.15]]
    for values, wanted in zip(found.values(), expected, strict=True):
        assert values == pytest.approx(wanted, abs=6e-7)


def test_a_link_is_hidden_until_its_phase():
    known = [sum(None not in values for values in table(look(THREE[0], phase=k)).values()) for k in range(7)]
    assert known == [1, 2, 4, 5, 6, 7, 9]


def test_a_click_on_a_weight_keeps_the_phase_and_follows_that_weight():
    view = replace(DERIVING, picks=(Pick("weights_1", (1, 0)),), inspecting=True)
    frame = frame_of(Cursor(Run(THREE[0]), 3), view)
    assert frame.walkthrough.phase == 3
    assert [links.focus for links in frame.network.links] == [(1, 0), None]
    assert copy.deepcopy(frame.panels["chain"].rows[-1][0]) == "Δv_21"


def test_the_usual_formulas_return_when_the_panel_is_closed():
    frame = frame_of(Cursor(Run(THREE[0]), 1), replace(DERIVING, panels=("weights",)))
    assert [plain(line.name) for line in frame.walkthrough.lines] == ["α_1", "b_1"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [({"optimiser": "adam"}, "optimiser"), ({"weight_decay": 0.1}, "penalty"), ({"frozen": ["weights_1"]}, "frozen")],
)
def test_an_update_that_is_not_plain_descent_is_not_derived_as_one(settings, words):
    experiment = THREE[0].with_settings(settings)
    presenter, run = look(experiment), Run(experiment)
    explanation = presenter.explain()
    assert words in explanation.sentence and words in presenter.panels()["chain"].draw().note
    assert not any("Δ" in str(formula.result.symbol) for formula in explanation.formulas)
    run.advance(1, rules=False)
    assert row(presenter, "Δ") == pytest.approx([run.parameters["weights_1"][0, 0] - 0.5], abs=1e-8)


def test_a_batchs_update_is_the_mean_of_its_samples_products():
    experiment = Experiment("mlp", {"name": "xor"}, {"batch_size": "all", "reduction": "mean", "learning_rate": 2})
    products = [row(look(experiment, Pick("member", (k,))), "product")[0] for k in range(4)]
    assert row(look(experiment), "Δ") == pytest.approx([-2 * np.mean(products)], abs=1e-7)


class TestExercise3:
    def test_the_product_and_the_update_are_as_stated(self):
        def error(v):
            b = [1 / (1 + exp(-net)) for net in (2 * v - 0.3 - 0.2, -0.8 + 0.6 - 0.1)]
            y = [1 / (1 + exp(-net)) for net in (1.5 * b[0] - 0.5 * b[1] - 0.3, 0.8 * b[0] - b[1] - 0.4)]
            return (y[0] ** 2 + (y[1] - 1) ** 2) / 2

        presenter = look(THREE[0])
        assert len(presenter.phases) == 7
        assert row(presenter, "finite") == pytest.approx([(error(0.5001) - error(0.4999)) / 0.0002], abs=1e-8)
        assert row(presenter, "product") + row(presenter, "Δ") == pytest.approx([0.0486, -0.0146], abs=5e-5)
        assert plain(presenter.explain().formulas[0].line(4).in_symbols) == "Δv_11 = −η(∂E)/(∂v_11) = ηe_1x_1"

    def test_the_two_paths_pull_opposite_ways(self):
        *links, total = list(table(look(THREE[1], phase=4)).values())[:4]
        assert links[0][0] > 0 > links[0][1]
        assert [*np.prod(links, 0), *total] == pytest.approx([0.2166, -0.1132, 0.1035], abs=5e-5)
        assert "β_2" in str(look(THREE[1], Pick("unit_2", (1,)), phase=4).explain().formulas[0].result.symbol)

    def test_all_twelve_parameters_pass_the_check(self):
        verdicts = [look(THREE[2], pick).explain().sentence for pick in every_parameter(THREE[2])]
        assert sum("agrees" in verdict for verdict in verdicts) == len(verdicts) == 12
        assert row(look(THREE[2], Pick("bias_1", (0,))), "∂(α_1 − γ_1)/∂γ_1") == [-1]

    def test_at_a_corner_the_finite_difference_is_the_mean_of_both_sides(self):
        presenter = look(THREE[3])
        rising = row(presenter, "sum")[0] * row(presenter, "∂α")[0]
        assert row(presenter, "∂b") == row(presenter, "product") == [0]
        assert row(presenter, "finite") == pytest.approx([rising / 2], rel=0.01)
        assert "corner" in presenter.explain().sentence and "corner" in look(THREE[3], phase=1).explain().sentence
        assert "agrees" in look(THREE[3], Pick("weights_1", (0, 1))).explain().sentence


class TestExercise9:
    def test_each_time_steps_part_is_the_slope_for_its_own_use_of_the_weight(self):
        weights = Run(NINE[0]).parameters

        def error(time, nudge):
            hidden = np.zeros(2)
            for now, x in enumerate([1, -1, 0.5]):
                context = weights["context_weights"] + np.array([[nudge * (now == time), 0], [0, 0]])
                hidden = np.tanh(x * weights["weights_1"][0] + hidden @ context)
            return (hidden @ weights["weights_2"][:, 0] - 1.5) ** 2 / 2

        found = table(look(NINE[0]))
        for time in range(3):
            slope = (error(time, 1e-6) - error(time, -1e-6)) / 2e-6
            assert found[f"t = {time + 1}"] == pytest.approx([slope * (time == 2), slope], abs=1e-7)
        assert found["t = 1"] == [0, 0]
        assert found["sum"][1] == pytest.approx(-0.2638, abs=5e-5) and "agrees" in look(NINE[0]).explain().sentence
        assert found["Δu_11"] == pytest.approx([-0.1 * found["sum"][1]], abs=1e-8)

    def test_the_parts_appear_from_the_last_time_step_back(self):
        known = [[None not in values for values in table(look(NINE[0], phase=k)).values()][:3] for k in (9, 10, 11)]
        assert known == [[False, False, False], [False, False, True], [False, True, True]]

    def test_an_input_weights_parts_follow_the_inputs_signs(self):
        parts = [values[1] for values in table(look(NINE[1], Pick("weights_1", (0, 0)))).values() if values[1:]]
        assert np.sign(parts[:3]).tolist() == [-1, 1, -1]

    def test_elmans_rule_moves_this_weight_uphill(self):
        found = table(look(NINE[2]))
        assert found["sum"] == pytest.approx([0.2216, -0.2638], abs=5e-5)
        assert found["finite difference"] == pytest.approx(found["sum"], abs=1e-6)
        assert found["Δu_11"] == pytest.approx([-0.02216], abs=5e-6)

    def test_on_a_series_the_rules_share_only_the_last_time_step(self):
        found = table(look(NINE[3], step=1))
        assert found["t = 3"][0] == found["t = 3"][1]
        assert 0 != found["t = 1"][0] != found["t = 1"][1]
        assert found["finite difference"] == pytest.approx(found["sum"], abs=1e-6)

    def test_a_window_of_one_makes_the_rules_the_same(self):
        one_step, through_time = row(look(NINE[3].with_settings({"window": 1}), step=4), "sum")
        assert one_step == through_time != 0
