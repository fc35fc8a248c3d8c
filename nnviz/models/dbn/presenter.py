"""Hands each step to the presenter of the model that takes it, and adds the pictures of the whole stack."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from nnviz.core.figures import Figure
from nnviz.core.model import Phase, State
from nnviz.core.picks import Pick
from nnviz.core.presenter import Concern, Explanation, Panel, Presenter
from nnviz.core.text import tr
from nnviz.legacy import dense
from nnviz.legacy.layers.presenter import MLPPresenter
from nnviz.legacy.mlp_rule import Update
from nnviz.models.dbn import panels
from nnviz.models.dbn.pretraining import StoreyPresenter
from nnviz.models.dbn.rule import DBN, HandOver
from nnviz.models.dbn.settings import MOST_LAYERS, prefix
from nnviz.models.dbn.storey import Storey
from nnviz.parts.panels.supervised import supervised_panels


def _without(start: str, state: State) -> State:
    return {name.removeprefix(start): values for name, values in state.items()}


class DBNPresenter(Presenter[DBN]):
    def _of_storey(self, storey: Storey) -> StoreyPresenter:
        phases = [phase for phase in self.phases if not isinstance(phase, HandOver)]
        before = _without(prefix(storey.number), self.before)
        scratch: dict[Any, Any] = self.cached(("rbm", storey.number), dict)
        return StoreyPresenter(storey, self.step, phases, before, self.view, self.sample, scratch, self.model)

    @cached_property
    def inner(self) -> Presenter[Any]:
        if storey := self.model.learning(self.step):
            return self._of_storey(storey)
        return MLPPresenter(
            self.model.net, self.step, self.phases, self.before, self.view, self.sample, self.scratch, stop=self.stop
        )

    @property
    def member(self) -> int:
        return self.inner.member

    def batch(self) -> Sequence[int]:
        return self.inner.batch()

    def stage(self) -> str:
        if storey := self.model.learning(self.step):
            return tr("Pre-training layer {layer} of {count}", layer=storey.number, count=len(self.model.storeys))
        return tr("Fine-tuning") if self.model.net.frozen else tr("Fine-tuning every layer")

    def title(self, phase: Phase) -> str:
        return tr("Hand over") if isinstance(phase, HandOver) else self.inner.title(phase)

    def concern(self, phase: Phase, pick: Pick) -> Concern:
        if isinstance(phase, HandOver):
            return Concern.USES if pick.part in ("weights", "hidden_bias") else Concern.NONE
        return self.inner.concern(phase, pick)

    def explain(self) -> Explanation:
        if isinstance(self.phase, HandOver) and isinstance(self.inner, StoreyPresenter):
            return self.inner.explain_hand_over()
        return self.inner.explain()

    def subjects(self) -> Iterable[tuple[Pick, ...]]:
        return [()] if isinstance(self.phase, HandOver) else self.inner.subjects()

    def network(self) -> Figure:
        figure = self.inner.network()
        # The perceptron's last button adds a layer.
        return replace(figure, buttons=figure.buttons[:-1]) if len(self.model.storeys) == MOST_LAYERS else figure

    def panels(self) -> dict[str, Panel]:
        model, offered = self.model, {}
        if model.storeys:
            offered["features"] = Panel(tr("Features"), partial(panels.features, self))
        offered["stages"] = Panel(tr("Stages"), partial(panels.stages, self))
        if model.storeys and model.stage_steps:
            top = model.learning(self.step) or model.storeys[-1]
            offered["samples"] = Panel(tr("Samples"), lambda: panels.samples(self, self._of_storey(top)))
            offered["reconstructions"] = Panel(tr("Reconstructions"), partial(panels.reconstructions, self))
        offered["gradients"] = Panel(tr("Gradients"), partial(panels.gradients, self, bool(self.passed(Update))))
        answers = supervised_panels(self, dense.parameter_count(model.net.sizes))
        offered = offered | answers if self.data.image else answers | offered
        return offered | {"weights": Panel(tr("Weights"), self._weights)}

    def _weights(self) -> Figure:
        if isinstance(self.inner, StoreyPresenter):
            return self.inner.weights()
        return self.inner.panels()["weights"].draw()
