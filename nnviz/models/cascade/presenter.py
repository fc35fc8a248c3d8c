"""Cascade-correlation's phases in words."""

from collections.abc import Iterable
from functools import cached_property, partial

from nnviz.core.figures import Figure
from nnviz.core.picks import Pick
from nnviz.core.presenter import Explanation, Panel, listed, listed_entries
from nnviz.core.text import Phrase, tr
from nnviz.legacy.descent import Review, Weight, explain_review, explain_update, say_cross_entropy
from nnviz.legacy.descent.readout import Feed, Units
from nnviz.legacy.descent.readout_presenter import Outline, ReadoutPresenter
from nnviz.legacy.losses import Squared
from nnviz.models.cascade import panels, rule
from nnviz.models.cascade.diagram import diagram
from nnviz.models.cascade.working import Working
from nnviz.parts.panels.samples import explain_sample
from nnviz.parts.panels.supervised import supervised_panels

_INTO_HIDDEN = ("input_weights", "cascade_weights", "hidden_bias")
_INTO_POOL = ("pool_inputs", "pool_hidden", "candidate_bias")
_INTO_OUTPUT = ("direct_weights", "output_weights", "output_bias")
# The parts that belong to a unit of this group.
_POINTING_AT = {
    "input": ("input",),
    "hidden": ("hidden", *_INTO_HIDDEN),
    "candidate": ("candidate", "score", *_INTO_POOL),
    "output": ("output", "target", "delta", "residual", *_INTO_OUTPUT),
}
_PHASES: Outline = {
    rule.Samples: (Phrase("Samples"), ("input",), ("row",)),
    rule.Hidden: (Phrase("Cascade"), ("hidden",), _INTO_HIDDEN),
    rule.Output: (Phrase("Output"), ("output",), _INTO_OUTPUT),
    rule.Error: (Phrase("Error"), ("target",), ()),
    rule.Gradient: (Phrase("Gradient term"), ("delta",), ("output",)),
    rule.Update: (Phrase("Update"), _INTO_OUTPUT, ()),
    rule.Recruit: (Phrase("Recruit"), (), ()),
    rule.Residual: (Phrase("Residual"), ("residual",), ("output", "target")),
    rule.Respond: (Phrase("Candidates"), ("candidate",), _INTO_POOL),
    rule.Correlate: (Phrase("Correlate"), ("score",), ("candidate", "residual")),
    rule.Slope: (Phrase("Gradient term"), (), ("candidate", "residual")),
    rule.Climb: (Phrase("Climb"), _INTO_POOL, ("candidate",)),
    rule.Install: (Phrase("Install"), (), ("score",)),
}


