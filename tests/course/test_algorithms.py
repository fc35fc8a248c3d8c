"""The pseudocode and the traced source agree with what each rule does."""

import pickle
import runpy
import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

from nnviz.core.edits import Retune
from nnviz.core.notation import NOTATIONS
from nnviz.core.text import LANGUAGES, set_language
from nnviz.course.algorithms import FOLDER, every_line, pseudocode
from nnviz.engine.experiment import Experiment, model_names
from nnviz.engine.run import Run
from nnviz.parts.search.network import METHODS
from nnviz.session.cursor import Cursor
from nnviz.session.listing import listing_of
from tests.models.cases import Case, all_cases

ROOT = Path(__file__).parents[2]
CASES = list(all_cases().values())
# Phases that no contract case reaches.
REVIEWED = {"optimiser": "adaptive", "batch_size": "all", "steps": (0,)}
MORE = [
    Case("lms", REVIEWED),
    Case("logistic", REVIEWED),
    Case("autoencoder", REVIEWED | {"data.name": "iris"}),
    *(Case(model, {"optimiser": name, "steps": (0,)}) for model in ("lms", "logistic") for name in METHODS),
    Case("cnn", REVIEWED | {"data.name": "digits", "batch_size": 256, "steps": range(8)}),
    Case("dbn", {"data.name": "iris", "gibbs_steps": 2, "steps": (0,)}),
]
OWN = """
from nnviz.models.perceptron.rule import Compare, Perceptron, Sample, Update


def doubled(value):
    return 2 * value


class Own(Perceptron):
    def step(self, number):
        yield Sample(0)
        yield from self.rest(number)

    def rest(self, number):
        if number < 0:
            skipped = 1
        else:
            taken = [doubled(k) for k in range(3)]
        yield Compare(None)
        yield Update(None)
"""


def listings(cursor):
    for index in range(len(cursor.outline())):
        cursor.phase = index
        yield listing_of(cursor)


def at(model, phase, **settings):
    return listing_of(Cursor(Run(Experiment(model).with_settings(settings)), phase))


def lit(excerpts):
    return [each.lines[number - each.first].strip() for each in excerpts for number in sorted(each.lit)]


def own_listing(path, phase, afterwards=lambda: None):
    path.write_text(OWN)
    own = runpy.run_path(str(path))["Own"]
    afterwards()
    with patch("nnviz.models.perceptron.KIND", replace(Experiment("perceptron").kind, model=own)):
        return listing_of(Cursor(Run(Experiment("perceptron")), phase))


@pytest.mark.parametrize("model", model_names())
def test_every_phase_lights_pseudocode_and_source_and_every_named_phase_occurs(model):
    seen = set()
    for case in (case for case in CASES + MORE if case.experiment.model == model):
        run = case.run()
        lines = pseudocode(model, run.settings)
        assert len(lines) <= 18
        for step in case.steps:
            run.advance(step, rules=False)
            cursor = Cursor(run, 0)
            for listing, phase in zip(listings(cursor), cursor.outline(), strict=True):
                seen.add(listing.phase)
                assert (listing.model, listing.phase) == (model, phase.name)
                assert any(listing.index in line.places(listing.phases) for line in lines), listing.phase
                (paused,) = (each for each in listing.rule if each.paused)
                assert paused.paused in paused.lit
                assert "yield" in paused.lines[paused.paused - paused.first]
    assert {name for line in every_line(model) for name in line.phases} == seen


@pytest.mark.parametrize("model", model_names())
def test_lines_are_in_both_languages_and_depend_on_real_settings(model):
    declared = {setting.key: setting for setting in Experiment(model).kind.settings}
    for line in every_line(model):
        words = line.text.versions
        assert words.keys() == LANGUAGES.keys() or words["en"] in ("", "**repeat**", "**else**") or "$" in words["en"]
        for asked, _ in line.conditions:
            for key, values in asked.items():
                for value in values if isinstance(values, list) else [values]:
                    assert declared[key].check(value) == value
        for language in LANGUAGES:
            set_language(language)
            for notation in NOTATIONS:
                text = "".join(span.text for span in line.spans(notation))
                assert text
                assert not set(text) & set("_^{}\\$*")
                assert text.count("(") == text.count(")")


def test_every_file_is_a_networks():
    assert {path.stem for path in FOLDER.glob("*.toml")} == set(model_names())
    assert pseudocode("a-teachers-own", {}) == ()


