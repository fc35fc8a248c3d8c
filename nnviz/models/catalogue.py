"""Every bundled network by name. Each package defines `KIND`, and is imported when first wanted."""

from importlib import import_module
from typing import NamedTuple

from nnviz.core.kind import Kind
from nnviz.core.text import Phrase


class Purpose(NamedTuple):
    """What networks are for, which is how the overview arranges them."""

    title: Phrase
    question: Phrase


class CatalogueEntry(NamedTuple):
    package: str
    purposes: list[Purpose]  # the main one first


PURPOSES = CLASSIFY, FIT, CLUSTER, REPRESENT, REMEMBER, OPTIMISE, AFTER = (
    Purpose(Phrase("Classify"), Phrase("Which class is this?")),
    Purpose(Phrase("Fit"), Phrase("What number goes with this?")),
    Purpose(Phrase("Cluster"), Phrase("Which of these belong together?")),
    Purpose(Phrase("Represent"), Phrase("Which features describe this?")),
    Purpose(Phrase("Remember"), Phrase("What does this bring to mind?")),
    Purpose(Phrase("Optimise"), Phrase("Which arrangement is best?")),
    Purpose(Phrase("After the chapter"), Phrase("What do courses teach next?")),
)
CATALOGUE = {
    "mp-neuron": CatalogueEntry("mp_neuron", [CLASSIFY]),
    "perceptron": CatalogueEntry("perceptron", [CLASSIFY]),
    "lms": CatalogueEntry("lms", [FIT, CLASSIFY]),
    "logistic": CatalogueEntry("logistic", [CLASSIFY]),
    "mlp": CatalogueEntry("mlp", [CLASSIFY, FIT]),
    "rbf": CatalogueEntry("rbf", [FIT, CLASSIFY]),
    "cascade-correlation": CatalogueEntry("cascade", [CLASSIFY, FIT]),
    "svm": CatalogueEntry("svm", [CLASSIFY]),
    "competitive": CatalogueEntry("competitive", [CLUSTER]),
    "lvq": CatalogueEntry("lvq", [CLASSIFY]),
    "som": CatalogueEntry("som", [CLUSTER]),
    "art": CatalogueEntry("art", [CLUSTER]),
    "hebb": CatalogueEntry("hebb", [REMEMBER]),
    "oja": CatalogueEntry("oja", [REPRESENT]),
    "hopfield": CatalogueEntry("hopfield", [REMEMBER]),
    "hopfield-tank": CatalogueEntry("hopfield_tank", [OPTIMISE]),
    "boltzmann": CatalogueEntry("boltzmann", [REPRESENT]),
    "rbm": CatalogueEntry("rbm", [REPRESENT]),
    "elman": CatalogueEntry("elman", [REMEMBER, CLASSIFY, FIT]),
    "dbn": CatalogueEntry("dbn", [CLASSIFY, FIT]),
    "cnn": CatalogueEntry("cnn", [CLASSIFY, REPRESENT]),
    "word2vec": CatalogueEntry("word2vec", [REPRESENT]),
    # These come last and have AFTER as their one purpose, so that the chapter's networks stay easy to find.
    "madaline": CatalogueEntry("madaline", [AFTER]),
    "hamming": CatalogueEntry("hamming", [AFTER]),
    "bam": CatalogueEntry("bam", [AFTER]),
    "lstm": CatalogueEntry("lstm", [AFTER]),
    "autoencoder": CatalogueEntry("autoencoder", [AFTER]),
    "transformer": CatalogueEntry("transformer", [AFTER]),
}
# For data that the network in hand cannot take.
USUAL = {"classification": "mlp", "regression": "mlp", "unlabelled": "som", "images": "cnn"}


def bundled_kind(name: str) -> Kind:
    return import_module(f"nnviz.models.{CATALOGUE[name].package}").KIND
