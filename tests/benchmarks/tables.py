"""Opening a large CSV file, against pandas.read_csv."""

from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from nnviz.data.reading import read_table
from tests.benchmarks.workload import Timing, Workload, timed

ROWS, COLUMNS = 100_000, 20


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


def opened(read, mixed, rows):
    with TemporaryDirectory() as folder:
        small, large = Path(folder, "small.csv"), Path(folder, "large.csv")
        small.write_bytes(contents(mixed, 100))
        large.write_bytes(contents(mixed, rows))
        read(small)  # imports are start-up
        seconds, table = timed(lambda: read(large))
    return Timing(seconds, len(table))


def with_nnviz(path):
    return read_table(path, {})


def with_pandas(path):
    import pandas as pd

    return pd.read_csv(path)


def workload(name, mixed, rows=ROWS):
    peers = {"pandas": partial(opened, with_pandas, mixed, rows)}
    return Workload(name, "rows", 1 / 3, partial(opened, with_nnviz, mixed, rows), peers)


WORKLOADS = [
    workload("CSV of numbers, 100,000 × 20", mixed=False),
    workload("CSV with text and gaps, 100,000 × 20", mixed=True),
]
