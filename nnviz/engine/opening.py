"""What a file or a name stands for."""

from os import PathLike
from pathlib import Path

from nnviz.engine import run_file
from nnviz.engine.record import Record
from nnviz.engine.run import Run


def open_run(path: str | PathLike[str]) -> tuple[Run, Record]:
    record = run_file.read(path)
    try:
        run = Run(record)
        shapes = {name: values.shape for name, values in run.model.parameters.items()}
        if any(run.checkpoints.before(run.step).state[name].shape != shape for name, shape in shapes.items()):
            raise ValueError("parameters")
        if not run.sound():
            raise ValueError("numbers")
    except Exception as error:
        raise run_file.damaged(path, error) from None
    return run, record


def is_run(path: str | PathLike[str]) -> bool:
    return Path(path).suffix.lower() == run_file.SUFFIX


def is_experiment(path: str | PathLike[str]) -> bool:
    return Path(path).suffix.lower() == ".toml"
