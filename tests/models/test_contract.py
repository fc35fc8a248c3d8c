"""What every network in the catalogue promises."""

import re
from dataclasses import fields, is_dataclass, replace

import numpy as np
import pytest

from nnviz.core.expression import Constant, Var, within
from nnviz.core.figures import Figure, Network, Quantity
from nnviz.core.markup import latex
from nnviz.core.notation import NOTATIONS
from nnviz.core.picks import Part, Pick
from nnviz.core.presenter import Concern, View, shortened_lists
from nnviz.core.scene import Grid, Item, Scene
from nnviz.core.settings import checked, defaults
from nnviz.core.text import set_language
from nnviz.core.why import Comparison, Rewritten
from nnviz.course.lessons import course
from nnviz.engine.experiment import Experiment, kinds
from nnviz.engine.run import Run
from nnviz.parts.layers.derivation import CHAIN
from nnviz.session.cursor import Cursor
from nnviz.session.frame import frame_of
from nnviz.session.why import why_of
from tests import internal
from tests.calculator import assert_line_holds
from tests.models.cases import cases_of, every_case

every_kind = pytest.mark.parametrize("name", kinds())


def assert_same_state(one, other):
    one, other = one.timeline.stepper.checkpoint(), other.timeline.stepper.checkpoint()
    assert (one.step, one.rng, one.state.keys()) == (other.step, other.rng, other.state.keys())
    for name, values in one.state.items():
        np.testing.assert_array_equal(values, other.state[name], err_msg=name)


def each_phase(case):
    for step in case.steps:
        cursor = Cursor(case.run(step), 0)
        for index in range(len(cursor.outline())):
            yield cursor, index


def everything_in(value):
    yield value
    if is_dataclass(value):
        yield from everything_in([getattr(value, field.name) for field in fields(value)])
    elif isinstance(value, list | tuple):
        for part in value:
            yield from everything_in(part)


def arrays_in(value):
    return (each for each in everything_in(value) if isinstance(each, np.ndarray))


