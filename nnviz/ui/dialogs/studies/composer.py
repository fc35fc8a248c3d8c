"""Putting a study together from experiments that were set up in the window."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QGridLayout, QLineEdit, QWidget

from nnviz.core.errors import UserError
from nnviz.core.numbers import half_width
from nnviz.core.settings import Choice, Flag, Number, Setting, Settings, Several, as_shown, from_text
from nnviz.core.text import Phrase, shown, tr
from nnviz.data import builtin
from nnviz.data.source import DATA_SETTINGS, SOURCES
from nnviz.data.splitting import FOLDS
from nnviz.engine.experiment import Experiment
from nnviz.studies.study import ARMS, SEEDS, Study, value_text
from nnviz.ui.kit.widgets import Combo, ToolButton, container, hbox, label, tooltip, translatable, vbox

_FIRST_SEEDS = 5


@dataclass
class _Row:
    experiment: Experiment
    name: QLineEdit
    remove: ToolButton
    frame: QFrame


def _labelled(values: Settings, known: Iterable[Setting]) -> dict[str, str]:
    settings = {setting.key: setting for setting in known}
    return {tr(settings[key].label): as_shown(settings[key], value) for key, value in values.items() if key in settings}


def _facts(experiment: Experiment) -> dict[str, Any]:
    """Return what was chosen for it, as the Set-up tab words it."""
    settings = _labelled(experiment.settings, experiment.kind.settings)
    data = _labelled({key: value for key, value in experiment.data.items() if key not in SOURCES}, DATA_SETTINGS)
    title = shown(experiment.table.title) if experiment.table else ""
    return {tr("Data set"): title, **settings, **data, tr("Seed"): experiment.seed}


def _same(one: Experiment, other: Experiment) -> bool:
    alike = all(
        getattr(one, part) == getattr(other, part) for part in ("model", "data", "settings", "seed", "parameters")
    )
    return alike and ("name" in one.data or one.table is other.table)


def _sweepable(experiment: Experiment) -> dict[str, Setting]:
    entry = builtin.BUILTIN.get(experiment.data.get("name", ""))
    own = sorted(experiment.kind.settings, key=lambda setting: not setting.basic)
    settings = {s.key: s for s in own} | {f"data.{s.key}": s for s in (entry.controls if entry else ())}
    return {key: setting for key, setting in settings.items() if _usual(setting)}


def _usual(setting: Setting) -> list[Any]:
    """Return at most five values, spread over those that the setting's menu offers."""
    match setting:
        case Number():
            return list(setting.usual[:: -(-len(setting.usual) // 5) or 1]) or [setting.default]
        case Choice():
            return list(setting.options)[:5]
        case Flag():
            return [False, True]
        case Several():
            return _usual(setting.item)
    return []


def _entry(name: Phrase, text: str = "", hint: Phrase | None = None) -> QLineEdit:
    return translatable(QLineEdit(text), accessibleName=name, toolTip=hint)


class Composer(QWidget):
    wanted = Signal()  # the window's experiment, as one more arm
    saved = Signal()
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[_Row] = []
        self.list = vbox(gap=3)
        self.title = _entry(Phrase("Title"))
        self.add = ToolButton(Phrase("+ Add the main window's experiment"), "link", self.wanted.emit)
        self.seeds = _entry(SEEDS.label, str(_FIRST_SEEDS), SEEDS.help)
        self.folds = _entry(FOLDS.label, hint=FOLDS.help)
        self.swept = translatable(Combo(), accessibleName=Phrase("Sweep"))
        self.values = _entry(Phrase("Values"), hint=Phrase("With commas between them. A list goes in brackets: [8, 4]"))
        self.save = ToolButton(Phrase("Save the study…"), "link", self.saved.emit)
        form = QGridLayout()
        form.setSpacing(5)
        fields = {SEEDS.label: self.seeds, Phrase("Sweep"): self.swept, Phrase("Values"): self.values}
        for row, (name, field) in enumerate((fields | {FOLDS.label: self.folds}).items()):
            form.addWidget(label(name, "muted"), row, 0)
            form.addWidget(field, row, 1)
        advice = Phrase("Change the network, its data or a setting in the main window, then add it as another variant.")
        parts = (
            *(self.title, 2, label(Phrase("VARIANTS"), "section"), self.list, hbox(self.add, None)),
            *(label(advice, "muted", wrap=True), 2, label(Phrase("REPEATS"), "section"), form),
            hbox(self.save, None),
        )
        self.setLayout(vbox(*parts, gap=5))
        self.swept.activated.connect(self._suggest)
        for entry in (self.seeds, self.folds, self.values):
            entry.textChanged.connect(self.changed)
        self.refresh_appearance()

    def refresh_appearance(self) -> None:
        self.title.setPlaceholderText(tr("Title"))
        self.folds.setPlaceholderText(tr("No cross-validation"))
        for row in self.rows:
            facts = (f"{name} = {value_text(value)}" for name, value in _facts(row.experiment).items())
            row.name.setToolTip(tooltip("\n".join([tr(row.experiment.kind.title), *facts])))
        offered = {"": tr("Nothing")} | {key: tr(setting.label) for key, setting in self._shared().items()}
        key = self.swept.value if self.swept.values else ""
        self.swept.set_options(offered, key if key in offered else "")
        if not self.swept.value:
            self.values.clear()
        self.values.setEnabled(bool(self.swept.value))
        self.save.setEnabled(bool(self.rows))

    def _shared(self) -> dict[str, Setting]:
        each = [_sweepable(row.experiment) for row in self.rows] or [{}]
        return {key: setting for key, setting in each[0].items() if all(key in other for other in each)}

    def _suggest(self) -> None:
        if setting := self._shared().get(self.swept.value):
            self.values.setText(", ".join(map(value_text, _usual(setting))))
        self.refresh_appearance()
        self.changed.emit()

    def holds(self, experiment: Experiment) -> bool:
        return any(_same(row.experiment, experiment) for row in self.rows)

    def _name_for(self, experiment: Experiment) -> str:
        """Return a name for an arm: its network, or how it differs from the first arm with that network."""
        first = next((row.experiment for row in self.rows if row.experiment.model == experiment.model), experiment)
        known = _facts(first)
        new = [
            f"{name} = {value_text(value)}" for name, value in _facts(experiment).items() if known.get(name) != value
        ]
        name = ", ".join(new[:2]) or tr(experiment.kind.title)
        taken = {row.name.text().strip() for row in self.rows}
        return next(text for k in count(1) if (text := name if k == 1 else f"{name} ({k})") not in taken)

    def add_arm(self, experiment: Experiment) -> None:
        if self.holds(experiment):
            raise UserError(tr("That experiment is a variant already. Change something in the main window first."))
        ARMS.check(len(self.rows) + 1)
        name = _entry(Phrase("Name of the variant"), self._name_for(experiment))
        name.setCursorPosition(0)
        remove = ToolButton(None, "tab", tip=Phrase("Remove this variant")).set_text("×")
        row = _Row(experiment, name, remove, container(hbox(name, remove, gap=3)))
        remove.clicked.connect(partial(self._remove, row))
        name.textChanged.connect(self.changed)
        self.list.addWidget(row.frame)
        self.setTabOrder(self.rows[-1].remove if self.rows else self.title, name)
        self.setTabOrder(name, remove)
        self.rows.append(row)
        self.refresh_appearance()
        self.changed.emit()

    def _remove(self, row: _Row) -> None:
        self.rows = [other for other in self.rows if other is not row]
        row.frame.hide()
        row.frame.deleteLater()
        self.refresh_appearance()
        self.changed.emit()

    def study(self) -> Study:
        named = [(row.name.text().strip(), row.experiment) for row in self.rows]
        if not all(name for name, _ in named):
            raise UserError(tr("Every variant needs a name."))
        typed = half_width(self.values.text()).strip(" ,")
        values = from_text(f"[{typed if ',' in typed else ', '.join(typed.split())}]")
        return Study.of(
            named,
            sweep=(self.swept.value, values) if self.swept.value else None,
            seeds=from_text(self.seeds.text()),
            folds=from_text(self.folds.text().strip() or "0"),
            title=self.title.text().strip(),
        )
