"""Elman's defaults against "same as last", on made-up series. Run it with `python -m tools.benchmarks.forecasts`."""

import warnings
from collections.abc import Callable

import numpy as np

import nnviz

LENGTHS, SEEDS = (36, 90, 260, 1200), (101, 102, 103)


def _autoregressive(noise, pull):
    values = noise.copy()
    for t in range(1, len(values)):
        values[t] += pull * values[t - 1]
    return values


def _season(t, rng):
    period = rng.choice([4, 7, 12])
    return rng.normal(size=period)[t % period]


# Each makes a series from its time steps, standard normal noise and a generator.
KINDS: dict[str, Callable] = {
    "noise": lambda t, e, rng: 50 + 5 * e,
    "random walk": lambda t, e, rng: 100 + e.cumsum(),
    "mean-reverting": lambda t, e, rng: 20 + _autoregressive(e, rng.uniform(0.5, 0.95)),
    "trend": lambda t, e, rng: 30 + rng.uniform(-2, 2) * t + e,
    "growth": lambda t, e, rng: 100 * np.exp(3 * t / len(t) + 0.01 * e),
    "saturating": lambda t, e, rng: 10 + 100 / (1 + np.exp(5 - 10 * t / len(t))) + 0.5 * e,
    "season": lambda t, e, rng: 40 + 5 * _season(t, rng) + e,
    "trend and season": lambda t, e, rng: 40 + 0.5 * t + 5 * _season(t, rng) + e,
    "growth and season": lambda t, e, rng: 100 * np.exp(2 * t / len(t) + 0.15 * _season(t, rng) + 0.02 * e),
    "walk and season": lambda t, e, rng: e.cumsum() + 4 * _season(t, rng),
    "steps": lambda t, e, rng: np.cumsum(rng.normal(0, 8, len(t)) * (rng.random(len(t)) < 6 / len(t))) + e,
    "counts with zeros": lambda t, e, rng: rng.poisson(np.exp(0.3 * _autoregressive(e, 0.8))).astype(float),
}


def made(kind, length, seed):
    rng = np.random.default_rng([seed, length, list(KINDS).index(kind)])
    return KINDS[kind](np.arange(length), rng.normal(size=length), rng)


def against_same_as_last(values, seed=0):
    """Return the test RMSE as a share of that of "same as last"."""
    with warnings.catch_warnings(action="ignore"):
        metrics = nnviz.train("elman", {"y": values}, test_fraction=0.2, seed=seed).metrics
    return metrics["test_rmse"] / metrics["test_naive_rmse"]


def main():
    print(f"The median (and the worst) of {len(SEEDS)} series, by length.\n")
    print("| Series |", " | ".join(map(str, LENGTHS)), "|\n|---|" + "---|" * len(LENGTHS))
    for kind in KINDS:
        shares = [[against_same_as_last(made(kind, length, seed), seed) for seed in SEEDS] for length in LENGTHS]
        print(f"| {kind} |", " | ".join(f"{np.median(each):.2f} ({max(each):.2f})" for each in shares), "|", flush=True)


if __name__ == "__main__":
    main()
