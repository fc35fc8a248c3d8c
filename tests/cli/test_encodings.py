"""Every command in a folder with Chinese and spaces, with its output redirected under GBK."""

import csv
import html
import io
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import nnviz
from nnviz.cli import main

TABLE, RUN = "西瓜 数据.csv", "第一 次.nnviz"
ROWS = "密度,含糖率,好瓜\n0.7,0.46,{good}\n0.77,0.38,{good}\n0.24,0.27,否\n0.34,0.1,否\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    folder = tmp_path / "我的 文档"
    folder.mkdir()
    (folder / TABLE).write_text(ROWS.format(good="是"), "gbk")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def redirected(monkeypatch):
    def redirected(*arguments, encoding="gbk", status=0):
        streams = [io.TextIOWrapper(io.BytesIO(), encoding, newline="\n", write_through=True) for _ in range(2)]
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", streams[0])
            patch.setattr(sys, "stderr", streams[1])
            assert main([*map(str, arguments), "--lang", "zh"]) == status
        return [stream.buffer.getvalue() for stream in streams]

    return redirected


def test_every_command_reads_and_writes_such_paths_and_speaks_gbk(redirected, folder, qapp):
    study = f'seeds = 1\n[experiment]\nmodel = "lms"\ndata.file = "{TABLE}"\nsettings.epochs = 2\n'
    Path("对比 实验.toml").write_text(study, "utf-8")
    lines = [
        (["list"], "感知机"),
        (["data", folder / TABLE], "含糖率"),
        (
            ["train", "mlp", "--data", TABLE, "--epochs", 3, "--save", folder / RUN, "--curves", "曲 线.csv"],
            "西瓜 数据",
        ),
        (["steps", RUN], "密度"),
        (["steps", RUN, "--out", "解 答.pdf"], ""),
        (["predict", RUN, TABLE, "--out", "答 案.csv"], ""),
        (["study", "对比 实验.toml", "--out", "结 果.svg"], "轮"),
        (["render", RUN, "--panel", "formula", "--out", "公 式.png"], ""),
        (["worksheet", "perceptron", "--count", 1, "--out", "练 习.pdf"], ""),
    ]
    for line, expected in lines:
        out, err = (part.decode("gbk") for part in redirected(*line))
        assert expected in out and not re.search(r"\\u[0-9a-f]{4}", out + err), line
    written = {"曲 线.csv", "解 答.pdf", "答 案.csv", "结 果.svg", "公 式.png", "练 习.pdf"}
    assert written <= {path.name for path in folder.iterdir() if path.stat().st_size}


@pytest.mark.parametrize("line", [["list"], ["data", TABLE], ["steps", "perceptron", "--set", "outputs=±1"]])
def test_json_is_the_same_in_any_encoding(redirected, line):
    assert json.loads(redirected(*line, "--json")[0]) == json.loads(redirected(*line, "--json", encoding="utf-8")[0])


def test_markdown_names_by_number_the_characters_that_gbk_lacks(redirected):
    line = "steps", "perceptron", "--set", "outputs=±1"
    whole = redirected(*line, encoding="utf-8")[0].decode()
    assert "−" in whole and "x}_{1}" in whole
    assert html.unescape(redirected(*line)[0].decode("gbk")) == html.unescape(whole)


@pytest.mark.parametrize(("good", "encoding"), [("是", "gbk"), ("좋음", "utf-8-sig")])
def test_a_table_is_gbk_if_that_holds_it_and_otherwise_says_that_it_is_utf8(redirected, good, encoding):
    Path(TABLE).write_text(ROWS.format(good=good), "utf-8")
    nnviz.train("perceptron", TABLE).save(RUN)
    out, err = redirected("predict", RUN, TABLE)
    answers = [row["预测的好瓜"] for row in csv.DictReader(out.decode(encoding).splitlines())]
    assert answers == [good, good, "否", "否"]
    assert (b"UTF-8" in err) == (encoding != "gbk")


def test_a_message_has_plainer_signs_for_those_that_gbk_lacks(redirected):
    assert "“x1-y^^2\\uc88b”" in redirected("train", "x₁−ŷ²좋", status=2)[1].decode("gbk")


@pytest.mark.slow
@pytest.mark.skipif(not (shutil.which("localedef") and Path("/usr/share/i18n").is_dir()), reason="needs locale sources")
def test_a_real_gbk_locale_gives_chinese_and_finds_its_files(tmp_path, folder):
    subprocess.run(["localedef", "-i", "zh_CN", "-f", "GBK", tmp_path / "zh_CN.GBK"], check=True)
    env = {key: value for key, value in os.environ.items() if key not in ("PYTHONUTF8", "PYTHONIOENCODING")}
    env |= {"LOCPATH": str(tmp_path), "LC_ALL": "zh_CN.GBK", "PYTHONPATH": str(Path(nnviz.__file__).parents[1])}
    env["PYTHONUTF8"] = "0"  # from Python 3.15 it would ignore the locale
    table, run, picture = (os.fsdecode(name.encode("gbk")) for name in (TABLE, RUN, "窗 口.png"))
    shutil.copy(TABLE, tmp_path / table)

    def command(*line):
        done = subprocess.run([sys.executable, "-m", "nnviz", *line], env=env, cwd=tmp_path, capture_output=True)
        assert done.returncode == 0, done.stderr.decode("gbk")
        return done.stdout.decode("gbk")

    assert "感知机 · 西瓜 数据" in command("train", "perceptron", "--data", table, "--save", run)
    command("render", run, "--panel", "formula", "--out", picture)
    assert (tmp_path / picture).read_bytes().startswith(b"\x89PNG")
