"""The glm against dense quadrature, and what must not change its result."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import linalg, special

import bfsurface
from bfsurface import progress
from bfsurface.errors import InputError, Question
from tests.independent import glm as dense

DATA = Path(__file__).parents[2] / "data"
TRIAL, SEPARATED = pd.read_csv(DATA / "trial.csv"), pd.read_csv(DATA / "separated.csv")
RECOVERY = {"y": "recovered", "x": "arm", "covariates": "age,site"}
VISITS = {"y": "visits", "x": "arm", "covariates": "age", "exposure": "months"}
ARM = np.tile([0.0, 1.0], 6)


@pytest.mark.parametrize(
    ("data", "inputs", "location", "scale", "expected"),
    [
        (TRIAL, RECOVERY, 0, 1, 0.64506766),
        (TRIAL, {"y": "recovered", "x": "age", "covariates": "arm"}, 0.05, 0.01, -9.47986433),
        (SEPARATED, {"y": "y", "x": "x"}, 0, 5, 8.49377711),
        (TRIAL, VISITS | {"family": "poisson"}, 0, 0.5, -1.79040714),
        (TRIAL, VISITS, 0, 0.5, -1.34867437),
    ],
)
def test_reference_values(data, inputs, location, scale, expected):
    found = bfsurface.model("glm", data, **inputs).log_bf(location=location, scale=scale)
    assert found == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("family", "y", "x", "location", "scale"),
    [
        ("logistic", ARM, ARM, 0, 3),
        ("logistic", SEPARATED.y, SEPARATED.x, -8, 0.05),
        ("logistic", np.arange(60) == 50, np.linspace(0, 1, 60), 0, 2),
        ("logistic", [0, 1, 1], [0, 1, 3], 0, 1),
        ("poisson", ARM * np.arange(12), ARM, 3, 1),
        ("negative-binomial", [2, 3, 2, 3, 2, 4, 2, 3, 2, 3, 1, 3], ARM, 0, 1),
        ("negative-binomial", [0, 9, 1, 0, 0, 30, 2, 4, 0, 0, 1, 12], ARM, -6, 0.05),
    ],
    ids=["separated", "far out", "one event", "three rows", "a group of zeros", "no overdispersion", "wrong sign"],
)
def test_against_a_dense_grid(family, y, x, location, scale):
    y, x = np.array(y, dtype=float), np.array(x, dtype=float)
    model = bfsurface.model("glm", pd.DataFrame({"y": y, "x": x}), y="y", x="x", family=family)
    found = model.evaluate(location=location, scale=scale)
    expected = dense.log_bf(family, y, x, location, scale, 41, points=161, reach=20 if family == "logistic" else 9)
    assert found.error < 0.01
    assert found.log_bf == pytest.approx(expected, abs=4 * found.error + 1e-4)


def test_a_covariate_that_separates():
    age = np.arange(12.0)
    frame, coded = pd.DataFrame({"y": age > 4, "x": ARM, "age": age}), (age - age.mean()) / age.std(ddof=1)
    found = bfsurface.model("glm", frame, y="y", x="x", covariates="age").evaluate(location=1, scale=1)
    expected = dense.log_bf("logistic", 1.0 * (age > 4), ARM, 1, 1, 21, covariate=coded, reach=24)
    assert found.log_bf == pytest.approx(expected, abs=4 * found.error)


def test_a_null_hundreds_of_errors_away():
    """So many events fix the intercept, and given their total they are binomial."""
    counts = np.array([40_000, 160_000])
    model = bfsurface.model("glm", pd.DataFrame({"y": counts, "x": [0, 1]}), y="y", x="x", family="poisson")
    effects = np.log(4) + np.linspace(-0.05, 0.05, 201)
    curve = counts @ special.log_expit([-effects, effects]) + counts.sum() * np.log(2)
    curve -= np.log(np.cosh(effects / 2)) ** 2 / 50 + effects**2 / 2 + np.log(2 * np.pi) / 2
    assert model.log_bf() == pytest.approx(special.logsumexp(curve) + np.log(5e-4), abs=1e-3)


@pytest.mark.parametrize("inputs", [RECOVERY, VISITS | {"x": "age", "covariates": "arm,site"}])
def test_units_order_and_names_change_nothing(inputs):
    names = {"north": "z", "west": "a", "control": "usual care", "no": "zero"}
    other = TRIAL.sample(frac=1, random_state=0).replace(names)
    other = other.assign(age=7 - 12 * other.age, months=other.months / 12)
    first, second = (bfsurface.model("glm", data, **inputs).log_bf() for data in (TRIAL, other))
    assert first == pytest.approx(second, abs=1e-8)


def test_the_error_matches_the_spread_over_seeds():
    found = [bfsurface.model("glm", SEPARATED, y="y", x="x", seed=seed).evaluate() for seed in range(20)]
    assert 0.6 < np.std([each.log_bf for each in found], ddof=1) / np.mean([each.error for each in found]) < 1.5


def test_a_one_sided_test_asks_for_its_direction():
    with pytest.raises(Question, match="direction") as asked:
        bfsurface.model("glm", TRIAL, **VISITS, side="greater")
    assert [answer.words for answer in asked.value.answers] == [{"baseline": "control"}, {"baseline": "treated"}]
    one = bfsurface.model("glm", TRIAL, **RECOVERY, side="greater", success="yes", baseline="control")
    other = bfsurface.model("glm", TRIAL, **RECOVERY, side="less", success="no", baseline="control")
    assert one.log_bf() == pytest.approx(other.log_bf(), abs=1e-8)
    assert (
        "higher odds of recovered = yes where arm is treated rather than control"
        in one.surface(points=5).verdict().paragraph
    )


def test_a_link_holds_the_curve_and_a_prior_beyond_it_is_masked():
    model = bfsurface.model("glm", TRIAL, **RECOVERY)
    link = model.surface(points=5).link()
    assert "curve=" in link
    assert len(link) < 2500
    assert not model.evaluate(location=100, scale=0.01).reliable


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"y": "score"}, "use regression"),
        ({"y": "site"}, "two different values"),
        ({"y": "visits", "family": "logistic"}, "two values for a logistic"),
        ({"y": "recovered", "family": "poisson"}, "must be logistic"),
        ({"y": "recovered", "exposure": "months"}, "exposure is for counts"),
        ({"y": "months", "exposure": "visits"}, "exposures above 0"),
        ({"y": "recovered", "success": "maybe"}, "success must be"),
        ({"y": "recovered", "x": "site"}, "one effect"),
    ],
)
def test_bad_input_is_named(inputs, message):
    with pytest.raises(InputError, match=message):
        bfsurface.model("glm", TRIAL, **{"x": "arm"} | inputs)


def test_several_covariates_against_a_product_rule():
    sites = pd.get_dummies(TRIAL.site).to_numpy() @ linalg.helmert(3).T
    coded = np.column_stack([(TRIAL.age - TRIAL.age.mean()) / TRIAL.age.std(), sites - sites.mean(axis=0)])
    found = bfsurface.model("glm", TRIAL, **RECOVERY).evaluate(location=0.5, scale=1e-6)
    y, x = (TRIAL.recovered == "yes").to_numpy(), (TRIAL.arm == "treated").to_numpy()
    null, other = (dense.by_product_rule(y, effect * (x - x.mean()), coded) for effect in (0, 0.5))
    assert found.log_bf == pytest.approx(other - null, abs=4 * found.error)


def test_only_a_large_fit_is_too_long_for_a_request():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30_000, 3)), columns=["y", "x", "z"])
    with progress.within(0.6):
        bfsurface.model("glm", TRIAL, **VISITS)
        with pytest.raises(progress.Lengthy):
            bfsurface.model("glm", frame.assign(y=frame.y > 0), y="y", x="x", covariates="z")


def test_separation_leaves_no_estimate_to_quote():
    assert bfsurface.model("glm", SEPARATED, y="y", x="x").record.term_estimate is None
    assert bfsurface.model("glm", TRIAL, **RECOVERY).record.term_estimate.se == pytest.approx(0.35, abs=0.01)


def test_poisson_on_overdispersed_counts_is_flagged_in_the_headline():
    frame = pd.DataFrame({"y": [0, 3, 31, 1, 2, 60, 9, 0, 1, 45, 4, 17], "x": ARM})
    for family, flagged in {"poisson": True, "negative-binomial": False}.items():
        link = bfsurface.model("glm", frame, y="y", x="x", family=family).surface(points=3).link()
        assert ("use the negative binomial" in bfsurface.load(link).verdict().headline) == flagged


@pytest.mark.parametrize("family", ["logistic", "poisson"])
def test_the_ceiling_is_the_peak_of_the_likelihood_ratio(family):
    y = np.array([0, 1, 0, 1, 1, 1, 0, 0, 0, 1, 1, 1.0])
    null, *others = dense.log_likelihoods(family, y, ARM, np.linspace(0, 4, 401))
    frame, inputs = pd.DataFrame({"y": y, "x": ARM}), {"y": "y", "x": "x", "family": family}
    found = [bfsurface.model("glm", frame, **inputs, side=side).record.ceiling({}) for side in ("two", "less")]
    assert found == pytest.approx([max(others) - null, 0], abs=0.01)


@pytest.mark.parametrize(("baseline", "step"), [("control", "treated − control"), ("treated", "control − treated")])
def test_a_link_says_which_way_an_interaction_runs(baseline, step):
    inputs = {"formula": "recovered ~ arm*age", "test": "arm:age", "success": "yes", "side": "greater"}
    link = bfsurface.model("glm", TRIAL, **inputs, baseline=baseline).surface(points=3).link()
    assert f"as arm:age ({step}) rises" in bfsurface.load(link).verdict().paragraph
