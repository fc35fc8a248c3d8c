"""Colours and fonts. Qt's widgets and our own painting both take them from here."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QImage

from nnviz.core.arrays import Array
from nnviz.core.figures import Ink, Scale

TEXT_FAMILIES = ["nnviz Sans", "nnviz Chinese", "nnviz Math"]
MATH_FAMILIES = ["nnviz Math", "nnviz Chinese", "nnviz Sans"]
_MORE_CLASSES = ("#2fa36b", "#d6455d", "#9b6bd6", "#9a6a45", "#e17cc0", "#7d8799", "#b0b02a", "#22b8c8")
_HALF = 127


@lru_cache(maxsize=512)
def _colour(name: str, alpha: float) -> QColor:
    colour = QColor(name)
    colour.setAlphaF(alpha)
    return colour


@dataclass(frozen=True)
class Theme:
    name: str
    page: str
    card: str
    border: str
    text: str
    muted: str
    accent: str
    wash: str  # behind what is chosen
    error: str
    positive: str
    negative: str
    neutral: str
    warning: str
    alarm: str  # round what a diagnosis blames
    printed: bool = False  # must be legible in grey

    def ink(self, ink: Ink | str, alpha: float = 1.0) -> QColor:
        """Return a colour by its job, or a class's colour by its number."""
        if isinstance(ink, str):
            return _colour(getattr(self, ink or "text"), alpha)
        return _colour((self.negative, self.positive, *_MORE_CLASSES)[int(ink) % (2 + len(_MORE_CLASSES))], alpha)

    def rgb(self, ink: Ink | str) -> Array:
        return np.array(self.ink(ink).getRgb()[:3], dtype=float)  # type: ignore[index]

    @cached_property
    def ramp(self) -> Array:
        stops = np.array([self.rgb("negative"), self.rgb("neutral"), self.rgb("positive")])
        along = np.linspace(0, 2, 2 * _HALF + 1)
        return packed(np.stack([np.interp(along, (0, 1, 2), channel) for channel in stops.T], -1))

    @cached_property
    def classes(self) -> Array:
        return np.array([self.rgb(k) for k in range(2 + len(_MORE_CLASSES))])

    def coloured(self, values: Array, scale: Scale, strength: float = 1.0) -> Array:
        """Return pixels for values: orange below the scale's middle and blue above it."""
        reach = max(scale.high - scale.middle, scale.middle - scale.low)
        share = np.clip((values - scale.middle) / reach, -1, 1) if reach > 1e-300 else np.zeros(np.shape(values))
        if self.printed:
            return _in_print(share, scale.low < scale.middle, strength)
        return self.ramp.take((share * (_HALF * strength) + (_HALF + 0.5)).astype(np.intp), mode="clip")


LIGHT = Theme(
    "light", "#f3f5f9", "#ffffff", "#dfe4ec", "#1c2333", "#5d687c", "#0873b7", "#e5f0f9",
    "#8338f0", "#0877bd", "#ea8314", "#efeff1", "#fdf0dc", "#d92d3c",
)  # fmt: skip
DARK = Theme(
    "dark", "#11141b", "#1b202a", "#303846", "#e7eaf0", "#9ba5b7", "#55aeea", "#21364a",
    "#bb92ff", "#3d9fe0", "#f39a35", "#2c323e", "#47361c", "#ff6b76",
)  # fmt: skip
PAPER = Theme(
    "paper", "#f3f5f9", "#ffffff", "#d9dde4", "#000000", "#343b48", "#0a4f8a", "#e5f0f9",
    "#8338f0", "#0a4f8a", "#dd7a10", "#f4f4f5", "#fdf0dc", "#d92d3c", printed=True,
)  # fmt: skip
THEMES = {theme.name: theme for theme in (LIGHT, DARK)}
_current = LIGHT
_for_export: ContextVar[Theme | None] = ContextVar("theme", default=None)


def theme() -> Theme:
    return _for_export.get() or _current


@contextmanager
def painting_in(chosen: Theme) -> Iterator[None]:
    """Paint in another theme meanwhile, on this thread alone."""
    token = _for_export.set(chosen)
    try:
        yield
    finally:
        _for_export.reset(token)


def use(chosen: Theme) -> None:
    global _current
    _current = chosen


def packed(rgb: Array) -> Array:
    """Return pixels made from red, green and blue of 0 to 255 on the last axis."""
    channels = np.clip(rgb, 0, 255).astype(np.uint32)
    return 0xFF000000 | channels[..., 0] << 16 | channels[..., 1] << 8 | channels[..., 2]


def _in_print(share: Array, signed: bool, strength: float) -> Array:
    """Return pixels that darken all the way from −1 to 1, so that grey keeps the two signs apart."""
    middle = (178, 180, 186) if signed else PAPER.rgb("neutral")
    stops = np.array([(255, 232, 186), middle, (8, 60, 112)])
    rgb = np.stack([np.interp(np.nan_to_num(share), (-1, 0, 1), channel) for channel in stops.T], -1)
    return packed(255 - (255 - rgb) * strength)


def picture(pixels: Array) -> QImage:
    height, width = pixels.shape
    rows = np.ascontiguousarray(pixels, np.uint32)  # named, so that it outlives the image that points into it
    return QImage(rows.data, width, height, 4 * width, QImage.Format.Format_RGB32).copy()


def legible_on(pixel: Any) -> QColor:
    """Return dark or white, by how bright the ground looks. A blue looks darker than its lightness says."""
    ground = QColor(int(pixel))
    return QColor(LIGHT.text if 0.3 * ground.red() + 0.59 * ground.green() + 0.11 * ground.blue() > 130 else "white")


@cache
def font(size: int = 13, bold: bool = False, maths: bool = False) -> QFont:
    made = QFont(MATH_FAMILIES if maths else TEXT_FAMILIES)
    made.setPixelSize(size)
    made.setBold(bold)
    made.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    made.setFeature(QFont.Tag("tnum"), 0 if maths else int(bold))
    return made


@cache
def metrics(size: int = 13, bold: bool = False, maths: bool = False) -> QFontMetricsF:
    return QFontMetricsF(font(size, bold, maths))
