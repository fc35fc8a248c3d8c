import json

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtWidgets import QApplication, QProgressDialog

from nnviz.core.edits import Assign, Retune
from nnviz.core.figures import Tiles
from nnviz.data import editing
from nnviz.engine.experiment import Experiment
from nnviz.ui.dialogs.parameters import ParametersDialog
from nnviz.ui.dialogs.predictions import PredictionsDialog
from nnviz.ui.dialogs.preview import Preview
from nnviz.ui.dialogs.rows import RowsDialog
from tests import internal

CTRL = Qt.KeyboardModifier.ControlModifier
TABLE = "编号;<b>x</b>;=1+1;好瓜\n" + "".join(
    f"{k + 1};{k / 7:.2f};{'' if k == 3 else k * k % 5};{'是否'[k > 5]}\n" for k in range(12)
)


def type_into(app, dialog, row, column, text):
    dialog.cells.setData(dialog.cells.index(row, column), text)
    app.settle()


def test_a_dropped_table_is_previewed_and_its_reading_can_be_changed(app, tmp_path):
    (tmp_path / "瓜.csv").write_text(TABLE, "gbk")
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(str(tmp_path / "瓜.csv"))])
    app.window.dropped.emit(dropped)
    preview = app.dialog(Preview)
    assert [preview.columns.cell_text(row, 1) for row in range(4)] == ["ignored", "input", "input", "target"]
    assert (preview.menus["separator"].value, preview.columns.cell_text(3, 4)) == (";", "否 × 6, 是 × 6")
    assert "1 missing" in preview.summary.text()
    app.choose(preview.columns.indexWidget(preview.described.index(2, 2)), "category")
    app.click(preview.use)
    assert [feature.name for feature in app.frame.setup.prepared.data.features][:2] == ["<b>x</b>", "=1+1: 0"]
    assert "Missing cells filled from the training rows: 1" in app.window.sidebar.setup.summary.text()
    assert "&lt;b&gt;x&lt;/b&gt;" in app.canvas.hit(app.unit("unit_0", 0)).tip
    assert app.session.preferences.recent == [str(tmp_path / "瓜.csv")]


def test_a_pasted_table_with_no_label_goes_to_a_map(app):
    QApplication.clipboard().setText("".join(f"{k / 9:.3f}\t{k * k / 70:.3f}\n" for k in range(9)))
    app.press("V", CTRL)
    app.click(app.dialog(Preview).use)
    assert (app.frame.setup.experiment.model, len(app.frame.setup.prepared.data.train)) == ("som", 9)


def test_the_target_and_the_held_out_rows_are_chosen_in_the_window(start, answers, tmp_path):
    app = start(Experiment("mlp", {"name": "iris"}))
    (tmp_path / "more.csv").write_text(
        "sepal length,sepal width,petal length,petal width,species\n5,3,1.5,0.2,setosa\n"
    )
    answers.append(tmp_path / "more.csv")
    app.documents.ask_held_out()
    setup = app.window.sidebar.setup
    app.click(setup.more)
    assert (len(app.frame.setup.prepared.data.train), len(app.frame.setup.prepared.data.test)) == (150, 1)
    app.choose(setup.preparation.fields["test_fraction"][1], 0.5)
    setup.preparation.fields["target"][1].setFocus()
    setup.preparation.fields["target"][1].lineEdit().selectAll()
    app.type("petal width")
    assert (app.frame.setup.prepared.data.task, len(app.frame.setup.prepared.data.test)) == ("regression", 75)


def test_points_are_painted_moved_erased_and_undone(app):
    app.press("D", CTRL)
    dialog = app.dialog(RowsDialog)
    easel = dialog.painting

    def at(x, y):
        return QPointF(*easel.to_pixels(np.array([x, y])))

    def last():
        rows = app.frame.setup.prepared.data.train
        return len(rows), pytest.approx(rows.raw[-1].tolist(), abs=0.01), rows.labels[-1]

    dialog._add_class()
    app.click(easel, at(0.3, 0.45))
    assert last() == (18, [0.3, 0.45], 2)
    app.drag(easel, at(0.3, 0.45), at(0.4, 0.45), at(0.5, 0.42))
    assert last() == (18, [0.5, 0.42], 2)
    app.click(easel, at(0.5, 0.42), Qt.MouseButton.RightButton)
    assert last()[0] == 17
    app.editors.undo.trigger()
    app.settle()
    assert last() == (18, [0.5, 0.42], 2)
    assert len(dialog.table) == 18


