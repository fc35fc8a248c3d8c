"""Settings are declared once. Forms, `--set`, validation, files and the reference all read these."""

import math
import re
import tomllib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np

from nnviz.core.dataset import Dataset
from nnviz.core.errors import UserError, unknown
from nnviz.core.numbers import half_width
from nnviz.core.text import Phrase, tr

Settings = Mapping[str, Any]
_NONE = Phrase("None")
_NUMERIC = re.compile(r"[\d\s.,eE+\-\[\]]*")


@dataclass(frozen=True)
class Setting(ABC):
    key: str
    label: Phrase
    default: Any
    help: Phrase
    _: KW_ONLY
    live: bool = False  # may change in the middle of a run
    basic: bool = False  # shown without asking; at most six for a model
    only_if: tuple[str, tuple[Any, ...]] | None = None  # shown while that setting has one of these values
    only_for: Callable[[Dataset], bool] = lambda _: True  # shown for data of which this holds

    @abstractmethod
    def accept(self, value: Any) -> Any:
        """Return the value in its plain form, or None if it does not fit."""

    @abstractmethod
    def expected(self) -> str: ...

    def applies_beside(self, settings: Settings) -> bool:
        """Return whether these settings meet its `only_if`."""
        return self.only_if is None or settings.get(self.only_if[0]) in self.only_if[1]

    def applies(self, settings: Settings, data: Dataset) -> bool:
        """Return whether it has any effect beside these settings, on this data."""
        return self.applies_beside(settings) and self.only_for(data)

    def check(self, value: Any) -> Any:
        plain = self.accept(value.tolist() if isinstance(value, np.ndarray | np.generic) else value)
        if plain is None:
            message = Phrase("“{key}” should be {expected}, not {value}.")
            raise UserError(tr(message, key=self.key, expected=self.expected(), value=repr(value)[:60]))
        return plain


@dataclass(frozen=True, kw_only=True)
class Number(Setting):
    low: float
    high: float
    whole: bool = False
    usual: tuple[float, ...] = ()  # offered in the form
    named: Mapping[Any, Phrase] = field(default_factory=dict)  # values with a name; a key may be a word
    wording: Phrase | None = None  # of any other value, where the bare {number} would not answer the label

    def accept(self, value: Any) -> Any:
        if isinstance(value, str):
            return value.lower() if value.lower() in self.named else None
        if isinstance(value, bool) or not isinstance(value, int | float):
            return None
        if not self.low <= value <= self.high or (self.whole and value != math.floor(value)):
            return None
        return int(value) if self.whole else float(value)

    def expected(self) -> str:
        if self.whole:
            span = tr("a whole number from {low} to {high}", low=int(self.low), high=int(self.high))
        else:
            span = tr("a number from {low} to {high}", low=f"{self.low:g}", high=f"{self.high:g}")
        for word in (name for name in self.named if isinstance(name, str)):
            span = tr("{one} or {other}", one=span, other=f'"{word}"')
        return span


@dataclass(frozen=True, kw_only=True)
class Choice(Setting):
    options: Mapping[str, Phrase]
    synonyms: Mapping[Any, str] = field(default_factory=dict)

    def accept(self, value: Any) -> Any:
        if isinstance(value, bool):
            return self.synonyms.get(value)
        if not isinstance(value, str):
            return None
        word = value.strip().lower().replace("_", "-").replace(" ", "-")
        return word if word in self.options else self.synonyms.get(word)

    def expected(self) -> str:
        return tr("one of {names}", names=", ".join(self.options))


@dataclass(frozen=True, kw_only=True)
class Flag(Setting):
    def accept(self, value: Any) -> Any:
        return value if isinstance(value, bool) else None

    def expected(self) -> str:
        return tr("true or false")


@dataclass(frozen=True, kw_only=True)
class Text(Setting):
    def accept(self, value: Any) -> Any:
        return str(value) if isinstance(value, str | int) and not isinstance(value, bool) else None

    def expected(self) -> str:
        return tr("text")


@dataclass(frozen=True, kw_only=True)
class Several(Setting):
    """A list of `item`s. One item alone is a list of one, or with `or_one` stands for them all."""

    item: Setting
    most: int
    or_one: bool = False
    empty: Phrase = _NONE  # what an empty list means

    def accept(self, value: Any) -> Any:
        if not isinstance(value, list | tuple):
            one = self.item.accept(value)
            return one if self.or_one or one is None else [one]
        items = [self.item.accept(each) for each in value]
        return None if None in items or len(items) > self.most else items

    def expected(self) -> str:
        return tr("a list of at most {most}, each {item}", most=self.most, item=self.item.expected())


