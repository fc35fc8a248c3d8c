"""A convolutional network's step in words and pictures."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.figures import Figure, Quantity, Stack
from nnviz.core.model import Phase
from nnviz.core.picks import BIAS, DELTA, MEMBER, Part, Pick
from nnviz.core.presenter import Explanation, Panel, PhaseInfo, Presenter, Subjects, each, listed
from nnviz.core.scene import Item
from nnviz.core.text import Instruction, tr
from nnviz.models.cnn import close_ups, diagram, panels
from nnviz.models.cnn.close_ups import KERNEL
from nnviz.models.cnn.diagram import CELL
from nnviz.models.cnn.formulas import Cell, CNNFormulas, SharedWeight
from nnviz.models.cnn.layers import Region, receptive_field
from nnviz.models.cnn.panels import LAYER
from nnviz.models.cnn.picture import CLOSE_UP, LayerRow
from nnviz.models.cnn.rule import CNN, Backward, Error, Forward, Gather, Sample, Sizes, is_exercise
from nnviz.models.cnn.sizes import explain_sizes, sizes_in_words
from nnviz.parts.descent.formulas import describe_review, explain_update
from nnviz.parts.descent.phases import Review, Update
from nnviz.parts.layers.blocks import Drop
from nnviz.parts.panels.supervised import confusion, drawing_pad

_MOST_PRINTED = 200  # numbers of one layer, in a worked solution


def _by_map(title: str, maps: Array) -> dict[str, Array]:
    """Return a matrix for each map, or one vector for maps of one cell. Large ones are left out."""
    if maps.size > _MOST_PRINTED:
        return {}
    if maps[0].size == 1:
        return {title: maps.ravel()}
    return {f"{title} ({number}/{len(maps)})" if len(maps) > 1 else title: each for number, each in enumerate(maps, 1)}


class CNNPresenter(Presenter[CNN]):
    def describe(self, phase: Phase) -> PhaseInfo:
        info = partial(PhaseInfo, uses=[LAYER, MEMBER])
        match phase:
            case Sample():
                return info(tr("Image"), self._explain_sample, computes=[CELL.of(0)], subjects=self._pixels())
            case Forward(k):
                title = diagram.title(self.model.layers[k - 1])
                return info(title, self._explain_forward, computes=[CELL.of(k)], subjects=self._cells(k))
            case Drop(k):
                title = f"{tr('Dropout')} {k}"
                return PhaseInfo(title, self._explain_drop, uses=[LAYER, MEMBER, CELL.of(k)], subjects=self._cells(k))
            case Sizes():
                return info(tr("Sizes"), self._explain_sizes, subjects=each(LAYER, self.model.depth))
            case Error():
                k = self.model.depth
                return info(tr("Error"), self._explain_error, computes=[DELTA.of(k)], subjects=self._cells(k))
            case Backward(k):
                title = tr("Back {layer}", layer=k)
                return info(title, self._explain_backward, computes=[DELTA.of(k)], subjects=self._cells(k))
            case Gather():
                subjects = self._weights(len(self.batch()))
                return info(tr("Sum"), self._explain_gather, computes=self._parts(KERNEL, BIAS), subjects=subjects)
            case Review():
                return replace(describe_review(self, phase), uses=[LAYER, MEMBER])
        return info(tr("Update"), self._explain_update, computes=self._parts(KERNEL, BIAS), subjects=self._weights(1))

    # The step so far

    @cached_property
    def formulas(self) -> CNNFormulas:
        return CNNFormulas(self, self.earlier(Sample))

    @property
    def reached(self) -> int:
        """Return the last layer that has outputs."""
        forward = self.passed(Forward)
        return forward.layer if forward else 0

    @property
    def errors_from(self) -> int:
        """Return the first layer that has errors, or one past the top."""
        if backward := self.passed(Backward):
            return backward.layer
        return self.model.depth if self.passed(Error) else self.model.depth + 1

    def batch(self) -> Sequence[int]:
        return self.earlier(Sample).rows.tolist()

    def stage(self) -> str:
        size = tr("{count} parameters", count=f"{sum(layer.trainable for layer in self.model.layers):,}")
        halvings = self.model.halvings(self.step)
        return f"{size} · {tr('η is down to 1/{times}', times=2**halvings)}" if halvings else size

    # What a phase is about, given what has been clicked

    def _parts(self, *kinds: Part) -> list[Part]:
        """Return these kinds of part in every layer."""
        return [kind.of(k) for kind in kinds for k in range(self.model.depth + 1)]

    def _chosen_layer(self) -> int | None:
        if self.view.picks and self.view.picks[0].part == LAYER:
            return min(self.view.picks[0].at[0] + 1, self.model.depth)
        pick = self.latest(*self._parts(CELL, DELTA, KERNEL, BIAS))
        return pick.part.layer if pick else None

    def cell(self, k: int, errors: bool = False) -> Cell:
        """Return the picked cell of a layer, or else its strongest."""
        values = np.abs(self.formulas.deltas(k)) if errors else self.formulas.outputs(k)
        if k == self.model.depth and self.model.radial and not errors:
            values = -values
        if errors and k and self.formulas.layer(k).kind == "max":  # a silent window passes no error on
            values = values * np.abs(self.formulas.outputs(k))
        strongest = tuple(map(int, np.unravel_index(values.argmax(), values.shape)))
        pick = self.latest(CELL.of(k), DELTA.of(k))
        return self.picked(pick.part, *values.shape, default=strongest) if pick else strongest

    def shared(self) -> SharedWeight:
        """Return the picked parameter, or else the middle weight of the kernel that made a picked or telling cell."""
        pick = self.latest(*self._parts(KERNEL, BIAS, CELL, DELTA))
        k = pick.part.layer if pick and pick.part.layer in self.model.w else min(self.model.w)
        layer = self.model.layers[k - 1]
        maps, sources, height, width = layer.kernel_shape
        if pick and pick.part == BIAS.of(k):
            return SharedWeight(k, self.picked(pick.part, maps))
        if pick and pick.part == KERNEL.of(k):
            tile, row, column = self.picked(pick.part, maps * sources, height, width)
            return SharedWeight(k, (*divmod(tile, sources), row, column))
        unit = self.cell(k, errors=True)[0]
        source = 0 if layer.pools else int(layer.reads[unit].argmax())
        return SharedWeight(k, (unit, source, height // 2, width // 2))

    def _pixels(self) -> Subjects:
        """Return the pixels to be written out. Those of an exercise are its givens, so one is enough."""
        return self._cells(0) if self.model.labelled else [(Pick(CELL.of(0), (0, 0, 0)),)]

    def _cells(self, k: int) -> Subjects:
        for member in listed(len(self.batch()), most=4):
            for picks in each(
                CELL.of(k), *self.formulas.outputs(k).shape, most=36 if self.model.labelled else _MOST_PRINTED
            ):
                yield *picks, Pick(MEMBER, (member,))

    def _weights(self, images: int) -> Subjects:
        for member in listed(images, most=4):
            for k in self.model.w:
                maps, sources, *window = self.model.layers[k - 1].kernel_shape
                for picks in (*each(KERNEL.of(k), maps * sources, *window, most=36), *each(BIAS.of(k), maps, most=8)):
                    yield *picks, Pick(MEMBER, (member,))

    # Formulas and sentences

    def _explain_sample(self, phase: Sample) -> Explanation:
        return self.formulas.sample(self.cell(0))

    def _explain_forward(self, phase: Forward) -> Explanation:
        return self.formulas.forward(phase.layer, self.cell(phase.layer))

    def _explain_drop(self, phase: Drop) -> Explanation:
        return self.formulas.drop(phase.layer, self.cell(phase.layer))

    def _explain_sizes(self, phase: Sizes) -> Explanation:
        return explain_sizes(self.model.layers, self._chosen_layer() or 1)

    def _explain_error(self, phase: Error) -> Explanation:
        return self.formulas.error(phase, self.cell(self.model.depth, errors=True))

    def _explain_backward(self, phase: Backward) -> Explanation:
        return self.formulas.backward(phase.layer, self.cell(phase.layer, errors=True))

    def _explain_gather(self, phase: Gather) -> Explanation:
        return self.formulas.gradient(phase.descent, self.shared())

    def _explain_update(self, phase: Update) -> Explanation:
        return explain_update(self, phase, self.formulas.with_gradient(phase.descent, self.shared()))

    def results(self) -> Mapping[str, Array | str]:
        model, phase = self.model, self.phase
        if isinstance(phase, Sizes):
            return sizes_in_words(model.layers)
        if not is_exercise(model.data) or len(self.batch()) > 1:
            return {}
        if isinstance(phase, Sample):
            found = _by_map(tr("Image"), self.formulas.outputs(0))
            for layer in filter(lambda layer: layer.slides, model.layers):
                kernels = self.formulas.kernels(layer.number).reshape(-1, *layer.window.size)
                found |= _by_map(tr("Kernels of {layer}", layer=diagram.title(layer)), kernels)
            return found
        if isinstance(phase, Forward):
            return _by_map(diagram.title(model.layers[phase.layer - 1]), self.formulas.outputs(phase.layer))
        return {}

    # Pictures

    def _regions(self) -> dict[int, Region]:
        """Return a cell's receptive field; or, on the way back, the cell and those that send it errors."""
        pick, phase = self.latest(*self._parts(CELL, DELTA)), self.phase
        asked = pick is not None and self.view.inspecting and pick == self.view.picks[0]
        if pick and (asked or isinstance(phase, Update)):
            k, errors = pick.part.layer, pick.part.kind == DELTA
        elif isinstance(phase, Sample | Forward | Backward):
            errors = isinstance(phase, Backward)
            k = self.errors_from if errors else self.reached
        else:
            return {}
        cell = self.cell(k, errors)
        field = receptive_field(self.model.layers, k, cell)
        if not errors:
            return dict(enumerate(field)) if k <= self.reached else {}
        regions = {k: field[-1]}
        if k < self.model.depth:
            maps, rows, columns = (part.tolist() for part in self.formulas.readers(k, cell))
            if rows and columns:
                regions[k + 1] = Region(maps, rows[0], columns[0], rows[-1] + 1, columns[-1] + 1)
        return regions

    @property
    def _errors_shown_from(self) -> int:
        """Return the first layer that is drawn as its errors, or one past the top."""
        return self.errors_from if isinstance(self.phase, Error | Backward | Gather) else self.model.depth + 1

    def _layers(self) -> Figure:
        """Draw the layers in a row, over a close-up of what the phase does."""
        errors_from, depth, active = self._errors_shown_from, self.model.depth, None
        if isinstance(self.phase, Sample | Forward | Drop):
            active = self.reached
        elif isinstance(self.phase, Error | Backward):
            active = errors_from
        chosen = {k: self.cell(k, errors=k >= errors_from) for k in range(depth + 1)}
        row = LayerRow(self.formulas, self.reached, errors_from, chosen, self._regions())
        return replace(
            row.scene(active, self._close_up(row)), buttons=diagram.buttons(self.model, self._chosen_layer())
        )

    def _close_up(self, row: LayerRow) -> list[Item]:
        phase = self.phase
        if isinstance(phase, Forward) and self.formulas.layer(phase.layer).spec.side:
            return close_ups.one_cell(
                self.formulas, phase.layer, self.cell(phase.layer), CLOSE_UP, row.front(phase.layer - 1)
            )
        if isinstance(phase, Gather):
            return close_ups.shared_products(self.formulas, self.shared(), CLOSE_UP)
        return close_ups.kernel_row(self.formulas, self.shared() if isinstance(phase, Update) else None, CLOSE_UP)

    def network(self) -> Figure:
        formulas, errors_from = self.formulas, self._errors_shown_from
        maps = [formulas.deltas(k) if k >= errors_from else formulas.outputs(k) for k in range(self.model.depth + 1)]
        figures = diagram.columns(self.model, maps, errors_from, self._regions())
        note = Instruction(tr("Click a cell for its arithmetic, and for the part of the image that it sees."))
        biases = tuple(self._biases(k) for k in self.model.w)
        return Stack(
            figures, len(figures), biases, note=note, buttons=diagram.buttons(self.model, self._chosen_layer())
        )

    def _biases(self, k: int) -> Quantity:
        formulas, name, sign = self.formulas, BIAS.of(k), self.notation.sign
        values = sign * self.model.parameters[name]
        return Quantity(lambda unit: formulas.name(SharedWeight(k, (unit,))), values, parameter=name, sign=sign)

    def panels(self) -> dict[str, Panel]:
        layers, offered = self.model.layers, {}
        if any(layer.slides for layer in layers):
            offered["kernels"] = Panel(tr("Kernels"), lambda: panels.kernels(self, self.formulas, self.shared()))
            offered["sliding"] = Panel(tr("Sliding kernel"), self._sliding)
        offered["layers"] = Panel(tr("Layers"), self._layers)
        counts = Panel(tr("Parameters"), lambda: panels.counts(self.model, self._chosen_layer()))
        biases = Panel(tr("Biases"), lambda: panels.biases(self, self.formulas))
        if not self.model.labelled:
            return offered | {"counts": counts} | ({"biases": biases} if self.model.w else {})
        if not self.model.forward_only:
            offered["shared"] = Panel(tr("Shared weight"), self._shared)
        if not self.model.forward_only and any(layer.pools for layer in layers[1:]):
            offered["pooling"] = Panel(tr("Pooling"), self._pooling)
        offered["counts"] = counts
        if self.model.channels == 1:
            offered["draw"] = Panel(tr("Draw"), partial(drawing_pad, self))
        offered["mistakes"] = Panel(tr("Worst mistakes"), partial(panels.mistakes, self))
        offered["confusion"] = Panel(tr("Confusion"), self._confusion)
        offered["biases"] = biases
        if self.model.radial:
            offered["codes"] = Panel(tr("Codes"), lambda: panels.codes(self.formulas))
        return offered

    def _confusion(self) -> Figure:
        return confusion(replace(self, sample=self.cached("judged", lambda: self.data.thinned(panels.JUDGED))))

    def _among(self, numbers: list[int]) -> int:
        """Return the layer of the last cell clicked, if it is one of these, or else the first of them."""
        pick = self.latest(*self._parts(CELL, DELTA))
        return pick.part.layer if pick and pick.part.layer in numbers else numbers[0]

    def _sliding(self) -> Figure:
        k = self._among([layer.number for layer in self.model.layers if layer.slides])
        motion = self.chooser("motion", tr("The kernel"), {"slide": tr("slides"), "rest": tr("rests")})
        tick = self.view.tick if motion.current == "slide" else None
        return replace(close_ups.sliding(self.formulas, k, self.cell(k), self.reached, tick), choosers=(motion,))

    def _shared(self) -> Figure:
        shared = self.shared()
        if shared.layer < self.errors_from:
            return Stack((), note=tr("Step on until the errors have come back."))
        return close_ups.shared_weight(self.formulas, shared)

    def _pooling(self) -> Figure:
        k = self._among([layer.number for layer in self.model.layers[1:] if layer.pools])
        if k - 1 < self.errors_from:
            return Stack((), note=tr("Step on until the errors have come back."))
        return close_ups.pooling(self.formulas, k, self.cell(k, errors=True))
