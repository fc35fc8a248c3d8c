"""Backpropagation through time against torch, and skip-gram against gensim."""

from functools import cache, partial

import numpy as np
import torch

from tools.benchmarks.workload import Timing, Workload, timed, train_run

WINDOW, EPOCHS = 4, 4
WORDS = {"dimensions": 32, "negatives": 5, "window": WINDOW, "min_count": 1, "subsample": 0, "learning_rate": 0.025}
SERIES = {"size": 4001, "test_fraction": 0, "hidden": 16, "window": 20, "optimiser": "sgd", "learning_rate": 0.05}


def our_recurrent(model, epochs, **settings):
    before = train_run(model, "waves", epochs=0, **SERIES, **settings).metrics["train_loss"]
    seconds, run = timed(lambda: train_run(model, "waves", epochs=epochs, **SERIES, **settings))
    return Timing(seconds, run.step, before, run.metrics["train_loss"])


def torch_recurrent(start, epochs, dtype=torch.double):
    rows, (hidden, length) = start.data.train, (start.settings[key] for key in ("hidden", "window"))
    inputs, targets = torch.tensor(rows.inputs, dtype=dtype), torch.tensor(rows.targets, dtype=dtype)
    torch.set_num_threads(1)
    torch.manual_seed(0)
    kind = {"lstm": torch.nn.LSTM, "gru": torch.nn.GRU}.get(start.settings.get("cell"), torch.nn.RNN)
    layer, top = kind(1, hidden, dtype=dtype), torch.nn.Linear(hidden, 1, dtype=dtype)
    optimiser = torch.optim.SGD([*layer.parameters(), *top.parameters()], start.settings["learning_rate"])

    def error(inputs, targets, context=None):
        hidden, context = layer(inputs, context)
        context = tuple(each.detach() for each in context) if kind is torch.nn.LSTM else context.detach()
        return torch.nn.functional.mse_loss(top(hidden), targets) / 2, context

    def epoch(context=None):
        for window in zip(inputs.split(length), targets.split(length), strict=True):
            optimiser.zero_grad()
            loss, context = error(*window, context)
            loss.backward()
            optimiser.step()

    before = error(inputs[:1000], targets[:1000])[0].item()
    seconds, _ = timed(lambda: [epoch() for _ in range(epochs)])
    return Timing(seconds, epochs * start.model.steps_per_epoch, before, error(inputs[:1000], targets[:1000])[0].item())


@cache
def book():
    return train_run("word2vec", "alice", epochs=0, **WORDS)


def by_pair(timing):
    """Both sides keep every word and the whole window."""
    numbers = book().data.train.inputs[:, 1]
    pairs = sum(2 * int(np.sum(numbers[gap:] == numbers[:-gap])) for gap in range(1, WINDOW + 1))
    return timing._replace(count=EPOCHS * pairs)


def our_skip_gram():
    seconds, run = timed(lambda: train_run("word2vec", "alice", epochs=EPOCHS, schedule=EPOCHS, **WORDS))
    return by_pair(Timing(seconds, run.step, book().metrics["train_loss"], run.metrics["train_loss"]))


def gensim_skip_gram(start, epochs):
    from gensim.models import Word2Vec

    settings, (codes, numbers) = start.settings, start.data.train.inputs.T
    parts = np.split(np.array(start.data.words)[codes], np.flatnonzero(np.diff(numbers)) + 1)
    sentences = [part.tolist() for part in parts]
    options = {"vector_size": settings["dimensions"], "window": settings["window"], "negative": settings["negatives"]}
    options |= {"min_count": settings["min_count"], "sample": 0, "shrink_windows": False}
    seconds, peer = timed(lambda: Word2Vec(sentences, sg=1, workers=1, epochs=epochs, **options))
    judge = start.timeline.new_stepper().model
    order = [peer.wv.key_to_index[word] for word in judge.corpus.words]
    judge.vectors[...] = peer.wv.vectors[order], peer.syn1neg[order]
    return Timing(seconds, epochs * start.model.steps_per_epoch, start.metrics["train_loss"], judge.error())


def gated(cell):
    """In single precision torch has a fused LSTM, so both precisions are timed."""

    def peer(dtype):
        return torch_recurrent(train_run("lstm", "waves", epochs=0, cell=cell, **SERIES), 1, dtype)

    peers = {"torch": partial(peer, torch.double), "torch, float32": partial(peer, torch.float)}
    return Workload(
        f"{cell.upper()}, 16 units, length 20", "sequence", partial(our_recurrent, "lstm", 4, cell=cell), peers
    )


WORKLOADS = [
    Workload(
        "Elman, 16 units, length 20",
        "sequence",
        partial(our_recurrent, "elman", 12),
        {"torch": lambda: torch_recurrent(train_run("elman", "waves", epochs=0, **SERIES), 1)},
    ),
    gated("lstm"),
    gated("gru"),
    Workload(
        "Skip-gram, 32 dimensions, 5 negatives",
        "pair",
        our_skip_gram,
        {"gensim": lambda: by_pair(gensim_skip_gram(book(), EPOCHS))},
    ),
]
