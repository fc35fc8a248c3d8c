"""The QApplication, with our fonts, icon and style."""

import os
import sys
from dataclasses import asdict
from string import Template

from PySide6.QtCore import QLibraryInfo, QTranslator, qInstallMessageHandler
from PySide6.QtGui import QFontDatabase, QIcon, QPalette
from PySide6.QtWidgets import QApplication, QFileDialog

from nnviz.core.resources import RESOURCES
from nnviz.core.text import language, tr
from nnviz.ui.kit import theme

_QT_TRANSLATIONS = {"zh": "qtbase_zh_CN"}
# With Windows' own font engine, Qt cannot embed our fonts, and a PDF gets outlines in place of text.
_WINDOWS = "windows:fontengine=freetype"


def application(*arguments: str) -> QApplication:
    if sys.platform == "win32" and not arguments and "QT_QPA_PLATFORM" not in os.environ:
        arguments = ("-platform", _WINDOWS)
    os.environ.setdefault("QT_NO_GUI_THREADPOOL", "1")  # waiting for painting threads costs more than they save
    app = QApplication.instance() or QApplication(["nnviz", *arguments])
    assert isinstance(app, QApplication)
    if not app.property("configured"):
        app.setProperty("configured", True)
        app.setApplicationName("nnviz")
        app.setOrganizationName("nnviz")
        app.setStyle("Fusion")
        app.setWindowIcon(QIcon(str(RESOURCES / "icons" / "nnviz.svg")))
        for file in (RESOURCES / "fonts").glob("*.?tf"):
            # On Windows, FreeType cannot open a path with characters that the system's code page lacks.
            if QFontDatabase.addApplicationFont(str(file)) < 0:
                QFontDatabase.addApplicationFontFromData(file.read_bytes())
        app.setFont(theme.font())
        app.focusWindowChanged.connect(_label_file_dialog)
    return app


def headless() -> None:
    """Start Qt with no display, unless it is running already."""
    if QApplication.instance() is None:
        # The offscreen platform warns of window features that it lacks, and that a picture does not need.
        qInstallMessageHandler(lambda *_: None)
        os.environ["QT_ENABLE_HIGHDPI_SCALING"] = "0"  # a picture's size does not depend on the screen
    # On Windows the offscreen platform has no system fonts, which rare characters need.
    application("-platform", _WINDOWS if sys.platform == "win32" else "offscreen")


def translate_qt() -> None:
    """Put Qt's own buttons, file dialogs and context menus into the current language."""
    app = application()
    if former := app.findChild(QTranslator, "nnviz"):
        app.removeTranslator(former)
    if name := _QT_TRANSLATIONS.get(language()):
        translator = former or QTranslator(app)
        translator.setObjectName("nnviz")
        translator.load(name, QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath))
        app.installTranslator(translator)


def _label_file_dialog() -> None:
    """Translate the two labels of Qt's file dialog that its own translation lacks."""
    if isinstance(dialog := QApplication.activeModalWidget(), QFileDialog):
        dialog.setLabelText(QFileDialog.DialogLabel.LookIn, tr("Look in:"))
        dialog.setLabelText(QFileDialog.DialogLabel.FileType, tr("Files of type:"))


def apply_theme(chosen: theme.Theme) -> None:
    app = application()
    if app.property("theme") == chosen.name:
        return
    app.setProperty("theme", chosen.name)
    theme.use(chosen)
    app.setPalette(palette_of(chosen))
    app.setStyleSheet(style_sheet_of(chosen))


def palette_of(chosen: theme.Theme) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(chosen.ink("card"), chosen.ink("card"))
    for ink, roles in {
        "text": (role.WindowText, role.Text, role.ButtonText, role.ToolTipText),
        "card": (role.Base, role.Button, role.ToolTipBase, role.HighlightedText),
        "page": (role.AlternateBase,),
        "accent": (role.Highlight, role.Link, role.Accent),
        "muted": (role.PlaceholderText,),
    }.items():
        for each in roles:
            palette.setColor(each, chosen.ink(ink))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, chosen.ink("muted", 0.6))
    return palette


def style_sheet_of(chosen: theme.Theme) -> str:
    sheet = Template((RESOURCES / "style.qss").read_text("utf-8"))
    return sheet.substitute(asdict(chosen), icons=(RESOURCES / "icons").as_posix())
