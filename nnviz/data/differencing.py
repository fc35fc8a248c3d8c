"""Chooses what a network learns of a series: its values, or their changes or ratios, whichever is steady."""

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Difference
from nnviz.core.errors import UserError
from nnviz.core.settings import Choice, Number, Settings
from nnviz.core.text import Phrase, tr
from nnviz.data.notes import Note

LEARN = Choice(
    "learn",
    Phrase("Learn from"),
    "auto",
    Phrase("For a series of numbers: its values, or their changes or ratios. Automatic is whichever is steady."),
    options={
        "auto": Phrase("Automatic"),
        "values": Phrase("Raw values"),
        "changes": Phrase("Changes"),
        "ratios": Phrase("Ratios"),
    },
)
LAG = Number(
    "lag",
    Phrase("Lag"),
    "auto",
    Phrase("The time steps over which a change or a ratio is taken: 1, or the length of a season."),
    low=1,
    high=100_000,
    whole=True,
    usual=(1, 4, 7, 12, 24, 52),
    named={"auto": Phrase("Automatic")},
)
DIFFERENCING = (LEARN, LAG)
_LONGEST_SEASON, _MOST_VALUES = 366, 5000  # that are searched
_FEWEST_FOR_RATIOS = 5
_KPSS_LIMIT, _DICKEY_FULLER_LIMIT = 0.347, -20.7  # the tests' critical values, at 10% and 1%


def is_stationary(values: Array) -> bool:
    """Return whether the values keep to one level, by both the KPSS test and the Dickey–Fuller test."""
    count, e = len(values), values - values.mean()
    if not np.ptp(values):
        return True
    e /= np.abs(e).max()
    lags = int(3 * np.sqrt(count) / 13)
    variance = e @ e + 2 * sum((1 - k / (lags + 1)) * (e[k:] @ e[:-k]) for k in range(1, lags + 1))
    kpss = np.sum(np.cumsum(e) ** 2) / (count * variance)
    rho = e[1:] @ e[:-1] / (e[:-1] @ e[:-1])
    # A series that returns to its level slowly gains little from knowing it, so it must give more evidence.
    return bool(kpss < _KPSS_LIMIT and count * (rho - 1) < _DICKEY_FULLER_LIMIT * (1 + 2 * max(rho, 0)))


def _error(values: Array, difference: Difference) -> float:
    """Return the usual error, in the values' units, of expecting the mean change or ratio at every time step."""
    lag = difference.lag
    error = float(difference.apply(values)[lag:].std())
    return error * float(np.exp(np.log(values[:-lag]).mean())) if difference.ratio else error


def _latest_error(values: Array, difference: Difference) -> float:
    """Return the same error on the latest quarter alone, where growth that is dying away shows."""
    lag = difference.lag
    errors = values[lag:] - difference.undo(difference.apply(values)[lag:].mean(), values[:-lag])
    return float(np.sqrt(np.mean(errors[-max(len(errors) // 4, 1) :] ** 2)))


def _error_without_season(values: Array) -> float:
    """Return the usual error of a linear forecast from the last two values. It follows a trend, or one smooth wave."""
    past = np.column_stack([values[1:-1], values[:-2], np.ones(len(values) - 2)])
    errors = values[2:] - past @ np.linalg.lstsq(past, values[2:])[0]
    return float(np.sqrt(errors @ errors / (len(errors) - 3)))


def _best_lag(values: Array, ratio: bool) -> int:
    """Return the length of a season if going back by it is clearly best, and otherwise 1."""
    lags = np.arange(2, min((len(values) - 2) // 2, _LONGEST_SEASON) + 1)
    if not len(lags):
        return 1
    errors = np.array([_error(values, Difference(int(lag), ratio)) for lag in lags])
    errors = errors * (1 + 2 / np.sqrt(len(values) - lags))  # a few changes may agree by chance
    if errors.min() >= min(0.9 * _error(values, Difference(1, ratio)), _error_without_season(values)) - 1e-9:
        return 1
    # Two seasons do as well as one, and by chance better.
    margin = np.where(lags[errors.argmin()] % lags == 0, 1.4, 1.15)
    return int(lags[errors <= margin * errors.min() + 1e-9][0])


def chosen_difference(values: Array, options: Settings, positive: bool) -> Difference:
    """Return what to learn, given the training values. Ratios need a series that is `positive` throughout."""
    learn, lag = options.get("learn", "auto"), options.get("lag", "auto")
    if learn == "values":
        return Difference()
    if learn == "ratios" and not positive:
        raise UserError(tr('Ratios need a series whose values are all above 0. Set “learn” to "changes".'))
    if (fewest := 2 + (1 if lag == "auto" else lag)) > len(values):
        if learn == lag == "auto":
            return Difference()
        raise UserError(tr("These changes or ratios need at least {count} training values.", count=fewest))
    values = values / (np.abs(values).max() or 1)  # so that squares fit a float
    recent = values if lag != "auto" else values[-_MOST_VALUES:]

    def best(ratio: bool) -> Difference:
        return Difference(_best_lag(recent, ratio) if lag == "auto" else lag, ratio)

    difference = best(learn == "ratios")
    if learn != "auto":
        return difference
    if positive and len(values) >= _FEWEST_FOR_RATIOS:
        ratios = best(True)
        steadier = _error(recent, ratios) < 0.9 * _error(recent, difference) - 1e-9
        if steadier and _latest_error(recent, ratios) < 1.1 * _latest_error(recent, difference):
            difference = ratios
    return Difference() if lag == "auto" and difference.lag == 1 and is_stationary(values) else difference


def difference_note(column: str, difference: Difference) -> Note:
    """Return the note that says what is learnt."""
    if not difference.lag:
        fact = Phrase("The network learns the values of “{column}” as they are.")
    elif difference.lag == 1 and difference.ratio:
        fact = Phrase("The network learns the ratio of each “{column}” to the one before.")
    elif difference.lag == 1:
        fact = Phrase("The network learns the change in “{column}” from one time step to the next.")
    elif difference.ratio:
        fact = Phrase("The network learns the ratio of each “{column}” to the one a season before ({lag} time steps).")
    else:
        fact = Phrase("The network learns the change in “{column}” over a season of {lag} time steps.")
    return Note(tr(fact, column=column, lag=difference.lag), tr("“learn” and “lag” choose otherwise."), informs=True)
