"""One row's forward pass, as the network's own presenter shows it. The run learns nothing from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nnviz.core.dataset import Dataset, Rows
from nnviz.core.errors import UserError
from nnviz.core.figures import Figure, Network, Sheet, Stack
from nnviz.core.formula import Line
from nnviz.core.model import Model, Phase
from nnviz.core.numbers import show
from nnviz.core.picks import MEMBER, Pick
from nnviz.core.presenter import Presenter, View
from nnviz.core.text import tr
from nnviz.engine.run import Run
from nnviz.evaluation.evaluation import parts_of

_JUDGING = ("error", "compare")  # the phases that follow a forward pass
_MOST_LISTED = 12


@dataclass(frozen=True)
class PassFrame:
    """One phase of a forward pass."""

    titles: tuple[str, ...]
    phase: int
    network: Figure
    lines: tuple[Line, ...]
    sentence: str


class ForwardPass:
    """Puts a row in the place of one that the next step presents, in a twin of the network, and begins that step."""

    def __init__(self, run: Run, part: str, place: int) -> None:
        self._run, self._rows, self._place = run, parts_of(run.model)[part], place
        self._row = self._rows.take(np.array([place]))
        self._presenter: Presenter[Any] | None = None
        self._view = View(picks=(Pick(MEMBER, (0,)),))
        if not (run.data.clock or run.data.in_time):
            with np.errstate(all="ignore"):
                self._begin()

    def _begun(self, data: Dataset) -> tuple[Presenter[Any], Model]:
        """Return a presenter of a twin on this data, which has yet to take a phase."""
        run = self._run
        model = run.kind.model(data, run.model.settings, np.random.default_rng([run.experiment.seed, 0]))
        model.answer_as(run.model)
        model.rng.bit_generator.state = run.model.rng.bit_generator.state
        return run.kind.presenter(model, run.step, [], model.state(), View(), data.thinned(model.curve_rows), {}), model

    def _begin(self) -> None:
        run = self._run
        presenter, model = self._begun(run.data)
        presenter.phases = [next(model.step(run.step))]
        batch = presenter.batch()
        place = batch[0] if len(batch) else presenter.spare_row(self._row)
        if place is None:
            return
        try:
            presenter, model = self._begun(_with_row(run.data, place, self._row))
        except UserError:  # its settings name the row that was replaced
            return
        answer = run.model.predict(self._row.inputs)
        if not np.allclose(model.predict(self._row.inputs), answer, atol=1e-5):
            return
        if len(batch):
            phases = _forward_phases(model, run.step)
        else:
            self._view = presenter.answer_view(place)
            phases = [next(model.step(run.step))]
        if phases:
            self._presenter = replace(presenter, phases=phases)

    def frame(self, view: View, phase: int | None = None, picks: Sequence[Pick] = ()) -> PassFrame:
        """Return a phase, by default the last. A click in `picks` turns to the phase that computes it."""
        if self._presenter is None:
            return self._inputs_and_outputs(view.decimals)
        stepped = bool(len(self._presenter.batch()))
        picks = (*(pick for pick in picks if pick.part != MEMBER), *self._view.picks)
        options = {**self._view.options, **view.options}
        view = View(view.notation, view.decimals, picks, inspecting=not stepped or len(picks) > 1, options=options)
        presenter, phases = replace(self._presenter, view=view), self._presenter.phases
        if phase is None:
            concerns = [presenter.concern(each, picks[0]) for each in phases]
            phase = concerns.index(max(concerns)) if view.inspecting and max(concerns) else len(phases) - 1
        titles = tuple(map(presenter.title, phases)) if stepped else (tr("Output"),)
        presenter = replace(presenter, phases=phases[: phase + 1])
        with np.errstate(all="ignore"):
            explanation = presenter.explain()
            lines = tuple(formula.line(view.decimals) for formula in explanation.formulas)
            return PassFrame(titles, phase, without_edits(presenter.network()), lines, explanation.sentence)

    def _inputs_and_outputs(self, decimals: int) -> PassFrame:
        row, data = self._row, self._run.data
        values = zip(data.features[:_MOST_LISTED], row.raw[0].tolist(), row.inputs[0].tolist(), strict=False)
        listed = [[feature.name, show(raw, decimals), show(scaled, decimals)] for feature, raw, scaled in values]
        rows = self._rows if data.clock else row
        outputs = np.ravel(self._run.model.predict_rows(rows)[self._place if data.clock else 0]).tolist()
        answers = [[str(k), show(value, decimals)] for k, value in enumerate(outputs[:_MOST_LISTED], 1)]
        figure = Stack(
            (
                (tr("Inputs"), Sheet([tr("input"), tr("before scaling"), tr("after scaling")], listed)),
                (tr("Outputs"), Sheet([tr("unit"), tr("output")], answers)),
            ),
            columns=2,
        )
        sentence = tr("Only this row's inputs and outputs are shown: the network's next step cannot present it alone.")
        return PassFrame((tr("Output"),), 0, figure, (), sentence)


def without_edits(figure: Figure) -> Figure:
    """Return a network's figure without the buttons that would change the network."""
    if isinstance(figure, Network):
        groups = tuple(replace(group, fewer=None, more=None, on_press=None) for group in figure.groups)
        figure = replace(figure, groups=groups)
    return replace(figure, buttons=())


def _forward_phases(model: Model, step: int) -> list[Phase]:
    """Return the phases of a step before its answer is judged, or none if the step judges no answer."""
    phases: list[Phase] = []
    for phase in model.step(step):
        if phase.name in _JUDGING:
            return phases
        phases.append(phase)
    return []


def _with_row(data: Dataset, place: int, row: Rows) -> Dataset:
    """Return the data with this row in one place of the training rows. The same places are kept for validation."""
    train = Rows(*(part.copy() for part in vars(data.train).values()))
    train.numbers[train.numbers == row.numbers[0]] = train.numbers[place]
    for part, values in zip(vars(train).values(), vars(row).values(), strict=True):
        part[place] = values[0]
    aside = None if data.aside is None else train.numbers[np.isin(data.train.numbers, data.aside)]
    return replace(data, train=train, aside=aside, row_names=())
