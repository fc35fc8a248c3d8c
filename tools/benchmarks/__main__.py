"""python -m tools.benchmarks [PART...]: nnviz beside its peers, in one run, one thread each, as Markdown.

The parts are "jobs", "peers", "defaults", "features", "networks" and "window", and with none they all run. The last two
need a display, and "jobs" needs Linux. "peers:som,rbm" is those modules of this folder alone, and "jobs:svm,som" or
"networks:svm,cnn" is those networks alone.
"""

import os
import sys
import tempfile
import warnings
from importlib import import_module

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"
PARTS = ("jobs", "peers", "defaults", "features", "networks", "window")


def main(parts):
    warnings.simplefilter("ignore")
    chosen = [part.replace(":", ",").split(",") for part in parts or PARTS]
    if any(part not in PARTS for part, *_ in chosen):
        raise SystemExit(__doc__)
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"XDG_CONFIG_HOME": home, "XDG_DATA_HOME": home}
        for part, *names in chosen:
            import_module(f"{__package__}.{part}").report(*names)


main(sys.argv[1:])
