import subprocess
import sys
import threading
from dataclasses import replace

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import StratifiedKFold

import nnviz
from nnviz import UserError
from nnviz.core.text import set_language
from nnviz.data.splitting import fold_of
from nnviz.engine import experiment_file, own_networks
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.models.mlp.rule import MLP
from nnviz.studies import pool, running, study_file, table, training
from nnviz.studies.running import run_study
from nnviz.studies.study import Study
from tests import internal


def mlp(data="watermelon-3.0", **settings):
    return Experiment("mlp", {"name": data}).with_settings(settings)


def results_of(experiment, **fields):
    return run_study(Study.of({"a": experiment}, **fields), cores=1)


def assert_repeats(outcome):
    run = Run(outcome.experiment).train()
    assert (run.epochs, run.step, run.stopped) == (outcome.epochs, outcome.updates, outcome.stopped)
    assert run.metrics == pytest.approx(outcome.metrics, rel=1e-5)
    assert list(run.curves) == list(outcome.curves)
    for key, curve in run.curves.items():
        np.testing.assert_allclose(outcome.curves[key], curve, rtol=1e-5)


# Training together

TOGETHER = {
    "standard BP to a target": mlp(target_error=0.03, epochs=150),
    "accumulated BP to a target": mlp(batch_size="all", target_error=0.02, epochs=300),
    "Adam to a target": mlp("iris", optimiser="adam", learning_rate=0.02, target_error=0.1, epochs=30),
    "momentum, decay and a short batch": mlp("wine", optimiser="momentum", weight_decay=0.01, batch_size=9, epochs=4),
    "regression in single precision": mlp("sine", precision="single", squares=True, sines=True, epochs=4),
    "softmax for two classes": mlp(output_activation="softmax", loss="cross-entropy", epochs=5),
    "no shuffling": mlp(epochs=5, **{"data.shuffle": False}),
    "weights frozen and set by hand": replace(mlp("xor", frozen=["bias_2"], epochs=9), parameters={"bias_2": [0.3]}),
    "one weight frozen": mlp("xor", frozen=["weights_1[1][0]"], epochs=9),
    "more rows than the curves use": mlp("moons", epochs=1, **{"data.size": 1500}),
    "no epochs": mlp(epochs=0),
    "the sigmoid neuron": Experiment("logistic", settings={"epochs": 5}),
}


@pytest.mark.parametrize("experiment", TOGETHER.values(), ids=TOGETHER)
def test_a_run_trained_with_others_is_the_run_trained_alone(experiment):
    results = results_of(experiment, seeds=5)
    assert [(outcome.seed, outcome.together) for outcome in results.outcomes] == [(seed, 5) for seed in range(5)]
    for outcome in results.outcomes:
        assert_repeats(outcome)


def test_runs_trained_together_stop_apart_and_share_each_call_of_the_rule(monkeypatch):
    shapes, batch = [], MLP.batch
    monkeypatch.setattr(MLP, "batch", lambda net, number: shapes.append(net.weights.shape[:-1]) or batch(net, number))
    arm = results_of(mlp(batch_size="all", target_error=0.02), seeds=8).arms[0]
    updates = sorted(outcome.updates for outcome in arm.outcomes)
    assert len(set(updates)) > 4 and arm.converged == 8
    assert shapes[0] == (8,) and sum(map(bool, shapes)) == updates[-1]
    assert shapes.count(()) == updates[3] and arm.seconds_alone == arm.timed_alone  # the median run, timed alone


def test_folds_of_two_sizes_train_together_and_repeat():
    results = results_of(mlp("iris", epochs=3), folds=7, seeds=2)
    assert {outcome.together for outcome in results.outcomes} == {2, 12}
    for outcome in results.outcomes[::3]:
        assert_repeats(outcome)


def test_a_diverging_run_stops_where_it_would_alone_and_spares_the_others():
    wild = mlp("sine", activation="linear", initialisation="normal", initial_range=1, learning_rate=0.3, epochs=6)
    arm = results_of(wild, seeds=8).arms[0]
    assert 0 < arm.diverged < 8
    for outcome in arm.outcomes:
        assert_repeats(outcome)


@pytest.mark.parametrize("settings", [{"early_stopping": True, "patience": 1}, {"optimiser": "adaptive"}])
def test_networks_that_review_their_epochs_train_alone(settings):
    arm = results_of(mlp("iris", epochs=5, **settings), seeds=5).arms[0]
    assert not arm.together and arm.seconds_alone == arm.seconds
    assert_repeats(arm.outcomes[-1])


