import csv
import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import nnviz
from nnviz.cli import main
from tests import internal
from tests.calculator import assert_line_holds


def test_list_names_the_models_data_sets_and_lessons(run):
    found = {key: {entry["name"] for entry in entries} for key, entries in run("list --json").items()}
    assert found["models"] >= {"mlp", "som", "rbm"}
    assert found["datasets"] >= {"watermelon-3.0", "watermelon-3.0a", "xor", "two-spirals", "mnist"}
    assert "backprop" in found["lessons"] and "studies" in found


def test_train_prints_what_python_returns(run):
    result = run("train mlp --data iris --set hidden=5,3 --set data.test_fraction=0.3 --epochs 7 --seed 2 --json")
    same = internal.train("mlp", "iris", hidden=[5, 3], test_fraction=0.3, epochs=7, seed=2)
    assert (result["epochs"], result["stopped"], result["metrics"]) == (7, "epochs", same.metrics)
    assert result["parameters"]["weights_2"] == same.parameters["weights_2"].tolist()


def test_epochs_is_the_total_for_a_run_that_goes_on(run):
    run("train som --epochs 2 --save a.nnviz")
    assert run("train a.nnviz --epochs 3 --json")["parameters"] == run("train som --epochs 3 --json")["parameters"]


def test_a_run_that_diverges_exits_with_1_and_strict_json(run):
    assert run("train mlp --data line --set learning_rate=1000 --json", 1)["stopped"] == "diverged"


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("train mpl", "Unknown model"),
        ("train mlp --data irs", "Did you mean “iris”"),
        ("train mlp --data absent.csv", "Cannot read"),
        ("train mlp --set hidden", "KEY=VALUE"),
        ("train mlp --epochs -1", "“epochs” should be"),
        ("train mlp --data watermelon-4.0", "no target"),
        ("train mlp --save no/folder.nnviz", "Cannot write"),
        ("train absent.nnviz", "Cannot read"),
        ("render mlp --out x.bmp", "picture format"),
        ("steps mlp --count 0", "--count"),
    ],
)
def test_a_mistake_is_one_plain_message(run, line, complaint):
    message = run(line, 2)
    assert complaint in message and message.count("\n") == 1


@pytest.mark.parametrize("notation", ["zhou", "duda"])
def test_steps_has_a_line_for_every_unit_and_weight(run, notation):
    result = run(f"steps by-hand --count 2 --notation {notation} --json")
    counts = [(phase["name"], len(phase["lines"])) for phase in result["steps"][0]["phases"]]
    assert counts == [
        ("sample", 2), ("forward", 4), ("forward", 4), ("error", 1),
        ("output_gradient", 2), ("hidden_gradient", 2), ("update", 24),
    ]  # fmt: skip
    for line in (line for step in result["steps"] for phase in step["phases"] for line in phase["lines"]):
        assert assert_line_holds(line["numbers"])[0] == pytest.approx(line["value"], abs=5.1e-5)
    assert result["parameters"] == run("train by-hand --epochs 2 --json")["parameters"]


def test_a_batchs_solution_gives_each_samples_part_and_then_their_sum(run):
    phases = run("steps mlp --data xor --set hidden=[] --set batch_size=all --json")["steps"][0]["phases"]
    *parts, total, _ = (line["value"] for line in phases[-1]["lines"][:6])
    assert len(parts) == 4 and sum(parts) == pytest.approx(total)


def test_predict_matches_columns_by_name_and_notes_a_new_category(run, tmp_path, capsys):
    run("train mlp --data watermelon-3.0 --epochs 200 --save melon.nnviz --curves c.csv --weights w.csv")
    rows = "含糖率,密度,触感,脐部,纹理,敲声,根蒂,色泽\n"
    rows += "0.46,0.697,硬滑,凹陷,清晰,浊响,蜷缩,青绿\n"
    rows += "0.057,0.245,硬滑,平坦,模糊,清脆,硬挺,紫\n"
    (tmp_path / "new.csv").write_text(rows, "gbk")
    assert main(["predict", "melon.nnviz", "new.csv", "--out", "out.csv", "--lang", "zh"]) == 0
    assert "“色泽”列见过“紫”" in capsys.readouterr().err
    table = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert [row["预测的好瓜"] for row in table] == ["是", "否"]
    curve = np.loadtxt(tmp_path / "c.csv", delimiter=",", skiprows=1, usecols=(0, 1), encoding="utf-8-sig")
    assert curve[-1].tolist() == [200, nnviz.load(tmp_path / "melon.nnviz").metrics["train_loss"]]
    assert len((tmp_path / "w.csv").read_text("utf-8").splitlines()) == 1 + 20 * 5 + 6


def test_data_shows_roles_kinds_and_gaps(run, tmp_path):
    (tmp_path / "t.csv").write_text("id,size,ripe\n1,0.5,yes\n2,,no\n3,0.25,no\n")
    found = run("data t.csv --json")
    assert [(c["role"], c["kind"]) for c in found["columns"]][1:] == [("input", "number"), ("target", "category")]
    assert (found["columns"][0]["role"], found["rows"][1]) == ("ignored", [2, None, "no"])


def test_training_from_python_never_imports_qt():
    script = "import sys, nnviz; nnviz.train('mlp', epochs=1); sys.exit('PySide6' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display")
@pytest.mark.parametrize("display", [{}, {"DISPLAY": ":4093"}])
def test_with_no_display_the_window_says_what_to_do(display):
    plain = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")}
    done = subprocess.run(
        [sys.executable, "-m", "nnviz", "--lang", "en"],
        env=plain | display,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 2
    assert "no display" in done.stderr or "apt install" in done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_saves_what_has_been_trained(tmp_path):
    announce = "import sys, nnviz.cli.runs as r; lasting = r.lasting; "
    announce += "r.lasting = lambda s: print(file=sys.stderr, flush=True) or lasting(s)"
    script = f"{announce}; from nnviz.cli import main; sys.exit(main())"
    arguments = ["train", "mlp", "--epochs", "900000000", "--save", str(tmp_path / "r.nnviz"), "--json"]
    with subprocess.Popen(
        [sys.executable, "-c", script, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stderr.readline()
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        result = json.loads(process.communicate(timeout=60)[0])
    assert result["stopped"] == "interrupted"
    assert nnviz.load(tmp_path / "r.nnviz").parameters["bias_1"].tolist() == result["parameters"]["bias_1"]
