"""What the programs of gradient descent share: the update under each optimiser, the training loop and the score."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Rows
from nnviz.core.picks import Part
from nnviz.core.program import Claims, Constant, Function, Line, Observed, Picking, Program, Step
from nnviz.core.text import Phrase, tr
from nnviz.maths.optimisers import AdaptiveRate
from nnviz.maths.source import ActivationSource, right_source
from nnviz.parts.descent.model import MOST_REVIEWED, GradientModel
from nnviz.parts.descent.phases import Update
from nnviz.parts.descent.settings import CONSTANTS

G = TypeVar("G", bound=GradientModel)
_CONSTANTS = {setting.key: setting for setting in CONSTANTS}
STEADY_OPTIMISERS = ("sgd", "momentum", "adagrad", "adadelta", "rmsprop", "adam")  # those that leave η alone
DESCENT_CLAIMS: Claims = {
    "optimiser": (*STEADY_OPTIMISERS, "adaptive"),
    "reduction": ("sum", "mean"),
    **dict.fromkeys(("learning_rate", "target_error", "l2_lambda", "weight_decay", "l1")),
    **dict.fromkeys(("momentum", "rho", "beta_1", "beta_2", "epsilon", "rate_up", "rate_down")),
}


class Weight(NamedTuple):
    """One of the model's parameters, as the program has it."""

    name: str
    part: Part
    sign: int = 1  # −1 for a threshold, which is minus the bias


class Descent(NamedTuple):
    """The source of −∂E/∂weight, summed over the batch. A threshold's is that of its bias."""

    weight: Weight
    code: str
    hint: str = ""


def output_hint(f: ActivationSource, threshold: str) -> str:
    message = Phrase("Its output: the activation ({name}) of its net input less its threshold {threshold}.")
    return tr(message, name=f.name, threshold=threshold)


def hidden_term_hint(term: str, weights: str) -> str:
    message = Phrase("The hidden gradient term: the activation's derivative, times {term} sent back through {weights}.")
    return tr(message, term=term, weights=weights)


def output_term(f: ActivationSource, squared: bool) -> Line:
    """Return the formula of the outputs' gradient term g."""
    if squared:
        hint = tr("The output gradient term: the activation's derivative, times the target less the output.")
        return Line("g", f.chained("y_hat", "y - y_hat"), hint)
    hint = tr("The output gradient term: under cross-entropy, just the target less the output.")
    return Line("g", "y - y_hat", hint)


def dense_descents(weights: Weight, threshold: Weight, inputs: str, term: str, batched: bool) -> list[Descent]:
    """Return the descents of a fully connected layer, given the names of its inputs and its gradient term."""
    product = tr("For the weight [from, to]: {inputs} at its start times {term} at its end.", inputs=inputs, term=term)
    dummy = tr("For a threshold: its unit's {term} times a constant input of −1.", term=term)
    return [
        Descent(weights, f"({inputs}.T @ {term})" if batched else f"np.outer({inputs}, {term})", product),
        Descent(threshold, f"{term}.sum(axis=0)" if batched else term, dummy),
    ]


