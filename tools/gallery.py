"""Draws each network's picture for the overview and the manual, from a real run: python -m tools.gallery [MODEL…]"""

import sys
from dataclasses import replace

from PIL import Image, ImageOps, ImageQt
from PySide6.QtCore import QRect, Qt

from nnviz.core import figures, scene
from nnviz.core.presenter import View
from nnviz.course.overview import picture
from nnviz.engine.experiment import Experiment, model_names
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor
from nnviz.session.frame import frame_of
from nnviz.ui.export.pictures import image_of
from nnviz.ui.kit.application import application, apply_theme
from nnviz.ui.kit.theme import THEMES
from nnviz.ui.views.any import VIEWS

WIDTH, HEIGHT = 270, 180
# A panel stands in for the stage where that is a wiring diagram, or a plot with small print beside it.
PANELS = {
    "mlp": "surface",
    "rbf": "fields",
    "competitive": "cells",
    "lvq": "cells",
    "som": "lattice",
    "oja": "axes",
    "hopfield": "memories",
    "hopfield-tank": "shortest",
    "word2vec": "map",
    "madaline": "surface",
}
SETTINGS = {
    "logistic": {"data.name": "two-blobs", "epochs": 1},
    "mlp": {"data.name": "circles"},
    "cascade-correlation": {"data.name": "two-spirals", "most_units": 5},
    "madaline": {"data.name": "circles"},
    "hamming": {"damage": 0.2, "epochs": 2},
    "rbm": {"epochs": 10},
    "lstm": {"data.size": 8},
    "cnn": {"epochs": 2},
    "transformer": {"epochs": 4},
}
PHASES = {"transformer": 5}  # where it is not the last
# A stage is much wider than a picture, so some keep only the part between these shares of their width.
CROPS = {
    "mp-neuron": (0.08, 0.97),
    "cascade-correlation": (0.47, 1),
    "art": (0, 0.665),
    "boltzmann": (0, 0.73),
    "rbm": (0, 0.68),
    "dbn": (0.11, 0.85),
    "cnn": (0, 0.795),
    "hamming": (0, 0.735),
    "transformer": (0, 0.55),
}


def unlettered(item):
    if isinstance(item, scene.Plate):
        return replace(item, title="")
    if isinstance(item, scene.Arrow):
        return replace(item, text="")
    if isinstance(item, scene.Gauge):
        return replace(item, mark_text="", number=False)
    return item


def is_print(item):
    """Whether it is words or a lone number. One sign or token reads the same in every language."""
    if isinstance(item, scene.Label):
        return not (isinstance(item.text, str) and len(item.text) == 1)
    return isinstance(item, scene.Inset)


def wordless(figure):
    while isinstance(figure, figures.Stack):
        figure = figure.figures[0][1]
    if isinstance(figure, scene.Scene):
        items = [unlettered(item) for item in figure.at_rest().items if not is_print(item)]
        return replace(figure, items=items, legend={})
    if isinstance(figure, figures.Tiles):
        return replace(figure, images=figure.images[:6], columns=3, captions=(), row_names=(), focus=None, boxes=())
    if isinstance(figure, figures.Plot):
        marks = [mark for mark in figure.marks if getattr(mark, "style", "") != "ring"]
        marks = [mark for mark in marks if not (isinstance(mark, figures.Annotation) and mark.pill)]
        return replace(figure, marks=tuple(marks), equal=False, aspect=0)
    return figure


def opened(figure, width, height):
    view = VIEWS[type(figure)]()
    view.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    view.resize(width, height)
    view.show()
    view.display(figure, 2)
    return view


def drawn_scene(figure, left, right):
    """Drawn large and then reduced, which keeps its thin lines smooth."""
    width, height = (2 * round(side) for side in figure.size)
    image = ImageQt.fromqimage(image_of(opened(figure, width, height))).convert("RGB")
    part = image.crop((left * width, 0, right * width, height))
    return ImageOps.pad(part, (WIDTH, HEIGHT), Image.Resampling.LANCZOS, color=image.getpixel((0, 0)))


def drawn(figure):
    """Without its axes and legend, which would be in one language."""
    view = opened(figure, WIDTH, HEIGHT)
    for _ in range(3):
        view.display(figure, 2)
        area = view.area
        view.resize(view.width() + WIDTH - int(area.width()), view.height() + HEIGHT - int(area.height()))
    return ImageQt.fromqimage(image_of(view).copy(QRect(int(view.area.left()), int(view.area.top()), WIDTH, HEIGHT)))


def main(models):
    application("-platform", "offscreen")
    for model in models:
        run = Run(Experiment(model).with_settings(SETTINGS.get(model, {}))).train()
        frame = frame_of(Cursor(run, PHASES.get(model)), View(stage=PANELS.get(model, "")))
        figure = wordless(frame.figure(frame.staged))
        for theme in THEMES.values():
            apply_theme(theme)
            if isinstance(figure, scene.Scene):
                image = drawn_scene(figure, *CROPS.get(model, (0, 1)))
            else:
                image = drawn(figure)
            image.convert("RGB").quantize(128).save(picture(model, theme.name), optimize=True)


if __name__ == "__main__":
    main(sys.argv[1:] or model_names())
