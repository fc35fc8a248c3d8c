"""A sentence about a phase is true in every state that can show it. Each test reaches a state where one was not."""

import re

import numpy as np
import pytest

from nnviz.core.edits import Assign, Retune
from nnviz.core.markup import plain
from nnviz.core.picks import Pick
from nnviz.core.presenter import View
from nnviz.session.cursor import Cursor
from tests import internal
from tests.models.looking import look

NO_RATE = "The learning rate is 0, so nothing is learnt."


def fresh(model, data=None, **settings):
    return internal.train(model, data, epochs=0, **settings)


def titles(run):
    end = look(run, None)
    return [end.title(phase) for phase in end.phases]


def at(run, title, *picks, **view):
    """Return the presenter at the phase of the run's next step that has this title."""
    return look(run, titles(run).index(title), picks=picks, **view)


def said(run, title, *picks, **view):
    return at(run, title, *picks, **view).explain().sentence


def step(run, count=1):
    run.advance(run.step + count, rules=False)
    return run


def reach(run, title):
    for _ in range(500):
        if title in titles(run):
            return run
        step(run)
    raise AssertionError(f"no step has {title}")


def note(presenter, panel):
    return presenter.panels()[panel].draw().note


def help_of(run, key):
    return next(setting.help for setting in run.kind.settings if setting.key == key)


def results(presenter):
    return [formula.value for formula in presenter.explain().formulas]


# Rates and gradients of 0


@pytest.mark.parametrize(
    ("model", "data", "title", "settings"),
    [
        ("mlp", "xor", "Update", {}),
        ("mlp", "xor", "Update", {"batch_size": "all"}),
        ("mlp", "xor", "Update", {"weight_decay": 0.1}),
        ("mlp", "xor", "Update", {"optimiser": "adam"}),
        ("cascade-correlation", "xor", "Update", {}),
        ("hebb", "cloud", "Adapt", {}),
        ("lvq", "moons", "Repel", {"start": "random"}),
        ("som", "square", "Adapt", {}),
        ("rbm", "bars-and-stripes", "Update", {"batch_size": 1}),
        ("boltzmann", "even-parity", "Update", {}),
        ("word2vec", "kingdom", "Update", {}),
    ],
)
def test_nothing_is_said_to_move_at_a_rate_of_0(model, data, title, settings):
    assert said(reach(fresh(model, data, learning_rate=0, **settings), title), title) == NO_RATE


def test_momentum_is_still_explained_while_it_coasts_at_a_rate_of_0():
    run = step(fresh("mlp", "moons", optimiser="momentum"), 3)
    run.apply(Retune({"learning_rate": 0}))
    assert results(at(run, "Update"))[1] != 0
    assert "keeps a share μ" in said(run, "Update")


def test_a_weight_with_no_gradient_is_not_said_to_move():
    run = fresh("mlp", "xor", initialisation="zeros", weight_decay=0.1)
    assert "The gradient is 0" in said(run, "Update", Pick("weights_1", (0, 0)))


# Hebbian learning


def test_ojas_sentence_gives_the_real_length():
    run = fresh("oja", "cloud")
    sentence = said(run, "Adapt")
    length = np.linalg.norm(step(run).parameters["weights"][0])
    assert length < 0.5
    assert "towards 1" in sentence and f"It is now {length:.4g}." in sentence


def test_ojas_output_is_the_projection_times_the_length():
    run = fresh("oja", (np.array([[3.0, 4], [-3, -4]]), None), scale="none", parameters={"weights": [[2, 0], [0, 1]]})
    assert abs(results(at(run, "Respond"))[0]) == 3 * 2
    assert "times that vector's length" in said(run, "Respond")


# Gradient descent and backpropagation


def test_the_adaptive_rate_is_not_said_to_grow_when_it_stays():
    run = step(fresh("lms", "line", batch_size="all", optimiser="adaptive", rate_up=1), 2)
    assert results(at(run, "Adapt the rate")) == [1]
    assert "The rate stays" in said(run, "Adapt the rate")


def test_an_equal_validation_error_is_not_called_lower():
    run = step(fresh("lms", "line", batch_size="all", learning_rate=0, early_stopping=True))
    assert "is no lower than at epoch 1" in said(run, "Validate")


def test_adagrads_rate_rises_only_with_eta():
    run = step(fresh("lms", "line", optimiser="adagrad"), 5)
    low = results(at(run, "Update"))[2]
    run.apply(Retune({"learning_rate": 5}))
    assert results(at(run, "Update"))[2] > low
    assert "While η stays the same" in said(run, "Update")


