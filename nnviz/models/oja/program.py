"""Oja's and Sanger's rules as a stand-alone program."""

from nnviz.core.arrays import Array
from nnviz.core.picks import INPUT, UNIT
from nnviz.core.program import Call, Function, Line, Step
from nnviz.core.text import tr
from nnviz.models.oja.rule import Adapt, Oja, Rebuild, Respond, Sample
from nnviz.parts.one_layer.program import OneLayerProgram


class OjaProgram(OneLayerProgram[Oja]):
    claims = {"rule": ("sanger", "oja"), **dict.fromkeys(("components", "learning_rate", "centre", "halved_after"))}

    def arrays(self) -> dict[str, Array]:
        return super().arrays() | {"MEAN": self.model.mean}

    def functions(self) -> list[Function]:
        rebuilt = Line("r", "y[:, None] * w", tr("What each unit rebuilds of z: its output times its row of w."))
        if self.model.sanger:
            hint = tr("Row j is what the units up to j rebuild of z: the sum of their outputs times their rows of w.")
            rebuilt = Line("r", "np.cumsum(y[:, None] * w, axis=0)", hint)
        body: list[str | Line] = [
            Line("z", "x - MEAN", tr("The sample less MEAN.")),
            Line("y", "w @ z", tr("Each unit's output: z, weighted by its row of w.")),
            rebuilt,
            "",
            Line(
                "delta_w",
                "eta * y[:, None] * (z - r)",
                tr("For each unit: the rate times its output times the part of z that is not yet rebuilt."),
            ),
            self.weight_update(),
            "return w",
        ]
        first = [] if self.model.sanger else ["w = w[:1]  # " + tr("the units all learn the same")]
        return [
            Function("step", ["x", "w", "eta"], tr("Learn from one sample x, and return the new weights."), body),
            self.scoring(*first, "Z = X - MEAN", "return dict(loss=((Z - Z @ w.T @ w) ** 2).sum(axis=1).mean())"),
            self.one_by_one(self.stepping("X[k]", "w", "eta")),
        ]

    def call(self, step: Step) -> Call:
        sample, respond, rebuild, adapt = step.one(Sample), step.one(Respond), step.one(Rebuild), step.one(Adapt)
        quantities = [
            step.observed("z", sample.z, sample, INPUT),
            step.observed("y", respond.y, respond, UNIT),
            self.of_weights(step, "r", rebuild.r, rebuild),
            self.of_weights(step, "delta_w", adapt.change, adapt),
        ]
        returns = [self.of_weights(step, "w", self.model.weights, adapt)]
        return Call("step", {"x": sample.x, **step.before, "eta": adapt.eta}, quantities, returns)
