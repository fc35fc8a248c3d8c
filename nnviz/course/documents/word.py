"""Writes a document for Word, with styles, real tables and equations that can be edited."""

from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Cm, Pt, RGBColor

from nnviz.core.files import replacing
from nnviz.core.progress import Progress
from nnviz.core.text import language
from nnviz.course.documents.blocks import (
    TEXT_WIDTH,
    Bold,
    CaptionNumber,
    Document,
    Draw,
    Equation,
    Heading,
    Illustration,
    Paragraph,
    RichText,
    Room,
    TextTable,
    pieces,
    printable,
)
from nnviz.course.documents.omml import broken, omml

_LATIN, _CHINESE, _CHINESE_HEADINGS = "Times New Roman", "SimSun", "SimHei"
# Each style's size, and the space before and after it, in points.
_STYLES = {
    "Normal": (11, 0, 6),
    "Title": (20, 0, 6),
    "Subtitle": (12, 0, 14),
    "Heading 1": (15, 16, 6),
    "Heading 2": (12.5, 10, 4),
    "Heading 3": (11, 8, 3),
    "Caption": (10, 8, 4),
    "Note": (10, 4, 4),
    "Label": (10, 6, 2),
    "Equation": (11, 0, 3),
    "Table Text": (10, 2, 2),
    "Figure": (11, 8, 0),
    "Footer": (9, 0, 0),
}
_HEADINGS = ("Title", "Heading 1", "Heading 2", "Heading 3")
_PARAGRAPH_STYLES = {"body": "Normal", "note": "Note", "label": "Label"}
_RULED = """<w:style w:type="table" w:customStyle="1" w:styleId="Ruled"><w:name w:val="Ruled"/>
<w:basedOn w:val="TableNormal"/><w:tblPr><w:tblBorders><w:top w:val="single" w:sz="10" w:color="000000"/>
<w:bottom w:val="single" w:sz="10" w:color="000000"/></w:tblBorders></w:tblPr></w:style>"""
_NUMBERING = """<w:abstractNum w:abstractNumId="99"><w:lvl w:ilvl="0"><w:start w:val="1"/><w:numFmt w:val="decimal"/>
<w:pStyle w:val="Heading1"/><w:lvlText w:val="%1"/><w:pPr><w:ind w:left="425" w:hanging="425"/></w:pPr></w:lvl>
</w:abstractNum>"""


def save_word(document: Document, path: Path, draw: Draw, progress: Progress = lambda _: None) -> None:
    file = _blank(document)
    # Adding a paragraph at the end searches the whole body, but inserting one before another does not.
    end = file.add_paragraph()
    styles = {name: file.styles[name].style_id for name in _STYLES}

    def paragraph(style: str, text: RichText = "") -> Any:
        added = end.insert_paragraph_before()
        _fill(added, styles[style], text)
        return added

    def caption(number: CaptionNumber, text: str) -> Any:
        added = paragraph("Caption", number.series + " ")
        _add_field(added, f"SEQ {number.series} \\* ARABIC", str(number.number))
        _fill(added, styles["Caption"], "  " + text)
        return added

    paragraph("Title", document.title)
    paragraph("Subtitle", document.subtitle)
    for block, number in document.with_captions(progress):
        match block:
            case Heading():
                paragraph(f"Heading {block.level}", block.text)
            case Paragraph():
                paragraph(_PARAGRAPH_STYLES[block.style], block.text)
            case Equation():
                for place, line in enumerate(broken(block.printed)):
                    added = paragraph("Equation")
                    if place:
                        added.paragraph_format.left_indent = Cm(1.5)
                    aligned = '<m:oMathParaPr><m:jc m:val="left"/></m:oMathParaPr>'
                    added._p.append(_xml(f"<m:oMathPara>{aligned}{omml(line)}</m:oMathPara>"))
            case TextTable():
                caption(number, block.caption).paragraph_format.keep_with_next = True
                end._p.addprevious(_table(file, block, styles["Table Text"]))
            case Illustration():
                shape = paragraph("Figure").add_run().add_picture(BytesIO(draw(block)), Cm(block.size[0]))
                shape._inline.docPr.set("descr", printable(block.caption))
                caption(number, block.caption)
            case Room():
                for _ in range(block.lines - 1):
                    paragraph("Normal").paragraph_format.keep_with_next = True
                paragraph("Normal")
    end._p.getparent().remove(end._p)
    with replacing(path) as draft:
        file.save(str(draft))


def _xml(text: str) -> Any:
    return parse_xml(f"<root {nsdecls('w', 'm')}>{text}</root>")[0]


