"""Hebb's rule as a stand-alone program."""

from nnviz.core.arrays import Array
from nnviz.core.dataset import Rows
from nnviz.core.program import Call, Constant, Function, Line, Step
from nnviz.core.text import tr
from nnviz.maths.source import ActivationSource, right_source
from nnviz.models.hebb.rule import SMOOTH, Adapt, Hebb, Respond
from nnviz.parts.one_layer.network import Sample
from nnviz.parts.one_layer.program import OneLayerProgram
from nnviz.parts.threshold.program import rounding, sign_source


class HebbProgram(OneLayerProgram[Hebb]):
    claims = {
        "response": ("linear", "threshold", "sign", *SMOOTH, "target"),
        "at_zero": ("fires", "silent", "undecided"),
        **dict.fromkeys(("learning_rate", "decay", "threshold", "innate", "slope", "bias", "start")),
    }
    metric = "response"

    def obstacle(self) -> str | None:
        return tr("inputs that are held by hand") if self.model.held else None

    def weights(self) -> dict[str, Array]:
        """Return w: a row for each unit under targets, and otherwise the one unit's vector."""
        model = self.model
        w = model.weights if model.taught else model.weights[0]
        return {"w": w.copy()} | ({"b": model.bias.copy()} if model.biased else {})

    def table(self, rows: Rows) -> dict[str, Array]:
        return {"X": rows.inputs} | ({"Y": self.model.wanted(rows)} if self.model.taught else {})

    def constants(self) -> list[Constant]:
        found = [Constant("GAMMA", self.settings["decay"], tr("the share of a weight that decays in each step"))]
        if self.model.response == "threshold":
            found.append(Constant("THETA", self.settings["threshold"], tr("the unit fires from this net input on")))
        if innate := self.settings["innate"]:
            found.append(Constant("INNATE", innate - 1, tr("the weight that does not learn, from 0")))
        return super().constants() + found

    def _respond(self) -> tuple[list[Function], str]:
        """Return the function that gives the output, if it needs one, and the output's source."""
        model = self.model
        if model.response in SMOOTH:
            f = ActivationSource(model.response, model.activation)
            return f.definition(), f.of("net")
        if model.response in ("linear", "target"):
            return [], "net"
        body = ["return 1.0 * (net >= THETA)"]
        if model.response == "sign":
            body = [rounding("net"), f"return {sign_source('net', self.settings['at_zero'])}"]
        elif model.biased and not self.settings["threshold"]:
            body.insert(0, rounding("net"))
        return [Function("fire", ["net"], tr("The activation function."), body)], "fire(net)"

    def functions(self) -> list[Function]:
        model, (helpers, output) = self.model, self._respond()
        bias = (" + b" if model.taught else " + b[0]") if model.biased else ""
        body: list[str | Line] = []
        if not model.taught:
            body.append(
                Line("net", f"w @ x{bias}", tr("The net input: x weighted by w, plus the bias b if there is one."))
            )
            hint = tr("The output: the net input, through the activation function above if there is one.")
            body += [Line("y", output, hint), ""]
        hint = tr("Hebb's rule: the rate times the output times the input, less the weight's decay.")
        body.append(Line("delta_w", f"eta * {'np.outer(y, x)' if model.taught else 'y * x'} - GAMMA * w", hint))
        if self.settings["innate"]:
            body.append("delta_w[:, INNATE] = 0" if model.taught else "delta_w[INNATE] = 0")
        if model.biased:
            body.append(Line("delta_b", "eta * y - GAMMA * b", tr("The bias is the weight of a constant input of 1.")))
        body.append(self.weight_update())
        body += [Line("b", "b + delta_b")] * model.biased + [f"return {self.names}"]
        about, given, taken = tr("Learn from one sample x, and return the new weights."), ["x"], ["X[k]"]
        metrics = "response=(y**2).mean()"
        if model.taught:
            about = tr("Learn from one sample x with target y, and return the new weights.")
            given, taken = ["x", "y"], ["X[k]", "Y[k]"]
            if model.data.classes:
                metrics += f", accuracy=({right_source(model.data, 'np.round(y, 11)', 0, len(model.weights))}).mean()"
        return [
            *helpers,
            Function("step", [*given, *self.weights(), "eta"], about, body),
            self.scoring(f"net = X @ w{'.T' * model.taught}{bias}", f"y = {output}", f"return dict({metrics})"),
            self.one_by_one(self.stepping(*taken, *self.weights(), "eta")),
        ]

    def call(self, step: Step) -> Call:
        respond, adapt, now = step.one(Respond), step.one(Adapt), self.weights()
        target = {"y": respond.y[:, 0]} if self.model.taught else {}
        quantities = (
            [] if target else [step.observed("net", respond.net, respond), step.observed("y", respond.y, respond)]
        )
        quantities.append(self.of_weights(step, "delta_w", adapt.change, adapt))
        returns = [self.of_weights(step, "w", now["w"], adapt)]
        if self.model.biased:
            quantities.append(step.observed("delta_b", adapt.bias_change, adapt))
            returns.append(step.observed("b", now["b"], adapt))
        arguments = {"x": step.one(Sample).x, **target, **step.before, "eta": self.settings["learning_rate"]}
        return Call("step", arguments, quantities, returns)
