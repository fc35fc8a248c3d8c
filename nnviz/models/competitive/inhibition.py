"""Lateral inhibition: Lippmann's MAXNET."""


def inhibit(activity: list[float], strength: float) -> list[list[float]]:
    """The activities before each round and after the last, when one unit is left or those left are tied.

    Each round, every unit loses `strength` times the sum of the others. Lists beat arrays at these sizes.
    """
    rounds, leader = [activity], activity.index(max(activity))  # no round changes their order
    while activity.count(0.0) + activity.count(activity[leader]) < len(activity):
        total = sum(activity)
        activity = [left if (left := own - strength * (total - own)) > 0 else 0.0 for own in activity]
        if activity == rounds[-1]:  # what is left of the losers is too faint to move the sum
            break
        rounds.append(activity)
    return rounds
