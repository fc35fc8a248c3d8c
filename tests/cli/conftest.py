import json

import pytest

from nnviz.cli import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        assert main([*line.split(), "--lang", "en"]) == status
        out, err = capsys.readouterr()
        return err if status == 2 else json.loads(out, parse_constant=pytest.fail) if "--json" in line else out

    return run