def _blank(document: Document) -> Any:
    """Return an empty A4 file with our styles and page numbers."""
    file: Any = docx.Document()
    about, page = file.core_properties, file.sections[0]
    about.title, about.author, about.comments = printable(document.title)[:255], "", ""
    about.created = about.modified = datetime.now(UTC)
    page.page_width, page.page_height = Cm(21), Cm(29.7)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Cm((21 - TEXT_WIDTH) / 2)
    _add_field(page.footer.paragraphs[0], "PAGE", "1")
    _set_styles(file.styles)
    for languages in file.styles.element.xpath("w:docDefaults//w:lang"):
        languages.set(qn("w:eastAsia"), "zh-CN")
    for mode in file.settings.element.xpath("//w:compatSetting[@w:name='compatibilityMode']"):
        mode.set(qn("w:val"), "15")
    if document.numbered:
        numbering = file.part.numbering_part.element
        numbering.insert(0, _xml(_NUMBERING))
        listed = file.styles["Heading 1"].element.get_or_add_pPr().get_or_add_numPr()
        listed.get_or_add_numId().val = numbering.add_num(99).numId
    return file


def _set_styles(styles: Any) -> None:
    for name, (size, before, after) in _STYLES.items():
        if name not in styles:
            styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
        style = styles[name]
        for unwanted in style.element.xpath("w:rPr | w:pPr/w:pBdr"):  # the template's theme fonts and blue rules
            unwanted.getparent().remove(unwanted)
        font, layout = style.font, style.paragraph_format
        font.name, font.size, font.color.rgb = _LATIN, Pt(size), RGBColor(0, 0, 0)
        font.bold = name in (*_HEADINGS, "Label")
        style.element.rPr.rFonts.set(qn("w:eastAsia"), _CHINESE_HEADINGS if name in _HEADINGS else _CHINESE)
        layout.space_before, layout.space_after = Pt(before), Pt(after)
        layout.line_spacing = 1.15 if name == "Normal" else 1.0
        layout.keep_with_next = name in (*_HEADINGS, "Label", "Figure")
        if name in ("Title", "Subtitle", "Caption", "Figure", "Footer"):
            layout.alignment = WD_ALIGN_PARAGRAPH.CENTER
    styles["Equation"].paragraph_format.left_indent = Cm(0.5)
    styles.element.append(_xml(_RULED))


def _fill(paragraph: Any, style: str, text: RichText, bold: bool = False) -> None:
    """Give a paragraph the style with this id, and add words and mathematics to it."""
    paragraph._p.style = style
    for piece in pieces(text):
        if not isinstance(piece, str):
            paragraph._p.append(_xml(omml(piece)))
        elif piece:
            run = paragraph.add_run(printable(piece))
            if bold or isinstance(piece, Bold):
                run.bold = True
            if language() == "zh" and "“" in piece:  # or quotation marks are set as Latin ones
                run._r.get_or_add_rPr().get_or_add_rFonts().set(qn("w:hint"), "eastAsia")


def _add_field(paragraph: Any, code: str, value: str) -> None:
    """Add a number that Word keeps up to date."""
    paragraph._p.append(_xml(f'<w:fldSimple w:instr="{code}"><w:r><w:t>{value}</w:t></w:r></w:fldSimple>'))


def _table(file: Any, table: TextTable, style: str) -> Any:
    """Return the element of a table with three rules, whose header is repeated on each page."""
    widths = [Cm(TEXT_WIDTH * share) for share in table.shares()]
    numeric = [table.is_numeric(column) for column in range(len(widths))]
    rows = [table.header, *table.rows] if table.header else table.rows
    made = file.add_table(len(rows), len(widths), "Ruled")
    made.autofit = False
    for column, width in zip(made.columns, widths, strict=True):
        column.width = width
    for place, (row, texts) in enumerate(zip(made.rows, rows, strict=True)):
        is_header = bool(table.header) and place == 0
        row._tr.get_or_add_trPr().append(_xml("<w:cantSplit/>"))
        if is_header:
            row._tr.trPr.append(_xml("<w:tblHeader/>"))
        for cell, text, width, is_numeric in zip(row.cells, texts, widths, numeric, strict=True):
            cell.width = width
            paragraph = cell.paragraphs[0]
            _fill(paragraph, style, text, bold=is_header)
            if is_numeric:
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
            if place < len(rows) - 1 and (len(rows) <= 12 or place < 2):  # a short table stays on one page
                paragraph.paragraph_format.keep_with_next = True
            if is_header:
                cell._tc.tcPr.append(_xml('<w:tcBorders><w:bottom w:val="single" w:sz="4"/></w:tcBorders>'))
    return made._tbl
