"""A text's vocabulary, and the examples that a window finds in it."""

from typing import NamedTuple

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset
from nnviz.core.errors import UserError
from nnviz.core.settings import Settings
from nnviz.core.text import Phrase, tr

NOISE_POWER = 0.75


class Examples(NamedTuple):
    """A step's examples. Each asks for one target word from its sources: one word, or under CBOW a window."""

    centres: Array  # places in the text
    source_places: Array  # examples × slots
    target_places: Array
    used: Array  # examples × slots: which slots hold a source
    sources: Array  # the words at those places
    targets: Array


class Corpus:
    """The text as numbers, from 0 for the commonest word. A word with no vector is −1, and leaves a gap."""

    def __init__(self, data: Dataset, settings: Settings) -> None:
        counts = np.bincount(data.train.inputs[:, 0], minlength=len(data.words))
        order = np.argsort(-counts, kind="stable")[: settings["vocabulary"]]
        order = order[counts[order] >= settings["min_count"]]
        if len(order) < 2:
            message = Phrase("Fewer than two different words reach “min_count” ({count}). The text is too short.")
            raise UserError(tr(message, count=settings["min_count"]))
        self.words, self.counts = [data.words[code] for code in order], counts[order]
        self.number = np.full(len(data.words) + 1, -1)  # the spare place answers for −1
        self.number[order] = np.arange(len(order))

        self.reach, self.cbow = settings["window"], settings["method"] == "cbow"
        self.offsets = np.array([side * step for step in range(1, self.reach + 1) for side in (1, -1)])[:, None]
        self.codes, sentences = np.concatenate([data.train.inputs, data.test.inputs]).T
        sentences[len(data.train) :] += 1  # no window spans the split
        # Padded at the end, which negative places reach too.
        self.text = np.pad(self.number[self.codes], (0, self.reach), constant_values=-1)
        self.sentences = np.pad(sentences, (0, self.reach), constant_values=-1)

        threshold = settings["subsample"] or 1.0
        self.kept = np.minimum(np.sqrt(threshold * self.counts.sum() / self.counts), 1)
        self._chance = np.append(self.kept, 0)[self.text]
        self.noise = self.counts**NOISE_POWER / np.sum(self.counts**NOISE_POWER)
        self._cumulative = np.cumsum(self.noise)[:-1]

    def examples(self, start: int, stop: int, rng: np.random.Generator) -> Examples:
        """Return the examples of the windows centred from `start` to `stop`. Neighbours have different centres."""
        stretch = np.arange(start - self.reach, stop + self.reach)
        kept = rng.random(len(stretch)) < self._chance[stretch]
        sentences = np.where(kept, self.sentences[stretch], -1)
        middle = kept[self.reach : -self.reach].nonzero()[0] + self.reach
        around = middle + self.offsets
        near = sentences[around] == sentences[middle]
        if self.cbow:
            some = near.any(0)
            centres = targets = stretch[middle[some]]
            sources, used = stretch[around.T[some]], near.T[some]
        else:
            pairs = near.ravel().nonzero()[0]
            centres, targets = stretch[middle.take(pairs, mode="wrap")], stretch[around.take(pairs)]
            sources, used = centres[:, None], np.ones((len(pairs), 1), bool)
        return Examples(
            centres=centres,
            source_places=sources,
            target_places=targets,
            used=used,
            sources=self.text[sources],
            targets=self.text[targets],
        )

    def negatives(self, shape: tuple[int, int], rng: np.random.Generator) -> Array:
        """Draw words at random, each with its chance in `noise`."""
        return self.words_at(rng.random(shape))

    def words_at(self, r: Array) -> Array:
        """Return the word at which the running total of `noise` passes each of these numbers."""
        return self._cumulative.searchsorted(r, "right")
