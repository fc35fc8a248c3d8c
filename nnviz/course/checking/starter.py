"""The files from which a program in MATLAB or C starts: data, initial weights, each step's inputs, and a template."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.errors import UserError
from nnviz.core.files import check_outputs, save_text, writing
from nnviz.core.program import Call, Line
from nnviz.core.text import tr
from nnviz.course.checking.table import first_calls, inputs
from nnviz.course.programs.start import at_start, program_of
from nnviz.engine import run_file
from nnviz.engine.run import Run

TEMPLATE, START, GUIDE = "numbers.csv", f"start{run_file.SUFFIX}", "README.txt"
_STEPS, _TEMPLATE_STEPS = 100, 3


def _matrix(values: Array) -> str:
    """Return bare numbers, which MATLAB's `load` and C's `fscanf` read as they are."""
    rows = values.reshape(len(values) if values.ndim > 1 else 1, -1) if values.size else values
    return "".join(" ".join(map(repr, row)) + "\n" for row in rows.astype(float).tolist())


def _each_step(calls: Sequence[Call], weights: Sequence[str]) -> dict[str, Array]:
    """Return what each call of `step` is given, a row for each. A row that is short is filled up with NaN."""
    rows: dict[str, list[Array]] = {}
    for each in (each for call in calls if call.function == "step" for each in inputs(call)):
        if each.name not in weights:
            rows.setdefault(each.name, []).append(each.value.ravel())
    widths = {name: max(map(len, values)) for name, values in rows.items()}
    return {
        name: np.array([np.pad(row, (0, widths[name] - len(row)), constant_values=np.nan) for row in values])
        for name, values in rows.items()
    }


def _template(calls: Sequence[Call]) -> Iterator[str]:
    yield "step,quantity,values"
    for step, call in enumerate(calls[:_TEMPLATE_STEPS], 1):
        yield from (f"{step},{each.name}," for each in (*call.quantities, *call.returns))


def _guide(run: Run, calls: Sequence[Call], arrays: dict[str, Array]) -> Iterator[str]:
    program = program_of(run)
    yield from (tr(run.kind.title), "")
    yield tr("Each of these files holds bare numbers, a row to a line. Any axes after the second run on along the row.")
    yield from (f"  {name}.txt  {values.shape}" for name, values in arrays.items())
    yield tr("The files steps_… hold what each of the first steps is given, a step to a line, in the run's own order.")
    yield ""
    yield from (f"{name} = {value!r}  ({about})" for name, value, about in program.constants())
    examples = {call.function: call for call in reversed(calls)}
    for function in (each for each in program.functions() if each.name in examples):
        call = examples[function.name]
        hints = {
            line.target.strip().partition("[")[0]: line.hint
            for line in reversed(function.body)
            if isinstance(line, Line)
        }
        yield from ("", function.about)
        for each in (*call.quantities, *call.returns):
            yield f"  {each.name} {each.value.shape or ''}  {hints.get(each.name, '')}".rstrip()
    yield ""
    yield tr(
        "Have your program write lines like those of {template}: the step from 1, a name, and its numbers. You may "
        "leave out any quantity. Write at least 6 decimals. Then run:",
        template=TEMPLATE,
    )
    name = calls[0].returns[0].name
    yield f"  nnviz check {START} {TEMPLATE}"
    yield ""
    yield f"MATLAB:  {name} = load('{name}.txt');  …  fprintf(f, '%d,{name}%s\\n', step, sprintf(',%.10g', {name}'));"
    yield f'C:       fprintf(f, "%d,{name}", step);  for (…) fprintf(f, ",%.10g", value);  fprintf(f, "\\n");'


def write_starter(run: Run, folder: Path) -> list[Path]:
    """Write the files into a new or empty folder, so that no work of the student's is replaced, and return them."""
    program, calls = program_of(run), first_calls(run, min(max(run.final_step, 1), _STEPS))
    if not calls:
        raise UserError(tr("The run's own numbers overflow in its first step."))
    arrays = program.arrays() | program.weights()
    arrays |= {f"steps_{name}": rows for name, rows in _each_step(calls, list(program.weights())).items()}
    texts = {f"{name}.txt": _matrix(values) for name, values in arrays.items()}
    texts[TEMPLATE] = "\n".join(_template(calls)) + "\n"
    texts[GUIDE] = "\N{BYTE ORDER MARK}" + "\n".join(_guide(run, calls, arrays)) + "\n"
    with writing(folder):
        folder.mkdir(exist_ok=True)
        if any(folder.iterdir()):
            raise UserError(tr("The folder “{path}” is not empty. Choose a new one.", path=str(folder)))
    paths = [folder / name for name in (*texts, START)]
    check_outputs(paths)  # which also catches two names that differ only in case
    for name, text in texts.items():
        save_text(text, folder / name)
    run_file.write(at_start(run).record(), folder / START)
    return paths
