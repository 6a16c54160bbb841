import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

from bfsurface.models.anova.design import FactorialDesign
from bfsurface.models.anova.lattices import ScaledMatrix, ScaleGrid, ScaleInterpolator, bracket_peaks
from bfsurface.models.anova.likelihood import PatternLikelihood
from bfsurface.models.anova.patterns import Patterns
from bfsurface.models.anova.strata import TOLERANCE, Component, Quadrature, Stratum


def logs(low, high):
    return st.floats(low, high).map(lambda power: 10**power)


@settings(max_examples=25)
@given(logs(0, 3), st.integers(1, 12), logs(-2, 3), logs(-3, 6), logs(-9, 2), logs(-3, 2), st.booleans())
def test_the_nested_rule_is_the_plain_double_integral(df, term_df, ratio, f, fixed, random, between):
    """One random effect and one term, in either stratum, against a fine product rule with τ integrated by hand."""
    error, residual = Component(df, df * ratio, 3), Component(2 * df, 2 * df, 0)
    term = Component(term_df, term_df * f, df + 1)
    strata = Stratum(error, (term,) * between), Stratum(residual, (term,) * (not between))
    ours = Quadrature(strata, ScaleGrid(random, random)).log_marginal(ScaleGrid(fixed, fixed))
    steps = 0.15, min(0.3, df**-0.5)
    g, h = np.ix_(
        *(np.exp(np.arange(2 * np.log(r) - 10, 42, step)) for r, step in zip((fixed, random), steps, strict=True))
    )
    base = 1 + 3 * h
    variance = (base if between else 1) + term.weight * g
    squares = residual.squares + error.squares / base + term.squares / variance
    terms = -(df * np.log(base) + term_df * np.log(variance) + (3 * df + term_df) * np.log(squares)) / 2
    for own, r, step in zip((g, h), (fixed, random), steps, strict=True):
        terms += stats.invgamma.logpdf(own, 0.5, scale=r**2 / 2) + np.log(own * step)
    assert ours.item() == pytest.approx(special.logsumexp(terms), abs=TOLERANCE)


def test_the_nearest_orthogonal_design_of_balanced_data_is_their_own():
    rng, design = np.random.default_rng(0), FactorialDesign((2, 3, 2), (1, 2))
    spread = rng.normal(size=(40, 6)) * 2
    means, products = rng.normal(size=(1, 2, 6, 1)), (spread.T @ spread).reshape(1, 6, 1, 6, 1)
    data = Patterns(design, np.full((1, 6), 2.0), np.full((1, 2), 21.0), means, products, np.full((1, 1), 250.0))
    terms, random = design.terms[:-1], design.strata
    for near, own in zip(
        PatternLikelihood(data, terms, random).orthogonal, data.anova_table().strata(terms, random), strict=True
    ):
        for ours, theirs in zip(near.parts, own.parts, strict=True):
            assert vars(ours) == pytest.approx(vars(theirs), rel=0.01)


@given(logs(-3, 2), logs(-1, 1))
def test_a_sheet_interpolates_within_its_error(row, column):
    def function(a, b):
        return np.log1p(a**2 * b) - 3 * b

    rows, columns = ScaleGrid(1e-3, 1e2), ScaleGrid(0.1, 10)
    values = function(np.exp(rows.logs)[:, None], np.exp(columns.logs))
    value, error = ScaleInterpolator((rows, columns), values, np.full(values.shape, 1e-9)).at(
        np.array(row), np.array(column)
    )
    assert abs(value - function(row, column)) <= error < 1e-4


@given(st.floats(-40, 40), logs(-5, 0))
def test_zoom_finds_a_peak_however_narrow(peak, width):
    low, high, top = bracket_peaks(lambda x: -(((x - peak) / width) ** 2) / 2, np.array([-50.0]), np.array([50.0]), 18)
    assert peak - 12 * width < low < peak - 6 * width
    assert peak + 6 * width < high < peak + 12 * width
    assert top > -0.5


def test_a_product_in_logs_is_right_or_nan():
    left, right = np.array([[1e4, 0], [9400, -900]]), np.array([[-900.0], [0]])
    product = ScaledMatrix.of_logs(left).log_inner(ScaledMatrix.of_logs(right))
    assert product[0, 0] == pytest.approx(9400, abs=1e-9)
    assert np.isnan(product[1, 0])
