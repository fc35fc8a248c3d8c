"""The usual mistakes in a program, as rewrites of ours. Each is found from the shape of a line, for any network."""

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from copy import deepcopy
from typing import NamedTuple

from nnviz.core.text import Phrase

MISTAKES = {
    "threshold_sign": Phrase(
        "A threshold has the wrong sign. It is subtracted from the net input, so it also changes the opposite way to a "
        "weight."
    ),
    "missing_threshold": Phrase("A threshold or a bias was left out."),
    "bias_sign": Phrase("The bias was subtracted, but a bias is added."),
    "missing_activation": Phrase("A net input was used without passing through the activation."),
    "missing_slope": Phrase("The activation's derivative was left out of a gradient term."),
    "wrong_slope": Phrase("The derivative is that of another activation."),
    "extra_slope": Phrase("The gradient term was multiplied by the sigmoid's derivative, which does not belong here."),
    "early_update": Phrase(
        "A weight was updated too early. The error must go back through the weights as they were before this step."
    ),
    "transposed": Phrase("A matrix is transposed: its rows and columns have changed places."),
    "mean_for_sum": Phrase("That is the mean, but the sum is wanted."),
    "sum_for_mean": Phrase("That is the sum, but the mean is wanted."),
    "missing_rate": Phrase("The learning rate was left out."),
    "wrong_sign": Phrase("A sign is reversed: a difference is the wrong way round, or a minus is lost or extra."),
    "factor_of_two": Phrase("There is a factor of 2 too many or too few."),
    "not_updated": Phrase("A change was never added to its weights."),
    "change_alone": Phrase("That is the change alone. It has yet to be added to the old value."),
    "wrong_winner": Phrase("The largest and the smallest were mixed up, so the wrong unit wins."),
    "not_squared": Phrase("A square was left out."),
    "always_attracts": Phrase("The winner moves towards the sample even when its class is wrong."),
    "missing_neighbourhood": Phrase("The neighbourhood's pull was left out, so every unit moves by the same share."),
    "self_connection": Phrase("The diagonal was not set to 0, so each unit is joined to itself."),
    "not_sampled": Phrase("A probability was used where a state of 0 or 1 is to be drawn."),
    "not_through_time": Phrase("The error that comes back from the next time was left out."),
}
UPDATED = "updated"  # in a rewritten line, the weights as they are after the step
_THRESHOLD = re.compile(r"(theta|gamma)\d*|THETA")
_ACTIVATION = re.compile(r"(hidden_|np\.)?(\w*sigmoid|\w*tanh|relu|softmax|fire)")
_TERM = re.compile(r"[ge]\d*")

Rewrites = Iterator[tuple[str, str]]  # a mistake, and the source that takes an expression's place


class Variant(NamedTuple):
    """Our function with one kind of mistake, in one place or in every place."""

    mistake: str
    function: ast.FunctionDef


class _Rewrite(NamedTuple):
    mistake: str
    kind: str  # of its line: "signal", "grad", "delta" or "update"
    part: ast.AST
    source: str  # that takes the part's place


def _text(node: ast.AST) -> str:
    return f"({ast.unparse(node)})"


