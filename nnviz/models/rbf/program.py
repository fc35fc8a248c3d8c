"""The RBF network as a stand-alone program."""

from nnviz.core.arrays import Array
from nnviz.core.picks import BIAS, DELTA, HIDDEN, OUTPUT, WEIGHTS, Pick
from nnviz.core.program import SINGLE_TOLERANCE, Call, Constant, Function, Line, Observed, Picking, Step
from nnviz.core.text import tr
from nnviz.maths.activations import Linear
from nnviz.maths.source import ActivationSource
from nnviz.models.rbf.rule import CENTRES, LOG_BETA, MOST_ROUNDS, RBF, Cluster, Gradient, Hidden, Place, Solve, Widths
from nnviz.parts.descent.program import (
    DESCENT_CLAIMS,
    STEADY_OPTIMISERS,
    Descent,
    DescentProgram,
    Weight,
    dense_descents,
    output_term,
)
from nnviz.parts.readout.model import Output

_C, _LOG_BETA = Weight("c", CENTRES), Weight("log_beta", LOG_BETA)
_W, _THETA = Weight("w", WEIGHTS), Weight("theta", BIAS, -1)
_LINEAR = ActivationSource("linear", Linear())


class RBFProgram(DescentProgram[RBF]):
    claims = {
        **DESCENT_CLAIMS,
        "optimiser": STEADY_OPTIMISERS,
        "centres": ("k-means", "sample", "hand"),
        "training": ("gradient", "least-squares"),
        **dict.fromkeys(("units", "spread", "beta", "learn_widths")),
    }

    @property
    def layout(self) -> list[Weight]:
        return [_C, _LOG_BETA, _W, _THETA]

    @property
    def learning(self) -> list[Weight]:
        return [_W, _THETA, _LOG_BETA] if self.settings["learn_widths"] else [_W, _THETA]

    @property
    def tolerance(self) -> float:
        """Least squares on overlapping bumps magnifies rounding."""
        return SINGLE_TOLERANCE if self.model.exact else super().tolerance

    @property
    def _fits_widths(self) -> bool:
        return bool(self.settings["beta"] == "auto")

    def arrays(self) -> dict[str, Array]:
        found = {"DRAWN": self.model.drawn} if self.settings["centres"] == "sample" else {}
        return super().arrays() | found | ({"RIDGE": self.model.ridge} if self.model.exact else {})

    def constants(self) -> list[Constant]:
        found = super().constants()
        if self.model.exact:
            found = [constant for constant in found if constant.name in ("EPOCHS", "TARGET_ERROR")]
        if self._fits_widths:
            found.append(Constant("SPREAD", self.settings["spread"], tr("Spread s")))
            found.append(Constant("VARIANCE", self.model.variance, tr("the total variance of the inputs")))
        return found

    def functions(self) -> list[Function]:
        about = tr("Return the squared distance from each row of x to each centre.")
        body = ["return np.array([((x - centre) ** 2).sum(axis=1) for centre in c]).T"]
        found = [Function("squared_distances", ["x", "c"], about, body)]
        if self._fits_widths:
            about = tr("Return the mean of a centre's two least squared distances to centres elsewhere.")
            body = ["near = np.sort(d2[d2 > 1e-20 * VARIANCE])[:2]", "return near.mean() if len(near) else VARIANCE"]
            found.append(Function("gap", ["d2"], about, body))
        if not self.model.placed:
            found.append(self._first_stage())
        found += [self._solving()] if self.model.exact else [*self.optimising(), self._descending()]
        rho = "rho = np.exp(-np.exp(log_beta) * squared_distances(X, c))"
        return [*found, self.scoring(rho, *self.metrics("rho @ w - theta", _LINEAR, True)), self._train()]

    def _first_stage(self) -> Function:
        body: list[str | Line] = []
        if self.settings["centres"] == "k-means":
            body += [
                Line(
                    "nearest", "squared_distances(x, c).argmin(axis=1)", tr("The number of each row's nearest centre.")
                ),
                "for i in set(nearest):",
                Line("    c[i]", "x[nearest == i].mean(axis=0)", tr("A centre moves to the mean of its rows.")),
            ]
        elif self.settings["centres"] == "sample":
            body.append(Line("c", "x[DRAWN]", tr("The centres are the rows whose numbers are in DRAWN.")))
        if self._fits_widths:
            body += [
                "r2 = np.array([gap(d2) for d2 in squared_distances(c, c)])",
                Line(
                    "log_beta",
                    "np.log(1 / (2 * SPREAD**2 * r2))",
                    tr("ln β, where β = 1 / 2σ² and σ is SPREAD times r."),
                ),
            ]
        about = tr("Place the centres c, a row for each unit, from the inputs alone. Return them and ln β.")
        return Function("first_stage", ["x", "c", "log_beta"], about, [*body, "return c, log_beta"])

    def _hidden(self) -> list[str | Line]:
        return [
            "beta = np.exp(log_beta)",
            "d2 = squared_distances(x, c)",
            Line(
                "rho",
                "np.exp(-beta * d2)",
                tr("Each unit's Gaussian: it falls with d2, more sharply for a larger beta."),
            ),
        ]

    def _solving(self) -> Function:
        body = [
            *self._hidden(),
            "",
            Line(
                "signals",
                "np.column_stack([rho, -np.ones(len(x))])",
                tr("rho, with a last column of −1 for the threshold."),
            ),
            "# " + tr("Any penalty on the weights adds rows whose targets are 0."),
            "design = np.vstack([signals, np.diag(np.sqrt(RIDGE))])",
            "wanted = np.vstack([y, np.zeros((len(RIDGE), y.shape[1]))])",
            Line(
                "solved",
                "np.linalg.lstsq(design, wanted, rcond=1e-10)[0]",
                tr("The least-squares solution of design @ solved = wanted. Use np.linalg.lstsq with rcond=1e-10."),
            ),
            "w, theta = solved[:-1], solved[-1]",
            f"return {self.names}",
        ]
        return Function(
            "step", ["x", "y", *self.weights()], tr("Learn from all the rows, and return the new weights."), body
        )

    def _descending(self) -> Function:
        body = [
            "m = len(x)",
            *self._hidden(),
            Line("y_hat", "rho @ w - theta", tr("The outputs: rho weighted by w, less the thresholds.")),
            "",
            output_term(_LINEAR, True),
        ]
        descents = dense_descents(_W, _THETA, "rho", "g", True)
        if self.settings["learn_widths"]:
            body.append(Line("e", "g @ w.T", tr("What reaches each hidden unit: g sent back through w.")))
            hint = tr("For ln β, which keeps β positive: e times the derivative of rho by ln β.")
            descents.append(Descent(_LOG_BETA, "(-beta * e * rho * d2).sum(axis=0)", hint))
        about = tr("Learn from all the rows, and return the new weights.")
        return Function("step", self.arguments("x", "y"), about, body + self.update(descents, "m"))

    def _train(self) -> Function:
        exact, before = self.model.exact, list[str]()
        epoch = [self.stepping("X", "Y", *self.weights()) if exact else self.stepping(*self.arguments("X", "Y"))]
        epoch += ["solved = True"] * exact
        if not self.model.placed:
            first = ["c, log_beta = first_stage(X, c, log_beta)", "placed = True"]
            if self.settings["centres"] == "k-means":
                first = ["old = c.copy()", first[0], f"placed = (c == old).all() or epoch + 1 == {MOST_ROUNDS}"]
            before = ["placed = False"]
            epoch = ["if not placed:", *(f"    {line}" for line in first), "else:", *(f"    {line}" for line in epoch)]
        if exact:
            return self.training(epoch, [*before, "solved = False"], ["if solved:", "    break"])
        return self.descending(epoch, before)

    def picking(self, weight: Weight) -> Picking:
        return (lambda at: Pick(CENTRES, at[::-1])) if weight is _C else weight.part

    def call(self, step: Step) -> Call:
        x, y, now = self.model.x.T.copy(), self.model.y.T.copy(), self.weights()
        if not step.all(Hidden):
            last = step.phases[-1]
            found = [step.observed("nearest", each.winners, each, batch=True) for each in step.all(Cluster)]
            found += [step.observed("r2", each.gaps, each, LOG_BETA) for each in step.all(Widths)]
            returns = [
                step.observed("c", now["c"], next(iter(step.all(Place)), last), self.picking(_C)),
                step.observed("log_beta", now["log_beta"], last, LOG_BETA),
            ]
            return Call(
                "first_stage", {"x": x, "c": step.before["c"], "log_beta": step.before["log_beta"]}, found, returns
            )
        hidden = step.one(Hidden)
        found = [
            step.observed("d2", hidden.distances.T, hidden, HIDDEN, True),
            step.observed("rho", hidden.outputs.T, hidden, HIDDEN, True),
        ]
        if self.model.exact:
            solved = [
                step.observed(each.name, now[each.name], step.one(Solve), self.picking(each)) for each in self.layout
            ]
            return Call("step", {"x": x, "y": y, **step.before}, found, solved)
        return Call("step", self.given(step, x=x, y=y), found + self._terms(step), self.updated(step))

    def _terms(self, step: Step) -> list[Observed]:
        output, gradient = step.one(Output), step.one(Gradient)
        found = [
            step.observed("y_hat", output.outputs.T, output, OUTPUT, True),
            step.observed("g", gradient.delta.T, gradient, DELTA, True),
        ]
        if self.settings["learn_widths"]:
            found.append(step.observed("e", gradient.returned.T, gradient, HIDDEN, True))
        return found + self.changes(step)
