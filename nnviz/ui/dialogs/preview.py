"""Shows how a table was read, and lets each decision be changed."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QApplication, QDialogButtonBox, QHeaderView, QSplitter, QWidget

from nnviz.core.dataset import Needs
from nnviz.core.text import Phrase, shown, tr
from nnviz.data.notes import fact_of
from nnviz.data.reading import ColumnError, Reading, read_bytes
from nnviz.data.series import with_ordered_roles
from nnviz.data.table import KINDS, NO_TARGET, ROLES, Table
from nnviz.data.targets import suited
from nnviz.engine.experiment import kinds, suited_model
from nnviz.engine.summary import listed
from nnviz.ui.dialogs.base import Dialog, push_button
from nnviz.ui.dialogs.choosing import ask_open
from nnviz.ui.dialogs.encodings import encoding_names
from nnviz.ui.dialogs.sheets import CellTable, TableCells
from nnviz.ui.dialogs.table_view import TableView
from nnviz.ui.kit.jobs import Job
from nnviz.ui.kit.widgets import Combo, container, hbox, label, set_or_hide, tooltip, translatable, vbox

_MOST_COLUMNS = 200  # described one by one
_KIND_OPTIONS = {"number": "as_number", "category": "as_category"}
_ROLE_OPTIONS = {"ignored": "ignore", "input": "use"}
_MOST_NOTES = 6
_ASK = "?"  # the choice that asks for a file


def _target_line(table: Table, needs: Needs) -> str:
    targets = [table.columns[place] for place in table.having("target")]
    names = listed([column.name for column in targets])
    if not targets:
        return "" if needs.ordered else tr("No column is the target.")
    if not (needs.supervised or needs.ordered):
        return tr("Unsupervised learning: the network does not learn from {names}.", names=names)
    if targets[0].categories is None:
        return tr("Regression: the network predicts the value of {targets}.", targets=names)
    if len(targets) > 1:
        return tr("Classification: the targets are {targets}.", targets=names)
    message, classes = Phrase("Classification of {targets} into {count} classes: {classes}."), targets[0].categories
    return tr(message, targets=names, count=len(classes), classes=listed(classes))


def _targets_after(table: Table, place: int, role: str) -> list[str]:
    """Return the targets once a column has this role. Numbers join other numbers; a column of classes stands alone."""
    column = table.columns[place]
    others = [table.columns[k] for k in table.having("target") if k != place]
    names = [other.name for other in others]
    if role != "target":
        return names
    numbers = all(each.categories is None for each in (column, *others))
    one_hot = len(others) > 1 and np.isin(table.cells[:, place], (0, 1)).all() and others[0].categories is not None
    joined = [each.name for each in table.columns if each is column or each.name in names]
    return joined if numbers or one_hot else [column.name]


class Preview(Dialog):
    chosen = Signal(str, object, object)  # a model, the reading options, the table

    def __init__(self, parent: QWidget, raw: bytes, title: str, model: str, options: dict[str, Any]) -> None:
        super().__init__(parent, Phrase("How the table was read"), 860, 600)
        self.raw, self.title, self.options = raw, title, dict(options)
        self.reading: Reading | None = None
        self._current_model, self._model_chosen = model, False
        self._job: Job | None = None
        self._trouble = ""
        self._guessed = True  # the columns are new, so their target is brought into sight
        names = {
            "sheet": Phrase("Sheet"),
            "transpose": Phrase("One sample is"),
            "header": Phrase("First row"),
            "encoding": Phrase("Encoding"),
            "separator": Phrase("Separator"),
            "decimal": Phrase("Decimal mark"),
            "target_file": Phrase("Target file"),
        }
        self.menus = {key: translatable(Combo(9), accessibleName=name) for key, name in names.items()}
        self.places = {
            key: container(vbox(label(names[key], "small"), menu, gap=1)) for key, menu in self.menus.items()
        }
        for key, menu in self.menus.items():
            menu.activated.connect(partial(self._choose, key))
        self.summary = label(wrap=True)
        self.task = label(variant="heading", wrap=True)
        self.notes = label(variant="muted", wrap=True)
        self.task.hide()
        self.notes.hide()
        self.columns, self.described = TableView(), QStandardItemModel(0, 5, self)
        self.columns.setModel(self.described)
        self.described.setHorizontalHeaderLabels([tr("Column"), tr("Role"), tr("Kind"), tr("Missing"), tr("Values")])
        self.columns.horizontalHeader().setSectionResizeMode(4, QHeaderView.ResizeMode.Stretch)
        self.columns.setEditTriggers(TableView.EditTrigger.NoEditTriggers)
        self.cells = TableCells()
        self.sheet = CellTable(self.cells)
        both = QSplitter(Qt.Orientation.Vertical)
        both.addWidget(self.columns)
        both.addWidget(self.sheet)
        both.setSizes([300, 200])
        self.model = translatable(Combo(24), accessibleName=Phrase("Network"))
        self.model.activated.connect(self._choose_model)
        self.leave_out = push_button(
            Phrase("Leave that column out"), lambda: self._set_column(self._trouble, "ignored")
        )
        self.as_missing = push_button(
            Phrase("Count such cells as missing"), lambda: self._set_column(self._trouble, "number")
        )
        as_classes = push_button(Phrase("Read it as categories"), lambda: self._set_column(self._trouble, "category"))
        self.remedies = container(hbox(self.as_missing, as_classes, self.leave_out, None))
        buttons = QDialogButtonBox()
        self.use = push_button(Phrase("Use this table"), self._accept)
        buttons.addButton(self.use, QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.addButton(push_button(Phrase("Cancel"), self.reject), QDialogButtonBox.ButtonRole.RejectRole)
        self.use.setDefault(True)
        foot = hbox(label(Phrase("Network")), self.model, None, buttons)
        layout = vbox(
            hbox(*self.places.values(), None, gap=12),
            vbox(self.summary, self.task, self.notes, gap=3),
            self.error_label,
            self.remedies,
            both,
            foot,
            margin=12,
            gap=8,
        )
        layout.setStretch(4, 1)
        self.setLayout(layout)
        self._offer(None)
        self._read()

    def _read(self) -> None:
        if self._job:
            self._job.cancel()
        self.use.setEnabled(False)
        self.remedies.hide()
        set_or_hide(self.summary, tr("Reading…"))
        read = partial(read_bytes, self.raw, self.title, dict(self.options))
        self._job = Job(self, "", lambda _: read(), self._display, self._failed)

    def _failed(self, error: Exception) -> None:
        self._job = None
        for line in (self.summary, self.task, self.notes):
            set_or_hide(line, "")
        self._trouble = error.column if isinstance(error, ColumnError) else ""
        self.remedies.setVisible(bool(self._trouble))
        self._offer(None)
        self.show_error(error)

    def _offer(self, reading: Reading | None) -> None:
        options: dict[str, dict[Any, str]] = {
            "sheet": {name: name for name in (self.reading.sheets if self.reading else ())},
            "transpose": {False: tr("a row"), True: tr("a column")},
            "header": {True: tr("names"), False: tr("data")},
            "encoding": encoding_names(),
            "separator": {",": tr("comma"), ";": tr("semicolon"), "\t": tr("tab"), " ": tr("spaces"), "|": "|"},
            "decimal": {".": "1.5", ",": "1,5"},
        }
        for key, offered in options.items():
            current = getattr(reading, key) if reading else self.options.get(key)
            self.menus[key].set_options(({} if current is None else {current: str(current)}) | offered, current)
            self.places[key].setVisible(current is not None if reading else bool(offered))
        file = self.options.get("target_file", "")
        files = {file: Path(file).name, "": tr("none"), _ASK: tr("Choose…")}
        self.menus["target_file"].set_options(files, file)

    def _display(self, reading: Reading) -> None:
        self._job, self.reading = None, reading
        model = self.model.value if self._model_chosen else suited_model(reading.table, self._current_model)
        self.model.set_options({name: tr(kind.title) for name, kind in kinds().items()}, model)
        # Whether a last column of numbers is the target depends on the network.
        needs = kinds()[model].needs
        if needs.ordered:
            table = with_ordered_roles(reading.table, self.options)
        else:
            table = suited(reading.table, self.options, needs, [])
        self.show_error(None)
        self._offer(reading)
        self.use.setEnabled(True)
        missing = np.isnan(table.cells).sum(0)
        about = [tr("{rows} rows, {columns} columns", rows=len(table), columns=len(table.columns))]
        if count := missing[table.having("input")].sum():
            about.append(tr("{count} missing cells will be filled from the training rows", count=count))
        set_or_hide(self.summary, " · ".join([self.title, *about]))
        set_or_hide(self.task, _target_line(table, needs))
        notes = [fact_of(note) for note in table.notes]
        listed = [*notes[:_MOST_NOTES], "…"] if len(notes) > _MOST_NOTES else notes
        set_or_hide(self.notes, "\n".join(listed))
        self.notes.setToolTip(tooltip("\n".join(notes)))
        self.cells.display(table)
        places = sorted({*range(min(len(table.columns), _MOST_COLUMNS)), *table.having("target")})
        self.described.setRowCount(len(places))
        self.described.setVerticalHeaderLabels([str(place + 1) for place in places])
        for row, place in enumerate(places):
            column = table.columns[place]
            texts = [shown(column.name), tr(ROLES[column.role]), tr(KINDS[column.kind]), str(missing[place] or "")]
            for at, text in enumerate([*texts, table.extent(place, 12)]):
                self.described.setItem(row, at, QStandardItem(text))
            for at, names, current in ((1, ROLES, column.role), (2, KINDS, column.kind)):
                menu = Combo()
                menu.set_options({key: tr(name) for key, name in names.items()}, current)
                menu.setAccessibleName(shown(column.name))
                menu.activated.connect(partial(self._change, place, list(names)))
                self.columns.setIndexWidget(self.described.index(row, at), menu)
        self.columns.widen_columns()
        if self._guessed and (targets := table.having("target")):
            # Later, when the lines above and the scroll bars have taken their room.
            QTimer.singleShot(0, self, partial(self._bring_into_sight, places.index(targets[-1]), targets[-1]))
        self._guessed = False

    def _bring_into_sight(self, row: int, place: int) -> None:
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        self.columns.selectRow(row)
        for view, cell in ((self.columns, self.described.index(row, 0)), (self.sheet, self.cells.index(0, place))):
            view.doItemsLayout()
            view.scrollTo(cell, TableView.ScrollHint.PositionAtCenter)

    def _choose_model(self) -> None:
        self._model_chosen = self._guessed = True
        if self.reading and self.use.isEnabled():
            self._display(self.reading)

    def _choose(self, key: str, _: int) -> None:
        # The columns may be other ones now, so what was said of them is dropped.
        kept = {name: value for name, value in self.options.items() if name in self.menus and key != "sheet"}
        value = self.menus[key].value
        if key == "target_file" and value == _ASK:
            value = str(ask_open(self, tr("Target file")) or self.options.get(key, ""))
        self.options = {name: each for name, each in (kept | {key: value}).items() if each != ""}
        self._guessed = True
        self._read()

    def _set_column(self, name: str, choice: str) -> None:
        """Move the name to the option that lists such columns, and out of its rivals."""
        rivals = _KIND_OPTIONS if choice in _KIND_OPTIONS else _ROLE_OPTIONS
        for each, key in rivals.items():
            self.options[key] = [other for other in self.options.get(key, ()) if other != name]
            if each == choice:
                self.options[key].append(name)
        self.options = {key: value for key, value in self.options.items() if value != []}
        self._read()

    def _change(self, place: int, choices: list[str], index: int) -> None:
        column, choice = self.cells.table.columns[place], choices[index]
        if choice in ROLES and "target" in (choice, column.role):
            targets = _targets_after(self.cells.table, place, choice) or [NO_TARGET]
            self.options["target"] = targets if len(targets) > 1 else targets[0]
        self._set_column(column.name, choice)

    def _accept(self) -> None:
        assert self.reading
        self.chosen.emit(self.model.value, self.options, self.reading.table)
