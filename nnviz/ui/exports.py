"""Taking results out of the window. Long work runs on a copy of the run, so the window goes on."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QApplication, QProgressDialog, QWidget

from nnviz.core.files import replacing
from nnviz.core.text import Phrase, tr
from nnviz.course import worked
from nnviz.engine import export
from nnviz.engine.run import Run
from nnviz.session.desk import Desk
from nnviz.session.frame import Frame
from nnviz.ui.dialogs.worksheet import WorksheetDialog
from nnviz.ui.export import animation, pages, pictures
from nnviz.ui.export.render import hidden_window
from nnviz.ui.kit.jobs import Progress, reporting
from nnviz.ui.kit.widgets import ask_integer

if TYPE_CHECKING:
    from nnviz.ui.controller import Controller

PARTS = {
    "view": Phrase("The whole view"),
    "network": Phrase("Network"),
    "formula": Phrase("Formulas"),
    "curves": Phrase("Curves"),
    "state 1": Phrase("State panel"),
    "state 2": Phrase("Second state panel"),
    "state 3": Phrase("Third state panel"),
}


class Exports(QObject):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.controller, self.window = controller, controller.window
        self._films: dict[QProgressDialog, Path] = {}

    def part(self, name: str) -> QWidget:
        return self.window.parts[name]

    def save_picture(self, name: str) -> None:
        if path := self.controller.documents.ask_save(name.replace(" ", "-"), *pictures.STILL):
            self.controller.guarded(lambda: pictures.save_picture(self.part(name), path))

    def copy_picture(self, name: str) -> None:
        QApplication.clipboard().setImage(pictures.image_of(self.part(name), 2))

    def save_curves(self) -> None:
        rows = export.curve_rows(self.controller.frame.scores.curves, self.window.curves.pinned_curves())
        if path := self.controller.documents.ask_save("curves", ".csv"):
            self.controller.job(tr("Saving…"), lambda _: export.write_csv(rows, path), writes=path)

    def save_weights(self) -> None:
        frame = self.controller.frame
        rows = export.notation_weight_rows(frame.parameters, frame.network, frame.view.notation)
        count = sum(values.size for values in frame.parameters.values())
        if path := self.controller.documents.ask_save("weights", ".csv"):
            self.controller.job(
                tr("Saving…"), lambda progress: export.write_csv(reporting(rows, count, progress), path), writes=path
            )

    def save_solution(self) -> None:
        """Write out the update on the screen, and as many after it as the user asks for."""
        record, step = self.controller.trainer.ask(lambda desk: (desk.record(), desk.player.cursor.step))
        view = replace(self.controller.frame.view, picks=())
        question = tr("How many updates, beginning with the one on the screen?")
        count = ask_integer(self.window, tr("Worked solution"), question, 1, 1, worked.MOST_STEPS)
        if not (count and (path := self.controller.documents.ask_save("solution", ".pdf", ".md"))):
            return

        def write(progress: Progress) -> None:
            run = Run(record)
            run.seek(step)  # in its last phase, the update on the screen is already done
            head, steps = (
                worked.introduction(run, view),
                list(reporting(worked.worked_steps(run, view, count), count, progress)),
            )
            if path.suffix.lower() == ".pdf":
                pages.save_solution(head, steps, path, progress)
            else:
                with replacing(path) as draft:
                    draft.write_text(worked.markdown(head, steps), "utf-8")

        self.controller.job(tr("Saving…"), write, writes=path)

    def save_worksheet(self) -> None:
        WorksheetDialog(self.controller).show()

    def save_animation(self, what: str) -> None:
        if path := self.controller.documents.ask_save(what, ".gif"):
            record, view = self.controller.trainer.ask(Desk.record), self.controller.frame.view
            view = replace(view, panels=view.panels[:1], inspecting=False)
            self.controller.job(
                tr("Replaying the run…"),
                lambda progress: animation.frames_of(record, view, what, progress),
                lambda frames: self._film(frames, what, path),
                writes=path,
            )

    @property
    def filming(self) -> list[Path]:
        """The animations whose pictures are being drawn."""
        return [path for dialog, path in self._films.items() if not dialog.wasCanceled()]

    def stop_filming(self) -> None:
        for dialog in self._films:
            dialog.cancel()

    def _film(self, frames: list[Frame], what: str, path: Path) -> None:
        """Widgets paint only on this thread, so it takes one picture each time that it is idle."""
        pane = self.window.sidebar.lesson
        window = hidden_window(self.window.size().boundedTo(animation.LARGEST), pane.lesson, pane.page)
        window.states[0].key = self.window.states[0].key
        source: Iterator[animation.Still] = animation.stills(window, window, frames, what)
        taken: list[animation.Still] = []
        dialog = QProgressDialog(tr("Drawing…"), tr("Cancel"), 0, 0, self.window)
        self.window.destroyed.connect(window.deleteLater)
        timer = QTimer(dialog)
        self._films[dialog] = path

        def take() -> None:
            still = None if dialog.wasCanceled() else next(source, None)
            if still:
                taken.append(still)
                return
            timer.stop()
            del self._films[dialog]
            if not dialog.wasCanceled():
                self.controller.job(
                    tr("Saving…"), lambda progress: animation.save_gif(taken, path, progress), writes=path
                )
            dialog.deleteLater()
            window.deleteLater()

        timer.timeout.connect(take)
        timer.start(0)
        dialog.show()
