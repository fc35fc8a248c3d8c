"""Figures and GIFs made for a page."""

import re
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageSequence
from PySide6.QtWidgets import QApplication

import nnviz
from nnviz.cli import main
from nnviz.core.figures import Path, Scale
from nnviz.core.page import for_print
from nnviz.engine.experiment import Experiment, kinds
from nnviz.engine.run import Run
from nnviz.session.pages import curves_along, frame_with, run_page
from nnviz.ui.dialogs.figure import AnimationDialog, FigureDialog
from nnviz.ui.kit.theme import PAPER


def length(path):
    return sum(frame.info["duration"] for frame in ImageSequence.Iterator(Image.open(path)))


@pytest.mark.parametrize("panel", ["network", "curves", "formula", "algorithm", "weights", "roc"])
def test_a_panel_has_the_size_asked_for_and_a_white_ground(tmp_path, panel):
    line = f"render mlp --data iris --epochs 2 --panel {panel} --theme dark --size 20x10cm --dpi 127 --title <b>"
    assert main([*line.split(), "--out", str(tmp_path / "a.png")]) == 0
    image = Image.open(tmp_path / "a.png")
    assert image.size == (1000, 500) and round(image.info["dpi"][0]) == 127
    grey = np.asarray(image.convert("L"))
    assert grey[0].min() == 255 and np.median(grey) > 225 and grey.min() < 40


def test_a_size_in_pixels_still_gives_those_pixels(tmp_path):
    assert main(["render", "mlp", "--panel", "network", "--size", "801x333", "--out", str(tmp_path / "a.png")]) == 0
    assert Image.open(tmp_path / "a.png").size == (801, 333)


@pytest.mark.parametrize("options", ["--size 1x1cm", "--size big", "--dpi 0", "--size 100x100cm --dpi 1200"])
def test_a_format_that_cannot_be_drawn_is_refused(tmp_path, options):
    assert main(["render", "mlp", "--panel", "curves", *options.split(), "--out", str(tmp_path / "a.png")]) == 2
    assert not list(tmp_path.iterdir())


def test_grey_tells_the_signs_and_the_curves_apart():
    pixels = PAPER.coloured(np.linspace(-1, 1, 9), Scale(-1, 0, 1)).astype(int)
    grey = 0.299 * (pixels >> 16 & 255) + 0.587 * (pixels >> 8 & 255) + 0.114 * (pixels & 255)
    assert (np.diff(grey) < -10).all()
    plot = for_print(run_page(nnviz.train("mlp", "iris", epochs=3)._run, "curves").figure)
    assert [mark.pattern for mark in plot.marks if isinstance(mark, Path)] == [0, 1]


@pytest.mark.parametrize("animate", ["training", "step"])
def test_a_gif_lasts_as_long_as_asked(tmp_path, animate):
    line = f"render perceptron --panel network --size 10x6cm --dpi 60 --seconds 3 --animate {animate}"
    assert main([*line.split(), "--out", str(tmp_path / "a.gif")]) == 0
    assert length(tmp_path / "a.gif") == 3000 and Image.open(tmp_path / "a.gif").n_frames > 2
    assert Image.open(tmp_path / "a.gif").convert("RGB").getpixel((0, 0)) == (255, 255, 255)


def test_the_dialogs_save_and_copy_what_is_chosen(app, answers, tmp_path):
    answers += [tmp_path / "a.png", tmp_path / "a.gif"]
    app.exports.save_picture("state 1")
    dialog = app.window.findChild(FigureDialog)
    dialog.dpi.setValue(127)
    dialog.sides[0].setValue(10)
    app.until(lambda: not dialog.preview.pixmap().isNull())
    app.click(dialog.save)
    assert Image.open(tmp_path / "a.png").width == 500
    app.exports.copy_picture("network")
    assert QApplication.clipboard().image().width() == 1890
    app.exports.save_animation("step", "formula")
    dialog = app.window.findChild(AnimationDialog)
    dialog.seconds.setValue(4)
    app.click(dialog.save)
    app.until((tmp_path / "a.gif").exists)
    assert length(tmp_path / "a.gif") == 4000


def test_seconds_are_training_time_and_are_saved(tmp_path):
    run = nnviz.train("mlp", "iris", epochs=40, batch_size=10)
    assert curves_along(run._run, "updates")["train_loss"][-1, 0] == 40 * 12
    times = curves_along(run._run, "seconds")["train_loss"][:, 0]
    assert times[0] == 0 and (np.diff(times) > 0).all() and times[-1] <= run._run.seconds
    run.seek(5)
    run.train()  # steps that are taken again do not count
    run.save(tmp_path / "a.nnviz")
    assert np.array_equal(curves_along(nnviz.load(tmp_path / "a.nnviz")._run, "seconds")["train_loss"][:, 0], times)


def test_a_run_that_was_not_timed_says_so(app):
    run = Run(replace(nnviz.train("mlp", epochs=3)._run.record(), clock=np.empty((0, 2)))).train(6)
    with pytest.raises(nnviz.UserError, match="without its training times"):
        curves_along(run, "seconds")
    app.window.curves.run_against("seconds")
    app.window.curves.display(frame_with(run))
    assert "without its training times" in app.window.curves.note.text()


@pytest.mark.slow
@pytest.mark.parametrize("model", kinds())
def test_no_page_tells_the_reader_to_click(model):
    run = Run(Experiment(model))
    run.advance(2)
    for name in ("network", *frame_with(run).offered):
        assert not re.search(r"(?i)\b(click|drag|press|button|hover)", run_page(run, name).caption), name


def test_a_panel_is_copied_before_its_first_frame_has_come(start):
    app = start(Experiment("mlp"))
    card, clipboard = app.window.parts["state 1"], QApplication.clipboard()
    card.key = "confusion"
    assert "confusion" not in app.session.frame.panels
    app.exports.copy_picture("state 1")
    early = clipboard.image()
    card.changed.emit()
    app.until(lambda: "confusion" in app.session.frame.panels)
    app.exports.copy_picture("state 1")
    assert not early.isNull() and clipboard.image() == early


def test_the_algorithm_is_copied_before_its_first_frame_has_come(start):
    app = start(Experiment("mlp"))
    QApplication.clipboard().clear()
    app.window.network.turn(True)
    assert not app.session.frame.view.code
    app.exports.copy_picture("network")
    assert not QApplication.clipboard().image().isNull()


def test_nothing_is_copied_of_a_panel_whose_network_has_just_been_replaced(start):
    app = start(Experiment("mlp"))
    QApplication.clipboard().clear()
    app.window.parts["state 1"].key = "confusion"
    app.session.open_run(Experiment("hopfield"))
    app.exports.copy_picture("state 1")
    app.settle()
    assert QApplication.clipboard().image().isNull() and not app.complaint
