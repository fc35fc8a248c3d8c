"""The RBF network in words and pictures."""

from dataclasses import replace
from functools import cached_property, partial
from itertools import product

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Best, Sum, Var, call
from nnviz.core.figures import Figure, Group, Links, Network, Quantity, Scale
from nnviz.core.formula import Formula
from nnviz.core.frozen import is_frozen
from nnviz.core.markup import Index, Symbol, at, indexed
from nnviz.core.model import Phase
from nnviz.core.picks import BIAS, DELTA, HIDDEN, INPUT, OUTPUT, ROW, TARGET, WEIGHTS, Part, Pick
from nnviz.core.presenter import Explanation, Panel, PhaseInfo, Subjects, each, listed
from nnviz.core.scene import Label
from nnviz.core.text import tr
from nnviz.maths.dense import with_dummy
from nnviz.models.rbf import panels
from nnviz.models.rbf.rule import CENTRES, LOG_BETA, MOST_ROUNDS, RBF, Cluster, Gradient, Hidden, Place, Solve, Widths
from nnviz.models.rbf.settings import MOST_UNITS
from nnviz.parts.descent.formulas import Weight, explain_update, say_linear_delta
from nnviz.parts.descent.phases import Error, Update
from nnviz.parts.panels.bump_sum import Bump, bump_sum, heaviest, stated
from nnviz.parts.panels.groups import resizers
from nnviz.parts.panels.plane import Plane
from nnviz.parts.panels.prototypes import as_images
from nnviz.parts.panels.samples import output_names
from nnviz.parts.panels.supervised import supervised_panels
from nnviz.parts.readout.formulas import LayerFormulas, Sources
from nnviz.parts.readout.model import Output
from nnviz.parts.readout.presenter import MOST_LISTED, ReadoutPresenter

_MOST_PICTURES = 256
_beta_symbol = partial(indexed, "β")


def _centre_symbol(feature: Index, unit: Index) -> Symbol:
    return indexed("c", unit, feature)


def _squared_distance(unit: Index, values: Array) -> Var:
    return Var(indexed("d", unit, sup="2"), values[at(unit)])


def _frozen() -> Explanation:
    return Explanation((), tr("This parameter is frozen, so it keeps its value."))


