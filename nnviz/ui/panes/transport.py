"""Play, step and speed, and the run's figures at a glance."""

from collections.abc import Callable
from time import perf_counter

from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QPen, QPolygonF, QResizeEvent
from PySide6.QtWidgets import QFrame, QSizePolicy, QSlider, QWidget

from nnviz.core.kind import Kind
from nnviz.core.text import Phrase, language, tr
from nnviz.session.frame import SIDES, Frame
from nnviz.session.pacing import Throttle
from nnviz.session.player import FLAT_OUT
from nnviz.ui.kit.theme import metrics, theme
from nnviz.ui.kit.widgets import LayoutItem, Segments, ToolButton, hbox, label, tooltip, translatable
from nnviz.ui.views.base import LEFT, write

_MOST_READOUTS = 5  # beyond this, the place within the epoch is left out
_COUNTING_PAUSE = 0.15  # seconds, at most, that the figures wait for the panels while a run races
_SHAPES: dict[str, list[list[tuple[float, float]]]] = {
    "play": [[(7, 4), (20, 12), (7, 20)]],
    "pause": [[(6, 5), (10, 5), (10, 19), (6, 19)], [(14, 5), (18, 5), (18, 19), (14, 19)]],
    "forward": [[(5, 6), (7.5, 6), (7.5, 18), (5, 18)], [(10, 6), (20, 12), (10, 18)]],
    "back": [[(19, 6), (16.5, 6), (16.5, 18), (19, 18)], [(14, 6), (4, 12), (14, 18)]],
    "reset": [[(12, 1.5), (12, 9.5), (7, 5.5)]],
}


class _Key(ToolButton):
    """A button whose sign is drawn, and so is sharp at any magnification."""

    def __init__(self, shape: str, act: Callable[[], object], tip: Phrase) -> None:
        super().__init__(None, "play" if shape == "play" else "plain", act, tip)
        self.shape, self._ink = shape, {"play": "card", "reset": "muted"}.get(shape, "text")
        self.setFixedSize(QSize(40, 40) if shape == "play" else QSize(32, 32))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.translate(self.width() / 2 - 11, self.height() / 2 - 11)
            painter.scale(22 / 24, 22 / 24)
            if self.shape == "reset":
                painter.setPen(QPen(theme().ink(self._ink), 2))
                painter.drawArc(QRectF(5, 5.5, 14, 14), 180 * 16, 270 * 16)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme().ink(self._ink))
            for corners in _SHAPES[self.shape]:
                painter.drawPolygon(QPolygonF([QPointF(*corner) for corner in corners]))


def readouts(frame: Frame, kind: Kind) -> list[tuple[str, str]]:
    """Return the run's figures by name, the most telling first, since those that do not fit are dropped."""
    shown = [(tr(kind.epoch_name), f"{frame.position.step // frame.position.per_epoch + 1:,}")]
    if frame.position.per_epoch > 1:
        shown.append(
            (
                step_name(frame, kind),
                f"{frame.position.step % frame.position.per_epoch + 1} / {frame.position.per_epoch}",
            )
        )
    if frame.pair:  # each run's scores are over its picture
        return [(tr("Following"), SIDES[frame.pair.side]), *shown]
    scores = scores_shown(frame)
    return shown[: max(_MOST_READOUTS - len(scores), 1)] + scores


def scores_shown(frame: Frame) -> list[tuple[str, str]]:
    """Return the run's scores by name."""
    shown = []
    for chart in frame.setup.experiment.kind.charts:
        for key in (
            [key for key in chart.series if key in frame.scores.metrics][: 1 + chart.share] if chart.readout else ()
        ):
            part, value = key.partition("_")[0], frame.scores.metrics[key]
            name = tr("Test accuracy") if part == "test" else tr(chart.readout or "")
            if chart.share and frame.setup.summary.by_characters and not frame.setup.prepared.data.separator:
                shown.append((name, f"{value:.1%}"))  # of the characters, where a row is a whole passage
            elif chart.share and part in frame.scores.rows:
                if part == "train" and frame.scores.rows[part] <= (frame.scores.curve_rows or 0):
                    name = tr("{score} (sampled)", score=name)
                shown.append((name, f"{round(value * frame.scores.rows[part])} / {frame.scores.rows[part]}"))
            else:
                shown.append((name, f"{value:.4g}".replace("e-0", "e-").replace("-", "−")))
            # Bundled and typed data keep their few figures, and have their baseline in the tooltip.
            if key == baseline_metric(frame) and not {"name", "inputs"} & frame.setup.experiment.data.keys():
                shown.append((tr("Baseline"), _baseline(frame, key)))
    return shown


def baseline_metric(frame: Frame) -> str:
    """Return the accuracy that the baseline stands beside, if there is one."""
    return next((key for key in ("test_accuracy", "train_accuracy") if key in frame.setup.summary.baseline), "")


def _baseline(frame: Frame, metric: str) -> str:
    """Return it as a count, like the accuracy, unless that was measured on other rows."""
    summary, part = frame.setup.summary, metric.partition("_")[0]
    rows, share = summary.test_rows if part == "test" else summary.train_rows, summary.baseline[metric]
    return f"{round(share * rows)} / {rows}" if frame.scores.rows[part] == rows else f"{share:.1%}"


def step_name(frame: Frame, kind: Kind) -> str:
    return tr("Batch") if frame.position.batch_size > 1 and kind.step_name == "Sample" else tr(kind.step_name)


