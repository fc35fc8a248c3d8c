"""The formulas and sentences of one weight's update, and of the review that ends an epoch."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from nnviz.core.expression import Call, Digits, Expr, Piece, Var, call, holds, lift
from nnviz.core.formula import Formula
from nnviz.core.frozen import is_frozen
from nnviz.core.markup import Symbol, derivative
from nnviz.core.presenter import Explanation, PhaseInfo, Presenter
from nnviz.core.text import Phrase, tr
from nnviz.maths.optimisers import Adadelta, Adagrad, Adam, AdaptiveRate, Momentum, PerWeightRate
from nnviz.parts.descent.model import GradientModel
from nnviz.parts.descent.phases import Review, Update

# Zhou's α and β are net inputs, and an RBF unit's β is its sharpness, so no constant has those letters alone.
_LETTERS = {
    "learning_rate": Symbol("η"),
    "momentum": Symbol("μ"),
    "rho": Symbol("ρ"),
    "beta_1": Symbol("β", 1, sup="Adam"),
    "beta_2": Symbol("β", 2, sup="Adam"),
    "epsilon": Symbol("ε"),
    "l2_lambda": Symbol("λ"),
    "weight_decay": Symbol("κ"),
    "l1": Symbol("λ", 1),
}
_SENTENCES = {
    "sgd": Phrase("The weight moves against its gradient G, penalties included, at the rate {rate}."),
    "momentum": Phrase(
        "The weight keeps a share μ of its last change, so steady pushes add up and swings cancel. On a "
        "steady slope the effective rate is η/(1 − μ) = {rate}."
    ),
    "adagrad": Phrase(
        "Adagrad sums this parameter's squared gradients in s. While η stays the same, its effective rate "
        "η′, now {rate}, cannot rise."
    ),
    "rmsprop": Phrase(
        "RMSProp keeps a running mean s of this parameter's squared gradients, so its effective rate η′, now {rate}, "
        "rises where the slope is gentle."
    ),
    "adadelta": Phrase(
        "Adadelta divides the size of this parameter's recent steps, kept in u as s keeps its gradients, by the size "
        "of those gradients. Its effective rate η′ is now {rate}."
    ),
    "adam": Phrase(
        "Adam keeps running means of G and G². Both began at 0, so after t = {updates} updates its own "
        "β₁ and β₂ correct them: p′ = p/(1 − β₁ᵗ), s′ = s/(1 − β₂ᵗ). The effective rate is the "
        "fraction, {rate}."
    ),
    "adaptive": Phrase(
        "The factor r is revised after each epoch, by whether the error fell or rose. The effective "
        "rate η′ is now {rate}."
    ),
}


@dataclass(frozen=True)
class Weight:
    """One entry of a parameter, as it is shown: `sign` times what is stored."""

    name: str
    index: tuple[int, ...]
    symbol: Symbol
    gradient: Expr  # ∂E/∂(the shown weight), summed over the batch
    count: int = 1  # samples in the batch
    sign: float = 1.0
    of_error: bool = True  # the gradient is that of the error, and not of some other score


class _Setting(Var):
    """Printed in full: 0.999 rounded to 1 would make nonsense of 1 − β."""

    def print(self, digits: Digits | None) -> Piece:
        return super().print(digits and replace(digits, extra=11))


class _UpdateFormulas:
    """The lines by which the optimiser changes one weight."""

    def __init__(self, presenter: Presenter[Any], phase: Update, weight: Weight) -> None:
        self.model: GradientModel = presenter.model
        self.before, self.weight = presenter.before, weight
        self.count = Var(Symbol(presenter.notation.count), weight.count)
        self.old = Var(weight.symbol, weight.sign * presenter.before[weight.name][weight.index], "weight")
        self.new = Var(weight.symbol, weight.sign * self.entry(self.model.weights), "weight")
        self.delta = weight.symbol.decorated("Δ")
        self.change = Var(self.delta, weight.sign * self.entry(phase.change))
        self.rate = self.constant("learning_rate")
        if self.model.plain:
            found = -self.entry(phase.descent) / (weight.count if self.model.averaged else 1)
        else:
            found = self.entry(self.model.gradient)
        self.as_derivative = presenter.notation.derivatives and self.model.plain and weight.of_error
        name = derivative(Symbol(presenter.notation.error), weight.symbol) if self.as_derivative else Symbol("G")
        self.gradient = Var(name, weight.sign * found, "error")

    def entry(self, flat: Any) -> float:
        return float(self.model.views(flat)[self.weight.name][self.weight.index])

    def constant(self, key: str) -> Var:
        return _Setting(_LETTERS[key], self.model.all_settings[key])

    def kept(self, name: str, symbol: Symbol, sign: float = 1.0) -> tuple[Var, Var]:
        """Return this weight's entry in one of the optimiser's memories, before and after."""
        optimiser, saved = self.model.optimiser, f"optimiser_{name}"
        flats = self.before[saved], getattr(optimiser, optimiser.memory[saved])
        old, new = (Var(symbol, sign * self.entry(flat)) for flat in flats)
        return old, new

    def averaging(self, old: Var, key: str, latest: Expr) -> Expr:
        return self.constant(key) * old + (1 - self.constant(key)) * latest

    def penalised(self) -> Formula:
        settings, several = self.model.all_settings, self.weight.count > 1
        pulls = []
        if settings["l2_lambda"] < 1:
            pulls.append(2 * (1 - self.constant("l2_lambda")) * self.old)
        if settings["weight_decay"] and self.model.decays(self.weight.name):
            pulls.append(self.constant("weight_decay") * self.old)
        if settings["l1"] and self.model.decays(self.weight.name):
            pulls.append(self.constant("l1") * call("sgn", self.old))
        total = self.weight.gradient
        if several and pulls:
            # The samples' terms and the penalties together would not fit a line.
            share = self.weight.count if self.model.averaged else 1
            total = Var(Symbol("G", "data"), total.evaluate() / share, "error")
        elif several and self.model.averaged:
            if isinstance(total, Call) and total.name == "−":
                total = -1 / self.count * total.arguments[0]
            else:
                total = 1 / self.count * total
        if settings["l2_lambda"] < 1:
            total = self.constant("l2_lambda") * total
        for pull in pulls:
            total += self.count * pull if several and not self.model.averaged else pull
        return Formula(self.gradient, total)

    def moved(self, change: Expr) -> list[Formula]:
        return [Formula(self.change, change), Formula(self.new, self.old + self.change, "←")]

    def at_rate(self, value: float, rate: Expr) -> list[Formula]:
        effective = Var(Symbol("η′"), value)
        return [Formula(effective, rate), Formula(self.new, self.old - effective * self.gradient, "←")]

    def lines(self) -> tuple[list[Formula], float]:
        """Return the optimiser's own lines, and its effective rate."""
        optimiser, rate = self.model.optimiser, self.model.all_settings["learning_rate"]
        if isinstance(optimiser, PerWeightRate):
            return self.scaled(optimiser), self.entry(optimiser.rates)
        if isinstance(optimiser, AdaptiveRate):
            rate *= optimiser.factor
            return self.at_rate(rate, self.rate * Var(Symbol("r"), optimiser.factor)), rate
        if isinstance(optimiser, Momentum):
            last = self.kept("change", self.delta, self.weight.sign)[0]
            change = Formula(self.change, self.constant("momentum") * last - self.rate * self.gradient, "←")
            return [change, self.moved(last)[1]], rate / (1 - self.model.all_settings["momentum"])
        if self.as_derivative:
            return [Formula(self.new, self.old - self.rate * self.gradient, "←")], rate
        return self.moved(-self.rate * self.gradient), rate

    def scaled(self, optimiser: PerWeightRate) -> list[Formula]:
        old, squares = self.kept("squares", Symbol("s"))
        square, guard = self.gradient**2, self.constant("epsilon")
        if isinstance(optimiser, Adam):
            last, mean = self.kept("mean", Symbol("p"), self.weight.sign)
            first, second = (1 - self.model.all_settings[key] ** optimiser.t for key in ("beta_1", "beta_2"))
            corrected = self.rate / (call("sqrt", Var(Symbol("s′"), squares.value / second)) + guard)
            return [
                Formula(mean, self.averaging(last, "beta_1", self.gradient), "←"),
                Formula(squares, self.averaging(old, "beta_2", square), "←"),
                Formula(self.new, self.old - corrected * Var(Symbol("p′"), mean.value / first), "←"),
            ]
        total = old + square if isinstance(optimiser, Adagrad) else self.averaging(old, "rho", square)
        rate = self.rate / (call("sqrt", squares) + guard)
        if isinstance(optimiser, Adadelta):
            rate = self.rate * call("sqrt", (self.kept("moves", Symbol("u"))[0] + guard) / (squares + guard))
        return [Formula(squares, total, "←"), *self.at_rate(self.entry(optimiser.rates), rate)]


