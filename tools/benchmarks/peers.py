"""One step of each kind of work, on the bundled sets, beside its fastest peer."""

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
    heading("Work", "For each", "nnviz", "Fastest peer", "Ratio")
    for module in modules or MODULES:
        for workload in import_module(f"{__package__}.{module}").WORKLOADS:
            times = best({"nnviz": workload.ours, **workload.peers})
            ours = times.pop("nnviz")
            peer = min(times, key=times.get)
            ratio = times[peer] / ours
            line(workload.name, workload.unit, spelt(ours), f"{peer} {spelt(times[peer])}", f"{ratio:.3g}×")
