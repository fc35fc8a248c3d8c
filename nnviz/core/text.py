"""Translation. English text is the key; `resources/translations/<language>/*.toml` holds the rest."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from unicodedata import combining, east_asian_width

from nnviz.core.resources import RESOURCES

LANGUAGES = {"en": "English", "zh": "中文"}
_current = "en"


class Phrase(str):
    """Our own English text, translated when it is shown. A plain `str` is the user's and never is."""

    __slots__ = ()


def language() -> str:
    return _current


def set_language(code: str) -> None:
    global _current
    _current = code


@contextmanager
def in_language(code: str | None) -> Iterator[None]:
    """Use another language meanwhile. None keeps the current one."""
    former = _current
    set_language(code or former)
    try:
        yield
    finally:
        set_language(former)


@cache
def translations(code: str) -> dict[str, str]:
    files = sorted((RESOURCES / "translations" / code).glob("*.toml"))
    return {key: text for file in files for key, text in tomllib.loads(file.read_text("utf-8")).items()}


def tr(text: str, /, **fields: object) -> str:
    """Return `text` in the current language, with its `{fields}` filled in."""
    template = translations(_current).get(text, str(text))
    if not fields:
        return template
    return template.format_map({k: shown(v) if isinstance(v, str) else v for k, v in fields.items()})


def shown(text: str) -> str:
    """Return a name that may be ours or the user's, ready for the screen."""
    return tr(text) if isinstance(text, Phrase) else text


def spellings(text: str) -> set[str]:
    """Return every way a user might write this name."""
    if not isinstance(text, Phrase):
        return {text}
    return {translations(code).get(text, str(text)) for code in LANGUAGES}


def text_width(text: str) -> int:
    """Return the width of a text in letters, where a Chinese character counts as two and an accent as none."""
    return sum(2 if east_asian_width(letter) in "WF" else 1 for letter in text if not combining(letter))


class Instruction(str):
    """A figure's note that tells what to click or drag. A printed figure leaves it out."""

    __slots__ = ()


@lru_cache
def in_every_language(text: str) -> frozenset[str]:
    """Return a text that was copied from the screen, with its translations. Its fields may have been filled in."""
    found = {text}
    for pair in (pair for code in LANGUAGES for pair in translations(code).items()):
        for template, other in (pair, pair[::-1]):
            if not text.startswith(template.partition("{")[0]):  # which rules out nearly all at little cost
                continue
            pieces = re.split(r"\{(\w+)\}", template)
            words, fields = pieces[::2], pieces[1::2]
            if not all(word in text for word in words):  # which saves compiling the pattern
                continue
            if match := re.fullmatch("(.+?)".join(map(re.escape, words)), text):
                for name, value in zip(fields, match.groups(), strict=True):
                    other = other.replace(f"{{{name}}}", value)
                found.add(other)
    return frozenset(found)
