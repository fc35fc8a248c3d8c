"""Opens the dialogs that edit the run in hand, and keeps them up to date."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QObject

from nnviz.core.edits import Change
from nnviz.core.errors import UserError
from nnviz.data.table import Table
from nnviz.session.desk import Desk
from nnviz.session.frame import Frame
from nnviz.ui.dialogs.parameters import ParametersDialog
from nnviz.ui.dialogs.predictions import PredictionsDialog
from nnviz.ui.dialogs.rows import RowsDialog

if TYPE_CHECKING:
    from nnviz.ui.controller import Controller

Editor = TypeVar("Editor", RowsDialog, ParametersDialog)


class Editors(QObject):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.controller = controller
        self.open: dict[type, RowsDialog | ParametersDialog] = {}

    def follow(self, frame: Frame) -> None:
        for dialog in self.open.values():
            dialog.follow(frame)

    def _show(self, kind: type[Editor], edited: Callable[..., None]) -> None:
        if kind not in self.open:
            dialog = self.open[kind] = kind(self.controller.window)
            dialog.edited.connect(edited)
            dialog.finished.connect(lambda: self.open.pop(kind, None))
            dialog.addActions([self.controller.menus.undo, self.controller.menus.redo])
            dialog.follow(self.controller.frame)
        self.open[kind].show()
        self.open[kind].raise_()

    def _attempt(self, kind: type, command: Callable[[Desk], None]) -> None:
        """A refusal is shown in the dialog that asked."""

        def attempt(desk: Desk) -> UserError | None:
            try:
                command(desk)
            except UserError as error:
                return error
            return None

        self.controller.send(attempt, lambda error: kind in self.open and self.open[kind].answered(error))

    def rows(self) -> None:
        self._show(RowsDialog, self._edit_rows)

    def _edit_rows(self, table: Table, fresh: bool) -> None:
        self._attempt(RowsDialog, lambda desk: desk.edit_rows(table, fresh))

    def parameters(self) -> None:
        self._show(ParametersDialog, self._edit_parameters)

    def _edit_parameters(self, changes: list[Change]) -> None:
        self._attempt(ParametersDialog, self.controller.on_this_run(lambda desk: desk.apply(changes)))

    def predictions(self) -> None:
        record, prepared = self.controller.trainer.ask(lambda desk: (desk.record(), desk.run.prepared))
        PredictionsDialog(self.controller.window, record, prepared, self.controller.job).show()
