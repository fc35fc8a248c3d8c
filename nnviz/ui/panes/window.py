"""The main window's layout. It shows frames, and leaves what its controls do to the features."""

from collections.abc import Callable, Collection

from PySide6.QtCore import QByteArray, QEvent, QMargins, Qt, Signal
from PySide6.QtGui import QCloseEvent, QCursor, QDragEnterEvent, QDropEvent, QResizeEvent
from PySide6.QtWidgets import QDockWidget, QMainWindow, QStackedWidget, QWidget

from nnviz.core.presenter import NETWORK
from nnviz.core.text import Phrase
from nnviz.course.lessons import Lesson
from nnviz.session.frame import CURVES, Frame
from nnviz.ui.kit.banner import Banner
from nnviz.ui.kit.magnifier import Magnifier
from nnviz.ui.kit.widgets import container, retranslate, vbox
from nnviz.ui.panes.cards import StateCard
from nnviz.ui.panes.curves import CurvesCard
from nnviz.ui.panes.formula import FormulaCard
from nnviz.ui.panes.network import NetworkCard
from nnviz.ui.panes.quiz import QuizCard
from nnviz.ui.panes.sidebar import Sidebar
from nnviz.ui.panes.transport import Transport
from nnviz.ui.views.canvas.view import NetworkView

Area = Qt.DockWidgetArea
_RIGHT = ("state 1", "state 2", "state 3", "curves")
_SOURCE_WIDTH = 950  # pixels that the pseudocode and the source need, side by side
_TALL_FORMULAS = 264  # pixels in which four lines stay legible
_USUAL = frozenset({"sidebar", "formula", "state 1", "curves"})


PARTS = {
    "view": Phrase("The whole view"),
    "network": Phrase("Centre panel"),
    "formula": Phrase("Formulas"),
    "curves": Phrase("Curves"),
    "state 1": Phrase("State panel"),
    "state 2": Phrase("Second state panel"),
    "state 3": Phrase("Third state panel"),
}


class _Docking(QMainWindow):
    arranged = False  # by the user, and so no longer ours to proportion

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.MouseButtonPress and self.isSeparator(self.mapFromGlobal(QCursor.pos())):
            self.arranged = True
        return super().event(event)


