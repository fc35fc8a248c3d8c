"""For each kind of file: write a spoilt one, then use it as the window would."""

import gzip
import struct
import tomllib
import warnings
from dataclasses import replace
from datetime import date
from functools import cache
from pathlib import Path
from random import Random

import numpy as np
import tomli_w
from PIL import Image
from scipy.io import savemat
from scipy.sparse import csc_array

from nnviz.core.errors import UserError
from nnviz.core.resources import RESOURCES
from nnviz.core.settings import defaults
from nnviz.course import templates, worksheets
from nnviz.course.lessons import Lesson
from nnviz.course.sources import source_named
from nnviz.data.source import DATA_SETTINGS
from nnviz.engine import experiment_file, export
from nnviz.engine.experiment import Experiment, kinds
from nnviz.engine.opening import open_run
from nnviz.engine.run import Run
from nnviz.studies.running import run_study
from nnviz.studies.study import Study
from tests.data.samples import ARFF, CLEAN, NAMES, ROWS, ods, xlsx, zipped
from tools.fuzz import coursework
from tools.fuzz.saved_runs import saved_run, saved_state
from tools.fuzz.spoiling import ODD, spoilt_array, spoilt_bytes, spoilt_document
from tools.fuzz.using import exercise, packed, parts_of, written

HEIC = Path(__file__).parents[2] / "tests" / "data" / "grey.heic"
STUDY = """format = 2
title = { en = "Rates", zh = "学习率" }
question = "Which is best?"
order = 1
seeds = 2
folds = 2
metric = "test_loss"
columns = ["train_accuracy"]
sweep = { learning_rate = [0.1, 0.5] }
experiment = { model = "mlp", seed = 1, data = { name = "watermelon-3.0a" }, settings = { hidden = [2] } }
arms = [{ name = "plain" }, { name = "one unit", model = "logistic", data = { scale = "none" } }]
"""
PATTERNS = ["****\n.*..\n.*..\n.*..\n", "*...\n*...\n*...\n****\n"]
OTHER_TEXTS = [
    ("+1 1:0.5 3:1\n-1 2:-0.5\n+1 1:2 2:1e-2\n-1 3:4\n", "mlp"),
    ("NAME: a\nDIMENSION: 4\nNODE_COORD_SECTION\n1 0 0\n2 4 1\n3 5 3\n4 2 5\nEOF\n", "hopfield-tank"),
    ("\n".join(PATTERNS), "hopfield"),
    ("a,0.1,0.9,0.2,0.8,0.3\nb,5,4,6,3,2\ny,0,1,0,1,0\n", "mlp"),
    ("am,,pm,y\nheat,damp,heat,\n1,2,3,0\n2,5,1,1\n3,1,4,0\n7,2,2,1\n", "mlp"),
]
TYPED = {"inputs": [[0, 1.5], [1, 0], [1, 1], [0, ""]], "targets": ["a", "b", "a", "b"], "columns": ["p", "q", "r"]}


def _learn(path, rng, models):
    run = exercise(Run(Experiment(rng.choice(models), {"file": str(path)})))
    list(export.prediction_rows(run.prediction(path)))


def _csv(rows):
    return "\n".join(",".join(map(str, row)) if isinstance(row, list) else str(row) for row in rows).encode()


def delimited(rng, folder):
    text = CLEAN.replace("red", "青绿").replace(",", rng.choice([",", ",", ";", "\t", "  "]))
    if rng.random() < 0.5:
        raw = spoilt_bytes(text.encode(rng.choice(["utf-8", "utf-8", "gbk", "utf-16"])), rng)
    else:
        rows = spoilt_document([NAMES, *ROWS], rng, [*ODD, "1e308", "-1e308", "1/1/0001", "9999-12-31", "1e5%", "⅓"])
        raw = _csv(rows)
    _learn(written(folder / "table.csv", raw), rng, list(kinds()))


