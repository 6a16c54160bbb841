"""What every test of one effect must obey, and each one's inputs."""

import mpmath as mp
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import bfsurface
from bfsurface import InputError

NAMES = ("ttest", "coefficient", "two-proportions", "meta", "correlation")
FAMILIES = st.sampled_from(["cauchy", "normal", "student"])
STATISTICS = st.floats(-8, 8) | st.floats(-300, 300)
SIZES = st.integers(3, 30) | st.integers(3, 10**6)
SCALES = st.floats(-4, 3).map(lambda exponent: 10**exponent)
every_model = pytest.mark.parametrize("name", NAMES)
few = settings(max_examples=12)


def inputs_at(name, z, n):
    """Data about z standard errors from the null. Those at −z are their mirror image."""
    if name == "two-proportions":
        first, second = (round(n * (1 + np.tanh(sign * z / (2 * n) ** 0.5)) / 2) for sign in (-1, 1))
        return {"successes1": first, "trials1": n, "successes2": second, "trials2": n}
    errors = np.array([1, 2, 3]) / n**0.5
    return {
        "ttest": {"t": z, "n1": n},
        "coefficient": {"estimate": z / n**0.5, "se": n**-0.5},
        "correlation": {"r": z / (z**2 + n) ** 0.5, "n": n},
        "meta": {"effects": z * errors, "standard_errors": errors, "difference": True},
    }[name]


def log_bf(name, z, n, scale, side="two", location=0, **options):
    if name == "correlation":
        return bfsurface.model(name, **inputs_at(name, z, n), side=side).log_bf(kappa=scale**2)
    return bfsurface.model(name, **inputs_at(name, z, n), side=side, **options).log_bf(location=location, scale=scale)


def close(expected):
    return pytest.approx(expected, abs=1e-6, rel=1e-9)


@every_model
@few
@given(STATISTICS, SIZES, SCALES, FAMILIES, st.sampled_from([0, 0.1]))
def test_the_two_sides_average_to_the_two_sided_factor(name, z, n, scale, prior, width):
    two, *sides = (
        log_bf(name, z, n, scale, side, prior=prior, null_width=width) for side in ("two", "greater", "less")
    )
    assert np.logaddexp(*sides) - np.log(2) == close(two)


@every_model
@few
@given(STATISTICS, SIZES, SCALES, FAMILIES, st.floats(-2, 2))
def test_mirrored_data_give_the_mirrored_answer(name, z, n, scale, prior, location):
    mirrored = log_bf(name, -z, n, scale, "less", -location, prior=prior)
    assert log_bf(name, z, n, scale, "greater", location, prior=prior) == close(mirrored)


@every_model
@few
@given(st.floats(-5, 5), SIZES, FAMILIES, st.sampled_from(["two", "greater", "less"]))
def test_the_factor_tends_to_one_as_the_prior_collapses(name, z, n, prior, side):
    assert log_bf(name, z, n, 1e-20, side, prior=prior) == close(0)


@every_model
@pytest.mark.parametrize("side", ["two", "less"])
def test_the_factor_is_continuous_in_the_statistic(name, side):
    """A smooth curve has tiny high differences, where any jump shows several times its size."""
    n = 10**6 if name == "two-proportions" else 12
    steps = (np.arange(3500, 3530) * 2 / n) if name == "two-proportions" else np.linspace(4.5, 6, 30)
    statistics = np.arctanh(steps) * (2 * n) ** 0.5 if name == "two-proportions" else steps
    assert np.abs(np.diff([log_bf(name, z, n, 0.7, side) for z in statistics], 6)).max() < 1e-6


@pytest.mark.parametrize("name", NAMES[:4])
@pytest.mark.parametrize(
    ("prior", "side", "width"), [("cauchy", "two", 0), ("normal", "less", 0), ("student", "two", 0.1)]
)
def test_a_cell_does_not_depend_on_its_neighbours(name, prior, side, width):
    model = bfsurface.model(name, **inputs_at(name, 4, 2000), prior=prior, side=side, null_width=width)
    shared = {"meta": "tau_scale", "two-proportions": "base_scale"}.get(name, "df")
    grid = dict(
        zip(("scale", shared, "location"), np.ix_(np.geomspace(1e-4, 10, 33), [0.3, 2], [-3, 0, 0.4]), strict=True)
    )
    together = np.broadcast_to(model.log_bf(**grid), (33, 2, 3))
    scattered = {key: np.broadcast_to(value, together.shape).ravel()[::5] for key, value in grid.items()}
    assert model.log_bf(**scattered) == close(together.ravel()[::5])


def test_requests_larger_than_a_block_keep_their_order():
    model = bfsurface.model("meta", **inputs_at("meta", 2, 50))
    for name, count in (("scale", 1100), ("location", 500), ("tau_scale", 300)):
        values = np.geomspace(0.05, 1, count)
        assert model.log_bf(**{name: values})[::97] == close(model.log_bf(**{name: values[::97]}))


