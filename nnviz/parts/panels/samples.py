"""How a row of data is named, coloured and explained."""

import re
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.expression import Expr, Var
from nnviz.core.figures import Scale
from nnviz.core.formula import Formula
from nnviz.core.markup import Name, lowered_digits
from nnviz.core.presenter import Explanation, Presenter
from nnviz.core.text import shown, tr

T = TypeVar("T")


def class_names(data: Dataset) -> list[str]:
    """Return the classes' names. A bare "yes" or "1" says little, so it takes its column's name."""
    names = [shown(name) for name in data.classes]
    if len(names) == 2 and max(map(len, names)) <= 3:
        return [f"{shown(data.outputs[0].column)}: {name}" for name in names]
    return names


def output_names(data: Dataset, units: int) -> list[str]:
    """Return a name for each output unit: its class, or its target column."""
    if data.coded:
        return [output.name for output in data.outputs]
    if units == len(data.classes):
        return [shown(name) for name in data.classes]
    if data.classes and max(len(name) for name in data.classes) > 3:
        return [shown(data.classes[-1])]
    return [output.name for output in data.outputs]


def input_scale(data: Dataset, values: Array) -> Scale:
    """Return a colour scale for inputs. Blank pixels stay neutral, and other inputs are judged against more rows."""
    if data.image and values.min() >= 0:
        return Scale.upward(max(values.max(), 1))
    return Scale.signed(np.append(values, data.train.inputs[:: len(data.train) // 30 + 1]))


def row_images(data: Dataset, rows: Array) -> Array:
    """Return rows as images. A row that is no image is drawn as a strip."""
    return rows.reshape(len(rows), *(data.image or (1, rows.shape[-1]))).copy()


def row_places(presenter: Presenter[Any], rows: Rows) -> Array:
    """Return where each of some training rows stands among them all."""
    numbers = presenter.data.train.numbers
    order = presenter.cached("rows by number", lambda: np.argsort(numbers))
    return order[np.searchsorted(numbers, rows.numbers, sorter=order)]


def sample_note(sample: Rows, whole: Rows) -> str:
    """Return a sentence that says how many of the rows a figure is made from, unless that is all of them."""
    return tr("On {count} of {total} rows.", count=len(sample), total=len(whole)) if len(sample) < len(whole) else ""


def counted(
    presenter: Presenter[Any], key: Hashable, sample: Rows, whole: Rows, count: Callable[[Rows], T]
) -> tuple[T, str]:
    """Count on all the rows once the run has stopped, and until then on a sample. Also return its `sample_note`."""
    if presenter.stop is None or len(sample) == len(whole):
        return count(sample), sample_note(sample, whole)
    kept = presenter.cached(("counted", key), dict[Hashable, T])
    if presenter.stop not in kept:
        kept.clear()
        kept[presenter.stop] = count(whole)
    return kept[presenter.stop], ""


def explain_sample(data: Dataset, row: int, feature: int, scaled: Var) -> Explanation:
    """Explain one input of a training row, from the table's value to the one that the network gets."""
    rows = data.train
    centre, spread = (values[feature] for values in data.scaling)
    raw: Expr = Var(Name(data.features[feature].name), rows.raw[row, feature])
    fields = {"row": rows.numbers[row], "input": data.features[feature].name}
    if data.features[feature].category is not None:
        sentence = tr("Row {row} is presented. The input “{input}” is 1 if that is true of it, else 0.", **fields)
    elif centre == 0 and spread == 1:
        sentence = tr("Row {row} is presented. “{input}” goes in just as it stands in the table.", **fields)
    else:
        if re.fullmatch("x[₀-₉]*", data.features[feature].name):  # or x₁ would be defined by x₁
            raw = Var(Name(tr("raw {input}", input=fields["input"])), rows.raw[row, feature])
        number = lowered_digits(str(feature + 1))
        if centre:
            raw -= Var(Name(tr("centre") + number), centre)
            sentence = tr(
                "Row {row} is presented. “{input}” is first rescaled by a centre and a spread taken from the "
                "training rows, so that all inputs are of like size.",
                **fields,
            )
        else:
            sentence = tr(
                "Row {row} is presented. “{input}” is first divided by a spread taken from the training rows, "
                "so that all inputs are of like size.",
                **fields,
            )
        raw /= Var(Name(tr("spread") + number), spread)
    return Explanation((Formula(scaled, raw),), sentence)


def padded_span(values: Array, margin: float = 0.12) -> tuple[float, float]:
    """Return the range of these values with a margin on each side, which is never empty."""
    low, high = float(np.min(values)), float(np.max(values))
    room = (high - low) * margin if high - low > 1e-13 * abs(high) else max(abs(high), 1.0) / 2
    return low - room, high + room


def shared_labels(places: Array, raw: Array) -> list[str]:
    """Return each row's inputs as its label, if the table is tiny. Rows that land on one spot share a label."""
    if len(raw) > 8 or raw.shape[1] > 3:
        return []
    first = (np.abs(places[:, None] - places).max(-1) < 0.03).argmax(1)
    names = np.array(["(" + ", ".join(f"{value:.3g}" for value in row) + ")" for row in raw])
    return [" ".join(names[first == row]) for row in range(len(raw))]
