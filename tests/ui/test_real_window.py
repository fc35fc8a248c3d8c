"""The installed program on a real X server, driven from outside."""

import os
import shutil
import subprocess
import sys
import time

import pytest

import nnviz

pytestmark = pytest.mark.skipif(
    not (shutil.which("Xvfb") and shutil.which("xdotool")) and not os.environ.get("CI"), reason="needs Xvfb and xdotool"
)


@pytest.fixture
def display(tmp_path):
    with subprocess.Popen(
        ["Xvfb", "-displayfd", "1", "-noreset", "-screen", "0", "1366x768x24"], stdout=subprocess.PIPE
    ) as server:
        plain = {key: value for key, value in os.environ.items() if key not in ("QT_QPA_PLATFORM", "WAYLAND_DISPLAY")}
        home = {f"XDG_{kind}": str(tmp_path) for kind in ("CONFIG_HOME", "DATA_HOME", "RUNTIME_DIR")}
        yield plain | home | {"DISPLAY": f":{int(server.stdout.readline())}"}
        server.terminate()


def test_keys_step_and_train_the_real_window(display, tmp_path):
    def xdotool(*arguments):
        return subprocess.run(
            ["xdotool", *arguments], env=display, check=True, capture_output=True, text=True, timeout=60
        ).stdout

    def saved_once(holds):
        for _ in range(200):
            xdotool("key", "ctrl+s")
            time.sleep(0.3)
            if holds(run := nnviz.load(path)):
                return run
        pytest.fail("the window did not get there")

    path = tmp_path / "melons.nnviz"
    nnviz.train("mlp", target_error=0.001, epochs=0).save(path)
    command = [sys.executable, "-m", "nnviz", str(path), "--lang", "en"]
    with subprocess.Popen(command, env=display, stderr=subprocess.PIPE, text=True) as window:
        try:
            xdotool(
                "windowfocus",
                "--sync",
                xdotool("search", "--sync", "--onlyvisible", "--name", "Watermelon").split()[-1],
            )
            time.sleep(1)
            xdotool("key", *["Right"] * 21, "Left", "Left")
            assert saved_once(lambda run: run.reached == 3 and run.step == 2).stopped is None
            xdotool("key", "ctrl+Right")
            assert saved_once(lambda run: run.step == 17).epochs == 1
            xdotool("key", "space")
            assert saved_once(lambda run: run.stopped).epochs == 2
            xdotool("key", "ctrl+q")
            assert (window.communicate(timeout=30)[1], window.returncode) == ("", 0)
        finally:
            window.kill()
