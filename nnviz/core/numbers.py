"""Numbers as a person would round and write them."""

import math
from decimal import ROUND_HALF_UP, Context, Decimal

import numpy as np

_WIDE = Context(prec=400, rounding=ROUND_HALF_UP)
_SMALL, _LARGE = Decimal("1e-6"), Decimal("1e9")
_DIGITS = 14  # significant; any after these are binary dust
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_HALF_WIDTH = _FULL_WIDTH | str.maketrans("。｡、−–—【】\u3000\u00a0", "..,---[]  ")


def half_width(text: str) -> str:
    """Return typed digits and signs as an English keyboard gives them, so that −０。5 becomes -0.5."""
    return text.translate(_HALF_WIDTH).strip()


def typed_number(text: str) -> float | None:
    """Return the finite number that was typed, or None."""
    try:
        value = float(half_width(text))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def decimal(value: float, digits: int = _DIGITS) -> Decimal:
    """Return a number without binary dust, so that 0.3775 is a tie and rounds up as it does on paper."""
    return Decimal(f"{value:.{digits}g}")


def to_place(number: Decimal, place: int) -> Decimal:
    """Round a number to a multiple of 10**place."""
    return number.quantize(Decimal(1).scaleb(place), context=_WIDE)


def last_place(number: Decimal, decimals: int) -> int:
    """Return the last place to show: the chosen one, or two significant digits where that would show 0."""
    if abs(number) >= _LARGE:
        return number.adjusted() - max(decimals, 2)
    if number and not to_place(number, -decimals):
        return number.adjusted() - 1
    return max(-decimals, number.adjusted() - _DIGITS + 1)


def parts(number: Decimal) -> tuple[str, int]:
    """Return the digits with their sign, and the power of ten (0 for a number of ordinary size)."""
    if not number:
        return f"{abs(number):f}" if number.adjusted() > -13 else "0", 0
    power = 0 if _SMALL <= abs(number) < _LARGE else number.adjusted()
    return f"{number.scaleb(-power):f}".replace("-", "−"), power


def show(value: float, decimals: int) -> str:
    """Return a number as plain text for a label or tooltip."""
    number = decimal(value)
    if number == number.to_integral_value() and abs(number) < _LARGE:
        decimals = 0
    digits, power = parts(to_place(number, last_place(number, decimals)))
    return f"{digits}e{power}".replace("-", "−") if power else digits


def one_figure(value: float) -> float:
    """Round a suggested setting to one significant figure."""
    return float(f"{value:.1g}")


def dtype_of(precision: str) -> np.dtype:
    return np.dtype(np.float32 if precision == "single" else np.float64)


def round_step(rough: float) -> float:
    """Return the next of 1, 2, 5, 10…"""
    power = 10.0 ** math.floor(math.log10(rough))
    return power * next(k for k in (1, 2, 5, 10) if k * power >= rough * 0.999)
