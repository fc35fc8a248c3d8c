"""Writing to a stream whose encoding lacks some characters, as GBK lacks − and ŷ."""

import codecs
import io
import json
import re
import sys
import unicodedata
from typing import Any

from nnviz.core.text import tr

_PLAINER = str.maketrans({"−": "-", "–": "-", "ŷ": "y^", "²": "^2", "⁄": "/"})
_PROSE = re.compile(r"(\$\$\n.*?\n\$\$)|[^\x00-\x7f]", re.DOTALL)  # a whole formula, or one sign outside any


def _fits(text: str, encoding: str | None) -> bool:
    try:
        text.encode(encoding or "utf-8")
    except UnicodeEncodeError:
        return False
    return True


def _plainer(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    sign = error.object[error.start]
    plain = unicodedata.normalize("NFKC", sign.translate(_PLAINER)).translate(_PLAINER)
    if greek := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(plain[0], "")):
        plain = greek[2].lower() if greek[1] == "SMALL" else greek[2].title()
    return plain if plain.isascii() else ascii(sign)[1:-1], error.start + 1


def tolerate_encoding() -> None:
    """Make messages replace a sign that the encoding lacks with a plainer one, or else with its code."""
    codecs.register_error("nnviz-plainer", _plainer)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="nnviz-plainer")


def print_exactly(text: str) -> None:
    """Print data with no character changed: in UTF-8, if the stream's own encoding cannot hold it."""
    if not sys.stdout.isatty() and isinstance(sys.stdout, io.TextIOWrapper) and not _fits(text, sys.stdout.encoding):
        note = tr(
            "The output is in UTF-8, since {encoding} lacks some of its characters.", encoding=sys.stdout.encoding
        )
        print(note, file=sys.stderr)
        sys.stdout.reconfigure(encoding="utf-8")
        text = "\N{BYTE ORDER MARK}" + text
    sys.stdout.write(text)


def print_markdown(text: str) -> None:
    """Print Markdown. Outside formulas, a character that the encoding lacks is written as its number."""

    def spelt(found: re.Match[str]) -> str:
        return found[0] if found[1] or _fits(found[0], sys.stdout.encoding) else f"&#{ord(found[0])};"

    print_exactly(text if sys.stdout.isatty() else _PROSE.sub(spelt, text))


def print_json(document: dict[str, Any]) -> None:
    print(json.dumps(document, allow_nan=False, default=lambda array: array.tolist()))
