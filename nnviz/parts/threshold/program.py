"""Threshold units in a stand-alone program."""

from nnviz.core.text import tr


def rounding(name: str) -> str:
    """Return the line that makes a sum exactly 0 where it is 0 on paper."""
    return f"{name} = np.round({name}, 11)  # " + tr("so that a tie on paper is a tie here too")


def sign_source(net: str, at_zero: str, silent: float = -1.0) -> str:
    """Return the source of a unit's output under the setting `at_zero`."""
    if at_zero == "undecided":
        return f"np.sign({net})"
    return f"np.where({net} {'>=' if at_zero == 'fires' else '>'} 0, 1.0, {silent})"
