from nnviz.session.pacing import FRAME, Holding, Ration


def frames_held(cost):
    holding, held = Holding(), [False]
    for _ in range(60):
        holding.plan(0.1 * FRAME if held[-1] else cost)
        held.append(holding.holds(True))
    return "".join("h" if each else "." for each in held)


def test_a_cheap_picture_is_never_held_and_a_costly_one_for_two_frames_at_most():
    assert "h" not in frames_held(0.3 * FRAME)
    assert ".hh.hh." in frames_held(FRAME)
    assert "hhh" not in frames_held(10 * FRAME)


def test_what_is_rationed_waits_in_proportion_to_its_cost():
    ration = Ration(10, pause=0.5)
    assert ration.due(0)
    ration.spent(100, 0.25)
    assert (ration.due(102.4), ration.due(102.5)) == (False, True)
    ration.spent(200, 0)
    assert (ration.due(200.4), ration.due(200.5)) == (False, True)
