"""Merged cells, numbered headers, ARFF, folders that are already split, and texts that are already spaced."""

from io import BytesIO
from zipfile import ZipFile

import numpy as np
import openpyxl
import pytest
from PIL import Image

from nnviz.core.errors import UserError
from nnviz.data.reading import files_beside, held_out_beside, read_bytes, read_table
from nnviz.data.text import queries, sentences
from tests import internal


def read(content, like=None):
    return read_bytes(content.encode() if isinstance(content, str) else content, "t", {}, like).table


def columns(table):
    return {column.name: table.values(place) for place, column in enumerate(table.columns)}


def xlsx(rows, merged=(), formats=None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    for cell, code in (formats or {}).items():
        book.active[cell].number_format = code
    book.save(file := BytesIO())
    return file.getvalue()


def ods(*rows):
    """Each cell is its attributes and its text."""
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    cell = "<table:table-cell {}><text:p>{}</text:p></table:table-cell>"
    lines = ("".join(cell.format(*each) if each else "<table:covered-table-cell/>" for each in row) for row in rows)
    body = "".join(f"<table:table-row>{line}</table:table-row>" for line in lines)
    with ZipFile(file := BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="s">'
            f"{body}</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    return file.getvalue()


def word(text, more=""):
    return f'office:value-type="string" {more}', text


def number(value, text=None, kind="float"):
    return f'office:value-type="{kind}" office:value="{value}"', text or value


def test_a_merged_cell_fills_its_range_but_a_title_and_a_total_do_not():
    rows = [[], [None, "Marks"], [None, "a", "b", "c", "class"], [None, 1.5, 7, None, "cat"], [None, 2.5, 3, 1]]
    rows += [[None, 3.5, 4, 2, "dog"], [None, 0.5, 5, 3], [None, "Total", None, 13]]
    found = columns(read(xlsx(rows, ["B2:E2", "C4:D4", "E4:E5", "E6:E7", "B8:C8"])))
    assert found == {
        "a": [1.5, 2.5, 3.5, 0.5],
        "b": [7, 3, 4, 5],
        "c": [7, 1, 2, 3],
        "class": ["cat"] * 2 + ["dog"] * 2,
    }


def test_a_row_that_is_two_cells_tall_is_one_row():
    rows = [["a", "class"], [1.5, "cat"], [], [2.5, "dog"], [], [0.5, "cat"]]
    assert len(read(xlsx(rows, ["A2:A3", "B2:B3", "A4:A5", "B4:B5"]))) == 3


def test_a_merged_cell_of_an_ods_fills_its_range():
    tall = word("cat", 'table:number-rows-spanned="2"')
    content = ods([word("a"), word("class")], [number(1.5), tall], [number(2.5), None], [number(0.5), word("dog")])
    assert columns(read(content))["class"] == ["cat", "cat", "dog"]


@pytest.mark.parametrize(
    ("text", "header"),
    [
        ("gene,1,flag,2,flag\na,12,A,30,P\nb,-4,P,18,A\nc,7,A,-9,A\nd,21,P,5,P\n", True),
        ("country,2019,2020,2021\nPeru,1.5,2,3\nChad,2.5,1,4\nFiji,0.5,3,1\n", True),
        ("400,410,420\n0.1,0.2,0.4\n0.3,0.1,0.2\n0.2,0.5,0.1\n", True),
        ("1,2,3\n4,5,6\n7,8,9\n10,11,12\n", False),
        ("1,2,A\n5,3,B\n2,2,A\n4,1,B\n3,3,B\n", False),
        ("0,1\n0,0\n1,0\n1,1\n", False),
        ("Ann,1,2\nBob,3,1\nCy,2,5\nDi,4,3\n", False),
    ],
)
def test_evenly_spaced_numbers_are_a_header_only_above_rows_unlike_them(text, header):
    assert len(read(text)) == text.count("\n") - header


HEAD = "% c\n@RELATION t\n@attribute a integer\n@attribute\t'b c' real [0.0, 1.0] % a share\n"
HEAD += "@attribute class{p,'q r'}\n@data\n"


@pytest.mark.parametrize(
    "body",
    [
        "1.7\t0.125\tp\n0\t?\t'q r'\n",
        '1.7 0.125 p % first\n% none\n\n0 , ? , "q r",\n',
        "1.7,0.125,p,{5}\n0,?,'q r' {0.5}\n",
        "{0 1.7, 1 0.125}\n{1 ?, 2 'q r'}, {2}\n",
    ],
)
def test_arff_is_read_as_weka_reads_it(body):
    table = read(HEAD + body)
    assert columns(table) == {"a": [1.7, 0], "b c": [0.125, None], "class": ["p", "q r"]}
    assert any("weights" in note for note in table.notes) == ("{5}" in body or "{2}" in body)


@pytest.mark.parametrize("row", ["1,2", "1,2,p,4", "1,2,z", "x,2,p", "1,2,'p", "{7 1}", "{0 1", "1,2,p,{x}"])
def test_a_bad_arff_row_is_named_by_its_line(row):
    with pytest.raises(UserError, match="line 8"):
        read(HEAD + f"1,2,p\n{row}\n1,2,p\n")


def pictures(root, counts):
    rng = np.random.default_rng(0)
    for folder, count in counts.items():
        (root / folder).mkdir(parents=True)
        for k in range(count):
            Image.fromarray(rng.integers(0, 255, (8, 8), np.uint8)).save(root / folder / f"{k}.png")
    return root


@pytest.mark.parametrize(
    ("parts", "trained", "tested"),
    [
        ({"train": 3, "test": 2}, 6, 4),
        ({"Training": 3, "Validation": 1, "Testing": 2}, 8, 4),
        ({"train_set": 3, "val": 1}, 6, 2),
        ({"训练集": 3, "测试集": 2}, 6, 4),
        ({"pets/trainData": 3, "pets/testData": 2}, 6, 4),
        ({"seg_train/seg_train": 3, "seg_test/seg_test": 2, "seg_pred": 1}, 6, 4),
    ],
)
def test_folders_named_for_a_split_are_not_classes(tmp_path, parts, trained, tested):
    root = pictures(tmp_path, {f"{part}/{pet}": count for part, count in parts.items() for pet in ("cat", "dog")})
    data = internal.train("logistic", data=root, epochs=1).data
    assert (data.classes, len(data.train), len(data.test)) == (("cat", "dog"), trained, tested)


def test_test_pictures_with_no_classes_are_neither_trained_on_nor_held_out(tmp_path):
    root = pictures(tmp_path, {"train/cat": 2, "train/dog": 2, "test": 3})
    table = read_table(root, {})
    assert (len(table), held_out_beside(root), len(read_table(root, {}, table))) == (4, None, 3)


def test_among_vehicles_train_is_a_class(tmp_path):
    table = read_table(pictures(tmp_path, {"car": 2, "train/steam": 2}), {})
    assert table.columns[table.having("target")[0]].categories == ("car", "train")


def test_the_files_beside_idx_images_are_listed(tmp_path):
    names = [f"{part}-{what}-ubyte" for part in ("train", "t10k") for what in ("images-idx3", "labels-idx1")]
    for name in names:
        (tmp_path / name).touch()
    assert [path.name for path in files_beside(tmp_path / names[0])] == names[1:]


@pytest.mark.parametrize(
    "line",
    [
        "周子墨 研究 反向传播 算法",
        "林 喜欢 神经网络模型",
        "我 买 了 t恤 和 3个 苹果",
        "私 は 寿司 を 食べる",
        "तुम्हारा स्कूल छोटा है",
        "நான் பள்ளிக்கு செல்கிறேன்",
        "ฉัน กิน ข้าว",
        "من می\u200cروم",
        "كَتَبَ الوَلَدُ",
        "나는 학교에 간다",
        "new_york isn't 3.5 miles",
    ],
)
def test_words_that_are_already_spaced_stay_whole(line):
    assert [word for sentence in sentences(f"{line} 。\n" * 3) for word in sentence] == line.split() * 3


def test_chinese_with_spaces_only_between_clauses_is_still_cut():
    assert "喜欢" in [word for sentence in sentences("我喜欢神经网络 他喜欢反向传播\n" * 3) for word in sentence]


def test_a_danda_ends_a_sentence():
    assert list(filter(None, map(list, sentences("मेरा घर। बड़ा है।")))) == [["मेरा", "घर"], ["बड़ा", "है"]]


def test_each_query_gets_one_row_known_or_not():
    table, codes = queries(["周子墨", "反向传播算法", "स्कूल", "well-known", "King?"], ["周子墨", "स्कूल", "king"])
    assert (len(table), codes[:, 0].tolist()) == (5, [0, -1, 1, -1, 2])
