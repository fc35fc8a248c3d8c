"""A network in a file of the user's own. The files under test are those of the manual."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import nnviz
from nnviz import authoring
from nnviz.cli import main
from nnviz.core.picks import Pick
from nnviz.core.presenter import View
from nnviz.core.text import set_language
from nnviz.course.documents.blocks import Heading
from nnviz.course.problem_form import ProblemForm
from nnviz.course.solution import worked_solution
from nnviz.engine import own_networks
from nnviz.engine.experiment import Experiment, kinds
from nnviz.engine.run import Run
from nnviz.models.catalogue import CATALOGUE
from nnviz.session.cursor import Cursor
from nnviz.studies.pool import Pool
from nnviz.studies.study import Study
from tests import internal
from tests.models import test_contract as contract
from tests.models.cases import Case
from tests.test_docs import ROOT, blocks

WINNOW = (ROOT / "docs" / "examples" / "winnow.py").read_text("utf-8")
MEAN = blocks("en/reference/extending.md", "python")[0]
RELEASED = ROOT / "tests" / "released"  # the same two files as the first release had them, and runs that it saved
TRAP = "open('ran', 'w').close()\n" + WINNOW


@pytest.fixture(autouse=True)
def elsewhere(networks, tmp_path, monkeypatch):
    (tmp_path / "讲 义").mkdir()
    monkeypatch.chdir(tmp_path / "讲 义")


@pytest.fixture
def installed(networks):
    for name, source in (("winnow", WINNOW), ("mean", MEAN)):
        (networks / f"{name}.py").write_text(source, "utf-8")


@pytest.fixture
def run(capsys):
    def run(line, status=0):
        assert main([*line.split(), "--lang", "en"]) == status
        return capsys.readouterr()

    return run


@pytest.fixture(params=["manual", "released"])
def either_version(request, installed, networks):
    if request.param == "released":
        for name in ("winnow.py", "mean.py"):
            shutil.copy(RELEASED / name, networks)


@pytest.mark.parametrize("name", ["winnow", "mean"])
def test_a_released_run_goes_on_as_the_release_went_on(either_version, name):
    early, late = (internal.load(RELEASED / f"{name}-step-{step}.nnviz") for step in (7, 60))
    early.advance(60, rules=False)
    for key, values in late.model.state().items():
        np.testing.assert_allclose(early.model.state()[key], values, rtol=1e-12, err_msg=key)


@pytest.mark.parametrize(
    ("name", "titles", "part", "concerns", "subjects"),
    [("winnow", ["Sample", "Output", "Update"], "weights_1", [0, 1, 2], 2), ("mean", ["Look", "Move"], "w", [0], 1)],
)
def test_phases_have_titles_and_answer_clicks_on_plain_strings(either_version, name, titles, part, concerns, subjects):
    presenter = Cursor(Run(Experiment(name)), 0).presenter(View(picks=(Pick(part, (1, 0)),)), None)
    assert [presenter.title(phase) for phase in presenter.phases] == titles
    assert [presenter.concern(phase, Pick(part, (1, 0))) for phase in presenter.phases][: len(concerns)] == concerns
    assert len(list(presenter.subjects())) >= subjects
    assert presenter.explain().formulas[-1].result.symbol.sub.startswith("2")


def test_every_name_that_was_released_is_still_exported():
    released = """Model Phase Batches Dataset Rows UserError ThresholdUnits Sample Forward extended Presenter
        UnitsPresenter Explanation Concern Pick listed language Formula Var Symbol Sum Best call holds Panel
        supervised_panels Network Group Links Quantity Scale Matrix Plot Axis Points Path Bars Kind Needs Number Choice
        Flag EPOCHS TARGET_ERROR Chart ERROR ACCURACY"""
    assert set(released.split()) <= set(authoring.__all__) <= set(vars(authoring))


@pytest.mark.parametrize("name", ["winnow", "mean"])
def test_the_examples_keep_the_contract(either_version, name, tmp_path):
    case = Case(name, {"steps": (0, 1, 5, 9)})
    contract.test_stepping_by_phase_equals_running_flat_out(case)
    contract.test_rewind_then_replay_gives_the_same_state(case)
    contract.test_a_fresh_model_goes_on_from_a_checkpoint_alone(case)
    contract.test_a_saved_run_goes_on_as_if_never_closed(case, tmp_path)
    contract.test_looking_changes_nothing(case)
    contract.test_a_step_has_several_phases_and_the_first_changes_no_parameter(case)
    contract.test_figures_are_finite_and_share_no_memory_with_the_model(case)
    for notation in ("zhou", "duda"):
        contract.test_every_formula_and_its_printed_line_give_the_models_number(case, notation)
    contract.test_settings_are_few_at_first_and_their_defaults_are_valid(name)
    contract.test_each_offered_data_set_trains_and_is_measured(name)


def test_winnow_learns_a_disjunction_within_its_mistake_bound(installed):
    inputs = (np.random.default_rng(0).random((400, 64)) < 0.2) * 1.0
    run = internal.train("winnow", (inputs, inputs[:, :3].any(1) * 1), test_fraction=0, epochs=0)
    mistakes = 0
    for step in range(1, 2001):
        before = run.parameters["weights_1"].copy()
        run.advance(step, rules=False)
        mistakes += not np.array_equal(before, run.parameters["weights_1"])
    assert 3 * 6 <= mistakes <= 2 + 3 * 3 * (1 + np.log2(64))
    assert np.flatnonzero(run.parameters["weights_1"] >= 64).tolist() == [0, 1, 2]


def test_the_mean_is_found_in_one_epoch(installed):
    run = internal.train("mean", epochs=1)
    np.testing.assert_allclose(run.parameters["w"], run.data.train.raw.mean(0))


def test_an_installed_network_works_in_every_command(either_version, networks, run, qapp):
    assert [model["name"] for model in json.loads(run("list --json").out)["models"]] == [*CATALOGUE, "mean", "winnow"]
    assert str(networks) in run("list").out
    Path("rows.csv").write_text("密度,含糖率\n0.5,0.3\n", "utf-8")
    assert json.loads(run("train winnow --json").out)["metrics"]["train_accuracy"] == 1
    assert r"\lambda" in run("steps winnow").out
    run("train mean --epochs 1 --save mean.nnviz")
    assert "distance" in run("predict mean.nnviz rows.csv").out
    for name in ("winnow", "mean"):
        run(f"render {name} --phase 2 --out {name}.png")
        assert Path(f"{name}.png").stat().st_size > 10_000


def test_the_manuals_commands_name_the_file_itself(run, monkeypatch):
    opened = []
    monkeypatch.setattr("nnviz.cli.window.launch", lambda source, _, path: opened.append((source, path)) or 0)
    Path("winnow.py").write_text("print('loading')\n" + WINNOW, "utf-8")
    for line in blocks("en/reference/extending.md", "sh")[0].splitlines():
        run(line.removeprefix("nnviz "))
    assert opened == [(Experiment("winnow"), None)]
    assert json.loads(run("train winnow.py --epochs 1 --json").out)["model"] == "winnow"
    assert os.listdir() == ["winnow.py"]  # noqa: PTH208


def test_a_named_file_wins_and_is_read_anew_each_time(installed):
    assert kinds()["winnow"].title == "Winnow"
    for title in ("First", "Again"):
        Path("winnow.py").write_text(WINNOW.replace('title="Winnow"', f'title="{title}"'), "utf-8")
        assert internal.train("winnow.py", epochs=1).kind.title == title


def test_the_variable_lists_files_and_folders(monkeypatch, run):
    Path("more").mkdir()
    for name in ("我的 Rule.py", "more/Second.py", "more/_helper.py", "more/._Second.py", "beside.py"):
        Path(name).write_text(WINNOW, "utf-8")
    monkeypatch.setenv("NNVIZ_NETWORKS", os.pathsep.join(["", "我的 Rule.py", "more", "absent", ""]))
    assert list(kinds())[len(CATALOGUE) :] == ["我的 Rule", "Second"]
    assert json.loads(run("train second --epochs 1 --json").out)["model"] == "Second"


def test_a_studys_worker_finds_a_named_file():
    Path("winnow.py").write_text(WINNOW, "utf-8")
    here = nnviz.study("winnow.py", seeds=1, epochs=3).outcomes[0]
    pool = Pool(1)
    try:
        pool.submit(0, Study.of({"w": here.experiment}, seeds=1).loaded().trials())
        (there,) = pool.futures[0].result(timeout=60)
    finally:
        pool.close()
    assert there.metrics == here.metrics


@pytest.mark.parametrize("model", ["trap", "trap.py", "{folder}/trap.py", "../../../讲 义/trap"])
@pytest.mark.parametrize(
    ("command", "document"),
    [
        ("train", "model = '{model}'"),
        ("train", "title = 'x'\n[[pages]]\ntext = 'x'\n[pages.experiment]\nmodel = '{model}'"),
        ("study", "[[arms]]\nname = 'x'\nmodel = '{model}'"),
    ],
)
def test_a_document_never_runs_a_file(run, model, command, document):
    Path("trap.py").write_text(TRAP, "utf-8")
    Path("sent.toml").write_text(document.format(model=model.format(folder=Path.cwd())), "utf-8")
    assert "Unknown model" in run(f"{command} sent.toml", 2).err
    assert not Path("ran").exists()


def test_a_run_whose_network_is_missing_says_where_to_put_it(networks, run, monkeypatch):
    Path("trap.py").write_text(WINNOW, "utf-8")
    run("train trap.py --epochs 2 --save sent.nnviz")
    monkeypatch.setenv("NNVIZ_NETWORKS", "")  # as on a student's computer
    monkeypatch.setattr(own_networks, "_kinds", {})
    Path("trap.py").write_text(TRAP, "utf-8")
    assert f"put “trap.py” in “{networks}”" in run("train sent.nnviz", 2).err
    assert not Path("ran").exists()
    shutil.copy("trap.py", networks)
    assert internal.load("sent.nnviz").epochs == 2


@pytest.mark.parametrize(
    ("old", "new", "at", "words"),
    [
        ("class Mean(nn.Model):", "class Mean(nn.Model)", "class Mean(", "SyntaxError: expected ':'"),
        ("import numpy as np", "import numpi as np", "import numpi", "No module named 'numpi'"),
        ("KIND =", "np.ones(-1)\nKIND =", "np.ones", "ValueError: negative dimensions"),
        ("KIND =", "raise SystemExit(3)\nKIND =", "raise", "SystemExit: 3"),
        ("KIND =", "kind =", None, "should end with KIND"),
        ("def predict", "def guess", "KIND", "Mean has yet to define: predict"),
        ("model=Mean,", "model=Look,", "KIND", "subclass of Model"),
        ('"square"', '"sqare"', "KIND", "Did you mean “square”"),
        ("[nn.ERROR]", "nn.ERROR", "KIND", "“charts” should be a list"),
        ("[nn.EPOCHS]", "[nn.TARGET_ERROR]", "KIND", "include EPOCHS"),
        ('"Running mean"', "None", "KIND", "should be text"),
    ],
)
def test_a_broken_file_is_one_message_with_its_line_and_stops_nothing(installed, networks, run, old, new, at, words):
    source = MEAN.replace(old, new)
    (networks / "broken.py").write_text(source, "utf-8")
    out, err = run("list --json")
    assert [model["name"] for model in json.loads(out)["models"]] == [*CATALOGUE, "mean", "winnow"]
    line = f", line {source[: source.index(at)].count(chr(10)) + 1}" if at else ""
    assert f"broken.py”{line}: " in err and words in err and err.count("\n") == 1
    assert run("train broken", 2).err == f"nnviz: {err}"


def test_a_broken_file_is_run_again_only_once_it_has_changed(networks):
    (networks / "mean.py").write_text("open('tries', 'a', buffering=1).write('x\\n')")
    assert "mean" not in kinds()
    set_language("zh")
    assert "无法加载" in own_networks.survey()[1][0]
    assert Path("tries").read_text("utf-8") == "x\n"
    (networks / "mean.py").write_text(MEAN, "utf-8")
    assert "mean" in kinds()


def test_a_bundled_name_cannot_be_taken(networks, run):
    for path in (networks / "MLP.py", Path("som.py")):
        path.write_text(TRAP, "utf-8")
    assert "Rename the file" in run("list").err
    assert "Rename the file" in run("train som.py", 2).err
    assert "weights_2" in json.loads(run("train MLP --epochs 1 --json").out)["parameters"]
    assert not Path("ran").exists()


@pytest.mark.parametrize("name", ["winnow", "mean"])
def test_a_network_that_declares_no_problem_still_has_a_form(name, installed):
    form = ProblemForm(name)
    for cell in form.layout().cells:
        form.texts[cell.place] = "" if cell.blank else "1"
    document, steps = worked_solution(Run(form.experiment()), View(), 1)
    assert len(steps) == 1 and Heading("Answer") in document.blocks
