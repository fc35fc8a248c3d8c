"""Lays a program out as a file: settings, functions, data, and the lines that run it."""

import re
import textwrap
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.files import check_outputs, check_suffix, replacing
from nnviz.core.program import Function, Line, Program
from nnviz.core.text import tr
from nnviz.course.programs.start import at_start, description, program_of, with_origin
from nnviz.engine import run_file
from nnviz.engine.data_files import files_of
from nnviz.engine.run import Run
from nnviz.engine.summary import listed

SUFFIX = ".py"
TODO = "todo"  # a blank program calls this function in place of each formula
MOST_NUMBERS = 3000  # in the program itself; more go into a file beside it
_MOST_NAMES, _WIDTH = 40, 116
_INDENT = " " * 4


def companions(path: Path) -> tuple[Path, Path]:
    """Return the files that a program may need beside it: its numbers, and the run that it is checked against."""
    return path.with_name(f"{path.stem}-data.npz"), path.with_name(f"{path.stem}-start{run_file.SUFFIX}")


def write_program(run: Run, path: Path, blank: bool = False, read: tuple[str | Path, ...] = ()) -> list[Path]:
    """Write the program of a run, and return the files written. It will not replace any of those `read`."""
    check_suffix(path, SUFFIX)
    program, start = program_of(run), at_start(run)
    numbers = program.arrays() | program.weights()
    data_path, run_path = companions(path)
    large, experiment = sum(values.size for values in numbers.values()) > MOST_NUMBERS, description(start)
    written = [path, *([data_path] if large else []), *([] if experiment else [run_path])]
    check_outputs(written, [*files_of(run.experiment), *read])
    lines = [
        *_opening(run, program, blank, large),
        *_functions(program_of(run), blank),
        *_data(program, data_path.name if large else None),
        *_main(program),
        "# " + tr("These lines tell “nnviz check” which run this is. Keep them as they are."),
    ]
    with replacing(path) as draft:
        draft.write_text(with_origin("\n".join(lines) + "\n", program, experiment or run_path.name), "utf-8")
        if large:
            with replacing(data_path) as data_draft, data_draft.open("wb") as file:
                np.savez_compressed(file, allow_pickle=False, **numbers)
        if not experiment:
            run_file.write(start.record(), run_path)
    return written


def companions_note(written: list[Path]) -> str:
    """Return the sentence on the files that were written beside a program."""
    return tr("Keep {names} in the same folder as the program.", names=listed([path.name for path in written[1:]]))


def _opening(run: Run, program: Program[Any], blank: bool, large: bool) -> Iterator[str]:
    yield f'"""{tr(run.kind.title)}'
    yield ""
    yield tr("This program needs only NumPy. It starts from the same data, weights and random numbers as the run.")
    if program.settings.get("precision") == "single":
        yield tr("It computes in double precision and the run in single, so the two drift apart over many steps.")
    if blank:
        yield tr("Replace each todo() with its formula. To compare your numbers with nnviz's, run: nnviz check FILE.py")
    yield from ('"""', "", *(["from pathlib import Path", ""] if large else []), "import numpy as np", "")
    for name, value, about in program.constants():
        yield f"{name} = {value!r}  # {about}"
    yield from ("", "")


def _functions(program: Program[Any], blank: bool) -> Iterator[str]:
    functions, shapes = program.functions(), {}
    if blank:
        message = tr("This formula has yet to be written.")
        body = [f"raise NotImplementedError({message!r})"]
        functions.insert(0, Function(TODO, (), tr("Stands for a formula that you are to write."), body))
        shapes = _shapes(program)
    for function in functions:
        yield from _function(function, blank, shapes.get(function.name, {}))


def _shapes(program: Program[Any]) -> dict[str, dict[str, tuple[int, ...]]]:
    """Return the shapes of the arguments and the quantities, for each function up to the first `step`."""
    found: dict[str, dict[str, tuple[int, ...]]] = {}
    for call in program.calls():
        values = {name: value for name, value in call.arguments.items() if isinstance(value, np.ndarray)}
        values |= {each.name: each.value for each in call.quantities}
        found[call.function] = {name: value.shape for name, value in values.items() if value.ndim}
        if call.function == "step":
            break
    return found


