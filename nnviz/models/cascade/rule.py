"""Cascade-correlation: train the outputs, train a pool of candidates, install the best, and repeat."""

from collections.abc import Iterator

import numpy as np

from nnviz.core.model import Phase
from nnviz.models.cascade.network import Cascade


class Samples(Phase):
    __slots__ = ()


class Hidden(Phase):
    __slots__ = ()


class Output(Phase):
    __slots__ = ()


class Error(Phase):
    __slots__ = ()


class Gradient(Phase):
    __slots__ = ()


class Update(Phase):
    __slots__ = ()


class Recruit(Phase):
    __slots__ = ()


class Residual(Phase):
    __slots__ = ()


class Respond(Phase):
    __slots__ = ()


class Correlate(Phase):
    __slots__ = ()


class Slope(Phase):
    __slots__ = ()


class Climb(Phase):
    __slots__ = ()


class Install(Phase):
    __slots__ = ()


class CascadeCorrelation(Cascade):
    def step(self, number: int) -> Iterator[Phase]:
        yield Samples()

        self.work.respond()
        if self.units:
            yield Hidden()

        self.work.output.forward()
        yield Output()

        self.descent.direction[...] = 0
        yield from self._train_candidates(number) if self.racing else self._train_outputs(number)

    def _train_outputs(self, number: int) -> Iterator[Phase]:
        output, targets = self.work.output, self.work.targets
        self.progress.note(self.loss.errors(output, targets).sum(), self.settings)
        yield Error()

        self.loss.delta(output, targets)
        output.gather()
        yield Gradient()

        self.descend(number, len(self.fitted))
        yield Update()
        yield from self.review(number)

        if self.progress.stalled and not self.complete():
            self.recruit()
            yield Recruit()

    def _train_candidates(self, number: int) -> Iterator[Phase]:
        pool, residuals = self.pool, self.residuals
        np.subtract(self.work.targets, self.work.output.outputs, residuals)
        residuals -= residuals.mean(1, keepdims=True)
        yield Residual()

        pool.forward()
        yield Respond()

        # The residuals sum to zero, so the candidates' own means drop out of the covariance.
        np.dot(pool.outputs, residuals.T, self.covariances)
        scores = self.race[self.raced] = np.abs(self.covariances).sum(1)
        self.raced += 1
        self.progress.note(scores.max(), self.settings)
        yield Correlate()

        if self.progress.stalled:
            self.install(int(scores.argmax()))
            yield Install()
            return

        np.dot(np.sign(self.covariances), residuals, pool.delta)
        pool.activation.chain(pool.outputs, pool.delta, pool.spare)
        yield Slope()

        pool.gather()
        self.descend(number, len(self.fitted))
        yield Climb()
