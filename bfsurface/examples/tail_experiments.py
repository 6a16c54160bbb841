"""The two Student-t experiments of Franck and Gramacy (2020): from one accurate fit, and from noisy runs."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

import bfsurface
from bfsurface.api import Model, Surface
from bfsurface.arrays import Floats
from bfsurface.charts import Chart, Field, Line, Points, Scale
from bfsurface.models.base.sources import EXAMPLES
from bfsurface.models.runs.model import RunsSurrogate
from bfsurface.plots.views import scale_of
from bfsurface.surrogate.design import maximin_latin_hypercube

EXPONENTIAL = {"nu_rate": (0.001, 10)}
GAMMA = {"nu_shape": (0.001, 10), "nu_rate": (0.001, 10)}
PAPER: dict[str, Any] = {"log_base": "e", "evidence": "kass-raftery"}  # How the paper shows its surfaces.
BIASED = "These runs come from a biased estimator, so this verdict is too kind: see the accurate result beside it."
DATA = "The data are simulated after Franck and Gramacy (2020): 200 rows, 7 predictors and Student-t errors."


def accurate(vary: Mapping[str, tuple[float, float]], points: int, title: str = "") -> Surface:
    """The heavy-tails surface over these axes, without the noise of repeated runs."""
    model = bfsurface.model("heavy-tails", example="fitted")
    return model.surface(vary=vary, nu_shape=1, nu_rate=0.1, points=points, title=title, note=DATA, **PAPER)


def exponential() -> Surface:
    """The surface over exponential priors on ν."""
    return accurate(EXPONENTIAL, 201, "Heavy tails under exponential priors on ν")


def gamma() -> Surface:
    """The surface over gamma priors on ν."""
    return accurate(GAMMA, 61, "Heavy tails under gamma priors on ν")


def noisy_exponential() -> Surface:
    """The surface over exponential priors on ν, fitted to noisy runs."""
    design = {"nu_rate": np.geomspace(*EXPONENTIAL["nu_rate"], 20)}
    return _noisy(EXPONENTIAL, design, 10, 201, "Exponential priors on ν, from 20 × 10 noisy runs")


def noisy_gamma() -> Surface:
    """The surface over gamma priors on ν, fitted to noisy runs."""
    cube = maximin_latin_hypercube(40, 2, seed=1).T
    design = {name: low * (high / low) ** side for (name, (low, high)), side in zip(GAMMA.items(), cube, strict=True)}
    return _noisy(GAMMA, design, 5, 61, "Gamma priors on ν, from 40 × 5 noisy runs")


def _noisy(
    vary: Mapping[str, tuple[float, float]], design: Mapping[str, Floats], replicates: int, points: int, title: str
) -> Surface:
    runs, data = pd.DataFrame(design).loc[lambda table: table.index.repeat(replicates)], EXAMPLES / "heavy_tails.csv"
    runs["log_bf"] = [
        float(bfsurface.model("heavy-tails", data, y="y", method="jpr", seed=seed).evaluate(**prior).log_bf)
        for seed, prior in enumerate((dict(row) for _, row in runs.iterrows()), 1)
    ]
    names = {"h1_name": "Student-t errors", "h0_name": "Gaussian errors"}
    fitted = bfsurface.model("runs", runs, axes=list(vary), log_axes=list(vary), **names).record
    beside = _accurate_chart(accurate(vary, 41), runs)

    class Compared(RunsSurrogate):
        cautions = (BIASED,)

        def charts(self, prior: Mapping[str, float]) -> tuple[Chart, ...]:
            return beside, *super().charts(prior)

    note = f"{DATA} Each run is one chain of the paper's estimator (method=jpr, seeds 1 to {len(runs)})."
    prior = {name: value for name, value in {"nu_shape": 1, "nu_rate": 0.1}.items() if name in vary}
    return Model(Compared(fitted.inputs, fitted.source), prior).surface(points=points, title=title, note=note, **PAPER)


def _accurate_chart(surface: Surface, runs: pd.DataFrame) -> Chart:
    (x, *y), scales = surface.axes.values(), [scale_of(axis) for axis in surface.record.analysis.axes]
    caption = "From one fit of B(ν). A surrogate smooths the runs' noise, but keeps their bias."
    if y:
        return Chart(
            "The accurate surface", scales[0], scales[1], (Field(x, y[0], surface.log_bf, evidence=True),), caption
        )
    layers = (Points(runs["nu_rate"], runs["log_bf"], "Runs"), Line(x, surface.log_bf, "Accurate"))
    return Chart("The accurate curve", scales[0], Scale(evidence=True), layers, caption)