def arff(rng, folder):
    _learn(written(folder / "table.arff", spoilt_bytes(ARFF.encode(), rng)), rng, ["mlp", "som"])


@cache
def _workbooks():
    return parts_of(xlsx(a=[[*NAMES, "seen"], *([*row, date(2024, 1, 31)] for row in ROWS)])), parts_of(
        ods([NAMES, *ROWS])
    )


def workbook(rng, folder):
    """Spoilt inside the archive, whose checksums would otherwise catch it."""
    parts = dict(rng.choice(_workbooks()))
    name = rng.choice([name for name in parts if any(word in name for word in ("sheet", "content", "book", "Str"))])
    parts[name] = spoilt_bytes(parts[name], rng)
    _learn(written(folder / "table.xlsx", zipped(parts)), rng, ["mlp"])


def _pixels(count):
    return np.random.default_rng(0).integers(256, size=(count, 8, 8), dtype=np.uint8)


def idx(rng, folder):
    code, dtype = rng.choice([(0x08, "u1"), (0x0C, ">i4"), (0x0D, ">f4"), (0x0E, ">f8")])
    files = {
        "train-images-idx3-ubyte": struct.pack(">4I", code << 8 | 3, 6, 8, 8) + _pixels(6).astype(dtype).tobytes(),
        "train-labels-idx1-ubyte": struct.pack(">2I", 0x0801, 6) + bytes([0, 1] * 3),
    }
    chosen, pack = rng.choice(list(files)), rng.choice([bytes, bytes, gzip.compress])
    for name, raw in files.items():
        written(folder / name, spoilt_bytes(pack(raw), rng) if name == chosen else raw)
    _learn(folder, rng, ["cnn", "mlp", "rbm"])


def _arrays(rng):
    inputs, labels = _pixels(6), np.array([0, 1, 2] * 2)
    arrays = {
        "X": rng.choice([inputs, inputs[:, 0] / 3, inputs[:, 0].T, inputs[:, 0].astype(str)]),
        "y": rng.choice([labels, labels[None], np.eye(3)[labels].T, np.array(list("abcabc"))]),
    }
    if (name := rng.choice([*arrays, "", ""])) and arrays[name].dtype.kind != "U":
        arrays[name] = spoilt_array(arrays[name], rng)
    return arrays


def npz(rng, folder):
    """Spoilt inside the archive, or as a lone array."""
    parts = {f"{name}.npy": packed(np.save, array) for name, array in _arrays(rng).items()}
    if rng.random() < 0.5:
        parts["X.npy"] = spoilt_bytes(parts["X.npy"], rng)
    raw = rng.choice([parts["X.npy"], zipped(parts), zipped(parts), spoilt_bytes(zipped(parts), rng)])
    _learn(written(folder / "table.npz", raw), rng, ["som", "mlp"])


def matlab(rng, folder):
    arrays = _arrays(rng)
    others = {"s": {"a": np.eye(2), "b": "text"}, "c": np.array(["ab", 1.5], object), "m": csc_array(np.eye(3))}
    raw = packed(savemat, arrays | dict(rng.sample(list(others.items()), 1)), do_compression=rng.random() < 0.2)
    at = rng.randrange(128, len(raw))  # past the opening text
    _learn(
        written(folder / "table.mat", rng.choice([raw, *[raw[:at] + spoilt_bytes(raw[at:], rng)] * 3])), rng, ["mlp"]
    )


def other_text(rng, folder):
    """libsvm, TSPLIB, drawn patterns, samples in columns, and a header of two rows."""
    text, model = rng.choice(OTHER_TEXTS)
    _learn(written(folder / "table.txt", spoilt_bytes(text.encode(), rng)), rng, [model])


def patterns(rng, folder):
    for name, text in zip(("T_0", "L_0", "T_1"), [*PATTERNS, PATTERNS[0]], strict=True):
        written(folder / f"{name}.txt", rng.choice([text.encode(), spoilt_bytes(text.encode(), rng)]))
    _learn(folder, rng, ["mlp", "hopfield"])


