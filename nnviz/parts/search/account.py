"""What the accounts of the four methods share: the names of the weights, the error, and two kinds of picture."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Expr, Sum, Var
from nnviz.core.figures import Annotation, Axis, Figure, Ink, Mark, Path, Plot, Points, Stack
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol
from nnviz.core.matrices import Block, MatrixEquation
from nnviz.core.model import Phase
from nnviz.core.picks import Pick
from nnviz.core.presenter import PhaseInfo, Subjects, listed
from nnviz.core.text import tr
from nnviz.core.why import Why
from nnviz.parts.layers.presenter import BackpropPresenter
from nnviz.parts.panels.supervised import inline
from nnviz.parts.search.method import Method
from nnviz.parts.why.descent import copied


class Account(ABC):
    """One method's phases in formulas, matrices and a picture.

    Weights are known by their places in the flat vector. A threshold is shown with its own sign, and so is
    every derivative by it.
    """

    def __init__(self, presenter: BackpropPresenter, method: Method) -> None:
        self.presenter, self.model, self.method = presenter, presenter.model, method
        self.notation = presenter.notation

    @abstractmethod
    def describe(self, phase: Phase) -> PhaseInfo | None:
        """Return the row of one of the method's own phases."""

    @abstractmethod
    def matrices(self, phase: Phase) -> list[MatrixEquation]: ...

    @abstractmethod
    def why(self) -> Why: ...

    @abstractmethod
    def picture(self, surface: Plot) -> Figure:
        """Return the method's idea, beside the error surface."""

    def candidates(self) -> Array | None:
        """Return the sets of weights that the error surface must have room for."""
        return None

    # The weights

    @cached_property
    def start(self) -> Array:
        """The weights as the step began."""
        return copied(self.model, self.presenter.before)

    @cached_property
    def addresses(self) -> list[Pick]:
        def find() -> list[Pick]:
            places = self.model.views(np.arange(self.model.weights.size))
            parts = self.model.layer_parts
            found = {int(places[part][at]): Pick(part, at) for part in parts for at in np.ndindex(places[part].shape)}
            return [found[place] for place in sorted(found)]

        return self.presenter.cached("addresses", find)

    @cached_property
    def signs(self) -> Array:
        return np.array([self.notation.sign if len(pick.at) == 1 else 1.0 for pick in self.addresses])

    def symbol(self, place: int) -> Symbol:
        return self.presenter.names.parameter(*self.addresses[place])[0]

    def weight(self, place: int, weights: Array, prefix: str = "", suffix: str = "", sup: str = "") -> Var:
        return Var(
            self.symbol(place).decorated(prefix, suffix, sup), self.signs[place] * weights[place] + 0.0, "weight"
        )

    def clicked(self) -> list[int]:
        """Return the places of the weights that were clicked, the latest first."""
        return [self.addresses.index(pick) for pick in self.presenter.view.picks if pick in self.addresses]

    def each_weight(self) -> Subjects:
        for place in listed(self.model.weights.size):
            yield (self.addresses[place],)

    def column(self, name: str, values: Array, places: Sequence[int], entry: Callable[[int], Symbol]) -> Block:
        """Return numbers for these weights as a column, in which a click picks the weight."""
        addresses, symbols = self.addresses, [entry(place) for place in places]
        shown = (self.signs[list(places)] * values)[:, None]
        return Block(Symbol(name), shown, lambda r, _: symbols[r], pick=lambda r, _: addresses[places[r]], signed=True)

    def weights(self, values: Array, places: Sequence[int], prefix: str = "", suffix: str = "") -> Block:
        """Return the vector w, or with a prefix or suffix another like it."""
        return self.column(
            f"{prefix}w{suffix}", values, places, lambda place: self.symbol(place).decorated(prefix, suffix)
        )

    # The error

    @property
    def rows(self) -> tuple[Array, Array]:
        return self.presenter.presented.x, self.presenter.presented.y

    def error_at(self, weights: Array) -> Any:
        return self.method.error(self.model, weights, *self.rows)

    def error(self, value: Array | float, suffix: str = "", sup: str = "") -> Var:
        return Var(Symbol(self.notation.error + suffix, sup=sup), value, "error")

    def error_formula(self, value: float, weights: Array, suffix: str = "", sup: str = "") -> Formula:
        """Return the error at some weights as the sum or mean of the samples' errors, and any penalty Ω."""
        (x, y), k = self.rows, self.notation.sample
        errors = self.model.errors(self.model.forward(x, weights)[-1], y)
        total: Expr = Sum(k, Var(Symbol(self.notation.error + suffix, k, sup=sup), errors, "error"))
        if self.method.averaged:
            total = 1 / Var(Symbol(self.notation.count), len(errors)) * total
        if (lam := self.model.all_settings["l2_lambda"]) < 1:
            total = Var(Symbol("λ"), lam) * total
        if penalty := self.model.penalised(0.0, weights):
            total += Var(Symbol("Ω"), penalty * (1 if self.method.averaged else len(errors)))
        return Formula(self.error(value, suffix, sup), total)

    def with_penalty(self, sentence: str) -> str:
        if not self.model.penalised(0.0, np.ones_like(self.start)):
            return sentence
        return " ".join([sentence, tr("Ω is the penalty on the weights.")])

    # Pictures

    def errors_along(self, direction: Array, span: tuple[float, float], *include: float) -> Array:
        """Return points (t, error) of the line `start` + t × direction."""
        values = self.rows[0].shape[1] * sum(self.model.sizes)
        t = np.union1d(np.linspace(*span, int(np.clip(2e6 / values, 15, 81))), include)
        groups = np.array_split(t, min(len(t), 1 + len(t) * values // 1_000_000))
        errors = np.concatenate([self.error_at(self.start + some[:, None] * direction) for some in groups])
        return finite(np.column_stack([t, errors]))

    def cut(self, across: str, curve: Array, heights: tuple[float, float], marks: Sequence[Mark]) -> Plot:
        """Return the error along a line, with room for these heights."""
        low, high = map(float, finite(np.array(heights)))
        room = max(high - low, abs(high) * 1e-9, 1e-30)
        up = Axis(
            tr("Mean error") if self.method.averaged else tr("Summed error"), (low - 0.12 * room, high + 0.12 * room)
        )
        span = float(curve[:, 0].min()), float(curve[:, 0].max())
        return Plot(Axis(across, span), up, (Path(curve, name=tr("Error"), ink="muted"), *marks))

    def on_surface(self, surface: Plot, weights: Array) -> Array:
        """Return where each row of weights lies on the error surface."""
        names = [inline(self.symbol(place)) for place in range(len(self.addresses))]
        places = [names.index(axis.name) for axis in (surface.x, surface.y)]
        return finite(weights[:, places] * self.signs[places])

    def beside(self, title: str, figure: Figure, surface: Plot, marks: Sequence[Mark], note: str) -> Stack:
        drawn = replace(surface, marks=(*surface.marks, *marks), choosers=(), note="")
        return Stack(((title, figure), (tr("Error surface"), drawn)), columns=2, choosers=surface.choosers, note=note)


def trial_marks(xy: Array, accepted: bool, offset: tuple[float, float]) -> list[Mark]:
    """Return the point of a trial, with its verdict at this offset."""
    ink: Ink = "positive" if accepted else "negative"
    verdict = tr("accepted") if accepted else tr("rejected")
    return [
        Points(xy[None], name=tr("Trial step"), ink=ink, sizes=14),
        Annotation(xy, verdict, ink=ink, size=15, pill=True, offset=offset),
    ]


def finite(values: Array) -> Array:
    return np.nan_to_num(values, nan=1e30).clip(-1e30, 1e30)
