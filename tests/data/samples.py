"""Small tables, and short ways to read and describe them."""

from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

from nnviz.data.reading import read_bytes

NAMES = ["id", "height", "income", "colour", "kind"]
ROWS = [
    [1.0, 1.62, 12500.0, "red", "yes"],
    [2.0, -0.5, 8000.5, "green", "no"],
    [3.0, None, 23000.0, "red", "yes"],
    [4.0, 1.55, 950.0, "blue", "no"],
    [5.0, 1.91, 41000.0, "green", "no"],
    [6.0, 1.68, 15250.0, "blue", "yes"],
]
CLEAN = """id,height,income,colour,kind
1,1.62,12500,red,yes
2,-0.5,8000.5,green,no
3,,23000,red,yes
4,1.55,950,blue,no
5,1.91,41000,green,no
6,1.68,15250,blue,yes
"""
ARFF = """% a comment
@RELATION\tthings
@attribute 'a b' numeric
@attribute grade {1,2,3}
@attribute seen date "yyyy-MM-dd"
@attribute class {no,yes}
@data
0.5,1,2024-01-31,yes
?,3,2024-02-01,no
{0 2.125, 1 2, 2 2024-02-02, 3 no}
"""


def read(text, like=None, **options):
    return read_bytes(text.encode() if isinstance(text, str) else text, "test", options, like).table


def rows(table):
    return [list(row) for row in zip(*map(table.values, range(len(table.columns))), strict=True)]


def names(table):
    return [column.name for column in table.columns]


def plan(table):
    """A letter a column: n or c for an input of numbers or categories, N or C for a target, - if ignored."""
    return "".join({"input": c.kind[0], "target": c.kind[0].upper(), "ignored": "-"}[c.role] for c in table.columns)


def xlsx(**sheets):
    """Each sheet is a list of rows, or of cells by their address."""
    from openpyxl import Workbook

    book, file = Workbook(), BytesIO()
    book.remove(book.active)
    for name, content in sheets.items():
        sheet = book.create_sheet(name)
        for item in content:
            if isinstance(content, dict):
                sheet[item] = content[item]
            else:
                sheet.append(item)
    book.save(file)
    return file.getvalue()


def zipped(parts):
    file = BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def ods(content, repeats=1):
    def cell(value):
        if value is None:
            return "<table:table-cell/>"
        kind = (
            'office:value-type="string"'
            if isinstance(value, str)
            else f'office:value-type="float" office:value="{value}"'
        )
        return f"<table:table-cell {kind}><text:p>{value}</text:p></table:table-cell>"

    row = f'<table:table-row table:number-rows-repeated="{repeats}">{{}}</table:table-row>'
    body = "".join(row.format("".join(map(cell, values))) for values in content)
    sheet = f'<office:spreadsheet><table:table table:name="one">{body}</table:table></office:spreadsheet>'
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f"<office:document-content><office:body>{sheet}</office:body></office:document-content>",
        }
    )
