"""The pictures and formulas of one web page. Each is kept once, however often it is shown."""

import base64
import io
import json
from collections.abc import Callable
from concurrent.futures import Executor, Future
from hashlib import sha1
from math import inf
from pathlib import Path
from typing import Any

import shiboken6
from PIL import Image

from nnviz.core.errors import UserError
from nnviz.core.figures import Figure
from nnviz.core.markup import Node, plain, terms
from nnviz.core.page import without_buttons
from nnviz.core.text import tr
from nnviz.ui.export.pictures import image_of, keep_off_screen, pillow_of
from nnviz.ui.kit.theme import LIGHT, painting_in
from nnviz.ui.kit.typeset import Box
from nnviz.ui.views.any import StackView
from nnviz.ui.views.plot import PlotView
from nnviz.ui.views.why import term_pieces

FORMULA_SIZE = 18  # pixels; the player scales formulas with its text
_WIDEST_TERM = 310  # pixels; a wider one is broken within its brackets, to fit a phone
_QUALITY = 70
_LARGEST_INSET = (1200, 900)


def _encoded(picture: Image.Image) -> str:
    contents = io.BytesIO()
    picture.save(contents, "WEBP", quality=_QUALITY, method=2)
    return "data:image/webp;base64," + base64.b64encode(contents.getvalue()).decode()


class Assets:
    """Draws on the main thread, and leaves compressing to the executor."""

    def __init__(self, executor: Executor) -> None:
        self.pictures: list[Future[str]] = []
        self.insets: set[int] = set()  # the pictures of the lesson's text
        self.terms: dict[str, int] = {}  # as JSON
        self._executor = executor
        self._places: dict[bytes, int] = {}
        self._views: dict[tuple[type[Figure], tuple[int, int]], StackView] = {}

    def figure(self, figure: Figure, size: tuple[int, int], scale: float, decimals: int) -> int:
        """Draw a figure, and return its picture's place."""
        with painting_in(LIGHT):
            view = self._view(type(figure), size)
            view.display(without_buttons(figure), decimals)
            for plot in view.findChildren(PlotView):
                if plot.longest_name < inf:  # a picture has no tooltip to show the rest of a name
                    plot.longest_name = inf
                    plot.display(plot.figure, decimals)
            image = image_of(view, scale)
        return self._add(image.constBits(), lambda: pillow_of(image))

    def _view(self, kind: type[Figure], size: tuple[int, int]) -> StackView:
        """Return a view for such figures. Making one takes about as long as drawing in it."""
        if (kind, size) not in self._views:
            view = self._views[kind, size] = StackView()
            keep_off_screen(view)
            view.setFixedSize(*size)
            view.show()
        return self._views[kind, size]

    def close(self) -> None:
        while self._views:
            shiboken6.delete(self._views.popitem()[1])  # there may be no event loop to do it later

    def inset(self, path: Path) -> int:
        """Add a picture of a lesson's text, and return its place."""
        try:
            with Image.open(path, formats=("PNG", "JPEG", "GIF")) as picture:
                picture.thumbnail(_LARGEST_INSET)
                coloured = picture.convert("RGBA")
                self.insets.add(place := self._add(coloured.tobytes(), lambda: coloured))
                return place
        except (OSError, Image.DecompressionBombError):
            raise UserError(tr("The picture “{name}” cannot be read.", name=path.name)) from None

    def _add(self, pixels: bytes | bytearray | memoryview, picture: Callable[[], Image.Image]) -> int:
        key = sha1(pixels, usedforsecurity=False).digest()
        if key not in self._places:
            self._places[key] = len(self.pictures)
            self.pictures.append(self._executor.submit(lambda: _encoded(picture())))
        return self._places[key]

    def formula(self, node: Node) -> dict[str, Any]:
        """Return a formula in words, and the places of the terms between which it may break."""
        boxes = (box for term in terms(node) for box in term_pieces(term, FORMULA_SIZE, _WIDEST_TERM))
        return {"spoken": plain(node), "terms": list(map(self._term, boxes))}

    def _term(self, box: Box) -> int:
        """Add a term as the window sets it. A phone has no font for MathML, but it can put text where it is told."""
        texts = [[round(x, 1), round(y, 1), text, size, tint] for x, y, text, size, tint in box.texts]
        rules = [[[round(v, 1) for point in points for v in point], round(w, 1), tint] for points, w, tint in box.rules]
        term = [round(box.width, 1), round(box.ascent, 1), round(box.descent, 1), texts, rules]
        return self.terms.setdefault(json.dumps(term, ensure_ascii=False), len(self.terms))

    @property
    def waiting(self) -> int:
        """Return how many pictures have yet to be compressed."""
        return sum(not picture.done() for picture in self.pictures)
