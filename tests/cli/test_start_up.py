import subprocess
import sys

import nnviz


def test_training_a_named_network_imports_only_what_it_needs(tmp_path):
    (tmp_path / "t.csv").write_text("a,b,class\n0,0,no\n0,1,no\n1,0,no\n1,1,yes\n")
    script = "import sys, nnviz.cli; nnviz.cli.main('train perceptron --data t.csv'.split()); print(*sys.modules)"
    printed = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, check=True).stdout
    modules = set(printed.decode(errors="replace").splitlines()[-1].split())
    assert "nnviz.models.perceptron" in modules
    assert not modules & {"nnviz.api", "nnviz.course", "nnviz.session", "nnviz.studies", "nnviz.ui", "chardet", "scipy"}


def test_the_public_names_can_be_listed_and_used():
    assert set(nnviz.__all__) <= set(dir(nnviz))
    assert isinstance(nnviz.train("perceptron", epochs=0), nnviz.Run)
    assert not hasattr(nnviz, "PublicRun")