class RBFPresenter(ReadoutPresenter[RBF]):
    def describe(self, phase: Phase) -> PhaseInfo:
        units, outputs = self.model.w.shape
        match phase:
            case Cluster():
                title, samples = tr("Nearest centre"), self.each_sample()
                return PhaseInfo(title, self._explain_cluster, uses=[HIDDEN, ROW], subjects=samples)
            case Place():
                title, centres = tr("Place centres"), self._each_centre()
                return PhaseInfo(title, self._explain_place, computes=[CENTRES], uses=[HIDDEN], subjects=centres)
            case Widths():
                title, widths = tr("Widths"), each(LOG_BETA, units, most=MOST_LISTED)
                return PhaseInfo(title, self._explain_widths, computes=[LOG_BETA], uses=[HIDDEN], subjects=widths)
            case Hidden():
                title, hidden = tr("Hidden layer"), self.each_unit(HIDDEN, units)
                return PhaseInfo(
                    title, self._explain_hidden, computes=[HIDDEN], uses=[CENTRES, LOG_BETA], subjects=hidden
                )
            case Solve():
                title, weights = tr("Solve"), self._each_weight(widths=False)
                return PhaseInfo(title, self._explain_solve, computes=[WEIGHTS, BIAS], subjects=weights)
            case Output():
                title, top = tr("Output"), self.each_unit(OUTPUT, outputs)
                return PhaseInfo(title, self._explain_output, computes=[OUTPUT], uses=[WEIGHTS, BIAS], subjects=top)
            case Gradient():
                title, top = tr("Gradient term"), self.each_unit(OUTPUT, outputs)
                return PhaseInfo(title, self._explain_gradient, computes=[DELTA], uses=[OUTPUT, HIDDEN], subjects=top)
            case Update():
                title, weights = tr("Update"), self._each_weight(widths=self.model.settings["learn_widths"])
                return PhaseInfo(title, self._explain_update, computes=[WEIGHTS, BIAS, LOG_BETA], subjects=weights)
        return super().describe(phase)

    def stage(self) -> str:
        if not self.before["placed"]:
            return tr("Stage 1: placing the centres")
        if self.model.exact or not self.model.settings["learn_widths"]:
            return tr("Stage 2: fitting the weights")
        return tr("Stage 2: fitting weights and widths")

    # What a phase is about, given what has been clicked

    @cached_property
    def unit(self) -> int:
        """The picked hidden unit, or else the one nearest to the row."""
        pick = self.latest(HIDDEN, LOG_BETA, WEIGHTS, CENTRES)
        if pick and (unit := pick.at[-1 if pick.part == CENTRES else 0]) < len(self.model.centres):
            return unit
        return int(self._row_distances().argmin())

    @property
    def feature(self) -> int:
        pick = self.latest(INPUT, CENTRES)
        return self.picked(pick.part, len(self.data.features))[0] if pick else 0

    @property
    def output(self) -> int:
        pick = self.latest(OUTPUT, TARGET, DELTA, BIAS, WEIGHTS)
        return pick.at[-1] if pick and pick.at[-1] < len(self.model.bias) else 0

    @property
    def parameter(self) -> Part:
        """The kind of parameter whose change is explained."""
        pick = self.latest(WEIGHTS, BIAS, LOG_BETA)
        return pick.part if pick else WEIGHTS

    def _each_centre(self) -> Subjects:
        for unit, feature in product(*(listed(size, MOST_LISTED) for size in self.model.centres.shape)):
            yield (Pick(CENTRES, (feature, unit)),)

    def _each_weight(self, widths: bool) -> Subjects:
        units, outputs = self.model.w.shape
        for place in product(listed(units, MOST_LISTED), listed(outputs, MOST_LISTED)):
            yield (Pick(WEIGHTS, place),)
        yield from each(BIAS, outputs, most=MOST_LISTED)
        if widths:
            yield from each(LOG_BETA, units, most=MOST_LISTED)

    # The first stage

    def _row_distances(self) -> Array:
        """Return the row's squared distance from each centre, as the step began."""
        return np.square(self.presented.x[:, self.member] - self.before[CENTRES]).sum(1)

    def _distance(self, distances: Array, feature: int | None) -> Formula:
        centre = Var(_centre_symbol("i", self.unit), self.before[CENTRES][self.unit])
        return Formula(_squared_distance(self.unit, distances), Sum("i", (self.input("i") - centre) ** 2, keep=feature))

    def _explain_cluster(self, phase: Cluster) -> Explanation:
        h, winner, distances = self.notation.hidden.index, int(phase.winners[self.member]), self._row_distances()
        least = Formula(_squared_distance(winner, distances), Best("min", h, _squared_distance(h, distances)))
        sentence = tr(
            "Every row joins its nearest centre; this one joins centre {unit}. The targets play no part.",
            unit=winner + 1,
        )
        return Explanation((self._distance(distances, None), least), sentence)

    def _explain_place(self, phase: Place) -> Explanation:
        unit, feature, cluster = self.unit, self.feature, self.passed(Cluster)
        if is_frozen(self.model.frozen, CENTRES, (unit, feature)):
            return _frozen()
        if cluster is None:
            rows = self.model.drawn[[unit]]
            number = self.model.rows.numbers[rows[0]]
            sentence = tr("Centre {unit} is a copy of row {row}, drawn at random.", unit=unit + 1, row=number)
        elif len(rows := np.flatnonzero(cluster.winners == unit)):
            sentence = tr(
                "Centre {unit} moves to the mean of the rows that joined it. This repeats until no centre "
                "moves, {most} times at most.",
                unit=unit + 1,
                most=MOST_ROUNDS,
            )
        else:
            return Explanation((), tr("No row joined centre {unit}, so it stays where it is.", unit=unit + 1))
        k, values = self.notation.sample, self.presented.x[feature, rows]
        centre = Var(_centre_symbol(feature, unit), self.model.centres[unit, feature])
        if len(rows) == 1:
            only = Var(indexed("x", feature, sup=f"[{rows[0] + 1}]"), values[0])
            return Explanation((Formula(centre, only, "←"),), sentence)
        mean = 1 / Var(indexed("N", unit), len(rows)) * Sum(k, Var(indexed("x", feature, sup=k), values))
        return Explanation((Formula(centre, mean, "←"),), sentence)

    def _explain_widths(self, phase: Widths) -> Explanation:
        unit, between = self.unit, phase.between[self.unit]
        if is_frozen(self.model.frozen, LOG_BETA, (unit,)):
            return _frozen()
        neighbours = [other for other in between.argsort()[:2].tolist() if np.isfinite(between[other])]
        near = [Var(indexed("d", unit, other, sup="2"), between[other]) for other in neighbours]
        gap = Var(indexed("r", unit, sup="2"), phase.gaps[unit])
        spread = Var(Symbol("s"), self.model.settings["spread"])
        formulas = [Formula(Var(_beta_symbol(unit), self.model.beta[unit]), 1 / (2 * spread**2 * gap), "←")]
        if near:
            formulas.insert(0, Formula(gap, (near[0] + near[1]) / 2 if len(near) == 2 else near[0]))
        sentence = tr(
            "The radius of unit {unit} is s times r, the typical distance to its neighbours, or the data's "
            "spread if it has none. A larger β is a narrower bump.",
            unit=unit + 1,
        )
        return Explanation(tuple(formulas), sentence)

    # The second stage

    @cached_property
    def hidden(self) -> Hidden:
        blank = self.blank(len(self.model.centres))
        return self.passed(Hidden) or Hidden(self.model.beta, blank, blank)

    @cached_property
    def readout(self) -> LayerFormulas:
        used = self.model.parameters if self.model.exact else self.before  # least squares finds the weights first
        letters = replace(self.notation.hidden, output=self.notation.radial, weight=self.notation.output.weight)
        return self.output_layer((Sources(WEIGHTS, used[WEIGHTS], self.hidden.outputs, letters),), BIAS, used[BIAS])

    def _hidden_symbol(self, unit: Index, sample: str = "") -> Symbol:
        return indexed(self.notation.radial, unit, sup=sample)

    def _explain_hidden(self, phase: Hidden) -> Explanation:
        unit, distances = self.unit, phase.distances[:, self.member]
        bell = call("exp", -(Var(_beta_symbol(unit), phase.beta[unit]) * _squared_distance(unit, distances)))
        formulas = (
            self._distance(distances, self.feature if self.latest(CENTRES) else None),
            Formula(Var(self._hidden_symbol(unit), phase.outputs[unit, self.member]), bell),
        )
        sentence = tr(
            "Hidden unit {unit} measures how far the row is from its centre. It answers 1 at the centre, "
            "and fades to 0 far away.",
            unit=unit + 1,
        )
        return Explanation(formulas, sentence)

    def _explain_solve(self, phase: Solve) -> Explanation:
        column = -1 if self.parameter == BIAS else self.unit
        if not self.model.free_w[self.output, column]:
            return _frozen()
        if self.model.ridge[column]:
            sentence = tr(
                "All the weights are solved for at once. Each fits u, the part of the targets that the others "
                "leave over, but the penalty R shrinks it towards 0."
            )
        else:
            sentence = tr(
                "All the weights are solved for at once. Each is then the best fit to u, the part of the targets "
                "that the others leave over."
            )
        return Explanation(self._normal_equation(phase.matrix[self.output], column), sentence)

    def _normal_equation(self, weights: Array, column: int) -> tuple[Formula, ...]:
        """Return one of an output's weights as the best fit to what the others leave over. Column −1 is the bias."""
        readout, k, ridge = self.readout, self.notation.sample, self.model.ridge[column]
        signals, others = with_dummy(self.hidden.outputs), weights.copy()
        others[column] = 0
        left = Var(Symbol("u", k), self.presented.y[self.output] - others @ signals, "error")
        if column == -1:
            sign, count = self.notation.sign, self.count + Var(Symbol("R"), ridge) if ridge else self.count
            bias = Var(readout.bias_symbol(self.output), sign * weights[column])
            return (Formula(bias, sign / count * Sum(k, left, keep=self.member)),)
        hidden = Var(self._hidden_symbol(column, k), signals[column])
        above, below = Var(Symbol("A"), hidden.value @ left.value), Var(Symbol("B"), hidden.value @ hidden.value)
        sums = Formula(above, Sum(k, hidden * left, keep=self.member)), Formula(below, Sum(k, hidden**2))
        if below.value + ridge < 1e-16:  # no row is in reach, so the equation says nothing
            return sums
        weight = Var(readout.weight_symbol(readout.sources[0], column, self.output), weights[column], "weight")
        return *sums, Formula(weight, above / (below + Var(Symbol("R"), ridge) if ridge else below))

    def _explain_output(self, phase: Output) -> Explanation:
        sentence = tr("The output is linear: it adds up the bumps, each times its weight, and a constant.")
        return Explanation(self.readout.forward(self.output, self.readout.sources[0], self.unit), sentence)

    def _explain_gradient(self, phase: Gradient) -> Explanation:
        readout, unit, j = self.readout, self.unit, self.notation.output.index
        weights = Var(readout.weight_symbol(readout.sources[0], unit, j), self.before[WEIGHTS][unit], "weight")
        returned = Var(indexed("e", unit), readout.delta_sign * phase.returned[unit, self.member], "error")
        formulas = self.output_gradient(self.output), Formula(returned, Sum(j, weights * readout.delta(j)))
        if self.model.settings["learn_widths"] and self.notation.derivatives:
            used = tr(
                "It goes back through the weights to unit {unit}, which can use it to change its width.", unit=unit + 1
            )
            sentence = f"{say_linear_delta()} {used}"
        elif self.model.settings["learn_widths"]:
            sentence = tr(
                "A linear output's gradient term is simply the target minus the output. It goes back through "
                "the weights to unit {unit}, which can use it to change its width.",
                unit=unit + 1,
            )
        elif self.notation.derivatives:
            unused = tr("The widths are not learning, so what goes back to unit {unit} is not used.", unit=unit + 1)
            sentence = f"{say_linear_delta()} {unused}"
        else:
            sentence = tr(
                "A linear output's gradient term is simply the target less the output. The widths are not "
                "learning, so what goes back to unit {unit} is not used.",
                unit=unit + 1,
            )
        return Explanation(formulas, sentence)

    def _explain_update(self, phase: Update) -> Explanation:
        if self.parameter != LOG_BETA:
            sources = None if self.parameter == BIAS else self.readout.sources[0]
            return explain_update(self, phase, self.readout.with_gradient(sources, self.unit, self.output))
        if not self.model.settings["learn_widths"]:
            return _frozen()
        unit, k, hidden, gradient = self.unit, self.notation.sample, self.hidden, self.earlier(Gradient)
        returned = Var(indexed("e", unit, sup=k), self.notation.delta_sign * gradient.returned[unit], "error")
        outputs = Var(self._hidden_symbol(unit, k), hidden.outputs[unit])
        distances = Var(indexed("d", unit, k, sup="2"), hidden.distances[unit])
        beta = Var(_beta_symbol(unit), hidden.beta[unit])
        slope = (-beta if self.notation.derivatives else beta) * Sum(
            k, returned * outputs * distances, keep=self.member
        )
        return explain_update(self, phase, Weight(LOG_BETA, (unit,), indexed("log β", unit), slope, len(self.batch())))

    # Pictures

    def network(self) -> Figure:
        model, count = self.model, len(self.model.centres)
        hidden = self._hidden_group()
        output = self.output_group(2, self.output if isinstance(self.phase, Output | Error | Gradient) else None)
        if self.data.image and count <= _MOST_PICTURES:
            images, scale = as_images(self.data, model.centres)
            hidden = replace(hidden, pictures=images, picture_scale=scale)
        elif len(self.data.features) == 2 and count <= _MOST_PICTURES:
            maps = panels.pictures(self, 28 if count <= 30 else 16)
            sums = np.tensordot(model.w.T, maps, 1) + model.bias[:, None, None]
            hidden, output = replace(hidden, pictures=maps), replace(output, pictures=sums)
        return Network((self.input_group(), hidden, output), self._links())

    def _hidden_group(self) -> Group:
        count = len(self.model.centres)
        outputs = Quantity(self._hidden_symbol, self.hidden.outputs[:, self.member].copy(), part=HIDDEN)
        most = MOST_UNITS if self.model.settings["centres"] == "hand" else min(len(self.batch()), MOST_UNITS)
        return Group(
            HIDDEN,
            tr("Hidden"),
            count,
            column=1,
            detail=str(count),
            value=outputs if self.passed(Hidden) else None,
            scale=Scale.upward(1),
            notes=(Quantity(_beta_symbol, self.model.beta, part=LOG_BETA),),
            focus=self.unit if isinstance(self.phase, Cluster | Place | Widths | Hidden) else None,
            **resizers(count, (1, most), "units"),
        )

    def _links(self) -> tuple[Links, Links]:
        model, w = self.model, self.model.w.copy()
        centres = Quantity(_centre_symbol, model.centres.T.copy(), part=CENTRES, parameter=CENTRES, transposed=True)
        first = Links(INPUT, HIDDEN, centres, frozen=model.frozen[CENTRES].T if CENTRES in model.frozen else None)
        symbol = partial(self.readout.weight_symbol, self.readout.sources[0])
        weights = Quantity(symbol, w, part=WEIGHTS, parameter=WEIGHTS)
        second = Links(HIDDEN, OUTPUT, weights, frozen=model.frozen.get(WEIGHTS))
        match self.phase:
            case Place(moves):
                first = replace(first, flow="update", signal=moves.T, focus=(self.feature, self.unit))
            case Hidden():
                first = replace(first, flow="forward", signal=self.presented.x[:, [self.member]] - model.centres.T)
            case Output():
                second = replace(second, flow="forward", signal=w * self.hidden.outputs[:, [self.member]])
            case Gradient(delta):
                second = replace(second, flow="error", signal=self.notation.delta_sign * w * delta[:, self.member])
            case Solve() | Update():
                focus = (self.unit, self.output) if self.parameter == WEIGHTS else None
                second = replace(second, flow="update", signal=w - self.before[WEIGHTS], focus=focus)
        return first, second

    def _bump_sum(self) -> Figure:
        """Draw the receptive fields beside the bumps and their sum. Only the second stage weights them."""
        model, plane, placed = self.model, Plane(self), bool(self.before["placed"])
        names = output_names(self.data, len(model.bias))[:100]
        chooser = self.chooser("output", tr("Output"), dict(enumerate(names)), default=self.output)
        j, hidden, links = chooser.current, self._hidden_group(), self._links()[1]
        output = self.output_group(2, None)
        updated = bool(self.passed(Update))  # the row's outputs are then those of parameters that are no longer drawn
        maps, bumps = panels.pictures(self, 32 if hidden.size <= 100 else 16), []
        for h in heaviest(model.w[:, j] if placed else np.zeros(hidden.size), self.unit if self.view.picks else None):
            numbers = [stated(hidden.notes[0], h, focus=isinstance(self.phase, Widths) and h == self.unit)]
            if placed:
                numbers = [stated(links.weights, h, j, focus=links.focus == (h, j))]
            if updated:
                numbers.append(stated(hidden.notes[0], h))
            elif hidden.value:
                numbers.append(stated(hidden.value, h))
            ink = int(panels.unit_inks(np.array(h)))
            heading = Label((0, 0), str(h + 1), size=11, ink=ink, pill=True, pick=Pick(HIDDEN, (h,)))
            picture = model.w[h, j] * maps[h] if placed else maps[h]
            bumps.append(Bump(heading, picture, Pick(HIDDEN, (h,)), numbers, focus=hidden.focus == h))
        later = [Label((0, 0), tr("not yet weighted"), size=12)]
        total = Bump(Label((0, 0), tr("sum")), maps.sum(0), Pick(OUTPUT, (j,)), later)
        if placed:
            computed = () if updated else (output.value, output.notes[-1])
            results = [stated(each, j) for each in (output.notes[0], *computed) if each]
            picture = np.tensordot(model.w[:, j], maps, 1) + model.bias[j]
            heading = Label((0, 0), panels.total_name(self))
            total = Bump(
                heading, picture, total.pick, results, focus=isinstance(self.phase, Output) and j == self.output
            )
        plot = panels.receptive_fields(self, self.unit)
        if plane.projected:
            sliced = tr("Each picture is a slice through the mean of the data.")
            plot = replace(plot, note=f"{plot.note} {sliced}")
        if len(names) > 1:
            plot = replace(plot, choosers=(*plot.choosers, chooser))
        scale = output.scale if placed else Scale.upward(total.picture.max())
        return bump_sum(plot, plane, bumps, total, scale, count=hidden.size)

    def panels(self) -> dict[str, Panel]:
        data, unit = self.data, self.unit
        own = {"fields": Panel(tr("Receptive fields"), partial(panels.receptive_fields, self, unit))}
        if len(data.features) == 1 and not data.classes:
            own = {"bumps": Panel(tr("Bumps"), partial(panels.bump_curves, self, unit))}
        elif data.image:
            own = {"centres": Panel(tr("Centres"), partial(panels.centre_images, self, unit))} | own
        else:
            own["bumps"] = Panel(tr("Bumps"), self._bump_sum)
        own["hidden"] = Panel(tr("Hidden space"), partial(panels.hidden_space, self, self._hidden_symbol))
        return own | supervised_panels(self, self.model.weights.size + 200 * len(self.model.centres))
