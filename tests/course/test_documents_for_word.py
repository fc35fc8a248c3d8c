"""Reports and worked solutions, as values and as the Word files that they become."""

import io
import re
import zipfile
from dataclasses import replace
from xml.etree import ElementTree

import docx
import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import mean_absolute_error

import nnviz
from nnviz.core.edits import Retune
from nnviz.core.markup import Node, fenced, letters, operator, row, word
from nnviz.core.notation import NOTATIONS
from nnviz.core.presenter import View
from nnviz.core.text import in_language
from nnviz.core.words import Words
from nnviz.course.algorithms import every_line
from nnviz.course.documents.blocks import Document, Equation, Heading, Illustration, TextTable, as_plain, tables
from nnviz.course.documents.markdown import markdown
from nnviz.course.documents.omml import broken, omml
from nnviz.course.documents.word import save_word
from nnviz.course.pseudocode_table import pseudocode_table
from nnviz.course.report import run_report, study_report
from nnviz.course.solution import worked_solution
from nnviz.engine.experiment import Experiment, model_names
from nnviz.engine.run import Run

M = "http://schemas.openxmlformats.org/officeDocument/2006/math"
SECTIONS = ["Data", "Network", "Settings", "Learning rule", "One worked step", "Progress of training", "Scores"]
BY_HAND = Experiment(
    "mlp",
    {"inputs": [[0.05, 0.10]], "targets": [[0.01, 0.99]]},
    {"hidden": [2], "activation": "sigmoid", "output_activation": "sigmoid", "loss": "squared"}
    | {"optimiser": "sgd", "batch_size": 1, "learning_rate": 0.5},
    parameters={"weights_1": [[0.15, 0.25], [0.2, 0.3]], "bias_1": [0.35, 0.35]}
    | {"weights_2": [[0.4, 0.5], [0.45, 0.55]], "bias_2": [0.6, 0.6]},
)


