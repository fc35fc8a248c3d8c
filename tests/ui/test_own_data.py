"""What the window says about a user's own table, and the choices that it offers."""

import re

import numpy as np
import pytest
from PySide6.QtWidgets import QFileDialog

from nnviz.core.presenter import View
from nnviz.core.settings import Choice, Flag, Several, as_shown
from nnviz.engine.experiment import Experiment, kinds
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor
from nnviz.session.curves import run_names
from nnviz.session.frame import Detail, frame_of
from nnviz.session.parameter_names import parameter_titles
from nnviz.ui.dialogs.ordering import OrderDialog
from nnviz.ui.dialogs.preview import Preview
from nnviz.ui.kit.form import typed_value
from nnviz.ui.views import legend
from tests import internal
from tests.ui.test_predictions import asking


@pytest.fixture
def table(tmp_path):
    def write(header, rows, name="table.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]), encoding)
        return path

    return write


def numbers(rows, columns):
    return np.random.default_rng(0).normal(size=(rows, columns)).round(3).tolist()


def more_settings(app):
    setup = app.window.sidebar.setup
    setup.more.click()
    app.settle()
    return setup


def enter(app, field, text):
    field.setEditText(text)
    field.lineEdit().editingFinished.emit()
    app.settle()


def test_the_preview_takes_two_targets(app, table):
    app.documents.open_path(table("a,b,y1,y2", numbers(20, 4)))
    preview = app.dialog(Preview)
    app.choose(preview.model, "mlp")
    assert preview.task.text() == "Regression: the network predicts the value of “y2”."
    app.choose(preview.columns.indexWidget(preview.described.index(2, 1)), "target")
    assert "“y1”, “y2”" in preview.task.text()
    app.click(preview.use)
    assert (app.frame.setup.summary.inputs, app.frame.setup.summary.targets) == (("a", "b"), ("y1", "y2"))


def test_the_guessed_target_of_a_wide_table_is_in_sight(app, table):
    header = ",".join([*(f"m{k}" for k in range(40)), "grade"])
    app.documents.open_path(table(header, [[*row, "ab"[k % 2]] for k, row in enumerate(numbers(12, 40))]))
    preview = app.dialog(Preview)
    assert "“grade” into 2 classes" in preview.task.text()
    for view, cell in ((preview.columns, preview.described.index(40, 0)), (preview.sheet, preview.cells.index(0, 40))):
        assert view.viewport().rect().contains(view.visualRect(cell))


def test_a_cell_that_is_no_number_can_be_counted_as_missing(app, table):
    rows = numbers(40, 3)
    rows[7][0] = "1.2x"
    app.documents.open_path(table("a,b,y", rows))
    preview = app.dialog(Preview)
    assert preview.error_label.text().endswith("“1.2x” in column “a” is not a number.")
    app.click(preview.as_missing)
    assert np.flatnonzero(np.isnan(preview.reading.table.cells[:, 0])).tolist() == [7]


def test_the_set_up_takes_several_targets_and_the_kind_of_split(start, table):
    app = start(Experiment("mlp", {"file": str(table("a,b,y1,y2", numbers(60, 4)))}))
    setup = more_settings(app)
    enter(app, setup.preparation.fields["target"][1], "y1，y2")
    app.choose(setup.preparation.fields["split"][1], "time")
    assert app.frame.setup.summary.targets == ("y1", "y2")
    assert app.frame.setup.prepared.data.test.numbers.tolist() == list(range(49, 61))
    assert app.frame.setup.summary.rows_line() in setup.summary.text()
    assert app.frame.setup.summary.split == "time"


def test_the_baseline_stands_beside_the_test_accuracy(start, table):
    rows = [[*row, "fraud" if k % 10 == 0 else "ok"] for k, row in enumerate(numbers(100, 2))]
    app = start(Experiment("mlp", {"file": str(table("a,b,label", rows))}))
    accuracy, baseline = app.window.transport.readouts.pairs[-2:]
    assert (accuracy[0], baseline) == ("Test accuracy", ("Baseline", "18 / 20"))
    said = app.window.sidebar.setup.summary.text()
    assert all(part in said for part in ("“label”", "“fraud”, “ok”", "80 training rows", "20 test rows", "90.0%"))


def test_the_first_screen_has_no_baseline(app):
    assert "Baseline" not in dict(app.window.transport.readouts.pairs)


def test_the_order_of_categories_is_shown_and_can_be_changed(start, table):
    rows = [[("ice", "steam", "water")[k % 3], *row] for k, row in enumerate(numbers(12, 2))]
    app = start(Experiment("mlp", {"file": str(table("state,a,y", rows)), "categories": "ordinal"}))
    setup = app.window.sidebar.setup
    assert "ice < steam < water" in setup.summary.text()
    setup.order.click()
    dialog = app.dialog(OrderDialog)
    dialog.list.setCurrentRow(2)
    dialog.up.click()
    dialog.use.click()
    app.settle()
    assert "ice < water < steam" in setup.summary.text()
    assert "“order”" not in setup.summary.text()
    assert app.frame.setup.prepared.data.train.raw[:3, 0].tolist() == [0, 2, 1]


def open_rows(app, dialog, path, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
    dialog._open()
    app.settle()


def visible_row(dialog, row):
    columns = range(dialog.cells.columnCount())
    return [dialog.cells.text(row, column) for column in columns if not dialog.sheet.isColumnHidden(column)]


@pytest.mark.filterwarnings("ignore:The percentages")
def test_new_rows_are_shown_as_written_and_a_far_one_is_marked(start, table, monkeypatch):
    run = internal.train("lms", str(table("rate,y", [[f"{k * 7 % 20}%", k * 7 % 20 / 3] for k in range(20)])), epochs=1)
    app, dialog = asking(start, run)
    open_rows(app, dialog, table("code,rate", [["00417", "15%"], ["00008", "900%"]], "new.csv"), monkeypatch)
    assert visible_row(dialog, 0)[:2] == ["00417", "15%"]
    assert float(visible_row(dialog, 0)[2]) == pytest.approx(
        run.predict(table("rate", [["15%"]], "one.csv"))[0], rel=1e-5
    )
    assert [dialog.cells.ink(row, 2) for row in range(2)] == ["accent", "alarm"]
    assert "training had 0% to 19%" in visible_row(dialog, 1)[-1]

    dialog.cells.setData(dialog.cells.index(1, 1), "１５％")
    app.settle()
    assert visible_row(dialog, 1) == ["00008", "１５％", visible_row(dialog, 0)[2]]


def test_the_encoding_of_new_rows_can_be_changed(start, table, monkeypatch):
    rows = [["男女"[k % 2], *row] for k, row in enumerate(numbers(12, 2))]
    app, dialog = asking(start, internal.train("lms", str(table("sex,a,y", rows)), epochs=1))
    open_rows(app, dialog, table("sex,a", [["女", 0.5]], "new.csv", "big5"), monkeypatch)
    app.choose(dialog.encoding, "big5")
    assert dialog.cells.text(0, 0) == "女"


def test_refused_rows_leave_no_earlier_answer_to_read_or_save(start, table, monkeypatch):
    app, dialog = asking(start, internal.train("lms", str(table("a,b,y", numbers(12, 3))), epochs=1))
    open_rows(app, dialog, table("p,q,r,s", numbers(2, 4), "new.csv"), monkeypatch)
    assert dialog.error_label.text()
    assert (dialog.cells.text(0, 2), dialog.save.isEnabled()) == ("", False)


def test_predicting_opens_on_the_rows_whose_target_is_blank(start, table):
    rows = numbers(12, 3)
    rows[4][2] = rows[11][2] = ""
    run = Run(Experiment("lms", {"file": str(table("a,b,y", rows)), "target": "y"}))
    _, dialog = asking(start, run)
    shown = np.array([visible_row(dialog, row)[:3] for row in range(dialog.cells.rows)], float)
    assert shown[:, :2].tolist() == [rows[4][:2], rows[11][:2]]
    assert shown[:, 2] == pytest.approx(run.predict(shown[:, :2]), rel=1e-5)


@pytest.mark.parametrize("model", kinds())
def test_a_form_shows_words_and_reads_them_back(model):
    for setting in kinds()[model].settings:
        values = [setting.default, *getattr(setting, "usual", ()), *getattr(setting, "named", ())]
        for value in map(setting.check, values):
            text = as_shown(setting, value)
            assert not re.search(r"[\[\]_]|^(True|False|auto|all)$", text), setting.key
            if not isinstance(setting, Choice | Flag):
                assert setting.check(typed_value(setting, text)) == value, setting.key


@pytest.mark.parametrize("model", kinds())
def test_each_array_of_parameters_has_a_title_of_its_own(model):
    frame = frame_of(Cursor(Run(Experiment(model))), View(), Detail.NETWORK)
    titles = list(parameter_titles(frame).values())
    assert len(set(titles)) == len(frame.parameters)
    assert all(title[0].isupper() and "_" not in title for title in titles)


def test_a_list_of_choices_is_shown_and_typed_by_its_names():
    (activation,) = [each for each in kinds()["mlp"].settings if isinstance(each, Several) and each.or_one]
    assert as_shown(activation, ["relu", "sigmoid"]) == "ReLU, Sigmoid"
    assert typed_value(activation, "ReLU，Sigmoid") == ["relu", "sigmoid"]


def test_frozen_weights_are_named_as_the_canvas_names_them(start):
    app = start(Experiment("mlp", settings={"frozen": ["bias_1", "weights_2[0][0]"]}))
    field = more_settings(app).advanced.fields["frozen"][1]
    assert field.currentText() == "Thresholds γ (layer 1), part of Weights w (layer 2)"
    app.choose(field, ())
    assert app.frame.setup.settings["frozen"] == []


def test_every_pinned_run_and_the_run_in_hand_has_a_whole_name_in_the_legend(start):
    app = start(Experiment("mlp"))
    curves = app.window.curves
    for rate in (0.125, 0.125, 0.375, 0.625, 0.875):
        app.session.open_run(Experiment("mlp", settings={"learning_rate": rate}))
        app.session.step(1, "epoch")
        app.settle()
        if rate < 0.8:
            app.click(curves.pin)
    names = run_names(curves.pinned, app.frame)
    assert (names[0], names[-1]) == ("pin 1: Learning rate η 0.125", "this run: Learning rate η 0.875")
    assert list(curves.pinned_curves()) == names[:4]
    for width in (140, 300):
        keys = [key for key, *_ in legend._placed(curves.plot._keys(), width)]
        assert all(key.width <= width for key in keys)
        assert all(name in " ".join(key.name for key in keys) for name in names)
