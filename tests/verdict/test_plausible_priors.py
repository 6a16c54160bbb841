"""Verdicts on real models: status, margins, the ceiling, the default prior, and what a saved surface keeps."""

import math

import numpy as np
import pytest
from scipy import optimize, special, stats

import bfsurface
from bfsurface.analysis.opening import open_analysis, open_link
from bfsurface.analysis.surface import compute
from bfsurface.verdict import judge
from bfsurface.verdict.compare import compare_table
from bfsurface.verdict.outcome import Outcome

CUT = math.log(3)
SLOPE = "/regression?n=30&estimate=2.5&se=0.63&residual_sd=1"
MADE_UP = "/ttest?t=2.2&n1=30&n2=30&prior=normal&location=0.55&scale=0.05&vary=location:0.5:0.6&vary=scale:0.04:0.06"


def verdict_at(link):
    return bfsurface.load(f"{link}&points=5").verdict()


@pytest.mark.parametrize(
    ("link", "status"),
    [
        ("/ttest?t=2.7&n1=30&n2=30", "fragile"),
        ("/ttest?t=2.7&n1=30&n2=30&vary=location", "fragile"),
        ("/ttest?t=3.5&n1=30&n2=30", "robust"),
        ("/ttest?t=0&n1=5000&n2=5000", "robust"),
        ("/binomial?successes=90&trials=100", "robust"),
        ("/regression?n=272&estimate=0.0756&se=0.00222&residual_sd=0.4965", "robust"),  # Old Faithful
    ],
)
def test_solid_and_shaky_results(link, status):
    verdict = verdict_at(link)
    assert (verdict.status, verdict.baseline, verdict.narrowed) == (status, None, ())
    assert "×" not in verdict.paragraph + verdict.headline


@pytest.mark.parametrize("link", ["/ttest?t=3.5&n1=30&n2=30&vary=scale:0.5:1", "/correlation?r=0.01&n=900", SLOPE])
def test_a_margin_ends_at_the_threshold_and_holds_until_then(link):
    verdict = verdict_at(link)
    side = math.copysign(1, verdict.log_bf)
    for name, ends in verdict.margins.items():
        value, number = verdict.analysis.prior[name], verdict.analysis.model.parameters[name]
        for end, far in zip(ends, (1e-5, 1e5), strict=True):
            line = (np.geomspace if number.log else np.linspace)(value, end or value * far, 200)
            found = side * verdict.analysis.evaluate({name: line}).log_bf
            assert found[:-1].min() > CUT
            assert end is None or found[-1] == pytest.approx(CUT, abs=1e-5)


def test_a_margin_stops_at_a_narrow_dip_at_a_whole_number_and_at_a_mask(verdict_of):
    dip = verdict_of(lambda x: np.minimum(5, ((x - 40) / 0.1) ** 2 / 1e3) + np.abs(x - 40) / 5, {"x": (-1, 1, 0)})
    assert dip.margins["x"] == pytest.approx((None, 41 - math.sqrt(1 + 10 * CUT)), abs=1e-5)
    assert verdict_of(lambda n: (n - 100) / 10, {"n": (1, 200, 150, "whole")}).margins == {"n": (111, None)}
    masked = verdict_of(lambda x: 4, {"x": (-1, 1, 0)}, mask=lambda x: x > 7)
    assert masked.margins["x"] == pytest.approx((None, 7), abs=0.01)
    assert "as far as it could be computed" in masked.details


def _t_peak(t, df):
    found = optimize.minimize_scalar(lambda shift: -stats.nct.logpdf(t, df, shift), (t - 0.1, t))
    return -found.fun - stats.t.logpdf(t, df)


def _correlation_peak(r, n):
    """From Hotelling's form of the density of r."""

    def log_density(rho):
        series = special.hyp2f1(0.5, 0.5, n - 0.5, (1 + rho * r) / 2)
        return (n - 1) / 2 * math.log1p(-(rho**2)) - (n - 1.5) * math.log1p(-rho * r) + math.log(series)

    return -optimize.minimize_scalar(lambda rho: -log_density(rho), bounds=(-1, 1)).fun - log_density(0)


@pytest.mark.parametrize(
    ("link", "ceiling"),
    [
        ("/ttest?t=1.2&n1=20&n2=20", _t_peak(1.2, 38)),
        ("/ttest?t=1.2&n1=20&n2=20&side=less", 0),
        ("/ttest?t=1.2&n1=20&n2=20&null_width=0.1", None),
        ("/coefficient?estimate=3&se=2&scale=1", 1.125),
        ("/binomial?successes=7&trials=10", stats.binom.logpmf(7, 10, 0.7) - stats.binom.logpmf(7, 10, 0.5)),
        ("/binomial?successes=10&trials=10&side=greater", 10 * math.log(2)),
        ("/binomial?successes=7&trials=10&side=less", 0),
        ("/binomial?successes=7&trials=10&null_a=2&null_b=2", None),
        (f"{SLOPE}&side=less", 0),
        ("/correlation?r=0.3&n=25", _correlation_peak(0.3, 25)),
        ("/correlation?r=-0.9&n=5&side=less", _correlation_peak(-0.9, 5)),
        ("/correlation?r=0.3&n=25&side=less", 0),
        ("/zellner-siow?n=40&p=2&r2=0.2", None),
    ],
)
def test_the_ceiling_is_the_peak_of_the_likelihood_ratio(link, ceiling):
    assert verdict_at(link).ceiling == pytest.approx(ceiling, abs=1e-7)


