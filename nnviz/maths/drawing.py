"""Makes a drawing resemble the images that a network was trained on."""

import numpy as np

from nnviz.core.arrays import Array

_FINE = 4  # strokes are thickened and thinned on a grid this much finer than the examples'
_MOST_ROUNDS = 8


def paper(images: Array) -> float:
    """The background's shade: the median round the edge."""
    edges = images[..., [0, -1], :], images[..., [0, -1]]
    return float(np.median(np.concatenate([edge.ravel() for edge in edges])))


def _extent(images: Array) -> Array:
    """The longer side of the box round each image's ink."""
    inked = images > 0.1 * images.max()
    sides = [
        lines.shape[-1] - lines.argmax(-1) - lines[..., ::-1].argmax(-1) for lines in (inked.any(-1), inked.any(-2))
    ]
    return np.maximum(*sides)


def _resampling(old: int, new: int, scale: float, source: float, target: float) -> Array:
    """The matrix that stretches a line of pixels by `scale` and moves `source` to `target`."""
    positions = source + (np.arange(new) - target) / scale
    reach = max(1.0, 1 / scale)
    return np.maximum(1 - np.abs(positions[:, None] - np.arange(old)) / reach, 0) / reach


def _centre(image: Array) -> Array:
    return np.array([mass @ np.arange(len(mass)) / mass.sum() for mass in (image.sum(1), image.sum(0))])


def _placed(ink: Array, shape: tuple[int, ...], extent: float, centre: Array) -> Array:
    scale = extent / float(_extent(ink))
    ends = zip(ink.shape, shape, _centre(ink), centre, strict=True)
    down, across = (_resampling(old, new, scale, source, target) for old, new, source, target in ends)
    ink = down @ ink @ across.T
    return ink / (ink.max() or 1)


def _stroke(images: Array) -> float:
    """How wide the strokes are: twice their area over the length of their outline."""
    down, across = np.gradient(np.pad(images, [(0, 0)] * (images.ndim - 2) + [(2, 2)] * 2), axis=(-2, -1))
    return float(2 * images.sum() / np.hypot(down, across).sum())


def _restroked(ink: Array, width: float) -> Array:
    """Thickened or thinned towards this width, by a pixel on each side at a time."""
    rounds = round((width - _stroke(ink)) / 2)
    grow = np.maximum if rounds > 0 else np.minimum
    for _ in range(min(abs(rounds), _MOST_ROUNDS)):
        wide = np.pad(ink, 1)
        changed = grow.reduce([ink, wide[:-2, 1:-1], wide[2:, 1:-1], wide[1:-1, :-2], wide[1:-1, 2:]])
        if changed.max() < 0.5:
            break
        ink = changed
    return ink


def as_trained(ink: Array, examples: Array) -> Array:
    """Ink from 0 to 1, of any size, given the examples' shape, size, centre of mass, stroke and range of values.

    For MNIST that is its own recipe: a box of 20 pixels, centred by mass in 28.
    """
    examples = examples[:200].astype(float)
    low, high, shape = examples.min(), examples.max(), examples.shape[1:]
    light_paper = paper(examples) > (low + high) / 2
    examples = high - examples if light_paper else examples - low
    if ink.any() and examples.any():
        extent, side = float(np.median(_extent(examples))), 2 * _FINE * max(shape)
        fine = _placed(ink, (side, side), _FINE * extent, np.full(2, side / 2))
        fine = _restroked(fine, _FINE * _stroke(examples[:50] / (high - low)))
        ink = _placed(fine, shape, extent, _centre(examples.mean(0))) if fine.any() else np.zeros(shape)
    else:
        ink = np.zeros(shape)
    return high - ink * (high - low) if light_paper else low + ink * (high - low)
