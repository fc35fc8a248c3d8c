"""python -m tools.reference: writes docs/settings.md from the declared settings."""

import json
from pathlib import Path

from nnviz.data.source import DATA_SETTINGS
from nnviz.engine.experiment import Experiment, kinds
from nnviz.parts.descent.settings import DESCENT, OPTIMISER

SHARED = list({setting.key: setting for setting in (OPTIMISER, *DESCENT)}.values())
PAGE = Path(__file__).parents[1] / "docs" / "settings.md"
HEAD = """# Settings

Give these in an experiment's `[settings]`, as `--set KEY=VALUE`, or as keywords of `nnviz.train`. A setting marked ●
can change in the middle of a run. Defaults are those for each network's first data set; many follow the data, and
`nnviz train … --json` prints the ones it used. `python -m tools.reference` writes this page.
"""


def table(settings, values):
    rows = [
        f"| `{s.key}`{' ●' * s.live} | `{json.dumps(values.get(s.key, s.default))}` | {s.expected()} | {s.help} |"
        for s in settings
    ]
    return "\n".join(["| Key | Default | Takes | Meaning |", "|---|---|---|---|", *rows])


def page():
    blocks = [HEAD, "## Data\n", "In `[data]`, or as `--set data.KEY=VALUE`.\n", table(DATA_SETTINGS, {}) + "\n"]
    blocks += ["## Gradient descent\n", "For the networks that say so below.\n", table(SHARED, {}) + "\n"]
    for name, kind in kinds().items():
        experiment = Experiment(name).loaded()
        values = experiment.resolved(experiment.prepared())
        own = [s for s in kind.settings if s not in SHARED or values[s.key] != s.default]
        shared = "\nAlso the settings of [gradient descent](#gradient-descent).\n" * (len(kind.settings) - len(own) > 3)
        blocks += [f"## {name}\n", table(own if shared else kind.settings, values) + "\n" + shared]
    return "\n".join(blocks)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
