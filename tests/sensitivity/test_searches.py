"""Roots, extremes, areas and distances, on formulas for which they are known."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

CUT = math.log(3)
SQUARE = {"x": (-1, 1, 0), "y": (-1, 1, 0)}


@settings(max_examples=30)
@given(st.floats(-0.9, 0.9), st.floats(-6, -2), st.sampled_from([2, 5, 101]), st.sampled_from([-1, 1]))
def test_all_four_roots_of_a_narrow_peak(verdict_of, centre, decades, points, sign):
    width = 10**decades
    verdict = verdict_of(lambda x: sign * (2 - ((x - centre) / width) ** 2), {"x": (-1, 1, 1)}, points=points)
    inner, outer = math.sqrt(2 - CUT), math.sqrt(2 + CUT)
    assert verdict.crossings["x"] == pytest.approx(centre + width * np.array([-outer, -inner, inner, outer]), abs=1e-9)
    assert (verdict.max_log_bf if sign > 0 else -verdict.min_log_bf) == pytest.approx(2, abs=1e-7)
    assert verdict.status == "fragile"
    assert verdict.nearest.at["x"] == pytest.approx(centre + width * outer, abs=1e-8)


@pytest.mark.parametrize("height", [1e-7, -1e-7])
def test_a_peak_that_grazes_the_threshold(verdict_of, height):
    verdict = verdict_of(lambda x: CUT + height - (x - 0.31234) ** 2, {"x": (-1, 1, 0)})
    expected = [0.31234 - height**0.5, 0.31234 + height**0.5] if height > 0 else []
    assert verdict.crossings["x"] == pytest.approx(expected, rel=1e-7)
    assert verdict.holds is (height < 0)


def test_many_roots_on_a_log_axis(verdict_of):
    verdict = verdict_of(lambda x: CUT + np.sin(3 * np.log(x)), {"x": (1e-6, 1e6, 2, "log")}, points=3)
    assert verdict.crossings["x"] == pytest.approx(np.exp(np.arange(-13, 14) * np.pi / 3), rel=1e-9)
    assert [point.rising for point in verdict.tipping_points["x"][13:15]] == [True, False]


def test_a_threshold_of_one_has_one_crossing(verdict_of):
    verdict = verdict_of(lambda x: x - 0.25, {"x": (-1, 1, 1)}, threshold=1)
    assert verdict.crossings["x"] == pytest.approx([0.25])
    assert verdict.nearest.distance == pytest.approx(0.375)


@pytest.mark.parametrize("high", [200, 10**9])
def test_a_whole_number_axis_gives_the_first_value_past_a_crossing(verdict_of, high):
    verdict = verdict_of(lambda n: (n - 100) / 10, {"n": (1, high, 150, "whole")}, points=5)
    assert verdict.crossings == {"n": [90, 111]}
    assert verdict.nearest.at == {"n": 110}


def test_extremes_and_the_nearest_change_keep_to_whole_numbers(verdict_of):
    axes = {"n": (0, 1000, 400, "whole"), "x": (0, 1, 0.5)}
    verdict = verdict_of(lambda n, x: 4 - ((n - 417.3) / 100) ** 2 - (x - n / 900) ** 2, axes, points=4)
    assert verdict.largest.at == pytest.approx({"n": 417, "x": 417 / 900}, abs=1e-4)
    n, x = np.meshgrid(np.arange(1001), np.linspace(0, 1, 2001))
    changed = 4 - ((n - 417.3) / 100) ** 2 - (x - n / 900) ** 2 < CUT
    assert verdict.nearest.distance == pytest.approx(np.hypot(n / 1000 - 0.4, x - 0.5)[changed].min(), abs=1e-4)


def test_a_mask_is_not_a_crossing_and_hides_none_beside_it(verdict_of):
    verdict = verdict_of(lambda x: 4 * x, {"x": (-1, 1, 1)}, mask=lambda x: (x > -0.5) & (x < CUT / 4 - 1e-4))
    assert verdict.crossings["x"] == pytest.approx([CUT / 4])


def test_the_top_of_a_curved_ridge(verdict_of):
    verdict = verdict_of(lambda x, y: 5 - (x - 0.613) ** 2 - 1000 * (y - x**2) ** 2, SQUARE, points=5)
    assert verdict.max_log_bf == pytest.approx(5, abs=1e-8)
    assert verdict.largest.at == pytest.approx({"x": 0.613, "y": 0.613**2}, abs=1e-4)
    assert (verdict.largest.edges, verdict.smallest.edges) == ((), ("x", "y"))
    assert verdict.smallest.at == {"x": -1, "y": -1}


def test_a_narrow_peak_beats_a_broad_hill(verdict_of):
    def formula(x, y):
        return np.maximum(3 - x**2 - y**2, 4 - ((x - 0.713) ** 2 + (y + 0.457) ** 2) / 0.008**2)

    assert verdict_of(formula, SQUARE).max_log_bf == pytest.approx(4)


def test_an_extreme_against_a_mask_says_so(verdict_of):
    verdict = verdict_of(lambda x, y: 5 + x - y**2, SQUARE, mask=lambda x, y: x > 0.503)
    assert verdict.max_log_bf == pytest.approx(5.503, abs=1e-5)
    assert (verdict.largest.by_mask, verdict.smallest.by_mask) == (True, False)
    assert "edge of the masked area" in verdict.details


@settings(max_examples=15)
@given(st.floats(0, 2 * math.pi), st.floats(0.01, 0.9), st.sampled_from([3, 101]))
def test_the_nearest_change_is_the_foot_of_the_perpendicular(verdict_of, angle, reach, points):
    cos, sin = math.cos(angle), math.sin(angle)
    nearest = verdict_of(lambda x, y: CUT + reach - x * cos - y * sin, SQUARE, points=points).nearest
    assert nearest.distance == pytest.approx(reach / 2, abs=2e-6)
    assert nearest.at == pytest.approx({"x": reach * cos, "y": reach * sin}, abs=2e-3)
    assert nearest.log_bf < CUT
    assert nearest.conclusion == "inconclusive"


def test_three_axes(verdict_of):
    axes = SQUARE | {"z": (0.01, 100, 1, "log")}
    verdict = verdict_of(lambda x, y, z: 2 + x + y + np.log10(z) / 2, axes, vary=list(axes), points=11)
    assert (verdict.min_log_bf, verdict.max_log_bf) == pytest.approx((-1, 5))
    assert verdict.nearest.distance == pytest.approx((2 - CUT) / math.sqrt(12), abs=1e-5)
    assert verdict.crossings["z"] == pytest.approx([10 ** (2 * (CUT - 2))])
    assert verdict.region.shape == (11, 11, 11)


@pytest.mark.parametrize(
    ("evidence", "name", "width"), [("kass-raftery", "positive", 2), ("jeffreys", "moderate", math.log(10 / 3))]
)
def test_shares_are_areas_on_the_plotted_scale(verdict_of, evidence, name, width):
    axes = {"x": (math.exp(-4), math.exp(6), 1, "log")}
    verdict = verdict_of(lambda x: np.log(x), axes, mask=lambda x: x > math.exp(5.5), points=2001, evidence=evidence)
    assert verdict.shares[f"{name} for H1"] == pytest.approx(width / 10, abs=1e-3)
    assert verdict.shares[f"{name} for H0"] == pytest.approx(width / 10, abs=1e-3)
    assert verdict.shares["masked"] == pytest.approx(0.05, abs=1e-3)
    assert sum(verdict.shares.values()) == pytest.approx(1)
    assert sum(verdict.conclusion_shares.values()) == pytest.approx(1)


def test_the_region_is_the_island_that_holds_your_prior(verdict_of):
    axes = {"x": (-1, 1, 0.4), "y": (-1, 1, 0.1)}
    verdict = verdict_of(lambda x, y: CUT + 0.09 - (np.abs(x) - 0.5) ** 2 - y**2, axes, points=201)
    assert verdict.region_share == pytest.approx(math.pi * 0.09 / 4, rel=0.01)
    assert verdict.conclusion_shares["h1"] == pytest.approx(2 * verdict.region_share, rel=0.01)
    assert not verdict.region[:100].any()


def test_the_box_finds_a_reversal_inside_eight_dimensions(verdict_of):
    centres = dict(zip("abcdefgh", np.linspace(-0.8, 0.7, 8), strict=True))

    def formula(**values):
        return 4 - 8 * np.exp(-sum((values[name] - centre) ** 2 for name, centre in centres.items()))

    verdict = verdict_of(formula, dict.fromkeys(centres, (-1, 1, 1)))
    assert verdict.min_log_bf > CUT
    assert (verdict.status, verdict.box.holds) == ("fragile", False)
    assert verdict.box.min_log_bf == pytest.approx(-4, abs=1e-7)
    assert verdict.box.smallest.at == pytest.approx(centres, abs=1e-3)
    assert verdict.box.max_log_bf >= verdict.max_log_bf
    assert "evidence for no effect" in verdict.headline
    assert "reversed the conclusion" in verdict.details


def test_the_box_keeps_a_needle_that_only_the_surface_meets(verdict_of):
    axes = SQUARE | {"z": (-1, 1, 0.123)}
    verdict = verdict_of(lambda x, y, z: 2 + np.where(np.abs(z - 0.123) < 1e-9, 5 - x**2 - y**2, 0), axes)
    assert verdict.box.max_log_bf == verdict.max_log_bf == pytest.approx(7)


@pytest.mark.parametrize("seconds", [1e-5, 1e-4, 1e-3])
def test_a_costly_model_is_asked_for_about_two_seconds_of_work(verdict_of, seconds):
    axes = SQUARE | {"z": (-1, 1, 0), "w": (-1, 1, 0)}
    verdict = verdict_of(lambda x, y, z, w: 3 - 4 * (x - 0.33) ** 2 - (y + 0.2) ** 2 + z * w, axes, seconds=seconds)
    assert sum(verdict.analysis.model.inputs["calls"][1:]) * seconds < 2.5
    assert verdict.max_log_bf == pytest.approx(3, abs=1e-6)
    assert verdict.crossings["x"][-1] == pytest.approx(0.33 - math.sqrt((2.96 - CUT) / 4), rel=1e-6)


@pytest.mark.parametrize("root", [0, 1.234567e-3, -7.654321])
@pytest.mark.parametrize("reach", [10, 1e30])
def test_a_root_keeps_its_digits_in_a_vast_range(verdict_of, root, reach):
    verdict = verdict_of(lambda x: CUT + np.tanh(x - root), {"x": (-reach, 1.1 * reach, 5)})
    assert verdict.crossings["x"] == pytest.approx([root], rel=1e-7, abs=0)
    assert "with x = 5." in verdict.details
