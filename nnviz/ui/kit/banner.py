"""A message across the window that does not get in the way."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from nnviz.core.text import Phrase
from nnviz.ui.kit.widgets import ToolButton, clear_layout, hbox, label, vbox


class Banner(QFrame):
    dismissed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.message, self.offers = label(wrap=True), hbox()
        self.heading, self.topic = label(variant="section"), ""
        self.heading.hide()
        close = ToolButton(None, "plain", partial(self._take, self.dismissed.emit), Phrase("Close")).set_text("×")
        layout = hbox(vbox(self.heading, self.message, gap=0), self.offers, close, margin=(14, 4, 10, 4))
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()

    def show_message(
        self,
        text: str,
        topic: str = "",
        offers: Mapping[str, Callable[[], object]] | None = None,
        lasting: bool = False,
    ) -> None:
        """Show a text with a button for each offer. Taking one closes the banner, unless it is `lasting`."""
        self.topic = topic
        self.message.setText(text[:600])
        clear_layout(self.offers)
        for name, act in (offers or {}).items():
            self.offers.addWidget(
                ToolButton(None, "boxed", act if lasting else partial(self._take, act)).set_text(name)
            )
        self.show()

    def _take(self, act: Callable[[], object]) -> None:
        self.hide()
        act()

    def hide_topic(self, topic: str) -> None:
        if self.topic == topic:
            self.hide()
