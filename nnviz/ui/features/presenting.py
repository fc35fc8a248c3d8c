"""Presentation mode: full screen and magnified, driven by a clicker."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QByteArray, QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QAction, QKeySequence, QMouseEvent, QShortcut
from PySide6.QtWidgets import QWidget

from nnviz.core.edits import Assign, Retune
from nnviz.core.figures import Figure, Network, Stack
from nnviz.core.text import Phrase
from nnviz.session.frame import Frame
from nnviz.ui.features import WindowFeature
from nnviz.ui.kit.menus import Menus
from nnviz.ui.kit.pointer import Tool
from nnviz.ui.panes.curves import CurvesView
from nnviz.ui.views.base import FigureView

PANELS = {
    "sidebar": Phrase("Lesson"),
    "formula": Phrase("Formula"),
    "state 1": Phrase("State panel"),
    "curves": Phrase("Curves"),
}
_TOOLS: tuple[tuple[Tool, Phrase, str], ...] = (
    ("laser", Phrase("Laser pointer"), "L"),
    ("spotlight", Phrase("Spotlight"), "O"),
)


def _without_editing(figure: Figure) -> Figure:
    """Return the figure without the buttons that change settings or weights. Those that demonstrate something stay."""
    if isinstance(figure, Network):
        figure = replace(figure, groups=tuple(replace(group, fewer=None, more=None) for group in figure.groups))
    if isinstance(figure, Stack):
        figure = replace(figure, figures=tuple((title, _without_editing(part)) for title, part in figure.figures))
    return replace(figure, buttons=tuple(each for each in figure.buttons if not isinstance(each.edit, Retune | Assign)))


class Presenting(WindowFeature):
    def set_up(self, menus: Menus) -> None:
        window = self.window
        self._editing = self._on_divider = False
        self._network: tuple[Figure, Figure] | None = None  # the last one, with its editing buttons and without
        for signal in (window.transport.leave.clicked, window.escaped):
            signal.connect(self.leave, Qt.ConnectionType.QueuedConnection)
        # A clicker's third key sends one of these.
        self._keys: list[QShortcut | QAction] = [
            QShortcut(QKeySequence(key), window, self.session.toggle_playing) for key in "B."
        ]
        menus["lesson"].add(Phrase("Next beat or page"), partial(self.click, 1), "PgDown")
        menus["lesson"].add(Phrase("Previous beat or page"), partial(self.click, -1), "PgUp")
        menus["teaching"].add(Phrase("Present"), self.toggle, "F5", "Shift+F5")
        panels = menus["teaching"].add_menu(Phrase("While presenting"))
        for name, title in PANELS.items():
            panels.add_toggle(title, partial(self.choose, name), partial(self._is_chosen, name))
        panels.add_separator()
        panels.add_toggle(Phrase("Editing controls"), self._toggle_editing, lambda: self._editing, "E")
        for tool, title, key in _TOOLS:
            panels.add_toggle(title, partial(self._use, tool), partial(self._is_in_use, tool), key)
        panels.add(Phrase("Blank screen"), self._blank, "K")
        self._keys += [action for action in panels.actions if action.shortcuts()]
        window.transport.panels.setMenu(panels.menu)
        window.dock_area.installEventFilter(self)
        window.proportioned.connect(self._restore_dividers)
        window.sidebar.stack.currentChanged.connect(self._show_tabs)
        self.session.watch(lambda state: state.page is None, self._arrange)

    def shut_down(self, agreed: bool) -> None:
        self.leave()

    @property
    def active(self) -> bool:
        return self.window.magnifier is not None

    @property
    def chosen(self) -> list[str]:
        names = str(self.session.preferences.value("presenting", ",".join(PANELS))).split(",")
        return [name for name in PANELS if name in names]

    def choose(self, name: str) -> None:
        self.session.preferences.setValue("presenting", ",".join(set(self.chosen) ^ {name}))
        self._arrange()

    def toggle(self) -> None:
        self._editing = False
        self.window.present(None if self.active else self.chosen)
        self._arrange()
        self.session.restart_clicker()
        self.session.refresh()

    def leave(self) -> None:
        if self.active:
            self.toggle()

    def _arrange(self) -> None:
        """Show the chosen panels, and the editing controls only if they are asked for."""
        window = self.window
        window.pointing = self.active and not self._editing
        for key in self._keys:
            key.setEnabled(self.active)
        window.formula.offer_options(not window.pointing)
        window.sidebar.lesson.again.setVisible(not window.pointing)
        window.network.pair.end.setVisible(not window.pointing)
        self._show_tabs()
        if window.magnifier:
            window.magnifier.points_at = self._points_at
            only_settings = window.pointing and self.session.state.page is None  # is all that the sidebar would hold
            window.present([name for name in self.chosen if not (name == "sidebar" and only_settings)])

    def _show_tabs(self) -> None:
        sidebar = self.window.sidebar
        sidebar.tabs.setVisible(not (self.window.pointing and sidebar.stack.currentWidget() is sidebar.lesson))

    def _toggle_editing(self) -> None:
        self._editing = not self._editing
        self._arrange()
        self.session.refresh()

    def filter_frame(self, frame: Frame) -> Frame:
        if not self.window.pointing:
            return frame
        if self._network is None or self._network[0] is not frame.network:  # the same object is not drawn again
            self._network = frame.network, _without_editing(frame.network)
        panels = {key: _without_editing(figure) for key, figure in frame.panels.items()}
        if pair := frame.pair:
            theirs = {key: _without_editing(figure) for key, figure in pair.other.panels.items()}
            other = replace(pair.other, network=_without_editing(pair.other.network), panels=theirs)
            frame = replace(frame, pair=replace(pair, other=other))
        return replace(frame, network=self._network[1], panels=panels)

    # Pointing

    def _points_at(self, widget: QWidget | None) -> bool:
        """Return whether the widget is part of a figure. A drag along the curves rewinds instead."""
        while widget and not isinstance(widget, FigureView):
            widget = widget.parentWidget()
        return self.window.pointing and widget is not None and not isinstance(widget, CurvesView)

    def _use(self, tool: Tool) -> None:
        if self.window.magnifier:
            self.window.magnifier.use(tool)

    def _is_in_use(self, tool: Tool) -> bool:
        return self.window.magnifier is not None and self.window.magnifier.pointer.tool == tool

    def _blank(self) -> None:
        if self.window.magnifier:
            self.window.magnifier.set_blank(True)

    # Dividers

    @property
    def _layout_key(self) -> str:
        """Return the name under which the dividers are kept, for these panels on a screen of this size."""
        shown = [name for name, dock in self.window.docks.items() if not dock.isHidden()]
        size = self.window.size()
        return f"dividers/{size.width()}x{size.height()} {' '.join(shown)}"

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent) and self.active:
            if event.type() == QEvent.Type.MouseButtonPress:
                self._on_divider = self.window.dock_area.isSeparator(event.position().toPoint())
            elif event.type() == QEvent.Type.MouseButtonRelease and self._on_divider:
                QTimer.singleShot(0, self, self._keep_dividers)  # once the panels have followed
        return False

    def _keep_dividers(self) -> None:
        if self.active:
            self.session.preferences.setValue(self._layout_key, self.window.dock_area.saveState())

    def _restore_dividers(self) -> None:
        if self.active and isinstance(layout := self.session.preferences.value(self._layout_key), QByteArray):
            self.window.dock_area.restoreState(layout)

    # The clicker

    def click(self, direction: int) -> None:
        """Go on or back by a beat, and past the last one turn the page.

        A page with no script is gone through only while presenting: a step's phases, training, and what happened.
        """
        page, pane = self.session.latest_page, self.window.sidebar.lesson

        def go_on(moved: bool) -> None:
            if moved:
                return
            if self.session.latest_page is not page:  # an earlier press has turned it meanwhile
                self.click(direction)
            elif not (direction > 0 and self._show_more()):
                self._turn_page(direction)

        if pane.click_question(direction):
            return
        if not (self.active or (page and page.content.script)):
            self._turn_page(direction)
        elif not (direction > 0 and self.window.quiz.reveal()):
            self.session.click(direction, go_on)

    def _show_more(self) -> bool:
        """Show what happened, a question, or in a presentation the page's study. Return False if none is left."""
        pane = self.window.sidebar.lesson
        return pane.reveal() or pane.advance_question() or (self.active and pane.advance_study())

    def _turn_page(self, direction: int) -> None:
        page = self.session.latest_page
        if direction < 0 and page and page.number:
            self.session.open_lesson(page.lesson, page.number - 1, at_end=True)
        else:
            self.window.sidebar.lesson.turned.emit(direction)

    def _is_chosen(self, name: str) -> bool:
        return name in self.chosen
