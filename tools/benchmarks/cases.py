"""Every network on a small and a large input. Settings are the defaults, but for sizes and what a peer must match."""

from importlib import import_module
from typing import NamedTuple

from tools.benchmarks import deep
from tools.benchmarks.inputs import Input, bits, cities, clusters, images, series, slope, text


class Peer(NamedTuple):
    name: str
    function: str  # "module.name" in this folder
    error: str = "train_loss"  # our metric that should fall
    whole: bool = False  # it can only be timed to the end, and counts fits

    @property
    def train(self):
        """Imported only now, since its library may not be installed."""
        module, name = self.function.split(".")
        return getattr(import_module(f"{__package__}.{module}"), name)


class Case(NamedTuple):
    model: str
    input: Input
    settings: dict
    peer: Peer | None
    sizes: dict  # those of the settings that differ between the two inputs


def both(model, small, large, peer=None, **shared):
    return [Case(model, source, shared | sizes, peer, sizes) for source, sizes in (small, large)]


FEW, FEW_PAIRS = clusters(173, 5, 3), clusters(173, 5, 2, clouds=1)
MANY, MANY_PAIRS, THOUSANDS = clusters(20_011, 47, 6), clusters(20_011, 47, 2), clusters(6007, 13, 3)
FEW_BITS, MANY_BITS = bits(211, 23, 4), bits(5003, 310, 9)
SCIKIT_LEARN, QUANTISATION = "scikit-learn", "train_quantisation_error"

CASES = [
    *both("mp-neuron", (bits(13, 4, 2), {}), (bits(20_011, 9, 2), {"hidden": [11]})),
    *both(
        "perceptron",
        (FEW_PAIRS, {}),
        (MANY_PAIRS, {}),
        Peer(SCIKIT_LEARN, "neurons.sklearn_perceptron", "train_error_rate"),
        start="zero",
    ),
    *both(
        "lms",
        (slope(173, 5), {}),
        (slope(20_011, 47), {}),
        Peer(SCIKIT_LEARN, "descent.online"),
        batch_size=1,
        learning_rate=0.002,
    ),
    *both(
        "logistic",
        (FEW_PAIRS, {}),
        (MANY_PAIRS, {}),
        Peer(SCIKIT_LEARN, "descent.online"),
        batch_size=1,
        learning_rate=0.002,
    ),
    *both(
        "mlp",
        (FEW, {"hidden": [7], "batch_size": 8}),
        (MANY, {"hidden": [90, 40], "batch_size": 48}),
        Peer(SCIKIT_LEARN, "mlp.scikit_learn"),
        activation="tanh",
        loss="cross-entropy",
        optimiser="sgd",
        learning_rate=0.05,
        weight_decay=0,
    ),
    *both(
        "rbf",
        (FEW, {"units": 9}),
        (THOUSANDS, {"units": 70}),
        Peer("torch", "growing.torch_descended"),
        centres="hand",
        beta=0.15,
        training="gradient",
        learning_rate=0.05,
    ),
    *both("cascade-correlation", (FEW, {}), (THOUSANDS, {})),
    *both("svm", (FEW, {}), (THOUSANDS, {}), Peer(SCIKIT_LEARN, "neurons.svc", whole=True)),
    *both(
        "competitive", (FEW, {"units": 4}), (MANY, {"units": 30}), Peer("MiniSom", "competition.minisom", QUANTISATION)
    ),
    *both("lvq", (FEW, {"per_class": 2}), (MANY, {"per_class": 15})),
    *both(
        "som",
        (FEW, {"rows": 6, "columns": 9}),
        (THOUSANDS, {"rows": 31, "columns": 43}),
        Peer("MiniSom", "som.minisom", QUANTISATION),
        training="online",
    ),
    *both("art", (FEW_BITS, {}), (MANY_BITS, {})),
    *both("hebb", (FEW, {}), (MANY, {}), response="threshold", decay=0.05),  # or it would diverge
    *both("oja", (FEW, {"components": 2}), (MANY, {"components": 9})),
    *both("autoencoder", (FEW, {"hidden": [7, 2, 7]}), (MANY, {"hidden": [61, 5, 61]})),
    *both("hopfield", (bits(4, 57), {}), (bits(41, 930), {"patterns": 41})),
    *both(
        "madaline", (FEW_PAIRS, {}), (MANY_PAIRS, {"units": 15}), Peer("NumPy", "classics.madaline", "train_error_rate")
    ),
    *both(
        "hamming",
        (bits(4, 57), {}),
        (bits(41, 930), {"patterns": 41}),
        Peer("NumPy", "classics.hamming", "active", True),
    ),
    *both(
        "bam", (FEW_BITS, {"patterns": 3}), (MANY_BITS, {"patterns": 9}), Peer("NumPy", "classics.bam", "energy", True)
    ),
    *both("hopfield-tank", (cities(7), {}), (cities(27), {})),
    *both("boltzmann", (bits(9, 5), {"hidden": 3}), (bits(307, 61), {"hidden": 7})),
    *both(
        "rbm",
        (FEW_BITS, {"hidden": 13, "batch_size": 7}),
        (MANY_BITS, {"hidden": 170, "batch_size": 48}),
        Peer("torch", "rbm.with_torch"),
    ),
    *both(
        "elman",
        (series(431), {"hidden": 7, "window": 9}),
        (series(20_011), {"hidden": 70, "window": 45}),
        Peer("torch", "sequences.torch_recurrent"),
        optimiser="sgd",
        learning_rate=0.02,
        batch_size=1,
    ),
    *both(
        "lstm",
        (series(431), {"hidden": 7, "window": 9}),
        (series(20_011), {"hidden": 70, "window": 45}),
        Peer("torch", "sequences.torch_recurrent"),
        optimiser="sgd",
        learning_rate=0.02,
        batch_size=1,
    ),
    # Its stages differ in cost, so both sides do the same epochs.
    *both(
        "dbn",
        (FEW_BITS, {"hidden": [17, 11], "pretrain_epochs": 150, "epochs": 450}),
        (MANY_BITS, {"hidden": [140, 60], "pretrain_epochs": 2, "epochs": 6, "batch_size": 48}),
        Peer(SCIKIT_LEARN, "deep.scikit_learn_dbn"),
        **deep.STACKED,
    ),
    *both("cnn", (images(307, 18, 3), {}), (images(4001, 36, 7), {}), Peer("torch", "deep.torch_cnn"), **deep.PLAIN),
    *both(
        "word2vec",
        (text(3100, 150), {"dimensions": 12}),
        (text(210_000, 9000), {"dimensions": 70}),
        Peer("gensim", "sequences.gensim_skip_gram"),
        min_count=1,
        subsample=0,
        precision="single",
    ),
    *both(
        "transformer",
        (text(310, 50), {"width": 12}),
        (text(21_000, 900), {"width": 48, "blocks": 2, "context": 24}),
        Peer("torch", "attention.torch_transformer"),
    ),
]
