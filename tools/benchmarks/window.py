"""The real window's speed. It needs a display: run it under Xvfb at 1366×768 or more."""

import compileall
import os
import subprocess
import sys
from contextlib import contextmanager
from time import perf_counter

import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer
from PySide6.QtTest import QTest

import nnviz
from nnviz.course.lessons import course
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run, lasting
from nnviz.session.player import FLAT_OUT
from nnviz.ui.app.launch import sharing_the_interpreter
from nnviz.ui.app.main import App
from nnviz.ui.kit.application import application
from tools.benchmarks.workload import heading, line

BARE = """
import os, pyqtgraph
app = pyqtgraph.mkQApp()
class Plot(pyqtgraph.PlotWidget):
    def paintEvent(self, event):
        super().paintEvent(event)
        os._exit(0)
plot = Plot(); plot.plot([1, 2]); plot.resize(1366, 768); plot.show(); app.exec()
"""
OURS = """
import os, nnviz.cli
from nnviz.ui.app.main import App
refresh_tip = App._refresh_tip
def painted(self):
    refresh_tip(self)
    if self.window.windowHandle().isExposed():
        os._exit(0)
App._refresh_tip = painted
nnviz.cli.main([])
"""
RACES = {
    "watermelon 2-4-1": Experiment("mlp", settings={"hidden": [4]}),
    "spiral 2-8-8-8-1": Experiment("mlp", {"name": "spiral"}),
    "MNIST 784-128-10": Experiment("mlp", {"name": "mnist"}),
    "SOM 50×50": Experiment("som", {"name": "colours"}, {"rows": 50, "columns": 50}),
}
RACES |= {name: Experiment(name) for name in ("cnn", "word2vec")}  # the costliest to draw


def compiled():
    """As installing does, so that no start-up is timed with the compiler in it."""
    compileall.compile_dir(nnviz.__path__[0], quiet=1)


def start_up(script):
    def once():
        began = perf_counter()
        subprocess.run([sys.executable, "-c", script], check=True, timeout=60, env=os.environ)
        return perf_counter() - began

    return min(once() for _ in range(4))


def idle(seconds):
    loop = QEventLoop()
    timer = QTimer(timerType=Qt.TimerType.PreciseTimer, timeout=loop.quit)
    timer.start(int(seconds * 1000))
    loop.exec()


class Paints(QObject):
    count = 0

    def eventFilter(self, watched, event):
        self.count += event.type() == QEvent.Type.Paint
        return False


class Bench:
    def __init__(self):
        self.app = App()
        self.session, self.window = self.app.session, self.app.window
        self.window.resize(1366, 768)
        self.window.show()
        self.window.activateWindow()
        self.painted = []
        self.session.trainer.painted.connect(lambda: self.painted.append(perf_counter()))
        idle(0.5)

    def until(self, act, holds, began=None):
        """Milliseconds from `act` until a frame of which `holds` is true has been painted."""
        loop, began = QEventLoop(), began or perf_counter()

        def check():
            if holds(self.session.frame):
                loop.quit()

        self.session.trainer.painted.connect(check)
        patience = QTimer(timeout=lambda: loop.exit(1))
        patience.start(60_000)
        act()
        if loop.exec():
            raise TimeoutError("the window did not answer")
        self.session.trainer.painted.disconnect(check)
        return 1000 * (perf_counter() - began)

    def changed(self, act):
        def place(frame):
            return frame.position.step, frame.position.phase, id(frame.setup.prepared)

        before = self.session.frame
        return self.until(act, lambda frame: place(frame) != place(before))

    def open(self, experiment):
        return self.changed(lambda: self.session.open_run(experiment))

    def key(self, key):
        QTest.keyClick(self.window, key)

    def stepping(self):
        keys = [Qt.Key.Key_Right] * 14 + [Qt.Key.Key_Left] * 14
        return np.percentile([self.changed(lambda key=key: self.key(key)) for key in keys], 95)

    def animation(self):
        paints = Paints()
        self.changed(lambda: self.session.step(1))
        self.window.network.canvas.installEventFilter(paints)
        self.window.network.canvas.animate()
        idle(0.8)
        return paints.count / 0.8

    def race(self, experiment):
        experiment = experiment.with_settings({"epochs": 10**8})
        alone = Run(experiment)
        alone.advance(time_left=lasting(1))
        self.open(experiment)
        stepping = self.stepping()
        self.window.transport.speed.setValue(FLAT_OUT)
        self.until(self.session.toggle_playing, lambda frame: frame.hurried)
        start, count, began = self.session.frame.position.done, len(self.painted), perf_counter()
        idle(2)
        seconds, frame = perf_counter() - began, self.session.frame
        rate, frames = (frame.position.done - start) / seconds, (len(self.painted) - count) / seconds
        delays = []
        for wait in np.random.default_rng(0).uniform(0.05, 0.1, 20):
            due = perf_counter() + wait  # the key is pressed then, whether or not the window is free to hear it
            idle(wait)
            delays.append(self.until(lambda: self.key(Qt.Key.Key_Space), lambda frame: not frame.playing, due))
            self.until(self.session.toggle_playing, lambda frame: frame.hurried and frame.playing)
        self.until(self.session.toggle_playing, lambda frame: not frame.racing)
        return (
            frames,
            np.percentile(delays, 95),
            rate / (alone.step / alone.seconds),
            rate / frame.position.per_epoch,
            stepping,
        )

    def finish(self, experiment):
        """The seconds from Play to the frame that shows the end, and the frames a second before that one."""
        self.open(experiment)
        self.window.transport.speed.setValue(FLAT_OUT)
        idle(0.1)
        count, began = len(self.painted), perf_counter()
        seconds = self.until(self.session.toggle_playing, lambda frame: frame.ending) / 1000
        racing = self.painted[count:-1]
        return seconds, len(racing) / (racing[-1] - began) if racing else 0

    def rewind(self):
        run = Run(course()["backprop"].pages[0].experiment)
        self.open(run.experiment)
        trainer = self.session.trainer
        trainer.ask(lambda: trainer.workspace.player.cursor.play(10**6, rules=False))
        return max(self.changed(lambda s=step: self.session.seek(s)) for step in range(999_983, 0, -31_013))


@contextmanager
def opened():
    application()
    with sharing_the_interpreter():
        bench = Bench()
        try:
            yield bench
        finally:
            bench.window.close()


def report():
    compiled()
    bare, ours = start_up(BARE), start_up(OURS)
    heading("What", "Measured", "Target")
    line("start to first painted frame", f"{ours:.2f} s, {ours / bare:.1f}× a bare window", "2.5×")
    with opened() as bench:
        line("step animation", f"{bench.animation():.0f} frames a second", "60")
        others = [lesson for lesson in course().values() if lesson.name != "backprop"]
        times = {each.name: bench.changed(lambda each=each: bench.session.open_lesson(each)) for each in others}
        median, slowest = np.median([*times.values()]), max(times, key=times.get)
        line("change of lesson", f"median {median:.0f} ms; `{slowest}` {times[slowest]:.0f} ms", "300 ms")
        line("any moment of a million steps of the first lesson", f"at most {bench.rewind():.0f} ms", "100 ms")
        heading(
            "Full speed",
            "Frames a second (30)",
            "Key answered, ms (50)",
            "Share of full speed (0.5)",
            "Epochs a second",
            "One phase, ms (50)",
        )
        for name, experiment in RACES.items():
            line(name, *map(format, bench.race(experiment), (".1f", ".0f", ".2f", ".0f", ".0f")))
