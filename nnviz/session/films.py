"""The frames of a step, or of a whole training."""

import sys

import numpy as np

from nnviz.core.presenter import View
from nnviz.core.progress import Progress
from nnviz.core.text import tr
from nnviz.engine.record import Record
from nnviz.session.frame import Frame
from nnviz.session.player import Player
from nnviz.session.workspace import playhead_of

_TRAINING_FRAMES = 48


def frames_of(record: Record, view: View, what: str, progress: Progress = lambda _: None) -> list[Frame]:
    """Return the frames of a step, or of a training, in which early steps get more. An untrained run is trained."""
    player, frames = Player(playhead := playhead_of(record), view), []
    if what == "step":
        for index in range(len(player.cursor.outline())):
            playhead.go_to_phase(index)
            frames.append(player.frame())
        return frames
    while not record.reached and not playhead.stopped:
        progress(playhead.done / max(playhead.final_step, 1))
        playhead.play(playhead.done + player.cursor.run.model.steps_per_epoch)
    playhead.seek(sys.maxsize)
    shares, reached = np.linspace(0, 1, _TRAINING_FRAMES), playhead.done
    for step in np.unique(np.round(shares**2 * reached).astype(int)).tolist():
        progress(step / max(reached, 1))
        playhead.seek(step)
        frames.append(player.frame())
    return frames


def caption_of(frame: Frame, what: str) -> str:
    """Return the phase of a step's frame, or the epoch of a training's."""
    position = frame.position
    if what == "step":
        return f"{position.phase + 1} / {len(position.titles)} · {position.titles[position.phase]}"
    done = max(side.position.done / side.position.per_epoch for side in frame.sides)
    epochs = f"{done:.2f}".rstrip("0").rstrip(".")
    return tr("{unit} {count}", unit=frame.setup.experiment.kind.epoch_name, count=epochs)
