"""The stack of layers as a user writes it ("conv 8 5x5", "max 2"), and what it comes to on images of one size."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isqrt, prod
from typing import Any, NamedTuple

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset
from nnviz.core.errors import UserError
from nnviz.core.model import State
from nnviz.core.picks import BIAS, WEIGHTS
from nnviz.core.settings import Choice
from nnviz.core.text import Phrase, tr
from nnviz.data.notes import Note
from nnviz.models.cnn.convolution import Shape, SlidingWindow
from nnviz.models.cnn.lenet import SPARSE_TABLE

MOST_LAYERS, MOST_UNITS, MOST_SIDE = 12, 1024, 64
POOLS = ("max", "mean", "subsample")
PRESETS = {"small": Phrase("Small"), "lenet-5": Phrase("LeNet-5")}
_LAYERS = limits.Limit(MOST_LAYERS, Phrase("layers"))
_SMALLEST_SQUARE = 7  # a table with fewer columns than this squared is unlikely to hold pixels

_CONVOLUTION = re.compile(r"conv ?(\d{1,4}) (\d\d?)(?: ?x ?\2)?((?: (?:pad \d\d?|stride \d\d?|same|sparse))*)")
_POOLING = re.compile(r"(max|mean|subsample|pool) ?(\d\d?)(?: ?x ?\2)?(?: stride ([1-9]\d?))?")
_DENSE = re.compile(r"dense ?(\d{1,4})")


@dataclass(frozen=True)
class LayerSpec:
    kind: str  # "conv", "dense", "rbf", one of `POOLS`, or "softmax", which is never written
    units: int = 0  # or maps
    side: int = 0
    stride: int = 1
    padding: int = 0
    sparse: bool = False
    pool_stride: int = 0  # of pooling windows that overlap or leave gaps

    def __str__(self) -> str:
        if self.pool_stride:
            return f"{self.kind} {self.side} stride {self.pool_stride}"
        if self.kind != "conv":
            return f"{self.kind} {self.units or self.side or ''}".strip()
        words = [f"conv {self.units} {self.side}x{self.side}"]
        if self.padding:
            words.append(f"pad {self.padding}")
        if self.stride > 1:
            words.append(f"stride {self.stride}")
        if self.sparse:
            words.append("sparse")
        return " ".join(words)


def parse(text: str) -> LayerSpec | None:
    """Return the layer that this text describes, if it describes one."""
    text = " ".join(text.lower().replace("×", "x").split())
    if match := _CONVOLUTION.fullmatch(text):
        units, side, extras = int(match[1]), int(match[2]), match[3]
        given = {word: int(number) for word, number in re.findall(r"(\w+) (\d+)", extras)}
        stride, padding = given.get("stride", 1), given.get("pad", side // 2 if "same" in extras else 0)
        fits = 1 <= units <= MOST_UNITS and 1 <= side <= MOST_SIDE and stride >= 1 and padding <= MOST_SIDE
        return LayerSpec("conv", units, side, stride, padding, "sparse" in extras) if fits else None
    if (match := _POOLING.fullmatch(text)) and int(match[2]) >= 2:
        side, stride = int(match[2]), int(match[3] or 0)
        kind = "max" if match[1] == "pool" else match[1]
        return LayerSpec(kind, side=side, pool_stride=0 if stride == side else stride)
    if (match := _DENSE.fullmatch(text)) and 1 <= int(match[1]) <= MOST_UNITS:
        return LayerSpec("dense", int(match[1]))
    return LayerSpec("rbf") if text == "rbf" else None


class LayerText(Choice):
    """A preset's name, or layers between commas."""

    def accept(self, value: Any) -> Any:
        if not isinstance(value, str):
            return None
        specs = [parse(part) for part in re.split("[,;、]", unicodedata.normalize("NFKC", value))]
        return super().accept(value) if None in specs else ", ".join(map(str, specs))

    def expected(self) -> str:
        examples = "conv 8 5x5, conv 8 3x3 pad 1 stride 2, max 2, mean 2, subsample 2, dense 64, rbf"
        return tr("a preset ({presets}) or a layer such as {examples}", presets=", ".join(PRESETS), examples=examples)


