import json
import os
import re
import shutil

import numpy as np
import pytest
from PIL import Image

from nnviz.cli import main
from nnviz.core.markup import fenced, operator, row, word
from nnviz.core.presenter import View
from nnviz.course import lessons
from nnviz.course.recording import record_lesson
from nnviz.ui.export.web import writer
from nnviz.ui.export.web.assets import Assets
from tests.course.playing import Lecture

MEAN = "</script><img src=x onerror=document.title='ran'> & $x"
LESSON = f"""
format = 2
title = "{MEAN}"
[[pages]]
title = "{MEAN}"
text = "{MEAN}\\n\\n$w_1 x_1$ ![{MEAN}](cell.png)"
then = "It has learnt."
beats = [{{ step = 2 }}, {{ until = "stop" }}, {{ ask = 1 }}]
questions = [{{ text = "Why?", choices = ["{MEAN}", "So"], answer = 2, why = "Because." }}]
[pages.experiment]
model = "perceptron"
data = {{ inputs = [[2, 1], [-1, 2], [1, 2], [-2, -1]], targets = [1, 0, 1, 0] }}
settings.learning_rate = 0.5
parameters = {{ weights_1 = [[-2], [1]], bias_1 = [0] }}
[[pages]]
title = "No script"
experiment = {{ model = "lms", settings.epochs = 1 }}
[[pages]]
title = "Two runs"
stage = "why"
panel = "network"
versus = {{ learning_rate = 0.02 }}
look = {{ why = 1 }}
beats = [{{ look = {{ why = "all" }} }}]
experiment = {{ model = "lms", settings.learning_rate = 0.01 }}
"""


def recording_in(path):
    return json.loads(re.search(r'id="recording">(.*?)</script>', path.read_text("utf-8"))[1])


@pytest.fixture(scope="module")
def page(qapp, tmp_path_factory):
    folder = tmp_path_factory.mktemp("网页")
    Image.new("RGB", (30, 20), "red").save(folder / "cell.png")
    (folder / "lesson.toml").write_text(LESSON, "utf-8")
    assert main(["render", str(folder / "lesson.toml"), "--out", str(folder / "课.html")]) == 0
    return folder / "课.html"


def test_a_page_holds_each_phase_with_the_numbers_of_the_real_run(page):
    first, second, _ = recording_in(page)["pages"]
    update = next(moment for moment in first["moments"] if moment["where"].endswith("Update"))
    assert any(formula["spoken"].endswith("0.5 × 1 × 2 = 1") for formula in update["formulas"])
    assert all(moment["stage"] and moment["sentence"] for each in (first, second) for moment in each["moments"])
    assert any(moment["passing"] for moment in second["moments"])


def test_a_derivation_is_text_that_grows_by_lines(page):
    first, last = (moment["stage"][0]["derivation"] for moment in recording_in(page)["pages"][2]["moments"])
    assert len(first["lines"]) == 1 and not first["verdict"]
    assert len(last["lines"]) > 1 and last["lines"][0] == first["lines"][0] and last["verdict"] == "The check holds."


def test_beside_two_runs_the_formulas_and_the_named_panel_say_whose_they_are(page):
    moment = recording_in(page)["pages"][2]["moments"][0]
    assert moment["whose"] == moment["stage"][0]["title"] != moment["stage"][1]["title"]
    assert [figure["title"] for figure in moment["beside"]] == ["A · Network"]


def test_a_long_sum_in_brackets_is_broken_to_fit_a_phone(qapp):
    assets = Assets(None)
    assets.formula(row(word("2"), fenced(row(word("0.1234"), *[operator("+"), word("0.5678")] * 12))))
    pieces = list(map(json.loads, assets.terms))
    assert max(width for width, *_ in pieces) < 390 and [text[2] for text in pieces[-1][3]] == ["+", "0.5678", ")"]


def test_a_page_names_nothing_to_load_and_keeps_the_author_s_text_as_text(page):
    html = page.read_text("utf-8")
    assert "<img src=x" not in html and html.count("</script>") == 2
    assert set(re.findall(r"https?://[^\"' ]+", html)) == {"http://www.w3.org/2000/svg"}


@pytest.mark.parametrize("name", ["perceptron", "threshold"])
def test_recording_ends_each_page_where_page_down_does(name):
    lesson = lessons.course()[name]
    lecture = Lecture(lesson)
    for number, recorded_page in enumerate(record_lesson(lesson, View(), lambda _: None)):
        lecture.open(number)
        list(lecture.beats())
        for key, values in lecture.player.frame().parameters.items():
            np.testing.assert_array_equal(recorded_page.moments[-1].frame.parameters[key], values)


