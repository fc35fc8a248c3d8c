"""The window of studies: its arms come from the main window, and its runs are opened there."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from nnviz.core.errors import unknown
from nnviz.core.presenter import View
from nnviz.core.text import Phrase, tr
from nnviz.engine.experiment import Experiment
from nnviz.studies import study_file
from nnviz.studies.study import Study, repeatable
from nnviz.ui.features import WindowFeature, bring_forward
from nnviz.ui.kit.jobs import Job
from nnviz.ui.kit.menus import Menus

if TYPE_CHECKING:
    from nnviz.studies.charts import ChartOptions
    from nnviz.studies.results import Results
    from nnviz.ui.dialogs.studies.dialog import StudyDialog


class Studies(WindowFeature):
    def set_up(self, menus: Menus) -> None:
        self.dialog: StudyDialog | None = None
        menus["analysis"].add(Phrase("Compare experiments…"), self.show, "Ctrl+K")
        self.session.watch(lambda state: state.study, self._open_requested)
        self.session.watch(lambda state: state.appearance, self._refresh_appearance)

    def activities(self) -> list[str]:
        return [tr("Running a study")] if self.dialog and self.dialog.job else []

    def shut_down(self, agreed: bool) -> None:
        if dialog := self.dialog:
            self.dialog = None
            dialog.reject()
            for job in dialog.findChildren(Job):
                job.join()
            dialog.deleteLater()

    def show(self) -> None:
        """Show the window as it was left, or the first time to compose a study."""
        if self.dialog:
            bring_forward(self.dialog)
        else:
            self.open()

    def open(self, study: Study | str | None = None) -> None:
        """Show a study, given as itself, by name or by path. With none, compose one from the current experiment."""
        from nnviz.ui.dialogs.studies.dialog import StudyDialog

        if self.dialog is None:
            self.dialog = StudyDialog(self.window)
            self.dialog.opened.connect(self._open_run)
            self.dialog.report_wanted.connect(self._save_report)
            self.dialog.finished.connect(self._return_to_lecture)
            self.dialog.failed.connect(self._report)
            self.dialog.composer.wanted.connect(self._add_arm)
        dialog = self.dialog
        if self.window.magnifier:
            dialog.present_on(self.window.screen())
        bring_forward(dialog)
        dialog.try_to(lambda: self._turn(dialog, study))

    def _return_to_lecture(self) -> None:
        """Give the clicker's keys back to a presentation."""
        if self.window.magnifier:
            self.window.activateWindow()

    def _open_requested(self) -> None:
        if request := self.session.state.study:
            self.open(request.study)

    def _refresh_appearance(self) -> None:
        if self.dialog:
            self.dialog.refresh_appearance()

    def _turn(self, dialog: "StudyDialog", study: Study | str | None) -> None:
        """Turn the window to a study. A bundled one starts by itself, unless a room is to predict its result first."""
        from nnviz.ui.dialogs.studies.dialog import COMPOSED

        bundled = study_file.bundled()
        if isinstance(study, Study) and bundled.get(study.name) is study:
            study = study.name
        if study is None:
            dialog.turn_to(COMPOSED)
            if not dialog.composer.holds(experiment := self._current_experiment()):
                dialog.composer.add_arm(experiment)
        elif isinstance(study, Study):
            dialog.show_study(study)
        elif study in bundled:
            dialog.turn_to(study)
            if not (dialog.is_complete or self.window.magnifier):
                dialog.run()
        elif Path(study).suffix or Path(study).exists():
            dialog.show_study(study_file.read(study))
        else:
            raise unknown(tr("study"), study, bundled)

    def _current_experiment(self) -> Experiment:
        run = self.session.copy_run()
        return repeatable(run.experiment, run.record.events)

    def _add_arm(self) -> None:
        if dialog := self.dialog:
            dialog.try_to(lambda: dialog.composer.add_arm(self._current_experiment()))

    def _save_report(self, results: "Results", chart: "ChartOptions", path: Path) -> None:
        """Write a study's report in a job of the main window, which asks before closing would lose it."""
        from nnviz.course.report import study_report
        from nnviz.ui.export.documents import DocumentExport

        view = View(self.session.frame.view.notation, self.session.frame.view.decimals)
        export = DocumentExport(partial(study_report, results, view, chart), path)
        Job(self.window, tr("Saving…"), export.work, lambda _: None, self._report, writes=path)

    def _report(self, error: Exception) -> None:
        self.session.reporter.report(error)
        bring_forward(self.window)

    def _open_run(self, experiment: Experiment) -> None:
        bring_forward(self.window)
        self.session.open_and_race(experiment)
