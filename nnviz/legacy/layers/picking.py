"""Which unit or weight each phase of backpropagation is about, given what has been clicked."""

from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from itertools import product

from nnviz.core.model import Phase
from nnviz.core.picks import Pick
from nnviz.core.presenter import Concern, Presenter, listed, listed_entries
from nnviz.legacy.descent import Review
from nnviz.legacy.layers.derivation import deriving
from nnviz.legacy.layers.diagram import Progress
from nnviz.legacy.layers.formulas import Working
from nnviz.legacy.layers.names import Notation
from nnviz.legacy.mlp_rule import MLP, Error, Forward, HiddenGradient, OutputGradient, Sample, Update


class Picking(Presenter[MLP]):
    """Parts that can be picked: unit_k, delta_k, bias_k and weights_k, for layer k."""

    @cached_property
    def working(self) -> Working[MLP]:
        names = Notation(self.view.notation == "zhou", len(self.model.sizes) - 1)
        batch = self._sample.batch
        layers = {layer.number: layer for layer in batch.layers}
        return Working(self.model, layers, self.model.loss, batch.targets, self.member, names, self.before)

    @property
    def _sample(self) -> Sample:
        assert isinstance(self.phases[0], Sample)
        return self.phases[0]

    @property
    def depth(self) -> int:
        return len(self.model.sizes) - 1

    def batch(self) -> Sequence[int]:
        return self._sample.batch.rows.tolist()

    def concern(self, phase: Phase, pick: Pick) -> Concern:
        if deriving(self) and (pick.part in self.model.parameters or pick.part == f"unit_{self._followed()[0] + 1}"):
            return Concern.USES  # a derivation runs through every phase
        match phase:
            case Sample():
                own, used = {"unit_0"}, {"row"}
            case Forward(layer):
                own, used = {f"unit_{layer.number}"}, {f"weights_{layer.number}", f"bias_{layer.number}"}
            case OutputGradient(layer) | HiddenGradient(layer):
                own, used = {f"delta_{layer.number}"}, {f"unit_{layer.number}", f"weights_{layer.number + 1}"}
            case Error():
                own, used = {"target"}, set()
            case Review():
                return Concern.NONE
            case _:
                own, used = set(self.model.parameters), set()
        return Concern.of(pick, own, used)

    def _weight(self, layer: int) -> tuple[int, ...]:
        return self.picked(f"weights_{layer}", *self.model.sizes[layer - 1 : layer + 1])

    def _unit(self, layer: int) -> tuple[int, int | None, int | None]:
        """The layer's unit in question, and the far end of a picked weight into it or out of it."""
        into, out_of = f"weights_{layer}", f"weights_{layer + 1}"
        pick = self.latest(f"unit_{layer}", f"delta_{layer}", f"bias_{layer}", into, out_of)
        if pick and pick.part == into and layer > 0:
            source, unit = self._weight(layer)
            return unit, source, None
        if pick and pick.part == out_of and layer < self.depth:
            unit, receiver = self._weight(layer + 1)
            return unit, None, receiver
        if pick:
            return self.picked(pick.part, self.model.sizes[layer])[0], None, None
        # On a large layer the first unit is often idle: an image's corner, a ReLU that is off.
        values = self.working.outputs(layer)[:, self.member]
        return int(values.argmax()) if len(values) > 9 else 0, None, None

    def _updated(self) -> tuple[int, int | None, int]:
        """The layer, source and unit of the weight in question; no source means the bias."""
        pick = self.latest(*self.model.parameters)
        layer = int(pick.part.rpartition("_")[2]) if pick else self.depth
        if pick and pick.part.startswith("bias"):
            return layer, None, self.picked(pick.part, self.model.sizes[layer])[0]
        source, unit = self._weight(layer) if pick else (self._unit(layer - 1)[0], self._unit(layer)[0])
        return layer, source, unit

    def _followed(self) -> tuple[int, int | None, int, int]:
        """As `_updated`, for the chain rule, and the unit of the layer above whose path is written out."""
        layer, source, unit = self._updated() if self.latest(*self.model.parameters) else (1, self._unit(0)[0], 0)
        above = self.picked(f"unit_{layer + 1}", self.model.sizes[layer + 1])[0] if layer < self.depth else 0
        return layer, source, unit, above

    def subjects(self) -> Iterable[tuple[Pick, ...]]:
        sizes = self.model.sizes
        picks: list[tuple[Pick, ...]] = [()]
        match self.phase:
            case Sample():
                picks = [(Pick("unit_0", (unit,)),) for unit in listed(sizes[0])]
            case Forward(layer) | OutputGradient(layer) | HiddenGradient(layer):
                picks = [(Pick(f"unit_{layer.number}", (unit,)),) for unit in listed(sizes[layer.number])]
            case Update():
                picks = [(pick,) for pick in listed_entries(self.model.parameters, most=256)]
            case Review():
                return picks
        members = listed(len(self.batch()), most=20)
        if isinstance(self.phase, Update):
            return [(*pick, Pick("member", (member,))) for pick, member in product(picks, members)]
        return [(*pick, Pick("member", (member,))) for member, pick in product(members, picks)]

    def _progress(self) -> Progress:
        forward, hidden = self.passed(Forward), self.passed(HiddenGradient)
        backward = hidden.layer.number if hidden else self.depth + (not self.passed(OutputGradient))
        at = partial(Progress, forward.layer.number if forward else 0, backward)
        match self.phase:
            case Sample():
                return at("", 0, None, None, (0, self._unit(0)[0]))
            case Forward(layer):
                unit, source, _ = self._unit(layer.number)
                return at("forward", layer.number, source, unit, (layer.number, unit))
            case HiddenGradient(layer):
                unit, _, receiver = self._unit(layer.number)
                return at("error", layer.number + 1, unit, receiver, (layer.number, unit))
            case Update():
                number, source, unit = self._updated()
                return at("update", number, source, unit, (number, unit) if source is None else None)
        return at("", 0, None, None, (self.depth, self._unit(self.depth)[0]))
