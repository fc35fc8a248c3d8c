"""Why these updates: one weight's gradient by the chain rule, and why the error survives its way back."""

from nnviz.core.arrays import Array
from nnviz.core.expression import Expr, Sum, Var, call
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol, at
from nnviz.core.text import tr
from nnviz.core.why import Reason, Why, link
from nnviz.maths.losses import sample_errors
from nnviz.models.lstm.formulas import symbol_of
from nnviz.models.lstm.presenter import LstmPresenter
from nnviz.parts.descent.phases import Update
from nnviz.parts.why.descent import DESCENT, copied, update_reason
from nnviz.parts.why.difference import Difference


def derive(presenter: LstmPresenter) -> Why:
    if presenter.model.forward_only:
        return _memory(presenter)
    assert presenter.followed
    model, formulas, (name, index) = presenter.model, presenter.formulas, presenter.followed
    weight, error = formulas.with_gradient(name, index), formulas.names.error()
    update, count = presenter.earlier(Update), weight.count if model.averaged else 1
    total = weight.gradient / Var(Symbol("m"), count) if count > 1 else weight.gradient
    gradient = link(error, weight.symbol, -model.views(update.descent)[name][index] / count)
    reasons = [
        Reason(tr("This is the loss. Each δ below is a slope of the answers' summed loss."), *formulas.top.error()),
        Reason(
            tr("The output's gradient term is found just as in a network with no memory."),
            *formulas.top.output_gradient(index[-1] if name not in formulas.owners else 0),
        ),
        *(_through_time(presenter) if name in formulas.owners else ()),
        Reason(tr("The gradient is the sum over all the uses of the weight."), Formula(gradient, total)),
        update_reason(presenter, update, weight),
    ]
    flat = copied(model, formulas.before)

    def loss() -> tuple[float, list[bool]]:
        wu, v = model.matrices(flat)
        net = v @ model.at_targets(model.cell(wu, formulas.x, formulas.context).run().states())
        return float(sample_errors(model.squared, model.f_out, net, model.f_out(net), formulas.y).sum()) / count, []

    difference = Difference.measure(model.views(flat)[name], index, 1, loss)
    return difference.checking(tr(DESCENT), reasons, error, weight.symbol, gradient)


def _through_time(presenter: LstmPresenter) -> list[Reason]:
    """Return the error's way through the last two time steps, and what the direct path leaves of it at the first."""
    equations, last, reasons = presenter.equations, presenter.formulas.length - 1, []
    for time in range(last, max(last - 2, -1), -1):
        lines = equations.gate_gradient("g", time) if presenter.gate == "r" else []
        reasons += [
            Reason(presenter.say_back(time), *equations.state_gradient(time)),
            Reason(presenter.say_gate_back(), *lines, *equations.gate_gradient(presenter.gate, time)),
        ]
    return [*reasons, _direct_path(presenter)]


def _direct_path(presenter: LstmPresenter) -> Reason:
    """Return how the last memory depends on the one before the first time step, with the gates held."""
    formulas, unit = presenter.formulas, presenter.equations.unit
    memory, gate = formulas.cell.memory, formulas.gates[0]
    kept = formulas.arrays[gate][:, at(unit), formulas.sequence]
    slope = link(symbol_of(memory, formulas.length - 1, unit), symbol_of(memory, -1, unit), kept.prod())
    product: Expr = presenter.equations.value(gate, 0)
    if len(kept) > 4 and kept.min() > 0:
        product = call("exp", Sum("t", call("ln", Var(symbol_of(gate, "t", unit), kept))))
    else:
        for time in range(1, len(kept)):
            product *= presenter.equations.value(gate, time)
    text = tr(
        "With the gates and candidates held fixed, the slope across all the time steps is the product of the gates "
        "{gate}. It has no weight and no activation's slope, so it lasts while those gates stay near 1.",
        gate=gate,
    )
    return Reason(text, Formula(slope, product))


def _memory(presenter: LstmPresenter) -> Why:
    """Return why the cell remembers, for a step that only goes forward."""
    formulas, equations, unit = presenter.formulas, presenter.equations, presenter.equations.unit
    last, memory, path = formulas.length - 1, formulas.cell.memory, _direct_path(presenter)
    lines = equations.memory(last) if formulas.is_lstm else equations.hidden(last)
    reasons = [Reason(tr("At each time step the memory is multiplied by a gate, and then added to."), *lines), path]
    own = {name: formulas.arrays[name][:, at(unit), formulas.sequence] for name in formulas.gates}
    kept = own[formulas.gates[0]]
    written = own["g"] * (own["i"] if formulas.is_lstm else 1 - kept)

    def carried(first: Array) -> float:
        state = first[0]
        for share, added in zip(kept, written, strict=True):
            state = share * state + added
        return float(state)

    aim = tr("Nothing is learnt here, so there is no gradient of an error. This is why the network remembers.")
    slope = path.claims[0]
    assert isinstance(slope, Formula)
    difference = Difference.of(carried, equations.value(memory, -1).value[None], (0,))
    return difference.checking(aim, reasons, symbol_of(memory, last, unit), symbol_of(memory, -1, unit), slope.result)
