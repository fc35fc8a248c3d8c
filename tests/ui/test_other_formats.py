import numpy as np
from PySide6.QtCore import QMimeData, QUrl
from PySide6.QtWidgets import QFileDialog

from nnviz.ui.dialogs.preview import Preview

X, Y = np.random.default_rng(0).random((12, 3)), np.arange(12) % 2


def drop(app, *paths):
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    app.window.dropped.emit(dropped)
    return app.dialog(Preview)


def test_arrays_are_chosen_as_sheets_are_and_their_test_set_is_held_out(app, tmp_path):
    np.savez(tmp_path / "d.npz", x_train=X[:8], y_train=Y[:8], x_test=X[8:], y_test=Y[8:])
    preview = drop(app, tmp_path / "d.npz")
    app.choose(preview.menus["sheet"], "x_test")
    assert "4 rows, 3 columns" in preview.summary.text()
    app.choose(preview.menus["transpose"], True)
    assert "3 rows, 4 columns" in preview.summary.text()
    app.choose(preview.menus["sheet"], "x_train + y_train")
    app.click(preview.use)
    experiment = app.frame.setup.experiment
    assert (len(experiment.table), len(experiment.test_table)) == (8, 4)


def test_a_target_file_is_dropped_with_its_inputs_or_chosen(app, tmp_path, monkeypatch):
    np.savetxt(tmp_path / "X.csv", X, delimiter=",")
    np.save(labels := tmp_path / "y.npy", Y)
    preview = drop(app, labels, tmp_path / "X.csv")
    assert "12 rows, 4 columns" in preview.summary.text()
    app.choose(preview.menus["target_file"], "")
    assert "12 rows, 3 columns" in preview.summary.text()
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(labels), ""))
    app.choose(preview.menus["target_file"], "?")
    app.click(preview.use)
    assert app.frame.setup.experiment.data["target_file"] == str(labels)
    assert app.frame.setup.prepared.data.classes == ("0", "1")
