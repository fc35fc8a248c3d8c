"""Announces a run's diagnosis, shows where the fault is, and makes the fix."""

from collections.abc import Callable
from dataclasses import replace

from nnviz.core.diagnosis import FAULTS, Diagnosis
from nnviz.core.figures import Group, Network
from nnviz.core.scene import Scene
from nnviz.core.text import Phrase, tr
from nnviz.session.frame import Frame
from nnviz.ui.features import WindowFeature
from nnviz.ui.kit.menus import Menus


def _ringed(group: Group, diagnosis: Diagnosis) -> Group:
    part = group.stands_for or group.part
    units = tuple(pick.at[0] for pick in diagnosis.units if pick.part == part and pick.at[0] < group.size)
    return replace(group, faulty=units)


class Advice(WindowFeature):
    def set_up(self, menus: Menus) -> None:
        self.diagnosis: Diagnosis | None = None  # the one on the screen
        self._dismissed: object = None
        self._buttons: list[str] = []
        self.window.advice.dismissed.connect(self._dismiss)
        self.window.sidebar.lesson.revealed.connect(self.session.refresh)
        menus["analysis"].add_toggle(Phrase("Diagnose runs"), self._toggle, lambda: self.session.preferences.diagnoses)

    def filter_frame(self, frame: Frame) -> Frame:
        """Announce the diagnosis, and return the frame with the units at fault ringed."""
        diagnosis = self.session.state.snapshot.diagnosis
        if diagnosis is None or self._is_hidden(diagnosis.fault):
            self.diagnosis = None
            self.window.advice.hide()
            return frame
        self._announce(diagnosis)
        if isinstance(scene := frame.panels.get(frame.staged), Scene):
            frame = replace(frame, panels={**frame.panels, frame.staged: replace(scene, faulty=diagnosis.units)})
        if not (diagnosis.units and isinstance(frame.network, Network)):
            return frame
        groups = tuple(_ringed(group, diagnosis) for group in frame.network.groups)
        return replace(frame, network=replace(frame.network, groups=groups))

    def _announce(self, diagnosis: Diagnosis) -> None:
        banner = self.window.advice
        offers: dict[str, Callable[[], object]] = {}
        if diagnosis.panel or diagnosis.metric:
            offers[tr("Show me")] = self._show
        if diagnosis.fix:
            offers[diagnosis.fix.label] = self._fix
        else:
            offers[tr("Reset")] = self.session.reset
        if self.diagnosis is None or list(offers) != self._buttons:  # new buttons would drop a click that is under way
            banner.show_message(diagnosis.line, diagnosis.fault, offers, lasting=True)
        self.diagnosis, self._buttons = diagnosis, list(offers)
        banner.heading.setText(self.session.frame.of_followed(tr(FAULTS[diagnosis.fault])))
        banner.message.setText(diagnosis.line)

    def _is_hidden(self, fault: str) -> bool:
        unwanted = (self.session.frame.view.quiz or not self.session.preferences.diagnoses) and fault != "divergence"
        return unwanted or self._dismissed == self._occasion() or self.window.sidebar.lesson.keeps_secret(fault)

    def _occasion(self) -> object:
        """Return what has to change before a dismissed diagnosis is announced again."""
        snapshot = self.session.state.snapshot
        return snapshot.revision, snapshot.diagnosis and snapshot.diagnosis.fault

    def _toggle(self) -> None:
        self.session.preferences.setValue("diagnoses", not self.session.preferences.diagnoses)
        self.session.refresh()

    def _dismiss(self) -> None:
        self._dismissed = self._occasion()
        self.session.refresh()

    def _show(self) -> None:
        diagnosis = self.diagnosis
        if diagnosis and diagnosis.panel:
            self.window.docks["state 1"].show()
            self.window.states[0].choose(diagnosis.panel)
        if diagnosis and diagnosis.metric:
            self.window.docks["curves"].show()
            self.window.curves.show_metric(diagnosis.metric)
        if diagnosis and diagnosis.units:
            self.session.pick(diagnosis.units[0])

    def _fix(self) -> None:
        if self.diagnosis and self.diagnosis.fix:
            self.session.fix(self.diagnosis.fix)
