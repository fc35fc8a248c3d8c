"""`nnviz list`: the models, data sets, lessons and studies."""

import sys
from argparse import Namespace
from typing import Any

from nnviz.cli.output import print_json
from nnviz.core.text import shown, tr
from nnviz.course.lessons import course
from nnviz.data.builtin import BUILTIN
from nnviz.engine import own_networks
from nnviz.engine.experiment import kinds
from nnviz.studies.study_file import bundled


def list_all(options: Namespace) -> int:
    found: dict[str, list[dict[str, Any]]] = {
        "models": [
            {
                "name": name,
                "title": tr(kind.title),
                "datasets": kind.datasets,
                "settings": [s.key for s in kind.settings],
            }
            for name, kind in kinds().items()
        ],
        "datasets": [
            {"name": name, "title": tr(entry.title), "credit": shown(entry.credit)} for name, entry in BUILTIN.items()
        ],
        "lessons": [{"name": name, "title": str(lesson.title)} for name, lesson in course().items()],
        "studies": [{"name": name, "title": str(study.title)} for name, study in bundled().items()],
    }
    for complaint in own_networks.survey()[1]:
        print(complaint, file=sys.stderr)
    if options.json:
        print_json(found)
        return 0
    for key, heading in zip(found, (tr("Models"), tr("Data sets"), tr("Lessons"), tr("Studies")), strict=True):
        print(heading)
        for entry in found[key]:
            print(f"  {entry['name']:<23} {entry['title']}" + (f"  ({entry['credit']})" if entry.get("credit") else ""))
    print(tr("Networks of your own go in “{folder}”.", folder=str(own_networks.folder())))
    return 0
