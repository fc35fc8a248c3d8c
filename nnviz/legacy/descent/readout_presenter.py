"""What the presenters share where one output layer learns from all the rows at once."""

from collections.abc import Sequence
from typing import ClassVar, TypeVar

from nnviz.core.figures import Group, Quantity, Scale
from nnviz.core.model import Phase
from nnviz.core.picks import Pick
from nnviz.core.presenter import Concern, Presenter
from nnviz.core.text import Phrase, tr
from nnviz.legacy.descent.formulas import review_title
from nnviz.legacy.descent.model import Descending, Review
from nnviz.legacy.descent.readout import Readout
from nnviz.parts.panels.samples import output_names

M = TypeVar("M", bound=Descending)
# Each phase's title, the parts that it computes, and those that it uses.
Outline = dict[type[Phase], tuple[Phrase, tuple[str, ...], tuple[str, ...]]]


class ReadoutPresenter(Presenter[M]):
    outline: ClassVar[Outline]

    def batch(self) -> Sequence[int]:
        return self.cached("rows", self.model.fitted.tolist)

    def title(self, phase: Phase) -> str:
        return review_title(phase) if isinstance(phase, Review) else tr(self.outline[type(phase)][0])

    def concern(self, phase: Phase, pick: Pick) -> Concern:
        _, own, used = self.outline.get(type(phase), ("", (), ()))
        return Concern.of(pick, own, used)

    def output_group(self, readout: Readout, bias: str, column: int, answered: bool, blamed: bool) -> Group:
        """`bias` names a parameter. The outputs show once `answered`, and their gradient terms once `blamed`."""
        biases, middle = readout.sign * self.model.parameters[bias], self.model.midpoint
        notes = [
            Quantity(readout.bias_symbol, biases, part=bias, parameter=bias, sign=readout.sign),
            Quantity(readout.target_symbol, readout.targets[:, self.member].copy(), part="target"),
        ]
        if blamed:
            deltas = readout.layer.delta[:, self.member].copy()
            notes.append(Quantity(readout.delta_symbol, deltas, part="delta", tint="error"))
        answers = Quantity(readout.output_symbol, readout.outputs[:, self.member].copy(), part="output")
        return Group(
            "output",
            tr("Output"),
            len(biases),
            column=column,
            value=answers if answered else None,
            scale=Scale(2 * middle - 1, middle, 1) if self.data.classes else Scale(-2, 0, 2),
            notes=tuple(notes),
            names=output_names(self.data, len(biases)),
        )
