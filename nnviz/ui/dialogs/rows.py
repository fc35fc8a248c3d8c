"""The data, to be painted or typed. Every stroke goes straight to the network, and can be undone."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QInputDialog, QStackedWidget, QWidget

from nnviz.core.errors import UserError
from nnviz.core.text import Phrase, shown, tr
from nnviz.data import editing
from nnviz.data.table import Table
from nnviz.session.frame import Frame
from nnviz.ui.dialogs.base import Dialog, push_button
from nnviz.ui.dialogs.painting import PaintingView, class_column, plane_of
from nnviz.ui.dialogs.sheets import CellTable, TableCells
from nnviz.ui.kit.questions import DISCARD, ask
from nnviz.ui.kit.widgets import Combo, Segments, ToolButton, container, hbox, label, translatable, vbox


class RowsDialog(Dialog):
    edited = Signal(object, bool)  # the table, and whether it is a new one

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Phrase("Paint or type the data"), 560, 560)
        self.table = editing.empty_plane()
        self._seen: Table | None = None
        self._sent: list[Table] = []  # that have yet to come back in a frame
        self._fresh = self._refused = False
        self._supervised = True
        self.tabs = Segments({"paint": Phrase("Paint"), "type": Phrase("Type")})
        self.tabs.chosen.connect(self._display)
        self.painting, self.cells = PaintingView(), TableCells()
        self.painting.painted.connect(lambda table: self._change(lambda _: table))
        self.cells.entered.connect(self._enter)
        self.sheet = CellTable(self.cells)
        self.sheet.horizontalHeader().sectionDoubleClicked.connect(self._rename)
        self.tools = Segments({"add": Phrase("Add"), "move": Phrase("Move"), "erase": Phrase("Erase")})
        self.tools.chosen.connect(partial(setattr, self.painting, "tool"))
        self.brush = translatable(Combo(8), accessibleName=Phrase("Class"))
        self.brush.activated.connect(partial(setattr, self.painting, "brush"))
        self.classes = container(
            hbox(label(Phrase("Class"), "muted"), self.brush, ToolButton(Phrase("+ Class"), "link", self._add_class))
        )
        self.unpaintable = label(
            Phrase("Only data with two numbers a row can be painted. Start with an empty plane, or type."),
            "muted",
            wrap=True,
        )
        actions: dict[Phrase, Callable[[Table], Table]] = {
            Phrase("+ Row"): editing.with_row,
            Phrase("− Row"): lambda table: editing.without_rows(table, self._chosen_rows()),
            Phrase("+ Input"): partial(editing.with_column, target=False),
            Phrase("+ Target"): partial(editing.with_column, target=True),
            Phrase("− Column"): lambda table: editing.without_column(table, max(self.sheet.currentIndex().column(), 0)),
        }
        buttons = [ToolButton(name, "link", partial(self._change, act)) for name, act in actions.items()]
        self.pages = QStackedWidget()
        self.pages.addWidget(container(vbox(hbox(self.tools, self.classes, None), self.unpaintable, self.painting)))
        self.pages.addWidget(container(vbox(hbox(*buttons, None), self.sheet)))
        empty = push_button(Phrase("Empty plane"), partial(self._start, editing.empty_plane, "paint"))
        blank = push_button(
            Phrase("Blank table"), partial(self._start, lambda: editing.blank_sheet(self._supervised), "type")
        )
        foot = hbox(empty, blank, None, push_button(Phrase("Close"), self.accept))
        self.setLayout(vbox(hbox(self.tabs, None), self.pages, self.error_label, foot, margin=12, gap=8))

    def follow(self, frame: Frame) -> None:
        """Load the run's table when it changes from outside, as by undo."""
        needs = frame.setup.experiment.needs
        self._supervised = needs.supervised or needs.ordered
        if frame.setup.experiment.table is not self._seen:
            first, self._seen = self._seen is None, frame.setup.experiment.table
            if self._seen in self._sent:  # later edits may be on their way
                del self._sent[: self._sent.index(self._seen) + 1]
            else:
                refit = frame.setup.prepared.table.title != self.table.title
                self.table, self._fresh, self._refused = frame.setup.prepared.table, False, False
                if first and not plane_of(self.table):
                    self.tabs.choose("type")
                self._display(refit=refit or first)

    def _display(self, _: str = "", refit: bool = False) -> None:
        table, paintable = self.table, plane_of(self.table) is not None
        self.pages.setCurrentIndex(self.tabs.current == "type")
        self.cells.display(table, editable=True)
        self.sheet.widen_columns()
        self.unpaintable.setVisible(not paintable)
        self.painting.setVisible(paintable)
        place = class_column(table)
        self.classes.setVisible(paintable and place is not None)
        if place is not None:
            names = dict(enumerate(map(shown, table.columns[place].categories or ())))
            self.painting.brush = min(self.painting.brush, len(names) - 1)
            self.brush.set_options(names, self.painting.brush)
        if paintable:
            self.painting.show_table(table, refit)

    def _start(self, make: Callable[[], Table], tab: str) -> None:
        self.table, self._fresh, self._refused = make(), True, False
        self.tabs.choose(tab)
        self._display(refit=True)
        self.show_error(None)

    def _change(self, change: Callable[[Table], Table]) -> None:
        try:
            self.table = change(self.table)
        except UserError as error:
            self.show_error(error)
            return
        self._display()
        self._sent.append(self.table)
        self.edited.emit(self.table, self._fresh)

    def answered(self, error: Exception | None) -> None:
        """Keep a table that the network cannot take yet, such as one with a single class, here to be finished."""
        self._refused = error is not None
        self._fresh &= self._refused
        self.show_error(error)

    def done(self, result: int) -> None:
        """Close, but ask first if a refused table would be lost."""
        if self._refused:
            about = tr("The network cannot take these rows yet, so closing will lose your latest changes.")
            if ask(self, about, [], {DISCARD: tr("Discard")}) != DISCARD:
                return
        super().done(result)

    def _enter(self, row: int, place: int, block: list[list[str]]) -> None:
        self._change(lambda table: editing.with_texts(table, row, place, block))

    def _chosen_rows(self) -> list[int]:
        chosen = [row for rows, _ in self.sheet.chosen() for row in range(rows.start, rows.stop)]
        return chosen or [-1] * bool(len(self.table))

    def _add_class(self) -> None:
        self.painting.brush = self.brush.count()
        self.table = editing.with_class(self.table)
        self._display()

    def _rename(self, place: int) -> None:
        if place < 0:  # the blank beside the last heading
            return
        column = self.table.columns[place]
        name, accepted = QInputDialog.getText(self, tr("Column"), tr("Name"), text=shown(column.name))
        if accepted:
            self._change(lambda table: editing.with_column_changed(table, place, replace(column, name=name.strip())))
