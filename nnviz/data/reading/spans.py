"""A long column left where it lies in the file's bytes, so that its cells need not become Python strings."""

from dataclasses import dataclass, replace

import numpy as np

from nnviz.core.arrays import Array

WIDEST = 64  # bytes of a cell that can be gathered; the buffer is padded by this much
_LONGEST_NUMBER = 21
_MOST_DIGITS = 19  # fit in 64 bits
_POWERS = np.array([float(10**power) for power in range(23)])  # those that a float holds exactly
_LOW_BYTES = np.array([256**count - 1 for count in range(9)], np.uint64)
_FEW = 32
_BLOCK = 16_384  # rows that stay in the processor's cache


@dataclass(frozen=True)
class Spans:
    buffer: bytes  # UTF-8
    before: Array  # where the separator or line end before each cell is
    after: Array
    quoted_until: int = 0  # up to this byte, a cell may be in quotation marks

    def take(self, rows: slice | Array) -> "Spans":
        return replace(self, before=self.before[rows], after=self.after[rows])

    def _bounds(self) -> tuple[Array, Array]:
        starts, ends = self.before + 1, self.after
        if self.quoted_until:
            quoted = (np.frombuffer(self.buffer, np.uint8)[starts] == ord('"')) & (starts < self.quoted_until)
            starts, ends = starts + quoted, ends - quoted
        return starts, ends

    def _gathered(self, starts: Array, size: int) -> Array:
        windows = np.ndarray(len(self.buffer) - size + 1, f"V{size}", self.buffer, strides=(1,))
        return windows[starts].view(np.uint8).reshape(-1, size)

    def texts(self) -> list[str]:
        starts, ends = self._bounds()
        return [self.buffer[start:end].decode() for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]

    def distinct(self) -> tuple[list[str], Array] | None:
        """The different cells in the order they came, and which of them each row has; None for long cells."""
        starts, ends = self._bounds()
        lengths = ends - starts
        count = int(lengths.max()) // 8 + 1
        if count * 8 > WIDEST:
            return None
        words = self._gathered(starts, count * 8).view("<u8").T.copy()
        hashes = np.zeros(len(starts), np.uint64)
        for place, word in enumerate(words):
            word &= _LOW_BYTES[np.clip(lengths - 8 * place, 0, 8)]
            hashes = (hashes ^ (hashes >> np.uint64(29)) ^ word) * np.uint64(0x9E3779B97F4A7C15)
        ordered = np.sort(hashes)
        found = ordered[np.r_[True, ordered[1:] != ordered[:-1]]]
        if len(found) < _FEW:
            codes = (hashes >= found[1:, None]).sum(0, np.uint8).astype(np.intp)
        else:
            codes = np.searchsorted(found, hashes)
        firsts = np.full(len(found), len(codes))
        np.minimum.at(firsts, codes, np.arange(len(codes)))
        if not all((word == word[firsts][codes]).all() for word in words):
            return None  # two cells with one hash
        return self.take(np.sort(firsts)).texts(), firsts.argsort().argsort()[codes]

    def decimals(self, mark: str) -> Array:
        """The cells that are written like -12.5 or 1.25e-03, as numbers, and NaN for all others."""
        blocks = range(0, len(self.before), _BLOCK)
        return np.concatenate([self.take(slice(row, row + _BLOCK))._decimals(mark) for row in blocks])

    def _decimals(self, mark: str) -> Array:
        starts, ends = self._bounds()
        codes = np.frombuffer(self.buffer, np.uint8)
        exponents: Array | int = 0
        raised = codes.take(ends - 4, mode="clip") | 32 == ord("e")
        if raised.any():
            sign, tens, ones = (codes.take(ends - back, mode="clip") for back in (3, 2, 1))
            tens, ones = tens - ord("0"), ones - ord("0")
            raised &= ((sign == ord("+")) | (sign == ord("-"))) & (tens < 10) & (ones < 10) & (ends - starts > 4)
            exponents = np.where(sign == ord("-"), -1, 1) * (tens * 10 + ones) * raised
            ends = ends - 4 * raised
        lengths = np.minimum(ends - starts, 255).astype(np.uint8)
        size = min(int(lengths.max()) or 1, _LONGEST_NUMBER)
        chars = self._gathered(starts, size).T.copy()
        places = np.arange(size, dtype=np.uint8)[:, None]
        chars *= places < lengths
        spaced = chars[0] == ord(" ")
        negative = (chars[0] == ord("-")) | (spaced & (chars[min(1, size - 1)] == ord("-")))
        is_point = chars == ord(mark)
        chars -= ord("0")
        is_digit = chars < 10
        digits, points = is_digit.sum(0, np.uint8), is_point.sum(0, np.uint8)
        plain = (
            (digits + points + spaced + negative == lengths) & (points < 2) & (digits > 0) & (digits <= _MOST_DIGITS)
        )

        chars *= is_digit
        scales = is_digit * np.uint8(9) + np.uint8(1)
        whole = np.zeros(len(starts), np.uint64)
        for place in range(0, size, 4):  # four digits at a time fit in 16 bits
            scale, part = np.ones(len(starts), np.uint16), np.zeros(len(starts), np.uint16)
            for k in range(place, min(place + 4, size)):
                scale *= scales[k]
                part = part * scales[k] + chars[k]
            whole = whole * scale + part
        shift = (lengths - 1 - (is_point * places).sum(0, np.uint8)) * (points > 0) - exponents
        plain &= (shift >= 0) & (shift < len(_POWERS))
        values = _quotient(whole * plain, _POWERS.take(shift, mode="clip"))
        values *= 1 - 2 * negative.view(np.int8)
        values[~plain] = np.nan
        return values


def _quotient(whole: Array, power: Array) -> Array:
    """whole / power, rounded as `float` rounds the same digits, also where `whole` is too long for a float."""
    near = whole.astype(float)
    quotient = near / power
    if near.max() < 2**53:
        return quotient
    # Dekker's exact product gives the remainder of the division.
    (a, b), (c, d), product = _halves(quotient), _halves(power), quotient * power
    lost = (a * c - product) + a * d + b * c + b * d
    remainder = (near - product) - lost + (whole - near.astype(np.uint64)).view(np.int64)
    return quotient + remainder / power


def _halves(values: Array) -> tuple[Array, Array]:
    spread = values * (2**27 + 1)
    high = spread - (spread - values)
    return high, values - high
