"""The set-up: the network, its data and its settings."""

import re
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QGridLayout, QWidget

from nnviz.core.figures import Scale
from nnviz.core.frozen import FROZEN
from nnviz.core.settings import MenuSetting, Setting
from nnviz.core.text import Phrase, shown, tr
from nnviz.data import builtin
from nnviz.data.differencing import DIFFERENCING
from nnviz.data.notes import fact_of
from nnviz.data.ordinal import ORDER
from nnviz.data.preparation import PREPARATION, SCALE, Prepared
from nnviz.data.reading.options import TARGET
from nnviz.data.series import SEQUENCE
from nnviz.data.splitting import COPIES, SPLIT
from nnviz.data.table import NO_TARGET, Column, Table
from nnviz.engine import own_networks
from nnviz.engine.experiment import SEED, kinds
from nnviz.session.frame import Frame
from nnviz.session.parameter_names import frozen_in_words, parameter_titles
from nnviz.ui.kit.form import Form
from nnviz.ui.kit.theme import Theme, picture, theme
from nnviz.ui.kit.widgets import (
    Combo,
    ToolButton,
    container,
    hbox,
    label,
    scroll_area,
    set_or_hide,
    tooltip,
    translatable,
    vbox,
)
from nnviz.ui.panes.transport import baseline_metric

