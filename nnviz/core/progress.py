"""How long work tells its caller how far it has come."""

from collections.abc import Callable

Progress = Callable[[float], object]  # takes the share done, and may raise to cancel
