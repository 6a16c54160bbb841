from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import bfsurface
from bfsurface import InputError
from bfsurface.models.anova import imbalance
from bfsurface.models.anova.design import AnovaTable
from bfsurface.models.anova.model import FIXED, RANDOM, Anova
from bfsurface.models.anova.strata import log_likelihood
from bfsurface.models.base.sources import EXAMPLES
from tests.independent import precise
from tests.independent.factorial import by_importance, by_product_rule, dense_likelihood, hypotheses, sample, trials


def build(frame, **inputs):
    factors = [name for name in "ABC" if name in frame]
    return bfsurface.model("anova", frame, **{"y": "y", "factors": factors, "subject": "id"} | inputs)


@st.composite
def designs(draw):
    levels = draw(st.lists(st.integers(2, 3), min_size=1, max_size=3).filter(lambda own: np.prod(own) <= 12))
    within = "".join(name for name in "ABC"[: len(levels)] if draw(st.booleans()))
    subjects = draw(st.sampled_from([5, [6, 4, 5]]))
    return sample(levels, within, subjects, draw(st.integers(1, 2)), lost=draw(st.sampled_from([0, 0.1])))


@settings(max_examples=30)
@given(designs(), st.booleans(), st.sampled_from(["A", None]))
def test_the_likelihood_from_a_link_is_the_dense_one(frame, slopes, test):
    within = [name for name in "ABC" if name in frame and frame.groupby("id")[name].nunique().max() > 1]
    model = bfsurface.model(
        "anova", **build(frame, random_slopes=slopes, test=test, within=within).record.words()
    ).record
    data, rng, offsets = model.data, np.random.default_rng(1), []
    for index, terms in enumerate(model.hypotheses):
        terms = sorted(terms, key=lambda term: data.design.place(term, model.random))
        random, fixed = (np.exp(rng.normal(0, 3, (len(own), 3))) for own in (model.random, terms))
        if isinstance(data, AnovaTable):
            ours = log_likelihood(data.strata(terms, model.random), random, fixed)
        else:
            own = model.likelihoods[index]
            ours = own.log_value(*own.normal_equations(random), fixed[:, :, None], np.ones(1))[0, :, 0]
        names = [["id", *("ABC"[f] for f in term)] for term in model.random] + [["ABC"[f] for f in t] for t in terms]
        offsets += list(ours - dense_likelihood(frame, names)(np.vstack([random, fixed])))
    assert np.ptp(offsets) < 1e-7


SMALL = {
    "one-way": (sample([4], subjects=3, effect=1), "A", []),
    "huge F": (sample([3], subjects=4, effect=30), "A", []),
    "two-way": (sample([2, 3], subjects=2), "B", [["A"]]),
    "repeated": (sample([3], "A", 5), "A", [["id"]]),
    "unequal groups": (sample([4], subjects=[1, 2, 9, 4], effect=1), "A", []),
    "correlated factors": (sample([2, 2], subjects=[8, 1, 2, 7], effect=1), "A", [["B"]]),
    "missing cells": (sample([3], "A", 7, lost=0.25), "A", [["id"]]),
    "unequal replicates": (sample([2], "", 3, 4, lost=0.3), "A", [["id"]]),
}


@pytest.mark.parametrize(("frame", "test", "null"), SMALL.values(), ids=SMALL)
def test_it_matches_a_dense_integral_within_its_stated_error(frame, test, null):
    model = build(frame, test=test)
    for fixed, random in ((0.5, 1), (0.03, 3), (8, 0.05)):
        full, reduced = (by_product_rule(frame, terms, fixed, random) for terms in ([*null, [test]], null))
        result = model.evaluate(scale_fixed=fixed, scale_random=random)
        assert result.error < (0.01 if model.record.noisy else 1e-4)
        assert result.log_bf == pytest.approx(full - reduced, abs=4 * result.error + 1e-5)


