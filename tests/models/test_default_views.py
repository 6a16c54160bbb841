"""The default view holds the plausible priors with room around them, and shows where the conclusion turns."""

import numpy as np
import pytest

import bfsurface

CASES = [
    ("hierarchical", {"example": "schools"}),
    ("hierarchical", {"example": "schools", "spread": "separate"}),
    ("correlation", {"r": 0.31, "n": 60}),
    ("correlation", {"r": 0.01, "n": 10_000}),
    ("correlation", {"r": 0.8, "n": 100}),
    ("ttest", {"t": 2.7, "n1": 30, "n2": 30}),
    ("ttest", {"t": 0, "n1": 10**7}),
    ("regression", {"n": 100_000, "estimate": 0.001, "se": 0.003, "residual_sd": 1}),
    ("zellner-siow", {"n": 10**7, "p": 3, "r2": 1e-7}),
    ("two-proportions", {"successes1": 5, "trials1": 25, "successes2": 10, "trials2": 27}),
    ("meta", {"example": "power-posing"}),
    ("binomial", {"successes": 90, "trials": 100}),
]


@pytest.mark.parametrize(("name", "inputs"), CASES)
def test_the_default_view_shows_a_turn_and_the_plausible_priors(name, inputs):
    surface = bfsurface.model(name, **inputs).surface(points=21)
    assert np.unique(np.sign(surface.log_bf) * (np.abs(surface.log_bf) >= np.log(3))).size > 1
    analysis = surface.record.analysis
    for parameter in analysis.model.hyperparameters:
        judged, drawn = analysis.plausible[parameter], analysis.ranges[parameter]
        assert 0.05 < drawn.position(judged.low) < drawn.position(judged.high) < 0.95, parameter


def test_a_view_that_shows_a_turn_or_is_typed_is_left_alone():
    assert bfsurface.model("ttest", t=2.7, n1=30).surface(points=2).axes["scale"].tolist() == [0.01, 10]
    typed = bfsurface.model("ttest", t=0, n1=10**7).surface({"scale": (0.5, 1)}, points=2)
    assert typed.axes["scale"].tolist() == [0.5, 1]
