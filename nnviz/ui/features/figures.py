"""Choosing, clicking and editing the figures, and copying the formulas."""

from functools import partial

from PySide6.QtWidgets import QMenu

from nnviz.core.edits import Retune
from nnviz.core.errors import UserError
from nnviz.core.frozen import FROZEN, toggled
from nnviz.core.text import Phrase, tr
from nnviz.ui.features import WindowFeature
from nnviz.ui.kit.menus import Key, Menus
from nnviz.ui.panes.formula import copy_lines


class Figures(WindowFeature):
    def set_up(self, menus: Menus) -> None:
        session, window = self.session, self.window
        for card in (window.network, window.companion, *window.states):
            card.view.picked.connect(session.pick)
            card.view.edited.connect(session.edit)
            card.view.freeze_toggled.connect(self._toggle_frozen)
        window.formula.picked.connect(session.pick)
        window.network.turned.connect(lambda code: session.set_view(code=code))
        window.panels_changed.connect(self._ask_for_panels)
        self._ask_for_panels()
        clipboard, copies = menus["clipboard"], QMenu(window.formula)
        copies.addAction(clipboard.add(Phrase("Copy formulas as LaTeX"), partial(self._copy, False), Key.Copy))
        as_mathml = Phrase("Copy formulas as MathML, for Word")
        copies.addAction(clipboard.add(as_mathml, partial(self._copy, True), "Ctrl+Shift+C"))
        window.formula.copy.setMenu(copies)

    def _ask_for_panels(self) -> None:
        self.session.set_view(panels=tuple(card.key for card in self.window.open_states))

    def _copy(self, as_mathml: bool) -> None:
        copy_lines(self.window.formula.view.lines, as_mathml)

    def _toggle_frozen(self, name: str, index: tuple[int, ...]) -> None:
        frame = self.session.frame
        if FROZEN.key in frame.setup.settings:
            frozen = toggled(frame.parameters, frame.setup.settings[FROZEN.key], name, index)
            self.session.edit(Retune({FROZEN.key: frozen}))
        else:
            self.session.reporter.report(UserError(tr("This network's parameters cannot be frozen.")))
