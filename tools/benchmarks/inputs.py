"""Generated inputs, of sizes and shapes that no bundled set has. Each writes a file into a folder."""

from collections.abc import Callable
from pathlib import Path
from struct import pack
from typing import NamedTuple

import numpy as np


class Input(NamedTuple):
    title: str
    name: str
    write: Callable[[Path, np.random.Generator], object]

    def file(self, folder):
        path = Path(folder, self.title, self.name)
        if not path.exists():
            path.parent.mkdir()
            self.write(path, np.random.default_rng(0))
        return path


def _csv(path, inputs, target=None, form="%.5f"):
    names, forms = [f"x{place}" for place in range(inputs.shape[1])], [form] * inputs.shape[1]
    if target is not None:
        inputs, names, forms = np.column_stack([inputs, target]), [*names, "target"], [*forms, "%g"]
    np.savetxt(path, inputs, forms, ",", header=",".join(names), comments="")


def clusters(rows, columns, classes, clouds=2):
    """So many clouds to a class. They overlap, so that no rule runs out of mistakes."""

    def write(path, rng):
        cloud = rng.integers(clouds * classes, size=rows)
        centres = rng.normal(size=(clouds * classes, columns)) * 2.5 / columns**0.5
        _csv(path, centres[cloud] + rng.normal(size=(rows, columns)), cloud % classes)

    return Input(f"{rows:,}×{columns}, {classes} classes", "clusters.csv", write)


def slope(rows, columns):
    def write(path, rng):
        inputs = rng.normal(size=(rows, columns))
        _csv(path, inputs, inputs @ rng.normal(size=columns) + rng.normal(size=rows))

    return Input(f"{rows:,}×{columns}, numbers", "slope.csv", write)


def bits(rows, columns, classes=0):
    """With classes, each row is its class's pattern with a tenth of the bits flipped."""

    def write(path, rng):
        patterns = rng.random((classes or rows, columns)) < 0.5
        labels = rng.integers(classes, size=rows) if classes else None
        _csv(path, patterns[labels] ^ (rng.random((rows, columns)) < 0.1) if classes else patterns, labels, "%d")

    return Input(f"{rows:,}×{columns} bits", "bits.csv", write)


def cities(count):
    return Input(f"{count} cities", "cities.csv", lambda path, rng: _csv(path, rng.random((count, 2))))


def series(length):
    def write(path, rng):
        time = np.arange(length)[:, None]
        _csv(path, np.sin(time / 3.7) + np.sin(time / 11.3) + rng.normal(0, 0.1, time.shape))

    return Input(f"series of {length:,}", "series.csv", write)


def images(count, side, classes):
    def write(path, rng):
        labels = rng.integers(classes, size=count, dtype=np.uint8)
        shapes = np.kron(rng.random((classes, side // 3, side // 3)) < 0.3, np.ones((3, 3)))
        pixels = (120 * shapes[labels] + rng.integers(120, size=(count, side, side))).astype(np.uint8)
        path.write_bytes(pack(">4I", 0x803, *pixels.shape) + pixels.tobytes())
        path.with_name("train-labels-idx1-ubyte").write_bytes(pack(">2I", 0x801, count) + labels.tobytes())

    return Input(f"{count:,} images of {side}×{side}", "train-images-idx3-ubyte", write)


def text(length, vocabulary):
    """Sentences of ten words. Each keeps to one of seven topics, whose words follow Zipf's law."""

    def write(path, rng):
        words = np.array(["".join(word) for word in rng.choice(list("bcdfgklmnprstaeiou"), (vocabulary, 6))])
        odds = 1 / np.arange(1, vocabulary // 7 + 1)
        ranks = rng.choice(len(odds), (length // 10, 10), p=odds / odds.sum())
        sentences = words[7 * ranks + rng.integers(7, size=(len(ranks), 1))]
        path.write_text("".join(" ".join(sentence) + ".\n" for sentence in sentences), "utf-8")

    return Input(f"{length:,} words", "text.txt", write)
