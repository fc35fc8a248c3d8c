"""Students often send the question paper back beside their answers."""

import zipfile

from nnviz.course.homework.collecting import Collection, files_among

NAMES = ("01.pdf", "01.xlsx", "02.pdf")


def test_a_folders_pdf_is_passed_over_only_beside_its_workbook(tmp_path):
    for name in NAMES:
        (tmp_path / name).write_bytes(b"")
    assert [path.name for path in files_among([tmp_path])] == ["01.xlsx", "02.pdf"]


def test_an_archives_pdf_is_passed_over_only_beside_its_workbook(tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for name in NAMES:
            archive.writestr(name, b"")
    collection = Collection([])
    collection.add_file(tmp_path / "all.zip", "all.zip", lambda: None)
    assert [issue.where for issue in collection.issues] == ["all.zip/01.xlsx", "all.zip/02.pdf"]
