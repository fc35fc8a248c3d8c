"""The genetic search in formulas, matrices and a picture."""

from dataclasses import replace

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Best, Sum, Var, call
from nnviz.core.figures import Axis, Bars, Figure, Mark, Path, Plot, Points, Stack
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol, indexed
from nnviz.core.matrices import Block, MatrixEquation, number, vector
from nnviz.core.model import Phase
from nnviz.core.picks import Part
from nnviz.core.presenter import Explanation, PhaseInfo, each
from nnviz.core.text import tr
from nnviz.core.why import Comparison, Reason, Why, var
from nnviz.parts.search.account import Account, finite
from nnviz.parts.search.genetic import Crossover, Fitness, Genetic, KeepBest, Mutate, Select

CANDIDATE = Part("candidate")  # a member of the population, or the child that takes its place


class GeneticAccount(Account):
    method: Genetic

    def describe(self, phase: Phase) -> PhaseInfo | None:
        parts, members = self.model.layer_parts, each(CANDIDATE, self.size)
        uses = [CANDIDATE, *parts]
        match phase:
            case Fitness():
                return PhaseInfo(tr("Fitness"), self._explain_fitness, computes=[CANDIDATE], subjects=members)
            case KeepBest():
                return PhaseInfo(tr("Keep the best"), self._explain_best, computes=parts, subjects=self.each_weight())
            case Select():
                return PhaseInfo(tr("Selection"), self._explain_select, uses=[CANDIDATE], subjects=members)
            case Crossover():
                return PhaseInfo(tr("Crossover"), self._explain_crossover, uses=uses, subjects=self.each_weight())
            case Mutate():
                return PhaseInfo(tr("Mutation"), self._explain_mutate, uses=uses, subjects=self.each_weight())
        return None

    @property
    def size(self) -> int:
        return len(self.method.offsets)

    @property
    def member(self) -> int:
        return self.presenter.picked(CANDIDATE, self.size, default=(1,))[0]

    @property
    def child(self) -> int:
        """The row of the child in question. The first place of the next generation is kept for the best member."""
        return max(self.member - 1, 0)

    @property
    def fitness(self) -> Fitness:
        return self.presenter.earlier(Fitness)

    @property
    def parents(self) -> list[int]:
        return self.presenter.earlier(Select).parents[:, self.child].tolist()

    def _error_of(self, member: int) -> Var:
        return self.error(self.fitness.errors[member], sup=f"[{member + 1}]")

    def _gene(self, member: int, place: int) -> Var:
        return self.weight(place, self.fitness.population[member], sup=f"[{member + 1}]")

    def _explain_fitness(self, phase: Fitness) -> Explanation:
        member = self.member
        line = self.error_formula(phase.errors[member], phase.population[member], sup=f"[{member + 1}]")
        sentence = tr(
            "Each of the {count} members is a whole set of weights, and member 1 is the network that is drawn. "
            "The less error a member has, the fitter it is.",
            count=self.size,
        )
        return Explanation((line,), self.with_penalty(sentence))

    def _explain_best(self, phase: KeepBest) -> Explanation:
        place = (self.clicked() or [0])[0]
        lines = (
            Formula(
                Var(Symbol("best"), phase.best + 1), Best("argmin", "q", self.error(self.fitness.errors, sup="[q]"))
            ),
            Formula(self.weight(place, self.model.weights), self._gene(phase.best, place), "←"),
        )
        sentence = tr(
            "Member {member} has the least error. It becomes the network, and passes unchanged to the next generation.",
            member=phase.best + 1,
        )
        return Explanation(lines, sentence)

    def _explain_select(self, phase: Select) -> Explanation:
        pairs = phase.rivals[:, :, self.child].T.tolist()
        lines = (
            Formula(self.error(self.fitness.errors[parent], sup=name), call("min", *map(self._error_of, pair)))
            for name, parent, pair in zip("AB", self.parents, pairs, strict=True)
        )
        sentence = tr(
            "Each parent is the better of two members drawn at random. The next member {child} is the child of "
            "members {first} and {second}.",
            child=self.child + 2,
            first=self.parents[0] + 1,
            second=self.parents[1] + 1,
        )
        return Explanation(tuple(lines), sentence)

    def _explain_crossover(self, phase: Crossover) -> Explanation:
        place = (self.clicked() or [0])[0]
        coin = Var(Symbol("u"), phase.from_first[self.child, place])
        first, second = (self._gene(parent, place) for parent in self.parents)
        line = Formula(self.weight(place, phase.children[self.child], suffix="′"), coin * first + (1 - coin) * second)
        return Explanation(
            (line,), tr("For each weight of the child, a coin u decides which parent it is copied from.")
        )

    def _explain_mutate(self, phase: Mutate) -> Explanation:
        child, settings = self.child, self.model.all_settings
        place = (self.clicked() or [int(phase.mutated[child].argmax())])[0]
        old = self.weight(place, self.presenter.earlier(Crossover).children[child], suffix="′")
        z = Var(Symbol("ξ"), self.signs[place] * phase.z[child, place])
        change = Var(Symbol("u"), phase.mutated[child, place]) * Var(Symbol("σ"), settings["jump"]) * z
        sentence = tr(
            "Unless the weight is frozen, u is 1 with probability {rate}, and ξ is a standard normal draw. The "
            "children and the best member are the next generation.",
            rate=f"{settings['mutation']:g}",
        )
        return Explanation((Formula(self.weight(place, phase.children[child], suffix="′′"), old + change),), sentence)

    def matrices(self, phase: Phase) -> list[MatrixEquation]:
        places, child = range(len(self.start)), self.child

        def member(which: int) -> Block:
            sup, values = f"[{which + 1}]", self.fitness.population[which]
            block = self.column("w", values, places, lambda place: self.symbol(place).decorated(sup=sup))
            return Block(Symbol("w", sup=sup), block.values, block.entry, pick=block.pick, signed=True)

        def coins(name: str, values: Array) -> Block:
            return vector(lambda i: indexed(name, i), values)

        match phase:
            case Fitness():
                letter = self.notation.error
                errors = Block(Symbol(letter), phase.errors[:, None], lambda r, _: Symbol(letter, sup=f"[{r + 1}]"))
                return [MatrixEquation(errors)]
            case KeepBest():
                return [MatrixEquation(self.weights(self.model.weights, places), member(phase.best), "←")]
            case Crossover():
                u, (first, second) = phase.from_first[child], map(member, self.parents)
                mixed = coins("u", u) * first + coins("(1−u)", ~u) * second
                return [MatrixEquation(self.weights(phase.children[child], places, suffix="′"), mixed)]
            case Mutate():
                old = self.weights(self.presenter.earlier(Crossover).children[child], places, suffix="′")
                z = self.column("ξ", phase.z[child], places, lambda i: indexed("ξ", i))
                change = number(Var(Symbol("σ"), self.model.all_settings["jump"])) * (
                    coins("u", phase.mutated[child]) * z
                )
                return [MatrixEquation(self.weights(phase.children[child], places, suffix="′′"), old + change)]
        return [MatrixEquation(member(parent)) for parent in dict.fromkeys(self.parents)]

    def why(self) -> Why:
        errors, e, n = self.fitness.errors, self.notation.error, Var(Symbol("N"), self.size)
        aim = tr(
            "The search is a heuristic. Selection favours low errors, and crossover and mutation try new weights near "
            "them. Nothing promises the lowest error."
        )
        rank = Var(Symbol("q"), np.arange(1, self.size + 1))
        ranked = Var(Symbol(e, "q"), np.sort(errors))
        of_parent = var(e + "_{parent}", np.minimum.outer(errors, errors).mean())
        mean = var(e + "_{mean}", errors.mean())
        reasons = (
            Reason(
                tr(
                    "Rank the N members from the best. Of the N² draws of two, the member of rank q wins 2(N − q) + 1. "
                    "That gives a parent's expected error."
                ),
                Formula(of_parent, Sum("q", (2 * (n - rank) + 1) / n**2 * ranked)),
            ),
            Reason(
                tr("So on average a parent is at least as good as a member taken at random."),
                Formula(mean, 1 / n * Sum("q", ranked)),
                Comparison(of_parent, "≤", mean),
            ),
            Reason(
                tr(
                    "The best member always survives, so the network's error cannot rise. The check measures it afresh."
                ),
                Comparison(
                    var(e + "_{after}", self.error_at(self.model.weights)), "≤", self.error(self.error_at(self.start))
                ),
            ),
        )
        return Why(aim, reasons)

    def candidates(self) -> Array:
        fitness, bred = self.presenter.passed(Fitness), self.presenter.passed(Mutate)
        members = fitness.population if fitness else self.method.population(self.model)
        return finite(np.vstack([members, bred.children]) if bred else members)

    def _generation(self) -> tuple[Array, Array]:
        """Return the members and their errors."""
        if fitness := self.presenter.passed(Fitness):
            return fitness.population, finite(fitness.errors)
        population = self.method.population(self.model)
        return population, finite(self.error_at(population))

    def ranking(self) -> Figure:
        """Return the members' errors from the least, above how often each was chosen as a parent."""
        errors = self._generation()[1]
        ranks = 1 + errors.argsort(kind="stable").argsort()
        across = Axis(tr("members, from the best to the worst"), (0.3, self.size + 0.7), at=(1, self.size))
        best = Points(np.array([[1, errors.min()]]), ink="negative", style="star", sizes=18)
        top = max(float(errors.max()), 1e-30)
        up = Axis(tr("Mean error"), (-0.1 * top, 1.1 * top))  # with room for a star at 0
        plot = Plot(across, up, (Bars(ranks, errors, ink="muted", part=CANDIDATE), best))
        if not (selected := self.presenter.passed(Select)):
            return plot
        times = np.bincount(selected.parents.ravel(), minlength=self.size)
        ranked = np.sort(errors)[:, None]
        wins = (ranked <= errors).sum(axis=1) + (ranked < errors).sum(axis=1)  # as the first of a pair, or the second
        expected = np.column_stack([np.sort(ranks), selected.parents.size * wins / self.size**2])
        line = Path(expected, name=tr("expected on average"), ink="text", style="dashed")
        counts = Axis(tr("times a parent"), (0, float(max(times.max(), 3) + 1)))
        chosen = Plot(across, counts, (Bars(ranks, times, ink="error", part=CANDIDATE), line))
        return Stack((("", replace(plot, x=across._replace(name=""))), ("", chosen)), columns=1)

    def picture(self, surface: Plot) -> Figure:
        passed, x = self.presenter.passed, np.arange(self.size)
        population, errors = self._generation()
        places = self.on_surface(surface, population)
        bars: list[Mark] = [Bars(x, errors, ink="muted", part=CANDIDATE)]
        over: list[Mark] = [Points(places, ink="accent", sizes=8, part=CANDIDATE)]
        if kept := passed(KeepBest):
            best = np.array([[kept.best, errors[kept.best]]])
            bars.append(Points(best, name=tr("best"), ink="negative", style="star", sizes=18))
        if passed(Select):
            bars.append(Points(np.column_stack([x, errors])[self.parents], name=tr("parents"), ink="error"))
            over.append(Points(places[self.parents], ink="error", style="ring"))
        if bred := passed(Mutate) or passed(Crossover):
            children = self.on_surface(surface, bred.children)
            family = np.array([places[self.parents[0]], children[self.child], places[self.parents[1]]])
            over.append(Points(children, name=tr("children"), ink="error", style="hollow", sizes=7))
            over.append(Path(family, ink="error", style="thin"))
        across = Axis(tr("member"), (-0.7, self.size - 0.3), ticks=[str(k + 1) for k in x])
        plot = Plot(across, Axis(tr("Mean error"), (0, max(float(errors.max()), 1e-30) * 1.1)), tuple(bars))
        note = tr("Each dot is a member, placed by two of its weights.")
        return self.beside(tr("Population"), plot, surface, over, note)