def checked(declared: Iterable[Setting], given: Settings) -> dict[str, Any]:
    """Return the given values in their plain form, or raise an error that says what a key takes."""
    by_key = {setting.key: setting for setting in declared}
    for key in given:
        if key not in by_key:
            raise unknown(tr("setting"), key, by_key)
    return {key: by_key[key].check(value) for key, value in given.items()}


def from_text(text: str) -> Any:
    """Read a typed value as TOML, or else as text. People write .5 and 5,3 for 0.5 and [5, 3]."""
    text = half_width(text) if _NUMERIC.fullmatch(half_width(text)) else text.strip()
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        inner = text[1:-1] if text.startswith("[") and text.endswith("]") else text
        if inner != text or ("," in text.strip(",") and not text.startswith("0,")):
            return [from_text(part) for part in inner.split(",")]
    try:
        return float(text)
    except ValueError:
        return text


def defaults(declared: Iterable[Setting]) -> dict[str, Any]:
    return {setting.key: setting.default for setting in declared}


LEARNING_RATE = Number(
    "learning_rate",
    Phrase("Learning rate η"),
    0.1,
    Phrase("How far each update moves the weights."),
    low=0,
    high=1000,
    usual=(0.01, 0.03, 0.1, 0.3, 0.5, 1),
    live=True,
    basic=True,
)
REDUCTION = Choice(
    "reduction",
    Phrase("Batch gradient"),
    "mean",
    Phrase("Whether the changes that a batch's samples ask for are summed or averaged."),
    options={"sum": Phrase("Summed"), "mean": Phrase("Averaged")},
    live=True,
)
PRECISION = Choice(
    "precision",
    Phrase("Precision"),
    "double",
    Phrase("Single precision is twice as fast on a large network, and good to about seven digits."),
    options={"double": Phrase("Double"), "single": Phrase("Single")},
)

# The stop rules belong to the run. A model never reads them, so that a longer run extends a shorter one.
EPOCHS = Number(
    "epochs",
    Phrase("Stop at epoch"),
    100,
    Phrase("Training stops after this many passes through the data."),
    low=0,
    high=1e9,
    whole=True,
    usual=(10, 100, 1000, 10000, 100000),
    live=True,
)
TARGET_ERROR = Number(
    "target_error",
    Phrase("Stop at error"),
    0.0,
    Phrase("Training stops when an epoch ends with the mean error of a sample below this. 0 is never."),
    low=0,
    high=1e12,
    usual=(0.01, 0.005, 0.001, 0.0001),
    named={0.0: Phrase("Never")},
    live=True,
)
STOP_RULES = (EPOCHS.key, TARGET_ERROR.key)


@dataclass(frozen=True, kw_only=True)
class MenuSetting(Setting):
    """Stands in for a setting whose choices depend on the run, such as the columns that could be the target."""

    options: Mapping[Any, str]
    typed: bool = False  # any other text may be typed too

    def accept(self, value: Any) -> Any:
        return value

    def expected(self) -> str:
        return tr("text")


def _spelt(setting: Setting, value: Any) -> str:
    text = f"{value:.12g}" if isinstance(value, float) else str(value)
    return tr(setting.wording, number=text) if isinstance(setting, Number) and setting.wording else text


def named_values(setting: Setting) -> dict[Any, str]:
    """Return the values that a form offers, with their words."""
    match setting:
        case Choice():
            return {key: tr(name) for key, name in setting.options.items()}
        case MenuSetting():
            return dict(setting.options)
        case Flag():
            return {True: tr("On"), False: tr("Off")}
        case Number():
            return {key: tr(name) for key, name in setting.named.items()} | {
                value: _spelt(setting, value) for value in setting.usual if value not in setting.named
            }
        case Several(or_one=True):
            return named_values(setting.item)
    return {}


def as_shown(setting: Setting, value: Any) -> str:
    """Return a setting's value in the words of the form."""
    if isinstance(setting, Several):
        items = value if isinstance(value, list) else [value]
        return ", ".join(as_shown(setting.item, item) for item in items) or tr(setting.empty)
    if isinstance(value, list | dict):
        return ", ".join(as_shown(setting, item) for item in (value.values() if isinstance(value, dict) else value))
    return named_values(setting).get(value, _spelt(setting, value))