@pytest.mark.slow
def test_summed_accumulated_bp_needs_the_epochs_of_standard_bp_and_averaged_needs_17_times_as_many():
    book = mlp(hidden=[5], initialisation="uniform", initial_range=0.5, learning_rate=0.3, target_error=0.005)
    book = book.with_data({"scale": "none"})
    rules = {"standard": (1, "sum"), "summed": ("all", "sum"), "averaged": ("all", "mean")}
    arms = {k: book.with_settings({"batch_size": b, "reduction": r, "epochs": 20_000}) for k, (b, r) in rules.items()}
    standard, summed, averaged = (arm.epochs for arm in run_study(Study.of(arms, seeds=10), cores=1).arms)
    assert 350 < standard < 900 and 0.8 < summed / standard < 1.25 and 14 < averaged / standard < 20


# Summaries


def test_summaries_are_numpys_medians_and_a_stopped_run_holds_its_last_value():
    results = results_of(mlp(batch_size="all", target_error=0.05, epochs=100), seeds=6)
    arm, runs = results.arms[0], [Run(trial.experiment).train() for trial in results.study.trials()]
    assert arm.epochs == np.median([run.epochs for run in runs])
    assert arm.converged == sum(run.metrics["train_loss"] < 0.05 for run in runs) > 1
    longest = max(run.epochs for run in runs)
    held = [np.pad(run.curves["train_loss"][:, 1], (0, longest - run.epochs), "edge") for run in runs]
    band = arm.band("train_loss")
    np.testing.assert_allclose([band.low, band.median, band.high], np.percentile(held, [25, 50, 75], axis=0))
    assert band.epochs.tolist() == list(range(longest + 1))


def test_progress_rises_to_one_and_partial_results_can_be_tabulated():
    shares, partials = [], []
    study = Study.of({"a": mlp(epochs=3)}, sweep=("learning_rate", [0.1, 0.2, 0.3]), seeds=2)
    results = run_study(study, shares.append, partials.append, cores=1)
    assert shares == sorted(shares) and (shares[0], shares[-1]) == (0, 1)
    assert not partials[0].complete and partials[-1] is results and results.complete
    assert table.columns(partials[0])[0].cells == ["3", "–", "–"]


# Cross-validation


@given(st.lists(st.integers(0, 3), min_size=6, max_size=60), st.integers(2, 6), st.integers(0, 99))
def test_folds_part_the_rows_evenly_and_each_class_evenly(labels, folds, seed):
    labels = np.array(labels)
    parts = [fold_of(labels, folds, fold + 1, np.random.default_rng(seed)) for fold in range(folds)]
    assert sorted(np.concatenate(parts)) == list(range(len(labels)))
    counts = np.array([np.bincount(labels[part], minlength=4) for part in parts])
    assert np.ptp(counts, axis=0).max() <= 1 and np.ptp(counts.sum(1)) <= 1


def fold_data(experiments, **fields):
    return [Run(trial.experiment).data for trial in Study.of(experiments, **fields).trials()]


def test_folds_hold_as_many_of_each_class_as_scikit_learns():
    folds = fold_data({"a": mlp("wine", **{"data.test_fraction": 0})}, folds=7)
    labels = np.sort(np.concatenate([data.test.labels for data in folds]))
    theirs = [np.bincount(labels[test]).tolist() for _, test in StratifiedKFold(7).split(labels, labels)]
    assert [np.bincount(data.test.labels).tolist() for data in folds] == theirs


def test_scaling_is_fitted_on_the_training_folds_alone():
    for data in fold_data({"a": mlp("iris")}, folds=3):
        np.testing.assert_allclose(data.scaling.centre, data.train.raw.mean(0))
        assert not set(data.train.numbers) & set(data.test.numbers)


def test_every_arm_and_seed_has_the_same_folds_and_none_sees_a_test_row():
    arms = {"a": mlp("iris"), "b": Experiment("som", {"name": "iris"}, seed=7)}
    folds, test = fold_data(arms, folds=3, seeds=2), set(Run(arms["a"]).data.test.numbers)
    assert len(test) == 30 and len({tuple(data.test.numbers) for data in folds}) == 3
    for data in folds:
        assert {*data.train.numbers, *data.test.numbers} == set(range(1, 151)) - test


