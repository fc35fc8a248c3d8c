"""Backpropagation through time against torch, and skip-gram against gensim."""

from functools import cache

import numpy as np
import torch
from gensim.models import Word2Vec

import nnviz
from tests.benchmarks.workload import Timing, Workload, timed

WINDOW, EPOCHS = 4, 4
WORDS = {"dimensions": 32, "negatives": 5, "window": WINDOW, "min_count": 1, "subsample": 0, "learning_rate": 0.025}
SERIES = {"size": 4001, "test_fraction": 0, "hidden": 16, "window": 20, "optimiser": "sgd", "learning_rate": 0.05}


def our_elman():
    before = nnviz.train("elman", "waves", epochs=0, **SERIES).metrics["train_loss"]
    seconds, run = timed(lambda: nnviz.train("elman", "waves", epochs=12, **SERIES))
    return Timing(seconds, run.step, before, run.metrics["train_loss"])


def torch_elman():
    rows = nnviz.train("elman", "waves", epochs=0, **SERIES).data.train
    inputs, targets = torch.tensor(rows.inputs), torch.tensor(rows.targets)
    torch.set_num_threads(1)
    torch.manual_seed(0)
    layer, top = torch.nn.RNN(1, 16).double(), torch.nn.Linear(16, 1).double()
    optimiser = torch.optim.SGD([*layer.parameters(), *top.parameters()], SERIES["learning_rate"])

    def error(inputs, targets, context=None):
        hidden, context = layer(inputs, context)
        return torch.nn.functional.mse_loss(top(hidden), targets) / 2, context.detach()

    def epoch(context=None):
        for window in zip(inputs.split(20), targets.split(20), strict=True):
            optimiser.zero_grad()
            loss, context = error(*window, context)
            loss.backward()
            optimiser.step()

    before = error(inputs, targets)[0].item()
    return Timing(timed(epoch)[0], len(rows) // 20, before, error(inputs, targets)[0].item())


@cache
def book():
    """The untrained run, its sentences, and the pairs in an epoch: both sides keep every word and the whole window."""
    run = nnviz.train("word2vec", "alice", epochs=0, **WORDS)
    codes, numbers = run.data.train.inputs.T
    parts = np.split(np.array(run.data.words)[codes], np.flatnonzero(np.diff(numbers)) + 1)
    pairs = sum(2 * int(np.sum(numbers[gap:] == numbers[:-gap])) for gap in range(1, WINDOW + 1))
    return run, [part.tolist() for part in parts], pairs


def our_skip_gram():
    untrained, _, pairs = book()
    seconds, run = timed(lambda: nnviz.train("word2vec", "alice", epochs=EPOCHS, schedule=EPOCHS, **WORDS))
    return Timing(seconds, EPOCHS * pairs, untrained.metrics["train_loss"], run.metrics["train_loss"])


def gensim_skip_gram():
    untrained, sentences, pairs = book()
    options = {"vector_size": 32, "window": WINDOW, "min_count": 1, "sample": 0, "shrink_windows": False}
    seconds, peer = timed(lambda: Word2Vec(sentences, sg=1, negative=5, workers=1, epochs=EPOCHS, **options))
    judge = untrained.new_stepper().model
    order = [peer.wv.key_to_index[word] for word in judge.corpus.words]
    judge.vectors[...] = peer.wv.vectors[order], peer.syn1neg[order]
    return Timing(seconds, EPOCHS * pairs, untrained.metrics["train_loss"], judge.error())


WORKLOADS = [
    Workload("Elman, 16 units, length 20", "sequence", 6, our_elman, {"torch": torch_elman}),
    Workload("Skip-gram, 32 dimensions, 5 negatives", "pair", 0.6, our_skip_gram, {"gensim": gensim_skip_gram}),
]