def explain_update(presenter: Presenter[Any], phase: Update, weight: Weight) -> Explanation:
    """Explain one weight's change, under any optimiser and penalties."""
    update, model = _UpdateFormulas(presenter, phase, weight), presenter.model
    if is_frozen(model.frozen, weight.name, weight.index):
        return Explanation(tuple(update.moved(lift(0))), tr("This parameter is frozen, so it keeps its value."))
    lines, rate = update.lines()
    sentence = _SENTENCES[model.all_settings["optimiser"]]
    if model.plain:
        sentence = Phrase("The weight moves against its gradient G, at the rate {rate}.")
    if update.as_derivative:
        sentence = Phrase("The weight moves against its gradient, at the rate {rate}.")
    if not update.change.value and not model.all_settings["learning_rate"]:
        sentence = Phrase("The learning rate is 0, so nothing is learnt.")
    elif not update.change.value and not update.gradient.value:
        sentence = Phrase("The gradient is 0, so this parameter keeps its value.")
    updates = model.optimiser.t if isinstance(model.optimiser, Adam) else 0
    return Explanation((update.penalised(), *lines), tr(sentence, rate=f"{rate:.4g}", updates=updates))


def say_cross_entropy(targets: Any) -> str:
    """Return the sentence for a sample's cross-entropy. Targets between 0 and 1 name no right answer."""
    if all(target in (0, 1) for target in targets):
        return tr("Cross-entropy grows as the probability that the network gave to the right answer shrinks.")
    return tr("Cross-entropy is least where the outputs equal the targets, though it is not 0 there.")


