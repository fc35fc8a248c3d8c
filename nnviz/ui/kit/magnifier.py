"""Shows a widget magnified, so that its type, lines and pictures grow together and stay sharp."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QCursor, QKeyEvent, QMouseEvent, QPainter, QResizeEvent, QTransform, QWheelEvent
from PySide6.QtWidgets import QApplication, QFrame, QGraphicsScene, QGraphicsView, QToolTip, QWidget

from nnviz.ui.kit.pointer import Pointer, Tool

_HEIGHT = 600  # that the widget is laid out for
_LOW_SCREEN, _LOW_HEIGHT = 900, 660  # on a low screen, lettering that grew as much would squeeze the pictures


class Magnifier(QGraphicsView):
    escaped = Signal()

    def __init__(self, content: QWidget) -> None:
        super().__init__()
        self.setScene(QGraphicsScene(self))
        self.scene().setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing)
        self.content, self._proxy = content, self.scene().addWidget(content)
        self.least_width = 0  # that the widget is laid out for
        self.blank = False
        self.pointer = Pointer(self)
        self.pointer.changed.connect(self.viewport().update)
        self.points_at: Callable[[QWidget | None], bool] = lambda _: False  # whether a drag from there leaves a line
        self.viewport().setMouseTracking(True)
        content.show()

    def use(self, tool: Tool) -> None:
        """Take up a pointing tool, or put it down again."""
        self.pointer.move(self.mapToScene(self.viewport().mapFromGlobal(QCursor.pos())), dragging=False)
        self.pointer.toggle(tool)

    def set_blank(self, blank: bool) -> None:
        """Blank the screen. The next key or click brings the view back, and does nothing else."""
        self.blank = blank
        self.setInteractive(not blank)
        QToolTip.hideText()
        self.setFocus()
        self.viewport().update()

    def drawForeground(self, painter: QPainter, area: QRectF | QRect) -> None:
        if self.blank:
            painter.fillRect(QRectF(area).adjusted(-1, -1, 1, 1), Qt.GlobalColor.black)
        else:
            self.pointer.paint(painter, self.sceneRect())

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and self.blank:
            event.accept()
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        place = self.mapToScene(event.position().toPoint())
        if self.blank:
            self.set_blank(False)
            return
        if event.button() == Qt.MouseButton.LeftButton and self.points_at(self.content.childAt(place.toPoint())):
            self.pointer.begin_trail(place)
        super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.pointer.move(self.mapToScene(event.position().toPoint()), dragging=bool(event.buttons()))
        super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.pointer.end_trail()
        super().mouseReleaseEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.pointer.tool == "spotlight":
            self.pointer.widen(1.15 ** (event.angleDelta().y() / 120))
        else:
            super().wheelEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Report Escape, unless a list or field that is open has used it, or it puts a pointing tool down."""
        if self.blank:
            self.set_blank(False)
            return
        super().keyPressEvent(event)
        if event.key() == Qt.Key.Key_Escape and not event.isAccepted():
            if self.pointer.tool:
                self.use("")
            else:
                self.escaped.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.fit()

    def fit(self) -> None:
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)  # or panels that have just gone would count
        least = self.content.minimumSizeHint()
        scaling = self.devicePixelRatioF()  # the view is laid out for the screen's true pixels
        height = _LOW_HEIGHT if self.height() * scaling < _LOW_SCREEN else _HEIGHT
        wanted = max(min(self.height() / height, self.width() / max(self.least_width, 1)), 1 / scaling)
        zoom = min(wanted, self.height() / least.height(), self.width() / least.width())
        # Menus and tooltips are windows of their own, which the magnification does not reach.
        self.window().setStyleSheet(f"QMenu, QToolTip {{ font-size: {round(13 * zoom)}px; }}")
        area = QRectF(0, 0, self.width() / zoom, self.height() / zoom)
        self._proxy.setGeometry(area)
        self.setSceneRect(area)
        self.setTransform(QTransform.fromScale(zoom, zoom))

    def release(self) -> None:
        self.window().setStyleSheet("")
        self._proxy.setWidget(None)  # type: ignore[arg-type]
