import csv
import io
from dataclasses import replace

import numpy as np
import pytest

from nnviz.cli import main
from nnviz.core.edits import Assign, Retune
from nnviz.core.errors import UserError
from nnviz.core.picks import Pick
from nnviz.core.presenter import View
from nnviz.course.lessons import course
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor
from nnviz.session.frame import frame_of
from tests import internal

SMALL = {"hidden": 3, "steps": (2,)}
CASES = {
    "time-steps": {
        "data.inputs": [[1, 0], [0.5, 1], [2, 2]],
        "data.sequence": "steps",
        "outputs": 3,
        "output_activation": "softmax",
        "first_context": [0.5, -1],
        "steps": (0,),
    },
    "timed-targets": {
        "data.inputs": [[1, 0], [0.5, 1], [2, 2]],
        "data.targets": [0.5, -1, 2],
        "data.sequence": "steps",
        "window": 2,
        "steps": (0, 1),
    },
    "one-step": SMALL | {"data.name": "syllables", "data.size": 60, "rule": "elman", "window": 2},
    "recall": SMALL | {"data.name": "recall", "data.size": 2, "batch_size": 3, "optimiser": "momentum"},
    "stopping": {
        "data.name": "waves",
        "data.size": 16,
        "window": 3,
        "early_stopping": True,
        "hidden": 2,
        "steps": (3,),
    },
}
PLAIN = {"optimiser": "sgd", "learning_rate": 1, "reduction": "sum", "hidden": 3}
SQUASH = {"tanh": np.tanh, "sigmoid": lambda x: 1 / (1 + np.exp(-x)), "relu": lambda x: np.maximum(x, 0)}


def start(data, **settings):
    return Run(Experiment("elman", data if isinstance(data, dict) else {"name": data}, settings))


def panel(run, key, **view):
    return Cursor(run, None if run.step else 0).presenter(View(**view), None).panels()[key].draw()


def table(path, header, rows):
    path.write_text("\n".join(",".join(map(str, row)) for row in [header, *rows]), "utf-8")
    return path


def states(weights, inputs, context, squash=np.tanh, contexts=None):
    """The textbook's forward pass. Given `contexts`, it takes them as fixed inputs."""
    found = [context]
    for time, x in enumerate(inputs):
        c = found[-1] if contexts is None else contexts[time]
        found.append(squash(x @ weights["weights_1"] + c @ weights["context_weights"] + weights["bias_1"]))
    return np.array(found)


def assert_descends(run, loss):
    before = run.parameters
    run.advance(run.step + 1, rules=False)
    for name, values in before.items():
        for place in np.ndindex(values.shape):
            nudge = np.zeros(values.shape)
            nudge[place] = 1e-6
            slope = (loss(before | {name: values + nudge}) - loss(before | {name: values - nudge})) / 2e-6
            assert values[place] - run.parameters[name][place] == pytest.approx(slope, abs=1e-6), name


@pytest.mark.parametrize("rule", ["bptt", "elman"])
@pytest.mark.parametrize("activation", SQUASH)
def test_on_a_series_a_step_descends_the_gradient_that_finite_differences_find(rule, activation):
    run = start("sunspots", **PLAIN | {"learning_rate": 0}, rule=rule, activation=activation, window=4)
    run.advance(1, rules=False)
    run.apply(Retune({"learning_rate": 1}))
    rows, squash = run.data.train, SQUASH[activation]
    contexts = states(run.parameters, rows.inputs[:8], np.zeros(3), squash)[4:]

    def loss(weights):
        hidden = states(weights, rows.inputs[4:8], contexts[0], squash, contexts if rule == "elman" else None)[1:]
        return 0.5 * np.sum((hidden @ weights["weights_2"] + weights["bias_2"] - rows.targets[4:8]) ** 2)

    assert_descends(run, loss)


