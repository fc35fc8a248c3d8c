"""Playing, stepping and rewinding."""

import sys
from functools import partial

from nnviz.core.text import Phrase
from nnviz.ui.features import WindowFeature
from nnviz.ui.kit.menus import Menus

_SPEED_STEP = 12


class Playback(WindowFeature):
    def set_up(self, menus: Menus) -> None:
        session, window, transport = self.session, self.window, self.window.transport
        transport.toggled.connect(session.toggle_playing)
        transport.stepped.connect(self._step)
        transport.reset.connect(session.reset)
        session.watch(lambda state: state.speed, lambda: transport.speed.setValue(session.state.speed))
        transport.speed.valueChanged.connect(session.set_speed)
        window.formula.phases.chosen.connect(session.go_to_phase)
        window.network.algorithm.phase_chosen.connect(session.go_to_phase)
        window.curves.sought.connect(session.seek)
        menu = menus["run"]
        menu.add(Phrase("Play or pause"), session.toggle_playing, "Space").setAutoRepeat(False)
        menu.add(Phrase("Reset"), session.reset, "R")
        menu.add(Phrase("Faster"), partial(self._change_speed, _SPEED_STEP), "]")
        menu.add(Phrase("Slower"), partial(self._change_speed, -_SPEED_STEP), "[")
        menu.add_separator()
        menu.add(Phrase("Step forward"), partial(self._step, 1), "Right")
        menu.add(Phrase("Step back"), partial(self._step, -1), "Left")
        jumps = menu.add_menu(Phrase("Jump"))
        jumps.add(Phrase("Forward a sample"), partial(session.step, 1, "step"), "Shift+Right")
        jumps.add(Phrase("Back a sample"), partial(session.step, -1, "step"), "Shift+Left")
        jumps.add(Phrase("Forward an epoch"), partial(session.step, 1, "epoch"), "Ctrl+Right")
        jumps.add(Phrase("Back an epoch"), partial(session.step, -1, "epoch"), "Ctrl+Left")
        jumps.add(Phrase("Go to the start"), partial(session.seek, 0), "Home")
        jumps.add(Phrase("Go to the furthest step"), partial(session.seek, sys.maxsize), "End")

    def _step(self, direction: int) -> None:
        stride = self.window.transport.strides.current
        if stride == "phase":
            self.window.formula.fold(False)
        self.session.step(direction, stride)

    def _change_speed(self, by: int) -> None:
        slider = self.window.transport.speed
        slider.setValue(slider.value() + by)
