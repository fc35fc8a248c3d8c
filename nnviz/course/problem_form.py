"""The form of a hand problem: the texts typed into it, and the experiment that they describe."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.edits import Assign
from nnviz.core.errors import UserError
from nnviz.core.figures import Figure, drawn_parameters
from nnviz.core.frozen import FROZEN
from nnviz.core.hand_problem import COUNT, MOST_PARAMETERS, OUTPUT, Goal
from nnviz.core.limits import Limit
from nnviz.core.markup import Node, indexed, plain
from nnviz.core.notation import NOTATIONS, Notation
from nnviz.core.numbers import half_width
from nnviz.core.presenter import View
from nnviz.core.settings import EPOCHS, Number, Setting, Settings, Several, as_shown, named_values
from nnviz.core.text import Phrase, tr
from nnviz.course import goals
from nnviz.course.setup_blocks import ParameterArray, parameter_arrays, snapshot
from nnviz.course.typed_values import bits_in, negated, number_in, rows_in, text_of
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.session.forward_pass import without_edits

MOST_SIDE = 30
CELLS = Limit(MOST_PARAMETERS, Phrase("parameters in a hand problem"))
_SIZE_HELP = Phrase("The size of the problem.")
INPUTS, OUTPUTS, ROWS = (
    Number(key, label, 1, _SIZE_HELP, low=1, high=MOST_SIDE, whole=True)
    for key, label in (("inputs", Phrase("Inputs")), ("outputs", Phrase("Outputs")), ("rows", Phrase("Samples")))
)
SIZE, SETTING, INPUT, TARGET, PARAMETER = "size", "setting", "input", "target", "parameter"


class Place(NamedTuple):
    """Names a cell. It stays the same when the sizes change, so a cell that comes back has its text again."""

    section: str
    name: str = ""
    at: tuple[int, ...] = ()


SENTENCE = Place(INPUT)


class Cell(NamedTuple):
    place: Place
    label: Node | str
    blank: str = ""  # what it stands for while it is empty
    whole: bool = False  # it takes a whole list or text, which is not spread over its neighbours
    help: str = ""

    @property
    def name(self) -> str:
        """What a message or a screen reader calls it."""
        if not isinstance(self.label, str):
            return plain(self.label)
        return self.help if self.place.section == PARAMETER else self.label


class Grid(NamedTuple):
    title: str
    rows: tuple[tuple[Cell | None, ...], ...]
    row_names: tuple[str, ...] = ()

    @property
    def cells(self) -> list[Cell]:
        return [cell for row in self.rows for cell in row if cell]


class Layout(NamedTuple):
    """What the form shows, for its present sizes and choices."""

    grids: tuple[Grid, ...]
    diagram: Figure
    settings: Settings
    choices: tuple[Setting, ...]
    variants: tuple[Setting, ...]
    finds: list[str]
    biases: tuple[str, ...]  # the parameters that a problem may be without

    @property
    def cells(self) -> list[Cell]:
        """Every cell, in the order of the Tab key."""
        return [cell for grid in self.grids for cell in grid.cells]


class CellError(UserError):
    """A mistake in one cell."""

    def __init__(self, message: str, place: Place) -> None:
        super().__init__(message)
        self.place = place


@dataclass
class ProblemForm:
    """A hand problem's texts as they were typed. They are read only when a layout or an experiment is asked for."""

    model: str
    view: View = field(default_factory=View)
    texts: dict[Place, str] = field(default_factory=dict)
    chosen: dict[str, Any] = field(default_factory=dict)  # the settings that have menus
    find: str = ""
    unbiased: bool = False  # the units have no thresholds
    signs: dict[str, float] = field(default_factory=dict)  # of each parameter, as its texts have it

    def __post_init__(self) -> None:
        self.kind = Experiment(self.model).kind
        self.problem = self.kind.problem
        self.find = self.find or self.problem.goal.find
        self._declared = {setting.key: setting for setting in self.kind.settings}
        self._assumed = self.problem.assumed(self.kind.settings)
        self._counting = self.problem.rows_setting, self.problem.outputs_setting
        self._cleared: tuple[dict[Place, str], dict[str, float]] = {}, {}  # texts, and their signs

    @staticmethod
    def can_hold(experiment: Experiment) -> bool:
        """Return whether an experiment's rows are typed, few, and used in the way that the form uses its own."""
        problem, data = experiment.kind.problem, dict(experiment.data)
        inputs, targets = data.pop("inputs", None), data.pop("targets", None)
        if inputs is None or data != problem.data or (targets and problem.targets == "none"):
            return False
        if problem.text:
            return isinstance(inputs, str)
        shape = np.array(inputs, object).shape
        return len(shape) <= 2 and max(shape) <= MOST_SIDE

    @classmethod
    def of(cls, experiment: Experiment, view: View) -> Self:
        """Return the form filled in with an experiment that it can hold."""
        run, goal = Run(experiment), experiment.goal or experiment.kind.problem.goal
        form = cls(experiment.model, view, find=goal.find)
        form.texts[Place(SIZE, COUNT.key)] = str(goal.times)
        form._take_rows(experiment.data, run.settings)
        typed = (*form.problem.sizes, *form.problem.givens)
        for key, value in run.settings.items():
            if key in typed:
                form.texts[Place(SETTING, key)] = _setting_text(value)
            elif key in (*experiment.settings, *form._assumed, *form.problem.choices):
                form.chosen[key] = value
        form.chosen = {key: value for key, value in form.chosen.items() if key not in form._counting}
        for name, values in run.parameters.items():
            form.signs[name] = 1.0
            if name in experiment.parameters or _is_drawn(run, name):
                form.texts |= {Place(PARAMETER, name, at): text_of(float(v)) for at, v in np.ndenumerate(values)}
        return form

    def _take_rows(self, data: Settings, settings: Settings) -> None:
        if self.problem.text:
            self.texts[SENTENCE] = data["inputs"]
            return
        for section, size, key in ((INPUT, INPUTS, "inputs"), (TARGET, OUTPUTS, "targets")):
            for r, row in enumerate(data.get(key, ())):
                values = row if isinstance(row, list) else [row]
                self.texts |= {Place(section, "", (r, c)): text_of(value) for c, value in enumerate(values)}
                self.texts[Place(SIZE, size.key)] = str(len(values))
        rows = len(data["inputs"])
        self.texts[Place(SIZE, ROWS.key)] = str(min(rows, settings.get(self.problem.rows_setting, rows)))
        if self.problem.outputs_setting:
            self.texts[Place(SIZE, OUTPUTS.key)] = str(settings[self.problem.outputs_setting])

    # Sizes and settings

    def size_cells(self) -> list[Cell]:
        def cell(section: str, setting: Setting, usual: Any) -> Cell:
            # “Hidden layers: 2” would read as two layers.
            label = tr("Hidden units") if setting.key == "hidden" else tr(setting.label)
            return Cell(Place(section, setting.key), label, _setting_text(usual), True, tr(setting.help))

        problem = self.problem
        own = [cell(SETTING, each, self._assumed.get(each.key, each.default)) for each in self._among(problem.sizes)]
        if problem.text:
            return own
        has_targets = self._target_kind(self._assumed | self.chosen) != "none"
        outputs = [cell(SIZE, OUTPUTS, problem.outputs)] if problem.outputs and has_targets else []
        inputs, rows = replace(INPUTS, label=problem.inputs_name), replace(ROWS, label=problem.rows_name)
        return [cell(SIZE, inputs, problem.inputs), *own, *outputs, cell(SIZE, rows, problem.rows)]

    def count_cell(self) -> Cell:
        return Cell(Place(SIZE, COUNT.key), tr(COUNT.label), str(self.problem.goal.times), True, tr(COUNT.help))

    def text(self, place: Place) -> str:
        return self.texts.get(place, "").strip()

    def size(self, size: Number) -> int:
        usual = {
            INPUTS.key: self.problem.inputs,
            OUTPUTS.key: self.problem.outputs or 1,
            ROWS.key: self.problem.rows,
            COUNT.key: self.problem.goal.times,
        }
        place = Place(SIZE, size.key)
        if size is ROWS and self.problem.rows_setting:
            size = replace(size, low=0)
        return _setting_value(size, self.text(place), place) if self.text(place) else usual[size.key]

    def resized(self, sizes: dict[Place, str]) -> Self:
        """Return a copy with other sizes."""
        return replace(self, texts=self.texts | sizes, signs=dict(self.signs))

    def clear(self) -> None:
        """Empty all but the sizes. On an empty form, put back what was last cleared."""
        sizes = {cell.place for cell in (*self.size_cells(), self.count_cell())}
        typed = {place: text for place, text in self.texts.items() if text and place not in sizes}
        self.texts = {place: text for place, text in self.texts.items() if place in sizes}
        if typed:
            self._cleared = typed, dict(self.signs)
        else:
            self.texts, self.signs = self.texts | self._cleared[0], dict(self._cleared[1])

    def _among(self, keys: tuple[str, ...]) -> list[Setting]:
        return [self._declared[key] for key in keys if key in self._declared]

    def _settings(self, required: Collection[Place] = ()) -> dict[str, Any]:
        """Return the problem's settings. A given that cannot be read is passed over, unless it is `required`."""
        settings = self._assumed | self.chosen
        for setting in self._among((*self.problem.sizes, *self.problem.givens)):
            if text := self.text(place := Place(SETTING, setting.key)):
                try:
                    settings[setting.key] = _setting_value(
                        setting, text, place, setting.key in self.problem.givens and self.problem.binary
                    )
                except CellError:
                    if place in required or setting.key in self.problem.sizes:
                        raise
        if self.problem.rows_setting:
            settings[self.problem.rows_setting] = self.size(ROWS)
        if self.problem.outputs_setting:
            settings[self.problem.outputs_setting] = self.size(OUTPUTS)
        return settings

    # Rows

    def _target_kind(self, settings: Settings) -> str:
        needs = Experiment(self.model, settings=settings).needs
        return self.problem.targets or ("numbers" if needs.supervised else "none")

    def _targets_shown(self, settings: Settings) -> int:
        kind = self._target_kind(settings)
        return 0 if kind == "none" or (self.find == OUTPUT and kind != "class") else self.size(OUTPUTS)

    def _value(self, place: Place) -> float | str | None:
        """Return a cell's number, or the name of a class."""
        text, number = self.text(place), number_in(self.text(place))
        is_name = place.section == TARGET and self.problem.targets == "class"
        return text if number is None and text and is_name else number

    def _data(self, settings: Settings, stand_in: bool = False) -> dict[str, Any]:
        """Return [data], with something in place of each value that is missing, or with `stand_in` of them all."""

        def block(section: str, width: int) -> list[list[Any]]:
            def value(r: int, c: int) -> Any:
                typed = None if stand_in else self._value(Place(section, "", (r, c)))
                if typed is not None:
                    return typed
                if section == TARGET:
                    return float(c == r % max(width, 2))
                return float((r + c + 1) % 2) if stand_in else 0.0

            return [[value(r, c) for c in range(width)] for r in range(count)]

        if self.problem.text:
            return {"inputs": self.problem.text if stand_in else self.text(SENTENCE) or self.problem.text}
        kind, count = self._target_kind(settings), max(self.size(ROWS), 2 if stand_in else 1)
        data = {**self.problem.data, "inputs": block(INPUT, self.size(INPUTS))}
        if kind in ("numbers", "class") or (kind == "to learn" and self.find != OUTPUT):
            data["targets"] = block(TARGET, self.size(OUTPUTS))
        return data

    def _rows_grid(self, settings: Settings) -> Grid:
        if self.problem.text:
            return Grid(tr("Text"), ((Cell(SENTENCE, tr("Sentence"), self.problem.text, whole=True),),))
        letter = self.notation.target
        rows, targets = [], self._targets_shown(settings)
        for r in range(self.size(ROWS)):
            cells = [Cell(Place(INPUT, "", (r, c)), indexed("x", c).node) for c in range(self.size(INPUTS))]
            for c in range(targets):
                label = tr("Class") if self.problem.targets == "class" else indexed(letter, c).node
                cells.append(Cell(Place(TARGET, "", (r, c)), label))
            rows.append(tuple(cells))
        names = tuple(str(r + 1) for r in range(len(rows))) if len(rows) > 1 else ()
        return Grid(tr(self.problem.rows_title or self.problem.rows_name), tuple(rows), names)

    @property
    def notation(self) -> Notation:
        return NOTATIONS[self.view.notation]

    # The layout

    def _probe(self) -> Run:
        """Return a run of the problem's size, whatever is still missing or wrong among its numbers."""
        settings = self._settings()
        for size in (np.array(settings.get(key, 0)) for key in self.problem.sizes):
            if np.issubdtype(size.dtype, np.number):  # before a huge network is made
                CELLS.check(size.max(initial=0))
        with suppress(UserError):
            return Run(Experiment(self.model, self._data(settings), settings))
        plain = {key: value for key, value in settings.items() if key not in self.problem.givens}
        return Run(Experiment(self.model, self._data(settings, stand_in=True), self._assumed | plain))

    def layout(self) -> Layout:
        """Return the cells and the diagram, or raise an error that says why these sizes and choices give none."""
        run = self._probe()
        arrays = self._arrays(run)
        biases = tuple(a.key for a in arrays if "bias" in a.key) if FROZEN.key in self._declared else ()
        grids = [self._rows_grid(run.settings)]
        grids += [self._parameter_grid(run, a) for a in arrays if not (self.unbiased and a.key in biases)]
        applying = [each for each in self.kind.settings if each.applies(run.settings, run.data)]
        grids += self._given_grids(run, applying)
        finds = goals.offered(self.kind, run.settings)
        self.find = self.find if self.find in finds else self.problem.goal.find

        with np.errstate(all="ignore"), suppress(UserError):  # a value that the network refuses is reported on solving
            for name, values in self._parameters(arrays, grids).items():
                run.apply(Assign(name, (), values.tolist()))
        elsewhere = (*self.problem.sizes, *self.problem.givens, *self.problem.choices, *self._counting)
        return Layout(
            grids=tuple(grid for grid in grids if grid.rows),
            diagram=without_edits(snapshot(run, self.view, 0).network),
            settings=run.settings,
            choices=tuple(each for each in self._among(self.problem.choices) if each in applying),
            variants=tuple(each for each in applying if each.key not in (*elsewhere, EPOCHS.key)),
            finds=finds,
            biases=biases,
        )

    def _arrays(self, run: Run) -> list[ParameterArray]:
        """Return the parameters that the problem gives. Their texts take the signs of the notation in use."""
        wanted = self.problem.parameters
        if self.problem.rows_setting and self.size(ROWS):  # the rows make the weights
            return []
        CELLS.check(sum(values.size for name, values in run.parameters.items() if wanted is None or name in wanted))
        frame = snapshot(run, self.view, 0)
        drawn = drawn_parameters(frame.network)
        arrays = [array for array in parameter_arrays(frame) if wanted is None or array.key in wanted]
        for name in (array.key for array in arrays):
            sign = drawn[name].sign if name in drawn else 1.0
            if sign != self.signs.get(name, sign):
                self.texts |= {at: negated(text) for at, text in self.texts.items() if at[:2] == (PARAMETER, name)}
            self.signs[name] = sign
        return arrays

    def _parameter_grid(self, run: Run, array: ParameterArray) -> Grid:
        name, values = array.key, array.values
        is_symmetric, is_required = name in self.problem.symmetric, _is_drawn(run, name)

        def cell(at: tuple[int, ...]) -> Cell | None:
            blank = "" if is_required else text_of(float(f"{values[at]:.12g}"))
            if is_symmetric and at[0] == at[1]:
                return None
            if is_symmetric:
                blank = self.text(Place(PARAMETER, name, at[::-1])) or blank
            place, symbol = Place(PARAMETER, name, at), array.symbol(at)
            if symbol.tag != "mtext":
                return Cell(place, symbol, blank)
            if is_symmetric:
                return Cell(place, indexed("w", *at).node, blank)
            # The diagram has no letter for it, so it goes by its place.
            return Cell(place, str(at[-1] + 1) if at else "", blank, help=f"{array.title} {symbol.text}")

        places = np.arange(values.size).reshape(-1, values.shape[-1] if values.ndim else 1)
        if places.shape[1] == 1 or array.is_transposed:
            places = places.T
        rows = tuple(tuple(cell(tuple(map(int, np.unravel_index(k, values.shape)))) for k in row) for row in places)
        names = tuple(self.problem.unit_names(run.model))
        return Grid(array.title, rows, names if len(names) == len(rows) else ())

    def _given_grids(self, run: Run, applying: list[Setting]) -> Iterator[Grid]:
        rows = []
        for setting in self._among(self.problem.givens):
            if setting in applying and not (self.find == OUTPUT and setting.key == self.kind.rate_setting):
                place, is_list = Place(SETTING, setting.key), not isinstance(setting, Number)
                usual = setting.default if is_list else run.settings[setting.key]
                blank = as_shown(setting, self._assumed.get(setting.key, usual))
                rows.append((Cell(place, tr(setting.label), blank, is_list, tr(setting.help)),))
        yield Grid(tr("Other givens"), tuple(rows))

    def _parameters(self, arrays: list[ParameterArray], grids: Iterable[Grid]) -> dict[str, Array]:
        """Return the parameters as the network holds them, with 0 for any value that is missing."""
        parameters = {array.key: np.zeros(array.values.shape) for array in arrays}
        for cell in (cell for grid in grids for cell in grid.cells if cell.place.section == PARAMETER):
            _, name, at = cell.place
            parameters[name][at] = self.signs[name] * (number_in(self.text(cell.place) or cell.blank) or 0.0) + 0.0
        return parameters

    def assign(self, edit: Assign) -> None:
        """Take a value that was typed onto the diagram."""
        if isinstance(edit.value, int | float):
            value = self.signs.get(edit.name, 1.0) * edit.value
            self.texts[Place(PARAMETER, edit.name, tuple(map(int, edit.index)))] = text_of(value)

    # The experiment

    def experiment(self) -> Experiment:
        """Return the problem, or raise an error that names the first cell that is missing or cannot be read."""
        layout = self.layout()
        data = self._data(layout.settings)
        for cell in layout.cells:
            if cell.place.section != SETTING and not cell.whole:
                self._check(cell)
        settings = self._settings({cell.place for cell in layout.cells})
        if self.unbiased and layout.biases:
            settings[FROZEN.key] = [*dict.fromkeys([*settings.get(FROZEN.key, ()), *layout.biases])]
        run = Run(Experiment(self.model, data, settings))
        typed = {cell.place.name for cell in layout.cells if self.text(cell.place)}
        typed |= set(layout.biases if self.unbiased else ())
        parameters = self._parameters(self._arrays(run), layout.grids)
        given = {name: values.tolist() for name, values in parameters.items() if name in typed}
        goal = Goal(self.find)
        goal = goal._replace(times=self.size(COUNT)) if goal.is_counted else goal
        return Experiment(self.model, data, settings, parameters=given, goal=goal)

    def _check(self, cell: Cell) -> None:
        text, name = self.text(cell.place), cell.name
        if not text and not cell.blank:
            raise CellError(tr("{name} is still empty.", name=name), cell.place)
        if text and self._value(cell.place) is None:
            message = Phrase("{name} should be a number, such as −0.5 or 1/2, and not “{text}”.")
            raise CellError(tr(message, name=name, text=text[:40]), cell.place)


