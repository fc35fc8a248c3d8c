"""One page of the manual, set from its Markdown."""

from collections.abc import Iterator
from pathlib import Path

from PySide6.QtCore import QPoint, Qt, QUrl
from PySide6.QtGui import (
    QImage,
    QResizeEvent,
    QTextBlock,
    QTextBlockFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextFrameFormat,
    QTextTable,
)
from PySide6.QtWidgets import QTextBrowser, QTextEdit

from nnviz.course import manual
from nnviz.ui.kit.theme import font, theme
from nnviz.ui.panes.numbered import MONO_FAMILIES

_MARGIN, _INDENT, _SIZE = 22, 26, 15
_HEADING_SIZES = {1: 25, 2: 19}
_MOST_MARKS = 200


def _select(block: QTextBlock, start: int, length: int) -> QTextCursor:
    cursor = QTextCursor(block)
    cursor.setPosition(start)
    cursor.setPosition(start + length, QTextCursor.MoveMode.KeepAnchor)
    return cursor


def _style_table(table: QTextTable) -> None:
    style = table.format()
    style.setBorderCollapse(True)
    style.setBorder(1)
    style.setBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
    style.setBorderBrush(theme().ink("border"))
    style.setCellPadding(6)
    style.setTopMargin(6)
    style.setBottomMargin(10)
    table.setFormat(style)
    for column in range(table.columns()):
        cell = table.cellAt(0, column)
        head = cell.format()
        head.setBackground(theme().ink("page"))
        cell.setFormat(head)


class ManualPage(QTextBrowser):
    """Shows a page of the manual. It follows no link by itself, and its pictures shrink to its width."""

    def __init__(self) -> None:
        super().__init__()
        self.setOpenLinks(False)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)  # so that the width does not jump
        self.path = manual.index()
        self._pictures: list[tuple[QTextCursor, QImage]] = []
        self._fitted = 0

    def display(self, path: Path) -> None:
        text = manual.markdown_of(path)
        self.path, self._pictures, self._fitted = path, [], 0
        self.setExtraSelections([])
        document = self.document()
        document.setLayoutEnabled(False)
        document.setDefaultFont(font(_SIZE))
        document.setIndentWidth(_INDENT)
        document.setMarkdown(text.replace("![](", "![picture]("))  # Qt drops a picture that has no description
        document.setDocumentMargin(_MARGIN)
        for block in self._blocks():
            self._style_block(block)
            self._style_words(block)
        for frame in document.rootFrame().childFrames():
            if isinstance(frame, QTextTable):
                _style_table(frame)
        self._fit_pictures()
        document.setLayoutEnabled(True)
        self.moveCursor(QTextCursor.MoveOperation.Start)

    def _blocks(self) -> Iterator[QTextBlock]:
        block = self.document().begin()
        while block.isValid():
            yield block
            block = block.next()

    def _style_block(self, block: QTextBlock) -> None:
        style, cursor = block.blockFormat(), QTextCursor(block)
        style.setLineHeight(4, QTextBlockFormat.LineHeightTypes.LineDistanceHeight.value)
        if style.hasProperty(QTextFormat.Property.BlockCodeFence):
            style.setBackground(theme().ink("page"))
            style.setNonBreakableLines(False)
            style.setLineHeight(0, QTextBlockFormat.LineHeightTypes.SingleHeight.value)
        elif cursor.currentTable() is None:
            style.setTopMargin(22 if style.headingLevel() > 1 else 8)
            style.setBottomMargin(8)
        cursor.setBlockFormat(style)

    def _style_words(self, block: QTextBlock) -> None:
        level = block.blockFormat().headingLevel()
        is_code = block.blockFormat().hasProperty(QTextFormat.Property.BlockCodeFence)
        for piece in block.textFormats():
            style = piece.format
            cursor = _select(block, block.position() + piece.start, piece.length)
            if style.isImageFormat():
                self._pictures.append((cursor, QImage(self.path.parent / style.toImageFormat().name())))
                continue
            if is_code or style.fontFixedPitch():
                style.setFontFamilies(MONO_FAMILIES)
                style.clearProperty(QTextFormat.Property.FontPointSize)
                style.setProperty(QTextFormat.Property.FontPixelSize, _SIZE - 1)
            if level:
                style.clearProperty(QTextFormat.Property.FontSizeAdjustment)
                style.setProperty(QTextFormat.Property.FontPixelSize, _HEADING_SIZES.get(level, _SIZE + 1))
            if style.isAnchor():
                style.setForeground(theme().ink("accent"))
            cursor.setCharFormat(style)

    def _fit_pictures(self) -> None:
        """Scale each picture here, since the document's own scaling makes small text hard to read."""
        room, ratio = self.viewport().width() - 2 * _MARGIN - _INDENT, self.devicePixelRatioF()
        if room == self._fitted:
            return
        self._fitted = room
        for cursor, image in self._pictures:
            style = cursor.charFormat().toImageFormat()
            width = min(image.width(), room // 5 if cursor.currentTable() else room)
            scaled = image.scaledToWidth(round(width * ratio), Qt.TransformationMode.SmoothTransformation)
            self.document().addResource(QTextDocument.ResourceType.ImageResource, QUrl(style.name()), scaled)
            style.setWidth(width)
            style.setHeight(scaled.height() / ratio)
            cursor.setCharFormat(style)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_pictures()

    @property
    def top(self) -> int:
        """Return the place in the text that is at the top of the view."""
        return self.cursorForPosition(QPoint(_MARGIN, _MARGIN)).position()

    def scroll_to(self, position: int) -> None:
        layout = self.document().documentLayout()
        layout.documentSize()  # finishes the layout, which gives the scroll bar its range
        top = layout.blockBoundingRect(self.document().findBlock(position)).top()
        self.verticalScrollBar().setValue(int(top) - _MARGIN // 2 if position else 0)

    def position_of(self, anchor: str) -> int:
        """Return where a heading is, or else the start."""
        headings = (block for block in self._blocks() if block.blockFormat().headingLevel())
        return next((block.position() for block in headings if manual.anchor_of(block.text()) == anchor), 0)

    def mark(self, words: list[str], start: int) -> None:
        """Light the words from `start` on, and bring the first into sight."""
        marks = []
        for word in words:
            found = self.document().find(word, start)
            for _ in range(_MOST_MARKS):
                if found.isNull():
                    break
                mark = QTextEdit.ExtraSelection()
                mark.cursor = found
                mark.format.setBackground(theme().ink("negative", 0.35))
                marks.append((found.position(), mark))
                found = self.document().find(word, found)
        self.setExtraSelections([mark for _, mark in marks])
        if marks:
            cursor = self.textCursor()
            cursor.setPosition(min(position for position, _ in marks))
            self.setTextCursor(cursor)
