"""Choosing what a worksheet holds."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QWidget

from nnviz.core.errors import UserError
from nnviz.core.numbers import half_width
from nnviz.core.text import Phrase, tr
from nnviz.course import templates
from nnviz.course.homework.roster import read_roster
from nnviz.course.homework.setting import HomeworkFiles
from nnviz.course.worksheets import PROBLEMS, fresh_seed
from nnviz.ui.dialogs.base import Dialog, push_button
from nnviz.ui.dialogs.choosing import ask_open, ask_save
from nnviz.ui.export.homework import save_homework
from nnviz.ui.export.worksheet import save_worksheet
from nnviz.ui.kit.jobs import Job
from nnviz.ui.kit.widgets import Combo, IntegerField, hbox, label, translatable, vbox


class WorksheetDialog(Dialog):
    def __init__(
        self, parent: QWidget, model: str, notation: str, start_job: Callable[..., Job], inform: Callable[[str], object]
    ) -> None:
        super().__init__(parent, Phrase("Homework or worksheet"), 520, 280)
        self._notation, self._start_job, self._inform = notation, start_job, inform
        self.roster: Path | None = None
        self.kinds = {name: str(template.title) for name, template in templates.bundled().items()}
        self.kinds["mixed"] = tr("Every kind in turn")
        self.kind = Combo(24)
        self.kind.set_options(self.kinds, templates.suited_to(model))
        self.count, self.seed = IntegerField(1, PROBLEMS.most, 10), QLineEdit(maxLength=16)
        self.seed.setPlaceholderText(tr("A new, secret one"))
        self.students = label(Phrase("Choose one to set homework"), "muted", wrap=True)
        self.working = translatable(QCheckBox(), text=Phrase("Show the working in the key"))
        self.working.setChecked(True)
        self.apart = translatable(QCheckBox(), text=Phrase("Save the key as a separate file"))
        form = QFormLayout()
        form.addRow(
            label(Phrase("Kind of problem")), hbox(self.kind, push_button(Phrase("Your own…"), self.open_template))
        )
        form.addRow(
            label(Phrase("Class roster")), hbox(self.students, push_button(Phrase("Choose…"), self.open_roster))
        )
        self.how_many = label(Phrase("How many"))
        form.addRow(self.how_many, self.count)
        form.addRow(label(Phrase("Seed")), self.seed)
        form.addRow("", self.working)
        form.addRow("", self.apart)
        save = push_button(Phrase("Save…"), self.save)
        save.setDefault(True)
        buttons = hbox(None, push_button(Phrase("Cancel"), self.reject), save)
        self.setLayout(vbox(form, self.error_label, None, buttons, margin=14, gap=10))

    def open_template(self) -> None:
        if path := ask_open(self, tr("Kind of problem"), "TOML (*.toml)"):
            self.try_to(lambda: self._add_template(str(path)))

    def _add_template(self, name: str) -> None:
        for template in templates.templates_named(name):
            self.kinds[name] = str(template.title)
            self.kind.set_options(self.kinds, name)

    def open_roster(self) -> None:
        if path := ask_open(self, tr("Class roster")):
            self.try_to(lambda: self._use_roster(path))

    def _use_roster(self, path: Path) -> None:
        students, _ = read_roster(path)
        if self.roster is None:
            self.count.setValue(1)
        self.roster = path
        self.students.setText(f"{self.roster.name} · " + tr("Students: {count}", count=len(students)))
        translatable(self.how_many, text=Phrase("How many each"))
        self.seed.clear()
        self.apart.setChecked(True)
        for fixed in (self.seed, self.apart):
            fixed.setEnabled(False)

    def _save_homework(self, roster: Path) -> None:
        if not (path := ask_save(self, tr("homework"), ".pdf", inputs=[roster])):
            return
        kind, places, inform = self.kind.value, HomeworkFiles.named(path), self._inform
        if not self.try_to(lambda: places.check([roster])):
            return
        given = self.count.value(), self._notation, roster, places, self.working.isChecked()
        self._start_job(
            tr("Saving…"),
            lambda progress: save_homework(templates.templates_named(kind), *given, progress),
            lambda notes: inform("\n".join(notes[:6])),
            writes=path,
        )
        self.accept()

    def save(self) -> None:
        if self.roster:
            self._save_homework(self.roster)
            return
        typed = half_width(self.seed.text())
        if typed and not typed.isdecimal():
            self.show_error(UserError(tr("A seed is a whole number. Leave it empty for a new one.")))
            return
        kind, seed, key = self.kind.value, int(typed) if typed else fresh_seed(), None
        if not (path := ask_save(self, Path(kind).stem, ".pdf")):
            return
        if self.apart.isChecked() and not (key := ask_save(self, f"{path.stem}-key.pdf", ".pdf", inputs=[path])):
            return
        write = partial(
            save_worksheet,
            count=self.count.value(),
            seed=seed,
            notation=self._notation,
            path=path,
            key=key,
            working=self.working.isChecked(),
        )
        self._start_job(
            tr("Saving…"), lambda progress: write(templates.templates_named(kind), progress=progress), writes=path
        )
        self.accept()
