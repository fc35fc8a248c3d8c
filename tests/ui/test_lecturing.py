"""Scripted lessons in the real window, by Page Down and Page Up alone."""

import pytest

from nnviz.course.lessons import course
from tests.course.playing import check_played


def press(app, key="PageDown"):
    """Press a key, and hurry the beat that it starts. Return the page and the beat."""
    app.press(key)
    app.send(app.session._performer.finish)
    app.settle()
    return app.window.sidebar.lesson.page, app.session.state.snapshot.cue.number


@pytest.mark.parametrize(("name", "presenting"), [("backprop", False), ("stuck", True), ("art", True)])
def test_page_down_plays_a_lesson_and_its_claims_hold(start, name, presenting):
    app = start(lesson := course()[name])
    pane = app.window.sidebar.lesson
    if presenting:
        app.press("F5")
    for number, page in enumerate(lesson.pages):
        if number:
            assert press(app) == (number, 0)
        for count, beat in enumerate(page.script.beats, 1):
            assert not pane.then.isVisible()
            assert press(app) == (number, count)
            assert not app.complaint
            assert beat.panel in (None, app.window.states[0].key)
            for claim in beat.claims:
                check_played(f"{name}-{number + 1}", claim, app.workspace.player)
        assert pane.then.isVisible()
        for _ in range(2 * (len(page.questions) - len(app.session.state.snapshot.cue.answered))):
            assert press(app)[0] == number and pane.card.isVisible()
        if presenting and page.study:
            press(app)
            assert app.studies.dialog.isVisible() and app.studies.dialog.job is None
            app.studies.dialog.reject()
            app.until(app.window.isActiveWindow)
    assert not app.session.state.snapshot.unsaved


def test_page_up_goes_back_a_beat_and_then_to_the_end_of_the_page_before(app):
    pane = app.window.sidebar.lesson
    assert [press(app) for _ in range(6)][-3:] == [(0, 4), (1, 0), (1, 1)]
    back = [(*press(app, "PageUp"), app.frame.position.phase, pane.then.isVisible()) for _ in range(4)]
    assert back == [(1, 0, 3, False), (0, 4, 3, True), (0, 3, 3, False), (0, 2, 2, False)]


def test_a_beat_is_seen_to_run_and_can_be_paused_and_completed(start):
    app = start(course()["stuck"])
    app.press("PageDown")
    app.until(lambda: app.frame.position.done)
    assert app.frame.playing
    app.press("Space")
    assert not app.frame.playing and app.frame.position.done < 3000
    app.press("PageDown", times=2)
    app.until(lambda: app.frame.ending and not app.frame.playing)
    assert (app.frame.position.done, app.session.state.snapshot.cue.number) == (3000, 1)


def test_quick_presses_skip_no_page(app):
    for _ in range(4):
        press(app)
    app.press("PageDown", times=2)
    app.settle()
    assert (app.window.sidebar.lesson.page, app.session.state.snapshot.cue.number) == (1, 1)


def test_a_beat_brings_a_panel_to_the_stage_whatever_was_there(app, tmp_path):
    beats = "[{ stage = 'surface' }, { step = 1 }, { stage = 'network' }]"
    (tmp_path / "mine.toml").write_text(f"[[pages]]\nexperiment.model = 'mlp'\nstage = 'weights'\nbeats = {beats}")
    app.documents.open_path(tmp_path / "mine.toml")
    app.settle()
    staged = [app.frame.staged]
    for key in ("PageDown", "PageDown", "PageDown", "PageUp"):
        app.press("S")
        press(app, key)
        staged.append(app.frame.staged)
    assert staged == ["weights", "surface", "surface", "network", "surface"]
