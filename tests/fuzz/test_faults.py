"""Particular bad files, and what each must give."""

import json
import os
import struct
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from PIL import Image

from nnviz.core.edits import Assign, Retune
from nnviz.core.errors import UserError
from nnviz.core.settings import from_text
from nnviz.course import lessons
from nnviz.course.homework.paper import Student
from nnviz.course.homework.roster import file_stems
from nnviz.data.reading import read_table
from nnviz.engine import experiment_file
from nnviz.engine.run import Run
from tests import internal
from tests.data.samples import CLEAN, NAMES, ROWS, read, xlsx
from tests.engine.test_files import rewrite
from tools.fuzz.cases import attempt
from tools.fuzz.using import exercise

LONG = "9" * 5000  # more digits than Python will convert
LESSON = "chapter = 'Maps'\n[[pages]]\nspeed = 'Fast'\nexperiment = { model = 'RBM' }\n"


def written(folder, text):
    (folder / "file.toml").write_bytes(text.encode())
    return folder / "file.toml"


@pytest.fixture
def saved(tmp_path):
    run = internal.train("mlp", "iris", epochs=1, batch_size=10)
    run.apply(Retune({"learning_rate": 0.2}))
    run.apply(Assign("bias_2", (0,), 1.5))
    run.train(3).save(tmp_path / "run.nnviz")
    assert internal.load(tmp_path / "run.nnviz").epochs == 3
    return tmp_path / "run.nnviz"


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("table", lambda cells: cells + 0.5),
        ("table", lambda cells: np.where(cells == 5.1, np.inf, cells)),
        ("held", lambda rows: -rows),
        ("curves/train_loss", lambda curve: curve[:, :1]),
        ("checkpoints/0/bias_1", lambda bias: bias[:1]),
        ("checkpoints/0/row_order", lambda order: order + 1),
    ],
)
def test_a_wrong_array_is_found_on_opening_and_not_on_rewinding(saved, name, change):
    def changed(raw):
        np.save(file := BytesIO(), change(np.load(BytesIO(raw))))
        return file.getvalue()

    rewrite(saved, f"{name}.npy", changed)
    with pytest.raises(UserError, match="is damaged"):
        internal.load(saved)


@pytest.mark.parametrize(
    "change",
    [
        lambda document: document.update(reached=10**12),
        lambda document: document["checkpoints"][0].update(rng=1),
        lambda document: document["events"][0].update(settings={"hidden": [1]}),
        lambda document: document["events"][1].update(index=[7]),
        lambda document: document["events"][1].update(step=10**6),
        lambda document: document["tables"]["table"].update(image=[3, 3]),
    ],
)
def test_a_wrong_timeline_is_found_on_opening_and_not_on_replay(saved, change):
    with ZipFile(saved) as archive:
        change(document := json.loads(archive.read("run.json")))
    rewrite(saved, "run.json", lambda _: json.dumps(document))
    with pytest.raises(UserError, match="is damaged"):
        internal.load(saved)


def test_a_run_interrupted_from_the_keyboard_saves_and_reopens(tmp_path):
    run = internal.train("mlp", "xor", epochs=0)

    def time_left():
        if run.step > 5000:
            raise KeyboardInterrupt
        return np.inf

    with suppress(KeyboardInterrupt):
        run.advance(time_left=time_left, rules=False)
    run.save(tmp_path / "run.nnviz")
    assert internal.load(tmp_path / "run.nnviz").step == run.step > 0


def test_a_table_whose_name_is_in_another_encoding_trains_and_is_saved(tmp_path):
    try:
        (path := tmp_path / os.fsdecode("成绩.csv".encode("gbk"))).write_text(CLEAN)
    except (OSError, UnicodeError):
        pytest.skip("this system allows no such name")
    (run := internal.train("mlp", path, epochs=1)).save(tmp_path / "run.nnviz")
    assert internal.load(tmp_path / "run.nnviz").prepared.table.title == path.name
    with pytest.raises(UserError, match="not valid text; rename it"):
        experiment_file.write(run.as_experiment(), tmp_path / "e.toml")


