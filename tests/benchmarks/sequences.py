"""Skip-gram against gensim."""

from functools import cache

import numpy as np
from gensim.models import Word2Vec

import nnviz
from tests.benchmarks.workload import Timing, Workload, timed

WINDOW, EPOCHS = 4, 4
WORDS = {"dimensions": 32, "negatives": 5, "window": WINDOW, "min_count": 1, "subsample": 0, "learning_rate": 0.025}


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
    Workload("Skip-gram, 32 dimensions, 5 negatives", "pair", 0.6, our_skip_gram, {"gensim": gensim_skip_gram}),
]
