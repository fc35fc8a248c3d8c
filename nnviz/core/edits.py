"""What a user can do through a figure. All but `SetOption` become events on the run's timeline."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Retune:
    """Change settings. One that is not `live` starts a new run."""

    settings: Mapping[str, Any]


@dataclass(frozen=True)
class Assign:
    """Set `parameters[name][index]`. The index may be short, and the value then a nested list."""

    name: str
    index: tuple[int, ...]
    value: Any


@dataclass(frozen=True)
class Act:
    """Call `Model.act`. The detail is plain data, since it is saved as JSON."""

    name: str
    detail: Any = None


@dataclass(frozen=True)
class SetOption:
    """Change what is shown, and nothing else: sets `View.options[key]`."""

    key: str
    value: Any


Change = Retune | Assign | Act
Edit = Change | SetOption