class CascadePresenter(ReadoutPresenter[rule.CascadeCorrelation]):
    outline = _PHASES

    @cached_property
    def working(self) -> Working:
        return Working(self.model, self.before, self.view.notation == "zhou", self.member)

    def stage(self) -> str:
        if self.before["racing"]:
            return tr("Candidates race to be unit {unit}", unit=self.working.units + 1)
        return tr("Training the output weights")

    def _size(self, group: str) -> int:
        model = self.model
        sizes = model.inputs, self.working.units, len(model.candidate_bias), len(model.residuals)
        return dict(zip(_POINTING_AT, sizes, strict=True))[group]

    def place(self, group: str) -> int:
        """The group's picked unit; else the newest hidden unit, the leading candidate, or the first."""
        pick = self.latest(*_POINTING_AT[group])
        # A weight is picked as (source, unit), and a tile as (unit, row, column).
        if pick and (unit := pick.at[0 if pick.part == group else -1]) < self._size(group):
            return unit
        if group == "candidate":
            return int(self.working.scores.argmax())
        return max(self.working.units - 1, 0) if group == "hidden" else 0

    def changed(self, units: Units) -> tuple[Feed | None, int, int]:
        """The feed, source and unit of the weight whose change is explained; no feed means the bias."""
        group, parts = ("candidate", _INTO_POOL) if units is self.working.pool else ("output", _INTO_OUTPUT)
        pick, unit = self.latest(*parts), self.place(group)
        if pick and pick.part == parts[-1]:
            return None, 0, unit
        for feed in units.feeds:
            if pick and pick.part == feed.part and pick.at[0] < len(feed.weights):
                return feed, pick.at[0], unit
        feed = units.feeds[bool(self.working.units)]
        return feed, len(feed.weights) - 1, unit

    def _forward(self, units: Units, group: str, sentence: str) -> Explanation:
        pick = self.latest(*(feed.part for feed in units.feeds))
        known = pick and any(feed.part == pick.part and pick.at[0] < len(feed.weights) for feed in units.feeds)
        kept = (pick.part, pick.at[0]) if pick and known else ("", None)
        return Explanation(units.forward(self.place(group), *kept), sentence)

    def explain(self) -> Explanation:
        working, readout = self.working, self.working.readout
        feature, unit, candidate, output = map(self.place, _POINTING_AT)
        match self.phase:
            case rule.Samples():
                return explain_sample(self.data, self.batch()[self.member], feature, working.input(feature))
            case rule.Hidden():
                sentence = tr(
                    "Hidden unit {unit} sees the inputs and every unit installed before it. These weights are frozen.",
                    unit=unit + 1,
                )
                return self._forward(working.hidden(unit), "hidden", sentence)
            case rule.Output():
                return self._forward(readout, "output", tr("An output sees the inputs and every hidden unit directly."))
            case rule.Error():
                return Explanation(readout.error(), self._say_error())
            case rule.Gradient():
                sentence = tr("The gradient term is simply the miss. It goes no further back: only one layer learns.")
                return Explanation((readout.delta(output),), sentence)
            case rule.Update():
                return self._explain_update()
            case rule.Recruit():
                sentence = tr(
                    "The output weights have had their turn. A pool of {count} candidates with random weights will "
                    "now try to account for the error that is left.",
                    count=self._size("candidate"),
                )
                return Explanation((), sentence)
            case rule.Residual():
                sentence = tr("The residual R is what the network still gets wrong on a row, less the mean miss M.")
                return Explanation(working.residual(output), sentence)
            case rule.Respond():
                sentence = tr(
                    "Candidate {number} sees the inputs and every hidden unit. Nothing listens to it yet.",
                    number=candidate + 1,
                )
                return self._forward(working.pool, "candidate", sentence)
            case rule.Correlate():
                sentence = tr(
                    "S is large if the candidate swings about its mean in step with the residual, or exactly "
                    "against it: an output weight can take either sign."
                )
                return Explanation(working.correlate(candidate, output), sentence)
            case rule.Slope():
                sentence = tr(
                    "Each row pulls the candidate toward its residual, or away from it where C is negative, scaled "
                    "by how steep the activation is there."
                )
                return Explanation((working.slope(candidate),), sentence)
            case rule.Climb():
                return self._explain_climb()
            case Review():
                return explain_review(self, self.phase)
        sentence = tr(
            "Candidate {number} wins and becomes hidden unit {unit}. Its input weights are frozen for good; "
            "its output weights start at 0.",
            number=working.scores.argmax() + 1,
            unit=working.units + 1,
        )
        return Explanation((working.winner(),), sentence)

    def _say_error(self) -> str:
        if isinstance(self.model.loss, Squared):
            return tr("A row's error is half its squared miss. Training lowers the mean over all the rows.")
        return say_cross_entropy(self.working.readout.targets[:, self.member])

    def _explain_update(self) -> Explanation:
        readout = self.working.readout
        return explain_update(self, readout.learner(*self.changed(readout), "output_bias"))

    def _explain_climb(self) -> Explanation:
        pool, count = self.working.pool, len(self.batch())
        feed, source, unit = self.changed(pool)
        gradient = self.working.gradient(unit, feed, source)
        if feed is None:
            weight = Weight("candidate_bias", (unit,), pool.bias_symbol(unit), gradient, count, pool.sign)
        else:
            index = source + self.model.inputs * (feed is pool.feeds[1]), unit
            weight = Weight("candidate_weights", index, pool.weight_symbol(feed, source, unit), gradient, count)
        update = explain_update(self, weight)
        return Explanation(update.formulas, tr("To climb S, descend −S. {how}", how=update.sentence))

    def subjects(self) -> Iterable[tuple[Pick, ...]]:
        working, members = self.working, listed(len(self.batch()), 8)
        match self.phase:
            case rule.Update() | rule.Climb():
                climbing = isinstance(self.phase, rule.Climb)
                units, bias = (working.pool, _INTO_POOL[-1]) if climbing else (working.readout, _INTO_OUTPUT[-1])
                picks = listed_entries({feed.part: feed.weights for feed in units.feeds})
                return [(pick,) for pick in picks + [Pick(bias, (unit,)) for unit in listed(len(units.biases))]]
            case rule.Correlate():
                return [(Pick("candidate", (unit,)),) for unit in listed(self._size("candidate"))]
            case rule.Error():
                return [(Pick("member", (member,)),) for member in members]
            case rule.Recruit() | rule.Install() | Review():
                return [()]
        groups: dict[type, str] = {rule.Samples: "input", rule.Hidden: "hidden"}
        groups |= {rule.Respond: "candidate", rule.Slope: "candidate"}
        group = groups.get(type(self.phase), "output")
        places = listed(self._size(group), 12)
        return [(Pick(group, (unit,)), Pick("member", (member,))) for member in members for unit in places]

    def network(self) -> Figure:
        return diagram(self)

    def panels(self) -> dict[str, Panel]:
        model, candidate = self.model, self.place("candidate")
        first, *rest = supervised_panels(self, (model.units + 1) * (model.inputs + model.units + 150)).items()
        own = {
            "race": Panel(tr("Race"), partial(panels.race, self, candidate)),
            "units": Panel(tr("Responses"), partial(panels.units, self, self.place("hidden"))),
            "match": Panel(tr("Correlation"), partial(panels.match, self, candidate, self.place("output"))),
        }
        return dict([first]) | own | dict(rest)
