"""Opening checks a saved run strictly, so whatever the window can lead to has to pass those checks."""

import os
from contextlib import suppress
from random import Random

import numpy as np
import pytest

from nnviz.core.edits import Assign, Retune
from nnviz.core.errors import UserError
from nnviz.core.presenter import View
from nnviz.core.settings import Choice, Flag, Number
from nnviz.engine import run_file
from nnviz.engine.experiment import Experiment
from nnviz.engine.opening import open_run
from nnviz.engine.run import lasting
from nnviz.models.catalogue import CATALOGUE
from nnviz.session.workspace import OWN, Workspace


def assert_reopens(workspace, path):
    run_file.write(workspace.record(), path)
    np.testing.assert_equal(open_run(path)[0].parameters, workspace.run.parameters)


def test_a_run_restarted_in_the_middle_of_an_epoch_reopens(tmp_path):
    workspace = Workspace(OWN, Experiment("mlp"), View())
    workspace.player.cursor.play(40)
    workspace.edit(Retune({"batch_size": 5}))
    assert workspace.run.timeline.former["train_loss"][-1, 0] % 1
    assert_reopens(workspace, tmp_path / "run.nnviz")


def usual_values(setting):
    if isinstance(setting, Number):
        return [*setting.usual[:3], *setting.named]
    return [*setting.options] if isinstance(setting, Choice) else [True, False] * isinstance(setting, Flag)


def any_move(workspace, random):
    run, cursor = workspace.run, workspace.player.cursor
    match random.randrange(7):
        case 0 | 1:
            cursor.play(run.step + random.choice((1, 7, 150, 3000)), lasting(0.02), rules=random.random() < 0.5)
        case 2:
            cursor.seek(random.randint(0, run.timeline.reached))
        case 3:
            setting = random.choice([each for each in run.kind.settings if usual_values(each)])
            workspace.edit(Retune({setting.key: random.choice(usual_values(setting))}))
        case 4 if held := {name: values.shape for name, values in run.parameters.items() if values.size}:
            name = random.choice(sorted(held))
            workspace.edit(Assign(name, tuple(map(random.randrange, held[name])), random.choice((0, 0.5, -3, 1e9))))
        case 5:
            frame = workspace.snapshot().frame
            for button in random.sample(frame.network.buttons, min(len(frame.network.buttons), 1)):
                workspace.edit(button.edit)
        case _:
            random.choice((workspace.undo, workspace.reset))()


@pytest.mark.slow
@pytest.mark.parametrize("model", CATALOGUE)
def test_a_run_reopens_after_any_moves(model, tmp_path):
    workspace, random = Workspace(OWN, Experiment(model), View()), Random(model)
    for _ in range(int(os.environ.get("MONKEY_MOVES", 12))):
        with suppress(UserError):
            any_move(workspace, random)
        assert_reopens(workspace, tmp_path / "run.nnviz")
