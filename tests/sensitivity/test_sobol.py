import json
import math

import numpy as np
import pytest

from bfsurface.verdict import influence

CUBE = dict.fromkeys("xyz", (-math.pi, math.pi, 0))


def ishigami(x, y, z):
    """With a = 7 and b = 0.1 (Ishigami and Homma 1990), moved and scaled to lie inside the clip."""
    return (np.sin(x) + 7 * np.sin(y) ** 2 + 0.1 * z**4 * np.sin(x) - 3.5) / 3


def test_the_indices_of_the_ishigami_function(analysis_of):
    found = influence(analysis_of(ishigami, CUBE))
    x, y, xz = (1 + 0.1 * math.pi**4 / 5) ** 2 / 2, 49 / 8, 0.01 * math.pi**8 * 8 / 225
    for name, parts in {"x": (x, x + xz), "y": (y, y), "z": (0, xz)}.items():
        for index, part in zip((found.effects[name].first, found.effects[name].total), parts, strict=True):
            margin = max(index.high - index.value, index.value - index.low)
            assert abs(index.value - part / (x + y + xz)) < 2 * margin < 0.08
    assert (found.deciding, found.top_two) == (("x", "y", "z"), ("x", "y"))
    assert found.spread == pytest.approx(math.sqrt(x + y + xz) / 3, rel=0.01)
    effect = found.effects["y"]
    assert effect.mean_log_bf == pytest.approx((7 * np.sin(effect.values) ** 2 - 3.5) / 3, abs=0.1)


def test_the_intervals_cover_the_indices_of_linear_functions(analysis_of):
    covered = []
    for weights in np.random.default_rng(1).uniform(0.2, 1, (20, 3)):
        found = influence(analysis_of(lambda x, y, z, w=weights: (w[0] * x + w[1] * y + w[2] * z) / 2, CUBE))
        for effect, share in zip(found.effects.values(), weights**2 / np.sum(weights**2), strict=True):
            covered += [index.low <= share <= index.high for index in (effect.first, effect.total)]
    assert np.mean(covered) > 0.85


def test_swings_beyond_the_clip_decide_nothing(analysis_of):
    found = influence(analysis_of(lambda x, y, z: np.where(y > 0, 1, -1) * (500 + 100 * x), CUBE))
    assert found.deciding == ("y",)
    assert found.effects["x"].total.value == 0
    assert "mainly on y" in found.sentence


def test_a_log_axis_is_sampled_on_its_own_scale(analysis_of):
    found = influence(
        analysis_of(lambda x, y: np.log(x) + y, {"x": (math.exp(-2), math.exp(2), 1, "log"), "y": (-1, 1, 0)})
    )
    assert found.effects["x"].total.value == pytest.approx(0.8, abs=0.02)


@pytest.mark.parametrize(
    ("formula", "settings", "words"),
    [
        (lambda x, y, z: 50 + x, {}, "favours an effect with BF₁₀ ≥ 148"),
        (lambda x, y, z: 50 + x, {"direction": "bf01"}, "favours an effect with BF₀₁ ≤ 1/148"),
        (lambda x, y, z: 0.7, {}, "no more than its numerical error"),
        (lambda x, y, z: 0.1 * np.sin(1e6 * x), {"error": 0.1}, "no more than its numerical error"),
        (ishigami, {"mask": lambda x, y, z: x < 9}, "every prior tried is masked"),
    ],
)
def test_nothing_decides_a_constant(analysis_of, formula, settings, words):
    found = influence(analysis_of(formula, CUBE, **settings))
    assert (found.deciding, found.top_two) == ((), ("x", "y"))
    assert words in found.sentence
    assert len(found.charts) == 4
    json.dumps(found.to_dict(), allow_nan=False)


def test_a_mask_is_left_out_and_lends_no_influence(analysis_of):
    found = influence(analysis_of(lambda x, y, z: np.where(x > 0, 99, y), CUBE, mask=lambda x, y, z: x > 0))
    assert found.masked == pytest.approx(0.5, abs=0.01)
    assert found.effects["x"].total.value == 0
    assert found.effects["y"].total.value == pytest.approx(1, abs=0.05)
    assert "masked priors (50%) are left out" in found.sentence
    assert np.isnan(found.effects["x"].mean_log_bf[-1])


def test_one_hyperparameter(analysis_of):
    found = influence(analysis_of(lambda x: 3 * x, {"x": (-3, 3, 0)}))
    effect = found.effects["x"]
    assert found.deciding == found.top_two == ("x",)
    assert (effect.first.value, effect.total.value) == pytest.approx((1, 1))
    assert effect.mean_log_bf == pytest.approx(np.clip(3 * effect.values, -5, 5))


def test_it_is_seeded_and_its_charts_share_a_scale(analysis_of):
    found, again = (influence(analysis_of(ishigami, CUBE)) for _ in range(2))
    assert found.to_dict() == again.to_dict()
    indices, *effects = found.charts
    assert indices.y.categories == ("Z", "Y", "X")
    assert len({chart.y for chart in effects}) == 1
    assert effects[0].y.evidence
