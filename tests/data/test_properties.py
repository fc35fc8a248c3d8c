"""Seeded random tables, whole and damaged."""

import csv
from io import StringIO

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnviz.core.errors import UserError
from tests.data.samples import ARFF, CLEAN, NAMES, ROWS, ods, read, rows, xlsx

NUMBERS = st.floats(-1e12, 1e12)
WORDS = st.sampled_from(["red", "pale blue", "a, b", 'say "hi"', "青绿", "it's", "x;y"])


def written(content, separator=",", quoting=csv.QUOTE_MINIMAL):
    file = StringIO()
    csv.writer(file, delimiter=separator, quoting=quoting).writerows(content)
    return file.getvalue()


@given(
    st.lists(st.tuples(NUMBERS, WORDS, NUMBERS).map(list), min_size=1, max_size=12),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.booleans(),
)
def test_what_the_csv_module_writes_is_read_back(content, separator, quoting, header):
    assert rows(read(written([["a", "b", "c"]] * header + content, separator, quoting), target="none")) == content


def outcome(raw, like=None):
    try:
        table = read(raw, like)
    except UserError as error:
        return str(error)
    assert len(table) and not np.isinf(table.cells).any()
    return table.columns, rows(table), table.notes


def damaged(raw, rng, start=0):
    raw = bytearray(raw)
    pieces = [b",", b'"', b"\n", b" ", b"\t", b";", b"#", b"%", b"-", b"\0", b"\xff", b"e9", b"", "，".encode(), b"{"]
    for _ in range(rng.integers(1, 5)):
        at = rng.integers(start, len(raw))
        raw[at : at + rng.integers(3)] = pieces[rng.integers(len(pieces))]
    return bytes(raw[: rng.integers(len(raw))] if rng.random() < 0.1 else raw)


@pytest.mark.parametrize(
    "raw",
    [CLEAN.encode(), CLEAN.replace(",", "  ").encode(), ARFF.encode(), xlsx(a=[NAMES, *ROWS]), ods([NAMES, *ROWS])],
    ids=["csv", "spaces", "arff", "xlsx", "ods"],
)
def test_a_damaged_file_gives_a_table_or_a_message(raw):
    rng, like = np.random.default_rng(0), read(CLEAN)
    for attempt in range(120):
        assert outcome(damaged(raw, rng), like if attempt % 3 == 0 else None)


def test_a_damaged_xls_gives_a_table_or_a_message(shared):
    rng = np.random.default_rng(0)
    whole = np.frombuffer((shared / "student-files" / "table-08.xls").read_bytes(), np.uint8)
    for _ in range(10):
        raw = whole.copy()
        raw[rng.integers(8, len(raw), 20)] = rng.integers(0, 256, 20)
        assert outcome(raw.tobytes())


@given(st.text('01.,;"\n\t -#aé，%|', max_size=40))
def test_any_text_gives_a_table_or_a_message(text):
    assert outcome(text)


def test_odd_lines_far_down_a_long_file_are_skipped_or_mended():
    content = [[k, k / 8, ["red", "a, b", "青绿"][k % 3]] for k in range(9000)]
    odd = [[], ["", "", ""], ["# a comment"], ["id", "a", "b"], [9000, 0.5]]
    text = written([["id", "a", "b"], *content[:5000], *odd, *content[5000:], ["Total", 1, ""]])
    assert rows(read(text)) == [*content[:5000], [9000, 0.5, None], *content[5000:]]


@pytest.mark.parametrize("spelling", ["{!r}", "{:.6f}", "{:.0f}", "{:.18e}", "{:.15f}", "{:.6E}"])
def test_numbers_are_exactly_those_that_float_gives(spelling):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(2000, 2)) * 10.0 ** rng.integers(-4, 12, (2000, 2))
    texts = [[spelling.format(value) for value in row] for row in values.tolist()]
    assert rows(read(written(texts))) == [list(map(float, row)) for row in texts]
