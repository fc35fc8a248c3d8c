"""The patches that convolution and pooling read, and the way back from them.

Maps are maps × height × width × images. With the images last, every copy and sum runs over adjacent numbers.
Patches have a column for each position in each image, so a convolution is one product of matrices.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nnviz.core.arrays import Array

Shape = tuple[int, int, int]  # maps, height, width
_BUFFER = 256  # with its usual buffer, NumPy copies a row of a map before adding to it


@dataclass(frozen=True)
class SlidingWindow:
    """The patch of the layer below that a cell reads, and how it moves from one cell to the next."""

    source: Shape
    size: tuple[int, int]
    stride: int = 1
    padding: int = 0

    @cached_property
    def area(self) -> int:
        return self.size[0] * self.size[1]

    @cached_property
    def positions(self) -> tuple[int, int]:
        """Return how many places the window takes, down and across."""
        down, across = np.add(self.source[1:], 2 * self.padding) - self.size
        return int(down) // self.stride + 1, int(across) // self.stride + 1

    def corner(self, row: Any, column: Any) -> tuple[Any, Any]:
        """Return where the patch of a cell, or of each of several, begins. In the padding it is negative."""
        return row * self.stride - self.padding, column * self.stride - self.padding

    def patches(self, a: Array) -> Array:
        """Return what each cell reads, map by map."""
        if self._is_whole:
            return a.reshape(self.source[0], self.area, -1)
        maps = a.reshape(*self.source, -1)
        if self.padding:
            padded, inside = self._blank(maps)
            inside[...] = maps
            maps = padded
        return self._view(maps).reshape(len(maps), self.area, -1)

    def add_up(self, shares: Array) -> Array:
        """Undo `patches`, adding the shares where they overlap."""
        maps = self.source[0]
        if self._is_whole:
            return shares.reshape(maps, -1)
        shares = shares.reshape(maps, *self.size, *self.positions, -1)
        padded, inside = self._blank(shares)
        view = self._view(padded)
        if self.stride >= max(self.size):
            view[...] = shares
        else:
            with np.errstate():  # which also puts the buffer's size back
                np.setbufsize(_BUFFER)
                for place in self._places:
                    total = view[place]
                    total += shares[place]
        return inside.reshape(maps, -1)

    @cached_property
    def _is_whole(self) -> bool:
        """Whether the one patch is all of the layer below."""
        return self.size == self.source[1:] and not self.padding

    @cached_property
    def _places(self) -> list[tuple[slice, int, int]]:
        return [(slice(None), row, column) for row, column in np.ndindex(self.size)]

    def _blank(self, like: Array) -> tuple[Array, Array]:
        """Return zeros for the layer below with its padding, and a view of them without it."""
        (maps, height, width), edge = self.source, self.padding
        padded = np.zeros((maps, height + 2 * edge, width + 2 * edge, like.shape[-1]), like.dtype)
        return padded, padded[:, edge : edge + height, edge : edge + width]

    def _view(self, padded: Array) -> Array:
        """Return maps × window rows × window columns × rows × columns × images, without copying."""
        padded = np.ascontiguousarray(padded)
        by_map, down, across, by_image = padded.strides
        shape = len(padded), *self.size, *self.positions, padded.shape[-1]
        strides = by_map, down, across, down * self.stride, across * self.stride, by_image
        return np.ndarray(shape, padded.dtype, padded, strides=strides)


def first_largest(patches: Array, largest: Array) -> Array:
    """Mark each patch's largest value; of equals, the first."""
    won = patches == largest[:, None]
    taken = won[:, 0].copy()
    for place in range(1, won.shape[1]):
        first = won[:, place]
        first &= ~taken
        taken |= first
    return won
