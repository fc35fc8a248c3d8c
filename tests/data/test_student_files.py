import json

import numpy as np
import pytest

from nnviz.data.reading import read_table


@pytest.mark.parametrize("number", range(14))
def test_a_students_file_reads_as_its_manifest_says(shared, number):
    folder = shared / "student-files"
    wanted = json.loads((folder / "manifest.json").read_text("utf-8"))[number]
    table = read_table(folder / wanted["file"], {})
    inputs, targets = table.having("input"), table.having("target")
    numeric = [place for place in inputs if table.columns[place].kind == "number"]

    assert (len(table), len(inputs)) == (wanted["rows"], wanted["inputs"])
    assert np.isnan(table.cells).sum() == wanted["missing_cells"]
    assert np.nansum(table.cells[:, numeric]) == pytest.approx(wanted["numeric_sum"], abs=1e-5)
    assert table.having("ignored") == [table.find(str(name)) for name in wanted["id_columns"]]
    assert targets == ([table.find(str(wanted["target"]))] if wanted["target"] else [])
    assert [sorted(table.columns[place].categories) for place in targets] == [wanted["classes"]][: len(targets)]

    again = read_table(folder / wanted["file"], {}, like=table)
    assert again.columns == table.columns or list(map(again.values, inputs)) == list(map(table.values, inputs))
