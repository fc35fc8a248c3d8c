"""Shows how a table was read, and lets each decision be changed."""

from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialogButtonBox, QHeaderView, QSplitter, QTableWidget, QTableWidgetItem, QWidget

from nnviz.core.text import Phrase, shown, tr
from nnviz.data.reading import ColumnError, Reading, read_bytes
from nnviz.data.table import KINDS, NO_TARGET, ROLES
from nnviz.engine.experiment import kinds, suited_model
from nnviz.ui.dialogs.base import Dialog, push
from nnviz.ui.dialogs.sheets import Sheet, TableCells
from nnviz.ui.jobs import Job
from nnviz.ui.panes.cards import say
from nnviz.ui.widgets import Combo, across, down, holder, label, worded

_MOST_COLUMNS = 200  # described one by one
_KIND_OPTIONS = {"number": "as_number", "category": "as_category"}
_ROLE_OPTIONS = {"ignored": "ignore", "input": "use"}
_ENCODINGS = ("utf-8", "utf-16", "gb18030", "big5", "cp1252", "shift_jis")


class Preview(Dialog):
    chosen = Signal(str, object, object)  # a model, the reading options, the table

    def __init__(self, parent: QWidget, raw: bytes, title: str, model: str, options: dict[str, Any]) -> None:
        super().__init__(parent, Phrase("How the table was read"), 860, 600)
        self.raw, self.title, self.options = raw, title, dict(options)
        self.reading: Reading | None = None
        self._current_model, self._model_chosen = model, False
        self._job: Job | None = None
        self._trouble = ""
        names = {
            "sheet": Phrase("Sheet"),
            "header": Phrase("First row"),
            "encoding": Phrase("Encoding"),
            "separator": Phrase("Separator"),
            "decimal": Phrase("Decimal mark"),
        }
        self.menus = {key: worded(Combo(9), accessibleName=name) for key, name in names.items()}
        self.places = {key: holder(down(label(names[key], "small"), menu, gap=1)) for key, menu in self.menus.items()}
        for key, menu in self.menus.items():
            menu.activated.connect(partial(self._choose, key))
        self.summary = label(wrap=True)
        self.columns = QTableWidget(0, 5)
        self.columns.setHorizontalHeaderLabels([tr("Column"), tr("Role"), tr("Kind"), tr("Missing"), tr("Values")])
        self.columns.horizontalHeader().setSectionResizeMode(4, QHeaderView.ResizeMode.Stretch)
        self.columns.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.columns.setWordWrap(False)
        self.cells = TableCells()
        both = QSplitter(Qt.Orientation.Vertical)
        both.addWidget(self.columns)
        both.addWidget(Sheet(self.cells))
        both.setSizes([300, 200])
        self.model = worded(Combo(24), accessibleName=Phrase("Network"))
        self.model.activated.connect(self._choose_model)
        self.leave_out = push(Phrase("Leave that column out"), lambda: self._set_column(self._trouble, "ignored"))
        buttons = QDialogButtonBox()
        self.use = push(Phrase("Use this table"), self._accept)
        buttons.addButton(self.use, QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.addButton(push(Phrase("Cancel"), self.reject), QDialogButtonBox.ButtonRole.RejectRole)
        self.use.setDefault(True)
        foot = across(label(Phrase("Network")), self.model, None, self.leave_out, buttons)
        layout = down(
            across(*self.places.values(), None, gap=12), self.summary, self.complaint, both, foot, margin=12, gap=8
        )
        layout.setStretch(3, 1)
        self.setLayout(layout)
        self._offer(None)
        self._read()

    def _read(self) -> None:
        if self._job:
            self._job.cancel()
        self.use.setEnabled(False)
        self.leave_out.hide()
        say(self.summary, tr("Reading…"))
        read = partial(read_bytes, self.raw, self.title, dict(self.options))
        self._job = Job(self, "", lambda _: read(), self._display, self._failed)

    def _failed(self, error: Exception) -> None:
        self._job = None
        say(self.summary, "")
        self._trouble = error.column if isinstance(error, ColumnError) else ""
        self.leave_out.setVisible(bool(self._trouble))
        self._offer(None)
        self.complain(error)

    def _offer(self, reading: Reading | None) -> None:
        options: dict[str, dict[Any, str]] = {
            "sheet": {name: name for name in (self.reading.sheets if self.reading else ())},
            "header": {True: tr("names"), False: tr("data")},
            "encoding": {name: name for name in _ENCODINGS},
            "separator": {",": tr("comma"), ";": tr("semicolon"), "\t": tr("tab"), " ": tr("spaces"), "|": "|"},
            "decimal": {".": "1.5", ",": "1,5"},
        }
        for key, menu in self.menus.items():
            current = getattr(reading, key) if reading else self.options.get(key)
            menu.offer(({} if current is None else {current: str(current)}) | options[key], current)
            self.places[key].setVisible(current is not None if reading else bool(options[key]))

    def _display(self, reading: Reading) -> None:
        self._job, self.reading, table = None, reading, reading.table
        self.complain(None)
        self._offer(reading)
        self.use.setEnabled(True)
        missing = np.isnan(table.cells).sum(0)
        about = [tr("{rows} rows, {columns} columns", rows=len(table), columns=len(table.columns))]
        if count := missing[table.having("input")].sum():
            about.append(tr("{count} missing cells will be filled from the training rows", count=count))
        say(self.summary, "\n".join([f"{self.title} · " + " · ".join(about), *table.notes[:4]]))
        self.cells.display(table)
        places = sorted({*range(min(len(table.columns), _MOST_COLUMNS)), *table.having("target")})
        self.columns.setRowCount(len(places))
        self.columns.setVerticalHeaderLabels([str(place + 1) for place in places])
        for row, place in enumerate(places):
            column = table.columns[place]
            for at, text in ((0, shown(column.name)), (3, str(missing[place] or "")), (4, table.extent(place, 12))):
                self.columns.setItem(row, at, QTableWidgetItem(text))
            for at, names, current in ((1, ROLES, column.role), (2, KINDS, column.kind)):
                menu = Combo()
                menu.offer({key: tr(name) for key, name in names.items()}, current)
                menu.setAccessibleName(shown(column.name))
                menu.activated.connect(partial(self._change, place, list(names)))
                self.columns.setCellWidget(row, at, menu)
        model = self.model.value if self._model_chosen else suited_model(table, self._current_model)
        self.model.offer({name: tr(kind.title) for name, kind in kinds().items()}, model)

    def _choose_model(self) -> None:
        self._model_chosen = True

    def _choose(self, key: str, _: int) -> None:
        # The columns may be other ones now, so what was said of them is dropped.
        kept = {name: value for name, value in self.options.items() if name in self.menus and key != "sheet"}
        self.options = kept | {key: self.menus[key].value}
        self._read()

    def _set_column(self, name: str, choice: str) -> None:
        """Moves the name to the option that lists such columns, and out of its rivals."""
        rivals = _KIND_OPTIONS if choice in _KIND_OPTIONS else _ROLE_OPTIONS
        for each, key in rivals.items():
            self.options[key] = [other for other in self.options.get(key, ()) if other != name] + [name] * (
                each == choice
            )
        self.options = {key: value for key, value in self.options.items() if value != []}
        self._read()

    def _change(self, place: int, choices: list[str], index: int) -> None:
        assert self.reading
        column, choice = self.reading.table.columns[place], choices[index]
        if choice == "target":
            self.options["target"] = column.name
        elif column.role == "target" and choice in ROLES:
            self.options["target"] = NO_TARGET
        self._set_column(column.name, choice)

    def _accept(self) -> None:
        assert self.reading
        self.chosen.emit(self.model.value, self.options, self.reading.table)
