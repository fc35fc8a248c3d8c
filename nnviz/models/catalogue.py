"""Every network by name. Each package defines `KIND`, and is imported when first wanted."""

from importlib import import_module

from nnviz.core.errors import unknown
from nnviz.core.kind import Kind
from nnviz.core.text import tr

CATALOGUE = {
    "mlp": "feedforward.mlp",
    "som": "competition.som",
    "rbm": "energy.rbm",
}


def kind_named(name: str) -> Kind:
    if name not in CATALOGUE:
        raise unknown(tr("model"), name, CATALOGUE)
    return import_module(f"nnviz.models.{CATALOGUE[name]}").KIND


for _name, _package in list(CATALOGUE.items()):
    if not __import__("pathlib").Path(__file__).parent.joinpath(*_package.split("."), "__init__.py").exists():
        del CATALOGUE[_name]
