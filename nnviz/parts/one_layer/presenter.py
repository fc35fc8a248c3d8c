"""What the presenters of one-layer networks share. Parts that can be picked: input, unit, and weights."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import product
from typing import Any, ClassVar, TypeVar

from nnviz.core.arrays import Array
from nnviz.core.figures import Group, Links, Quantity
from nnviz.core.model import Phase
from nnviz.core.picks import Pick
from nnviz.core.presenter import Concern, Explanation, Presenter, listed
from nnviz.core.settings import Number
from nnviz.core.text import Phrase, tr
from nnviz.parts.one_layer.network import Layer, Sample
from nnviz.parts.one_layer.terms import Terms, weight_symbol
from nnviz.parts.panels import prototypes
from nnviz.parts.panels.groups import Resizers, input_group, resizers
from nnviz.parts.panels.samples import explain_sample

L = TypeVar("L", bound=Layer)


class LayerPresenter(Presenter[L]):
    # For each phase after the sample: its title, and the part that it computes.
    outline: ClassVar[dict[type[Phase], tuple[Phrase, str]]]
    deciding: ClassVar[tuple[type[Phase], ...]] = ()  # the phases that score the units and name a winner

    @property
    @abstractmethod
    def winner(self) -> int | None:
        """The unit that the step is about, once it is known."""

    def batch(self) -> Sequence[int]:
        assert isinstance(self.phases[0], Sample)
        return self.phases[0].rows.tolist()

    @cached_property
    def x(self) -> Array:
        batch = self.batch()
        return (self.model.inputs[batch[self.member]] if batch else self.before["by_hand"]).copy()

    @cached_property
    def terms(self) -> Terms:
        return Terms(self.model, self.x, self.before["weights"], self.view.notation == "zhou")

    @property
    def secret(self) -> bool:
        """Whether a quiz is about to ask who wins, so that no question may single the winner out."""
        return self.view.quiz and isinstance(self.phase, self.deciding)

    def _about(self, phase: Phase) -> tuple[Phrase, str]:
        return (Phrase("Sample"), "input") if isinstance(phase, Sample) else self.outline[type(phase)]

    def title(self, phase: Phase) -> str:
        return tr(self._about(phase)[0])

    def concern(self, phase: Phase, pick: Pick) -> Concern:
        own = self._about(phase)[1]
        if pick.part == own:
            return Concern.COMPUTES
        used = {"input": ("row",), "unit": ("input", "weights"), "weights": ("input", "unit")}.get(own, ())
        return Concern.USES if pick.part in used else Concern.NONE

    def unit(self) -> int:
        """The picked unit, or else the winner."""
        units, width = self.model.weights.shape
        if not (pick := self.latest("unit", "weights")):
            return 0 if self.secret else self.winner or 0
        return self.picked("unit", units)[0] if pick.part == "unit" else self.picked("weights", width, units)[1]

    def feature(self) -> int:
        if pick := self.latest("input", "weights"):
            return self.picked(pick.part, len(self.x))[0]
        return int(self.x.argmax()) if self.data.image else 0

    def explain_input(self) -> Explanation:
        if not (batch := self.batch()):
            return Explanation((), tr("The inputs that you set by hand are presented in place of a row."))
        return explain_sample(self.data, batch[self.member], self.feature(), self.terms.input(self.feature()))

    def moving(self) -> Sequence[int]:
        """The units whose weights a worked solution updates."""
        return [self.winner or 0]

    def subjects(self) -> Iterable[tuple[Pick, ...]]:
        features = listed(len(self.x), most=16)
        match self._about(self.phase)[1]:
            case "input":
                return [(Pick("input", (feature,)),) for feature in features]
            case "unit":
                units = sorted({*listed(len(self.model.weights), most=25), self.winner or 0})
                return [(Pick("unit", (unit,)),) for unit in units]
            case "weights":
                return [(Pick("weights", (i, j)),) for j, i in product(self.moving(), features)]
        return [()]

    def input_group(self) -> Group:
        return input_group(self.data, self.x, self.feature() if isinstance(self.phase, Sample) else None)

    def unit_group(self, title: str, **options: Any) -> Group:
        """A column of units, which wear their weights where those are images."""
        group = Group("unit", title, len(self.model.weights), column=1, **options)
        if not self.data.image or group.size > 64:
            return group
        pictures, scale = prototypes.as_images(self.data, self.model.weights)
        return replace(group, pictures=pictures, picture_scale=scale)

    def resizers(self, setting: Number, most: float | None = None) -> Resizers:
        """The `fewer` and `more` of a group whose size is this setting."""
        limits = setting.low, min(setting.high, most or setting.high)
        tips = Phrase("Fewer units"), Phrase("More units")
        return resizers(self.model.settings[setting.key], limits, setting.key, tips)

    def links(self, forward: bool = False, change: Array | None = None) -> Links:
        """`change` is units × inputs, or broadcast to that."""
        symbol = partial(weight_symbol, self.terms.zhou)
        weights = self.model.weights.T.copy()
        links = Links("input", "unit", Quantity(symbol, weights, part="weights", parameter="weights", transposed=True))
        if change is not None:
            return replace(links, flow="update", signal=change.T, focus=(self.feature(), self.unit()))
        return replace(links, flow="forward", signal=self.x[:, None]) if forward else links
