"""The Evaluation window: plots above, and under them a table with the formula of its chosen score."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QProgressBar, QSizePolicy, QWidget

from nnviz.core.edits import Edit, SetOption
from nnviz.core.errors import UserError
from nnviz.core.figures import Prose
from nnviz.core.numbers import typed_number
from nnviz.core.page import Page
from nnviz.core.picks import Pick
from nnviz.core.presenter import View
from nnviz.core.progress import Progress
from nnviz.core.text import Phrase, shown, tr
from nnviz.engine import export
from nnviz.engine.record import Record
from nnviz.engine.run import Run
from nnviz.evaluation.classification import THRESHOLD, Classification
from nnviz.evaluation.evaluation import Evaluation
from nnviz.evaluation.importance import Importance
from nnviz.evaluation.regression import Regression
from nnviz.evaluation.scores import PARTS, Score, ScoreTable, Selection, Titled
from nnviz.session.forward_pass import ForwardPass, PassFrame
from nnviz.studies.cross_validation import CrossValidation, cross_validate
from nnviz.ui.dialogs.base import Dialog, push_button
from nnviz.ui.dialogs.figure import AskSave, FigureDialog
from nnviz.ui.dialogs.score_sheet import ScoreSheet
from nnviz.ui.kit.jobs import Job
from nnviz.ui.kit.widgets import Combo, Hint, IntegerField, ToolButton, container, hbox, label, translatable, vbox
from nnviz.ui.panes.cards import Card, FigureCard, Tabs
from nnviz.ui.panes.formula import FormulaView, PhaseStrip

_TABS = {
    "scores": Phrase("Scores"),
    "classes": Phrase("By class"),
    "clusters": Phrase("Clustering scores"),
    "worst": Phrase("Worst rows"),
    "importance": Phrase("Input importance"),
    "folds": Phrase("Cross-validation"),
}


class _Worker:
    """Does one piece of work at a time in the background. Of those that wait, only the latest is done."""

    def __init__(self, parent: QWidget, failed: Callable[[Exception], object]) -> None:
        self._parent, self._failed = parent, failed
        self._waiting: tuple[Callable[[Progress], Any], Callable[[Any], object]] | None = None
        self.job: Job | None = None

    def submit(self, work: Callable[[Progress], Any], done: Callable[[Any], object]) -> None:
        self._waiting = work, done
        if self.job is None:
            self._next()

    def cancel(self) -> None:
        if self.job:
            self.job.cancel()
        self.job = self._waiting = None

    def _next(self) -> None:
        self.job = None
        if self._waiting:
            (work, done), self._waiting = self._waiting, None
            self.job = Job(self._parent, "", work, partial(self._end, done), partial(self._end, self._failed))

    def _end(self, handle: Callable[[Any], object], result: Any) -> None:
        self._next()
        handle(result)


class _PlotCard(FigureCard):
    def __init__(self, ask_save: AskSave) -> None:
        super().__init__()
        self._ask_save, self._page = ask_save, Page(Prose(()))
        self.title, self.save = label(variant="muted"), ToolButton(Phrase("Save…"), "link", self._save)
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.view.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        self.view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        heading = hbox(self.title, self.controls, self.save)
        heading.setStretchFactor(self.title, 1)
        self.setLayout(vbox(heading, self.view, self.note, margin=(10, 6, 10, 6), gap=2))

    def display(self, titled: Titled | None, decimals: int) -> None:
        self.setVisible(titled is not None)
        if titled:
            self.title.setText(titled.title)
            self.view.setAccessibleName(titled.title)
            self.draw(titled.figure, decimals)
            self._page = Page.of(titled.figure, titled.title, decimals)

    def _save(self) -> None:
        FigureDialog(self.window(), self._page, self._ask_save).show()


class EvaluationDialog(Dialog):
    """Evaluates copies of a run in the background, so nothing here can change or hold up training."""

    def __init__(self, parent: QWidget, ask_save: AskSave) -> None:
        super().__init__(parent, Phrase("Evaluation"), 1400, 820)
        self._ask_save = ask_save
        self.view, self.tab = View(), "scores"
        self.evaluation: Evaluation | None = None
        self._record: Record | None = None
        self._run: Run | None = None  # only `_drawer` uses its model
        self._tables: Mapping[str, ScoreTable] = {}
        self._figures: Mapping[str, Titled] = {}
        self._importance: dict[tuple[str, int], Importance] = {}  # by part and target
        self._folds: CrossValidation | None = None
        self._experiment: Hashable = None
        self._pass: ForwardPass | None = None
        self._picks: tuple[Pick, ...] = ()
        self._loader, self._drawer = _Worker(self, self._load_failed), _Worker(self, self.show_error)
        self._shuffler, self._validator = _Worker(self, self._slow_failed), _Worker(self, self._slow_failed)
        self._build()

    def _build(self) -> None:
        self.part = translatable(Combo(10), accessibleName=Phrase("Rows"))
        self.part.activated.connect(lambda _: self._select(part=self.part.value))
        self.subject, self.subject_name = Combo(12), label(variant="muted")
        self.subject.activated.connect(lambda _: self._choose_subject())
        self.threshold = translatable(
            QLineEdit(),
            accessibleName=Phrase("Decision threshold"),
            placeholderText=Phrase("drag the star"),
            toolTip=Phrase("Type a threshold, or drag the star along the ROC or P-R curve."),
        )
        self.threshold.setFixedWidth(110)
        self.threshold.editingFinished.connect(self._type_threshold)
        self.own = ToolButton(Phrase("Reset"), "link", lambda: self._select(threshold=None))
        self.cutting = container(hbox(label(Phrase("Decision threshold"), "muted"), self.threshold, self.own))
        self.status, self.progress = Hint(), QProgressBar(textVisible=False)
        self.progress.setMaximumWidth(90)
        self.cancel = push_button(Phrase("Cancel"), self._cancel_slow)
        self.fold_count = translatable(IntegerField(2, 20, 5), accessibleName=Phrase("Folds"))
        self.validate = push_button(Phrase("Cross-validate"), self.cross_validate)
        self.validating = container(hbox(label(Phrase("Folds"), "muted"), self.fold_count, self.validate))
        choices = label(Phrase("Rows"), "muted"), self.part, self.subject_name, self.subject, self.cutting
        bar = hbox(*choices, self.status, 16, self.progress, self.cancel, self.validating)
        bar.setStretchFactor(self.status, 1)

        self.cards = [_PlotCard(self._ask_save) for _ in range(3)]
        self.plots = container(hbox(*self.cards, gap=8))
        for card in self.cards:
            card.view.edited.connect(self._edit)
            card.view.picked.connect(self._pick)
        self.tabs, self.sheet, self.formula, self.phases = Tabs(), ScoreSheet(), FormulaView(), PhaseStrip()
        self.tabs.chosen.connect(self.turn_to)
        self.sheet.moved.connect(self._explain)
        self.phases.chosen.connect(self._draw_pass)
        self.save = ToolButton(Phrase("Save…"), "link", self._save_table)
        tables, working = Card(), Card()
        tables.setLayout(vbox(hbox(self.tabs, self.save), self.sheet, None, margin=(10, 6, 10, 6), gap=2))
        tables.layout().setStretchFactor(self.sheet, 100)  # type: ignore[union-attr]
        working.setLayout(vbox(self.phases, self.formula, margin=(12, 8, 12, 6), gap=1))
        lower = container(hbox(tables, working, gap=8))
        for widget in (self.plots, lower, tables, working):
            widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        layout = vbox(bar, self.error_label, self.plots, lower, margin=10, gap=8)
        layout.setStretchFactor(self.plots, 11)
        layout.setStretchFactor(lower, 10)
        self.setLayout(layout)
        self.setMinimumSize(900, 540)
        self._show_progress()
        self._clear()

    @property
    def busy(self) -> bool:
        return any(worker.job for worker in (self._loader, self._drawer, self._shuffler, self._validator))

    @property
    def cross_validating(self) -> bool:
        return self._validator.job is not None

    def done(self, result: int) -> None:
        for worker in (self._loader, self._drawer, self._shuffler, self._validator):
            worker.cancel()
        super().done(result)

    def shut_down(self) -> None:
        """Close, and wait for any cross-validation to end its processes."""
        job = self._validator.job
        self.reject()
        if job:
            job.join()

    # Following the run

    def note_training(self) -> None:
        """Say that the scores are those of an earlier moment."""
        self.status.set_text(tr("Training. The scores follow when it pauses."))

    def follow(self, record: Record, experiment: Hashable) -> None:
        """Evaluate a run. Cross-validation is kept for as long as `experiment` stays the same."""

        def load(_: Progress) -> tuple[Run, Evaluation]:
            run = Run(record)
            return run, run.evaluate()

        same = experiment == self._experiment
        if not same:
            self._validator.cancel()
            self._experiment, self._folds = experiment, None
        self._loader.cancel()
        self._shuffler.cancel()
        self._show_progress()
        self.status.set_text(tr("Evaluating…"))
        self._loader.submit(load, lambda found: self._loaded(record, same, *found))

    def _loaded(self, record: Record, same: bool, run: Run, evaluation: Evaluation) -> None:
        self._drawer.cancel()
        self._shuffler.cancel()
        if same and self.evaluation:
            evaluation = replace(evaluation, selection=self.evaluation.selection)
        self._record, self._run, self.evaluation, self._importance = record, run, evaluation, {}
        self.status.set_text(tr("{network}, after {steps} updates", network=run.kind.title, steps=f"{run.step:,}"))
        self.redraw()

    def _load_failed(self, error: Exception) -> None:
        self._drawer.cancel()
        self._clear()
        self.show_error(error)

    def _clear(self) -> None:
        """Take away all scores, which could be read as those of the present run."""
        self.evaluation = self._record = self._run = self._pass = None
        self.status.set_text("")
        self.tabs.set_options({}, "")
        self.sheet.display(None)
        self.formula.display((), "")
        self.part.set_options({}, None)
        for widget in (*self.cards, self.phases, self.subject, self.subject_name, self.cutting, self.validating):
            widget.hide()
        self.save.setEnabled(False)

    # Choosing

    def _select(self, **changes: Any) -> None:
        if self.evaluation:
            self.evaluation = replace(self.evaluation, selection=replace(self.evaluation.selection, **changes))
            self.redraw()

    def _choose_subject(self) -> None:
        if self.evaluation and isinstance(self.evaluation.supervised, Regression):
            self._select(target=self.subject.value)
        else:
            self._select(positive=self.subject.value, threshold=None)

    def _type_threshold(self) -> None:
        if not self.threshold.isModified():
            return
        self.threshold.setModified(False)
        value = typed_number(self.threshold.text())
        if value is None and self.threshold.text().strip():
            self.show_error(UserError(tr("A threshold must be a finite number.")))
        else:
            self._select(threshold=value)

    def _edit(self, edit: Edit, _: object) -> None:
        """Take what changes the view. An edit of the network has no place here."""
        if isinstance(edit, SetOption) and edit.key == THRESHOLD:
            self._select(threshold=edit.value)
        elif isinstance(edit, SetOption):
            self.view = replace(self.view, options={**self.view.options, edit.key: edit.value})
            self._draw_pass(self.phases.current)

    def turn_to(self, tab: str) -> None:
        self.tab = tab
        if tab != "importance":
            self._shuffler.cancel()
        self._display()

    # Showing

    def redraw(self) -> None:
        """Make the tables and plots again, for the selection and the language as they are now."""
        if evaluation := self.evaluation:
            self._drawer.submit(lambda _: (evaluation.tables(), evaluation.figures()), self._drawn)

    def _drawn(self, made: tuple[Mapping[str, ScoreTable], Mapping[str, Titled]]) -> None:
        self._tables, self._figures = made
        self.show_error(None)
        self._display()

    def _display(self) -> None:
        if not (self.evaluation and self._run):
            return
        task, chosen = self.evaluation.supervised, self.evaluation.selection
        self._display_choices(self.evaluation)
        retrainable = task is not None and not self._run.data.clock
        self.validating.setVisible(retrainable)
        offered = [key for key in _TABS if key in self._tables or (retrainable and key in ("importance", "folds"))]
        self.tab = self.tab if self.tab in offered else offered[0]
        self.tabs.set_options({key: tr(_TABS[key]) for key in offered}, self.tab)
        table, figures = self._tables.get(self.tab), list(self._figures.values())
        if self.tab == "folds" and self._folds:
            table = self._folds.table()
        elif self.tab == "importance" and (importance := self._importance.get((chosen.part, chosen.target))):
            table, figures = importance.table(), [importance.figure()]
        elif self.tab == "importance":
            self._shuffle(chosen)
        self._pass = None
        self.phases.hide()
        self._display_figures(figures)
        self.sheet.display(table, self.view.decimals)
        self.save.setEnabled(table is not None)
        self._show_progress()
        self._explain()

    def _display_choices(self, evaluation: Evaluation) -> None:
        task, chosen = evaluation.supervised, evaluation.selection
        self.part.set_options({key: tr(PARTS[key]) for key in evaluation.parts}, chosen.part)
        options: dict[int | None, str] = {}
        name, current = tr("Target"), None
        if isinstance(task, Regression):
            options, current = dict(enumerate(map(shown, task.targets))), chosen.target
        elif task and task.ranked:
            options = {None: tr("each in turn")} if len(task.classes) > 2 else {}
            options |= dict(enumerate(map(shown, task.classes)))
            name, current = tr("Positive class"), task.positive(chosen)
        self.subject.set_options(options, current)
        self.subject.setAccessibleName(name)
        self.subject_name.setText(name)
        for widget in (self.subject, self.subject_name):
            widget.setVisible(len(options) > 1)
        self.cutting.setVisible(isinstance(task, Classification) and task.ranked and current is not None)
        self.threshold.setText("" if chosen.threshold is None else repr(chosen.threshold))
        self.own.setEnabled(chosen.threshold is not None)

    def _display_figures(self, figures: list[Titled]) -> None:
        self.plots.setVisible(bool(figures))
        for k, card in enumerate(self.cards):
            card.display(figures[k] if k < len(figures) else None, self.view.decimals)

    def _explain(self) -> None:
        """Show the working of the current cell: a score's formula, or a row's forward pass."""
        table, place = self.sheet.table, self.sheet.place
        if self.sheet.isHidden():
            waiting = self._shuffler.job or self._validator.job
            idle = tr("Press Cross-validate to train again on each fold.") if self.tab == "folds" else ""
            self.formula.display((), tr("Evaluating…") if waiting else idle)
        elif place and table.places:
            self._open_row(table.places[place[0]])
        elif place and isinstance(score := table.rows[place[0]][place[1]], Score):
            self.formula.display(tuple(each.line(self.view.decimals) for each in score.formulas), tr(score.sentence))
        elif self.tab == "worst":
            self.formula.display((), tr("Click a row to see its forward pass.") if table.places else "")
        else:
            self.formula.display((), tr("Click a score to see its formula, with the numbers."))

    def _save_table(self) -> None:
        rows = self.sheet.table.values()
        if path := self._ask_save(self.tab, *export.TABLES):
            self.try_to(lambda: export.write_table(rows, path))

    # A row's forward pass

    def _open_row(self, place: int) -> None:
        assert self._run and self.evaluation
        self.view = replace(self.view, options={})
        run, part, view = self._run, self.evaluation.selection.part, self.view

        def work(_: Progress) -> tuple[ForwardPass, PassFrame]:
            forward = ForwardPass(run, part, place)
            return forward, forward.frame(view)

        self._pass, self._picks = None, ()
        self._drawer.submit(work, lambda made: self._display_pass(*made))

    def _pick(self, pick: Pick) -> None:
        self._picks = (pick, *(other for other in self._picks if other.part != pick.part))
        self._draw_pass(None)

    def _draw_pass(self, phase: int | None) -> None:
        if forward := self._pass:
            work = partial(forward.frame, self.view, phase, self._picks)
            self._drawer.submit(lambda _: work(), partial(self._display_pass, forward))

    def _display_pass(self, forward: ForwardPass, frame: PassFrame) -> None:
        table, place = self.sheet.table, self.sheet.place
        if not (place and table.places):  # the user has moved on
            return
        self._pass = forward
        title = tr("Forward pass: {row}", row=f"{table.header[0]} {table.sheet().rows[place[0]][0]}")
        self._display_figures([Titled(title, frame.network)])
        self.phases.display(frame.titles, frame.phase, frame.phase)
        self.phases.setVisible(len(frame.titles) > 1)
        self.formula.display(frame.lines, frame.sentence)

    # Slow work, each on a run of its own

    def _shuffle(self, chosen: Selection) -> None:
        def found(importance: Importance) -> None:
            self._importance[chosen.part, chosen.target] = importance
            self._display()

        if record := self._record:
            self._start(self._shuffler, lambda progress: Run(record).importance(chosen, progress), found)

    def cross_validate(self) -> None:
        def found(folds: CrossValidation) -> None:
            self._folds = folds
            self._show_progress()
            if self.tab == "folds":
                self._display()

        if record := self._record:
            count, self._folds = self.fold_count.value(), None
            self.show_error(None)
            self._start(self._validator, lambda progress: cross_validate(Run(record), count, progress), found)
            self.turn_to("folds")

    def _start(self, worker: _Worker, work: Callable[[Progress], Any], done: Callable[[Any], object]) -> None:
        worker.cancel()
        worker.submit(work, done)
        self.progress.setValue(0)
        if worker.job:
            worker.job.progressed.connect(self._set_progress)

    def _set_progress(self, share: float) -> None:
        self.progress.setValue(round(100 * share))

    def _show_progress(self) -> None:
        for widget in (self.progress, self.cancel):
            widget.setVisible(bool(self._shuffler.job or self._validator.job))
        self.validate.setEnabled(not self.cross_validating)

    def _cancel_slow(self) -> None:
        self._validator.cancel()
        self.turn_to("scores" if self._shuffler.job else self.tab)

    def _slow_failed(self, error: Exception) -> None:
        self._show_progress()
        self._explain()
        self.show_error(error)
