"""The cards that hold figures."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QMenu, QSizePolicy, QWidget

from nnviz.core.edits import SetOption
from nnviz.core.figures import Button, Chooser, Figure, Stack
from nnviz.core.presenter import NETWORK
from nnviz.core.text import Phrase, tr
from nnviz.session.frame import Frame, panel_key
from nnviz.ui.kit.theme import metrics
from nnviz.ui.kit.widgets import Combo, ToolButton, clear_layout, hbox, label, set_or_hide, tooltip, vbox
from nnviz.ui.views.any import StackView
from nnviz.ui.views.base import FigureView

_TYPED_WIDTH = 160


class Card(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("card")


class Tabs(QWidget):
    """The current choice as a title with a menu of them all, and beside it as many others as fit."""

    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.options: dict[str, str] = {}
        self.current = ""
        self.title = ToolButton(None, "title")
        self.menu = QMenu(self)
        self.title.setMenu(self.menu)
        self.links = [ToolButton(None, "tab", partial(self._follow, k)) for k in range(4)]
        self.setLayout(hbox(self.title, None, *self.links, gap=0))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def _others(self) -> list[str]:
        return [key for key in self.options if key != self.current]

    def _follow(self, place: int) -> None:
        self.chosen.emit(self._others()[place])

    def set_options(self, options: Mapping[str, str], current: str) -> None:
        if (options, current) != (self.options, self.current):
            self.options, self.current = dict(options), current
            self.menu.clear()
            for key, title in options.items():
                self.menu.addAction(title, partial(self.chosen.emit, key))
            self._fit()

    def _fit(self) -> None:
        others = [self.options[key] for key in self._others()]
        title = self.options.get(self.current, "")
        self.title.set_text(f"{title} ▾" if others else title)
        room = self.width() - self.title.sizeHint().width()
        for k, link in enumerate(self.links):
            if k < len(others):
                link.set_text(others[k])
                room -= link.sizeHint().width()
            link.setVisible(k < len(others) and room >= 0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()


class Controls(QWidget):
    """A figure's own menus and buttons."""

    edited = Signal(object, object)

    def __init__(self) -> None:
        super().__init__()
        self.row = hbox(gap=4)
        self.setLayout(self.row)
        self._choosers: tuple[Chooser, ...] = ()
        self._handles: tuple[Button, ...] = ()
        self._combos: list[Combo] = []
        self._shape: object = None
        self.offered = True
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)

    def display(self, figure: Figure) -> None:
        self._handles = figure.buttons
        self.setVisible(self.offered and bool(figure.choosers or figure.buttons))
        shape = [(c.key, c.label) for c in figure.choosers], [(b.label, b.tip) for b in figure.buttons]
        if shape != self._shape:
            self._shape, self._choosers = shape, ()
            self._build(figure)
        if figure.choosers != self._choosers:
            self._choosers = figure.choosers
            for combo, chooser in zip(self._combos, figure.choosers, strict=True):
                combo.set_options(chooser.options, chooser.current)
                widest = int(max(map(metrics(11).horizontalAdvance, chooser.options.values())))
                combo.setMaximumWidth(_TYPED_WIDTH if chooser.typed else widest + 34)

    def _build(self, figure: Figure) -> None:
        clear_layout(self.row)
        self._combos = [Combo(min(max(map(len, chooser.options.values())), 18)) for chooser in figure.choosers]
        for k, (combo, chooser) in enumerate(zip(self._combos, figure.choosers, strict=True)):
            name = label(variant="small")
            name.setText(chooser.label)
            combo.setProperty("variant", "small")
            combo.setMinimumWidth(44)
            combo.setAccessibleName(chooser.label)
            combo.activated.connect(partial(self._choose, k))
            if chooser.typed:
                self._allow_typing(combo, chooser.key)
            self.row.addWidget(name)
            self.row.addWidget(combo)
        for k, handle in enumerate(figure.buttons):
            button = ToolButton(None, "link", partial(self._press, k)).set_text(handle.label)
            button.setToolTip(tooltip(handle.tip))
            self.row.addWidget(button)

    def _allow_typing(self, combo: Combo, key: str) -> None:
        field = QLineEdit(maxLength=200)
        combo.setLineEdit(field)
        combo.setCompleter(None)  # type: ignore[arg-type]
        combo.setInsertPolicy(Combo.InsertPolicy.NoInsert)
        combo.setMinimumContentsLength(12)
        field.returnPressed.connect(lambda: self.edited.emit(SetOption(key, field.text()), None))

    def _choose(self, place: int, _: int) -> None:
        self.edited.emit(SetOption(self._choosers[place].key, self._combos[place].value), None)

    def _press(self, place: int) -> None:
        self.edited.emit(self._handles[place].edit, None)


