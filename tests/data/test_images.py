import gzip
import struct

import numpy as np
import pytest
from PIL import Image

from nnviz.cli import main
from nnviz.core.errors import UserError
from nnviz.data.reading import held_out_beside, read_table
from tests import internal


def idx(values):
    return bytes([0, 0, 8, values.ndim]) + struct.pack(f">{values.ndim}I", *values.shape) + values.tobytes()


def bars(count, shape=(8, 10)):
    """Noisy images with a bar down (label 0) or across (label 1)."""
    labels = np.arange(count, dtype=np.uint8) % 2
    images = np.random.default_rng(count).integers(0, 40, (count, *shape), np.uint8)
    images[labels == 0, :, 4] = images[labels == 1, 3] = 255
    return images, labels


def write_mnist(folder, suffix="", joint="-"):
    for part, count in (("train", 40), ("t10k", 6)):
        for name, values in zip((f"images{joint}idx3", f"labels{joint}idx1"), bars(count), strict=True):
            (folder / f"{part}-{name}-ubyte{suffix}").write_bytes((gzip.compress if suffix else bytes)(idx(values)))
    return folder / f"train-images{joint}idx3-ubyte{suffix}"


def write_pictures(folder, count=20):
    for number, (image, label) in enumerate(zip(*bars(count), strict=True)):
        (folder / ("down", "横")[label]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / ("down", "横")[label] / f"{number:02}.png")
    return folder


def pixels(table):
    return table.cells[:, table.having("input")].reshape(-1, *table.image)


@pytest.mark.parametrize(("suffix", "joint"), [("", "-"), (".gz", "-"), ("", ".")])
def test_idx_images_labels_or_their_folder_give_the_same_table(tmp_path, suffix, joint):
    file = write_mnist(tmp_path, suffix, joint)
    for path in (file, tmp_path, tmp_path / f"train-labels{joint}idx1-ubyte{suffix}"):
        table = read_table(path, {})
        np.testing.assert_array_equal(pixels(table), bars(40)[0])
        assert table.values(table.having("target")[0]) == ["0", "1"] * 20
        assert held_out_beside(path).name == f"t10k-images{joint}idx3-ubyte{suffix}"


def test_an_idx_folder_as_the_held_out_file_gives_its_t10k_pair(tmp_path):
    write_mnist(tmp_path, ".gz")
    run = internal.train("cnn", str(tmp_path), test_file=str(tmp_path), epochs=15)
    assert (len(run.data.train), len(run.data.test), run.metrics["test_accuracy"]) == (40, 6, 1)
    assert run.predict(tmp_path / "t10k-images-idx3-ubyte.gz").tolist() == [0, 1] * 3
    assert held_out_beside(tmp_path / "t10k-images-idx3-ubyte.gz") is None


def test_idx_under_another_name_is_known_by_its_header_and_has_no_labels(tmp_path):
    (tmp_path / "mine.bin").write_bytes(gzip.compress(idx(bars(4)[0])))
    table = read_table(tmp_path / "mine.bin", {})
    assert (len(table), table.having("target")) == (4, [])
    assert "No file of labels" in table.notes[0]


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda raw: raw[:-1], "not a whole IDX"),
        (lambda raw: raw + b"0", "not a whole IDX"),
        (lambda raw: raw[:6], "not a whole IDX"),
        (lambda raw: b"<html>Not found</html>", "not a whole IDX"),
        (lambda raw: gzip.compress(raw)[:-30], "not a whole IDX"),
        (lambda raw: raw[:4] + struct.pack(">3I", 900_000, 28, 28), "Too many values"),
        (lambda raw: idx(bars(39)[0]), "40 labels for 39 images"),
    ],
)
def test_a_spoilt_idx_file_is_refused(tmp_path, spoil, complaint):
    file = write_mnist(tmp_path)
    file.write_bytes(spoil(file.read_bytes()))
    with pytest.raises(UserError, match=complaint):
        read_table(file, {})


