"""What a stack of layers comes to on images of one size: its shapes, counts and receptive fields."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isqrt, prod
from typing import NamedTuple

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset
from nnviz.core.errors import UserError
from nnviz.core.model import State
from nnviz.core.text import Phrase, tr
from nnviz.models.cnn.convolution import Window
from nnviz.models.cnn.layers import MOST_LAYERS, POOLS, Spec
from nnviz.models.cnn.lenet import SPARSE_TABLE

Shape = tuple[int, int, int]  # maps, height, width
_LAYERS = limits.Limit(MOST_LAYERS, Phrase("layers"))
_SMALLEST_SQUARE = 7  # a table with fewer columns than this squared is unlikely to hold pixels


def image_shape(data: Dataset) -> tuple[int, int]:
    side = isqrt(len(data.features))
    numbers = all(feature.category is None for feature in data.features)
    if not data.image and (side**2 != len(data.features) or side < _SMALLEST_SQUARE or not numbers):
        message = Phrase(
            "A convolutional network needs images: a folder with one subfolder a class, IDX files, or a table "
            "whose inputs are the pixels of a square of 7 × 7 or more. This table has {count} inputs."
        )
        raise UserError(tr(message, count=len(data.features)))
    return data.image or (side, side)


@dataclass(frozen=True)
class Plan:
    """One layer."""

    number: int
    spec: Spec
    source: Shape
    shape: Shape
    window: Window

    @property
    def pools(self) -> bool:
        return self.spec.kind in POOLS

    @property
    def learns(self) -> bool:
        return self.spec.kind not in ("max", "mean", "rbf")

    @property
    def slides(self) -> bool:
        return self.spec.kind == "conv"

    @property
    def reads(self) -> Array:
        """[map][map below]: whether the one reads the other."""
        if self.pools:
            return np.eye(self.shape[0], dtype=bool)
        return SPARSE_TABLE if self.spec.sparse else np.ones((self.shape[0], self.source[0]), bool)

    @property
    def matrix_shape(self) -> tuple[int, int]:
        """A row for each map: its weights, then its bias."""
        weights = 1 if self.pools else self.source[0] * prod(self.window[:2])
        return (self.shape[0], weights + 1) if self.learns else (0, 0)

    @property
    def kernel_shape(self) -> tuple[int, ...]:
        """The weights as [map][map below][row][column], whatever the layer."""
        return (self.shape[0], 1, 1, 1) if self.pools else (self.shape[0], self.source[0], *self.window[:2])

    @property
    def connections(self) -> int:
        """Into all the layer's cells, counting one for a bias."""
        return prod(self.shape[1:]) * (int(self.reads.sum()) * prod(self.window[:2]) + self.shape[0] * self.learns)

    @property
    def trainable(self) -> int:
        return prod(self.matrix_shape) if self.pools or not self.learns else self.connections // prod(self.shape[1:])

    @property
    def if_dense(self) -> int:
        """The parameters of a fully connected layer between as many cells."""
        return prod(self.shape) * (prod(self.source) + 1) if self.learns and not self.pools else self.trainable

    @property
    def working_values(self) -> int:
        """Numbers held for one sample."""
        return 4 * prod(self.shape) + 2 * prod((self.source[0], *self.window[:2], *self.shape[1:]))

    def index(self, place: tuple[int, ...]) -> tuple[int, ...]:
        """From a place in `kernel_shape` to the same weight's place in its parameter."""
        if self.slides:
            return place
        return place[:1] if self.pools else (int(np.ravel_multi_index(place[1:], self.source)), place[0])

    def kernels(self, weights: Array) -> Array:
        return (weights if self.slides else weights.T).reshape(self.kernel_shape)


def planned(specs: Sequence[Spec], image: tuple[int, int], classes: int) -> list[Plan]:
    """The layers, and an output layer unless they end in one."""
    _LAYERS.check(len(specs))
    if any(spec.kind == "rbf" for spec in specs[:-1]) or [spec.kind for spec in specs] == ["rbf"]:
        raise UserError(tr("“rbf” is an output layer: it comes last, after at least one other."))
    plans, source = list[Plan](), (1, *image)
    for number, spec in enumerate(specs if specs and specs[-1].kind == "rbf" else [*specs, Spec("softmax")], 1):
        window = Window(*source[1:])
        if spec.side:
            window = Window(spec.side, spec.side, spec.side if spec.kind in POOLS else spec.stride, spec.padding)
        shape = (source[0] if spec.kind in POOLS else spec.units or classes, *window.positions(*source[1:]))
        if min(shape) < 1:
            message = Phrase("Layer {number}, “{layer}”, does not fit the maps of {height} × {width} that reach it.")
            raise UserError(tr(message, number=number, layer=str(spec), height=source[1], width=source[2]))
        if spec.sparse and (shape[0], source[0]) != SPARSE_TABLE.shape:
            raise UserError(tr("“sparse” is LeNet-5's table, which joins 6 maps to 16."))
        plans.append(Plan(number, spec, source, shape, window))
        source = shape
    limits.PARAMETERS.check(sum(prod(plan.matrix_shape) for plan in plans))
    return plans


def matrices(flat: Array, plans: Sequence[Plan]) -> list[Array]:
    """Views of `flat`, one for each layer."""
    ends = np.cumsum([prod(plan.matrix_shape) for plan in plans])
    return [part.reshape(plan.matrix_shape) for part, plan in zip(np.split(flat, ends[:-1]), plans, strict=True)]


def named(flat: Array, plans: Sequence[Plan]) -> State:
    """Views of `flat` as files have them."""
    views = {}
    for plan, matrix in zip(plans, matrices(flat, plans), strict=True):
        if plan.learns:
            weights = matrix[:, 0] if plan.pools else matrix[:, :-1].T
            views[f"weights_{plan.number}"] = weights.T.reshape(plan.kernel_shape) if plan.slides else weights
            views[f"bias_{plan.number}"] = matrix[:, -1]
    return views


class Region(NamedTuple):
    maps: list[int]
    top: int
    left: int
    bottom: int  # the first row past it
    right: int

    @property
    def boxes(self) -> tuple[tuple[int, int, int, int, int], ...]:
        size = self.bottom - self.top, self.right - self.left
        return tuple((tile, self.top, self.left, *size) for tile in self.maps if min(size) > 0)


def receptive_field(plans: Sequence[Plan], layer: int, cell: tuple[int, ...]) -> list[Region]:
    """What a cell depends on in each layer, from the image up to the cell itself."""
    regions = [Region([cell[0]], cell[1], cell[2], cell[1] + 1, cell[2] + 1)]
    for plan in reversed(plans[:layer]):
        above, window = regions[0], plan.window
        top, left = window.corner(above.top, above.left)
        bottom, right = window.corner(above.bottom - 1, above.right - 1)
        ends = min(bottom + window.height, plan.source[1]), min(right + window.width, plan.source[2])
        maps = np.flatnonzero(plan.reads[above.maps].any(0)).tolist() if above.boxes else []
        regions.insert(0, Region(maps, max(top, 0), max(left, 0), *ends))
    return regions
