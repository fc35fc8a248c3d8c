"""Widgets as PNG, SVG and PDF."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QBuffer, QMarginsF, QPoint, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QImage, QPageLayout, QPageSize, QPaintDevice, QPaintEngine, QPainter, QPainterPath, QPdfWriter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QWidget

from nnviz.core.errors import unknown
from nnviz.core.files import save_bytes
from nnviz.core.page import CM_PER_INCH, PICTURES, SCREEN_DPI
from nnviz.core.text import tr
from nnviz.ui.kit.theme import theme
from nnviz.ui.views.base import FigureView, exporting

if TYPE_CHECKING:
    from PIL.Image import Image


def _paint(widget: QWidget, painter: QPainter) -> None:
    painter.fillRect(widget.rect(), theme().ink("card"))
    for view in widget.findChildren(FigureView):
        if view.animation.state() == view.animation.State.Running:
            view.rest()
    with exporting():
        widget.render(painter, QPoint(), renderFlags=QWidget.RenderFlag.DrawChildren)


def keep_off_screen(widget: QWidget) -> None:
    """Let a widget be shown and laid out without appearing, or keeping the program open."""
    widget.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    widget.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)


def image_of(widget: QWidget, scale: float = 1.0, size: QSize | None = None) -> QImage:
    """Return the widget as pixels, which know how large they are on paper. `size` overrules their rounding."""
    image = QImage(size or widget.size() * scale, QImage.Format.Format_RGB32)
    image.fill(theme().ink("card"))
    image.setDevicePixelRatio(scale)
    with QPainter(image) as painter:
        _paint(widget, painter)
    image.setDevicePixelRatio(1)
    per_metre = round(scale * SCREEN_DPI * 100 / CM_PER_INCH)
    image.setDotsPerMeterX(per_metre)
    image.setDotsPerMeterY(per_metre)
    return image


def pillow_of(image: QImage) -> "Image":
    """Return a copy, for Pillow, of what `image_of` has drawn."""
    from PIL.Image import frombytes

    return frombytes("RGB", (image.width(), image.height()), image.constBits(), "raw", "BGRX", image.bytesPerLine(), 1)


@contextmanager
def saved(path: Path) -> Iterator[QBuffer]:
    """Yield a buffer, and then write it to the file. Qt itself would not report a failed write."""
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    yield buffer
    save_bytes(bytes(buffer.data().data()), path)


def pdf_writer(buffer: QBuffer, size: QPageSize, margin: float) -> QPdfWriter:
    writer = QPdfWriter(buffer)
    writer.setResolution(SCREEN_DPI)
    writer.setCreator("nnviz")
    writer.setPageLayout(QPageLayout(size, QPageLayout.Orientation.Portrait, QMarginsF(*[margin] * 4)))
    return writer


def save_picture(widget: QWidget, path: Path, scale: float = 2.0) -> None:
    save_bytes(picture_bytes(widget, path.suffix, scale), path)


def picture_bytes(widget: QWidget, suffix: str, scale: float, size: QSize | None = None) -> bytes:
    """Return the widget as the contents of a file with this suffix."""
    suffix, buffer = suffix.lower(), QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    if suffix == ".png":
        image_of(widget, scale, size).save(buffer, "PNG")  # type: ignore[call-overload]
    elif suffix == ".pdf":
        points = QSizeF(widget.size()) * 72 / SCREEN_DPI
        writer = pdf_writer(
            buffer, QPageSize(points, QPageSize.Unit.Point, "", QPageSize.SizeMatchPolicy.ExactMatch), 0
        )
        with QPainter(writer) as painter:
            _paint(widget, painter)
    elif suffix == ".svg":
        svg = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
        svg.setOutputDevice(buffer)
        svg.setSize(widget.size())
        svg.setViewBox(widget.rect())
        svg.setResolution(SCREEN_DPI)
        with QPainter(svg) as target:
            outlines = _Outlined(svg, target)
            with QPainter(outlines) as painter:
                _paint(widget, painter)
    else:
        raise unknown(tr("picture format"), suffix, PICTURES)
    return bytes(buffer.data().data())


class _Relay(QPaintEngine):
    """Passes painting on. It has no way to draw text, so Qt hands it each word as an outline."""

    def __init__(self, target: QPainter) -> None:
        super().__init__(QPaintEngine.PaintEngineFeature.AllFeatures)
        self.target = target

    def begin(self, device: Any) -> bool:
        return True

    def end(self) -> bool:
        return True

    def type(self) -> QPaintEngine.Type:
        return QPaintEngine.Type.User

    def updateState(self, state: Any) -> None:
        source, target = self.painter(), self.target
        target.setTransform(state.transform())
        target.setPen(source.pen())
        target.setBrush(source.brush())
        target.setOpacity(source.opacity())
        target.setRenderHint(
            QPainter.RenderHint.SmoothPixmapTransform, source.testRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        )
        target.setClipping(False)
        if source.hasClipping():
            target.setClipRect(source.clipBoundingRect())

    def drawPath(self, path: QPainterPath) -> None:
        target = self.target
        target.save()
        if target.pen().isCosmetic():  # not every reader keeps such a pen's width under a transform
            path = target.transform().map(path)
            target.resetTransform()
        target.drawPath(path)
        target.restore()

    def drawPolygon(self, points: Any, mode: QPaintEngine.PolygonDrawMode) -> None:
        draw = (
            self.target.drawPolyline if mode == QPaintEngine.PolygonDrawMode.PolylineMode else self.target.drawPolygon
        )
        draw(points)

    def drawPixmap(self, area: Any, pixmap: Any, part: Any) -> None:
        self.target.drawPixmap(area, pixmap.copy(part.toAlignedRect()), QRectF(0, 0, part.width(), part.height()))


class _Outlined(QPaintDevice):
    """A device that draws text as outlines, since an SVG names its fonts but does not carry them."""

    def __init__(self, like: QPaintDevice, target: QPainter) -> None:
        super().__init__()
        self._engine, self._like = _Relay(target), QImage(like.width(), like.height(), QImage.Format.Format_Mono)

    def paintEngine(self) -> QPaintEngine:
        return self._engine

    def metric(self, which: QPaintDevice.PaintDeviceMetric) -> int:
        return self._like.metric(which)
