"""A convolutional network's step in words and pictures."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from nnviz.core.figures import Figure, Quantity, Stack
from nnviz.core.model import Phase
from nnviz.core.picks import Pick
from nnviz.core.presenter import Concern, Explanation, Panel, Presenter, listed, listed_places
from nnviz.core.text import tr
from nnviz.legacy.descent import Review, explain_review, explain_update, review_title
from nnviz.models.cnn import diagram, editing, panels
from nnviz.models.cnn.plan import Region, receptive_field
from nnviz.models.cnn.rule import CNN, Backward, Error, Forward, Gather, Sample, Update
from nnviz.models.cnn.working import Cell, Shared, Working
from nnviz.parts.panels.supervised import confusion, drawing_pad


class CNNPresenter(Presenter[CNN]):
    """Parts that can be picked, for layer k: cell_k and delta_k at (map, row, column), bias_k at a map, kernel_k
    at (map × maps below + map below, row, column); and "layer", a row of the table of counts."""

    @cached_property
    def working(self) -> Working:
        assert isinstance(self.phases[0], Sample)
        return Working(self.model, self.phases[0].batch, self.member, self.view.notation == "zhou", self.before)

    @property
    def depth(self) -> int:
        return len(self.model.plans)

    @property
    def reached(self) -> int:
        """The last layer with outputs."""
        forward = self.passed(Forward)
        return forward.layer if forward else 0

    @property
    def blamed(self) -> int:
        """The first layer with errors."""
        backward = self.passed(Backward)
        return backward.layer if backward else self.depth + (not self.passed(Error))

    def batch(self) -> Sequence[int]:
        assert isinstance(self.phases[0], Sample)
        return self.phases[0].batch.rows.tolist()

    def stage(self) -> str:
        size = tr("{count} parameters", count=f"{sum(plan.trainable for plan in self.model.plans):,}")
        halvings = self.model.halvings(self.step)
        return f"{size} · η ÷ {2**halvings}" if halvings else size

    def title(self, phase: Phase) -> str:
        match phase:
            case Forward(layer):
                return diagram.title(self.model.plans[layer - 1])
            case Backward(layer):
                return tr("Back {layer}", layer=layer)
            case Error():
                return tr("Error")
            case Gather():
                return tr("Sum")
            case Update():
                return tr("Update")
            case Review():
                return review_title(phase)
        return tr("Image")

    def concern(self, phase: Phase, pick: Pick) -> Concern:
        kind = pick.part.partition("_")[0]
        match phase:
            case Sample():
                own = pick.part == "cell_0"
            case Forward(layer):
                own = pick.part == f"cell_{layer}"
            case Backward(layer):
                own = pick.part == f"delta_{layer}"
            case Error():
                own = pick.part == f"delta_{self.depth}"
            case Gather() | Update():
                own = kind in ("kernel", "bias")
            case _:
                own = False
        return Concern.COMPUTES if own else Concern.USES if kind in ("layer", "member") else Concern.NONE

    def _latest(self, *kinds: str) -> tuple[int, Pick] | None:
        """The latest pick of these kinds in a layer that exists, with that layer's number."""
        pick = self.latest(*(f"{kind}_{layer}" for kind in kinds for layer in range(self.depth + 1)))
        return (int(pick.part.partition("_")[2]), pick) if pick else None

    def _chosen_layer(self) -> int | None:
        if self.view.picks and self.view.picks[0].part == "layer":
            return min(self.view.picks[0].at[0] + 1, self.depth)
        found = self._latest("cell", "delta", "kernel", "bias")
        return found[0] if found else None

    def cell(self, layer: int, errors: bool = False) -> Cell:
        """The picked cell of a layer, or else its strongest."""
        values = np.abs(self.working.deltas(layer)) if errors else self.working.outputs(layer)
        if layer == self.depth and self.model.radial and not errors:
            values = -values
        if layer > self.reached or (errors and layer < self.blamed):
            values = np.zeros(values.shape)
        strongest = tuple(map(int, np.unravel_index(values.argmax(), values.shape)))
        pick = self.latest(f"cell_{layer}", f"delta_{layer}")
        return self.picked(pick.part, *values.shape, default=strongest) if pick else strongest

    def shared(self) -> Shared:
        """The picked parameter, or else the middle weight of the kernel that made a picked or telling cell."""
        plans, found = self.model.plans, self._latest("kernel", "bias", "cell", "delta")
        learning = [plan.number for plan in plans if plan.learns]
        layer = found[0] if found and found[0] in learning else learning[0]
        shape = plans[layer - 1].kernel_shape
        if found and found[1].part == f"bias_{layer}":
            return Shared(layer, self.picked(found[1].part, shape[0]))
        if found and found[1].part == f"kernel_{layer}":
            tile, row, column = self.picked(found[1].part, shape[0] * shape[1], *shape[2:])
            return Shared(layer, (*divmod(tile, shape[1]), row, column))
        unit = self.cell(layer, errors=True)[0]
        source = 0 if plans[layer - 1].pools else int(plans[layer - 1].reads[unit].argmax())
        return Shared(layer, (unit, source, shape[2] // 2, shape[3] // 2))

    def explain(self) -> Explanation:
        working = self.working
        match self.phase:
            case Sample():
                return working.sample(self.cell(0))
            case Forward(layer):
                return working.forward(layer, self.cell(layer))
            case Error():
                return working.error(self.cell(self.depth, errors=True))
            case Backward(layer):
                return working.backward(layer, self.cell(layer, errors=True))
            case Gather():
                return working.gather(self.shared())
            case Review():
                return explain_review(self, self.phase)
        return explain_update(self, working.learner(self.shared()))

    def subjects(self) -> Iterable[tuple[Pick, ...]]:
        match self.phase:
            case Sample() | Forward() | Error() | Backward():
                layer = self.blamed if self.passed(Error) else self.reached
                picks = [
                    Pick(f"cell_{layer}", cell) for cell in listed_places(self.working.outputs(layer).shape, most=36)
                ]
            case Review():
                return [()]
            case _:
                picks = []
                for plan in (plan for plan in self.model.plans if plan.learns):
                    maps, sources, *window = plan.kernel_shape
                    picks += [
                        Pick(f"kernel_{plan.number}", at) for at in listed_places((maps * sources, *window), most=36)
                    ]
                    picks += [Pick(f"bias_{plan.number}", (unit,)) for unit in listed(maps, most=8)]
        members = [0] if isinstance(self.phase, Update) else listed(len(self.batch()), most=4)
        return [(pick, Pick("member", (member,))) for member in members for pick in picks]

    def _regions(self) -> dict[int, Region]:
        """A cell's receptive field; or, on the way back, the cell and those that send it errors."""
        found, phase = self._latest("cell", "delta"), self.phase
        asked = found is not None and self.view.inspecting and found[1] == self.view.picks[0]
        if found and (asked or isinstance(phase, Update)):
            layer, errors = found[0], found[1].part.startswith("delta")
        elif isinstance(phase, Sample | Forward | Backward):
            errors = isinstance(phase, Backward)
            layer = self.blamed if errors else self.reached
        else:
            return {}
        cell = self.cell(layer, errors)
        field = receptive_field(self.model.plans, layer, cell)
        if not errors:
            return dict(enumerate(field)) if layer <= self.reached else {}
        regions = {layer: field[-1]}
        if layer < self.depth:
            maps, rows, columns = (part.tolist() for part in self.working.readers(layer, cell))
            if rows and columns:
                regions[layer + 1] = Region(maps, rows[0], columns[0], rows[-1] + 1, columns[-1] + 1)
        return regions

    def network(self) -> Figure:
        working = self.working
        errors_from = self.blamed if isinstance(self.phase, Error | Backward | Gather) else self.depth + 1
        maps = [working.deltas(k) if k >= errors_from else working.outputs(k) for k in range(self.depth + 1)]
        maps = [values if k <= self.reached else np.zeros(values.shape) for k, values in enumerate(maps)]
        figures = diagram.columns(self.model, maps, errors_from, self._regions())
        note = tr("Click a cell for its arithmetic, and for the part of the image that it sees.")
        biases = tuple(self._biases(plan.number) for plan in self.model.plans if plan.learns)
        return Stack(
            figures, len(figures), biases, note=note, buttons=editing.buttons(self.model, self._chosen_layer())
        )

    def _biases(self, layer: int) -> Quantity:
        working, name = self.working, f"bias_{layer}"
        sign = -1.0 if working.zhou else 1.0
        values = sign * self.model.parameters[name]
        return Quantity(lambda unit: working.name(Shared(layer, (unit,))), values, parameter=name, sign=sign)

    def panels(self) -> dict[str, Panel]:
        plans, offered = self.model.plans, {}
        if any(plan.slides for plan in plans):
            offered["kernels"] = Panel(tr("Kernels"), lambda: panels.kernels(self, self.shared()))
            offered["sliding"] = Panel(tr("Sliding kernel"), self._sliding)
        offered["shared"] = Panel(tr("Shared weight"), self._shared)
        if any(plan.pools for plan in plans[1:]):
            offered["pooling"] = Panel(tr("Pooling"), self._pooling)
        offered["counts"] = Panel(tr("Parameters"), lambda: panels.counts(self.model, self._chosen_layer()))
        offered["draw"] = Panel(tr("Draw"), partial(drawing_pad, self))
        offered["mistakes"] = Panel(tr("Worst mistakes"), partial(panels.mistakes, self))
        offered["confusion"] = Panel(tr("Confusion"), self._confusion)
        offered["biases"] = Panel(tr("Biases"), lambda: panels.biases(self, self.working))
        if self.model.radial:
            offered["codes"] = Panel(tr("Codes"), lambda: panels.codes(self.working, self.reached >= self.depth - 1))
        return offered

    def _confusion(self) -> Figure:
        return confusion(replace(self, sample=self.cached("judged", lambda: self.data.thinned(panels.JUDGED))))

    def _among(self, layers: list[int]) -> int:
        found = self._latest("cell", "delta")
        return found[0] if found and found[0] in layers else layers[0]

    def _sliding(self) -> Figure:
        layer = self._among([plan.number for plan in self.model.plans if plan.slides])
        if layer > self.reached:
            return panels.waiting(tr("Step on to the convolution to see its kernel slide."))
        motion = self.chooser("motion", tr("The kernel"), {"slide": tr("slides"), "rest": tr("rests")})
        tick = self.view.tick if motion.current == "slide" else None
        return replace(panels.sliding(self.working, layer, self.cell(layer), tick), choosers=(motion,))

    def _shared(self) -> Figure:
        shared = self.shared()
        if shared.layer < self.blamed:
            return panels.waiting(tr("Step on until the errors have come back."))
        return panels.shared_gradient(self.working, shared)

    def _pooling(self) -> Figure:
        layer = self._among([plan.number for plan in self.model.plans[1:] if plan.pools])
        if layer - 1 < self.blamed:
            return panels.waiting(tr("Step on until the errors have come back."))
        return panels.pooling(self.working, layer, self.cell(layer, errors=True))