# R BayesFactor 0.9.12-4.4, with every column but y a factor: the log of lmBF(H1) / lmBF(H0) and its error, each with
# whichRandom = "id", rscaleFixed = 0.5, rscaleRandom = 1, method = "simple" and iterations = 200000.
FROM_R = {
    "three between": (sample([2, 3, 2], subjects=4), {}, (-0.8386, 0.0091)),
    "three unbalanced": (sample([2, 3, 2], subjects=[3, 7, 4, 2, 6]), {"test": "A:B"}, (-0.3478, 0.0071)),
    "three within": (sample([2, 2, 2], "ABC", 8), {"test": "B"}, (0.8079, 0.0513)),
    "mixed": (sample([2, 3, 2], "BC", 5), {"test": "A:B"}, (-0.0672, 0.0295)),
    "mixed without slopes": (sample([2, 3, 2], "BC", 5), {"random_slopes": False}, (-1.1015, 0.0196)),
    "mixed unequal": (sample([3, 2], "B", [4, 9, 6]), {}, (1.0332, 0.0070)),
    "replicates": (sample([2, 2], "AB", 6, 3), {"test": "A"}, (-0.5386, 0.0241)),
    "lost trials": (sample([2, 2], "AB", 8, 2, lost=0.3), {}, (-0.6172, 0.0172)),
}


@pytest.mark.parametrize(("frame", "inputs", "theirs"), FROM_R.values(), ids=FROM_R)
def test_it_matches_r_bayesfactor(frame, inputs, theirs):
    result = build(frame, **inputs).evaluate()
    assert result.error < 0.005
    assert result.log_bf == pytest.approx(theirs[0], abs=3 * np.hypot(theirs[1], result.error))


@settings(max_examples=10)
@given(st.just(0) | st.floats(0.01, 1000), st.integers(2, 3000))
def test_two_groups_give_the_t_test(t, size):
    """Effects of ±δ/2 under an orthonormal contrast make the t-test's scale √2 r."""
    scales = np.array([0.01, 0.5, 20])
    ours = bfsurface.model("anova", f=t**2, sizes=[size, size]).log_bf(scale_fixed=scales)
    assert ours == pytest.approx(
        bfsurface.model("ttest", t=t, n1=size, n2=size).log_bf(scale=scales * 2**0.5), abs=1e-5
    )


@cache
def jaws():
    return pd.read_csv(EXAMPLES / "jaw_growth.csv").set_axis(["id", "A", "B", "y"], axis=1)


def test_hundreds_of_subjects_and_a_huge_effect_are_exact_in_the_usual_range():
    model = build(sample([2, 2], "AB", 500, effect=50))
    result = model.evaluate(scale_fixed=np.geomspace(0.01, 10, 9)[:, None], scale_random=np.geomspace(0.01, 10, 9))
    assert result.log_bf.min() > 1000
    assert result.error.max() < 1e-3
    assert len(str(model.record.words())) < 350


def test_many_groups_under_a_wide_prior_are_not_lost_to_underflow():
    case = {"f": 1.2, "scale_fixed": 5}
    result = bfsurface.model("anova", f=1.2, sizes=[10**5] * 200).evaluate(scale_fixed=5)
    assert abs(result.log_bf - precise.one_way(groups=200, size=10**5, **case)) < result.error < 1e-3


def test_the_error_allows_for_a_mode_where_strong_terms_are_shrunk_together():
    frame = sample([3, 2], subjects=[3, 4, 5, 2, 3, 3], effect=3, seed=46)
    right = [by_importance(frame, terms, 0.01, 1, np.random.default_rng(0))[0] for terms in hypotheses(frame, "AB")]
    result = build(frame).evaluate(scale_fixed=0.01)
    assert result.reliable
    assert abs(result.log_bf - np.subtract(*right)) < 3 * result.error


def test_a_trial_level_study_is_answered_around_the_defaults():
    frame = trials(40)
    model = build(frame)
    result = model.evaluate(scale_fixed=np.geomspace(0.05, 3, 7)[:, None], scale_random=np.geomspace(0.25, 2.5, 7))
    assert len(model.record.data.counts) == 40
    assert result.reliable.all()
    assert result.error.max() < 0.015


def test_the_close_proposal_matches_a_dense_integral(monkeypatch):
    monkeypatch.setattr(imbalance, "BROAD", replace(imbalance.BROAD, work=0))
    frame = sample([3], "A", 8, 3, lost=0.3)
    full, null = (by_product_rule(frame, terms, 0.5, 2, step=0.4) for terms in ([["id"], ["A"]], [["id"]]))
    result = build(frame, random_slopes=False).evaluate(scale_random=2)
    assert result.log_bf == pytest.approx(full - null, abs=4 * result.error)


