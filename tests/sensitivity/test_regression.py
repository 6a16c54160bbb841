"""The verdict on a real model, against brute force."""

import math

import numpy as np
import pytest
from scipy import optimize

from bfsurface.analysis.analysis import analyse
from bfsurface.analysis.loading import load
from bfsurface.analysis.surface import compute
from bfsurface.verdict import judge

LARGE = {"n": 10**8, "estimate": 5.3e-4, "se": 1e-4, "residual_sd": 1, "phi": 1e8, "points": 11}


@pytest.mark.parametrize("given", [{}, LARGE | {"vary": {"mu": (-0.3, 0.4), "phi": (1, 1e9)}}, {"true_slope": -1}])
def test_against_a_dense_grid(given):
    analysis = analyse(*load("regression", None, given))
    drawn = {name: (analysis.ranges[name].low, analysis.ranges[name].high) for name in ("mu", "phi", "a", "b")}
    analysis = analyse(*load("regression", None, given | {"plausible": drawn}))
    verdict = judge(compute(analysis))
    mu, phi = analysis.axes
    ticks = np.linspace(0, 1, 401)
    dense = analysis.evaluate({"mu": mu.at(ticks)[:, None], "phi": phi.at(ticks)}).log_bf

    def at(x):
        return float(analysis.evaluate({"mu": mu.at(x[0]), "phi": phi.at(x[1])}).log_bf)

    for sign, extreme in ((-1, verdict.smallest), (1, verdict.largest)):
        assert float(analysis.evaluate(extreme.at).log_bf) == pytest.approx(extreme.log_bf)
        start = ticks[list(np.unravel_index(np.argmax(sign * dense), dense.shape))]
        polished = optimize.minimize(lambda x, sign=sign: -sign * at(x), start, bounds=[(0, 1)] * 2)
        assert sign * extreme.log_bf >= -polished.fun - 1e-7 * abs(polished.fun)

    for axis in analysis.axes:
        values, roots = axis.grid(20_001), []
        line = analysis.evaluate({axis.name: values}).log_bf
        for level in (-math.log(3), math.log(3)):

            def gap(value, name=axis.name, level=level):
                return analysis.evaluate({name: value}).log_bf - level

            passes = np.flatnonzero(np.diff(line > level))
            roots += [optimize.brentq(gap, values[i], values[i + 1], xtol=1e-15) for i in passes]
        assert verdict.crossings[axis.name] == pytest.approx(sorted(roots), rel=1e-8)

    sides = np.digitize(dense, [-math.log(3), math.log(3)])
    changed = sides != np.digitize(verdict.log_bf, [-math.log(3), math.log(3)])
    distances = np.hypot(
        ticks[:, None] - mu.position(analysis.prior["mu"]), ticks - phi.position(analysis.prior["phi"])
    )
    assert distances[changed].min() - 0.004 < verdict.nearest.distance <= distances[changed].min() + 1e-6

    rng = np.random.default_rng(0)
    box = analysis.evaluate({name: analysis.ranges[name].at(rng.random(30_000)) for name in ("mu", "phi", "a", "b")})
    assert verdict.box.min_log_bf <= min(np.nanmin(box.masked), verdict.min_log_bf)
    assert verdict.box.max_log_bf >= max(np.nanmax(box.masked), verdict.max_log_bf)


def test_the_sample_size_as_an_axis():
    analysis = analyse(*load("regression", None, {"true_slope": 1, "vary": "n:5:500", "points": 7}))
    verdict = judge(compute(analysis))
    sizes = np.arange(5, 501)
    line = analysis.evaluate({"n": sizes}).log_bf
    assert verdict.crossings["n"] == sizes[1:][np.diff(np.digitize(line, [-math.log(3), math.log(3)])) != 0].tolist()
    assert (verdict.smallest.at, verdict.largest.at) == ({"n": sizes[line.argmin()]}, {"n": sizes[line.argmax()]})
    assert "plausible settings" in verdict.headline
