"""One step of contrastive divergence in formulas and sentences, for one sample of its batch."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Expr, Sum, Var, holds, lift
from nnviz.core.formula import Formula
from nnviz.core.frozen import is_frozen
from nnviz.core.markup import Symbol
from nnviz.core.model import Phase, State
from nnviz.core.presenter import Explanation
from nnviz.core.text import tr
from nnviz.maths.binary import Units
from nnviz.models.rbm.notation import Notation, Side
from nnviz.models.rbm.rule import Data, Gibbs, Hidden, HiddenAgain, Reconstruction, Update
from nnviz.models.rbm.trainer import Batch, Trainer


class Draw(NamedTuple):
    """One layer, driven by the other."""

    side: Side
    units: Units
    time: int  # rounds since the chain's start
    source: Array
    sampled: bool = True  # states are drawn only where the chain goes on from them


def title(phase: Phase) -> str:
    match phase:
        case Hidden():
            return tr("Hidden layer")
        case Gibbs():
            return tr("Gibbs rounds")
        case Reconstruction():
            return tr("Reconstruction")
        case HiddenAgain():
            return tr("Hidden again")
        case Update():
            return tr("Update")
    return tr("Data")


@dataclass
class Working:
    """Knows nothing of where the inputs came from, so it serves any machine in a stack."""

    trainer: Trainer
    phases: Sequence[Phase]  # from `Data` on
    before: State  # the machine's parameters as the step began
    member: int
    zhou: bool

    @cached_property
    def names(self) -> Notation:
        return Notation(self.zhou, self.trainer.k)

    @cached_property
    def batch(self) -> Batch:
        assert isinstance(self.phases[0], Data)
        return self.phases[0].batch

    def stage(self) -> str:
        count = len(self.batch.rows)
        if count == 1:
            return ""
        if self.trainer.averaged:
            return tr("Gradients of {count} samples are averaged", count=count)
        return tr("Gradients of {count} samples are summed", count=count)

    def draw_of(self, phase: Phase) -> Draw | None:
        batch, k = self.batch, self.trainer.k
        match phase:
            case Hidden():
                return Draw("hidden", batch.hidden, 0, batch.data, not self.trainer.persistent)
            case Gibbs():
                return Draw("hidden", batch.gibbs_hidden, k - 1, batch.gibbs_visible.state)
            case Reconstruction(source):
                return Draw("visible", batch.reconstruction, k, source)
            case HiddenAgain():
                return Draw("hidden", batch.hidden_again, k, batch.reconstruction.state, self.trainer.persistent)
        return None

    def own(self, values: Array) -> Array:
        """The chosen sample's row, without the unit that is always on."""
        return values[self.member, :-1].copy()

    def sampling(self, draw: Draw, unit: int, partner: int | None) -> Explanation:
        """`partner` is a unit of the other layer, whose term is to be among those shown."""
        names, (side, units, time, source, sampled) = self.names, draw
        if side == "hidden":
            letter, sender = "i", names.state("visible", time, "i")
            weights = Var(names.weight("i", unit), self.before["weights"][:, unit], "weight")
        else:
            letter = "j"
            sender = names.chain("j") if source is self.batch.chains else names.state("hidden", time - 1, "j")
            weights = Var(names.weight(unit, "j"), self.before["weights"][unit], "weight")
        weighted = Sum(letter, weights * Var(sender, self.own(source)), keep=partner)
        bias = Var(names.bias(side, unit), self.before[f"{side}_bias"][unit])
        # Duda's net includes the bias; Zhou's α and β come before θ.
        net = Var(names.net(side, unit), float(units.net[self.member, unit]) - (bias.value if self.zhou else 0))
        probability = Var(names.probability(side, time, unit), units.probability[self.member, unit])
        random = Var(Symbol("r"), units.draw[self.member, unit])
        state = Var(names.state(side, time, unit), units.state[self.member, unit])
        formulas = (
            Formula(net, weighted if self.zhou else weighted + bias),
            Formula(probability, units.sigmoid.formula(net + bias if self.zhou else net)),
            Formula(state, holds(probability, ">", random)),
        )
        return Explanation(formulas if sampled else formulas[:2], self._say_sampling(draw, unit + 1, bool(state.value)))

    def _say_sampling(self, draw: Draw, unit: int, on: bool) -> str:
        if not draw.sampled:
            outcome = tr("unit {unit} draws no state, as the update uses its probability", unit=unit)
        elif on:
            outcome = tr("unit {unit} is on, as its probability beat the random number r", unit=unit)
        else:
            outcome = tr("unit {unit} is off, as its probability did not beat the random number r", unit=unit)
        if draw.units is self.batch.hidden:
            if self.zhou:
                return tr(
                    "The data drives the hidden units, and θ is added, not subtracted: {outcome}.", outcome=outcome
                )
            return tr("The data drives the hidden units: {outcome}.", outcome=outcome)
        if draw.units is self.batch.gibbs_hidden:
            return tr(
                "The chain goes down and up without the data; after round {time} of {k}, hidden {outcome}.",
                time=draw.time,
                k=self.trainer.k,
                outcome=outcome,
            )
        if draw.source is self.batch.chains:
            return tr(
                "The persistent chain goes on from its own hidden states c, not from the data's: visible {outcome}.",
                outcome=outcome,
            )
        if draw.side == "visible":
            return tr("The same weights carry the hidden states back down: visible {outcome}.", outcome=outcome)
        return tr("The reconstruction drives the hidden units just as the data did: {outcome}.", outcome=outcome)

    def _contrast(self, name: str, index: tuple[int, ...], member: int) -> tuple[Expr, Expr]:
        """What the data did, and what the reconstruction did."""
        names, batch = self.names, self.batch

        def term(time: int, visible: Array, hidden: Units) -> Expr:
            def v() -> Var:
                return Var(names.state("visible", time, index[0]), visible[member, index[0]])

            def p() -> Var:
                return Var(names.probability("hidden", time, index[-1]), hidden.probability[member, index[-1]])

            return v() * p() if name == "weights" else v() if name == "visible_bias" else p()

        return term(0, batch.data, batch.hidden), term(self.trainer.k, batch.reconstruction.state, batch.hidden_again)

    def _parts(self, name: str, index: tuple[int, ...]) -> tuple[Array, Array]:
        """Return what each sample's data adds to a parameter, and what its reconstruction takes away."""
        trainer, batch = self.trainer, self.batch
        rate = trainer.learning_rate / (len(batch.rows) if trainer.averaged else 1)

        def part(visible: Array, hidden: Units) -> Array:
            v = 1.0 if name == "hidden_bias" else visible[:, index[0]].astype(float)
            p = 1.0 if name == "visible_bias" else hidden.probability[:, index[-1]].astype(float)
            return np.asarray(rate * v * p)

        return part(batch.data, batch.hidden), part(batch.reconstruction.state, batch.hidden_again)

    def update(self, name: str, index: tuple[int, ...]) -> Explanation:
        trainer, count = self.trainer, len(self.batch.rows)

        def symbol(prefix: str = "", sample: str = "") -> Symbol:
            if name == "weights":
                return self.names.weight(index[0], index[1], prefix, sample)
            return self.names.bias("visible" if name == "visible_bias" else "hidden", index[0], prefix, sample)

        rate: Expr = Var(Symbol("η"), trainer.learning_rate)
        if trainer.averaged and count > 1:
            rate /= Var(Symbol("m"), count)
        data, rebuilt = self._parts(name, index)
        moved = trainer.change[name][index]
        # Where the two sums cancel, what is left in their last bit is no change.
        dust = np.finfo(moved.dtype).eps * np.abs(data + rebuilt).sum()
        change = Var(symbol("Δ"), moved if abs(moved) > dust else 0)
        old = Var(symbol(), self.before[name][index], "weight")
        new = Formula(Var(symbol(), trainer.machine.parameters[name][index], "weight"), old + change, "←")
        if is_frozen(trainer.frozen, name, index):
            return Explanation((Formula(change, lift(0)), new), tr("This parameter is frozen, so it keeps its value."))

        own_data, own_rebuilt = self._contrast(name, index, self.member)
        part = rate * (own_data - own_rebuilt)
        if not trainer.learning_rate:
            sentence = tr("The learning rate is 0, so nothing is learnt.")
        elif name == "weights":
            sentence = tr(
                "A weight grows if its two units are on together more for the data than for the reconstruction."
            )
        else:
            sentence = tr(
                "A unit is made readier to turn on if it is on more for the data than for the reconstruction."
            )
        if count == 1:
            return Explanation((Formula(change, part), new), sentence)
        parts = data - rebuilt
        own = Formula(Var(symbol("Δ", f"[{self.member + 1}]"), parts[self.member]), part)
        total = Formula(change, Sum("n", Var(symbol("Δ", "[n]"), parts), keep=self.member))
        sentence = tr(
            "{rule} The first line is the part of sample {member}; the second adds up all {count}.",
            rule=sentence,
            member=self.member + 1,
            count=count,
        )
        return Explanation((own, total, new), sentence)
