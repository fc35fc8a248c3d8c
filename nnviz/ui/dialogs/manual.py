"""The manual's window: its contents or what a search found, beside a page."""

from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QKeySequence, QShortcut
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QWidget

from nnviz.core.errors import UserError
from nnviz.core.text import Phrase, tr
from nnviz.course import manual
from nnviz.ui.dialogs.base import Dialog, push_button
from nnviz.ui.dialogs.manual_page import ManualPage
from nnviz.ui.kit.theme import font
from nnviz.ui.kit.widgets import container, hbox, retranslate, translatable, vbox

_MOST_FOUND = 60


class ManualDialog(Dialog):
    """Shows and searches the manual. Closing only hides it, so that it opens again at the same place."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Phrase("Manual"), 1180, 860)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose, False)
        self.setWindowFlag(Qt.WindowType.WindowMaximizeButtonHint)
        self._visited: list[tuple[Path, int]] = []  # each page that was left, and the place in it
        self._targets: list[tuple[Path | None, str]] = []  # the page and the anchor of each row of the list
        self.page = translatable(ManualPage(), accessibleName=Phrase("Manual"))
        self.page.anchorClicked.connect(self.follow)
        self.query = translatable(QLineEdit(maxLength=100), accessibleName=Phrase("Search the manual"))
        self.query.setClearButtonEnabled(True)
        self.query.textChanged.connect(self._fill_list)
        self.query.returnPressed.connect(self._next_found)
        self.entries = translatable(QListWidget(), accessibleName=Phrase("Contents"))
        self.entries.setWordWrap(True)
        self.entries.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.entries.setSpacing(2)
        self.entries.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.entries.currentRowChanged.connect(self._choose)
        self.back = push_button(Phrase("‹ Go back"), self.go_back)
        self.back.setEnabled(False)
        home = push_button(Phrase("Contents"), self.go_home)
        side = container(vbox(self.query, hbox(self.back, home), self.entries))
        side.setFixedWidth(230)
        self.setLayout(hbox(side, vbox(self.error_label, self.page), margin=10, gap=10))
        QShortcut(QKeySequence.StandardKey.Back, self, self.go_back)
        QShortcut(QKeySequence.StandardKey.Find, self, self._begin_search)
        self.refresh_appearance()

    def refresh_appearance(self) -> None:
        """Show the same page in the window's language and colours."""
        retranslate(self)
        self.query.setPlaceholderText(tr("Search the manual"))
        path = manual.translated(self.page.path)
        self._show(path, self.page.top if path == self.page.path else 0)
        self._fill_list()

    def _show(self, path: Path, position: int = 0) -> None:
        self.show_error(None)
        self.page.display(path)
        self.page.scroll_to(position)
        self.back.setEnabled(bool(self._visited))

    def go_to(self, path: Path, anchor: str = "") -> None:
        self._visited.append((self.page.path, self.page.top))
        self._show(path)
        self.page.scroll_to(self.page.position_of(anchor))

    def go_back(self) -> None:
        if self._visited:
            path, position = self._visited.pop()
            self._show(manual.translated(path), position)
            self.entries.setCurrentRow(-1)

    def go_home(self) -> None:
        self.query.clear()
        self.follow(QUrl.fromLocalFile(manual.index()))

    def follow(self, link: QUrl) -> None:
        """Go where a link leads. An address on the web is left to the user's browser."""
        if link.scheme() in ("http", "https"):
            QDesktopServices.openUrl(link)
            return
        name = link.toLocalFile() or link.path()
        path = (self.page.path.parent / name).resolve() if name else self.page.path
        if path.is_relative_to(manual.DOCS) and path.exists():
            self.go_to(path, link.fragment())
            self.entries.setCurrentRow(-1)
        else:
            self.show_error(UserError(tr("“{name}” is in nnviz's source, and not in the manual.", name=path.name)))

    # The list

    def _begin_search(self) -> None:
        self.query.setFocus()
        self.query.selectAll()

    def _fill_list(self) -> None:
        self.entries.clear()
        self._targets = []
        if not self.query.text().strip():
            for name, path in manual.contents():
                self._add(name, path)
        elif found := manual.search(self.query.text()):
            for page, title, heading, _ in found[:_MOST_FOUND]:
                self._add(title if heading == title else f"{title} › {heading}", page, manual.anchor_of(heading))
        else:
            self._add(tr("Nothing was found. Try fewer words."), None)

    def _add(self, text: str, path: Path | None, anchor: str = "") -> None:
        self._targets.append((path, anchor))
        item = QListWidgetItem(text, self.entries)
        if path is None:
            item.setFlags(Qt.ItemFlag.NoItemFlags)
            item.setFont(font(bold=True))

    def _choose(self, row: int) -> None:
        path, anchor = self._targets[row] if row >= 0 else (None, "")
        if path:
            self.go_to(path, anchor)
            self.page.mark(self.query.text().split(), self.page.position_of(anchor))

    def _next_found(self) -> None:
        if self.query.text().strip():
            self.entries.setCurrentRow((self.entries.currentRow() + 1) % self.entries.count())
