"""Why a shared weight's gradient is a sum over its positions, for one image."""

from copy import copy
from dataclasses import replace

from nnviz.core.expression import Sum, Var
from nnviz.core.formula import Formula
from nnviz.core.markup import Index, Symbol, at, indexed
from nnviz.core.text import tr
from nnviz.core.why import Comparison, Reason, Why, link, var
from nnviz.models.cnn.formulas import SharedWeight
from nnviz.models.cnn.layers import matrices
from nnviz.models.cnn.presenter import CNNPresenter
from nnviz.models.cnn.rule import Error
from nnviz.parts.descent.formulas import Weight
from nnviz.parts.descent.phases import Update
from nnviz.parts.layers.derivation import active_relus
from nnviz.parts.why.descent import DESCENT, copied, is_single_precision, through_softmax, update_reason
from nnviz.parts.why.difference import Difference

_EPSILON = 1e-6  # a kernel's weight reaches so many cells that a larger nudge would turn some corner


def derive(presenter: CNNPresenter) -> Why:
    if presenter.model.forward_only:
        return _sizes(presenter)
    formulas, notation, update = presenter.formulas, presenter.notation, presenter.earlier(Update)
    shared = presenter.shared()
    weight = formulas.with_gradient(update.descent, shared)
    error = Symbol(notation.error, presenter.member + 1) if weight.count > 1 else Symbol(notation.error)
    reasons = _at_top(presenter, error)
    for k in range(presenter.model.depth - 1, shared.layer - 1, -1):
        back = formulas.backward(k, presenter.cell(k, errors=True))
        reasons.append(Reason(tr("Back to layer {layer}. {how}", layer=k, how=back.sentence), *back.formulas))
    text = tr(
        "The parameter is shared by every position p of its map. By the chain rule, each position"
        " adds its gradient term times what the parameter multiplied there."
    )
    gradient = _over_positions(presenter, shared, weight, error)
    reasons += [Reason(text, gradient), update_reason(presenter, update, weight)]
    difference, single = _difference(presenter, weight), is_single_precision(presenter.model)
    return difference.checking(tr(DESCENT), reasons, error, weight.symbol, gradient.result, single)


def _at_top(presenter: CNNPresenter, error: Symbol) -> list[Reason]:
    formulas, notation, top = presenter.formulas, presenter.notation, presenter.model.depth
    cell = presenter.cell(top, errors=True)
    usual = formulas.error(presenter.earlier(Error), cell)
    loss, term = usual.formulas
    loss = replace(loss, result=Var(error, loss.value, "error"))
    if presenter.model.radial:
        return [Reason(usual.sentence, loss, term)]

    def output(unit: Index) -> Var:
        return Var(indexed(notation.prediction, unit), formulas.outputs(top)[at(unit), 0, 0])

    def target(unit: Index) -> Var:
        return Var(indexed(notation.target, unit), formulas.batch.y[at(unit), presenter.member])

    text = tr("The error of this image is its cross-entropy, which depends on the probability of its true class.")
    return [Reason(text, loss), *through_softmax(error, indexed(notation.net, cell[0]), output, target, cell[0])]


def _over_positions(presenter: CNNPresenter, shared: SharedWeight, weight: Weight, error: Symbol) -> Formula:
    formulas, notation = presenter.formulas, presenter.notation
    deltas, inputs = (factor[..., presenter.member] for factor in formulas.factors(shared))
    term = formulas.position_terms(shared)
    slope = -notation.delta_sign * weight.sign * (deltas * inputs).sum()
    return Formula(link(error, weight.symbol, slope), notation.gradient(Sum("p", term), weight.sign))


def _difference(presenter: CNNPresenter, weight: Weight) -> Difference:
    """Send the image through a copy of the network in double precision."""
    batch, own, twin = presenter.formulas.batch, [presenter.member], copy(presenter.model)
    flat = copied(twin, presenter.before)
    twin.w = matrices(flat, twin.layers)
    image = batch.images.reshape(-1, len(batch.rows))[:, own].astype(float).reshape(twin.channels, -1)

    r = {k: drop.r[:, own] for k, drop in presenter.formulas.drops.items()}

    def error() -> tuple[float, list[object]]:
        found = twin.responses(image, r)
        corners: list[object] = [active_relus(twin.f[each.layer], each.net) for each in found]
        corners += [each.patches.argmax(1).tolist() for each in found if twin.layers[each.layer - 1].kind == "max"]
        return float(twin.errors(found[-1], batch.y[:, own])[0]), corners

    return Difference.measure(twin.views(flat)[weight.name], weight.index, weight.sign, error, _EPSILON)


def _sizes(presenter: CNNPresenter) -> Why:
    """Return why the first layer's maps have as many rows as they do."""
    window = presenter.model.layers[0].window
    side, span, stride, padding = window.source[1], window.size[0], window.stride, window.padding
    room, rest = var("r", side + 2 * padding - span), var("q", (side + 2 * padding - span) % stride)
    rows, starts = var("H′", window.positions[0]), range(-padding, side + padding, stride)
    counted = var("count", sum(top + span <= side + padding for top in starts))
    reasons = (
        Reason(
            tr(
                "The image has H rows, and P more of padding at each edge. A window of K rows that starts"
                " at the top can slide down by r."
            ),
            Formula(room, var("H", side) + 2 * var("P", padding) - var("K", span)),
        ),
        Reason(
            tr(
                "It moves S rows at a time, and the remainder q is too little for another move. Each move"
                " gives a row of the map, and so does the start."
            ),
            Formula(rows, (room - rest) / var("S", stride) + 1),
        ),
        Reason(tr("Try every start, and count the windows that fit."), Comparison(counted, "≈", rows)),
    )
    return Why(
        tr("Nothing is learnt here, so there is no gradient. This is why the first layer's maps have their size."),
        reasons,
    )