@pytest.mark.parametrize(("decay", "blamed"), [(3.5, False), (3.9, True)])
def test_under_momentum_weight_decay_is_blamed_only_above_its_own_limit(decay, blamed):
    settings = {"batch_size": "all", "reduction": "mean", "optimiser": "momentum", "momentum": 0.9}
    run = internal.train("lms", "line", learning_rate=1, weight_decay=decay, epochs=3000, **settings)
    assert run.stopped == "diverged"
    assert ("weight decay" in run.why_stopped) == ("Above 3.8" in run.why_stopped) == blamed


def test_a_last_batch_of_one_row_is_not_said_to_be_averaged():
    run = fresh("mlp", "xor", batch_size=3)
    assert look(run).stage() == "Gradients of 3 samples are averaged"
    assert look(step(run)).stage() == ""


@pytest.mark.parametrize(
    ("title", "settings"),
    [
        ("Output gradient term", {"loss": "squared", "output_activation": "softmax"}),
        ("Hidden gradient term", {"activation": "softmax"}),
    ],
)
def test_a_softmax_unit_is_not_said_to_have_a_slope_of_its_own(title, settings):
    assert "depends on them all" in said(fresh("mlp", "iris", **settings), title)


def test_cross_entropy_has_a_right_answer_only_for_targets_of_0_and_1():
    soft = np.array([[0.0], [1], [2]]), np.array([0.3, 0.5, 0.6])
    run = fresh("mlp", soft, loss="cross-entropy", output_activation="sigmoid", scale="none")
    assert "not 0 there" in said(run, "Error")
    assert "right answer" in said(fresh("mlp", "iris"), "Error")


def test_the_online_limit_of_lms_holds_for_every_row():
    x = np.random.default_rng(0).normal(size=(3001, 1))
    x[1501] = 50
    run = fresh("lms", (x, x[:, 0]), scale="none", test_fraction=0, batch_size=1)
    assert f"η = {2 / (50**2 + 1):.4g}," in note(look(run), "stability")


def symbols(run, notation):
    """Return every formula of the next step, in symbols, by the title of its phase."""
    cursor, found = Cursor(run, 0), {}
    for index, title in enumerate(titles(run)):
        formulas = cursor.presenter(View(notation=notation), index).explain().formulas
        found[title] = " ".join(plain(formula.line(4).in_symbols) for formula in formulas)
    return found


@pytest.mark.parametrize("notation", ["zhou", "duda"])
@pytest.mark.parametrize("optimiser", ["momentum", "adam"])
@pytest.mark.parametrize("model", ["mlp", "rbf"])
def test_an_optimisers_constants_have_letters_of_their_own(model, optimiser, notation):
    found = symbols(reach(fresh(model, "xor", optimiser=optimiser, l1=0.01, scale="standard"), "Update"), notation)
    update, others = found.pop("Update"), " ".join(found.values())
    assert "α" not in update and "μ" not in others and "λ_1" in update
    assert ("μ" in update) == (optimiser == "momentum")
    assert update.count("β") == update.count("Adam") == (4 if optimiser == "adam" else 0)


@pytest.mark.parametrize("notation", ["zhou", "duda"])
@pytest.mark.parametrize("model", ["mlp", "lms", "logistic"])
def test_in_backpropagation_a_unit_has_a_gradient_term_and_never_a_gradient(model, notation):
    run = fresh(model, "and")
    texts = titles(run)
    for index in range(len(titles(run))):
        for picks in (), (Pick("bias_1", (0,)),):
            for derivation in {}, {"options": {"formulas": "chain"}, "panels": ("chain",)}:
                explanation = look(run, index, notation=notation, picks=picks, **derivation).explain()
                texts += [explanation.sentence, *(slip.why for each in explanation.formulas for slip in each.mistakes)]
    assert any("gradient term" in text for text in texts)
    assert [text for text in texts if re.search("[Gg]radient(?! term)", text)] == []


# The perceptron


def test_the_perceptrons_update_says_what_happens_to_the_picked_parameter():
    rows = np.array([[0.0, 1], [1, 0]]), np.array([0, 1])
    run = fresh("perceptron", rows, start="zero", scale="none", shuffle=False)
    assert "This input is 0" in said(run, "Update", Pick("weights_1", (0, 0)))
    assert "against the row's direction" in said(run, "Update", Pick("weights_1", (1, 0)))
    assert "harder to fire" in said(run, "Update", Pick("bias_1", (0,)))
    run.apply(Retune({"learning_rate": 0}))
    assert said(run, "Update") == NO_RATE
    assert "learning rate above 0" in note(look(run), "bound")


