"""Figures and summaries for Python and for notebooks.

They are drawn in another process. Qt started here with no display would keep `nnviz.show` from opening a window,
and would clash with a kernel that has loaded PyQt.
"""

import os
import pickle
import subprocess
import sys
from base64 import b64encode
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

from nnviz.core.errors import UserError
from nnviz.core.figures import Sheet
from nnviz.core.files import check_outputs, check_suffix, save_bytes
from nnviz.core.page import PICTURES, SCREEN_DPI, Page
from nnviz.core.text import language, tr
from nnviz.course.documents.blocks import Document

_SHARP = 2 * SCREEN_DPI
_MOST_ROWS = 60


def drawn(pages: Sequence[Page], suffix: str = ".png") -> list[bytes]:
    """Return the contents of a picture file for each page."""
    return _in_worker("pages", pages, suffix)


def save_document(document: Document, path: Path) -> None:
    """Save a document for Word or as PDF."""
    _in_worker("document", document, path.absolute())


def _in_worker(task: str, *arguments: Any) -> Any:
    """Return the result of one of the tasks of `nnviz.ui.export.worker`."""
    import cloudpickle

    for name, module in list(sys.modules.items()):
        if name.startswith("nnviz_network_"):  # a user's own, which the other process cannot import
            cloudpickle.register_pickle_by_value(module)
    paths = os.pathsep.join([str(Path(__file__).parents[1]), *filter(None, sys.path)])
    environment = {key: value for key, value in os.environ.items() if not key.startswith(("QT_", "PYQTGRAPH_"))}
    done = subprocess.run(
        [sys.executable, "-P", "-m", "nnviz.ui.export.worker"],
        input=cloudpickle.dumps((language(), task, arguments)),
        capture_output=True,
        env=environment | {"PYTHONPATH": paths},
        check=False,
    )
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise UserError(tr("The figure could not be drawn: {reason}", reason=reason))
    return pickle.loads(done.stdout)


@dataclass(frozen=True, repr=False)
class Picture:
    """A figure made for a page. A notebook shows it, and `save` writes it."""

    page: Page
    inputs: Sequence[Path] = ()  # which saving must not replace

    def __repr__(self) -> str:
        return f"<nnviz figure {self.page.title!r}, {self.page.size[0]:g} × {self.page.size[1]:g} cm>"

    def _repr_png_(self) -> tuple[bytes, dict[str, Any]]:
        return drawn([self.page])[0], {"width": self.page.pixels(SCREEN_DPI)[0]}

    def save(self, path: str | PathLike[str]) -> None:
        """Write the figure as PNG, SVG or PDF."""
        check_outputs([path], self.inputs)
        check_suffix(path, *PICTURES)
        [contents] = drawn([self.page], Path(path).suffix)
        save_bytes(contents, path)


def _text(text: str) -> str:
    """Return text as HTML. Each dollar sign stands alone, or a notebook would typeset what lies between two."""
    return escape(text).replace("$", "<span>$</span>")


def _table(title: str, sheet: Sheet) -> str:
    head = "".join(f"<th>{_text(cell)}</th>" for cell in sheet.header)
    rows = [*sheet.rows[:_MOST_ROWS], *([["…"]] if len(sheet.rows) > _MOST_ROWS else [])]
    body = "".join("<tr>" + "".join(f"<td>{_text(cell)}</td>" for cell in row) + "</tr>" for row in rows)
    table = f"<table><caption>{_text(title)}</caption><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    return table + (f"<p>{_text(sheet.note)}</p>" if sheet.note else "")


def _images(pages: Sequence[Page]) -> Iterable[str]:
    try:
        pictures = drawn([page.changed(dpi=_SHARP) for page in pages]) if pages else []
    except UserError as error:  # the numbers are still worth showing
        yield f"<p>{_text(str(error))}</p>"
        return
    for page, picture in zip(pages, pictures, strict=True):
        source = f"data:image/png;base64,{b64encode(picture).decode()}"
        style = "display:inline-block;vertical-align:top;max-width:100%"
        yield f'<img src="{source}" alt="{escape(page.title)}" width="{page.pixels(SCREEN_DPI)[0]}" style="{style}">'


def html(title: str, lines: Iterable[str], tables: Iterable[tuple[str, Sheet]], pages: Sequence[Page]) -> str:
    """Return a summary for a notebook: a heading, some sentences, tables and figures."""
    parts = [f"<h4>{_text(title)}</h4>", f"<p>{'<br>'.join(map(_text, filter(None, lines)))}</p>"]
    parts += [_table(caption, sheet) for caption, sheet in tables]
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join([*parts, *_images(pages)])}</div>'
