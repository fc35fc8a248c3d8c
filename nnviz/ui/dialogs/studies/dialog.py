"""The window in which a study is chosen or composed, run and read."""

from functools import partial
from pathlib import Path
from string import Template

from PySide6.QtCore import QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QKeySequence, QResizeEvent, QScreen, QShortcut
from PySide6.QtWidgets import QMenu, QProgressBar, QWidget

from nnviz.core.errors import UserError
from nnviz.core.text import Phrase, tr
from nnviz.course import report
from nnviz.course.sources import files_read
from nnviz.engine import export
from nnviz.studies import study_file
from nnviz.studies.pages import notes, study_page
from nnviz.studies.results import Results
from nnviz.studies.running import run_study
from nnviz.studies.study import Study
from nnviz.ui.dialogs.base import Dialog
from nnviz.ui.dialogs.choosing import ask_open, ask_save, may_read
from nnviz.ui.dialogs.figure import FigureDialog
from nnviz.ui.dialogs.studies.composer import Composer
from nnviz.ui.dialogs.studies.findings import Findings
from nnviz.ui.kit.jobs import Job
from nnviz.ui.kit.theme import theme
from nnviz.ui.kit.widgets import (
    Combo,
    ToolButton,
    container,
    hbox,
    label,
    retranslate,
    scroll_area,
    set_or_hide,
    translatable,
    vbox,
)

COMPOSED, OPENED = "/own", "/opened"  # no file has such a name, so no bundled study has
_WIDTH, _HEIGHT, _SIDE = 1260, 610, 300  # at which the lettering is as small as the main window's
_REDRAW = 1000  # milliseconds between showings of the results so far
_STYLE = Template("""
QWidget { font-size: ${text}px; }
QDialog { background: $page; }
QLabel[variant="heading"] { font-size: ${heading}px; }
QLabel[variant="muted"], QHeaderView::section,
QToolButton[variant="link"], QToolButton[variant="tab"] { font-size: ${small}px; }
QLabel[variant="section"] { font-size: ${section}px; }
QToolButton[variant="boxed"] { background: $card; }
QSplitter::handle { background: transparent; }
QTableView { border: none; outline: none; }
QProgressBar { border: none; border-radius: 4px; background: $border; max-height: 8px; }
QProgressBar::chunk { border-radius: 4px; background: $accent; }
""")


def _plan(study: Study) -> str:
    factors = []
    if len(study.arms) > 1:
        factors.append(tr("{count} variants", count=len(study.arms)))
    if study.seeds > 1:
        factors.append(tr("{count} seeds", count=study.seeds))
    if study.folds:
        factors.append(tr("{count} folds", count=study.folds))
    runs = tr("{count} runs", count=study.count) if factors else tr("One run")
    return f"{' × '.join(factors)} = {runs}" if len(factors) > 1 else runs