def test_a_test_file_takes_no_part_in_cross_validation(tmp_path):
    for name, values in (("train", range(12)), ("test", range(100, 104))):
        (tmp_path / f"{name}.csv").write_text("x,y\n" + "".join(f"{x}.5,{'ab'[x % 2]}\n" for x in values))
    files = {"file": str(tmp_path / "train.csv"), "test_file": str(tmp_path / "test.csv")}
    for data in fold_data({"a": Experiment("mlp", files)}, folds=3):
        assert (len(data.train), len(data.test)) == (8, 4) and data.test.raw.max() < 100


@pytest.mark.parametrize(("metric", "criterion"), [("", "test_accuracy"), ("train_loss", "test_loss")])
def test_cross_validation_chooses_the_best_held_out_mean(metric, criterion):
    results = nnviz.study("mlp", "iris", epochs=5, sweep=("learning_rate", [1e-4, 0.3, 1e-3]), folds=3, metric=metric)
    assert results.criterion == criterion and results.best.arm.value == 0.3
    scores = [internal.train("mlp", "iris", epochs=5, learning_rate=0.3, folds=3, fold=k).metrics for k in (1, 2, 3)]
    assert results.held_out(results.best) == pytest.approx(np.mean([score[criterion] for score in scores]))


def test_a_fold_of_typed_in_rows_is_saved_as_a_run_and_as_an_experiment(tmp_path):
    rows = np.random.default_rng(0).normal(size=(60, 2))
    outcome = nnviz.study("mlp", (rows, rows[:, 0] * 2), epochs=2, folds=3, seeds=2).outcomes[-1]
    Run(outcome.experiment).train().save(tmp_path / "fold.nnviz")
    experiment_file.write(outcome.experiment, tmp_path / "fold.toml")
    for run in (internal.load(tmp_path / "fold.nnviz"), internal.train(tmp_path / "fold.toml")):
        assert (len(run.data.train), len(run.data.test)) == (32, 16)
        assert run.metrics["test_loss"] == pytest.approx(outcome.metrics["test_loss"])


@pytest.mark.parametrize(
    ("model", "data", "message"),
    [
        ("elman", "sunspots", "cannot be cut into folds"),
        ("word2vec", None, "cannot be cut into folds"),
        ("mlp", "watermelon-3.0", "17 training rows are too few for 18 folds"),
        ("hebb", None, "needs a score on test rows"),
    ],
)
def test_cross_validation_is_refused_where_it_makes_no_sense(model, data, message):
    with pytest.raises(UserError, match=message):
        nnviz.study(model, data, folds=18)


# Files

FILE = """
title.en = "Two ways"
title.zh = "两种方法"
seeds = 2
columns = ["train_accuracy"]
claims = [{ arm = "net", least = 1 }]
[experiment]
model = "mlp"
seed = 3
data = { name = "moons", size = 40 }
settings = { epochs = 2, hidden = [3] }
[[arms]]
name = { en = "net", zh = "网络" }
settings.hidden = [2]
[[arms]]
name = "wide"
[[arms]]
name = "machine"
model = "svm"
data.name = "circles"
[sweep]
data.noise = [0.1, 0.2]
"""


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "study.toml").write_text(text, "utf-8")
        return study_file.read(tmp_path / "study.toml")

    return read


def test_arms_override_the_shared_experiment_and_are_crossed_with_the_sweep(read):
    study = read(FILE)
    assert [arm.value for arm in study.arms] == [0.1, 0.2] * 3 and study.count == len(study.trials()) == 12
    net, machine = study.arms[1].experiment, study.arms[4].experiment
    assert net == Experiment("mlp", {"name": "moons", "size": 40, "noise": 0.2}, {"epochs": 2, "hidden": [2]}, 3)
    assert machine == Experiment("svm", {"name": "circles", "noise": 0.1}, {}, 3)
    assert {trial.seed for trial in study.trials()} == {3, 4}
    set_language("zh")
    assert str(study.arms[0].label) == "网络 · 噪声 = 0.1"