@pytest.mark.parametrize("rule", ["bptt", "elman"])
def test_on_rows_a_step_descends_the_gradient_that_finite_differences_find(rule):
    run = start({"name": "recall", "size": 4, "shuffle": False}, **PLAIN, rule=rule, batch_size=5)
    rows = run.data.train.take(slice(5))
    inputs = rows.inputs.reshape(5, 5, 3).swapaxes(0, 1)
    contexts = states(run.parameters, inputs, np.zeros((5, 3)))

    def loss(weights):
        hidden = states(weights, inputs, contexts[0], contexts=contexts if rule == "elman" else None)[-1]
        odds = np.exp(hidden @ weights["weights_2"] + weights["bias_2"])
        return -np.log(odds[range(5), rows.labels] / odds.sum(1)).sum()

    assert_descends(run, loss)


def test_a_long_series_is_answered_as_one_unbroken_pass():
    run = start({"name": "waves", "size": 2500, "test_fraction": 0})
    weights, rows = run.parameters, run.data.train
    expected = states(weights, rows.inputs, np.zeros(8))[1:] @ weights["weights_2"] + weights["bias_2"]
    np.testing.assert_allclose(run.model.predict(rows.inputs), expected, atol=1e-10)
    assert run.metrics["train_loss"] == pytest.approx(0.5 * np.mean((expected - rows.targets) ** 2))


def test_the_bars_of_a_lone_answer_are_the_sizes_of_its_gradients():
    presenter = Cursor(start("recall"), 0).presenter(View(), None)
    sizes = np.linalg.norm(presenter.formulas.deltas[:, :, 0], axis=1)
    assert presenter.panels()["fading"].draw().marks[0].heights == pytest.approx(sizes / sizes[-1])
    run = start("recall", rule="elman")
    assert panel(run, "fading").marks[0].heights.tolist() == [0] * 8 + [1]


def test_a_series_is_split_by_time_and_scaled_on_its_training_part(tmp_path):
    values = [0, 1.5, 2, 3.5, 1000]
    file = table(tmp_path / "s.csv", ["price", "units"], enumerate(values))
    data = start({"file": str(file), "target": "units", "test_fraction": 0.25, "shuffle": True, "learn": "values"}).data
    assert data.scaling.centre == pytest.approx(np.mean(values[:4]))
    assert data.scaling.spread == pytest.approx(np.std(values[:4]))
    assert (data.train.raw.ravel().tolist(), data.test.raw.ravel().tolist()) == ([0, 1.5, 2], [3.5])
    assert not data.shuffle


def test_early_stopping_validates_on_the_end_of_the_training_part():
    run = internal.train("elman", "sunspots", early_stopping=True, patience=3)
    model, numbers = run.model, run.data.train.numbers
    assert run.stopped == "early_stopping"
    assert [*numbers[model.fitted], *model.validation.numbers] == numbers.tolist()


def test_rows_that_run_newest_first_are_turned_round_and_small_counts_stay_numbers(tmp_path):
    rows = [(f"2024-01-{day:02}", "" if day == 3 else day % 4) for day in range(20, 0, -1)]
    run = start({"file": str(table(tmp_path / "s.csv", ["date", "units"], rows)), "target": "units"})
    assert run.data.task == "regression"
    assert run.data.clock.values[:5, 0].tolist() == [1, 2, 2, 0, 1]
    assert "earliest first" in " ".join(run.prepared.notes) and "Gaps" in " ".join(run.prepared.notes)


