"""Our own program, ready to be called as it is or with a usual mistake, and what each of its names depends on."""

import ast
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.program import Call, Function, Line, Observed, Program
from nnviz.course.checking.calling import Result, called, close, fitted, scale_of
from nnviz.course.checking.mistakes import UPDATED, Variant, assigned, names_in, variants
from nnviz.course.checking.verdict import Difference

_NUDGES, _MOST_LOCATED = 12, 200


class Mistaken(NamedTuple):
    """Our function with a usual mistake."""

    mistake: str
    run: Callable[[Call], Result]


def _tree(function: Function) -> ast.FunctionDef:
    body = (f"{line.target} = {line.code}" if isinstance(line, Line) else line for line in function.body)
    source = "\n    ".join([f"def {function.name}({', '.join(function.arguments)}):", *body])
    tree = ast.parse(source).body[0]
    assert isinstance(tree, ast.FunctionDef)
    return tree


def _define(trees: Iterable[ast.stmt], names: dict[str, Any]) -> dict[str, Any]:
    exec(compile(ast.Module(list(trees), []), "<nnviz>", "exec"), names)
    return names


class Reference:
    def __init__(self, program: Program[Any]) -> None:
        self.tolerance, self.weights = program.tolerance, list(program.weights())
        self.constants = {each.name: each.value for each in program.constants()}
        self._trees = {function.name: _tree(function) for function in program.functions()}
        self._names = _define(self._trees.values(), {"np": np, **self.constants, **program.arrays()})

    def mistaken(self, function: str) -> Iterator[Mistaken]:
        for variant in variants(self._trees[function], self.weights):
            names = _define([variant.function], dict(self._names))
            yield Mistaken(variant.mistake, partial(self._run, variant, names))

    def _run(self, variant: Variant, names: dict[str, Any], call: Call) -> Result:
        if call.function != variant.function.name:
            return called(names[call.function], call.arguments)
        # An early update needs the step's own result. Each round gets one more layer of it right.
        names[UPDATED] = {}
        for _ in range(len(self.weights) // 2 if variant.mistake == "early_update" else 0):
            names[UPDATED] = called(names[call.function], call.arguments, watched=False).returns(call)
        return called(names[call.function], call.arguments)

    def allows(self, call: Call, got: Mapping[str, Array | None]) -> bool:
        """Return whether rounding alone can lead to these results, as at a tie or in an ill-conditioned system."""
        rng, function = np.random.default_rng(0), self._names[call.function]

        def nudged(value: Any) -> Any:
            is_real = isinstance(value, np.ndarray) and value.dtype.kind == "f"
            return value * (1 + 1e-14 * rng.standard_normal(value.shape)) if is_real else value

        exact = called(function, call.arguments, watched=False).returns(call)
        for _ in range(_NUDGES):
            arguments = {name: nudged(value) for name, value in call.arguments.items()}
            other = called(function, arguments, watched=False).returns(call)
            if other and all(self._within(got.get(name), value, exact[name]) for name, value in other.items()):
                return True
        return False

    def _within(self, got: Array | None, nudged: Any, exact: Any) -> bool:
        moved = np.abs(nudged - exact).max(initial=0) / scale_of(exact)
        return close(got, nudged, self.tolerance + (100 * moved if moved < 1e-6 else 0))

    def sources(self, call: Call, names: Iterable[str], stop: Collection[str] = ()) -> set[str]:
        """Return these names and all that they are computed from, going no further back than those in `stop`."""
        reads: dict[str, set[str]] = defaultdict(set)
        for line in ast.walk(self._trees[call.function]):
            if isinstance(line, ast.Assign):
                changed = {name for target in line.targets for name in assigned(target)}
                for name in changed:
                    reads[name] |= names_in(line) - changed - {each.name for each in call.returns}
        found, waiting = set[str](), list(names)
        while waiting:
            if (name := waiting.pop()) not in found and name not in stop:
                found.add(name)
                waiting += reads[name]
        return found

    def first_difference(
        self, step: int, call: Call, got: Mapping[str, Array], allowed: Mapping[str, Any]
    ) -> Difference | None:
        """Return the first value that is further from ours than `allowed`, and that leads to a wrong result.

        A student may use one of our names for something else, which does no harm if what follows from it agrees.
        """
        known = [each for each in (*call.quantities, *call.returns) if each.name in got]

        def agrees(each: Observed, sign: int = 1) -> bool:
            return bool((np.abs(sign * got[each.name] - each.value) <= allowed[each.name]).all())

        right = {each.name for each in known if agrees(each)}
        # The opposite sign is a convention if something that follows from it agrees, and is neither 0 nor unchanged.
        telling = [each.name for each in known if np.any(each.value != call.arguments.get(each.name, 0))]
        confirmed = self.sources(call, right.intersection(telling))
        right |= {each.name for each in call.quantities if each.name in confirmed & set(got) and agrees(each, -1)}
        suspects = self.sources(call, (each.name for each in call.returns), right)
        found = [entry(step, each, got[each.name], allowed[each.name]) for each in known if each.name in suspects]
        return min(found, key=lambda each: each.place.phase, default=None)


def entry(step: int, ours: Observed, got: Array, allowed: Any) -> Difference:
    """Return the entry that differs most, among those that are computed first."""
    gaps = np.nan_to_num(np.abs(got - ours.value) - allowed, nan=np.inf)
    indices: list[tuple[int, ...]] = [()]
    if gaps.ndim:
        rows = [row for row in range(len(gaps)) if gaps[row].max() > 0][:_MOST_LOCATED]
        indices = [(row, *map(int, np.unravel_index(gaps[row].argmax(), gaps.shape[1:]))) for row in rows]
    index = min(indices, key=lambda at: (ours.locate(at).phase, -gaps[at]))
    return Difference(step, ours.name, ours.locate(index), index, float(ours.value[index]), float(got[index]))


def in_our_shapes(call: Call, values: Mapping[str, Array | None]) -> dict[str, Array]:
    """Return those of the values that have the shapes of ours."""
    found = {each.name: fitted(values.get(each.name), each.value) for each in (*call.quantities, *call.returns)}
    return {name: value for name, value in found.items() if value is not None}


def sole_mistake(matching: Iterable[Mistaken]) -> str | None:
    """Return the mistake that these have in common. Where the numbers fit several, none is named."""
    found = {each.mistake for each in matching}
    return found.pop() if len(found) == 1 else None


def finite_calls(program: Program[Any]) -> Iterator[Call]:
    """Yield the rule's calls until its own numbers overflow."""
    for call in program.calls():
        if not all(np.isfinite(each.value).all() for each in (*call.quantities, *call.returns)):
            return
        yield call
