"""All that a network in a file of its own needs. The manual's page `extending` shows how to write one."""

from nnviz.core.dataset import Dataset, Needs, Rows
from nnviz.core.errors import UserError
from nnviz.core.expression import Best, Sum, Var, call, holds
from nnviz.core.figures import (
    Annotation,
    Axis,
    Bars,
    Group,
    Links,
    Matrix,
    Network,
    Path,
    Plot,
    Points,
    Quantity,
    Scale,
    Shade,
    Vector,
)
from nnviz.core.formula import Formula
from nnviz.core.kind import ACCURACY, ERROR, Chart, Kind
from nnviz.core.markup import Symbol
from nnviz.core.model import Model, Phase
from nnviz.core.picks import BIAS, DELTA, INPUT, MEMBER, ROW, TARGET, UNIT, WEIGHTS, Part, Pick
from nnviz.core.presenter import Concern, Explanation, Panel, PhaseInfo, Presenter, each, listed
from nnviz.core.scene import Arrow, Disc, Gauge, Grid, Inset, Label, Plate, Rect, Scene
from nnviz.core.settings import EPOCHS, TARGET_ERROR, Choice, Flag, Number
from nnviz.core.text import language
from nnviz.maths.batches import Batches
from nnviz.maths.dense import with_ones as extended
from nnviz.parts.panels.supervised import supervised_panels
from nnviz.parts.threshold.network import Forward, Sample, ThresholdUnits
from nnviz.parts.threshold.presenter import UnitsPresenter

__all__ = [  # noqa: RUF022
    # The rule
    "Model", "Phase", "Batches", "Dataset", "Rows", "UserError",
    "ThresholdUnits", "Sample", "Forward", "extended",
    # Its words and formulas
    "Presenter", "UnitsPresenter", "PhaseInfo", "Explanation", "language",
    "Formula", "Var", "Symbol", "Sum", "Best", "call", "holds",
    # What can be clicked
    "Part", "Pick", "Concern", "each", "listed",
    "ROW", "MEMBER", "INPUT", "UNIT", "WEIGHTS", "BIAS", "TARGET", "DELTA",
    # Its figures
    "Panel", "supervised_panels", "Network", "Group", "Links", "Quantity", "Scale", "Matrix",
    "Plot", "Axis", "Points", "Path", "Bars", "Vector", "Annotation", "Shade",
    "Scene", "Rect", "Grid", "Disc", "Plate", "Arrow", "Gauge", "Label", "Inset",
    # What joins them
    "Kind", "Needs", "Number", "Choice", "Flag", "EPOCHS", "TARGET_ERROR", "Chart", "ERROR", "ACCURACY",
]  # fmt: skip