def test_the_hidden_and_the_output_layer_light_their_own_lines():
    run = Run(Experiment("mlp").with_settings({"hidden": [3, 3]}))
    lines = pseudocode("mlp", run.settings)
    forward = [listing for listing in listings(Cursor(run, 0)) if listing.phase == "forward"]
    found = [[line.formula[0] for line in lines if each.index in line.places(each.phases)] for each in forward]
    assert found == [["b"], ["b"], ["ŷ"]]


def test_the_two_updates_of_a_deep_belief_network_are_told_apart():
    lines = pseudocode("dbn", Run(Experiment("dbn").with_settings({"data.name": "iris"})).settings)
    first, second = ([line for line in lines if 1 in line.places((name, "update"))] for name in ("data", "sample"))
    assert len(first) == len(second) == 1
    assert first != second


def test_a_branch_that_was_skipped_is_dark():
    assert lit(at("competitive", 2, competition="direct").rule) == [
        "if self.by_product:",
        'elif settings["competition"] == "inhibition":',
        "c = int(s.argmin())",
        "yield Compete(c)",
    ]


def test_a_finished_loop_is_dark():
    assert [line.partition("  #")[0] for line in lit(at("mlp", 3).rule)] == ["error = y - y_hat", "yield Error(error)"]


def test_the_functions_that_the_lit_lines_call_are_shown_as_their_files_have_them():
    listing = at("mlp", 5)
    assert [each.name for each in listing.called] == ["Sigmoid.slope"]
    for each in (*listing.rule, *listing.called):
        stored = (ROOT / each.file).read_text("utf-8").splitlines()[each.first - 1 :][: len(each.lines)]
        assert [line.strip() for line in each.lines] == [line.strip() for line in stored]
    assert pickle.loads(pickle.dumps(listing)) == listing


def test_a_step_that_returns_a_generator_is_followed():
    assert [each.name for each in at("rbm", 1, **{"data.name": "iris"}).rule] == ["RBM.step", "Machine.learn"]


def test_a_teachers_own_model_is_traced(tmp_path):
    listing = own_listing(tmp_path / "own.py", 1)
    assert [(each.name, each.file) for each in listing.rule] == [("Own.step", "own.py"), ("Own.rest", "own.py")]
    assert lit(listing.rule) == [
        "yield from self.rest(number)",
        "if number < 0:",
        "taken = [doubled(k) for k in range(3)]",
        "yield Compare(None)",
    ]
    assert lit(listing.called) == ["return 2 * value"]


@pytest.mark.parametrize("spoil", [Path.unlink, lambda path: path.write_text("\n\n" + OWN)])
def test_a_file_that_has_gone_or_changed_gives_no_lines(tmp_path, spoil):
    path = tmp_path / "own.py"
    listing = own_listing(path, 0, lambda: spoil(path))
    assert [(each.name, each.lines) for each in listing.rule] == [("Own.step", ()), ("Own.rest", ())]


def test_a_changed_setting_is_traced_afresh():
    cursor = Cursor(Run(Experiment("mlp")), 0)
    before = list(listings(cursor))[-1]
    cursor.phase = 0
    cursor.apply(Retune({"weight_decay": 0.01}))
    assert "change = self.optimise(self.descent, len(rows))" not in lit(before.rule)
    assert "change = self.optimise(self.descent, len(rows))" in lit(list(listings(cursor))[-1].rule)


def test_tracing_leaves_training_and_the_interpreter_alone():
    watched, alone, tracer = Run(Experiment("som")), Run(Experiment("som")), sys.gettrace()
    cursor = Cursor(watched)
    for _ in range(12):
        listing_of(cursor)
        assert sys.gettrace() is tracer
        cursor.forward("phase")
    watched.advance(20, rules=False)
    alone.advance(20, rules=False)
    np.testing.assert_array_equal(watched.parameters["weights"], alone.parameters["weights"])


@pytest.mark.parametrize("reduction", ["mean", "sum"])
@pytest.mark.parametrize("notation", NOTATIONS)
def test_the_sign_of_a_kernels_gradient_follows_that_of_the_gradient_term(notation, reduction):
    lines = pseudocode("cnn", Run(Experiment("cnn", {"name": "digits"}, {"reduction": reduction})).settings)
    listing = "\n".join("".join(span.text for span in line.spans(notation)) for line in lines).replace(" ", "")
    assert ("=−∂" in listing) == ("G=−S" in listing) == (notation != "modern")
    assert ("G=S" in listing) == (notation == "modern")
