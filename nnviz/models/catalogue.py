"""Every bundled network by name. Each package defines `KIND`, and is imported when first wanted."""

from importlib import import_module

from nnviz.core.kind import Kind

CATALOGUE = {
    "mp-neuron": "mp_neuron",
    "perceptron": "perceptron",
    "lms": "lms",
    "logistic": "logistic",
    "mlp": "mlp",
    "rbf": "rbf",
    "cascade-correlation": "cascade",
    "svm": "svm",
    "competitive": "competitive",
    "lvq": "lvq",
    "som": "som",
    "art": "art",
    "hebb": "hebb",
    "oja": "oja",
    "hopfield": "hopfield",
    "hopfield-tank": "hopfield_tank",
    "boltzmann": "boltzmann",
    "rbm": "rbm",
    "elman": "elman",
    "dbn": "dbn",
    "cnn": "cnn",
    "word2vec": "word2vec",
}
# For data that the network in hand cannot take.
USUAL = {"classification": "mlp", "regression": "mlp", "unlabelled": "som", "images": "cnn"}


def bundled_kind(name: str) -> Kind:
    return import_module(f"nnviz.models.{CATALOGUE[name]}").KIND
