"""The manual's pages: where they are, their sections, and a search of them."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from nnviz.core.resources import RESOURCES
from nnviz.core.text import LANGUAGES, language

DOCS = RESOURCES.parent / "docs"
_LINK = re.compile(r"(!?)\[([^\]]*)\]\(([^)\s]+)\)")


class Section(NamedTuple):
    page: Path
    title: str  # of the page
    heading: str
    text: str


def index() -> Path:
    return DOCS / language() / "index.md"


def translated(page: Path) -> Path:
    """Return the same page in the current language. The examples and the developers' pages have only one."""
    top, *rest = page.relative_to(DOCS).parts
    return DOCS.joinpath(language(), *rest) if top in LANGUAGES else page


def anchor_of(heading: str) -> str:
    """Return the name by which a link leads to a heading, as GitHub makes it."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


def markdown_of(page: Path) -> str:
    """Return a page's text. An example is shown as code, and a folder as a list of its files."""
    if page.is_dir():
        links = (f"- [{file.name}]({page.name}/{file.name})" for file in sorted(page.iterdir()))
        return "\n".join([f"# {page.name}", *links])
    text = page.read_text("utf-8")
    return text if page.suffix == ".md" else f"# {page.name}\n\n```\n{text}```"


def contents() -> Iterator[tuple[str, Path | None]]:
    """Yield the index's headings, each followed by the names and the pages of its links."""
    for line in markdown_of(index()).splitlines():
        if line.startswith("## "):
            yield line[3:], None
        elif line.startswith(("- ", "| ")) and (link := _LINK.search(line)):
            yield link[2], (index().parent / link[3]).resolve()


def _plain(markdown: str) -> str:
    words = _LINK.sub(lambda link: "" if link[1] else link[2], markdown)
    return " ".join(re.sub(r"[*`]|-{3,}", "", words).replace("|", " ").split())


@cache
def _sections(folder: Path) -> list[Section]:
    sections = []
    for page in sorted(folder.rglob("*.md")):
        parts: list[list[str]] = []
        in_code = False
        for line in markdown_of(page).splitlines():
            if line.startswith("```"):
                in_code = not in_code
            elif line.startswith("#") and not in_code:
                parts.append([_plain(line.lstrip("#"))])
            elif parts:
                parts[-1].append(line)
        sections += [Section(page, parts[0][0], heading, _plain("\n".join(lines))) for heading, *lines in parts]
    return sections


def search(query: str) -> list[Section]:
    """Return the sections that hold every word. Those that have it in a heading, or most often, come first."""
    words = query.lower().split()

    def counts(section: Section) -> list[int]:
        heading, title, text = section.heading.lower(), section.title.lower(), section.text.lower()
        return [20 * (word in heading) + 2 * (word in title) + min(text.count(word), 10) for word in words]

    found = [section for section in _sections(index().parent) if words and all(counts(section))]
    return sorted(found, key=lambda section: -sum(counts(section)))
