"""Cells on the clipboard, in the forms that Excel, Word and our own tables read."""

import csv
import io
import json
import re
from collections.abc import Sequence
from html import escape

from PySide6.QtCore import QMimeData

from nnviz.engine.export import inert

_EXACT = "application/x-nnviz-cells"  # with no headings and no apostrophes, to be pasted back
_NUMBER = re.compile(r"[−+-]?[\d,]*\.?\d+(e[−+-]?\d+)?%?")
_SPOILT_BY_EXCEL = re.compile(r"0\d+|\d{16,}")  # it would drop the zeros, or the last digits


def _for_spreadsheet(text: str) -> str:
    """Return a number with the minus sign that a spreadsheet reads, and any other text so that it is not run."""
    return text.replace("−", "-") if _NUMBER.fullmatch(text) else inert(text)


def _html_cell(text: str, tag: str) -> str:
    as_number = not text or (_NUMBER.fullmatch(text) and not _SPOILT_BY_EXCEL.fullmatch(text))
    style = "" if as_number else r""" style='mso-number-format:"\@"'"""
    return f"<{tag}{style}>{escape(text)}</{tag}>"


def copied(rows: Sequence[Sequence[str]], headings: Sequence[str] = ()) -> QMimeData:
    """Return the cells as text with tabs, and as an HTML table."""
    lines = [[_for_spreadsheet(cell) for cell in row] for row in ([headings, *rows] if headings else rows)]
    text, html = io.StringIO(), []
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(lines)
    for number, line in enumerate(lines):
        tag = "th" if headings and number == 0 else "td"
        html.append("<tr>" + "".join(_html_cell(cell, tag) for cell in line) + "</tr>")
    data = QMimeData()
    data.setText(lines[0][0] if len(lines) == len(lines[0]) == 1 else text.getvalue())
    data.setHtml(f'<meta charset="utf-8"><table border="1" style="border-collapse:collapse">{"".join(html)}</table>')
    data.setData(_EXACT, json.dumps(rows).encode())
    return data


def pasted(data: QMimeData) -> list[list[str]]:
    """Return the rows of cells that the clipboard holds."""
    if data.hasFormat(_EXACT):
        return json.loads(bytes(data.data(_EXACT).data()))
    return [row for row in csv.reader(io.StringIO(data.text(), newline=""), delimiter="\t") if row]
