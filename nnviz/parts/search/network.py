"""A layered network whose optimiser may be one of the four methods."""

from collections.abc import Iterator, Sequence
from typing import Literal, Self

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset
from nnviz.core.model import Phase, Stop, held_by
from nnviz.core.settings import Settings
from nnviz.core.text import tr
from nnviz.maths.optimisers import Optimiser
from nnviz.parts.layers.network import LayeredNetwork
from nnviz.parts.search.annealing import Annealing
from nnviz.parts.search.genetic import Genetic
from nnviz.parts.search.method import Method
from nnviz.parts.search.second_order import LevenbergMarquardt, Newton, SecondOrder
from nnviz.parts.search.settings import ANNEALING, GENETIC, MARQUARDT, NEWTON

METHODS: dict[str, type[Method]] = {
    NEWTON: Newton,
    MARQUARDT: LevenbergMarquardt,
    ANNEALING: Annealing,
    GENETIC: Genetic,
}


class SearchingNetwork(LayeredNetwork):
    """Once the error is known, its rule has these lines:

    if self.method:
        yield from self.search(number, x, y)
        return
    """

    def __init__(
        self, data: Dataset, settings: Settings, rng: np.random.Generator, members: Sequence[Self] = ()
    ) -> None:
        self._method_type = METHODS.get(settings.get("optimiser", ""))
        super().__init__(data, settings, rng, members)
        self.method = self._method_type(self) if self._method_type else None
        if self.method:
            self.remember(held_by("method", self.method.memory))
            self.averaged = self.method.averaged
            self.can_finish = self.can_finish or isinstance(self.method, SecondOrder)

    def use_batches(self, size: int | Literal["all"]) -> None:
        super().use_batches("all" if self._method_type else size)

    def new_optimiser(self, weights: Array) -> Optimiser:
        return Optimiser(weights) if self._method_type else super().new_optimiser(weights)

    def retune(self, settings: Settings) -> None:
        if self.method:
            self.method.check(settings)
        super().retune(settings)
        if self.method:
            self.averaged = self.method.averaged

    def search(self, number: int, x: Array, y: Array) -> Iterator[Phase]:
        """Take the rest of step `number` by the chosen method."""
        assert self.method
        yield from self.method.step(self, x, y)
        if self.reviews:
            yield from self.review(number)

    def verdict(self) -> str | None:
        if self.method and self.method.converged(self, *self._whole_batch[1:]):
            return Stop.CONVERGED
        return super().verdict()

    def instability(self) -> str | None:
        if isinstance(self.method, Newton) and not self.method.damped:
            return tr("Where the error hardly curves, Newton's step is huge. Turn on “damped”.")
        if self.method:
            return tr("The numbers grew too large. Scale the data, or start from smaller weights.")
        return super().instability()

    @property
    def cohort_size(self) -> int:
        return 1 if self.method else super().cohort_size
