"""Every bundled lesson, played by Page Down alone."""

from dataclasses import replace

import pytest

from nnviz.course.lessons import course
from nnviz.session.frame import frame_of
from tests.course.playing import Lecture, check_played

SLOW = ("approximation", "exercise-10", "cnn", "dbn", "rbm", "boltzmann", "elman", "word2vec")


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] if name in SLOW else []) for name in course()]
)
def test_each_beat_can_be_played_and_its_claims_hold(name):
    lecture = Lecture(course()[name])
    for number, page in enumerate(lecture.lesson.pages):
        assert page.script and page.script.beats
        lecture.open(number)
        for beat in lecture.beats():
            cue, player = lecture.cue, lecture.player
            print(f"page {number + 1}, beat {cue.number}: step {player.cursor.run.step}", player.cursor.run.measured)
            assert not cue.fault
            panels = {cue.shown("panel"), cue.shown("stage")} - {"", "network"}
            frame = frame_of(player.cursor, replace(player.view, panels=tuple(panels)))
            assert {beat.panel, beat.stage} <= {None, "", "network", "curves", cue.script.opening.panel, *frame.offered}
            assert cue.shown("chart") in ("", *frame.scores.measured)
            for claim in beat.claims:
                check_played(f"{name}-{number + 1}", claim, player)
        assert not str(page.then) or lecture.cue.revealed
        assert not lecture.workspace.unsaved