def test_a_slow_design_is_sampled_once(monkeypatch, tmp_path):
    monkeypatch.setenv("BFSURFACE_CACHE", str(tmp_path))
    first = build(SMALL["unequal groups"][0])
    expected = first.log_bf()
    monkeypatch.setattr("bfsurface.models.anova.model.LONGEST_WAIT", 0)
    slow, again = (bfsurface.model("anova", **first.record.words()) for _ in range(2))
    assert not slow.record.prepared
    assert slow.log_bf() == pytest.approx(expected, abs=1e-7)
    assert again.record.prepared
    assert again.log_bf() == slow.log_bf()
    assert "comparison" not in vars(again.record)


def test_the_whole_allowed_range_is_right_or_masked():
    grid = {
        "scale_fixed": np.geomspace(FIXED.low, FIXED.high, 30)[:, None],
        "scale_random": [RANDOM.low, 1, RANDOM.high],
    }
    balanced, unbalanced = build(jaws()[jaws().id.str[1:] <= "11"]).evaluate(**grid), build(jaws()).evaluate(**grid)
    assert balanced.reliable.all()
    assert list(unbalanced.doubts) == [
        "the sample does not cover this prior well enough: try scales nearer the defaults"
    ]
    assert unbalanced.reliable[:, :2].all()
    assert unbalanced.error[unbalanced.reliable].max() <= 0.03
    for result in (balanced, unbalanced):
        assert result.log_bf[0, 1] == pytest.approx(0, abs=1e-6 + 4 * result.error[0, 1])


@pytest.mark.parametrize("name", ["repeated", "missing cells"])
def test_a_usual_scale_gives_the_same_beside_an_unusual_one(name):
    model, scales = build(SMALL[name][0]), [0.05, 0.7, 5]
    alone, beside = model.log_bf(scale_fixed=scales), model.log_bf(scale_fixed=[*scales, 100])
    assert alone == pytest.approx(beside[:-1], abs=1e-7)


@pytest.mark.parametrize("subjects", [5, [5, 3, 8]])
def test_units_row_order_and_summaries_change_nothing(subjects):
    frame = sample([2, 3], subjects=subjects)
    expected = pytest.approx(build(frame, test="B").log_bf(), abs=1e-6)
    assert build(frame.assign(y=frame.y * 1e-20), test="B").log_bf() == expected
    assert build(frame.assign(y=frame.y + 1e8).sample(frac=1, random_state=1), test="B").log_bf() == expected
    assert build(frame, test="B", subject=None).log_bf() == expected
    cells = frame.groupby(["A", "B"]).y
    summary = {"means": cells.mean(), "sds": cells.std(), "sizes": cells.size(), "levels": "2,3"}
    assert bfsurface.model("anova", **summary, test="B").log_bf() == expected


def test_a_pasted_f_and_a_typed_table_give_the_same_as_the_file():
    frame = sample([3], subjects=20)
    f = stats.f_oneway(*(own for _, own in frame.groupby("A").y)).statistic
    reading, _ = Anova.readings(f"There was an effect, F(2, 57) = {f:.10f}, p < .05.")
    assert bfsurface.model("anova", **reading.inputs).log_bf() == pytest.approx(build(frame).log_bf(), abs=1e-6)
    assert [bool(each.needs) for each in Anova.readings("F(2, 58) = 3.1; F(1.5, 57.5) = 3.2; F = 3")] == [True, True]
    assert Anova.readings("F(2; 57) = 3,1") == Anova.readings("F₂,₅₇ = 3.1") == Anova.readings("F(2, 57) = 3.1") != ()
    teeth = bfsurface.model("anova", EXAMPLES / "tooth_growth.csv", y="length", factors="supplement,dose")
    # As R prints summary(aov(len ~ supp * factor(dose), ToothGrowth)).
    table = bfsurface.model("anova", levels="2,3", subjects=60, squares="205.4,2426.4,108.3", error_squares=712.1)
    assert table.log_bf() == pytest.approx(teeth.log_bf(), abs=2e-3)


@pytest.mark.parametrize(("test", "term"), [(None, "A:B:C"), ("c:a", "A:C"), (" B * a ", "A:B"), ("b", "B")])
def test_a_term_may_be_written_in_any_order_and_case(test, term):
    assert build(sample([2, 2, 2]), test=test).record.words()["test"] == term


