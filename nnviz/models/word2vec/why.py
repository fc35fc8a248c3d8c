"""Why word vectors move as they do: the gradient of one example's loss."""

from functools import partial

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Expr, Sum, Var
from nnviz.core.formula import Formula
from nnviz.core.markup import Index, Symbol, at, indexed
from nnviz.core.text import tr
from nnviz.core.why import Comparison, Reason, Why, change_of, link, var
from nnviz.models.word2vec.presenter import Word2VecPresenter
from nnviz.models.word2vec.rule import Error, Score, Update, losses, softmax_losses
from nnviz.parts.why.descent import DESCENT, through_sigmoid, through_softmax, usual_formulas
from nnviz.parts.why.difference import Difference


def derive(presenter: Word2VecPresenter) -> Why:
    if not len(presenter.examples.targets):
        return _idle(presenter)
    model, member, (j, i, k) = presenter.model, presenter.member, presenter.chosen()
    v, u, y = presenter.v.astype(float), presenter.u.astype(float), presenter.earlier(Score).y[member]
    loss = usual_formulas(presenter, presenter.earlier(Error))[-1]
    error, score, h = loss.result.symbol, Symbol("s", presenter.written(k)), indexed("h", i)
    pulls, eta = -presenter.e.astype(float), var("η", model.rate(presenter.step))
    if model.full:
        order = np.argsort(presenter.outputs)

        def entry(letter: str, values: Array, word: Index) -> Var:
            return Var(indexed(letter, word), values[order][at(word)])

        aim = tr(DESCENT)
        text = tr(
            "The loss is the cross-entropy of a softmax over every word: minus the logarithm of the "
            "true word's probability."
        )
        outputs, targets = partial(entry, "y", y), partial(entry, "t", model.t)
        reasons = [Reason(text, loss), *through_softmax(error, score, outputs, targets, presenter.written(k) - 1)]
    else:
        aim = tr("The rule descends the loss of negative sampling, a cheap stand-in for a softmax over every word.")
        text = tr(
            "Each word is a yes-or-no question with the answer y = σ(s). The loss is their "
            "cross-entropy: yes for the true word, s₀, and no for each negative."
        )
        own = Var(Symbol("y", k), y[k]), Var(Symbol("t", k), model.t[k])
        reasons = [Reason(text, loss), through_sigmoid(error, score, *own)]
    index: tuple[int, int]
    if presenter.about_output():
        values, index, weight = u, (k, i), Symbol("u", presenter.written(k), i + 1)
        slope = link(error, weight, pulls[k] * presenter.h[i])
        text = tr("A score is s = u · h, so an entry of u enters it times the same entry of h.")
        reasons.append(Reason(text, Formula(slope, link(error, score, pulls[k]) * Var(h, presenter.h[i]))))
        moved = -eta.value * slope.value
    else:
        values, index, weight = v, (j, i), indexed("v", j, i)
        back, slope = link(error, h, pulls @ u[:, i]), link(error, weight, pulls @ u[:, i] / len(v))
        paths: Expr = link(error, Symbol("s", "k"), pulls) * Var(Symbol("u", "k", i + 1), u[:, i], "weight")
        reasons += [
            Reason(
                tr("Every score is s = u · h, so h reaches the loss through each of them, and the paths add up."),
                Formula(back, Sum("k", paths)),
            ),
            Reason(
                tr("h is the mean of C input vectors, so each takes an equal share. In skip-gram, C is 1."),
                Formula(slope, back / var("C", len(v))),
            ),
        ]
        moved = presenter.earlier(Update).dv[presenter.examples.used[:member].sum() + j, i]
    text = tr("A step against the gradient is the rule. Where a word is used more than once, its changes add up.")
    reasons.append(Reason(text, Formula(change_of(weight, moved), -eta * slope)))
    loss_of = softmax_losses if model.full else losses
    difference = Difference.measure(values, index, 1, lambda: (float(loss_of(u @ v.mean(0))), ()))
    return difference.checking(aim, reasons, error, weight, slope, model.vectors.dtype == np.float32)


def _idle(presenter: Word2VecPresenter) -> Why:
    moved = sum(np.abs(values - presenter.before[name]).sum() for name, values in presenter.model.parameters.items())
    still = Comparison(var("∑|Δ|", moved), "≈", var("0", 0))
    text = tr("With no example there is no loss and no gradient, so no vector moves.")
    return Why(tr("This step has no example."), (Reason(text, still),))
