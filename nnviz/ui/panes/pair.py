"""The stage while two runs are side by side."""

from functools import partial

from PySide6.QtCore import QEvent, QObject, QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QSizePolicy, QWidget

from nnviz.core.figures import Figure, Stack
from nnviz.core.text import Phrase, tr
from nnviz.session.curves import SIDE_INKS
from nnviz.session.frame import Frame
from nnviz.ui.kit.theme import theme
from nnviz.ui.kit.widgets import Hint, ToolButton, hbox, label, set_or_hide, tooltip, vbox
from nnviz.ui.panes.cards import FigureCard
from nnviz.ui.panes.transport import scores_shown

_ROOMY = 280  # pixels of height, below which a run's picture takes the room of its status line


def stopped_at(frame: Frame) -> str:
    """Return the shortest words for a run that has stopped."""
    return tr("Stopped at epoch {epochs}.", epochs=-(-frame.position.done // frame.position.per_epoch))


def _status(frame: Frame, waiting: bool) -> str:
    """Return where a run stands, or why it has stopped."""
    position = frame.position
    if frame.ending and frame.ending.reason == "diverged":
        where = tr("Diverged at step {step}.", step=position.done)
    elif frame.ending:
        where = frame.ending.sentence
    else:
        where = f"{tr(frame.setup.experiment.kind.epoch_name)} {position.step // position.per_epoch + 1:,}"
        if not frame.racing:
            where = " · ".join(filter(None, [where, position.titles[position.phase], position.stage]))
    return tr("{stop} It waits.", stop=where) if waiting else where


def _clock(a: Frame, b: Frame) -> str:
    """Return what one clock means for these runs, where their steps differ."""
    if a.position.per_epoch == b.position.per_epoch:
        return ""
    message = Phrase("They go epoch by epoch. Steps in an epoch: {a} for A, {b} for B.")
    return tr(message, a=a.position.per_epoch, b=b.position.per_epoch)


class SideCard(FigureCard):
    """One run's picture, with its title and scores. That of the followed run has a frame in its colour."""

    clicked = Signal()

    def __init__(self, side: int) -> None:
        super().__init__()
        self.setObjectName("side")
        self._ink, self.followed, self._stopped = SIDE_INKS[side], False, False
        self.title = label(variant="title", wrap=True)
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.status, self.scores = Hint(Qt.AlignmentFlag.AlignLeft), Hint(Qt.AlignmentFlag.AlignLeft)
        self.view.magnification = None
        parts = hbox(14, self.title), self.status, self.scores, self.view
        self.setLayout(layout := vbox(*parts, margin=(7, 4, 7, 4), gap=0))
        layout.setStretch(len(parts) - 1, 1)
        self.installEventFilter(self)

    def draw(self, figure: Figure, decimals: int) -> None:
        self.view.display(figure, decimals)  # the stage has the followed figure's controls and note

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_status()

    def _fit_status(self) -> None:
        self.status.setVisible(self._stopped or self.height() > _ROOMY)

    def display(self, frame: Frame, title: str, followed: bool, waiting: bool) -> None:
        self._stopped = frame.ending is not None
        self._fit_status()
        self.follow(frame, frame.staged)
        set_or_hide(self.title, title)
        status = _status(frame, waiting)
        if frame.ending and not self.status.fits(status):
            status = stopped_at(frame)
        elif not self.status.fits(status):
            status = status.rpartition(" · ")[0] or status
        self.status.set_text(status, "accent" if frame.ending else "text")
        scores = [" ".join(each) for each in scores_shown(frame)]
        while len(scores) > 1 and not self.scores.fits(" · ".join(scores)):
            scores.pop()
        self.scores.set_text(" · ".join(scores), "text")
        if not frame.racing:
            self.status.setToolTip(tooltip(frame.ending.sentence if frame.ending else ""))
            for child in self.view.findChildren(QWidget):
                child.installEventFilter(self)
        if followed != self.followed:
            self.followed = followed
            self.update()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.MouseButtonPress and not self.followed:
            self.clicked.emit()
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(theme().ink(self._ink), 2) if self.followed else QPen(theme().ink("border"), 1))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(1, 1, -1, -1), 7, 7)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme().ink(self._ink))
            painter.drawEllipse(QRectF(8, self.title.geometry().center().y() - 4, 9, 9))


class PairPane(QWidget):
    """Both runs' pictures, under a sentence that names their difference."""

    chosen = Signal(int)  # the side to follow

    def __init__(self) -> None:
        super().__init__()
        self.cards = SideCard(0), SideCard(1)
        for side, card in enumerate(self.cards):
            card.clicked.connect(partial(self.chosen.emit, side))
        self.difference = label(wrap=True)
        self.difference.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.end = ToolButton(Phrase("Keep one ▾"), "link", tip=Phrase("End side by side, and go on with one run"))
        self._row = hbox(*self.cards, gap=6)
        head = hbox(self.difference, self.end)
        head.setStretch(0, 1)
        self.setLayout(layout := vbox(head, self._row, gap=3))
        layout.setStretch(1, 1)
        for place in range(2):
            self._row.setStretch(place, 1)

    def resizeEvent(self, event: QResizeEvent) -> None:
        tall = self.height() > 1.3 * self.width()
        self._row.setDirection(QBoxLayout.Direction.TopToBottom if tall else QBoxLayout.Direction.LeftToRight)

    def clear(self) -> None:
        """Let go of both pictures, which would otherwise stay until the next pair."""
        for card in self.cards:
            card.draw(Stack(()), 0)

    def display(self, frame: Frame) -> None:
        assert frame.pair
        set_or_hide(self.difference, f"{frame.pair.difference} {_clock(*frame.sides)}".strip())
        going = not all(own.ending for own in frame.sides)
        for side, (card, own) in enumerate(zip(self.cards, frame.sides, strict=True)):
            card.display(own, frame.pair.titles[side], side == frame.pair.side, going and frame.pair.waiting[side])
