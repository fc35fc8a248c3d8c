"""Uses the real window under Wine from outside, with the keyboard."""

import os
import subprocess
from time import sleep

from PIL import ImageGrab

from nnviz.engine import run_file
from nnviz.engine.run import Run

_PATIENCE = 300  # seconds; on a busy computer Wine takes over a minute to open the window


def xdotool(*arguments):
    return subprocess.check_output(["xdotool", *arguments], text=True, timeout=_PATIENCE)


def visible_windows():
    return xdotool("search", "--sync", "--onlyvisible", "--name", ".").split()


def check_window(windows, console, opener, picture):
    """Save a run with the `console` program, open it with `opener`, then step, train, save and close by keys."""
    path = windows.home / "西瓜 一号.nnviz"
    path.unlink(missing_ok=True)
    windows.run(*console, "train", "mlp", "--epochs", "0", "--save", windows.named(path), folder=windows.home)

    def saved_once(holds):
        for _ in range(2 * _PATIENCE):
            xdotool("key", "ctrl+s")
            sleep(0.5)
            if holds(Run(run_file.read(path))):
                return
        raise AssertionError("the window did not get there")

    with windows.start(*opener, windows.named(path), folder=windows.home, stdout=subprocess.DEVNULL) as process:
        try:
            window = xdotool("search", "--sync", "--onlyvisible", "--name", "BP.*nnviz").split()[-1]
            sleep(3)
            xdotool("windowfocus", "--sync", window)
            assert visible_windows() == [window], "a console or another window has opened too"
            xdotool("key", "--delay", "100", *["Right"] * 19)
            saved_once(lambda run: run.step == 2)
            ImageGrab.grab(xdisplay=os.environ["DISPLAY"]).save(picture)
            xdotool("key", "ctrl+Right")
            saved_once(lambda run: run.step == 17)
            xdotool("key", "alt+F4")
            windows.wait()
        finally:
            process.kill()
    print(f"The window steps and saves; see {picture}")
