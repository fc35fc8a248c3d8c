from nnviz.session.pacing import FRAME, FrameSkipper, Throttle


def frames_held(cost):
    skipper, held = FrameSkipper(), [False]
    for _ in range(60):
        skipper.plan(0.1 * FRAME if held[-1] else cost)
        held.append(skipper.skips(True))
    return "".join("h" if each else "." for each in held)


def test_a_cheap_picture_is_never_held_and_a_costly_one_for_two_frames_at_most():
    assert "h" not in frames_held(0.3 * FRAME)
    assert ".hh.hh." in frames_held(FRAME)
    assert "hhh" not in frames_held(10 * FRAME)


def test_what_is_throttled_waits_in_proportion_to_its_cost():
    throttle = Throttle(10, pause=0.5)
    assert throttle.due(0)
    throttle.spent(100, 0.25)
    assert (throttle.due(102.4), throttle.due(102.5)) == (False, True)
    throttle.spent(200, 0)
    assert (throttle.due(200.4), throttle.due(200.5)) == (False, True)