def _optimiser_lines(name: str) -> list[Line]:
    """Return an optimiser's formulas. Its constants are named as the settings are, in capitals."""
    squares = tr("The running mean of the squared gradient.")
    mean_square = Line('past["s"]', 'RHO * past["s"] + (1 - RHO) * grad**2', squares)
    divided = tr("Minus the rate times the gradient, divided by the root of s plus ε.")
    scaled = Line("change", '-eta * grad / (np.sqrt(past["s"]) + EPSILON)', divided)
    match name:
        case "momentum":
            hint = tr("The momentum times the last change, less the rate times the gradient.")
            return [Line('change = past["last"]', 'MOMENTUM * past["last"] - eta * grad', hint)]
        case "adagrad":
            return [Line('past["s"]', 'past["s"] + grad**2', tr("The sum of all the squared gradients.")), scaled]
        case "rmsprop":
            return [mean_square, scaled]
        case "adadelta":
            move = 'np.sqrt((past["u"] + EPSILON) / (past["s"] + EPSILON)) * grad'
            return [
                mean_square,
                Line("move", move, tr("The gradient times the root of (u + ε) / (s + ε).")),
                Line('past["u"]', 'RHO * past["u"] + (1 - RHO) * move**2', tr("The running mean of the squared move.")),
                Line("change", "-eta * move", tr("Minus the rate times the move.")),
            ]
    return [
        Line('past["t"]', 'past["t"] + 1', tr("Count this update.")),
        Line('past["p"]', 'BETA_1 * past["p"] + (1 - BETA_1) * grad', tr("The running mean of the gradient.")),
        Line('past["s"]', 'BETA_2 * past["s"] + (1 - BETA_2) * grad**2', squares),
        Line("p_hat", 'past["p"] / (1 - BETA_1 ** past["t"])', tr("Both began at 0, so divide each by its 1 − βᵗ.")),
        Line("s_hat", 'past["s"] / (1 - BETA_2 ** past["t"])'),
        Line(
            "change",
            "-eta * p_hat / (np.sqrt(s_hat) + EPSILON)",
            tr("Minus the rate times p_hat, divided by the root of s_hat plus ε."),
        ),
    ]