@pytest.mark.parametrize("name", ["a\0b", "n" * 5000], ids=["null", "long"])
def test_a_name_that_no_file_can_have_is_refused(name, tmp_path):
    for reader in (lambda path: read_table(path, {}), experiment_file.read):
        with pytest.raises(UserError, match="Cannot read"):
            reader(Path(name))
    with pytest.raises(UserError, match="Cannot write"):
        internal.train("mlp", "xor", epochs=0).save(tmp_path / f"{name}.nnviz")


def test_thousands_of_digits_are_no_column_sheet_or_setting_but_may_be_a_class(tmp_path):
    with pytest.raises(UserError, match="Unknown column"):
        read(CLEAN, target=LONG)
    with pytest.raises(UserError, match="Unknown sheet"):
        read(xlsx(a=[NAMES, *ROWS]), sheet=LONG)
    with pytest.raises(UserError, match="not valid TOML"):
        experiment_file.read(written(tmp_path, f"seed = {LONG}"))
    assert from_text(LONG) == np.inf
    text = f"model = 'perceptron'\ndata.inputs = [0, 1]\ndata.targets = ['1', '{LONG}']"
    assert internal.train(written(tmp_path, text)).predict([[1]]).tolist() == [LONG]


def test_pixels_too_large_for_single_precision_are_refused(tmp_path):
    (path := tmp_path / "images").write_bytes(struct.pack(">4I2d", 0x0E03, 2, 1, 1, 1e300, 0))
    with pytest.raises(UserError, match="not a whole IDX file"):
        read_table(path, {})


def test_a_picture_with_a_spoilt_tag_is_read_without_a_warning(tmp_path, recwarn):
    exif = b"Exif\0\0II*\0\x08\0\0\0\x01\0" + struct.pack("<2H3I", 270, 2, 999, 26, 0)
    Image.new("L", (2, 2), 80).save(tmp_path / "a.jpg", exif=exif)
    assert read_table(tmp_path, {}).cells[0, :4].tolist() == [80] * 4
    assert not recwarn


@pytest.mark.parametrize(
    ("line", "hint"),
    [("model =\xa0'mlp'", "U\\+00A0"), ("model = “mlp”", 'plain “"”'), ("x = [1，2]", "plain “,”"), ("x ＝ 1", "“=”")],
)
def test_a_lookalike_mark_in_toml_is_pointed_out(tmp_path, line, hint):
    with pytest.raises(UserError, match=f"line 2.*{hint}"):
        experiment_file.read(written(tmp_path, f"seed = 1\r\n{line}"))


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_lessons_keywords_may_have_capitals_and_its_lines_any_end(tmp_path, line_end):
    lesson = lessons.read(written(tmp_path, LESSON.replace("\n", line_end)))
    assert (lesson.chapter, lesson.pages[0].speed, lesson.pages[0].experiment.model) == ("maps", "fast", "rbm")


def test_a_lessons_look_holds_single_choices(tmp_path):
    with pytest.raises(UserError, match="“chain_start” in this lesson has the wrong kind"):
        lessons.read(written(tmp_path, LESSON + "look.chain_start = ['noise']"))


def test_a_lessons_look_cannot_break_a_panel(tmp_path):
    page = lessons.read(written(tmp_path, LESSON + "look.chain_restarts = 'often'")).pages[0]
    assert exercise(Run(page.experiment), options=page.look).step == 2


def test_text_taken_for_western_says_so_and_how_to_read_it_as_chinese():
    text = "height,passed\n" + "".join(f"1.{k},{'是否'[k % 2]}\n" for k in range(20))
    table = read(text.encode("gbk"))
    assert table.columns[1].categories == ("否", "是") or "set “encoding” to gbk" in table.notes[0]
    assert read(text.encode("gbk"), encoding="gbk").columns[1].categories == ("否", "是")
    western = read("durée,temp °C,price (£)\n1.5,2.5,3.5\n".encode("cp1252"))
    assert [column.name for column in western.columns] == ["durée", "temp °C", "price (£)"]
    assert "Windows-1252" in western.notes[0]
    assert not any("Windows-1252" in note for raw in (text, CLEAN) for note in read(raw).notes)


def test_a_control_character_in_a_students_name_is_not_in_the_name_of_a_file():
    assert file_stems([Student("7", "a\x00b\x07c")]) == ["7_a_b_c"]


def test_a_run_whose_hidden_states_overflow_opens_and_draws_its_panels(tmp_path):
    assert attempt("saved_state", 1000493, tmp_path)