def test_a_hand_calculation_can_be_typed_in_from_nothing(app):
    app.editors.rows()
    rows = app.dialog(RowsDialog)
    rows._start(editing.blank_sheet, "type")
    for column, text in enumerate(("0.35", "0.9", "0.5")):
        type_into(app, rows, 0, column, text)
    type_into(app, rows, 0, 0, "much")
    assert "not a number" in rows.error_label.text()
    app.session.edit(Retune({"hidden": [2], "learning_rate": 1}))
    app.editors.parameters()
    table = app.dialog(ParametersDialog)
    for name, block in {
        "weights_1": "0.1 0.4\n0.8 0.6",
        "bias_1": "0\n0",
        "weights_2": "0.3\n0.9",
        "bias_2": "0",
    }.items():
        app.choose(table.names, name)
        table.cells.entered.emit(0, 0, [line.split() for line in block.splitlines()])
        app.settle()
    hidden = 1 / (1 + np.exp([-0.755, -0.68]))
    assert app.frame.scores.metrics["train_loss"] == pytest.approx(
        (1 / (1 + np.exp(-hidden @ [0.3, 0.9])) - 0.5) ** 2 / 2
    )
    app.click(table.freeze)
    assert app.frame.setup.settings["frozen"] == ["bias_2"]


def test_a_drawn_digit_is_answered(start):
    app = start(internal.train("mlp", "digits", epochs=20).record())
    app.window.states[0].choose("draw")
    app.settle()
    pad = app.window.states[0].view.views[0]
    assert isinstance(pad.figure, Tiles)
    box = pad._boxes()[0]
    corners = [(0.2, 0.06), (0.8, 0.06), (0.6, 0.5), (0.35, 0.94)]
    app.drag(pad, *(box.topLeft() + QPointF(x, y) * box.width() for x, y in corners))
    assert app.frame.panels["draw"].figures[1][0] == "Answer: 7"


def test_a_saved_run_reopens_at_the_same_phase(app, start, answers, tmp_path):
    app.press("Right", times=11)
    answers.append(tmp_path / "mine")
    app.press("S", CTRL)
    other = start()
    answers.append(tmp_path / "mine.nnviz")
    other.press("O", CTRL)
    assert (other.frame.position.step, other.frame.position.phase, other.frame.walkthrough.lines) == (
        1,
        4,
        app.frame.walkthrough.lines,
    )


def test_closing_asks_before_hand_entered_work_is_lost(app, answers, tmp_path):
    app.session.edit(Assign("bias_2", (0,), 0.625))
    answers += ["Cancel", "Save…", tmp_path / "no" / "folder.nnviz", "Cancel", "Save…", tmp_path / "kept.nnviz"]
    assert [app.window.close() for _ in range(3)] == [False, False, True]
    assert internal.load(tmp_path / "kept.nnviz").parameters["bias_2"] == [0.625]


def test_a_damaged_file_is_refused_and_the_run_stays(app, tmp_path):
    app.press("Right", times=3)
    (tmp_path / "bad.nnviz").write_text(json.dumps({"format": 1}))
    app.documents.open_path(tmp_path / "bad.nnviz")
    app.until(lambda: "is damaged" in app.complaint)
    assert app.frame.position.phase == 3


def test_new_rows_are_typed_answered_and_saved(start, answers, tmp_path):
    app = start(internal.train("mlp", "iris", epochs=50).record())
    app.predictions.show()
    dialog = app.dialog(PredictionsDialog)
    assert dialog.cells.text(0, 4) == "setosa"
    dialog.cells.entered.emit(1, 0, [["7.2", "3.0", "6.1", "2.3"]])
    app.settle()
    answers.append(tmp_path / "answers.csv")
    app.click(dialog.save)
    assert (tmp_path / "answers.csv").read_text("utf-8").splitlines()[2].startswith("7.2,3,6.1,2.3,virginica,")


def test_pictures_animations_and_solutions_are_exported(app, answers, tmp_path, monkeypatch):
    exports = app.exports
    monkeypatch.setattr("nnviz.ui.features.exports.ask_integer", lambda *_: 2)
    answers += [tmp_path / name for name in ("a.png", "a.md", "a.pdf", "c.csv", "w.csv", "a.gif")]
    exports.save_picture("view")
    exports.save_solution(), exports.save_solution(), exports.save_curves(), exports.save_weights()
    exports.save_animation("step")
    app.until((tmp_path / "a.gif").exists)
    app.settle()
    assert Image.open(tmp_path / "a.png").width == 2 * app.window.parts["view"].width()
    assert Image.open(tmp_path / "a.gif").n_frames > 7
    assert (tmp_path / "a.md").read_text("utf-8").count("\n### Step") == 2
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
    assert (tmp_path / "w.csv").read_text("utf-8").count("\n") == 1 + 17
    exports.copy_picture("curves")
    assert QApplication.clipboard().image().width() == round(14 / 2.54 * 300)
    assert app.frame.position.done == 0


def test_long_work_can_be_cancelled_while_the_window_goes_on(start, answers, tmp_path):
    app = start(Experiment("mlp", settings={"epochs": 10**8}))
    answers.append(tmp_path / "long.gif")
    app.exports.save_animation("training")
    app.session.step(1)
    app.until(lambda: app.frame.position.phase == 1)
    app.window.findChild(QProgressDialog).canceled.emit()
    app.settle()
    assert not (tmp_path / "long.gif").exists()
