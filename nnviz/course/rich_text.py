"""A lesson's text as paragraphs, lists, formulas and pictures. Whatever else is in it stays text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

from nnviz.core.errors import UserError
from nnviz.core.markup import Node, plain
from nnviz.core.text import Phrase, tr
from nnviz.core.words import Words
from nnviz.course.wording import maths
from nnviz.engine.data_files import outside
from nnviz.engine.experiment_file import path_from

SLOT = "\N{OBJECT REPLACEMENT CHARACTER}"  # stands in the HTML for a formula or a picture
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif")
PICTURE = re.compile(r"(?<!\\)!\[(?P<caption>[^\[\]\n]*)\]\((?P<file>(?:[^()\n]|\([^()\n]*\))+)\)")
# As in Pandoc, "$5 or $10" is no formula: there is no space just inside the signs, and no digit after them.
_FORMULA = r"\$\$(?P<display>[^$]+)\$\$|\$(?P<inline>[^\s$](?:[^$]*[^\s$\\])?)\$(?!\d)"
_SPECIAL = re.compile(rf"\\(?P<escaped>[$*!.-])|{PICTURE.pattern}|{_FORMULA}")
_ITEM = re.compile(r"[ \t]*(-|\d{1,3}\.)[ \t]+")


class Picture(NamedTuple):
    path: Path
    caption: str


class Markup(NamedTuple):
    """HTML that names nothing to load, and what goes into each of its slots."""

    html: str
    insets: tuple[Node | Picture, ...] = ()


@dataclass(frozen=True)
class RichText(Words):
    folder: Path | None = None  # of its pictures; None in a lesson of format 1, which has only bold and italic

    @classmethod
    def of_lesson(cls, key: str, given: Any, folder: Path | None) -> "RichText":
        """Read a text, and refuse a picture that is not a file in the lesson's folder."""
        rich = cls(Words.read(key, given).versions, folder)
        for path in rich.pictures:
            if path.suffix.lower() not in PICTURE_SUFFIXES or (folder and outside([path], folder)):
                raise _misplaced(path.name)
        return rich

    @property
    def pictures(self) -> list[Path]:
        """Return the pictures of every language."""
        insets = (inset for text in self.versions.values() for inset in self._markup(text).insets)
        return [inset.path for inset in insets if isinstance(inset, Picture)]

    @property
    def markup(self) -> Markup:
        return self._markup(str(self))

    @property
    def spoken(self) -> str:
        """Return the text as a screen reader should say it."""

        def say(match: re.Match[str]) -> str:
            formula = match["display"] or match["inline"]
            return plain(maths(formula)) if formula else match["escaped"] or match["caption"]

        return (_SPECIAL.sub(say, str(self)) if self.folder else str(self)).replace("**", "")

    def _markup(self, text: str) -> Markup:
        text = text.replace(SLOT, "")
        if self.folder is None:
            return Markup(re.sub(r"\n\s*\n", "<br><br>", _emphasised(escape(text))))
        insets: list[Node | Picture] = []
        html, blocks = [], list(_blocks(text))
        for place, (marker, words) in enumerate(blocks):
            inner = _inline(words, self.folder, insets)
            style = f"margin-top:{(3 if marker else 7) if place else 0}px"
            if marker:
                inner = ("•&ensp;" if marker == "-" else f"{marker}&nbsp;") + inner
                style += "; margin-left:14px; text-indent:-14px"
            align = "center" if inner == SLOT and len(blocks) > 1 else "left"
            html.append(f"<div align={align} style='{style}'>{inner}</div>")
        return Markup("".join(html), tuple(insets))


def _misplaced(name: str) -> UserError:
    message = Phrase("The picture “{name}” should be a PNG, JPEG or GIF file in the lesson's folder.")
    return UserError(tr(message, name=name))


def _blocks(text: str) -> Iterator[tuple[str, str]]:
    """Yield each paragraph, and each item of a list with its marker."""
    for paragraph in re.split(r"\n\s*\n", text.strip()):
        first, *items = re.split(rf"(?m)^{_ITEM.pattern}", paragraph)
        if first.strip():
            yield "", first.strip()
        yield from zip(items[::2], map(str.strip, items[1::2]), strict=True)


def _inline(text: str, folder: Path, insets: list[Node | Picture]) -> str:
    """Return a paragraph's HTML, and add its formulas and pictures to `insets`."""
    html, end = [], 0
    for match in _SPECIAL.finditer(text):
        html.append(escape(text[end : match.start()]))
        end = match.end()
        if match["escaped"]:
            html.append(f"&#{ord(match['escaped'])};")
        elif match["file"]:
            if ":" in match["file"]:
                raise _misplaced(match["file"])
            insets.append(Picture(Path(path_from(folder, match["file"].strip())), match["caption"]))
            html.append(SLOT)
        else:
            insets.append(maths(match["display"] or match["inline"]))
            html.append(SLOT)
    return _emphasised("".join(html) + escape(text[end:]))


def _emphasised(html: str) -> str:
    return re.sub(r"\*(\S.*?)\*", r"<i>\1</i>", re.sub(r"\*\*(.+?)\*\*", r"<b>\1</b>", html))


def upgraded(text: str) -> str:
    """Return a text of format 1, written so that a later format shows the same."""
    text = re.sub(r"\$|!(?=\[)", r"\\\g<0>", re.sub(r"\\(?=[*!.-])", "\\\\\N{WORD JOINER}", text))
    return re.sub(r"(?m)^([ \t]*)(?:(-)|(\d{1,3})(\.))(?=[ \t])", r"\1\3\\\2\4", text)
