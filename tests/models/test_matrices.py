"""Every matrix equation, against the model's own arrays and against the formulas of single units."""

from dataclasses import replace

import numpy as np
import pytest

from nnviz.core.markup import Symbol, indexed, latex, plain
from nnviz.core.matrices import MATRICES, Block, Matrices, MatrixEquation, Shown, vector
from nnviz.core.matrix_layout import laid_out
from nnviz.core.notation import NOTATIONS
from nnviz.core.picks import UNIT, Pick
from nnviz.core.presenter import Concern, View
from nnviz.core.scene import Grid, Label, Plate
from nnviz.course.documents.markdown import markdown
from nnviz.course.documents.omml import omml
from nnviz.course.solution import worked_solution
from nnviz.course.worked import as_data
from nnviz.engine.experiment import kinds
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor
from nnviz.session.frame import frame_of
from tests.models.cases import Case, cases_of
from tests.models.test_contract import each_phase
from tests.models.test_mlp import MAZUR

DENSE = [name for name, kind in kinds().items() if kind.matrices]
DEFAULTS = pytest.mark.parametrize("case", [Case(name, {"steps": (5,)}) for name in DENSE], ids=DENSE)
EVERY = [
    pytest.param(case, id=f"{name}-{label}", marks=() if label == "default" else pytest.mark.slow)
    for name in DENSE
    for label, case in cases_of(name).items()
]


def equations_of(case, notation):
    for cursor, index in each_phase(case):
        presenter = cursor.presenter(View(notation), index)
        with np.errstate(all="ignore"):
            yield from ((presenter, equation) for equation in case.experiment.kind.matrices(presenter))


def operands(equation):
    pieces = equation.expression.pieces(4, None) if equation.expression else ()
    return [piece.block for piece in pieces if isinstance(piece, Shown)]


def mazur(notation, index, **view):
    cursor = Cursor(Run(MAZUR), 0)
    cursor.go_to_phase(index)
    return frame_of(cursor, View(notation, stage=MATRICES, **view)).panels[MATRICES]


def test_every_network_with_dense_layers_has_matrices():
    wanted = "mlp lms logistic perceptron rbf cascade-correlation elman rbm dbn cnn hopfield hebb oja"
    assert set(wanted.split()) <= set(DENSE)


@pytest.mark.parametrize("case", EVERY)
def test_every_equation_gives_the_models_array(case):
    count = 0
    for notation in NOTATIONS:
        for presenter, equation in equations_of(case, notation):
            live = presenter.model.parameters.values()
            for block in (equation.result, *operands(equation)):
                assert block.values.ndim == 2 and block.values.size and np.isfinite(block.values).all()
                assert not any(np.may_share_memory(block.values, values) for values in live)
            if equation.expression is not None:
                single, name = any(values.dtype == np.float32 for values in live), plain(equation.in_symbols)
                tolerance = {"rtol": 1e-3, "atol": 5e-5} if single else {"rtol": 1e-8, "atol": 1e-10}
                found = equation.expression.evaluate()
                np.testing.assert_allclose(found, equation.result.values, **tolerance, err_msg=name, strict=True)
                assert not any(block is equation.result for block in operands(equation)), name
                count += 1
    assert count or not any(layer.kind in ("dense", "softmax") for layer in case.run().model.layers)


@DEFAULTS
@pytest.mark.parametrize("notation", NOTATIONS)
def test_a_click_on_an_entry_explains_the_same_name_and_number(case, notation):
    """So the matrices are the way round that the formulas of single units are."""
    count = 0
    for presenter, equation in equations_of(case, notation):
        block = equation.result
        at = len(block.values) - 1, 0
        if (pick := block.pick(*at)) is None or presenter.concern(presenter.phase, pick) == Concern.NONE:
            continue
        formulas = replace(presenter, view=View(notation, picks=(pick,))).explain().formulas
        for formula in formulas:
            if str(formula.result.symbol) == str(block.entry(*at)):
                assert formula.value == pytest.approx(block.values[at], rel=1e-3, abs=2e-5), str(block.entry(*at))
                count += 1
    assert count


