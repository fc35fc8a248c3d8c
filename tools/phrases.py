"""Finds the text that the source translates. `python -m tools.phrases` prints what still lacks Chinese."""

import ast
import json
from pathlib import Path

import nnviz
from nnviz.core.text import translations


def phrases():
    """Each literal given to `tr` or `Phrase`, and the first file it is in."""
    found = {}
    package = Path(nnviz.__file__).parent
    for path in sorted(package.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("tr", "Phrase") and node.args:
                assert not isinstance(node.args[0], ast.JoinedStr | ast.IfExp), f"{path}:{node.lineno}"
                if isinstance(node.args[0], ast.Constant):
                    found.setdefault(node.args[0].value, path.relative_to(package).as_posix())
    return found


if __name__ == "__main__":
    for text, where in phrases().items():
        if text not in translations("zh"):
            print(f'{json.dumps(text, ensure_ascii=False)} = ""  # {where}')
