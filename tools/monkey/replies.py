"""Makes up an answer to whatever the window asks, with files from one folder and no other."""

import re
from itertools import count

from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QDialog, QFileDialog, QInputDialog, QMessageBox

from nnviz.ui.kit.questions import DISCARD

NAMES = ("one", "", " ", "<b>x", "a&b", "学习率", "$x^2$", "$", "x" * 300)


class Replies(list):
    """The files to name next. Once these run out, it names any that fits."""

    def __init__(self, folder, random, patch):
        super().__init__()
        self._folder, self._random, self._numbers = folder, random, count()
        patch(QFileDialog, "getSaveFileName", lambda *asked: (self._new_file(asked[3]), ""))
        patch(QFileDialog, "getOpenFileName", lambda *asked: (self._old_file("".join(asked[3:])), ""))
        patch(QFileDialog, "getOpenFileNames", lambda *_: ([self._old_file("*.xlsx *.csv")], ""))
        patch(QFileDialog, "getExistingDirectory", lambda *_: self._any_folder())
        patch(QInputDialog, "getText", lambda *_, **__: (random.choice(NAMES), random.random() < 0.9))
        patch(QMessageBox, "exec", lambda box: self._press(box))
        patch(QDialog, "exec", lambda _: random.random() < 0.9)
        for name in ("information", "about", "question"):
            patch(QMessageBox, name, lambda *_: QMessageBox.StandardButton.Yes)
        patch(QDesktopServices, "openUrl", lambda _: True)  # no browser or file manager is started

    def _press(self, box):
        """Discard where that is offered, so that a move goes ahead."""
        discarding = [button for button in box.buttons() if box.buttonRole(button) == DISCARD]
        self._random.choice(discarding or box.buttons()).click()

    def new_path(self, suffix=""):
        return self._folder / f"{next(self._numbers)}{suffix}"

    def _new_file(self, filters):
        return str(self.pop(0) if self else self.new_path(self._random.choice(re.findall(r"\*(\.\w+)", filters))))

    def _old_file(self, filters):
        if self:
            return str(self.pop(0))
        suffixes = tuple(re.findall(r"\*(\.\w+)", filters)) or ""
        return str(
            self._random.choice([*sorted(f for f in self._folder.rglob("*.*") if f.name.endswith(suffixes)), ""])
        )

    def _any_folder(self):
        (empty := self.new_path()).mkdir()
        return str(self._random.choice([empty, self._random.choice(sorted(self._folder.glob("*/")))]))