def test_a_written_study_reads_back_the_same(read, tmp_path):
    for study in (read(FILE), *study_file.bundled().values()):
        study_file.write(study, path := tmp_path / f"{study.name}.toml")
        assert study_file.read(path) == study


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seeds = 2", "seed = 2", "Did you mean “seeds”"),
        ("seeds = 2", "seeds = 0", "“seeds” should be a whole number from 1"),
        ("seeds = 2", "seeds = [1, 2]", "“seeds” should be a whole number"),
        ("seeds = 2", "seeds = 400", "Too many runs in a study: 2,400, and the limit is 2,000"),
        ("seeds = 2", "folds = 1", "“folds” should be a whole number from 2"),
        ("seeds = 2", "format = 3", "newer nnviz"),
        ("seeds = 2", 'metric = "train_los"', "Did you mean “train_loss”"),
        ("seeds = 2", 'metric = "validation_loss"', "Unknown metric"),
        ('name = "wide"', "", "needs a name"),
        ('name = "wide"', 'name = "machine"', "both called"),
        ('name = "wide"', 'name = "wide"\nhidden = [9]', "In “wide”: Unknown key “hidden”"),
        ('model = "svm"', 'model = "svn"', "In “machine”.*Did you mean “svm”"),
        ('model = "svm"', 'model = "svm"\nsettings.hidden = [2]', "In “machine.*Unknown setting “hidden”"),
        ('model = "svm"', "model = 'lvq'\ndata.target = 'z'", "In “machine"),
        ("data.noise = [0.1, 0.2]", "data.noise = 0.1", "needs a list of values"),
        ("data.noise = [0.1, 0.2]", "data.noise = [0.1, -1]", "“noise” should be"),
        ("data.noise = [0.1, 0.2]", "seed = [1, 2]", "not swept"),
        ("data.noise = [0.1, 0.2]", "data.noise = [0.1]\nepochs = [1]", "takes one setting"),
        ("[sweep]", "[[sweep]]", r"a section, headed \[sweep\]"),
    ],
)
def test_a_mistake_is_named_before_any_run_starts(read, monkeypatch, old, new, message):
    monkeypatch.setattr(running, "train", lambda *_: pytest.fail("a run started"))
    with pytest.raises(UserError, match=message):
        run_study(read(FILE.replace(old, new)))


# Workers


@pytest.fixture
def processes(monkeypatch):
    """Those that a study starts."""
    started, submit = [], pool.Pool.submit

    def noting(self, *arguments):
        submit(self, *arguments)
        started[:] = started or self._executor._processes.values()

    monkeypatch.setattr(pool.Pool, "submit", noting)
    return started


@pytest.fixture
def eager(monkeypatch):
    """Workers do all the training."""

    def leave(scheduler, number):
        scheduler.waiting.appendleft(number)
        scheduler._update()

    monkeypatch.setattr(running, "PATIENCE", -1)
    monkeypatch.setattr(running._Scheduler, "_train_here", leave)


ENDLESS = Study.of({"a": mlp(epochs=10**9)}, seeds=2)


def test_workers_called_from_a_thread_give_what_one_process_gives(processes, eager):
    arms = {"together": mlp(epochs=5), "map": Experiment("som", settings={"epochs": 1})}
    found = []
    thread = threading.Thread(target=lambda: found.append(run_study(Study.of(arms, seeds=5), cores=2)))
    thread.start()
    thread.join()
    assert [outcome.seed for outcome in found[0].outcomes] == [*range(5)] * 2 and found[0].arms[
        0
    ].timed_alone is not None
    for outcome in found[0].outcomes[::3]:
        assert_repeats(outcome)
    assert len(processes) == 2 and not any(psutil.pid_exists(process.pid) for process in processes)


def test_cancelling_in_the_middle_of_a_run_leaves_no_process(processes, eager):
    def progress(share):
        if share > 0:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_study(ENDLESS, progress, cores=2)
    assert len(processes) == 2 and not any(psutil.pid_exists(process.pid) for process in processes)


def test_a_worker_that_dies_is_reported(processes, eager):
    def progress(share):
        if share > 0 and not killed:
            killed.append(psutil.Process(processes[0].pid).kill())

    killed = []
    with pytest.raises(UserError, match="has ended"):
        run_study(ENDLESS, progress, cores=2)


def test_workers_find_the_users_network_speak_the_language_and_ignore_the_working_folder(eager, tmp_path, monkeypatch):
    (tmp_path / "picky.py").write_text(
        "from dataclasses import replace\n"
        "from nnviz.core.errors import UserError\n"
        "from nnviz.core.text import language\n"
        "from nnviz.models import lms\n"
        "class Picky(lms.KIND.model):\n"
        "    def step(self, number):\n"
        "        raise UserError('in ' + language())\n"
        "KIND = replace(lms.KIND, model=Picky)\n"
    )
    (tmp_path / "here").mkdir()
    (tmp_path / "here" / "random.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path / "here")
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry])
    monkeypatch.setattr(own_networks, "_kinds", {})
    monkeypatch.setenv(own_networks.VARIABLE, str(tmp_path))
    set_language("zh")
    with pytest.raises(UserError, match=r"^in zh$"):
        run_study(Study.of({"a": Experiment("picky")}, seeds=2), cores=2)