@given(*[st.floats(-20, 20).map(lambda exponent: 10**exponent)] * 3, st.floats(-1e4, 1e4))
def test_a_normal_prior_gives_the_closed_form_at_any_distance(se, scale, location, z):
    result = bfsurface.model("coefficient", estimate=z * se, se=se, prior="normal").evaluate(
        location=location, scale=scale
    )
    with mp.workdps(200):
        estimate, spread = mp.mpf(z * se), mp.hypot(se, scale)
        expected = mp.log(se / spread) + ((estimate / se) ** 2 - ((estimate - location) / spread) ** 2) / 2
    assert result.reliable
    assert abs(result.log_bf - float(expected)) <= result.error


@pytest.mark.parametrize(("t", "n", "scale"), [(2.03, 80, 1), (1e6, 2, 0.01), (0, 2, 1e6), (300, 10**9, 1e-4)])
def test_the_default_t_test_is_rouders_integral(t, n, scale):
    def integrand(log_g):
        g = mp.exp(log_g)
        spread = 1 + n * g * scale**2
        gain = mp.log1p(mp.mpf(t) ** 2 / (n - 1)) - mp.log1p(t**2 / (spread * (n - 1)))
        return mp.exp(n * gain / 2 - 1 / (2 * g)) / mp.sqrt(2 * mp.pi * g * spread)

    expected = mp.log(mp.quad(integrand, mp.linspace(-6, 66, 37), method="gauss-legendre"))
    assert bfsurface.model("ttest", t=t, n1=n).log_bf(scale=scale) == close(float(expected))


@pytest.mark.parametrize(("r", "n", "kappa"), [(0.39, 46, 1), (0.999999, 3, 0.01), (0.002, 10**7, 1e-5), (0, 3, 50)])
def test_the_two_sided_correlation_is_the_closed_form_of_ly(r, n, kappa):
    a, half = 1 / mp.mpf(kappa), mp.mpf(n - 1) / 2
    factor = mp.beta(a + half, 0.5) / mp.beta(a, 0.5) * mp.hyp2f1(half, half, a + half + 0.5, mp.mpf(r) ** 2)
    assert bfsurface.model("correlation", r=r, n=n).log_bf(kappa=kappa) == close(float(mp.log(factor)))


@pytest.fixture
def frame():
    random = np.random.default_rng(3)
    x, y = random.normal(size=(2, 30)) + np.array([[0], [0.6]])
    group = np.array(["treated"] * 12 + ["control"] * 18)
    return pd.DataFrame({"x": x, "y": y - x / 2, "group": group, "cured": np.where(y > 0.7, "yes", "no"), "one": 0.1})


def agree(name, frame, columns, summary):
    """Also with the rows reversed, in other units, and rebuilt from the words of a link."""
    options = {"side": "greater"}
    expected = close(bfsurface.model(name, **summary, **options).log_bf())
    rescaled = frame.assign(x=frame.x * 1e-9, y=frame.y * 1e-9)
    for table in (frame, frame[::-1], *[rescaled] * (name != "meta" and "null" not in columns)):
        model = bfsurface.model(name, table, **columns, **options)
        assert model.log_bf() == expected
        assert bfsurface.model(name, **model.record.words()).log_bf() == model.log_bf()


def test_a_file_and_its_t_statistic_agree(frame):
    treated, control = frame.y[:12], frame.y[12:]
    t = stats.ttest_ind(treated, control).statistic
    agree("ttest", frame, {"y": "y", "null": 0.2}, {"t": stats.ttest_1samp(frame.y, 0.2).statistic, "n1": 30})
    agree("ttest", frame, {"y": "y", "paired_with": "x"}, {"t": stats.ttest_rel(frame.y, frame.x).statistic, "n1": 30})
    agree("ttest", frame, {"y": "y", "group": "group", "baseline": "treated"}, {"t": -t, "n1": 18, "n2": 12})
    agree("ttest", frame, {"y": "y", "group": "group", "baseline": "Control"}, {"t": t, "n1": 12, "n2": 18})


def test_the_direction_of_a_difference_is_spelled_out(frame):
    model = bfsurface.model("ttest", frame.assign(group=[10] * 12 + [9] * 18), y="y", group="group")
    assert "(9 minus 10)" in model.record.describe().data


def test_a_file_and_its_correlation_agree(frame):
    agree("correlation", frame, {"x": "x", "y": "y"}, {"r": frame.x.corr(frame.y), "n": 30})
    agree("correlation", frame.assign(x=-frame.x), {"x": "x", "y": "y"}, {"r": -frame.x.corr(frame.y), "n": 30})


def test_a_file_and_its_counts_agree(frame):
    treated, control = (frame.cured[:12] == "yes").sum(), (frame.cured[12:] == "yes").sum()
    counts = {"successes1": control, "trials1": 18, "successes2": treated, "trials2": 12}
    agree("two-proportions", frame, {"y": "cured", "group": "group", "baseline": "control"}, counts)
    agree("two-proportions", frame, {"y": "cured", "group": "group", "success": "no", "baseline": "treated"}, counts)


