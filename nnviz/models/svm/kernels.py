"""Kernels: inner products in a feature space that is never built. Each holds its value and its formula."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Expr, Sum, Var, call
from nnviz.core.markup import Symbol
from nnviz.core.settings import Settings
from nnviz.maths.distances import squared_lengths


class Kernel(ABC):
    """A kernel is written κ(x, z) = finish(left(x) · right(z)), so that any block of values is one matrix product."""

    def left(self, rows: Array) -> Array:
        return rows

    def right(self, rows: Array) -> Array:
        return rows

    def finish(self, products: Array) -> Array:
        """Return the kernel's values from the products, which it may overwrite."""
        return products

    def __call__(self, rows: Array, others: Array) -> Array:
        """Return κ for every pair, rows × others."""
        return self.finish(self.left(rows) @ self.right(others).T)

    def diagonal(self, rows: Array) -> Array:
        """Return κ(x, x) for each row."""
        return self.finish(squared_lengths(rows))

    @abstractmethod
    def formula(self, index: str, x: Var, z: Var) -> Expr:
        """Return κ(x, z) as an expression, with `index` running over the inputs."""


class LinearKernel(Kernel):
    def formula(self, index: str, x: Var, z: Var) -> Expr:
        return Sum(index, x * z)


@dataclass
class PolynomialKernel(Kernel):
    gamma: float
    offset: float
    degree: int

    def finish(self, products: Array) -> Array:
        base = self.gamma * products + self.offset
        power = base.copy()
        for _ in range(self.degree - 1):  # many times faster than `**` on negative numbers
            power *= base
        return power

    def formula(self, index: str, x: Var, z: Var) -> Expr:
        return (Var(Symbol("γ"), self.gamma) * Sum(index, x * z) + Var(Symbol("c"), self.offset)) ** self.degree


@dataclass
class GaussianKernel(Kernel):
    """Computes −γ‖x − z‖² as the product of (x, ‖x‖², 1) and γ(2z, −1, −‖z‖²)."""

    gamma: float
    centre: Array  # far from the origin, those terms would cancel

    def left(self, rows: Array) -> Array:
        rows = rows - self.centre
        return np.column_stack([rows, squared_lengths(rows), np.ones(len(rows))])

    def right(self, rows: Array) -> Array:
        rows = rows - self.centre
        return self.gamma * np.column_stack([2 * rows, -np.ones(len(rows)), -squared_lengths(rows)])

    def finish(self, products: Array) -> Array:
        return np.exp(products, products)

    def diagonal(self, rows: Array) -> Array:
        return np.ones(len(rows))

    def formula(self, index: str, x: Var, z: Var) -> Expr:
        return call("exp", -Var(Symbol("γ"), self.gamma) * Sum(index, (x - z) ** 2))


def make_kernel(inputs: Array, settings: Settings) -> Kernel:
    """Return the kernel that the settings ask for."""
    if settings["kernel"] == "linear":
        return LinearKernel()
    gamma = settings["gamma"]
    if gamma == "scale":
        gamma = 1 / (inputs.shape[1] * float(inputs.var()) or 1)
    if settings["kernel"] == "polynomial":
        return PolynomialKernel(gamma, settings["coef0"], settings["degree"])
    return GaussianKernel(gamma, inputs.mean(0))
