"""A message across the window that does not get in the way."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from nnviz.core.text import Phrase
from nnviz.ui.widgets import Button, across, down, empty, label


class Banner(QFrame):
    dismissed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.message, self.offers = label(wrap=True), across()
        self.heading, self.topic = label(look="section"), ""
        self.heading.hide()
        close = Button(None, "plain", partial(self._take, self.dismissed.emit), Phrase("Close")).say("×")
        layout = across(down(self.heading, self.message, gap=0), self.offers, close, margin=(14, 4, 10, 4))
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()

    def say(
        self,
        text: str,
        topic: str = "",
        offers: Mapping[str, Callable[[], object]] | None = None,
        lasting: bool = False,
    ) -> None:
        """Taking an offer closes it, unless it is `lasting`."""
        self.topic = topic
        self.message.setText(text[:600])
        empty(self.offers)
        for name, act in (offers or {}).items():
            self.offers.addWidget(Button(None, "boxed", act if lasting else partial(self._take, act)).say(name))
        self.show()

    def _take(self, act: Callable[[], object]) -> None:
        self.hide()
        act()

    def withdraw(self, topic: str) -> None:
        if self.topic == topic:
            self.hide()
