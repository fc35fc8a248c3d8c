"""The real window's speed. It needs a display: run it under Xvfb at 1366×768 or more.

"window:start,lessons" is those of its SECTIONS alone.
"""

import compileall
import os
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from time import perf_counter

import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer
from PySide6.QtTest import QTest

import nnviz
from nnviz.core.matrices import MATRICES
from nnviz.core.why import WHY
from nnviz.course.lessons import course
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run, lasting
from nnviz.models.catalogue import CATALOGUE
from nnviz.session.player import FLAT_OUT
from nnviz.ui.app.launch import sharing_the_interpreter
from nnviz.ui.app.main import App
from nnviz.ui.features.evaluating import Evaluating
from nnviz.ui.features.hand_problems import HandProblems
from nnviz.ui.features.help import Help
from nnviz.ui.features.practice import Practising
from nnviz.ui.kit.application import application
from nnviz.ui.kit.jobs import Job
from nnviz.ui.session.trainer import Command
from nnviz.ui.views.base import FigureView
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
from nnviz.ui.app import launch
assemble = launch.assemble
def watched(*arguments):
    app = assemble(*arguments)
    app.session.trainer.painted.connect(lambda: app.window.windowHandle().isExposed() and os._exit(0))
    return app
launch.assemble = watched
nnviz.cli.main([])
"""
ENDLESS = {"epochs": 10**8}
LARGE = Experiment("mlp", {"name": "mnist"}, {"hidden": [512, 256]})
RACES = {name: Experiment(name) for name in CATALOGUE} | {
    "spiral 2-8-8-8-1": Experiment("mlp", {"name": "spiral"}),
    "MNIST 784-128-10": Experiment("mlp", {"name": "mnist"}),
    "MNIST 784-512-256-10": LARGE,
    "SOM 50×50": Experiment("som", {"name": "colours"}, {"rows": 50, "columns": 50}),
}
EVALUATED = "mlp", "MNIST 784-128-10", "cnn", "som"
RACE_TITLES = (
    "One phase, ms",
    "Its animation, frames a second",
    "Full speed, frames a second",
    "Share of full speed",
    "Key answered, ms",
)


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
    """Notes when a widget is painted."""

    def __init__(self, widget):
        super().__init__()
        self.times = []
        widget.installEventFilter(self)

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint:
            self.times.append(perf_counter())
        return False


class Bench:
    def __init__(self):
        self.app = App()
        self.session, self.window = self.app.session, self.app.window
        self.session.saver.may_discard = lambda *_: True  # nobody is there to be asked
        self.window.resize(1366, 768)
        self.window.show()
        self.window.activateWindow()
        self.painted = []  # the times of the frames that had a new picture for the stage
        self._picture = None
        self.session.trainer.painted.connect(self._note_frame)
        idle(0.5)

    def _note_frame(self):
        picture = self.session.frame.figure(self.session.frame.staged)
        if picture is not None and picture is not self._picture:
            self._picture = picture
            self.painted.append(perf_counter())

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
        keys = [Qt.Key.Key_Right] * 14 + [Qt.Key.Key_Left] * 7
        times = []
        for key in keys:
            if key == Qt.Key.Key_Right or self.session.frame.position.step or self.session.frame.position.phase:
                times.append(self.changed(partial(self.key, key)))
        return np.percentile(times, 95)

    def animation(self):
        """The frames a second of the first phase in which something on the stage moves, or None if none does."""
        for _ in range(8):
            self.changed(lambda: self.session.step(1))
            views = self.window.network.findChildren(FigureView)
            if moving := [view for view in views if view.progress < 1 and view.isVisible()]:
                paints = Paints(getattr(moving[0], "graph", moving[0]))
                idle(0.5)
                return 1 / np.diff(paints.times).mean()
        return None

    def full_speed(self, speed):
        """Frames a second, the share of `speed` that is kept, and the answer to a key. None if the run ends."""
        self.window.transport.speed.setValue(FLAT_OUT)
        self.until(self.session.toggle_playing, lambda frame: frame.hurried or frame.ending)
        start, count, began = self.session.frame.position.done, len(self.painted), perf_counter()
        if not self.session.frame.ending:
            self.until(bool, lambda frame: frame.ending or perf_counter() > began + 1)
        seconds, frame = perf_counter() - began, self.session.frame
        if frame.ending:
            return None
        steps = (frame.position.done - start) * len(frame.sides)
        frames, share = (len(self.painted) - count) / seconds, steps / seconds / speed
        delays = []
        for wait in np.random.default_rng(0).uniform(0.03, 0.07, 5):
            due = perf_counter() + wait  # the key is pressed then, whether or not the window is free to hear it
            idle(wait)
            if self.session.frame.ending:
                break
            delays.append(self.until(lambda: self.key(Qt.Key.Key_Space), lambda frame: not frame.playing, due))
            self.until(self.session.toggle_playing, lambda frame: frame.ending or (frame.hurried and frame.playing))
        self.until(self.session.pause, lambda frame: not frame.racing)
        return frames, share, max(delays, default=None)

    def race(self, experiment, prepare=bool):
        """The cells under RACE_TITLES. `prepare` is called once the experiment is open."""
        experiment = experiment.with_settings(ENDLESS)
        alone = Run(experiment)
        alone.advance(time_left=lasting(0.5))  # about what the window trains for in the second that is timed
        self.open(experiment)
        prepare()
        figures = self.stepping(), self.animation(), *(self.full_speed(alone.step / alone.seconds) or [None] * 3)
        forms = ".0f", ".0f", ".0f", ".2f", ".0f"
        return ["–" if figure is None else format(figure, form) for figure, form in zip(figures, forms, strict=True)]

    def finish(self, experiment):
        """The seconds from Play to the frame that shows the end, and the frames a second before that one."""
        self.open(experiment)
        self.window.transport.speed.setValue(FLAT_OUT)
        idle(0.1)
        count, began = len(self.painted), perf_counter()
        seconds = self.until(self.session.toggle_playing, lambda frame: frame.ending) / 1000
        racing = self.painted[count:-1]
        return seconds, len(racing) / (racing[-1] - began) if racing else 0

    def rewind(self, experiment, train):
        """For twelve earlier moments, the milliseconds to a first picture and to the moment itself."""
        self.open(experiment.with_settings(ENDLESS))
        trainer = self.session.trainer
        self.changed(lambda: trainer.send(Command(lambda: train(trainer.workspace.player.cursor))))
        times = []
        for step in np.random.default_rng(0).integers(self.session.frame.position.reached, size=12).tolist():
            began = perf_counter()
            first = whole = self.changed(partial(self.session.seek, step))
            if self.session.frame.position.done != step:
                whole = self.until(bool, lambda frame, step=step: frame.position.done == step, began)
            times.append((first, whole))
        return np.array(times).T

    def open_page(self, lesson):
        """The milliseconds until the first page is shown, and until the training that it starts with has ended."""
        began = perf_counter()
        shown = whole = self.until(
            lambda: self.session.open_lesson(lesson),
            lambda _: (page := self.session.state.page) and page.lesson is lesson,
        )
        if self.session.frame.playing:
            whole = self.until(bool, lambda frame: not frame.playing, began)
        idle(0.05)
        return shown, whole


@contextmanager
def opened():
    application()
    with sharing_the_interpreter():
        bench = Bench()
        try:
            yield bench
        finally:
            bench.window.close()


def start():
    bare, ours = start_up(BARE), start_up(OURS)
    heading("What", "Measured")
    line("start to first painted frame", f"{ours:.2f} s, {ours / bare:.2f}× a bare window")


def lessons(bench):
    times = {name: bench.open_page(lesson) for name, lesson in reversed([*course().items()])}
    heading("Change of lesson", "Page shown, ms", "Its opening training done, ms")
    line("median", *(f"{each:.0f}" for each in np.median([*times.values()], axis=0)))
    for name in sorted(times, key=times.get, reverse=True)[:5]:
        line(f"`{name}`", *(f"{each:.0f}" for each in times[name]))


def rewinding(bench):
    heading("Any earlier moment", "First picture, ms: slowest", "The moment, ms: median", "Slowest")
    for name, experiment, train in (
        (
            "a million steps of the first lesson",
            course()["backprop"].pages[0].experiment,
            lambda cursor: cursor.play(10**6, rules=False),
        ),
        ("half a minute of 784-512-256-10", LARGE, lambda cursor: cursor.play(time_left=lasting(30))),
    ):
        first, whole = bench.rewind(experiment, train)
        line(name, f"{first.max():.0f}", f"{np.median(whole):.0f}", f"{whole.max():.0f}")


def races(bench):
    """A dash is for a stage on which nothing moves, or a run that ends within a second."""
    heading("Network", *RACE_TITLES)
    for name, experiment in RACES.items():
        line(name, *bench.race(experiment))


def features(bench):
    session, window = bench.session, bench.window

    def stage(key):
        bench.until(partial(window.put_on_stage, key), lambda frame: frame.staged == key)

    def pair():
        bench.until(lambda: session.compare({"learning_rate": 0.03}, bool), lambda frame: frame.pair)

    heading("With", *RACE_TITLES)
    for name in ("mlp", "MNIST 784-128-10"):
        for title, prepare in (
            ("side by side", pair),
            ("Why", partial(stage, WHY)),
            ("matrices", partial(stage, MATRICES)),
        ):
            line(f"{name}, {title}", *bench.race(RACES[name], prepare))
            window.put_on_stage("")


def dialogs(bench):
    def shown(kind, show):
        """The milliseconds until a feature's dialog is painted with the results of its jobs."""
        feature, began = bench.app.feature(kind), perf_counter()
        show(feature)
        idle(0.01)
        while any(job.running for job in feature.dialog.findChildren(Job)):
            idle(0.005)
        feature.dialog.repaint()
        milliseconds = 1000 * (perf_counter() - began)
        feature.dialog.close()
        idle(0.05)
        return f"{milliseconds:.0f}"

    heading("Dialog", "Shown, ms", "Shown again, ms")
    for title, name, kind, show in (
        ("Work a problem", "mlp", HandProblems, HandProblems.open),
        ("Practice", "mlp", Practising, Practising.open),
        ("Manual", "mlp", Help, Help.open_manual),
        *((f"Evaluate, {name}", name, Evaluating, Evaluating.show) for name in EVALUATED),
    ):
        bench.open(RACES[name])
        line(title, shown(kind, show), shown(kind, show))


SECTIONS = {section.__name__: section for section in (start, lessons, rewinding, races, features, dialogs)}


def report(*names):
    compiled()
    sections = [SECTIONS[name] for name in names or SECTIONS]
    if start in sections:
        sections.remove(start)
        start()
    with opened() as bench:
        for section in sections:
            section(bench)
