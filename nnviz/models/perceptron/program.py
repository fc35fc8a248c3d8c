"""The perceptron as a stand-alone program."""

from nnviz.core.arrays import Array
from nnviz.core.dataset import Rows
from nnviz.core.picks import BIAS, TARGET, UNIT, WEIGHTS
from nnviz.core.program import Call, Constant, Function, Line, Program, Step
from nnviz.core.text import tr
from nnviz.models.perceptron.rule import Compare, Perceptron, Update
from nnviz.parts.threshold.network import Forward, Sample
from nnviz.parts.threshold.program import rounding, sign_source


def _named(weights: Array) -> dict[str, Array]:
    return {"w": weights[:-1].copy(), "theta": 0.0 - weights[-1]}


class PerceptronProgram(Program[Perceptron]):
    claims = {
        "outputs": ("zero-one", "plus-minus"),
        "error": ("sign", "difference"),
        "at_zero": ("fires", "silent", "undecided"),
        **dict.fromkeys(("learning_rate", "start", "dead_zone", "independent", "pocket")),
    }
    metric = "error_rate"

    def weights(self) -> dict[str, Array]:
        return _named(self.model.weights)

    def result(self) -> dict[str, Array]:
        return _named(self.model.best())

    def table(self, rows: Rows) -> dict[str, Array]:
        return {"X": rows.inputs, "Y": self.model.wanted(rows)}

    def constants(self) -> list[Constant]:
        zone = Constant("DEAD_ZONE", self.model.dead_zone, tr("a unit is undecided this close to its threshold"))
        return [self.learning_rate(), *([zone] if zone.value else []), *super().constants()]

    def functions(self) -> list[Function]:
        model = self.model
        right = "(y_hat == Y).all(axis=1)"
        if model.at_zero == "undecided" and not (model.several or model.dead_zone):
            right = "(y_hat >= 0) == (Y > 0)"
        score = self.scoring(
            "y_hat = fire(X @ w - theta)",
            f"right = {right}",
            "return dict(error_rate=1 - right.mean(), accuracy=right.mean())",
        )
        return [self._fire(), self._step(), score, self._train()]

    def _train(self) -> Function:
        before, loop = self.dealing(self.model.batches.shuffle)
        step = "    " + self.stepping("X[k]", "Y[k]", "w", "theta", "ETA")
        stop = ["if (fire(X @ w - theta) == Y).all():  # " + tr("every row is right"), "    break"]
        if self.model.pocket is None:
            return self.training([*loop, step], before, stop)
        wrong, keep = "(fire(X @ w - theta) != Y).any(axis=1).sum()", "pocket_w, pocket_theta = w.copy(), theta.copy()"
        before += [f"{keep}  # " + tr("the weights with the fewest wrong rows so far"), f"fewest = {wrong}"]
        loop += [
            "    mistake = (fire(X[k] @ w - theta) != Y[k]).any()",
            step,
            f"    if mistake and (wrong := {wrong}) < fewest:",
            f"        {keep}",
            "        fewest = wrong",
        ]
        return self.training(loop, before, stop, prefix="pocket_")

    def _fire(self) -> Function:
        model = self.model
        if model.competing:
            outputs = f"np.where(np.arange(net.shape[-1]) == net.argmax(axis=-1, keepdims=True), 1.0, {model.silent})"
            about = tr("Return the outputs: only the unit with the largest net input fires.")
            return Function("fire", ["net"], about, [rounding("net"), f"return {outputs}"])
        outputs = sign_source("net", model.at_zero, model.silent)
        if model.dead_zone:
            outputs = "np.where(abs(net) > DEAD_ZONE, np.sign(net), 0.0)"
        about = tr("Return the outputs, given the net inputs less the thresholds.")
        return Function("fire", ["net"], about, [rounding("net"), f"return {outputs}"])

    def _step(self) -> Function:
        error = Line("e", "y - y_hat", tr("The error: the target less the output."))
        if self.model.signed and not self.model.difference:
            error = Line("e", "np.sign(y - y_hat)", tr("The error: the sign of the target less the output."))
        body: list[str | Line] = [
            Line(
                "beta", "x @ w", tr("Each unit's net input: {inputs}, weighted by {weights}.", inputs="x", weights="w")
            ),
            Line("y_hat", "fire(beta - theta)", tr("Its output: `fire` of its net input less its threshold.")),
            error,
            "",
            Line("delta_w", "eta * np.outer(x, e)", tr("For the weight [from, to]: the rate times x times the error.")),
            Line("delta_theta", "-eta * e", tr("A threshold is the weight of a constant input of −1.")),
            self.weight_update(),
            Line("theta", "theta + delta_theta"),
            "return w, theta",
        ]
        about = tr("Learn from one sample x with target y, and return the new weights.")
        return Function("step", ["x", "y", "w", "theta", "eta"], about, body)

    def call(self, step: Step) -> Call:
        model, row, now = self.model, step.one(Sample).row, self.weights()
        forward, compare, update = step.one(Forward), step.one(Compare), step.one(Update)
        change = 0 * model.weights if update.change is None else update.change
        arguments = {"x": model.data.train.inputs[row].copy(), "y": model.targets[row].copy(), **step.before}
        quantities = [
            step.observed("beta", forward.net + step.before["theta"], forward, UNIT.of(1)),
            step.observed("y_hat", forward.outputs, forward, UNIT.of(1)),
            step.observed("e", compare.error, compare, TARGET),
            step.observed("delta_w", change[:-1], update, WEIGHTS.of(1)),
            step.observed("delta_theta", 0.0 - change[-1], update, BIAS.of(1)),
        ]
        returns = [
            step.observed("w", now["w"], update, WEIGHTS.of(1)),
            step.observed("theta", now["theta"], update, BIAS.of(1)),
        ]
        return Call("step", arguments | {"eta": self.settings["learning_rate"]}, quantities, returns)
