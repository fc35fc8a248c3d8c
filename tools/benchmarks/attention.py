"""The Transformer against torch's own blocks."""

import torch

from tools.benchmarks.workload import Timing, Workload, timed, train_run, trained


def torch_transformer(start, epochs):
    settings, rows, words = start.settings, start.data.train, len(start.data.words)
    tokens, targets, d = torch.tensor(rows.inputs), torch.tensor(rows.targets), settings["width"]
    torch.set_num_threads(1)
    torch.manual_seed(0)
    embedding, position = torch.nn.Embedding(words, d), torch.nn.Embedding(tokens.shape[1], d)
    blocks = [
        torch.nn.TransformerEncoderLayer(d, settings["heads"], settings["feed_forward"], 0.0, batch_first=True)
        for _ in range(settings["blocks"])
    ]
    top, dtype = torch.nn.Linear(d, words), torch.float32 if settings["precision"] == "single" else torch.float64
    network = torch.nn.ModuleList([embedding, position, *blocks, top]).to(dtype)
    mask = torch.nn.Transformer.generate_square_subsequent_mask(tokens.shape[1], dtype=dtype)
    optimiser = torch.optim.Adam(network.parameters(), settings["learning_rate"])

    def error(batch):
        x = embedding(tokens[batch]) + position.weight
        for block in blocks:
            x = block(x, mask, is_causal=True)
        return torch.nn.functional.cross_entropy(top(x).flatten(0, 1), targets[batch].flatten(), ignore_index=-1)

    def epoch():
        for batch in torch.randperm(len(tokens)).split(settings["batch_size"]):
            optimiser.zero_grad()
            error(batch).backward()
            optimiser.step()

    before = error(slice(200)).item()
    seconds, _ = timed(lambda: [epoch() for _ in range(epochs)])
    return Timing(seconds, epochs * start.model.steps_per_epoch, before, error(slice(200)).item())


def workload(name, data):
    return Workload(
        name,
        "batch",
        lambda: trained(train_run("transformer", data, epochs=0), 4),
        {"torch": lambda: torch_transformer(train_run("transformer", data, epochs=0), 4)},
    )


WORKLOADS = [
    workload("Transformer, width 16, 11 tokens", "reverse"),
    workload("Transformer, width 32, 16 tokens", "alice-letters"),
]
