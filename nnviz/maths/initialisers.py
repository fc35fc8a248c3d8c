"""Ways to draw a layer's first weights."""

import numpy as np

from nnviz.core.arrays import Array


def glorot(matrix: Array, gain: float, rng: np.random.Generator) -> None:
    """Fill a matrix from a range that keeps signals the same size from layer to layer. The last column is the bias."""
    units, inputs = matrix.shape[-2], matrix.shape[-1] - 1
    reach = gain * np.sqrt(6 / (inputs + units))
    matrix[...] = rng.uniform(-reach, reach, matrix.shape)
    matrix[..., -1] *= 0.25


def initialise(matrix: Array, method: str, gain: float, reach: float, rng: np.random.Generator) -> None:
    """Fill a matrix by the named method.

    `gain` serves "scaled". `reach` is the range of "uniform", and the standard deviation of "normal".
    """
    match method:
        case "scaled":
            glorot(matrix, gain, rng)
        case "uniform":
            matrix[...] = rng.uniform(-reach, reach, matrix.shape)
        case "normal":
            matrix[...] = rng.normal(0, reach, matrix.shape)
        case "zeros":
            matrix[...] = 0
