"""Writing a file, and using a run as the window would."""

from io import BytesIO
from math import isfinite
from zipfile import ZipFile

from nnviz.core.presenter import View
from nnviz.session.cursor import Cursor
from nnviz.session.frame import frame_of


def exercise(run, phase=None, **view):
    """Draws every panel, trains a little, and draws them again."""
    cursor = Cursor(run, phase)
    panels = tuple(frame_of(cursor, View(**view)).offered)
    frame_of(cursor, View(**view | {"panels": panels}))
    cursor.play(run.step + 2, rules=False)
    assert frame_of(cursor, View(**view | {"panels": panels})).panels
    assert all(map(isfinite, run.metrics.values()))
    for place in range(min(len(run.prepared.table.columns), 8)):
        run.prepared.table.extent(place)
        run.prepared.table.values(place, slice(20))
    return run


def written(path, raw):
    path.parent.mkdir(exist_ok=True, parents=True)
    path.write_bytes(raw)
    return path


def parts_of(raw):
    with ZipFile(BytesIO(raw)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def packed(save, *arrays, **named):
    save(file := BytesIO(), *arrays, **named)
    return file.getvalue()
