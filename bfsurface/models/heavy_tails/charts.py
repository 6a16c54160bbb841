"""Charts for Student-t against Gaussian errors: the curve B(ν), the prior on ν, and the sampler's checks."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from bfsurface.arrays import Floats
from bfsurface.charts import Band, Chart, Line, Points, Rule, Scale
from bfsurface.models.base.model import Model
from bfsurface.models.heavy_tails.curve import TailCurve
from bfsurface.models.heavy_tails.problem import CONVERGED

NU_SCALE = Scale("Degrees of freedom (ν)", log=True)


def evidence(curve: TailCurve, nu_range: tuple[float, float]) -> Chart:
    """The curve B(ν), with a band of two standard errors and any slack."""
    nu = np.geomspace(*nu_range, 160)
    log_b = curve.at(nu)
    margin = 2 * np.hypot(curve.between(curve.se, nu), curve.interpolation_error(nu)) + curve.between(curve.slack, nu)
    top = float(log_b.max())
    reach = max(top, 3)
    return Chart(
        "Evidence at each value of ν",
        replace(NU_SCALE, limits=nu_range),
        Scale(evidence=True, limits=(-reach if top < 30 else -reach / 5, top + reach / 5)),
        (Band(nu, log_b - margin, log_b + margin), Line(nu, log_b), Rule(y=0)),
        "B(ν), the Bayes factor if ν were known, ± 2 standard errors. Your prior averages it.",
    )


def prior(shape: float, rate: float, curve: TailCurve | None, nu_range: tuple[float, float]) -> Chart:
    """The gamma prior on ν, over the likelihood if a curve was fitted."""
    near = np.clip(shape / rate * np.exp(np.linspace(-4, 4, 61) / np.sqrt(max(shape, 1))), *nu_range)
    nu = np.union1d(np.geomspace(*nu_range, 120), near)
    log_prior = shape * np.log(nu) - rate * nu
    layers: list[Line | Band] = [Line(nu, np.exp(log_prior - log_prior.max()), "Your prior", "prior")]
    if curve:
        log_b = curve.at(nu)
        layers.insert(0, Band(nu, 0 * nu, np.exp(log_b - log_b.max()), "Likelihood", "data"))
    return Chart(
        "Your prior on ν",
        replace(NU_SCALE, limits=nu_range),
        Scale(limits=(0, 1.12), ticks=False),
        tuple(layers),
        "The prior is a density of log ν, and each curve is scaled to its own peak. Large ν is nearly Gaussian.",
    )


def against_jpr(model: Model, run_rates: Floats) -> Chart:
    """A fitted model beside the runs of the Jacquier–Polson–Rossi estimator that it carries, one at each rate."""
    given, rates = model.inputs, np.geomspace(run_rates[0], run_rates[-1], 121)
    found = model.evaluate({"nu_shape": 1, "nu_rate": rates})
    # With a gross outlier the runs are so high that they would flatten the curve.
    shown = given["jpr_runs"] < 3 * np.abs(found.log_bf).max() + 10
    hidden = "" if shown.all() else f" {np.sum(~shown)} of the {shown.size} are too high to draw."
    layers = (
        Band(rates, found.masked - 2 * found.error, found.masked + 2 * found.error),
        Line(rates, found.masked, "From the fitted curve"),
        Points(run_rates[shown], given["jpr_runs"][shown], "The paper's estimator"),
    )
    return Chart(
        "Exponential priors, and the paper's estimator",
        Scale("Prior rate (b)", log=True),
        Scale(evidence=True),
        layers,
        f"The line has a band of two standard errors. Each point is one chain of {given['jpr_draws']:,} draws "
        f"by the method of Jacquier, Polson and Rossi, which tends to overstate the evidence for heavy tails.{hidden}",
    )


def convergence(given: Mapping[str, Any]) -> tuple[Chart, Chart]:
    """R-hat and the effective draws at each rung, from a fitted curve's inputs."""
    nu, r_hat, effective = given["nu"], given["r_hat"], given["effective_draws"] / 1000
    return (
        Chart(
            "Do the chains agree?",
            NU_SCALE,
            Scale("R-hat", limits=(0.99, 1 + 1.1 * max(0.06, r_hat.max() - 1))),
            (Points(nu, r_hat[1:]), Rule(y=CONVERGED, label="Doubtful above")),
            f"Four chains ran at each ν, from unlike starts. With Gaussian errors R-hat is {r_hat[0]:.2f}.",
        ),
        Chart(
            "Effective draws",
            NU_SCALE,
            Scale("Thousands", limits=(0, 1.1 * effective.max() + 0.01)),
            (Points(nu, effective[1:]),),
            f"From {given['sweeps']:,} sweeps in all. The posteriors at neighbouring ν overlap by at least "
            f"{given['least_overlap']:.2f}, on a scale from 0 to 1.",
        ),
    )
