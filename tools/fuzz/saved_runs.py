"""Saved runs with one thing altered. One that opens must then work, at every step that it holds."""

import json
from dataclasses import replace
from functools import cache
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from nnviz.core.edits import Act, Assign
from nnviz.core.errors import UserError
from nnviz.engine import experiment_file, run_file
from nnviz.engine.experiment import Experiment, model_names
from nnviz.engine.opening import open_run
from nnviz.engine.record import Bookmark, Pairing
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor
from tests.data.samples import zipped
from tests.models.cases import cases_of
from tools.fuzz.spoiling import ODD, spoilt_array, spoilt_bytes, spoilt_document
from tools.fuzz.using import exercise, packed, parts_of, written

KEPT = sorted((Path(__file__).parents[2] / "tests" / "engine" / "saved").glob("format-*/*.nnviz"))
_ACTS = {
    "perceptron": [Act("new_start")],
    "mp-neuron": [Act("wire", "or")],
    "hopfield": [Act("cue", 1), Act("store"), Act("draw", [1] * 100)],
    "hopfield-tank": [Act("add", [0.5, 0.5]), Act("move", [1, 0.2, 0.3]), Act("remove", 2)],
    "art": [Act("present", [1] * 25)],
    "boltzmann": [Act("recount")],
    "cascade-correlation": [Act("end_stage")],
    "bam": [Act("cue", 1)],
    "hamming": [Act("cue", 1)],
    "lms": [Act("place", [["weights", [0], 0.5]])],
}
_LARGEST = 300_000  # bytes; a larger run is slow to try, and no different in kind


def _saved(record):
    with TemporaryDirectory() as folder:
        run_file.write(record, path := Path(folder, "run.nnviz"))
        return path.read_bytes()


@cache
def _edited(model):
    """Return a run that has edits and bookmarks, side by side with another."""
    run, other = Run(Experiment(model)), Run(Experiment(model, seed=1))
    name, values = next(iter(run.parameters.items()))
    for change in (Assign(name, (), values.tolist()), *_ACTS.get(model, ())):
        run.advance(run.step + 1, rules=False)
        try:
            run.apply(change)
        except UserError:  # the network has grown
            continue
    other.advance(run.step, rules=False)
    run.timeline.bookmarks = (Bookmark(0, 1, "first"), Bookmark(1, None, "second"))
    return _saved(replace(run.record(0), pairing=Pairing(other.record(0), ("seed",), 0)))


@cache
def _variant(model, label):
    return _saved(cases_of(model)[label].run(3).record(0))


def _any_run(rng):
    model, how = rng.choice(model_names()), rng.random()
    if how < 0.3:
        return rng.choice(KEPT).read_bytes()
    raw = _edited(model) if how < 0.6 else _variant(model, rng.choice(list(cases_of(model))))
    return raw if len(raw) < _LARGEST else rng.choice(KEPT).read_bytes()


def _use(raw, folder):
    run, record = open_run(written(folder / "run.nnviz", raw))
    exercise(run, record.phase)
    for step, phase, _ in record.bookmarks:
        run.seek(step)
        Cursor(run, phase)
    for step in (run.timeline.reached, 1, 0):
        run.seek(step)
    exercise(run).save(folder / "run.nnviz")
    experiment_file.write(run.as_experiment(), folder / "file.toml")
    if record.pairing:
        exercise(Run(record.pairing.other), record.pairing.other.phase)


def saved_run(rng, folder):
    """A well-formed archive with one thing wrong in it, or now and then a damaged one."""
    parts = parts_of(_any_run(rng))
    group = rng.choice(sorted({name.split("/")[0] for name in parts} - {"run.json"}))
    name = rng.choice([name for name in parts if name.startswith(group)])
    if (how := rng.random()) < 0.55:
        document = json.loads(parts["run.json"])
        if how < 0.2 and document["events"]:
            document["events"] = spoilt_document(document["events"], rng, [*ODD[:-1], None])
        else:
            document = spoilt_document(document, rng, [*ODD[:-1], None])
        parts["run.json"] = json.dumps(document)
    elif how < 0.85:
        parts[name] = packed(np.save, spoilt_array(np.load(BytesIO(parts[name])), rng))
    elif how < 0.9:
        del parts[name]
    elif how < 0.95:
        parts[name] = spoilt_bytes(parts[name], rng)
    _use(zipped(parts) if how < 0.95 else spoilt_bytes(zipped(parts), rng), folder)


def saved_state(rng, folder):
    """One array of one checkpoint is altered, and most often one that holds counts or indices."""
    parts = parts_of(_any_run(rng))
    arrays = {name: np.load(BytesIO(raw)) for name, raw in parts.items() if name.startswith("checkpoints/")}
    (name,) = rng.choices(list(arrays), [1 if values.dtype.kind == "f" else 3 for values in arrays.values()])
    _use(zipped(parts | {name: packed(np.save, spoilt_array(arrays[name], rng))}), folder)
