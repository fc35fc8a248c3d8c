"""The RBF network's phases in words."""

from collections.abc import Iterable
from functools import cached_property, partial

import numpy as np

from nnviz.core.figures import Figure
from nnviz.core.frozen import is_frozen
from nnviz.core.markup import Symbol
from nnviz.core.picks import Pick
from nnviz.core.presenter import Explanation, Panel, listed
from nnviz.core.text import Phrase, tr
from nnviz.legacy.descent import Review, Weight, explain_review, explain_update
from nnviz.legacy.descent.readout_presenter import Outline, ReadoutPresenter
from nnviz.models.rbf import panels
from nnviz.models.rbf.diagram import diagram
from nnviz.models.rbf.rule import (
    MOST_ROUNDS,
    RBF,
    Cluster,
    Error,
    Gradient,
    Hidden,
    Output,
    Place,
    Samples,
    Solve,
    Update,
    Widths,
)
from nnviz.models.rbf.working import Working
from nnviz.parts.panels.samples import explain_sample
from nnviz.parts.panels.supervised import supervised_panels

_PHASES: Outline = {
    Samples: (Phrase("Samples"), ("input",), ("row",)),
    Cluster: (Phrase("Nearest centre"), (), ("hidden", "row")),
    Place: (Phrase("Place centres"), ("centres",), ("hidden",)),
    Widths: (Phrase("Widths"), ("log_beta",), ("hidden",)),
    Hidden: (Phrase("Hidden layer"), ("hidden",), ("centres", "log_beta")),
    Solve: (Phrase("Solve"), ("weights", "bias"), ()),
    Output: (Phrase("Output"), ("output",), ("weights", "bias")),
    Error: (Phrase("Error"), ("target",), ()),
    Gradient: (Phrase("Gradient term"), ("delta",), ("output", "hidden")),
    Update: (Phrase("Update"), ("weights", "bias", "log_beta"), ()),
}


