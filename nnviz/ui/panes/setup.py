"""The set-up: the network, its data and its settings."""

from functools import cache, partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QGridLayout, QWidget

from nnviz.core.figures import Scale
from nnviz.core.text import Phrase, shown, tr
from nnviz.data import builtin
from nnviz.data.preparation import PREPARATION
from nnviz.data.reading.options import TARGET
from nnviz.data.series import SEQUENCE
from nnviz.data.table import NO_TARGET
from nnviz.engine import own_networks
from nnviz.engine.experiment import SEED, kinds
from nnviz.engine.frame import Frame
from nnviz.ui.panes.cards import say
from nnviz.ui.panes.form import Form
from nnviz.ui.theme import Theme, picture, theme
from nnviz.ui.widgets import Button, Combo, across, down, holder, label, scrolling, worded

_THUMBNAILS, _SIDE = 4, 42


@cache
def _thumbnail(name: str, colours: Theme) -> QIcon:
    table, pixmap = builtin.load(name, {}), QPixmap(2 * _SIDE, 2 * _SIDE)
    pixmap.fill(Qt.GlobalColor.transparent)
    inputs, targets = table.having("input"), table.having("target")
    with QPainter(pixmap) as painter:
        if table.image:
            image = table.cells[min(3, len(table) - 1), inputs].reshape(table.image)
            painter.drawImage(QRectF(pixmap.rect()), picture(colours.coloured(image, Scale.upward(image.max()))))
            return QIcon(pixmap)
        cells = table.cells[np.sort(np.random.default_rng(0).permutation(len(table))[:200])]
        classes = bool(targets and table.columns[targets[0]].categories)
        places = (inputs[-2:] + targets)[:2]
        if len(places) < 2:  # a series or a text
            cells = table.cells[:60]
            xy = np.column_stack([np.arange(len(cells)), cells[:, places[-1]]])
        else:
            xy = cells[:, places]
        xy = (xy - xy.min(0)) / np.maximum(np.ptp(xy, axis=0), 1e-9) * (2 * _SIDE - 20) + 10
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        radius = 7 if len(cells) < 10 else 3.5 if len(cells) < 40 else 2.4
        for (x, y), row in zip(xy.tolist(), cells, strict=True):
            painter.setBrush(colours.ink(int(row[targets[0]]) if classes else "accent"))
            painter.drawEllipse(QPointF(x, 2 * _SIDE - y), radius, radius)
    return QIcon(pixmap)


class SetupPane(QWidget):
    model_chosen = Signal(str)
    data_chosen = Signal(str)
    changed = Signal(str, object)
    refused = Signal(object)  # a UserError

    def __init__(self) -> None:
        super().__init__()
        self.model = worded(Combo(), accessibleName=Phrase("Network"))
        self.data = worded(Combo(), accessibleName=Phrase("Data set"))
        self.model.activated.connect(self._choose_model)
        self.data.activated.connect(self._choose_data)
        self.open, self.edit = Button(Phrase("Open…"), "link"), Button(Phrase("Paint or type"), "link")
        self.thumbnails = [Button(None, "thumbnail", partial(self._choose_thumbnail, k)) for k in range(_THUMBNAILS)]
        pictures = QGridLayout()
        for k, button in enumerate(self.thumbnails):
            button.setCheckable(True)
            button.setIconSize(QSize(_SIDE, _SIDE))
            button.setFixedSize(_SIDE + 6, _SIDE + 6)
            pictures.addWidget(button, 0, k)
        pictures.setSpacing(2)
        self.summary, self.broken = label(look="small", wrap=True), label(look="small", wrap=True)
        self.broken.hide()
        self.controls, self.basic, self.advanced, self.preparation = Form(), Form(), Form(), Form()
        for form in (self.basic, self.advanced):
            form.changed.connect(self.changed)
        for form in (self.controls, self.preparation):
            form.changed.connect(self._change_data)
        self.more = Button(Phrase("More settings ▾"), "tab", self._toggle_more)
        self.more.setCheckable(True)
        self.rest = holder(down(self.advanced, label(Phrase("DATA"), "section"), self.preparation))
        self.rest.hide()
        parts = (
            *(label(Phrase("NETWORK"), "section"), self.model, self.broken, 2),
            across(label(Phrase("DATA"), "section"), None, self.open, self.edit, gap=0),
            *(pictures, self.data, self.controls, self.summary, 2),
            *(label(Phrase("TRAINING"), "section"), self.basic, across(self.more, None), self.rest, None),
        )
        self.setLayout(down(scrolling(holder(down(*parts, gap=5)))))
        self._frame: Frame | None = None

    def _choose_model(self) -> None:
        self.model.clearFocus()
        self.model_chosen.emit(self.model.value)

    def _choose_data(self) -> None:
        self.data.clearFocus()
        if self.data.value:
            self.data_chosen.emit(self.data.value)

    def _choose_thumbnail(self, place: int) -> None:
        self.data_chosen.emit(self.data.values[place])

    def _change_data(self, key: str, value: object) -> None:
        self.changed.emit(f"data.{key}", value)

    def _toggle_more(self) -> None:
        self.rest.setVisible(self.more.isChecked())
        if self._frame:
            self.display(self._frame)

    def display(self, frame: Frame) -> None:
        self._frame = frame
        experiment, prepared, kind = frame.experiment, frame.prepared, frame.experiment.kind
        name = experiment.data.get("name", "")
        self.model.offer({key: tr(each.title) for key, each in kinds().items()}, experiment.model)
        self.model.setToolTip(tr(kind.summary))
        say(self.broken, "\n".join(own_networks.survey()[1]))
        offered = {key: tr(builtin.BUILTIN[key].title) for key in kind.datasets}
        self.data.offer(offered | {name: shown(prepared.table.title)}, name)
        for k, button in enumerate(self.thumbnails):
            button.setVisible(k < len(kind.datasets))
            if k < len(kind.datasets):
                button.setIcon(_thumbnail(kind.datasets[k], theme()))
                button.setChecked(kind.datasets[k] == name)
                button.setToolTip(offered[kind.datasets[k]])
                button.setAccessibleName(offered[kind.datasets[k]])
        credit = [shown(prepared.table.credit)] if prepared.table.credit else []
        say(self.summary, "\n".join([prepared.summary, *credit, *prepared.notes]))
        self.controls.display(builtin.BUILTIN[name].controls if name in builtin.BUILTIN else (), experiment.data)
        settings = [setting for setting in kind.settings if setting.only_for(prepared.data)]
        self.basic.display([setting for setting in settings if setting.basic], frame.settings)
        if self.more.isChecked():
            rest = [setting for setting in settings if not setting.basic]
            self.advanced.display([*rest, SEED], {**frame.settings, SEED.key: experiment.seed})
            options = (TARGET, SEQUENCE, *PREPARATION) if kind.needs.ordered else (TARGET, *PREPARATION)
            targets = [shown(prepared.table.columns[place].name) for place in prepared.table.having("target")]
            now = {"shuffle": prepared.data.shuffle, TARGET.key: ", ".join(targets) or NO_TARGET}
            self.preparation.display(options, {**now, **experiment.data})
