"""A misspelt name in a teacher's lesson is answered with the nearest right one."""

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
        (f"{MLP}\nspeed = 'fats'", "fast"),
        (f"{MLP}\nreveals = ['overfiting']", "overfitting"),
        ("experiment = {model = 'mlp', data.name = 'irs'}", "iris"),
        ("experiment = {model = 'mlp', data.taget = 'y'}", "target"),
        ("experiment.model = 'perceptrom'", "perceptron"),
    ],
)
def test_a_misspelt_name_gets_the_nearest(tmp_path, text, nearest):
    with pytest.raises(UserError, match=f"Page .: .*Did you mean “{nearest}”"):
        read(tmp_path, text)


@pytest.mark.parametrize("text", [f"{OWN_FILE}\npanel = 'filters'", "panel = 'hidden'\nexperiment.model = 'lms'"])
def test_a_panel_that_may_apply_later_is_let_through(tmp_path, text):
    assert read(tmp_path, text).pages[0].panel


@pytest.mark.slow
@pytest.mark.parametrize("name", lessons.course())
def test_a_copy_of_a_bundled_lesson_opens(tmp_path, name):
    copy = shutil.copy(RESOURCES / "lessons" / f"{name}.toml", tmp_path)
    assert len(lessons.read(copy).pages) == len(lessons.course()[name].pages)
