"""The sign of a net input as a formula, under each convention for an input of exactly 0."""

from nnviz.core.expression import Expr, call, holds
from nnviz.core.text import Phrase, tr

_SENTENCES = {
    "fires": Phrase("The output is +1 if the net input is 0 or more, and otherwise −1."),
    "silent": Phrase("The output is +1 if the net input is above 0, and otherwise −1."),
    "undecided": Phrase("The output is the side of the line that the row is on: +1 or −1, and 0 on the line itself."),
}


def sign_of(net: Expr, at_zero: str) -> Expr:
    """Return the expression of an output of ±1. It is written sgn wherever the conventions agree."""
    if at_zero == "undecided" or net.evaluate():
        return call("sgn", net)
    return 2 * holds(net, "≥" if at_zero == "fires" else ">", 0) - 1


def say_sign(at_zero: str) -> str:
    """Return the sentence that states the convention."""
    return tr(_SENTENCES[at_zero])
