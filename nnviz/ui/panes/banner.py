"""A message across the window that does not get in the way."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtWidgets import QFrame

from nnviz.core.text import Phrase
from nnviz.ui.widgets import Button, across, empty, label


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.message, self.offers = label(wrap=True), across()
        self.topic = ""
        close = Button(None, "plain", self.hide, Phrase("Close")).say("×")
        layout = across(self.message, self.offers, close, margin=(14, 4, 10, 4))
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()

    def say(self, text: str, topic: str = "", offers: Mapping[Phrase, Callable[[], object]] | None = None) -> None:
        self.topic = topic
        self.message.setText(text[:600])
        empty(self.offers)
        for name, act in (offers or {}).items():
            self.offers.addWidget(Button(name, "boxed", partial(self._take, act)))
        self.show()

    def _take(self, act: Callable[[], object]) -> None:
        self.hide()
        act()

    def withdraw(self, topic: str) -> None:
        if self.topic == topic:
            self.hide()
