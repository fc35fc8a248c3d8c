"""Draws the overview's picture of each network, from a real run: python -m tools.gallery [MODEL…]"""

import sys
from dataclasses import replace

from PIL import ImageQt
from PySide6.QtCore import QRect, Qt

from nnviz.core import figures
from nnviz.core.presenter import View
from nnviz.course.overview import picture
from nnviz.engine.experiment import Experiment, model_names
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor
from nnviz.session.frame import frame_of, panel_key
from nnviz.ui.export.pictures import image_of
from nnviz.ui.kit.application import application, apply_theme
from nnviz.ui.kit.theme import THEMES
from nnviz.ui.views.any import VIEWS

WIDTH, HEIGHT = 270, 180
# The panel and the settings, where they are not the first and the defaults.
SCENES = {
    "mp-neuron": ("surface", {}),
    "logistic": ("surface", {"data.name": "two-blobs"}),
    "mlp": ("surface", {"data.name": "circles"}),
    "boltzmann": ("weights", {}),
    "cascade-correlation": ("surface", {"data.name": "two-spirals"}),
    "madaline": ("surface", {"data.name": "circles"}),
    "hamming": ("rounds", {"damage": 0.35, "epsilon": 0.05}),
    "bam": ("weights", {}),
    "hopfield": ("memories", {}),
    "rbm": ("filters", {"epochs": 10}),
    "elman": ("forecast", {"data.name": "sunspots"}),
    "lstm": ("memories", {"data.size": 20}),
    "dbn": ("samples", {}),
    "autoencoder": ("decoded", {}),
    "cnn": ("kernels", {"epochs": 2}),
    "transformer": ("attention", {"epochs": 4}),
}


def wordless(figure):
    while isinstance(figure, figures.Stack):
        figure = figure.figures[0][1]
    if isinstance(figure, figures.Matrix):
        return figures.Tiles(figure.cells.values[None], figure.scale)
    if isinstance(figure, figures.Tiles):
        images = figure.images[: 24 if len(figure.images) >= 24 else 6]
        return replace(figure, images=images, columns=0, captions=(), row_names=(), focus=None, boxes=())
    if isinstance(figure, figures.Plot):
        return replace(
            figure, marks=tuple(mark for mark in figure.marks if getattr(mark, "style", "") != "ring"), equal=False
        )
    return figure


def drawn(figure):
    """Without its axes and legend, which would be in one language."""
    view = VIEWS[type(figure)]()
    view.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    view.resize(WIDTH, HEIGHT)
    view.show()
    for _ in range(3):
        view.display(figure, 2)
        area = view.area
        view.resize(view.width() + WIDTH - int(area.width()), view.height() + HEIGHT - int(area.height()))
    return image_of(view).copy(QRect(int(view.area.left()), int(view.area.top()), WIDTH, HEIGHT))


def main(models):
    application("-platform", "offscreen")
    for model in models:
        panel, settings = SCENES.get(model, ("", {}))
        frame = frame_of(Cursor(Run(Experiment(model).with_settings(settings)).train()), View(panels=(panel,)))
        for theme in THEMES.values():
            apply_theme(theme)
            image = ImageQt.fromqimage(drawn(wordless(frame.panels[panel_key(panel, frame.offered)])))
            image.convert("RGB").quantize(128).save(picture(model, theme.name), optimize=True)


if __name__ == "__main__":
    main(sys.argv[1:] or model_names())
