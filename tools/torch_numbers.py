"""Write what torch computes for optimisers and some small networks, for the tests to compare with.

It needs only torch and NumPy: `python tools/torch_numbers.py`. The inputs are stored too, so the tests need no torch.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn import functional

FILE = Path(__file__).parents[1] / "tests" / "models" / "torch_numbers.json"
RATE = 0.3
# By nnviz's name. The constants are those of tests/models/test_descent.py.
OPTIMISERS: dict[str, tuple[Any, dict[str, Any]]] = {
    "sgd": (torch.optim.SGD, {}),
    "momentum": (torch.optim.SGD, {"momentum": 0.8}),
    "adagrad": (torch.optim.Adagrad, {"eps": 1e-4}),
    "adadelta": (torch.optim.Adadelta, {"rho": 0.95, "eps": 1e-4}),
    "rmsprop": (torch.optim.RMSprop, {"alpha": 0.95, "eps": 1e-4}),
    "adam": (torch.optim.Adam, {"betas": (0.7, 0.9), "eps": 1e-4}),
}
LAYERS = "conv 3 3x3 pad 1, max 2, conv 4 2x2 pad 1 stride 2, mean 2, dense 5"
KERNELS = {1: (3, 1, 3, 3), 3: (4, 3, 2, 2)}  # by layer: maps, sources, height, width
DENSE = {5: (4, 5), 6: (5, 3)}  # by layer: from, to


def optimiser_numbers(rng: np.random.Generator) -> dict[str, Any]:
    """Return the weights that each optimiser reaches from one start, after the same 40 gradients."""
    start, gradients = rng.normal(size=6).round(3), rng.normal(size=(40, 6)).round(3)
    ends = {}
    for name, (kind, options) in OPTIMISERS.items():
        weights = torch.tensor(start, requires_grad=True)
        optimiser = kind([weights], lr=RATE, **options)
        for gradient in gradients:
            weights.grad = torch.tensor(gradient)
            optimiser.step()
        ends[name] = weights.tolist()
    return {"rate": RATE, "start": start.tolist(), "gradients": gradients.tolist(), "ends": ends}


def cnn_numbers(rng: np.random.Generator) -> dict[str, Any]:
    """Return the outputs and gradients on images that are mostly blank, so that max pooling has ties."""
    images, labels = (rng.random((3, 8, 8)) * (rng.random((3, 8, 8)) < 0.15)).round(2), [0, 1, 2]
    p = {}
    for layer, shape in (KERNELS | DENSE).items():
        units = shape[0] if layer in KERNELS else shape[1]
        p[f"weights_{layer}"] = torch.tensor(rng.normal(0, 0.5, shape).round(3), requires_grad=True)
        p[f"bias_{layer}"] = torch.tensor(rng.uniform(0.1, 0.5, units).round(3), requires_grad=True)
    x = functional.conv2d(torch.tensor(images)[:, None], p["weights_1"], p["bias_1"], stride=1, padding=1)
    x = functional.max_pool2d(x.relu(), 2)
    x = functional.conv2d(x, p["weights_3"], p["bias_3"], stride=2, padding=1)
    x = functional.avg_pool2d(x.relu(), 2).flatten(1)
    x = (x @ p["weights_5"] + p["bias_5"]).relu() @ p["weights_6"] + p["bias_6"]
    functional.cross_entropy(x, torch.tensor(labels), reduction="sum").backward()
    return {
        "layers": LAYERS,
        "images": images.tolist(),
        "labels": labels,
        "parameters": {name: values.tolist() for name, values in p.items()},
        "outputs": x.softmax(1).tolist(),
        "gradients": {name: values.grad.tolist() for name, values in p.items()},
    }


def block_numbers(rng: np.random.Generator) -> dict[str, Any]:
    """Return one step through two tanh layers with batch normalisation, given dropout masks and a residual link."""
    x, y, masks = rng.normal(size=(5, 2)).round(2), rng.normal(size=(5, 1)).round(2), rng.random((2, 5, 3)) >= 0.25
    shapes = {"weights_1": (2, 3), "weights_2": (3, 3), "weights_3": (3, 1), "bias_1": 3, "bias_2": 3, "bias_3": 1}
    shapes |= dict.fromkeys(("scale_1", "shift_1", "scale_2", "shift_2"), 3)
    p = {name: torch.tensor(rng.normal(size=shape).round(3), requires_grad=True) for name, shape in shapes.items()}
    running = torch.tensor(np.array([np.zeros((2, 3)), np.ones((2, 3))]))

    def network(training: bool) -> Any:
        a = torch.tensor(x)
        for k in (1, 2):
            sums, statistics = a @ p[f"weights_{k}"] + p[f"bias_{k}"], running[:, k - 1]
            b = functional.batch_norm(sums, *statistics, p[f"scale_{k}"], p[f"shift_{k}"], training).tanh()
            b = b * torch.tensor(masks[k - 1]) / 0.75 if training else b
            a = a + b if k == 2 else b
        return a @ p["weights_3"] + p["bias_3"]

    outputs = network(training=True)
    ((outputs - torch.tensor(y)) ** 2 / 2).sum().backward()
    return {
        "inputs": x.tolist(),
        "targets": y.tolist(),
        "masks": masks.tolist(),
        "parameters": {name: values.tolist() for name, values in p.items()},
        "outputs": outputs.tolist(),
        "gradients": {name: values.grad.tolist() for name, values in p.items()},
        "running": running.reshape(2, -1).tolist(),
        "predictions": network(training=False).tolist(),
    }


def gated_numbers(cell: str, rng: np.random.Generator) -> dict[str, Any]:
    """Return the outputs and gradients of an LSTM or a GRU on three sequences.

    torch's own GRU applies the reset gate after the weights, so the original form is written out for autograd.
    """
    x, labels, units = rng.normal(size=(3, 5, 2)).round(2), [0, 1, 2], 4
    gates, shapes = "ifgo" if cell == "lstm" else "zrg", {"weights_2": (units, 3), "bias_2": (3,)}
    for gate in gates:
        shapes |= {f"weights_{gate}": (2, units), f"recurrent_{gate}": (units, units), f"bias_{gate}": (units,)}
    p = {name: torch.tensor(rng.normal(0, 0.7, shape).round(3), requires_grad=True) for name, shape in shapes.items()}
    if cell == "lstm":
        w, u, b = (torch.cat([p[f"{kind}_{gate}"] for gate in gates], -1) for kind in ("weights", "recurrent", "bias"))
        own = {"weight_ih_l0": w.T, "weight_hh_l0": u.T, "bias_ih_l0": b, "bias_hh_l0": torch.zeros_like(b)}
        layer = torch.nn.LSTM(2, units, batch_first=True).double()
        h = torch.func.functional_call(layer, own, torch.tensor(x))[0][:, -1]
    else:
        h = torch.zeros(3, units, dtype=torch.double)
        for x_t in torch.tensor(x).unbind(1):
            z, r = ((x_t @ p[f"weights_{k}"] + h @ p[f"recurrent_{k}"] + p[f"bias_{k}"]).sigmoid() for k in "zr")
            h = torch.lerp((x_t @ p["weights_g"] + (r * h) @ p["recurrent_g"] + p["bias_g"]).tanh(), h, z)
    net = h @ p["weights_2"] + p["bias_2"]
    functional.cross_entropy(net, torch.tensor(labels), reduction="sum").backward()
    return {
        "inputs": x.tolist(),
        "labels": labels,
        "parameters": {name: values.tolist() for name, values in p.items()},
        "outputs": net.softmax(1).tolist(),
        "gradients": {name: values.grad.tolist() for name, values in p.items()},
    }


def transformer_numbers(rng: np.random.Generator) -> dict[str, Any]:
    """Return the probabilities, loss and gradients of two of torch's own blocks, with two heads and a causal mask."""
    lines, alphabet = ["ab→ba", "c→c", "bc→cb"], "\nabc→"
    tokens = torch.tensor([[alphabet.index(c) for c in line.ljust(6, "\n")] for line in lines])
    scored = torch.tensor([[line.index("→") <= place < len(line) for place in range(5)] for line in lines])
    shapes: dict[str, tuple[int, ...]] = dict.fromkeys(("query", "key", "value", "join"), (4, 4))
    shapes |= dict.fromkeys(("gain1", "shift1", "gain2", "shift2", "contract_bias"), (4,))
    shapes |= {"expand": (4, 6), "expand_bias": (6,), "contract": (6, 4)}
    named = {f"{name}_{block}": shape for block in (1, 2) for name, shape in shapes.items()}
    named |= {"embedding": (5, 4), "position": (5, 4), "output": (4, 5), "output_bias": (5,)}
    p = {name: torch.tensor(rng.normal(0, 0.7, shape).round(3), requires_grad=True) for name, shape in named.items()}
    layer = torch.nn.TransformerEncoderLayer(4, 2, 6, dropout=0.0, batch_first=True).double()
    x = p["embedding"][tokens[:, :-1]] + p["position"]
    for block in (1, 2):
        w = {name: p[f"{name}_{block}"] for name in shapes}
        theirs = {
            "self_attn.in_proj_weight": torch.cat([w["query"].T, w["key"].T, w["value"].T]),
            "self_attn.out_proj.weight": w["join"].T,
            "linear1.weight": w["expand"].T,
            "linear1.bias": w["expand_bias"],
            "linear2.weight": w["contract"].T,
            "linear2.bias": w["contract_bias"],
        }
        theirs |= {f"norm{k}.{a}": w[f"{b}{k}"] for k in (1, 2) for a, b in (("weight", "gain"), ("bias", "shift"))}
        x = torch.func.functional_call(layer, theirs, (x, torch.ones(5, 5).triu(1).bool()))
    z = x @ p["output"] + p["output_bias"]
    loss = functional.cross_entropy(z[scored], tokens[:, 1:][scored])
    loss.backward()
    return {
        "lines": lines,
        "parameters": {name: values.tolist() for name, values in p.items()},
        "outputs": z.softmax(2).tolist(),
        "loss": loss.item(),
        "gradients": {name: values.grad.tolist() for name, values in p.items()},
    }


def main() -> None:
    rng = np.random.default_rng(0)
    numbers = {"torch": torch.__version__, "optimisers": optimiser_numbers(rng), "cnn": cnn_numbers(rng)}
    numbers["blocks"] = block_numbers(np.random.default_rng(1))
    numbers |= {cell: gated_numbers(cell, np.random.default_rng(1)) for cell in ("lstm", "gru")}
    numbers["transformer"] = transformer_numbers(np.random.default_rng(2))
    FILE.write_text(json.dumps(numbers) + "\n", "utf-8")


if __name__ == "__main__":
    main()
