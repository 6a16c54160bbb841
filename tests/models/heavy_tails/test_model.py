"""The heavy-tails model around its sampler: averaging over priors, links, masks, refusals and the paper's estimator."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

import bfsurface
from bfsurface import InputError, progress
from bfsurface.examples import heavy_tails as example
from bfsurface.models.heavy_tails.average import Averager
from bfsurface.models.heavy_tails.curve import LOWEST, TailCurve, heaviness, nu_at
from bfsurface.models.heavy_tails.model import FITTED_EXAMPLE
from bfsurface.plots import interactive
from bfsurface.text.display import Display

WORDS = json.loads(FITTED_EXAMPLE.read_text())


def sample(rows=30, predictors=2, df=3):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.standard_normal((rows, predictors))).add_prefix("x")
    return table.assign(y=table.iloc[:, :1].sum(axis=1) + random.standard_t(df, rows))


def fit(table, **inputs):
    return bfsurface.model("heavy-tails", table, **{"y": "y", "draws": 400} | inputs)


def fitted(**changes):
    return bfsurface.model("heavy-tails", **WORDS | changes)


def made_up(log_b, rungs=60):
    nu = nu_at(np.linspace(0, heaviness(LOWEST), rungs)[1:])
    nu[-1] = LOWEST
    return TailCurve(np.r_[np.inf, nu], np.r_[0, log_b(nu)], np.zeros(rungs), np.zeros(rungs))


@given(st.floats(-3, 6), st.floats(-0.3, 5), st.floats(0, 4), st.booleans())
def test_the_average_agrees_with_a_dense_sum(log_shape, log_mean, log_rows, outlier):
    shape, rate, rows = 10**log_shape, 10 ** (log_shape - log_mean), 10**log_rows
    curve = made_up(
        lambda nu: rows * heaviness(nu) * (0.3 - 0.2 * heaviness(nu)) + outlier * 10 * np.maximum(40 - nu, 0)
    )
    u, step = np.linspace(np.log(LOWEST), 23, 80_001, retstep=True)
    u = u[:-1] + step / 2
    terms = curve.at(np.exp(u)) + stats.gamma.logpdf(np.exp(u), shape, scale=1 / rate) + u + np.log(step)
    expected = special.logsumexp([*terms, stats.gamma.logsf(np.exp(23), shape, scale=1 / rate)])
    with np.errstate(divide="ignore"):
        found = Averager(curve)(np.array(shape), np.array(rate))
    assert abs(found.log_bf - expected) < found.error + 1e-4


def test_interpolation_owns_up_to_its_error():
    curve, nu = made_up(lambda nu: 50 * np.sin(2 * heaviness(nu)), 17), np.geomspace(LOWEST, 1e4, 2000)
    worst = np.abs(curve.at(nu) - 50 * np.sin(2 * heaviness(nu))).max()
    assert 0.7 < curve.interpolation_error(nu).max() / worst < 2


def test_a_narrow_prior_reads_off_the_curve_and_a_distant_one_gives_no_evidence():
    model = fitted()
    curve = model.record.curve
    found = model.evaluate(nu_shape=1e6, nu_rate=1e6 / curve.nu[1:-1])
    np.testing.assert_allclose(found.log_bf, curve.log_b[1:-1], atol=0.01)
    np.testing.assert_allclose(found.error, np.hypot(curve.se[1:-1], 0.001), rtol=0.05)
    assert model.log_bf(nu_rate=1e-10) == pytest.approx(0, abs=1e-3)


def test_a_prior_that_leans_on_the_cut_is_masked():
    model, rates = fit(sample(8, 0)), np.geomspace(0.01, 100, 40)
    found = model.evaluate(nu_rate=rates)
    lost = np.exp(model.record.curve.log_b[-1] - found.log_bf) * stats.expon.cdf(LOWEST * rates)
    np.testing.assert_array_equal(found.reliable, lost <= 0.01)
    assert 0 < found.reliable.sum() < 40


def test_slack_masks_only_the_priors_that_it_could_change():
    slack = [0] * 8 + [3] * 8
    assert fitted(log_b_slack=slack).evaluate(nu_shape=100, nu_rate=[10, 100]).reliable.tolist() == [True, False]


def test_a_link_is_short_and_gives_the_same_numbers_without_the_sampler():
    model = fit(sample())
    words = model.record.words()
    assert sum(len(name + text) + 2 for name, text in words.items()) < 1000
    code = f"""import sys, bfsurface
