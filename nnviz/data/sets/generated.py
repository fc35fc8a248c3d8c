"""Data made to order: logic gates, shapes in the plane, curves, colours, and bars and stripes."""

from collections.abc import Callable
from itertools import product

import numpy as np
from numpy.random import Generator

from nnviz.core.arrays import Array
from nnviz.core.text import Phrase
from nnviz.data.table import Column, Table, pixel_columns

Maker = Callable[[int, float, Generator], Table]
PLANE = (Column("x₁"), Column("x₂"))


def _labelled(points: Array, labels: Array, whole: bool = False, exact: bool = False) -> Table:
    classes = tuple(str(label) for label in range(labels.max() + 1))
    columns = (*PLANE, Column(Phrase("class"), "target", classes))
    return Table("", columns, np.column_stack([points, labels]).astype(float), whole=whole, exact=exact)


def _polar(radius: Array, angle: Array) -> Array:
    return np.column_stack([radius * np.sin(angle), radius * np.cos(angle)])


def gate(*outputs: int) -> Table:
    """Return the truth table of a gate with one input or two, unscaled as the book has it."""
    inputs = np.array(list(product((0.0, 1.0), repeat=len(outputs) // 2)))
    columns = (*PLANE[: inputs.shape[1]], Column("y", "target", ("0", "1")))
    return Table("", columns, np.column_stack([inputs, outputs]), whole=True, exact=True)


def blobs(count: int) -> Maker:
    def make(size: int, noise: float, rng: Generator) -> Table:
        labels = np.arange(size) % count
        centres = _polar(np.ones(size), 2 * np.pi * labels / count + np.pi / 4)
        return _labelled(centres + rng.normal(0, 0.1 + noise, (size, 2)), labels)

    return make


def circles(size: int, noise: float, rng: Generator) -> Table:
    labels = np.arange(size) % 2
    radius = np.where(labels, 0.45 * np.sqrt(rng.random(size)), rng.uniform(0.75, 1, size))
    points = _polar(radius, rng.uniform(0, 2 * np.pi, size))
    return _labelled(points + rng.normal(0, noise, (size, 2)), labels)


def moons(size: int, noise: float, rng: Generator) -> Table:
    labels, angle = np.arange(size) % 2, rng.uniform(0, np.pi, size)
    points = np.column_stack([np.cos(angle) - 0.5, np.sin(angle) - 0.25]) * (1 - 2 * labels[:, None])
    return _labelled(points + rng.normal(0, noise, (size, 2)), labels)


def spiral(size: int, noise: float, rng: Generator) -> Table:
    labels, along = np.arange(size) % 2, np.linspace(0.08, 1, size)
    points = _polar(along, 3.5 * np.pi * along + np.pi * labels)
    return _labelled(points + rng.normal(0, noise, (size, 2)), labels)


def two_spirals() -> Table:
    """Return Wieland's 194 points."""
    i = np.arange(97)
    arm = _polar(6.5 * (104 - i) / 104, i * np.pi / 16)
    return _labelled(np.stack([arm, -arm], axis=1).reshape(-1, 2), np.tile([1, 0], 97), whole=True)


def curve(shape: Callable[[Array], Array]) -> Maker:
    def make(size: int, noise: float, rng: Generator) -> Table:
        x = np.sort(rng.uniform(-3, 3, size))
        y = shape(x) + rng.normal(0, noise, size)
        return Table("", (Column("x"), Column("y", "target")), np.column_stack([x, y]))

    return make


def square(size: int, noise: float, rng: Generator) -> Table:
    return Table("", PLANE, rng.random((size, 2)) + rng.normal(0, noise, (size, 2)))


def colours(size: int, noise: float, rng: Generator) -> Table:
    columns = (Column(Phrase("red")), Column(Phrase("green")), Column(Phrase("blue")))
    return Table("", columns, np.clip(rng.random((size, 3)) + rng.normal(0, noise, (size, 3)), 0, 1))


def bars_and_stripes(side: int, noise: float, rng: Generator) -> Table:
    """Return every image whose rows, or whose columns, are each constant. Noise is the chance a pixel flips."""
    bars = np.array(list(product((0.0, 1.0), repeat=side)))[:, :, None].repeat(side, axis=2)
    images = np.unique(np.concatenate([bars, bars.transpose(0, 2, 1)]).reshape(-1, side * side), axis=0)
    images = np.abs(images - (rng.random(images.shape) < noise))
    return Table("", pixel_columns(side, side), images, image=(side, side), whole=True)