def names_in(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def assigned(target: ast.AST) -> list[str]:
    """Return the variables that an assignment to this target changes."""
    match target:
        case ast.Name(name):
            return [name]
        case ast.Subscript(value) | ast.Starred(value):
            return assigned(value)
        case ast.Tuple(parts) | ast.List(parts):
            return [name for part in parts for name in assigned(part)]
    return []


def _thresholds(part: ast.AST) -> Rewrites:
    match part:
        case ast.BinOp(net, ast.Sub(), threshold) if any(map(_THRESHOLD.fullmatch, assigned(threshold))):
            yield "threshold_sign", f"{_text(net)} + {_text(threshold)}"
            yield "missing_threshold", _text(net)
        case ast.BinOp(net, ast.Add(), ast.Name("theta_h" | "theta_v" as bias)):
            yield "bias_sign", f"{_text(net)} - {bias}"
            yield "missing_threshold", _text(net)


def _slopes(part: ast.AST) -> Rewrites:
    match part:
        case ast.BinOp(slope, ast.Mult(), signal) if len(names_in(slope) - {"t"}) == 1:
            source = ast.unparse(slope)
            if re.search(r"1 - | > 0", source):
                yield "missing_slope", _text(signal)
            if found := re.fullmatch(r"1 - (\S+) \*\* 2", source):
                yield "wrong_slope", f"{found[1]} * (1 - {found[1]}) * {_text(signal)}"
            if found := re.fullmatch(r"(\S+) \* \(1 - \1\)", source):
                yield "wrong_slope", f"(1 - {found[1]} ** 2) * {_text(signal)}"
        case ast.BinOp(back, ast.Add(), ast.Name("later")):
            yield "not_through_time", _text(back)


def _arithmetic(part: ast.AST) -> Rewrites:
    match part:
        case ast.Name("eta"):
            yield "missing_rate", "1"
        case ast.BinOp(left, ast.MatMult(), right):
            yield "transposed", f"{_text(left)}.T @ {_text(right)}"
            yield "transposed", f"{_text(left)} @ {_text(right)}.T"
        case ast.BinOp(total, ast.Div(), ast.Name("m")):
            yield "sum_for_mean", _text(total)
        case ast.BinOp(ast.BinOp(op=ast.Sub()) as difference, ast.Pow(), ast.Constant(2)):
            yield "not_squared", _text(difference)
            yield "not_squared", f"abs{_text(difference)}"
        case ast.BinOp(ast.Name("sigma"), ast.Pow(), ast.Constant(2)):
            yield "not_squared", "sigma"
        case ast.BinOp(ast.Constant(2), ast.Mult(), rest):
            yield "factor_of_two", _text(rest)
        case ast.BinOp(ast.Constant(1.0), ast.Mult(), ast.Compare(chance, _, [drawn])) if "r_" in _text(drawn):
            yield "not_sampled", _text(chance)
        case ast.BinOp(ast.Name("eta"), ast.Mult(), ast.Subscript(ast.Name("h"))):
            yield "missing_neighbourhood", "eta"
        case ast.IfExp(test, towards) if "y_hat" in names_in(test):
            yield "always_attracts", _text(towards)


def _calls(part: ast.AST) -> Rewrites:
    match part:
        case ast.Call(function, [net]) if _ACTIVATION.fullmatch(ast.unparse(function)):
            yield "missing_activation", _text(net)
            yield "wrong_sign", f"{ast.unparse(function)}(-{_text(net)})"
        case ast.Call(ast.Attribute(_, "exp"), [exponent]):
            yield "wrong_sign", f"np.exp(-{_text(exponent)})"
        case ast.Call(ast.Attribute(_, "fill_diagonal")):
            yield "self_connection", "None"
        case ast.Attribute(values, "argmin" | "argmax" as choice):
            yield "wrong_winner", f"{_text(values)}.{'argmax' if choice == 'argmin' else 'argmin'}"
        case ast.Attribute(values, "mean"):
            yield "sum_for_mean", f"{_text(values)}.sum"
        case ast.Attribute(values, "sum"):
            yield "mean_for_sum", f"{_text(values)}.mean"


def _whole(target: str, value: ast.expr, batched: bool) -> Rewrites:
    """Yield the mistakes that concern a whole line."""
    source, weight = _text(value), target.removeprefix("delta_").removeprefix("grad_")
    sign = "threshold_sign" if _THRESHOLD.fullmatch(weight) else "wrong_sign"
    match value:
        case ast.BinOp(old, ast.Add(), ast.Name(change)) if change == f"delta_{target}":
            yield sign, f"{_text(old)} - {change}"
            yield "not_updated", _text(old)
            yield "change_alone", change
            return
    if weight != target or _TERM.fullmatch(target):
        yield sign, f"-{source}"
        yield "factor_of_two", f"2 * {source}"
        yield "factor_of_two", f"{source} / 2"
    if weight != target:
        yield "transposed", f"{source}.T"
        if batched and "m" not in names_in(value) and not any(name.startswith("grad_") for name in names_in(value)):
            yield "mean_for_sum", f"{source} / m"
    if target == "g" and source == "(y - y_hat)":
        yield "extra_slope", "y_hat * (1 - y_hat) * (y - y_hat)"


def _rewrites(function: ast.FunctionDef, weights: Collection[str]) -> Iterator[_Rewrite]:
    lines = [each for each in ast.walk(function) if isinstance(each, ast.Assign | ast.Expr)]
    batched, backward = "m" in names_in(function), False
    for line in sorted(lines, key=lambda each: each.lineno):
        target = next(iter(assigned(line.targets[0])), "") if isinstance(line, ast.Assign) else ""
        changes = target in weights or target.startswith(("delta_", "grad_"))
        kind = "update" if target in weights else target.partition("_")[0] if changes else "signal"
        yield from (_Rewrite(mistake, kind, line.value, new) for mistake, new in _whole(target, line.value, batched))
        for part in ast.walk(line.value):
            rules = (_thresholds, _arithmetic, _calls, *([_slopes] if _TERM.fullmatch(target) else []))
            yield from (_Rewrite(mistake, kind, part, new) for rule in rules for mistake, new in rule(part))
            if backward and not changes and isinstance(part, ast.Name) and part.id in weights:
                yield _Rewrite("early_update", kind, part, f"{UPDATED}.get({part.id!r}, {part.id})")
        backward |= bool(_TERM.fullmatch(target))


def _rewritten(function: ast.FunctionDef, rewrites: Iterable[_Rewrite]) -> ast.FunctionDef:
    # deepcopy takes what it is told has been copied already, which puts the new expressions in place.
    made = {id(each.part): ast.parse(each.source, mode="eval").body for each in rewrites}
    return ast.fix_missing_locations(deepcopy(function, made))


def variants(function: ast.FunctionDef, weights: Collection[str]) -> Iterator[Variant]:
    """Yield the function with each mistake that it has room for, first in one place and then in all like it."""
    rewrites = list(_rewrites(function, weights))
    alike: dict[tuple[str, ...], list[_Rewrite]] = defaultdict(list)
    for each in rewrites:
        yield Variant(each.mistake, _rewritten(function, [each]))
        form = each.source.replace(_text(each.part), "…") if _text(each.part) in each.source else ""
        alike[each.mistake, each.kind, form].append(each)
    signs = [each for each in rewrites if each.mistake in ("wrong_sign", "threshold_sign")]
    alike["wrong_sign", "uphill"] = [each for each in signs if each.kind == "update"]
    alike["threshold_sign", "as a bias"] = [
        each for each in signs if each.mistake == "threshold_sign" and each.kind in ("signal", "update")
    ]
    for (mistake, *_), group in alike.items():
        if len(group) > 1:
            yield Variant(mistake, _rewritten(function, group))
