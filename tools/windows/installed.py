"""Installs nnviz in a clean Wine prefix, uses it, upgrades it and removes it. Then tries the portable zip."""

import json
import re
import shutil
import subprocess
import zipfile
from time import sleep

import docx
import numpy as np
import scipy.io
import scipy.sparse
import xlsxwriter

from tools.windows import runtime, wine
from tools.windows.build import RUNTIME
from tools.windows.desktop import check_window, xdotool

_STUDY = """
format = 1
title = "two workers"
seeds = 8
experiment = { model = "som", data.name = "iris", settings.epochs = 300 }
"""
_WORKERS = """
import threading, psutil, nnviz
seen, me = set(), psutil.Process()
study = threading.Thread(target=nnviz.study, args=("study.toml",))
study.start()
while study.is_alive():
    seen |= {child.pid for child in me.children()}
    study.join(0.1)
print(len(seen))
"""


def check(work, language, dist):
    with wine.Windows(work, language, "installer") as windows:
        setup = windows.named(shutil.copy(next(dist.glob("*-setup.exe")), windows.drive / "setup.exe"))
        folder = windows.home / "AppData" / "Local" / "Programs" / "nnviz"
        nnviz = windows.named(folder / "nnviz.exe")
        windows.run(setup, "/S")
        assert len(list(windows.home.rglob("nnviz*.lnk"))) == 2
        assert (folder / RUNTIME / "licences" / "PySide6_Essentials" / "LGPL-3.txt").exists()
        check_window(windows, [nnviz], [_opener(windows)], work / f"installed-{language}.png")
        _use(windows, folder)
        _upgrade_and_remove(windows, folder, setup)
        moved = windows.drive / "优盘 一"
        with zipfile.ZipFile(next(dist.glob("*-portable.zip"))) as archive:
            archive.extractall(moved)
        console, window = ([windows.named(moved / "nnviz" / name)] for name in ("nnviz.exe", "nnviz-gui.exe"))
        check_window(windows, console, window, work / f"portable-{language}.png")
        windows.run(*console, "report", "成绩.nnviz", "--out", "portable.pdf", folder=windows.home)
        assert b"nnvizMath" in subprocess.check_output(["pdffonts", windows.home / "portable.pdf"]), "no bundled fonts"
    print(f"{language}: the installer and the portable zip work")


def _opener(windows):
    """Return the program for a double click on a saved run. Wine's own shell ignores a single user's file types."""
    kind = windows.run("reg", "query", r"HKCU\Software\Classes\.nnviz", "/ve").split()[-1]
    command = windows.run("reg", "query", rf"HKCU\Software\Classes\{kind}\shell\open\command", "/ve")
    return re.search(r'"([^"]+)" "%1"', command)[1]


def _use(windows, folder):
    """Do a student's jobs, among them one for each library that was cut down."""
    home = windows.home

    def nnviz(*arguments, **options):
        return windows.run(windows.named(folder / "nnviz.exe"), *arguments, folder=home, **options)

    inputs = np.random.default_rng(0).normal(size=(80, 2))
    with xlsxwriter.Workbook(home / "成绩 表.xlsx") as book:
        sheet = book.add_worksheet()
        for row, cells in enumerate([("平时", "期末", "姓氏"), *((a, b, "喆" if a > b else "堃") for a, b in inputs)]):
            sheet.write_row(row, 0, cells)
    result = json.loads(nnviz("train", "mlp", "--data", "成绩 表.xlsx", "--save", "成绩.nnviz", "--json"))
    assert result["metrics"]["test_accuracy"] > 0.85
    nnviz("report", "成绩.nnviz", "--out", "报告.docx")
    assert len(docx.Document(home / "报告.docx").inline_shapes) >= 2
    nnviz("report", "成绩.nnviz", "--out", "报告.pdf")
    assert "喆" in subprocess.check_output(["pdftotext", home / "报告.pdf", "-"], text=True)

    scipy.io.savemat(home / "m.mat", {"X": scipy.sparse.csc_array(inputs), "y": inputs[:, :1] > 0})
    assert len(json.loads(nnviz("data", "m.mat", "--json"))["rows"]) == 80
    for name in "ab":
        (home / "照片" / name).mkdir(parents=True)
        shutil.copy(runtime.PROJECT / "tests" / "data" / "grey.heic", home / "照片" / name)
    assert len(json.loads(nnviz("data", "照片", "--json"))["rows"]) == 2
    (home / "文.txt").write_text("我们今天学习神经网络。老师明天讲解误差逆传播。" * 30, "gbk")
    nnviz("train", "word2vec", "--data", "文.txt", "--epochs", "2")

    (home / "study.toml").write_text(_STUDY, "utf-8")
    assert int(windows.run(windows.named(folder / RUNTIME / "python.exe"), "-c", _WORKERS, folder=home)) >= 2

    nnviz("code", "mlp", "--out", "我的 BP.py")
    assert json.loads(nnviz("check", "我的 BP.py", "--json"))["agrees"]
    windowless = "import sys; from nnviz.cli import main; sys.exit(main(['check', '我的 BP.py']))"
    windows.run(windows.named(folder / RUNTIME / "pythonw.exe"), "-c", windowless, folder=home)
    nnviz("code", "mlp", "--blank", "--out", "空白.py")
    nnviz("check", "空白.py", status=1)
    nnviz("render", "threshold", "--out", "课.html")
    assert (home / "课.html").stat().st_size > 50_000


def _upgrade_and_remove(windows, folder, setup):
    stale, mine = folder / RUNTIME / "of-the-former-version.py", folder / "我的作业.nnviz"
    for path in (stale, mine):
        path.touch()
    settings = windows.home / "AppData" / "Local" / "nnviz" / "nnviz.ini"

    windows.start(windows.named(folder / "nnviz-gui.exe")).wait()
    window = xdotool("search", "--sync", "--onlyvisible", "--name", ". nnviz").split()[-1]
    windows.run(setup, "/S", status=2)
    assert stale.exists(), "files were removed from under the running program"
    sleep(2)
    xdotool("windowfocus", "--sync", window, "key", "alt+F4")
    windows.wait()

    before = settings.read_bytes()
    windows.run(setup, "/S")
    assert not stale.exists()
    windows.run(windows.named(folder / "nnviz.exe"), "train", "成绩.nnviz", folder=windows.home)
    windows.run(windows.named(folder / "uninstall.exe"), "/S")
    windows.wait()
    assert list(folder.iterdir()) == [mine]
    assert settings.read_bytes() == before and (windows.home / "成绩.nnviz").exists()
    assert not list(windows.home.rglob("nnviz*.lnk"))
    for key in (r"HKCU\Software\Classes", r"HKCU\Software\Microsoft\Windows\CurrentVersion\Uninstall"):
        assert "nnviz" not in windows.run("reg", "query", key, status=None)
