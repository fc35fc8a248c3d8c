"""What the player is told of each page and moment of a recording."""

from html import escape
from typing import Any

from nnviz.core.figures import Figure, Network, Stack
from nnviz.core.matrices import Matrices
from nnviz.core.page import Page
from nnviz.core.presenter import NETWORK
from nnviz.core.scene import Scene
from nnviz.core.why import Derivation
from nnviz.course.recording import RecordedFrame, RecordedPage
from nnviz.course.rich_text import SLOT, Picture, RichText
from nnviz.session.curves import chart_page, charts_of
from nnviz.session.films import caption_of
from nnviz.session.frame import Frame
from nnviz.ui.export.web.assets import Assets
from nnviz.ui.panes.cards import title_of

Json = dict[str, Any]
# Sizes in the window's pixels, small so that the lettering is large on a phone, and how much finer they are drawn.
_STAGE, _WIDE, _HALF, _SIDE = ((500, 330), 2.4), ((560, 330), 2.4), ((400, 300), 2.0), ((360, 240), 2.0)


def _rich(text: RichText, assets: Assets) -> Json:
    """Return HTML in which the author's words are escaped, with what goes into its slots."""
    html, insets = text.markup
    filled = [
        {"picture": assets.inset(inset.path), "caption": inset.caption}
        if isinstance(inset, Picture)
        else assets.formula(inset)
        for inset in insets
    ]
    return {"html": html.replace(SLOT, "<span class=slot></span>"), "insets": filled}


def page_contents(recorded: RecordedPage, assets: Assets) -> Json:
    if not (page := recorded.page):
        return {"title": recorded.title, "texts": {}, "questions": []}
    texts = {"text": page.text, "watch": page.watch, "try": page.attempt, "then": page.then}
    questions = [
        {
            "text": _rich(question.text, assets),
            "choices": [_rich(choice, assets) for choice in question.choices],
            "answer": question.answer,
            "why": _rich(question.why, assets),
        }
        for question in page.questions
    ]
    shown = {key: _rich(text, assets) for key, text in texts.items() if str(text)}
    return {"title": recorded.title, "texts": shown, "questions": questions}


def _is_wide(figure: Figure) -> bool:
    return isinstance(figure, Scene | Network | Stack)


def _derivation(figure: Derivation, assets: Assets) -> Json:
    """Return a derivation as text, which can wrap and scroll as a picture cannot."""
    lines = [{"text": line.text, "claims": list(map(assets.formula, line.claims))} for line in figure.lines]
    return {"aim": figure.aim, "lines": lines, "verdict": figure.verdict * figure.complete, "holds": figure.holds}


def _picture(assets: Assets, title: str, figure: Figure, room: tuple[tuple[int, int], float], frame: Frame) -> Json:
    if isinstance(figure, Derivation):
        return {"derivation": _derivation(figure, assets), "title": title, "note": ""}
    (width, height), scale = room
    if isinstance(figure, Scene):
        height = min(round(width * figure.size[1] / figure.size[0]) + 36, 2 * height)
    place = assets.figure(figure, (width, height), scale, frame.view.decimals)
    wide = room is _WIDE or isinstance(figure, Matrices)
    return {"picture": place, "title": title, "note": Page.of(figure).caption, "wide": wide}


def _curves(moment: RecordedFrame) -> Page | None:
    """Return the chart that the script has chosen, once there is something on it."""
    frame, metric = moment.frame, moment.cue.shown("chart") if moment.cue else ""
    if frame.setup.companion or not any(side.position.done for side in frame.sides):
        return None
    charts = list(charts_of(frame).values())
    chart = next((chart for chart in charts if metric in chart.series), charts[0])
    return chart_page(frame, chart, chart.log, (), "epochs")


def moment_contents(moment: RecordedFrame, assets: Assets) -> Json:
    """Draw a moment's pictures, and return them with its formulas and words."""
    frame, cue, curves = moment.frame, moment.cue, _curves(moment)
    stage, beside = [], []
    if frame.curves_staged and curves:
        stage.append(_picture(assets, curves.title, curves.figure, _STAGE, frame))
    else:
        titles = frame.pair.titles if frame.pair else (title_of(frame, frame.staged),)
        for title, side in zip(titles, frame.sides, strict=True):
            figure = side.figure(side.staged) or side.network
            room = _WIDE if _is_wide(figure) else _HALF if frame.pair else _STAGE
            stage.append(_picture(assets, title, figure, room, frame))
        named = {NETWORK: frame.network} if NETWORK in frame.view.panels else {}
        for key, figure in (named | dict(frame.panels)).items():
            if key != frame.staged:
                room = _WIDE if key == NETWORK or isinstance(figure, Scene) else _SIDE
                beside.append(_picture(assets, frame.of_followed(title_of(frame, key)), figure, room, frame))
        if curves:
            beside.append(_picture(assets, curves.title, curves.figure, _SIDE, frame))
    walkthrough, position = frame.walkthrough, frame.position
    assert walkthrough is not None
    where = (caption_of(frame, "training"), position.stage, position.titles[walkthrough.phase])
    ending = frame.ending and frame.of_followed(frame.ending.sentence)
    notes = (frame.pair and frame.pair.difference, cue and cue.changes, ending)
    return {
        "stage": stage,
        "beside": beside,
        "where": " · ".join(filter(None, where)),
        "notes": " · ".join(note for note in notes if isinstance(note, str) and note),
        "whose": frame.pair.titles[frame.pair.side] if frame.pair else "",
        "formulas": [assets.formula(line.whole) for line in walkthrough.lines],
        "sentence": walkthrough.sentence,
        "passing": moment.passing,
        "revealed": bool(cue and cue.revealed),
        "question": cue.question if cue and cue.finished else 0,
        "answered": sorted(cue.answered) if cue else [],
    }


def index_html(chapters: dict[str, list[tuple[str, str]]]) -> str:
    """Return the course's chapters as lists of links, given each lesson's title and address."""
    html = []
    for chapter, lessons in chapters.items():
        links = (f'<li><a href="{escape(address)}">{escape(title)}</a>' for title, address in lessons)
        html.append(f"<section><h2>{escape(chapter)}</h2><ul>{''.join(links)}</ul></section>")
    return "\n".join(html)