@pytest.mark.slow
@pytest.mark.parametrize("name", lessons.course())
def test_no_page_steps_through_more_phases_than_a_room_can_watch_or_a_web_page_hold(name):
    for recorded_page in record_lesson(lessons.course()[name], View(), lambda _: None):
        assert sum(not moment.passing for moment in recorded_page.moments) < 50


@pytest.mark.slow
def test_a_page_that_is_too_large_loses_moments_of_training_or_is_refused(page, monkeypatch, capsys):
    command = ["render", str(page.with_name("lesson.toml")), "--out", str(smaller := page.with_name("less.html"))]
    monkeypatch.setattr(writer, "LIMIT", page.stat().st_size * 0.9)
    assert main(command) == 0 and smaller.stat().st_size <= writer.LIMIT

    def waited_at(path):
        return [m["where"] for each in recording_in(path)["pages"] for m in each["moments"] if not m["passing"]]

    assert waited_at(smaller) == waited_at(page)
    monkeypatch.setattr(writer, "LIMIT", 1000)
    assert main(command) == 2 and "Split it" in capsys.readouterr().err


@pytest.mark.slow
def test_the_window_exports_its_run(start, answers, tmp_path):
    from nnviz.engine.experiment import Experiment

    app = start(Experiment("perceptron"))
    answers.append(tmp_path / "run.html")
    app.exports.save_web_page("run")
    app.until(lambda: not app.exports.files_in_progress())
    assert [each["title"] for each in recording_in(tmp_path / "run.html")["pages"]] == ["One step", "Training"]


@pytest.mark.slow
def test_the_course_has_an_index_whose_links_lead_to_its_lessons(qapp, tmp_path, monkeypatch):
    few = {name: lessons.course()[name] for name in ("by-hand", "hebb")}
    monkeypatch.setattr(lessons, "course", lambda: few)
    assert main(["render", "course", "--out", str(tmp_path / "a b.html")]) == 0
    links = re.findall(r'<a href="([^"]+)"', (tmp_path / "a b.html").read_text("utf-8"))
    assert links == ["a%20b/by-hand.html", "a%20b/hebb.html"]
    assert recording_in(tmp_path / "a b" / "hebb.html")["index"] == "../a%20b.html"


def open_browser(width, height):
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    for flag in (*flags.split(), "disable-sync", *["no-sandbox"] * (os.geteuid() == 0)):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    browser = webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))
    screen = {"width": width, "height": height, "deviceScaleFactor": 2 if width < 900 else 1, "mobile": width < 900}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    return browser


@pytest.mark.slow
@pytest.mark.skipif(not (shutil.which("chromedriver") or os.environ.get("CI")), reason="needs Chromium and its driver")
@pytest.mark.parametrize("size", [(390, 844), (1920, 1080)])
def test_a_browser_steps_scrubs_and_asks(page, size):
    from selenium.webdriver import Keys

    moments = recording_in(page)["pages"][0]["moments"]
    with open_browser(*size) as browser:
        browser.get(page.as_uri())

        def find(selector):
            return browser.find_element("css selector", selector)

        assert browser.title == find("h2").text == MEAN and find(".words").text.count(MEAN) == 3
        find(".pictures img").click()
        find(".next").click()
        assert find(".where").text == moments[2]["where"] != moments[1]["where"]
        find("body").send_keys(Keys.LEFT)
        assert find(".sentence").text == moments[1]["sentence"]
        find("nav input").send_keys(Keys.END)
        assert find(".where").text == moments[-1]["where"] and "It has learnt." in find(".then").text
        assert "Because." not in find(".question").text
        find(".question button").click()
        assert "Not quite.\nBecause." in find(".question").text
        find("body").send_keys(Keys.PAGE_DOWN)
        assert find("option:checked").text == "2 / 3 · No script" and not find(".words").is_displayed()
        assert browser.execute_script("return document.documentElement.scrollWidth") <= size[0]
        assert browser.execute_script("return [...document.images].every(image => image.naturalWidth)")
        find("nav input").send_keys(Keys.END, Keys.PAGE_DOWN)
        assert "The check holds." not in find(".why").text
        find(".next").click()
        assert find(".why").text.endswith("The check holds.")
        assert not browser.get_log("browser")
