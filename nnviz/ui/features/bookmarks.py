"""Named moments of a run."""

from functools import partial

from PySide6.QtWidgets import QInputDialog, QMenu

from nnviz.core.text import Phrase, tr
from nnviz.engine.record import Bookmark
from nnviz.session.frame import Frame
from nnviz.ui.features import WindowFeature, menu_text
from nnviz.ui.kit.menus import Menus

_LONGEST_NAME = 80


class Bookmarks(WindowFeature):
    def set_up(self, menus: Menus) -> None:
        self.window.curves.plot.bookmark_clicked.connect(self.session.go_to_bookmark)
        menu = menus["run"].add_menu(Phrase("Bookmarks"))
        menu.add(Phrase("Bookmark this moment…"), self.add, "M")
        menu.add(Phrase("Remove the bookmark here"), self.remove, "Shift+M")
        menu.add(Phrase("Next bookmark"), partial(self.session.go_to_next_bookmark, 1), "Alt+Right")
        menu.add(Phrase("Previous bookmark"), partial(self.session.go_to_next_bookmark, -1), "Alt+Left")
        menu.add_list(Phrase("Go to"), self._list)

    def filter_frame(self, frame: Frame) -> Frame:
        self.window.curves.bookmarks = self._all
        return frame

    @property
    def _all(self) -> tuple[Bookmark, ...]:
        return self.session.state.snapshot.bookmarks

    def _here(self) -> Bookmark:
        """Return the bookmark at the moment on the screen, or else one to suggest."""
        frame = self.session.frame
        position, unit = frame.position, tr(frame.setup.experiment.kind.epoch_name)
        phase = position.phase if position.step == position.done else None
        new = Bookmark(position.done, phase, f"{unit} {position.step // position.per_epoch + 1}")
        return next((each for each in self._all if each.moment == new.moment), new)

    def add(self) -> None:
        """Ask for a name for this moment. One that has a bookmark is renamed."""
        here = self._here()
        self.session.pause()
        name, agreed = QInputDialog.getText(self.window, tr("Bookmark"), tr("A name for this moment"), text=here.name)
        if agreed:
            self.session.set_bookmark(here._replace(name=name.strip()[:_LONGEST_NAME] or here.name))

    def remove(self) -> None:
        if (here := self._here()) in self._all:
            self.session.set_bookmark(here._replace(name=""))

    def _list(self, menu: QMenu) -> None:
        for bookmark in self._all:
            menu.addAction(menu_text(bookmark.name), partial(self.session.go_to_bookmark, bookmark))
