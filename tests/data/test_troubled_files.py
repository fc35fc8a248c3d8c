"""A made-up file for each kind of trouble that students' files have."""

import struct

import numpy as np
import pytest

from nnviz.data.reading import read_table
from tests.data.samples import plan, xlsx

RNG = np.random.default_rng(3)
A, B = RNG.uniform(0.1, 0.99, (2, 24)).round(2).tolist()
COUNT = list(range(1, 25))
SHAPES, SKINS, RIPE = ["圆", "长", "扁"] * 8, ["光滑", "光滑", "粗糙", "带刺"] * 6, ["是"] * 11 + ["否"] * 13
GRADES = [1] * 8 + [2] * 8 + [3] * 8
BITS = [int(word == "是") for word in RIPE]


def text(*columns, names=None, gap=",", spell=str, end="\n"):
    rows = [names] * bool(names) + [["" if c is None else spell(c) for c in row] for row in zip(*columns, strict=True)]
    return "".join(gap.join(row) + end for row in rows)


def xls(rows):
    """Return a one-sheet workbook of Excel 97: its records, in a compound file of one stream."""

    def record(code, body=b""):
        return struct.pack("<HH", code, len(body)) + body

    def start(part):
        return record(0x809, struct.pack("<HHHHII", 0x600, part, 0, 0, 0, 0))

    def cell(row, column, value):
        if isinstance(value, str):
            return record(0x204, struct.pack("<HHHHB", row, column, 0, len(value), 1) + value.encode("utf-16-le"))
        return record(0x203, struct.pack("<HHHd", row, column, 0, value))

    def book(offset):
        return start(5) + record(0x85, struct.pack("<IBBBB", offset, 0, 0, 1, 0) + b"s") + record(0xA)

    def entry(name, kind, child, first, size):
        links = struct.pack("<HBBiii", 2 * len(name) + 2, kind, 1, -1, -1, child)
        return name.encode("utf-16-le").ljust(64, b"\0") + links + bytes(36) + struct.pack("<iQ", first, size)

    cells = b"".join(cell(r, c, value) for r, row in enumerate(rows) for c, value in enumerate(row) if value != "")
    stream = (book(len(book(0))) + start(0x10) + cells + record(0xA)).ljust(4096, b"\0")
    assert len(stream) == 4096  # sectors 2 to 9, after the table of sectors and the directory
    head = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(16) + struct.pack("<5H6x", 0x3E, 3, 0xFFFE, 9, 6)
    head += struct.pack("<10i", 0, 1, 1, 0, 4096, -2, 0, -2, 0, 0)
    sectors = struct.pack("<10i", -3, -2, *range(3, 10), -2)
    directory = entry("Root Entry", 5, 1, -2, 0) + entry("Workbook", 2, -1, 2, len(stream))
    return head.ljust(512, b"\xff") + sectors.ljust(512, b"\xff") + directory.ljust(512, b"\0") + stream


def labels(numbers):
    return [str(number) for number in numbers]


GAPPY = [None if k % 7 == 3 else word for k, word in enumerate(SHAPES)]
SCORES = [None if k in (4, 17) else k * 7 % 10 + 1 for k in range(24)]
CODES = RNG.integers(100_000, 1_400_000, 23).tolist()
SIZES = RNG.integers(1, 60, 24).tolist()
KINDS = ["Pear-green"] * 12 + ["Pear-red"] * 12
NOMINAL = "@relation pears\n@attribute shape {1,2,3}\n@attribute skin {0,1}\n@attribute class {N,Y}\n@data\n"
# For each trouble: the file's name and content, the columns' roles, and the cells of those that are used.
FILES = {
    "GBK, with an id, words and numbers": (
        "pears.csv",
        text(COUNT, SHAPES, A, RIPE, names=["编号", "形状", "甜度", "成熟"]).encode("gbk"),
        "-cnC",
        [SHAPES, A, RIPE],
    ),
    "a byte-order mark, and empty cells among words": (
        "pears.csv",
        text(GAPPY, SKINS, BITS, names=["形状", "表皮", "成熟"]).encode("utf-8-sig"),
        "ccC",
        [GAPPY, SKINS, labels(BITS)],
    ),
    "tabs, and an id with no header": ("pears.txt", text(COUNT, A, B, BITS, gap="\t"), "-nnC", [A, B, labels(BITS)]),
    "a workbook named .csv, with empty sheets": (
        "pears.csv",
        xlsx(one=[["编号", "形状", "表皮", "成熟"], *zip(COUNT, SHAPES, SKINS, BITS, strict=True)], two=[], three=[]),
        "-ccC",
        [SHAPES, SKINS, labels(BITS)],
    ),
    "ARFF whose digits are nominal": (
        "pears.arff",
        NOMINAL + text(GRADES, [0, 1] * 12, ["NY"[bit] for bit in BITS]),
        "ccC",
        [labels(GRADES), ["0", "1"] * 12, ["NY"[bit] for bit in BITS]],
    ),
    "no label, and a space after each comma": ("pears.txt", text(A, B, gap=", "), "nn", [A, B]),
    "no header, and a blank last line": ("pears.data", text(A, B, KINDS) + "\n", "nnC", [A, B, KINDS]),
    "xls, with a nameless index from 0": (
        "pears.xls",
        xls([["", "width", "length", "outcome"], *zip(range(24), A, B, GRADES, strict=True)]),
        "-nnC",
        [A, B, labels(GRADES)],
    ),
    "the label first, and numbers like .28": (
        "pears.data",
        text(GRADES, A, B, spell=lambda value: str(value).lstrip("0")),
        "Cnn",
        [labels(GRADES), A, B],
    ),
    "irregular tabs": (
        "pears.txt",
        "".join(f"{A[k]}\t" + "\t" * (k % 5 == 2) + f"{B[k]}\t{GRADES[k]}\n" for k in range(24)),
        "nnC",
        [A, B, labels(GRADES)],
    ),
    "question marks, and a nameless id that repeats": (
        "pears.data",
        text([*CODES, CODES[3]], SIZES, [score or "?" for score in SCORES], [2 + 2 * bit for bit in BITS]),
        "-nnC",
        [SIZES, SCORES, labels(2 + 2 * bit for bit in BITS)],
    ),
    "semicolons and decimal commas": (
        "pears.csv",
        text(A, B, GRADES, COUNT, names=["acid", "sugar", "quality", "Id"], gap=";").replace(".", ","),
        "nnC-",
        [A, B, labels(GRADES)],
    ),
    "a title, blank lines and stray spaces": (
        "pears.txt",
        "Pears of one orchard\n\n\n" + text(SIZES, A, BITS, gap=" ,", end=" \n"),
        "nnC",
        [SIZES, A, labels(BITS)],
    ),
    "aligned by spaces, with names and no header": (
        "pears.data",
        text([f"{'PQ' * (k % 3 + 1)}{k}_TREE" for k in COUNT], A, B, KINDS, gap="", spell="{:<15}".format),
        "-nnC",
        [A, B, KINDS],
    ),
}


@pytest.mark.parametrize("trouble", FILES)
def test_a_troubled_file_gives_the_cells_that_it_was_made_from(trouble, tmp_path):
    name, content, roles, cells = FILES[trouble]
    (path := tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    table = read_table(path, {})
    assert plan(table) == roles
    for each in (table, read_table(path, {}, like=table)):
        assert [each.values(place) for place, role in enumerate(roles) if role != "-"] == cells