def test_a_file_and_its_estimates_agree(frame):
    frame = frame.assign(se=1 + frame.x**2)
    agree("meta", frame, {"effect": "y", "se": "se"}, {"effects": frame.y, "standard_errors": frame.se})


def test_a_study_without_a_name_still_counts():
    frame = pd.DataFrame({"d": [0.1, 0.5, 0.3], "se": 0.2, "study": ["A", None, "C"]})
    named, plain = (bfsurface.model("meta", frame, effect="d", se="se", study=study) for study in ("study", None))
    assert named.log_bf() == plain.log_bf()
    assert named.record.rows["names"][::2] == ["A", "C"]


def test_intervals_and_ratios_agree_with_the_standard_error():
    low, high = stats.norm.interval(0.9, 0.4, 0.15)
    expected = close(bfsurface.model("coefficient", estimate=0.4, se=0.15).log_bf(scale=0.5))
    for name, change in (("estimate", float), ("ratio", np.exp)):
        inputs = {name: change(0.4), "ci_low": change(low), "ci_high": change(high), "ci_level": 90}
        assert bfsurface.model("coefficient", **inputs).log_bf(scale=0.5) == expected


def test_a_coefficient_asks_for_its_scale():
    with pytest.raises(InputError, match="in the estimate's units"):
        bfsurface.model("coefficient", estimate=1, se=1).log_bf()


COUNTS = {"successes1": 1, "trials1": 5, "successes2": 1, "trials2": 5}


@pytest.mark.parametrize(
    ("name", "inputs", "message"),
    [
        ("ttest", {"t": 2, "n1": 1}, "n1 must be at least 2"),
        ("ttest", {"t": 2, "n1": 1, "n2": 1}, "n1 must be at least 2"),
        ("ttest", {"t": 2, "n1": 9, "null_width": 1e7}, "null_width must be"),
        ("ttest", {"mean1": 2, "sd1": 0, "n1": 9}, "sd1 must be above 0"),
        ("ttest", {"mean1": 2, "sd1": 1e-90, "n1": 9}, "sd1 is too small"),
        ("ttest", {"mean1": 2, "sd1": 1, "n1": 9, "n2": 9}, "mean2 is needed"),
        ("correlation", {"r": 1.2, "n": 9}, "r must be"),
        ("correlation", {"r": -1, "n": 9}, "on a line"),
        ("correlation", {"r": 0.2, "n": 2}, "n must be"),
        ("two-proportions", COUNTS | {"successes2": 6}, "successes2 must be at most trials2"),
        ("two-proportions", COUNTS | {"trials1": 0}, "trials1 must be"),
        ("coefficient", {"estimate": 1, "se": 0}, "se must be"),
        ("coefficient", {"estimate": 1, "se": 1e-12}, "too small"),
        ("coefficient", {"estimate": 1.5, "ci_low": 1.1, "ci_high": 2}, "could be an odds, risk or hazard ratio"),
        ("coefficient", {"estimate": 0.11, "ci_low": -0.02, "ci_high": 0.93}, "far from the middle"),
        ("coefficient", {"ratio": 0.45, "ci_low": 0.012, "ci_high": 0.89}, "far from the middle"),
        ("coefficient", {"ratio": 3, "ci_low": 1.1, "ci_high": 2}, "within its interval"),
        ("coefficient", {"ratio": 2, "ci_low": 3, "ci_high": 1}, "ci_high must be above"),
        ("coefficient", {"ratio": 2, "ci_low": 1, "ci_high": 4, "ci_level": 0.95}, "ci_level must be"),
        ("meta", {"effects": [1], "standard_errors": [1]}, "at least 2 studies"),
        ("meta", {"effects": [1, 2], "standard_errors": [1]}, "must list 2 values"),
    ],
)
def test_impossible_summaries_are_refused(name, inputs, message):
    with pytest.raises(InputError, match=message):
        bfsurface.model(name, **inputs)


@pytest.mark.parametrize(
    ("name", "inputs", "message"),
    [
        ("ttest", {"y": "one"}, "same value in every row"),
        ("ttest", {"y": "x", "paired_with": "shifted"}, "difference .* is the same in every row"),
        ("ttest", {"y": "y", "group": "one"}, "two different values, but is"),
        ("ttest", {"y": "y", "group": "x"}, "two different values, but has"),
        ("ttest", {"y": "y", "group": "group", "paired_with": "x"}, "not both"),
        ("ttest", {"y": "y", "group": "group", "baseline": "placebo"}, "baseline must be"),
        ("correlation", {"x": "one", "y": "y"}, "same value in every row"),
        ("correlation", {"x": "x", "y": "shifted"}, "exact linear function"),
        ("two-proportions", {"y": "y", "group": "group"}, "two different values"),
        ("meta", {"effect": "y", "se": "x"}, "In row .* se must be"),
    ],
)
def test_impossible_files_are_refused(frame, name, inputs, message):
    with pytest.raises(InputError, match=message):
        bfsurface.model(name, frame.assign(shifted=frame.x + 0.3), **inputs)
