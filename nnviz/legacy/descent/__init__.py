"""What every model trained by gradient descent shares: optimisers, penalties, frozen weights and early stopping.

The kind lists `OPTIMISER` and `*DESCENT` among its settings (or any part of them), beside its own `learning_rate`
and `REDUCTION`. It passes its suggestions through `suited`, and draws `ERROR` and `ACCURACY` from here.

    class Net(Descending):
        memory = ("batches.order",)  # its own; the optimiser's names are added

        def __init__(self, data, settings, rng):
            super().__init__(data, settings, rng)
            self.batches = self.batched(settings["batch_size"])  # leaves out the validation rows
            self.descend_on(flat_weights, views)  # views(flat) gives {name: view of flat}; again after growing

        def step(self, number):
            ...  # fill self.descent.direction with −∂E/∂weights, summed over the batch
            self.descend(number, len(rows))
            yield Update()
            yield from self.review(number)  # a `Review` phase after an epoch, where one is needed

`self.fitted` indexes the rows of `data.train` that may train. Parameters named "bias…" do not decay.

The presenter explains an update with `explain_update(self, Weight(name, index, symbol, gradient))`, where
`gradient` is the expression for ∂E/∂weight summed over the batch. While `model.plain`, it may prefer its book's
own formula. A `Review` phase has `review_title(phase)` and `explain_review(self, phase)`.

Further parts to choose from: `landscape.error_surface` (a panel), `features.Features` (extra inputs),
`outputs` (the errors as expressions), `readout` and `readout_presenter` (one layer that learns from all the rows at
once), and in `settings`, `INITIALISATION` and `gradient_chart`.
"""

from nnviz.legacy.descent.formulas import Weight, explain_review, explain_update, review_title, say_cross_entropy
from nnviz.legacy.descent.model import Descending, Review
from nnviz.parts.descent.settings import ACCURACY, DESCENT, ERROR, OPTIMISER, suited

__all__ = [
    "ACCURACY",
    "DESCENT",
    "ERROR",
    "OPTIMISER",
    "Descending",
    "Review",
    "Weight",
    "explain_review",
    "explain_update",
    "review_title",
    "say_cross_entropy",
    "suited",
]