def _preset(name: str, image: tuple[int, int]) -> str:
    """Return a preset's layers for images of this size."""
    side = min(image)
    if name == "lenet-5":  # it reads 32 × 32 pixels, and a smaller image is given a margin
        margin = max(33 - side, 0) // 2
        return f"conv 6 5 pad {margin}, subsample 2, conv 16 5 sparse, subsample 2, conv 120 5, dense 84, rbf"
    if side >= 16:
        return "conv 8 5, max 2, conv 16 5, max 2, dense 64"
    return "conv 8 3 same, max 2, dense 32" if side >= 2 else "conv 8 3 same, dense 32"


def specs_of(layers: str | Sequence[str], image: tuple[int, int]) -> list[LayerSpec]:
    """Return the layers of the checked setting, with its presets written out."""
    texts = [layers] if isinstance(layers, str) else layers
    parts = ",".join(_preset(text, image) if text in PRESETS else text for text in texts).split(",")
    return [spec for spec in map(parse, parts) if spec]


def image_shape(data: Dataset, channels: int = 1) -> tuple[int, int]:
    """Return the height and width of the images, or refuse data that has none. Channels lie one under another."""
    side = isqrt(len(data.features))
    numbers = all(feature.category is None for feature in data.features)
    if not data.image and (side**2 != len(data.features) or side < _SMALLEST_SQUARE or not numbers):
        message = Phrase(
            "A convolutional network needs images: a folder with one subfolder a class, IDX files, or a table "
            "whose inputs are the pixels of a square of 7 × 7 or more. This table has {count} inputs."
        )
        remedy = tr("For another size, set “image” in [data] to the height and width.")
        raise UserError(Note(tr(message, count=len(data.features)), remedy))
    height, width = data.image or (side, side)
    if height % channels:
        message = Phrase("The image's {height} rows cannot be cut into {channels} channels of one size.")
        raise UserError(tr(message, height=height, channels=channels))
    return height // channels, width


@dataclass(frozen=True)
class Layer:
    """One layer's shapes and counts. Its weights are the model's."""

    number: int  # from 1; the image is 0
    spec: LayerSpec
    window: SlidingWindow  # a dense layer's covers all of the layer below
    shape: Shape

    @cached_property
    def kind(self) -> str:
        return self.spec.kind

    @property
    def source(self) -> Shape:
        return self.window.source

    @property
    def pools(self) -> bool:
        return self.kind in POOLS

    @property
    def learns(self) -> bool:
        return self.kind not in ("max", "mean", "rbf")

    @property
    def slides(self) -> bool:
        return self.kind == "conv"

    @property
    def reads(self) -> Array:
        """Return whether each map reads each map below."""
        if self.pools:
            return np.eye(self.shape[0], dtype=bool)
        return SPARSE_TABLE if self.spec.sparse else np.ones((self.shape[0], self.source[0]), bool)

    @cached_property
    def connected(self) -> Array:
        """Return a mask of the layer's matrix, which is False where a sparse layer has no weight."""
        return np.column_stack([self.reads.repeat(self.window.area, 1), np.ones(self.shape[0], bool)])

    @property
    def matrix_shape(self) -> tuple[int, int]:
        """Return the shape of a matrix with a row for each map: its weights, then its bias."""
        weights = 1 if self.pools else self.source[0] * self.window.area
        return (self.shape[0], weights + 1) if self.learns else (0, 0)

    @property
    def kernel_shape(self) -> tuple[int, ...]:
        """Return the weights' shape as maps × maps below × rows × columns, whatever the layer."""
        return (self.shape[0], 1, 1, 1) if self.pools else (self.shape[0], self.source[0], *self.window.size)

    @property
    def connections(self) -> int:
        """Return the number of links into all the layer's cells, counting one for a bias."""
        biases = self.shape[0] if self.learns else 0
        return prod(self.shape[1:]) * (int(self.reads.sum()) * self.window.area + biases)

    @property
    def trainable(self) -> int:
        """Return the number of parameters that learn."""
        return prod(self.matrix_shape) if self.pools or not self.learns else self.connections // prod(self.shape[1:])

    @property
    def if_dense(self) -> int:
        """Return the number of parameters in a fully connected layer between as many cells."""
        return prod(self.shape) * (prod(self.source) + 1) if self.learns and not self.pools else self.trainable

    @property
    def working_values(self) -> int:
        """Return about how many numbers a step holds for one image."""
        return 4 * prod(self.shape) + 2 * prod((self.source[0], self.window.area, *self.shape[1:]))

    def index(self, place: tuple[int, ...]) -> tuple[int, ...]:
        """Return a weight's place in its parameter, given its place in `kernel_shape`."""
        if self.slides:
            return place
        return place[:1] if self.pools else (int(np.ravel_multi_index(place[1:], self.source)), place[0])

    def kernels(self, weights: Array) -> Array:
        """Return the parameter that holds the layer's weights, in `kernel_shape`."""
        return (weights if self.slides else weights.T).reshape(self.kernel_shape)


