"""The program on a real X server, driven from outside.

NNVIZ_TEST_SCRIPTS names the folder of an installation's `nnviz-gui`, to test in place of the checkout.
"""

import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

import nnviz
from tests import internal

pytestmark = pytest.mark.skipif(
    not (shutil.which("Xvfb") and shutil.which("xdotool")) and not os.environ.get("CI"), reason="needs Xvfb and xdotool"
)


@pytest.fixture
def display(tmp_path):
    with subprocess.Popen(
        ["Xvfb", "-displayfd", "1", "-noreset", "-screen", "0", "1366x768x24"], stdout=subprocess.PIPE
    ) as server:
        plain = {key: value for key, value in os.environ.items() if key not in ("QT_QPA_PLATFORM", "WAYLAND_DISPLAY")}
        home = {f"XDG_{kind}": str(tmp_path / "用户 设置") for kind in ("CONFIG_HOME", "DATA_HOME")}
        home["XDG_RUNTIME_DIR"] = str(tmp_path)
        yield plain | home | {"DISPLAY": f":{int(server.stdout.readline())}"}
        server.terminate()


@pytest.fixture
def xdotool(display):
    return lambda *arguments: subprocess.check_output(["xdotool", *arguments], env=display, text=True, timeout=60)


@pytest.fixture
def start(display, xdotool, tmp_path):
    """Runs the program away from the checkout, and gives the keyboard to its window."""

    @contextmanager
    def start(*arguments, title):
        if scripts := os.environ.get("NNVIZ_TEST_SCRIPTS"):
            command, env = [Path(scripts).absolute() / "nnviz-gui"], display
        else:
            command = [sys.executable, "-c", "from nnviz.cli.gui import main; raise SystemExit(main())"]
            env = display | {"PYTHONPATH": str(Path(nnviz.__file__).parents[1])}
        command += [*arguments, "--lang", "en"]
        with subprocess.Popen(command, env=env, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
            try:
                window = xdotool("search", "--sync", "--onlyvisible", "--name", title).split()[-1]
                xdotool("windowfocus", "--sync", window)
                time.sleep(1)
                yield process
            finally:
                process.kill()

    return start


def test_a_mistake_reaches_the_user_of_nnviz_gui_in_a_box(start, xdotool):
    with start("absent.nnviz", title="^nnviz$") as box:
        assert box.poll() is None
        xdotool("key", "Escape")
        assert "Cannot read “absent.nnviz”" in box.communicate(timeout=30)[1]
        assert box.returncode == 2


def test_keys_step_and_train_the_real_window(start, xdotool, tmp_path):
    def saved_once(holds):
        for _ in range(200):
            xdotool("key", "ctrl+s")
            time.sleep(0.3)
            if holds(run := internal.load(path)):
                return run
        pytest.fail("the window did not get there")

    path = tmp_path / "西瓜 一号.nnviz"
    internal.train("mlp", target_error=0.001, epochs=0).save(path)
    with start(path.name, title="Watermelon") as window:
        xdotool("key", *["Right"] * 21, "Left", "Left")
        assert saved_once(lambda run: run.timeline.reached == 3 and run.step == 2).stopped is None
        xdotool("key", "ctrl+Right")
        assert saved_once(lambda run: run.step == 17).epochs == 1
        xdotool("key", "space")
        assert saved_once(lambda run: run.stopped).epochs == 2
        xdotool("key", "ctrl+q")
        assert (window.communicate(timeout=30)[1], window.returncode) == ("", 0)
    assert (tmp_path / "用户 设置" / "nnviz" / "nnviz.ini").is_file()