@pytest.mark.parametrize("seeds", [1, 5])
def test_a_short_run_takes_some_time_though_the_processors_clock_has_not_moved(monkeypatch, seeds):
    monkeypatch.setattr(training, "thread_time", lambda: 0.0)
    arm = results_of(mlp("xor", epochs=2), seeds=seeds).arms[0]
    assert 0 < arm.seconds <= 1 / 64 and 0 < arm.seconds_alone <= 1 / 64


@pytest.mark.parametrize("seeds", [1, 5])
def test_an_endless_run_can_be_cancelled_without_workers(processes, seeds):
    with pytest.raises(ZeroDivisionError):
        run_study(replace(ENDLESS, seeds=seeds), lambda share: 1 / (share == 0), cores=1)
    assert not processes


@pytest.mark.slow
def test_a_script_with_no_main_guard_runs_once(tmp_path):
    (tmp_path / "script.py").write_text(
        f"import sys; sys.path[:0] = {sys.path!r}\n"
        "import os, nnviz\n"
        "os.cpu_count = lambda: 2\n"
        "print('began', flush=True)\n"
        "print(len(nnviz.study('mlp', 'xor', optimiser='adaptive', epochs=1500, seeds=16).outcomes))\n"
    )
    done = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True, timeout=120)
    assert (done.stdout.split(), done.stderr) == (["began", "16"], "")


@pytest.mark.slow
def test_workers_end_when_the_studys_process_is_killed():
    script = (
        f"import sys; sys.path[:0] = {sys.path!r}\n"
        "import os, nnviz\n"
        "from nnviz.studies.pool import Pool\n"
        "os.cpu_count, shares = lambda: 2, Pool.shares\n"
        "Pool.shares = lambda pool: (pool.started and print(flush=True)) or shares(pool)\n"
        "nnviz.study('mlp', 'xor', epochs=10**9, seeds=3)\n"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as study:
        study.stdout.readline()
        assert len(psutil.Process(study.pid).children()) >= 2
        study.kill()
        study.wait()
        study.communicate(timeout=60)  # its pipes close only when every process that it started has ended


def test_a_category_that_one_fold_lacks_does_not_stop_a_study(tmp_path):
    rows = [f"{'rare' if k == 3 else 'ab'[k % 2]},{k % 7},{'yn'[k % 3 == 0]}" for k in range(50)]
    (tmp_path / "rare.csv").write_text("\n".join(["kind,size,label", *rows]))
    results = nnviz.study("mlp", tmp_path / "rare.csv", folds=5, seeds=5, epochs=2, test_fraction=0)
    assert results.complete
    assert len({len(Run(outcome.experiment).data.features) for outcome in results.outcomes}) == 2


def test_unlike_networks_are_compared_by_accuracy():
    arms = {model: Experiment(model, {"name": "two-blobs"}, {"epochs": 1}) for model in ("lms", "logistic")}
    assert run_study(Study.of(arms)).metric == "test_accuracy"


def test_choosing_the_held_out_rows_anew_leaves_the_folds_behind():
    fold = Study.of({"mlp": Experiment("mlp", {"name": "iris"})}, folds=5).trials()[0].experiment
    assert len(Run(fold.with_data({"test_fraction": 0})).data.test) == 0


@pytest.mark.parametrize(("ends", "timed"), [([1, 2, 3, 4, 5], [3]), ([3, 4, 5, 1, 2], [5, 3])])
def test_the_middle_run_is_timed_early_and_the_median_after_it_if_that_is_another(ends, timed):
    study = Study.of({"arm": mlp(epochs=0)}, seeds=5)
    scheduler = running._Scheduler(study, print, print, cores=2)
    scheduler.pool, found = object(), []
    scheduler.waiting.clear()
    outcomes = [replace(each, updates=end) for each, end in zip(run_study(study).outcomes, ends, strict=True)]

    def time_what_waits():
        while scheduler.waiting:
            number = scheduler.waiting.pop()
            outcome = outcomes[scheduler.tasks[number].trials[0].seed]
            found.append(outcome.updates)
            scheduler._collect(number, [outcome])

    def cohort():
        for count, outcome in enumerate(outcomes, 1):
            yield outcome
            time_what_waits()
            assert bool(found) == (count >= 3)

    scheduler._collect(0, cohort())
    time_what_waits()
    assert found == timed
