"""A series' changes, ratios and seasons, and other columns as its inputs."""

from pathlib import Path

import numpy as np
import pytest

from nnviz.core.dataset import Difference
from nnviz.core.errors import UserError
from nnviz.core.presenter import View
from nnviz.data.reading import from_python
from nnviz.data.series import with_ordered_roles
from nnviz.engine.experiment import Experiment
from nnviz.engine.opening import open_run
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor
from tests import internal
from tests.models.test_elman import panel
from tools.benchmarks.forecasts import KINDS, against_same_as_last, made

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
T = np.arange(120)
NOISE = np.random.default_rng(0).normal(size=(2, len(T)))
SEASON = np.array([3, -1, 4, -6, 0, 5, -5])[T % 7]
SERIES = {
    Difference(): 5 + NOISE[0],
    Difference(1): 3 * T + NOISE[0].cumsum(),
    Difference(1, True): 1.05**T * (1 + 0.005 * NOISE[0]),
    Difference(7): T + 3 * SEASON + 0.3 * NOISE[0],
    Difference(7, True): 1.03**T * (10 + SEASON + 0.03 * NOISE[0]),
}


def trained(values, **options):
    return internal.train("elman", values if isinstance(values, dict) else {"y": values}, **{"epochs": 2} | options)


def driven():
    """y moves by twice the x of the row before, and by 3 after a sale."""
    x, sale = NOISE[0], NOISE[1] > 0
    y = np.append(0, 2 * x + 3 * sale)[:-1].cumsum()
    return {"x": x.copy(), "day": np.where(sale, "sale", "plain").tolist(), "y": y}


@pytest.mark.parametrize("difference", SERIES)
def test_what_is_steady_is_learnt_and_named_whatever_the_test_rows_hold(difference):
    run = trained(SERIES[difference])
    assert run.data.features[0].difference == difference
    assert sum("“learn”" in note for note in run.prepared.notes) == 1
    other = trained(np.append(SERIES[difference][:96], 1 + 1000 * (T[96:] % 2)))
    assert other.settings == run.settings
    np.testing.assert_array_equal(other.model.weights, run.model.weights)


@pytest.mark.parametrize("difference", SERIES)
def test_metrics_predictions_and_panels_agree_in_the_units_of_the_table(difference):
    values = SERIES[difference]
    run = trained(values)
    predicted = run.prediction({"y": values}).main()
    assert predicted.mask.sum() == difference.lag + 1
    assert run.metrics["test_rmse"] == pytest.approx(np.sqrt(np.mean((predicted - values)[96:] ** 2)))
    assert run.metrics["test_mae"] == pytest.approx(np.mean(np.abs(predicted - values)[96:]))
    assert run.metrics["test_naive_rmse"] == pytest.approx(np.sqrt(np.mean(np.diff(values)[95:] ** 2)))
    actual, _, tested = panel(run, "forecast").marks
    np.testing.assert_allclose(actual.xy[-24:, 1], values[96:])
    np.testing.assert_allclose(tested.xy[:, 1], predicted[96:])
    ahead = run.prediction({"y": np.append(values[:96], [np.nan] * 24)}).main()[96:]
    np.testing.assert_allclose(panel(run, "free").marks[1].xy[:24, 1], ahead)


@pytest.mark.parametrize("lag", [1, 3])
@pytest.mark.parametrize("ratio", [False, True])
def test_true_changes_give_back_the_series_across_blanks(lag, ratio):
    values, difference = 10 + NOISE[0], Difference(lag, ratio)
    given = np.where((NOISE[1] > 0) & (lag <= T), np.nan, values)
    np.testing.assert_allclose(difference.forecasts(given[:-1], difference.apply(values)[lag:]), values[lag:])


def test_steady_growth_and_a_straight_line_are_carried_on():
    growth = trained([1200, 1356, 1532, 1731, 1957, 2211, 2498, 2823, 3190, 3605], epochs=None)
    assert growth.prediction({"y": [np.nan] * 3}).main().tolist() == pytest.approx([4073, 4603, 5201], abs=3)
    line = trained(T / 4096, epochs=None)
    assert line.prediction({"y": [np.nan] * 2}).main().tolist() == pytest.approx([120 / 4096, 121 / 4096])


