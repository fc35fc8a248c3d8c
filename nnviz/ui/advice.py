"""Announces a run's diagnosis, shows where the fault is, and makes the fix."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from nnviz.core.diagnosis import FAULTS, Diagnosis
from nnviz.core.figures import Network
from nnviz.core.text import tr
from nnviz.session.desk import Showing
from nnviz.session.frame import Frame

if TYPE_CHECKING:
    from nnviz.ui.controller import Controller


class Advice(QObject):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.controller, self.window = controller, controller.window
        self.told: Diagnosis | None = None
        self._dismissed: object = None
        self._offered: list[str] = []
        self.window.advice.dismissed.connect(self._dismiss)
        self.window.sidebar.lesson.revealed.connect(controller.redisplay)

    def toggle(self) -> None:
        self.controller.preferences.setValue("diagnoses", not self.controller.preferences.diagnoses)
        self.controller.redisplay()

    def _occasion(self, showing: Showing) -> object:
        return showing.revision, showing.diagnosis and showing.diagnosis.fault

    def _dismiss(self) -> None:
        self._dismissed = self._occasion(self.controller.showing)
        self.controller.redisplay()

    def _held_back(self, showing: Showing, fault: str) -> bool:
        unwanted = (showing.frame.view.quiz or not self.controller.preferences.diagnoses) and fault != "divergence"
        return unwanted or self._dismissed == self._occasion(showing) or self.window.sidebar.lesson.keeps_secret(fault)

    def tell(self, showing: Showing, frame: Frame) -> Frame:
        """Returns the frame with the units at fault ringed."""
        found, banner = showing.diagnosis, self.window.advice
        found = None if found is None or self._held_back(showing, found.fault) else found
        former, self.told = self.told, found
        if found is None:
            banner.hide()
            return frame
        offers: dict[str, Callable[[], object]] = {tr("Show me"): self._show} if found.panel or found.metric else {}
        offers |= {found.fix.label: self._fix} if found.fix else {tr("Reset"): self.controller.reset}
        if former is None or list(offers) != self._offered:  # new buttons would drop a click that is under way
            self._offered = list(offers)
            banner.show_message(found.line, found.fault, offers, lasting=True)
        banner.heading.setText(tr(FAULTS[found.fault]))
        banner.message.setText(found.line)
        if not (found.units and isinstance(frame.network, Network)):
            return frame
        at_fault = partial(self._at_fault, found)
        groups = tuple(replace(group, faulty=at_fault(group.part, group.size)) for group in frame.network.groups)
        return replace(frame, network=replace(frame.network, groups=groups))

    def _at_fault(self, found: Diagnosis, part: str, size: int) -> tuple[int, ...]:
        layer = part.partition("@")[0]  # a layer that is drawn several times is "part@which"
        return tuple(pick.at[0] for pick in found.units if pick.part == layer and pick.at[0] < size)

    def _show(self) -> None:
        if self.told and self.told.panel:
            self.window.docks["state 1"].show()
            self.window.states[0].choose(self.told.panel)
        if self.told and self.told.metric:
            self.window.docks["curves"].show()
            self.window.curves.show_metric(self.told.metric)
        if self.told and self.told.units:
            self.controller.pick(self.told.units[0])

    def _fix(self) -> None:
        if self.told and (fix := self.told.fix):
            self.controller.send(self.controller.on_this_run(lambda desk: desk.fix(fix)))
