"""The centre of the window: the wiring diagram or a panel, or in their place the algorithm."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QStackedLayout, QStackedWidget

from nnviz.core.figures import Figure, Network, Plot, Prose, Stack
from nnviz.core.presenter import NETWORK
from nnviz.core.scene import Inset, Scene
from nnviz.core.text import Phrase, tr
from nnviz.session.frame import CURVES, Frame
from nnviz.ui.kit.banner import Banner
from nnviz.ui.kit.widgets import Hint, ToolButton, container, hbox, set_or_hide, vbox
from nnviz.ui.panes.algorithm import AlgorithmPane
from nnviz.ui.panes.cards import FigureCard, title_of
from nnviz.ui.panes.pair import PairPane, stopped_at
from nnviz.ui.views.canvas.view import NetworkView


def _footnote(figure: Figure) -> str:
    """Return the footnote of a plot, or the first of those that the figure holds."""
    parts = [part for _, part in figure.figures] if isinstance(figure, Stack) else []
    if isinstance(figure, Scene):
        parts = [item.figure for item in figure.items if isinstance(item, Inset)]
    return figure.footnote if isinstance(figure, Plot) else next(filter(None, map(_footnote, parts)), "")


class NetworkCard(FigureCard):
    turned = Signal(bool)  # whether to the algorithm
    chosen = Signal(str)  # another figure is wanted here

    def __init__(self) -> None:
        super().__init__()
        self.hint, self.algorithm = Hint(), AlgorithmPane()
        self.advice = Banner()  # here, so that no control moves from under the pointer when it appears
        self.advice.setObjectName("advice")
        self.advice.heading.show()
        self.verdict = Banner()  # on the student's own program
        self.verdict.setObjectName("advice")
        self.verdict.heading.show()
        self.tabs = [
            ToolButton(None, "page", partial(self.turn, False)),
            ToolButton(
                Phrase("Algorithm"),
                "page",
                partial(self.turn, True),
                Phrase("The rule as pseudocode and as source (A)"),
            ),
        ]
        self.others = ToolButton(Phrase("Other panels ▾"), "link")  # for when their cards are put aside
        self.others.setMenu(QMenu(self.others))
        self.others.menu().aboutToShow.connect(self._list_others)
        self.others.hide()
        self._frame: Frame | None = None
        self._pages, self._tools = QStackedLayout(), container(hbox(self.controls))
        self.pair = PairPane()
        self.pair.hide()
        self.guest = QStackedWidget()  # holds the curves while they have the stage
        self.guest.hide()
        self._pages.addWidget(container(vbox(self.view, self.pair, self.guest, self.note, gap=2)))
        self._pages.addWidget(self.algorithm)
        header = hbox(*self.tabs, self.others, 4, self._tools, self.hint, self.algorithm.check)
        self.algorithm.check.hide()
        self.setLayout(vbox(header, self._pages, self.advice, self.verdict, margin=(12, 7, 12, 6), gap=2))
        self.layout().setStretch(1, 1)  # type: ignore[union-attr]
        for tab in self.tabs:
            tab.setCheckable(True)
        self.tabs[0].setChecked(True)
        self.setMinimumSize(380, 200)
        self.view.magnification = None

    def _list_others(self) -> None:
        menu, frame = self.others.menu(), self._frame
        menu.clear()
        if frame:
            titles = {key: title_of(frame, key) for key in (NETWORK, *frame.offered)}
            for key, title in (titles if frame.setup.companion else titles | {CURVES: tr("Curves")}).items():
                menu.addAction(title, partial(self.chosen.emit, key))

    @property
    def shows_code(self) -> bool:
        return self._pages.currentWidget() is self.algorithm

    def turn(self, to_code: bool) -> None:
        self._pages.setCurrentIndex(to_code)
        self._tools.setVisible(not to_code)
        self.algorithm.check.setVisible(to_code)
        for place, tab in enumerate(self.tabs):
            tab.setChecked(place == to_code)
        self.turned.emit(to_code)

    @property
    def canvas(self) -> NetworkView | None:
        return next((view for view in self.view.views if isinstance(view, NetworkView)), None)

    def note_of(self, figure: Figure) -> str:
        return f"{figure.note} {_footnote(figure)}".strip()

    def _show_both(self, frame: Frame) -> None:
        self.pair.display(frame)
        if figure := frame.figure(frame.staged):
            self.controls.display(figure)
            notes = {each.note for side in frame.sides if (each := side.figure(side.staged))}
            note = self.note_of(figure)
            set_or_hide(self.note, frame.of_followed(note) if figure.note and len(notes) > 1 else note)

    def display(self, frame: Frame) -> None:
        self._frame, charted = frame, frame.curves_staged
        both = frame.pair is not None and not (charted or frame.view.quiz)  # the other run could give an answer away
        self.view.setVisible(not (both or charted))
        if not (both or self.pair.isHidden()):
            self.pair.clear()
        self.pair.setVisible(both)
        self.guest.setVisible(charted)
        if charted:
            self.draw(Prose((), note=frame.pair.difference if frame.pair else ""), 0)
            self.showing, self._drawn = CURVES, None
        elif both:
            self._show_both(frame)
        else:
            self.follow(frame, frame.staged)
        self.tabs[0].set_text(tr("Curves") if charted else title_of(frame, frame.staged))
        if frame.walkthrough and frame.walkthrough.listing:
            self.algorithm.display(frame.walkthrough.listing, frame.setup.settings, frame.view.notation)
        if frame.pair:
            explained = frame.pair.titles[frame.pair.side]
            self.hint.set_text(tr("Click a run to follow it") if both and not self.shows_code else explained)
        elif frame.ending and frame.ending.reason != "diverged":
            whole = " · ".join(filter(None, [frame.position.stage, frame.ending.sentence]))
            forms = whole, frame.ending.sentence, stopped_at(frame)
            self.hint.set_text(next(filter(self.hint.fits, forms), frame.ending.sentence), "accent")
        elif frame.position.stage:
            crowded = self.controls.isVisible() and not self.hint.fits(frame.position.stage)
            self.hint.set_text(frame.position.stage, "muted" if crowded else "text")  # muted, it gives way
        elif self.shows_code:
            self.hint.set_text(tr("Step, and the lines that ran light up"))
        elif isinstance(self._drawn, Network | Scene):
            self.hint.set_text(tr("Click any unit or weight to see its arithmetic"))
        else:
            self.hint.set_text("")
        if canvas := self.canvas:
            canvas.setAccessibleName(tr("Network"))
