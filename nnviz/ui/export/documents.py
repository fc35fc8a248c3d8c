"""Saving a document in the format that its file's name asks for, with its figures drawn."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QApplication

from nnviz.core.page import Page
from nnviz.core.progress import Progress
from nnviz.course.documents.blocks import Document, Draw, Illustration
from nnviz.course.documents.markdown import save_markdown
from nnviz.ui.export.figures import page_bytes
from nnviz.ui.export.pdf import save_pdf
from nnviz.ui.kit.application import headless

_DESCRIBING = 0.3  # its share of the progress bar


def draw_png(illustration: Illustration) -> bytes:
    """Return the figure as a PNG for print. Only the window's thread may draw."""
    return page_bytes(Page(illustration.figure, size=illustration.size))


def save_document(document: Document, path: Path, draw: Draw = draw_png, progress: Progress = lambda _: None) -> None:
    match path.suffix.lower():
        case ".docx":
            from nnviz.course.documents.word import save_word

            save_word(document, path, draw, progress)
        case ".pdf":
            if QApplication.instance() is None:  # a job's thread must leave the window's application alone
                headless()
            save_pdf(document, path, draw, progress)
        case _:
            save_markdown(document, path)


class DocumentExport(QObject):
    """The work of a job that describes a document and saves it. The window's thread draws each figure for it."""

    _wanted = Signal(object, object)

    def __init__(self, describe: Callable[[Progress], Document], path: Path) -> None:
        super().__init__()
        self._describe, self._path = describe, path
        self._wanted.connect(self._draw, Qt.ConnectionType.QueuedConnection)

    def work(self, progress: Progress) -> None:
        done = _DESCRIBING

        def writing(share: float) -> None:
            nonlocal done
            done = _DESCRIBING + (1 - _DESCRIBING) * share
            progress(done)

        def draw(illustration: Illustration) -> bytes:
            picture: Future[bytes] = Future()
            self._wanted.emit(illustration, picture)
            while not wait([picture], timeout=0.05).done:
                progress(done)  # which ends the wait if the job is cancelled
            return picture.result()

        save_document(self._describe(lambda share: progress(_DESCRIBING * share)), self._path, draw, writing)

    def _draw(self, illustration: Illustration, picture: Future[bytes]) -> None:
        try:
            picture.set_result(draw_png(illustration))
        except Exception as error:
            picture.set_exception(error)
