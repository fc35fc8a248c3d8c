"""Littlestone's Winnow: a threshold unit that corrects a mistake by multiplying its weights, not by adding to them."""

from dataclasses import dataclass

import numpy as np

import nnviz.authoring as nn

WEIGHTS = nn.WEIGHTS.of(1)  # the weights into layer 1: a part that can be clicked, and the parameter's name


@dataclass
class Update(nn.Phase):
    error: np.ndarray


class Winnow(nn.ThresholdUnits):
    # All that a step changes besides the parameters: its name in a saved run, and the attribute that holds it.
    memory = {"row_order": "batches.order"}

    def __init__(self, data, settings, rng):
        super().__init__(data, settings, rng)
        self.batches = nn.Batches(len(data.train), 1, data.shuffle)
        self.targets = self.wanted(data.train)
        self.weights = self.parameters[WEIGHTS]
        self.weights[...] = 1
        self.parameters[nn.BIAS.of(1)][...] = -len(data.features)  # the threshold is the number of inputs

    def step(self, number):
        row = self.batches.rows(number, self.rng).item()
        x, y = self.data.train.inputs[row], self.targets[row]
        yield nn.Sample(row)

        net = self.net(nn.extended(x), self.layers[0])
        output = self.fire(net)
        yield nn.Forward(1, net, output)

        error = y - output
        self.weights *= self.settings["factor"] ** np.outer(x, error)
        yield Update(error)


class WinnowPresenter(nn.UnitsPresenter):
    def describe(self, phase):
        if isinstance(phase, Update):
            weights = nn.each(WEIGHTS, *self.model.weights.shape)
            return nn.PhaseInfo("Update", self.explain_update, computes=[WEIGHTS, nn.TARGET], subjects=weights)
        return super().describe(phase)

    def explain_update(self, phase):
        j, i = self.unit(1)  # the weight that was clicked, if any
        i = int(self.signals[0].argmax()) if i is None else i
        factor = nn.Var(nn.Symbol("λ"), self.model.settings["factor"])
        error = nn.Var(nn.Symbol("e", j + 1), phase.error[j], "error")
        old = nn.Var(self.names.weight(1, i, j), self.before[WEIGHTS][i, j], "weight")
        new = nn.Var(self.names.weight(1, i, j), self.model.weights[i, j], "weight")
        formulas = (
            nn.Formula(error, self.target(j) - self.output(1, j)),
            nn.Formula(new, old * factor ** (error * self.output(0, i)), "←"),
        )
        sentences = {
            1: "The unit should have fired, so the weights of its active inputs grow.",
            0: "The unit was right, so its weights stay as they are.",
            -1: "The unit should have stayed silent, so the weights of its active inputs shrink.",
        }
        return nn.Explanation(formulas, sentences[phase.error[j]])

    def panels(self):
        return nn.supervised_panels(self, self.model.weights.size) | super().panels()


FACTOR = nn.Number("factor", "Factor λ", 2.0, "What a mistake multiplies by.", low=1, high=10, live=True, basic=True)
KIND = nn.Kind(
    title="Winnow",
    summary="A threshold unit that learns by multiplying its weights.",
    model=Winnow,
    presenter=WinnowPresenter,
    settings=[FACTOR, nn.EPOCHS],
    datasets=["or", "and", "breast-cancer"],
    charts=[nn.ACCURACY],
    needs=nn.Needs(tasks=("classification",), scale="unit", bounded=True),
)
