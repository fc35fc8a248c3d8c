"""The one error that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches

from nnviz.core.text import tr


class UserError(ValueError):
    """A mistake in the user's input. The message is complete, translated and shown as it is."""


def unknown(what: str, name: object, known: Iterable[str]) -> UserError:
    names = list(known)
    message = tr("Unknown {what} “{name}”.", what=what, name=name)
    for close in get_close_matches(str(name), names, n=1):
        message += " " + tr("Did you mean “{name}”?", name=close)
    listed = ", ".join(names[:40]) + (", …" if len(names) > 40 else "")
    return UserError(message + " " + tr("Expected one of: {names}.", names=listed))
