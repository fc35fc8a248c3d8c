import numpy as np
import pytest

from nnviz.core.presenter import View
from nnviz.engine.clock import Clock
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor
from nnviz.session.pacing import Pacer, Throttle
from nnviz.session.player import FLAT_OUT, Player


@pytest.mark.parametrize(
    ("cost", "frames", "share"),
    [(0.002, 60, 0.8), (0.007, 60, 0.5), (0.01, 45, 0.5), (0.014, 30, 0.5), (0.02, 30, 0.3), (0.1, 3, 0.6)],
)
def test_a_cheap_picture_comes_more_often_and_training_keeps_its_share(cost, frames, share):
    pacer = Pacer()
    for _ in range(100):
        pacer.shown_in(cost)
    period = cost + pacer.training_time
    assert 1 / period > frames
    assert pacer.training_time / period > share


def test_every_racing_frame_has_a_new_picture_for_the_stage():
    player = Player(Cursor(Run(Experiment("lms", settings={"epochs": 10**8}))), View(stage=""), FLAT_OUT)
    player.play()
    frames = [player.frame()]
    for _ in range(6):
        player.tick()
        frames.append(player.frame(full=False))
    assert frames[-1].hurried
    assert frames[-1].staged != "network"
    assert len({id(frame.panels[frame.staged]) for frame in frames}) == len(frames)


def slow_run():
    """A run whose 400 steps took ten seconds, with no checkpoint between its ends."""
    run = Run(Experiment("mlp", {"name": "xor"})).train(100)
    del run.timeline.checkpoints.kept[1:-1]
    run.timeline.clock = Clock(np.array([[0, 0], [400, 10]]))
    return run


def test_a_long_rewind_shows_a_checkpoint_first_and_ends_where_a_seek_does():
    player, sought = Player(Cursor(slow_run()), View()), slow_run()
    player.rewind(333)
    assert player.frame().position.done == 1
    while player.busy:
        player.tick()
    sought.seek(333)
    assert player.cursor.done == 333
    np.testing.assert_equal(player.cursor.run.parameters, sought.parameters)


def test_another_move_ends_a_long_rewind():
    player = Player(Cursor(slow_run()), View())
    player.rewind(333)
    player.rewind(400)
    assert (player.cursor.done, player.busy) == (400, False)


def test_what_is_throttled_waits_in_proportion_to_its_cost():
    throttle = Throttle(10, pause=0.5)
    assert throttle.due(0)
    throttle.spent(100, 0.25)
    assert (throttle.due(102.4), throttle.due(102.5)) == (False, True)
    throttle.spent(200, 0)
    assert (throttle.due(200.4), throttle.due(200.5)) == (False, True)
