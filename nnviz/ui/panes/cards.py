"""The cards that hold figures."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QMenu, QSizePolicy, QWidget

from nnviz.core.edits import SetOption
from nnviz.core.figures import Button, Chooser, Figure, Prose
from nnviz.session.frame import Frame, panel_key
from nnviz.ui.kit.theme import metrics
from nnviz.ui.kit.widgets import Combo, ToolButton, clear_layout, hbox, label, set_or_hide, tooltip, vbox
from nnviz.ui.views.any import StackView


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
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)

    def display(self, figure: Figure) -> None:
        self._handles = figure.buttons
        shape = [(c.key, c.label) for c in figure.choosers], [(b.label, b.tip) for b in figure.buttons]
        if shape != self._shape:
            self._shape, self._choosers = shape, ()
            self._build(figure)
        if figure.choosers != self._choosers:
            self._choosers = figure.choosers
            for combo, chooser in zip(self._combos, figure.choosers, strict=True):
                combo.set_options(chooser.options, chooser.current)
                combo.setMaximumWidth(int(max(map(metrics(11).horizontalAdvance, chooser.options.values()))) + 34)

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
            self.row.addWidget(name)
            self.row.addWidget(combo)
        for k, handle in enumerate(figure.buttons):
            button = ToolButton(None, "link", partial(self._press, k)).set_text(handle.label)
            button.setToolTip(tooltip(handle.tip))
            self.row.addWidget(button)
        self.setVisible(bool(figure.choosers or figure.buttons))

    def _choose(self, place: int, _: int) -> None:
        self.edited.emit(SetOption(self._choosers[place].key, self._combos[place].value), None)

    def _press(self, place: int) -> None:
        self.edited.emit(self._handles[place].edit, None)


class FigureCard(Card):
    def __init__(self) -> None:
        super().__init__()
        self.view, self.controls, self.note = StackView(), Controls(), label(variant="small", wrap=True)
        self.note.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.note.hide()
        self.controls.edited.connect(self.view.edited)

    def draw(self, figure: Figure, decimals: int) -> None:
        self.controls.display(figure)
        set_or_hide(self.note, figure.note)
        self.view.display(figure, decimals)


class StateCard(FigureCard):
    """Any one of the network's state panels."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.key = ""
        self.alone = False  # offers no other panel
        self.tabs = Tabs()
        self.tabs.chosen.connect(self.choose)
        self.setLayout(vbox(self.tabs, hbox(self.controls, None), self.view, self.note, margin=(10, 6, 10, 6), gap=2))
        self.setMinimumSize(220, 170)
        self.view.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def choose(self, key: str) -> None:
        self.key = key
        self.changed.emit()

    def clear(self) -> None:
        """Empty a hidden card, so that it does not come back with the numbers and buttons of an earlier run."""
        if self.tabs.current:
            self.tabs.set_options({}, "")
            self.draw(Prose(()), 0)

    def display(self, frame: Frame) -> None:
        if (key := panel_key(self.key, frame.offered)) in frame.panels:
            self.tabs.set_options({key: frame.offered[key]} if self.alone else frame.offered, key)
            self.view.setAccessibleName(frame.offered[key])
            self.draw(frame.panels[key], frame.view.decimals)
