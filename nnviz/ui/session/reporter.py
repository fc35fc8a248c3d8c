"""Telling the user what went wrong."""

import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from nnviz.core.errors import UserError
from nnviz.core.progress import Progress
from nnviz.core.text import tr
from nnviz.ui.kit.banner import Banner
from nnviz.ui.kit.jobs import Job


class Reporter:
    """Shows the user's mistakes and the program's faults in a banner."""

    def __init__(self, window: QWidget, banner: Banner) -> None:
        self.window, self.banner = window, banner
        self.count = 0  # of the errors so far
        self._last_fault = ""

    def report(self, error: BaseException) -> None:
        self.count += 1
        if isinstance(error, UserError):
            self.banner.show_message(str(error), "mistake")
            return
        details = "".join(traceback.format_exception(error))
        message = tr("Something went wrong inside nnviz ({reason}). Your work is still here.", reason=repr(error)[:150])
        # Showing it repaints the window, where a fault in painting would come straight back.
        if (fault := f"{type(error)} {traceback.format_tb(error.__traceback__)[-1:]}") != self._last_fault:
            self._last_fault = fault
            copy = {tr("Copy the details"): lambda: QGuiApplication.clipboard().setText(details)}
            self.banner.show_message(message, "fault", copy, lasting=True)

    def clear(self) -> None:
        """Take the last mistake away, now that the user has gone on to something else."""
        self.banner.hide_topic("mistake")
        self._last_fault = ""

    def inform(self, text: str) -> None:
        """Show a message that is no error. It does not displace the offer to recover runs."""
        if self.banner.topic == "recovery" and not self.banner.isHidden():
            self.banner.message.setText(f"{self.banner.message.text()}\n{text}")
        else:
            self.banner.show_message(text, "reading")

    def job(
        self,
        title: str,
        work: Callable[[Progress], Any],
        done: Callable[[Any], object] = lambda _: None,
        writes: Path | None = None,
    ) -> Job:
        """Start work in the background, and report it if it fails."""
        return Job(self.window, title, work, done, self.report, writes=writes)
