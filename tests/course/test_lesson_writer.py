"""A view that is added as a page opens as that view, and the rest of the lesson's file stays as it was."""

import random

import numpy as np
import pytest

from nnviz.core.edits import Assign, Retune
from nnviz.core.errors import UserError
from nnviz.core.picks import UNIT, Pick
from nnviz.core.presenter import View
from nnviz.course import lessons
from nnviz.course.lesson_writer import add_page, page_of
from nnviz.engine.experiment import Experiment
from nnviz.models.catalogue import CATALOGUE
from nnviz.session.performer import _buttons
from nnviz.session.workspace import OWN, Workspace
from tests.course.playing import Lecture

PAGE = {"text": 'New $x$\n- "one"', "experiment": {"model": "mlp"}}


def assert_opens_as(workspace, path):
    add_page(path, page_of(workspace.record(), workspace.player.view, path))
    lecture = Lecture(lessons.read(path))
    lecture.open(0)
    assert not (lecture.cue and lecture.cue.fault)
    for mine, theirs in zip(workspace.player.playhead.cursors, lecture.player.playhead.cursors, strict=True):
        assert (theirs.step, theirs.index) == (mine.step, mine.index)
        np.testing.assert_equal(theirs.run.model.state(), mine.run.model.state())
    return lecture


@pytest.mark.parametrize("seed", range(12))
def test_a_run_that_was_changed_on_the_way_is_set_up_again_exactly(tmp_path, seed):
    rng, workspace = random.Random(seed), Workspace(OWN, Experiment("mlp", seed=seed, settings={"epochs": 2}), View())
    moves = [
        lambda: workspace.player.forward(rng.choice(["phase", "step", "epoch"])),
        lambda: workspace.player.back("phase"),
        lambda: workspace.edit(Retune({"learning_rate": rng.random()})),
        lambda: workspace.edit(Assign("weights_1", (1, 0), rng.random())),
    ]
    for move in rng.choices(moves, [5, 1, 1, 1], k=seed):
        move()
    workspace.player.pick(pick := Pick(UNIT.of(1), (1,)))
    assert assert_opens_as(workspace, tmp_path / "a.toml").player.view.picks == (pick,)


@pytest.mark.slow
@pytest.mark.parametrize("model", CATALOGUE)
def test_every_network_is_set_up_again_after_its_buttons_were_pressed(tmp_path, model):
    workspace = Workspace(OWN, Experiment(model), View())
    presenter = workspace.player.cursor.presenter(View(), 0)
    figures = [presenter.network(), *(panel.draw() for panel in presenter.panels().values())]
    for button in [button for figure in figures for button in _buttons(figure)][-3:]:
        workspace.edit(button.edit)
        workspace.player.forward("step")
    workspace.player.forward("phase")
    assert_opens_as(workspace, tmp_path / "a.toml")


@pytest.mark.parametrize("changes", [{"learning_rate": 2.0}, {"model": "rbf"}, {"seed": 3}])
def test_two_runs_side_by_side_are_set_up_again(tmp_path, changes):
    workspace = Workspace(OWN, Experiment("mlp"), View())
    workspace.compare(changes)
    workspace.follow(1)
    workspace.player.forward("epoch")
    assert assert_opens_as(workspace, tmp_path / "a.toml").player.pair.side == 1


def test_rows_whose_file_is_gone_go_into_the_page(tmp_path):
    (table := tmp_path / "t.csv").write_text("a,b,y\n" + "".join(f"{k % 5},{k % 3},{'pq'[k % 2]}\n" for k in range(40)))
    workspace = Workspace(OWN, Experiment("mlp", {"file": str(table)}), View())
    table.unlink()
    workspace.player.forward("epoch")
    assert_opens_as(workspace, tmp_path / "a.toml")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_what_was_typed_stays_byte_for_byte(tmp_path, newline):
    typed = "# 我的课\nformat=2   # new\n\n[[pages]]\ntext = '''a\nb'''  # why\nexperiment.model='lms'\n# the end"
    (path := tmp_path / "a.toml").write_text(typed, "utf-8", newline=newline)
    before = path.read_bytes()
    add_page(path, PAGE)
    assert path.read_bytes().startswith(before + newline.encode())
    assert [str(page.text) for page in lessons.read(path).pages] == ["a\nb", PAGE["text"]]


@pytest.mark.parametrize(
    "typed",
    [
        "format = 1 # mine\n[[pages]]\ntext.en = '$a$' # kept\ntext.zh = '- 甲'\n[pages.experiment]\nmodel = 'lms'\n",
        "# mine\n[[pages]]\ntext = {en = '$a$'} # kept\n[pages.experiment]\nmodel = 'lms'\n",
        "# mine\npages = [\n  {text = '$a$', experiment = {model = 'lms'}}, # kept\n]\n",
    ],
)
def test_a_released_lesson_shows_the_same_after_a_page_with_a_formula_is_added(tmp_path, typed):
    (path := tmp_path / "a.toml").write_text(typed, "utf-8")
    add_page(path, PAGE)
    old, new = lessons.read(path).pages
    assert (old.text.spoken, old.text.markup.insets, len(new.text.markup.insets)) == ("$a$", (), 1)
    assert "# mine" in path.read_text("utf-8") and "# kept" in path.read_text("utf-8")


@pytest.mark.parametrize(("typed", "text"), [("[[pages]", ""), ("model = 'mlp'", ""), (None, "![](../a.png)")])
def test_a_mistake_in_the_file_or_the_page_changes_nothing(tmp_path, typed, text):
    (path := tmp_path / "a.toml").write_text(typed := typed or "[[pages]]\nexperiment.model = 'mlp'")
    with pytest.raises(UserError):
        add_page(path, PAGE | {"text": text})
    assert path.read_text("utf-8") == typed


def test_an_edit_that_the_network_cannot_take_is_named(tmp_path):
    start = {"edits": [{"parameter": "weights_1", "at": [1, 1, 1], "value": 1}]}
    add_page(path := tmp_path / "a.toml", PAGE | {"start": start})
    lecture = Lecture(lessons.read(path))
    lecture.open(0)
    assert "cannot take these edits" in lecture.cue.fault
