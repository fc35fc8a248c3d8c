"""Every bundled network by name. Each package defines `KIND`, and is imported when first wanted."""

from importlib import import_module
from typing import NamedTuple

from nnviz.core.kind import Kind
from nnviz.core.text import Phrase


class Purpose(NamedTuple):
    """What networks are for, which is how the overview arranges them."""

    title: Phrase
    question: Phrase


class Entry(NamedTuple):
    package: str
    purposes: list[Purpose]  # the main one first


PURPOSES = CLASSIFY, FIT, CLUSTER, REPRESENT, REMEMBER, OPTIMISE = (
    Purpose(Phrase("Classify"), Phrase("Which class is this?")),
    Purpose(Phrase("Fit"), Phrase("What number goes with this?")),
    Purpose(Phrase("Cluster"), Phrase("Which of these belong together?")),
    Purpose(Phrase("Represent"), Phrase("Which features describe this?")),
    Purpose(Phrase("Remember"), Phrase("What does this bring to mind?")),
    Purpose(Phrase("Optimise"), Phrase("Which arrangement is best?")),
)
CATALOGUE = {
    "mp-neuron": Entry("mp_neuron", [CLASSIFY]),
    "perceptron": Entry("perceptron", [CLASSIFY]),
    "lms": Entry("lms", [FIT, CLASSIFY]),
    "logistic": Entry("logistic", [CLASSIFY]),
    "mlp": Entry("mlp", [CLASSIFY, FIT]),
    "rbf": Entry("rbf", [FIT, CLASSIFY]),
    "cascade-correlation": Entry("cascade", [CLASSIFY, FIT]),
    "svm": Entry("svm", [CLASSIFY]),
    "competitive": Entry("competitive", [CLUSTER]),
    "lvq": Entry("lvq", [CLASSIFY]),
    "som": Entry("som", [CLUSTER]),
    "art": Entry("art", [CLUSTER]),
    "hebb": Entry("hebb", [REMEMBER]),
    "oja": Entry("oja", [REPRESENT]),
    "hopfield": Entry("hopfield", [REMEMBER]),
    "hopfield-tank": Entry("hopfield_tank", [OPTIMISE]),
    "boltzmann": Entry("boltzmann", [REPRESENT]),
    "rbm": Entry("rbm", [REPRESENT]),
    "elman": Entry("elman", [REMEMBER, CLASSIFY, FIT]),
    "dbn": Entry("dbn", [CLASSIFY, FIT]),
    "cnn": Entry("cnn", [CLASSIFY, REPRESENT]),
    "word2vec": Entry("word2vec", [REPRESENT]),
}
# For data that the network in hand cannot take.
USUAL = {"classification": "mlp", "regression": "mlp", "unlabelled": "som", "images": "cnn"}


def bundled_kind(name: str) -> Kind:
    return import_module(f"nnviz.models.{CATALOGUE[name].package}").KIND
