"""Competitive learning as a stand-alone program."""

from nnviz.core.arrays import Array
from nnviz.core.dataset import Rows
from nnviz.core.picks import UNIT
from nnviz.core.program import Call, Constant, Function, Line, Step
from nnviz.core.text import tr
from nnviz.models.competitive.rule import Adapt, Compete, Competitive, Conscience, Match, Measure, Normalise
from nnviz.parts.one_layer.network import Sample
from nnviz.parts.one_layer.program import DISTANCES, OneLayerProgram, distance_line, winner_line, winner_moves


class CompetitiveProgram(OneLayerProgram[Competitive]):
    claims = {
        "competition": ("inhibition", "direct"),  # which find the same winner
        "similarity": ("distance", "inner-product"),
        **dict.fromkeys(("units", "learning_rate", "start", "halved_after", "normalise", "normalise_inputs")),
        **dict.fromkeys(("conscience", "conscience_strength", "conscience_rate")),
    }
    metric = "quantisation_error"

    @property
    def state(self) -> list[str]:
        return ["w", "p"] if self.settings["conscience"] else ["w"]

    def table(self, rows: Rows) -> dict[str, Array]:
        return {"X": self.model.seen(rows.inputs)}

    def constants(self) -> list[Constant]:
        conscience = [
            Constant("C", self.settings["conscience_strength"], tr("the strength of the conscience")),
            Constant("B", self.settings["conscience_rate"], tr("how quickly the shares of the wins follow")),
        ]
        return super().constants() + (conscience if self.settings["conscience"] else [])

    def functions(self) -> list[Function]:
        model, state = self.model, ", ".join(self.state)
        body = ["length = np.linalg.norm(w, axis=-1, keepdims=True)", "return w / np.where(length > 0, length, 1)"]
        unit_length = Function("unit_length", ["w"], tr("Return each row divided by its length."), body)
        measured = [DISTANCES, "c = d.argmin(axis=1)"]
        if model.by_product:
            measured = ["w = unit_length(w)"] * model.normalised + [DISTANCES, "c = (X @ w.T).argmax(axis=1)"]
        metrics = "quantisation_error=d[np.arange(len(X)), c].mean(), dead_units=len(w) - len(set(c))"
        shares = ["p = np.full(len(w), 1 / len(w))"] if "p" in self.state else []
        return [
            *([unit_length] if model.normalised else []),
            self._step(),
            self.scoring(*measured, f"return dict({metrics})"),
            self.one_by_one(f"{state} = step(X[k], {state}, eta)", before=shares),
        ]

    def _step(self) -> Function:
        model, conscience = self.model, "p" in self.state
        body: list[str | Line] = ["w = unit_length(w)"] if model.normalised else []
        if model.by_product:
            body.append(Line("net", "w @ x", tr("The inner product of x with each unit's row of w.")))
            winner = Line("c", "net.argmax()", tr("The winner: the number of the unit with the largest, from 0."))
            if conscience:
                winner = Line(
                    "c", "(net - C * p).argmax()", tr("The winner, once C times its share p is taken off each.")
                )
        else:
            body.append(distance_line())
            winner = winner_line()
            if conscience:
                winner = Line(
                    "c", "(d2 + C * p).argmin()", tr("The winner, once C times its share p is added to each.")
                )
        if model.inhibits:
            body.append(
                "# " + tr("Lateral inhibition leaves this same unit active, so its rounds are not written out.")
            )
        change = Line("delta_w", "eta * (x - w[c])", tr("The winner moves a share eta of the way to x."))
        body += [winner, "", change, winner_moves()]
        if model.normalised:
            body.append(Line("w[c]", "unit_length(w[c])", tr("Its length is then brought back to 1.")))
        if conscience:
            hint = tr("Every share p shrinks by the factor 1 − B, and the winner's then gains B.")
            body += [Line("p", "(1 - B) * p", hint), Line("p[c]", "p[c] + B")]
        about = tr("Learn from one sample x, and return the new weights.")
        return Function("step", ["x", *self.state, "eta"], about, [*body, f"return {', '.join(self.state)}"])

    def memory(self) -> Array:
        return self.model.shares.copy()

    def call(self, step: Step) -> Call:
        compete, adapt = step.one(Compete), step.one(Adapt)
        quantities = [step.observed("net", each.net, each, UNIT) for each in step.all(Match)]
        quantities += [step.observed("d2", each.d2, each, UNIT) for each in step.all(Measure)]
        quantities.append(step.observed("c", compete.c, compete))
        quantities.append(self.of_weights(step, "delta_w", adapt.change, adapt, compete.c))
        moved = step.all(Normalise)[-1] if self.model.normalised else adapt
        returns = [self.of_weights(step, "w", self.model.weights, moved)]
        returns += [step.observed("p", each.p, each, UNIT) for each in step.all(Conscience)]
        shares = {"p": step.memory} if "p" in self.state else {}
        return Call("step", {"x": step.one(Sample).x, **step.before, **shares, "eta": adapt.eta}, quantities, returns)
