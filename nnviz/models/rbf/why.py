"""Why centres go to their clusters' means, and why the weights and widths move as they do."""

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Sum, Var, call
from nnviz.core.formula import Formula
from nnviz.core.frozen import is_frozen
from nnviz.core.markup import Symbol, indexed
from nnviz.core.picks import BIAS, WEIGHTS
from nnviz.core.text import tr
from nnviz.core.why import Comparison, Reason, Why, link, var
from nnviz.models.rbf.presenter import RBFPresenter
from nnviz.models.rbf.rule import CENTRES, LOG_BETA, Cluster, Gradient, Widths
from nnviz.parts.descent.formulas import Weight
from nnviz.parts.descent.phases import Update
from nnviz.parts.why.descent import DESCENT, copied, update_reason, usual_formulas, usual_reason
from nnviz.parts.why.difference import EPSILON, Difference
from nnviz.parts.why.readout import into_output, over_rows, share, total_error


def derive(presenter: RBFPresenter) -> Why:
    if cluster := presenter.passed(Cluster):
        return _means(presenter, cluster.winners)
    if not presenter.before["placed"]:
        return _bump(presenter)
    if presenter.parameter == LOG_BETA and presenter.model.settings["learn_widths"] and not presenter.model.exact:
        return _width(presenter)
    return _weight(presenter)


def _means(presenter: RBFPresenter, winners: Array) -> Why:
    unit, i, k, x = presenter.unit, presenter.feature, presenter.notation.sample, presenter.presented.x.T
    old, new, own = presenter.before[CENTRES], presenter.model.centres, x[winners == unit, i]
    distances = np.square(x - old[winners]).sum(1)
    before, after = var("J", distances.sum()), var("J′", np.square(x - new[winners]).sum())
    centre, values = Var(indexed("c", unit, i), old[unit, i]), Var(indexed("x", i, sup=k), own)
    slope = link(before.symbol, centre.symbol, 2 * (len(own) * old[unit, i] - own.sum()))
    reasons = [
        Reason(
            tr(
                "J adds up each row's squared distance from its centre. Joining the nearest centre makes "
                "each term least."
            ),
            Formula(before, Sum(k, var(f"d_{k}^2", distances))),
        ),
        Reason(
            tr("With the clusters held, only the rows that joined a centre pull on it."),
            Formula(slope, -2 * Sum(k, values - Var(centre.symbol, np.full(len(own), old[unit, i])))),
        ),
    ]
    if len(own) and not is_frozen(presenter.model.frozen, CENTRES, (unit, i)):
        mean = Formula(Var(indexed("c′", unit, i), new[unit, i]), Sum(k, values) / Var(indexed("N", unit), len(own)))
        reasons.append(Reason(tr("That slope is 0 at the mean of those rows, so the centre goes there."), mean))
    reasons.append(
        Reason(tr("Measure J again with the new centres. It cannot have risen."), Comparison(after, "≤", before))
    )
    return Why(
        tr("The centres are placed by k-means, which lowers their distance from the rows and ignores the targets."),
        tuple(reasons),
    )


def _bump(presenter: RBFPresenter) -> Why:
    model, unit, widths = presenter.model, presenter.unit, presenter.passed(Widths)
    beta, radial = Var(indexed("β", unit), model.beta[unit]), presenter.notation.radial
    reach, height = var("σ", np.sqrt(0.5 / model.beta[unit])), var(f"{radial}(σ)", np.exp(-0.5))
    reasons = []
    if widths and (formulas := usual_formulas(presenter, widths)):
        reasons.append(
            Reason(
                tr(
                    "A unit should reach about as far as its neighbours, at the distance r, so that no gap is"
                    " left between the bumps."
                ),
                *formulas,
            )
        )
    point = model.centres[[unit]] + reach.value * np.eye(1, model.centres.shape[1])
    reasons += [
        Reason(tr("β sets the radius σ of the unit's Gaussian bump."), Formula(reach, 1 / call("sqrt", 2 * beta))),
        Reason(
            tr("The unit answers 1 at its centre, and this much at that distance."),
            Formula(height, call("exp", -(beta * reach**2))),
        ),
        Reason(
            tr("Give the network a point at that distance, and read the unit's output."),
            Comparison(Var(indexed(radial, unit), model.responses(point)[unit, 0]), "≈", height, 1e-6),
        ),
    ]
    return Why(
        tr("This stage is a heuristic, and minimises nothing. It tries to cover the rows with bumps."), tuple(reasons)
    )


