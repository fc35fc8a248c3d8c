import pytest

from nnviz.core.presenter import View
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.session import player as playing
from nnviz.session.cursor import Cursor


@pytest.mark.parametrize(
    ("model", "settings", "steps"),
    [
        ("rbf", {}, 30),
        ("cascade-correlation", {"patience": 3}, 120),
        ("hopfield", {}, 8),
        ("dbn", {"data.name": "iris", "hidden": [3, 3], "pretrain_epochs": 1, "batch_size": 30}, 12),
    ],
)
def test_at_speed_the_formulas_belong_to_the_stage_in_the_header(model, settings, steps, monkeypatch):
    seconds = iter(range(0, 10**6, 2))
    monkeypatch.setattr(playing, "perf_counter", lambda: next(seconds))
    player = playing.Player(Cursor(Run(Experiment(model).with_settings(settings))), View(), playing.FLAT_OUT)
    player.forward("phase")
    player.forward("phase")
    explained, stages = player.frame(), set()
    player.play()
    for step in range(1, steps):
        player.cursor.play(step)
        frame = player.frame(full=False)
        explained = explained if frame.hurried else frame
        assert frame.position.stage == explained.position.stage
        stages.add(frame.position.stage)
    assert len(stages) > 1
