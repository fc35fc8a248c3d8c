"""The Evaluation window, which follows the run whenever that stands still."""

from collections.abc import Hashable
from dataclasses import replace
from typing import TYPE_CHECKING
from zlib import crc32

from PySide6.QtCore import QTimer

from nnviz.core.text import Phrase, tr
from nnviz.ui.features import WindowFeature, bring_forward
from nnviz.ui.kit.menus import Menus
from nnviz.ui.kit.widgets import retranslate
from nnviz.ui.session.state import SessionState

if TYPE_CHECKING:
    from nnviz.ui.dialogs.evaluation import EvaluationDialog

_SETTLING = 150  # milliseconds, so that dragging the timeline starts one evaluation and not many


class Evaluating(WindowFeature):
    def set_up(self, menus: Menus) -> None:
        self.dialog: EvaluationDialog | None = None
        self.timer = QTimer(self, singleShot=True)
        self.timer.timeout.connect(self._follow)
        menus["analysis"].add(Phrase("Evaluate…"), self.show, "Ctrl+L")
        self.session.watch(self._moment, self._moved)
        self.session.watch(lambda state: (state.appearance, state.frame.view.decimals), self._refresh_appearance)

    def activities(self) -> list[str]:
        return [tr("Cross-validation")] if self.dialog and self.dialog.cross_validating else []

    def shut_down(self, agreed: bool) -> None:
        if self.dialog:
            self.dialog.shut_down()

    def show(self) -> None:
        from nnviz.ui.dialogs.evaluation import EvaluationDialog

        if self.dialog is None:
            self.dialog = EvaluationDialog(self.window, self.session.inputs.ask_save)
            self.dialog.finished.connect(self._closed)
            self.session.refresh()
            self.timer.start(0)
        bring_forward(self.dialog)

    def _closed(self) -> None:
        self.dialog = None

    def _moment(self, state: SessionState) -> Hashable:
        """Return what changes when the network does, while it stands still and someone is looking."""
        frame = state.frame
        if self.dialog is None:
            return None
        if frame.playing:
            return "playing"
        weights = tuple(crc32(values.tobytes()) for values in frame.parameters.values())
        return self._experiment(), frame.position.done, weights

    def _experiment(self) -> Hashable:
        return self.session.state.snapshot.run_id, repr(self.session.frame.setup.settings)

    def _moved(self) -> None:
        if self.dialog and self.session.frame.playing:
            self.timer.stop()
            self.dialog.note_training()
        elif self.dialog:
            self.timer.start(_SETTLING)

    def _follow(self) -> None:
        if self.dialog:
            self.dialog.view = replace(self.session.frame.view, options={})
            self.dialog.follow(self.session.copy_run().record, self._experiment())

    def _refresh_appearance(self) -> None:
        if self.dialog:
            retranslate(self.dialog)
            self.timer.start(_SETTLING)