def test_the_choice_can_be_overridden_and_ratios_need_positive_values():
    growth = SERIES[Difference(1, True)]
    assert trained(growth, learn="changes", lag=4).data.features[0].difference == Difference(4)
    assert trained(growth, learn="values").data.features[0].difference == Difference()
    with pytest.raises(UserError, match="above 0"):
        trained(NOISE[0], learn="ratios")
    with pytest.raises(UserError, match="at least 202"):
        trained(growth, lag=200)
    with pytest.raises(UserError, match="In row 2"):
        trained(growth).prediction({"y": [1.5, 0, 2]})


def test_other_columns_are_inputs_only_if_named():
    assert [each.name for each in trained(driven(), target="y").data.features] == ["Δy"]
    run = trained(driven(), target="y", use=["x", "day"], epochs=None)
    assert [each.name for each in run.data.features] == ["Δy", "x", "day: sale", "day: plain"]
    assert run.metrics["test_rmse"] < 0.15 * run.metrics["test_naive_rmse"]
    table = with_ordered_roles(from_python(driven()), {"use": ["x"]})
    assert [column.role for column in table.columns] == ["input", "ignored", "target"]


def test_a_prediction_never_sees_another_column_in_its_own_row_or_later():
    run, changed = trained(driven(), target="y", use=["x"]), driven()
    changed["x"][50:] = np.nan
    changed["x"][50] = 9
    one, other = run.prediction(driven()).main(), run.prediction(changed).main()
    assert one[:51].tolist() == other[:51].tolist() and one[51] != other[51]


def test_in_a_forecast_a_blank_in_another_column_takes_the_value_before(tmp_path):
    trained(driven(), target="y", use=["x"]).save(tmp_path / "r.nnviz")
    run = open_run(tmp_path / "r.nnviz")[0]
    blank, held, other = (
        run.prediction({"x": x, "y": [np.nan] * 3}).main().tolist()
        for x in ([np.nan, 1, np.nan], [NOISE[0, -1], 1, 1], [5, 1, 1])
    )
    assert blank == held and other[0] == held[0] and other[1] != held[1]


def test_a_series_of_symbols_takes_other_columns_too():
    x = NOISE[0]
    run = trained({"x": x, "y": ["up", *np.where(x > 0, "up", "down")[:-1]]}, target="y", use=["x"], epochs=60)
    assert run.metrics["test_accuracy"] > 0.85
    assert run.prediction({"x": [2, -2, 0], "y": [None] * 3}).main().tolist()[1:] == ["up", "down"]


def test_a_series_saved_in_format_1_is_still_learnt_as_it_stood_and_alone():
    run = open_run(Path(__file__).with_name("series-format-1.nnviz"))[0]
    assert [each.name for each in run.data.features] == ["y"]
    assert run.metrics["test_rmse"] == pytest.approx(40.92607655861808)  # as the release gave it


def test_the_sample_phase_goes_from_values_to_a_change_to_the_scaled_input():
    columns = driven()
    run, y = trained(columns, target="y", use=["x", "day"], epochs=0), columns["y"]
    change, scaled = Cursor(run, 0).presenter(View(), 0).explain().formulas
    changes = np.diff(y[:96])
    assert change.value == pytest.approx(y[1] - y[0])
    assert scaled.value == pytest.approx((changes[0] - changes.mean()) / changes.std())


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_the_defaults_against_same_as_last(kind):
    shares = [against_same_as_last(made(kind, length, 101)) for length in (90, 260)]
    assert np.mean(shares) < (0.6 if "season" in kind else 1.1)


def test_a_series_with_a_value_that_is_all_but_zero_is_not_learnt_as_ratios(tmp_path):
    (path := tmp_path / "sales.csv").write_text(
        "sales\n1e-320\n" + "".join(f"{k * k % 11 + k}\n" for k in range(2, 24))
    )
    run = Run(Experiment("elman", {"file": str(path)}, {"window": 3}))
    assert not run.prepared.data.features[0].difference.ratio
