"""Photographs the window on every page of the course, as Page Down plays it.

python -m tools.lesson_pictures FOLDER [LESSON[:PAGE]…] [--lang zh] [--theme dark] [--size 1920x1080]

Each page gives a picture of its opening and one after each beat, and a sheet with up to four of them.
"""

import argparse
import gc
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from PySide6.QtCore import QStandardPaths

from nnviz.course.lessons import course
from nnviz.ui.app.launch import sharing_the_interpreter
from nnviz.ui.app.main import App
from nnviz.ui.kit.application import application
from nnviz.ui.kit.preferences import Preferences
from nnviz.ui.views.base import FigureView
from tools.driver import Answers, Driver


def photograph(driver, path):
    """Hurry the beat to its end, and wait until nothing moves."""
    driver.send(driver.session._performer.finish)
    driver.settle()
    if any(figure.moving for figure in driver.frame.panels.values()):  # a chain that runs by itself
        tick = driver.frame.view.tick
        driver.until(lambda: driver.frame.view.tick > tick + 20)
    for view in driver.window.findChildren(FigureView):
        view.rest()
    driver.window.grab().save(str(path))
    return path


def sheet(paths, path):
    """Put the opening, the first beat, a middle one and the last side by side."""
    places = sorted({0, min(1, len(paths) - 1), (len(paths) + 1) // 2 % len(paths), len(paths) - 1})
    pictures = [Image.open(paths[place]) for place in places]
    width, height = pictures[0].width + 8, pictures[0].height + 8
    whole = Image.new("RGB", (width * min(len(pictures), 2), height * -(-len(pictures) // 2)))
    for k, picture in enumerate(pictures):
        whole.paste(picture, (k % 2 * width, k // 2 * height))
    whole.save(path, compress_level=1)


def photograph_lesson(lesson, numbers, options):
    driver = Driver(App(lesson, options.lang))
    driver.window.resize(*map(int, options.size.split("x")))
    for number in numbers or range(1, len(lesson.pages) + 1):
        driver.session.open_lesson(lesson, number - 1)
        driver.settle()
        name = f"{lesson.name}-{number}"
        paths = [photograph(driver, options.folder / "beats" / f"{name}-0.png")]
        for beat in range(1, len(lesson.pages[number - 1].script.beats) + 1):
            driver.press("PageDown")
            paths.append(photograph(driver, options.folder / "beats" / f"{name}-{beat}.png"))
        sheet(paths, options.folder / f"{name}.png")
    driver.window.close()
    driver.window.deleteLater()
    gc.collect()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("lessons", nargs="*")
    parser.add_argument("--lang", default="en")
    parser.add_argument("--theme", default="light")
    parser.add_argument("--size", default="1280x650")
    options = parser.parse_args()
    (options.folder / "beats").mkdir(parents=True, exist_ok=True)
    application()
    Answers()
    for given in options.lessons or course():
        name, *numbers = given.split(":")
        with TemporaryDirectory() as home, sharing_the_interpreter():
            QStandardPaths.writableLocation = lambda _, home=home: home
            Preferences().setValue("theme", options.theme)
            photograph_lesson(course()[name], list(map(int, numbers)), options)


if __name__ == "__main__":
    main()