def _error_at(presenter: RBFPresenter, flat: Array) -> float:
    """Return the error under these parameters, found afresh from the rows."""
    centres, log_beta, w, bias = presenter.model.views(flat).values()
    x, y = presenter.presented.x, presenter.presented.y
    distances = np.array([np.square(x - centre[:, None]).sum(0) for centre in centres])
    outputs = w.T @ np.exp(-np.exp(log_beta)[:, None] * distances) + bias[:, None]
    return share(presenter) * float(np.square(outputs - y).sum()) / 2


def _difference(presenter: RBFPresenter, weight: Weight) -> Difference:
    model = presenter.model
    flat = model.weights.copy() if model.exact else copied(model, presenter.before)
    values = model.views(flat)[weight.name]
    epsilon = 0.1 if model.exact else EPSILON  # a bowl takes any nudge, and solved weights can dwarf a small one
    return Difference.measure(values, weight.index, weight.sign, lambda: (_error_at(presenter, flat), ()), epsilon)


def _weight(presenter: RBFPresenter) -> Why:
    model, readout, error = presenter.model, presenter.readout, Symbol(presenter.notation.error)
    sources = None if presenter.parameter == BIAS else readout.sources[0]
    reasons, symbol, slope = into_output(presenter, sources, presenter.unit, presenter.output)
    weight = readout.with_gradient(sources, presenter.unit, presenter.output)
    difference = _difference(presenter, weight)
    if not model.exact:
        reasons.append(update_reason(presenter, presenter.earlier(Update), weight))
        return difference.checking(tr(DESCENT), reasons, error, symbol, slope)
    if not is_frozen(model.frozen, weight.name, weight.index):
        ridge = share(presenter) * model.ridge[presenter.unit if weight.name == WEIGHTS else -1]
        pull = ridge * weight.sign * model.parameters[weight.name][weight.index]
        # Least squares drops the directions that the rows hardly determine, and large weights lose digits.
        dust = 1e-8 * share(presenter) * len(presenter.batch()) * (1 + np.abs(model.matrix).max())
        text = tr(
            "At the bottom of the bowl every such slope is 0, or just balances a penalty's pull. "
            "These are the normal equations, which are solved at once."
        )
        balanced = Var(Symbol("−pull"), -pull) if ridge else var("0", 0)
        reasons.append(Reason(text, Comparison(slope, "≈", balanced, 1e-6, dust)))
    aim = tr(
        "With the bumps fixed, the error is a bowl in the output weights. Least squares goes straight to its bottom."
    )
    return difference.checking(aim, reasons, error, symbol, slope)


def _width(presenter: RBFPresenter) -> Why:
    unit, notation, hidden, member = presenter.unit, presenter.notation, presenter.hidden, presenter.member
    k, j, readout, error = notation.sample, notation.output.index, presenter.readout, Symbol(notation.error)
    symbol, beta = indexed("log β", unit), Var(indexed("β", unit), hidden.beta[unit])
    pulls, own = -presenter.earlier(Gradient).returned[unit], indexed(notation.radial, unit)
    bends = -hidden.beta[unit] * hidden.distances[unit] * hidden.outputs[unit]
    weights = Var(readout.weight_symbol(readout.sources[0], unit, j), presenter.before[WEIGHTS][unit], "weight")
    distance = Var(indexed("d", unit, sup="2"), hidden.distances[unit, member])
    each = indexed(notation.radial, unit, sup=k)
    slope = link(error, symbol, share(presenter) * pulls @ bends)
    update = presenter.earlier(Update)
    reasons = [
        total_error(presenter),
        Reason(
            tr("Take one row. The unit reaches its error through every output, so the paths add up."),
            Formula(
                link(Symbol(notation.error, member + 1), own, pulls[member]),
                Sum(j, weights * (readout.output(j) - presenter.target(j))),
            ),
        ),
        Reason(
            tr("The unit's output is exp(−β d²). What is learnt is the logarithm of β, which keeps β positive."),
            Formula(link(own, symbol, bends[member]), -(beta * distance * Var(own, hidden.outputs[unit, member]))),
        ),
        Reason(
            tr("The chain rule multiplies the two links, and the rows add up."),
            Formula(
                slope, over_rows(presenter, link(Symbol(notation.error, k), each, pulls) * link(each, symbol, bends))
            ),
        ),
        usual_reason(presenter, update),
    ]
    difference = _difference(presenter, Weight(LOG_BETA, (unit,), symbol, slope))
    return difference.checking(tr(DESCENT), reasons, error, symbol, slope)
