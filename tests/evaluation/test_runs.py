"""The evaluation of whole runs, against scikit-learn on the runs' own predictions."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import nnviz
from nnviz.cli import main
from nnviz.core.errors import UserError
from nnviz.core.presenter import View
from nnviz.session.forward_pass import ForwardPass
from tests import internal

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def houses():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"area": rng.uniform(30, 200, 150), "noise": rng.normal(size=150)})
    frame["town"] = rng.choice(["north", "south", "west"], 150)
    frame["price"] = 3 * frame.area + 80 * (frame.town == "south") + rng.normal(0, 9, 150)
    return frame


@pytest.mark.parametrize("data", ["iris", "breast-cancer"])
@pytest.mark.parametrize("model", ["mlp", "lms", "logistic", "perceptron", "svm", "lvq", "rbf", "cascade-correlation"])
def test_a_classifier_is_scored_by_its_own_answers_and_a_continuous_score(model, data):
    run = internal.train(model, data, epochs=6)
    test, evaluation = run.data.test, run.evaluate()
    predicted, values = run.model.classify(test.inputs), evaluation.supervised.parts["test"].values
    assert run.metrics["test_f1"] == pytest.approx(metrics.f1_score(test.labels, predicted, average="macro"))
    assert evaluation.metrics["test_accuracy"] == pytest.approx(run.metrics["test_accuracy"])
    assert (
        evaluation.figures()["confusion"].figure.cells.values == metrics.confusion_matrix(test.labels, predicted)
    ).all()
    hot = np.eye(len(run.data.classes))[test.labels][:, -values.shape[1] :]
    assert run.metrics["test_auc"] == pytest.approx(metrics.roc_auc_score(hot, values))
    assert len(np.unique(values)) > 10
    assert (run.data.classify(values, evaluation.supervised.midpoint) == predicted).all()
    assert "test_f1" not in run.curves


def test_a_network_with_no_continuous_score_says_so(monkeypatch):
    run = internal.train("perceptron", "iris", epochs=2)
    monkeypatch.setattr(run.model, "decision_name", None)
    evaluation = run.evaluate()
    assert "test_auc" not in run.metrics
    assert list(evaluation.figures()) == ["confusion"]
    assert "no continuous score" in evaluation.tables()["scores"].note
    with pytest.raises(UserError, match="continuous"):
        evaluation.at(positive="setosa", threshold=0.5)


@pytest.mark.parametrize(
    ("data", "name"), [("breast-cancer", "benign"), ("breast-cancer", "malignant"), ("iris", "virginica")]
)
def test_dragging_to_a_point_of_the_curve_gives_its_rates(data, name):
    evaluation = nnviz.train("logistic", data, epochs=1).evaluate().at("train", positive=name)
    _, curve, star = evaluation.figures()["roc"].figure.marks
    for point in curve.xy[1::17]:
        moved = evaluation.at(threshold=star.on_drag(0, *point).value)
        assert moved.figures()["roc"].figure.marks[-1].xy[0] == pytest.approx(point)
        (row,) = (row for row in moved.tables()["classes"].rows if row[0] == name)
        assert row[3].value == pytest.approx(point[1])


def test_regression_is_in_the_tables_units_and_averaged_over_targets(houses):
    houses["rent"] = houses.area.round(-2) / 7
    run = nnviz.train("mlp", houses, target=["price", "rent"], epochs=5)
    test = houses.iloc[run.data.test.numbers - 1]
    true, predicted = test[["price", "rent"]], run.predict(test)
    assert run.metrics["test_rmse"] == pytest.approx(metrics.root_mean_squared_error(true, predicted))
    assert run.metrics["test_mae"] == pytest.approx(metrics.mean_absolute_error(true, predicted))
    assert run.metrics["test_r2"] == pytest.approx(metrics.r2_score(true, predicted))
    tables = run.evaluate().tables()
    rows = {row[0]: row[1:] for row in tables["scores"].values()}
    mean = houses.price.iloc[run.data.train.numbers - 1].mean()
    assert rows["MAE · price"][-1] == pytest.approx((test.price - mean).abs().mean())
    assert rows["MAPE (%) · rent"] == ["undefined"] * 3
    assert tables["worst"].rows[0][0] == (test.price - predicted[:, 0]).abs().idxmax() + 1


def test_a_series_is_set_beside_same_as_last():
    run = nnviz.train("elman", "sunspots", epochs=2)
    _, _, tested, baseline = run.evaluate().tables()["scores"].values()[1]
    assert (tested, baseline) == pytest.approx((run.metrics["test_rmse"], run.metrics["test_naive_rmse"]))


def test_new_rows_of_a_series_are_scored():
    values = 10 + np.sin(np.arange(90) / 3)
    run, new = (
        nnviz.train("elman", pd.DataFrame({"level": values[:60]}), epochs=2),
        pd.DataFrame({"level": values[60:]}),
    )
    errors = np.ma.filled(run.predict(new), np.nan) - values[60:]
    _, mae, baseline = run.evaluate(new).tables()["scores"].values()[2]
    assert mae == pytest.approx(np.nanmean(np.abs(errors)))
    assert baseline == pytest.approx(np.abs(np.diff(values[59:]))[~np.isnan(errors)].mean())


def test_importance_moves_a_one_hot_column_as_one(houses):
    run = nnviz.train("lms", houses, epochs=30)
    values = run.importance().values
    assert list(values) == ["area", "town", "noise"]
    assert abs(values["noise"]) < 1
    # Shuffled, the error of an exact linear fit has twice the variance of that column's term.
    expected = np.sqrt(2 * (3 * houses.area).var() + 81) - 9
    assert run.importance("train").values["area"] == pytest.approx(expected, rel=0.1)


def test_cross_validation_agrees_with_its_folds_trained_alone(houses):
    found = nnviz.train("lms", houses, epochs=3).cross_validate(3)
    alone = [nnviz.Run(outcome.experiment).train().metrics["test_mae"] for outcome in found.outcomes]
    assert found.table().values()[2][:3] == ["MAE", pytest.approx(np.mean(alone)), pytest.approx(np.std(alone, ddof=1))]


@pytest.mark.parametrize(("metric", "best"), [("test_r2", max), ("test_rmse", min)])
def test_a_study_chooses_by_a_final_score(houses, metric, best):
    results = nnviz.study("lms", houses, sweep=("learning_rate", [1e-5, 0.01]), folds=2, metric=metric, epochs=3)
    assert results.best.arm.value == 0.01
    assert results.best.mean(metric) == best(arm.mean(metric) for arm in results.arms)


def test_labelled_rows_are_scored_and_the_test_rows_marked(houses, tmp_path, capsys):
    houses.to_csv(file := tmp_path / "houses.csv", index=False)
    run = nnviz.train("lms", file, epochs=3)
    new = houses.iloc[:20].copy()
    new.loc[3, "price"] = np.nan
    expected = metrics.mean_absolute_error(new.price.drop(3), np.delete(run.predict(new), 3))
    assert run.evaluate(new).metrics["new_mae"] == pytest.approx(expected)
    assert run.evaluate((new.drop(columns="price"), new.price)).metrics["new_mae"] == pytest.approx(expected)
    with pytest.raises(UserError, match="no true values"):
        run.evaluate(new.drop(columns="price"))
    run.save(saved := tmp_path / "run.nnviz")
    assert main(["predict", str(saved), str(file), "--out", str(out := tmp_path / "out.csv")]) == 0
    assert f"{run.metrics['test_rmse']:.4f}" in capsys.readouterr().err
    assert (np.flatnonzero(pd.read_csv(out)["set of rows"] == "test set") + 1 == np.sort(run.data.test.numbers)).all()


@pytest.mark.parametrize("labels", [["a", "b", "c"], [0, 1], [3, 5, 7]])
def test_arrays_of_classes_are_scored(labels):
    rng = np.random.default_rng(0)
    codes = np.arange(90) % len(labels)
    inputs, targets = rng.normal(size=(90, 2)) + codes[:, None], np.array(labels)[codes]
    run = nnviz.train("logistic", (inputs, targets), epochs=5)
    rows = run.data.test.numbers - 1
    assert run.evaluate((inputs[rows], targets[rows])).metrics["new_f1"] == pytest.approx(run.metrics["test_f1"])


@pytest.mark.parametrize("model", ["som", "competitive", "lvq", "art"])
def test_clusterings_get_their_usual_measures(model):
    run = internal.train(model, "iris", epochs=2)
    train, found = run.data.train, run.evaluate().metrics
    winners = run.model.winners(train.inputs)
    placed = winners >= 0
    assert found["train_silhouette"] == pytest.approx(metrics.silhouette_score(train.inputs[placed], winners[placed]))
    assert found["train_ari"] == pytest.approx(metrics.adjusted_rand_score(train.labels[placed], winners[placed]))
    shared = found.keys() & run.metrics.keys()
    assert {key: found[key] for key in shared} == pytest.approx({key: run.metrics[key] for key in shared})


@pytest.mark.parametrize(
    ("model", "data", "settings"),
    [
        ("mlp", "iris", {"epochs": 3}),
        ("mlp", "breast-cancer", {"epochs": 3, "early_stopping": True}),
        ("logistic", "iris", {"epochs": 1}),
        ("perceptron", "breast-cancer", {"epochs": 2}),
        ("svm", "breast-cancer", {"epochs": 2}),
        ("rbf", "breast-cancer", {"epochs": 30}),
        ("cascade-correlation", "breast-cancer", {"epochs": 3}),
        ("cnn", "digits", {"epochs": 1}),
        ("dbn", "digits", {"epochs": 5, "pretrain_epochs": 1}),
    ],
)
def test_a_rows_forward_pass_reaches_its_answer_and_trains_nothing(model, data, settings):
    run = internal.train(model, data, **settings)
    before, evaluation = run.model.state(), run.evaluate()
    for part, rows in evaluation.supervised.parts.items():
        for place in (0, len(rows.true) - 1):
            frame = ForwardPass(run, part, place).frame(replace(View(), decimals=6))
            results = [float(line.result.text.replace("−", "-") or "nan") for line in frame.lines]
            if model == "perceptron":  # its formula takes the threshold from the sum
                results[0] += run.model.best()[-1, 0]
            assert np.isclose(np.array(results)[:, None], rows.values[place], atol=2e-5).any()
    assert all((values == before[key]).all() for key, values in run.model.state().items())


def test_a_damaged_cue_is_not_far_outside_a_memorys_range():
    run = internal.train("hopfield", np.array([[1, 1, 0, 0], [1, 0, 1, 0]]))
    assert (run.prediction([[0, 1, 0, 1], [9, 1, 0, 0]]).outside != "").tolist() == [False, True]
