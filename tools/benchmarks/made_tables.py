"""Tables of the kinds that users bring. The defaults were chosen on `TUNING`; `UNSEEN` is only for reporting.

Each entry makes the inputs and the targets. Classes are words, and numbers are floats.
"""

import numpy as np
from sklearn import datasets


def words(x, labels):
    return x, np.array([f"class {label}" for label in labels])


def clusters(rows, inputs, informative, classes=2, **options):
    return words(
        *datasets.make_classification(
            rows, inputs, n_informative=informative, n_classes=classes, random_state=rows, **options
        )
    )


def linear(rows, inputs, noise, targets=1, correlation=0.0, tails=False):
    rng = np.random.default_rng(rows)
    x = (1 - correlation) ** 0.5 * rng.normal(size=(rows, inputs)) + correlation**0.5 * rng.normal(size=(rows, 1))
    x = np.exp(x) if tails else x
    y = x @ rng.normal(size=(inputs, targets))
    return x, 50 + y + noise * y.std(0) * rng.normal(size=y.shape)


def spectra(rows, bands, substances, noise):
    """Mixtures of a few peaks. The target is the amount of the first."""
    rng = np.random.default_rng(bands)
    peaks = np.exp(-(((np.linspace(0, 1, bands) - rng.random((substances, 1))) / 0.08) ** 2))
    amounts = rng.random((rows, substances))
    return amounts @ peaks + noise * rng.normal(size=(rows, bands)), 10 * amounts[:, 0]


def factors(rows, inputs, count, noise):
    """Many columns that all follow a few hidden ones, as the target does."""
    rng = np.random.default_rng(inputs)
    hidden = rng.normal(size=(rows, count))
    x = hidden @ rng.normal(size=(count, inputs)) + noise * rng.normal(size=(rows, inputs))
    return x, hidden @ rng.normal(size=count) + 0.1 * rng.normal(size=rows)


def survey(rows, questions, answers):
    """Categories, whose effects add up, and two of which also act together."""
    rng = np.random.default_rng(rows)
    codes = rng.integers(answers, size=(rows, questions))
    y = rng.normal(size=(questions, answers))[np.arange(questions), codes].sum(1)
    y += rng.normal(size=(answers, answers))[codes[:, 0], codes[:, 1]] + 0.5 * rng.normal(size=rows)
    return np.array(list("abcdefghijkl"))[codes], y


def waves(rows, inputs, targets, noise):
    rng = np.random.default_rng(rows)
    x = rng.uniform(-2, 2, (rows, inputs))
    y = np.sin(x @ rng.normal(size=(inputs, targets)) * 1.5 / inputs**0.5) + 0.2 * x[:, :1] ** 2
    return x, y + noise * rng.normal(size=y.shape)


def graded(table, classes=2):
    """Cut a number target into classes of equal size."""
    x, y = table
    return words(x, np.digitize(y.ravel(), np.quantile(y, np.arange(1, classes) / classes)))


def skewed(table):
    x, y = table
    return np.exp(x / x.std(0)), y


TUNING = {
    "wine": lambda: words(*datasets.load_wine(return_X_y=True)),
    "digits": lambda: words(*datasets.load_digits(return_X_y=True)),
    "few rows": lambda: clusters(80, 6, 3),
    "clusters": lambda: clusters(600, 20, 8, 3),
    "many classes": lambda: clusters(2000, 16, 10, 12),
    "imbalanced": lambda: clusters(1500, 12, 5, weights=[0.93]),
    "wrong labels": lambda: clusters(400, 10, 4, flip_y=0.25),
    "wide classes": lambda: graded(factors(90, 300, 6, 2)),
    "skewed classes": lambda: skewed(clusters(800, 10, 6)),
    "moons": lambda: words(*datasets.make_moons(300, noise=0.25, random_state=0)),
    "survey classes": lambda: graded(survey(700, 6, 4)),
    "large classes": lambda: clusters(12_000, 20, 12, 4),
    "large overlap": lambda: clusters(20_000, 10, 5, flip_y=0.1),
    "few numbers": lambda: linear(40, 4, 0.2),
    "few curved": lambda: waves(60, 2, 1, 0.1),
    "diabetes": lambda: datasets.load_diabetes(return_X_y=True),
    "friedman 1": lambda: datasets.make_friedman1(1000, noise=1, random_state=0),
    "collinear": lambda: linear(300, 15, 0.2, correlation=0.95),
    "heavy tails": lambda: linear(500, 8, 0.3, tails=True),
    "noisy": lambda: linear(200, 20, 1),
    "three targets": lambda: waves(800, 5, 3, 0.1),
    "spectra": lambda: spectra(60, 200, 4, 0.02),
    "factors": lambda: factors(50, 400, 5, 0.5),
    "survey": lambda: survey(500, 5, 6),
    "large numbers": lambda: waves(15_000, 10, 1, 0.2),
}
UNSEEN = {
    "iris": lambda: words(*datasets.load_iris(return_X_y=True)),
    "breast cancer": lambda: words(*datasets.load_breast_cancer(return_X_y=True)),
    "rings": lambda: words(*datasets.make_circles(500, noise=0.12, factor=0.6, random_state=1)),
    "shells": lambda: words(*datasets.make_gaussian_quantiles(n_samples=1200, n_features=6, random_state=1)),
    "25 blobs": lambda: words(*datasets.make_blobs(1000, 8, centers=25, cluster_std=3.5, random_state=1)),
    "genes": lambda: graded(spectra(70, 900, 6, 0.3), 3),
    "rare faults": lambda: clusters(4000, 30, 8, 3, weights=[0.85, 0.1]),
    "grades": lambda: graded(survey(2500, 9, 5), 4),
    "incomes": lambda: graded(linear(150, 7, 0.5, tails=True)),
    "Hastie": lambda: words(*datasets.make_hastie_10_2(6000, random_state=1)),
    "50,000 rows": lambda: clusters(50_000, 25, 10, 3),
    "36 rows": lambda: linear(36, 3, 0.3, correlation=0.5),
    "48 by 350": lambda: spectra(48, 350, 5, 0.05),
    "120 by 1000": lambda: factors(120, 1000, 10, 1),
    "friedman 2": lambda: datasets.make_friedman2(250, noise=50, random_state=1),
    "friedman 3": lambda: datasets.make_friedman3(3000, noise=0.1, random_state=1),
    "sparse": lambda: datasets.make_sparse_uncorrelated(130, random_state=1),
    "low rank": lambda: datasets.make_regression(700, 60, effective_rank=8, noise=1, random_state=1),
    "five targets": lambda: linear(350, 12, 0.3, targets=5, correlation=0.6),
    "swiss roll": lambda: datasets.make_swiss_roll(900, noise=0.5, random_state=1),
    "prices": lambda: skewed(datasets.make_friedman1(2000, 7, noise=2, random_state=1)),
    "30,000 rows": lambda: survey(30_000, 7, 4),
}