class StudyDialog(Dialog):
    """The window of studies. Closing it cancels a study that is running, and keeps the arms and results."""

    opened = Signal(object)  # the Experiment that repeats a run
    report_wanted = Signal(object, object, object)  # of these results, with this chart, at this path
    failed = Signal(object)  # through no mistake of the user's

    def __init__(self, window: QWidget) -> None:
        super().__init__(window, Phrase("Studies"), 2 * _WIDTH, 2 * _HEIGHT)
        # A child would always cover the main window, where arms are set up and runs are opened.
        self.setParent(None, Qt.WindowType.Window)
        self.move(window.frameGeometry().topLeft() + QPoint(10, 4))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose, False)
        self.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
        self.studies, self.key = dict(study_file.bundled()), COMPOSED
        self.results: dict[str, Results] = {}
        self.job: Job | None = None
        self._so_far: list[Results] = []
        self._zoom = 1.0
        self._timer = QTimer(self, interval=_REDRAW)
        self._timer.timeout.connect(self._catch_up)
        self.setLayout(vbox(self._bar(), self.error_label, self._body(), margin=8, gap=8))
        self.layout().setStretch(2, 1)  # type: ignore[union-attr]
        QShortcut(QKeySequence("Ctrl+R"), self, self.run)
        QShortcut(QKeySequence("F11"), self, self._toggle_full_screen)
        self._clicker = [
            QShortcut(QKeySequence(key), self, act, enabled=False)
            for key, act in (("PgDown", self._go_on), ("PgUp", self.reject))
        ]
        self.refresh_appearance()

    def _bar(self) -> QWidget:
        self.chooser = translatable(Combo(34), accessibleName=Phrase("Study"))
        self.chooser.activated.connect(self._choose)
        self.open_file = ToolButton(Phrase("Open…"), "boxed", self._ask_open)
        self.progress = translatable(QProgressBar(maximum=100, textVisible=False), accessibleName=Phrase("Progress"))
        self.status = label(variant="muted")
        self.start = ToolButton(Phrase("Run"), "primary", self.run)
        self.stop = ToolButton(Phrase("Cancel"), "boxed", self.cancel)
        self.export, menu = ToolButton(Phrase("Export"), "boxed"), QMenu(self)
        translatable(menu.addAction("", self._save_picture), text=Phrase("Chart and table as a picture…"))
        translatable(menu.addAction("", self._save_runs), text=Phrase("Every run as a table…"))
        translatable(menu.addAction("", self._save_report), text=Phrase("Report…"))
        self.export.setMenu(menu)
        parts = self.chooser, self.start, self.stop, self.progress, self.status, None, self.open_file, self.export
        return container(hbox(*parts, gap=8))

    def _body(self) -> QWidget:
        self.title, self.question = label(variant="heading", wrap=True), label(wrap=True)
        self.plan, self.notes = label(variant="muted", wrap=True), label(variant="muted", wrap=True)
        self.finding = label(wrap=True)
        self.answer = container(vbox(label(Phrase("FINDING"), "section"), self.finding, margin=8, gap=3), "tip")
        self.composer, self.findings = Composer(), Findings()
        self.composer.changed.connect(self._describe)
        self.composer.saved.connect(self._save_study)
        self.findings.opened.connect(self.opened)
        self.findings.options_changed.connect(self._describe)
        story = vbox(self.title, self.question, self.composer, self.plan, self.answer, self.notes, None, gap=8)
        self.side = container(vbox(scroll_area(container(story)), margin=10), "card")
        for text in (self.title, self.question, self.finding, self.notes):
            text.setMinimumWidth(1)  # or one long word would push the rest out of sight
        return container(hbox(self.side, self.findings, gap=8))

    # Appearance

    def refresh_appearance(self) -> None:
        """Word and colour everything again, after a change of language or theme."""
        retranslate(self)
        self.composer.refresh_appearance()
        self._style()
        self._display()

    def _style(self) -> None:
        sizes = {name: round(size * self._zoom) for name, size in (("text", 13), ("heading", 16), ("small", 12))}
        self.setStyleSheet(_STYLE.substitute(vars(theme()), section=round(11 * self._zoom), **sizes))
        self.side.setFixedWidth(round(_SIDE * self._zoom))
        self.progress.setFixedWidth(round(180 * self._zoom))
        self.findings.magnify(self._zoom)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Enlarge everything on a larger screen, to be read from the back of a room."""
        zoom = max(int(10 * min(self.width() / _WIDTH, self.height() / _HEIGHT)) / 10, 1.0)
        if zoom != self._zoom:
            self._zoom = zoom
            self._style()

    def _toggle_full_screen(self) -> None:
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)

    def present_on(self, screen: QScreen) -> None:
        """Fill a presentation's screen, and obey its clicker until the window is closed."""
        self.move(screen.geometry().topLeft())
        self.setWindowState(Qt.WindowState.WindowFullScreen)
        for key in self._clicker:
            key.setEnabled(True)

    def _go_on(self) -> None:
        """Run the study, and once it has run go back to the lecture."""
        if self.is_complete:
            self.reject()
        else:
            self.run()

    @property
    def is_complete(self) -> bool:
        return self.key in self.results and self.results[self.key].complete

    def _display(self) -> None:
        offered = {key: " ".join(str(study.title).split()) or tr("Study") for key, study in self.studies.items()}
        self.chooser.set_options(offered | {COMPOSED: tr("Compose your own…")}, self.key)
        results, running = self.results.get(self.key), self.job is not None
        had_focus = self.focusWidget() in (self.start, self.stop)
        self.start.setVisible(not running)
        self.stop.setVisible(running)
        if had_focus:
            (self.stop if running else self.start).setFocus()
        self.progress.setVisible(running)
        self.export.setEnabled(results is not None)
        waiting = tr("The first runs are training…") if running else tr("What do you expect? Press Run to find out.")
        self.findings.display(results, waiting)
        self._describe()

    def _describe(self) -> None:
        results, study = self.results.get(self.key), self.studies.get(self.key)
        self.composer.setVisible(study is None)
        self.title.setText(str(study.title) if study else "")
        self.question.setText(study.question_text if study else "")
        for text in (self.title, self.question):
            text.setVisible(bool(text.text()))
        self.finding.setText(study.finding_text if study and results and results.complete else "")
        self.answer.setVisible(bool(self.finding.text()))
        try:
            self.plan.setText(_plan(study or self.composer.study()))
        except UserError:  # half typed; Run says what is wrong
            self.plan.clear()
        set_or_hide(self.notes, notes(results, self.findings.chart_options) if results else "")
        if results and results.complete and not self.job:
            self.status.setText(tr("Finished in {seconds} s", seconds=f"{results.seconds:.1f}"))
        elif results:
            done = tr("{done} of {count} runs", done=len(results.outcomes), count=results.study.count)
            self.status.setText(done if self.job else tr("Stopped after {runs}", runs=done))
        else:
            self.status.clear()

    # Choosing

    def turn_to(self, key: str) -> None:
        if key != self.key:
            self.cancel()
            self.key = key
        self.show_error(None)
        self._display()

    def show_study(self, study: Study) -> None:
        """Show a study that is not bundled."""
        self.cancel()
        self.studies[OPENED] = study
        self.results.pop(OPENED, None)
        self.turn_to(OPENED)

    def _choose(self) -> None:
        self.turn_to(self.chooser.value)
        if self.key == COMPOSED and not self.composer.rows:
            self.composer.wanted.emit()

    def _ask_open(self) -> None:
        if path := ask_open(self, tr("Open a study"), "TOML (*.toml)"):
            self.try_to(lambda: self._open(path))

    def _open(self, path: Path) -> None:
        study = study_file.read(path)
        if may_read(self, study, path):
            self.show_study(study)

    # Running

    def run(self) -> None:
        if not self.job:
            self.try_to(self._start)

    def _start(self) -> None:
        study = self.studies.get(self.key) or self.composer.study()
        so_far = self._so_far = []

        def keep(results: Results) -> None:
            so_far[:] = [results]

        self.results.pop(self.key, None)
        self.progress.setValue(0)
        self.job = Job(self, "", lambda progress: run_study(study, progress, keep), self._finish, self._fail)
        self.job.progressed.connect(self._show_progress)
        self._timer.start()
        self._display()

    def _show_progress(self, share: float) -> None:
        if self.sender() is self.job:
            self.progress.setValue(int(100 * share))

    def _catch_up(self) -> None:
        if self._so_far and self._so_far[0] is not self.results.get(self.key):
            self.results[self.key] = self._so_far[0]
            self._display()

    def _finish(self, results: Results | None) -> None:
        self._timer.stop()
        self.job = None
        for latest in [results] if results else self._so_far[:]:
            self.results[self.key] = latest
        self._display()

    def _fail(self, error: Exception) -> None:
        self._finish(None)
        if isinstance(error, UserError):
            self.show_error(error)
        else:
            self.failed.emit(error)

    def cancel(self) -> None:
        """Stop the study, keeping the runs that have finished."""
        if self.job:
            self.job.cancel()
            self._finish(None)

    def done(self, result: int) -> None:
        self.cancel()
        if self._clicker[0].isEnabled():
            self.setWindowState(Qt.WindowState.WindowNoState)
        for key in self._clicker:
            key.setEnabled(False)
        super().done(result)

    # Saving

    def _stem(self) -> str:
        study = self.studies.get(self.key)
        return study.name if study and study.name else "study"

    def _save_study(self) -> None:
        def save() -> None:
            study = self.composer.study()
            if path := ask_save(self, self._stem(), ".toml", inputs=files_read(study)):
                study_file.write(study, path)

        self.try_to(save)

    def _save_report(self) -> None:
        results = self.results[self.key]
        if path := ask_save(self, self._stem(), *report.SUFFIXES, inputs=files_read(results.study)):
            self.report_wanted.emit(results, self.findings.chart_options, path)

    def _save_picture(self) -> None:
        results, chart_options = self.results[self.key], self.findings.chart_options
        ask = partial(ask_save, self, inputs=files_read(results.study))
        FigureDialog(self, study_page(results, chart_options), ask, self._stem()).show()

    def _save_runs(self) -> None:
        results = self.results[self.key]
        if path := ask_save(self, self._stem(), *export.TABLES, inputs=files_read(results.study)):
            self.try_to(lambda: export.write_table(results.rows(), path))
