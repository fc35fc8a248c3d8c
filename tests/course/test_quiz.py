import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nnviz.core import numbers
from nnviz.core.expression import Var
from nnviz.core.figures import Network, Stack
from nnviz.core.formula import Formula, Mistake
from nnviz.core.markup import Symbol, plain
from nnviz.core.picks import Pick
from nnviz.core.presenter import View
from nnviz.course.marking import mark
from nnviz.course.quiz import Quiz
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor
from nnviz.session.frame import frame_of
from tests.models.cases import every_case


def asking_for(value, *slips):
    return Formula(Var(Symbol("y"), value), Var(Symbol("x"), value), mistakes=slips)


@pytest.mark.parametrize(
    ("value", "typed", "verdict"),
    [
        *(
            (0.416139, typed, "right")
            for typed in ("0.4161", "0.416", ".42", "0.41", "0,416", "０．４２", "4.2e-1", "5/12")
        ),
        *((0.416139, typed, "wrong") for typed in ("0.43", "0.40", "0.420", "0", "4.16", "-0.4161")),
        *((0.416139, typed, "unclear") for typed in ("0.4", "", "about a half", "nan", "inf", "1/0", "1e999999999")),
        (0.5006, "0.5", "right"),
        (-0.0000037, "−0.0000037", "right"),
        (-0.0000037, "0", "wrong"),
        (-0.0000037, "0.0000", "unclear"),
        (0.0, "0", "right"),
        (0.0, "0.001", "wrong"),
        (1003.0, "1003", "right"),
        (1003.0, "1002", "wrong"),
        (1003.0, "1e3", "wrong"),
    ],
)
def test_sensible_rounding_is_right_and_nothing_else_is(value, typed, verdict):
    assert mark(typed, asking_for(value), 4).verdict == verdict


def test_a_slip_is_named_even_when_it_lands_near_the_answer():
    formula = asking_for(0.008771, Mistake(0.008745, "an updated weight"))
    assert mark("0.008745", formula, 6) == ("wrong", "an updated weight")
    assert mark("0.00877", formula, 6).verdict == "right"
    assert "sign" in mark("-0.00877", formula, 6).comment


def test_the_old_weight_is_not_taken_for_the_new_one():
    w = Symbol("w")
    formula = Formula(Var(w, 1.2007), Var(w, 1.2) + Var(Symbol("Δw"), 0.0007), "←")
    assert [mark(typed, formula, 4).verdict for typed in ("1.2007", "1.2000", "1.2")] == ["right", "wrong", "unclear"]
    assert [mark(typed, formula, 4).verdict for typed in ("1.2014", "1.2009", "1.201")] == ["wrong", "wrong", "right"]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.floats(-1e12, 1e12), st.integers(1, 10), st.text(max_size=12))
def test_the_number_that_the_window_would_show_is_right_and_any_text_is_marked(value, decimals, text):
    assert mark(numbers.show(value, decimals), asking_for(value), decimals).verdict == "right"
    assert mark(text, asking_for(value), decimals).comment


def stated_on(figure):
    """Every symbol on a canvas that has no more than a few hundred of its kind, with its value."""
    for part in [each for _, each in figure.figures] if isinstance(figure, Stack) else [figure]:
        if isinstance(part, Network):
            quantities = [q for group in part.groups for q in (group.value, *group.notes) if q]
            yield from (*quantities, *(links.weights for links in part.links))


@every_case
def test_any_network_can_be_quizzed_and_shows_no_answer_early(case):
    cursor, quiz = Cursor(case.run(case.steps[-1]), 0), Quiz()
    for phase in range(min(len(cursor.outline()), 12)):
        cursor.go_to_phase(phase)
        frame = frame_of(cursor, View(quiz=True, panels=("",)))
        posed = quiz.pose(frame)
        while question := quiz.question:
            answer, name = question.formula.value, plain(question.name)
            assert "?" in plain(posed.walkthrough.lines[-1].whole)
            assert not (
                posed.panels
                or posed.scores.metrics
                or posed.walkthrough.formulas
                or posed.walkthrough.sentence == frame.walkthrough.sentence
            )
            if question.formula.relation == "=" and answer not in (0, 1, -1):
                for quantity in stated_on(posed.network):
                    places = zip(*(quantity.values == answer).nonzero(), strict=True)
                    assert quantity.values.ndim > 1 or answer % 1 == 0 or answer not in quantity.values
                    assert name not in [str(quantity.symbol(*map(int, at))) for at in places]
            assert quiz.answer(numbers.show(answer, 4)).verdict == "right"
            posed = quiz.pose(frame)
        assert posed is frame
    assert quiz.right == quiz.asked > 0


def test_a_first_phase_that_computes_is_asked_about():
    run = Run(Experiment("hopfield"))
    run.advance(10)
    quiz = Quiz()
    quiz.pose(frame_of(Cursor(run, 0), View(quiz=True)))
    assert plain(quiz.question.name).startswith("h")


@pytest.mark.parametrize("model", ["som", "lvq", "competitive", "art"])
def test_no_question_names_the_winner_before_it_is_asked_for(model):
    run, winners = Run(Experiment(model)), set()
    for step in range(1, 9):
        run.advance(step, rules=False)
        cursor = Cursor(run, 0)
        cursor.go_to_phase(1)
        quiz = Quiz()
        quiz.pose(frame_of(cursor, View(quiz=True)))
        assert quiz.question.formula.result.symbol.sub == "1"
        winners.add(cursor.presenter(View(), None).winner)
    assert winners - {0, None}


def test_a_picked_unit_is_still_the_one_asked_about():
    cursor = Cursor(Run(Experiment("som")), 0)
    assert cursor.presenter(View(quiz=True, picks=(Pick("unit", (7,)),)), 1).unit() == 7
    plain_view = cursor.presenter(View(), 1)
    assert plain_view.unit() == plain_view.winner != 0
