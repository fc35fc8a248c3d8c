"""The form “Work a problem”: the givens on the left, and the diagram or the answer on the right."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QApplication, QCheckBox, QSplitter, QStackedWidget, QWidget

from nnviz.core.edits import Assign, Edit
from nnviz.core.errors import UserError
from nnviz.core.figures import drawn_parameters
from nnviz.core.hand_problem import FIND, Goal
from nnviz.core.picks import Pick
from nnviz.core.presenter import View
from nnviz.core.progress import Progress
from nnviz.core.text import Phrase, tr
from nnviz.course.documents.blocks import Document
from nnviz.course.documents.plain_text import plain_text
from nnviz.course.form_filling import fill
from nnviz.course.problem_form import PARAMETER, CellError, Grid, Layout, Place, ProblemForm
from nnviz.course.solution import worked_solution
from nnviz.engine.experiment import Experiment, kinds
from nnviz.engine.run import Run
from nnviz.ui.dialogs.base import Dialog, push_button
from nnviz.ui.dialogs.document_view import DocumentView
from nnviz.ui.dialogs.givens import Field, GivensSheet
from nnviz.ui.kit.form import Form
from nnviz.ui.kit.jobs import Job
from nnviz.ui.kit.widgets import Combo, Segments, ToolButton, container, hbox, label, scroll_area, translatable, vbox
from nnviz.ui.views.any import StackView

TITLE = Phrase("Work a problem")
_HINT = Phrase(
    "Tab or Enter goes on. You can paste a block, or write 1/2 or bits as 1100. A grey value is used if you type none."
)
_DIAGRAM, _ANSWER = "diagram", "answer"


def _solved(experiment: Experiment, view: View, progress: Progress) -> Document:
    return worked_solution(Run(experiment), view, experiment.goal or Goal(), progress)[0]


class ProblemDialog(Dialog):
    """A hand problem and its solution. It keeps a form for each network, and closing only hides it."""

    stepped = Signal(object)  # an Experiment
    saved = Signal(object)
    exported = Signal(object)  # a Document

    def __init__(self, parent: QWidget, model: str, view: View) -> None:
        super().__init__(parent, TITLE, 1240, 760)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose, False)
        self.form = ProblemForm(model, view)
        self.forms = {model: self.form}
        self.shown: Layout | None = None  # the last layout that the form gave
        self.solution: Document | None = None
        self._job: Job | None = None
        self._last_filled: Place | None = None
        halves = QSplitter()
        halves.addWidget(self._givens_half())
        halves.addWidget(self._answer_half())
        halves.setChildrenCollapsible(False)
        halves.setSizes([560, 640])
        self.setLayout(vbox(halves, margin=10))
        QShortcut(QKeySequence("Ctrl+Return"), self, self.solve)
        self.refresh()

    def _givens_half(self) -> QWidget:
        self.network = translatable(Combo(24), accessibleName=Phrase("Network"))
        self.network.activated.connect(self._choose_network)
        self.sizes, self.sheet, self.count = GivensSheet(44), GivensSheet(), GivensSheet(44)
        for sheet in self.sheets:
            sheet.entered.connect(self._enter)
            sheet.moved.connect(self._move)
        self.choices, self.variants = Form(), Form()
        for settings in (self.choices, self.variants):
            settings.changed.connect(self._choose)
            settings.refused.connect(self.show_error)
            settings.setMaximumWidth(340)
        self.unbiased = translatable(QCheckBox(), text=Phrase("The units have no thresholds or biases"))
        self.unbiased.clicked.connect(self._choose_unbiased)
        self.more = container(vbox(self.unbiased, self.variants))
        self.more.hide()
        self.disclosure = ToolButton(Phrase("Variants…"), "link", self._disclose)
        self.disclosure.setCheckable(True)
        self.find_what = translatable(Combo(20), accessibleName=FIND.label)
        self.find_what.activated.connect(self._choose_goal)
        self.solve_button = ToolButton(
            Phrase("Solve"), "primary", self.solve, Phrase("Write out the answer (Ctrl+Enter)")
        )
        body = vbox(self.sheet, self.choices, self.more, None, margin=(0, 0, 6, 0))
        self.area = scroll_area(container(body))
        self.area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        clear = ToolButton(Phrase("Clear the numbers"), "link", self.clear, Phrase("A second click puts them back"))
        clear.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        head = hbox(label(Phrase("Network"), "muted"), self.network, None, self.disclosure, clear)
        foot = hbox(label(FIND.label, "muted"), self.find_what, self.count, None, self.solve_button)
        hint = label(_HINT, "small", wrap=True)
        return container(vbox(head, self.sizes, self.area, self.error_label, hint, foot, margin=(0, 0, 8, 0), gap=8))

    def _answer_half(self) -> QWidget:
        self.tabs = Segments({_DIAGRAM: Phrase("Diagram"), _ANSWER: Phrase("Solution and answer")})
        self.tabs.chosen.connect(self._choose_tab)
        self.diagram, self.answer, self.pages = StackView(), DocumentView(), QStackedWidget()
        translatable(self.answer, accessibleName=Phrase("Solution and answer"))
        self.diagram.edited.connect(self._take_edit)
        self.diagram.picked.connect(self._go_to_pick)
        self.pages.addWidget(self.diagram)
        self.pages.addWidget(self.answer)
        self.to_end = ToolButton(Phrase("To the answer ↓"), "link", self.answer.go_to_end)
        self.buttons = {
            "step": push_button(Phrase("Step through it"), partial(self._hand_over, self.stepped.emit)),
            "copy": push_button(Phrase("Copy"), partial(self.solve, self._copy)),
            "export": push_button(Phrase("Word or PDF…"), partial(self.solve, self.exported.emit)),
            "save": push_button(Phrase("Save as an experiment…"), partial(self._hand_over, self.saved.emit)),
        }
        head, foot = hbox(self.tabs, None, self.to_end), hbox(None, *self.buttons.values())
        return container(vbox(head, self.pages, foot, margin=(8, 0, 0, 0), gap=8))

    # Showing the form

    @property
    def sheets(self) -> tuple[GivensSheet, ...]:
        return self.sizes, self.sheet, self.count

    def field(self, place: Place) -> Field | None:
        return next((sheet.fields[place] for sheet in self.sheets if place in sheet.fields), None)

    def _places(self) -> list[Place]:
        """Return the cells that Tab goes through."""
        return [cell.place for cell in (*self.form.size_cells(), *(self.shown.cells if self.shown else ()))]

    def open_form(self, form: ProblemForm) -> None:
        self._commit()
        self.form, self.shown = form, None
        self.forms[form.model] = form
        self._changed()

    def set_view(self, view: View) -> None:
        """Follow the window's notation, decimals and language."""
        self._commit()
        self.form.view = view
        self._changed()

    def focus_first(self) -> None:
        self._go_to(self._places()[0])

    def refresh(self) -> None:
        """Show the form as it is now. While its sizes or choices give no network, the last cells stay."""
        form, error = self.form, None
        try:
            self.shown = form.layout()
        except UserError as refusal:
            error = refusal
        self.network.set_options({name: tr(kind.title) for name, kind in kinds().items()}, form.model)
        self.sizes.display([Grid("", (tuple(form.size_cells()),))], form.texts)
        self.count.display([Grid("", ((form.count_cell(),),))], form.texts)
        self.count.setVisible(Goal(form.find).is_counted)
        self.sheet.display(self.shown.grids if self.shown else (), form.texts)
        self.diagram.setEnabled(self.shown is not None)
        self.choices.setVisible(self.shown is not None)
        if self.shown:
            settings = {**self.shown.settings, **form.chosen}
            self.choices.display(self.shown.choices, settings)
            self.variants.display(self.shown.variants, settings)
            self.unbiased.setVisible(bool(self.shown.biases))
            self.unbiased.setChecked(form.unbiased)
            self.find_what.set_options({key: tr(FIND.options[key]) for key in self.shown.finds}, form.find)
            self.diagram.display(self.shown.diagram, form.view.decimals)
        self._order_tabs()
        self._turn_to(_ANSWER if self.solution else _DIAGRAM)
        self.show_error(error)

    def _order_tabs(self) -> None:
        chain: list[QWidget | None] = [self.network, *map(self.field, self._places())]
        chain += [*(field for _, field in self.choices.fields.values()), self.disclosure, self.unbiased]
        chain += [*(field for _, field in self.variants.fields.values()), self.find_what, *self.count.fields.values()]
        for one, other in pairwise(filter(None, [*chain, self.solve_button])):
            QWidget.setTabOrder(one, other)

    def show_error(self, error: Exception | None) -> None:
        wrong = error.place if isinstance(error, CellError) else None
        for field in (field for sheet in self.sheets for field in sheet.fields.values()):
            field.mark(field.place == wrong)
        super().show_error(error)

    def _turn_to(self, tab: str) -> None:
        self.tabs.choose(tab)
        self.pages.setCurrentWidget(self.answer if tab == _ANSWER else self.diagram)
        self.to_end.setVisible(tab == _ANSWER)

    def _choose_tab(self, tab: str) -> None:
        self._turn_to(_DIAGRAM)
        if tab == _ANSWER:
            self.solve()

    # Typing

    def _changed(self) -> None:
        """Put away the answer, which was to another problem."""
        if self._job:
            self._job.cancel()
        self.solution = self._job = None
        self.refresh()

    def _commit(self) -> None:
        for field in [field for sheet in self.sheets for field in sheet.fields.values() if field.isModified()]:
            field.commit()

    def _enter(self, place: Place, text: str) -> None:
        field, refusal = self.field(place), None
        was_typed = field is not None and field.text() == text
        if field:
            field.setModified(False)
        try:
            self._last_filled = fill(self.form, place, text)
        except UserError as error:
            refusal = CellError(str(error), place)
            if was_typed:
                self.form.texts[place] = text
        self._changed()
        if refusal:
            self.show_error(refusal)
        elif not was_typed and self._last_filled and self._last_filled != place:
            self._go_to(self._last_filled)

    def _move(self, place: Place, key: int) -> None:
        """Go to the cell above or below, or else to the next. After the last, Enter solves."""
        self._last_filled = None
        self._commit()
        if key in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self._go_to(self._neighbour(place, -1 if key == Qt.Key.Key_Up else 1))
            return
        places, place = self._places(), self._last_filled or place
        if place in places[:-1]:
            self._go_to(places[places.index(place) + 1])
        elif key == Qt.Key.Key_Tab:
            self._go_to(place)
            self.focusNextChild()
        else:
            self.solve()

    def _neighbour(self, place: Place, direction: int) -> Place:
        grid_rows = [row for grid in (self.shown.grids if self.shown else ()) for row in grid.rows]
        rows = [[cell.place for cell in row if cell] for row in (self.form.size_cells(), *grid_rows)]
        for number, row in enumerate(rows):
            if place in row and 0 <= number + direction < len(rows) and (other := rows[number + direction]):
                return other[min(row.index(place), len(other) - 1)]
        return place

    def _go_to(self, place: Place) -> None:
        if field := self.field(place):
            field.show()  # a new field would otherwise wait for its layout, and refuse the focus
            field.setFocus()
            field.selectAll()
            if place in self.sheet.fields:
                self.area.ensureWidgetVisible(field, 30, 30)

    def _choose_network(self) -> None:
        model, view = self.network.value, self.form.view
        form = self.forms.get(model) or ProblemForm(model)
        form.view = view
        self.open_form(form)
        self.focus_first()

    def _choose(self, key: str, value: object) -> None:
        self.form.chosen[key] = value
        self._changed()

    def _disclose(self) -> None:
        self.more.setVisible(self.more.isHidden())
        # The sheet has its new height only once the layouts have run.
        QTimer.singleShot(
            0, self, lambda: self.area.verticalScrollBar().setValue(self.more.y() - 120 if self.more.isVisible() else 0)
        )

    def _choose_unbiased(self) -> None:
        self.form.unbiased = self.unbiased.isChecked()
        self._changed()

    def _choose_goal(self) -> None:
        self.form.find = self.find_what.value
        self._changed()

    def clear(self) -> None:
        """Empty the sheet, or put its numbers back if that was the last thing done."""
        self._commit()
        self.form.clear()
        self._changed()

    def _take_edit(self, edit: Edit, _: object) -> None:
        if isinstance(edit, Assign):
            self.form.assign(edit)
            self._changed()

    def _go_to_pick(self, pick: Pick) -> None:
        for name, quantity in drawn_parameters(self.shown.diagram).items() if self.shown else ():
            if quantity.part == pick.part:
                self._go_to(Place(PARAMETER, name, pick.at[::-1] if quantity.transposed else pick.at))

    # The answer

    def _experiment(self) -> Experiment | None:
        """Return the problem, or else point to what is wrong with it."""
        self._commit()
        try:
            experiment = self.form.experiment()
            Run(experiment)
        except UserError as error:
            if isinstance(error, CellError):
                self._go_to(error.place)
            self.show_error(error)
            return None
        return experiment

    def _hand_over(self, take: Callable[[Experiment], object]) -> None:
        if experiment := self._experiment():
            take(experiment)

    def solve(self, then: Callable[[Document], object] = lambda _: None) -> None:
        """Show the answer, working it out first if need be, and hand it to `then`."""
        if not (experiment := self._experiment()):
            return

        def solved(document: Document) -> None:
            is_new, self.solution, self._job = not self.solution, document, None
            self._turn_to(_ANSWER)
            if is_new:
                self.answer.display(document)
            then(document)

        def failed(error: Exception) -> None:
            self._job = None
            self.show_error(error)

        if self.solution:
            solved(self.solution)
        elif not (self._job and self._job.pending):
            self._job = Job(self, tr("Working it out…"), partial(_solved, experiment, self.form.view), solved, failed)

    def _copy(self, document: Document) -> None:
        QApplication.clipboard().setText(plain_text(document))