class DescentProgram(Program[G]):
    """`step` takes its data, the weights, the rate `eta` and, for an optimiser that has one, its `memory`."""

    @property
    @abstractmethod
    def layout(self) -> Sequence[Weight]:
        """All the weights, in the order of the arguments."""

    @property
    def learning(self) -> Sequence[Weight]:
        """The weights that descend the gradient."""
        return self.layout

    @property
    def settings(self) -> Mapping[str, Any]:
        return self.model.all_settings

    @property
    def optimiser(self) -> str:
        return str(self.settings["optimiser"])

    @property
    def remembers(self) -> bool:
        return self.optimiser not in ("sgd", "adaptive")

    @property
    def is_plain(self) -> bool:
        """Whether a change is just the rate times the descent."""
        return not (self.remembers or self._penalty_constants())

    def obstacle(self) -> str | None:
        if self.optimiser == "adaptive" and len(self.model.data.train) > MOST_REVIEWED:
            return tr("the adaptive rate on more than {count} rows", count=MOST_REVIEWED)
        return None

    def _named(self, flat: Array, signed: bool = True) -> dict[str, Array]:
        views = self.model.views(flat)
        return {w.name: (w.sign if signed else 1) * views[w.part].astype(float) + 0.0 for w in self.layout}

    def weights(self) -> dict[str, Array]:
        return self._named(self.model.weights)

    def table(self, rows: Rows) -> dict[str, Array]:
        return {"X": rows.inputs, "Y": rows.targets}

    # The text

    def _penalty_constants(self) -> list[Constant]:
        lam, decay, l1 = (self.settings[key] for key in ("l2_lambda", "weight_decay", "l1"))
        found = [Constant("LAMBDA", lam, tr("L2 trade-off λ"))] if lam < 1 else []
        found += [Constant("KAPPA", decay, tr("Weight decay κ"))] if decay else []
        return found + ([Constant("LAMBDA_1", l1, tr("L1 penalty λ₁"))] if l1 else [])

    def constants(self) -> list[Constant]:
        own = [
            Constant(key.upper(), self.settings[key], tr(setting.label))
            for key, setting in _CONSTANTS.items()
            if setting.only_if and self.optimiser in setting.only_if[1]
        ]
        return [self.learning_rate(), *own, *self._penalty_constants(), *super().constants()]

    def arguments(self, *data: str) -> list[str]:
        """Return the arguments of `step`."""
        return [*data, *self.weights(), "eta", *(["memory"] if self.remembers else [])]

    def update(self, descents: Sequence[Descent], count: str = "", also: str = "") -> list[str | Line]:
        """Return the lines that change the weights and return them, with anything `also`.

        `count` names the number of samples, if there are several.
        """
        lines: list[str | Line] = [""]
        if count and self.model.averaged:
            lines.append("# " + tr("Take the mean over the {count} samples.", count=count))
        elif count:
            lines.append("# " + tr("Take the sum over the {count} samples.", count=count))
        share = f" / {count}" if count and self.model.averaged else ""
        if self.is_plain:
            lines.append(
                "# " + tr("Each change is the rate times what is described below, which is the negative gradient.")
            )
            for weight, code, hint in descents:
                lines.append(Line(f"delta_{weight.name}", f"{'-' * (weight.sign < 0)}eta * {code}{share}", hint))
        else:
            lines.append("# " + tr("Each gradient is the negative of what is described below."))
            lines += [f"# {hint}" for hint in self._penalty_hints(bool(count) and not share)]
            for weight, code, hint in descents:
                factor = "-" * (weight.sign > 0) + "LAMBDA * " * (self.settings["l2_lambda"] < 1)
                penalty = self._penalty_gradient(weight, f"{count} * " if count and not share else "")
                lines.append(Line(f"grad_{weight.name}", f"{factor}{code}{share}{penalty}", hint))
            lines.append("")
            for name in (each.weight.name for each in descents):
                if self.remembers:
                    lines.append(f'delta_{name} = {self.optimiser}(grad_{name}, eta, memory["{name}"])')
                else:
                    lines.append(f"delta_{name} = -eta * grad_{name}")
        names = [each.weight.name for each in descents]
        hint = tr("Only now do the weights change: add its change to each.")
        moved = [Line(name, f"{name} + delta_{name}", "" if k else hint) for k, name in enumerate(names)]
        return [*lines, "", *moved, f"return {self.names}" + (also and f", {also}")]

    def _penalty_hints(self, summed: bool) -> list[str]:
        hints = {
            "LAMBDA": tr("Multiply it by λ, and add 2 (1 − λ) times the weight or threshold itself."),
            "KAPPA": tr("For a weight, but not a threshold, add κ times the weight."),
            "LAMBDA_1": tr("For a weight, but not a threshold, add λ₁ times its sign."),
        }
        found = [hints[constant.name] for constant in self._penalty_constants()]
        return [*found, tr("What is added counts once for each sample.")] if found and summed else found

    def _penalty_gradient(self, weight: Weight, times: str) -> str:
        name = weight.name
        terms = {"LAMBDA": f"2 * (1 - LAMBDA) * {name}"}
        if self.model.decays(weight.part):
            terms |= {"KAPPA": f"KAPPA * {name}", "LAMBDA_1": f"LAMBDA_1 * np.sign({name})"}
        return "".join(f" + {times}{terms[c.name]}" for c in self._penalty_constants() if c.name in terms)

    def optimising(self) -> list[Function]:
        """Return the optimiser's function, if it needs one."""
        if not self.remembers:
            return []
        about = tr("Return the change of one array of weights, given its gradient. `past` lasts between updates.")
        body: list[str | Line] = [*_optimiser_lines(self.optimiser), "return change"]
        return [Function(self.optimiser, ["grad", "eta", "past"], about, body)]

    def descending(self, epoch: Sequence[str], before: Sequence[str] = (), after: Sequence[str] = ()) -> Function:
        """Return the function `train`, which also keeps `eta` and `memory`."""
        start = ["eta = ETA"]
        if self.remembers:
            blank = ", ".join(f"{key}=0" for key in self.model.optimiser.memory.values())
            names = ", ".join(f'"{weight.name}"' for weight in self.learning)
            start.append(f"memory = {{name: dict({blank}) for name in [{names}]}}")
        if self.optimiser == "adaptive":
            start.append("last = None")
            after = [
                *after,
                "# " + tr("The rate grows after an epoch in which the error fell, and shrinks after a rise."),
                *self._penalised_error(),
                "if last is not None and error != last:",
                "    eta *= RATE_UP if error < last else RATE_DOWN",
                f"    eta = min(max(eta, ETA * {AdaptiveRate.LEAST:g}), ETA * {AdaptiveRate.MOST:g})",
                "last = error",
            ]
        return self.training(epoch, [*before, *start], after)

    def _penalised_error(self) -> list[str]:
        decaying = ", ".join(weight.name for weight in self.layout if self.model.decays(weight.part))
        lines = {
            "LAMBDA": f"error = LAMBDA * error + (1 - LAMBDA) * sum((a**2).sum() for a in [{self.names}])",
            "KAPPA": f"error += KAPPA / 2 * sum((a**2).sum() for a in [{decaying}])",
            "LAMBDA_1": f"error += LAMBDA_1 * sum(abs(a).sum() for a in [{decaying}])",
        }
        return ["error = curve[-1]", *(lines[constant.name] for constant in self._penalty_constants())]

    def metrics(self, net: str, f: ActivationSource, squared: bool) -> list[str]:
        """Return the end of `score`, given the source of what the outputs' activation is applied to."""
        data = self.model.data
        if squared:
            lines = [f"y_hat = {f.of(net)}", "errors = ((y_hat - Y) ** 2).sum(axis=1) / 2"]
        elif f.name == "softmax":
            lines = [
                f"z = {net}",
                f"y_hat = {f.of('z')}",
                "errors = np.logaddexp.reduce(z, axis=1) - (Y * z).sum(axis=1)",
            ]
        else:
            lines = [f"z = {net}", f"y_hat = {f.of('z')}", "errors = (np.logaddexp(0, z) - Y * z).sum(axis=1)"]
        if not squared:
            lines[-1] += "  # " + tr("Cross-entropy")
        if not data.classes:
            return [*lines, "return dict(loss=errors.mean())"]
        right = right_source(data, "y_hat", self.model.midpoint, self.table(data.train)["Y"].shape[1])
        return [*lines, f"right = {right}", "return dict(loss=errors.mean(), accuracy=right.mean())"]

    # The rule's own numbers

    def memory(self) -> dict[str, Any]:
        optimiser = self.model.optimiser
        if isinstance(optimiser, AdaptiveRate):
            return {"factor": optimiser.factor}
        memory: dict[str, Any] = {weight.name: {} for weight in self.learning}
        for key in optimiser.memory.values():
            kept = getattr(optimiser, key)
            named = self._named(kept, signed=key in ("last", "p")) if isinstance(kept, np.ndarray) else {}
            for name, past in memory.items():
                past[key] = named.get(name, kept)
        return memory

    def given(self, step: Step, **data: Any) -> dict[str, Any]:
        """Return the arguments of this step's call."""
        eta = self.settings["learning_rate"] * (step.memory["factor"] if self.optimiser == "adaptive" else 1)
        return {**data, **step.before, "eta": eta, **({"memory": step.memory} if self.remembers else {})}

    def picking(self, weight: Weight) -> Picking:
        """Return how an entry of this weight is clicked."""
        return weight.part

    def changes(self, step: Step) -> list[Observed]:
        """Return each weight's gradient, where the program names it, and then each one's change."""
        update = step.one(Update)
        flats = {"delta": update.change} if self.is_plain else {"grad": self.model.gradient, "delta": update.change}
        return [
            step.observed(f"{prefix}_{weight.name}", values[weight.name], update, self.picking(weight))
            for prefix, values in zip(flats, map(self._named, flats.values()), strict=True)
            for weight in sorted(self.learning, key=lambda weight: -weight.part.layer)
        ]

    def updated(self, step: Step) -> list[Observed]:
        """Return the weights after the step."""
        now, update = self.weights(), step.one(Update)
        return [step.observed(weight.name, now[weight.name], update, self.picking(weight)) for weight in self.layout]
