"""Shows a figure of any kind, in the view that suits it."""

from PySide6.QtCore import QRect, QRectF
from PySide6.QtGui import QPainter, QResizeEvent

from nnviz.core import figures
from nnviz.ui.views.base import FigureView, write
from nnviz.ui.views.canvas.view import NetworkView
from nnviz.ui.views.cells import LatticeView, MatrixView, TilesView
from nnviz.ui.views.plot import PlotView
from nnviz.ui.views.words import ProseView, SheetView

_TITLE = 17


class StackView(FigureView):
    """Several figures with their titles. One figure is a stack of one."""

    figure: figures.Stack

    def __init__(self) -> None:
        super().__init__()
        self.views: list[FigureView] = []
        self._titles: list[str] = []

    def display(self, figure: figures.Figure, decimals: int) -> None:
        self.figure = figure if isinstance(figure, figures.Stack) else figures.Stack((("", figure),))
        wanted = [VIEWS[type(part)] for _, part in self.figure.figures]
        titles = [title for title, _ in self.figure.figures]
        changed = wanted != [type(view) for view in self.views]
        if changed:
            for view in self.views:
                view.hide()
                view.deleteLater()
            self.views = [kind() for kind in wanted]
            for view in self.views:
                view.setParent(self)
                self.forward_from(view)
                view.show()
        if changed or titles != self._titles:
            self._titles = titles
            self._arrange()
            self.update()
        for view, (_, part) in zip(self.views, self.figure.figures, strict=True):
            view.display(part, decimals)

    def _cells(self) -> list[QRect]:
        count = len(self.views)

        def side(columns: int) -> float:
            return min(self.width() / columns / 1.1, self.height() / -(-count // columns) - _TITLE)

        columns = self.figure.columns or max(range(1, count + 1), key=side, default=1)
        width, height = (self.width() + 6) // columns, self.height() // max(-(-count // columns), 1)
        return [QRect(k % columns * width, k // columns * height, width - 6, height) for k in range(count)]

    def _arrange(self) -> None:
        for view, cell in zip(self.views, self._cells(), strict=True):
            view.setGeometry(cell.adjusted(0, _TITLE * any(self._titles), 0, 0))

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.views:
            self._arrange()

    def paint(self, painter: QPainter) -> None:
        if any(self._titles):
            for title, cell in zip(self._titles, self._cells(), strict=True):
                write(painter, QRectF(cell.left(), cell.top(), cell.width(), _TITLE), title, 12, "text")


VIEWS: dict[type[figures.Figure], type[FigureView]] = {
    figures.Network: NetworkView,
    figures.Plot: PlotView,
    figures.Matrix: MatrixView,
    figures.Tiles: TilesView,
    figures.Lattice: LatticeView,
    figures.Sheet: SheetView,
    figures.Prose: ProseView,
    figures.Stack: StackView,
}