class RBFPresenter(ReadoutPresenter[RBF]):
    """Parts that can be picked: input, hidden, output, target, delta, and the parameters."""

    outline = _PHASES

    @cached_property
    def working(self) -> Working:
        return Working(self.model, self.before, self.view.notation == "zhou", self.member)

    def stage(self) -> str:
        if not self.before["placed"]:
            return tr("Stage 1: placing the centres")
        if self.model.exact or not self.model.settings["learn_widths"]:
            return tr("Stage 2: fitting the weights")
        return tr("Stage 2: fitting weights and widths")

    @cached_property
    def unit(self) -> int:
        """The picked hidden unit, or else the one nearest to the row."""
        centres, pick = self.before["centres"], self.latest("hidden", "log_beta", "weights", "centres")
        if pick and (unit := pick.at[-1 if pick.part == "centres" else 0]) < len(centres):
            return unit
        return int(np.square(self.model.work.inputs[self.member] - centres).sum(1).argmin())

    @property
    def feature(self) -> int:
        pick = self.latest("input", "centres")
        return self.picked(pick.part, len(self.data.features))[0] if pick else 0

    @property
    def output(self) -> int:
        pick = self.latest("output", "target", "delta", "bias", "weights")
        return pick.at[-1] if pick and pick.at[-1] < len(self.model.bias) else 0

    @property
    def parameter(self) -> str:
        """The kind of parameter whose change is explained."""
        pick = self.latest("weights", "bias", "log_beta")
        return pick.part if pick else "weights"

    def explain(self) -> Explanation:
        working, unit, readout = self.working, self.unit, self.working.readout
        match self.phase:
            case Samples():
                return explain_sample(self.data, self.batch()[self.member], self.feature, working.input(self.feature))
            case Cluster(winners):
                sentence = tr(
                    "Every row joins its nearest centre; this one joins centre {unit}. The targets play no part.",
                    unit=winners[self.member] + 1,
                )
                return Explanation(working.cluster(unit, int(winners[self.member])), sentence)
            case Place():
                return self._explain_place()
            case Widths(gaps) if not is_frozen(self.model.frozen, "log_beta", (unit,)):
                sentence = tr(
                    "The radius of unit {unit} is s times r, the typical distance to its neighbours, or the data's "
                    "spread if it has none. A larger β is a narrower bump.",
                    unit=unit + 1,
                )
                return Explanation(working.width(unit, gaps[unit]), sentence)
            case Hidden():
                sentence = tr(
                    "Hidden unit {unit} measures how far the row is from its centre. It answers 1 at the centre, "
                    "and fades to 0 far away.",
                    unit=unit + 1,
                )
                return Explanation(working.hidden(unit, self.feature if self.latest("centres") else None), sentence)
            case Solve():
                return self._explain_solve()
            case Output():
                sentence = tr("The output is linear: it adds up the bumps, each times its weight, and a constant.")
                return Explanation(readout.forward(self.output, "weights", unit), sentence)
            case Error():
                sentence = tr("A row's error is half its squared miss. Training lowers the mean over all the rows.")
                return Explanation(readout.error(), sentence)
            case Gradient():
                sentence = tr(
                    "A linear output's gradient term is simply its miss. It goes back through the weights to unit "
                    "{unit}, which can use it to change its width.",
                    unit=unit + 1,
                )
                if not self.model.settings["learn_widths"]:
                    sentence = tr(
                        "A linear output's gradient term is simply the target less the output. The widths are not "
                        "learning, so what goes back to unit {unit} is not used.",
                        unit=unit + 1,
                    )
                return Explanation((readout.delta(self.output), working.returned(unit)), sentence)
            case Update():
                return self._explain_update()
            case Review():
                return explain_review(self, self.phase)
        return self._frozen()

    def _frozen(self) -> Explanation:
        return Explanation((), tr("This parameter is frozen, so it keeps its value."))

    def _explain_place(self) -> Explanation:
        unit, cluster = self.unit, self.passed(Cluster)
        if is_frozen(self.model.frozen, "centres", (unit, self.feature)):
            return self._frozen()
        if cluster is None:
            rows = self.model.drawn[unit : unit + 1]
            number = self.data.train.numbers[self.batch()[rows[0]]]
            sentence = tr("Centre {unit} is a copy of row {row}, drawn at random.", unit=unit + 1, row=number)
        elif len(rows := np.flatnonzero(cluster.winners == unit)):
            sentence = tr(
                "Centre {unit} moves to the mean of the rows that joined it. This repeats until no centre "
                "moves, {most} times at most.",
                unit=unit + 1,
                most=MOST_ROUNDS,
            )
        else:
            sentence = tr("No row joined centre {unit}, so it stays where it is.", unit=unit + 1)
        return Explanation(self.working.place(unit, self.feature, rows), sentence)

    def _explain_solve(self) -> Explanation:
        source = None if self.parameter == "bias" else self.unit
        if not self.model.solvable[self.output, -1 if source is None else source]:
            return self._frozen()
        sentence = tr(
            "All the weights are solved for at once. Each is then the best fit to u, the part of the targets that "
            "the others leave over."
        )
        if self.model.ridge[-1 if source is None else source]:
            sentence = tr(
                "All the weights are solved for at once. Each fits u, the part of the targets that the others "
                "leave over, but the penalty R shrinks it towards 0."
            )
        return Explanation(self.working.solved(source, self.output), sentence)

    def _explain_update(self) -> Explanation:
        readout, unit = self.working.readout, self.unit
        if self.parameter != "log_beta":
            feed = None if self.parameter == "bias" else readout.feeds[0]
            return explain_update(self, readout.learner(feed, unit, self.output, "bias"))
        if not self.model.settings["learn_widths"]:
            return self._frozen()
        gradient, count = self.working.width_gradient(unit), len(self.batch())
        return explain_update(self, Weight("log_beta", (unit,), Symbol("log β", unit + 1), gradient, count))

    def subjects(self) -> Iterable[tuple[Pick, ...]]:
        units, outputs = listed(len(self.model.centres), 12), listed(len(self.model.bias), 12)
        features, members = listed(len(self.data.features), 12), listed(len(self.batch()), 8)
        picks: list[Pick]
        match self.phase:
            case Place():
                return [(Pick("centres", (feature, unit)),) for unit in units for feature in features]
            case Widths():
                return [(Pick("log_beta", (unit,)),) for unit in units]
            case Solve() | Update():
                picks = [Pick("weights", (unit, output)) for unit in units for output in outputs]
                picks += [Pick("bias", (output,)) for output in outputs]
                if isinstance(self.phase, Update) and self.model.settings["learn_widths"]:
                    picks += [Pick("log_beta", (unit,)) for unit in units]
                return [(pick,) for pick in picks]
            case Samples():
                picks = [Pick("input", (feature,)) for feature in features]
            case Hidden():
                picks = [Pick("hidden", (unit,)) for unit in units]
            case Output() | Gradient():
                picks = [Pick("output", (output,)) for output in outputs]
            case Cluster() | Error():
                return [(Pick("member", (member,)),) for member in members]
            case _:
                return [()]
        return [(pick, Pick("member", (member,))) for member in members for pick in picks]

    def network(self) -> Figure:
        return diagram(self)

    def panels(self) -> dict[str, Panel]:
        data, unit = self.data, self.unit
        usual = supervised_panels(self, self.model.weights.size + 200 * len(self.model.centres))
        own = {"fields": Panel(tr("Receptive fields"), partial(panels.fields, self, unit))}
        if len(data.features) == 1 and not data.classes:
            own = {"bumps": Panel(tr("Bumps"), partial(panels.bumps, self, unit))}
        elif data.image:
            own = {"centres": Panel(tr("Centres"), partial(panels.centre_images, self, unit))} | own
        else:
            own["bumps"] = Panel(tr("Bumps"), partial(panels.parts, self, unit))
        own["hidden"] = Panel(tr("Hidden space"), partial(panels.hidden_space, self, self.working.hidden_symbol))
        return own | usual
