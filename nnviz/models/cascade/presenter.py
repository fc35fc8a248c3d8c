"""Cascade-correlation's phases in words."""

from dataclasses import replace
from functools import cached_property, partial

from nnviz.core.arrays import Array
from nnviz.core.expression import Best, Sum, Var, call
from nnviz.core.figures import Figure
from nnviz.core.formula import Formula
from nnviz.core.markup import Index, Symbol, at, indexed
from nnviz.core.model import Phase
from nnviz.core.picks import DELTA, HIDDEN, INPUT, OUTPUT, TARGET, Part
from nnviz.core.presenter import Explanation, Panel, PhaseInfo, Subjects, each
from nnviz.core.text import tr
from nnviz.models.cascade import panels, rule
from nnviz.models.cascade.diagram import POOL_HIDDEN, POOL_INPUTS, RESIDUAL, SCORE, Focus, diagram
from nnviz.models.cascade.panels import CANDIDATE
from nnviz.models.cascade.rule import CANDIDATE_BIAS, CANDIDATE_WEIGHTS
from nnviz.models.cascade.staircase import Staircase
from nnviz.parts.descent.formulas import explain_update
from nnviz.parts.descent.phases import Update
from nnviz.parts.panels.supervised import supervised_panels
from nnviz.parts.readout.formulas import LayerFormulas, Sources
from nnviz.parts.readout.model import Gradient, Output
from nnviz.parts.readout.presenter import ReadoutPresenter

# Of each layer: the weights from the inputs, the weights from the hidden units, and the biases.
INTO_HIDDEN = rule.INPUT_WEIGHTS, rule.CASCADE_WEIGHTS, rule.HIDDEN_BIAS
INTO_OUTPUT = rule.DIRECT_WEIGHTS, rule.OUTPUT_WEIGHTS, rule.OUTPUT_BIAS
INTO_POOL = POOL_INPUTS, POOL_HIDDEN, CANDIDATE_BIAS