def target_file(rng, folder):
    targets = rng.choice(["y\n0\n1\n0\n1\n", "a,b,a,b\n", "id,y\n4,a\n3,b\n2,a\n1,b\n", "1,0\n0,1\n1,0\n0,1\n"])
    files = {"file": b"id,p,q\n1,0.5,2\n2,1.5,3\n3,0.1,4\n4,2.5,1\n", "target_file": targets.encode()}
    key = rng.choice(list(files))
    files[key] = spoilt_bytes(files[key], rng)
    exercise(Run(Experiment("mlp", {key: str(written(folder / key, raw)) for key, raw in files.items()})))


def pictures(rng, folder):
    kind, mode = rng.choice(["png", "jpeg", "bmp", "gif", "tiff", "webp", "ppm"]), rng.choice(["L", "RGB"])
    for place, pixels in enumerate(_pixels(4)):
        (exif := Image.Exif())[274] = 6
        raw = packed(Image.fromarray(pixels).convert(mode).save, kind, exif=exif)
        written(folder / "ab"[place % 2] / f"{place}.{kind}", spoilt_bytes(raw, rng) if place > 1 else raw)
    if rng.random() < 0.3:
        written(folder / "a" / "4.heic", spoilt_bytes(HEIC.read_bytes(), rng))
    elif rng.random() < 0.3:
        written(folder / "a" / "4.avif", spoilt_bytes(packed(Image.fromarray(pixels).save, "avif"), rng))
    _learn(folder, rng, ["mlp"])


def text(rng, folder):
    words = "The king rules. The queen rules! 国王治理国家。\n" * rng.choice([1, 8])
    raw = spoilt_bytes(words.encode(rng.choice(["utf-8", "gbk", "utf-16"])), rng)
    _learn(written(folder / "story.txt", raw), rng, ["word2vec"])


def characters(rng, folder):
    """Running text, or prompts with their answers, and then a file of prompts."""
    words = rng.choice(["The king rules. 国王治理国家。\n" * 3, "1+1=2\n1+2=3\n", "ab→ba\n甲乙→乙甲\n", "a\tb\nb\ta\n"])
    files = {"text.txt": words, "prompts.txt": f"{words[:3]}\n{words[:2]}\n"}
    chosen, encoding = rng.choice(list(files)), rng.choice(["utf-8", "gbk", "utf-16"])
    for name, each in files.items():
        written(folder / name, spoilt_bytes(each.encode(encoding), rng) if name == chosen else each.encode())
    run = exercise(Run(Experiment("transformer", {"file": str(folder / "text.txt")})))
    list(export.prediction_rows(run.prediction(folder / "prompts.txt")))


def series(rng, folder):
    """Dated rows, learnt as they are or as changes."""
    stamp = rng.choice(["2024-01-{:02}", "{}/1/2024", "2024年1月{}日", "2024-01-01 {:02}:30", "19{:02}"])
    rows = [["date", "sales"], *([stamp.format(day), day * day % 11 + day] for day in range(1, 24))]
    if spoils_cell := rng.random() < 0.6:
        rows = spoilt_document(rows, rng, [*ODD, "1e308", "-1e308", "0001-01-01", "9999-12-31", "2024-02-30"])
    raw = _csv(rows) if spoils_cell else spoilt_bytes(_csv(rows), rng)
    path, learn = written(folder / "series.csv", raw), rng.choice(["auto", "changes", "ratios"])
    run = exercise(Run(Experiment(rng.choice(["elman", "lstm"]), {"file": str(path), "learn": learn}, {"window": 3})))
    list(export.prediction_rows(run.prediction(path)))


def held_out_file(rng, folder):
    data = {"file": CLEAN.encode(), "test_file": spoilt_bytes(CLEAN.encode(), rng)}
    data = {key: str(written(folder / f"{key}.csv", raw)) for key, raw in data.items()}
    exercise(Run(Experiment(rng.choice(["mlp", "rbf", "som"]), data)))


