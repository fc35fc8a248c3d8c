"""Taking results out of the window. Long work runs on a copy of the run, so the window goes on."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QProgressDialog

from nnviz.core.errors import UserError
from nnviz.core.figures import Figure
from nnviz.core.hand_problem import MOST_STEPS
from nnviz.core.page import GIF_DPI, PICTURES, Page
from nnviz.core.presenter import View
from nnviz.core.progress import Progress
from nnviz.core.text import Phrase, tr
from nnviz.engine.record import Record
from nnviz.engine.run import Run
from nnviz.session.curves import Pin, run_names
from nnviz.session.frame import Frame, panel_key
from nnviz.ui.features import WindowFeature
from nnviz.ui.kit.jobs import reporting
from nnviz.ui.kit.menus import Menus, MenuSection
from nnviz.ui.kit.widgets import ask_integer
from nnviz.ui.panes.cards import StateCard
from nnviz.ui.panes.window import PARTS

if TYPE_CHECKING:
    from nnviz.engine import export
    from nnviz.ui.export import animation

T = TypeVar("T")


class Exports(WindowFeature):
    def set_up(self, menus: Menus) -> None:
        self._drawing: dict[QProgressDialog, Path] = {}
        menu = menus["output"].add_menu(Phrase("Export"))
        self.window.transport.export.setMenu(menu.menu)
        self._list_parts(menu.add_menu(Phrase("Save a picture of")), self.save_picture)
        self._list_parts(menu.add_menu(Phrase("Copy a picture of")), self.copy_picture)
        menu.add_separator()
        self._list_parts(menu.add_menu(Phrase("This step as a GIF")), partial(self.save_animation, "step"))
        self._list_parts(menu.add_menu(Phrase("The whole training as a GIF")), partial(self.save_animation, "training"))
        menu.add(Phrase("Worked solution…"), self.save_solution)
        menu.add(Phrase("Report…"), self.save_report)
        program = menu.add_menu(Phrase("Program"))
        program.add(Phrase("Whole…"), partial(self.save_program, blank=False))
        program.add(Phrase("Blank, with hints…"), partial(self.save_program, blank=True))
        web = menu.add_menu(Phrase("Web page"))
        lesson = web.add(Phrase("This lesson…"), partial(self.save_web_page, "lesson"))
        web.add(Phrase("This run…"), partial(self.save_web_page, "run"))
        web.add(Phrase("The whole course…"), partial(self.save_web_page, "course"))
        web.menu.aboutToShow.connect(lambda: lesson.setEnabled(self.session.state.page is not None))
        menu.add_separator()
        tables = menu.add_menu(Phrase("Save as CSV or xlsx"))
        tables.add(Phrase("The data as read…"), self.save_data)
        tables.add(Phrase("The data as encoded…"), self.save_encoded)
        tables.add(Phrase("Curves…"), self.save_curves)
        tables.add(Phrase("Weights…"), self.save_weights)
        panel = tables.add(Phrase("The state panel's table…"), self.save_panel_table)
        tables.menu.aboutToShow.connect(lambda: panel.setEnabled(self._panel_table() is not None))
        menus["teaching"].add(Phrase("Set homework or a worksheet…"), self.save_worksheet)

    def _list_parts(self, menu: MenuSection, act: Callable[[str], None]) -> None:
        """Fill a menu with the parts of the window, of which it offers those that are on the screen."""
        actions = {part: menu.add(title, partial(act, part)) for part, title in PARTS.items()}

        def offer_visible() -> None:
            for part, action in actions.items():
                action.setVisible(self.window.parts[part].isVisible())

        menu.menu.aboutToShow.connect(offer_visible)

    def _figure_name(self, part: str) -> str:
        """Return the name of the figure that a part of the window is showing."""
        frame = self.session.frame
        replaced = part == "curves" and (self.window.companion.key or frame.curves_staged)
        card = self.window.companion if replaced else self.window.parts[part]
        if isinstance(card, StateCard):
            return card.key_in(frame)
        if part == "network" and self.window.network.shows_code:
            return "algorithm"
        if part == "network":
            return "curves" if frame.curves_staged else frame.staged
        return part

    def _page(self, name: str, frame: Frame) -> Page:
        from nnviz.session.pages import page_of

        return self.window.curves.page_maker()(frame) if name == "curves" else page_of(frame, name)

    def _with_page(self, part: str, act: Callable[[str, Page], object]) -> None:
        """Act on the figure that a part is showing, and on its name."""
        from nnviz.session.pages import page_names, recorded_frame

        name, frame = self._figure_name(part), self.session.frame
        awaited = name in frame.offered and name not in frame.panels  # it was chosen a moment ago
        awaited |= name == "algorithm" and not frame.view.code
        if awaited or frame.hurried:  # a hurried frame lacks the formulas, and perhaps the panels
            frame = recorded_frame(self.session.copy_run().record, name, frame.view)
            if name not in page_names(frame):  # another network was being opened, so the panel is gone
                return
        act(name, self._page(name, frame))

    def save_picture(self, part: str) -> None:
        from nnviz.ui.dialogs.figure import FigureDialog
        from nnviz.ui.export import pictures

        ask_save = self.session.inputs.ask_save
        if part != "view":
            self._with_page(part, lambda name, page: FigureDialog(self.window, page, ask_save, name).show())
        elif path := ask_save(part, *PICTURES):
            try:
                pictures.save_picture(self.window.parts[part], path)
            except UserError as error:
                self.session.reporter.report(error)

    def copy_picture(self, part: str) -> None:
        from nnviz.ui.export import pictures
        from nnviz.ui.export.figures import page_image

        if part == "view":
            QApplication.clipboard().setImage(pictures.image_of(self.window.parts[part], 2))
        else:
            self._with_page(part, lambda _, page: QApplication.clipboard().setImage(page_image(page)))

    def _save_table(self, stem: str, rows: "Iterable[export.Row]", count: int = 0) -> None:
        from nnviz.engine import export

        def write(progress: Progress) -> None:
            export.write_table(reporting(rows, count, progress) if count else rows, path, count)

        if chosen := self.session.inputs.ask_save(stem, *export.TABLES):
            path = chosen
            self.session.reporter.job(tr("Saving…"), write, writes=path)

    def save_data(self) -> None:
        from nnviz.engine.data_rows import read_rows

        setup = self.session.frame.setup
        options = {} if self.session.inputs.has_unconfirmed(setup.experiment) else setup.experiment.data
        table = setup.experiment.table or setup.prepared.table
        self._save_table("data", read_rows(table, options), len(table))

    def save_encoded(self) -> None:
        from nnviz.engine.data_rows import encoded_rows

        data = self.session.frame.setup.prepared.data
        self._save_table("encoded", encoded_rows(data), len(data.train) + len(data.test))

    def save_curves(self) -> None:
        from nnviz.engine import export

        card = self.window.curves
        curves = Pin.of(self.session.frame).along(card.against)
        self._save_table("curves", export.curve_rows(curves, card.pinned_curves(card.against), card.against))

    def save_weights(self) -> None:
        from nnviz.engine import export

        frame = self.session.frame
        rows = export.notation_weight_rows(frame.parameters, frame.network, frame.view.notation)
        self._save_table("weights", rows, sum(values.size for values in frame.parameters.values()))

    def _panel_table(self) -> Figure | None:
        """Return the first open state panel that holds a table or a matrix."""
        from nnviz.engine import export

        frame = self.session.frame
        beside = (panel_key(card.key, frame.offered, frame.staged) for card in self.window.open_states)
        figures = map(frame.panels.get, (frame.staged, *beside))
        return next((figure for figure in figures if figure and export.has_table(figure)), None)

    def save_panel_table(self) -> None:
        from nnviz.engine import export

        if figure := self._panel_table():
            self._save_table("table", export.figure_rows(figure))

    def save_solution(self) -> None:
        """Write out the update on the screen, and as many after it as the user asks for."""
        from nnviz.course.documents.blocks import Document
        from nnviz.course.solution import worked_solution
        from nnviz.ui.export.documents import DocumentExport

        record, _, _, step = self.session.copy_run()
        view = replace(self.session.frame.view, picks=())
        question = tr("How many updates, beginning with the one on the screen?")
        count = ask_integer(self.window, tr("Worked solution"), question, 1, 1, MOST_STEPS)
        if not (count and (path := self.session.inputs.ask_save("solution", ".pdf", ".docx", ".md"))):
            return

        def describe(progress: Progress) -> Document:
            run = Run(record)
            run.seek(step)  # in its last phase, the update on the screen is already done
            return worked_solution(run, view, count, progress)[0]

        self.session.reporter.job(tr("Saving…"), DocumentExport(describe, path).work, writes=path)

    def save_report(self) -> None:
        """Write the report of the run as it stands, with any pinned runs."""
        from nnviz.course import report
        from nnviz.ui.export.documents import DocumentExport

        record, frame, curves = self.session.copy_run().record, self.session.frame, self.window.curves
        compared = curves.pinned_curves()
        if compared:
            compared[run_names(curves.pinned, frame)[-1]] = frame.scores.curves
        if path := self.session.inputs.ask_save("report", *report.SUFFIXES):
            export = DocumentExport(partial(report.run_report, record, frame.view, compared), path)
            self.session.reporter.job(tr("Saving…"), export.work, writes=path)

    def save_program(self, blank: bool) -> None:
        """Write the run as a NumPy program. What it cannot express is refused before a name is asked for."""
        from nnviz.course.programs.start import program_of
        from nnviz.course.programs.writer import SUFFIX as PROGRAM_SUFFIX
        from nnviz.course.programs.writer import companions_note, write_program

        record, reporter = self.session.copy_run().record, self.session.reporter

        def prepare(progress: Progress) -> Run:
            program_of(run := Run(record))
            return run

        def ask(run: Run) -> None:
            if path := self.session.inputs.ask_save(f"my_{run.experiment.model}", PROGRAM_SUFFIX):
                reporter.job(tr("Saving…"), lambda _: write_program(run, path, blank), name_companions, path)

        def name_companions(written: list[Path]) -> None:
            if len(written) > 1:
                reporter.inform(companions_note(written))

        reporter.job(tr("Saving…"), prepare, ask)

    def save_worksheet(self) -> None:
        from nnviz.ui.dialogs.worksheet import WorksheetDialog

        frame = self.session.frame
        WorksheetDialog(
            self.window,
            frame.setup.experiment.model,
            frame.view.notation,
            self.session.reporter.job,
            self.session.reporter.inform,
        ).show()

    def save_web_page(self, what: str) -> None:
        from nnviz.ui.export.web import writer

        page, view = self.session.state.page, self.session.frame.view
        if not (path := self.session.inputs.ask_save(page.lesson.name if page and what == "lesson" else what, ".html")):
            return
        if what == "course":
            work = writer.write_course(view, path)
        elif what == "lesson" and page:
            work = writer.write_lesson(page.lesson, view, path)
        else:
            work = writer.write_run(self.session.copy_run().record, view, path)
        self._draw_when_idle(work, path, lambda _: None)

    def save_animation(self, what: str, part: str = "view") -> None:
        from nnviz.session.films import caption_of
        from nnviz.session.pages import page_of
        from nnviz.ui.dialogs.figure import AnimationDialog
        from nnviz.ui.export import animation

        ask_save = self.session.inputs.ask_save

        def preview(name: str, page: Page) -> None:
            page = replace(page, dpi=GIF_DPI, caption=caption_of(frame, what), phase=what == "step")
            seconds = min(2 * len(frame.position.titles) + 1, 60) if what == "step" else 8
            AnimationDialog(self.window, page, ask_save, partial(start, name), seconds).show()

        def start(name: str, page: Page, seconds: int, path: Path) -> None:
            def draw(frames: list[Frame]) -> None:
                stills = animation.page_stills(page_from, page, frames, what)
                self._draw_animation(stills, path, seconds)

            page_from = self.window.curves.page_maker() if name == "curves" else partial(page_of, name=name)
            panels = (name,) if name in frame.offered else ()
            self._replay(record, replace(view, panels=panels, code=name == "algorithm"), what, draw, path)

        frame, record = self.session.frame, self.session.copy_run().record
        view = replace(frame.view, panels=frame.view.panels[:1], inspecting=False)
        if part != "view":
            self._with_page(part, preview)
        elif path := ask_save(what, ".gif"):
            self._replay(record, view, what, lambda frames: self._film_window(frames, what, path), path)

    def _replay(self, record: Record, view: View, what: str, draw: Callable[[list[Frame]], None], path: Path) -> None:
        from nnviz.session.films import frames_of

        self.session.reporter.job(tr("Replaying the run…"), partial(frames_of, record, view, what), draw, path)

    def files_in_progress(self) -> list[Path]:
        """Return the files whose pictures are being drawn."""
        return [path for dialog, path in self._drawing.items() if not dialog.wasCanceled()]

    def shut_down(self, agreed: bool) -> None:
        for dialog in self._drawing:
            dialog.cancel()

    def _film_window(self, frames: list[Frame], what: str, path: Path) -> None:
        from nnviz.ui.export import animation
        from nnviz.ui.export.render import hidden_window

        page = self.session.state.page
        lesson, number = (page.lesson, page.number) if page else (None, 0)
        window = hidden_window(self.window.size().boundedTo(animation.LARGEST), lesson, number)
        window.states[0].key = self.window.states[0].key
        window.curves.run_against(self.window.curves.against)
        self._draw_animation(animation.stills(window, frames, what), path).destroyed.connect(window.deleteLater)

    def _draw_animation(
        self, source: "Iterator[animation.Still]", path: Path, seconds: int | None = None
    ) -> QProgressDialog:
        from nnviz.ui.export import animation

        def save(stills: list[animation.Still]) -> None:
            write = partial(animation.save_gif, animation.retimed(stills, seconds), path)
            self.session.reporter.job(tr("Saving…"), write, writes=path)

        return self._draw_when_idle(source, path, save)

    def _draw_when_idle(self, source: Iterator[T], path: Path, done: Callable[[list[T]], object]) -> QProgressDialog:
        """Take all that `source` draws. Widgets paint only on this thread, so it takes one whenever that is idle."""
        taken: list[T] = []
        dialog = QProgressDialog(tr("Drawing…"), tr("Cancel"), 0, 0, self.window)
        timer = QTimer(dialog)
        self._drawing[dialog] = path

        def take() -> None:
            try:
                if not dialog.wasCanceled():
                    taken.append(next(source))
                    return
            except StopIteration:
                done(taken)
            except Exception as error:
                self.session.reporter.report(error)
            timer.stop()
            del self._drawing[dialog]
            dialog.deleteLater()

        timer.timeout.connect(take)
        timer.start(0)
        dialog.show()
        return dialog
