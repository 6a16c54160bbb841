import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bfsurface.plots.levels import further_levels, level_text, round_levels
from bfsurface.plots.theme import DARK, LIGHT, STOPS
from bfsurface.plots.ticks import category_lines
from bfsurface.text.display import Display

PLAIN = Display("bf10", "none", "jeffreys")


def read(text):
    """The natural log of a label."""
    text = text.replace(",", "")
    if text.startswith("1/"):
        return -math.log(float(text[2:]))
    mantissa, _, power = text.partition(" × ") if "×" in text else ("1", "", text)
    if power.isascii():
        return math.log(float(text))
    return math.log(float(mantissa)) + math.log(10) * int(
        power[2:].translate(str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789"))
    )


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(0.09, 40, "1/10 1/3 1 3 10 30"), (5e-4, 200, "10⁻³ 1/100 1/10 1 10 100"), (0.6, 2.1, "1/1.5 1 1.5 2")],
)
def test_an_axis_of_evidence_reads_in_plain_bayes_factors(low, high, expected):
    assert " ".join(level_text(at, PLAIN) for at in round_levels(math.log(low), math.log(high), PLAIN)) == expected


@given(st.floats(-2000, 2000) | st.floats(-9, 9), st.floats(-2, 3), st.sampled_from(["bf10", "bf01"]))
def test_every_level_lies_in_its_range_and_its_label_is_true(low, log_width, direction):
    display, high = Display(direction, "none", "jeffreys"), low + 10**log_width
    levels = round_levels(low, high, display)
    assert levels
    for level in levels:
        assert low - 1e-6 <= level <= high + 1e-6
        assert display.sign * read(level_text(level, display)) == pytest.approx(level, abs=1e-6)


@pytest.mark.parametrize(("low", "high"), [(221, 222), (150, 222), (-500, -480), (0.1, 0.4), (5000, 9000)])
@pytest.mark.parametrize("log_base", ["none", "e", "10"])
def test_a_surface_within_one_class_still_has_contours(low, high, log_base):
    assert 2 <= len(further_levels(np.linspace(low, high, 100), Display("bf10", log_base, "jeffreys"))) <= 8


@pytest.mark.parametrize(("theme", "way"), [(LIGHT, -1), (DARK, 1)])
def test_lightness_changes_one_way_from_no_evidence_and_most_of_all_near_it(theme, way):
    for side in (1, -1):
        lightness = theme.rgb([side * stop for stop in STOPS if stop >= 0]) @ [0.299, 0.587, 0.114]
        assert (way * np.diff(lightness) > 3).all()
        assert abs(lightness[4] - lightness[0]) > abs(lightness[-1] - lightness[4])


def test_long_categories_are_wrapped_between_words():
    assert category_lines("Cognitive behavioural therapy", 10) == ["Cognitive", "behavioural", "therapy"]