_THUMBNAILS, _SIDE = 4, 42
_MOST_OFFERED = 200  # columns in the menu of targets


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
        if table.is_lines:
            font = painter.font()
            font.setPixelSize(_SIDE // 2)
            painter.setFont(font)
            painter.setPen(colours.ink("accent"))
            start = str(table.values(0, slice(1))[0])
            sample = start.replace("→", "\n") if "→" in start else start[:7].partition("，")[0]
            painter.drawText(pixmap.rect(), Qt.AlignmentFlag.AlignCenter, sample)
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


def _target_menu(table: Table) -> tuple[MenuSetting, str]:
    """Return the menu of targets, and its present value."""
    names = [shown(column.name) for column in table.columns[-_MOST_OFFERED:]]
    help = Phrase("The column to predict. For several, type their names with commas between them.")
    options = {name: name for name in names} | {NO_TARGET: tr("None")}
    now = ", ".join(shown(table.columns[place].name) for place in table.having("target"))
    return MenuSetting(TARGET.key, TARGET.label, NO_TARGET, help, options=options, typed=True), now or NO_TARGET


def _targets(table: Table, text: str) -> str | list[str]:
    """Return the column that a text names, or the several that it lists. A name may itself hold a comma."""
    names = [name.strip() for name in re.split("[,，、]", text) if name.strip()]
    return names if len(names) > 1 and table.place(text) is None else text


def _frozen_menu(frame: Frame) -> tuple[MenuSetting, tuple[str, ...]]:
    """Return the menu that freezes one whole array or none, and its present value."""
    help = Phrase("Parameters that do not learn. To freeze several or a single one, use the Edit menu or right-click.")
    now = tuple(frame.setup.settings[FROZEN.key])
    options: dict[tuple[str, ...], str] = {(): tr(FROZEN.empty)}
    options |= {(key,): title for key, title in parameter_titles(frame).items()}
    return MenuSetting(FROZEN.key, FROZEN.label, (), help, options=options | {now: frozen_in_words(frame)}), now


def _ordinal_columns(prepared: Prepared) -> list[Column]:
    """Return the inputs whose categories are numbered, in their present order. Any that training lacks come last."""
    if prepared.data.words or prepared.encoder.one_hot:
        return []
    known = {column.name: column.categories or () for column in prepared.table.columns}
    return [
        replace(column, categories=tuple(dict.fromkeys(column.categories + known.get(column.name, ()))))
        for column in prepared.encoder.columns
        if column.categories
    ]


def _about_data(frame: Frame) -> str:
    """Return what is learnt from what, then the source and the notes."""
    summary, table = frame.setup.summary, frame.setup.prepared.table
    lines = [summary.task_line(), summary.rows_line()]
    if baseline := summary.baseline_text(baseline_metric(frame)):
        lines.append(tr("Baseline: {score}.", score=baseline))
    if not summary.is_text:
        scale = SCALE.options[frame.setup.prepared.scale]
        lines.append(tr("Input columns: {count} · {scaling}", count=len(summary.inputs), scaling=scale))
    return "\n".join(filter(None, [*lines, shown(table.credit), *map(fact_of, frame.setup.prepared.notes)]))


class SetupPane(QWidget):
    model_chosen = Signal(str)
    data_chosen = Signal(str)
    order_asked = Signal(object)  # the columns whose categories may be put in order
    changed = Signal(str, object)
    refused = Signal(object)  # a UserError

    def __init__(self) -> None:
        super().__init__()
        self.model = translatable(Combo(), accessibleName=Phrase("Network"))
        self.data = translatable(Combo(), accessibleName=Phrase("Data set"))
        self.model.activated.connect(self._choose_model)
        self.data.activated.connect(self._choose_data)
        self.open, self.edit = ToolButton(Phrase("Open…"), "link"), ToolButton(Phrase("Paint or type"), "link")
        self.thumbnails = [
            ToolButton(None, "thumbnail", partial(self._choose_thumbnail, k)) for k in range(_THUMBNAILS)
        ]
        pictures = QGridLayout()
        for k, button in enumerate(self.thumbnails):
            button.setCheckable(True)
            button.setIconSize(QSize(_SIDE, _SIDE))
            button.setFixedSize(_SIDE + 6, _SIDE + 6)
            pictures.addWidget(button, 0, k)
        pictures.setSpacing(2)
        self.summary, self.broken = label(variant="small", wrap=True), label(variant="small", wrap=True)
        self.broken.hide()
        self.controls, self.basic, self.advanced, self.preparation = Form(), Form(), Form(), Form()
        for form in (self.basic, self.advanced):
            form.changed.connect(self._change_setting)
            form.refused.connect(self.refused)
        for form in (self.controls, self.preparation):
            form.changed.connect(self._change_data)
            form.refused.connect(self.refused)
        self.more = ToolButton(Phrase("More settings ▾"), "tab", self._toggle_more)
        self.more.setCheckable(True)
        self.order = ToolButton(Phrase("Change the order…"), "link", self._ask_order)
        self.rest = container(vbox(self.advanced, label(Phrase("DATA"), "section"), self.preparation))
        self.rest.hide()
        parts = (
            *(label(Phrase("NETWORK"), "section"), self.model, self.broken, 2),
            hbox(label(Phrase("DATA"), "section"), None, self.open, self.edit, gap=0),
            *(pictures, self.data, self.controls, self.summary, hbox(self.order, None), 2),
            *(label(Phrase("TRAINING"), "section"), self.basic, self.rest, None),
        )
        self.area = scroll_area(container(vbox(*parts, gap=5)))
        self.setLayout(
            vbox(self.area, hbox(self.more, None), gap=2)
        )  # the button stays in sight, however long the rest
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

    def _change_setting(self, key: str, value: object) -> None:
        self.changed.emit(key, list(value) if isinstance(value, tuple) else value)

    def _change_data(self, key: str, value: Any) -> None:
        if key == TARGET.key and self._frame:
            value = _targets(self._frame.setup.prepared.table, value)
        self.changed.emit(f"data.{key}", value)

    def _ask_order(self) -> None:
        if self._frame:
            self.order_asked.emit(_ordinal_columns(self._frame.setup.prepared))

    def _toggle_more(self) -> None:
        self.rest.setVisible(self.more.isChecked())
        if self._frame:
            self.display(self._frame)
        if self.more.isChecked():
            QTimer.singleShot(0, self, self._scroll_to_rest)  # once it has been laid out

    def _scroll_to_rest(self) -> None:
        self.area.verticalScrollBar().setValue(self.rest.y() - self.area.height() // 2)

    def display(self, frame: Frame) -> None:
        self._frame = frame
        experiment, prepared, kind = frame.setup.experiment, frame.setup.prepared, frame.setup.experiment.kind
        name = experiment.data.get("name", "")
        self.model.set_options({key: tr(each.title) for key, each in kinds().items()}, experiment.model)
        self.model.setToolTip(tr(kind.summary))
        set_or_hide(self.broken, "\n".join(own_networks.survey()[1]))
        offered = {key: tr(builtin.BUILTIN[key].title) for key in kind.datasets}
        self.data.set_options(offered | {name: shown(prepared.table.title)}, name)
        for k, button in enumerate(self.thumbnails):
            button.setVisible(k < len(kind.datasets))
            if k < len(kind.datasets):
                button.setIcon(_thumbnail(kind.datasets[k], theme()))
                button.setChecked(kind.datasets[k] == name)
                button.setToolTip(offered[kind.datasets[k]])
                button.setAccessibleName(offered[kind.datasets[k]])
        # Qt breaks no line before a quotation mark, so a Chinese list of quoted names would widen the pane.
        set_or_hide(self.summary, _about_data(frame).replace("、“", "、\u200b“"))
        self.summary.setToolTip(tooltip(frame.setup.summary.inputs_line()))
        self.order.setVisible(bool(_ordinal_columns(prepared)))
        self.controls.display(builtin.BUILTIN[name].controls if name in builtin.BUILTIN else (), experiment.data)
        settings = [setting for setting in kind.settings if setting.only_for(prepared.data)]
        self.basic.display([setting for setting in settings if setting.basic], frame.setup.settings)
        if self.more.isChecked():
            self._display_rest(frame, [setting for setting in settings if not setting.basic])

    def _display_rest(self, frame: Frame, settings: list[Setting]) -> None:
        experiment, prepared = frame.setup.experiment, frame.setup.prepared
        values = {**frame.setup.settings, SEED.key: experiment.seed}
        if FROZEN in settings:
            settings[settings.index(FROZEN)], values[FROZEN.key] = _frozen_menu(frame)
        self.advanced.display([*settings, SEED], values)
        menu, target = _target_menu(prepared.table)
        options: list[Setting] = [menu, SEQUENCE] if experiment.kind.needs.ordered else [menu]
        if prepared.data.clock and not prepared.data.classes:
            options += DIFFERENCING
        options += [each for each in PREPARATION if each is not ORDER]
        if not (prepared.data.clock or prepared.data.words):  # these are always tested on their end
            after = [option.key for option in options].index("test_fraction") + 1
            options[after:after] = [SPLIT, COPIES]
        self.preparation.display(options, {"shuffle": prepared.data.shuffle, **experiment.data, TARGET.key: target})