class CascadePresenter(ReadoutPresenter[rule.CascadeCorrelation]):
    def describe(self, phase: Phase) -> PhaseInfo:
        outputs, pool = self.each_unit(OUTPUT, len(self.model.w)), self.each_unit(CANDIDATE, len(self.model.v))
        match phase:
            case rule.Hidden():
                title, units = tr("Cascade"), self.each_unit(HIDDEN, self.units)
                return PhaseInfo(title, self._explain_hidden, computes=[HIDDEN], uses=INTO_HIDDEN, subjects=units)
            case Output():
                title = tr("Output")
                return PhaseInfo(title, self._explain_output, computes=[OUTPUT], uses=INTO_OUTPUT, subjects=outputs)
            case Gradient():
                title = tr("Gradient term")
                return PhaseInfo(title, self._explain_gradient, computes=[DELTA], uses=[OUTPUT], subjects=outputs)
            case rule.Recruit():
                return PhaseInfo(tr("Recruit"), self._explain_recruit)
            case rule.Residual():
                title, uses = tr("Residual"), [OUTPUT, TARGET]
                return PhaseInfo(title, self._explain_residual, computes=[RESIDUAL], uses=uses, subjects=outputs)
            case rule.Respond():
                title = tr("Candidates")
                return PhaseInfo(title, self._explain_respond, computes=[CANDIDATE], uses=INTO_POOL, subjects=pool)
            case rule.Correlate():
                title, uses, scores = tr("Correlate"), [CANDIDATE, RESIDUAL], each(CANDIDATE, len(self.model.v))
                return PhaseInfo(title, self._explain_correlate, computes=[SCORE], uses=uses, subjects=scores)
            case rule.Slope():
                return PhaseInfo(tr("Gradient term"), self._explain_slope, uses=[CANDIDATE, RESIDUAL], subjects=pool)
            case rule.Climb():
                title, weights = tr("Climb"), _each_weight(self.pool)
                return PhaseInfo(title, self._explain_climb, computes=INTO_POOL, uses=[CANDIDATE], subjects=weights)
            case Update():
                title, weights = tr("Update"), _each_weight(self.readout)
                return PhaseInfo(title, self._explain_update, computes=INTO_OUTPUT, subjects=weights)
            case rule.Install():
                return PhaseInfo(tr("Install"), self._explain_install, uses=[SCORE])
        return super().describe(phase)

    def stage(self) -> str:
        if self.before["racing"]:
            return tr("Candidates race to be unit {unit}", unit=self.units + 1)
        return tr("Training the output weights")

    # The three layers

    @property
    def units(self) -> int:
        """The number of hidden units as the step began."""
        return int(self.before["units"])

    @cached_property
    def _hidden_phase(self) -> rule.Hidden:
        return self.passed(rule.Hidden) or rule.Hidden(self.blank(self.units), self.blank(self.units))

    def _sources(self, parts: tuple[Part, ...], letters: str, weights: list[Array]) -> tuple[Sources, Sources]:
        """Return the inputs and the hidden units, given a part, a letter and the weights for each."""
        notation = self.notation
        return (
            Sources(parts[0], weights[0], self.presented.x, replace(notation.input, weight=letters[0])),
            Sources(parts[1], weights[1], self._hidden_phase.outputs, replace(notation.hidden, weight=letters[1])),
        )

    @property
    def _hidden_letters(self) -> str:
        """The letters of the weights into a hidden unit: from the inputs, and from earlier hidden units."""
        return "vs" if self.notation.hidden.output == "a" else "va"

    @cached_property
    def readout(self) -> LayerFormulas:
        *weights, biases = (self.before[part] for part in INTO_OUTPUT)
        return self.output_layer(
            self._sources(INTO_OUTPUT, "u" + self.notation.output.weight, weights), rule.OUTPUT_BIAS, biases
        )

    @cached_property
    def hidden(self) -> LayerFormulas:
        *weights, biases = (self.before[part] for part in INTO_HIDDEN)
        return LayerFormulas(
            notation=self.notation,
            letters=self.notation.hidden,
            member=self.member,
            sources=self._sources(INTO_HIDDEN, self._hidden_letters, weights),
            bias_part=rule.HIDDEN_BIAS,
            biases=biases,
            f=self.model.f,
            nets=self._hidden_phase.net,
            outputs=self._hidden_phase.outputs,
            deltas=self.blank(self.units),
            mark="h" if self.shares_letters else "",
        )

    @cached_property
    def pool(self) -> LayerFormulas:
        inputs, weights, blank = self.model.inputs, self.before[CANDIDATE_WEIGHTS], self.blank(len(self.model.v))
        respond = self.passed(rule.Respond) or rule.Respond(blank, blank)
        slope = self.passed(rule.Slope) or rule.Slope(blank)
        return replace(
            self.hidden,
            letters=replace(self.notation.hidden, output="V"),
            sources=self._sources(
                INTO_POOL, self._hidden_letters, [weights[:inputs], weights[inputs : inputs + self.units]]
            ),
            bias_part=CANDIDATE_BIAS,
            biases=self.before[CANDIDATE_BIAS],
            nets=respond.net,
            outputs=respond.outputs,
            deltas=slope.delta,
        )

    # What a phase is about, given what has been clicked

    def _unit(self, parts: tuple[Part, ...], count: int, default: int) -> int:
        """Return the unit of the latest click on these parts, of which the first is the units themselves."""
        pick = self.latest(*parts)
        # A weight is picked as (source, unit), and a tile as (unit, row, column).
        if pick and (unit := pick.at[0 if pick.part == parts[0] else -1]) < count:
            return unit
        return default

    @property
    def feature(self) -> int:
        return self.picked(INPUT, self.model.inputs)[0]

    @property
    def unit(self) -> int:
        return self._unit((HIDDEN, *INTO_HIDDEN), self.units, default=max(self.units - 1, 0))

    @property
    def candidate(self) -> int:
        return self._unit((CANDIDATE, SCORE, *INTO_POOL), len(self.model.v), default=self.model.leader)

    @property
    def output(self) -> int:
        return self._unit((OUTPUT, TARGET, DELTA, RESIDUAL, *INTO_OUTPUT), len(self.model.w), default=0)

    def _picked_source(self, layer: LayerFormulas) -> tuple[Sources | None, int]:
        """Return the source of the layer's last clicked weight, or None where there is no such click."""
        pick = self.latest(*(sources.part for sources in layer.sources))
        for sources in layer.sources:
            if pick and pick.part == sources.part and pick.at[0] < len(sources.weights):
                return sources, pick.at[0]
        return None, 0

    def focus(self, layer: LayerFormulas, unit: int) -> Focus:
        """Return the weight whose change is explained: the one clicked, or else that from the newest source."""
        pick = self.latest(layer.bias_part, *(sources.part for sources in layer.sources))
        if pick and pick.part == layer.bias_part:
            return Focus(layer, unit, None, 0)
        sources, source = self._picked_source(layer)
        if sources is None:
            sources = layer.sources[1] if self.units else layer.sources[0]
            source = len(sources.weights) - 1
        return Focus(layer, unit, sources, source)

    # Training the outputs

    def _explain_hidden(self, phase: rule.Hidden) -> Explanation:
        unit, (inputs, hidden) = self.unit, self.hidden.sources
        earlier = hidden._replace(weights=hidden.weights[:unit], signals=hidden.signals[:unit])
        layer = replace(self.hidden, sources=(inputs, earlier))
        sentence = tr(
            "Hidden unit {unit} sees the inputs and every unit installed before it. These weights are frozen.",
            unit=unit + 1,
        )
        return Explanation(layer.forward(unit, *self._picked_source(layer)), sentence)

    def _explain_output(self, phase: Output) -> Explanation:
        formulas = self.readout.forward(self.output, *self._picked_source(self.readout))
        return Explanation(formulas, tr("An output sees the inputs and every hidden unit directly."))

    def _explain_gradient(self, phase: Gradient) -> Explanation:
        sentence = tr(
            "The gradient term is simply the target minus the output. It goes no further back: only one layer learns."
        )
        if self.notation.derivatives:
            sentence = tr("δ is simply the output less the target. It goes no further back: only one layer learns.")
        return Explanation((self.output_gradient(self.output),), sentence)

    def _explain_update(self, phase: Update) -> Explanation:
        layer, unit, sources, source = self.focus(self.readout, self.output)
        return explain_update(self, phase, layer.with_gradient(sources, source, unit))

    def _explain_recruit(self, phase: rule.Recruit) -> Explanation:
        sentence = tr(
            "The output weights have had their turn. A pool of {count} candidates with random weights will "
            "now try to account for the error that is left.",
            count=len(phase.weights),
        )
        return Explanation((), sentence)

    # Training the candidates

    def _residual(self, output: Index, sample: str = "") -> Var:
        """Return the residual of this sample, or with a letter for the samples that of each."""
        phase = self.earlier(rule.Residual)
        return Var(indexed("R", output, sup=sample), phase.residuals[at(output), at(sample or self.member)], "error")

    def _covariance(self, output: Index) -> Var:
        phase = self.earlier(rule.Correlate)
        return Var(indexed("C", self.candidate, output), phase.covariances[self.candidate, at(output)])

    def _explain_residual(self, phase: rule.Residual) -> Explanation:
        readout, j, k = self.readout, self.output, self.notation.sample
        mean = Var(indexed("M", j), phase.means[j], "error")
        y = Var(self.target_symbol(j, k), self.presented.y[j])
        y_hat = Var(readout.output_symbol(j, k), readout.outputs[j])
        formulas = (
            Formula(mean, 1 / self.count * Sum(k, y - y_hat, keep=self.member)),
            Formula(self._residual(j), self.target(j) - readout.output(j) - mean),
        )
        sentence = tr("The residual R is what the network still gets wrong on a row, minus its mean M over all rows.")
        return Explanation(formulas, sentence)

    def _explain_respond(self, phase: rule.Respond) -> Explanation:
        sentence = tr(
            "Candidate {number} sees the inputs and every hidden unit. Nothing listens to it yet.",
            number=self.candidate + 1,
        )
        return Explanation(self.pool.forward(self.candidate, *self._picked_source(self.pool)), sentence)

    def _explain_correlate(self, phase: rule.Correlate) -> Explanation:
        c, output, j, k = self.candidate, self.output, self.notation.output.index, self.notation.sample
        responses = Var(self.pool.output_symbol(c, k), self.pool.outputs[c])
        centred = responses - Var(indexed("V", c, sup="mean"), responses.value.mean())
        formulas = (
            Formula(self._covariance(output), Sum(k, centred * self._residual(output, k), keep=self.member)),
            Formula(Var(indexed("S", c), phase.scores[c]), Sum(j, call("abs", self._covariance(j)), keep=output)),
        )
        sentence = tr(
            "S is large if the candidate swings about its mean in step with the residual, or exactly "
            "against it: an output weight can take either sign."
        )
        return Explanation(formulas, sentence)

    def _explain_slope(self, phase: rule.Slope) -> Explanation:
        c, j = self.candidate, self.notation.output.index
        signal = Sum(j, call("sgn", self._covariance(j)) * self._residual(j))
        sentence = tr(
            "Each row pulls the candidate toward its residual, or away from it where C is negative, scaled "
            "by how steep the activation is there."
        )
        return Explanation((Formula(self.pool.delta(c), self.model.f.chained(self.pool.output(c), signal)),), sentence)

    def _explain_climb(self, phase: rule.Climb) -> Explanation:
        layer, unit, sources, source = self.focus(self.pool, self.candidate)
        weight = replace(layer.with_gradient(sources, source, unit), of_error=False)
        if sources is not None:  # both groups of sources are stored in one array, the inputs first
            first = 0 if sources is layer.sources[0] else self.model.inputs
            weight = replace(weight, name=CANDIDATE_WEIGHTS, index=(first + source, unit))
        update = explain_update(self, phase, weight)
        return Explanation(update.formulas, tr("To climb S, descend −S. {how}", how=update.sentence))

    def _explain_install(self, phase: rule.Install) -> Explanation:
        best = Best("argmax", "c", Var(Symbol("S", "c"), self.model.race[self.model.raced - 1].copy()))
        sentence = tr(
            "Candidate {number} wins and becomes hidden unit {unit}. Its input weights are frozen for good; "
            "its output weights start at 0.",
            number=phase.winner + 1,
            unit=self.units + 1,
        )
        return Explanation((Formula(Var(Symbol("c", sup="*"), phase.winner + 1), best),), sentence)

    # Pictures

    def _foci(self) -> tuple[Focus, Focus, Focus]:
        hidden, pool = self.focus(self.hidden, self.unit), self.focus(self.pool, self.candidate)
        return hidden, pool, self.focus(self.readout, self.output)

    def network(self) -> Figure:
        return diagram(self, *self._foci())

    def panels(self) -> dict[str, Panel]:
        model = self.model
        first, *rest = supervised_panels(self, (model.units + 1) * (model.inputs + model.units + 150)).items()
        own = {
            "staircase": Panel(tr("Staircase"), lambda: Staircase(self, *self._foci()).scene()),
            "race": Panel(tr("Race"), partial(panels.race, self, self.candidate)),
            "units": Panel(tr("Responses"), partial(panels.unit_responses, self, self.unit)),
            "match": Panel(tr("Correlation"), partial(panels.correlation, self, self.candidate, self.output)),
        }
        return dict([first]) | own | dict(rest)


def _each_weight(layer: LayerFormulas) -> Subjects:
    """Yield a click on each weight into a layer, and then on each bias."""
    for sources in layer.sources:
        yield from each(sources.part, *sources.weights.shape)
    yield from each(layer.bias_part, len(layer.biases))
