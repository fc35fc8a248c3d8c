"""A 20×20 map against MiniSom, on the same scaled rows."""

from functools import cache, partial

from minisom import MiniSom

from tools.benchmarks.workload import Timing, Workload, timed, train_run

SIDE, RADIUS = 20, 5
SETS = {3: {"data": "colours", "size": 1792}, 64: {"data": "digits"}}


def train(inputs, **settings):
    return train_run("som", **SETS[inputs], rows=SIDE, columns=SIDE, radius=RADIUS, start="pca", **settings)


@cache
def untrained(inputs):
    return train(inputs, epochs=0)


def ours(inputs, training, epochs):
    before = untrained(inputs).metrics["train_quantisation_error"]
    seconds, run = timed(lambda: train(inputs, training=training, schedule=epochs))
    return Timing(seconds, run.step, before, run.metrics["train_quantisation_error"])


def minisom(start, epochs):
    rows, settings = start.data.train.inputs, start.settings
    shape, batch = (settings["rows"], settings["columns"], rows.shape[1]), settings["training"] == "batch"
    som = MiniSom(*shape, sigma=settings["radius"], sigma_decay_function="inverse_decay_to_one", random_seed=0)
    som.get_weights()[...] = start.parameters["weights"].reshape(shape)
    before, steps = som.quantization_error(rows[:2000]), epochs * start.model.steps_per_epoch
    seconds, _ = timed(lambda: (som.train_batch_offline if batch else som.train_random)(rows, steps))
    return Timing(seconds, steps, before, som.quantization_error(rows[:2000]))


def workload(inputs, training, our_epochs, their_epochs):
    return Workload(
        f"SOM {SIDE}×{SIDE}, {training}, {inputs} inputs",
        "epoch" if training == "batch" else "sample",
        partial(ours, inputs, training, our_epochs),
        {"MiniSom": lambda: minisom(train(inputs, training=training, epochs=0), their_epochs)},
    )


WORKLOADS = [
    workload(3, "online", 20, 6),
    workload(64, "online", 6, 3),
    workload(3, "batch", 300, 6),
    workload(64, "batch", 120, 3),
]
