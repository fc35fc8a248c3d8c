"""What goes wrong on Windows alone. Where a test needs Windows itself, tools.windows.check runs it under Wine."""

import errno
import io
import os
import subprocess
import sys
from pathlib import Path, PureWindowsPath
from threading import Timer

import pytest

from nnviz import cli
from nnviz.core import files
from nnviz.core.errors import UserError
from nnviz.data import text
from nnviz.data.reading.image_files import _in_order
from nnviz.engine.experiment_file import read_toml
from nnviz.ui.app import launch

on_windows = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (r'"C:\Users\同学\data.csv"', r"C:\Users\同学\data.csv"),
        (r'"data\train.csv"', r"data\train.csv"),
        (r'"..\new\before\final.csv"', r"..\new\before\final.csv"),
        (r'"\\server\users\a.csv"', r"\\server\users\a.csv"),
        ('"D:\\pictures\\"', "D:\\pictures\\"),
        (r'"data\\train.csv"', r"data\train.csv"),
        (r"'data\train.csv'", r"data\train.csv"),
        (r'"\u897f\u74dc.csv"', "西瓜.csv"),
    ],
)
def test_a_path_in_toml_means_what_was_pasted(tmp_path, typed, meant):
    lines = f'title = "a\\tb"\ndata = {{ file = {typed}, test_file = {typed} }}\n"data.file" = [\n{typed}, {typed}]'
    (tmp_path / "e.toml").write_text(lines, "utf-8")
    assert read_toml(tmp_path / "e.toml") == {
        "title": "a\tb",
        "data": {"file": meant, "test_file": meant},
        "data.file": [meant, meant],
    }


def test_pictures_are_in_the_same_order_on_every_system():
    names = ["a/b.png", "a/C.png", "B/a.png"]
    assert [path.as_posix() for path in _in_order(map(PureWindowsPath, names))] == ["B/a.png", "a/C.png", "a/b.png"]


def refuse_moves(monkeypatch, times):
    move, refusals = Path.replace, iter(range(times))

    def replace(self, target):
        if next(refusals, None) is not None:
            raise PermissionError
        return move(self, target)

    monkeypatch.setattr(files, "sleep", lambda _: None)
    monkeypatch.setattr(Path, "replace", replace)


def test_saving_waits_for_a_virus_scanner(tmp_path, monkeypatch):
    refuse_moves(monkeypatch, 3)
    with files.replacing(tmp_path / "a.csv") as draft:
        draft.write_bytes(b"new")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a.csv": b"new"}


def test_a_result_is_kept_beside_a_file_that_was_opened_meanwhile(tmp_path, monkeypatch):
    refuse_moves(monkeypatch, 99)
    (tmp_path / "a.csv").write_bytes(b"old")
    with pytest.raises(UserError, match=r"a \(2\).csv"), files.replacing(tmp_path / "a.csv") as draft:
        draft.write_bytes(b"new")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a.csv": b"old", "a (2).csv": b"new"}


@on_windows
def test_a_file_that_excel_holds_is_refused_before_training(tmp_path):
    import _winapi

    (path := tmp_path / "a.csv").write_bytes(b"old")
    share_reading = 1
    handle = _winapi.CreateFile(str(path), _winapi.GENERIC_READ, share_reading, 0, _winapi.OPEN_EXISTING, 0, 0)
    with pytest.raises(UserError, match="open in another program"):
        files.check_outputs([path])
    _winapi.CloseHandle(handle)
    files.check_outputs([path])


@on_windows
def test_a_draft_that_is_held_for_a_moment_still_takes_its_place(tmp_path):
    with files.replacing(tmp_path / "a.csv") as draft:
        draft.write_bytes(b"new")
        Timer(0.15, draft.open("rb").close).start()
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]


@on_windows
def test_a_pdf_from_the_real_window_has_text(tmp_path):
    script = f"""if True:
        from pathlib import Path
        from nnviz.ui.kit.application import application
        from nnviz.ui.export.pages import PRINT, a4
        assert application().platformName() == "windows"
        with a4(Path({str(tmp_path / "a.pdf")!a}), "", PRINT, 50) as page:
            page.paragraph("text", 12)
    """
    environment = {key: value for key, value in os.environ.items() if key != "QT_QPA_PLATFORM"}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
    assert b"/FontFile" in (tmp_path / "a.pdf").read_bytes()


def test_a_pipe_that_windows_has_closed_ends_the_command_quietly(monkeypatch, tmp_path):
    def closed(_):
        monkeypatch.setattr(sys, "platform", "win32")
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(cli, "run_command", closed)
    with (tmp_path / "out").open("w") as stream:
        monkeypatch.setattr(sys, "stdout", stream)
        assert cli.main([]) == 0


def test_greek_letters_are_named_where_the_encoding_lacks_them(monkeypatch):
    monkeypatch.setattr(sys, "stdout", stream := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    cli.tolerate_encoding()
    print("η = −Δw", end="", flush=True)
    assert stream.buffer.getvalue() == b"eta = -Deltaw"


@pytest.mark.parametrize("system", ["linux", "win32", "darwin"])
def test_advice_on_a_missing_library_fits_the_system(monkeypatch, system):
    monkeypatch.setattr(sys, "platform", system)
    assert ("apt install" in str(launch._missing(ImportError("no Qt")))) == (system == "linux")


def test_without_the_library_for_it_only_the_cutting_of_chinese_is_missing(monkeypatch):
    monkeypatch.setitem(sys.modules, "rjieba", None)
    assert [list(words) for words in text.sentences("我们 学习 神经 网络")] == [["我们", "学习", "神经", "网络"]]
    with pytest.raises(UserError, match="spaces"):
        [list(words) for words in text.sentences("我们今天一起学习神经网络的算法")]