def test_a_tie_between_classes_is_explained():
    run = fresh("perceptron", "iris", start="zero")
    assert results(at(run, "Output"))[-1] == 1
    assert "A tie goes to the first" in said(run, "Output")


# Energy


def hopfield(weights, state):
    rows = np.array([[1.0, 1], [-1, -1]]), None
    return fresh("hopfield", rows, patterns=0, order="index", first_state=state, parameters={"weights": weights})


@pytest.mark.parametrize(
    ("weights", "falls"), [([[0, -1], [-1, 0]], True), ([[0, -1], [3, 0]], False), ([[-2, 1], [1, 0]], False)]
)
def test_a_flip_is_called_downhill_only_if_the_energy_falls(weights, falls):
    run, w = hopfield(weights, [1, 1]), np.array(weights)
    before, after = (-0.5 * state @ w @ state for state in np.array([[1, 1], [-1, 1]]))
    assert results(at(run, "New state")) == [-1, after] and (after < before) == falls
    assert ("downhill" in said(run, "New state")) == falls
    assert ("does not fall" in said(run, "New state")) != falls


def test_one_unit_at_a_time_is_said_to_settle_only_with_symmetric_weights():
    run = hopfield([[0, -1], [3, 0]], [1, 1]).train(20)
    assert run.stopped != "converged"
    assert "With symmetric weights and no self-links" in help_of(run, "update")


@pytest.mark.parametrize(("back", "symmetric"), [(-1, True), (3, False)])
def test_two_weights_are_drawn_as_one_link_only_if_they_are_equal(back, symmetric):
    assert look(hopfield([[0, -1], [back, 0]], [1, 1])).network().links[0].symmetric == symmetric


def test_a_unit_joined_to_itself_counts_its_own_vote():
    assert "its own vote" in said(hopfield([[-2, 1], [1, 0]], [1, 1]), "Local field")


def test_a_step_of_eulers_method_is_not_said_to_go_down():
    run = fresh("hopfield-tank", energy="original", time_step=1e-4)
    before, sentence = run.metrics["energy"], said(run, "Move")
    assert step(run).metrics["energy"] > before
    assert "can raise the energy" in sentence


def test_b_is_not_said_to_push_when_it_is_0():
    assert "B is 0" in said(fresh("hopfield-tank", decision_weight=0), "Slope")


@pytest.mark.parametrize(("settings", "cools"), [({}, True), ({"heat": 1}, False), ({"sweeps": 1}, False)])
def test_a_boltzmann_machine_is_said_to_cool_only_if_it_does(settings, cools):
    run = fresh("boltzmann", "even-parity", **settings)
    assert ("cools" in said(run, "Anneal")) == ("cools" in said(run, "Anneal free")) == cools
    assert ("cooling" in note(at(run, "Anneal"), "annealing")) == cools


def test_a_negative_energy_gap_is_not_called_lower():
    run = fresh("boltzmann", "even-parity", task="sample")
    run.apply(Assign("bias", (0,), -50))
    assert results(at(run, "Energy gap"))[0] < 0
    assert "with it off, less the energy with it on" in said(run, "Energy gap")


def test_noise_in_the_gap_is_said_to_reverse_changes():
    assert "may reverse it" in said(fresh("boltzmann", "even-parity", gap_noise=1), "Update")


# Competition


@pytest.mark.parametrize("conscience", [False, True])
def test_a_dead_unit_is_said_to_learn_if_it_does(conscience):
    run = fresh("competitive", "blobs", conscience=conscience, conscience_strength=1e6)
    run.apply(Assign("weights", (2,), [30, 30]))
    text = note(look(run), "wins")
    learnt = (step(run, 20).parameters["weights"][2] != 30).any()
    assert learnt == conscience == ("can let it win and learn" in text) == ("does not learn" not in text)


def test_with_a_conscience_the_nearer_unit_need_not_start_more_active():
    run = step(fresh("competitive", "blobs", conscience=True))
    assert said(run, "Inhibit").startswith("Units with a lower score")


@pytest.mark.parametrize("rate", [0, 1])
def test_a_box_is_said_to_stretch_only_if_it_does(rate):
    run, seen = fresh("art", "blobs", learning_rate=rate), set()
    for _ in range(40):
        sentence = said(run, "Refine") if "Refine" in titles(run) else None
        before = run.parameters["weights"].copy()
        after = step(run).parameters["weights"]
        if sentence:
            seen.add(("stretches" in sentence, bool((before != after).any())))
    assert seen == ({(False, False), (True, True)} if rate else {(False, False)})


