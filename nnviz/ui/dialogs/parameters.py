"""Every parameter in a table, to be typed, pasted or frozen."""

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from nnviz.core.arrays import Array
from nnviz.core.edits import Assign, Retune
from nnviz.core.errors import UserError
from nnviz.core.figures import drawn_parameters
from nnviz.core.frozen import FROZEN, frozen_masks, listed_masks
from nnviz.core.numbers import typed_number
from nnviz.core.text import Phrase, tr
from nnviz.session.frame import Frame
from nnviz.session.parameter_names import parameter_titles
from nnviz.ui.dialogs.base import Dialog, push_button
from nnviz.ui.dialogs.sheets import Cells, CellTable
from nnviz.ui.kit.widgets import Combo, hbox, label, translatable, vbox


def _flat(values: Array) -> Array:
    return values.reshape(len(np.atleast_1d(values)), -1) if values.size else values.reshape(0, 0)


class _Values(Cells):
    values = frozen = np.empty((0, 0))

    def text(self, row: int, column: int) -> str:
        return f"{self.values[row, column] + 0.0:.9g}"

    def ink(self, row: int, column: int) -> str:
        return "muted" if self.frozen[row, column] else "text"


class ParametersDialog(Dialog):
    edited = Signal(object)  # a list of changes

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Phrase("Weights and thresholds"), 560, 420)
        self.names = translatable(Combo(28), accessibleName=Phrase("Parameter"))
        self.names.activated.connect(self._display)
        self.about, self.cells = label(variant="muted", wrap=True), _Values()
        self.cells.entered.connect(self._enter)
        self.sheet = CellTable(self.cells)
        self.sheet.filled.connect(self.names.setFocus)  # so that one number too many overwrites nothing
        self.sheet.copies_headings = False
        self.sheet.horizontalHeader().setDefaultSectionSize(128)
        self.freeze = push_button(Phrase("Freeze or free the selection"), self._toggle_frozen)
        foot = hbox(self.freeze, None, push_button(Phrase("Close"), self.accept))
        self.setLayout(vbox(hbox(self.names, None), self.about, self.sheet, self.error_label, foot, margin=12, gap=8))
        self.sign = 1.0

    def follow(self, frame: Frame) -> None:
        due = not (frame.hurried and self.names.values)  # the first frame is shown, however hurried
        if due and not (frame.playing and self.sheet.state() == CellTable.State.EditingState):
            self.frame = frame
            self._display()

    def _display(self) -> None:
        frame, drawn = self.frame, drawn_parameters(self.frame.network)
        current = (
            self.names.value
            if self.names.values and self.names.value in frame.parameters
            else next(iter(frame.parameters))
        )
        self.names.set_options(parameter_titles(frame), current)
        self.sign, values = drawn[current].sign if current in drawn else 1.0, frame.parameters[current]
        masks = frozen_masks(frame.parameters, frame.setup.settings.get(FROZEN.key, ()))
        self.cells.values = _flat(self.sign * values)
        self.cells.frozen = _flat(masks.get(current, np.zeros(values.shape, bool)))
        rows, columns = self.cells.values.shape
        self.cells.reshape(rows, [str(k + 1) for k in range(columns)], columns)
        self.freeze.setVisible(FROZEN.key in frame.setup.settings)
        about = [tr("Type or paste values. Frozen ones are grey.")]
        if values.ndim == 2 and current in drawn:
            about.append(
                tr("A row for each receiving unit.")
                if drawn[current].transposed
                else tr("From the row's unit to the column's.")
            )
        self.about.setText(" ".join(about))

    def _enter(self, row: int, column: int, block: list[list[str]]) -> None:
        name, (rows, columns) = self.names.value, self.cells.values.shape
        shape = self.frame.parameters[name].shape
        typed = [
            (row + r, column + c, typed_number(text)) for r, line in enumerate(block) for c, text in enumerate(line)
        ]
        cells = [(r, c, value) for r, c, value in typed if value is not None and abs(value) < 1e30]
        if any(r >= rows or c >= columns for r, c, _ in cells):
            self.show_error(UserError(tr("The pasted cells do not fit here.")))
        elif len(cells) < len(typed):
            self.show_error(UserError(tr("Each cell should be a finite number.")))
        elif len(cells) == 1:
            index = tuple(map(int, np.unravel_index(row * columns + column, shape)))
            self.edited.emit([Assign(name, index, self.sign * cells[0][2])])
        else:
            values = self.cells.values.astype(float)
            for r, c, value in cells:
                values[r, c] = value
            self.edited.emit([Assign(name, (), (self.sign * values).reshape(shape).tolist())])

    def _toggle_frozen(self) -> None:
        name, mask = self.names.value, self.cells.frozen.copy()
        spans = self.sheet.chosen() or [np.s_[:, :]]
        wanted = not all(mask[span].all() for span in spans)
        for span in spans:
            mask[span] = wanted
        masks = frozen_masks(self.frame.parameters, self.frame.setup.settings[FROZEN.key])
        masks[name] = mask.reshape(self.frame.parameters[name].shape)
        self.edited.emit([Retune({FROZEN.key: listed_masks(masks)})])
