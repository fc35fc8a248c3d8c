"""Choosing, clicking and editing the figures, and copying the formulas."""

from collections.abc import Hashable
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from nnviz.core.edits import Assign, Edit, Retune
from nnviz.core.errors import UserError
from nnviz.core.frozen import FROZEN, toggled
from nnviz.core.matrices import MATRICES
from nnviz.core.presenter import NETWORK
from nnviz.core.text import Phrase, tr
from nnviz.core.why import WHY
from nnviz.ui.features import WindowFeature
from nnviz.ui.kit.menus import Key, Menus
from nnviz.ui.panes.cards import StateCard
from nnviz.ui.panes.formula import copy_lines


class Figures(WindowFeature):
    def set_up(self, menus: Menus) -> None:
        session, window = self.session, self.window
        for card in (window.network, *window.network.pair.cards, window.companion, *window.states):
            card.view.picked.connect(session.pick)
            card.view.picked.connect(lambda _: window.formula.unfold_soon())
            card.view.edited.connect(self._edit)
            card.view.freeze_toggled.connect(self._toggle_frozen)
        for card in (window.companion, *window.states):
            card.swapped.connect(partial(self._swap, card))
        centre, explanations = menus["centre"], QMenu(window.formula)
        why = centre.add(Phrase("Why this rule"), partial(self._toggle, WHY), "W")
        session.watch(lambda state: state.frame.sides[0].setup.experiment.model, self._reset_stage)
        matrices = centre.add(Phrase("The step as matrices"), partial(self._toggle, MATRICES), "X")
        explanations.addActions([why, matrices])
        for action, key in ((why, WHY), (matrices, MATRICES)):
            action.setCheckable(True)
            for menu in (centre.menu, explanations):
                menu.aboutToShow.connect(partial(self._tick, action, key))
        window.formula.explain.setMenu(explanations)
        centre.add(Phrase("Network or algorithm"), lambda: window.network.turn(not window.network.shows_code), "A")
        centre.add(Phrase("Swap the network and the state panel"), lambda: window.toggle_stage(session.frame), "S")
        session.watch(lambda state: MATRICES in state.frame.offered, lambda: self._offer(matrices))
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
        panels = tuple(card.key for card in self.window.open_states)
        self.session.set_view(panels=panels, stage=self.window.network.key)

    def _edit(self, edit: Edit, gesture: Hashable) -> None:
        """Make an edit, unless it is a lecturer's drag across a weight, which only points."""
        if not (self.window.pointing and gesture and isinstance(edit, Assign)):
            self.session.edit(edit, gesture)

    def _offer(self, matrices: QAction) -> None:
        matrices.setEnabled(MATRICES in self.session.frame.offered)

    def _swap(self, card: StateCard) -> None:
        self.window.swap(card, self.session.frame)

    def _is_showing(self, key: str) -> bool:
        return self.window.network.key == key and not self.window.network.shows_code

    def _tick(self, action: QAction, key: str) -> None:
        action.setChecked(self._is_showing(key))

    def _toggle(self, key: str) -> None:
        """Give the centre to a panel, or give it back to the network's own picture."""
        window = self.window
        showing = self._is_showing(key)
        if window.network.shows_code:
            window.network.turn(False)
        if not showing:
            window.states[0].key = NETWORK  # beside it, so that a weight can be clicked
        window.put_on_stage("" if showing else key)

    def _reset_stage(self) -> None:
        """Let another kind of network choose its own stage, unless a lesson's page has brought it."""
        page = self.session.state.page
        if page is None or page.content.experiment.model != self.session.frame.sides[0].setup.experiment.model:
            self.window.put_on_stage("")

    def _copy(self, as_mathml: bool) -> None:
        copy_lines(self.window.formula.view.lines, as_mathml)

    def _toggle_frozen(self, name: str, index: tuple[int, ...]) -> None:
        frame = self.session.frame
        shape = frame.parameters[name].shape if name in frame.parameters else None
        if shape is None or any(place >= size for place, size in zip(index, shape, strict=False)):
            return  # the network has changed while the menu was open
        if FROZEN.key in frame.setup.settings:
            frozen = toggled(frame.parameters, frame.setup.settings[FROZEN.key], name, index)
            self.session.edit(Retune({FROZEN.key: frozen}))
        else:
            self.session.reporter.report(UserError(tr("This network's parameters cannot be frozen.")))
