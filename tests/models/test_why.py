"""The Why of particular networks against independent numbers, and how it is offered. The contract checks every line."""

import json
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from nnviz.cli import main
from nnviz.core.formula import Formula
from nnviz.core.markup import plain
from nnviz.core.presenter import View
from nnviz.core.why import ALL, WHY, Comparison, var
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.session import why as panel
from nnviz.session.cursor import Cursor
from nnviz.session.frame import frame_of
from tests.models import test_mlp


def why_at(experiment, step=0, **view):
    run = Run(experiment)
    run.advance(step, rules=False)
    return panel.why_of(Cursor(run, 0), View(**view))


def results(why):
    return {str(claim.result.symbol): claim.value for claim in why.claims if isinstance(claim, Formula)}


@pytest.mark.parametrize(
    ("left", "relation", "right", "holds", "numbers"),
    [
        (1, "≤", 2, True, "1 ≤ 2"),
        (1.000001, "≤", 1, False, "1.000001 > 1"),
        (1, "≥", 2, False, "1 < 2"),
        (0.5, "≈", 0.6, False, "0.5≠0.6"),
        (1e-15, "≈", 0, True, "0 ≈ 0"),
    ],
)
def test_a_comparison_prints_what_its_numbers_really_say(left, relation, right, holds, numbers):
    comparison = Comparison(var("a", left), relation, var("b", right))
    assert comparison.holds == holds and plain(comparison.node(4)).endswith(numbers)


def test_lines_are_revealed_one_at_a_time_and_then_all_stay():
    cursor, view = Cursor(Run(Experiment("competitive"))), View(stage=WHY)
    for count in range(1, 5):
        figure = frame_of(cursor, view).panels[WHY]
        assert (len(figure.lines), figure.complete) == (count, count == 4)
        view = replace(view, options={WHY: figure.revealing(1).value})
    assert view.options[WHY] == ALL


def test_nothing_is_derived_while_the_panel_is_closed(monkeypatch):
    monkeypatch.setattr(panel, "why_of", lambda *_: pytest.fail("it was derived"))
    assert WHY in frame_of(Cursor(Run(Experiment("mlp"))), View(panels=("",))).offered


def test_the_why_is_the_same_in_every_phase_and_leaves_the_phase_alone():
    run, figures = Run(test_mlp.MAZUR), []
    for phase in 0, 3:
        frame = frame_of(Cursor(run, phase), View(stage=WHY, options={WHY: ALL}))
        assert frame.walkthrough.lines == frame_of(Cursor(run, phase), View()).walkthrough.lines
        figures.append(frame.panels[WHY])
    assert figures[0] == figures[1]


def test_a_quiz_does_not_show_the_why():
    assert frame_of(Cursor(Run(Experiment("mlp"))), View(stage=WHY, quiz=True)).staged != WHY


def test_a_step_that_overflows_has_a_note_in_place_of_lines():
    run = Run(Experiment("lms", settings={"learning_rate": 100}))
    run.advance()
    assert run.stopped == "diverged"
    assert "too large" in panel.why_panel(Cursor(run, 0), View()).note


def test_backpropagation_arrives_at_mazurs_numbers():
    found = results(why_at(test_mlp.MAZUR))
    assert [found[name] for name in ("E", "(∂E)/(∂v_11)", "slope")] == pytest.approx([0.298371109, *[0.000438568] * 2])


def test_the_check_catches_a_rule_with_the_wrong_slope(monkeypatch):
    monkeypatch.setattr("nnviz.maths.activations.Sigmoid.slope", lambda self, y: y)
    why = why_at(test_mlp.MAZUR)
    assert not why.holds and "fails" in why.verdict


def test_a_relu_on_its_corner_fails_the_check_and_says_why():
    weights = {"weights_1": [[1]], "bias_1": [-1], "weights_2": [[1]], "bias_2": [0]}
    data, settings = {"inputs": [[1]], "targets": [[1]]}, {"hidden": [1], "activation": "relu"}
    why = why_at(Experiment("mlp", data, settings, parameters=weights))
    assert not why.holds and "corner" in why.verdict


def test_novikoffs_argument_is_made_only_for_separable_rows():
    separable, xor = (why_at(Experiment("perceptron", {"name": name}), 7) for name in ("and", "xor"))
    assert separable.holds and xor.holds
    assert ["Novikoff" in "".join(reason.text for reason in why.reasons) for why in (separable, xor)] == [True, False]


def test_the_svms_primal_and_dual_meet_at_the_known_solution():
    data = {"inputs": [[3, 3], [4, 3], [1, 1]], "targets": [[1], [1], [0]]}
    found = results(why_at(Experiment("svm", data, {"kernel": "linear", "C": 10}), 5))
    assert [found[name] for name in ("margin", "P", "L", "D")] == pytest.approx([8**0.5, 0.25, 0.25, 0.25])


def test_the_rbms_likelihood_is_that_of_a_sum_over_every_joint_state():
    w, v = np.array([[0.2, -0.1], [0.4, 0.3], [-0.5, 0.1]]), (1, 0, 1)
    settings, weights = {"hidden": 2, "batch_size": 1}, {"weights": w.tolist()}
    found = results(why_at(Experiment("rbm", {"inputs": [list(v), [0, 1, 0]]}, settings, parameters=weights)))
    mass = {s: sum(np.exp(s @ w @ h) for h in product((0, 1), repeat=2)) for s in product((0, 1), repeat=3)}
    assert found["L"] == pytest.approx(np.log(mass[v] / sum(mass.values())))


def test_steps_writes_a_why_for_each_kind_of_step(capsys):
    assert main(["steps", "rbf", "--why", "--json", "--count", "2", "--set", "centres=sample"]) == 0
    first, second = json.loads(capsys.readouterr().out)["why"]
    assert "heuristic" in first["aim"] and "heuristic" not in second["aim"] and first["holds"] and second["holds"]


def hopfield_recall(weights, state, **settings):
    data, given = {"inputs": [[1] * len(state)]}, {"patterns": 0, "first_state": state} | settings
    return why_at(Experiment("hopfield", data, given, parameters={"weights": weights}))


def test_no_flip_raises_the_energy_under_symmetric_weights():
    rng = np.random.default_rng(0)
    for state in product((-1, 1), repeat=3):
        upper = np.triu(rng.normal(size=(3, 3)), 1)
        why = hopfield_recall((upper + upper.T).tolist(), list(state), thresholds=rng.normal(size=3).tolist())
        assert why.holds and "cannot raise" in why.reasons[-1].text and results(why)["ΔE"] <= 0


def test_the_theorem_is_not_claimed_where_asymmetric_weights_raise_the_energy():
    why = hopfield_recall([[0, -1], [3, 0]], [1, 1], order="given", unit_order=[1, 2])
    assert why.holds and results(why)["ΔE"] == 2
    assert "not symmetric" in why.reasons[-2].text and "cannot raise" not in why.reasons[-1].text
