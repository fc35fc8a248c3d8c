"""Changing the set-up, the rows and the weights, and undoing it."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from nnviz.core.edits import Retune
from nnviz.core.errors import UserError
from nnviz.core.text import Phrase
from nnviz.data.ordinal import ORDER
from nnviz.data.table import Column
from nnviz.ui.features import WindowFeature
from nnviz.ui.kit.menus import Key, Menus
from nnviz.ui.session.state import SessionState

if TYPE_CHECKING:
    from nnviz.ui.dialogs.parameters import ParametersDialog
    from nnviz.ui.dialogs.rows import RowsDialog


class Editors(WindowFeature):
    def set_up(self, menus: Menus) -> None:
        session, setup = self.session, self.window.sidebar.setup
        self._dialogs: dict[type, RowsDialog | ParametersDialog] = {}
        setup.changed.connect(self._change_setting)
        setup.refused.connect(session.reporter.report)
        setup.model_chosen.connect(session.choose_model)
        setup.data_chosen.connect(session.choose_data)
        setup.order_asked.connect(self._ask_order)
        setup.edit.clicked.connect(self.rows)
        self.undo = menus["history"].add(Phrase("&Undo"), session.undo, Key.Undo)
        self.redo = menus["history"].add(Phrase("&Redo"), session.redo, Key.Redo)
        menus["editors"].add(Phrase("Paint or type the data…"), self.rows, "Ctrl+D")
        menus["editors"].add(Phrase("Weights and thresholds…"), self.parameters, "Ctrl+E")
        session.changed.connect(self._follow)

    def may_close(self) -> bool:
        return all(dialog.close() for dialog in list(self._dialogs.values()))

    def rows(self) -> None:
        from nnviz.ui.dialogs.rows import RowsDialog

        self._show(RowsDialog, self.session.edit_rows)

    def parameters(self) -> None:
        from nnviz.ui.dialogs.parameters import ParametersDialog

        self._show(ParametersDialog, self.session.edit_parameters)

    def _follow(self, state: SessionState) -> None:
        for dialog in self._dialogs.values():
            dialog.follow(state.frame)
        if not state.frame.hurried:
            self.undo.setEnabled(state.snapshot.can_undo)
            self.redo.setEnabled(state.snapshot.can_redo)

    def _change_setting(self, key: str, value: object) -> None:
        self.session.edit(Retune({key: value}))

    def _ask_order(self, columns: list[Column]) -> None:
        from nnviz.ui.dialogs.ordering import OrderDialog

        dialog = OrderDialog(self.window, columns)
        dialog.chosen.connect(partial(self._change_setting, f"data.{ORDER.key}"))
        dialog.show()

    def _show(self, kind: "type[RowsDialog | ParametersDialog]", command: Callable[..., None]) -> None:
        """Open the dialog of this kind, whose edits go to `command`, or bring it forward."""
        if kind not in self._dialogs:
            dialog = self._dialogs[kind] = kind(self.window)
            dialog.edited.connect(lambda *edit: command(*edit, partial(self._answer, kind)))
            dialog.finished.connect(lambda: self._dialogs.pop(kind, None))
            dialog.addActions([self.undo, self.redo])
            dialog.follow(self.session.frame)
        self._dialogs[kind].show()
        self._dialogs[kind].raise_()

    def _answer(self, kind: type, refusal: UserError | None) -> None:
        if kind in self._dialogs:
            self._dialogs[kind].answered(refusal)
