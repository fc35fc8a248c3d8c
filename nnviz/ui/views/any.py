"""Shows a figure of any kind, in the view that suits it."""

from typing import Any

from PySide6.QtCore import QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QKeyEvent, QPainter, QResizeEvent, QTransform

from nnviz.core import figures
from nnviz.core.matrices import Matrices
from nnviz.core.matrix_layout import laid_out
from nnviz.core.scene import Inset, Scene
from nnviz.core.why import Derivation
from nnviz.ui.views.base import FigureView, Hit, write
from nnviz.ui.views.canvas.view import NetworkView
from nnviz.ui.views.cells import LatticeView, MatrixView, TilesView
from nnviz.ui.views.legend import draw_legend, legend_height
from nnviz.ui.views.plot import PlotView
from nnviz.ui.views.scene import ScenePainter, hit_in, legend_keys
from nnviz.ui.views.why import DerivationView
from nnviz.ui.views.words import ProseView, SheetView

_TITLE, _LARGE_TITLE = 17, 24


def plot_zoom(room: QSize) -> float:
    """Return how much a plot's lettering and marks are enlarged to suit their room."""
    return min(max(min(room.width() / 400, room.height() / 260), 1), 1.7)


class StackView(FigureView):
    """Several figures with their titles. One figure is a stack of one."""

    figure: figures.Stack

    def __init__(self) -> None:
        super().__init__()
        self.views: list[FigureView] = []
        self._titles: list[str] = []
        self.magnification: float | None = 1.0  # of its plots; None makes them grow with their room

    def display(self, figure: figures.Figure, decimals: int) -> None:
        self.figure = figure if isinstance(figure, figures.Stack) else figures.Stack((("", figure),))
        wanted = [VIEWS[type(part)] for _, part in self.figure.figures]
        titles = [title for title, _ in self.figure.figures]
        changed = wanted != [type(view) for view in self.views]
        if changed:
            had_focus = any(view.hasFocus() for view in self.views)
            for view in self.views:
                view.hide()
                view.deleteLater()
            self.views = [kind() for kind in wanted]
            for view in self.views:
                view.setParent(self)
                self.forward_from(view)
                view.show()
            if had_focus:
                (self.views[0] if self.views else self).setFocus()
        if changed or titles != self._titles:
            self._titles = titles
            self._arrange()
            self.update()
        for view, (_, part) in zip(self.views, self.figure.figures, strict=True):
            view.display(part, decimals)

    @property
    def _title_height(self) -> int:
        """Return the room for a title, which is more over a few large figures on the stage."""
        roomy = self.magnification is None and self.height() > 400 and self.width() > 320 * len(self.views)
        return _LARGE_TITLE if roomy else _TITLE

    def _cells(self) -> list[QRect]:
        count = len(self.views)

        def side(columns: int) -> float:
            return min(self.width() / columns / 1.1, self.height() / -(-count // columns) - self._title_height)

        columns = self.figure.columns or max(range(1, count + 1), key=side, default=1)
        width, height = (self.width() + 6) // columns, self.height() // max(-(-count // columns), 1)
        return [QRect(k % columns * width, k // columns * height, width - 6, height) for k in range(count)]

    def _arrange(self) -> None:
        for view, cell in zip(self.views, self._cells(), strict=True):
            if isinstance(view, StackView):
                view.magnification = self.magnification
            if isinstance(view, PlotView):
                view.zoom = self.magnification or plot_zoom(cell.size())
            if isinstance(view, SheetView):
                view.grows = self.magnification is None
            view.setGeometry(cell.adjusted(0, self._title_height * any(self._titles), 0, 0))

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.views:
            self._arrange()

    def paint(self, painter: QPainter) -> None:
        height = self._title_height
        if any(self._titles):
            for title, cell in zip(self._titles, self._cells(), strict=True):
                write(painter, QRectF(cell.left(), cell.top(), cell.width(), height), title, height * 5 // 7, "text")


class SceneView(FigureView):
    """A scene, as large as fits, with its legend under it. Its insets are views of their own."""

    figure: Scene

    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.insets: list[StackView] = []
        self.transform = QTransform()  # from the scene's coordinates to pixels
        self._previous: Scene | None = None
        self._start: Scene | None = None  # of the animation

    def display(self, figure: Scene, decimals: int) -> None:
        self._previous, self.figure, self.decimals = self.figure, figure, decimals
        self._keys = legend_keys(figure)
        self._arrange()
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.figure is not None:
            self._arrange()

    def _arrange(self) -> None:
        width, height = self.figure.size
        self._legend_zoom = min(max(min(self.width() / width, self.height() / height) * 0.85, 1), 1.6)
        room = self.height() - legend_height(self._keys, self.width() / self._legend_zoom) * self._legend_zoom
        zoom = max(min(self.width() / width, room / height), 0.01)
        self.transform = QTransform(zoom, 0, 0, zoom, (self.width() - zoom * width) / 2, (room - zoom * height) / 2)
        insets = [item for item in self.figure.items if isinstance(item, Inset)]
        while len(self.insets) > len(insets):
            self.insets[-1].hide()
            self.insets.pop().deleteLater()
        while len(self.insets) < len(insets):
            self.insets.append(view := StackView())
            view.setParent(self)
            self.forward_from(view)
            view.show()
        for view, inset in zip(self.insets, insets, strict=True):
            view.magnification = max(zoom, 0.6)
            view.setGeometry(self.transform.mapRect(QRectF(*inset.rect)).toRect())
            view.display(inset.figure, self.decimals)

    def begin_motion(self) -> bool:
        self._start = self._previous
        return self.figure.moves or any(item.key is not None for item in self.figure.items)

    def paint(self, painter: QPainter) -> None:
        painter.save()
        painter.setTransform(self.transform, combine=True)
        ScenePainter(painter, self.transform.m11(), self.decimals, self.progress).paint(self.figure, self._start)
        painter.restore()
        painter.scale(self._legend_zoom, self._legend_zoom)
        draw_legend(painter, self._keys, QRectF(QPointF(), self.size().toSizeF() / self._legend_zoom))

    def hit(self, point: QPointF) -> Hit | None:
        return hit_in(self.figure, self.transform.inverted()[0].map(point), self.decimals)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Let Up and Down go through the items that are of one part with the item in focus."""
        move = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}.get(Qt.Key(event.key()))
        picks = [(item.picked, item.focus) for item in self.figure.items if item.picked]
        current = next((pick for pick, focus in picks if focus), None)
        if move is None or current is None:
            super().keyPressEvent(event)
            return
        alike = sorted({pick for pick, _ in picks if pick.part == current.part})
        self.picked.emit(alike[(alike.index(current) + move) % len(alike)])


class MatricesView(SceneView):
    """Equations between matrices, as a scene that is laid out for the view's size."""

    def display(self, figure: Any, decimals: int) -> None:
        self._matrices: Matrices = figure
        super().display(laid_out(figure, decimals, (self.width(), self.height())), decimals)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.figure is not None:
            self.display(self._matrices, self.decimals)


VIEWS: dict[type[figures.Figure], type[FigureView]] = {
    figures.Network: NetworkView,
    Scene: SceneView,
    Matrices: MatricesView,
    figures.Plot: PlotView,
    figures.Matrix: MatrixView,
    figures.Tiles: TilesView,
    figures.Lattice: LatticeView,
    figures.Sheet: SheetView,
    figures.Prose: ProseView,
    figures.Stack: StackView,
    Derivation: DerivationView,
}
