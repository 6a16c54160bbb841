"""A test's direction comes from the user or the file, never from the alphabet, and is said in the data's words."""

import numpy as np
import pandas as pd
import pytest

import bfsurface
from bfsurface.errors import Question

TESTS = {
    "ttest": {"y": "y", "group": "arm"},
    "two-proportions": {"y": "cured", "group": "arm"},
    "regression": {"y": "y", "x": "arm"},
    "glm": {"y": "cured", "x": "arm"},
}


@pytest.fixture
def frame():
    rng, treated = np.random.default_rng(0), np.arange(40) % 2
    y = rng.normal(size=40) + treated
    return pd.DataFrame({"arm": np.where(treated, "drug", "placebo"), "y": y, "cured": np.where(y > 0.5, "yes", "no")})


@pytest.mark.parametrize("name", TESTS)
def test_only_a_one_sided_test_asks_for_the_baseline(frame, name):
    assert bfsurface.model(name, frame, **TESTS[name]).understood.columns["arm"].choices["baseline"]
    with pytest.raises(Question) as asked:
        bfsurface.model(name, frame, **TESTS[name], side="greater")
    answers = {answer.label: answer.words for answer in asked.value.answers}
    right, wrong = (
        bfsurface.model(name, frame, **TESTS[name], **answers[label], side="greater")
        for label in ("drug minus placebo", "placebo minus drug")
    )
    assert right.log_bf() > 0 > wrong.log_bf()
    assert right.record.sides()["greater"] == "drug > placebo"
    assert "drug" in right.record.describe().h1


@pytest.mark.parametrize(("name", "claim"), list(zip(TESTS, ("placebo > drug", *["drug > placebo"] * 3), strict=True)))
def test_a_declared_order_is_obeyed(frame, name, claim):
    frame["arm"] = pd.Categorical(frame.arm, ["placebo", "drug"])
    assert bfsurface.model(name, frame, **TESTS[name], side="greater").record.sides()["greater"] == claim


@pytest.mark.parametrize(
    ("name", "inputs", "settled_by"),
    [
        ("binomial", {"y": "arm", "null": 0.25}, "success"),
        ("binomial", {"y": "arm", "side": "less"}, "success"),
        ("ttest", {"y": "y", "group": "arm", "null": 1}, "baseline"),
    ],
)
def test_a_null_off_centre_has_a_direction_too(frame, name, inputs, settled_by):
    with pytest.raises(Question) as asked:
        bfsurface.model(name, frame, **inputs)
    assert asked.value.name == settled_by
    assert bfsurface.model(name, frame, **inputs, **{settled_by: "drug"})
