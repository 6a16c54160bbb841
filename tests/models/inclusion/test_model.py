"""Against every subset fitted by least squares and integrated on a dense grid, which share no code with the model."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special

import bfsurface
from bfsurface import models
from bfsurface.models.inclusion import subsets
from bfsurface.tables import read_table
from tests.independent import precise

LOG_G = np.linspace(-45, 110, 3101)


def columns_of(frame, term):
    columns = np.ones((len(frame), 1))
    for name in term.split(":"):
        own = pd.get_dummies(frame[[name]], drop_first=True).to_numpy(float)
        columns = np.einsum("ia,ib->iab", columns, own - own.mean(axis=0)).reshape(len(frame), -1)
    return columns


def brute_force(frame, terms, covariates=(), scale=2**0.5 / 4, model_a=1, model_b=1):
    """Each allowed subset with its log prior weight and log Bayes factor."""
    n, g, y = len(frame), np.exp(LOG_G), frame.y.to_numpy()
    c, coded = n * scale**2 / 2, {term: columns_of(frame, term) for term in (*terms, *covariates)}
    log_mass = np.log(c / g / np.pi) / 2 - c / g + np.log(LOG_G[1] - LOG_G[0])
    for size in range(len(terms) + 1):
        for subset in itertools.combinations(terms, size):
            if all(part in (*subset, *covariates) for term in subset for part in term.split(":")):
                design = np.hstack([np.ones((n, 1)), *(coded[term] for term in (*subset, *covariates))])
                weights, _, rank, _ = np.linalg.lstsq(design, y, rcond=1e-10)
                left = np.sum((y - design @ weights) ** 2) / (n * y.var())
                log_m = special.logsumexp((n - rank) / 2 * np.log1p(g) - (n - 1) / 2 * np.log1p(g * left) + log_mass)
                yield subset, special.betaln(model_a + size, model_b + len(terms) - size), log_m


def log_bf_of(fits, test):
    def log_mean(has):
        weights, log_m = np.array([fit[1:] for fit in fits if (test in fit[0]) == has]).T
        return special.logsumexp(weights + log_m) - special.logsumexp(weights)

    return log_mean(True) - log_mean(False)


def simulated(seed, n, strength=1.0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(n, 5)) + 3 * random.random() * random.normal(size=(n, 1))
    y = x @ (strength * random.normal(size=5) * [1, 0.3, 0.1, 0, 0]) + random.normal(size=n)
    return pd.DataFrame(x, columns=[*"abcde"]).assign(y=y, site=random.permutation(np.resize([*"nsw"], n)))


def powers(low, high):
    return st.floats(low, high).map(lambda exponent: 10**exponent)


@settings(max_examples=25)
@given(st.integers(0, 999), powers(1, 3.7), powers(-2, 2), powers(-6, 5.9), powers(-2, 3), powers(-2, 3))
def test_agrees_with_every_subset_fitted_alone(seed, n, strength, scale, model_a, model_b):
    frame, terms = simulated(seed, int(n), strength), ["a", "b", "c", "d", "site"]
    prior, test, held = {"scale": scale, "model_a": model_a, "model_b": model_b}, terms[seed % 5], ["e"][: seed % 2]
    result = bfsurface.model("inclusion", frame, y="y", predictors=terms, test=test, covariates=held).evaluate(**prior)
    assert result.reliable
    assert abs(result.log_bf - log_bf_of([*brute_force(frame, terms, held, **prior)], test)) <= result.error


@pytest.mark.parametrize("block", [2, 15])
def test_interactions_categories_and_duplicates_in_blocks_of_any_size(block, monkeypatch):
    monkeypatch.setattr(subsets, "BLOCK_TERMS", block)
    frame = simulated(1, 60).assign(inches=lambda frame: frame.a / 2.54)
    terms, prior = ["a", "b", "inches", "site", "c", "a:b", "b:site"], {"scale": 0.2, "model_a": 2, "model_b": 3}
    model = bfsurface.model("inclusion", frame, formula="y ~ " + " + ".join(terms), test="b", covariates="d", **prior)
    fits = [*brute_force(frame, terms, ["d"], **prior)]
    chances = dict(zip([fit[0] for fit in fits], special.softmax([fit[1] + fit[2] for fit in fits]), strict=True))
    assert model.log_bf() == pytest.approx(log_bf_of(fits, "b"), abs=1e-7)
    each = {term: sum(chance for subset, chance in chances.items() if term in subset) for term in terms}
    assert model.inclusion_probabilities() == pytest.approx(each, abs=1e-7)
    best = model.best_models()
    assert best == pytest.approx({subset: chances[subset] for subset in best}, abs=1e-7)
    assert [*best.values()] == pytest.approx(sorted(chances.values(), reverse=True)[: len(best)], abs=1e-7)
    assert any("'inches' repeats" in note for note in model.notes)


def test_one_candidate_is_the_zellner_siow_test_by_mpmath():
    frame = simulated(3, 25)
    expected = precise.zellner_siow(n=25, p=1, r2=frame.a.corr(frame.y) ** 2, scale=0.7)
    assert bfsurface.model("inclusion", frame, y="y", predictors="a").log_bf(scale=0.7) == pytest.approx(
        expected, abs=1e-7
    )


def test_a_link_holds_the_covariance_and_no_rows():
    model = bfsurface.model("inclusion", simulated(2, 400), y="y", predictors="a,b,site", test="site")
    assert sum(np.size(value) for value in model.inputs.values()) < 30
    assert bfsurface.load(model.surface(points=5).link()).log_bf == pytest.approx(model.surface(points=5).log_bf)


def test_units_row_order_and_names_change_nothing():
    frame = simulated(5, 40)
    changed = frame.assign(a=frame.a * 1e6 + 1e8, y=frame.y / 1e9, site=frame.site.map({"n": "z", "s": "a", "w": "m"}))
    before, after = (bfsurface.model("inclusion", each, formula="y ~ a*site + b") for each in (frame, changed[::-1]))
    assert after.log_bf() == pytest.approx(before.log_bf(), abs=1e-8)


def test_every_candidate_can_be_tested_in_turn():
    kind, frame = models.find("inclusion"), simulated(6, 40)
    tests = kind.term_tests(read_table(frame), {"y": "y", "predictors": "a*b", "covariates": "c"})
    fits = [*brute_force(frame, ["a", "b", "a:b"], ["c"])]
    found = {test.label: float(bfsurface.model("inclusion", frame, **test.inputs).log_bf()) for test in tests}
    assert found == pytest.approx({term: log_bf_of(fits, term) for term in ("a", "b", "a:b")}, abs=1e-7)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"predictors": "a*b*c*d*e"}, "31 candidates; the limit is 25"),
        ({"predictors": "a,b", "test": "a,b"}, "one candidate"),
        ({"predictors": "a,b", "test": "c"}, "terms of predictors are"),
        ({"predictors": "a,one"}, "'one' has the same value"),
        ({"predictors": "a,twice", "covariates": "b"}, "covariates determine the candidate 'twice'"),
    ],
)
def test_mistakes_are_named(inputs, message):
    frame = simulated(0, 50).assign(one=1, twice=lambda frame: 2 * frame.b)
    with pytest.raises(bfsurface.InputError, match=message):
        bfsurface.model("inclusion", frame, y="y", **inputs)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"covariance": [1, 0, 1, 0.9, 0.9, 1]}, "covariance matrix"),
        ({"parts": [2, 1]}, "earlier"),
        ({"widths": [1, 100]}, "too many"),
        ({"n": 3}, "too small"),
    ],
)
def test_a_link_that_no_data_could_give_is_refused(change, message):
    inputs = bfsurface.model("inclusion", simulated(0, 50), y="y", predictors="a,b").inputs
    with pytest.raises(bfsurface.InputError, match=message):
        bfsurface.model("inclusion", **inputs | change)