def _is_drawn(run: Run, name: str) -> bool:
    """Return whether a parameter starts at random, so that a problem has to give it."""
    others = (run.kind.model(run.data, run.model.settings, np.random.default_rng(seed)) for seed in range(1, 4))
    return any(not np.array_equal(other.parameters[name], run.model.parameters[name]) for other in others)


def _setting_text(value: Any) -> str:
    return ", ".join(map(text_of, value)) if isinstance(value, list) else text_of(value)


def _setting_value(setting: Setting, text: str, place: Place, reads_bits: bool = False) -> Any:
    """Return what a cell's text sets, or raise an error that says what the cell takes."""
    named = {name.casefold(): key for key, name in named_values(setting).items()}
    value: Any = named.get(text.casefold(), text)
    if isinstance(setting, Several) and not isinstance(setting.item, Number):
        value = [each.strip() for each in half_width(text).split(",")]
    elif isinstance(setting, Several):
        words = [each for row in rows_in(text) for each in row]
        if reads_bits and len(words) == 1:
            words = bits_in(words[0]) or words
        value = [each if number_in(each) is None else number_in(each) for each in words]
    elif isinstance(setting, Number) and number_in(text) is not None:
        value = number_in(text)
    if (accepted := setting.accept(value)) is None:
        message = Phrase("“{key}” should be {expected}, not {value}.")
        raise CellError(tr(message, key=setting.label, expected=setting.expected(), value=f"“{text[:40]}”"), place)
    return accepted
