"""Choosing the rows to hold out."""

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.errors import UserError
from nnviz.core.settings import Choice, Number
from nnviz.core.text import Phrase, tr

FEWEST_TO_SPLIT = 50
FOLDS = Number(
    "folds",
    Phrase("Folds"),
    0,
    Phrase(
        "For cross-validation: the training rows are cut into this many parts, and one takes the held-out rows' place."
    ),
    low=2,
    high=2000,
    whole=True,
    usual=(3, 5, 10),
)
SPLIT = Choice(
    "split",
    Phrase("Split"),
    "auto",
    Phrase("Whether the test rows are drawn at random or are the latest. Automatic is by time for dated rows."),
    options={"auto": Phrase("Automatic"), "random": Phrase("At random"), "time": Phrase("By time")},
)
SPLITTING = (
    SPLIT,
    FOLDS,
    Number("fold", Phrase("Fold"), 1, Phrase("Which of the folds is held out."), low=1, high=FOLDS.high, whole=True),
    Number(
        "split_seed",
        Phrase("Seed of the split"),
        "auto",
        Phrase("Decides the held-out rows and the folds. Automatic is the run's own seed."),
        low=0,
        high=2**53,
        whole=True,
        named={"auto": Phrase("Automatic")},
    ),
)


def later(count: int, fraction: float) -> Array:
    """The held-out rows of something in time order: its end. Training keeps a row."""
    return np.arange(max(count - round(count * fraction), 1), count)


def split(labels: Array, fraction: float, rng: np.random.Generator) -> Array:
    """The held-out rows, in table order. Every class gives its share, and keeps a row."""
    _, classes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    share = counts * fraction
    held = np.floor(share + 1e-9).astype(int)
    # The rows lost to rounding go to the classes that lost most.
    spare = np.flatnonzero(held < counts - 1)
    short = max(round(len(labels) * fraction) - held.sum(), 0)
    held[spare[np.argsort((held - share)[spare], kind="stable")[:short]]] += 1
    held = np.minimum(held, counts - 1)

    order = _by_class(classes, rng)
    rank = np.arange(len(labels)) - np.repeat(np.cumsum(counts) - counts, counts)
    out = rank < np.repeat(held, counts)
    return np.sort(order[out])


def fold_of(labels: Array, folds: int, fold: int, rng: np.random.Generator) -> Array:
    """The rows of one fold, counting from 1. Rows are dealt like cards, a class at a time, so each has its share."""
    if folds > len(labels):
        raise UserError(tr("{rows} training rows are too few for {folds} folds.", rows=len(labels), folds=folds))
    if fold > folds:
        raise UserError(tr("There is no fold {fold} among {folds}.", fold=fold, folds=folds))
    return np.sort(_by_class(labels, rng)[fold - 1 :: folds])


def _by_class(labels: Array, rng: np.random.Generator) -> Array:
    order = rng.permutation(len(labels))
    return order[np.argsort(labels[order], kind="stable")]
