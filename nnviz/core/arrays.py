"""The array type, and a check of indices."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def are_places(values: Array, count: float) -> bool:
    """Return whether all the values can index something of this length."""
    return bool(((values >= 0) & (values < count) & (values == np.floor(values))).all())
