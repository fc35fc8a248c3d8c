"""Every way of saving, and a program that kills each at many moments: python -m tools.kill_saves FOLDER"""

import inspect
import json
import os
import resource
import signal
import sys
import time
from itertools import count
from pathlib import Path

from PySide6.QtWidgets import QLabel

from nnviz.core.files import replacing
from nnviz.core.page import PICTURES
from nnviz.course.documents.blocks import Document
from nnviz.engine import experiment_file, export
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.studies import study_file
from nnviz.studies.study import Study
from nnviz.ui.export import animation, pictures
from nnviz.ui.export.documents import save_document
from nnviz.ui.kit.application import application
from nnviz.ui.session.backups import Backups

EARLIER = b"the earlier file"
NAMES = ("run.nnviz", "experiment.toml", "study.toml", "weights.csv", "solution.pdf", "0.nnviz")
NAMES += ("picture.png", "picture.svg", "picture.pdf", "film.gif", "report.docx")


def savers():
    """Return each way of saving, by the name of its file. 0.nnviz is the copy kept in case of a crash."""
    run, label, recovery = Run(Experiment("mlp", {"name": "xor"}, {"epochs": 3})).train(), QLabel("nnviz"), Backups()
    label.resize(120, 40)

    def keep(path):
        recovery.folder = path.parent
        recovery.keep({0: run.record()})

    return {
        "run.nnviz": run.save,
        "experiment.toml": lambda path: experiment_file.write(run.as_experiment(), path),
        "study.toml": lambda path: study_file.write(Study.of({"one": run.as_experiment()}), path),
        "weights.csv": lambda path: export.write_csv(export.weight_rows(run.parameters), path),
        "solution.pdf": lambda path: save_document(Document("Title", "Introduction", ()), path),
        "report.docx": lambda path: save_document(Document("Title", "Introduction", ()), path),
        "0.nnviz": keep,
        "film.gif": lambda path: animation.save_gif([(pictures.image_of(label), 100)] * 2, path),
    } | {f"picture{suffix}": lambda path: pictures.save_picture(label, path) for suffix in PICTURES}


def at_byte(size):
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def at_line(number):
    """Die at this line of those that put the new file in the old one's place."""
    lines, code = count(), inspect.unwrap(replacing).__code__

    def line(frame, event, _):
        if event == "line" and next(lines) == number:
            os.kill(os.getpid(), signal.SIGKILL)
        return line

    sys.settrace(lambda frame, *_: line if frame.f_code is code else None)


def killed(save, path, arm, moment):
    """Return whether a child died of a signal while it saved over an earlier file."""
    path.write_bytes(EARLIER)
    if not (child := os.fork()):
        try:
            if arm:
                arm(moment)
                save(path)
            while not arm:
                save(path)
        finally:
            os._exit(0)
    if not arm:
        time.sleep(moment)
        os.kill(child, signal.SIGKILL)
    return os.WIFSIGNALED(os.waitpid(child, 0)[1])


def main(folder):
    """Kill each way of saving many times, and keep a copy of whatever each kill left under the file's name."""
    application("-platform", "offscreen")
    kills = dict.fromkeys(NAMES, 0)
    for name, save in savers().items():
        (path := folder / name / "user" / name).parent.mkdir(parents=True)
        save(path)
        size = path.stat().st_size
        moments = [(at_byte, size * fifths // 5) for fifths in range(5)] + [(at_line, line) for line in range(15)]
        for place, moment in enumerate(moments + [(None, 0.004 * step) for step in range(1, 9)]):
            kills[name] += killed(save, path, *moment)
            (folder / name / f"{place}{path.suffix}").write_bytes(path.read_bytes())
    print(json.dumps(kills))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
