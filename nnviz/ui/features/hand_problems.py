"""“Work a problem”: typing in an exercise, and taking its answer to the canvas or to a file."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt

from nnviz.core.presenter import View
from nnviz.core.text import Phrase, tr
from nnviz.engine import experiment_file
from nnviz.engine.experiment import Experiment
from nnviz.ui.features import WindowFeature, bring_forward
from nnviz.ui.kit.jobs import Job
from nnviz.ui.kit.menus import Menus
from nnviz.ui.kit.widgets import ToolButton

if TYPE_CHECKING:
    from nnviz.course.documents.blocks import Document
    from nnviz.ui.dialogs.hand_problem import ProblemDialog


class HandProblems(WindowFeature):
    def set_up(self, menus: Menus) -> None:
        self.dialog: ProblemDialog | None = None
        self._taken: object = None  # the last problem that went between the window and the form
        tip = Phrase("Type in an exercise and see its solution (Ctrl+T)")
        self.link = ToolButton(Phrase("Work a problem"), "link", self.open, tip)
        self.window.menuBar().setCornerWidget(self.link, Qt.Corner.TopRightCorner)
        menus["exercises"].add(Phrase("Work a problem…"), self.open, "Ctrl+T")
        self.session.watch(lambda state: (self._view(), state.appearance), self._follow)

    def _view(self) -> View:
        return View(self.session.frame.view.notation, self.session.frame.view.decimals)

    def _follow(self) -> None:
        self.link.adjustSize()
        if self.dialog:
            self.dialog.set_view(self._view())

    def open(self) -> None:
        """Show the form as it was left, or filled in with the problem that was opened from a file."""
        from nnviz.course.problem_form import ProblemForm
        from nnviz.ui.dialogs.hand_problem import ProblemDialog

        experiment = self.session.frame.setup.experiment
        if self.dialog is None:
            self.dialog = ProblemDialog(self.window, experiment.model, self._view())
            self.dialog.stepped.connect(self._step)
            self.dialog.saved.connect(self._save)
            self.dialog.exported.connect(self._export)
        if not self.session.state.page and ProblemForm.can_hold(experiment) and _stated(experiment) != self._taken:
            self._taken = _stated(experiment)
            self.dialog.open_form(ProblemForm.of(experiment, self._view()))
        bring_forward(self.dialog)
        self.dialog.focus_first()

    def _step(self, experiment: Experiment) -> None:
        assert self.dialog
        self._taken = _stated(experiment)
        self.dialog.hide()
        self.session.open_run(experiment)
        self.window.activateWindow()

    def _save(self, experiment: Experiment) -> None:
        assert self.dialog
        if path := self.session.inputs.ask_save("problem", ".toml"):
            self.dialog.try_to(lambda: experiment_file.write(experiment, path))

    def _export(self, document: "Document") -> None:
        from nnviz.ui.export.documents import DocumentExport

        assert self.dialog
        if path := self.session.inputs.ask_save("solution", ".docx", ".pdf", ".md"):
            work = DocumentExport(lambda _: document, path).work
            Job(self.dialog, tr("Saving…"), work, lambda _: None, self.dialog.show_error, writes=path)


def _stated(experiment: Experiment) -> object:
    """Return what tells one problem from another."""
    return experiment.model, experiment.data["inputs"], experiment_file.document_of(experiment).get("parameters")
