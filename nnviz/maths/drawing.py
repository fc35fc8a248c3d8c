"""Makes a drawing resemble the images that a network was trained on."""

import numpy as np

from nnviz.core.arrays import Array


def _extent(images: Array) -> Array:
    """The longer side of the box round each image's ink."""
    inked = images > 0.1 * images.max()
    sides = [
        lines.shape[-1] - lines.argmax(-1) - lines[..., ::-1].argmax(-1) for lines in (inked.any(-1), inked.any(-2))
    ]
    return np.maximum(*sides)


def _resampling(size: int, scale: float, source: float, target: float) -> Array:
    """The matrix that stretches a line of pixels by `scale` and moves `source` to `target`."""
    positions = source + (np.arange(size) - target) / scale
    reach = max(1.0, 1 / scale)
    return np.maximum(1 - np.abs(positions[:, None] - np.arange(size)) / reach, 0) / reach


def _centre(image: Array) -> list[float]:
    return [float(mass @ np.arange(len(mass)) / mass.sum()) for mass in (image.sum(1), image.sum(0))]


def as_trained(ink: Array, examples: Array) -> Array:
    """Ink from 0 to 1, given the examples' usual size, centre of mass and range of values.

    For MNIST that is its own recipe: a box of 20 pixels, centred by mass in 28.
    """
    examples = examples[:200].astype(float)
    low, high = examples.min(), examples.max()
    light_paper = np.median(examples[:, [0, -1]][:, :, [0, -1]]) > (low + high) / 2
    examples = high - examples if light_paper else examples - low
    if ink.any() and examples.any():
        scale = np.median(_extent(examples)) / _extent(ink)
        ends = zip(ink.shape, _centre(ink), _centre(examples.mean(0)), strict=True)
        down, across = (_resampling(size, scale, source, target) for size, source, target in ends)
        ink = down @ ink @ across.T
        ink = ink / (ink.max() or 1)
    return high - ink * (high - low) if light_paper else low + ink * (high - low)
