"""What `nnviz.train`, `nnviz.load` and `nnviz.Run` hand to the user."""

from pathlib import Path

import numpy as np
import pytest

import nnviz

NAMES = {
    "figure",
    "save_table",
    "save_predictions",
    "evaluate",
    "importance",
    "cross_validate",
    "curves",
    "data",
    "metrics",
    "model",
    "notes",
    "parameters",
    "summary",
}
NAMES |= {"predict", "predict_blanks", "save", "seek", "train"}


def test_a_run_has_the_names_that_the_manual_shows_and_no_others(tmp_path):
    run = nnviz.train("mlp", "xor", epochs=1)
    run.save(tmp_path / "r.nnviz")
    manual = "".join(page.read_text("utf-8") for page in (Path(__file__).parents[1] / "docs").rglob("*.md"))
    for each in (run, run.train(2), nnviz.load(tmp_path / "r.nnviz")):
        assert isinstance(each, nnviz.Run)
        assert {name for name in dir(each) if not name.startswith("_")} == NAMES
    assert [name for name in NAMES if f"run.{name}" not in manual] == []


def test_its_repr_says_what_was_trained_how_far_and_how_well():
    run = nnviz.train("mlp", "iris", epochs=2)
    text = repr(run)
    assert text.startswith("<nnviz.Run model='mlp' data='Iris") and "epochs=2 step=24 stopped='epochs'" in text
    assert f"test_accuracy={run.metrics['test_accuracy']:.4g}" in text


def test_seeking_back_and_training_on_gives_the_same_weights():
    run = nnviz.train("mlp", "xor", epochs=3)
    weights = run.parameters
    run.seek(5)
    assert not np.array_equal(run.parameters["bias_2"], weights["bias_2"])
    np.testing.assert_equal(run.train().parameters, weights)


def test_an_outcome_of_a_study_can_be_trained_again():
    outcome = nnviz.study("mlp", "xor", epochs=3, seeds=2).outcomes[1]
    assert nnviz.Run(outcome.experiment).train().metrics == outcome.metrics


@pytest.fixture
def documents(tmp_path, monkeypatch):
    """An experiment and a study that read a table from outside their folder."""
    monkeypatch.chdir(tmp_path)
    Path("sent").mkdir()
    Path("diary.csv").write_text("a,b,c\n" + "".join(f"{k}.5,{k % 3}.25,{k * k}.1\n" for k in range(12)))
    experiment = "model = 'lms'\nsettings.epochs = 1\ndata = { file = '../diary.csv', target = 'a' }\n"
    Path("sent/e.toml").write_text(experiment)
    Path("sent/s.toml").write_text("[experiment]\n" + experiment)


@pytest.mark.parametrize(
    "start",
    [
        lambda: nnviz.train("sent/e.toml"),
        lambda: nnviz.train("sent/e.toml", scale="none").train(2),
        lambda: nnviz.Run(nnviz.study("sent/e.toml", seeds=2).outcomes[1].experiment),
        lambda: nnviz.Run(nnviz.study("sent/s.toml", folds=2).outcomes[0].experiment),
    ],
)
def test_a_file_from_outside_a_documents_folder_is_saved_only_if_the_caller_names_it(documents, start):
    with pytest.warns(UserWarning, match="outside its folder"):
        run = start()
    with pytest.raises(nnviz.UserError, match=r"diary\.csv”, which is outside.*files="):
        run.save("r.nnviz", files=["other.csv"])
    assert not Path("r.nnviz").exists()
    run.save("r.nnviz", files=["diary.csv"])
    assert nnviz.load("r.nnviz").metrics == run.metrics


def test_naming_the_file_as_the_data_allows_saving_and_keeps_its_options(documents):
    nnviz.train("sent/e.toml", "diary.csv").save("r.nnviz")
    assert nnviz.load("r.nnviz").summary.targets == ("a",)
