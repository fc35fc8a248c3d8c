"""Checks nnviz on Windows CPython under Wine, in English and in Chinese. Run it as root on Debian.

python -m tools.windows.check FOLDER tests [PYTEST'S OPTIONS]    the quick tests, then the real window
python -m tools.windows.check FOLDER installer DIST              what `tools.windows.build` wrote to DIST

Wine is set up in FOLDER the first time, which takes 2 GB. `--lang` before FOLDER picks one language.
"""

import os
import subprocess
import sys
from argparse import REMAINDER, ArgumentParser
from contextlib import contextmanager
from pathlib import Path

from tools.windows import installed, runtime, wine
from tools.windows.desktop import check_window


@contextmanager
def display():
    command = ["Xvfb", "-displayfd", "1", "-noreset", "-ac", "-screen", "0", "1366x768x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        os.environ["DISPLAY"] = f":{int(server.stdout.readline())}"
        try:
            yield
        finally:
            server.terminate()


def run_tests(work, language, options):
    """Return whether the quick tests pass in a full Python, as someone with Anaconda has."""
    python = work / "debian" / "python"
    runtime.remove([python / "lib", python / "Lib" / "site-packages"])  # Windows cannot tell lib from Lib
    runtime.install(python / "Lib" / "site-packages", "[test]")
    with wine.Windows(work, language, "tests") as windows:
        windows.variables["WINEPATH"] = r"Z:\python;Z:\python\Library\bin"
        pytest = (r"Z:\python\python.exe", "-m", "pytest", "-p", "no:cacheprovider")
        with windows.start(*pytest, *(options or ("-q", "-n", "auto")), stdout=subprocess.PIPE) as tests:
            for line in tests.stdout:
                print(line.decode(windows.encoding, "replace").rstrip(), flush=True)
        program = (r"Z:\python\python.exe", "-m", "nnviz")
        check_window(windows, program, program, work / f"window-{language}.png")
    return tests.returncode == 0


def main():
    parser = ArgumentParser(usage=__doc__)
    parser.add_argument("--lang", choices=wine.LOCALES)
    parser.add_argument("work", type=lambda name: Path(name).absolute())
    parser.add_argument("what", choices=("tests", "installer"))
    parser.add_argument("rest", nargs=REMAINDER)
    options = parser.parse_args()
    wine.set_up(options.work)
    passed = []
    with display():
        for language in [options.lang] if options.lang else wine.LOCALES:
            if options.what == "tests":
                passed.append(run_tests(options.work, language, options.rest))
            else:
                installed.check(options.work, language, Path(*options.rest or ["dist"]))
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