def stacked(specs: Sequence[LayerSpec], image: tuple[int, int], classes: int, channels: int = 1) -> list[Layer]:
    """Return the layers. Given classes, a softmax layer is on top unless they end in an output layer."""
    _LAYERS.check(len(specs))
    if any(spec.kind == "rbf" for spec in specs[:-1]) or [spec.kind for spec in specs] == ["rbf"]:
        raise UserError(tr("“rbf” is an output layer: it comes last, after at least one other."))
    radial = bool(specs) and specs[-1].kind == "rbf"
    if not classes and (radial or not specs):
        raise UserError(tr("Images without labels need at least one layer, and cannot end in “rbf”."))
    layers, source = list[Layer](), (channels, *image)
    for number, spec in enumerate(specs if radial or not classes else [*specs, LayerSpec("softmax")], 1):
        window = SlidingWindow(source, source[1:])
        if spec.side:
            stride = (spec.pool_stride or spec.side) if spec.kind in POOLS else spec.stride
            window = SlidingWindow(source, (spec.side, spec.side), stride, spec.padding)
        shape = (source[0] if spec.kind in POOLS else spec.units or classes, *window.positions)
        if min(shape) < 1:
            message = Phrase("Layer {number}, “{layer}”, does not fit the maps of {height} × {width} that reach it.")
            raise UserError(tr(message, number=number, layer=str(spec), height=source[1], width=source[2]))
        if spec.sparse and (shape[0], source[0]) != SPARSE_TABLE.shape:
            raise UserError(tr("“sparse” is LeNet-5's table, which joins 6 maps to 16."))
        layers.append(Layer(number, spec, window, shape))
        source = shape
    limits.PARAMETERS.check(sum(prod(layer.matrix_shape) for layer in layers))
    return layers


def matrices(flat: Array, layers: Sequence[Layer]) -> dict[int, Array]:
    """Return the matrix of each layer that learns, by its number, as a view of `flat`."""
    ends = np.cumsum([prod(layer.matrix_shape) for layer in layers])
    parts = zip(layers, np.split(flat, ends[:-1]), strict=True)
    return {layer.number: part.reshape(layer.matrix_shape) for layer, part in parts if layer.learns}


def named(flat: Array, layers: Sequence[Layer]) -> State:
    """Return the parameters as files have them, as views of `flat`."""
    views: State = {}
    for k, matrix in matrices(flat, layers).items():
        layer, weights = layers[k - 1], matrix[:, :-1]
        if layer.slides:
            views[WEIGHTS.of(k)] = weights.reshape(layer.kernel_shape)
        else:
            views[WEIGHTS.of(k)] = weights[:, 0] if layer.pools else weights.T
        views[BIAS.of(k)] = matrix[:, -1]
    return views


class Region(NamedTuple):
    """The same rectangle of cells in each of some maps."""

    maps: list[int]
    top: int
    left: int
    bottom: int  # the first row past it
    right: int

    @property
    def boxes(self) -> tuple[tuple[int, int, int, int, int], ...]:
        size = self.bottom - self.top, self.right - self.left
        return tuple((tile, self.top, self.left, *size) for tile in self.maps if min(size) > 0)


def receptive_field(layers: Sequence[Layer], number: int, cell: tuple[int, ...]) -> list[Region]:
    """Return what a cell depends on in each layer, from the image up to the cell itself."""
    regions = [Region([cell[0]], cell[1], cell[2], cell[1] + 1, cell[2] + 1)]
    for layer in reversed(layers[:number]):
        above, window = regions[0], layer.window
        top, left = window.corner(above.top, above.left)
        bottom, right = window.corner(above.bottom - 1, above.right - 1)
        ends = min(bottom + window.size[0], layer.source[1]), min(right + window.size[1], layer.source[2])
        maps = np.flatnonzero(layer.reads[above.maps].any(0)).tolist() if above.boxes else []
        regions.insert(0, Region(maps, max(top, 0), max(left, 0), *ends))
    return regions
