"""The same epochs of each case through Python, the command line and the window, and the peer beside them."""

import json
import subprocess
import sys
from functools import partial
from tempfile import TemporaryDirectory
from time import perf_counter

from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run, endless, lasting
from tools.benchmarks import window
from tools.benchmarks.cases import CASES
from tools.benchmarks.workload import best, heading, line, spelt, timed, trained

SECONDS, PEER_SECONDS, ROUNDS = 0.7, 0.3, 2
RACE = 0.2  # seconds; a shorter run is over within a few frames


def measured_out(case, folder):
    """The case with enough epochs to last SECONDS, and whether it settles in them."""
    experiment = Experiment(case.model, {"file": str(case.input.file(folder))}, case.settings).loaded()
    if "epochs" in case.settings:
        return experiment, False
    run = Run(experiment.with_settings({"epochs": 10**8}))
    run.advance(time_left=endless if case.peer and case.peer.whole else lasting(SECONDS))
    return experiment.with_settings({"epochs": max(run.epochs + bool(run.stopped), 1)}), bool(run.stopped)


def peer_side(case, start):
    """With enough epochs that its own setting up is a small part of its time."""
    work, epochs = partial(case.peer.train, start), case.settings.get("epochs")
    if not epochs:
        epochs = 1
        while (seconds := work(epochs).seconds) < PEER_SECONDS / 2:
            epochs = max(2 * epochs, int(epochs * PEER_SECONDS / seconds))
    return partial(work, epochs)


def in_python(case, experiment):
    """The steps, our seconds and the peer's for each, and the seconds to score all the rows at the end."""
    runs = []

    def ours():
        runs[:] = [Run(experiment)]
        return trained(runs[0], None, case.peer.error if case.peer else None)

    try:
        peers = {case.peer.name: peer_side(case, Run(experiment))} if case.peer else {}
    except ModuleNotFoundError as error:
        print(f"{case.model} has no peer here: {error}", file=sys.stderr)
        peers = {}
    times, (run,) = best({case.model: ours, **peers}, ROUNDS), runs
    theirs = peers and times[case.peer.name] / (run.step if case.peer.whole else 1)
    scoring, _ = timed(lambda: run.model.measure(run.data))
    return run.step, times[case.model], theirs, scoring


def at_command_line(experiment):
    """Its own seconds of training, and the wall time of the whole program."""
    settings = [f"--set={key}={json.dumps(value)}" for key, value in experiment.settings.items()]
    command = [sys.executable, "-m", "nnviz", "train", experiment.model, "--data", experiment.data["file"], "--json"]
    began = perf_counter()
    output = subprocess.run([*command, *settings], capture_output=True, check=True, timeout=300).stdout
    whole = perf_counter() - began
    return json.loads(output)["seconds"], whole


def report(*models):
    window.compiled()
    heading(
        "Network",
        "Input",
        "Steps",
        "Python, a step",
        "Command line, a step",
        "Whole command",
        "Window: share, frames a second",
        "Against the peer",
    )
    with TemporaryDirectory() as folder, window.opened() as bench:
        for case in (case for case in CASES if not models or case.model in models):
            experiment, settles = measured_out(case, folder)
            steps, ours, theirs, scoring = in_python(case, experiment)
            training, whole = min(at_command_line(experiment) for _ in range(ROUNDS))
            seconds, frames = min(bench.finish(experiment) for _ in range(ROUNDS))
            sizes = ", ".join(f"{key} {value}" for key, value in case.sizes.items() if "epochs" not in key)
            line(
                case.model,
                "; ".join(filter(None, (case.input.title, sizes))),
                f"{steps:,}" + " (all)" * settles,
                spelt(ours),
                spelt(training / steps),
                f"{whole:.2f} s",
                f"{(ours * steps + scoring) / seconds:.2f}, {frames:.0f}"
                if ours * steps > RACE
                else f"ends in {spelt(seconds)}",
                f"{theirs / ours:.3g}× {case.peer.name}" if theirs else "",
            )