class MainWindow(QMainWindow):
    dropped = Signal(object)
    closed = Signal()
    panels_changed = Signal()  # another panel is chosen, shown, hidden or put on the stage
    escaped = Signal()  # from a presentation
    proportioned = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.transport, self.banner, self.sidebar = Transport(), Banner(), Sidebar()
        self.quiz = QuizCard()
        self.magnifier: Magnifier | None = None
        self.pointing = False  # presenting, with the editing controls hidden
        self._quizzing, self._before_presenting = False, (self.windowState(), self.geometry())
        self._presented: Collection[str] | None = None
        self._own: tuple[QByteArray | None, frozenset[str]] | None = None  # the layout that a mode has put aside
        self.network, self.formula, self.curves = NetworkCard(), FormulaCard(), CurvesCard()
        self.advice = self.network.advice
        self._reading = False
        self._wide_page, self._widened = False, False  # whether the page wants the right column's room, and has it
        self.network.turned.connect(self._make_room_for_source)
        self.network.chosen.connect(self._bring_to_stage)
        self.formula.reshaped.connect(self._fit_formulas)
        self._unfolded = 0  # the formulas' height in the user's own layout
        self.states = [StateCard() for _ in range(3)]
        self.companion, self._lower = StateCard(), QStackedWidget()
        self.companion.alone = True
        self._lower.addWidget(self.curves)
        self._lower.addWidget(self.companion)
        self.curves.swapped.connect(lambda: self._bring_to_stage(CURVES))
        self.may_close: Callable[[], bool] = lambda: True
        # A main window of its own for the docks, so that the transport spans them all.
        self.dock_area = _Docking()
        self.dock_area.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)  # Qt's own list of the cards
        self.dock_area.setWindowFlags(Qt.WindowType.Widget)
        self.dock_area.setContentsMargins(QMargins(8, 8, 8, 8))
        self.dock_area.setCentralWidget(self.network)
        self.dock_area.setDockOptions(QMainWindow.DockOption.AllowNestedDocks)
        self.dock_area.setCorner(Qt.Corner.BottomLeftCorner, Area.LeftDockWidgetArea)
        self.dock_area.setCorner(Qt.Corner.BottomRightCorner, Area.RightDockWidgetArea)
        cards: dict[str, QWidget] = {"sidebar": self.sidebar, "formula": self.formula, "curves": self._lower}
        cards |= {f"state {k + 1}": card for k, card in enumerate(self.states)}
        self.docks = {name: self._dock(name, card) for name, card in (cards | {"quiz": self.quiz}).items()}
        view = container(vbox(self.transport, self.banner, self.dock_area, gap=0))
        self.setCentralWidget(view)
        self.parts: dict[str, QWidget] = {"view": view, "network": self.network, **cards}
        for number, card in enumerate(self.states, 1):
            card.changed.connect(self.panels_changed)
            self.docks[f"state {number}"].visibilityChanged.connect(self.panels_changed)
        self.setAcceptDrops(True)
        self.reset_layout()

    def _dock(self, name: str, card: QWidget) -> QDockWidget:
        dock = QDockWidget(self.dock_area)
        dock.setObjectName(name)
        dock.setWidget(card)
        dock.setTitleBarWidget(QWidget(dock))
        return dock

    def show_handles(self, shown: bool) -> None:
        """Show or hide the title bars that the panels are dragged by."""
        self.dock_area.arranged |= shown
        for dock in self.docks.values():
            if former := dock.titleBarWidget():
                former.deleteLater()
            dock.setTitleBarWidget(None if shown else QWidget(dock))  # type: ignore[arg-type]

    def reset_layout(self) -> None:
        self._own = None
        self._lay_out(_USUAL)
        self._follow_modes()

    def _lay_out(self, shown: Collection[str]) -> None:
        areas = {"sidebar": Area.LeftDockWidgetArea, "formula": Area.BottomDockWidgetArea}
        for name in ("sidebar", "formula", *_RIGHT, "quiz"):
            dock = self.docks[name]
            self.dock_area.removeDockWidget(dock)
            dock.setFloating(False)
            self.dock_area.addDockWidget(areas.get(name, Area.RightDockWidgetArea), dock, Qt.Orientation.Vertical)
            dock.setVisible(name in shown)
        self.dock_area.arranged = False
        self.proportion()

    @property
    def _shown(self) -> frozenset[str]:
        return frozenset(name for name, dock in self.docks.items() if not dock.isHidden())

    def chosen_layout(self) -> QByteArray | None:
        """Return the layout that the user has made, or None while it still follows the window's size."""
        if self._own:
            return self._own[0]
        return self.dock_area.saveState() if self.dock_area.arranged or self._shown != _USUAL else None

    def set_quizzing(self, asking: bool) -> None:
        self._quizzing = asking
        self.transport.quiz.setChecked(asking)
        for dock in self.docks.values():
            dock.toggleViewAction().setEnabled(not asking)
        self._follow_modes()
        self.panels_changed.emit()

    def _make_room_for_source(self, reading: bool) -> None:
        """Put the state panels aside while the Algorithm tab is open, if its lines would otherwise wrap."""
        crowded = reading and (self._reading or self.network.width() < _SOURCE_WIDTH)
        if crowded != self._reading:
            self._reading = crowded
            self._follow_modes()

    def present(self, panels: Collection[str] | None) -> None:
        """Go full screen and magnify, with these panels beside the network. None ends the presentation."""
        self._presented, view = panels, self.parts["view"]
        self.transport.set_presenting(panels is not None)
        self.menuBar().setVisible(panels is None)
        if panels is not None and self.magnifier is None:
            self._before_presenting = self.windowState(), self.geometry()
            self.takeCentralWidget()
            self.magnifier = Magnifier(view)
            self.setCentralWidget(self.magnifier)
            self.magnifier.escaped.connect(self.escaped)
            self.magnifier.setFocus()
            self.showFullScreen()
        elif panels is None and self.magnifier is not None:
            self.magnifier.release()
            self.magnifier = None
            self.setCentralWidget(view)
            view.show()
            state, geometry = self._before_presenting
            self.setWindowState(state)
            if state == Qt.WindowState.WindowNoState:
                self.setGeometry(geometry)
        self._follow_modes()

    def _follow_modes(self) -> None:
        """Show the panels that a quiz, the source, a page or a presentation chooses, or else the user's own layout."""
        if self._quizzing or self._reading or self._widened or self._presented is not None:
            self._own = self._own or (self.chosen_layout(), self._shown)
            shown = frozenset(self._own[1] if self._presented is None else self._presented)
            if self._quizzing:  # the state panels and the curves would give answers away
                shown = shown - set(_RIGHT) | {"formula", "quiz"}
            elif self._reading or self._widened:
                shown -= set(_RIGHT)
            self._lay_out(shown)
        elif self._own:
            (layout, shown), self._own = self._own, None
            self._lay_out(shown)
            if layout is not None:
                self.restore_layout(layout)
        if self.magnifier:
            columns = ("sidebar" in self._shown) + bool(self._shown & {*_RIGHT, "quiz"})
            self.magnifier.least_width = max(800, 560 + 250 * columns)
            self.magnifier.fit()
            self.proportion()
        centre = next(iter(self.network.view.views), self.network)
        (self.quiz.field if self.quiz.field.isVisible() else centre).setFocus()

    def restore_layout(self, layout: QByteArray) -> None:
        self.dock_area.arranged = self.dock_area.restoreState(layout)

    def proportion(self) -> None:
        size = self.parts["view"].size() if self.magnifier else self.size()
        width, height = size.width(), size.height() - 90
        docks = [self.docks[name] for name in ("sidebar", "quiz", "state 1", "curves", "formula")]
        right = min(max(int(width * 0.245), 240), 520)
        widths = [min(max(int(width * 0.2), 240), 340), right, right, right]
        self.dock_area.resizeDocks(docks[:4], widths, Qt.Orientation.Horizontal)
        formula = max(int(height * 0.3), 180) if self.pointing else max(int(height * 0.35), 216)
        if self.formula.tall and not self.pointing:
            formula = max(formula, min(_TALL_FORMULAS, height // 2))
        self.dock_area.resizeDocks(docks[2:], [int(height * 0.6), int(height * 0.4), formula], Qt.Orientation.Vertical)
        self.proportioned.emit()

    def _widen(self) -> None:
        """Put the right column aside while a page that wants its room has the formulas folded."""
        if (wide := self._wide_page and self.formula.folded) != self._widened:
            self._widened = wide
            self.network.others.setVisible(wide)
            self._follow_modes()

    def _fit_formulas(self) -> None:
        self._widen()
        dock = self.docks["formula"]
        dock.layout().activate()  # type: ignore[union-attr]
        if not self.dock_area.arranged:
            self.proportion()
        elif self.formula.folded:
            self._unfolded = dock.height()
        elif dock.height() < self._unfolded:
            self.dock_area.resizeDocks([dock], [self._unfolded], Qt.Orientation.Vertical)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if not self.dock_area.arranged:
            self.proportion()

    def refresh_appearance(self) -> None:
        """Word and colour everything again, after a change of language or theme."""
        for root in (self, *([self.magnifier.content] if self.magnifier else [])):
            retranslate(root)
        if lesson := self.sidebar.lesson.lesson:
            self.sidebar.lesson.display(lesson, self.sidebar.lesson.page)

    def show_lesson(self, lesson: Lesson | None, page: int = 0) -> None:
        self.sidebar.tabs.buttons["lesson"].setVisible(lesson is not None)
        self.sidebar.lesson.lesson = lesson
        if lesson:
            self.sidebar.lesson.display(lesson, page)
            self.states[0].key = lesson.pages[page].panel or self.states[0].key
            self.network.key = lesson.pages[page].stage
            self.curves.show_metric(lesson.pages[page].chart)
        self._wide_page = lesson is not None and lesson.pages[page].wide
        self.formula.optional = lesson is not None and not lesson.pages[page].formulas
        self.formula.fold(self.formula.optional)
        self._widen()
        self.sidebar.turn_to("lesson" if lesson else "setup")
        self.panels_changed.emit()

    def put_on_stage(self, key: str) -> None:
        """Give the centre to a panel or to the wiring diagram. With no key, the kind of network chooses."""
        self.network.key = key
        self.panels_changed.emit()

    def swap(self, card: StateCard, frame: Frame) -> None:
        """Give the centre to a card's figure. The card gets the wiring diagram, or else what leaves the centre."""
        key = card.key_in(frame)
        if not card.alone:
            card.key = frame.staged if key == NETWORK else key
        self._bring_to_stage(key)

    def _bring_to_stage(self, key: str) -> None:
        if self.network.shows_code:
            self.network.turn(False)
        self.put_on_stage(key)

    def _place_curves(self, staged: bool) -> None:
        home = self.network.guest if staged else self._lower
        if home.indexOf(self.curves) < 0:
            self.curves.set_staged(staged)
            home.addWidget(self.curves)

    def toggle_stage(self, frame: Frame) -> None:
        """Bring the wiring diagram back to the centre, or give the centre to the first state panel."""
        if frame.curves_staged:
            self.put_on_stage(frame.staged)
            return
        if frame.staged != NETWORK:
            self.states[0].key = NETWORK
        self.swap(self.states[0], frame)

    @property
    def canvas(self) -> NetworkView | None:
        """Return the view of the wiring diagram, on the stage or beside it."""
        views = (view for card in (self.network, *self.open_states, self.companion) for view in card.view.views)
        return next((view for view in views if isinstance(view, NetworkView)), None)

    @property
    def open_states(self) -> list[StateCard]:
        return [card for k, card in enumerate(self.states) if not self.docks[f"state {k + 1}"].isHidden()]

    def display(self, frame: Frame) -> None:
        self.transport.display(frame, frame.setup.experiment.kind)
        self.sidebar.display(frame)
        self._place_curves(frame.curves_staged)
        self.network.display(frame)
        self.formula.display(frame)
        self.companion.key = frame.setup.companion
        replaced = bool(self.companion.key) or frame.curves_staged
        self._lower.setCurrentWidget(self.companion if replaced else self.curves)
        shown = self.open_states
        if replaced and not self._quizzing:
            shown.append(self.companion)
        for card in (*self.states, self.companion):
            if card in shown:
                card.display(frame)
            else:
                card.clear()
        if frame.curves_staged or not (replaced or frame.stage_only):
            self.curves.display(frame)

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self.may_close())
        if event.isAccepted():
            self.closed.emit()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasUrls() or event.mimeData().hasText():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.dropped.emit(event.mimeData())
