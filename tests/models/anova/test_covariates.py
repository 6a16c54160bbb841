import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bfsurface
from bfsurface import InputError
from tests.independent.factorial import (
    by_importance,
    by_product_rule,
    dense_likelihood,
    hypotheses,
    sample,
    with_covariates,
)
from tests.models.anova.test_model import build, designs

BOTH = ["x1", "x2"]
ONE_WAY, MIXED = with_covariates(sample([3], subjects=6)), with_covariates(sample([2, 2], "B", 5))


@settings(max_examples=20)
@given(designs(), st.sampled_from([["x1"], ["x2"], BOTH]))
def test_the_likelihood_from_a_link_is_the_dense_one(frame, covariates):
    frame = with_covariates(frame)
    within = [name for name in "ABC" if name in frame and frame.groupby("id")[name].nunique().max() > 1]
    words = build(frame, covariates=covariates, within=within).record.words()
    model, rng, offsets = bfsurface.model("anova", **words).record, np.random.default_rng(1), []
    for own in model.likelihoods:
        random, fixed, shared = (np.exp(rng.normal(0, 3, (len(g), 3))) for g in (model.random, own.terms, [0]))
        ours = own.log_value(*own.normal_equations(random), fixed[:, :, None], shared[0])[:, :, 0].diagonal()
        names = [["id", *("ABC"[f] for f in t)] for t in model.random] + [["ABC"[f] for f in t] for t in own.terms]
        offsets += list(ours - dense_likelihood(frame, [*names, covariates])(np.vstack([random, fixed, shared])))
    assert np.ptp(offsets) < 1e-7


@pytest.mark.parametrize(("frame", "covariates"), [(ONE_WAY, ["x1"]), (ONE_WAY[3:], BOTH)])
def test_between_subjects_it_matches_a_dense_integral(frame, covariates):
    model = build(frame, covariates=covariates)
    for fixed, slopes in ((0.5, 2**0.5 / 4), (0.06, 7), (8, 0.012)):
        full, null = (
            by_product_rule(frame, terms, fixed, 1, reach=20, scale_covariates=slopes)
            for terms in ([["A"], covariates], [covariates])
        )
        result = model.evaluate(scale_fixed=fixed, scale_covariates=slopes)
        assert result.error < 0.005
        assert result.log_bf == pytest.approx(full - null, abs=4 * result.error)


def test_within_subjects_it_matches_a_dense_sample():
    frame, rng = MIXED[1:], np.random.default_rng(0)
    (full, first), (null, second) = (
        by_importance(frame, [*terms, BOTH], 0.5, 1, rng, scale_covariates=0.2) for terms in hypotheses(frame, "A")
    )
    result = build(frame, covariates=BOTH, test="A").evaluate(scale_covariates=0.2)
    assert result.log_bf == pytest.approx(full - null, abs=4 * np.linalg.norm([first, second, result.error]))


def test_the_covariates_units_and_order_change_nothing():
    expected = pytest.approx(build(ONE_WAY, covariates=BOTH).log_bf(), abs=1e-6)
    assert build(ONE_WAY.assign(x1=ONE_WAY.x1 * -1e-15, x2=ONE_WAY.x2 * 9 + 1e7), covariates=BOTH).log_bf() == expected
    assert build(ONE_WAY.assign(x1=np.exp(ONE_WAY.x1)), covariates="x2,log(x1)").log_bf() == expected


def test_a_row_for_each_subject_gives_the_same():
    wide = MIXED.pivot(index=["id", "A", "x1"], columns="B", values="y").add_prefix("at ").reset_index()
    model = bfsurface.model("anova", wide, measures="at 0,at 1", repeated_name="B", factors="A", covariates="x1")
    ours, long = model.record.data, build(MIXED, covariates="x1").record.data
    assert ours.means == pytest.approx(long.means)
    assert ours.products == pytest.approx(long.products)


def test_the_link_does_not_grow_with_the_subjects_and_the_words_name_the_covariates():
    model = build(with_covariates(sample([2, 2], "B", 500)), covariates=BOTH).record
    assert len(str(model.words())) < 900
    assert "adjusting for x1 and x2" in model.describe().h1


def test_the_chart_shows_least_squares_adjusted_means():
    chart = build(ONE_WAY, covariates=BOTH).record.charts({"scale_fixed": 0.5, "scale_covariates": 0.5})[0]
    columns = np.c_[np.eye(3)[ONE_WAY.A], ONE_WAY[BOTH] - ONE_WAY[BOTH].mean()]
    assert chart.layers[0].y == pytest.approx(np.linalg.lstsq(columns, ONE_WAY.y)[0][:3])
    assert "adjusted for x1 and x2" in chart.caption


@pytest.mark.parametrize(
    ("frame", "covariates", "message"),
    [
        (ONE_WAY.assign(x2=0.1), BOTH, "'x2' has the same value in every row"),
        (ONE_WAY.assign(x2=ONE_WAY.x1 * 1.8 + 32), BOTH, "'x2' is a linear function of the others"),
        (ONE_WAY.assign(x2=ONE_WAY.A**2 * 0.3), BOTH, "'x2' cannot be told from the factors"),
        (ONE_WAY.assign(x2=ONE_WAY.y * 3), BOTH, "leave out a covariate"),
        (ONE_WAY, "A", "'A' is picked twice"),
        (ONE_WAY, "log(y)", "'y' is picked twice"),
        (ONE_WAY.assign(x2=["f", "m"] * 9), BOTH, "'x2' holds categories.*factors"),
    ],
)
def test_impossible_covariates_are_refused(frame, covariates, message):
    with pytest.raises(InputError, match=message):
        build(frame, covariates=covariates)


@pytest.mark.parametrize(
    ("inputs", "scales", "theirs"),
    [
        ({"factors": "site", "covariates": "age"}, {}, -0.07574169),
        (
            {"factors": "arm,site", "covariates": "age,months", "test": "arm"},
            {"scale_fixed": 1, "scale_covariates": 0.1},
            0.6797797,
        ),
    ],
)
def test_it_matches_r_bayesfactor_with_a_million_draws(data, inputs, scales, theirs):
    model = bfsurface.model("anova", data / "trial.csv", y="score", **inputs)
    assert model.log_bf(**scales) == pytest.approx(theirs, abs=0.06)
