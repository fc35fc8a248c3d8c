"""Shows a widget magnified, so that its type, lines and pictures grow together and stay sharp."""

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter, QResizeEvent, QTransform
from PySide6.QtWidgets import QFrame, QGraphicsScene, QGraphicsView, QWidget

_HEIGHT = 600  # that the widget is laid out for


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
        content.show()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Report Escape, unless a list or field that is open has used it."""
        super().keyPressEvent(event)
        if event.key() == Qt.Key.Key_Escape and not event.isAccepted():
            self.escaped.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.fit()

    def fit(self) -> None:
        least = self.content.minimumSizeHint()
        wanted = max(min(self.height() / _HEIGHT, self.width() / max(self.least_width, 1)), 1)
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
