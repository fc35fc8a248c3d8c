"""What the window remembers between starts, in the platform's own place for settings."""

from typing import Any

from PySide6.QtCore import QLocale, QSettings, QStandardPaths, Qt
from PySide6.QtGui import QGuiApplication

from nnviz.core.notation import DEFAULT_NOTATION, NOTATIONS
from nnviz.core.text import LANGUAGES
from nnviz.ui.kit.theme import DARK, LIGHT, THEMES, Theme

DECIMALS = range(1, 11)
_MOST_RECENT = 8


class Preferences(QSettings):
    def __init__(self) -> None:
        folder = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericConfigLocation)
        super().__init__(f"{folder}/nnviz/nnviz.ini", QSettings.Format.IniFormat)

    def _one_of(self, key: str, allowed: Any, default: str) -> str:
        value = str(self.value(key))
        return value if value in allowed else default

    @property
    def language(self) -> str:
        return self._one_of("language", LANGUAGES, "zh" if QLocale().language() == QLocale.Language.Chinese else "en")

    @property
    def theme_name(self) -> str:
        return self._one_of("theme", THEMES, "system")

    @property
    def theme(self) -> Theme:
        dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        return THEMES.get(self.theme_name, DARK if dark else LIGHT)

    @property
    def notation(self) -> str:
        return self._one_of("notation", NOTATIONS, DEFAULT_NOTATION)

    @property
    def decimals(self) -> int:
        return int(self._one_of("decimals", map(str, DECIMALS), "4"))

    @property
    def diagnoses(self) -> bool:
        return str(self.value("diagnoses")).lower() != "false"

    @property
    def read(self) -> dict[str, set[int]]:
        """Return the pages that have been opened, by lesson."""
        pages: dict[str, set[int]] = {}
        for page, _, lesson in (line.partition(" ") for line in str(self.value("read", "")).split("\n")):
            pages.setdefault(lesson, set()).update([int(page)] if page.isdecimal() else [])
        return pages

    def note_read(self, lesson: str, page: int) -> None:
        if page not in self.read.get(lesson, ()):
            self.setValue("read", f"{self.value('read', '')}\n{page} {lesson}")

    @property
    def own_lessons(self) -> list[str]:
        """Return the files of the lessons that the user has opened."""
        return [path for path in str(self.value("lessons", "")).split("\n") if path]

    @own_lessons.setter
    def own_lessons(self, paths: list[str]) -> None:
        self.setValue("lessons", "\n".join(dict.fromkeys(paths)))

    @property
    def recent(self) -> list[str]:
        return [path for path in str(self.value("recent", "")).split("\n") if path]

    def remember(self, path: str) -> None:
        self.setValue("recent", "\n".join(list(dict.fromkeys([path, *self.recent]))[:_MOST_RECENT]))
