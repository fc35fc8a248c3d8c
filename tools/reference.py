"""python -m tools.reference: writes the manual's pages of settings and of networks from what the networks declare."""

import json
from functools import cache, partial
from pathlib import Path

from nnviz.core.text import LANGUAGES, in_language, language, tr
from nnviz.data.source import DATA_SETTINGS
from nnviz.engine.experiment import Experiment
from nnviz.models.catalogue import CATALOGUE, PURPOSES, bundled_kind
from nnviz.parts.descent.settings import DESCENT, OPTIMISER

SHARED = list({setting.key: setting for setting in (OPTIMISER, *DESCENT)}.values())
DOCS = Path(__file__).parents[1] / "docs"
WORDS = {
    "en": {
        "settings": """# Settings

Give a setting in an experiment's `[settings]`, as `--set KEY=VALUE`, or as a keyword of `nnviz.train`. A setting
marked ● can change in the middle of a run. The defaults below are those for each network's first data set. Many
defaults follow the data, and `nnviz train … --json` prints the ones that it used.
""",
        "columns": "| Key | Name in the window | Default | Takes | Meaning |",
        "data": "## Data\n\nGive these in `[data]`, or as `--set data.KEY=VALUE`.\n",
        "descent": "## Gradient descent\n\nThese are [shared by several networks](../networks/descent.md).\n",
        "page": "See [{title}](../networks/{name}.md).",
        "shared": " It also takes the settings of [gradient descent](#gradient-descent).",
        "networks": """# The networks

Every network runs in the window, from the command line and from Python. Each picture shows a real run.
[Gradient descent](descent.md) describes the optimisers, penalties and early stopping that several networks share.
[Beyond gradient descent](search.md) describes four other ways to train, and [Settings](../reference/settings.md) lists
every setting.
""",
        "gallery": "| Picture | Network | What it does |",
        "also": "These can do it too: {names}.\n",
        "comma": ", ",
    },
    "zh": {
        "settings": """# 设置

设置可以写在实验文件的 `[settings]` 中，也可以用 `--set KEY=VALUE` 或 `nnviz.train` 的关键字参数给出。

标有 ● 的设置可在运行中途修改。下面列出的是各网络在其第一个数据集上的默认值。
许多默认值随数据而定，`nnviz train … --json` 会输出实际所用的值。
""",
        "columns": "| 键 | 窗口中的名称 | 默认值 | 取值 | 含义 |",
        "data": "## 数据\n\n写在 `[data]` 中，或用 `--set data.KEY=VALUE` 给出。\n",
        "descent": "## 梯度下降\n\n这些设置由多种网络共用，见[梯度下降](../networks/descent.md)。\n",
        "page": "见[{title}](../networks/{name}.md)。",
        "shared": "它还接受[梯度下降](#梯度下降)的各项设置。",
        "networks": """# 网络一览

每种网络都可以在窗口、命令行和 Python 中运行，每幅图都来自真实的运行。

[梯度下降](descent.md)介绍多种网络共用的优化器、正则化和早停。
[梯度下降之外](search.md)介绍另外四种训练方法。
[设置](../reference/settings.md)列出全部设置。
""",
        "gallery": "| 图 | 网络 | 用途 |",
        "also": "也可以用：{names}。\n",
        "comma": "、",
    },
}


def words(key, **fields):
    return WORDS[language()][key].format(**fields)


def table(head, rows):
    """A bar in a cell would end it, so it is escaped."""
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows]
    return "\n".join([head, "|---" * (head.count("|") - 1) + "|", *lines]) + "\n"


def settings_table(settings, values):
    rows = []
    for setting in settings:
        default = json.dumps(values.get(setting.key, setting.default))
        key = f"`{setting.key}`" + " ●" * setting.live
        rows.append([key, tr(setting.label), f"`{default}`", setting.expected(), tr(setting.help)])
    return table(words("columns"), rows)


@cache
def defaults(name):
    experiment = Experiment(name).loaded()
    return experiment.resolved(experiment.prepared())


def settings_page():
    blocks = [words("settings"), words("data"), settings_table(DATA_SETTINGS, {})]
    blocks += [words("descent"), settings_table(SHARED, {})]
    for name in CATALOGUE:
        kind, values = bundled_kind(name), defaults(name)
        own = [s for s in kind.settings if s not in SHARED or values[s.key] != s.default]
        descends = len(kind.settings) - len(own) > 3
        note = words("page", title=tr(kind.title), name=name) + words("shared") * descends
        blocks += [f"## {name}\n", note + "\n", settings_table(own if descends else kind.settings, values)]
    return "\n".join(blocks)


def picture(name):
    """The path holds in a checkout and in a wheel, since both keep docs beside resources."""
    return f"![](../../../resources/gallery/{name}-light.png)"


def networks_page():
    blocks = [words("networks")]
    for purpose in PURPOSES:
        rows, others = [], []
        for name, entry in CATALOGUE.items():
            kind = bundled_kind(name)
            link = f"[{tr(kind.title)}]({name}.md)"
            if entry.purposes[0] == purpose:
                rows.append([picture(name), f"{link} `{name}`", tr(kind.summary)])
            elif purpose in entry.purposes:
                others.append(link)
        blocks += [f"## {tr(purpose.title)}\n", table(words("gallery"), rows)]
        if others:
            blocks.append(words("also", names=words("comma").join(others)))
    return "\n".join(blocks)


def written(page, code):
    with in_language(code):
        return page()


PAGES = {
    f"{code}/{name}": partial(written, page, code)
    for code in LANGUAGES
    for name, page in (("reference/settings.md", settings_page), ("networks/index.md", networks_page))
}

if __name__ == "__main__":
    for name, write in PAGES.items():
        (DOCS / name).write_text(write(), "utf-8")
