"""A long run of spoilt files, with memory and time capped: python -m tools.fuzz [SECONDS EACH] [FIRST SEED] [KIND…]"""

import os
import resource
import signal
import sys
import traceback
from collections import Counter
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

from threadpoolctl import threadpool_limits

from tools.fuzz.cases import CASES, attempt

MEMORY, SECONDS = 3 * 2**30, 15  # the CNN's lesson trains for about five


class TooSlow(BaseException):
    """No Exception, so that no reader takes it for damage."""


def too_slow(*_):
    raise TooSlow


def main(seconds="10", first="0", *names):
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    signal.signal(signal.SIGPROF, too_slow)
    faults = set()
    for name in names or CASES:
        tally, end = Counter(), process_time() + float(seconds)
        for seed in count(int(first)):
            signal.setitimer(signal.ITIMER_PROF, SECONDS)
            try:
                with TemporaryDirectory() as folder:
                    os.environ["XDG_DATA_HOME"] = folder  # where a packed lesson is unpacked
                    tally["accepted" if attempt(name, seed, Path(folder)) else "refused"] += 1
            except (Exception, TooSlow) as error:
                tally["faults"] += 1
                ours = [step for step in traceback.extract_tb(error.__traceback__) if "nnviz/" in step.filename]
                where = " ← ".join(f"{step.filename.rpartition('nnviz/')[2]}:{step.lineno}" for step in ours[:-3:-1])
                if (kind := (name, type(error), where)) not in faults:
                    faults.add(kind)
                    print(f"  {name} {seed}: {type(error).__name__}: {ascii(str(error))[:90]} at {where}", flush=True)
            signal.setitimer(signal.ITIMER_PROF, 0)
            if process_time() > end:
                break
        print(name, dict(tally), flush=True)
    return bool(faults)


with threadpool_limits(1):
    sys.exit(main(*sys.argv[1:]))
