"""Choosing what a worksheet holds."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QFileDialog, QFormLayout, QWidget

from nnviz.core.errors import UserError
from nnviz.core.text import Phrase, tr
from nnviz.course import templates
from nnviz.course.worksheets import PROBLEMS
from nnviz.ui.dialogs.base import Dialog, push_button
from nnviz.ui.dialogs.choosing import ask_save, last_folder
from nnviz.ui.export.worksheet import save_worksheet
from nnviz.ui.kit.jobs import Job
from nnviz.ui.kit.widgets import Combo, IntegerField, hbox, label, translatable, vbox


class WorksheetDialog(Dialog):
    def __init__(self, parent: QWidget, model: str, notation: str, start_job: Callable[..., Job]) -> None:
        super().__init__(parent, Phrase("Worksheet"), 480, 240)
        self._notation, self._start_job = notation, start_job
        self.kinds = {name: str(template.title) for name, template in templates.bundled().items()}
        self.kinds["mixed"] = tr("Every kind in turn")
        self.kind = Combo(24)
        self.kind.set_options(self.kinds, templates.suited_to(model))
        self.count, self.seed = IntegerField(1, PROBLEMS.most, 10), IntegerField(0, 999_999_999, 0)
        self.working = translatable(QCheckBox(), text=Phrase("Show the working in the key"))
        self.working.setChecked(True)
        self.apart = translatable(QCheckBox(), text=Phrase("Save the key as a separate file"))
        form = QFormLayout()
        form.addRow(
            label(Phrase("Kind of problem")), hbox(self.kind, push_button(Phrase("Your own…"), self.open_template))
        )
        form.addRow(label(Phrase("How many")), self.count)
        form.addRow(label(Phrase("Seed")), self.seed)
        form.addRow("", self.working)
        form.addRow("", self.apart)
        save = push_button(Phrase("Save…"), self.save)
        save.setDefault(True)
        buttons = hbox(None, push_button(Phrase("Cancel"), self.reject), save)
        self.setLayout(vbox(form, self.error_label, None, buttons, margin=14, gap=10))

    def open_template(self) -> None:
        name, _ = QFileDialog.getOpenFileName(self, tr("Kind of problem"), str(last_folder()), "TOML (*.toml)")
        try:
            for template in templates.templates_named(name) if name else ():
                self.kinds[name] = str(template.title)
                self.kind.set_options(self.kinds, name)
            self.show_error(None)
        except UserError as error:
            self.show_error(error)

    def save(self) -> None:
        kind, seed, key = self.kind.value, self.seed.value(), None
        if not (path := ask_save(self, f"{Path(kind).stem}-{seed}", ".pdf")):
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