def test_the_command_line_learns_a_column_and_forecasts_blank_rows(tmp_path, capsys):
    days, cycle = np.datetime64("2024-01-01") + np.arange(206), [100.5, 140, 180, 120, 60]
    rows = [(day, "north", cycle[k % 5], k % 7) for k, day in enumerate(days)]
    sales, saved = table(tmp_path / "sales.csv", ["date", "shop", "units", "price"], rows[:200]), tmp_path / "r.nnviz"
    assert (
        main(["train", "elman", "--data", str(sales), "--target", "units", "--epochs", "60", "--save", str(saved)]) == 0
    )

    def predicted(file):
        capsys.readouterr()
        assert main(["predict", str(saved), str(file)]) == 0
        return [row["predicted units"] for row in csv.DictReader(io.StringIO(capsys.readouterr().out))]

    first, *rest = predicted(sales)
    assert first == "" and list(map(float, rest[-5:])) == pytest.approx(cycle, abs=2)
    blank = table(tmp_path / "next.csv", ["date", "units"], [(day, "") for day in days[200:205]])
    assert list(map(float, predicted(blank))) == pytest.approx(cycle, abs=4)
    dated = table(tmp_path / "later.csv", ["date", "units"], [row[::2] for row in rows[204:199:-1]])
    assert list(map(float, predicted(dated))) == pytest.approx(cycle[::-1], abs=2)


def test_a_test_file_is_scored_and_predicted_as_following_the_training_file(tmp_path):
    rows = [(2000 + k, np.sin(k)) for k in range(40)]
    early, late = (table(tmp_path / f"{k}.csv", ["year", "v"], part) for k, part in enumerate([rows[:30], rows[30:]]))
    run = internal.train("elman", early, test_file=str(late), epochs=2)
    misses = run.prediction(late).main() - np.array(rows)[30:, 1]
    assert np.sqrt(np.mean(misses**2)) == pytest.approx(run.metrics["test_rmse"])


def test_one_of_several_numbered_columns_is_a_series_but_a_class_after_them_is_not():
    columns = {f"shop{k}": np.arange(8) * 1.5 + k for k in (1, 2, 3)}
    assert internal.train("elman", columns, target="shop2", epochs=0).data.clock.values[0] == 2
    assert internal.train("elman", columns | {"class": list("abababab")}, epochs=0).model.timetable.length == 3


def test_a_prediction_never_sees_its_own_row():
    run = internal.train("elman", np.sin(np.arange(60.0)), epochs=2, learn="values")
    with pytest.warns(UserWarning, match="After the last row"):
        one, other = run.predict([0.1, 0.5, 0.9]), run.predict([0.1, 0.5, -7])
    assert one.tolist() == other.tolist() and one[1] != one[2]


def test_a_symbol_that_training_never_saw_gets_an_answer_and_a_note():
    run = internal.train("elman", {"note": list("cde" * 30)}, epochs=30)
    prediction = run.prediction({"note": list("cdXcd")})
    assert prediction.main().tolist() == [None, *"decd"]
    assert "“X” in column “note”" in prediction.notes[0]


def test_arrays_are_sequences_that_share_one_scale():
    inputs = np.random.default_rng(0).normal(size=(200, 4)) + np.arange(4)
    labels = (inputs[:, 0] > 0).astype(int)
    run = internal.train("elman", (inputs, labels), epochs=30)
    assert np.ptp(run.data.scaling.centre) == 0 and run.data.image is None
    assert np.mean(run.predict(inputs) == labels) > 0.9


@pytest.mark.parametrize(
    ("values", "settings", "complaint"),
    [
        ([1.5, 2.5], {}, "three values"),
        (["a"] * 4, {}, "two classes"),
        ([1.5, 2.5, 4], {"early_stopping": True}, "too few rows"),
        ([1.5, 2.5, 4], {"loss": "cross-entropy"}, "Cross-entropy"),
    ],
)
def test_an_unusable_series_is_refused(values, settings, complaint):
    with pytest.raises(UserError, match=complaint):
        internal.train("elman", {"v": values}, **settings)


@pytest.mark.parametrize("values", [[0.3, 0.3, 0.1 + 0.2], ["a", "b", "a"]])
def test_the_shortest_series_draws_every_panel(values):
    cursor = Cursor(internal.train("elman", {"v": values}, hidden=1, epochs=2))
    frame = frame_of(cursor, View(panels=tuple(frame_of(cursor, View()).offered)))
    assert len(frame.panels) == len(frame.offered)
    assert np.abs(cursor.run.data.train.inputs).max() <= 1


