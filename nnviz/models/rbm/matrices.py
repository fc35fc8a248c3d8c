"""A step of contrastive divergence as matrices."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from nnviz.core.arrays import Array
from nnviz.core.expression import Expr, Var
from nnviz.core.markup import Symbol, indexed
from nnviz.core.matrices import Applied, Block, MatrixEquation, Term, backward, number, onward, outer, vector
from nnviz.core.picks import HIDDEN, WEIGHTS, Part
from nnviz.core.text import tr
from nnviz.maths.activations import Sigmoid
from nnviz.models.rbm import rule
from nnviz.models.rbm.contrastive import DATA, VISIBLE, ContrastivePresenter
from nnviz.models.rbm.rule import HIDDEN_BIAS, VISIBLE_BIAS
from nnviz.parts.matrices.dense import Parameter, summed


class _Matrices:
    def __init__(self, presenter: ContrastivePresenter[Any]) -> None:
        self.presenter, self.notation, self.machine = presenter, presenter.notation, presenter.machine
        self.weights = Parameter.weights(self.notation, presenter.weight, WEIGHTS)
        # Every book adds these biases.
        self.biases = {
            layer: Parameter(part, partial(vector, partial(presenter.bias, layer), part=part))
            for layer, part in ((VISIBLE, VISIBLE_BIAS), (HIDDEN, HIDDEN_BIAS))
        }

    def column(self, letter: str, time: int, values: Array) -> Block:
        """Return states or probabilities, given as samples × units or for one sample, without the dummy unit."""
        part = HIDDEN if letter in "hp" else VISIBLE if time else DATA
        return vector(partial(self.presenter.at_round, letter, time), values[..., :-1].T, part)

    def half_step(self, phase: rule.HalfStep) -> list[MatrixEquation]:
        presenter, machine, member = self.presenter, self.machine, self.presenter.member
        time, w = presenter.round_of(phase), self.weights.of(machine.parameters)
        source = (phase.v if isinstance(phase, rule.Gibbs) else presenter.previous.state)[member]
        if isinstance(phase, rule.Reconstruction):
            sender = self.column("h", time - 1, source)
            if presenter.resumes_chain:
                sender = vector(partial(indexed, "c"), sender.values)
            layer, letter, sums = VISIBLE, "q", backward(self.notation, w, sender)
        else:
            layer, letter, sums = HIDDEN, "p", onward(self.notation, w, self.column("v", time, source))
        chances = Applied("σ", Sigmoid(), sums + self.biases[layer].of(machine.parameters))
        note = tr("σ is the sigmoid, applied to each entry. It gives each unit's chance of being on.")
        return [MatrixEquation(self.column(letter, time, phase.probability[member]), chances, note=note)]

    def update(self, phase: rule.Update) -> Iterator[MatrixEquation]:
        presenter, machine, m = self.presenter, self.machine, len(self.presenter.batch())
        v, p = (
            self.column("v", 0, presenter.presented.state),
            self.column("p", 0, presenter.earlier(rule.Hidden).probability),
        )
        v_k = self.column("v", machine.k, presenter.earlier(rule.Reconstruction).state)
        p_k = self.column("p", machine.k, presenter.earlier(rule.HiddenAgain).probability)
        eta: Expr = Var(Symbol("η"), machine.eta)
        rate = number(eta / Var(Symbol("m"), m) if machine.averaged and m > 1 else eta)
        rules: list[tuple[Parameter, Term, str]] = [
            (self.weights, outer(self.notation, p, v) - outer(self.notation, p_k, v_k), tr("Weights")),
            (self.biases[VISIBLE], summed(v - v_k, m), tr("Bias terms")),
            (self.biases[HIDDEN], summed(p - p_k, m), tr("Bias terms")),
        ]
        for parameter, difference, group in rules:
            change = parameter.of(rule.named(phase.change)).prefixed("Δ")
            old = parameter.block(presenter.before[presenter.key(Part(parameter.key))])
            if parameter.key in machine.frozen:
                note = tr("Δ is 0 for each frozen entry.")
            else:
                note = ""
                yield MatrixEquation(change, rate * difference, group=group)
            yield MatrixEquation(parameter.of(machine.parameters), old + change, "←", note=note, group=group)


def contrastive_matrices(presenter: ContrastivePresenter[Any]) -> list[MatrixEquation]:
    matrices = _Matrices(presenter)
    match phase := presenter.phase:
        case rule.Data():
            return [MatrixEquation(matrices.column("v", 0, phase.state[presenter.member]))]
        case rule.HalfStep():
            return matrices.half_step(phase)
        case rule.Update():
            return list(matrices.update(phase))
    return []
