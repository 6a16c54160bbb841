import mpmath as mp
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import bfsurface
from bfsurface import models
from bfsurface.tables import read_table
from tests.independent import precise


def log_bf(scale=0.5, **inputs):
    return bfsurface.model("zellner-siow", **inputs).log_bf(scale=scale)


def r_squared(frame, columns):
    design = pd.get_dummies(frame[columns]).assign(intercept=1).to_numpy(float)
    residual = frame.y - design @ np.linalg.lstsq(design, frame.y)[0]
    return 1 - residual.var() / frame.y.var()


@pytest.fixture
def frame():
    a, b, noise = np.random.default_rng(2).normal(size=(3, 36))
    return pd.DataFrame({"a": a, "b": b, "site": list("xyz") * 12, "y": a + b / 3 + noise, "twice": 2 * a, "one": 1})


def test_a_second_mode_far_below_the_first_counts_in_full():
    case = {"n": 17, "p": 5, "r2": 0.987, "scale": 3e-9}
    assert log_bf(**case) == pytest.approx(precise.zellner_siow(**case), abs=1e-7)


def test_nested_models_are_the_ratio_of_two_integrals():
    case = {"n": 40, "p": 5, "r2": 0.62, "p0": 2, "r2_0": 0.41, "scale": 0.5}
    assert log_bf(**case) == pytest.approx(precise.zellner_siow(**case), abs=1e-7)


@pytest.mark.parametrize(
    ("predictors", "covariates", "p", "p0"),
    [(["a", "b"], [], 2, 0), (["b"], ["a", "site"], 4, 3), (["site"], ["a", "twice"], 3, 1)],
)
def test_a_file_and_its_summary_agree(frame, predictors, covariates, p, p0):
    null = {"p0": p0, "r2_0": r_squared(frame, covariates)} if p0 else {}
    expected = log_bf(n=36, p=p, r2=r_squared(frame, predictors + covariates), **null)
    model = bfsurface.model("zellner-siow", frame, y="y", predictors=predictors, covariates=covariates)
    assert model.log_bf(scale=0.5) == pytest.approx(expected, abs=1e-9)
    assert log_bf(**model.record.words()) == model.log_bf(scale=0.5)


@given(st.floats(-30, 30), st.integers(2, 10**5), st.floats(0.01, 10))
def test_one_balanced_factor_is_the_t_test(t, size, scale):
    n = 2 * size
    expected = bfsurface.model("ttest", t=t, n1=size, n2=size).log_bf(scale=2 * scale)
    assert log_bf(scale, n=n, p=1, r2=t**2 / (t**2 + n - 2)) == pytest.approx(expected, abs=1e-6)


def test_the_factor_is_continuous_and_tends_to_one_as_the_prior_collapses():
    assert np.abs(np.diff([log_bf(n=50, p=3, r2=r2) for r2 in np.linspace(0, 0.3, 40)], 6)).max() < 1e-6
    assert log_bf(1e-20, n=50, p=3, r2=0.5, p0=1, r2_0=0.2) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"n": 4}, "n must be at least"),
        ({"r2": 1}, "perfect fit"),
        ({"p0": 3, "r2_0": 0.1}, "p0 must be below"),
        ({"p0": 1}, "r2_0 is needed"),
        ({"r2_0": 0.1}, "p0 must be at least 1"),
        ({"p0": 1, "r2_0": 0.6}, "nested"),
    ],
)
def test_impossible_summaries_are_refused(inputs, message):
    with pytest.raises(bfsurface.InputError, match=message):
        log_bf(**{"n": 30, "p": 3, "r2": 0.5} | inputs)


@pytest.mark.parametrize(("predictors", "message"), [("one", "same value"), ("a,twice", "other units")])
def test_predictors_that_add_nothing_are_refused(frame, predictors, message):
    with pytest.raises(bfsurface.InputError, match=message):
        bfsurface.model("zellner-siow", frame, y="y", predictors=predictors)


@pytest.mark.parametrize("decimals", [9, 4, 2])
def test_one_predictor_in_two_units_is_refused_by_name(frame, decimals):
    frame = frame.assign(cm=(170 + 9 * frame.a).round(1), inches=lambda frame: (frame.cm / 2.54).round(decimals))
    with pytest.raises(bfsurface.InputError, match="'inches' is 'cm' in other units"):
        bfsurface.model("zellner-siow", frame, y="y", predictors="cm,b,inches")


def test_predictors_that_differ_by_more_than_rounding_are_ordinary(frame):
    frame = frame.assign(a=frame.a.round(4), near=(frame.a + frame.b / 1000).round(4))
    expected = log_bf(n=36, p=2, r2=r_squared(frame, ["a", "near"]))
    assert log_bf(data=frame, y="y", predictors="a,near") == pytest.approx(expected)


