"""Saves that are killed, or that find the disk full."""

import json
import os
import subprocess
import sys
import time
import tomllib
import zipfile
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image

from nnviz.core.errors import UserError
from nnviz.core.files import check_writable, replacing
from nnviz.ui.session.backups import Backups
from tests import internal

resource = pytest.importorskip("resource")

from tools.kill_saves import EARLIER, NAMES, savers  # noqa: E402


@contextmanager
def room_for(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def is_whole(path):
    raw = path.read_bytes()
    match path.suffix:
        case ".nnviz":
            return internal.load(path).epochs == 3
        case ".toml":
            return "xor" in str(tomllib.loads(raw.decode())) and raw.endswith(b"\n")
        case ".csv":
            return raw.count(b"\r\n") == 1 + sum(
                p.size for p in internal.train("mlp", "xor", epochs=0).parameters.values()
            )
        case ".pdf":
            return raw.rstrip().endswith(b"%%EOF")
        case ".docx":
            return zipfile.ZipFile(path).testzip() is None
        case ".svg":
            return ElementTree.fromstring(raw).tag.endswith("svg")
    with Image.open(path) as picture:
        return bool(picture.tobytes())


def left_in(folder):
    return {path.name for path in folder.iterdir()} - {"lock"}


@pytest.mark.parametrize("name", NAMES)
def test_a_full_disk_leaves_the_earlier_file_and_says_why(name, tmp_path):
    save, path = savers()[name], tmp_path / name
    save(path)
    assert is_whole(path)
    size = path.stat().st_size
    path.write_bytes(EARLIER)
    for room in (0, 1, size // 2, size * 9 // 10):
        with pytest.raises(UserError, match=f"Cannot write “.*{name}”: File too large"), room_for(room):
            save(path)
        assert (path.read_bytes(), left_in(tmp_path)) == (EARLIER, {name})


@pytest.mark.slow
def test_a_killed_save_leaves_a_whole_file_and_a_later_save_clears_its_draft(tmp_path):
    command, root = [sys.executable, "-m", "tools.kill_saves", str(tmp_path)], Path(__file__).parents[2]
    alone = os.environ | {"QT_NO_GUI_THREADPOOL": "1", "OPENBLAS_NUM_THREADS": "1"}  # threads do not survive a fork
    done = subprocess.run(command, cwd=root, env=alone, capture_output=True, check=True, timeout=600)
    assert min(json.loads(done.stdout).values()) >= 24
    for name in NAMES:
        left = [path for path in (tmp_path / name).iterdir() if path.is_file()]
        newer = [path for path in left if path.read_bytes() != EARLIER]
        assert 0 < len(newer) < len(left) and all(map(is_whole, newer)), name

        for path in (folder := tmp_path / name / "user").iterdir():
            os.utime(path, (time.time() - 4000,) * 2)
        with replacing(folder / "another"):
            assert left_in(folder) > {name}
        assert left_in(folder) == {name, "another"}


def test_a_save_spares_the_draft_of_another_that_is_under_way_and_the_users_old_files(tmp_path):
    (tmp_path / ".nnviz-draft-notes.txt").touch()
    os.utime(tmp_path / ".nnviz-draft-notes.txt", (0, 0))
    with replacing(tmp_path / "a") as first:
        first.write_text("first")
        with replacing(tmp_path / "b") as second:
            second.write_text("second")
    assert (tmp_path / "a").read_text("utf-8") == "first"
    assert left_in(tmp_path) == {"a", "b", ".nnviz-draft-notes.txt"}


def test_a_pipe_is_not_replaced_by_a_file(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    for attempt in (savers()["weights.csv"], check_writable):
        with pytest.raises(UserError, match="not an ordinary file"):
            attempt(pipe)
    assert pipe.is_fifo()


def test_a_read_only_file_is_not_replaced(tmp_path, monkeypatch):
    (path := tmp_path / "marks.csv").write_bytes(EARLIER)
    path.chmod(0o444)
    if os.geteuid() == 0:  # who may write to anything
        monkeypatch.setattr(os, "access", lambda path, _: bool(Path(path).stat().st_mode & 0o200))
    with pytest.raises(UserError, match="read-only"):
        savers()["weights.csv"](path)
    assert path.read_bytes() == EARLIER


def test_once_the_disk_has_room_again_the_crash_copy_is_made_and_is_no_other_windows_to_take():
    recovery, record = Backups(), internal.train("mlp", "xor", epochs=3).record()
    with pytest.raises(UserError, match="in case of a crash could not be made"), room_for(0):
        recovery.keep({0: record})
    recovery.keep({0: record})
    assert Backups().abandoned() == []
    assert is_whole(recovery.folder / "0.nnviz")


def test_a_window_killed_during_its_first_crash_copy_leaves_nothing_for_good():
    recovery = Backups()
    (folder := recovery.root / "killed").mkdir(parents=True)
    (folder / f".nnviz-{'0' * 8}.nnviz").touch()
    assert recovery.abandoned() == []
    assert not folder.exists()
