"""The View menu: notation, language, theme, zoom and layout."""

from functools import partial
from typing import Any

from PySide6.QtGui import QGuiApplication

from nnviz.core.notation import NOTATIONS
from nnviz.core.text import LANGUAGES, Phrase, language, set_language
from nnviz.ui.features import WindowFeature
from nnviz.ui.kit.application import apply_theme, translate_qt
from nnviz.ui.kit.menus import Key, Menus, MenuSection
from nnviz.ui.kit.preferences import DECIMALS
from nnviz.ui.kit.widgets import translatable
from nnviz.ui.panes.sidebar import TABS
from nnviz.ui.panes.window import PARTS

_THEMES = {"system": Phrase("As the system"), "light": Phrase("Light"), "dark": Phrase("Dark")}
_ZOOM = 1.6


class Appearance(WindowFeature):
    def set_up(self, menus: Menus) -> None:
        self._add_choices(menus["view"])
        self._add_layout_items(menus["view"])
        self.window.transport.language.clicked.connect(lambda: self.set_language("en" if language() == "zh" else "zh"))
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply)

    def _add_choices(self, menu: MenuSection) -> None:
        session, formula = self.session, self.window.formula
        notations = {key: notation.title for key, notation in NOTATIONS.items()}
        choose = partial(self.set_view, "notation")
        formula.notation.setMenu(
            menu.add_choice(Phrase("Notation"), notations, lambda: session.frame.view.notation, choose)
        )
        decimals = {count: str(count) for count in DECIMALS}
        choose = partial(self.set_view, "decimals")
        formula.decimals.setMenu(
            menu.add_choice(Phrase("Decimals"), decimals, lambda: session.frame.view.decimals, choose)
        )
        menu.add_choice(Phrase("Theme"), _THEMES, lambda: session.preferences.theme_name, self.set_theme)
        menu.add_choice(Phrase("Language"), LANGUAGES, language, self.set_language)

    def _add_layout_items(self, menu: MenuSection) -> None:
        window = self.window
        menu.add_separator()
        menu.add(Phrase("Zoom in"), partial(self._zoom, _ZOOM), Key.ZoomIn, "Ctrl+=")
        menu.add(Phrase("Zoom out"), partial(self._zoom, 1 / _ZOOM), Key.ZoomOut)
        menu.add(Phrase("Fit the network"), partial(self._zoom, 0), "Ctrl+0")
        menu.add_separator()
        panels = menu.add_menu(Phrase("Panels"))
        for number, (name, title) in enumerate(TABS.items(), 1):
            panels.add(title, partial(window.sidebar.go_to, name), f"Ctrl+{number}")
        panels.add_separator()
        for name, dock in window.docks.items():
            if name in window.parts:
                translatable(dock, windowTitle=PARTS.get(name, Phrase("Lesson and set-up")))
                panels.insert(dock.toggleViewAction())
        panels.add_separator()
        handles = panels.add(Phrase("Rearrange panels"), lambda: window.show_handles(handles.isChecked()))
        handles.setCheckable(True)
        panels.add(Phrase("Reset the layout"), window.reset_layout)
        menu.add(Phrase("Full screen"), self._toggle_full_screen, Key.FullScreen)

    def set_view(self, key: str, value: Any) -> None:
        self.session.preferences.setValue(key, value)
        self.session.set_view(**{key: value})

    def set_language(self, code: str) -> None:
        self.session.preferences.setValue("language", code)
        set_language(code)
        translate_qt()
        self._apply()

    def set_theme(self, name: str) -> None:
        self.session.preferences.setValue("theme", name)
        self._apply()

    def _apply(self) -> None:
        apply_theme(self.session.preferences.theme)
        self.window.refresh_appearance()
        self.session.note_appearance()

    def _zoom(self, factor: float) -> None:
        if canvas := self.window.canvas:
            canvas.zoom_by(factor)

    def _toggle_full_screen(self) -> None:
        if self.window.isFullScreen():
            self.window.showNormal()
        else:
            self.window.showFullScreen()
