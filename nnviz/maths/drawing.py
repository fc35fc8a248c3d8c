"""Makes a drawing resemble the images that a network was trained on."""

import numpy as np

from nnviz.core.arrays import Array

_FINE = 4  # strokes are thickened and thinned on a grid this much finer than the examples'
_MOST_ROUNDS = 8


def background(images: Array) -> float:
    """Return the background's shade: the median round the edge."""
    edges = images[..., [0, -1], :], images[..., [0, -1]]
    return float(np.median(np.concatenate([edge.ravel() for edge in edges])))


def _extent(images: Array) -> Array:
    """Return the longer side of the box round each image's ink."""
    inked = images > 0.1 * images.max()
    sides = [
        lines.shape[-1] - lines.argmax(-1) - lines[..., ::-1].argmax(-1) for lines in (inked.any(-1), inked.any(-2))
    ]
    return np.maximum(*sides)


def _resampling(old: int, new: int, scale: float, source: float, target: float) -> Array:
    """Return the matrix that stretches a line of pixels by `scale` and moves `source` to `target`."""
    positions = source + (np.arange(new) - target) / scale
    reach = max(1.0, 1 / scale)
    return np.maximum(1 - np.abs(positions[:, None] - np.arange(old)) / reach, 0) / reach


def _centre_of_mass(image: Array) -> Array:
    return np.array([mass @ np.arange(len(mass)) / mass.sum() for mass in (image.sum(1), image.sum(0))])


def _place(ink: Array, shape: tuple[int, ...], extent: float, centre: Array) -> Array:
    """Return the ink on a grid of this shape, scaled to this extent and moved to this centre of mass."""
    scale = extent / float(_extent(ink))
    ends = zip(ink.shape, shape, _centre_of_mass(ink), centre, strict=True)
    down, across = (_resampling(old, new, scale, source, target) for old, new, source, target in ends)
    ink = down @ ink @ across.T
    return ink / (ink.max() or 1)


def _stroke_width(images: Array) -> float:
    """Return how wide the strokes are: twice their area over the length of their outline."""
    down, across = np.gradient(np.pad(images, [(0, 0)] * (images.ndim - 2) + [(2, 2)] * 2), axis=(-2, -1))
    return float(2 * images.sum() / np.hypot(down, across).sum())


def _set_stroke_width(ink: Array, width: float) -> Array:
    """Thicken or thin the strokes towards this width, by a pixel on each side at a time."""
    rounds = round((width - _stroke_width(ink)) / 2)
    grow = np.maximum if rounds > 0 else np.minimum
    for _ in range(min(abs(rounds), _MOST_ROUNDS)):
        wide = np.pad(ink, 1)
        changed = grow.reduce([ink, wide[:-2, 1:-1], wide[2:, 1:-1], wide[1:-1, :-2], wide[1:-1, 2:]])
        if changed.max() < 0.5:
            break
        ink = changed
    return ink


def match_examples(ink: Array, examples: Array) -> Array:
    """Give a drawing the examples' shape, size, centre of mass, stroke width and range of values.

    The ink runs from 0 to 1, on a grid of any size. For MNIST this is its own recipe: a box of 20 pixels,
    centred by mass in 28.
    """
    examples = examples[:200].astype(float)
    low, high, shape = examples.min(), examples.max(), examples.shape[1:]
    light_paper = background(examples) > (low + high) / 2
    examples = high - examples if light_paper else examples - low
    if ink.any() and examples.any():
        extent, side = float(np.median(_extent(examples))), 2 * _FINE * max(shape)
        fine = _place(ink, (side, side), _FINE * extent, np.full(2, side / 2))
        fine = _set_stroke_width(fine, _FINE * _stroke_width(examples[:50] / (high - low)))
        ink = _place(fine, shape, extent, _centre_of_mass(examples.mean(0))) if fine.any() else np.zeros(shape)
    else:
        ink = np.zeros(shape)
    return high - ink * (high - low) if light_paper else low + ink * (high - low)