@pytest.mark.parametrize(
    ("link", "place", "width"),
    [
        (SLOPE, "mu", "sd"),
        ("/meta?effects=0.1,0.9,0.4&standard_errors=0.1,0.3,0.2&prior=normal", "location", "scale"),
        ("/two-proportions?successes1=9&trials1=30&successes2=0&trials2=30", "location", "scale"),
    ],
)
def test_a_point_prior_on_the_peak_reaches_the_ceiling(link, place, width):
    verdict = verdict_at(link)
    best = verdict.analysis.evaluate({place: np.linspace(-8, 8, 8001), width: 1e-5}).log_bf.max()
    assert best - 1e-6 <= verdict.ceiling <= best + 1e-3


def test_the_ceiling_is_stated_only_where_no_plausible_prior_breaks_it():
    assert "No prior at all gives more than BF₁₀ = 2.05" in verdict_at("/ttest?t=1.2&n1=20&n2=20").paragraph
    link = "/regression?n=30&estimate=2.5&se=0.63&residual_sd=1&b=1000"
    assert "With a and b unchanged, no prior on the effect" in verdict_at(link).headline
    broken = verdict_at(f"{link}&plausible=b:0.01:1000")
    assert broken.ceiling < CUT < broken.box.max_log_bf
    assert "no prior" not in f"{broken} {broken.paragraph} {broken.details}".lower()


def test_a_verdict_cannot_be_manufactured(tmp_path):
    surface = bfsurface.load(f"{MADE_UP}&points=9")
    surface.save(tmp_path / "saved.json")
    surface.save(tmp_path / "report.html")
    default = float(bfsurface.model("ttest", t=2.2, n1=30, n2=30).log_bf())
    for verdict in (surface.verdict(), bfsurface.load(tmp_path / "saved.json").verdict()):
        assert (verdict.badge[1], verdict.narrowed) == ("Robust here only", ("scale",))
        assert verdict.baseline.log_bf == pytest.approx(default)
        for text in (verdict.headline, verdict.paragraph, (tmp_path / "report.html").read_text(encoding="utf-8")):
            assert "inconclusive (BF₁₀ = 1.93)" in text
            assert "narrower than the default rule" in text


@pytest.mark.parametrize(
    "link",
    [
        "/ttest?t=2.7&n1=30&n2=30&vary=scale:0.6:0.8",
        "/ttest?t=3.5&n1=30&n2=30&scale=8&vary=scale",
        "/regression?vary=n&vary=mu&plausible=true_slope:1:3",
    ],
)
@pytest.mark.parametrize("threshold", [3, 10])
def test_a_saved_surface_keeps_the_verdict_of_the_whole_model(tmp_path, link, threshold):
    surface = again = bfsurface.load(f"{link}&points=9")
    for name in ("once.json", "twice.json"):
        again.save(tmp_path / name)
        again = bfsurface.load(tmp_path / name)
    live, saved = (each.verdict(threshold).to_dict() for each in (surface, again))
    kept = ["status", "holds", "plausible", "ceiling", "baseline", "narrowed", "min_log_bf", "max_log_bf"]
    kept += ["margins", "box"] if threshold == 3 else []
    assert {name: saved[name] for name in kept} == {name: live[name] for name in kept}


def test_a_saved_curve_cannot_confirm_what_it_cannot_vary(tmp_path):
    bfsurface.load("/ttest?t=2.7&n1=30&n2=30&vary=scale").save(tmp_path / "saved.json")
    verdict = judge(compute(open_analysis(str(tmp_path / "saved.json"), [("scale", "0.7")])))
    assert (verdict.status, verdict.doubt) == ("uncertain", "unsaved")


def test_a_warning_of_bias_stays_when_the_prior_moves():
    verdict = judge(compute(open_link("/gallery?entry=tails-exponential-runs", [("nu_rate", "5"), ("note", "")])))
    assert verdict.badge == ("uncertain", "Robust, with a caution")
    assert all("biased" in text for text in (verdict.headline, verdict.paragraph, str(verdict.essentials)))


def test_the_paragraph_is_short_whatever_the_names(verdict_of):
    axes = {f"x{i}": (-1, 1, 0) for i in range(8)}
    settings = {"h1": "a very " * 90 + "long effect", "data": "much " * 200, "x0": 0.5, "plausible": {"x1": (0, 0.1)}}
    verdict = verdict_of(lambda **values: 30 + sum(values.values()), axes, error=0.1, points=3, **settings)
    assert len(verdict.paragraph.split()) <= 120
    assert "default prior" in verdict.paragraph and verdict.paragraph.endswith(".")


def test_one_reading_with_enough_digits():
    assert Outcome.of(open_link("/regression?phi=5.845")).factor == "2.997"
    for evidence in ("jeffreys", "kass-raftery"):
        analysis = open_link(f"/ttest?t=2.41&n1=20&n2=20&evidence={evidence}")
        assert Outcome.of(analysis).words.startswith("Inconclusive")
        assert compare_table(analysis)[0].reading == "inconclusive"


def test_the_compare_table_says_whose_default_and_what_is_missing():
    rows = [
        (row.label.partition(":")[0], row.value, row.note)
        for row in compare_table(open_link("/correlation?r=0.31&n=60"))
    ]
    assert rows[:2] == [("Your prior", "2.75", ""), ("medium", "4.2", "R BayesFactor's default")]
    assert rows[3] == ("ultrawide", "2.75", "JASP's default")
    missing = compare_table(open_link(f"{SLOPE}&n_covariates=2"))[-1]
    assert missing.label.startswith("Zellner–Siow") and missing.note.startswith("needs the R²")
