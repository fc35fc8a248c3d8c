"""Every bundled network by name. Each package defines `KIND`, and is imported when first wanted."""

from importlib import import_module

from nnviz.core.kind import Kind

CATALOGUE = {
    "mp-neuron": "neurons.mp_neuron",
    "perceptron": "neurons.perceptron",
    "lms": "feedforward.lms",
    "logistic": "feedforward.logistic",
    "mlp": "feedforward.mlp",
    "rbf": "kernels.rbf",
    "cascade-correlation": "feedforward.cascade",
    "svm": "kernels.svm",
    "competitive": "competition.competitive",
    "lvq": "competition.lvq",
    "som": "competition.som",
    "art": "competition.art",
    "hebb": "hebbian.hebb",
    "oja": "hebbian.oja",
    "hopfield": "energy.hopfield",
    "hopfield-tank": "energy.hopfield_tank",
    "boltzmann": "energy.boltzmann",
    "rbm": "energy.rbm",
    "elman": "sequences.elman",
    "dbn": "deep.dbn",
    "cnn": "deep.cnn",
    "word2vec": "sequences.word2vec",
}
# For data that the network in hand cannot take.
USUAL = {"classification": "mlp", "regression": "mlp", "unlabelled": "som", "images": "cnn"}


def bundled_kind(name: str) -> Kind:
    return import_module(f"nnviz.models.{CATALOGUE[name]}").KIND