print(repr(float(bfsurface.model("heavy-tails", **{words}).log_bf())), "numba" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == [str(model.log_bf()), "False"]


def test_units_change_nothing():
    table = sample()
    changed = table * [1e-9, 1e6, 1e3] + [0, -5e6, 273.15]
    assert fit(changed).log_bf() == pytest.approx(fit(table).log_bf(), abs=1e-3)


def test_awkward_predictors():
    table = sample()
    constant = fit(table.assign(one=1.0))
    assert constant.log_bf() == fit(table).log_bf()
    assert "'one' has the same value" in constant.record.notes[-1]
    assert fit(table, predictors="none").log_bf() == fit(table[["y"]]).log_bf()
    assert fit(table.assign(copy=table.x0)).log_bf() == pytest.approx(fit(table).log_bf(), abs=0.3)
    assert fit(sample(8, 12)).evaluate(nu_shape=4, nu_rate=1).reliable


@pytest.mark.parametrize(
    ("table", "inputs", "message"),
    [
        (sample().assign(y=np.r_[np.zeros(7), np.arange(1, 24)]), {}, "too discrete.*7 of its 30 values are 0"),
        (sample().assign(y=1.5), {}, "too discrete"),
        (sample().eval("y = x0 - 2 * x1"), {}, "fit the outcome exactly"),
        (sample().assign(y=lambda t: t.x0.where(t.index > 9, t.y)), {}, "fit the outcome exactly"),
        (sample().assign(y=lambda t: t.y.where(t.index > 0, 1e200)), {}, "too large"),
        (sample(2), {}, "from 3 to"),
        (sample(5, 201), {}, "at most 200 columns"),
        (sample(2000), {"draws": 10**7}, "draws are too many"),
        (sample(), {"draws": 10**7, "method": "jpr"}, "draws are too many"),
        (sample(), {"predictors": "y"}, "picked twice"),
    ],
)
def test_refusals(table, inputs, message):
    with pytest.raises(InputError, match=message):
        fit(table, **inputs)


def test_errors_with_no_mean_are_decisive():
    assert fit(sample(40, 0, df=0.3)).log_bf(nu_shape=20, nu_rate=20) > 100


def test_ties_just_short_of_an_infinite_factor_are_taken():
    assert np.isfinite(fit(sample().assign(y=np.r_[np.zeros(6), np.arange(1, 25)])).log_bf(nu_shape=10, nu_rate=1))


@pytest.mark.parametrize(
    "changes",
    [
        {"nu": "4,3,0.25"},
        {"nu": WORDS["nu"].replace("80,35", "35,80")},
        {"log_b": "1,2"},
        {"log_b": [1e9, -1e9] * 8},
        {"log_b_se": np.linspace(1, 0, 16)},
        {"log_b_slack": "1"},
        {"r_hat": "1"},
        {"jpr_runs": "1"},
        {"shrinkage": "ridge"},
    ],
    ids=lambda changes: next(iter(changes)),
)
def test_an_inconsistent_curve_is_refused(changes):
    with pytest.raises(InputError, match=next(iter(changes))):
        fitted(**changes)


@pytest.mark.parametrize("design", ["1,2", "1,1,1,1,1"])
def test_inconsistent_rows_are_refused(design):
    with pytest.raises(InputError, match="design"):
        bfsurface.model("heavy-tails", outcomes="1,2,3,4,9", design=design)


def test_progress_rises_can_cancel_and_is_skipped_the_second_time():
    def cancel(share, _):
        if share > 0.2:
            raise KeyboardInterrupt

    with progress.listening(cancel), pytest.raises(KeyboardInterrupt):
        fit(sample(), seed=77)
    shares = []
    with progress.listening(lambda share, _: shares.append(share)):
        fit(sample(), seed=77)
    assert len(shares) > 30
    assert shares == sorted(shares)
    assert 0.9 < shares[-1] <= 1
    with progress.listening(cancel):
        fit(sample(), seed=77)


def test_the_papers_estimator_is_right_where_it_is_trusted():
    table, prior = sample(df=20), {"nu_shape": 4, "nu_rate": np.array([0.05, 0.2, 0.4, 4])}
    accurate = fit(table, draws=4000).evaluate(**prior)
    runs = [fit(table, method="jpr", draws=4000, seed=seed).evaluate(**prior) for seed in range(8)]
    scores = np.array([(run.log_bf - accurate.log_bf) / np.hypot(run.error, accurate.error) for run in runs])
    reliable = np.array([run.reliable for run in runs])
    assert reliable[:, :2].all()
    assert not reliable[:, -1].any()
    assert np.abs(scores[reliable]).max() < 4


def test_the_papers_estimator_is_a_seeded_source_of_noisy_runs(data):
    first, second = (fit(data / "tails_outlier.csv", method="jpr", seed=seed) for seed in (1, 2))
    found = first.evaluate(nu_rate=[0.1, 1])
    assert np.isfinite(found.log_bf).all()
    assert not found.reliable.any()
    assert second.evaluate(nu_rate=1).log_bf != found.log_bf[1]
    assert bfsurface.model("heavy-tails", **first.record.words()).evaluate(nu_rate=1).log_bf == found.log_bf[1]


@pytest.mark.parametrize("method", ["curve", "jpr"])
@pytest.mark.parametrize("prior", [(1, 0.1), (1e-10, 1e-10), (1e-10, 1e10), (1e6, 1e-10), (1e6, 1e10)])
def test_every_prior_has_a_number_or_a_mask_and_charts(method, prior):
    model, prior = fit(sample(), method=method).record, dict(zip(("nu_shape", "nu_rate"), prior, strict=True))
    assert np.isfinite((found := model.evaluate(prior)).log_bf) or not found.reliable
    for chart in (*model.charts(prior), *model.diagnostics(prior, {}, 3)):
        assert json.dumps(interactive.draw(chart, Display()), allow_nan=False)


def test_the_shipped_curve_belongs_to_the_shipped_data():
    pd.testing.assert_frame_equal(pd.read_csv(FITTED_EXAMPLE.with_name("heavy_tails.csv")), example.simulate())
    shipped, fresh = (bfsurface.model("heavy-tails", example=name).evaluate() for name in ("fitted", "simulated"))
    assert abs(shipped.log_bf - fresh.log_bf) < 4 * np.hypot(shipped.error, fresh.error)


def test_one_999_is_an_outlier_but_several_are_asked_about():
    table = sample()
    table.loc[0, "y"] = 999
    assert any("took 999 as an outlier" in note for note in fit(table, method="jpr").notes)
    table.loc[1, "y"] = 999
    with pytest.raises(InputError, match="missing=y:999"):
        fit(table, method="jpr")
