"""Putting the categories of ordinal columns in order."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QListWidget, QWidget

from nnviz.core.text import Phrase, shown
from nnviz.data.table import Column
from nnviz.ui.dialogs.base import Dialog, push_button
from nnviz.ui.kit.widgets import Combo, hbox, label, translatable, vbox


class OrderDialog(Dialog):
    chosen = Signal(object)  # each column's categories, from least to most

    def __init__(self, parent: QWidget, columns: Sequence[Column]) -> None:
        super().__init__(parent, Phrase("Order of categories"), 380, 360)
        self.setWindowModality(Qt.WindowModality.WindowModal)  # the columns must not change meanwhile
        self.orders = {column.name: list(column.categories or ()) for column in columns}
        self.column, self.list = translatable(Combo(16), accessibleName=Phrase("Column")), QListWidget()
        translatable(self.list, accessibleName=Phrase("Order of categories"))
        self.column.set_options({name: shown(name) for name in self.orders}, columns[0].name)
        self.column.activated.connect(lambda: self._display(0))
        self.up = push_button(Phrase("Move up"), lambda: self._move(-1))
        self.down = push_button(Phrase("Move down"), lambda: self._move(1))
        self.use = push_button(Phrase("Use this order"), self._accept)
        self.use.setDefault(True)
        about = label(Phrase("The network gets each category as its number. Put the least at the top."), "muted", True)
        head = hbox(label(Phrase("Column")), self.column, None)
        foot = hbox(None, push_button(Phrase("Cancel"), self.reject), self.use)
        self.setLayout(vbox(about, head, hbox(self.list, vbox(self.up, self.down, None)), foot, margin=12, gap=8))
        self._display(0)

    def _display(self, current: int) -> None:
        self.list.clear()
        self.list.addItems([f"{number}:  {shown(name)}" for number, name in enumerate(self.orders[self.column.value])])
        self.list.setCurrentRow(current)

    def _move(self, by: int) -> None:
        order, place = self.orders[self.column.value], self.list.currentRow()
        if 0 <= place + by < len(order):
            order.insert(place + by, order.pop(place))
            self._display(place + by)

    def _accept(self) -> None:
        self.chosen.emit(self.orders)
        self.accept()
