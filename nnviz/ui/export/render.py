"""Pictures of the window, with no display."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QApplication

from nnviz.core.errors import UserError, unknown
from nnviz.core.page import PICTURES
from nnviz.core.presenter import View
from nnviz.core.text import tr
from nnviz.course.documents.blocks import Document
from nnviz.course.lessons import Lesson
from nnviz.engine.record import Record
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor
from nnviz.session.frame import frame_of
from nnviz.session.player import SPEEDS
from nnviz.ui.export.animation import frames_of, save_gif, stills
from nnviz.ui.export.documents import save_document
from nnviz.ui.export.pictures import save_picture
from nnviz.ui.kit.application import apply_theme, headless
from nnviz.ui.kit.theme import THEMES
from nnviz.ui.panes.window import MainWindow

_SIZES = {"algorithm": QSize(900, 480), "network": QSize(900, 480), "formula": QSize(900, 260)}


@dataclass(frozen=True)
class Picture:
    path: Path
    size: QSize | None
    theme: str
    panel: str | None

    @classmethod
    def asked(cls, path: Path, size: str | None, theme: str, panel: str | None) -> "Picture":
        if path.suffix.lower() not in (*PICTURES, ".gif"):
            raise unknown(tr("picture format"), path.suffix, (*PICTURES, ".gif"))
        match = re.fullmatch(r"(\d{3,4})[xX×](\d{3,4})", size or "")
        if size and not (match and all(200 <= int(side) <= 4096 for side in match.groups())):
            raise UserError(tr("--size should be like 1280x720, with each side from 200 to 4096."))
        return cls(path, QSize(int(match[1]), int(match[2])) if match else None, theme, panel)


def hidden_window(size: QSize, lesson: Lesson | None, page: int) -> MainWindow:
    window = MainWindow()
    window.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    window.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
    window.refresh_appearance()
    window.show_lesson(lesson, page)
    window.transport.speed.setValue(SPEEDS["medium"])
    window.resize(size)
    window.show()
    window.transport.setFocus()
    return window


def render_run(record: Record, view: View, lesson: tuple[Lesson, int] | None, picture: Picture, animate: str) -> None:
    headless()
    apply_theme(THEMES[picture.theme])
    whole = picture.size if picture.size and not picture.panel else QSize(1366, 768)
    window = hidden_window(whole, *(lesson or (None, 0)))
    cursor = Cursor(Run(record), record.phase)
    view = replace(view, options=lesson[0].pages[lesson[1]].look) if lesson else view
    parts = {name: window.parts[name] for name in ("network", "formula", "curves")} | {"algorithm": window.network}
    window.network.turn(picture.panel == "algorithm")
    offered = frame_of(cursor, view).offered
    if picture.panel and picture.panel not in (*parts, *offered):
        raise unknown(tr("panel"), picture.panel, (*parts, *offered))
    if picture.panel and picture.panel in offered:
        window.states[0].key = picture.panel
    part = parts.get(picture.panel, window.states[0]) if picture.panel else window
    if picture.panel:
        part.setParent(window)
        part.move(0, 0)
        part.resize(picture.size or _SIZES.get(picture.panel, QSize(560, 480)))
        part.show()
    view = replace(view, panels=(window.states[0].key,), code=window.network.shows_code)
    frame = frame_of(cursor, view)
    for _ in range(3):  # text wraps, and the layout settles, over a few rounds
        window.display(frame)
        QApplication.processEvents()
    if picture.path.suffix.lower() == ".gif":
        save_gif(list(stills(window, part, frames_of(record, view, animate), animate)), picture.path)
    else:
        save_picture(part, picture.path, scale=1)
    window.close()
    window.deleteLater()


def render_document(document: Document, path: Path) -> None:
    headless()
    save_document(document, path)