def _toml(document, rng, folder):
    if rng.random() < 0.1:
        return written(folder / "file.toml", spoilt_bytes(tomli_w.dumps(document).encode(), rng))
    return written(folder / "file.toml", tomli_w.dumps(spoilt_document(document, rng)).encode())


def _open(path, rng):
    source = source_named(str(path))
    if isinstance(source, Study):
        brief = (replace(arm, experiment=arm.experiment.with_settings({"epochs": 1})) for arm in source.loaded().arms)
        assert run_study(replace(source, arms=tuple(brief), seeds=1)).outcomes
    elif isinstance(source, Lesson):
        page = rng.choice(source.pages)
        exercise(Run(page.experiment), panels=(page.panel,), options=page.look)
        coursework.perform(page)
    else:
        run = exercise(Run(source))
        run.save(path.with_suffix(".nnviz"))
        experiment_file.write(run.as_experiment(), path)
        assert open_run(path.with_suffix(".nnviz"))[0].step == run.step


def experiment(rng, folder):
    """With a few of the model's settings, and of the data's options, spelt out."""
    model, kind = rng.choice(list(kinds().items()))
    written(folder / "table.csv", CLEAN.encode())
    data = rng.choice([TYPED, {"file": "table.csv"}, *[{"name": kind.datasets[0]}] * 2])
    document = {"model": model, "data": dict(data), "settings": defaults(rng.sample(kind.settings, 1))}
    if (how := rng.random()) < 0.3:
        document["data"][rng.choice(DATA_SETTINGS).key] = rng.choice(ODD)
    elif how < 0.6:
        document["settings"][rng.choice(kind.settings).key] = rng.choice(ODD)
    else:
        document = {"format": 1, "seed": 0} | document
        if how < 0.8 and model not in ("cnn", "dbn", "word2vec"):
            document |= {"data": {}, "settings": {}, "parameters": _parameters(model)}
        return _open(_toml(document, rng, folder), rng)
    return _open(written(folder / "file.toml", tomli_w.dumps(document).encode()), rng)


@cache
def _parameters(model):
    return {name: values.tolist() for name, values in Run(Experiment(model)).parameters.items()}


def _bundled(folder, rng):
    return tomllib.loads(rng.choice(sorted((RESOURCES / folder).glob("*.toml"))).read_text("utf-8"))


def lesson(rng, folder):
    document = _bundled("lessons", rng)
    look = {rng.choice(["drawing", "pattern", "chain_start", "layer", "colour", "word"]): rng.choice(ODD)}
    first, other = document["pages"][0], rng.choice(document["pages"])
    page = first if rng.random() < 0.5 else {"experiment": first["experiment"]} | other
    document["pages"] = [page | {"study": "other.toml"} | rng.choice([{}, {"look": look}])]
    _open(_toml(document, rng, folder), rng)


def study(rng, folder):
    _open(_toml(tomllib.loads(STUDY), rng, folder), rng)


def template(rng, folder):
    found = templates.read(_toml(_bundled("problems", rng), rng, folder))
    assert worksheets.draw([found], 1, 0, rng.choice(["zhou", "duda"])).problems


CASES = {
    case.__name__: case
    for case in (
        *(delimited, arff, workbook, idx, npz, matlab, other_text, patterns, target_file, pictures, text),
        *(characters, series, held_out_file),
        *(experiment, lesson, study, template, saved_run, saved_state),
        *coursework.CASES,
    )
}


def attempt(name, seed, folder):
    """Whether the file was accepted. Anything but a result or a message is raised, warnings included."""
    with warnings.catch_warnings(action="error"):
        try:
            CASES[name](Random(f"{name} {seed}"), folder)
        except UserError as error:
            assert len(str(error).split()) > 2
            return False
    return True
