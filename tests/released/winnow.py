"""Littlestone's Winnow: a threshold unit that corrects a mistake by multiplying its weights, not by adding to them."""

from dataclasses import dataclass

import numpy as np

import nnviz.authoring as nn


@dataclass
class Update(nn.Phase):
    error: np.ndarray


class Winnow(nn.ThresholdUnits):
    memory = ("batches.order",)  # all that a step changes besides the parameters, so that it can be rewound

    def __init__(self, data, settings, rng):
        super().__init__(data, settings, rng)
        self.batches = nn.Batches(len(data.train), 1, data.shuffle)
        self.targets = self.wanted(data.train)
        self.weights = self.parameters["weights_1"]
        self.weights[...] = 1
        self.parameters["bias_1"][...] = -len(data.features)  # the threshold is the number of inputs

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
    def title(self, phase):
        return "Update" if isinstance(phase, Update) else super().title(phase)

    def explain(self):
        if isinstance(self.phase, nn.Sample):
            return self.explain_sample()
        if isinstance(self.phase, nn.Forward):
            return self.explain_firing(1)
        j, i = self.unit(1)  # the weight that was clicked, if any
        i = int(self.signals[0].argmax()) if i is None else i
        factor = nn.Var(nn.Symbol("λ"), self.model.settings["factor"])
        error = nn.Var(nn.Symbol("e", j + 1), self.phase.error[j], "error")
        old = nn.Var(self.names.weight(1, i, j), self.before["weights_1"][i, j], "weight")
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
        return nn.Explanation(formulas, sentences[self.phase.error[j]])

    def concern(self, phase, pick):
        if isinstance(phase, Update):
            return nn.Concern.COMPUTES if pick.part in ("weights_1", "target") else nn.Concern.NONE
        return super().concern(phase, pick)

    def subjects(self):
        if isinstance(self.phase, Update):
            inputs, units = map(nn.listed, self.model.weights.shape)
            return [(nn.Pick("weights_1", (i, j)),) for j in units for i in inputs]
        return super().subjects()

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