def title_of(frame: Frame, key: str) -> str:
    """Return the title of the wiring diagram or of a panel."""
    return tr("Network") if key == NETWORK else frame.offered[key]


def swap_button(swap: Callable[[], object], tip: Phrase) -> ToolButton:
    button = ToolButton(None, "title", swap, tip).set_text("⇄")
    button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return button


class FigureCard(Card):
    def __init__(self) -> None:
        super().__init__()
        self.view, self.controls, self.note = StackView(), Controls(), label(variant="small", wrap=True)
        self.note.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.note.hide()
        self.controls.edited.connect(self.view.edited)
        self.key = ""  # of the figure that is wanted here
        self.showing = ""  # and of the one that is drawn
        self._at: tuple[int, int] | None = None
        self._drawn: Figure | None = None

    def follow(self, frame: Frame, key: str) -> None:
        """Draw one of the frame's figures if it holds that, and animate it if the run has moved on."""
        figure, at = frame.figure(key), (frame.position.step, frame.position.phase)
        if figure is None:
            return
        self.draw(figure, frame.view.decimals)
        self.view.setAccessibleName(title_of(frame, key))
        for view in self.view.findChildren(FigureView):
            view.racing = frame.racing
            if frame.racing or key != self.showing:
                view.rest()
            elif self._at != at and view.isVisible():
                view.animate()
        self.showing, self._at, self._drawn = key, at, figure

    def note_of(self, figure: Figure) -> str:
        return figure.note

    def draw(self, figure: Figure, decimals: int) -> None:
        self.controls.display(figure)
        set_or_hide(self.note, self.note_of(figure))
        self.view.display(figure, decimals)


class StateCard(FigureCard):
    """Any one of the network's state panels, or the wiring diagram while a panel has the stage."""

    changed = Signal()
    swapped = Signal()  # its figure is wanted on the stage

    def __init__(self) -> None:
        super().__init__()
        self.alone = False  # offers no other panel
        self._model = ""
        self.tabs = Tabs()
        self.tabs.chosen.connect(self.choose)
        self.swap = swap_button(self.swapped.emit, Phrase("Move to the centre (S)"))
        head = hbox(self.tabs, self.swap, gap=4)
        head.setStretch(0, 1)
        self.setLayout(vbox(head, hbox(self.controls, None), self.view, self.note, margin=(10, 6, 10, 6), gap=2))
        self.setMinimumSize(220, 170)
        self.view.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def choose(self, key: str) -> None:
        self.key = key
        self.changed.emit()

    def clear(self) -> None:
        """Empty the card, so that it does not show the numbers and buttons of an earlier run."""
        if self.tabs.current:
            self.tabs.set_options({}, "")
            self.draw(Stack(()), 0)
            self.showing, self._drawn = "", None

    def key_in(self, frame: Frame) -> str:
        """Return the name of the figure that it shows of this frame."""
        if self.alone and frame.curves_staged:
            return frame.staged
        return panel_key(self.key, frame.offered, frame.staged)

    def display(self, frame: Frame) -> None:
        key, model = self.key_in(frame), frame.setup.experiment.model
        if model != self._model:  # its own figure may come a frame later
            self._model = model
            self.clear()
        if not frame.stage_only and frame.figure(key) is not None:
            keys = [key] if self.alone else [each for each in (NETWORK, *frame.offered) if each != frame.staged]
            titles = {each: title_of(frame, each) for each in keys}
            titles[key] = frame.of_followed(titles[key])
            self.tabs.set_options(titles, key)
            self.controls.offered = not (self.alone and frame.curves_staged)  # the picture needs the small card's room
            self.follow(frame, key)