def test_a_map_unit_is_said_to_move_only_if_it_does():
    run = fresh("som", "square", rows=3, columns=3, neighbourhood="winner")
    claims = ["moves towards" in said(run, "Adapt", Pick("unit", (unit,))) for unit in range(9)]
    before = run.parameters["weights"].copy()
    assert claims == (step(run).parameters["weights"] != before).any(1).tolist()


def test_a_growing_radius_is_not_said_to_shrink():
    assert "goes from σ₀ to σ₁" in said(fresh("som", "square", radius=1, final_radius=3), "Cooperate")


# Kernels


def test_a_radial_unit_is_as_wide_as_its_sentence_says():
    run = fresh("rbf", "moons", units=2, spread=0.01)
    sentence, parameters = said(run, "Widths"), step(run).parameters
    gap = np.linalg.norm(np.subtract(*parameters["centres"]))
    assert (2 * np.exp(parameters["log_beta"][0])) ** -0.5 == pytest.approx(0.01 * gap)
    assert "is s times r" in sentence


def test_a_fixed_width_is_not_said_to_change():
    run = reach(fresh("rbf", "xor", learn_widths=False), "Gradient term")
    assert "The widths are not learning" in said(run, "Gradient term")


@pytest.mark.parametrize("decay", [0, 0.1])
def test_a_penalised_weight_is_not_called_the_best_fit(decay):
    run = reach(fresh("rbf", "sine", training="least-squares", weight_decay=decay), "Solve")
    assert ("best fit" in said(run, "Solve")) == (not decay)
    assert "best fit" in said(run, "Solve", Pick("bias", (0,)))


def test_c_is_the_price_of_each_unit_of_depth():
    x, y = np.array([[-1.0], [1]]), np.array([-1, 1])
    run = internal.train("svm", (x, y), kernel="linear", C=0.1, scale="none")
    w, depth = 0.2, 0.8
    assert run.metrics["primal"] == pytest.approx(w**2 / 2 + 0.1 * 2 * depth)
    assert "for each unit of depth" in help_of(run, "C")


def test_two_equal_rows_give_no_parabola():
    run = fresh("svm", (np.array([[1.0], [1], [3]]), np.array([1, 0, 0])), scale="none")
    assert "straight line" in said(run, "Best step")


# Deep and sequence networks


def test_a_network_that_was_not_pre_trained_is_not_called_so():
    run = fresh("dbn", "iris", pretrain_epochs=0, compare=False, frozen=["weights_1"])
    marks = at(run, "Update").panels()["gradients"].draw().marks
    assert [mark.name for mark in marks if mark.name] == ["network"]
    assert "two networks" not in note(look(run), "gradients")
    assert look(run).stage() == "Fine-tuning"


def test_a_negative_that_is_the_true_word_is_not_called_wrong():
    run = fresh("word2vec", "kingdom", negatives=50)
    true = re.findall("“(.+?)”", said(run, "Window"))[-1]
    sentences = [said(run, "Negatives", Pick("output", (k,))) for k in range(1, 51)]
    assert {(f"“{true}”" in each, "wrong answer" in each) for each in sentences} == {(True, False), (False, True)}


def test_a_passage_emptied_by_thinning_is_explained():
    run = fresh("word2vec", "kingdom", subsample=0.001, batch_size=1, min_count=1)
    while look(run).batch():
        step(run)
    assert "thinned out" in said(run, "Window")


@pytest.mark.parametrize(
    ("notation", "difference"), [("zhou", "target minus the output"), ("modern", "output less the target")]
)
@pytest.mark.parametrize("model", ["rbf", "cascade-correlation"])
def test_a_readouts_gradient_term_is_worded_with_the_sign_of_its_formula(model, notation, difference):
    run = reach(fresh(model, "xor"), "Gradient term")
    assert difference in said(run, "Gradient term", notation=notation)


@pytest.mark.parametrize("notation", ["zhou", "modern"])
def test_an_rbf_network_draws_the_error_going_back_with_the_sign_of_its_formula(notation):
    presenter = at(reach(fresh("rbf", "xor"), "Gradient term"), "Gradient term", notation=notation)
    returned = presenter.explain().formulas[1].value
    assert returned and presenter.network().links[1].signal[presenter.unit].sum() == pytest.approx(returned)
