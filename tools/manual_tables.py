"""python -m tools.manual_tables: refills the manual's tables of commands, options, limits and kinds of problem.

The pages are written by hand. Each of these tables is found in its page by its header.
"""

import re
from collections import defaultdict
from importlib import import_module
from pathlib import Path

from nnviz.cli.arguments import commands
from nnviz.core.text import LANGUAGES, in_language, language, shown
from nnviz.course.templates import bundled

ROOT = Path(__file__).parents[1]
# Each limit is listed under the first of these whose key begins its module's name. A network's are under its own name.
AREAS = {
    "core": ("Tables, networks and files", "表格、网络与文件"),
    "data.characters": ("A text, by characters", "文本（按字符）"),
    "data.text": ("A text, by words", "文本（按词）"),
    "data": ("Drawn patterns", "字符画"),
    "engine": ("Saving as xlsx", "存为 xlsx"),
    "maths": ("PCA", "主成分分析"),
    "studies": ("Studies", "对比实验"),
    "course.homework": ("Homework", "作业"),
    "course": ("Problems and worksheets", "题目与练习卷"),
}


def say(english, chinese):
    return chinese if language() == "zh" else english


def listed(items):
    return say(", ", "、").join(items)


def placeholder(action):
    if action.metavar:
        return action.metavar.replace("|", "/")
    return "/".join(action.choices) if action.choices else action.dest.upper()


def command_rows():
    for name, parser in commands().items():
        words = ["nnviz", name]
        for action in parser._actions:
            if not action.option_strings:
                form = {None: "{}", "?": "[{}]", "+": "{}…", "*": "[{}…]"}[action.nargs]
                words.append(form.format(placeholder(action)))
            elif action.required:
                words += [action.option_strings[0], placeholder(action)]
        yield f"`{' '.join(words)}`", parser.description


def option_rows():
    users = defaultdict(list)
    for name, parser in commands().items():
        for action in parser._actions:
            if action.option_strings and action.dest not in ("help", "lang"):
                value = {0: "", "?": f" [{placeholder(action)}]"}.get(action.nargs, f" {placeholder(action)}")
                users[action.option_strings[0] + value, action.help].append(name)
    for (option, meaning), names in sorted(users.items(), key=lambda item: item[0][0]):
        yield f"`{option}`", listed(meaning.split(" | ")), listed(names)


def limits():
    """Return each `Limit` that a module of the package holds, with that module's name."""
    found = []
    for path in sorted((ROOT / "nnviz").rglob("*.py")):
        module = ".".join(path.relative_to(ROOT / "nnviz").with_suffix("").parts)
        for name in re.findall(r"(?m)^(\w+) = (?:limits\.)?Limit\(", path.read_text("utf-8")):
            found.append((module, getattr(import_module(f"nnviz.{module}"), name)))
    return found


def limit_rows():
    areas = {say(*titles): [] for titles in AREAS.values()}
    for module, limit in limits():
        if module.startswith("models."):
            area = f"`{module.split('.')[1].replace('_', '-')}`"
        else:
            area = say(*next(titles for key, titles in AREAS.items() if module.startswith(key)))
        areas.setdefault(area, []).append(limit)
    for area, its in areas.items():
        for place, limit in enumerate(its):
            yield area * (place == 0), shown(limit.what), f"{limit.most:,}"


def kind_rows():
    for name, template in bundled().items():
        yield f"`{name}`", str(template.title)


TABLES = [
    ("command-line.md", command_rows, "| Command | Does |", "| 命令 | 作用 |"),
    ("command-line.md", option_rows, "| Option | Meaning | Commands |", "| 选项 | 含义 | 适用的命令 |"),
    ("files.md", limit_rows, "| Where | What | At most |", "| 范围 | 项目 | 上限 |"),
    ("worksheets.md", kind_rows, "| Kind | Problem |", "| 题型 | 题目 |"),
]


def refilled():
    """Return the text that each page with such tables should have, by its path."""
    pages = {}
    for code in LANGUAGES:
        with in_language(code):
            for name, rows, *headers in TABLES:
                path, header = ROOT / "docs" / code / "reference" / name, say(*headers)
                before, table = (pages.get(path) or path.read_text("utf-8")).split(f"{header}\n")
                rule = "|---" * (header.count("|") - 1) + "|"
                lines = [header, rule, *(f"| {' | '.join(row)} |" for row in rows())]
                pages[path] = before + "\n".join(lines) + "\n" + re.sub(r"\A(\|.*\n)*", "", table)
    return pages


if __name__ == "__main__":
    for path, text in refilled().items():
        path.write_text(text, "utf-8")
