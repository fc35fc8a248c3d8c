"""Small random changes to bytes, documents and arrays."""

import copy
from datetime import date
from math import inf, nan

import numpy as np

PIECES = [
    *(bytes([byte]) for byte in b",\"\n \t;#%-\0\xff{}[]=.'\\9"),
    b"",
    b"e999",
    "，".encode(),
    b"\xff\xff\xff\x7f",
]
ODD = [
    *(-1, 0, 1, 2, 3, 7, 10**6, 10**18, 10**400, 0.0, 0.5, -2.5, 1e-320, 1e29, 1e299, inf, nan, True, False),
    *("", " ", "x", "1", "²", "是", "all", "auto", "none", "a\0b", "a\0.toml", "{x}", "$x", "../x.csv", "9" * 5000),
    *([], [[]], [0], [1, 2], [-1], [[1.5]], [[1], []], ["x"], [True], [{}], [[[1]]], [10**6], {}, {"x": 1}, {"en": 1}),
    date(2024, 1, 31),
]


def spoilt_bytes(raw, rng):
    """Half of the changes fall near the start, where headers are."""
    raw, keeps_length = bytearray(raw), rng.random() < 0.5
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(min(len(raw), rng.choice([64, len(raw)])) or 1)
        piece = rng.choice([rng.choice(PIECES), rng.randbytes(1)])
        raw[at : at + (len(piece) if keeps_length else rng.randrange(3))] = piece
    return bytes(raw[: rng.randrange(len(raw) or 1)] if rng.random() < 0.1 else raw)


def _place(document, rng):
    """A container within the document, and one of its keys."""
    part = document
    while True:
        key = rng.choice(list(part) if isinstance(part, dict) else range(len(part)))
        if not (isinstance(part[key], dict | list) and part[key]) or rng.random() < 0.15:
            return part, key
        part = part[key]


def spoilt_document(document, rng, odd=ODD):
    """One value is replaced, dropped, doubled or taken from elsewhere in the document."""
    document = copy.deepcopy(document)
    (part, key), how = _place(document, rng), rng.random()
    if how < 0.1:
        del part[key]
    elif how < 0.15 and isinstance(part, list):
        part.append(part[key])
    elif how < 0.3:
        other, other_key = _place(document, rng)
        part[key] = copy.deepcopy(other[other_key])
    else:
        part[key] = rng.choice(odd)
    return document


def spoilt_array(array, rng):
    if rng.random() < 0.5 and array.size:
        array = array.astype(rng.choice([array.dtype, array.dtype, float]), order="C")
        with np.errstate(all="ignore"):
            array.flat[rng.randrange(array.size)] = np.array(rng.choice([-1, 0, 0.5, 99, 1e9, 1e300, inf, nan]))
        return array
    rows = np.atleast_1d(array)
    with np.errstate(all="ignore"):
        retyped = array.astype(rng.choice([bool, np.uint8, int, np.float16, float, ">f8"]))
    return rng.choice([rows[:0], rows[:1], rows[1:], rows[::-1], rows.T, rows[None], rows.ravel(), rows * 0, retyped])