def test_a_formula_tests_each_term_without_those_that_contain_it(frame):
    frame = frame.assign(square=frame.b**2, in_y=frame.a * (frame.site == "y"), in_z=frame.a * (frame.site == "z"))
    null_and_added = {
        "a": (["site", "square"], ["a"], 3, 4),
        "site": (["a", "square"], ["site"], 2, 4),
        "b^2": (["a", "site", "in_y", "in_z"], ["square"], 5, 6),
        "a:site": (["a", "site", "square"], ["in_y", "in_z"], 4, 6),
    }
    tests = models.find("zellner-siow").term_tests(read_table(frame), {"formula": "y ~ a*site + b^2"})
    assert [test.label for test in tests] == [*null_and_added]
    for test, (null, added, p0, p) in zip(tests, null_and_added.values(), strict=True):
        model = bfsurface.model("zellner-siow", frame, **test.inputs)
        expected = log_bf(n=36, p=p, r2=r_squared(frame, null + added), p0=p0, r2_0=r_squared(frame, null))
        assert model.log_bf(scale=0.5) == pytest.approx(expected)
        assert model.record.describe().h1 == f"an effect of {test.label} on y"
        assert (model.record.term_estimate is None) == (p - p0 > 1)


@pytest.mark.parametrize(
    ("n", "p", "r2"), [(5, 3, 0.4), (30, 1, 0.0), (51, 4, 0.82), (2000, 40, 0.03), (12, 2, 0.99999)]
)
def test_automatic_bayes_factors_match_their_closed_forms(n, p, r2):
    rivals, left, half = bfsurface.model("zellner-siow", n=n, p=p, r2=r2).rivals(), 1 - mp.mpf(r2), mp.mpf(p + 1) / 2

    def at(g):
        return (1 + g) ** ((n - 1 - p) / 2) * (1 + g * left) ** (-(n - 1) / 2)

    robust = mp.hyp2f1(half, (n - 1) / 2, half + 1, (1 - 1 / left) * (p + 1) / (n + 1)) / (p + 1)
    expected = {
        "BIC": left ** (-n / 2) * mp.mpf(n) ** (-p / 2),
        "Fractional": mp.gammaprod([(n - p - 1) / 2, half], [(n - 1) / 2, 0.5]) * left ** (-(n - p - 2) / 2),
        "Unit information": at(mp.mpf(n)),
        "Hyper-g": mp.hyp2f1((n - 1) / 2, 1, half + 1, r2) / (p + 1),
        "Hyper-g/n": mp.quad(lambda g: at(g) * (1 + g / n) ** -1.5 / (2 * n), [0, *10.0 ** np.arange(-2, 9), mp.inf]),
        "Robust": robust * (mp.mpf(n + 1) / (p + 1)) ** (-p / 2) * left ** (-(n - 1) / 2),
    }
    assert rivals == pytest.approx({name: float(mp.log(value)) for name, value in expected.items()}, abs=1e-7)


def test_a_coefficients_t_gives_what_its_r_squared_does():
    by_t, by_r2 = (
        bfsurface.model("zellner-siow", **each) for each in ({"t": -3, "df": 27}, {"n": 29, "p": 1, "r2": 0.25})
    )
    assert by_t.log_bf() == pytest.approx(by_r2.log_bf())
    assert by_t.rivals() == pytest.approx(by_r2.rivals())


@pytest.mark.parametrize(("t", "df"), [(1.2, 38), (-3, 4), (0, 10)])
def test_one_slope_has_the_ceiling_of_a_noncentral_t(t, df):
    peak = stats.nct.logpdf(t, df, t + np.linspace(-1, 1, 2001)).max() - stats.t.logpdf(t, df)
    assert bfsurface.model("zellner-siow", t=t, df=df).record.ceiling({}) == pytest.approx(peak, abs=1e-6)


@given(st.integers(1, 30), st.integers(1, 500), st.floats(0, 0.999), st.floats(0, 0.999))
def test_no_scale_passes_the_ceiling_of_one_added_column(p0, df, r2_0, partial):
    inputs = {"n": p0 + 2 + df, "p": p0 + 1, "r2": r2_0 + partial * (1 - r2_0), "p0": p0, "r2_0": r2_0}
    model = bfsurface.model("zellner-siow", **inputs)
    assert model.log_bf(scale=np.geomspace(1e-4, 1e4, 17)).max() <= model.record.ceiling({}) + 1e-6


def test_each_automatic_bayes_factor_is_drawn_in_its_own_way():
    surface = bfsurface.model("zellner-siow", n=40, p=2, r2=0.2).surface(points=5)
    lines = [trace.line for trace in surface.plot().data if trace.name in surface.record.analysis.rivals({})]
    assert len(lines) == len({line.dash for line in lines}) == 6
