"""Why the outputs descend the error, and why a candidate climbs its covariance with what is left of it."""

import numpy as np

from nnviz.core.expression import Expr, Sum, Var, call
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol, indexed
from nnviz.core.model import State
from nnviz.core.text import tr
from nnviz.core.why import Reason, Why, link, var
from nnviz.models.cascade import rule
from nnviz.models.cascade.presenter import CascadePresenter
from nnviz.parts.descent.phases import Update
from nnviz.parts.layers.derivation import active_relus
from nnviz.parts.why.descent import update_reason, usual_formulas, usual_reason
from nnviz.parts.why.difference import Difference
from nnviz.parts.why.readout import into_output, share


def derive(presenter: CascadePresenter) -> Why:
    return _candidate(presenter) if presenter.before["racing"] else _output(presenter)


def _output(presenter: CascadePresenter) -> Why:
    model, (layer, unit, sources, source) = presenter.model, presenter.focus(presenter.readout, presenter.output)
    reasons, symbol, slope = into_output(presenter, sources, source, unit)
    weight = layer.with_gradient(sources, source, unit)
    reasons.append(update_reason(presenter, presenter.earlier(Update), weight))
    values: State = {
        part: presenter.before[part].copy() for part in (*(each.part for each in layer.sources), layer.bias_part)
    }

    def error() -> tuple[float, tuple[()]]:
        net = sum(values[each.part].T @ each.signals for each in layer.sources) + values[layer.bias_part][:, None]
        return share(presenter) * float(model.errors(net, model.f_out(net), presenter.presented.y).sum()), ()

    aim = tr("With every hidden unit frozen, the outputs are one layer, and descend the error directly.")
    difference = Difference.measure(values[weight.name], weight.index, weight.sign, error)
    return difference.checking(aim, reasons, Symbol(presenter.notation.error), symbol, slope)


def _candidate(presenter: CascadePresenter) -> Why:
    notation, f, member = presenter.notation, presenter.model.f, presenter.member
    layer, c, sources, source = presenter.focus(presenter.pool, presenter.candidate)
    k, j, outputs = notation.sample, notation.output.index, layer.outputs[c]
    residuals, correlated = presenter.earlier(rule.Residual).residuals, presenter.earlier(rule.Correlate)
    covariances, score = correlated.covariances[c], indexed("S", c)
    weight = layer.with_gradient(sources, source, c)

    pulls = np.sign(covariances) @ residuals
    deltas, net = f.slope(outputs) * pulls, indexed(notation.net, c)
    pull = link(score, layer.output_symbol(c), pulls[member])
    signs = call("sgn", Var(indexed("C", c, j), covariances))
    term: Expr = link(score, indexed(notation.net, c, sup=k), deltas)
    signals = np.full(len(outputs), weight.sign) if sources is None else sources.signals[source]
    if sources is not None:
        term *= Var(indexed(sources.letters.output, source, sup=k), signals)
    total = Sum(k, term, keep=member)
    slope = link(score, weight.symbol, deltas @ signals)
    reasons = [
        Reason(
            tr(
                "R is the error that is left, less its mean. A candidate V that swings with R, or against"
                " it, could cancel some of it, so the score S adds up the sizes of the covariances C."
            ),
            *usual_formulas(presenter, correlated),
        )
    ]
    if (spread := np.square(outputs - outputs.mean()).sum()) > 1e-12:
        covariance, variation = Var(indexed("C", c, j), covariances), var("Q", spread)
        gain = Formula(var("gain", np.square(covariances).sum() / spread / 2), Sum(j, covariance**2) / (2 * variation))
        text = tr(
            "If the outputs were linear, the best weights from V would take this much off the rows' "
            "summed squared error, where Q = Σ(V − mean)². S is a simpler stand-in."
        )
        reasons.append(Reason(text, gain))
    reasons += [
        Reason(
            tr("Take one row. The slope of |C| is its sign, and V's mean drops out because R adds up to 0."),
            Formula(pull, Sum(j, signs * Var(indexed("R", j), residuals[:, member], "error"))),
        ),
        Reason(
            tr("A unit's output follows its net input by the slope of its activation."),
            Formula(link(score, net, deltas[member]), f.chained(layer.output(c), pull)),
        ),
        Reason(
            tr("The last link is what the parameter multiplies, and the rows add up."),
            Formula(slope, -total if weight.sign < 0 else total),
        ),
    ]
    if climb := presenter.passed(rule.Climb):
        reasons.append(usual_reason(presenter, climb))

    nudge = np.zeros(1)

    def measured() -> tuple[float, list[object]]:
        nets = layer.nets[c] + nudge[0] * signals
        responses = f(nets)
        found = residuals @ (responses - responses.mean())
        return float(np.abs(found).sum()), [np.sign(found).tolist(), active_relus(f, nets[None])]

    aim = tr("The race is a heuristic: a candidate climbs a score S that says roughly how much error it could remove.")
    return Difference.measure(nudge, (0,), 1, measured).checking(aim, reasons, score, weight.symbol, slope)
