"""A step, or a whole training, as an animated GIF."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSize
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from nnviz.core.figures import Plot
from nnviz.core.files import replacing
from nnviz.core.page import Page
from nnviz.core.progress import Progress
from nnviz.session.films import caption_of
from nnviz.session.frame import Frame
from nnviz.ui.export.figures import page_image
from nnviz.ui.export.pictures import image_of, pillow_of
from nnviz.ui.panes.window import MainWindow
from nnviz.ui.views.base import FigureView

LARGEST = QSize(1366, 768)
_MOVES = 6
_TICK = 20  # milliseconds; viewers slow down any shorter frame
Still = tuple[QImage, int]  # and its milliseconds


def stills(window: MainWindow, frames: list[Frame], what: str) -> Iterator[Still]:
    """Yield screenshots of the window as it shows each frame."""
    for frame in frames:
        window.display(frame)
        QApplication.sendPostedEvents()
        views = [view for view in window.findChildren(FigureView) if view.isVisible() and view.figure is not None]
        for view in views:
            view.rest()
        moving = [view for view in views if what == "step" and view.begin_motion()]
        for move in range(_MOVES if moving else 0):
            for view in moving:
                view.show_progress(move / _MOVES)
            yield image_of(window), 110
        for view in moving:
            view.rest()
        yield image_of(window), _pause(what, last=frame is frames[-1])


def page_stills(page_of: Callable[[Frame], Page], like: Page, frames: list[Frame], what: str) -> Iterator[Still]:
    """Yield each frame's figure with its caption, and with the title, size and resolution of the page `like`."""
    last = page_of(frames[-1]).figure
    for frame in frames:
        figure = page_of(frame).figure
        if isinstance(figure, Plot) and isinstance(last, Plot) and not frame.view.panels:
            figure = replace(figure, x=last.x, y=last.y)  # curves grow along steady axes
        page = replace(like, figure=figure, caption=caption_of(frame, what), phase=what == "step")
        if page.phase and figure.moves:
            for move in range(_MOVES):
                yield page_image(page, move / _MOVES), 110
        yield page_image(page), _pause(what, last=frame is frames[-1])


def _pause(what: str, last: bool) -> int:
    if last:
        return 2500
    return 1800 if what == "step" else 120


def retimed(pictures: list[Still], seconds: float | None) -> list[Still]:
    """Return the pictures timed to last this long in all. Those that would be too brief for a GIF are left out."""
    if seconds is None:
        return pictures
    ends = np.cumsum([ms for _, ms in pictures])
    ticks = np.diff(np.ceil(ends / ends[-1] * round(seconds * 1000 / _TICK)), prepend=0)
    return [(image, int(count) * _TICK) for (image, _), count in zip(pictures, ticks, strict=True) if count]


def save_gif(pictures: list[Still], path: Path, progress: Progress = lambda _: None) -> None:
    from PIL import Image

    # One palette for them all, or flat colours would flicker.
    samples = [np.asarray(pillow_of(pictures[k][0]))[::2, ::2] for k in (0, len(pictures) // 2, -1)]
    palette = Image.fromarray(np.concatenate(samples)).quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=2)
    colours = np.reshape(palette.getpalette() or [], (-1, 3))
    colours[colours.min(1) >= 248] = 255  # averaging tints a white ground
    palette.putpalette(colours.ravel().tolist())
    images = []
    for done, (picture, _) in enumerate(pictures):
        progress(done / len(pictures))
        images.append(pillow_of(picture).quantize(palette=palette, dither=Image.Dither.NONE))
    with replacing(path) as draft:
        images[0].save(
            draft, "GIF", save_all=True, append_images=images[1:], duration=[ms for _, ms in pictures], loop=0
        )
