"""Writes web pages, a little at a time, so that the window can go on meanwhile."""

import base64
import json
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from functools import partial
from hashlib import sha256
from html import escape
from pathlib import Path
from string import Template
from threading import Event
from typing import Any, TypeVar
from urllib.parse import quote

from nnviz.core.errors import UserError
from nnviz.core.files import check_outputs, save_bytes, save_text, writing
from nnviz.core.presenter import View
from nnviz.core.progress import Progress
from nnviz.core.resources import RESOURCES
from nnviz.core.text import Phrase, language, tr
from nnviz.course import lessons
from nnviz.course.contents import contents
from nnviz.course.lessons import Lesson
from nnviz.course.recording import RecordedPage, record_lesson, record_run
from nnviz.engine.record import Record
from nnviz.ui.export.web.assets import FORMULA_SIZE, Assets
from nnviz.ui.export.web.contents import Json, index_html, moment_contents, page_contents
from nnviz.ui.kit.jobs import Cancelled

T = TypeVar("T")
Work = Generator[None, None, None]  # yields often; closing it cancels, and leaves no half-written page
LIMIT = 4_900_000  # bytes
_FOLDER = RESOURCES / "web"
_WORDS = {
    "watch": Phrase("Watch"),
    "try": Phrase("Try it in nnviz"),
    "then": Phrase("What happened?"),
    "back": Phrase("Back"),
    "next": Phrase("Next step"),
    "play": Phrase("Play or pause"),
    "moment": Phrase("Moment of the recording"),
    "page": Phrase("Page"),
    "zoom": Phrase("Enlarge"),
    "right": Phrase("That is right."),
    "wrong": Phrase("Not quite."),
    "course": Phrase("All lessons"),
}


def _document(title: str, body: str, script: str = "", font: str = "") -> str:
    """Return a page whose policy forbids loading anything, and running any script but the player."""
    digest = base64.b64encode(sha256(script.encode()).digest()).decode()
    return Template((_FOLDER / "page.html").read_text("utf-8")).substitute(
        language="zh-CN" if language() == "zh" else "en",
        title=escape(title),
        digest=digest,
        style=font + (_FOLDER / "player.css").read_text("utf-8"),
        body=body,
        script=script,
    )


def _player(title: str, pages: list[Json], assets: Assets, index: str) -> bytes:
    """Return the page, with only the pictures that its moments show."""
    moments = [moment for page in pages for moment in page["moments"]]
    figures = (figure for moment in moments for figure in (*moment["stage"], *moment["beside"]))
    shown = {figure["picture"] for figure in figures if "picture" in figure} | assets.insets
    pictures = {place: assets.pictures[place].result() for place in sorted(shown)}
    recording = {
        "pages": pages,
        "pictures": pictures,
        "terms": [json.loads(term) for term in assets.terms],
        "size": FORMULA_SIZE,
        "words": {key: tr(word) for key, word in _WORDS.items()},
        "index": index,
    }
    data = json.dumps(recording, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    advice = escape(tr("Open this file in a browser, to step through it."))
    body = f'<noscript>{advice}</noscript><script type="application/json" id="recording">{data}</script>'
    glyphs = base64.b64encode((RESOURCES / "fonts" / "math.ttf").read_bytes()).decode()
    font = f'@font-face {{ font-family: "nnviz Math"; src: url(data:font/ttf;base64,{glyphs}); }}\n'
    return _document(title, body, (_FOLDER / "player.js").read_text("utf-8"), font).encode(errors="replace")


def _within_limit(title: str, pages: list[Json], assets: Assets, index: str) -> bytes:
    """Return the page. While it is too large, every third moment of training is left out, and then the side panels."""
    while len(html := _player(title, pages, assets, index)) > LIMIT:
        moments = [moment for page in pages for moment in page["moments"]]
        if passing := [id(moment) for moment in moments if moment["passing"]][::3]:
            for page in pages:
                page["moments"] = [moment for moment in page["moments"] if id(moment) not in passing]
        elif any(moment["beside"] for moment in moments):
            for moment in moments:
                moment["beside"] = []
        else:
            raise UserError(tr("“{title}” does not fit in a web page of 5 MB. Split it into two lessons.", title=title))
    return html


@contextmanager
def _background() -> Iterator[tuple[Executor, Progress]]:
    """Yield threads, and a function by which their work learns that it has been cancelled."""
    ended, executor = Event(), ThreadPoolExecutor(2)

    def progress(_: float) -> None:
        if ended.is_set():
            raise Cancelled

    try:
        yield executor, progress
    finally:
        ended.set()
        executor.shutdown(wait=False, cancel_futures=True)


def _awaited(future: Future[T]) -> Generator[None, None, T]:
    while not wait([future], timeout=0.01).done:
        yield
    return future.result()


def _write(title: str, record: Callable[[Progress], Iterable[RecordedPage]], path: Path, index: str = "") -> Work:
    with _background() as (executor, progress), closing(Assets(executor)) as assets:
        pages, recording = list[Json](), iter(record(progress))
        coming: Future[Any] = executor.submit(next, recording, None)
        while recorded := (yield from _awaited(coming)):
            coming = executor.submit(next, recording, None)
            pages.append(page_contents(recorded, assets) | {"moments": []})
            for moment in recorded.moments:
                pages[-1]["moments"].append(moment_contents(moment, assets))
                yield
                if assets.waiting > 8:  # their pixels would fill the memory
                    yield from _awaited(assets.pictures[-4])
        html = yield from _awaited(executor.submit(_within_limit, title, pages, assets, index))
    save_bytes(html, path)


def write_lesson(lesson: Lesson, view: View, path: Path, index: str = "") -> Work:
    plain = View(view.notation, view.decimals)
    return _write(str(lesson.title), partial(record_lesson, lesson, plain), path, index)


def write_run(record: Record, view: View, path: Path) -> Work:
    return _write(tr(record.experiment.kind.title), partial(record_run, record, view), path)


def write_course(view: View, path: Path) -> Work:
    """Write an index, and each bundled lesson in a folder of the same name beside it."""
    folder, course = path.with_suffix(""), lessons.course()
    with writing(folder):
        folder.mkdir(exist_ok=True)
    check_outputs([path, *(folder / f"{name}.html" for name in course)])
    for name, lesson in course.items():
        yield from write_lesson(lesson, view, folder / f"{name}.html", f"../{quote(path.name)}")
    chapters = {
        tr(chapter): [(str(e.title), f"{quote(folder.name)}/{e.name}.html") for e in entries if isinstance(e, Lesson)]
        for chapter, entries in contents(course.values()).items()
    }
    title = tr("The classic neural networks")
    body = index_html({chapter: links for chapter, links in chapters.items() if links})
    save_text(_document(title, f"<main class=index><h1>{escape(title)}</h1>{body}</main>"), path)
