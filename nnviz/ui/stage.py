"""Shows a widget magnified, so that its type, lines and pictures grow together and stay sharp."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QResizeEvent, QTransform
from PySide6.QtWidgets import QFrame, QGraphicsScene, QGraphicsView, QWidget

_HEIGHT = 600  # that the widget is laid out for, where it is not too wide for that


class Stage(QGraphicsView):
    def __init__(self, content: QWidget) -> None:
        super().__init__()
        self.setScene(QGraphicsScene(self))
        self.scene().setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing)
        self.content, self._proxy = content, self.scene().addWidget(content)
        self.least_width = 800
        content.show()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.fit()

    def fit(self) -> None:
        least = self.content.minimumSizeHint()
        zoom = min(self.height() / max(_HEIGHT, least.height()), self.width() / max(self.least_width, least.width()))
        area = QRectF(0, 0, self.width() / zoom, self.height() / zoom)
        self._proxy.setGeometry(area)
        self.setSceneRect(area)
        self.setTransform(QTransform.fromScale(zoom, zoom))

    def release(self) -> None:
        self._proxy.setWidget(None)  # type: ignore[arg-type]
