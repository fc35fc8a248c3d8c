"""The self-organising map as a stand-alone program."""

from nnviz.core.picks import UNIT
from nnviz.core.program import Call, Constant, Function, Line, Step
from nnviz.core.text import tr
from nnviz.models.som.lattice import FAINTEST
from nnviz.models.som.rule import NOTCHES, SOM, Adapt, Average, Compete, Cooperate
from nnviz.parts.one_layer.network import Sample
from nnviz.parts.one_layer.program import DISTANCES, OneLayerProgram, distance_line, winner_line

_RATES = {"smooth": "ETA * FINAL_SHARE**p", "halving": "ETA * 0.5**epoch", "constant": "ETA"}


class SOMProgram(OneLayerProgram[SOM]):
    claims = {
        "lattice": ("rectangular", "hexagonal"),
        "training": ("online", "batch"),
        "neighbourhood": ("gaussian", "bubble", "winner"),
        "rate_decay": tuple(_RATES),
        **dict.fromkeys(("rows", "columns", "learning_rate", "start", "radius", "final_radius")),
        **dict.fromkeys(("schedule", "final_share")),
    }
    metric = "quantisation_error"

    def constants(self) -> list[Constant]:
        settings, (rate, *stops) = self.settings, super().constants()
        found = [Constant("COLUMNS", settings["columns"], tr("units in each row of the grid"))]
        if not self.model.in_batch:
            share = Constant(
                "FINAL_SHARE", settings["final_share"], tr("the share of the rate that is left at the end")
            )
            found += [rate, share] if settings["rate_decay"] == "smooth" else [rate]
        if settings["neighbourhood"] != "winner":
            found.append(Constant("RADIUS", settings["radius"], tr("the neighbourhood's radius σ at the start")))
            found.append(Constant("FINAL_RADIUS", settings["final_radius"], tr("and at the end")))
        return [*found, Constant("SCHEDULE", settings["schedule"], tr("epochs until the end of the schedule")), *stops]

    def functions(self) -> list[Function]:
        step = self._batch_step() if self.model.in_batch else self._online_step()
        score = self.scoring(DISTANCES, "return dict(quantisation_error=d.min(axis=1).mean())")
        return [self._grid_offsets(), step, score, self._train()]

    def _grid_offsets(self) -> Function:
        grid, body = self.model.grid, ["row, column = np.divmod(np.arange(count), COLUMNS)"]
        if grid.hexagonal:
            body.append("column = column + row % 2 / 2  # " + tr("odd rows sit half a cell to the right"))
        pitch = f"{grid.squared_pitch} * " if grid.hexagonal else ""
        body.append(f"return (column - column[c]) ** 2, {pitch}(row - row[c]) ** 2")
        about = tr("Return the squared distances on the grid, across and down, from unit c to every unit.")
        return Function("grid_offsets", ["c", "count"], about, body)

    def _pull(self) -> list[Line]:
        r2 = Line("r2", "across + down", tr("Each unit's squared distance from the winner, on the grid."))
        if self.settings["neighbourhood"] == "gaussian":
            hint = tr("The pull on each unit: a Gaussian bell of r2, with radius sigma and height 1.")
            return [r2, Line("h", "np.exp(-r2 / (2 * sigma**2))", hint)]
        return [r2, Line("h", "1.0 * (r2 <= sigma**2)", tr("The pull on each unit: 1 up to the radius sigma, then 0."))]

    def _online_step(self) -> Function:
        body: list[str | Line] = [
            distance_line(),
            winner_line(),
            "",
            "across, down = grid_offsets(c, len(w))",
            *self._pull(),
            "",
            Line("delta_w", "eta * h[:, None] * (x - w)", tr("Each unit moves a share eta × h of the way to x.")),
            self.weight_update(),
            "return w",
        ]
        return Function(
            "step", ["x", "w", "eta", "sigma"], tr("Learn from one sample x, and return the new weights."), body
        )

    def _batch_step(self) -> Function:
        def inside(line: Line) -> Line:
            return line._replace(target=f"    {line.target}")

        faint = f"    h[np.maximum(across, down) > -2 * sigma**2 * np.log({FAINTEST})] = 0  # " + tr(
            "too faint to count"
        )
        body: list[str | Line] = [
            "S, H = np.zeros(w.shape), np.zeros((len(w), 1))",
            "for x in X:",
            inside(distance_line()),
            inside(winner_line()),
            "    across, down = grid_offsets(c, len(w))",
            *map(inside, self._pull()),
            *([faint] if self.settings["neighbourhood"] == "gaussian" else []),
            Line("    S", "S + np.outer(h, x)", tr("For each unit, S adds up the samples times their pulls on it.")),
            Line("    H", "H + h[:, None]", tr("H adds up those pulls.")),
            "",
            "pulled = H[:, 0] > 0",
            Line("w[pulled]", "S[pulled] / H[pulled]", tr("Each unit that was pulled goes to the weighted mean.")),
            "return w",
        ]
        return Function("step", ["X", "w", "sigma"], tr("Learn from all the rows, and return the new weights."), body)

    def _train(self) -> Function:
        done = "epoch // SCHEDULE" if self.model.in_batch else "t // (SCHEDULE * len(X))"
        lines = [f"p = min({NOTCHES} * {done}, {NOTCHES}) / {NOTCHES}  # " + tr("how far the schedule has gone")]
        if self.settings["neighbourhood"] == "winner":
            lines.append("sigma = 0.0")
        else:
            lines.append("sigma = RADIUS * (FINAL_RADIUS / RADIUS) ** p if p < 1 else FINAL_RADIUS")
        if self.model.in_batch:
            return self.training([*lines, self.stepping("X", "w", "sigma")])
        before, loop = self.dealing(self.model.batches.shuffle)
        lines += [f"eta = {_RATES[self.settings['rate_decay']]}", self.stepping("X[k]", "w", "eta", "sigma"), "t += 1"]
        return self.training([*loop, *(f"    {line}" for line in lines)], [*before, "t = 0"])

    def call(self, step: Step) -> Call:
        x, compete, cooperate = step.one(Sample).x, step.one(Compete), step.one(Cooperate)
        sigma, w = cooperate.neighbourhood.radius, self.model.weights
        if self.model.in_batch:
            average = step.one(Average)
            sums = [self.of_weights(step, "S", average.S, average), step.observed("H", average.H, average, UNIT)]
            return Call("step", {"X": x, **step.before, "sigma": sigma}, sums, [self.of_weights(step, "w", w, average)])
        adapt = step.one(Adapt)
        quantities = [
            step.observed("d2", compete.d2, compete, UNIT),
            step.observed("c", compete.winners[0], compete),
            step.observed("h", cooperate.h, cooperate, UNIT),
            self.of_weights(step, "delta_w", adapt.change, adapt),
        ]
        arguments = {"x": x, **step.before, "eta": self.model.schedule(step.number).eta, "sigma": sigma}
        return Call("step", arguments, quantities, [self.of_weights(step, "w", w, adapt)])
