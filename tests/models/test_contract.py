"""What every network in the catalogue promises."""

import re
from dataclasses import fields, is_dataclass, replace

import numpy as np
import pytest

import nnviz
from nnviz.core.figures import Figure
from nnviz.core.markup import latex
from nnviz.core.presenter import NOTATIONS, View
from nnviz.core.settings import checked, defaults
from nnviz.core.text import set_language
from nnviz.course.lessons import course
from nnviz.engine.cursor import Cursor
from nnviz.engine.experiment import Experiment, kinds
from nnviz.engine.frame import frame_of
from nnviz.engine.run import Run
from tests.calculator import assert_line_holds
from tests.models.cases import every_case

every_kind = pytest.mark.parametrize("name", kinds())


def assert_same_state(one, other):
    one, other = one.stepper.checkpoint(), other.stepper.checkpoint()
    assert (one.step, one.rng, one.state.keys()) == (other.step, other.rng, other.state.keys())
    for name, values in one.state.items():
        np.testing.assert_array_equal(values, other.state[name], err_msg=name)


def each_phase(case):
    for step in case.steps:
        cursor = Cursor(case.run(step), 0)
        for index in range(len(cursor.outline())):
            yield cursor, index


def arrays_in(value):
    if isinstance(value, np.ndarray):
        yield value
    elif is_dataclass(value):
        yield from arrays_in([getattr(value, field.name) for field in fields(value)])
    elif isinstance(value, list | tuple):
        for part in value:
            yield from arrays_in(part)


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
        fresh = run.new_stepper()
        fresh.restore(run.stepper.checkpoint())
        run.advance(step + 25, rules=False)
        with np.errstate(all="ignore"):
            fresh.drain(step + 25)
        for name, values in run.model.state().items():
            np.testing.assert_array_equal(values, fresh.model.state()[name], err_msg=name)


@every_case
def test_a_saved_run_goes_on_as_if_never_closed(case, tmp_path):
    step = case.steps[-1] + 3
    case.run(step).save(tmp_path / "run.nnviz")
    reopened = nnviz.load(tmp_path / "run.nnviz")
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
        subjects = list(presenter.subjects())
        for picks in [(), *subjects[:: len(subjects) // 12 + 1], subjects[-1]]:
            explanation = replace(presenter, view=View(notation, picks=picks)).explain()
            assert explanation.sentence
            for formula in explanation.formulas:
                line = formula.line((2, 4, 6)[count % 3])
                assert formula.expression is not formula.result
                with np.errstate(all="ignore"):
                    assert formula.expression.evaluate() == pytest.approx(formula.value, **tolerance), latex(line.whole)
                printed, last_place = assert_line_holds(latex(line.in_numbers))
                assert abs(printed - formula.value) <= 0.500001 * last_place
                count += 1
    assert count


@every_case
def test_figures_are_finite_and_share_no_memory_with_the_model(case):
    for cursor, index in each_phase(case):
        presenter = cursor.presenter(View(), index)
        with np.errstate(all="ignore"):
            figures = [presenter.network()]
            if index in (0, len(cursor.outline()) - 1):
                figures += [panel.draw() for panel in presenter.panels().values()]
        assert all(isinstance(figure, Figure) for figure in figures)
        for array in arrays_in(figures):
            assert array.dtype.kind != "f" or np.isfinite(array).all()
            assert not any(np.may_share_memory(array, live) for live in presenter.model.parameters.values())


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
