"""A misspelt name in a teacher's lesson is answered with the nearest right one."""

import re
import shutil

import pytest

from nnviz.core.errors import UserError
from nnviz.core.resources import RESOURCES
from nnviz.course import lessons

MLP = "experiment = {model = 'mlp', data.name = 'xor'}"
OWN_FILE = "experiment = {model = 'mlp', data.file = 'absent.csv'}"


def read(tmp_path, text):
    (tmp_path / "mine.toml").write_text(f"[[pages]]\n{text}", "utf-8")
    return lessons.read(tmp_path / "mine.toml")


@pytest.mark.parametrize(
    ("text", "nearest"),
    [
        (f"{MLP}\npanel = 'surfase'", "surface"),
        (f"{MLP}\n[[pages]]\npanel = 'Weights'", "weights"),
        (f"{OWN_FILE}\npanel = 'confusoin'", "confusion"),
        (f"{MLP}\nchart = 'test_acuracy'", "test_accuracy"),
        (f"{MLP}\nstudy = 'local-minimum'", "local-minima"),
        (f"{MLP}\npanel = 'chain'\nlook.formula = 'chain'", "formulas"),
        (f"{MLP}\npanel = 'chain'\nlook.formulas = 'chian'", "chain"),
        ("experiment = {model = 'mlp', data.name = 'irs'}", "iris"),
        ("experiment = {model = 'mlp', data.taget = 'y'}", "target"),
    ],
)
def test_a_lesson_with_a_misspelt_name_opens_and_gives_the_nearest(tmp_path, text, nearest):
    (warning,) = read(tmp_path, text).warnings
    assert re.search(f"Page .: .*Did you mean “{nearest}”", warning)


@pytest.mark.parametrize(
    ("text", "nearest"),
    [
        (f"{MLP}\nspeed = 'fats'", "fast"),
        (f"{MLP}\nreveals = ['overfiting']", "overfitting"),
        ("experiment.model = 'perceptrom'", "perceptron"),
    ],
)
def test_a_name_that_a_lesson_cannot_do_without_is_refused_with_the_nearest(tmp_path, text, nearest):
    with pytest.raises(UserError, match=f"Page .: .*Did you mean “{nearest}”"):
        read(tmp_path, text)


@pytest.mark.parametrize("text", [f"{OWN_FILE}\npanel = 'filters'", "panel = 'bound'\nexperiment.model = 'lms'"])
def test_a_panel_that_may_apply_later_is_let_through(tmp_path, text):
    assert not read(tmp_path, text).warnings


@pytest.mark.slow
@pytest.mark.parametrize("name", lessons.course())
def test_a_copy_of_a_bundled_lesson_opens(tmp_path, name):
    copy = shutil.copy(RESOURCES / "lessons" / f"{name}.toml", tmp_path)
    lesson = lessons.read(copy)
    assert (len(lesson.pages), lesson.warnings) == (len(lessons.course()[name].pages), [])
