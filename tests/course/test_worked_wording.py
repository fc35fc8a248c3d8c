"""A worked solution and a quiz say, and ask, only what is worth it."""

from itertools import pairwise
from unicodedata import normalize

import pytest

from nnviz.core.markup import plain
from nnviz.core.presenter import View
from nnviz.course import worked
from nnviz.course.documents.markdown import markdown
from nnviz.course.quiz import Quiz
from nnviz.course.solution import worked_solution
from nnviz.engine.experiment import Experiment, model_names
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor
from nnviz.session.frame import frame_of


def solution(experiment):
    return markdown(worked_solution(Run(experiment), View(), 1)[0])


@pytest.mark.parametrize("model", [name for name in model_names() if name not in ("cnn", "dbn", "lstm")])
def test_no_line_says_a_thing_twice_in_a_row(model):
    (step,) = worked.worked_steps(Run(Experiment(model)), View(), 1)
    for line, _ in (each for phase in step.phases for each in phase.lines):
        sides = [normalize("NFKC", side).replace("_", "") for side in plain(line.whole).split(" = ")]
        assert all(one != other for one, other in pairwise(sides)), sides


def test_an_input_that_is_used_as_it_stands_is_stated_once():
    assert "$$\nx_{1} = 1\n$$" in solution(Experiment("mlp", {"inputs": [[1, 0]], "targets": [[1]]}))


@pytest.mark.parametrize(("hidden", "said"), [(4, False), (200, True)])
def test_only_a_shortened_list_is_said_to_be_one(hidden, said):
    assert ("only a few" in solution(Experiment("mlp", {"name": "xor"}, {"hidden": [hidden]}))) == said


def test_a_solution_names_its_task_and_rows():
    text = solution(Experiment("mlp", {"name": "iris"}))
    assert "Classification" in text and "120 training rows" in text


def asked(experiment, phases):
    cursor, quiz, lines = Cursor(Run(experiment)), Quiz(), []
    for _ in range(phases):
        frame = frame_of(cursor, View(quiz=True))
        while quiz.pose(frame) and quiz.question:
            lines.append(plain(quiz.question.formula.line(4).whole))
            quiz.give_up()
        cursor.forward("phase")
    return lines


@pytest.mark.parametrize("low", [-1, 0])
def test_the_hopfield_quiz_asks_for_the_rule_and_not_for_the_pattern(low):
    experiment = Experiment("hopfield", {"inputs": [[1, low, 1, low], [1, 1, low, low]]})
    assert [line[0] for line in asked(experiment, 5)] == ["Δ", "w", "Δ", "w", "h"]
    assert (">" in solution(experiment)) == (low == 0)


def test_the_quiz_does_not_ask_for_the_best_of_one():
    lines = asked(Experiment("art"), 3)
    assert lines and not any("argmax" in line for line in lines)
