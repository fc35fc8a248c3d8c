"""The real window flat out for ten minutes, on Linux: python -m tools.endurance tiny|large [MINUTES]"""

import os
import resource
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import numpy as np

from nnviz.engine.experiment import Experiment
from nnviz.session.player import FLAT_OUT
from nnviz.ui.app.launch import sharing_the_interpreter
from nnviz.ui.kit.application import application
from tools.benchmarks.window import Bench, idle

NETWORKS = {
    "tiny": Experiment("mlp", {"name": "xor"}, {"hidden": [2]}),
    "large": Experiment("mlp", {"name": "mnist"}, {"hidden": [512, 256]}),
}


def megabytes():
    return int(Path("/proc/self/statm").read_text("utf-8").split()[1]) * resource.getpagesize() / 1e6


def main(name, minutes=10):
    bench = Bench()
    session, workspace = bench.session, bench.session.trainer.workspace
    bench.open(NETWORKS[name].with_settings({"epochs": 10**9}))
    bench.window.transport.speed.setValue(FLAT_OUT)
    session.toggle_playing()
    print("| Minute | Steps | Process, MB | Timeline, MB | Frame, ms: median | 95th percentile |\n" + "|---" * 6 + "|")
    for minute in range(1, int(minutes) + 1):
        bench.painted.clear()
        idle(60)
        kept = session.trainer.ask(lambda: sum(each.size for each in workspace.run.timeline.checkpoints.kept)) / 1e6
        done = session.frame.position.done
        median, slow = np.percentile(np.diff(bench.painted) * 1000, (50, 95))
        print(
            f"| {minute} | {done:,} | {megabytes():.0f} | {kept:.0f} | {median:.0f} | {slow:.0f} |",
            flush=True,
        )
    bench.until(session.toggle_playing, lambda frame: not frame.racing)
    steps = np.random.default_rng(0).integers(session.frame.position.reached, size=12).tolist()
    delays = []
    for step in steps:
        began = perf_counter()
        session.trainer.ask(lambda step=step: (workspace.player.seek(step), workspace.snapshot()))
        delays.append(perf_counter() - began)
    print(f"\nRewinding to 12 random steps: median {np.median(delays):.2f} s, at most {max(delays):.2f} s")
    bench.window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"XDG_CONFIG_HOME": folder, "XDG_DATA_HOME": folder}
        application()
        with sharing_the_interpreter():
            main(*sys.argv[1:])
