"""Taking results out of the window. Long work runs on a copy of the run, so the window goes on."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QProgressDialog

from nnviz.core.errors import UserError
from nnviz.core.text import Phrase, tr
from nnviz.course import report, worked
from nnviz.course.documents.blocks import Document
from nnviz.course.solution import worked_solution
from nnviz.engine import export
from nnviz.engine.run import Run
from nnviz.session.frame import Frame
from nnviz.ui.dialogs.worksheet import WorksheetDialog
from nnviz.ui.export import animation, pictures
from nnviz.ui.export.documents import DocumentExport
from nnviz.ui.export.render import hidden_window
from nnviz.ui.features import WindowFeature
from nnviz.ui.kit.jobs import Progress, reporting
from nnviz.ui.kit.menus import Menus, MenuSection
from nnviz.ui.kit.widgets import ask_integer
from nnviz.ui.panes.curves import run_names
from nnviz.ui.panes.window import PARTS


class Exports(WindowFeature):
    def set_up(self, menus: Menus) -> None:
        self._animations: dict[QProgressDialog, Path] = {}
        menu = menus["output"].add_menu(Phrase("Export"))
        self.window.transport.export.setMenu(menu.menu)
        self._list_parts(menu.add_menu(Phrase("Save a picture of")), self.save_picture)
        self._list_parts(menu.add_menu(Phrase("Copy a picture of")), self.copy_picture)
        menu.add_separator()
        menu.add(Phrase("This step as a GIF…"), partial(self.save_animation, "step"))
        menu.add(Phrase("The whole training as a GIF…"), partial(self.save_animation, "training"))
        menu.add(Phrase("Worked solution…"), self.save_solution)
        menu.add(Phrase("Report…"), self.save_report)
        menu.add_separator()
        menu.add(Phrase("Curves as CSV…"), self.save_curves)
        menu.add(Phrase("Weights as CSV…"), self.save_weights)
        menus["tools"].add(Phrase("Print a worksheet…"), self.save_worksheet)

    def _list_parts(self, menu: MenuSection, act: Callable[[str], None]) -> None:
        """Fill a menu with the parts of the window, of which it offers those that are on the screen."""
        actions = {part: menu.add(title, partial(act, part)) for part, title in PARTS.items()}

        def offer_visible() -> None:
            for part, action in actions.items():
                action.setVisible(self.window.parts[part].isVisible())

        menu.menu.aboutToShow.connect(offer_visible)

    def save_picture(self, name: str) -> None:
        if path := self.session.inputs.ask_save(name.replace(" ", "-"), *pictures.PICTURES):
            try:
                pictures.save_picture(self.window.parts[name], path)
            except UserError as error:
                self.session.reporter.report(error)

    def copy_picture(self, name: str) -> None:
        QApplication.clipboard().setImage(pictures.image_of(self.window.parts[name], 2))

    def save_curves(self) -> None:
        rows = export.curve_rows(self.session.frame.scores.curves, self.window.curves.pinned_curves())
        if path := self.session.inputs.ask_save("curves", ".csv"):
            self.session.reporter.job(tr("Saving…"), lambda _: export.write_csv(rows, path), writes=path)

    def save_weights(self) -> None:
        frame = self.session.frame
        rows = export.notation_weight_rows(frame.parameters, frame.network, frame.view.notation)
        count = sum(values.size for values in frame.parameters.values())
        if path := self.session.inputs.ask_save("weights", ".csv"):
            self.session.reporter.job(
                tr("Saving…"), lambda progress: export.write_csv(reporting(rows, count, progress), path), writes=path
            )

    def save_solution(self) -> None:
        """Write out the update on the screen, and as many after it as the user asks for."""
        record, _, _, step = self.session.copy_run()
        view = replace(self.session.frame.view, picks=())
        question = tr("How many updates, beginning with the one on the screen?")
        count = ask_integer(self.window, tr("Worked solution"), question, 1, 1, worked.MOST_STEPS)
        if not (count and (path := self.session.inputs.ask_save("solution", ".pdf", ".docx", ".md"))):
            return

        def describe(progress: Progress) -> Document:
            run = Run(record)
            run.seek(step)  # in its last phase, the update on the screen is already done
            return worked_solution(run, view, count, progress)[0]

        self.session.reporter.job(tr("Saving…"), DocumentExport(describe, path).work, writes=path)

    def save_report(self) -> None:
        """Write the report of the run as it stands, with any pinned runs."""
        record, frame, curves = self.session.copy_run().record, self.session.frame, self.window.curves
        compared = curves.pinned_curves()
        if compared:
            compared[run_names(curves.pinned, frame)[-1]] = frame.scores.curves
        if path := self.session.inputs.ask_save("report", *report.SUFFIXES):
            export = DocumentExport(partial(report.run_report, record, frame.view, compared), path)
            self.session.reporter.job(tr("Saving…"), export.work, writes=path)

    def save_worksheet(self) -> None:
        frame = self.session.frame
        WorksheetDialog(
            self.window, frame.setup.experiment.model, frame.view.notation, self.session.reporter.job
        ).show()

    def save_animation(self, what: str) -> None:
        if path := self.session.inputs.ask_save(what, ".gif"):
            record, view = self.session.copy_run().record, self.session.frame.view
            view = replace(view, panels=view.panels[:1], inspecting=False)
            self.session.reporter.job(
                tr("Replaying the run…"),
                lambda progress: animation.frames_of(record, view, what, progress),
                lambda frames: self._draw_animation(frames, what, path),
                writes=path,
            )

    def files_in_progress(self) -> list[Path]:
        """Return the animations whose pictures are being drawn."""
        return [path for dialog, path in self._animations.items() if not dialog.wasCanceled()]

    def shut_down(self, agreed: bool) -> None:
        for dialog in self._animations:
            dialog.cancel()

    def _draw_animation(self, frames: list[Frame], what: str, path: Path) -> None:
        """Draw the frames and save them. Widgets paint only on this thread, so it draws one whenever it is idle."""
        page = self.session.state.page
        lesson, number = (page.lesson, page.number) if page else (None, 0)
        window = hidden_window(self.window.size().boundedTo(animation.LARGEST), lesson, number)
        window.states[0].key = self.window.states[0].key
        source: Iterator[animation.Still] = animation.stills(window, window, frames, what)
        taken: list[animation.Still] = []
        dialog = QProgressDialog(tr("Drawing…"), tr("Cancel"), 0, 0, self.window)
        self.window.destroyed.connect(window.deleteLater)
        timer = QTimer(dialog)
        self._animations[dialog] = path

        def take() -> None:
            still = None if dialog.wasCanceled() else next(source, None)
            if still:
                taken.append(still)
                return
            timer.stop()
            del self._animations[dialog]
            if not dialog.wasCanceled():
                self.session.reporter.job(
                    tr("Saving…"), lambda progress: animation.save_gif(taken, path, progress), writes=path
                )
            dialog.deleteLater()
            window.deleteLater()

        timer.timeout.connect(take)
        timer.start(0)
        dialog.show()
