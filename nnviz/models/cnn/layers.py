"""The stack of layers as a user writes it: "conv 8 5x5", "max 2", "dense 64"."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from nnviz.core.settings import Choice
from nnviz.core.text import Phrase, tr

MOST_LAYERS, MOST_UNITS, MOST_SIDE = 12, 1024, 64
POOLS = ("max", "mean", "subsample")
PRESETS = {"small": Phrase("Small"), "lenet-5": Phrase("LeNet-5")}

_CONVOLUTION = re.compile(r"conv ?(\d{1,4}) (\d\d?)(?: ?x ?\2)?((?: (?:pad \d\d?|stride \d\d?|same|sparse))*)")
_POOLING = re.compile(r"(max|mean|subsample|pool) ?(\d\d?)(?: ?x ?\2)?")
_DENSE = re.compile(r"dense ?(\d{1,4})")


@dataclass(frozen=True)
class Spec:
    kind: str  # "conv", "dense", "rbf", one of `POOLS`, or "softmax", which is never written
    units: int = 0  # or maps
    side: int = 0
    stride: int = 1
    padding: int = 0
    sparse: bool = False

    def __str__(self) -> str:
        if self.kind != "conv":
            return f"{self.kind} {self.units or self.side or ''}".strip()
        extras = f" pad {self.padding}" * bool(self.padding) + f" stride {self.stride}" * (self.stride > 1)
        return f"conv {self.units} {self.side}x{self.side}{extras}" + " sparse" * self.sparse


def parse(text: str) -> Spec | None:
    text = " ".join(text.lower().replace("×", "x").split())
    if match := _CONVOLUTION.fullmatch(text):
        units, side, extras = int(match[1]), int(match[2]), match[3]
        given = {word: int(number) for word, number in re.findall(r"(\w+) (\d+)", extras)}
        stride, padding = given.get("stride", 1), given.get("pad", side // 2 if "same" in extras else 0)
        fits = 1 <= units <= MOST_UNITS and 1 <= side <= MOST_SIDE and stride >= 1 and padding <= MOST_SIDE
        return Spec("conv", units, side, stride, padding, "sparse" in extras) if fits else None
    if (match := _POOLING.fullmatch(text)) and int(match[2]) >= 2:
        return Spec("max" if match[1] == "pool" else match[1], side=int(match[2]))
    if (match := _DENSE.fullmatch(text)) and 1 <= int(match[1]) <= MOST_UNITS:
        return Spec("dense", int(match[1]))
    return Spec("rbf") if text == "rbf" else None


class LayerText(Choice):
    """A preset's name, or layers between commas."""

    def accept(self, value: Any) -> Any:
        if not isinstance(value, str):
            return None
        specs = [parse(part) for part in re.split("[,;、]", unicodedata.normalize("NFKC", value))]
        return super().accept(value) if None in specs else ", ".join(map(str, specs))

    def expected(self) -> str:
        examples = "conv 8 5x5, conv 8 3x3 pad 1 stride 2, max 2, mean 2, subsample 2, dense 64, rbf"
        return tr("a preset ({presets}) or a layer such as {examples}", presets=", ".join(PRESETS), examples=examples)


def _preset(name: str, image: tuple[int, int]) -> str:
    side = min(image)
    if name == "lenet-5":  # it reads 32 × 32 pixels, and a smaller image is given a margin
        margin = max(33 - side, 0) // 2
        return f"conv 6 5 pad {margin}, subsample 2, conv 16 5 sparse, subsample 2, conv 120 5, dense 84, rbf"
    if side >= 16:
        return "conv 8 5, max 2, conv 16 5, max 2, dense 64"
    return "conv 8 3 same, max 2, dense 32" if side >= 2 else "conv 8 3 same, dense 32"


def specs_of(layers: str | Sequence[str], image: tuple[int, int]) -> list[Spec]:
    """The checked setting, with its presets written out."""
    texts = [layers] if isinstance(layers, str) else layers
    parts = ",".join(_preset(text, image) if text in PRESETS else text for text in texts).split(",")
    return [spec for spec in map(parse, parts) if spec]
