"""python -m tests.benchmarks [NAME...]: nnviz beside its peers, in one run, one thread each.

A name is a module of this folder; "window" needs a display. With none, all of them run.
"""

import os
import pkgutil
import sys
import tempfile
import warnings
from importlib import import_module

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"
ROUNDS = 3


def best(sides):
    """Each side's shortest time for a unit of work. The sides take turns, so that noise is shared."""
    times = dict.fromkeys(sides, float("inf"))
    for _ in range(ROUNDS):
        for name, work in sides.items():
            timing = work()
            if timing.before is not None and not timing.after < timing.before:
                raise SystemExit(f"{name} did not learn: {timing}")
            times[name] = min(times[name], timing.seconds / timing.count)
    return times


def spelt(seconds):
    return f"{seconds * 1e6:.3g} µs" if seconds < 1e-3 else f"{seconds * 1e3:.3g} ms"


def compare(modules):
    print("| Work | For each | nnviz | Fastest peer | Ratio | Target |\n|---|---|---|---|---|---|")
    for workload in (each for module in modules for each in import_module(f"{__package__}.{module}").WORKLOADS):
        times = best({"nnviz": workload.ours, **workload.peers})
        ours, verdict = times.pop("nnviz"), "none | | "
        if times:
            peer = min(times, key=times.get)
            ratio = times[peer] / ours
            verdict = f"{peer} {spelt(times[peer])} | {ratio:.3g}× | {workload.target:.2g}×" + ", **missed**" * (
                ratio < workload.target
            )
        print(f"| {workload.name} | {workload.unit} | {spelt(ours)} | {verdict} |", flush=True)


def main(names):
    warnings.simplefilter("ignore")
    found = [module.name for module in pkgutil.iter_modules(sys.modules[__package__].__path__)]
    names = names or [name for name in found if name not in ("__main__", "workload")]
    if modules := [name for name in names if name != "window"]:
        compare(modules)
    if "window" in names:
        with tempfile.TemporaryDirectory() as home:
            os.environ |= {"XDG_CONFIG_HOME": home, "XDG_DATA_HOME": home}
            import_module(f"{__package__}.window").report()


main(sys.argv[1:])
