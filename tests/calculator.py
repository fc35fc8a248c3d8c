"""A pocket calculator for printed LaTeX. It shares no code with the formulas that it checks."""

import re

import numpy as np


def _group(text, start):
    """The contents of the braces that open at `start`, and where they end."""
    depth = 0
    for end in range(start, len(text)):
        depth += {"{": 1, "}": -1}.get(text[end], 0)
        if depth == 0:
            return text[start + 1 : end], end + 1
    raise ValueError(text)


def _expand(text, command, rewrite):
    while (start := text.find(command + "{")) >= 0:
        first, middle = _group(text, start + len(command))
        second, end = _group(text, middle)
        text = text[:start] + rewrite(first, second) + text[end:]
    return text


class Labelled(float):
    def __new__(cls, value, label):
        number = super().__new__(cls, value)
        number.label = label
        return number


def _underset(label, value):
    index = re.fullmatch(r"[^=]+=\s*(\d+)", label)
    return f"Labelled({value}, {index[1]})" if index else f"({value})"


FUNCTIONS = {
    "exp": np.exp, "ln": np.log, "tanh": np.tanh, "sin": np.sin, "cos": np.cos, "sgn": np.sign, "floor": np.floor,
    "sqrt": np.sqrt, "abs": abs,
    "max": lambda *terms: max(terms), "min": lambda *terms: min(terms), "Labelled": Labelled, "float": float,
    "argmin": lambda *terms: min(terms).label, "argmax": lambda *terms: max(terms).label,
}  # fmt: skip


def calculate(latex):
    text = _expand(latex, r"\underset", _underset)
    text = _expand(text, r"\frac", lambda above, below: f"(({above})/({below}))")
    text = re.sub(r"\\mathrm\{(\w+)\}", r"\1", text).replace(r",\cdots", "")
    text = re.sub(r"\|([^|]*)\|", r"abs(\1)", text)
    for old, new in {
        r"\times": "*",
        r"\sqrt": "sqrt",
        r"\ge": ">=",
        "^": "**",
        "[": "float(",
        "]": ")",
    }.items():
        text = text.replace(old, new)
    with np.errstate(all="ignore"):
        return float(eval(text.replace("{", "(").replace("}", ")"), {"__builtins__": {}}, FUNCTIONS))


def assert_line_holds(numbers):
    """The working, typed into a calculator, gives the printed result to its last digit."""
    working, _, result = numbers.rpartition(" = ")
    digits, power = re.fullmatch(r"(-?[\d.]+)(?: \\times 10\^\{(-?\d+)\})?", result).groups()
    last_place = 10.0 ** (int(power or 0) - len(digits.partition(".")[2]))
    dust = 4 * np.spacing(abs(calculate(result)))  # at an exact tie, this calculator's own rounding would decide
    assert abs(calculate(working) - calculate(result)) <= 0.500001 * last_place + dust, numbers
    return calculate(result), last_place
