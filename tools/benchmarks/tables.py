"""Opening a large CSV file, workbook and ARFF file, against pandas and liac-arff."""

from functools import cache, partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import arff
import numpy as np
import pandas as pd

from nnviz.data.reading import read_table
from tools.benchmarks.workload import Timing, Workload, timed

COLUMNS = 20


@cache
def contents(mixed, rows):
    """Numbers to six places. A mixed table has an id, six columns of words, and one cell in twenty missing."""
    rng = np.random.default_rng(0)
    columns = [[f"{value:.6f}" for value in rng.normal(size=rows).tolist()] for _ in range(COLUMNS)]
    if mixed:
        words = np.array(["red", "green", "blue", "pale yellow", "青绿", "乌黑"])
        columns[-6:] = [rng.choice(words, rows).tolist() for _ in range(6)]
        for cells in columns[1:-1]:
            for row in np.flatnonzero(rng.random(rows) < 0.05):
                cells[row] = "NA" if row % 2 else ""
        columns[0] = [str(row + 1) for row in range(rows)]
    lines = [[f"c{place}" for place in range(COLUMNS)], *zip(*columns, strict=True)]
    return "".join(",".join(line) + "\n" for line in lines).encode()


@cache
def as_workbook(mixed, rows):
    book = BytesIO()
    pd.read_csv(BytesIO(contents(mixed, rows))).to_excel(book, index=False)
    return book.getvalue()


@cache
def as_arff(mixed, rows):
    frame = pd.read_csv(BytesIO(contents(mixed, rows)))
    kinds = [
        (name, "REAL" if cells.dtype.kind in "if" else [*cells.dropna().unique()]) for name, cells in frame.items()
    ]
    cells = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    return arff.dumps({"relation": "mixed", "attributes": kinds, "data": cells}).encode()


def opened(read, written, mixed, rows):
    with TemporaryDirectory() as folder:
        small, large = Path(folder, "small"), Path(folder, "large")
        small.write_bytes(written(mixed, 100))
        large.write_bytes(written(mixed, rows))
        read(small)  # imports are start-up
        seconds, table = timed(lambda: read(large))
    return Timing(seconds, len(table))


def with_nnviz(path):
    return read_table(path, {})


def with_liac_arff(path):
    return arff.loads(path.read_text("utf-8"))["data"]


def workload(name, peer, read, written, mixed, rows):
    ours, theirs = (partial(opened, each, written, mixed, rows) for each in (with_nnviz, read))
    return Workload(f"{name}, {rows:,} × {COLUMNS}", "row", ours, {peer: theirs})


WORKLOADS = [
    workload("CSV of numbers", "pandas", pd.read_csv, contents, False, 100_000),
    workload("CSV with text and gaps", "pandas", pd.read_csv, contents, True, 100_000),
    workload(
        "workbook with text and gaps", "pandas", partial(pd.read_excel, engine="calamine"), as_workbook, True, 10_000
    ),
    workload("ARFF with text and gaps", "liac-arff", with_liac_arff, as_arff, True, 20_000),
]