def some_subjects(presenter, most=12):
    subjects = list(presenter.subjects())
    return [(), *subjects[:: len(subjects) // most + 1], subjects[-1]]


def formulas_in(presenter, most=12):
    """Return the usual formulas for some of the subjects, and those of the derivation where there is one."""
    views = [View(), View(panels=(CHAIN,), options={"formulas": CHAIN})][: 1 + (CHAIN in presenter.panels())]
    looks = (
        replace(presenter, view=replace(v, picks=picks)) for v in views for picks in some_subjects(presenter, most)
    )
    with np.errstate(all="ignore"):
        return [formula for look in looks for formula in look.explain().formulas]


def operands(formula):
    return [part for part in within(formula.expression) if isinstance(part, Var)]


def namesakes(formula):
    return [operand for operand in operands(formula) if str(operand.symbol) == str(formula.result.symbol)]


def all_panels(cursor, **view):
    return View(panels=tuple(frame_of(cursor, View()).offered), **view)


@every_case
def test_stepping_by_phase_equals_running_flat_out(case):
    stepped, end = Cursor(case.run(case.steps[-1])), case.steps[-1] + 4
    while stepped.run.step < end:
        stepped.forward("phase")
    assert_same_state(stepped.run, case.run(end))


@every_case
def test_rewind_then_replay_gives_the_same_state(case):
    end = case.steps[-1] + 30
    run, straight = case.run(end), case.run(end)
    for step in (end - 1, 7, 0, *case.steps):
        run.seek(step)
        assert_same_state(run, case.run(step))
    run.advance(end, rules=False)
    assert_same_state(run, straight)


@every_case
def test_a_fresh_model_goes_on_from_a_checkpoint_alone(case):
    for step in case.steps:
        run = case.run(step + 3)
        fresh = run.timeline.new_stepper()
        fresh.restore(run.timeline.stepper.checkpoint())
        run.advance(step + 25, rules=False)
        with np.errstate(all="ignore"):
            fresh.run_to(step + 25)
        for name, values in run.model.state().items():
            np.testing.assert_array_equal(values, fresh.model.state()[name], err_msg=name)


@every_case
def test_a_saved_run_goes_on_as_if_never_closed(case, tmp_path):
    step = case.steps[-1] + 3
    case.run(step).save(tmp_path / "run.nnviz")
    reopened = internal.load(tmp_path / "run.nnviz")
    reopened.advance(step + 12, rules=False)
    assert_same_state(reopened, case.run(step + 12))
    reopened.seek(2)
    assert_same_state(reopened, case.run(2))


@every_case
def test_looking_changes_nothing(case):
    cursor = Cursor(case.run(case.steps[-1]), 0)
    view = all_panels(cursor)
    presenter = cursor.presenter(view, None)
    before = presenter.model.state(), dict(presenter.model.rng.bit_generator.state)
    with np.errstate(all="ignore"):
        presenter.explain(), presenter.network(), [panel.draw() for panel in presenter.panels().values()]
        presenter.model.measure(presenter.sample)
    np.testing.assert_equal((presenter.model.state(), presenter.model.rng.bit_generator.state), before)
    frame_of(cursor, view)
    cursor.run.advance(case.steps[-1] + 5, rules=False)
    assert_same_state(cursor.run, case.run(case.steps[-1] + 5))


@every_case
def test_a_step_has_several_phases_and_the_first_changes_no_parameter(case):
    for step in case.steps:
        cursor = Cursor(case.run(step), 0)
        assert len(cursor.outline()) > 1
        np.testing.assert_equal(dict(cursor.presenter(View(), 0).model.parameters), cursor.run.parameters)


@every_case
@pytest.mark.parametrize("notation", NOTATIONS)
def test_every_formula_and_its_printed_line_give_the_models_number(case, notation):
    count = 0
    for cursor, index in each_phase(case):
        presenter = cursor.presenter(View(notation), index)
        single = any(values.dtype == np.float32 for values in presenter.model.parameters.values())
        tolerance = {"rel": 1e-3, "abs": 2e-5} if single else {"rel": 1e-8, "abs": 1e-11}
        for picks in some_subjects(presenter):
            explanation = replace(presenter, view=View(notation, picks=picks)).explain()
            assert explanation.sentence
            for formula in explanation.formulas:
                line = formula.line((2, 4, 6)[count % 3])
                with np.errstate(all="ignore"):
                    assert formula.expression.evaluate() == pytest.approx(formula.value, **tolerance), latex(line.whole)
                printed, last_place = assert_line_holds(latex(line.in_numbers))
                assert abs(printed - formula.value) <= 0.500001 * last_place
                count += 1
    assert count


def assert_why_is_sound(why, single, decimals):
    """Every line gives its number, on a calculator too, and the check holds unless there is a known cause."""
    tolerance = {"rel": 1e-3, "abs": 2e-5} if single else {"rel": 1e-7, "abs": 1e-9}
    claims = list(why.claims)
    assert why.aim and all(reason.text and reason.claims for reason in why.reasons)
    assert isinstance(claims[-1], Comparison)
    for claim in claims:
        if isinstance(claim, Comparison):
            assert claim.left is not claim.right
            assert claim.holds or why.excuse, latex(claim.node(8))
            continue
        line, forms = claim.line(decimals), [part for part in within(claim.expression) if isinstance(part, Rewritten)]
        for expression in (claim.expression, *(form.first for form in forms)):
            assert expression.evaluate() == pytest.approx(claim.value, **tolerance), latex(line.whole)
        assert not any(operand is claim.result for operand in operands(claim))
        assert_line_holds(latex(line.in_numbers))


@every_case
def test_every_line_of_the_why_gives_its_number_and_its_check_holds(case):
    assert case.experiment.kind.why is not None
    set_language("zh")
    notations, count = list(NOTATIONS), 0
    for step in case.steps:
        cursor = Cursor(case.run(step), 0)
        presenter = cursor.presenter(View(), None)
        single = any(values.dtype == np.float32 for values in presenter.model.parameters.values())
        for picks in dict.fromkeys(some_subjects(presenter, 2)):
            why, count = why_of(cursor, View(notations[count % len(notations)], picks=picks)), count + 1
            with np.errstate(all="ignore"):
                assert_why_is_sound(why, single, (2, 4, 6)[count % 3])
            assert all(re.search("[一-鿿]", text) for text in (why.aim, why.verdict, *(r.text for r in why.reasons)))


@every_case
def test_no_result_is_among_its_own_operands(case):
    for cursor, index in each_phase(case):
        for formula in formulas_in(cursor.presenter(View(), index), 3):
            name = str(formula.result.symbol)
            assert not any(operand is formula.result for operand in operands(formula)), name
            assert formula.relation == "←" or not namesakes(formula), name


@every_case
def test_no_result_is_computed_from_an_expression(case, monkeypatch):
    """A result that is read from the network stays as it is when expressions evaluate wrongly."""
    for cursor, index in each_phase(case):
        presenter = cursor.presenter(View(), index)
        right = [(str(formula.result.symbol), formula.value) for formula in formulas_in(presenter, 3)]
        with monkeypatch.context() as patch:
            for kind in (Var, Constant):
                patch.setattr(kind, "evaluate", lambda self: np.float64(1.001) * self.value + 1e-4)
            assert [(str(formula.result.symbol), formula.value) for formula in formulas_in(presenter, 3)] == right


# Phases whose formulas are about something other than the numbers that are stored.
INDIRECT = {
    ("perceptron", "pocket"): "the count of mistakes decides whether the weights are copied",
    ("rbf", "widths"): "β is shown, and its logarithm is stored",
    ("cascade-correlation", "install"): "the best candidate's weights are copied",
    ("art", "found"): "a new category's template starts from ones, which are not stored",
}


def moves(before, after, names):
    """Return the old and new value of every entry, and the same with the sign that a threshold has."""
    alike = [name for name in names if before[name].shape == after[name].shape]
    old, new = (np.concatenate([[], *(state[name].ravel() for name in alike)]) for state in (before, after))
    return np.r_[old, -old], np.r_[new, -new]


@every_case
def test_an_update_leads_from_the_networks_old_number_to_its_new_one(case):
    for cursor, index in each_phase(case):
        earlier = cursor.presenter(View(), index - 1).model.state() if index else None
        presenter = cursor.presenter(View(), index)
        if (case.experiment.model, presenter.phase.name) in INDIRECT:
            continue
        before, after, formulas = earlier or presenter.before, presenter.model.state(), formulas_in(presenter, 40)
        old, new = moves(before, after, after)
        for formula in formulas:
            name = str(formula.result.symbol)
            for operand in namesakes(formula):
                assert (old[new == formula.value] == operand.value).any(), name
                stays = formula.expression is operand
                assert stays or len(operands(formula)) > 1 or operand.value != formula.value, name
        with shortened_lists() as shortened:
            list(presenter.subjects())
        if shortened:  # those listed may all be at blank pixels
            continue
        old, new = moves(before, after, presenter.model.parameters)
        changed = new[~np.isclose(old, new, rtol=1e-9, atol=1e-12)]
        shown = np.isin([formula.value for formula in formulas], changed).any()
        assert shown or not len(changed), f"no formula of {presenter.phase.name} gives a parameter's new value"


class Listener(Part):
    """A part's name that matches none, and notes each name that it is compared with."""

    __hash__ = str.__hash__

    def __eq__(self, other):
        self.heard.add(other)
        return False


def unnumbered(parts):
    return {re.sub(r"[_@]\d+$", "", part) for part in parts}


def parts_drawn(presenter, figures):
    """Return the parts that a click can pick. What a figure refers to by name must exist."""
    parts = set()
    for each in everything_in(figures):
        if isinstance(each, Network):
            assert {end for links in each.links for end in (links.source, links.target)} <= {
                g.part for g in each.groups
            }
        if isinstance(each, Quantity) and each.parameter:
            assert each.parameter in presenter.model.parameters
        if is_dataclass(each) and getattr(each, "part", ""):
            parts.add(each.part)
        if is_dataclass(each) and getattr(each, "pick", None) and not callable(each.pick):
            parts.add(each.pick.part)
    return parts


# Parts that are drawn, or edited, but have nothing to explain.
INERT = {"dbn": {"layer"}, "word2vec": {"cell"}}


@every_kind
def test_the_parts_that_can_be_picked_are_those_that_the_presenter_knows(name, monkeypatch):
    unknown, offered, answered, of = Listener("?"), set(), set(), Concern.of
    asked = unknown.heard = set()

    def listening(pick, own, used):
        own, used = list(own), list(used)
        asked.update(own, used)
        return of(pick, own, used)

    monkeypatch.setattr(Concern, "of", listening)
    nothing = Pick(unknown, (0, 0, 0))
    for case in cases_of(name).values():
        for cursor, index in each_phase(case):
            outline = cursor.outline()
            presenter = cursor.presenter(View(picks=(nothing,), inspecting=True), index)
            with np.errstate(all="ignore"):
                presenter.explain()
                figures = [presenter.network()]
                if index in (0, len(outline) - 1):
                    figures += [panel.draw() for panel in presenter.panels().values()]
                elif stage := presenter.panels().get(kinds()[name].stage):
                    figures.append(stage.draw())
            parts = parts_drawn(presenter, figures) | {pick.part for picks in presenter.subjects() for pick in picks}
            offered |= parts
            for phase in outline:
                usual = presenter.concern(phase, nothing)
                answered |= {part for part in parts if presenter.concern(phase, Pick(part, (0, 0, 0))) != usual}
    engines = {"", "row", "member"}
    assert unnumbered(asked) - engines <= unnumbered(offered)
    assert unnumbered(offered) - engines - INERT.get(name, set()) <= unnumbered(asked | answered)


@every_kind
def test_every_chart_declares_whether_high_is_good(name):
    assert all(chart.better for chart in kinds()[name].charts)


@every_case
def test_figures_are_finite_and_share_no_memory_with_the_model(case):
    for cursor, index in each_phase(case):
        presenter = cursor.presenter(View(), index)
        with np.errstate(all="ignore"):
            figures = [presenter.network()]
            if index in (0, len(cursor.outline()) - 1):
                figures += [panel.draw() for panel in presenter.panels().values()]
            elif stage := presenter.panels().get(case.experiment.kind.stage):
                figures.append(stage.draw())
        assert all(isinstance(figure, Figure) for figure in figures)
        for array in arrays_in(figures):
            assert array.dtype.kind != "f" or np.isfinite(array).all()
            assert not any(np.may_share_memory(array, live) for live in presenter.model.parameters.values())


@every_case
def test_a_scene_on_the_stage_lies_within_its_size_and_its_items_fit_their_values(case):
    for cursor, index in each_phase(case):
        cursor.go_to_phase(index)
        frame = frame_of(cursor, View(stage=""))
        scene = frame.figure(frame.staged)
        items = scene.items if isinstance(scene, Scene) else ()
        keys = [item.key for item in items if item.key is not None]
        assert len(set(keys)) == len(keys)
        for item in items:
            assert isinstance(item, Item)
            if rect := getattr(item, "rect", None):
                assert min(rect) >= 0 and rect.right()[0] <= scene.size[0] and rect.bottom()[1] <= scene.size[1], item
            if item.quantity:
                assert item.values.size <= (np.prod(item.grid) if isinstance(item, Grid) else 1), item
                assert str(item.quantity.symbol(*item.place(item.values.size - 1)))


@every_kind
def test_a_kinds_stage_is_one_of_its_panels(name):
    assert frame_of(Cursor(Run(Experiment(name))), View(stage="")).staged == (kinds()[name].stage or "network")


@every_case
def test_every_phase_and_panel_speaks_chinese(case):
    set_language("zh")
    for cursor, index in each_phase(case):
        presenter = cursor.presenter(View(), index)
        with np.errstate(all="ignore"):
            texts = [presenter.title(presenter.phase), presenter.explain().sentence]
        texts += [panel.title for panel in presenter.panels().values()]
        assert all(re.search("[一-鿿]", text) for text in texts), texts


@every_kind
def test_settings_are_few_at_first_and_their_defaults_are_valid(name):
    kind = kinds()[name]
    assert sum(setting.basic for setting in kind.settings) <= 6
    assert len({setting.key for setting in kind.settings}) == len(kind.settings)
    assert checked(kind.settings, defaults(kind.settings)) == defaults(kind.settings)


@every_kind
def test_each_offered_data_set_trains_and_is_measured(name):
    kind = kinds()[name]
    for data in kind.datasets:
        run = Run(Experiment(name, {"name": data}))
        assert checked(kind.settings, run.settings) == run.settings
        run.advance(3, rules=False)
        assert run.step == 3
        assert run.measured.keys() & kind.charts[0].series.keys()
        assert frame_of(Cursor(run), View(panels=("",))).panels


@every_kind
def test_each_network_has_a_lesson(name):
    assert any(lesson.pages[0].experiment.model == name for lesson in course().values())