def blank_picture(_):
    Image.new("RGB", (4, 3)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def written(document, folder):
    save_word(document, folder / "a.docx", blank_picture)
    return docx.Document(folder / "a.docx")


def sections(document):
    return [block.text for block in document.blocks if isinstance(block, Heading) and block.level == 1]


def table(document, caption):
    found = next(block for block in document.blocks if isinstance(block, TextTable) and caption in block.caption)
    return [[as_plain(cell) for cell in cells] for cells in (found.header, *found.rows)]


def parsed(node):
    return ElementTree.fromstring(f'<root xmlns:m="{M}" xmlns:w="w">{omml(node)}</root>')


def leaves(node):
    return node.text + "".join(map(leaves, node.children))


def signs(element):
    """Return the characters that an equation shows, in reading order."""
    tag = element.tag.partition("}")[2]
    inside = "".join(map(signs, element))
    if tag == "d":
        opening, closing = (each.get(f"{{{M}}}val") for each in element[0])
        return opening + inside + closing
    return {"t": (element.text or "").strip("\u2009\u200b"), "nary": "∑" + inside, "acc": "ŷ"}.get(tag, inside)


@pytest.mark.parametrize("model", model_names())
def test_every_network_has_a_short_report_whose_equations_lose_nothing(model):
    run = Run(Experiment(model))
    run.advance(2)
    document = run_report(run.record(), View())
    assert sections(document) == [*SECTIONS, "Discussion"]
    assert any(isinstance(block, Illustration) for block in document.blocks)
    lines = [block.line for block in document.blocks if isinstance(block, Equation)]
    assert 0 < len(lines) <= 70
    for line in lines:
        assert "".join(signs(parsed(part)) for part in broken(line)) == leaves(line.whole)


@pytest.mark.parametrize("notation", NOTATIONS)
def test_pseudocode_keeps_every_sign_as_an_equation(notation):
    for model in model_names():
        lines = every_line(model)
        for line, (_, cell) in zip(lines, pseudocode_table("", lines, notation).rows, strict=True):
            shown = "".join(piece if isinstance(piece, str) else signs(parsed(piece)) for piece in cell)
            given = "".join(span.text for span in line.spans(notation))
            assert sorted("".join(shown.split())) == sorted("".join(given.split()))


def test_a_sum_holds_its_term_and_no_more():
    total = Node("munder", "", (operator("∑"), letters("i")))
    equation = parsed(row(total, letters("w"), fenced(letters("x")), operator("−"), letters("θ"), word("<a&b>")))
    assert signs(equation.find(f".//{{{M}}}nary/{{{M}}}e")) == "w(x)"
    assert signs(equation).endswith("−θ<a&b>")


def test_a_solution_begins_with_its_givens_and_ends_with_the_new_weights():
    document, _ = worked_solution(Run(BY_HAND), View(), 1)
    assert sections(document) == ["Given", "To find", "Solution, step by step", "Answer"]
    assert table(document, "rows that")[1] == ["1", "0.05", "0.1", "0.01", "0.99"]
    assert "θ_1 = −0.6000" in table(document, "parameters before")[-1][1]
    changes = {symbol: values for _, symbol, *values in table(document, "that changed")}
    assert changes["w_11"] == ["0.4000", "−0.0411", "0.3589"]  # the well-known 0.35891648
    text = markdown(document)
    assert text.index("```mermaid") < text.index("## Step 1") < text.index("## Answer")


@pytest.mark.parametrize("model", ["hebb", "oja", "perceptron", "cascade-correlation", "rbm"])
def test_the_results_say_truly_whether_parameters_changed(model):
    run = Run(Experiment(model))
    for _ in range(3):
        before = run.parameters
        text = markdown(worked_solution(run, View(), 1)[0])
        same = all(np.array_equal(values, run.parameters[key]) for key, values in before.items())
        assert ("changed no parameter" in text) == same


def test_the_word_file_has_styles_tables_equations_and_numbered_captions(tmp_path):
    with in_language("zh"):
        document = run_report(Run(BY_HAND).train(3).record(), View("duda"))
        file = written(document, tmp_path)
    assert [p.text for p in file.paragraphs if p.style.name == "Heading 1"] == sections(document)
    assert len(file.tables) == sum(isinstance(block, TextTable) for block in document.blocks)
    assert len(file.inline_shapes) == sum(isinstance(block, Illustration) for block in document.blocks)
    numbers = file.element.xpath("//w:fldSimple[contains(@w:instr, 'SEQ 图')]//w:t/text()")
    assert numbers == [str(k + 1) for k in range(len(file.inline_shapes))]
    assert all(file.element.xpath(f"//m:oMathPara//m:{tag}") for tag in ("f", "nary", "sSub", "d"))
    assert file.styles["Normal"].element.xpath("w:rPr/w:rFonts/@w:eastAsia") == ["SimSun"]
    last = max(k for k, p in enumerate(file.paragraphs) if p.text)
    assert file.paragraphs[last].text == "分析与讨论" and len(file.paragraphs) > last + 3


def test_scores_are_in_the_tables_units_and_the_seed_and_changes_are_stated():
    x = np.linspace(0, 1, 30)[:, None]
    run = nnviz.train("lms", (x, 500 * x[:, 0] ** 2), test_fraction=0, epochs=3, seed=77)._run
    run.apply(Retune({"learning_rate": 0.003}))
    document = run_report(run.train(5).record(), View())
    (mae,) = (cells[1] for cells in table(document, "Scores") if cells[0] == "MAE")
    assert float(mae) == pytest.approx(mean_absolute_error(500 * x[:, 0] ** 2, run.predict(x)), abs=1e-4)
    assert re.search(r"\| Seed \| 77 \|", markdown(document))
    assert re.search(r"After step \d+, “Learning rate η” was changed from [\d.]+ to 0.003", markdown(document))


def test_users_text_stays_text_and_hundreds_of_columns_stay_short(tmp_path):
    rng = np.random.default_rng(0)
    names = ["<w:p>&amp;", "a\x00\x0b\ufffeb", "$x_1$|**b**", "长" * 3000, *(f"c{k}" for k in range(300))]
    columns = {name: rng.normal(size=30) for name in names} | {"</m:t>": ["<b>", "```"] * 15}
    pandas = pytest.importorskip("pandas")
    run = nnviz.train("logistic", pandas.DataFrame(columns), target="</m:t>", epochs=1)._run
    document = run_report(run.record(), View())
    listed = [cells.cells[0].text for cells in written(document, tmp_path).tables[0].rows]
    assert {"<w:p>&amp;", "$x_1$|**b**", "</m:t>"} <= set(listed)
    assert len(listed) == 31 and max(map(len, listed)) < 400
    assert zipfile.ZipFile(tmp_path / "a.docx").getinfo("word/document.xml").file_size < 500_000
    assert markdown(worked_solution(run, View(), 1)[0]).count("```") == 2


@pytest.mark.parametrize("count", [1, 2, 9, 10, 27])
def test_a_wide_table_is_cut_into_parts_that_keep_every_cell(count):
    cells = [str(k) for k in range(count)]
    parts = tables("Wide", cells, [cells])
    assert all(part.rows[0][0] == "0" and len(part.header) <= 13 for part in parts)
    assert [cell for part in parts for cell in part.rows[0][1:]] == cells[1:]


def test_a_studys_report_sets_out_what_differs_and_states_no_finding():
    results = nnviz.study("mlp", "xor", sweep=("learning_rate", [0.1, 0.7]), seeds=2, epochs=3)
    results = replace(results, study=replace(results.study, finding=Words({"en": "Faster is better"})))
    document = study_report(results, View())
    assert [cells[1] for cells in table(document, "differ")] == ["Learning rate η", "0.1", "0.7"]
    assert any("0–1" in cells for cells in table(document, "share"))
    assert sections(document)[-2:] == ["Results", "Discussion"]
    assert "Faster" not in markdown(document)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def fail(_):
        raise OSError

    (tmp_path / "a.docx").write_text("old")
    with pytest.raises(OSError):
        save_word(Document("", "", (Illustration("", None),)), tmp_path / "a.docx", fail)
    assert [path.read_text("utf-8") for path in tmp_path.iterdir()] == ["old"]
