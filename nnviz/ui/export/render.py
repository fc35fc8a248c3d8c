"""Pictures of the window or of one figure, with no display."""

from dataclasses import dataclass, replace
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QApplication

from nnviz.core.errors import UserError, unknown
from nnviz.core.page import GIF_DPI, PICTURES, SECONDS, asked_format, pixel_size
from nnviz.core.presenter import View
from nnviz.core.text import tr
from nnviz.course.lessons import Lesson
from nnviz.engine.record import Record
from nnviz.engine.run import Run
from nnviz.session.films import frames_of
from nnviz.session.pages import frame_with, page_of, run_page
from nnviz.session.player import SPEEDS, Player
from nnviz.session.workspace import playhead_of
from nnviz.ui.export.animation import page_stills, retimed, save_gif, stills
from nnviz.ui.export.figures import save_page
from nnviz.ui.export.pictures import keep_off_screen, save_picture
from nnviz.ui.kit.application import apply_theme, headless
from nnviz.ui.kit.theme import THEMES
from nnviz.ui.panes.window import MainWindow


@dataclass(frozen=True, kw_only=True)
class Picture:
    """What `nnviz render` was asked for. With no panel it is a screenshot, whose size is in pixels."""

    path: Path
    panel: str | None
    title: str | None
    size: str | None
    dpi: int | None
    theme: str
    against: str
    animate: str
    seconds: float | None

    def __post_init__(self) -> None:
        if self.path.suffix.lower() not in (*PICTURES, ".gif"):
            raise unknown(tr("picture format"), self.path.suffix, (*PICTURES, ".gif"))
        asked_format(self.size, self.dpi)
        if not self.panel and (self.title or self.dpi or (self.size and not pixel_size(self.size))):
            raise UserError(tr("--title, --dpi and a size in centimetres need --panel."))
        if self.seconds is not None and not SECONDS[0] <= self.seconds <= SECONDS[1]:
            raise UserError(tr("--seconds should be from {low} to {high}.", low=SECONDS[0], high=SECONDS[1]))

    @property
    def animated(self) -> bool:
        return self.path.suffix.lower() == ".gif"


def hidden_window(size: QSize, lesson: Lesson | None, page: int) -> MainWindow:
    window = MainWindow()
    keep_off_screen(window)
    window.refresh_appearance()
    window.show_lesson(lesson, page)
    window.transport.speed.setValue(SPEEDS["medium"])
    window.resize(size)
    window.show()
    window.transport.setFocus()
    return window


def render_run(record: Record, view: View, lesson: tuple[Lesson, int] | None, picture: Picture) -> None:
    headless()
    view = replace(view, options=lesson[0].pages[lesson[1]].look) if lesson else view
    if picture.panel:
        _render_panel(record, view, picture.panel, picture)
    else:
        _render_window(record, view, lesson, picture)


def _render_panel(record: Record, view: View, name: str, picture: Picture) -> None:
    run = Run(record := replace(record, pairing=None))
    page = run_page(run, name, picture.against, view, record.phase)
    page = page.changed(dpi=GIF_DPI if picture.animated else None)
    page = page.changed(picture.title, *asked_format(picture.size, picture.dpi))
    if not picture.animated:
        save_page(page, picture.path)
        return
    page.check_animated()
    frame = frame_with(run, name, view)
    page_of(frame, name)  # refuses a figure of the evaluation, which has no frames
    view = replace(frame.view, panels=(name,) if name in frame.offered else ())
    frames = frames_of(record, view, picture.animate)
    pictures = page_stills(lambda each: page_of(each, name, picture.against), page, frames, picture.animate)
    save_gif(retimed(list(pictures), picture.seconds), picture.path)


def _render_window(record: Record, view: View, lesson: tuple[Lesson, int] | None, picture: Picture) -> None:
    apply_theme(THEMES[picture.theme])
    window = hidden_window(QSize(*pixel_size(picture.size or "") or (1366, 768)), *(lesson or (None, 0)))
    window.curves.run_against(picture.against)
    view = replace(view, panels=(window.states[0].key,), stage=window.network.key)
    frame = Player(playhead_of(record), view).frame()
    for _ in range(3):  # text wraps, and the layout settles, over a few rounds
        window.display(frame)
        QApplication.processEvents()
    if picture.animated:
        pictures = stills(window, frames_of(record, view, picture.animate), picture.animate)
        save_gif(retimed(list(pictures), picture.seconds), picture.path)
    else:
        save_picture(window, picture.path, scale=1)
    window.close()
    window.deleteLater()
