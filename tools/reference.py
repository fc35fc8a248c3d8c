"""python -m tools.reference: writes docs/settings.md and docs/gallery.md from what the networks declare."""

import json
from pathlib import Path

from nnviz.data.source import DATA_SETTINGS
from nnviz.engine.experiment import Experiment, kinds
from nnviz.models.catalogue import CATALOGUE, PURPOSES, bundled_kind
from nnviz.parts.descent.settings import DESCENT, OPTIMISER

SHARED = list({setting.key: setting for setting in (OPTIMISER, *DESCENT)}.values())
DOCS = Path(__file__).parents[1] / "docs"
HEAD = """# Settings

Give these in an experiment's `[settings]`, as `--set KEY=VALUE`, or as keywords of `nnviz.train`. A setting marked ●
can change in the middle of a run. Defaults are those for each network's first data set; many follow the data, and
`nnviz train … --json` prints the ones it used. `python -m tools.reference` writes this page.
"""
GALLERY_HEAD = """# The networks

Each runs on bundled data or your own, in the window, from the command line and from Python. Each picture is of a real
run. [Gradient descent](networks/descent.md) covers the optimisers, penalties and early stopping that several share.
"""


def table(settings, values):
    rows = [
        f"| `{s.key}`{' ●' * s.live} | `{json.dumps(values.get(s.key, s.default))}` | {s.expected()} | {s.help} |"
        for s in settings
    ]
    return "\n".join(["| Key | Default | Takes | Meaning |", "|---|---|---|---|", *rows])


def settings_page():
    blocks = [HEAD, "## Data\n", "In `[data]`, or as `--set data.KEY=VALUE`.\n", table(DATA_SETTINGS, {}) + "\n"]
    blocks += ["## Gradient descent\n", "For the networks that say so below.\n", table(SHARED, {}) + "\n"]
    for name, kind in kinds().items():
        experiment = Experiment(name).loaded()
        values = experiment.resolved(experiment.prepared())
        own = [s for s in kind.settings if s not in SHARED or values[s.key] != s.default]
        shared = "\nAlso the settings of [gradient descent](#gradient-descent).\n" * (len(kind.settings) - len(own) > 3)
        blocks += [f"## {name}\n", table(own if shared else kind.settings, values) + "\n" + shared]
    return "\n".join(blocks)


def gallery_page():
    blocks = [GALLERY_HEAD]
    for purpose in PURPOSES:
        rows, others = ["| | Network | What it does |", "|---|---|---|"], []
        for name, entry in CATALOGUE.items():
            if entry.purposes[0] == purpose:
                kind = bundled_kind(name)
                picture = f'<img src="../resources/gallery/{name}-light.png" width="150" alt="">'
                rows.append(f"| {picture} | [{kind.title}](networks/{name}.md)<br>`{name}` | {kind.summary} |")
            elif purpose in entry.purposes:
                others.append(f"[`{name}`](networks/{name}.md)")
        blocks += [f"## {purpose.title}\n", "\n".join(rows) + "\n"]
        if others:
            blocks.append(f"Also: {', '.join(others)}.\n")
    return "\n".join(blocks)


PAGES = {"settings.md": settings_page, "gallery.md": gallery_page}

if __name__ == "__main__":
    for name, write in PAGES.items():
        (DOCS / name).write_text(write(), "utf-8")
