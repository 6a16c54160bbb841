"""Effects and margins say what they are measured in."""

import math

import pandas as pd
import pytest

import bfsurface

SCORES = {"mean1": 75.1, "sd1": 11.4, "n1": 95, "mean2": 68, "sd2": 12, "n2": 96}
POOLED_SD = math.sqrt((94 * 11.4**2 + 95 * 12**2) / 189)
ARMS = pd.DataFrame({"arm": ["control", "treated"] * 4, "score": [1, 4, 2, 6, 3, 5, 1, 7.0], "cured": [0, 1, 1, 1] * 2})


@pytest.mark.parametrize("side", ["two", "greater", "less"])
def test_a_margin_in_the_outcomes_units_is_that_many_pooled_sds(side):
    in_units = bfsurface.model("ttest", **SCORES, null_margin=3, side=side)
    in_sds = bfsurface.model("ttest", **SCORES, null_width=3 / POOLED_SD, side=side)
    assert in_units.log_bf() == pytest.approx(in_sds.log_bf(), abs=1e-9)
    assert bfsurface.load(in_units.surface(points=3).link()).record.analysis.own.log_bf == in_units.log_bf()


def test_a_margin_follows_the_outcomes_units():
    before, after = (
        bfsurface.model("ttest", ARMS.assign(score=ARMS.score * unit), y="score", group="arm", null_margin=unit)
        for unit in (1, 1000)
    )
    assert after.log_bf() == pytest.approx(before.log_bf())


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({**SCORES, "null_width": 3}, "null_margin=3"),
        ({"data": ARMS, "y": "score", "null_width": 2.5}, "null_margin=2.5"),
        ({**SCORES, "null_width": 0.2, "null_margin": 3}, "not both"),
        ({"t": 2, "n1": 20, "null_margin": 3}, "needs means or a file"),
        ({**SCORES, "null_margin": 1e20}, "null_margin comes to .* too wide"),
    ],
)
def test_a_margin_in_the_wrong_units_is_refused(inputs, message):
    with pytest.raises(bfsurface.InputError, match=message):
        bfsurface.model("ttest", **inputs)


@pytest.mark.parametrize(
    ("name", "inputs", "null"),
    [
        ("ttest", {"t": 2, "n1": 20, "null_width": 3}, "an effect within ±3 SDs"),
        ("ttest", {**SCORES, "null_width": 2}, "an effect within ±2 SDs (23.4 in the outcome's units)"),
        ("ttest", {**SCORES, "null_margin": 3}, "an effect within ±3 in the outcome's units (0.256 SDs)"),
        ("coefficient", {"estimate": 1, "se": 1, "null_width": 2}, "an effect within ±2 in the estimate's units"),
        (
            "coefficient",
            {"ratio": 1.5, "ci_low": 1.1, "ci_high": 2, "null_width": 0.1},
            "a log ratio within ±0.1 (a factor of 1.105)",
        ),
        ("meta", {"example": "power-posing", "null_width": 0.1}, "an effect within ±0.1 in the studies' units"),
    ],
)
def test_an_interval_null_states_its_units(name, inputs, null):
    assert bfsurface.model(name, **inputs).record.describe().h0 == null


@pytest.mark.parametrize(
    ("name", "inputs", "words"),
    [
        ("ttest", {"y": "score"}, "control − treated, in SDs"),
        ("ttest", {"y": "score", "baseline": "control"}, "treated − control, in SDs"),
        ("two-proportions", {"y": "cured"}, "treated − control"),
    ],
)
def test_the_axis_of_the_location_names_its_direction(name, inputs, words):
    model = bfsurface.model(name, ARMS, group="arm", **inputs)
    assert words in model.record.parameters["location"].title
    assert words in model.record.charts(model.defaults)[0].x.label
    assert (model.log_bf(location=1) > model.log_bf(location=-1)) == words.startswith("treated")


@pytest.mark.parametrize("interval", [(1.5, 1.1, 2), (1.001, 1.0005, 1.0015), (400, 20, 8000)])
def test_a_ratio_has_a_default_prior_in_view(interval):
    surface = bfsurface.model(
        "coefficient", **dict(zip(("ratio", "ci_low", "ci_high"), interval, strict=True))
    ).surface()
    assert surface.prior["scale"] == math.log(2)
    assert surface.axes["scale"][0] < math.log(2) / 4 < math.log(2) * 4 < surface.axes["scale"][-1]


def test_a_version_1_link_with_a_wide_null_still_opens_and_can_be_shared():
    surface = bfsurface.load(
        "/ttest?format=1&check=6a172ff5&mean1=75.1&sd1=11.4&n1=95&mean2=68&sd2=12&n2=96&null=0&prior=cauchy&side=two&"
        "null_width=3&location=0&scale=0.7071067811865476&vary=location:-1.5:1.5&vary=scale:0.01:10&points=101&thresh"
        "old=3&view=surface&direction=bf10&log_base=e&evidence=kass-raftery"
    )
    for each in (surface, bfsurface.load(surface.link())):
        assert each.record.analysis.own.log_bf == pytest.approx(-134.6398815149507)
