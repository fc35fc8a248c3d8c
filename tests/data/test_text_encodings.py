"""Short files, as spreadsheets save them, read without being told their encoding."""

import random

import pytest

from nnviz.core.errors import UserError
from nnviz.data.notes import fact_of
from nnviz.data.reading.decoding import to_utf8
from nnviz.data.text import read_text, sentences
from tests import internal
from tests.data.samples import read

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


def test_a_lone_chinese_character_is_read_as_training_knows_it_or_the_guess_is_named():
    like = read("h,sex,y\n1.5,女,a\n1.6,男,b\n")
    for encoding in ("gbk", "utf-8", "utf-8-sig"):
        new = read("h,sex\n1.5,女\n".encode(encoding), like)
        assert new.values(1) == ["女"] and not new.notes
    assert "“Ů”. In GBK, that would be “女”" in fact_of(read("h,sex\n1.5,女\n".encode("gbk")).notes[0])
    assert not read("°C,café,£\n1.5,2.5,3.5\n").notes


def test_the_fact_that_a_text_cannot_be_read_names_no_option(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"%PDF-1.4")
    with pytest.raises(UserError, match="set “encoding”") as caught:
        read_text(tmp_path / "a.txt", {})
    assert "encoding" not in fact_of(caught.value.args[0])


def test_big5_that_is_taken_for_gbk_gets_a_note():
    raw = "h,k\n1.5,體重\n2.5,類別\n".encode("big5")
    assert "big5" in read(raw).notes[0]
    assert read(raw, encoding="big5").values(1) == ["體重", "類別"]


def test_parts_of_speech_are_no_words():
    assert [*map(list, sentences("我/r 爱/v 北京/ns 天安门/ns"))] == [["我", "爱", "北京", "天安门"]]
    assert [*map(list, sentences("he and/or she ran"))] == [["he", "and", "or", "she", "ran"]]
