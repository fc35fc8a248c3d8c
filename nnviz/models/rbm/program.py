"""Contrastive divergence as a stand-alone program."""

from copy import deepcopy

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Rows
from nnviz.core.picks import HIDDEN, WEIGHTS
from nnviz.core.program import Call, Constant, Function, Line, Program, Step
from nnviz.core.text import tr
from nnviz.maths.activations import Sigmoid
from nnviz.maths.source import ActivationSource
from nnviz.models.rbm.contrastive import VISIBLE
from nnviz.models.rbm.rule import (
    HIDDEN_BIAS,
    RBM,
    VISIBLE_BIAS,
    Data,
    Hidden,
    HiddenAgain,
    Reconstruction,
    Update,
    draw,
    named,
)

_PARTS = {"w": WEIGHTS, "theta_v": VISIBLE_BIAS, "theta_h": HIDDEN_BIAS}


class RBMProgram(Program[RBM]):
    claims = {
        "method": ("cd", "pcd"),
        "reduction": ("sum", "mean"),
        "precision": ("double", "single"),
        **dict.fromkeys(("hidden", "learning_rate", "gibbs_steps", "batch_size", "target_error", "binarise")),
        **dict.fromkeys(("initial_spread", "draws")),
    }
    metric = "reconstruction_error"

    def weights(self) -> dict[str, Array]:
        return {name: self.model.parameters[part].astype(float) for name, part in _PARTS.items()}

    def table(self, rows: Rows) -> dict[str, Array]:
        return {"X": self.model.visible(rows.inputs)}

    def arrays(self) -> dict[str, Array]:
        given = self.settings["draws"]
        return super().arrays() | ({"GIVEN": np.array(given)} if given else {})

    def constants(self) -> list[Constant]:
        machine = self.model.machine
        rounds = [Constant("K", machine.k, tr("rounds of Gibbs sampling"))] if machine.k > 1 else []
        return [self.learning_rate(), *rounds, self.batch_size(self.model.batches.size), *super().constants()]

    def _arguments(self, v: str, eta: str, chains: str) -> list[str]:
        return [v, *_PARTS, eta, "r_h", "r_v", *([chains] if self.model.machine.persistent else [])]

    def functions(self) -> list[Function]:
        score = self.scoring(
            "net = X @ w + theta_h",
            "q = sigmoid(sigmoid(net) @ w.T + theta_v)",
            "free_energy = -X @ theta_v - np.logaddexp(0, net).sum(axis=1)",
            "return dict(reconstruction_error=((X - q) ** 2).mean(), free_energy=free_energy.mean())",
        )
        sigmoid = ActivationSource("sigmoid", Sigmoid()).definition()
        return [*sigmoid, self._step(), score, self._uniform(), self._train()]

    def _step(self) -> Function:
        machine = self.model.machine
        at, inside = ("[n]", "    ") if machine.k > 1 else ("", "")
        source = "c" if machine.persistent else "h"
        drawn = tr("The hidden states: 1 where the probability is above its random number in r_h, else 0.")
        body: list[str | Line] = [
            "m = len(v)",
            Line("p", "sigmoid(v @ w + theta_h)", tr("P(h = 1 | v). The bias theta_h is added, not subtracted.")),
        ]
        if machine.k > 1:
            source = "h1"
            body += [
                "h1 = c" if machine.persistent else "p1 = p",
                "for n in range(K):  # " + tr("r_h[n] and r_v[n] are for round n"),
            ]
            if not machine.persistent:
                body.append(Line("    h1", "1.0 * (p1 > r_h[n])", drawn))
        elif not machine.persistent:
            body.append(Line("h", "1.0 * (p > r_h)", drawn))
        down = tr("P(v′ = 1 | {hidden}): the same weights carry the hidden states back down.", hidden=source)
        body += [
            Line(f"{inside}q", f"sigmoid({source} @ w.T + theta_v)", down),
            Line(f"{inside}v1", f"1.0 * (q > r_v{at})", tr("The reconstruction v′, drawn from q with r_v.")),
            Line(f"{inside}p1", "sigmoid(v1 @ w + theta_h)", tr("P(h′ = 1 | v′).")),
        ]
        if machine.persistent:
            body.append(Line(f"{inside}h1", f"1.0 * (p1 > r_h{at})", drawn))
        share = " / m" if machine.averaged else ""
        over = tr("Take the mean over the {count} samples.", count="m")
        body += [
            "",
            "# " + (over if share else tr("Take the sum over the {count} samples.", count="m")),
            Line("delta_w", f"eta * (v.T @ p - v1.T @ p1){share}", tr("The rate times: v times p, less v1 times p1.")),
            Line("delta_theta_v", f"eta * (v - v1).sum(axis=0){share}", tr("A bias's partner is always 1.")),
            Line("delta_theta_h", f"eta * (p - p1).sum(axis=0){share}"),
            "",
            self.weight_update(),
            *(Line(name, f"{name} + delta_{name}") for name in ("theta_v", "theta_h")),
            f"return {self.names}" + ", h1" * machine.persistent,
        ]
        about = tr("Learn from a batch v, with a row for each sample, and return the new weights.")
        if machine.persistent:
            about = tr("Learn from a batch v and the chains' hidden states c. Return the new weights and states.")
        return Function("step", self._arguments("v", "eta", "c"), about, body)

    def _uniform(self) -> Function:
        dtype = ", np.float32" if self.settings["precision"] == "single" else ""
        body = [f"r = rng.random((rows, units + 1){dtype})[:, :-1]  # " + tr("the run draws one more in each row")]
        if given := bool(self.settings["draws"]):
            body += ["for place in range(min(len(given), r.size)):", "    r.flat[place] = given.pop(0)"]
        about = tr("Return a random number from 0 to 1 for each unit in each row.")
        return Function("uniform", ["rng", "rows", "units", *["given"] * given], about, [*body, "return r"])

    def _train(self) -> Function:
        machine, given = self.model.machine, ", given" * bool(self.settings["draws"])
        before, loop = self.dealing(self.model.batches.shuffle, batched=True)
        layers = "vh" if machine.persistent else "hv"
        draws = {f"r_{layer}": f"uniform(rng, len(k), len(theta_{layer}){given})" for layer in layers}
        lines = [f"{name} = {source}" for name, source in draws.items()]
        if machine.k > 1:
            appended = (f"    {name}.append({source})" for name, source in draws.items())
            lines = ["r_h, r_v = [], []", "for _ in range(K):", *appended]
        chains = "chains[: len(k)]"
        call = f"step({', '.join(self._arguments('X[k]', 'ETA', chains))})"
        lines.append(f"{self.names}{f', {chains}' * machine.persistent} = {call}")
        before += ["chains = np.zeros((BATCH_SIZE, len(theta_h)))"] * machine.persistent
        before += ["given = list(GIVEN)"] * bool(given)
        return self.training([*loop, *(f"    {line}" for line in lines)], before)

    def memory(self) -> object:
        model = self.model
        return deepcopy((model.rng, model.draws, model.batches, model.machine.chains))

    def _random_numbers(self, step: Step) -> dict[str, Array]:
        """Return the step's random numbers, drawn again, since its phases keep only those of the last rounds."""
        machine, (rng, given, batches, _) = self.model.machine, step.memory
        count, found = len(batches.rows(step.number, rng)), {"r_h": list[Array](), "r_v": list[Array]()}
        layers = [("r_h", machine.hidden), ("r_v", machine.visible)]
        for name, units in (layers[::-1] if machine.persistent else layers) * machine.k:
            found[name].append(draw(np.zeros((count, units + 1), machine.dtype), rng, given)[1][:, :-1])
        return {name: np.array(rounds if machine.k > 1 else rounds[0], float) for name, rounds in found.items()}

    def call(self, step: Step) -> Call:
        machine, v = self.model.machine, step.one(Data).state[:, :-1].astype(float)
        hidden, rebuilt, again = step.one(Hidden), step.one(Reconstruction), step.one(HiddenAgain)
        drawn = [] if machine.persistent or machine.k > 1 else [("h", hidden.state, hidden, HIDDEN)]
        signals = [
            ("p", hidden.probability, hidden, HIDDEN),
            *drawn,
            ("q", rebuilt.probability, rebuilt, VISIBLE),
            ("v1", rebuilt.state, rebuilt, VISIBLE),
            ("p1", again.probability, again, HIDDEN),
        ]
        quantities = [step.observed(name, values[:, :-1], phase, part, True) for name, values, phase, part in signals]
        update, now = step.one(Update), self.weights()
        changes = named(update.change)
        quantities += [step.observed(f"delta_{name}", changes[part], update, part) for name, part in _PARTS.items()]
        returns = [step.observed(name, now[name], update, part) for name, part in _PARTS.items()]
        arguments = {"v": v, **step.before, "eta": machine.eta, **self._random_numbers(step)}
        if machine.persistent:
            arguments["c"] = step.memory[-1][: len(v)].astype(float)
            returns.append(step.observed("h1", again.state[:, :-1], again, HIDDEN, True))
        return Call("step", arguments, quantities, returns)
