"""The Practice window, and the record of misses that it keeps between starts."""

from random import Random
from typing import TYPE_CHECKING

from nnviz.core.text import Phrase, tr
from nnviz.course.misses import PREFERENCE, Misses
from nnviz.engine.experiment import Experiment
from nnviz.ui.features import WindowFeature, bring_forward
from nnviz.ui.kit.menus import Menus

if TYPE_CHECKING:
    from nnviz.ui.dialogs.practice import PracticeDialog


class Practising(WindowFeature):
    def set_up(self, menus: Menus) -> None:
        self.dialog: PracticeDialog | None = None
        menus["exercises"].add(Phrase("Practice…"), self.open)
        self.window.sidebar.course.practice.clicked.connect(lambda: self.open())
        self.session.watch(lambda state: state.appearance, self._refresh)

    def open(self) -> None:
        """Open the window on a problem for the network in view, or return to the problem in hand."""
        from nnviz.course.practice import Practice
        from nnviz.course.templates import suited_to
        from nnviz.ui.dialogs.practice import PracticeDialog

        if self.dialog is None:
            practice = Practice(Misses(str(self.session.preferences.value(PREFERENCE, ""))), Random())
            self.dialog = PracticeDialog(self.window, practice, lambda: self.session.frame.view.notation)
            self.dialog.recorded.connect(self._save)
            self.dialog.opened.connect(self._open_on_canvas)
            self.dialog.finished.connect(self._closed)
            self.dialog.choose(suited_to(self.session.frame.setup.experiment.model))
        self.window.banner.hide_topic("practice")
        bring_forward(self.dialog)

    def _refresh(self) -> None:
        if self.dialog:
            self.dialog.refresh()

    def _closed(self) -> None:
        self.dialog = None

    def _save(self, misses: Misses) -> None:
        self.session.preferences.setValue(PREFERENCE, str(misses))

    def _open_on_canvas(self, experiment: Experiment) -> None:
        """Put the dialog aside, since it would cover the canvas. It keeps its answers."""
        if self.dialog:
            self.dialog.hide()
        self.session.open_run(experiment)
        message = tr("Your practice problem is on the canvas. Step through it to see its working.")
        self.window.banner.show_message(message, "practice", {tr("Back to my answers"): self.open})