def test_the_chart_shows_the_tested_terms_cell_means():
    frame = sample([2, 3, 2], "A", [3, 5])
    chart = build(frame, test="A:B").record.charts({"scale_fixed": 0.5})[0]
    expected = frame.groupby(["A", "B", "C"]).y.mean().groupby(["A", "B"]).mean().unstack()
    assert np.array([layer.y for layer in chart.layers if layer.label]) == pytest.approx(expected.to_numpy())


TWO_WAY, REPEATED = sample([2, 3]), sample([2, 2], "AB", 5)


@pytest.mark.parametrize(
    ("frame", "inputs", "message"),
    [
        (TWO_WAY.query("A != 1 or B != 2"), {}, "empty cell: there is no row where 'A' is '1' and 'B' is '2'"),
        (TWO_WAY.assign(y=0.1), {}, "same value in every row"),
        (TWO_WAY.assign(B="x"), {}, "'B' has one level only"),
        (TWO_WAY, {"test": "A:C"}, "one of 'A', 'B', 'A:B', not 'A:C'"),
        (TWO_WAY.assign(C=0, D=0), {"factors": "A,B,C,D"}, "one to three"),
        (sample([2, 3], subjects=1), {}, "fits the outcome exactly"),
        (TWO_WAY.assign(y=TWO_WAY.A * 0.1)[1:], {}, "fits the outcome exactly"),
        (REPEATED.assign(y=REPEATED.id * 0.3 + REPEATED.A)[1:], {}, "fits the outcome exactly"),
        (sample([3], "A", 1, 3), {}, "more than one subject"),
        (sample([5], "A", 3, 2, effect=1e9, lost=0.3), {}, "all but exactly"),
        (sample([201], subjects=2), {}, "at most 200"),
        (sample([10, 10], "AB", 60, lost=0.2), {}, "too large for one so irregular"),
    ],
)
def test_impossible_tables_are_refused(frame, inputs, message):
    with pytest.raises(InputError, match=message):
        build(frame, **inputs)


@pytest.mark.parametrize(
    ("inputs", "name"),
    [
        ({"f": 3, "sizes": "10,12"}, "sizes"),
        ({"means": "1", "sds": 1, "sizes": 9}, "means"),
        ({"means": "1,2,3", "sds": "1,1", "sizes": 9}, "sds"),
        ({"means": "1,2,3", "sds": 1, "sizes": 9, "levels": "2,2"}, "means"),
        ({"levels": 3, "subjects": 10, "squares": 1, "error_squares": 1}, "subjects"),
        ({"levels": 3, "subjects": 9, "squares": 1, "error_squares": 1, "factors": "a", "within": "time"}, "within"),
        ({"levels": 3, "subjects": 9, "squares": 1, "error_squares": 1, "factors": "a,b"}, "factors"),
    ],
)
def test_inconsistent_summaries_are_refused(inputs, name):
    with pytest.raises(InputError) as caught:
        bfsurface.model("anova", **inputs)
    assert caught.value.name == name


@given(st.data())
def test_an_altered_link_builds_or_is_refused(data):
    words = build(SMALL["missing cells"][0]).record.words()
    name = data.draw(st.sampled_from(["levels", "counts", "sizes", "means", "products", "residual_squares"]))
    values = words[name].split(",")
    values[data.draw(st.integers(0, len(values) - 1))] = data.draw(
        st.sampled_from(["0", "2", "-9", "1e6", "1e99", "1,1"])
    )
    try:
        model = bfsurface.model("anova", **words | {name: ",".join(values)}).record
    except InputError:
        return
    assert all(part.df > 0 and part.squares > 0 for stratum in model.strata for part in stratum.parts)


def test_a_row_for_each_subject_gives_the_result_of_a_row_for_each_observation():
    long = pd.read_csv(EXAMPLES / "jaw_growth.csv")
    wide = long.pivot(index=["child", "sex"], columns="age", values="distance").add_prefix("at ").reset_index()
    for test in ("age", "sex", "age:sex"):
        expected = bfsurface.model("anova", long, y="distance", factors="sex,age", subject="child", test=test)
        given = {"measures": list(wide.columns[2:]), "repeated_name": "age", "factors": "sex", "test": test}
        assert bfsurface.model("anova", wide, **given).log_bf() == pytest.approx(expected.log_bf(), abs=1e-6)
    with pytest.raises(InputError, match="two columns or more"):
        bfsurface.model("anova", wide, measures="at 8")
