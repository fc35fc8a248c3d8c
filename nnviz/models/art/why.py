"""What resonance guarantees: a template only shrinks, and a row joins it only if enough would be left."""

import numpy as np

from nnviz.core.expression import Best, Sum, call
from nnviz.core.formula import Formula
from nnviz.core.picks import WEIGHTS
from nnviz.core.text import tr
from nnviz.core.why import Comparison, Reason, Why, var
from nnviz.models.art.presenter import ARTPresenter
from nnviz.models.art.rule import Choose, Found, Resonate


def derive(presenter: ARTPresenter) -> Why:
    aim = tr(
        "ART is a heuristic, and descends no overall error. It trims a template to fit a pattern,"
        " but only if the two are alike enough."
    )
    resonate = presenter.passed(Resonate)
    return Why(aim, _resonance(presenter, resonate.J) if resonate else _refusal(presenter))


def _resonance(presenter: ARTPresenter, unit: int) -> tuple[Reason, ...]:
    model, letter = presenter.model, "w" if presenter.model.fuzzy else "t"
    old, new, own = presenter.before[WEIGHTS][unit], model.weights[unit], presenter.pattern
    template, pattern = var(f"{letter}_i", old), var("I_i", own)
    match, stray = var("m", presenter.earlier(Choose).m[unit]), var("X", np.maximum(old - own, 0).sum())
    rate = model.settings["learning_rate"] if model.fuzzy and not presenter.passed(Found) else 1
    size = var(f"|{letter}′|", old.sum() - rate * stray.value)
    trimmed = stray if rate == 1 else var("β", rate) * stray
    return (
        Reason(
            tr(
                "The match m is the share of the pattern that the template covers. The vigilance ρ guards"
                " the category from patterns that match less."
            ),
            Formula(match, Sum("i", call("min", pattern, template)) / var("|I|", own.sum())),
            Comparison(match, "≥", var("ρ", model.settings["vigilance"])),
        ),
        Reason(
            tr("What learning lowers is X, the part of the template that this pattern lacks."),
            Formula(stray, Sum("i", call("max", 0, template - pattern))),
        ),
        Reason(
            tr(
                "Moving towards the smaller of the two at each place takes off X, or a share β of it, and"
                " adds nothing. So templates only shrink, and learning settles."
            ),
            Formula(size, var(f"|{letter}|", old.sum()) - trimmed),
        ),
        Reason(
            tr("Read the new template. No entry has risen, and its size is as foretold."),
            Comparison(var(f"max(Δ{letter}_i)", (new - old).max()), "≤", var("0", 0)),
            Comparison(var(f"∑{letter}′_i", new.sum()), "≈", size),
        ),
    )


def _refusal(presenter: ARTPresenter) -> tuple[Reason, ...]:
    old, new, own = presenter.before[WEIGHTS], presenter.model.weights, presenter.pattern
    size, matches = var("|I|", own.sum()), presenter.earlier(Choose).m
    if own.any():
        best = var("m", matches.max())
        first = Reason(
            tr("Even the best match falls short of the vigilance ρ, and no unit is free."),
            Formula(best, Best("max", "j", var("m_j", matches))),
            Comparison(best, "≤", var("ρ", presenter.model.settings["vigilance"])),
        )
    else:
        first = Reason(tr("A blank pattern matches nothing."), Formula(size, Sum("i", var("I_i", own))))
    unmoved = Comparison(var("∑|Δ|", np.abs(new - old).sum()), "≈", var("0", 0))
    return first, Reason(
        tr("So the pattern is turned away, and what has been learnt is safe: no template changes."), unmoved
    )
