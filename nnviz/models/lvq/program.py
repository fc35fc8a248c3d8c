"""LVQ1 as a stand-alone program."""

from nnviz.core.arrays import Array
from nnviz.core.dataset import Rows
from nnviz.core.picks import UNIT
from nnviz.core.program import Call, Function, Line, Step
from nnviz.core.text import tr
from nnviz.models.lvq.rule import LVQ, Compare, Compete, Move
from nnviz.parts.one_layer.network import Sample
from nnviz.parts.one_layer.program import DISTANCES, OneLayerProgram, distance_line, winner_line, winner_moves


class LVQProgram(OneLayerProgram[LVQ]):
    claims = dict.fromkeys(("per_class", "learning_rate", "start", "start_rows", "halved_after"))
    metric = "error_rate"

    def table(self, rows: Rows) -> dict[str, Array]:
        return {"X": rows.inputs, "Y": rows.labels}

    def arrays(self) -> dict[str, Array]:
        return super().arrays() | {"LABELS": self.model.labels}

    def functions(self) -> list[Function]:
        body: list[str | Line] = [
            distance_line(),
            winner_line(),
            Line("y_hat", "LABELS[c]", tr("The winner's class. LABELS holds the class of each unit.")),
            "",
            Line(
                "delta_w",
                "eta * (x - w[c]) if y_hat == y else -eta * (x - w[c])",
                tr("The winner moves a share eta of the way to x if its class is y, and as far away if it is not."),
            ),
            winner_moves(),
            "return w",
        ]
        about = tr("Learn from one sample x with target y, and return the new weights.")
        score = self.scoring(
            DISTANCES,
            "right = LABELS[d.argmin(axis=1)] == Y",
            "return dict(error_rate=1 - right.mean(), accuracy=right.mean(), quantisation_error=d.min(axis=1).mean())",
        )
        train = self.one_by_one(self.stepping("X[k]", "Y[k]", "w", "eta"))
        return [Function("step", ["x", "y", "w", "eta"], about, body), score, train]

    def call(self, step: Step) -> Call:
        compete, compare, move = step.one(Compete), step.one(Compare), step.one(Move)
        quantities = [
            step.observed("d2", compete.d2, compete, UNIT),
            step.observed("c", compete.c, compete),
            step.observed("y_hat", compare.y_hat, compare),
            self.of_weights(step, "delta_w", move.change, move, compete.c),
        ]
        arguments = {"x": step.one(Sample).x, "y": compare.y, **step.before, "eta": move.eta}
        return Call("step", arguments, quantities, [self.of_weights(step, "w", self.model.weights, move)])