class Readouts(QWidget):
    """The run's figures. They are painted and not laid out, so that they never move the buttons."""

    def __init__(self) -> None:
        super().__init__()
        self.pairs: list[tuple[str, str]] = []
        self._widths: dict[str, float] = {}
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.setMinimumWidth(120)

    def display(self, pairs: list[tuple[str, str]], steady: bool) -> None:
        if pairs != self.pairs:
            self.pairs, self._widths = pairs, self._widths if steady else {}
            self.update()
            if not steady:
                self.setAccessibleName(", ".join(" ".join(pair) for pair in pairs))

    def paintEvent(self, event: QPaintEvent) -> None:
        size, pairs = 16 if self.width() > 380 else 14, list(self.pairs)
        for name, value in pairs:
            width = max(metrics(11).horizontalAdvance(name), metrics(size, True).horizontalAdvance(value), 36)
            self._widths[name] = max(width, self._widths.get(name, 0))
        while len(pairs) > 1 and sum(self._widths[name] + 10 for name, _ in pairs) > self.width():
            pairs.pop(1 if len(pairs) > 3 and len(pairs) == len(self.pairs) else -1)
        gap = min((self.width() - sum(self._widths[name] for name, _ in pairs)) / max(len(pairs), 1), 30)
        x, middle = self.width() - sum(self._widths[name] + gap for name, _ in pairs) + gap / 2, self.height() / 2
        with QPainter(self) as painter:
            for name, value in pairs:
                write(painter, QRectF(x, middle - 18, self._widths[name], 15), name, align=LEFT)
                write(painter, QRectF(x, middle - 3, self._widths[name], 21), value, size, "text", LEFT, bold=True)
                x += self._widths[name] + gap


class Transport(QFrame):
    toggled = Signal()
    stepped = Signal(int)
    reset = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("transport")
        self.brand = label(variant="brand")
        self.brand.setText("nnviz")
        self.buttons = {
            "reset": _Key("reset", self.reset.emit, Phrase("Reset (R)")),
            "back": _Key("back", lambda: self.stepped.emit(-1), Phrase("Step back (←)")),
            "play": _Key("play", self.toggled.emit, Phrase("Play or pause (Space)")),
            "forward": _Key("forward", lambda: self.stepped.emit(1), Phrase("Step forward (→)")),
        }
        self.strides = Segments({"phase": Phrase("Phase"), "step": Phrase("Sample"), "epoch": Phrase("Epoch")})
        translatable(self.strides, toolTip=Phrase("How far the arrows step"))
        self.speed = translatable(
            QSlider(Qt.Orientation.Horizontal), accessibleName=Phrase("Speed"), toolTip=Phrase("Speed")
        )
        self.speed.setRange(0, FLAT_OUT)
        self.speed.setSingleStep(5)
        self.speed.setFixedWidth(110)
        self.readouts, self._counting = Readouts(), Throttle(0, _COUNTING_PAUSE)
        self.export = ToolButton(Phrase("Export"), "boxed")
        self.quiz = ToolButton(Phrase("Quiz"), "boxed", tip=Phrase("Work out each number before it is shown (Q)"))
        self.quiz.setCheckable(True)
        self.panels = ToolButton(Phrase("Panels ▾"), "boxed")
        self.leave = ToolButton(None, "plain", tip=Phrase("End the presentation (Esc)")).set_text("×")
        self.language = ToolButton(None, "boxed", tip=Phrase("Change the language"))
        speed = label(Phrase("Slow"), "muted"), self.speed, label(Phrase("Full speed"), "muted")
        parts: tuple[LayoutItem, ...] = (
            self.brand,
            *self.buttons.values(),
            6,
            self.strides,
            8,
            *speed,
            self.readouts,
            self.quiz,
            self.export,
            self.language,
            self.panels,
            self.leave,
        )
        layout = hbox(*parts, margin=(14, 5, 10, 5), gap=5)
        layout.setAlignment(self.strides, Qt.AlignmentFlag.AlignVCenter)
        self.setLayout(layout)
        self.setMinimumWidth(800)  # it sheds parts as it narrows, which its layout cannot know
        self.set_presenting(False)

    def set_presenting(self, presenting: bool) -> None:
        self._presenting = presenting
        self.language.setVisible(not presenting)
        self.panels.setVisible(presenting)
        self.leave.setVisible(presenting)
        self._shed()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._shed()

    def _shed(self) -> None:
        self.brand.setVisible(self.width() >= 1200)
        self.export.setVisible(self.width() >= 1100 and not self._presenting)
        self.quiz.setVisible(self.width() >= 1000)
        self.brand.setFixedWidth(min(max(self.width() - 1240, 70), 220))
        self.speed.setFixedWidth(110 if self.width() >= 1150 else 80)

    def display(self, frame: Frame, kind: Kind) -> None:
        if self._counting.due(now := perf_counter()) or not frame.stage_only:
            self._counting.spent(now, 0)
            self.readouts.display(readouts(frame, kind), frame.playing)
        if (play := self.buttons["play"]).shape != (shape := "pause" if frame.playing else "play"):
            play.shape = shape
            play.update()
        if not frame.hurried:
            self.language.set_text("English" if language() == "zh" else "中文")
            baseline = frame.setup.summary.baseline_text(baseline_metric(frame))
            about = [*frame.setup.summary.lines(), *([tr("Baseline: {score}.", score=baseline)] if baseline else [])]
            self.readouts.setToolTip(tooltip("\n".join(about)))
            self.strides.buttons["step"].set_text(step_name(frame, kind))
            self.strides.buttons["epoch"].set_text(tr(kind.epoch_name))
