"""Spreading several values, typed or pasted into one cell, over the form of a hand problem."""

import re

from nnviz.core.errors import UserError
from nnviz.core.numbers import half_width
from nnviz.core.text import tr
from nnviz.course.problem_form import INPUT, INPUTS, ROWS, SIZE, TARGET, Cell, Grid, Layout, Place, ProblemForm
from nnviz.course.typed_values import bits_in, number_in, rows_in

_LAYERS = re.compile(r"\d{1,3}(?: *[-×x] *\d{1,3})+")
_LONG_PATTERN = 4  # so many 0s and 1s are hardly one number in a hand problem


def fill(form: ProblemForm, place: Place, text: str) -> Place:
    """Enter a text at a cell, and return the last cell that it fills. If it does not fit, nothing changes."""
    if place == Place(SIZE, INPUTS.key) and _LAYERS.fullmatch(half_width(text)):
        return _fill_layers(form, re.findall(r"\d+", half_width(text))) or _keep(form, place, text)
    is_plain = number_in(text) is not None and not bits_in(text)
    if is_plain or not text.strip() or place.section == SIZE or any(c.place == place for c in form.size_cells()):
        return _keep(form, place, text)
    layout = form.layout()
    grid = next((grid for grid in layout.grids if any(cell.place == place for cell in grid.cells)), None)
    if grid is None or next(cell for cell in grid.cells if cell.place == place).whole:
        return _keep(form, place, " ".join(text.split()))
    top, left = next((r, c) for r, row in enumerate(grid.rows) for c, x in enumerate(row) if x and x.place == place)
    rows = [_with_bits(form, row, grid.rows[top][left:]) for row in rows_in(text)]
    if len(rows) > 1 and not any(number_in(each) is not None for each in rows[0]):  # a spreadsheet's headings
        rows = rows[1:]
    if sum(map(len, rows)) <= 1:
        return _keep(form, place, rows[0][0] if rows and number_in(rows[0][0]) is not None else text.strip())

    sizes = _sizes_for(form, grid, rows, top, left) if place.section in (INPUT, TARGET) else {}
    if sizes:
        layout = form.resized(sizes).layout()
        grid = layout.grids[0]
    filled = _as_block(grid, rows, top, left) or _in_turn(layout, rows, place)
    form.texts |= sizes | filled
    return list(filled)[-1]


def _keep(form: ProblemForm, place: Place, text: str) -> Place:
    form.texts[place] = text.strip()
    return place


def _fill_layers(form: ProblemForm, counts: list[str]) -> Place | None:
    """Take 3-2-1 as the inputs, the hidden layers and the outputs."""
    places = [cell.place for cell in form.size_cells()[:-1]]
    texts = [counts[0], ", ".join(counts[1:-1]), counts[-1]] if len(counts) > 2 else counts
    if len(texts) != len(places):
        return None
    form.texts |= dict(zip(places, texts, strict=True))
    return places[-1]


def _with_bits(form: ProblemForm, row: list[str], cells: tuple[Cell | None, ...]) -> list[str]:
    """Return a row with each pattern, such as 1100, as its values. Where 10 could well mean ten, it does."""
    values: list[str] = []
    for text in row:
        bits, ahead = bits_in(text) or [], [cell for cell in cells[len(values) :] if cell]
        section = ahead[0].place.section if ahead else ""
        room = sum(cell.place.section == section for cell in ahead)
        if section == TARGET:
            is_binary = "regression" not in form.kind.needs.tasks and form.problem.targets != "class"
        else:
            is_binary = form.problem.binary
        is_no_number = number_in(text) is None or half_width(text).startswith("0")
        is_long = len(bits) >= _LONG_PATTERN and len(bits) == room
        values += bits if bits and (is_binary or is_no_number or is_long) else [text]
    return values


def _sizes_for(form: ProblemForm, grid: Grid, rows: list[list[str]], top: int, left: int) -> dict[Place, str]:
    """Return the sizes that make room for pasted samples. At the first cell, a block decides the inputs too."""
    width, room, sizes = len(rows[0]), len(grid.rows[0]), {}
    if any(len(row) != width for row in rows) or (width == 1 == len(grid.rows) and room > 1):
        return {}  # a list of values, whatever its lines
    rest = [cell for row in grid.rows[top + len(rows) :] for cell in row if cell]
    is_whole = (top, left) == (0, 0) and len(rows) > 1 and not any(form.text(cell.place) for cell in rest)
    if is_whole or top + len(rows) > len(grid.rows):
        sizes[Place(SIZE, ROWS.key)] = str(top + len(rows))
    targets = sum(bool(cell and cell.place.section == TARGET) for cell in grid.rows[0])
    is_block = (top, left) == (0, 0) and (len(rows) > 1 or (bool(form.problem.rows_setting) and not targets))
    if is_block and (width > room or (not targets and 1 < width < room)):
        sizes[Place(SIZE, INPUTS.key)] = str(width - targets)
    return sizes


def _as_block(grid: Grid, rows: list[list[str]], top: int, left: int) -> dict[Place, str]:
    """Return the rows laid over the grid, or nothing if the values are to run on from cell to cell."""
    is_list = len(rows) == 1 or (len(grid.rows) == 1 and all(len(row) == 1 for row in rows))
    fits = top + len(rows) <= len(grid.rows) and left + max(map(len, rows)) <= len(grid.rows[0])
    if fits:
        pairs = (zip(cells[left:], row, strict=False) for cells, row in zip(grid.rows[top:], rows, strict=False))
        return {cell.place: text for line in pairs for cell, text in line if cell}
    is_matrix = len({len(row) for row in rows}) == 1 and len(rows[0]) > 1
    if not is_list and is_matrix:  # run on, a matrix that is the other way round would give wrong weights
        message = tr(
            "The pasted block is {rows} × {columns}, but “{title}” has room for {height} × {width} from this cell.",
            rows=len(rows),
            columns=len(rows[0]),
            title=grid.title,
            height=len(grid.rows) - top,
            width=len(grid.rows[0]) - left,
        )
        raise UserError(message)
    return {}


def _in_turn(layout: Layout, rows: list[list[str]], place: Place) -> dict[Place, str]:
    """Return the values in the cells from this one on, in the order of the Tab key."""
    places = [cell.place for cell in layout.cells if not cell.whole]
    places, values = places[places.index(place) :], [text for row in rows for text in row]
    if len(values) > len(places):
        message = tr("These are {count} values, but only {room} cells follow.", count=len(values), room=len(places))
        raise UserError(message)
    return dict(zip(places, values, strict=False))
