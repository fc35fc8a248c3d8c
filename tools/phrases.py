"""Keeps the Chinese in step with the source.

python -m tools.phrases          prints what still lacks Chinese, as lines to put in any of the translation files
python -m tools.phrases --file   files every translation under the network or package that uses it, and drops the rest
"""

import ast
import json
import sys
from collections import defaultdict
from pathlib import Path

import nnviz
from nnviz.core.resources import RESOURCES
from nnviz.core.text import Phrase, translations
from nnviz.data import builtin

FOLDER = RESOURCES / "translations" / "zh"


def home(path):
    """Return the name of the translation file for a source file: its network's, or its package's."""
    if len(path.parts) == 1:
        return "cli"
    return path.parts[1] if path.parts[0] == "models" and len(path.parts) > 2 else path.parts[0]


def bundled_names():
    """Return the columns and categories of the bundled tables that are ours to translate."""
    tables = [builtin.load(name, {}) for name in builtin.BUILTIN]
    names = [name for table in tables for c in table.columns for name in (c.name, *(c.categories or ()))]
    return [name for name in dict.fromkeys(names) if isinstance(name, Phrase)]


def phrases():
    """Return each text that is translated, with its file's name. One that several packages use is "common"."""
    homes = defaultdict(set)
    package = Path(nnviz.__file__).parent
    for path in sorted(package.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("tr", "Phrase") and node.args:
                assert not isinstance(node.args[0], ast.JoinedStr | ast.IfExp), f"{path}:{node.lineno}"
                if isinstance(node.args[0], ast.Constant):
                    homes[node.args[0].value].add(home(path.relative_to(package)))
    for name in bundled_names():
        homes[str(name)].add("data")
    return {text: each.pop() if len(each) == 1 else "common" for text, each in homes.items()}


def line(english, chinese):
    return " = ".join(json.dumps(text, ensure_ascii=False) for text in (english, chinese))


def file_all():
    known, files = translations("zh"), defaultdict(list)
    for text, name in phrases().items():
        if known.get(text):
            files[name].append(line(text, known[text]))
    for path in FOLDER.glob("*.toml"):
        path.unlink()
    for name, lines in files.items():
        (FOLDER / f"{name}.toml").write_text("\n".join(sorted(lines)) + "\n", "utf-8")


if __name__ == "__main__":
    if sys.argv[1:] == ["--file"]:
        file_all()
    for text, name in phrases().items():
        if not translations("zh").get(text):
            print(f"{line(text, '')}  # {name}")
