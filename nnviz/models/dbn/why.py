"""A machine's Why while a layer is pre-trained, and then backpropagation's."""

from dataclasses import replace

from nnviz.core.text import tr
from nnviz.core.why import Why
from nnviz.models.dbn.presenter import DBNPresenter, FineTuningPresenter
from nnviz.models.rbm import why as machine


def derive(presenter: DBNPresenter) -> Why:
    if isinstance(presenter.inner, FineTuningPresenter):
        return presenter.inner.why()
    why = machine.derive(presenter.inner)
    greedy = tr("Pre-training is greedy: each layer models the one below it, and ignores the targets.")
    return replace(why, aim=f"{greedy} {why.aim}")