def test_a_huge_rate_stops_at_the_last_finite_state():
    run = internal.train("elman", "waves", optimiser="sgd", learning_rate=1000, activation="linear")
    assert run.stopped == "diverged" and "learning rate" in run.why_stopped
    assert all(np.isfinite(values).all() for values in run.parameters.values())


def test_a_weight_set_on_the_canvas_stays_while_frozen_and_is_saved(tmp_path):
    run = start("waves", frozen=["context_weights[1][2]"])
    links = Cursor(run, 0).presenter(View(), 0).network().links[1]
    run.apply(Assign(links.weights.parameter, (1, 2), 0.25))
    run.advance(5, rules=False)
    run.save(tmp_path / "run.nnviz")
    assert internal.load(tmp_path / "run.nnviz").parameters["context_weights"][1, 2] == 0.25


@pytest.mark.parametrize("canvas", ["folded", "unrolled"])
@pytest.mark.parametrize("data", ["waves", "recall"])
def test_a_click_on_a_unit_is_answered_by_a_formula_for_its_number(canvas, data):
    cursor, view = Cursor(start(data, hidden=3), 0), View(options={"canvas": canvas}, inspecting=True)
    for group in cursor.presenter(view, None).network().groups:
        for quantity in (group.value, *group.notes[1:]):
            if not quantity.part.startswith("target"):
                picked = replace(view, picks=(Pick(quantity.part, (group.size - 1,)),))
                formulas = cursor.presenter(picked, cursor.answering(cursor.presenter(picked, 0))).explain().formulas
                assert quantity.values[-1] in [formula.value for formula in formulas], quantity.part


def test_each_time_step_of_the_unrolled_hidden_layer_stands_for_that_layer():
    groups = Cursor(start("recall"), 0).presenter(View(), 0).network().groups
    assert [group.heading for group in groups if group.stands_for == "hidden"] == [f"Hidden · t={t}" for t in "1234"]


@pytest.mark.slow
def test_elmans_rule_dips_on_every_third_bit_as_in_the_reference():
    misses = []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        weights = {name: rng.uniform(-1, 1, v.shape) for name, v in start("temporal-xor").parameters.items()}
        settings = {"rule": "elman", "hidden": 8, "learning_rate": 0.1, "size": 63_000, "test_fraction": 1 / 21}
        run = internal.train("elman", epochs=1, parameters=weights, **settings)
        rows = run.data.test
        squares = (run.model.predict_rows(rows) - rows.targets).ravel() ** 2
        third = rows.numbers % 3 == 0
        misses.append([squares.mean(), squares[third].mean(), squares[~third].mean()])
    overall, on_xor, on_others = np.median(misses, 0)
    assert 0.16 < overall < 0.24 and on_xor < 0.15 and 0.24 < on_others < 0.33


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_the_defaults_near_the_xor_floor_beat_last_years_sunspots_and_recall(seed):
    assert 1 / 12 - 0.002 < internal.train("elman", seed=seed).metrics["test_loss"] < 0.09
    sunspots = internal.train("elman", "sunspots", seed=seed).metrics
    assert sunspots["test_rmse"] < 0.75 * sunspots["test_naive_rmse"]
    assert internal.train("elman", "recall", seed=seed).metrics["test_accuracy"] > 0.98


@pytest.mark.slow
@pytest.mark.parametrize(("data", "least"), [("contours", 0.95), ("syllables", 0.75), ("digits", 0.94)])
def test_the_other_sets_learn_with_the_defaults(data, least):
    assert internal.train("elman", data).metrics["test_accuracy"] > least


@pytest.mark.slow
def test_a_free_run_follows_the_waves_for_three_periods():
    actual, own = panel(internal.train("elman", "waves"), "free").marks
    np.testing.assert_allclose(own.xy, actual.xy[-60:], atol=0.25)


@pytest.mark.slow
def test_the_lessons_error_fades_on_its_way_back():
    heights = panel(Run(course()["elman"].pages[3].experiment), "fading").marks[0].heights
    assert heights[0] < 0.001 and np.all(np.diff(heights) > 0)
