"""An LVQ step in words and pictures."""

from dataclasses import replace
from functools import partial

import numpy as np

from nnviz.core.expression import Var, call
from nnviz.core.figures import Figure, Group, Links, Network, Quantity
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol, indexed
from nnviz.core.model import Phase
from nnviz.core.picks import UNIT, Part
from nnviz.core.presenter import Explanation, Panel, PhaseInfo
from nnviz.core.text import Phrase, tr
from nnviz.models.lvq import panels
from nnviz.models.lvq.rule import LVQ, MOST_PER_CLASS, Attract, Compare, Compete, Move, Repel
from nnviz.parts.one_layer.presenter import OneLayerPresenter, entry, one_hot, winner_formula
from nnviz.parts.panels.samples import class_names
from nnviz.parts.panels.supervised import supervised_panels

CLASS = Part("class")


class LVQPresenter(OneLayerPresenter[LVQ]):
    def describe(self, phase: Phase) -> PhaseInfo:
        match phase:
            case Compete():
                return self.about_units(tr("Compete"), self._explain_compete)
            case Compare():
                return PhaseInfo(tr("Compare labels"), self._explain_compare, computes=[CLASS])
            case Attract():
                return self.about_weights(tr("Attract"), self._explain_move)
            case Repel():
                return self.about_weights(tr("Repel"), self._explain_move)
        return super().describe(phase)

    @property
    def winner(self) -> int | None:
        compete = self.passed(Compete)
        return compete.c if compete else None

    def default_unit(self) -> int:
        """Return the winner, unless a quiz is about to ask who wins."""
        return 0 if self.view.quiz and isinstance(self.phase, Compete) else super().default_unit()

    def stage(self) -> str:
        return self.say_rate()

    # Formulas and sentences

    def _say(self, sentence: Phrase, **fields: str) -> str:
        """Return the sentence with the numbers of the row and the winner filled in."""
        return tr(sentence, row=self.data.train.numbers[self.batch()[0]], unit=self.earlier(Compete).c + 1, **fields)

    def _explain_compete(self, phase: Compete) -> Explanation:
        i, j, d = self.feature(), self.unit(), np.sqrt(phase.d2)
        distance = Formula(entry("d", d, j), call("sqrt", self.squared_distance(i, j)))
        sentence = Phrase("Each unit measures how far its weights are from row {row}. The nearest, unit {unit}, wins.")
        return Explanation((distance, winner_formula(phase.c, entry("d", d, "j"))), self._say(sentence))

    def _explain_compare(self, phase: Compare) -> Explanation:
        if phase.y_hat == phase.y:
            sentence = Phrase("Unit {unit} and row {row} are both “{own}”: a right answer.")
        else:
            sentence = Phrase("Unit {unit} is “{own}”, but row {row} is “{true}”: a wrong answer.")
        names = class_names(self.data)
        return Explanation((), self._say(sentence, own=names[phase.y_hat], true=names[phase.y]))

    def _explain_move(self, phase: Move) -> Explanation:
        i, j = self.feature(), self.unit()
        if j != self.winner:
            return Explanation((), tr("Unit {unit} did not win, so it stays where it is.", unit=j + 1))
        eta = Var(Symbol("η"), phase.eta)
        rule = eta * (self.input(i) - self.weight(i, j))
        if isinstance(phase, Attract):
            sentence = Phrase("The labels agree, so unit {unit} moves a share η of the way to row {row}.")
        else:
            rule = -rule
            sentence = Phrase("The labels differ, so unit {unit} is pushed away from row {row}.")
        if not phase.eta:
            sentence = Phrase("The learning rate is 0, so nothing is learnt.")
        return Explanation(self.rate_decay(eta) + self.update(i, j, phase.change[i], rule), self._say(sentence))

    # The diagram and the panels

    def network(self) -> Figure:
        labels, names = self.model.labels, class_names(self.data)
        buttons = {} if self.model.settings["start_rows"] else self.resizers("per_class", MOST_PER_CLASS)
        units = self.unit_group(tr("Prototypes"), classes=labels.copy(), **buttons)
        if compete := self.passed(Compete):
            units = replace(units, value=panels.distances(compete), focus=self.unit(), marked=(compete.c,))
        classes = Group(CLASS, tr("Class"), len(names), column=2, names=names, classes=np.arange(len(names)))
        if compare := self.passed(Compare):
            answer = Quantity(partial(indexed, "ŷ"), one_hot(compare.y_hat, len(names)), part=CLASS)
            classes = replace(classes, value=answer, marked=(compare.y,))
        change = self.winners_change(self.phase.change) if isinstance(self.phase, Move) else None
        links = [self.links(isinstance(self.phase, Compete), change)]
        if len(labels) <= panels.MOST_DRAWN:
            belongs = labels[:, None] == np.arange(len(names))
            ties = Quantity(partial(indexed, "m"), belongs.astype(float), part=CLASS)
            links.append(Links(UNIT, CLASS, ties, present=belongs, frozen=belongs))
        return Network((self.input_group(), units, classes), tuple(links))

    def panels(self) -> dict[str, Panel]:
        offered = {"step": Panel(tr("Attract and repel"), partial(panels.step, self))}
        if self.data.image:
            offered["prototypes"] = Panel(tr("Prototypes"), partial(panels.images, self))
        offered["cells"] = Panel(tr("Prototypes in the data"), partial(panels.cells, self))
        offered |= supervised_panels(self, self.model.weights.size)
        if len(self.data.features) <= 2:
            del offered["surface"]  # the cells are that surface
        return offered
