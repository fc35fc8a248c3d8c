"""The Help menu."""

from typing import TYPE_CHECKING

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMessageBox

from nnviz.core.text import Phrase, tr
from nnviz.ui.features import WindowFeature, bring_forward
from nnviz.ui.kit.menus import Menus, with_key_names

if TYPE_CHECKING:
    from nnviz.ui.dialogs.manual import ManualDialog


class Help(WindowFeature):
    def set_up(self, menus: Menus) -> None:
        self.dialog: ManualDialog | None = None
        menus["help"].add(Phrase("Manual"), self.open_manual, "F1")
        menus["help"].add(Phrase("Mouse and keys"), self._help)
        menus["help"].add(Phrase("About nnviz"), self._about).setMenuRole(QAction.MenuRole.AboutRole)
        self.session.watch(lambda state: state.appearance, self._refresh_appearance)

    def open_manual(self) -> None:
        """Show the manual where it was left."""
        from nnviz.ui.dialogs.manual import ManualDialog

        self.dialog = self.dialog or ManualDialog(self.window)
        bring_forward(self.dialog)

    def _refresh_appearance(self) -> None:
        if self.dialog:
            self.dialog.refresh_appearance()

    def _help(self) -> None:
        text = tr(
            "Space plays and pauses. ← and → step; with Shift by a sample, with Ctrl by an epoch.\n\n"
            "On the network: point for a value, click for its arithmetic, or choose with ↑ and ↓. Double-click or "
            "drag a weight to change it, and right-click to freeze it. The wheel zooms; a drag then pans.\n\n"
            "Click a point in a plot to go to its sample. Drag along a curve to go back in time."
        )
        QMessageBox.information(self.window, tr("Mouse and keys"), with_key_names(text))

    def _about(self) -> None:
        from importlib.metadata import version

        about = tr("The classic neural networks, stepped, rewound and read as formulas.")
        QMessageBox.about(self.window, tr("About nnviz"), f"nnviz {version('nnviz')}\n\n{about}")
