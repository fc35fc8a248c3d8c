"""The perceptron criterion, whose gradient is the rule, and Novikoff's argument that the mistakes come to an end."""

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Expr, Var, call, lift
from nnviz.core.formula import Formula
from nnviz.core.frozen import is_frozen
from nnviz.core.markup import Symbol, indexed
from nnviz.core.text import tr
from nnviz.core.why import Comparison, Reason, Why, change_of, link, var
from nnviz.models.perceptron.panels import margin_of
from nnviz.models.perceptron.presenter import PerceptronPresenter
from nnviz.models.perceptron.rule import Compare, Update
from nnviz.parts.layers.formulas import parameter_at


def derive(presenter: PerceptronPresenter) -> Why:
    aim = tr("The rule descends the perceptron criterion: how far a row is on the wrong side.")
    return Why(aim, (*_criterion(presenter), *_novikoff(presenter)))


def _signs(presenter: PerceptronPresenter, unit: int) -> tuple[Array, str, Expr]:
    """Return what each unit's net input counts for in the row's margin, a sentence on that, and the margin."""
    nets, signs = presenter.forwards[0].net, np.zeros(presenter.model.sizes[1])
    if not presenter.model.competing:
        signs[unit] = 1 if presenter.targets[unit] > 0 else -1
        text = tr(
            "Let d be +1 if the unit should fire, and −1 if not. The margin m is then positive on the right side."
        )
        return signs, text, var("d", signs[unit]) * presenter.net(1, unit)
    true, won = int(presenter.targets.argmax()), int(presenter.signals[1].argmax())
    rival = won if won != true else int(np.where(presenter.targets > 0, -np.inf, nets).argmax())
    signs[[true, rival]] = 1, -1
    text = tr(
        "The margin m is the true class's net input less its strongest rival's. Let d be +1 for "
        "the first, −1 for the second, and 0 for any other unit."
    )
    own, other = (Var(indexed(presenter.notation.net, j), nets[j]) for j in (true, rival))
    return signs, text, own - other


def _criterion(presenter: PerceptronPresenter) -> list[Reason]:
    model, names, (source, unit) = presenter.model, presenter.names, presenter.updated()
    signs, text, definition = _signs(presenter, unit)
    x, errors = model.inputs[presenter.row], presenter.earlier(Compare).error
    margin, d = var("m", signs @ presenter.forwards[0].net), var("d", signs[unit])
    loss, wrong = var("L", max(0, model.dead_zone - float(margin.value))), bool(errors[signs != 0].any())
    part, index = parameter_at(1, source, unit)
    (weight, sign), place = names.parameter(part, index), -1 if source is None else source
    slope = link(loss.symbol, weight, -sign * wrong * signs[unit] * x[place] + 0.0)
    reasons = [Reason(text, Formula(margin, definition))]
    if model.dead_zone:
        text = tr(
            "A count of mistakes has no slope to follow. The criterion L has one, and is 0 once the "
            "margin clears the dead zone δ."
        )
        reasons.append(Reason(text, Formula(loss, call("max", 0, var("δ", model.dead_zone) - margin))))
    else:
        text = tr("A count of mistakes has no slope to follow. The criterion L has one, and is 0 on the right side.")
        reasons.append(Reason(text, Formula(loss, call("max", 0, -margin))))
    if wrong:
        falling = -d * presenter.output(0, source) if source is not None else (d if sign < 0 else -d)
        text = tr(
            "This row is a mistake, so L falls as m rises, and m is linear in the weights. At L's "
            "corner, the rule takes this side."
        )
        reasons.append(Reason(text, Formula(slope, falling)))
    else:
        text = tr("There is no mistake here, so L is already 0, and the rule takes its slope as 0.")
        reasons.append(Reason(text, Formula(slope, lift(0))))
    eta, changes = var("η", model.settings["learning_rate"]), presenter.earlier(Update).change
    if model.difference:
        size = np.abs(errors[signs != 0]).max() if wrong else 2
        scaled = Formula(var("η′", size * eta.value), var("|e|", size) * eta)
        text = tr(
            "The error e of a mistake is the target less the output, and its size scales the step. "
            "From here on, read η′ for η."
        )
        reasons.append(Reason(text, scaled))
        eta = scaled.result
    change = change_of(weight, 0 if changes is None else sign * changes[place, unit] + 0.0)
    if is_frozen(model.frozen, part, index):
        reasons.append(Reason(tr("This parameter is frozen, so it keeps its value."), Formula(change, lift(0))))
    else:
        reasons.append(Reason(tr("A step of size η against the gradient is the rule."), Formula(change, -eta * slope)))

    length = np.square(np.outer(x, signs) * model.free).sum()
    gained = var("m′", margin.value + wrong * eta.value * length)
    text = tr(
        "Let v hold d x for every parameter that learns, with 1 as the bias's input. A correction"
        " adds η v, and so raises this row's margin by η‖v‖²."
    )
    if wrong:
        reasons.append(Reason(text, Formula(gained, margin + eta * var("‖v‖^2", length))))
    measured = Var(Symbol("m", "new"), x @ model.weights @ signs)
    dust = 1e-11 * (1 + np.abs(x) @ np.abs(model.weights) @ np.abs(signs))
    text = tr("Send the row through the new weights, and measure its margin.")
    return [*reasons, Reason(text, Comparison(measured, "≈", gained if wrong else margin, dust=dust))]


def _novikoff(presenter: PerceptronPresenter) -> list[Reason]:
    """Return the argument, where the theorem applies to this run."""
    model, margin = presenter.model, margin_of(presenter)
    if margin is None or (bound := model.bound(margin)) is None:
        return []
    counter, rate, w = model.counter, model.step_size, model.weights.ravel()
    start, earlier = counter.start(model.weights, rate)
    count, u = counter.mistakes - earlier, margin.direction
    k, eta, gamma, radius = (
        var("k", count),
        var("η′" if model.difference else "η", rate),
        var("γ", margin.width),
        var("R", margin.radius),
    )
    least, most = (
        var("A", start @ u + count * rate * margin.width),
        var("B", start @ start + count * (rate * margin.radius) ** 2),
    )
    reasons = [
        Reason(
            tr(
                "Novikoff's argument: these rows are separable, so some u of length 1 has u · v ≥ γ for "
                "every row. Each of the k corrections since w₀ has added at least ηγ to u · w."
            ),
            Formula(least, var("u·w_0", start @ u) + k * eta * gamma),
            Comparison(var("u·w", w @ u), "≥", least),
        ),
        Reason(
            tr(
                "A mistake has w · v ≤ 0, so its correction adds at most η²R² to ‖w‖², where R is the "
                "length of the longest v."
            ),
            Formula(most, var("‖w_0‖^2", start @ start) + k * eta**2 * radius**2),
            Comparison(var("‖w‖^2", w @ w), "≤", most),
        ),
    ]
    limit = var("k_{max}", bound - earlier)
    text = tr(
        "But u · w ≤ ‖w‖, so A ≤ √B. A grows like k and √B only like √k, so the mistakes must "
        "end. From zero weights, k\u00a0≤\u00a0(R/γ)²."
    )
    if start.any():
        return [*reasons, Reason(text, Comparison(k, "≤", limit))]
    limit = var("k_{max}", (margin.radius / margin.width) ** 2)
    return [*reasons, Reason(text, Formula(limit, (radius / gamma) ** 2), Comparison(k, "≤", limit))]
