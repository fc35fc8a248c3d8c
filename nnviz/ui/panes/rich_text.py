"""Shows a lesson's text. Its formulas are painted as type, so they stay sharp in a presentation."""

from math import ceil
from pathlib import Path

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QImage,
    QImageReader,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPyTextObject,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
)
from PySide6.QtWidgets import QSizePolicy, QWidget

from nnviz.core.markup import Node, terms, word
from nnviz.course.rich_text import SLOT, Picture, RichText
from nnviz.ui.kit.theme import font, metrics, theme
from nnviz.ui.kit.typeset import Box, typeset

_INSET = QTextFormat.ObjectTypes.UserObject.value + 1
_NUMBER = QTextFormat.Property.UserProperty.value + 1  # an inset's place among the insets
_INDENT = _NUMBER + 1
_SIZE, _FORMULA_SIZE = 13, 15
_TALLEST = 260  # picture, until it is enlarged
_MOST_PIXELS = QSize(2560, 1600)  # that are kept of a picture
_UNBROKEN = 110  # the width up to which a formula stays on one line


def _image(path: Path) -> QImage:
    """Return a picture, or a null image if it cannot be read."""
    reader = QImageReader(str(path))
    reader.setDecideFormatFromContent(True)
    if not path.is_file() or reader.format().data() not in (b"png", b"jpeg", b"gif"):  # an SVG can name other files
        return QImage()
    reader.setAutoTransform(True)
    if reader.size().boundedTo(_MOST_PIXELS) != reader.size():
        reader.setScaledSize(reader.size().scaled(_MOST_PIXELS, Qt.AspectRatioMode.KeepAspectRatio))
    return reader.read()


def _pieces(inset: Node | Picture) -> list[Box | QImage]:
    """Return what is painted for an inset, in pieces between which the line may break."""
    if isinstance(inset, Picture):
        image = _image(inset.path)
        return [typeset(word(f"[{inset.caption or inset.path.name}]"), _SIZE, "muted") if image.isNull() else image]
    whole = typeset(inset, _FORMULA_SIZE)
    return [whole] if whole.width <= _UNBROKEN else [typeset(term, _FORMULA_SIZE) for term in terms(inset)]


def draw_picture(painter: QPainter, area: QRectF, image: QImage) -> None:
    """Draw a picture on white, which a transparent one is usually made for."""
    pixels = painter.deviceTransform().mapRect(area).size().toSize()
    painter.fillRect(area, Qt.GlobalColor.white)
    painter.drawImage(area, image.scaled(pixels, mode=Qt.TransformationMode.SmoothTransformation))


class _Insets(QPyTextObject):
    """Measures and paints the formulas and pictures of a document. One that is too wide is scaled down."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.pieces: list[Box | QImage] = []
        self.areas: dict[int, QRectF] = {}  # where each picture was painted

    def intrinsicSize(self, document: QTextDocument, position: int, form: QTextFormat) -> QSizeF:
        piece = self.pieces[form.intProperty(_NUMBER)]
        room = max(document.textWidth() - form.intProperty(_INDENT), 20)
        if isinstance(piece, QImage):
            return QSizeF(piece.size()) * min(room / piece.width(), _TALLEST / piece.height(), 1)
        # Qt centres it on the middle of an x.
        middle = metrics(_SIZE).xHeight() / 4
        height = 2 * max(piece.ascent - middle, piece.descent + middle)
        return QSizeF(piece.width, height) * min(room / max(piece.width, 1), 1)

    def drawObject(  # type: ignore[override]
        self, painter: QPainter, area: QRectF, document: QTextDocument, position: int, form: QTextFormat
    ) -> None:
        piece = self.pieces[number := form.intProperty(_NUMBER)]
        if isinstance(piece, QImage):
            self.areas[number] = QRectF(area)
            draw_picture(painter, area, piece)
        elif piece.width:
            painter.save()
            painter.translate(area.left(), area.center().y() + metrics(_SIZE).xHeight() / 4)
            painter.scale(area.width() / piece.width, area.width() / piece.width)
            piece.draw(painter, 0, 0)
            painter.restore()


class RichTextView(QWidget):
    """Text that is as tall as its width makes it. It follows no link, and loads only the pictures that it is given."""

    picture_clicked = Signal(QImage)

    def __init__(self) -> None:
        super().__init__()
        self.document, self._insets = QTextDocument(self), _Insets(self)
        self.document.setDocumentMargin(0)
        self.document.setDefaultFont(font(_SIZE))
        self.document.setUndoRedoEnabled(False)
        self.document.documentLayout().registerHandler(_INSET, self._insets)
        policy = QSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        self.setMouseTracking(True)

    def display(self, rich: RichText) -> None:
        markup, insets = rich.markup, self._insets
        self.document.clear()
        insets.pieces, insets.areas = [], {}
        self.document.setHtml(markup.html)
        cursor = QTextCursor(self.document)
        for inset in markup.insets:
            cursor = self.document.find(SLOT, cursor)
            cursor.removeSelectedText()
            for piece in _pieces(inset):
                form = QTextCharFormat()
                form.setObjectType(_INSET)
                form.setProperty(_NUMBER, len(insets.pieces))
                form.setProperty(_INDENT, round(cursor.blockFormat().leftMargin()))
                form.setVerticalAlignment(QTextCharFormat.VerticalAlignment.AlignMiddle)
                insets.pieces.append(piece)
                cursor.insertText(SLOT, form)
        self.setAccessibleName(rich.spoken)
        self.updateGeometry()
        self.update()

    def heightForWidth(self, width: int) -> int:
        if width != self.document.textWidth():
            self.document.setTextWidth(width)
        return ceil(self.document.size().height())

    def sizeHint(self) -> QSize:
        return QSize(180, _SIZE)

    def paintEvent(self, event: QPaintEvent) -> None:
        self.heightForWidth(self.width())
        context = QAbstractTextDocumentLayout.PaintContext()
        context.palette.setColor(context.palette.ColorRole.Text, theme().ink("text"))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.document.documentLayout().draw(painter, context)

    def _picture_at(self, point: QPointF) -> Box | QImage | None:
        return next((self._insets.pieces[k] for k, area in self._insets.areas.items() if area.contains(point)), None)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._picture_at(event.position()) is None:
            self.unsetCursor()
        else:
            self.setCursor(Qt.CursorShape.PointingHandCursor)
        event.ignore()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        picture = self._picture_at(event.position())
        event.setAccepted(picture is not None)
        if picture is not None:
            self.picture_clicked.emit(picture)


class Enlargement(QWidget):
    """A picture over the whole of its parent, until the next click or key."""

    def __init__(self, parent: QWidget, image: QImage) -> None:
        super().__init__(parent)
        self._image = image
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setGeometry(parent.rect())
        self.show()
        self.setFocus()

    def paintEvent(self, event: QPaintEvent) -> None:
        room = QRectF(self.rect()).adjusted(16, 16, -16, -16)
        area = QRectF(QPointF(), QSizeF(self._image.size()).scaled(room.size(), Qt.AspectRatioMode.KeepAspectRatio))
        area.moveCenter(room.center())
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme().ink("page", 0.94))
            draw_picture(painter, area, self._image)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.KeyPress, QEvent.Type.MouseButtonPress, QEvent.Type.FocusOut):
            self.close()
        elif event.type() != QEvent.Type.ShortcutOverride:
            return super().event(event)
        event.accept()  # so that the key which closes it does not also turn the page
        return True
