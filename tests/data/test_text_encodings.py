"""Short files, as spreadsheets save them, read without being told their encoding."""

import random

import pytest

from nnviz.data.reading.decoding import to_utf8
from tests import internal

CHINESE = ["男 女", "是 否", "高 中 低", "A班 B班", "北京 上海", "及格 不及格", "王喆 张三", "李堃 张玥 刘洋", "猫 狗"]
WESTERN = "Größe München Höhe März café élève créé año não città Malmö °C µm m² €5 it’s"


def table(words, rows, seed=0):
    rng = random.Random(seed)
    lines = (f"{rng.uniform(0, 99):.1f},{rng.randrange(99)},{words[k % len(words)]}\n" for k in range(rows))
    return "height,age,label\n" + "".join(lines)


def decoded(raw):
    return to_utf8(raw, "t.csv", None)[0].decode()


@pytest.mark.parametrize("encoding", ["gbk", "utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("rows", [3, 60, 30_000])
def test_a_few_chinese_words_under_an_english_header_are_read(encoding, rows):
    for words in CHINESE if rows < 100 else CHINESE[:1]:
        text = table(words.split(), rows)
        assert decoded(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
@pytest.mark.parametrize("word", WESTERN.split())
def test_one_western_word_is_not_taken_for_chinese(word, encoding):
    for text in (table(["a", "b"], 12).replace("height", word), table([word, "b"], 12)):
        assert decoded(text.encode(encoding)) == text


def test_chinese_that_starts_late_in_a_long_file_is_read():
    text = table(["a"], 30_000) + "1,2,男\n3,4,女\n"
    assert decoded(text.encode("gbk")) == text


def test_utf_16_with_no_ascii_at_all_is_read():
    assert decoded("神经网络".encode("utf-16")) == "神经网络"


def test_new_rows_need_not_be_in_the_encoding_of_training(tmp_path):
    rows = "".join(f"{k},{'男女'[k % 2]},{'ab'[k % 2]}\n" for k in range(100, 140))
    (tmp_path / "train.csv").write_text("height,sex,label\n" + rows, "utf-8")
    run = internal.train("logistic", data=tmp_path / "train.csv", epochs=30, use=["height"])
    (tmp_path / "new.csv").write_text("height,sex\n120,女\n120,男\n", "gbk")
    assert run.predict(tmp_path / "new.csv").tolist() == ["b", "a"]
