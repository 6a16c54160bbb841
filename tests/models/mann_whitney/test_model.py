"""The rank test as users meet it."""

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

import bfsurface
from bfsurface.errors import Question
from tests.independent import ranks

WORDS = ["poor", "fair", "good", "excellent"]
CELLS = pd.DataFrame({"arm": [*"aaaabbbb"], "score": [1, 2, 3, 4] * 2, "n": [9, 7, 3, 1, 2, 5, 8, 6]})
CASES = CELLS.loc[CELLS.index.repeat(CELLS.n), ["arm", "score"]].reset_index(drop=True)


def model(frame=CASES, **inputs):
    return bfsurface.model("mann-whitney", frame, **{"y": "score", "group": "arm"} | inputs)


def test_only_the_order_matters():
    worded, expected = CASES.assign(score=[WORDS[i - 1] for i in CASES.score]), model().log_bf()
    declared = worded.assign(score=pd.Categorical(worded.score, WORDS, ordered=True))
    rounding = CASES.assign(score=np.where(CASES.arm == "a", CASES.score * 0.1, CASES.score / 10))
    for same in (model(CELLS, weights="n"), model(worded, order=WORDS), model(declared), model(rounding)):
        assert same.log_bf() == expected
    assert model(CASES.assign(score=-np.exp(CASES.score))[::-1]).log_bf() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("kind", [str, "category"])
def test_the_alphabet_orders_no_labels(kind):
    worded = CASES.assign(score=pd.Series([WORDS[i - 1] for i in CASES.score]).astype(kind))
    with pytest.raises(Question, match="ordered"):
        model(worded)
    with pytest.raises(bfsurface.InputError, match="must list 'excellent'"):
        model(worded, order=WORDS[:3])


def test_a_direction_is_asked_for_and_named():
    with pytest.raises(Question, match="baseline"):
        model(side="greater")
    higher = model(side="greater", baseline="a")
    assert higher.log_bf() == pytest.approx(model(side="less", baseline="b").log_bf(), abs=1e-5)
    assert higher.log_bf() > model().log_bf() > 0
    assert higher.record.describe().h1 == "higher score in b than in a"
    u = stats.mannwhitneyu(CASES.score[CASES.arm == "b"], CASES.score[CASES.arm == "a"]).statistic
    assert higher.record.inputs["rank_biserial"] == pytest.approx(2 * u / (20 * 21) - 1, abs=1e-6)


def test_pairs_are_not_taken_for_independent_groups():
    frame = pd.DataFrame({"id": np.arange(20) // 2, "arm": [*"ab"] * 10, "score": np.arange(20) * 7 % 11 + 0.5})
    with pytest.raises(Question, match="as pairs"):
        model(frame)
    with pytest.raises(bfsurface.InputError, match="one value for each subject"):
        model(frame, subject="id")
    assert np.isfinite(model(frame, subject="none").log_bf())


def test_separated_groups_under_a_cauchy_prior():
    fitted = model(pd.DataFrame({"arm": [*"aaaabbb"], "score": np.arange(7.0) + 0.5}), subject="none")
    angles = np.linspace(-np.pi / 2, np.pi / 2, 41)
    curve = [np.exp(ranks.log_separated(4, 3, delta)) for delta in np.tan(angles).clip(-30, 30)]
    expected = np.log(integrate.simpson(curve, x=angles) / np.pi * 35)
    assert fitted.log_bf(scale=1) == pytest.approx(expected, abs=2e-4)
    assert fitted.record.ceiling({}) == pytest.approx(np.log(35), abs=1e-4)
    assert "separated" in " ".join(fitted.notes)


def test_a_constant_outcome_is_refused():
    with pytest.raises(bfsurface.InputError, match="same value"):
        model(CASES.assign(score=2))
