SMALL = {"data.name": "sort", "data.size": 2, "width": 4, "feed_forward": 4, "batch_size": 3, "steps": (2,)}
CASES = {
    "two blocks": SMALL | {"blocks": 2, "positions": "sinusoidal", "optimiser": "sgd", "data.noise": 0.5},
    "running text": {"data.inputs": "床前有光，光在床前。", "context": 3, "width": 4, "heads": 1, "feed_forward": 4}
    | {"mask": False, "scaled": False, "positions": "none", "steps": (1,)},
    "typed vectors": {
        "data.inputs": [[1, 0, 2, 1], [0, 1, 1, 0], [1, 1, 0, -1]],
        "heads": 2,
        "mask": True,
        "steps": (0,),
    },
}
