"""The data sets that come with nnviz. `resources/data/README.md` has their sources and licences."""

from dataclasses import replace
from functools import cache, partial

import numpy as np

from nnviz.core.errors import unknown
from nnviz.core.resources import RESOURCES
from nnviz.core.settings import Settings, checked, defaults
from nnviz.core.text import Phrase, tr
from nnviz.data.sets import generated, memory, patterns, sequences, strings
from nnviz.data.sets.entry import NOISE, SIDE, Builtin, made, text_file
from nnviz.data.table import Column, Table, pixel_columns


@cache
def _digits_file(name: str) -> Table:
    with np.load(RESOURCES / "data" / f"{name}.npz") as file:
        images, labels = file["images"], file["labels"]
    columns = (
        *pixel_columns(*images.shape[1:]),
        Column(Phrase("digit"), "target", tuple("0123456789")),
    )
    cells = np.column_stack([images.reshape(len(images), -1), labels]).astype(np.float32)
    return Table("", columns, cells, image=images.shape[1:])


_BOOK = Phrase("Zhou Zhihua, Machine Learning")

BUILTIN: dict[str, Builtin] = {
    "watermelon-3.0a": Builtin(Phrase("Watermelon 3.0α"), partial(text_file, "watermelon-3.0a"), credit=_BOOK),
    "watermelon-3.0": Builtin(Phrase("Watermelon 3.0"), partial(text_file, "watermelon-3.0"), credit=_BOOK),
    "watermelon-4.0": Builtin(
        Phrase("Watermelon 4.0"), partial(text_file, "watermelon-4.0", labelled=False), credit=_BOOK
    ),
    "iris": Builtin(Phrase("Iris"), partial(text_file, "iris"), credit="Fisher; UCI, CC BY 4.0"),
    "wine": Builtin(Phrase("Wine"), partial(text_file, "wine"), credit="Forina et al.; UCI, CC BY 4.0"),
    "breast-cancer": Builtin(
        Phrase("Breast cancer"),
        partial(text_file, "breast-cancer"),
        credit="Wolberg, Street, Mangasarian; UCI, CC BY 4.0",
    ),
    "digits": Builtin(Phrase("8×8 digits"), partial(_digits_file, "digits"), credit="Alpaydin; UCI, CC BY 4.0"),
    "mnist": Builtin(Phrase("MNIST subset"), partial(_digits_file, "mnist"), credit="LeCun, Cortes; CC BY-SA 3.0"),
    "and": Builtin(Phrase("AND gate"), partial(generated.gate, 0, 0, 0, 1)),
    "or": Builtin(Phrase("OR gate"), partial(generated.gate, 0, 1, 1, 1)),
    "not": Builtin(Phrase("NOT gate"), partial(generated.gate, 1, 0)),
    "xor": Builtin(Phrase("XOR gate"), partial(generated.gate, 0, 1, 1, 0)),
    "two-blobs": made(Phrase("Two blobs"), generated.blobs(2), 100, 0.2),
    "blobs": made(Phrase("Three blobs"), generated.blobs(3), 150, 0.15),
    "circles": made(Phrase("Circles"), generated.circles, 300, 0.03),
    "moons": made(Phrase("Moons"), generated.moons, 300, 0.1),
    "spiral": made(Phrase("Spiral"), generated.spiral, 312, 0.01),
    "two-spirals": Builtin(Phrase("Two spirals (194 points)"), generated.two_spirals, credit="Wieland"),
    "line": made(Phrase("Straight line"), generated.curve(lambda x: 0.6 * x + 0.5), 60, 0.2),
    "sine": made(Phrase("Sine curve"), generated.curve(lambda x: np.sin(1.5 * x)), 100, 0.1),
    "bump": made(Phrase("Bump"), generated.curve(lambda x: np.exp(-2 * x * x)), 100, 0.03),
    "square": made(Phrase("Uniform square"), generated.square, 500, 0.0),
    "colours": made(Phrase("Colours"), generated.colours, 500, 0.0),
    "bars-and-stripes": Builtin(Phrase("Bars and stripes"), generated.bars_and_stripes, (SIDE, NOISE)),
    **patterns.SETS,
    **memory.SETS,
    **sequences.SETS,
    **strings.SETS,
}


def builtin(name: str) -> Builtin:
    if name not in BUILTIN:
        raise unknown(tr("data set"), name, BUILTIN)
    return BUILTIN[name]


def load(name: str, controls: Settings) -> Table:
    entry = builtin(name)
    if entry.controls:
        chosen = defaults(entry.controls) | checked(entry.controls, controls)
        # The same points whatever the run's seed, so that runs can be compared.
        table = entry.make(chosen["size"], chosen["noise"], np.random.default_rng([0, 2]))
    else:
        table = entry.make()
    return replace(table, title=entry.title, credit=entry.credit)
