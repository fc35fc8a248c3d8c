from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnviz.core import numbers
from nnviz.core.expression import Best, Sum, Var, call
from nnviz.core.formula import Formula
from nnviz.core.markup import Name, Symbol, latex, mathml
from tests.calculator import assert_line_holds

sizes = st.floats(1e-9, 1e11) | st.floats(0.01, 10)
values = st.builds(lambda size, sign: size * sign, sizes, st.sampled_from([-1, 1]))
SHAPES = [
    lambda a, b, c: a * b + c,
    lambda a, b, c: a - (b - c),
    lambda a, b, c: -(a + b) * -c,
    lambda a, b, c: a / (b * c),
    lambda a, b, c: (a - b) ** 2 - c**2,
    lambda a, b, c: -(a**2) + (-b) ** 3 * c,
    lambda a, b, c: a * (1 - a) * (b - c),
]


def var(value, name="a"):
    return Var(Symbol(name), value)


def printed(value, expression, decimals=4):
    return latex(Formula(var(value, "r"), expression).line(decimals).in_numbers)


@given(st.sampled_from(SHAPES), values, values, values, st.integers(1, 10))
def test_a_calculator_gets_the_printed_result(shape, a, b, c, decimals):
    result, last_place = assert_line_holds(printed(shape(a, b, c), shape(var(a), var(b), var(c)), decimals))
    assert abs(result - shape(a, b, c)) <= 0.5001 * last_place + 1e-13 * abs(result)


@given(st.lists(st.floats(-5, 5), min_size=1, max_size=40))
def test_a_long_sum_still_adds_up(terms):
    assert_line_holds(printed(np.sum(np.square(terms)), Sum("i", var(terms) * var(terms))))


def test_operands_grow_only_as_many_digits_as_the_result_needs():
    assert printed(1000 * 0.1234567, var(1000) * var(0.1234567), 2) == r"1000 \times 0.12346 = 123.46"


def test_a_large_result_is_not_padded_with_digits_that_it_lacks():
    assert printed(1000000.09765625, var(0.3125) * var(0.3125) + var(1e6), 8).endswith("= 1000000.0976562")


def test_a_tie_rounds_as_it_does_on_paper():
    assert printed(0.0275 + 0.35, var(0.0275) + var(0.35), 3) == "0.028 + 0.35 = 0.378"


def test_digits_that_single_precision_got_wrong_are_not_shown():
    third = np.float32(1) / np.float32(3)
    assert printed(third, var(1) / var(3), 10) == r"\frac{1}{3} = 0.3333333"


def test_rounding_dust_is_shown_as_zero():
    assert printed(0.1 + 0.2 - 0.3, var(0.1 + 0.2) - var(0.3)) == "0.3 - 0.3 = 0.0000"


def test_the_chosen_term_of_a_long_sum_is_shown():
    assert "0.007" in printed(28.007, Sum("i", var([1, 2, 3, 0.007, 4, 5, 6, 7]), keep=3))


def test_close_rivals_get_the_digits_that_tell_them_apart():
    line = printed(3, Best("argmin", "j", var([0.9, 0.123402, 0.123401])))
    assert "0.123402" in line
    assert_line_holds(line)


@pytest.mark.parametrize(("value", "text"), [(-0.0, "0"), (0.00002, "0.000020"), (-3e-9, "−3.0e−9"), (2.5, "2.5000")])
def test_a_small_number_is_never_shown_as_zero(value, text):
    assert numbers.show(value, 4) == text


def test_a_columns_name_stays_text_in_latex_and_mathml():
    line = Formula(var(1), call("abs", Var(Name("<b>a_b^{c}$"), -1))).line(2)
    assert r"\text{<b>a\_b\textasciicircum{}\{c\}\$}" in latex(line.whole)
    root = ElementTree.fromstring(mathml(line.whole))
    assert [each.text for each in root.iter("{http://www.w3.org/1998/Math/MathML}mtext")] == ["<b>a_b^{c}$"]
