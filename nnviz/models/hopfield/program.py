"""The Hopfield network as a stand-alone program."""

from nnviz.core.arrays import Array
from nnviz.core.dataset import Rows
from nnviz.core.picks import WEIGHTS, Pick
from nnviz.core.program import Call, Function, Line, Program, Step
from nnviz.core.text import tr
from nnviz.models.hopfield.presenter import FIELDS, UNITS
from nnviz.models.hopfield.rule import Field, Flip, Hopfield, Pattern, Store
from nnviz.parts.threshold.program import rounding

# For each `at_zero`: the fields under which a unit that is on, and one that is off, stays so.
_STAYS = {"keep": "h >= 0, h <= 0", "on": "h >= 0, h < 0", "off": "h > 0, h <= 0"}


class HopfieldProgram(Program[Hopfield]):
    claims = {
        "update": ("asynchronous", "synchronous"),
        "order": ("random", "index", "given"),
        "states": ("bipolar", "binary"),
        "at_zero": tuple(_STAYS),
        **dict.fromkeys(("patterns", "start", "cue", "damage", "unit_order", "thresholds", "external_input")),
        **dict.fromkeys(("random_rows", "first_state")),
    }
    metric, scores_rows = "energy", False

    def weights(self) -> dict[str, Array]:
        return {"w": self.model.weights.copy(), "s": self.model.units.copy()}

    def table(self, rows: Rows) -> dict[str, Array]:
        return {}

    def arrays(self) -> dict[str, Array]:
        model, found = self.model, {"PATTERNS": self.model.patterns}
        if model.biased:
            found |= {"EXTERNAL": model.external, "THETA": model.thresholds}
        return found | ({"ORDER": model.order.copy()} if self._given_order else {})

    @property
    def _given_order(self) -> bool:
        return bool(self.settings["unit_order"]) and not self.model.synchronous

    def functions(self) -> list[Function]:
        model = self.model
        storing: list[str | Line] = [
            Line(
                "delta_w", "np.outer(xi, xi)", tr("Hebb's rule: for each pair of units, the product of their values.")
            ),
            "np.fill_diagonal(delta_w, 0)  # " + tr("no unit is joined to itself"),
            self.weight_update(),
            "return w",
        ]
        bias = " + EXTERNAL - THETA" if model.biased else ""
        stable = [
            f"h = w @ s{bias}",
            rounding("h"),
            f"return np.where(s > 0, {_STAYS[self.settings['at_zero']]}).all()",
        ]
        energy = "energy=-s @ w @ s / 2" + (" - (EXTERNAL - THETA) @ s" if model.biased else "")
        distance = ", distance=((PATTERNS > 0) != (s > 0)).sum(axis=1).min()" if len(model.patterns) else ""
        return [
            Function("store", ["xi", "w"], tr("Store the pattern xi, and return the new weights."), storing),
            self._step(),
            Function("is_stable", ["s", "w"], tr("Return whether no unit would change."), stable),
            self.scoring(f"return dict({energy}{distance})"),
            self._train(),
        ]

    def _step(self) -> Function:
        model, at = self.model, "" if self.model.synchronous else "[i]"
        field = Line("h", f"w{at} @ s", tr("A unit's field: the states, weighted by its row of w."))
        if model.biased:
            hint = tr("A unit's field: the states weighted by its row of w, plus its EXTERNAL input, less its THETA.")
            field = Line("h", f"w{at} @ s + EXTERNAL{at} - THETA{at}", hint)
        tie = f"s{at}" if model.tie is None else model.tie
        hint = tr("Its new state: 1 if h is positive, {off} if negative, and {tie} if h is 0.", off=model.off, tie=tie)
        flip = Line(f"s{at}", f"np.where(h > 0, 1.0, np.where(h < 0, {model.off}, {tie}))", hint)
        about = (
            tr("Update unit i, and return the states.") if at else tr("Update all the units, and return the states.")
        )
        return Function("step", ["i", "s", "w"] if at else ["s", "w"], about, [field, rounding("h"), flip, "return s"])

    def _train(self) -> Function:
        storing = ["if t < len(PATTERNS):  # " + tr("the first steps store, and the rest recall")]
        storing += ["    w = store(PATTERNS[t], w)", "else:"]
        stop = ["if t >= len(PATTERNS) and is_stable(s, w):", "    break"]
        if self.model.synchronous:
            return self.training([*storing, "    s = step(s, w)", "t += 1"], ["t = 0"], stop)
        turn = [*storing, "    turn = (t - len(PATTERNS)) % len(order)"]
        if self.settings["order"] == "random" and not self._given_order:
            turn += ["    if turn == 0:", "        rng.shuffle(order)"]
        turn += ["    s = step(order[turn], s, w)", "t += 1"]
        order = "order = ORDER" if self._given_order else "order = np.arange(len(s))"
        return self.training(["for _ in range(len(order)):", *(f"    {line}" for line in turn)], [order, "t = 0"], stop)

    def call(self, step: Step) -> Call:
        w, s = step.before.values()
        for store in step.all(Store):
            change = step.observed("delta_w", store.change, store, WEIGHTS)
            stored = step.observed("w", self.model.weights, store, WEIGHTS)
            return Call("store", {"xi": step.one(Pattern).xi, "w": w}, [change], [stored])
        field, flip = step.one(Field), step.one(Flip)
        states = [step.observed("s", flip.s, flip, UNITS)]
        if self.model.synchronous:
            return Call("step", {"s": s, "w": w}, [step.observed("h", field.h, field, FIELDS)], states)
        i = field.turn.start
        h = step.observed("h", field.h[0], field, lambda _: Pick(FIELDS, (i,)))
        return Call("step", {"i": i, "s": s, "w": w}, [h], states)