def test_idx_images_of_another_size_are_not_predicted(tmp_path):
    like = read_table(write_mnist(tmp_path), {})
    (tmp_path / "other").write_bytes(idx(bars(2, (9, 9))[0]))
    with pytest.raises(UserError, match="9 × 9 pixels, but the network was trained on 8 × 10"):
        read_table(tmp_path / "other", {}, like)


def test_subfolders_are_classes_and_small_pictures_keep_their_pixels(tmp_path):
    write_pictures(tmp_path)
    (tmp_path / "down" / "notes.txt").write_text("not a picture")
    (tmp_path / "down" / "._00.png").write_text("hidden")
    (tmp_path / "down" / "broken.jpg").write_text("not a picture")
    table = read_table(tmp_path, {})
    assert table.values(table.find("class")) == ["down"] * 10 + ["横"] * 10
    np.testing.assert_array_equal(pixels(table)[:10], bars(20)[0][::2])
    assert "(1): down/broken.jpg" in table.notes[-1]


def test_large_pictures_shrink_and_other_shapes_get_a_margin(tmp_path):
    for name in "ab":
        Image.new("RGB", (200, 100), "white").save(tmp_path / f"{name}.jpg")
    square = Image.new("L", (50, 50), 200)
    square.paste(0, (10, 10, 40, 40))
    square.save(tmp_path / "c.png")
    images = pixels(read_table(tmp_path, {"image_size": 20}))
    assert images.shape == (3, 10, 20)
    assert (images[2, :, 0] == 200).all()
    assert (images[2] < 100).any(0).sum() == (images[2] < 100).any(1).sum() == 6


def test_clear_deep_and_turned_pictures_are_read_as_they_look(tmp_path):
    Image.new("RGBA", (2, 4), (0, 0, 0, 0)).save(tmp_path / "a.png")
    Image.fromarray(np.full((4, 2), 100 * 257, np.uint16)).save(tmp_path / "b.png")
    exif = Image.Exif()
    exif[274] = 6  # to be turned clockwise
    Image.fromarray(np.array([[9, 0, 0, 0], [0, 0, 0, 0]], np.uint8)).save(tmp_path / "c.png", exif=exif)
    clear, deep, turned = pixels(read_table(tmp_path, {}))
    assert (clear.min(), deep.min(), deep.max(), turned[0, 1]) == (255, 100, 100, 9)


def test_an_empty_folder_and_a_lone_picture_are_refused(tmp_path):
    with pytest.raises(UserError, match="holds no pictures"):
        read_table(tmp_path, {})
    with pytest.raises(UserError, match="one subfolder a class"):
        read_table(write_pictures(tmp_path) / "down" / "00.png", {})
    with pytest.raises(UserError, match="trained on a table"):
        internal.train("mlp", "xor", epochs=0).predict(tmp_path)


def test_the_command_line_trains_on_a_folder_and_predicts_a_folder_or_a_picture(tmp_path, capsys):
    training, new, run = (
        write_pictures(tmp_path / "training"),
        write_pictures(tmp_path / "new", 4),
        tmp_path / "r.nnviz",
    )
    assert main(["train", "cnn", "--data", str(training), "--save", str(run)]) == 0
    for path, answers in (
        (new, ["down", "down", "横", "横"]),
        (new / "横", ["横", "横"]),
        (new / "down/00.png", ["down"]),
    ):
        capsys.readouterr()
        assert main(["predict", str(run), str(path)]) == 0
        header, *rows = (line.split(",") for line in capsys.readouterr().out.splitlines())
        assert [row[header.index("predicted class")] for row in rows] == answers
        assert all(row[header.index("file")].endswith(".png") for row in rows)


def test_a_folder_round_the_classes_is_no_class(tmp_path):
    for name in ("rose", "tulip"):
        (tmp_path / "flowers" / name).mkdir(parents=True)
        Image.new("L", (2, 2)).save(tmp_path / "flowers" / name / "a.png")
    assert read_table(tmp_path, {}).values(4) == ["rose", "tulip"]