def test_mazurs_example_in_the_modern_notation():
    z, a = mazur("modern", 1).equations
    assert latex(z.in_symbols) == "z^{(1)} = W^{(1)}x + b^{(1)}"
    np.testing.assert_allclose(operands(z)[0].values, [[0.15, 0.20], [0.25, 0.30]])
    np.testing.assert_allclose(a.result.values, [[0.593269992], [0.596884378]])
    gradient, step, _ = mazur("modern", 6).equations
    assert gradient.result.values[0, 0] == pytest.approx(0.082167041)
    assert latex(step.in_symbols).startswith(r"W^{(2)} \leftarrow W^{(2)} - \eta")
    np.testing.assert_allclose(step.result.values, [[0.35891648, 0.408666186], [0.511301270, 0.561370121]])


def test_zhous_matrices_run_from_to():
    alpha, b = mazur("zhou", 1).equations
    assert [plain(each.in_symbols) for each in (alpha, b)] == ["α = V^Tx", "b = f(α − γ)"]
    np.testing.assert_allclose(mazur("zhou", 6).equations[1].result.values[1, 0], 0.408666186)


def test_a_sum_of_unlike_shapes_is_refused():
    column = vector(lambda i: indexed("x", i), [1, 2])
    with pytest.raises(ValueError, match="differ"):
        (column + column.T).evaluate()


def test_a_clicked_entry_marks_the_row_and_the_column_that_make_it():
    scene = laid_out(mazur("modern", 1, picks=(Pick(UNIT.of(1), (1,)),)), 4, (900, 300))
    plates = [item.rect for item in scene.items if isinstance(item, Plate)]

    def marked(label):
        x, y = label.point
        return any(r.x < x < r.x + r.width and r.y < y < r.y + r.height for r in plates)

    cells = [item for item in scene.items if isinstance(item, Label) and item.quantity and marked(item)]
    names = {str(cell.quantity.symbol(*cell.index)) for cell in cells}
    assert names == {"z_2^(1)", "W_21^(1)", "W_22^(1)", "x_1", "x_2", "b_2^(1)", "a_2^(1)"}


@pytest.mark.parametrize("room", [(300, 220), (680, 284), (1300, 640)])
@pytest.mark.parametrize(("size", "coloured"), [(3, False), (20, False), (100, True)])
def test_a_matrix_stays_within_its_room_as_numbers_or_as_colours(room, size, coloured):
    w = Block(Symbol("W"), np.random.default_rng(0).normal(size=(size, size)), lambda r, c: indexed("w", r, c))
    scene = laid_out(Matrices((MatrixEquation(w, w + w),)), 4, room)
    assert any(isinstance(item, Grid) for item in scene.items) == coloured
    cells = [item for item in scene.items if isinstance(item, Label) and item.quantity]
    assert all(0 < cell.point[0] < scene.size[0] and 0 < cell.point[1] < scene.size[1] for cell in cells)
    assert coloured or {(0, 0), (size - 1, size - 1)} <= {cell.index for cell in cells}


def test_a_worked_solution_has_the_matrices_in_latex_in_word_and_as_numbers():
    document, (step,) = worked_solution(Run(MAZUR), View("modern", panels=(MATRICES,)), 1)
    assert r"\begin{bmatrix}0.1500 & 0.2000 \\ 0.2500 & 0.3000\end{bmatrix}" in markdown(document)
    line, _ = step.phases[1].matrices[0]
    assert omml(line.numbers).count("<m:mr>") == 6
    np.testing.assert_allclose(as_data(step)["phases"][1]["matrices"][0]["value"], [[0.3775], [0.3925]])
    assert "bmatrix" not in markdown(worked_solution(Run(MAZUR), View("modern"), 1)[0])
