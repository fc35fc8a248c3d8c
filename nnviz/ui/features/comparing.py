"""Two runs side by side: starting them, choosing which to follow, and keeping one."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from PySide6.QtWidgets import QMenu
from shiboken6 import isValid

from nnviz.core.errors import UserError
from nnviz.core.frozen import FROZEN
from nnviz.core.presenter import NETWORK
from nnviz.core.settings import STOP_RULES, Setting
from nnviz.core.text import Phrase, tr
from nnviz.data.builtin import BUILTIN
from nnviz.engine.experiment import SEED, kinds
from nnviz.session.difference import DATA, MODEL
from nnviz.ui.features import WindowFeature, menu_text
from nnviz.ui.kit.menus import Menus


class Comparing(WindowFeature):
    def set_up(self, menus: Menus) -> None:
        pane, menu = self.window.network.pair, menus["analysis"]
        pane.chosen.connect(self.session.follow)
        self.menu = menu.add_list(Phrase("Side by side"), self._fill)
        switch = menu.add(Phrase("Follow the other run"), self.follow_other, "F")
        self.session.watch(
            lambda state: state.frame.pair is None, lambda: switch.setVisible(self.session.frame.pair is not None)
        )
        pane.end.setMenu(ending := QMenu(pane))
        ending.aboutToShow.connect(ending.clear)
        ending.aboutToShow.connect(partial(self._list_keeping, ending))

    def follow_other(self) -> None:
        if pair := self.session.frame.pair:
            self.session.follow(1 - pair.side)

    def _list_keeping(self, menu: QMenu) -> None:
        pair = self.session.frame.pair
        for side, title in enumerate(pair.titles if pair else ()):
            menu.addAction(menu_text(tr("Keep only {run}", run=title)), partial(self.session.keep, side))

    def _fill(self, menu: QMenu) -> None:
        for submenu in menu.findChildren(QMenu):
            submenu.deleteLater()
        setup = self.session.frame.setup
        if self.session.frame.pair:
            self._list_keeping(menu)
            return
        kind, data, values = setup.experiment.kind, setup.prepared.data, setup.settings
        settings = [
            each for each in kind.settings if each.key not in (*STOP_RULES, FROZEN.key) and each.applies(values, data)
        ]
        self._list_settings(menu, [*(each for each in settings if each.basic), SEED])
        if rest := [each for each in settings if not each.basic]:
            self._list_settings(menu.addMenu(tr("Another setting")), rest)
        menu.addSeparator()
        networks = {
            key: each.title
            for key, each in kinds().items()
            if each is not kind
            and setup.summary.task in each.needs.tasks
            and (each.needs.text, each.needs.ordered) == (kind.needs.text, kind.needs.ordered)
        }
        self._list_choices(menu, tr("Another network"), MODEL, networks)
        sets = {name: BUILTIN[name].title for name in kind.datasets if name != setup.experiment.data.get("name")}
        self._list_choices(menu, tr("Other data"), DATA, sets)

    def _list_settings(self, menu: QMenu, settings: list[Setting]) -> None:
        for setting in settings:
            menu.addAction(menu_text(f"{tr(setting.label)}…"), partial(self.ask_value, setting))

    def _list_choices(self, menu: QMenu, title: str, key: str, choices: Mapping[str, str]) -> None:
        if choices:
            submenu = menu.addMenu(title)
            for value, name in choices.items():
                submenu.addAction(menu_text(tr(name)), partial(self.start, key, value, self._report))

    def _report(self, error: UserError | None) -> None:
        if error:
            self.session.reporter.report(error)

    def ask_value(self, setting: Setting) -> None:
        from nnviz.ui.dialogs.versus import VersusDialog

        def start(value: Any, answered: Callable[[UserError | None], None]) -> None:
            self.start(setting.key, value, lambda error: answered(error) if isValid(dialog) else self._report(error))

        setup = self.session.frame.setup
        now = setup.experiment.seed if setting is SEED else setup.settings[setting.key]
        dialog = VersusDialog(self.window, setting, now, start)
        dialog.open()

    def start(self, key: str, value: Any, answered: Callable[[UserError | None], None]) -> None:
        """Start the pair. The state panel takes the stage from the wiring, since it shows how the runs differ."""

        def started(error: UserError | None) -> None:
            answered(error)
            if not error and self.session.frame.staged == NETWORK:
                self.window.toggle_stage(self.session.frame)

        self.session.compare({key: value}, started)