def _function(function: Function, blank: bool, shapes: Mapping[str, tuple[int, ...]]) -> Iterator[str]:
    yield from _wrapped(f"def {function.name}({', '.join(function.arguments)}):")
    yield f'{_INDENT}"""{function.about}"""'
    if given := ", ".join(f"{name} {shapes[name]}" for name in function.arguments if name in shapes):
        yield from (f"{_INDENT}# {line}" for line in textwrap.wrap(tr("Shapes: {shapes}", shapes=given), _WIDTH - 6))
        yield ""
    for line in function.body:
        if not isinstance(line, Line):
            yield from _wrapped(_INDENT + line) if line else [""]
            continue
        target = line.target.lstrip()
        indent = _INDENT + line.target.removesuffix(target)
        if line.hint:
            yield f"{indent}# {line.hint}"
        if not blank:
            yield from _wrapped(f"{indent}{target} = {line.code}")
        elif target in shapes and target not in function.arguments:
            yield f"{indent}{target} = {TODO}()  # {shapes[target]}"
        else:
            yield f"{indent}{target} = {TODO}()"
    yield from ("", "")


def _wrapped(line: str) -> list[str]:
    """Return a line, broken at the commas of its last brackets if it is a long list of names."""
    found = re.fullmatch(r"( *)([^#]*\w\()([\w\[\]=, ]+, [\w\[\]=]+)(\)[^()]*)", line)
    if len(line) <= _WIDTH or not found:
        return [line]
    indent, head, items, tail = found.groups()
    inner = indent + _INDENT
    return [indent + head, *textwrap.wrap(items, _WIDTH, initial_indent=inner, subsequent_indent=inner), indent + tail]


def _literal(values: Array, indent: str) -> str:
    """Return the source of an array with every digit, a row to a line."""
    if values.ndim == 1 and len(text := repr(values.tolist())) < _WIDTH - 24:
        return f"np.array({text})"
    inner = indent + _INDENT
    rows = [repr(values.tolist())[1:-1]] if values.ndim == 1 else [f"{row!r}," for row in values.tolist()]
    lines = (textwrap.fill(row, _WIDTH, initial_indent=inner, subsequent_indent=inner + " ") for row in rows)
    return "\n".join(["np.array([", *lines, indent + "])"]) if values.size else f"np.zeros({values.shape})"


def _data(program: Program[Any], file_name: str | None) -> Iterator[str]:
    def source(name: str, values: Array, indent: str = "") -> str:
        return f'{indent}{name} = DATA["{name}"]' if file_name else f"{indent}{name} = {_literal(values, indent)}"

    data = program.model.data
    yield "# " + tr("The data as the network gets it, encoded and scaled, with a row for each sample.")
    if program.scores_rows and not data.image and len(data.features) <= _MOST_NAMES:
        yield f"FEATURES = {[str(feature.name) for feature in data.features]!r}"
    if file_name:
        yield f"DATA = np.load(Path(__file__).with_name({file_name!r}))"
    yield from (source(name, values) for name, values in program.arrays().items())
    yield from ("", "", "def initial_weights():")
    yield from (source(name, values, _INDENT) for name, values in program.weights().items())
    yield from (f"{_INDENT}return {program.names}", "", "")
    if any("random_numbers()" in line for function in program.functions() for line in function.body):
        state = program.model.rng.bit_generator.state
        body = [
            "rng = np.random.Generator(np.random.PCG64())",
            "rng.bit_generator.state = {",
            *(f"{_INDENT}{key!r}: {value!r},".replace("'", '"') for key, value in state.items()),
            "}",
            "return rng",
        ]
        about = tr("Return the run's generator of random numbers, as it stood when training began.")
        yield from _function(Function("random_numbers", (), about, body), False, {})


def _main(program: Program[Any]) -> Iterator[str]:
    names = list(program.table(program.model.data.train))
    parts = {"train_": names, "test_": [f"{name}_TEST" for name in names]}
    yield 'if __name__ == "__main__":'
    yield "    weights, curve = train()"
    yield "    for name, values in weights.items():"
    yield '        print(name + " =", values, sep="\\n")'
    yield '    print("epochs =", len(curve) - 1)'
    for prefix, arguments in parts.items():
        if prefix == "train_" or (names and len(program.model.data.test)):
            yield f"    for name, value in score({', '.join([*arguments, '**weights'])}).items():"
            yield f'        print(f"{prefix * program.scores_rows}{{name}} = {{value:.6g}}")'
    yield ""