def say_delta(squared: bool) -> str:
    """Return the sentence for an output's gradient term, where that is ∂L/∂z."""
    if squared:
        return tr(
            "An output's gradient term δ is ∂L/∂z: the output less the target, times the slope of its activation. "
            "Where that is flat, the unit learns little."
        )
    return tr("Under cross-entropy the slope of the activation cancels, so δ = ∂L/∂z is the output less the target.")


def say_reduction(count: int, averaged: bool) -> str:
    """Return whether a batch's gradients are averaged or summed, or nothing for one sample."""
    if count == 1:
        return ""
    if averaged:
        return tr("Gradients of {count} samples are averaged", count=count)
    return tr("Gradients of {count} samples are summed", count=count)


def say_linear_delta() -> str:
    return tr("A linear unit's slope is 1, so δ = ∂L/∂z is simply the output less the target.")


def say_descent(bias: bool) -> str:
    """Return the sentence for a plain update, where that subtracts η ∂L/∂W."""
    if bias:
        return tr("A bias has a constant input of 1, so its gradient is its unit's δ. It moves against that, by η.")
    return tr(
        "A weight's gradient is the δ of the unit it feeds, times the signal it carried. All the weights move "
        "against their gradients together."
    )


def describe_review(presenter: Presenter[Any], phase: Review) -> PhaseInfo:
    """Return the row of a table of phases for the end of an epoch."""
    title = tr("Adapt the rate") if phase.validation_error is None else tr("Validate")
    return PhaseInfo(title, partial(_explain_review, presenter))


def _explain_review(presenter: Presenter[Any], phase: Review) -> Explanation:
    parts = []
    if phase.error is not None:
        parts.append(_adapting(presenter, phase.error))
    if phase.validation_error is not None:
        parts.append(_validating(presenter, phase.validation_error))
    return Explanation(tuple(formula for formula, _ in parts), " ".join(sentence for _, sentence in parts))


def _adapting(presenter: Presenter[Any], error: float) -> tuple[Formula, str]:
    last, old = float(presenter.before["optimiser_last_error"]), Var(Symbol("r"), presenter.before["optimiser_factor"])
    new = Var(Symbol("r"), presenter.model.optimiser.factor)
    if last < 0 or error == last:
        return Formula(new, old, "←"), tr("The error has not yet risen or fallen, so the rate stays.")
    fell = error < last
    changed = old * presenter.model.all_settings["rate_up" if fell else "rate_down"]
    if new.value in (AdaptiveRate.LEAST, AdaptiveRate.MOST):
        changed = call("min" if fell else "max", changed, float(new.value))
    sentence = Phrase("The error rose from {last} to {error}, so the rate shrinks.")
    if fell:
        sentence = Phrase("The error fell from {last} to {error}, so the rate grows.")
    if new.value == old.value:
        sentence = Phrase(
            "The error went from {last} to {error}. The rate stays: it is at its limit, or is multiplied by 1."
        )
    return Formula(new, changed, "←"), tr(sentence, last=f"{last:.6g}", error=f"{error:.6g}")


def _validating(presenter: Presenter[Any], error: float) -> tuple[Formula, str]:
    best, patience = presenter.model.best, presenter.model.all_settings["patience"]
    waited: Expr = lift(0)
    if presenter.before["best_epoch"]:
        lowest = Var(Symbol("E", "best"), presenter.before["best_error"], "error")
        worse = holds(Var(Symbol("E", "val"), error, "error"), "≥", lowest)
        waited = worse * (Var(Symbol("wait"), presenter.before["best_waited"]) + 1)
    if not best.waited:
        sentence = Phrase("The validation error, {error}, is the lowest so far, so these weights are remembered.")
    elif best.waited < patience:
        sentence = Phrase(
            "The validation error is no lower than at epoch {epoch}. Training stops if the wait reaches {most}."
        )
    else:
        sentence = Phrase("The validation error has stopped falling, so the weights go back to those of epoch {epoch}.")
    fields = {"error": f"{error:.4g}", "epoch": best.epoch, "most": patience}
    return Formula(Var(Symbol("wait"), best.waited), waited, "←"), tr(sentence, **fields)
