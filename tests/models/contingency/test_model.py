"""Contingency tables: the closed forms, and the ways in which a table arrives."""

import numpy as np
import pandas as pd
import pytest

import bfsurface
from bfsurface.errors import Question
from tests.independent import contingency

TABLE = [[12, 5, 9], [3, 14, 8], [6, 7, 20]]
EXPECTED = contingency.log_bf(TABLE, 1, "rows")


def model(data=None, **inputs):
    return bfsurface.model("contingency", data, **{"sampling": "rows"} | inputs)


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (path := tmp_path / "table.csv").write_text(text.replace("|", "\n") + "\n")
        return path

    return save


@pytest.mark.parametrize("sampling", ["total", "rows", "columns", "poisson"])
def test_the_error_bound_holds_for_counts_of_any_size(sampling):
    random, concentration = np.random.default_rng(0), np.array([1, 1.001, 3.5, 1e3, 1e9])
    for size in (1, 30, 1e5, 1e8, 5e11):
        shape = random.integers(2, 5, 2)
        independent = random.poisson(size * np.outer(random.random(shape[0]), random.random(shape[1])))
        for counts in (independent, np.floor(size * random.random(shape))):
            counts[0, 0] += 1
            found = model(counts=counts, n_rows=len(counts), sampling=sampling).evaluate(concentration=concentration)
            expected = [contingency.log_bf(counts, a, sampling) for a in concentration]
            assert (np.abs(found.log_bf - expected) <= found.error).all()
            assert found.reliable[:4].all()


@pytest.mark.parametrize("counts", [TABLE, "12 5 9\n3 14 8\n6 7 20", "12,5,9; 3,14,8; 6,7,20", "12,5,9;3,14,8;6,7,20"])
def test_typed_rows_need_no_n_rows(counts):
    assert model(counts=counts).log_bf() == pytest.approx(EXPECTED)
    assert model(**model(counts=counts).record.words()).log_bf() == pytest.approx(EXPECTED)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"counts": TABLE, "n_rows": 2}, "has 3 rows"),
        ({"counts": "1,2,3,4,5", "n_rows": 2}, "equal length"),
        ({"counts": "1 2 3; 4 5"}, "equally long"),
        ({"counts": "1,200 340; 500 600"}, "one number or two"),
        ({"counts": "1,2,3,4"}, "n_rows is needed"),
        ({"counts": "1,2", "n_rows": 2}, "two columns"),
        ({"counts": "0,0,0,0", "n_rows": 2}, "not all be 0"),
    ],
)
def test_typed_faults_are_named(inputs, message):
    with pytest.raises(bfsurface.InputError, match=message):
        model(**inputs)


def test_typed_margins_are_asked_about():
    with pytest.raises(Question) as asked:
        model(counts="12 5 9 26; 3 14 8 25; 6 7 20 33; 21 26 37 84")
    assert model(**asked.value.answers[0].words).log_bf() == pytest.approx(EXPECTED)
    assert model(**asked.value.answers[-1].words).record.cautions


def test_cases_and_weighted_cells_give_the_same_table():
    cells = pd.DataFrame({"arm": [*"aaabbbccc"], "result": [*"pqr"] * 3, "n": np.ravel(TABLE)})
    cases = cells.loc[cells.index.repeat(cells.n), ["arm", "result"]]
    assert model(cases, x="arm", y="result").log_bf() == pytest.approx(EXPECTED)
    assert model(cells, x="arm", y="result", weights="n").log_bf() == pytest.approx(EXPECTED)
    crossed = pd.crosstab(cases.arm, cases.result, margins=True, margins_name="Total")
    with pytest.raises(Question, match="drop_rows=4"):  # A DataFrame loses no row unasked.
        model(crossed)
    assert model(crossed, drop_rows=4).log_bf() == pytest.approx(EXPECTED)
    with pytest.raises(Question, match="count the cases"):
        model(cells, x="arm", y="result")


@pytest.mark.parametrize(
    "text",
    [
        "arm,p,q,r|a,12,5,9|b,3,14,8|c,6,7,20",
        ",p,q,r|a,12,5,9|b,3,14,8|c,6,7,20",
        "arm,p,q,r,Total|a,12,5,9,26|b,3,14,8,25|c,6,7,20,33",
        "\tp\tq\tr\tSumme|a\t12\t5\t9\t26|b\t3\t14\t8\t25|c\t6\t7\t20\t33|Summe\t21\t26\t37\t84",
        "arm,N,p,q,r|a,26,12,5,9|b,25,3,14,8|c,33,6,7,20|Total,84,21,26,37",
        "arm,1,2,3,Total|a,12,5,9,26|b,3,14,8,25|c,6,7,20,33",
        "a,12,5,9|b,3,14,8|c,6,7,20",
    ],
)
def test_a_two_way_table_is_read_with_or_without_its_margins(saved, text):
    assert model(saved(text)).log_bf() == pytest.approx(EXPECTED)


@pytest.mark.parametrize(
    ("text", "choices"),
    [
        ("arm,p,q,r,s|a,12,5,9,26|b,3,14,8,25|c,6,7,20,33", [0]),
        ("arm,p,q,r|a,12,5,9|b,3,14,8|c,6,7,20|Total,21,26,37", []),
        ("arm,1,2,3|a,12,5,9|b,3,14,8|c,6,7,20", [0]),
        (",1,2,3|a,12,5,9|b,3,14,8|c,6,7,20", [0]),
        ("dose,p,q,r|1,12,5,9|2,3,14,8|3,6,7,20", [0]),
        ("12,5,9|3,14,8|6,7,20", [1]),
        ("arm,p,q,r,Total|a,12,5,9,27|b,3,14,8,25|c,6,7,20,33", [0]),
    ],
)
def test_what_could_be_either_is_asked_about(saved, text, choices):
    words = {}
    for choice in choices:
        with pytest.raises(Question) as asked:
            model(saved(text), **words)
        words |= asked.value.answers[choice].words
    assert model(saved(text), **words).log_bf() == pytest.approx(EXPECTED)


@pytest.mark.parametrize(
    ("text", "inputs", "message"),
    [
        ("arm,p,q|a,12,|b,3,14|c,6,7", {}, "Fill in every cell"),
        ("arm,p,q|a,12.5,87.5|b,30,70", {}, "whole numbers"),
        ("arm,cured,total|a,12,40|b,3,44", {}, "named like a total"),
        ("arm,p,q|a,12,5|b,3,14", {"x": "arm", "y": "p"}, "two-way table"),
        ("arm,result|a,p|a,q|b,p|b,p", {}, "x and y"),
        ("arm,p,q|a,12,5|b,3,14|c,15,19", {}, "total"),
    ],
)
def test_what_is_no_table_of_counts_gives_no_result(saved, text, inputs, message):
    with pytest.raises(bfsurface.InputError, match=message):
        model(saved(text), **inputs)


def test_plausible_concentrations_are_cut_at_1():
    plausible = model(counts=TABLE).surface().record.analysis.plausible["concentration"]
    assert (plausible.low, plausible.high) == (1, 2)
