"""The work that has a target of its own, on the bundled sets."""

from importlib import import_module

from tools.benchmarks.workload import best, heading, line, spelt

MODULES = (
    "neurons",
    "descent",
    "mlp",
    "studies",
    "growing",
    "competition",
    "som",
    "rbm",
    "deep",
    "sequences",
    "attention",
    "tables",
)


def report(*modules):
    heading("Work", "For each", "nnviz", "Fastest peer", "Ratio", "Target")
    for module in modules or MODULES:
        for workload in import_module(f"{__package__}.{module}").WORKLOADS:
            times = best({"nnviz": workload.ours, **workload.peers})
            ours = times.pop("nnviz")
            peer = min(times, key=times.get)
            ratio = times[peer] / ours
            target = f"{workload.target:.2g}×" + ", **missed**" * (ratio < workload.target)
            line(workload.name, workload.unit, spelt(ours), f"{peer} {spelt(times[peer])}", f"{ratio:.3g}×", target)
