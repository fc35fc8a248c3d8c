"""A figure for a page, with its title, size and resolution to choose."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QPixmap, QResizeEvent
from PySide6.QtWidgets import QApplication, QCheckBox, QDoubleSpinBox, QLabel, QLineEdit, QSizePolicy, QWidget

from nnviz.core.page import DPIS, PICTURES, SECONDS, SIDES, Page
from nnviz.core.text import Phrase
from nnviz.ui.dialogs.base import Dialog, push_button
from nnviz.ui.export.figures import page_image, save_page
from nnviz.ui.kit.widgets import IntegerField, hbox, label, translatable, vbox

AskSave = Callable[..., Path | None]  # takes a stem and suffixes


def _side(value: float, name: Phrase) -> QDoubleSpinBox:
    field = translatable(QDoubleSpinBox(decimals=1, minimum=SIDES[0], maximum=SIDES[1]), accessibleName=name)
    field.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
    field.setValue(value)
    return field


class FormatDialog(Dialog):
    """Previews a page while its format is chosen."""

    def __init__(self, parent: QWidget, title: Phrase, page: Page, ask_save: AskSave) -> None:
        super().__init__(parent, title, 680, 560)
        self._page, self._ask_save = page, ask_save
        self.title = translatable(QLineEdit(page.title), accessibleName=Phrase("Title"))
        self.sides = _side(page.size[0], Phrase("Width")), _side(page.size[1], Phrase("Height"))
        self.dpi = translatable(IntegerField(*DPIS, page.dpi), accessibleName=Phrase("Resolution"))
        self.grey = translatable(QCheckBox(), text=Phrase("Preview in grey"))
        self.preview = QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
        self.preview.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.save = push_button(Phrase("Save…"), lambda: self.try_to(self._save))
        self.save.setDefault(True)
        self.foot = hbox(self.grey, None, self.save, push_button(Phrase("Close"), self.close))
        size = label(Phrase("Width (cm)")), self.sides[0], 8, label(Phrase("Height (cm)")), self.sides[1]
        self.format = hbox(*size, 8, label(Phrase("Resolution (dpi)")), self.dpi, None)
        named = hbox(label(Phrase("Title")), self.title)
        layout = vbox(named, self.format, self.preview, self.error_label, self.foot, margin=12, gap=8)
        layout.setStretchFactor(self.preview, 1)
        self.setLayout(layout)
        self._timer = QTimer(self, singleShot=True, interval=120)
        self._timer.timeout.connect(lambda: self.try_to(self._draw))
        fields = (*self.sides, self.dpi)
        for changed in (self.title.textChanged, self.grey.toggled, *(field.valueChanged for field in fields)):
            changed.connect(lambda _: self._timer.start())

    @property
    def page(self) -> Page:
        return self._page.changed(self.title.text(), (self.sides[0].value(), self.sides[1].value()), self.dpi.value())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._timer.start()

    def _draw(self) -> None:
        page, sharpness = self.page, self.devicePixelRatioF()
        room, (width, height) = self.preview.size() * sharpness, page.pixels(100)
        fitting = 100 * min(room.width() / width, room.height() / height)
        image = page_image(page.changed(dpi=min(max(int(fitting), DPIS[0]), DPIS[1])))
        if fitting < DPIS[0]:
            image = image.scaled(room, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation)
        if self.grey.isChecked():
            image.convertTo(image.Format.Format_Grayscale8)
        image.setDevicePixelRatio(sharpness)
        self.preview.setPixmap(QPixmap.fromImage(image))

    def _save(self) -> None:
        raise NotImplementedError


class FigureDialog(FormatDialog):
    """Saves or copies a figure."""

    def __init__(self, parent: QWidget, page: Page, ask_save: AskSave, stem: str = "figure") -> None:
        super().__init__(parent, Phrase("Figure for a page"), page, ask_save)
        self._stem = stem
        self.copy = push_button(Phrase("Copy"), lambda: self.try_to(self._copy))
        self.foot.insertWidget(2, self.copy)

    def _copy(self) -> None:
        QApplication.clipboard().setImage(page_image(self.page))
        self.close()

    def _save(self) -> None:
        page = self.page
        if path := self._ask_save(self._stem, *PICTURES):
            save_page(page, path)
            self.close()


class AnimationDialog(FormatDialog):
    """Asks how a GIF should look and how long it should last. `start` is given the page, the seconds and the file."""

    def __init__(
        self, parent: QWidget, page: Page, ask_save: AskSave, start: Callable[[Page, int, Path], None], seconds: int
    ) -> None:
        super().__init__(parent, Phrase("Animation"), page, ask_save)
        self._start = start
        self.seconds = translatable(IntegerField(*SECONDS, seconds), accessibleName=Phrase("Length (s)"))
        self.format.addWidget(label(Phrase("Length (s)")))
        self.format.addWidget(self.seconds)

    def _save(self) -> None:
        page = self.page
        page.check_animated()
        if path := self._ask_save("animation", ".gif"):
            self._start(page, self.seconds.value(), path)
            self.close()
